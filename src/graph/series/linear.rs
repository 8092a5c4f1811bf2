//! A recursion that is linear in its states, as ARMA, GARCH and exponential smoothing are. Its
//! coefficients are worked out for all rows at once, which leaves a product and a sum for each step.
//!
//! With `c` the constants and `A` the coefficients, the states solve `x = c + A x`. Their adjoints
//! solve `l = adjoint + A' l`, and the tangents of both solve the same with other constants.

use std::ops::Range;

use super::inputs::Place;
use super::steps::{Run, Steps};
use crate::graph::operation::{Operation, Tangents, zeros};
use crate::numeric::slices::{self, add_products};

/// A state is `constant + sum of coefficient * state` on the row that it looks back to.
#[derive(Debug)]
pub(super) struct LinearState {
    pub(super) steps: Steps,
    pub(super) runs: Vec<Run>,
    pub(super) constant: Place,
    /// The position of a state, and its coefficient.
    pub(super) terms: Vec<(usize, Place)>,
}

/// The output has each state's rows in turn.
#[derive(Debug)]
pub(super) struct Linear {
    states: Vec<LinearState>,
    rows: usize,
    /// The coefficient of the commonest recursion: one state, which follows from the row just before.
    adjacent: Option<Place>,
}

/// One term on one run of rows: where its state, the state that it reads and its coefficient lie.
struct Link {
    own: Range<usize>,
    other: Range<usize>,
    coefficient: Range<usize>,
}

impl Linear {
    pub(super) fn new(states: Vec<LinearState>) -> Self {
        let first = &states[0];
        let is_adjacent =
            states.len() == 1 && first.runs.iter().all(|run| run.from.start + 1 == run.rows.start);
        let adjacent = first.terms.first().filter(|_| is_adjacent).map(|&(_, place)| place);
        Self { rows: first.steps.rows(), adjacent, states }
    }

    fn of_state(&self, state: usize, rows: &Range<usize>) -> Range<usize> {
        state * self.rows + rows.start..state * self.rows + rows.end
    }

    /// Where each state and its constant lie, for each run of rows.
    fn constants(&self) -> impl Iterator<Item = [Range<usize>; 2]> {
        self.states.iter().enumerate().flat_map(move |(k, state)| {
            let of_run =
                move |run: &Run| [self.of_state(k, &run.rows), state.constant.of_rows(&run.from)];
            state.runs.iter().map(of_run)
        })
    }

    fn each_link(&self, mut visit: impl FnMut(Link)) {
        for (k, state) in self.states.iter().enumerate() {
            for &(other, place) in &state.terms {
                for run in &state.runs {
                    visit(Link {
                        own: self.of_state(k, &run.rows),
                        other: self.of_state(other, &run.from),
                        coefficient: place.of_rows(&run.from),
                    });
                }
            }
        }
    }

    /// Sets `x` to `c`.
    fn start(&self, input: &[f64], x: &mut [f64]) {
        x.fill(0.0);
        for [own, constant] in self.constants() {
            match &input[constant] {
                &[shared] => x[own].fill(shared),
                each => x[own].copy_from_slice(each),
            }
        }
    }

    /// Takes `x` from `c` to the solution.
    fn sweep(&self, input: &[f64], x: &mut [f64]) {
        if let Some(place) = self.adjacent {
            return self.scan::<false>(place, input, x);
        }
        for row in 0..self.rows {
            for (k, state) in self.states.iter().enumerate() {
                let Some(from) = state.steps.from(row) else { continue };
                let add = |sum: f64, &(other, place): &(usize, Place)| {
                    sum + input[place.at(from)] * x[other * self.rows + from]
                };
                x[k * self.rows + row] = state.terms.iter().fold(x[k * self.rows + row], add);
            }
        }
    }

    /// Takes `l` from the adjoint to the solution.
    fn sweep_back(&self, input: &[f64], l: &mut [f64]) {
        if let Some(place) = self.adjacent {
            return self.scan::<true>(place, input, l);
        }
        for row in (0..self.rows).rev() {
            for (k, state) in self.states.iter().enumerate() {
                let Some(from) = state.steps.from(row) else { continue };
                let own = l[k * self.rows + row];
                for &(other, place) in &state.terms {
                    l[other * self.rows + from] += own * input[place.at(from)];
                }
            }
        }
    }

    fn scan<const BACK: bool>(&self, coefficient: Place, input: &[f64], values: &mut [f64]) {
        for run in &self.states[0].runs {
            let values = &mut values[run.from.start..run.rows.end];
            match &input[coefficient.of_rows(&run.from)] {
                &[shared] => scan::<BACK>(values, |_| shared),
                each => scan::<BACK>(values, |k| each[k]),
            }
        }
    }

    /// Adds the derivatives of `l' c` in the constants to `sums`.
    fn add_to_constants(&self, l: &[f64], sums: &mut [f64]) {
        for [own, constant] in self.constants() {
            match &mut sums[constant] {
                [shared] => *shared += slices::sum(&l[own]),
                each => add_products(each, &[1.0], &l[own]),
            }
        }
    }

    /// Adds the derivatives of `l' A x` in the coefficients to `sums`.
    fn add_to_coefficients(&self, l: &[f64], x: &[f64], sums: &mut [f64]) {
        self.each_link(|Link { own, other, coefficient }| match &mut sums[coefficient] {
            [shared] => *shared += slices::dot(&l[own], &x[other]),
            each => add_products(each, &l[own], &x[other]),
        });
    }
}

/// Adds to each of `values` its neighbour times the `coefficient` between them, from the first on
/// or from the last back.
///
/// Four values are taken to the one before them all, so only every fourth waits on another.
#[inline(always)]
fn scan<const BACK: bool>(values: &mut [f64], coefficient: impl Fn(usize) -> f64) {
    const STRIDE: usize = 4;
    let steps = values.len() - 1;
    let place = |step: usize| if BACK { steps - 1 - step } else { step + 1 };
    let factor = |step: usize| coefficient(if BACK { steps - 1 - step } else { step });
    let mut last = values[if BACK { steps } else { 0 }];
    for group in 0..steps / STRIDE {
        let before = last;
        let mut sum = 0.0;
        let mut product = 1.0;
        for k in 0..STRIDE {
            let step = group * STRIDE + k;
            let value = &mut values[place(step)];
            sum = if k == 0 { *value } else { *value + factor(step) * sum };
            product *= factor(step);
            last = sum + product * before;
            *value = last;
        }
    }
    for step in steps - steps % STRIDE..steps {
        last = values[place(step)] + factor(step) * last;
        values[place(step)] = last;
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
        self.start(input, output);
        self.sweep(input, output);
    }

    fn reverse(
        &self,
        input: &[f64],
        output: &[f64],
        l: &mut Vec<f64>,
        adjoint: &[f64],
        input_adjoint: &mut [f64],
    ) {
        l.clear();
        l.extend_from_slice(adjoint);
        self.sweep_back(input, l);
        self.add_to_constants(l, input_adjoint);
        self.add_to_coefficients(l, output, input_adjoint);
    }

    fn tangents(
        &self,
        input: &[f64],
        x: &[f64],
        adjoint: &[f64],
        direction: &[f64],
        found: &mut Tangents,
    ) {
        let Tangents { of_output, of_adjoint, work: [l, dl, ..] } = found;
        of_output.resize(x.len(), 0.0);
        let dx = &mut of_output[..];
        self.start(direction, dx);
        self.each_link(|link| {
            add_products(&mut dx[link.own], &direction[link.coefficient], &x[link.other])
        });
        self.sweep(input, dx);

        l.clear();
        l.extend_from_slice(adjoint);
        self.sweep_back(input, l);
        let dl = zeros(dl, x.len());
        self.each_link(|link| {
            add_products(&mut dl[link.other], &direction[link.coefficient], &l[link.own])
        });
        self.sweep_back(input, dl);

        let of_input = zeros(of_adjoint, input.len());
        self.add_to_constants(dl, of_input);
        self.add_to_coefficients(dl, x, of_input);
        self.add_to_coefficients(l, dx, of_input);
    }
}
