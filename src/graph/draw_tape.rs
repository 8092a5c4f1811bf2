//! Expressions at one row of data for many parameter vectors at once.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{ArrayPlan, BLOCK, Graph, Order, Role, Scratch, Sym, Tape, Values, View, push};

/// Parameter vectors, with all the values of one parameter together.
#[derive(Clone, Copy)]
pub(crate) struct Points<'a> {
    pub(crate) values: &'a [f64],
    pub(crate) count: usize,
}

impl<'a> Points<'a> {
    pub(crate) fn one(point: &'a [f64]) -> Self {
        Self { values: point, count: 1 }
    }

    pub(crate) fn param(self, at: usize) -> &'a [f64] {
        &self.values[at * self.count..][..self.count]
    }
}

#[derive(Clone, Copy, Debug)]
enum Lane {
    Slot(usize),
    /// The slot at `first` plus the tape's number `index`.
    Lookup {
        first: usize,
        index: usize,
    },
    Hoisted(usize),
    Input(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct DrawTape {
    /// Works out what depends on parameters alone, once for all rows, from these slots.
    hoist: (Tape, Vec<usize>),
    hoisted: usize,
    arrays: Option<ArraysAtPoints>,
    tape: Tape,
    lanes: Vec<Lane>,
    /// The columns that are the tape's numbers.
    columns: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct DrawScratch {
    tape: Scratch,
    row: Vec<f64>,
}

impl DrawTape {
    pub(crate) fn compile<'g>(graph: &'g Graph, roots: &[Sym<'g>]) -> Self {
        let lookups = graph
            .walk(roots, Sym::varies)
            .into_iter()
            .filter(|node| node.varies() && node.as_slots().is_some());
        let (lookups, indices): (Vec<_>, Vec<_>) =
            lookups.flat_map(|lookup| lookup.args().map(move |index| (lookup, index))).unzip();
        let lookups: FxHashMap<Sym<'g>, usize> = lookups.into_iter().zip(0..).collect();
        let mut lanes = Vec::new();
        let mut columns = Vec::new();
        let mut hoisted = Vec::new();
        let tape = Tape::compile(graph, roots, &indices, |node| {
            lanes.push(match node.view() {
                View::Param(at) => Lane::Slot(at),
                View::Lookup { first, .. } => Lane::Lookup { first, index: lookups[&node] },
                View::Input(at) => Lane::Input(at),
                View::Column(at) => return Role::Number(push(&mut columns, at)),
                _ if !node.varies() => Lane::Hoisted(push(&mut hoisted, node)),
                _ => return Role::Computed,
            });
            Role::Lanes(lanes.len() - 1)
        });
        Self {
            hoist: Tape::over_slots(graph, &hoisted),
            arrays: ArraysAtPoints::new(graph, roots),
            hoisted: hoisted.len(),
            tape,
            lanes,
            columns,
        }
    }

    /// The numbers that [`DrawTape::hoist`] keeps for each point.
    pub(crate) fn hoisted(&self) -> usize {
        self.hoisted + self.arrays.as_ref().map_or(0, |arrays| arrays.read.len())
    }

    /// The operations for each point and row.
    pub(crate) fn steps(&self) -> usize {
        self.tape.lane_steps()
    }

    pub(crate) fn hoist(&self, points: Points<'_>) -> Vec<f64> {
        let mut values = vec![0.0; self.hoisted() * points.count];
        let (hoisted, entries) = values.split_at_mut(self.hoisted * points.count);
        if let Some(arrays) = &self.arrays {
            arrays.fill(points, entries);
        }
        if self.hoisted > 0 {
            let (tape, slots) = &self.hoist;
            let inputs: Vec<_> = slots.iter().map(|&at| self.slot(at, points, entries)).collect();
            tape.fill(&mut tape.scratch_for(points.count), &inputs, points.count, hoisted);
        }
        values
    }

    /// The values of a slot: a parameter among the `points`, or one of the arrays' `entries`.
    fn slot<'a>(&self, slot: usize, points: Points<'a>, entries: &'a [f64]) -> &'a [f64] {
        match self.arrays.as_ref().and_then(|arrays| arrays.read.binary_search(&slot).ok()) {
            Some(at) => Points { values: entries, ..points }.param(at),
            None => points.param(slot),
        }
    }

    pub(crate) fn scratch(&self) -> DrawScratch {
        self.scratch_for(BLOCK)
    }

    /// Enough for up to `count` points.
    pub(crate) fn scratch_for(&self, count: usize) -> DrawScratch {
        DrawScratch { tape: self.tape.scratch_for(count), row: vec![0.0; self.columns.len()] }
    }

    /// Writes the values of the roots at `row` of `columns` end to end, each for every point.
    /// The graph's inputs are end to end in `inputs`.
    pub(crate) fn run(
        &self,
        scratch: &mut DrawScratch,
        points: Points<'_>,
        hoisted: &[f64],
        (columns, row): (&[Values], usize),
        inputs: &[f64],
        out: &mut [f64],
    ) {
        scratch
            .row
            .iter_mut()
            .zip(&self.columns)
            .for_each(|(value, &at)| *value = columns[at][row]);
        self.tape.start(&mut scratch.tape, &scratch.row);
        let slot = |at| self.slot(at, points, &hoisted[self.hoisted * points.count..]);
        let slice = |lane: &Lane| match *lane {
            Lane::Slot(at) => slot(at),
            Lane::Lookup { first, index } => {
                slot(first + self.tape.number(&scratch.tape, index) as usize)
            }
            Lane::Hoisted(at) => Points { values: hoisted, ..points }.param(at),
            Lane::Input(at) => Points { values: inputs, ..points }.param(at),
        };
        let lanes: Vec<&[f64]> = self.lanes.iter().map(slice).collect();
        self.tape.fill(&mut scratch.tape, &lanes, points.count, out);
    }
}

/// Works out the entries of arrays that a tape reads, one point at a time.
#[derive(Clone, Debug)]
struct ArraysAtPoints {
    plan: ArrayPlan,
    /// Their slots, in order.
    read: Vec<usize>,
}

impl ArraysAtPoints {
    /// Operations that make a run of points worth a thread.
    const TASK_WORK: usize = 1 << 20;

    fn new<'g>(graph: &'g Graph, roots: &[Sym<'g>]) -> Option<Self> {
        let plan = ArrayPlan::new(graph, roots, Order::Value)?;
        let nodes = graph.walk(roots, Sym::has_param).into_iter();
        let of_arrays = nodes.filter(|node| node.as_params().is_none()).filter_map(Sym::as_slots);
        let mut read: Vec<usize> = of_arrays.flatten().filter(|&at| at >= plan.params()).collect();
        read.sort_unstable();
        read.dedup();
        Some(Self { plan, read })
    }

    /// Writes the entries end to end, each for every point.
    fn fill(&self, points: Points<'_>, entries: &mut [f64]) {
        let size = Self::TASK_WORK.div_ceil(self.plan.work() + self.plan.slots());
        let mut tasks: Vec<Vec<&mut [f64]>> =
            (0..points.count).step_by(size).map(|_| Vec::new()).collect();
        for entry in entries.chunks_mut(points.count.max(1)) {
            tasks.iter_mut().zip(entry.chunks_mut(size)).for_each(|(task, part)| task.push(part));
        }
        let run = |(task, mut parts): (usize, Vec<&mut [f64]>)| {
            let mut state = self.plan.state();
            let mut params = vec![0.0; self.plan.params()];
            for (k, point) in (task * size..points.count).take(size).enumerate() {
                params.iter_mut().enumerate().for_each(|(at, x)| *x = points.param(at)[point]);
                let slots = state.forward(&params);
                parts.iter_mut().zip(&self.read).for_each(|(part, &at)| part[k] = slots[at]);
            }
        };
        if tasks.len() > 1 {
            tasks.into_par_iter().enumerate().for_each(run);
        } else {
            tasks.into_iter().enumerate().for_each(run);
        }
    }
}

impl Tape {
    /// A tape for `roots` of slots alone, and the slots that are its lane inputs.
    pub(crate) fn over_slots<'g>(graph: &'g Graph, roots: &[Sym<'g>]) -> (Self, Vec<usize>) {
        let mut slots = Vec::new();
        let role = |node: Sym<'g>| {
            node.as_slot().map_or(Role::Computed, |at| Role::Lanes(push(&mut slots, at)))
        };
        (Self::compile(graph, roots, &[], role), slots)
    }
}
