//! A model's score, with its standard errors and diagnostics.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, ArrayView1, ArrayView2, AsArray, Axis, Ix2};
use rayon::prelude::*;

use super::point::{Criterion, Point, Scorer};
use crate::error::{Result, err};
use crate::pareto::threshold;
use crate::summary::mean_sd;
use crate::summary::table::{Digits, Table};

/// A sum over rows, with its standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// The sum.
    pub value: f64,
    /// The standard error, from the spread of the rows. It is 0 when there is only one row.
    pub se: f64,
}

impl Estimate {
    pub(super) fn of_sum(terms: impl IntoIterator<Item = f64>) -> Self {
        let terms: Vec<_> = terms.into_iter().collect();
        let (count, (mean, sd)) = (terms.len() as f64, mean_sd(&terms));
        Self { value: count * mean, se: count.sqrt() * sd }
    }

    /// The value and the standard error as text.
    fn cells(self) -> [String; 2] {
        [self.value, self.se].map(|number| Digits::default().format(number))
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [value, se] = match f.precision() {
            Some(decimals) => [self.value, self.se].map(|number| format!("{number:.decimals$}")),
            None => self.cells(),
        };
        write!(f, "{value} (se {se})")
    }
}

/// What was scored, so that scores of different things are not compared.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outcome {
    pub(crate) name: String,
    pub(crate) values: Arc<Vec<f64>>,
    pub(crate) discrete: bool,
}

/// How well a model is expected to predict new rows, by WAIC or PSIS. A point is one row of the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    criterion: Criterion,
    elpd: Array1<f64>,
    penalty: Array1<f64>,
    pareto_k: Array1<f64>,
    highest_k: f64,
    pub(super) outcome: Option<Outcome>,
    notes: Vec<String>,
}

impl Score {
    /// Gathers the points of one or more rows.
    pub(crate) fn new(criterion: Criterion, points: Vec<Point>, outcome: Option<Outcome>) -> Self {
        let column = |pick: fn(&Point) -> f64| points.iter().map(pick).collect();
        let mut score = Self {
            criterion,
            elpd: column(|point| point.elpd),
            penalty: column(|point| point.penalty),
            pareto_k: column(|point| point.pareto_k),
            highest_k: threshold(points[0].draws),
            outcome,
            notes: Vec::new(),
        };
        score.notes.extend(score.warning());
        score
    }

    pub(crate) fn with_note(mut self, note: String) -> Self {
        self.notes.push(note);
        self
    }

    /// Scores log likelihoods from any source, given as draws by rows. The draws count as independent.
    ///
    /// ```
    /// use rethinking::compare::{Criterion, Score};
    /// use rethinking::ndarray::Array2;
    ///
    /// // Every draw gives each of three rows the probability 1/2.
    /// let log_lik = Array2::from_elem((1000, 3), 0.5_f64.ln());
    /// let score = Score::from_log_lik(Criterion::Psis, &log_lik)?;
    /// assert_eq!(score.deviance().to_string(), "4.16 (se 0.00)");
    /// assert!(score.unreliable_rows().is_empty());
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// There is no row or fewer than 2 draws, or a value is NaN, infinite or too large to sum.
    pub fn from_log_lik<'a>(
        criterion: Criterion,
        log_lik: impl AsArray<'a, f64, Ix2>,
    ) -> Result<Self> {
        Ok(Self::new(criterion, points(criterion, log_lik.into())?, None))
    }

    /// The criterion that was used.
    pub fn criterion(&self) -> Criterion {
        self.criterion
    }

    /// WAIC or LOOIC, which is -2 times [`elpd`](Self::elpd). Lower is better.
    pub fn deviance(&self) -> Estimate {
        Estimate::of_sum(self.elpd.iter().map(|elpd| -2.0 * elpd))
    }

    /// The expected log predictive density of as many new rows. Higher is better.
    pub fn elpd(&self) -> Estimate {
        Estimate::of_sum(self.elpd.iter().copied())
    }

    /// The effective number of parameters: how much worse new rows should score than the fitted ones.
    pub fn penalty(&self) -> Estimate {
        Estimate::of_sum(self.penalty.iter().copied())
    }

    /// Each row's part of [`elpd`](Self::elpd).
    pub fn pointwise_elpd(&self) -> ArrayView1<'_, f64> {
        self.elpd.view()
    }

    /// Each row's part of [`penalty`](Self::penalty).
    pub fn pointwise_penalty(&self) -> ArrayView1<'_, f64> {
        self.penalty.view()
    }

    /// Each row's Pareto k, which is high when leaving the row out would move the posterior far.
    ///
    /// It is never NaN. It is 0 when the row's lowest likelihoods are all equal, as for a constant,
    /// for then there is no tail. It is infinite when there is a tail that cannot be fitted: the
    /// draws number 20 or fewer, or a handful of them carry it all.
    pub fn pareto_k(&self) -> ArrayView1<'_, f64> {
        self.pareto_k.view()
    }

    /// The indices, from 0, of the rows whose Pareto k is too high for their score to be trusted.
    ///
    /// The limit is 0.7, or `1 - 1 / log10(draws)` if that is lower, but at least 0.
    pub fn unreliable_rows(&self) -> Vec<usize> {
        (0..self.pareto_k.len()).filter(|&row| self.pareto_k[row] > self.highest_k).collect()
    }

    /// The warnings that are printed under the score.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    fn warning(&self) -> Option<String> {
        let rows = self.unreliable_rows();
        let worst =
            *rows.iter().max_by(|&&a, &&b| self.pareto_k[a].total_cmp(&self.pareto_k[b]))?;
        let (criterion, limit, count, total) =
            (self.criterion, self.highest_k, rows.len(), self.elpd.len());
        let (row, k) = (worst + 1, self.pareto_k[worst]);
        Some(format!(
            "Pareto k is above {limit:.2} in {count} of {total} rows (highest in row {row}, at {k:.2}), so {criterion} is \
             unreliable. Such rows sway the posterior: check them, and try more draws or a likelihood with heavier tails."
        ))
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let cells = [self.deviance(), self.elpd(), self.penalty()].map(Estimate::cells);
        Table::default()
            .text("", [&self.criterion.to_string(), "elpd", "penalty"])
            .numbers("estimate", cells.iter().map(|[value, _]| value.clone()))
            .numbers("se", cells.iter().map(|[_, se]| se.clone()))
            .write(f, &self.notes)
    }
}

/// Scores each column of `log_lik`.
fn points(criterion: Criterion, log_lik: ArrayView2<'_, f64>) -> Result<Vec<Point>> {
    /// Rows are gathered this many at a time, so that whole cache lines are used.
    const BLOCK: usize = 32;
    /// Fewer values than this do not pay for threads.
    const LARGE: usize = 1 << 18;

    let (draws, rows) = log_lik.dim();
    if draws < 2 || rows == 0 {
        return Err(err!(
            Shape,
            "the log likelihood has {draws} draws of {rows} rows: a score needs at least 2 draws of 1 row"
        ));
    }
    let score_block =
        |(scorer, buffer): &mut (Scorer, Vec<f64>), first: usize| -> Result<Vec<Point>> {
            let block = log_lik.slice_axis(Axis(1), (first..rows.min(first + BLOCK)).into());
            let columns = by_column(block, buffer);
            columns
                .chunks(draws)
                .zip(first..)
                .map(|(values, row)| scorer.checked_point(criterion, values, row))
                .collect()
        };
    let blocks: Vec<_> = if log_lik.len() < LARGE {
        let mut scratch = Default::default();
        (0..rows).step_by(BLOCK).map(|first| score_block(&mut scratch, first)).collect()
    } else {
        (0..rows).into_par_iter().step_by(BLOCK).map_init(Default::default, score_block).collect()
    };
    // Taken in order, so that the error is that of the first bad row on any number of threads.
    Ok(blocks.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

/// The columns of `block` end to end, copied into `buffer` unless they already lie so.
fn by_column<'a, 'b: 'a>(block: ArrayView2<'b, f64>, buffer: &'a mut Vec<f64>) -> &'a [f64] {
    if let Some(columns) = block.reversed_axes().to_slice() {
        return columns;
    }
    const TILE: usize = 8;
    let draws = block.nrows();
    buffer.resize(block.len(), 0.0);
    let whole = draws - draws % TILE;
    for first in (0..whole).step_by(TILE) {
        let tile: [_; TILE] = std::array::from_fn(|offset| block.row(first + offset));
        for (index, column) in buffer.chunks_exact_mut(draws).enumerate() {
            column[first..first + TILE]
                .iter_mut()
                .zip(&tile)
                .for_each(|(to, draw)| *to = draw[index]);
        }
    }
    for draw in whole..draws {
        buffer
            .chunks_exact_mut(draws)
            .zip(block.row(draw))
            .for_each(|(column, &value)| column[draw] = value);
    }
    buffer
}
