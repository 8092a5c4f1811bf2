//! The predictive check of a censored or weighted outcome, as the share of rows above each value.
//!
//! The observed curve is the nonparametric estimate of greatest likelihood, found by Turnbull's
//! (1976) iteration. With right censoring alone that is the Kaplan-Meier curve.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::ArrayView2;

use super::canvas::{BLUE, INK, Style};
use super::figure::{Figure, Swatch};
use super::mark::Mark;
use super::panel::Panel;
use crate::dist::Censoring;
use crate::engine::Recording;

/// The most values at which a curve steps. More could not be seen.
const MOST_STEPS: usize = 256;

/// The iteration stops when no share moves by more than this, which is far below a pixel.
const SETTLED: f64 = 1e-7;
const MOST_ROUNDS: usize = 5000;

/// `simulated` has a row for each replicate.
pub(super) fn check(
    outcome: &str,
    recording: &Recording,
    discrete: bool,
    simulated: ArrayView2<'_, f64>,
) -> Figure {
    let steps = Steps::of(recording);
    let replicates = simulated.rows().into_iter().map(|values| {
        let mut masses = vec![0.0; steps.cells()];
        for (row, &value) in values.iter().enumerate() {
            masses[steps.cell(value)] += weight(recording, row);
        }
        steps.path(&masses)
    });
    let faint = Style::line(BLUE.tint(0.4), 0.8);
    let bold = Style::line(INK, 2.2);
    let observed = steps.path(&steps.estimate(recording, discrete));
    let marks =
        [Mark::paths(replicates.collect::<Vec<_>>(), faint), Mark::paths(vec![observed], bold)];
    let label =
        if recording.codes.is_some() { "observed, allowing for censoring" } else { "observed" };
    let legend = [(bold, label.to_owned()), (faint, format!("{} replicates", simulated.nrows()))];
    Figure::new(Panel::new(outcome, "share above").with(marks))
        .keyed(legend.map(|(style, label)| (Swatch::Shape(style), label)))
}

fn weight(recording: &Recording, row: usize) -> f64 {
    recording.weights.as_ref().map_or(1.0, |weights| weights[row])
}

/// Rising values. Each is the top of a cell, and one more cell lies above them all.
struct Steps(Vec<f64>);

impl Steps {
    fn of(recording: &Recording) -> Self {
        let ends = recording.upper.iter().flat_map(|upper| upper.iter());
        let mut values: Vec<f64> = recording.values.iter().chain(ends).copied().collect();
        values.retain(|value| value.is_finite());
        values.sort_unstable_by(f64::total_cmp);
        values.dedup();
        if values.len() <= MOST_STEPS {
            return Self(values);
        }
        // Half go by rank. The rest are evenly spaced, to show a tail that few rows are in.
        let (count, last) = (MOST_STEPS / 2, values.len() - 1);
        let evenly = |k: usize| values[0] + (values[last] - values[0]) * k as f64 / count as f64;
        let by_rank = (1..=count).map(|k| k * last / count);
        let by_value =
            (1..count).map(|k| values.partition_point(|&value| value < evenly(k)).min(last));
        let places: BTreeSet<usize> = by_rank.chain(by_value).collect();
        Self(places.into_iter().map(|at| values[at]).collect())
    }

    fn cells(&self) -> usize {
        self.0.len() + 1
    }

    fn cell(&self, value: f64) -> usize {
        self.0.partition_point(|&top| top < value)
    }

    /// The share of each cell. Each round spreads every row over the cells that it allows, in
    /// proportion to their shares so far.
    fn estimate(&self, recording: &Recording, discrete: bool) -> Vec<f64> {
        let mut stretches = BTreeMap::<[usize; 2], f64>::new();
        for (row, &value) in recording.values.iter().enumerate() {
            let own = self.cell(value);
            let from = if discrete { own } else { self.cell(value.next_up()) };
            let upper = recording.upper.as_ref().map_or(f64::INFINITY, |upper| upper[row]);
            let stretch =
                match recording.codes.as_ref().map_or(Censoring::EXACT, |codes| codes[row]) {
                    Censoring::AT_MOST => [0, own],
                    Censoring::AT_LEAST => [from, self.0.len()],
                    Censoring::BETWEEN => [from, self.cell(upper).max(from)],
                    _ => [own, own],
                };
            *stretches.entry(stretch).or_default() += weight(recording, row);
        }
        stretches.retain(|_, weight| *weight > 0.0);
        let total: f64 = stretches.values().sum();
        let mut shares = vec![1.0 / self.cells() as f64; self.cells()];
        for _ in 0..MOST_ROUNDS {
            let below: Vec<f64> = std::iter::once(0.0).chain(running_totals(&shares)).collect();
            let mut changes = vec![0.0; self.cells() + 1];
            for (&[first, last], weight) in &stretches {
                let factor = weight / total / (below[last + 1] - below[first]);
                changes[first] += factor;
                changes[last + 1] -= factor;
            }
            let mut moved = 0.0_f64;
            for (share, factor) in shares.iter_mut().zip(running_totals(&changes)) {
                moved = moved.max((*share * (factor - 1.0)).abs());
                *share *= factor;
            }
            if moved < SETTLED {
                break;
            }
        }
        shares
    }

    /// The staircase of the share of `masses` that lies above each step.
    fn path(&self, masses: &[f64]) -> Vec<(f64, f64)> {
        let total = masses.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let corners = |((&at, mass), below): ((&f64, &f64), f64)| {
            [(at, 1.0 - (below - mass) / total), (at, 1.0 - below / total)]
        };
        self.0.iter().zip(masses).zip(running_totals(masses)).flat_map(corners).collect()
    }
}

fn running_totals(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().scan(0.0, |total, value| {
        *total += value;
        Some(*total)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    #[test]
    fn right_censoring_gives_the_product_limit() {
        let recording = Recording {
            values: Arc::new(vec![1.0, 2.0, 3.0, 4.0, 5.0]),
            codes: Some(Arc::new(vec![0.0, 1.0, 0.0, 1.0, 0.0])),
            ..Recording::default()
        };
        let steps = Steps::of(&recording);
        let path = steps.path(&steps.estimate(&recording, false));
        let exact = [0.8, 0.8, 0.8 * 2.0 / 3.0, 0.8 * 2.0 / 3.0, 0.0];
        for (corners, exact) in path.chunks(2).zip(exact) {
            assert!((corners[1].1 - exact).abs() < 1e-5, "{path:?}");
        }
    }
}
