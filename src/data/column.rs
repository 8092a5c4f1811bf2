//! One column: numbers or text, some of it missing.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::factor::{Factor, label, with_zeros};
use super::numbers::Numbers;
use super::texts::Texts;
use super::wording::excerpt;
use crate::error::{Error, Result, err};

/// A column of numbers or of text. Clones share their storage.
///
/// It is made by `From` or `collect` from any [`Value`](super::Value). `None`, NaN and empty text
/// are missing.
///
/// ```
/// use rethinking::data::Column;
///
/// let visits = Column::from([Some(2), None, Some(5)]);
/// assert_eq!((visits.len(), visits.missing()), (3, 1));
///
/// let plots: Column = (1..=3).map(|plot| format!("plot {plot}")).collect();
/// assert!(!plots.is_numeric());
/// ```
#[derive(Clone)]
pub struct Column(Arc<Stored>);

#[derive(Clone)]
struct Stored {
    len: usize,
    /// Absent from a column of text.
    numbers: Option<Numbers>,
    /// The cells of a column of text. Among numbers, only the labels that an `f64` would lose.
    texts: Texts,
    /// The decimals that a file gave to every number, if some were zeros at the end.
    decimals: Option<usize>,
    flaw: Option<Flaw>,
    factor: OnceLock<Arc<Factor>>,
}

/// The cell that kept a column of a file from being read as numbers.
#[derive(Clone)]
pub(super) struct Flaw {
    /// Absent once the row has been filtered out.
    pub index: Option<usize>,
    pub line: u64,
    /// The cause and the way out.
    pub message: String,
}

/// One value of a column, in the plainest type that keeps it.
#[cfg(feature = "serde")]
pub(crate) enum Cell<'a> {
    Missing,
    Integer(i64),
    Number(f64),
    Text(&'a str),
}

impl Column {
    pub(super) fn of_numbers(values: Vec<f64>, exact_labels: Texts) -> Self {
        Self::new(values.len(), Some(Numbers::new(values)), exact_labels, None)
    }

    /// Numbers, with the labels of those rows whose values would lose them.
    #[cfg(feature = "serde")]
    pub(crate) fn spelt(
        values: Vec<f64>,
        labels: &std::collections::BTreeMap<usize, String>,
    ) -> Self {
        let mut texts = Texts::default();
        labels.range(..values.len()).for_each(|(&row, label)| texts.set(row, label));
        Self::of_numbers(values, texts)
    }

    /// Those rows and labels.
    #[cfg(feature = "serde")]
    pub(crate) fn spellings(&self) -> impl Iterator<Item = (usize, &str)> {
        self.texts().filled()
    }

    pub(super) fn of_text(len: usize, texts: Texts, flaw: Option<Flaw>) -> Self {
        Self::new(len, None, texts, flaw)
    }

    fn new(len: usize, numbers: Option<Numbers>, texts: Texts, flaw: Option<Flaw>) -> Self {
        let factor = OnceLock::new();
        Self(Arc::new(Stored { len, numbers, texts, decimals: None, flaw, factor }))
    }

    pub(super) fn with_decimals(mut self, decimals: Option<usize>) -> Self {
        Arc::make_mut(&mut self.0).decimals = decimals;
        self
    }

    pub(super) fn with_flaw(&self, flaw: Flaw) -> Self {
        Self(Arc::new(Stored { flaw: Some(flaw), ..Stored::clone(&self.0) }))
    }

    /// The number of rows, with the missing ones.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of missing values.
    pub fn missing(&self) -> usize {
        (0..self.len()).filter(|&row| self.is_missing(row)).count()
    }

    /// The rows that have no value.
    pub(crate) fn gaps(&self) -> Vec<usize> {
        (0..self.len()).filter(|&row| self.is_missing(row)).collect()
    }

    /// A number that changes with any value, or with their order.
    pub(crate) fn digest(&self) -> u32 {
        let cell = |row: usize| match self.values() {
            _ if self.is_missing(row) => 0,
            Some(values) => (values[row] + 0.0).to_bits(),
            None => crate::random::key(0, self.texts().get(row)),
        };
        (0..self.len()).fold(0, |all, row| crate::random::mix(all ^ cell(row)).wrapping_add(1))
            as u32
    }

    /// A number for each cell, which is the same for the same value, be it held as text or not.
    pub(crate) fn keys(&self) -> Vec<u64> {
        let of_number = |value: f64| (value + 0.0).to_bits();
        let of_text =
            |text: &str| text.parse().map_or_else(|_| crate::random::key(0, text), of_number);
        let key = |row: usize| match self.values() {
            _ if self.is_missing(row) => u64::MAX,
            Some(values) => of_number(values[row]),
            None => of_text(self.texts().get(row)),
        };
        (0..self.len()).map(key).collect()
    }

    /// Whether the column holds numbers and not text. Booleans are the numbers 1 and 0.
    pub fn is_numeric(&self) -> bool {
        self.0.numbers.is_some()
    }

    /// The values that are not missing, or `None` for text.
    pub(crate) fn present(&self) -> Option<Vec<f64>> {
        Some(self.values()?.iter().copied().filter(|value| !value.is_nan()).collect())
    }

    /// Every value, NaN where it is missing, or `None` for text.
    pub(crate) fn values(&self) -> Option<&[f64]> {
        Some(&self.0.numbers.as_ref()?.values)
    }

    pub(super) fn texts(&self) -> &Texts {
        &self.0.texts
    }

    pub(crate) fn is_missing(&self, row: usize) -> bool {
        self.values().map_or_else(|| self.texts().get(row).is_empty(), |all| all[row].is_nan())
    }

    /// The name of the group that a row's value stands for.
    pub(crate) fn label(&self, row: usize) -> Cow<'_, str> {
        label(self.values(), self.texts(), row)
    }

    /// The label with any zeros at the end that its file gave to every number, if it had some.
    pub(super) fn with_zeros(&self, row: usize) -> Option<String> {
        let decimals = self.0.decimals?;
        with_zeros(&self.label(row), decimals)
    }

    #[cfg(feature = "serde")]
    pub(crate) fn cell(&self, row: usize) -> Cell<'_> {
        let text = self.texts().get(row);
        let is_exact = |numbers: &Numbers| {
            numbers.max.max(-numbers.min) < super::numbers::EXACT_INTEGERS as f64
        };
        match &self.0.numbers {
            _ if self.is_missing(row) => Cell::Missing,
            Some(numbers) if text.is_empty() && numbers.integer && is_exact(numbers) => {
                Cell::Integer(numbers.values[row] as i64)
            }
            Some(numbers) if text.is_empty() || text.contains('.') => {
                Cell::Number(numbers.values[row])
            }
            _ => Cell::Text(text),
        }
    }

    /// A hash of the numbers that does not depend on their order, or `None` for text.
    pub(crate) fn checksum(&self) -> Option<u32> {
        Some(crate::random::mix(self.0.numbers.as_ref()?.checksum) as u32)
    }

    /// The column as numbers, with NaN where one is missing. `name` is for the error.
    pub(super) fn numbers_or_gaps(&self, name: &str) -> Result<&Numbers> {
        self.0.numbers.as_ref().ok_or_else(|| self.text_error(name))
    }

    /// The column as finite numbers. `name` is for the error.
    pub(super) fn numbers(&self, name: &str) -> Result<&Numbers> {
        let numbers = self.numbers_or_gaps(name)?;
        let Some(index) = numbers.first_not_finite() else { return Ok(numbers) };
        let value = numbers.values[index];
        if value.is_nan() {
            return Err(self.missing_error(name, index));
        }
        let error = err!(
            InvalidValue,
            "column `{name}`, row {}: {value} is not finite; correct it, or mark it as missing",
            index + 1
        );
        Err(error.naming([name]).at_index(index))
    }

    /// The column as groups. `name` is for the error.
    pub(super) fn factor(&self, name: &str) -> Result<&Arc<Factor>> {
        if let Some(factor) = self.0.factor.get() {
            return Ok(factor);
        }
        let numbers = self.is_numeric().then(|| self.numbers(name)).transpose()?;
        if numbers.is_none()
            && let Some(index) = (0..self.len()).find(|&row| self.is_missing(row))
        {
            return Err(self.missing_error(name, index));
        }
        let group = || Factor::new(self.len(), numbers, self.texts(), self.0.decimals);
        Ok(self.0.factor.get_or_init(|| Arc::new(group())))
    }

    /// The column of the given rows.
    pub(super) fn take(&self, rows: &[usize]) -> Self {
        let take_values = |values: &[f64]| rows.iter().map(|&row| values[row]).collect();
        let numbers = self.values().map(take_values).map(Numbers::new);
        let flaw = self.0.flaw.clone().map(|flaw| Flaw {
            index: rows.iter().position(|&row| Some(row) == flaw.index),
            ..flaw
        });
        Self::new(rows.len(), numbers, self.texts().take(rows), flaw).with_decimals(self.0.decimals)
    }

    /// The rows of this column, and then those of `more`. It is text if either has any.
    pub(super) fn followed_by(&self, more: &Self) -> Self {
        let len = self.len() + more.len();
        let parts = [(0, self), (self.len(), more)];
        // As in `Factor::find`, a zero at the end matters if the other part has a label so spelt.
        let spellings: FxHashSet<&str> = if self.0.decimals.or(more.0.decimals).is_some() {
            self.texts().filled().chain(more.texts().filled()).map(|(_, label)| label).collect()
        } else {
            FxHashSet::default()
        };
        let spelt =
            |part: &Self, row| part.with_zeros(row).filter(|own| spellings.contains(&**own));
        let mut texts = Texts::default();
        if parts.iter().any(|(_, part)| !part.is_numeric() && !part.texts().is_empty()) {
            for (first, part) in parts {
                for row in (0..part.len()).filter(|&row| !part.is_missing(row)) {
                    texts.set(first + row, &spelt(part, row).map_or(part.label(row), Cow::from));
                }
            }
            let flaw = parts.iter().find_map(|(first, part)| {
                let flaw = part.0.flaw.clone()?;
                Some(Flaw { index: flaw.index.map(|index| first + index), ..flaw })
            });
            return Self::of_text(len, texts, flaw);
        }
        let mut values = Vec::with_capacity(len);
        let decimals = self.0.decimals.filter(|_| self.0.decimals == more.0.decimals);
        for (first, part) in parts {
            values.extend(part.values().into_iter().flatten());
            values.resize(first + part.len(), f64::NAN);
            for row in 0..part.len() {
                texts
                    .set(first + row, spelt(part, row).as_deref().unwrap_or(part.texts().get(row)));
            }
        }
        Self::of_numbers(values, texts).with_decimals(decimals)
    }

    fn missing_error(&self, name: &str, index: usize) -> Error {
        if self.0.flaw.as_ref().is_some_and(|flaw| flaw.index == Some(index)) {
            return self.text_error(name);
        }
        let error = err!(
            Missing,
            "column `{name}`, row {}: the value is missing; fill it in, or drop such rows with \
             `drop_incomplete`",
            index + 1
        );
        error.naming([name]).at_index(index)
    }

    fn text_error(&self, name: &str) -> Error {
        let (index, cause) = match (&self.0.flaw, self.texts().filled().next()) {
            (Some(Flaw { index, line, message }), _) => {
                (*index, format!(" (line {line} of the file): {message}"))
            }
            (None, Some((index, text))) => (Some(index), format!(": {}", is_text(text))),
            (None, None) => (None, " holds text, not numbers".to_owned()),
        };
        match index {
            Some(index) => {
                err!(InvalidValue, "column `{name}`, row {}{cause}", index + 1).at_index(index)
            }
            None => err!(InvalidValue, "column `{name}`{cause}"),
        }
        .naming([name])
    }
}

fn is_text(text: &str) -> String {
    format!(
        "`{}` is text, not a number; text serves only as groups, as in `a[group]`",
        excerpt(text)
    )
}
