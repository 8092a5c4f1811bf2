//! Works out the arrays that some nodes read, and carries derivatives back through them.

use std::ops::Range;
use std::sync::Arc;

use super::formulas::{Pass, Place, Rules};
use crate::graph::operation::{Operation, Tangents};
use crate::graph::registry::Rule;
use crate::graph::{Graph, Scratch, Sym, Values};
use crate::numeric::slices;

/// How many derivatives are wanted.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Order {
    Value,
    Gradient,
    Hessian,
}

/// The parts of memory, each with a number for every slot.
#[derive(Clone, Copy)]
pub(super) enum Part {
    Values,
    Adjoints,
    Tangents,
    AdjointTangents,
}

/// The passes of an array of formulas, in the order in which each [`Order`] comes to need them.
#[derive(Clone, Copy)]
enum Direction {
    Forward,
    Reverse,
    Tangent,
    ReverseTangent,
}

#[derive(Clone, Debug)]
pub(super) enum Method {
    Formulas { passes: Vec<Pass>, rows: usize, reads: Vec<Place> },
    Operation(Arc<dyn Operation>),
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub(super) slots: Range<usize>,
    pub(super) params: Arc<[usize]>,
    pub(super) method: Method,
    inputs: Vec<Range<usize>>,
}

#[derive(Clone, Debug)]
pub(crate) struct ArrayPlan {
    order: Order,
    /// One past the last slot that is read.
    slots: usize,
    /// The slots that the caller gives: the parameters, then any run-time constants.
    given: Vec<Range<usize>>,
    data: Vec<(usize, Values)>,
    pub(super) steps: Vec<Step>,
}

impl ArrayPlan {
    /// The plan for the arrays that `roots` read, if there are any.
    pub(crate) fn new<'g>(graph: &'g Graph, roots: &[Sym<'g>], order: Order) -> Option<Self> {
        let nodes = graph.walk(roots, Sym::has_param);
        let read: Vec<_> = nodes.into_iter().filter_map(Sym::as_slots).collect();
        Self::of_slots(graph, &read, order)
    }

    /// The plan for the arrays that hold `slots`, if any do.
    pub(crate) fn of_slots(graph: &Graph, slots: &[Range<usize>], order: Order) -> Option<Self> {
        let registry = graph.arrays.borrow();
        let mut needed = vec![false; registry.definitions.len()];
        slots.iter().for_each(|slots| needed[registry.holding(slots)].fill(true));
        let mut arrays = Vec::new();
        for (at, array) in registry.definitions.iter().enumerate().rev() {
            if needed[at] {
                let inputs = array.rule.inputs().iter();
                inputs.for_each(|input| needed[registry.holding(input)].fill(true));
                arrays.push(array.clone());
            }
        }
        let given = Vec::from_iter(Some(0..registry.definitions.first()?.slots.start));
        drop(registry);

        let slots = arrays.first()?.slots.end;
        let mut plan = Self { order, slots, given, data: Vec::new(), steps: Vec::new() };
        for array in arrays.into_iter().rev() {
            let method = match &array.rule {
                Rule::Runtime => {
                    plan.given.push(array.slots);
                    continue;
                }
                Rule::Data(values) => {
                    plan.data.push((array.slots.start, values.clone()));
                    continue;
                }
                Rule::Formulas(formulas) => {
                    let rules = Rules::new(graph, formulas, array.slots.start);
                    let passes = plan.passes(&rules);
                    Method::Formulas { passes, rows: formulas.rows, reads: rules.reads() }
                }
                Rule::Operation(operation, _) => Method::Operation(operation.clone()),
            };
            let inputs = array.rule.inputs().to_vec();
            plan.steps.push(Step { slots: array.slots, params: array.params, method, inputs });
        }
        Some(plan).filter(|plan| !(plan.steps.is_empty() && plan.data.is_empty()))
    }

    fn passes(&self, rules: &Rules<'_>) -> Vec<Pass> {
        let [adjoints, tangents, adjoint_tangents] =
            [Part::Adjoints, Part::Tangents, Part::AdjointTangents].map(|part| self.offset(part));
        let mut passes = vec![rules.forward()];
        if self.order >= Order::Gradient {
            passes.push(rules.reverse(adjoints));
        }
        if self.order == Order::Hessian {
            passes.push(rules.tangent(adjoints, tangents, adjoint_tangents));
            passes.push(rules.reverse(adjoint_tangents));
        }
        passes
    }

    fn offset(&self, part: Part) -> usize {
        part as usize * self.slots
    }

    pub(crate) fn params(&self) -> usize {
        self.given[0].len()
    }

    /// How many slots there are, with the parameters.
    pub(crate) fn slots(&self) -> usize {
        self.slots
    }

    /// Roughly the operations for the values and their reverse rules.
    pub(crate) fn work(&self) -> usize {
        let work = |step: &Step| match &step.method {
            Method::Formulas { passes, .. } => passes.iter().take(2).map(Pass::work).sum(),
            Method::Operation(operation) if self.order == Order::Value => operation.work(),
            Method::Operation(operation) => 3 * operation.work(),
        };
        self.steps.iter().map(work).sum()
    }

    pub(crate) fn state(&self) -> ArrayState<'_> {
        let parts = match self.order {
            Order::Value => 1,
            Order::Gradient => 2,
            Order::Hessian => 4,
        };
        let mut memory = vec![0.0; parts * self.slots];
        for (first, values) in &self.data {
            memory[*first..][..values.len()].copy_from_slice(values);
        }
        let scratch = |step: &Step| match &step.method {
            Method::Formulas { passes, .. } => StepScratch {
                tapes: passes.iter().map(Pass::scratch).collect(),
                ..StepScratch::default()
            },
            Method::Operation(_) => StepScratch::default(),
        };
        ArrayState {
            plan: self,
            memory,
            scratch: self.steps.iter().map(scratch).collect(),
            direction: Vec::new(),
            tangents: Tangents::default(),
        }
    }
}

#[derive(Default)]
struct StepScratch {
    tapes: Vec<Scratch>,
    /// An operation's inputs end to end, their adjoints, and its own memory.
    input: Vec<f64>,
    input_adjoint: Vec<f64>,
    kept: Vec<f64>,
}

/// A plan with one caller's working memory.
pub(crate) struct ArrayState<'p> {
    pub(super) plan: &'p ArrayPlan,
    memory: Vec<f64>,
    scratch: Vec<StepScratch>,
    /// An operation's inputs' tangents, and what it makes of them.
    direction: Vec<f64>,
    tangents: Tangents,
}

impl ArrayState<'_> {
    pub(super) fn part(&mut self, part: Part) -> &mut [f64] {
        &mut self.memory[self.plan.offset(part)..][..self.plan.slots]
    }

    /// The tangents of the values, and of the adjoints.
    pub(super) fn both_tangents(&mut self) -> (&[f64], &mut [f64]) {
        let parts = &mut self.memory[self.plan.offset(Part::Tangents)..];
        let (of_values, of_adjoints) = parts.split_at_mut(self.plan.slots);
        (of_values, of_adjoints)
    }

    /// The derivative in each slot: set before [`ArrayState::reverse`], and read after it.
    pub(crate) fn adjoints(&mut self) -> &mut [f64] {
        self.part(Part::Adjoints)
    }

    /// Fills the slots from the parameters and run-time constants in `given`, and returns them.
    pub(crate) fn forward(&mut self, given: &[f64]) -> &[f64] {
        for slots in &self.plan.given {
            self.memory[slots.clone()].copy_from_slice(&given[slots.clone()]);
        }
        for (step, scratch) in self.plan.steps.iter().zip(&mut self.scratch) {
            match &step.method {
                Method::Formulas { passes, .. } => {
                    let at = Direction::Forward as usize;
                    self.memory[step.slots.clone()].fill(0.0);
                    passes[at].run(&mut scratch.tapes[at], &mut self.memory);
                }
                Method::Operation(operation) => {
                    step.gather(&self.memory, &mut scratch.input);
                    let output = &mut self.memory[step.slots.clone()];
                    operation.forward(&scratch.input, output, &mut scratch.kept);
                }
            }
        }
        self.part(Part::Values)
    }

    /// Carries the adjoints back to the parameters.
    pub(crate) fn reverse(&mut self) {
        for at in (0..self.plan.steps.len()).rev() {
            self.reverse_step(at, Part::Adjoints);
        }
    }

    /// Carries the adjoints, or their tangents, from one array back to its inputs.
    pub(super) fn reverse_step(&mut self, at: usize, part: Part) {
        let step = &self.plan.steps[at];
        let scratch = &mut self.scratch[at];
        match &step.method {
            _ if step.params.is_empty() => {}
            Method::Formulas { passes, .. } => {
                let at = match part {
                    Part::Adjoints => Direction::Reverse,
                    _ => Direction::ReverseTangent,
                } as usize;
                passes[at].run(&mut scratch.tapes[at], &mut self.memory);
            }
            Method::Operation(operation) => {
                let StepScratch { input, input_adjoint, kept, .. } = scratch;
                let (values, adjoints) = self.memory.split_at_mut(self.plan.offset(part));
                input_adjoint.clear();
                input_adjoint.resize(input.len(), 0.0);
                let own = step.slots.clone();
                operation.reverse(input, &values[own.clone()], kept, &adjoints[own], input_adjoint);
                step.scatter(input_adjoint, adjoints);
            }
        }
    }

    /// Carries the tangents into one array, and adds the tangent of its reverse rule to the
    /// adjoints' tangents.
    pub(super) fn tangent_step(&mut self, at: usize) {
        let plan = self.plan;
        let step = &plan.steps[at];
        let tangents = &self.memory[plan.offset(Part::Tangents)..];
        if step.inputs.iter().flat_map(|input| &tangents[input.clone()]).all(|&t| t == 0.0) {
            return;
        }
        match &step.method {
            Method::Formulas { passes, .. } => {
                let pass = Direction::Tangent as usize;
                passes[pass].run(&mut self.scratch[at].tapes[pass], &mut self.memory);
            }
            Method::Operation(operation) => {
                let (direction, found) = (&mut self.direction, &mut self.tangents);
                step.gather(tangents, direction);
                let output = &self.memory[step.slots.clone()];
                let adjoint = &self.memory[plan.offset(Part::Adjoints)..][step.slots.clone()];
                operation.tangents(&self.scratch[at].input, output, adjoint, direction, found);
                let of_values = &mut self.memory[plan.offset(Part::Tangents)..];
                of_values[step.slots.clone()].copy_from_slice(&found.of_output);
                let of_adjoints = &mut self.memory[plan.offset(Part::AdjointTangents)..];
                step.scatter(&found.of_adjoint, of_adjoints);
            }
        }
    }
}

impl Step {
    fn gather(&self, slots: &[f64], input: &mut Vec<f64>) {
        input.clear();
        self.inputs.iter().for_each(|own| input.extend_from_slice(&slots[own.clone()]));
    }

    fn scatter(&self, mut input: &[f64], slots: &mut [f64]) {
        for own in &self.inputs {
            slices::add_products(&mut slots[own.clone()], &[1.0], input);
            input = &input[own.len()..];
        }
    }
}
