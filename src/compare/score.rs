//! A model's score, with its standard errors and diagnostics.

use std::fmt;

use ndarray::{Array1, ArrayView1};

use super::estimate::Estimate;
use super::outcome::Outcome;
use super::point::{Criterion, Point};
use crate::pareto::threshold;
use crate::summary::table::Table;
use crate::warning::{Warning, warning};

/// The groups that cross-validation held out whole.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Clusters {
    pub(super) column: String,
    pub(super) count: usize,
    /// Each row's group.
    pub(super) codes: Vec<u32>,
}

/// How well a model predicts new rows, by some [`Criterion`]. A point is one row of the data.
#[derive(Clone, Debug, PartialEq)]
pub struct Score {
    criterion: Criterion,
    elpd: Array1<f64>,
    penalty: Array1<f64>,
    pareto_k: Array1<f64>,
    /// The number of draws, which sets how high Pareto k may be.
    pub(super) draws: usize,
    pub(super) outcome: Option<Outcome>,
    pub(super) clusters: Option<Clusters>,
    warnings: Vec<Warning>,
    notes: Vec<String>,
}

impl Score {
    /// Gathers the points of one or more rows.
    pub(super) fn new(
        criterion: Criterion,
        points: Vec<Point>,
        draws: usize,
        outcome: Option<Outcome>,
    ) -> Self {
        let column = |pick: fn(&Point) -> f64| points.iter().map(pick).collect();
        let score = Self {
            criterion,
            elpd: column(|point| point.elpd),
            penalty: column(|point| point.penalty),
            pareto_k: column(|point| point.pareto_k),
            draws,
            outcome,
            clusters: None,
            warnings: Vec::new(),
            notes: Vec::new(),
        };
        let warning = score.pareto_warning();
        score.with_warnings(warning)
    }

    pub(super) fn with_warnings(mut self, warnings: impl IntoIterator<Item = Warning>) -> Self {
        for warning in warnings {
            self.notes.push(warning.to_string());
            self.warnings.push(warning);
        }
        self
    }

    pub(super) fn points(&self) -> Vec<Point> {
        let point = |row: usize| Point {
            elpd: self.elpd[row],
            penalty: self.penalty[row],
            pareto_k: self.pareto_k[row],
        };
        (0..self.elpd.len()).map(point).collect()
    }

    /// The sum of a term for each row. Rows that were held out together err together, so the
    /// standard error is then from the spread of the groups.
    pub(super) fn sum(&self, terms: impl IntoIterator<Item = f64>) -> Estimate {
        let Some(clusters) = &self.clusters else {
            let is_scored = |row: usize| self.outcome.as_ref().is_none_or(|own| own.has(row));
            let scored = terms.into_iter().enumerate().filter(|&(row, _)| is_scored(row));
            return Estimate::of_sum(scored.map(|(_, term)| term));
        };
        let mut totals = vec![0.0; clusters.count];
        for (&code, term) in clusters.codes.iter().zip(terms) {
            totals[code as usize] += term;
        }
        Estimate::of_sum(totals)
    }

    /// The criterion that was used.
    pub fn criterion(&self) -> Criterion {
        self.criterion
    }

    /// The deviance, such as WAIC or LOOIC, which is -2 times [`elpd`](Self::elpd). Lower is better.
    pub fn deviance(&self) -> Estimate {
        self.sum(self.elpd.iter().map(|elpd| -2.0 * elpd))
    }

    /// The expected log predictive density of as many new rows. Higher is better.
    pub fn elpd(&self) -> Estimate {
        self.sum(self.elpd.iter().copied())
    }

    /// The effective number of parameters: how much worse new rows should score than the fitted ones.
    /// It is 0 where the rows were held out.
    pub fn penalty(&self) -> Estimate {
        self.sum(self.penalty.iter().copied())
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
    /// draws number 20 or fewer, or a handful of them carry it all. It is 0 for a row that was held
    /// out.
    pub fn pareto_k(&self) -> ArrayView1<'_, f64> {
        self.pareto_k.view()
    }

    /// The highest Pareto k that can be trusted: 0.7, or `1 - 1 / log10(draws)` if that is lower,
    /// but at least 0.
    pub fn pareto_k_limit(&self) -> f64 {
        threshold(self.draws)
    }

    /// The indices, from 0, of the rows whose Pareto k is above the [limit](Self::pareto_k_limit).
    /// [`Cv::refit`](crate::Cv::refit) scores them exactly.
    pub fn unreliable_rows(&self) -> Vec<usize> {
        let limit = self.pareto_k_limit();
        (0..self.pareto_k.len()).filter(|&row| self.pareto_k[row] > limit).collect()
    }

    /// The warnings that are printed under the score.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The [`notes`](Self::notes) with their kinds, for a program to match on.
    pub fn typed_warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn pareto_warning(&self) -> Option<Warning> {
        let rows = self.unreliable_rows();
        let worst =
            *rows.iter().max_by(|&&a, &&b| self.pareto_k[a].total_cmp(&self.pareto_k[b]))?;
        Some(warning!(
            ParetoK,
            "Pareto k is above {:.2} in {} of {} rows (highest in row {}, at {:.2}), so {} is \
             unreliable. Such rows sway the posterior: check them, and try `Cv::refit` on a PSIS \
             score, or a likelihood with heavier tails.",
            self.pareto_k_limit(),
            rows.len(),
            self.elpd.len(),
            worst + 1,
            self.pareto_k[worst],
            self.criterion
        ))
    }
}

impl fmt::Display for Score {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rows =
            vec![(self.criterion.to_string(), self.deviance()), ("elpd".into(), self.elpd())];
        if self.criterion.is_in_sample() {
            rows.push(("penalty".into(), self.penalty()));
        }
        let cells: Vec<_> =
            rows.iter().map(|(_, estimate)| estimate.cells(f.precision())).collect();
        Table::default()
            .text("", rows.iter().map(|(name, _)| name))
            .numbers("estimate", cells.iter().map(|[value, _]| value.clone()))
            .numbers("se", cells.iter().map(|[_, se]| se.clone()))
            .write(f, &self.notes)
    }
}
