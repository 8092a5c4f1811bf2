//! The forward algorithm in logs, for a chain with a move that is impossible or nearly so.
//!
//! A state that falls too far behind for a number to hold is otherwise lost. That does no harm while
//! every state refills it. But the rows to come may show it to have been the right one, as when an
//! outlier passes for a change point.

use super::markov::{Forward, Kept};

/// A state that underflows is 1e-278 of the rest, which is nothing beside what such a chance refills.
const LEAST_CHANCE: f64 = 1e-100;

impl Forward {
    pub(super) fn needs_logs(&self, input: &[f64]) -> bool {
        let rows = if self.is_steady { 1 } else { self.steps.rows() };
        let mut moves = self.chances[self.states..].iter();
        moves.any(|place| input[place.of_rows(&(0..rows))].iter().any(|&x| x < LEAST_CHANCE))
    }

    /// The log density. It keeps the logs of each row's `f`, and in place of its `e`, the logs of its
    /// chances given the rows before.
    pub(super) fn filter_in_logs(&self, input: &[f64], kept: &mut Kept<'_>) -> f64 {
        let n = self.states;
        let rows = self.steps.rows();
        let mut moves = vec![0.0; n * n];
        let mut ln_density = 0.0;
        for row in 0..rows {
            if row == 0 || !self.is_steady {
                self.load(input, row, &mut moves);
                moves.iter_mut().for_each(|chance| *chance = chance.ln());
            }
            for j in 0..n {
                let ln_chance = match self.steps.from(row) {
                    Some(from) => ln_sum(n, |i| kept.filtered[from * n + i] + moves[i * n + j]),
                    None => input[self.chances[j].at(row)].ln(),
                };
                kept.emissions[row * n + j] = ln_chance;
                kept.filtered[row * n + j] =
                    ln_chance + input[self.first_emission + j * rows + row];
            }
            let f = &mut kept.filtered[row * n..][..n];
            let total = ln_sum(n, |j| f[j]);
            if !total.is_finite() {
                return total;
            }
            f.iter_mut().for_each(|f| *f -= total);
            ln_density += total;
        }
        ln_density
    }

    /// Goes back with the chance of each state given all the rows, which cannot overflow.
    pub(super) fn smooth_in_logs(
        &self,
        input: &[f64],
        kept: &mut Kept<'_>,
        adjoint: f64,
        input_adjoint: &mut [f64],
    ) {
        let n = self.states;
        let rows = self.steps.rows();
        let smoothed = &mut *kept.backward;
        smoothed.fill(0.0);
        for at in self.lasts.iter().flat_map(|row| row * n..(row + 1) * n) {
            smoothed[at] = adjoint * kept.filtered[at].exp();
        }
        for row in (0..rows).rev() {
            for j in 0..n {
                let own = smoothed[row * n + j];
                input_adjoint[self.first_emission + j * rows + row] = own;
                if own == 0.0 {
                    continue;
                }
                let Some(from) = self.steps.from(row) else {
                    let first = self.chances[j].at(row);
                    input_adjoint[first] += own / input[first];
                    continue;
                };
                for i in 0..n {
                    let place = self.chances[n + i * n + j].at(row);
                    if input[place] > 0.0 {
                        let ratio = kept.filtered[from * n + i] - kept.emissions[row * n + j];
                        let of_move = own * ratio.exp();
                        input_adjoint[place] += of_move;
                        smoothed[from * n + i] += of_move * input[place];
                    }
                }
            }
        }
    }
}

/// The log of the sum of `count` numbers, given the `log` of each.
fn ln_sum(count: usize, log: impl Fn(usize) -> f64) -> f64 {
    let greatest = (0..count).map(&log).fold(f64::NEG_INFINITY, f64::max);
    let shift = if greatest.is_finite() { greatest } else { 0.0 };
    shift + (0..count).map(|k| (log(k) - shift).exp()).sum::<f64>().ln()
}
