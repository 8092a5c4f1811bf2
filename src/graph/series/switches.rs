//! The times at which the rates of an ODE jump, bend or peak. The solver stops at each, so that it
//! cannot step over a pulse, and no step has a jump inside it.

use rustc_hash::FxHashSet;

use super::form::coefficients;
use super::routine::Routine;
use super::step::{Step, moved_by, position, variable};
use crate::graph::{Op, Sym, View};

/// The parts of the span that are searched for a switch that has no formula. Each may hold one turn
/// of what is compared, so a daily dose by `sin` can be followed for years.
const CELLS: usize = 4096;

/// The same where parameters move the switches. That search is made for every solution, and this many
/// cost about as much as the solution does.
const CELLS_IF_MOVED: usize = 256;

/// Halvings that narrow a cell to the last digit of the time.
const HALVINGS: usize = 60;

/// Functions of the time alone, at whose zeros a rate switches. They read what the rates do.
#[derive(Debug)]
pub(super) struct Switches {
    /// Gives the zero of each that is linear in the time.
    linear: Routine,
    /// Each gives one of the others, and its slope.
    curved: Vec<Routine>,
    cells: usize,
}

impl Switches {
    /// Those that no parameter moves, and the others. The variables of `rates` are the time, so many
    /// `states`, and its constants.
    pub(super) fn of(rates: &Step<'_>, states: usize) -> [Self; 2] {
        let any = rates.results[0];
        let time = variable(any, 0);
        let variables = 1 + states + rates.outside.len();
        let own: Vec<_> = (1..=states).map(|k| variable(any, k)).collect();
        let of_states: FxHashSet<_> = moved_by(&rates.results, &own).into_iter().collect();
        let mut found = [(); 2].map(|()| (Vec::new(), Vec::new()));
        for node in moved_by(&rates.results, &[time]) {
            let Some((gap, is_sharp)) = gap_of(node).filter(|_| !of_states.contains(&node)) else {
                continue;
            };
            let mut read = gap
                .graph()
                .walk(&[gap], Sym::varies)
                .into_iter()
                .filter_map(position)
                .filter(|&k| k > states);
            let is_moved = read.any(|k| rates.outside[k - 1 - states].has_param());
            let (linear, curved) = &mut found[usize::from(is_moved)];
            match coefficients(&[gap], &[time]) {
                Some(forms) => linear.push(-forms[0][1] / forms[0][0]),
                None if is_sharp => {
                    curved.push(Routine::new(variables, &[gap, gap.derivative(time)]));
                }
                None => {}
            }
        }
        let [fixed, moved] = found;
        [(fixed, CELLS), (moved, CELLS_IF_MOVED)].map(|((linear, curved), cells)| Self {
            linear: Routine::new(variables, &linear),
            curved,
            cells,
        })
    }

    /// The switches from time 0 to `end`, in no order. `input` follows the time in the variables.
    pub(super) fn find(&self, input: &[f64], end: f64) -> Vec<f64> {
        let mut call = self.linear.start();
        call.values().0[1..].copy_from_slice(input);
        call.run();
        let mut times = call.values().1.to_vec();
        times.retain(|time| (0.0..=end).contains(time));
        for routine in &self.curved {
            let mut call = routine.start();
            call.values().0[1..].copy_from_slice(input);
            let signs = |time: f64| {
                call.values().0[0] = time;
                call.run();
                [0, 1].map(|k| call.values().1[k] > 0.0)
            };
            search(signs, end, self.cells, &mut times);
        }
        times
    }
}

/// What passes through 0 where `node` switches, and whether it does so in a jump or a corner.
fn gap_of(node: Sym<'_>) -> Option<(Sym<'_>, bool)> {
    let View::Op(op, [a, b, _]) = node.view() else { return None };
    let is_test = |node: Sym<'_>| node.inside(Op::Less).or(node.inside(Op::Equal)).is_some();
    match op {
        Op::Equal if is_test(a) || is_test(b) => None,
        Op::Less | Op::Equal | Op::Max => Some((a - b, true)),
        Op::Abs => Some((a, true)),
        // The middle of a bell, or of a smoothed step.
        Op::Square | Op::InvLogit | Op::Tanh | Op::NormalCdf => Some((a, false)),
        Op::Mul if a == b => Some((a, false)),
        _ => None,
    }
}

/// Adds the zeros of a function, given the `signs` of its value and of its slope at any time.
fn search(mut signs: impl FnMut(f64) -> [bool; 2], end: f64, cells: usize, zeros: &mut Vec<f64>) {
    let mut from = 0.0;
    let mut before = signs(from);
    for cell in 1..=cells {
        let to = end * cell as f64 / cells as f64;
        let after = signs(to);
        if before[0] != after[0] {
            zeros.push(change(|time| signs(time)[0], from, to));
        } else if before[1] != after[1] {
            let turn = change(|time| signs(time)[1], from, to);
            if signs(turn)[0] != before[0] {
                zeros.push(change(|time| signs(time)[0], from, turn));
                zeros.push(change(|time| signs(time)[0], turn, to));
            }
        }
        from = to;
        before = after;
    }
}

/// Where `sign` changes, between two times at which it differs.
fn change(mut sign: impl FnMut(f64) -> bool, mut from: f64, mut to: f64) -> f64 {
    let first = sign(from);
    for _ in 0..HALVINGS {
        let middle = f64::midpoint(from, to);
        if sign(middle) == first { from = middle } else { to = middle }
    }
    from
}
