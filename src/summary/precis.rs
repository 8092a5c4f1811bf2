//! The table that summarises a fit, draws or data.

use std::fmt;

use rustc_hash::FxHashMap;

use super::convergence::Convergence;
use super::interval::{Interval, Rule, Scratch, check_prob};
use super::moments::{extremes, finite_sd, mean_sd, unit_scale};
use super::normal::normal_quantile;
use super::table::{Digits, Table, percent};
use crate::data::Data;
use crate::error::{Error, Result, list};

/// A vector with more entries than this is left out of the printed table.
const LONGEST_SHOWN: usize = 20;

/// Something that [`precis`] can summarise: a fit, draws or a table of data.
///
/// The trait is sealed, so only this crate implements it.
pub trait Summarize: sealed::Sealed {}

pub(crate) mod sealed {
    /// The work behind [`Summarize`](super::Summarize), out of other crates' reach.
    pub trait Sealed {
        /// The table for a `prob` that has been checked.
        fn precis(&self, prob: f64) -> crate::Result<super::Precis>;
    }
}

/// The mean, sd and central interval of each parameter of a fit or of draws, or each column of data.
///
/// For draws and data the interval is the percentile interval, [`pi`](super::pi). For a fit it is
/// the mode plus or minus z sds, stopped at the parameter's bounds. Missing values are left out, as
/// are columns that hold text or an infinite value, and the table says so.
///
/// ```
/// use rethinking::{data::Data, summary::precis};
///
/// let data = Data::from_columns([("height", vec![150.0, 155.0, 160.0])])?;
/// let table = precis(&data, 0.89)?;
/// assert_eq!(table.row("height")?.sd(), 5.0);
/// println!("{table}");
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// `prob` is not strictly between 0 and 1, or an sd overflows.
pub fn precis(source: &impl Summarize, prob: f64) -> Result<Precis> {
    check_prob(prob)?;
    let table = source.precis(prob)?;
    table.rows.iter().try_for_each(|row| finite_sd(&row.name, row.sd).map(drop))?;
    Ok(table)
}

/// The summary of one quantity in a [`Precis`].
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    name: String,
    mean: f64,
    sd: f64,
    interval: Interval,
    histogram: String,
    convergence: Option<Convergence>,
    /// The number of axes of its array, if a model with arrays gave that.
    rank: Option<usize>,
}

impl Row {
    /// Summarises one or more finite `values`.
    pub(crate) fn of_sample(name: &str, values: &[f64], prob: f64, scratch: &mut Scratch) -> Self {
        let (mean, sd) = mean_sd(values);
        let interval = Rule::Pi.interval(values, prob, scratch);
        Self {
            name: name.to_owned(),
            mean,
            sd,
            interval,
            histogram: histogram(values),
            convergence: None,
            rank: None,
        }
    }

    /// Summarises a Gaussian, with the interval stopped at the bounds of the `support`.
    pub(crate) fn of_normal(
        name: &str,
        mean: f64,
        sd: f64,
        support: (f64, f64),
        prob: f64,
    ) -> Self {
        let reach = -sd * normal_quantile((1.0 - prob) / 2.0);
        let interval = Interval {
            lower: (mean - reach).max(support.0),
            upper: (mean + reach).min(support.1),
            prob,
        };
        Self {
            name: name.to_owned(),
            mean,
            sd,
            interval,
            histogram: String::new(),
            convergence: None,
            rank: None,
        }
    }

    pub(crate) fn of_rank(self, rank: Option<usize>) -> Self {
        Self { rank, ..self }
    }

    pub(crate) fn with_convergence(self, convergence: Convergence) -> Self {
        Self { convergence: Some(convergence), ..self }
    }

    /// The name of the quantity, such as `sigma` or `a[oak]`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The mean, which for a fit is the mode.
    pub fn mean(&self) -> f64 {
        self.mean
    }

    /// The standard deviation.
    pub fn sd(&self) -> f64 {
        self.sd
    }

    /// The central interval.
    pub fn interval(&self) -> Interval {
        self.interval
    }

    /// The diagnostics, if the draws came from Markov chains.
    pub fn convergence(&self) -> Option<Convergence> {
        self.convergence
    }

    /// The `a` of `a[oak]`.
    fn vector(&self) -> Option<&str> {
        Some(self.name.strip_suffix(']')?.split_once('[')?.0)
    }

    pub(crate) fn digits(&self) -> Digits {
        Digits::for_interval(self.interval.lower, self.interval.upper, Some(self.sd))
    }
}

/// Bars of equal width from the least value to the greatest. A constant has none.
fn histogram(values: &[f64]) -> String {
    const BINS: usize = 11;
    const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let (least, greatest) = extremes(values);
    if least == greatest {
        return String::new();
    }
    let scale = unit_scale(&[least, greatest]);
    let per_unit = BINS as f64 / (scale * greatest - scale * least);
    let mut counts = [0; BINS];
    for value in values {
        counts[usize::from(((scale * value - scale * least) * per_unit) as u8).min(BINS - 1)] += 1;
    }
    let tallest = counts.into_iter().fold(1, usize::max);
    counts.iter().map(|count| BARS[(count * (BARS.len() - 1) + tallest / 2) / tallest]).collect()
}

/// The table made by [`precis`]. Print it, where `{:.4}` sets the decimals, or read its rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Precis {
    rows: Vec<Row>,
    prob: f64,
    notes: Vec<String>,
    show_all: bool,
}

impl Precis {
    pub(crate) fn new(rows: Vec<Row>, prob: f64) -> Self {
        Self { rows, prob, notes: Vec::new(), show_all: false }
    }

    pub(crate) fn with_note(mut self, note: String) -> Self {
        self.notes.push(note);
        self
    }

    /// Every row, whether or not it is printed.
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    /// The row with this `name`, such as `sigma` or `a[oak]`.
    ///
    /// # Errors
    ///
    /// No row has that name.
    pub fn row(&self, name: &str) -> Result<&Row> {
        let unknown =
            || Error::unknown("row", name, &self.rows.iter().map(Row::name).collect::<Vec<_>>());
        self.rows.iter().find(|row| row.name == name).ok_or_else(unknown)
    }

    /// The warnings and remarks that are printed under the table.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The probability that each interval holds.
    pub fn prob(&self) -> f64 {
        self.prob
    }

    /// Every row as a table: `name`, `mean`, `sd`, `lower` and `upper`, and for Markov chains `rhat`,
    /// `ess_bulk`, `ess_tail` and `mcse_mean`.
    pub fn to_data(&self) -> Data {
        let numbers = |pick: fn(&Row) -> f64| self.rows.iter().map(pick).collect();
        let mut columns = vec![
            ("name", self.rows.iter().map(Row::name).collect()),
            ("mean", numbers(Row::mean)),
            ("sd", numbers(Row::sd)),
            ("lower", numbers(|row| row.interval.lower)),
            ("upper", numbers(|row| row.interval.upper)),
        ];
        if self.rows.iter().any(|row| row.convergence.is_some()) {
            let diagnostic = |pick: fn(Convergence) -> Option<f64>| {
                self.rows.iter().map(|row| row.convergence.and_then(pick)).collect()
            };
            columns.extend([
                ("rhat", diagnostic(|chains| chains.rhat())),
                ("ess_bulk", diagnostic(|chains| chains.ess_bulk())),
                ("ess_tail", diagnostic(|chains| chains.ess_tail())),
                ("mcse_mean", diagnostic(|chains| chains.mcse_mean())),
            ]);
        }
        Data::of_results(columns)
    }

    /// Prints every row. Otherwise vectors of more than 20 entries are hidden.
    #[must_use]
    pub fn show_all(self) -> Self {
        Self { show_all: true, ..self }
    }

    /// Keeps the rows that the book's `depth` shows, and prints them all: at 1 the scalars, at 2
    /// the vectors too, and at 3 the matrices too.
    #[must_use]
    pub fn depth(mut self, depth: usize) -> Self {
        let before = self.rows.len();
        self.rows
            .retain(|row| row.rank.unwrap_or(usize::from(row.vector().is_some())) < depth.max(1));
        let hidden = before - self.rows.len();
        if hidden > 0 {
            self.notes
                .push(format!("{hidden} entries of vectors or matrices need a greater `depth`."));
        }
        self.show_all()
    }

    /// Keeps only the rows with these `names`, in that order. The name of a vector stands for all
    /// its entries, and they are all printed.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("a[1]", [1, 2]), ("a[2]", [3, 4]), ("b", [5, 6])])?;
    /// assert_eq!(precis(&data, 0.89)?.select(["a"])?.rows().len(), 2);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// No row or vector has one of the names.
    pub fn select(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let mut rows = Vec::new();
        for name in names {
            let name = name.as_ref();
            let before = rows.len();
            rows.extend(self.rows.iter().filter(|row| row.vector() == Some(name)).cloned());
            if rows.len() == before {
                rows.push(self.row(name)?.clone());
            }
        }
        Ok(Self { rows, ..self.show_all() })
    }

    /// The rows to print, and a note about the others if there are any.
    pub(crate) fn shown(&self) -> (Vec<&Row>, Option<String>) {
        let mut lengths = FxHashMap::<_, usize>::default();
        for vector in self.rows.iter().filter_map(Row::vector) {
            *lengths.entry(vector).or_default() += 1;
        }
        lengths.retain(|_, length| *length > LONGEST_SHOWN && !self.show_all);
        let is_shown = |row: &&Row| row.vector().is_none_or(|vector| !lengths.contains_key(vector));
        let rows: Vec<_> = self.rows.iter().filter(is_shown).collect();
        let mut vectors: Vec<_> = lengths.into_keys().collect();
        vectors.sort_unstable();
        let hidden = self.rows.len() - rows.len();
        let note = format!(
            "{hidden} entries of {} are hidden: call `show_all()` to see them.",
            list(&vectors)
        );
        (rows, (hidden > 0).then_some(note))
    }
}

impl fmt::Display for Precis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rows, hidden) = self.shown();
        let decimals = f.precision();
        let values = |pick: fn(&Row) -> f64| {
            rows.iter().map(move |row| row.digits().or_fixed(decimals).format(pick(row)))
        };
        let diagnostics = |pick: fn(Convergence) -> String| {
            rows.iter().map(move |row| row.convergence.map(pick).unwrap_or_default())
        };
        let tail = (1.0 - self.prob) / 2.0;
        Table::default()
            .text("", rows.iter().map(|row| &row.name))
            .numbers("mean", values(|row| row.mean))
            .numbers("sd", values(|row| row.sd))
            .numbers(&percent(tail), values(|row| row.interval.lower))
            .numbers(&percent(1.0 - tail), values(|row| row.interval.upper))
            .numbers(
                "rhat",
                diagnostics(|chains| {
                    chains.rhat().map_or("constant".into(), |rhat| format!("{rhat:.3}"))
                }),
            )
            .numbers(
                "ess_bulk",
                diagnostics(|chains| {
                    chains.ess_bulk().map_or(String::new(), |ess| format!("{ess:.0}"))
                }),
            )
            .text("histogram", rows.iter().map(|row| &row.histogram))
            .write(f, hidden.iter().chain(&self.notes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fit_prints_as_in_the_book_and_stops_at_bounds() {
        let rows = vec![
            Row::of_normal("mu", 154.6, 0.412, (f64::NEG_INFINITY, f64::INFINITY), 0.89),
            Row::of_normal("p", 0.99, 0.04, (0.0, 1.0), 0.89),
        ];
        let lines = [
            "      mean    sd    5.5%   94.5%",
            "mu  154.60  0.41  153.94  155.26",
            "p     0.99  0.04    0.93    1.00",
        ];
        assert_eq!(Precis::new(rows, 0.89).to_string(), lines.join("\n"));
    }

    #[test]
    fn chains_add_diagnostics_and_notes_are_wrapped() {
        let row = |name, values: [f64; 8]| {
            Row::of_sample(name, &values, 0.5, &mut Scratch::default())
                .with_convergence(Convergence::of(&values, 2))
        };
        let rows =
            vec![row("fixed", [1.0; 8]), row("stuck", [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0])];
        let text = Precis::new(rows, 0.5).with_note("word ".repeat(20)).to_string();
        let lines = [
            "       mean    sd   25%   75%      rhat  ess_bulk  histogram",
            "fixed  1.00  0.00  1.00  1.00  constant",
            "stuck  0.50  0.53  0.00  1.00       inf         4  █▁▁▁▁▁▁▁▁▁█",
            "",
            &["word"; 16].join(" "),
            "word word word word",
        ];
        assert_eq!(text, lines.join("\n"));
    }
}
