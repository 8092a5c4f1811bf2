//! Expressions at one row of data for many parameter vectors at once.

use rustc_hash::FxHashMap;

use std::sync::Arc;

use super::{Graph, Role, Scratch, Sym, Tape, View};

/// A column, shared with the table that it came from.
pub(crate) type Values = Arc<Vec<f64>>;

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
    Param(usize),
    /// The parameter at `first` plus the tape's number `index`.
    Lookup {
        first: usize,
        index: usize,
    },
    Hoisted(usize),
    Input(usize),
}

#[derive(Clone, Debug)]
pub(crate) struct DrawTape {
    /// Works out what depends on parameters alone, once for all rows, from these parameters.
    hoist: (Tape, Vec<usize>),
    hoisted: usize,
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
            .filter(|node| node.varies() && node.as_params().is_some());
        let (lookups, indices): (Vec<_>, Vec<_>) =
            lookups.flat_map(|lookup| lookup.args().map(move |index| (lookup, index))).unzip();
        let lookups: FxHashMap<Sym<'g>, usize> = lookups.into_iter().zip(0..).collect();
        let (mut lanes, mut columns, mut hoisted) = (Vec::new(), Vec::new(), Vec::new());
        let tape = Tape::compile(graph, roots, &indices, |node| {
            lanes.push(match node.view() {
                View::Param(at) => Lane::Param(at),
                View::Lookup { first, .. } => Lane::Lookup { first, index: lookups[&node] },
                View::Input(at) => Lane::Input(at),
                View::Column(at) => return Role::Number(push(&mut columns, at)),
                _ if !node.varies() => Lane::Hoisted(push(&mut hoisted, node)),
                _ => return Role::Computed,
            });
            Role::Lanes(lanes.len() - 1)
        });
        Self {
            hoist: Tape::over_params(graph, &hoisted),
            hoisted: hoisted.len(),
            tape,
            lanes,
            columns,
        }
    }

    /// The numbers that [`DrawTape::hoist`] keeps for each point.
    pub(crate) fn hoisted(&self) -> usize {
        self.hoisted
    }

    /// The operations for each point and row.
    pub(crate) fn steps(&self) -> usize {
        self.tape.lane_steps()
    }

    pub(crate) fn hoist(&self, points: Points<'_>) -> Vec<f64> {
        let (tape, params) = &self.hoist;
        let mut values = vec![0.0; self.hoisted * points.count];
        if self.hoisted > 0 {
            let inputs: Vec<&[f64]> = params.iter().map(|&at| points.param(at)).collect();
            tape.fill(&mut tape.scratch(), &inputs, points.count, &mut values);
        }
        values
    }

    pub(crate) fn scratch(&self) -> DrawScratch {
        DrawScratch { tape: self.tape.scratch(), row: vec![0.0; self.columns.len()] }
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
        let slice = |lane: &Lane| match *lane {
            Lane::Param(at) => points.param(at),
            Lane::Lookup { first, index } => {
                points.param(first + self.tape.number(&scratch.tape, index) as usize)
            }
            Lane::Hoisted(at) => Points { values: hoisted, ..points }.param(at),
            Lane::Input(at) => Points { values: inputs, ..points }.param(at),
        };
        let lanes: Vec<&[f64]> = self.lanes.iter().map(slice).collect();
        self.tape.fill(&mut scratch.tape, &lanes, points.count, out);
    }
}

impl Tape {
    /// A tape for `roots` of parameters alone, and the parameters that are its lane inputs.
    pub(crate) fn over_params<'g>(graph: &'g Graph, roots: &[Sym<'g>]) -> (Self, Vec<usize>) {
        let mut params = Vec::new();
        let role = |node: Sym<'g>| {
            node.as_params().map_or(Role::Computed, |at| Role::Lanes(push(&mut params, at.start)))
        };
        (Self::compile(graph, roots, &[], role), params)
    }
}

/// Adds an item, and returns its position.
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> usize {
    items.push(item);
    items.len() - 1
}
