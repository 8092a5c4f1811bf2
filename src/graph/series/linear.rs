//! A recursion that is linear in its states, as ARMA, GARCH and exponential smoothing are. Its
//! coefficients are worked out for all rows at once, which leaves a product and a sum for each step.

use rustc_hash::FxHashMap;

use super::inputs::Place;
use super::step::moved_by;
use super::steps::Steps;
use crate::graph::{Op, Operation, Sym, View};

/// Each of `roots` as a coefficient for each of the `states` and then a constant, if it is linear.
pub(super) fn coefficients<'g>(roots: &[Sym<'g>], states: &[Sym<'g>]) -> Option<Vec<Vec<Sym<'g>>>> {
    let zero = roots[0].constant(0.0);
    let only = |k: usize, value: Sym<'g>| {
        let mut form = vec![zero; states.len() + 1];
        form[k] = value;
        form
    };
    let mut forms: FxHashMap<Sym<'g>, Vec<Sym<'g>>> =
        states.iter().enumerate().map(|(k, &state)| (state, only(k, zero + 1.0))).collect();
    let form_of = |node: Sym<'g>, forms: &FxHashMap<Sym<'g>, Vec<Sym<'g>>>| {
        forms.get(&node).cloned().unwrap_or_else(|| only(states.len(), node))
    };
    for node in moved_by(roots, states) {
        let View::Op(op, [a, b, c]) = node.view() else { continue };
        let pairs = |x, y| form_of(x, &forms).into_iter().zip(form_of(y, &forms));
        let is_fixed = |node| !forms.contains_key(&node);
        let form = match op {
            Op::Add => pairs(a, b).map(|(x, y)| x + y).collect(),
            Op::Sub => pairs(a, b).map(|(x, y)| x - y).collect(),
            Op::Mul if is_fixed(a) => forms[&b].iter().map(|&x| scaled(x, a)).collect(),
            Op::Mul if is_fixed(b) => forms[&a].iter().map(|&x| scaled(x, b)).collect(),
            Op::Select if is_fixed(a) => pairs(b, c).map(|(x, y)| a.select(x, y)).collect(),
            _ => return None,
        };
        forms.insert(node, form);
    }
    Some(roots.iter().map(|&root| form_of(root, &forms)).collect())
}

fn scaled<'g>(coefficient: Sym<'g>, factor: Sym<'g>) -> Sym<'g> {
    if coefficient.is(0.0) { coefficient } else { coefficient * factor }
}

/// A state is `constant + sum of coefficient * state` on the row that it looks back to.
#[derive(Debug)]
pub(super) struct LinearState {
    pub(super) steps: Steps,
    pub(super) constant: Place,
    /// The position of a state, and its coefficient.
    pub(super) terms: Vec<(usize, Place)>,
}

/// The output has each state's rows in turn.
#[derive(Debug)]
pub(super) struct Linear {
    states: Vec<LinearState>,
    rows: usize,
    /// Whether the first state looks back only to the row just before.
    is_adjacent: bool,
}

/// The commonest recursion: one state, which follows from the row just before. It stays in a
/// register from step to step, where the general loop waits on memory.
struct Adjacent<'a> {
    steps: &'a Steps,
    constant: Place,
    coefficient: Place,
}

impl Linear {
    pub(super) fn new(states: Vec<LinearState>) -> Self {
        let steps = &states[0].steps;
        let is_adjacent =
            steps.iter().enumerate().all(|(row, from)| from.is_none_or(|from| from + 1 == row));
        Self { rows: steps.rows(), is_adjacent, states }
    }

    fn as_adjacent(&self) -> Option<Adjacent<'_>> {
        let [LinearState { steps, constant, terms }] = &self.states[..] else { return None };
        let &(_, coefficient) = terms.first().filter(|_| self.is_adjacent)?;
        Some(Adjacent { steps, constant: *constant, coefficient })
    }
}

impl Adjacent<'_> {
    fn forward(&self, input: &[f64], output: &mut [f64]) {
        let mut state = 0.0;
        for (output, from) in output.iter_mut().zip(self.steps.iter()) {
            state = from.map_or(0.0, |from| {
                input[self.constant.at(from)] + input[self.coefficient.at(from)] * state
            });
            *output = state;
        }
    }

    fn reverse(&self, input: &[f64], output: &[f64], adjoint: &[f64], input_adjoint: &mut [f64]) {
        let mut carried = 0.0;
        for (row, adjoint) in adjoint.iter().enumerate().rev() {
            let own = adjoint + carried;
            carried = self.steps.from(row).map_or(0.0, |from| {
                input_adjoint[self.constant.at(from)] += own;
                input_adjoint[self.coefficient.at(from)] += own * output[from];
                own * input[self.coefficient.at(from)]
            });
        }
    }
}

impl Operation for Linear {
    fn len(&self) -> usize {
        self.states.len() * self.rows
    }

    fn work(&self) -> usize {
        // Scalar work costs about what 16 lanes do.
        16 * self.rows * self.states.iter().map(|state| 1 + state.terms.len()).sum::<usize>()
    }

    fn forward(&self, input: &[f64], output: &mut [f64], _: &mut Vec<f64>) {
        if let Some(adjacent) = self.as_adjacent() {
            return adjacent.forward(input, output);
        }
        for row in 0..self.rows {
            for (k, state) in self.states.iter().enumerate() {
                output[k * self.rows + row] = state.steps.from(row).map_or(0.0, |from| {
                    let add = |sum: f64, &(other, place): &(usize, Place)| {
                        sum + input[place.at(from)] * output[other * self.rows + from]
                    };
                    state.terms.iter().fold(input[state.constant.at(from)], add)
                });
            }
        }
    }

    fn reverse(
        &self,
        input: &[f64],
        output: &[f64],
        carried: &mut Vec<f64>,
        adjoint: &[f64],
        input_adjoint: &mut [f64],
    ) {
        if let Some(adjacent) = self.as_adjacent() {
            return adjacent.reverse(input, output, adjoint, input_adjoint);
        }
        carried.clear();
        carried.extend_from_slice(adjoint);
        for row in (0..self.rows).rev() {
            for (k, state) in self.states.iter().enumerate() {
                let Some(from) = state.steps.from(row) else { continue };
                let own = carried[k * self.rows + row];
                input_adjoint[state.constant.at(from)] += own;
                for &(other, place) in &state.terms {
                    input_adjoint[place.at(from)] += own * output[other * self.rows + from];
                    carried[other * self.rows + from] += own * input[place.at(from)];
                }
            }
        }
    }
}
