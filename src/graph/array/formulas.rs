//! Evaluates an array of formulas, and the derivative rules that follow from them.
//!
//! With `y = F(x)` and the adjoint `a`, the reverse rule is the gradient of `a'F` in `x`: call it
//! `g`. For a direction `t`, the gradient of `t'g` in `a` is the tangent of `y`, and its gradient in
//! `x` is the tangent of `g`. So two calls of [`Sym::gradient`] give every rule.

use std::ops::Range;
use std::sync::Arc;

use pulp::{Simd, WithSimd};
use rustc_hash::FxHashMap;

use crate::graph::registry::Formulas;
use crate::graph::{Graph, Interval, Io, Role, Scratch, Sym, Tape, Values, View, blocks, push};
use crate::numeric::{block, dispatch};

/// Where the inputs that stand for adjoints and tangents start, past any that a caller numbers.
const FIRST_INPUT: usize = 1 << 30;

/// The position in memory that each row reads or adds to.
#[derive(Clone, Debug)]
pub(super) enum Place {
    Shared(usize),
    Consecutive(usize),
    Indexed(usize, Arc<Vec<u32>>),
}

impl Place {
    pub(super) fn in_row(&self, row: usize) -> usize {
        match self {
            Self::Shared(at) => *at,
            Self::Consecutive(first) => first + row,
            Self::Indexed(first, codes) => first + codes[row] as usize,
        }
    }

    fn shifted(&self, by: usize) -> Self {
        match self {
            Self::Shared(at) => Self::Shared(at + by),
            Self::Consecutive(first) => Self::Consecutive(first + by),
            Self::Indexed(first, codes) => Self::Indexed(first + by, codes.clone()),
        }
    }
}

/// Makes the passes of one array. Each takes the offsets in memory of what it reads and adds to.
pub(super) struct Rules<'g> {
    graph: &'g Graph,
    rows: usize,
    columns: Vec<&'g [f64]>,
    /// The formulas, and the slots that they read.
    outputs: Vec<(Sym<'g>, Place)>,
    leaves: FxHashMap<Sym<'g>, Place>,
}

impl<'g> Rules<'g> {
    pub(super) fn new(graph: &'g Graph, formulas: &'g Formulas, first: usize) -> Self {
        let rows = formulas.rows;
        let mut columns = Vec::new();
        for (at, values) in &formulas.columns {
            columns.resize(columns.len().max(at + 1), &[][..]);
            columns[*at] = &values[..];
        }
        let nodes: Vec<Sym<'g>> = formulas.nodes.iter().map(|&id| graph.sym(id)).collect();
        let output = |(k, &node): (usize, &Sym<'g>)| match rows {
            1 if formulas.columns.is_empty() => (node, Place::Shared(first + k)),
            _ => (node, Place::Consecutive(first + k * rows)),
        };
        let leaf = |node: Sym<'g>| match node.view() {
            View::Param(at) => Some((node, Place::Shared(at))),
            View::Lookup { first, index, .. } => {
                let codes: Vec<u32> =
                    index.evaluate(&columns, rows).iter().map(|&code| code as u32).collect();
                match codes.first() {
                    Some(&start) if codes.iter().copied().eq(start..start + rows as u32) => {
                        Some((node, Place::Consecutive(first + start as usize)))
                    }
                    _ => Some((node, Place::Indexed(first, Arc::new(codes)))),
                }
            }
            _ => None,
        };
        let leaves = graph.walk(&nodes, Sym::has_param).into_iter().filter_map(leaf).collect();
        let outputs = nodes.iter().enumerate().map(output).collect();
        Self { graph, rows, columns, outputs, leaves }
    }

    /// The slots that each row reads.
    pub(super) fn reads(&self) -> Vec<Place> {
        self.leaves.values().cloned().collect()
    }

    pub(super) fn forward(&self) -> Pass {
        self.pass(&[], &self.outputs)
    }

    pub(super) fn reverse(&self, adjoints: usize) -> Pass {
        let mut inputs = Vec::new();
        let gradient = self.weighted(&self.outputs, adjoints, &mut inputs).gradient();
        self.pass(&inputs, &self.at_leaves(&gradient, adjoints))
    }

    /// Carries `tangents` forward, and adds the tangent of the reverse rule to `adjoint_tangents`.
    pub(super) fn tangent(
        &self,
        adjoints: usize,
        tangents: usize,
        adjoint_tangents: usize,
    ) -> Pass {
        let mut inputs = Vec::new();
        let gradient = self.weighted(&self.outputs, adjoints, &mut inputs).gradient();
        let second = self.weighted(&self.at_leaves(&gradient, 0), tangents, &mut inputs).gradient();
        let of_output = |&(leaf, slope): &(Sym<'g>, Sym<'g>)| match leaf.view() {
            View::Input(at) => {
                Some((slope, self.outputs.get(at - FIRST_INPUT)?.1.shifted(tangents)))
            }
            _ => None,
        };
        let mut results = self.at_leaves(&second, adjoint_tangents);
        results.extend(second.iter().filter_map(of_output));
        self.pass(&inputs, &results)
    }

    /// The sum of each node times a new input, which is read `offset` past the node's place.
    fn weighted(
        &self,
        nodes: &[(Sym<'g>, Place)],
        offset: usize,
        inputs: &mut Vec<Place>,
    ) -> Sym<'g> {
        self.graph.sum(nodes.iter().map(|(node, place)| {
            let at = push(inputs, place.shifted(offset));
            self.graph.input(FIRST_INPUT + at, Interval::ALL) * *node
        }))
    }

    /// Each derivative in a slot, with the place `offset` past that slot.
    fn at_leaves(&self, gradient: &[(Sym<'g>, Sym<'g>)], offset: usize) -> Vec<(Sym<'g>, Place)> {
        let placed = |(leaf, slope): &(Sym<'g>, Sym<'g>)| {
            Some((*slope, self.leaves.get(leaf)?.shifted(offset)))
        };
        gradient.iter().filter(|(leaf, _)| !leaf.is_constant_slot()).filter_map(placed).collect()
    }

    fn pass(&self, inputs: &[Place], results: &[(Sym<'g>, Place)]) -> Pass {
        let is_stack = matches!(self.outputs[0].1, Place::Shared(_));
        let nodes: Vec<Sym<'g>> = results.iter().map(|(node, _)| *node).collect();
        let (lanes, numbers) = if is_stack { (&[][..], &nodes[..]) } else { (&nodes[..], &[][..]) };
        let mut loads = Vec::new();
        let tape = Tape::compile(self.graph, lanes, numbers, |node| {
            let place = match node.view() {
                View::Input(at) => &inputs[at - FIRST_INPUT],
                View::Param(_) | View::Lookup { .. } => &self.leaves[&node],
                _ if node.has_param() || !node.varies() => return Role::Computed,
                _ => {
                    let values = Arc::new(node.evaluate(&self.columns, self.rows));
                    return Role::Lanes(push(&mut loads, Load::Data(values)));
                }
            };
            match place {
                Place::Shared(at) => Role::Number(*at),
                place => Role::Lanes(push(&mut loads, Load::Memory(place.clone()))),
            }
        });
        let results = results.iter().map(|(_, place)| place.clone()).collect();
        Pass { tape, rows: if is_stack { None } else { Some(self.rows) }, loads, results }
    }
}

#[derive(Clone, Debug)]
enum Load {
    Data(Values),
    Memory(Place),
}

/// A tape that reads places in memory, and adds its results to others.
#[derive(Clone, Debug)]
pub(super) struct Pass {
    tape: Tape,
    /// None for a stack, whose results are the tape's numbers.
    rows: Option<usize>,
    loads: Vec<Load>,
    results: Vec<Place>,
}

impl Pass {
    pub(super) fn work(&self) -> usize {
        self.rows.unwrap_or(0) * self.tape.lane_steps() + 16 * self.tape.number_steps()
    }

    pub(super) fn scratch(&self) -> Scratch {
        self.tape.scratch()
    }

    pub(super) fn run(&self, scratch: &mut Scratch, memory: &mut [f64]) {
        self.tape.start(scratch, memory);
        match self.rows {
            Some(rows) => dispatch(AllRows { pass: self, rows, scratch, memory }),
            None => {
                for (k, place) in self.results.iter().enumerate() {
                    memory[place.in_row(0)] += self.tape.number(scratch, k);
                }
            }
        }
    }
}

struct AllRows<'a> {
    pass: &'a Pass,
    rows: usize,
    scratch: &'a mut Scratch,
    memory: &'a mut [f64],
}

impl WithSimd for AllRows<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { pass, rows, scratch, memory } = self;
        for rows in blocks(0..rows) {
            pass.tape.run(simd, scratch, rows.len(), &mut Block { pass, rows, memory });
        }
    }
}

struct Block<'a> {
    pass: &'a Pass,
    rows: Range<usize>,
    memory: &'a mut [f64],
}

impl Io for Block<'_> {
    #[inline(always)]
    fn load<S: Simd>(&mut self, _: S, input: usize, lanes: &mut [f64]) {
        let rows = self.rows.clone();
        match &self.pass.loads[input] {
            Load::Data(values) => lanes.copy_from_slice(&values[rows]),
            Load::Memory(Place::Shared(at)) => lanes.fill(self.memory[*at]),
            Load::Memory(Place::Consecutive(first)) => {
                lanes.copy_from_slice(&self.memory[*first..][rows]);
            }
            Load::Memory(Place::Indexed(first, codes)) => {
                for (lane, &code) in lanes.iter_mut().zip(&codes[rows]) {
                    *lane = self.memory[first + code as usize];
                }
            }
        }
    }

    #[inline(always)]
    fn emit<S: Simd>(&mut self, simd: S, output: usize, lanes: &[f64]) {
        let rows = self.rows.clone();
        match &self.pass.results[output] {
            Place::Shared(at) => self.memory[*at] += block::sum(simd, lanes),
            Place::Consecutive(first) => {
                for (sum, lane) in self.memory[*first..][rows].iter_mut().zip(lanes) {
                    *sum += lane;
                }
            }
            Place::Indexed(first, codes) => {
                for (&code, lane) in codes[rows].iter().zip(lanes) {
                    self.memory[first + code as usize] += lane;
                }
            }
        }
    }
}
