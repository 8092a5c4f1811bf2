//! A small function of plain numbers, for a loop in which each call waits for the one before.
//!
//! What counts there is the time from a variable to a result. So the caller writes and reads them
//! in place, and a product that is only added or subtracted is never stored.

use rustc_hash::FxHashMap;

use super::step::position;
use crate::arrange::Arrange;
use crate::graph::{Op, Sym, View};

#[derive(Clone, Copy, Debug)]
enum Action {
    Copy,
    Add,
    Sub,
    Mul,
    Div,
    /// `a * b + c`
    MulAdd,
    /// `a * b - c`
    MulSub,
    /// `c - a * b`
    SubMul,
    Other(Op),
}

#[derive(Clone, Copy, Debug)]
struct Instruction {
    action: Action,
    operands: [u32; 3],
    to: u32,
}

/// Its memory holds the variables, then the results, and then all else.
#[derive(Clone, Debug)]
pub(super) struct Routine {
    variables: usize,
    results: usize,
    /// With the constants in place.
    memory: Vec<f64>,
    instructions: Vec<Instruction>,
}

impl Routine {
    /// The `results` are in terms of so many [variables](super::step::variable).
    pub(super) fn new(variables: usize, results: &[Sym<'_>]) -> Self {
        let mut uses = uses_under(results);
        let mut nodes: Vec<Sym<'_>> = uses.keys().copied().collect();
        nodes.arrange_by_key(|node| node.id());
        let mut memory = vec![0.0; variables + results.len()];
        let mut instructions = Vec::new();

        // Each node's place, from the last, so that a sum is met before the product that it takes in.
        let mut places: FxHashMap<Sym<'_>, usize> = FxHashMap::default();
        let mut steps = Vec::new();
        let firsts: FxHashMap<Sym<'_>, usize> = results.iter().copied().zip(variables..).collect();
        for node in nodes.into_iter().rev() {
            if uses[&node] == 0 {
                continue;
            }
            let place = position(node).or(firsts.get(&node).copied()).unwrap_or(memory.len());
            memory.resize(memory.len().max(place + 1), 0.0);
            places.insert(node, place);
            match node.view() {
                View::Op(op, operands) => steps.push((fused(op, operands, &mut uses), place)),
                _ => memory[place] = node.as_const().unwrap_or(0.0),
            }
        }
        for ((action, operands), to) in steps.into_iter().rev() {
            let operands = operands.map(|node| places[&node] as u32);
            instructions.push(Instruction { action, operands, to: to as u32 });
        }
        for (node, to) in results.iter().zip(variables..).filter(|(node, to)| places[*node] != *to)
        {
            let operands = [places[node] as u32; 3];
            instructions.push(Instruction { action: Action::Copy, operands, to: to as u32 });
        }
        Self { variables, results: results.len(), memory, instructions }
    }

    pub(super) fn operations(&self) -> usize {
        self.instructions.len()
    }

    pub(super) fn start(&self) -> Call<'_> {
        Call { routine: self, memory: self.memory.clone() }
    }
}

/// Every node that `results` are worked out from, with how often it is read.
fn uses_under<'g>(results: &[Sym<'g>]) -> FxHashMap<Sym<'g>, usize> {
    let mut uses = FxHashMap::default();
    let mut waiting = results.to_vec();
    while let Some(node) = waiting.pop() {
        let count = uses.entry(node).or_insert(0);
        *count += 1;
        if let (1, View::Op(op, operands)) = (*count, node.view()) {
            waiting.extend(&operands[..op.operands()]);
        }
    }
    uses
}

/// The action for `op` and what it reads. A product that it takes in is left with no `uses`.
fn fused<'g>(
    op: Op,
    mut operands: [Sym<'g>; 3],
    uses: &mut FxHashMap<Sym<'g>, usize>,
) -> (Action, [Sym<'g>; 3]) {
    let first = operands[0];
    operands[op.operands()..].fill(first);
    let (plain, with_products) = match op {
        Op::Add => (Action::Add, [Action::MulAdd, Action::MulAdd]),
        Op::Sub => (Action::Sub, [Action::MulSub, Action::SubMul]),
        Op::Mul => return (Action::Mul, operands),
        Op::Div => return (Action::Div, operands),
        _ => return (Action::Other(op), operands),
    };
    for (side, action) in with_products.into_iter().enumerate().rev() {
        if let (1, View::Op(Op::Mul, [a, b, _])) = (uses[&operands[side]], operands[side].view()) {
            uses.insert(operands[side], 0);
            return (action, [a, b, operands[1 - side]]);
        }
    }
    (plain, operands)
}

/// A routine with one caller's memory.
pub(super) struct Call<'r> {
    routine: &'r Routine,
    memory: Vec<f64>,
}

impl Call<'_> {
    /// The variables, to be set, and the results of the last run.
    #[inline(always)]
    pub(super) fn values(&mut self) -> (&mut [f64], &[f64]) {
        let (variables, rest) = self.memory.split_at_mut(self.routine.variables);
        (variables, &rest[..self.routine.results])
    }

    #[inline(always)]
    pub(super) fn run(&mut self) {
        let memory = &mut self.memory[..];
        for instruction in &self.routine.instructions {
            let [a, b, c] = instruction.operands;
            let at = |place: u32| memory[place as usize];
            memory[instruction.to as usize] = match instruction.action {
                Action::Copy => at(a),
                Action::Add => at(a) + at(b),
                Action::Sub => at(a) - at(b),
                Action::Mul => at(a) * at(b),
                Action::Div => at(a) / at(b),
                Action::MulAdd => at(a) * at(b) + at(c),
                Action::MulSub => at(a) * at(b) - at(c),
                Action::SubMul => at(c) - at(a) * at(b),
                Action::Other(op) => apply(op, at(a), at(b), at(c)),
            };
        }
    }
}

#[inline(never)]
fn apply(op: Op, a: f64, b: f64, c: f64) -> f64 {
    op.on_numbers([a, b, c])
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::super::step::{position, variable};
    use super::Routine;
    use crate::graph::{Graph, Role, Tape};
    use crate::random;

    #[test]
    fn a_routine_gives_what_a_tape_does() {
        for seed in 0..300 {
            let mut rng = random::stream(seed, "routine", 0);
            let graph = Graph::new();
            let any = graph.constant(0.5);
            let mut nodes = vec![any, variable(any, 0), variable(any, 1), variable(any, 2)];
            for _ in 0..12 {
                let [a, b] = [(); 2].map(|()| nodes[rng.random_range(0..nodes.len())]);
                let made = [a + b, a - b, a * b, a * b, a / (b.square() + 1.0), a.inv_logit()];
                nodes.push(made[rng.random_range(0..made.len())]);
            }
            let results = [(); 4].map(|()| nodes[rng.random_range(0..nodes.len())]);
            let point = [(); 3].map(|()| rng.random_range(-2.0..2.0));
            let role = |node| position(node).map_or(Role::Computed, Role::Number);
            let tape = Tape::compile(&graph, &[], &results, role);
            let mut scratch = tape.scratch();
            tape.start(&mut scratch, &point);

            let routine = Routine::new(3, &results);
            let mut call = routine.start();
            call.values().0.copy_from_slice(&point);
            call.run();
            assert_eq!(call.values().1, [0, 1, 2, 3].map(|k| tape.number(&scratch, k)));
        }
    }
}
