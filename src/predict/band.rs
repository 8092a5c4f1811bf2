//! A mean and an interval at each row.

use std::fmt;

use ndarray::{Array1, ArrayView1};

use super::Prediction;
use crate::engine::Source;
use crate::expr::number;
use crate::summary::table::{Digits, Table, percent};
use crate::summary::{Interval, Rule};

/// Rows that are printed unless a precision, as in `{:.100}`, asks for more.
const SHOWN_ROWS: usize = 30;

/// Predictors that are printed beside a band.
const SHOWN_COLUMNS: usize = 4;

/// A prediction's mean and interval at each row, from [`Prediction::hpdi`] or [`Prediction::pi`].
///
/// It prints as a table of its first 30 rows (`{:.100}` shows 100), with any warnings about the draws.
#[derive(Clone, Debug)]
pub struct Band {
    of: Prediction,
    narrowest: bool,
    prob: f64,
    mean: Array1<f64>,
    lower: Array1<f64>,
    upper: Array1<f64>,
}

impl Band {
    pub(super) fn new(of: Prediction, rule: Rule, prob: f64, rows: &[(f64, Interval)]) -> Self {
        let column = |pick: fn(&(f64, Interval)) -> f64| rows.iter().map(pick).collect();
        let narrowest = matches!(rule, Rule::Hpdi);
        Self {
            of,
            narrowest,
            prob,
            mean: column(|row| row.0),
            lower: column(|row| row.1.lower),
            upper: column(|row| row.1.upper),
        }
    }

    /// The name of the quantity.
    pub fn name(&self) -> &str {
        &self.of.predictor.0.name
    }

    /// The probability that each interval holds.
    pub fn prob(&self) -> f64 {
        self.prob
    }

    /// The mean at each row.
    pub fn mean(&self) -> ArrayView1<'_, f64> {
        self.mean.view()
    }

    /// The lower end of the interval at each row.
    pub fn lower(&self) -> ArrayView1<'_, f64> {
        self.lower.view()
    }

    /// The upper end of the interval at each row.
    pub fn upper(&self) -> ArrayView1<'_, f64> {
        self.upper.view()
    }

    /// Every reason to doubt the draws behind this, as [`Draws::warnings`](crate::Draws::warnings).
    pub fn warnings(&self) -> Vec<String> {
        self.of.warnings()
    }

    /// What kind of band this is, as "93% HPDI".
    pub(crate) fn kind(&self) -> String {
        format!("{} {}", percent(self.prob), if self.narrowest { "HPDI" } else { "PI" })
    }
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = 0..self.of.rows.min(f.precision().unwrap_or(SHOWN_ROWS));
        let mut table =
            Table::default().numbers("row", rows.clone().map(|row| (row + 1).to_string()));
        for (source, at) in self.of.predictor.0.sources.iter().take(SHOWN_COLUMNS) {
            let values = self.of.columns[*at][rows.clone()].iter();
            table = match source {
                Source::Numbers(name) if values.clone().all(|&x| number(x).len() <= 8) => {
                    table.numbers(name, values.map(|&x| number(x)))
                }
                Source::Numbers(name) => {
                    table.numbers(name, values.map(|&x| Digits::default().format(x)))
                }
                Source::Level { column, groups, .. } => {
                    let labels = self
                        .of
                        .predictor
                        .0
                        .draws
                        .schema()
                        .ok()
                        .and_then(|schema| schema.design.levels.get(&**groups));
                    table.text(
                        column,
                        values.map(|&code| {
                            labels
                                .filter(|_| code >= 0.0)
                                .map_or("(new)", |labels| &labels[code as usize])
                        }),
                    )
                }
                _ => table,
            };
        }
        let digits = |row: usize| Digits::resolving([self.upper[row] - self.lower[row]]);
        for (heading, values) in
            [("mean", &self.mean), ("lower", &self.lower), ("upper", &self.upper)]
        {
            table = table.numbers(heading, rows.clone().map(|row| digits(row).format(values[row])));
        }
        writeln!(f, "{}, {}", self.name(), self.kind())?;
        let more = (rows.end < self.of.rows)
            .then(|| format!("{} more rows are not shown.", self.of.rows - rows.end));
        table.write(f, more.into_iter().chain(self.warnings()))
    }
}
