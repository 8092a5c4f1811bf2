//! A hidden Markov chain, summed out by the forward algorithm (Rabiner, 1989).
//!
//! With `f` in proportion to the chances of the states given the rows so far, the next row has
//! `f = (f T) e`, where `e` are its emissions. The density is the sum of the last `f`. Each row's `e`
//! are scaled so that the greatest is 1, and again whenever `f` grows small.

use super::inputs::Place;
use super::steps::Steps;
use crate::graph::{Array, Graph, Operation, Sym, Values};
use crate::numeric::slices;

pub(crate) struct Chain<'g> {
    /// The chance of each state in a first row, and then after each state in turn.
    pub(crate) chances: Vec<Sym<'g>>,
    /// The log density of a row's outcomes in each state.
    pub(crate) emissions: Vec<Sym<'g>>,
    pub(crate) steps: Steps,
}

impl<'g> Chain<'g> {
    /// The log density of all the rows of `columns`, and the array of each state's emissions. The
    /// derivative of the first in an emission is the chance of that state in that row, given them all.
    pub(crate) fn summed(
        self,
        graph: &'g Graph,
        columns: &[Values],
    ) -> (Array<'g>, Vec<Array<'g>>) {
        let rows = self.steps.rows();
        let emissions = graph.map(&self.emissions, rows, columns);
        let (mut inputs, chances) = graph.inputs(&self.chances, rows, columns);
        let first_emission = inputs.iter().map(|input| input.slots().len()).sum();
        inputs.extend(&emissions);
        let mut is_last = vec![true; rows];
        self.steps.iter().flatten().for_each(|row| is_last[row] = false);
        let forward = Forward {
            states: emissions.len(),
            steps: self.steps,
            lasts: (0..rows).filter(|&row| is_last[row]).collect(),
            is_steady: chances.iter().all(|place| place.is_shared()),
            chances,
            first_emission,
        };
        (graph.operate(forward, &inputs), emissions)
    }
}

#[derive(Debug)]
pub(super) struct Forward {
    pub(super) states: usize,
    pub(super) steps: Steps,
    /// The last row of each series.
    pub(super) lasts: Vec<usize>,
    pub(super) chances: Vec<Place>,
    /// Whether all rows have the same chances.
    pub(super) is_steady: bool,
    pub(super) first_emission: usize,
}

/// The forward pass's memory.
pub(super) struct Kept<'a> {
    /// Each state's `e` in all the rows.
    pub(super) emissions: &'a mut [f64],
    /// The log of what each row's `e` were divided by.
    scales: &'a mut [f64],
    /// Each row's `f`.
    pub(super) filtered: &'a mut [f64],
    /// The derivatives in those, which are Rabiner's backward variables.
    pub(super) backward: &'a mut [f64],
}

/// Working numbers. In an array of fixed length they stay in registers from row to row.
trait Numbers: AsMut<[f64]> {
    fn zeros(len: usize) -> Self;
}

impl<const N: usize> Numbers for [f64; N] {
    #[inline(always)]
    fn zeros(_: usize) -> Self {
        [0.0; N]
    }
}

impl Numbers for Vec<f64> {
    fn zeros(len: usize) -> Self {
        vec![0.0; len]
    }
}

/// As a plain loop, since a call of `Iterator::sum` that is not inlined takes them out of registers.
#[inline(always)]
fn sum(count: usize, term: impl Fn(usize) -> f64) -> f64 {
    let mut total = term(0);
    for k in 1..count {
        total += term(k);
    }
    total
}

/// Calls `method` with working numbers for each state, and for each pair of states.
macro_rules! by_states {
    ($chain:ident.$method:ident($($arg:expr),*)) => {
        match $chain.states {
            2 => $chain.$method::<[f64; 2], [f64; 4]>($($arg),*),
            3 => $chain.$method::<[f64; 3], [f64; 9]>($($arg),*),
            4 => $chain.$method::<[f64; 4], [f64; 16]>($($arg),*),
            _ => $chain.$method::<Vec<f64>, Vec<f64>>($($arg),*),
        }
    };
}

impl Forward {
    fn parts<'a>(&self, kept: &'a mut Vec<f64>) -> Kept<'a> {
        let rows = self.steps.rows();
        kept.resize((3 * self.states + 1) * rows, 0.0);
        let (emissions, rest) = kept.split_at_mut(self.states * rows);
        let (scales, rest) = rest.split_at_mut(rows);
        let (filtered, backward) = rest.split_at_mut(self.states * rows);
        Kept { emissions, scales, filtered, backward }
    }

    /// Reads the chances of each state after each state, in `row`.
    #[inline(always)]
    pub(super) fn load(&self, input: &[f64], row: usize, matrix: &mut [f64]) {
        let places = &self.chances[self.states..][..matrix.len()];
        for (to, place) in matrix.iter_mut().zip(places) {
            *to = input[place.at(row)];
        }
    }

    fn filter<Row: Numbers, Matrix: Numbers>(&self, input: &[f64], kept: &mut Kept<'_>) {
        /// A sum of `f` below this is scaled, which leaves its entries nearly all of their range.
        const SMALL: f64 = 1e-30;
        let f = &mut Row::zeros(self.states);
        let chances = &mut Row::zeros(self.states);
        let matrix = &mut Matrix::zeros(self.states.pow(2));
        let [f, chances, matrix] = [f.as_mut(), chances.as_mut(), matrix.as_mut()];
        let n = f.len();
        let rows = self.steps.rows();
        self.load(input, 0, matrix);
        for row in 0..rows {
            if let Some(from) = self.steps.from(row) {
                if from + 1 != row {
                    f.copy_from_slice(&kept.filtered[from * n..][..n]);
                }
                if !self.is_steady {
                    self.load(input, row, matrix);
                }
                for (j, chance) in chances.iter_mut().enumerate() {
                    *chance = sum(n, |i| f[i] * matrix[i * n + j]);
                }
            } else {
                for (chance, place) in chances.iter_mut().zip(&self.chances[..n]) {
                    *chance = input[place.at(row)];
                }
            }
            for j in 0..n {
                f[j] = chances[j] * kept.emissions[j * rows + row];
            }
            if sum(n, |j| f[j]) >= SMALL {
                kept.filtered[row * n..][..n].copy_from_slice(f);
            } else {
                kept.filtered[row * n..][..n].copy_from_slice(chances);
                self.rescale(input, row, kept);
                f.copy_from_slice(&kept.filtered[row * n..][..n]);
            }
        }
    }

    /// Takes the chances that are in the place of a row's `f` to an `f` that sums to 1.
    #[cold]
    fn rescale(&self, input: &[f64], row: usize, kept: &mut Kept<'_>) {
        let rows = self.steps.rows();
        let f = &mut kept.filtered[row * self.states..][..self.states];
        let log = |state: usize| input[self.first_emission + state * rows + row];
        // Scaled by the best of the states that can be reached, the sum cannot underflow.
        let reached = (0..self.states).filter(|&state| f[state] > 0.0);
        let best = reached.map(log).fold(f64::NEG_INFINITY, f64::max);
        let scaled = |state: usize| if log(state) > best { 1.0 } else { (log(state) - best).exp() };
        let total: f64 = f.iter().enumerate().map(|(state, chance)| chance * scaled(state)).sum();
        for (state, f) in f.iter_mut().enumerate() {
            kept.emissions[state * rows + row] = scaled(state) / total;
            *f *= kept.emissions[state * rows + row];
        }
        kept.scales[row] = best + total.ln();
    }

    /// Goes back from the last rows, whose backward variables are set.
    fn smooth<Row: Numbers, Matrix: Numbers>(
        &self,
        input: &[f64],
        kept: &mut Kept<'_>,
        input_adjoint: &mut [f64],
    ) {
        let backward = &mut Row::zeros(self.states);
        let of_chances = &mut Row::zeros(self.states);
        let matrix = &mut Matrix::zeros(self.states.pow(2));
        let of_matrix = &mut Matrix::zeros(self.states.pow(2));
        let [backward, of_chances] = [backward.as_mut(), of_chances.as_mut()];
        let [matrix, of_matrix] = [matrix.as_mut(), of_matrix.as_mut()];
        let n = backward.len();
        let rows = self.steps.rows();
        let (of_places, of_emissions) = input_adjoint.split_at_mut(self.first_emission);
        let later = &self.chances[n..][..n * n];
        let mut is_carried = false;
        self.load(input, 0, matrix);
        for row in (0..rows).rev() {
            if !is_carried {
                backward.copy_from_slice(&kept.backward[row * n..][..n]);
            }
            let f = &kept.filtered[row * n..][..n];
            for j in 0..n {
                of_emissions[j * rows + row] = backward[j] * f[j];
                of_chances[j] = backward[j] * kept.emissions[j * rows + row];
            }
            let Some(from) = self.steps.from(row) else {
                for (of_chance, place) in of_chances.iter().zip(&self.chances[..n]) {
                    of_places[place.at(row)] += of_chance;
                }
                is_carried = false;
                continue;
            };
            let earlier = &kept.filtered[from * n..][..n];
            for i in 0..n {
                for j in 0..n {
                    of_matrix[i * n + j] += earlier[i] * of_chances[j];
                }
            }
            if !self.is_steady {
                self.load(input, row, matrix);
                for (place, sum) in later.iter().zip(&mut *of_matrix) {
                    of_places[place.at(row)] += std::mem::take(sum);
                }
            }
            for (i, backward) in backward.iter_mut().enumerate() {
                *backward = sum(n, |j| matrix[i * n + j] * of_chances[j]);
            }
            is_carried = from + 1 == row;
            if !is_carried {
                kept.backward[from * n..][..n].copy_from_slice(backward);
            }
        }
        for (place, sum) in later.iter().zip(of_matrix) {
            of_places[place.at(0)] += *sum;
        }
    }
}

impl Operation for Forward {
    fn len(&self) -> usize {
        1
    }

    fn work(&self) -> usize {
        16 * self.steps.rows() * self.states * (self.states + 2)
    }

    fn forward(&self, input: &[f64], output: &mut [f64], kept: &mut Vec<f64>) {
        let n = self.states;
        let rows = self.steps.rows();
        let mut kept = self.parts(kept);
        if self.needs_logs(input) {
            output[0] = self.filter_in_logs(input, &mut kept);
            return;
        }
        let logs = input[self.first_emission..].chunks(rows);
        kept.scales.fill(f64::NEG_INFINITY);
        for logs in logs.clone() {
            let each = kept.scales.iter_mut().zip(logs);
            each.for_each(|(best, &log)| *best = if log > *best { log } else { *best });
        }
        for (gaps, logs) in kept.emissions.chunks_mut(rows).zip(logs) {
            let each = gaps.iter_mut().zip(logs).zip(&*kept.scales);
            each.for_each(|((gap, log), best)| *gap = log - best);
        }
        slices::exp(kept.emissions);
        by_states!(self.filter(input, &mut kept));
        let last = |&row: &usize| kept.filtered[row * n..][..n].iter().sum::<f64>().ln();
        output[0] = slices::sum(kept.scales) + self.lasts.iter().map(last).sum::<f64>();
    }

    fn reverse(
        &self,
        input: &[f64],
        _: &[f64],
        kept: &mut Vec<f64>,
        adjoint: &[f64],
        input_adjoint: &mut [f64],
    ) {
        let n = self.states;
        let mut kept = self.parts(kept);
        if self.needs_logs(input) {
            return self.smooth_in_logs(input, &mut kept, adjoint[0], input_adjoint);
        }
        for row in &self.lasts {
            let total: f64 = kept.filtered[row * n..][..n].iter().sum();
            kept.backward[row * n..][..n].fill(adjoint[0] / total);
        }
        by_states!(self.smooth(input, &mut kept, input_adjoint));
    }
}
