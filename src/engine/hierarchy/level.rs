//! One level of a hierarchy, with what depends on the levels above gathered into arrays.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::multipliers::Block;
use super::priors::{GaussianPrior, constrain, coordinate};
use crate::engine::lower::Store;
use crate::engine::transform::Transform;
use crate::graph::{Array, ArrayPlan, Graph, Order, Sym, push};

/// The values that depend on the levels above are named by their place in `slots`.
pub(crate) struct Level {
    /// The parameters of this level, rising.
    pub(crate) latent: Vec<usize>,
    /// It works out the `slots`.
    pub(crate) plan: ArrayPlan,
    pub(crate) slots: Vec<usize>,
    /// The slots in which the plan is given the position that the priors are linearised at.
    expansion: Range<usize>,
    pub(crate) rows: Vec<PriorRow>,
    pub(crate) outcomes: Vec<Outcome>,
}

/// A constant, or a place in [`Level::slots`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Value {
    Constant(f64),
    Slot(usize),
}

impl Value {
    pub(crate) fn among(self, values: &[f64]) -> f64 {
        match self {
            Self::Constant(constant) => constant,
            Self::Slot(at) => values[at],
        }
    }
}

impl Level {
    /// What the plan is given for these `params`, if the priors are linearised at `position`.
    pub(crate) fn given(&self, params: &[f64], position: &[f64]) -> Vec<f64> {
        let mut given = params.to_vec();
        given.resize(self.expansion.start, 0.0);
        given.extend(position);
        given
    }

    /// The value in each of the `slots`.
    pub(crate) fn values(&self, given: &[f64]) -> Vec<f64> {
        let mut arrays = self.plan.state();
        let all = arrays.forward(given);
        self.slots.iter().map(|&slot| all[slot]).collect()
    }
}

/// How what one outcome says of the latent parameters depends on the others.
pub(crate) struct Outcome {
    /// What the precision of all its rows is in proportion to.
    pub(crate) weight: Value,
    pub(crate) blocks: Vec<Block<Value>>,
}

/// The log prior of one effect, as `-(residual + slopes' (y - expansion))^2 / 2`.
pub(crate) struct PriorRow {
    pub(crate) effect: usize,
    pub(crate) residual: Value,
    /// Each latent parameter that it reads, with its slope.
    pub(crate) slopes: Vec<(usize, Value)>,
}

pub(super) struct LevelBuilder<'g, 'a> {
    graph: &'g Graph,
    is_latent: &'a [bool],
    transform: &'a Transform,
    /// A slot to stand for the unconstrained value of each parameter.
    coordinates: Array<'g>,
    /// What each of the level's slots will hold.
    sources: Vec<Source>,
    stacked: Vec<Sym<'g>>,
    scalars: FxHashMap<Sym<'g>, usize>,
    rows: Vec<PriorRow>,
    outcomes: Vec<Outcome>,
}

enum Source {
    Slot(usize),
    /// A place among the nodes that will be stacked into one array.
    Stacked(usize),
}

impl<'g, 'a> LevelBuilder<'g, 'a> {
    pub(super) fn new(
        is_latent: &'a [bool],
        transform: &'a Transform,
        coordinates: Array<'g>,
    ) -> Self {
        Self {
            graph: coordinates.entry(0).graph(),
            is_latent,
            transform,
            coordinates,
            sources: Vec::new(),
            stacked: Vec::new(),
            scalars: FxHashMap::default(),
            rows: Vec::new(),
            outcomes: Vec::new(),
        }
    }

    pub(super) fn add_prior(&mut self, prior: &GaussianPrior<'g>, store: &mut Store<'g>) {
        let expansion = self.coordinates.slots();
        let deviation = coordinate(prior.variate, self.coordinates) - self.linearised(prior.mean);
        let root_precision = self.linearised(prior.root_precision);
        let mut slopes = deviation.gradient();
        slopes.retain(|(leaf, _)| leaf.as_slots().is_some_and(|at| expansion.contains(&at.start)));
        let mut nodes = vec![root_precision * deviation];
        nodes.extend(slopes.iter().map(|&(_, slope)| root_precision * slope));
        let zero = self.graph.constant(0.0);
        nodes.iter_mut().for_each(|node| *node = prior.counted.select(*node, zero));

        let values = self.by_row(&nodes, prior.rows, store);
        let read: Vec<Vec<usize>> =
            slopes.iter().map(|&(leaf, _)| slots_read(leaf, prior.rows, store)).collect();
        for (row, effect) in slots_read(prior.variate, prior.rows, store).into_iter().enumerate() {
            let slopes = read.iter().zip(&values[1..]);
            let slopes = slopes.map(|(read, slope)| (read[row] - expansion.start, slope[row]));
            self.rows.push(PriorRow { effect, residual: values[0][row], slopes: slopes.collect() });
        }
    }

    /// `sd` is one that all its rows share.
    pub(super) fn add_outcome(&mut self, sd: Option<Sym<'g>>, blocks: Vec<Block<Sym<'g>>>) {
        let weight = sd.map_or(Value::Constant(1.0), |sd| self.scalar(1.0 / sd.square()));
        let placed = |Block { params, origins, rows }: Block<Sym<'g>>| {
            let mut row = |row: Vec<Option<Sym<'g>>>| {
                row.into_iter().map(|factor| Some(self.scalar(factor?))).collect()
            };
            Block { params, origins, rows: rows.into_iter().map(&mut row).collect() }
        };
        let blocks = blocks.into_iter().map(placed).collect();
        self.outcomes.push(Outcome { weight, blocks });
    }

    pub(super) fn finish(self) -> Level {
        // With a constant first, the stack is an array of its own, and so there is a plan.
        let stack = self.graph.stack(&[&[self.graph.constant(0.0)], &self.stacked[..]].concat());
        let stack = stack.slots();
        let slot = |source: &Source| match *source {
            Source::Slot(slot) => slot,
            Source::Stacked(at) => stack.start + 1 + at,
        };
        let slots: Vec<usize> = self.sources.iter().map(slot).collect();
        let mut read: Vec<Range<usize>> = slots.iter().map(|&slot| slot..slot + 1).collect();
        read.push(stack);
        let plan = ArrayPlan::of_slots(self.graph, &read, Order::Gradient);
        Level {
            latent: (0..self.is_latent.len()).filter(|&at| self.is_latent[at]).collect(),
            plan: plan.expect("the stack is an array"),
            slots,
            expansion: self.coordinates.slots(),
            rows: self.rows,
            outcomes: self.outcomes,
        }
    }

    /// `node` with the latent parameters at the point of expansion.
    fn linearised(&self, node: Sym<'g>) -> Sym<'g> {
        node.substitute_slots(|leaf| {
            let span =
                leaf.as_params().filter(|span| !self.is_latent[span.clone()].contains(&false))?;
            Some(constrain(coordinate(leaf, self.coordinates), self.transform.shared_bounds(span)?))
        })
    }

    fn scalar(&mut self, node: Sym<'g>) -> Value {
        if let Some(value) = node.as_const() {
            return Value::Constant(value);
        }
        Value::Slot(*self.scalars.entry(node).or_insert_with(|| {
            let stacked = || Source::Stacked(push(&mut self.stacked, node));
            push(&mut self.sources, node.as_slot().map_or_else(stacked, Source::Slot))
        }))
    }

    /// The value of each of the `nodes` in each of the `rows`.
    fn by_row(&mut self, nodes: &[Sym<'g>], rows: usize, store: &Store<'g>) -> Vec<Vec<Value>> {
        let varying: Vec<Sym<'g>> = nodes.iter().copied().filter(|node| node.varies()).collect();
        let mut arrays = Vec::new();
        if !varying.is_empty() {
            arrays = self.graph.map(&varying, rows, &store.columns);
        }
        let mut arrays = arrays.into_iter();
        let values = |&node: &Sym<'g>| {
            let Some(array) = node.varies().then(|| arrays.next()).flatten() else {
                return vec![self.scalar(node); rows];
            };
            array
                .slots()
                .map(|slot| Value::Slot(push(&mut self.sources, Source::Slot(slot))))
                .collect()
        };
        nodes.iter().map(values).collect()
    }
}

/// The slot that `leaf` reads in each of the `rows`.
fn slots_read<'g>(leaf: Sym<'g>, rows: usize, store: &mut Store<'g>) -> Vec<usize> {
    let first = leaf.as_slots().expect("a leaf reads slots").start;
    match leaf.args().next() {
        Some(index) => store.codes(index, rows).iter().map(|&code| first + code as usize).collect(),
        None => vec![first; rows],
    }
}
