//! A mean and an interval at each row.

use std::fmt;

use ndarray::{Array1, ArrayView1};

use super::prediction::Prediction;
use crate::data::Data;
use crate::engine::Source;
use crate::error::Result;
use crate::expr::number;
use crate::summary::table::{Digits, Table, percent};
use crate::summary::{Rule, Scratch, check_prob, mean};
use crate::warning::Warning;

/// Rows that are printed unless more are asked for.
const SHOWN_ROWS: usize = 30;

/// No number has more digits than this to print, so a greater precision is a count of rows.
const MOST_DECIMALS: usize = 16;

/// Predictors that are printed beside a band.
const SHOWN_COLUMNS: usize = 4;

/// A predictor whose numbers have at most this many characters is printed exactly.
const EXACT_WIDTH: usize = 8;

/// A prediction's mean and interval at each row, from [`Prediction::hpdi`] or [`Prediction::pi`].
///
/// It prints as a table of its first 30 rows, with any warnings about the draws. `{:#}` shows every
/// row. A precision up to 16, as in `{:.4}`, sets the decimals, and a greater one the rows.
#[derive(Clone, Debug)]
pub struct Band {
    of: Prediction,
    rule: Rule,
    prob: f64,
    mean: Array1<f64>,
    lower: Array1<f64>,
    upper: Array1<f64>,
}

impl Prediction {
    /// The mean and the narrowest interval that holds `prob`, at each row.
    ///
    /// # Errors
    ///
    /// `prob` is not strictly between 0 and 1, or a draw is invalid.
    pub fn hpdi(&self, prob: f64) -> Result<Band> {
        self.band(Rule::Hpdi, prob)
    }

    /// The mean and the central interval that holds `prob`, at each row.
    ///
    /// # Errors
    ///
    /// `prob` is not strictly between 0 and 1, or a draw is invalid.
    pub fn pi(&self, prob: f64) -> Result<Band> {
        self.band(Rule::Pi, prob)
    }

    fn band(&self, rule: Rule, prob: f64) -> Result<Band> {
        check_prob(prob)?;
        let rows = self.each_row(|scratch: &mut Scratch, _, values| {
            Ok((mean(values), rule.interval(values, prob, scratch)))
        })?;
        Ok(Band {
            of: self.clone(),
            rule,
            prob,
            mean: rows.iter().map(|(mean, _)| *mean).collect(),
            lower: rows.iter().map(|(_, interval)| interval.lower).collect(),
            upper: rows.iter().map(|(_, interval)| interval.upper).collect(),
        })
    }
}

impl Band {
    /// The name of the quantity.
    pub fn name(&self) -> &str {
        self.of.name()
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

    /// The [`warnings`](Self::warnings) with their kinds, for a program to match on.
    pub fn typed_warnings(&self) -> Vec<Warning> {
        self.of.typed_warnings()
    }

    /// The table that was predicted for, with the columns `mean`, `lower` and `upper` added. If it
    /// has a column of such a name, the new one's ends in `_`.
    pub fn to_data(&self) -> Data {
        let mut data = self.of.table.clone();
        for (name, values) in [("mean", &self.mean), ("lower", &self.lower), ("upper", &self.upper)]
        {
            let mut name = name.to_owned();
            while data.names().contains(&name) {
                name.push('_');
            }
            data = data.with_column(&name, values).expect("a band has a value for each row");
        }
        data
    }

    pub(crate) fn rule_name(&self) -> &'static str {
        match self.rule {
            Rule::Hpdi => "HPDI",
            Rule::Pi => "PI",
        }
    }

    /// What kind of band this is, as "93% HPDI".
    pub(crate) fn kind(&self) -> String {
        format!("{} {}", percent(self.prob), self.rule_name())
    }

    /// Adds the first `rows` values of the first few predictors.
    fn with_predictors(&self, mut table: Table, rows: usize) -> Table {
        let request = self.of.source.first();
        let Ok(schema) = request.plan.draws.schema() else { return table };
        for (source, at) in request.plan.sources.iter().take(SHOWN_COLUMNS) {
            let values = request.columns[*at][..rows].iter().copied();
            table = match source {
                // The outcomes of a series are read only where the table has them.
                Source::Numbers(_) if values.clone().any(f64::is_nan) => table,
                Source::Numbers(name) if values.clone().all(|x| number(x).len() <= EXACT_WIDTH) => {
                    table.numbers(name, values.map(number))
                }
                Source::Numbers(name) => {
                    table.numbers(name, values.map(|x| Digits::default().format(x)))
                }
                Source::Level { column, groups, .. } => {
                    let labels = &schema.design.levels[&**groups];
                    let label =
                        |code: f64| if code < 0.0 { "(new)" } else { &labels[code as usize] };
                    table.text(column, values.map(label))
                }
                _ => table,
            };
        }
        table
    }
}

impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision().filter(|&precision| precision <= MOST_DECIMALS);
        let shown = match f.precision() {
            _ if f.alternate() => self.of.rows(),
            Some(rows) if decimals.is_none() => self.of.rows().min(rows),
            _ => self.of.rows().min(SHOWN_ROWS),
        };
        let table = Table::default().numbers("row", (1..=shown).map(|row| row.to_string()));
        let mut table = self.with_predictors(table, shown);
        let digits = |row: usize| {
            Digits::for_interval(self.lower[row], self.upper[row], None).or_fixed(decimals)
        };
        for (heading, values) in
            [("mean", &self.mean), ("lower", &self.lower), ("upper", &self.upper)]
        {
            table = table.numbers(heading, (0..shown).map(|row| digits(row).format(values[row])));
        }
        writeln!(f, "{}, {}", self.name(), self.kind())?;
        let hidden = self.of.rows() - shown;
        let more = (hidden > 0).then(|| format!("{hidden} more rows are not shown."));
        table.write(f, more.into_iter().chain(self.warnings()))
    }
}
