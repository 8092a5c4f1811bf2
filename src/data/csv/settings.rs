//! What a caller can state about a file.

use super::cell::Decimal;
use crate::error::{Result, err};

const USUAL_MISSING_MARKS: [&str; 6] = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan"];

/// Settings for reading a CSV file. Whatever is not stated is found from the file, as by
/// [`Data::read_csv`](crate::data::Data::read_csv).
///
/// ```
/// use rethinking::data::Csv;
///
/// let file = "well:mass\n1E2:4.5\n2E1:-999\n";
/// let csv = Csv::new().separator(':').text(["well"]).missing(["-999"]);
/// let data = csv.read_from(file.as_bytes())?;
/// assert_eq!(data.labels("well")?, ["1E2", "2E1"]);
/// assert_eq!(data.column("mass")?.missing(), 1);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Csv {
    separator: Option<char>,
    pub(super) decimal: Option<Decimal>,
    missing: Option<Vec<String>>,
    pub(super) types: Vec<(String, Type)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Type {
    Numbers,
    Text,
}

impl Csv {
    /// The settings with nothing stated.
    pub fn new() -> Self {
        Self::default()
    }

    /// The ASCII character between cells. A space stands for any run of spaces.
    pub fn separator(mut self, separator: char) -> Self {
        self.separator = Some(separator);
        self
    }

    /// The decimal mark.
    pub fn decimal(mut self, decimal: Decimal) -> Self {
        self.decimal = Some(decimal);
        self
    }

    /// The cells that are missing, in place of `NA` and its like. An empty cell always is. A mark
    /// that is a number stands for every spelling of it, so `-999` covers `-999.0`.
    pub fn missing(mut self, marks: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.missing = Some(marks.into_iter().map(|mark| mark.as_ref().to_owned()).collect());
        self
    }

    /// Columns whose cells are labels as written, even if they look like numbers.
    pub fn text(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.of_type(names, Type::Text)
    }

    /// Columns that must be numbers. A stray word then stops the reading, and as labels `1.10` and
    /// `1.1` are the same, as are `007` and `7`.
    pub fn numbers(self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.of_type(names, Type::Numbers)
    }

    fn of_type(mut self, names: impl IntoIterator<Item = impl AsRef<str>>, kind: Type) -> Self {
        self.types.extend(names.into_iter().map(|name| (name.as_ref().to_owned(), kind)));
        self
    }

    pub(super) fn stated_separator(&self) -> Result<Option<u8>> {
        match self.separator {
            None => Ok(None),
            Some(mark) if mark.is_ascii() && !"\"\r\n".contains(mark) => Ok(Some(mark as u8)),
            Some(mark) => Err(err!(
                Setting,
                "the separator is {mark:?}: it must be ASCII, and not a quote or a line break"
            )),
        }
    }

    /// Whether `cell` stands for no value.
    #[inline]
    pub(super) fn is_missing(&self, cell: &str) -> bool {
        let Some(marks) = &self.missing else { return is_usually_missing(cell) };
        let value = |text: &str| text.replace(',', ".").parse::<f64>().ok();
        let is_same_number = |mark: &str| value(mark).is_some_and(|x| value(cell) == Some(x));
        cell.is_empty() || marks.iter().any(|mark| mark == cell || is_same_number(mark))
    }

    /// Whether `cell`, if it is in quotes among text, is a label though it looks like a gap. That is
    /// how R tells Namibia from a missing country.
    pub(super) fn is_label_if_quoted(&self, cell: &str) -> bool {
        self.missing.is_none() && !cell.is_empty() && cell.chars().all(char::is_alphabetic)
    }
}

#[inline]
pub(super) fn is_usually_missing(cell: &str) -> bool {
    cell.is_empty() || USUAL_MISSING_MARKS.contains(&cell)
}
