//! Deciding whether a column is numbers, and what its points and commas mean.

use super::cell::{Decimal, Number, is_number, truth, ungrouped};
use crate::data::column::Column;
use crate::data::texts::Texts;
use crate::data::wording::excerpt;

/// The decimal marks met in some numbers, indexed by [`Decimal`].
#[derive(Clone, Copy, Default)]
struct Marks {
    used: [bool; 2],
    /// Met where it cannot separate thousands, as in `1,5`.
    proven: [bool; 2],
    /// Whether a number such as `1.345,00` was met. It is no proof, as `10.100.200` may be a code.
    implies_comma: bool,
}

/// A column that has held only numbers so far.
#[derive(Default)]
pub(super) struct NumberColumn {
    values: Vec<f64>,
    marks: Marks,
    has_truths: bool,
    loses_digits: bool,
    has_trailing_zero: bool,
    /// The decimals of the first number.
    decimals: Option<usize>,
    decimals_vary: bool,
}

impl NumberColumn {
    /// Adds a cell, unless it is a word. An empty one is missing.
    #[inline]
    pub fn push(&mut self, text: &str) -> bool {
        let value = if let Some(number) = Number::of(text) {
            self.note_spelling(&number);
            number.value
        } else if let Some(truth) = truth(text) {
            self.has_truths = true;
            f64::from(truth)
        } else if text.is_empty() {
            f64::NAN
        } else {
            return false;
        };
        self.values.push(value);
        true
    }

    /// Whether `text` is a number with thousands separators. It is not added, but a decimal comma
    /// that it implies is noted.
    pub fn note_grouped(&mut self, text: &str) -> bool {
        let [with_point, with_comma] = Decimal::BOTH.map(|mark| ungrouped(text, mark).is_some());
        self.marks.implies_comma |= with_comma && !with_point;
        with_point || with_comma
    }

    #[inline]
    fn note_spelling(&mut self, number: &Number<'_>) {
        if let Some(decimal) = number.decimal {
            self.marks.used[decimal as usize] = true;
            self.marks.proven[decimal as usize] |= !number.is_doubtful();
        }
        self.loses_digits |= number.loses_digits();
        self.has_trailing_zero |= number.has_trailing_zero();
        let decimals = number.fraction.len();
        self.decimals_vary |= *self.decimals.get_or_insert(decimals) != decimals;
    }

    pub fn is_all_missing(&self) -> bool {
        self.values.iter().all(|value| value.is_nan())
    }

    /// Whether each value was certainly read as it was meant.
    pub fn is_certain(&self, convention: Convention) -> bool {
        let is_binary = |value: &f64| value.is_nan() || *value == 0.0 || *value == 1.0;
        if self.has_truths && !self.values.iter().all(is_binary) {
            return false;
        }
        let mut used = Decimal::BOTH.into_iter().filter(|&mark| self.marks.used[mark as usize]);
        match (used.next(), used.next(), convention) {
            (None, ..) => true,
            (Some(_), Some(_), _) => false,
            (Some(decimal), None, Convention::Stated(stated)) => stated == decimal,
            (Some(decimal), None, Convention::Found(found)) => {
                self.marks.proven[decimal as usize] || found == Some(decimal)
            }
        }
    }

    /// Whether some label is more than its value: `007`, or `1.10` beside `1.9`. Where every number
    /// has the same decimals, a zero at the end is only their format.
    pub fn needs_spellings(&self) -> bool {
        self.loses_digits || (self.has_trailing_zero && self.decimals_vary)
    }

    /// The column, with the labels that its values would lose taken from its cells, `texts`.
    pub fn finish(mut self, texts: &Texts) -> Column {
        let mut labels = Texts::default();
        for (row, text) in texts.filled() {
            if let Some(number) = Number::of(text)
                && (number.loses_digits() || (number.has_trailing_zero() && self.decimals_vary))
            {
                labels.set(row, &number.spelling());
            }
        }
        self.values.shrink_to_fit();
        let decimals = self.decimals.filter(|_| self.has_trailing_zero && !self.decimals_vary);
        Column::of_numbers(self.values, labels).with_decimals(decimals)
    }
}

/// The decimal mark of a whole file.
#[derive(Clone, Copy)]
pub(super) enum Convention {
    Stated(Decimal),
    Found(Option<Decimal>),
}

impl Convention {
    /// The only mark that the `columns` prove to be decimal.
    pub fn find<'a>(
        columns: impl Iterator<Item = &'a NumberColumn> + Clone,
        separator: u8,
    ) -> Self {
        let is_proven = |mark| columns.clone().any(|column| column.marks.proven[mark as usize]);
        let proven: Vec<_> = Decimal::BOTH.into_iter().filter(|&mark| is_proven(mark)).collect();
        let implies_comma = columns.clone().any(|column| column.marks.implies_comma);
        Self::Found(match proven[..] {
            [only] => Some(only),
            [] if implies_comma && separator != b',' => None,
            // Spreadsheets save with semicolons just where `1.234` is a thousand and more.
            [] if separator != b';' => Some(Decimal::Point),
            _ => None,
        })
    }

    /// Reads `texts` as numbers with thousands separators, if they can be nothing else.
    pub fn read_grouped(self, texts: &Texts, rows: usize) -> Option<Column> {
        Decimal::BOTH.into_iter().find_map(|decimal| self.read_grouped_as(decimal, texts, rows))
    }

    fn read_grouped_as(self, decimal: Decimal, texts: &Texts, rows: usize) -> Option<Column> {
        let mut column = NumberColumn::default();
        let mut has_groups = false;
        let mut has_groups_and_decimals = false;
        let mut has_other_mark = false;
        for text in (0..rows).map(|row| texts.get(row)) {
            let bare = ungrouped(text, decimal);
            if !column.push(bare.as_deref().unwrap_or(text)) {
                return None;
            }
            has_groups |= bare.is_some();
            has_groups_and_decimals |= bare.is_some() && text.contains(decimal.mark());
            has_other_mark |= text.contains(decimal.other().mark());
        }
        let is_settled = match self {
            Self::Stated(stated) => stated == decimal,
            Self::Found(_) => has_groups_and_decimals || (has_groups && !has_other_mark),
        };
        (is_settled && column.is_certain(Self::Stated(decimal)))
            .then(|| column.finish(&Texts::default()))
    }

    /// The row that keeps `texts` from being numbers, with the cause and the way out.
    /// A column of words alone is simply text.
    pub fn blame(self, texts: &Texts) -> Option<(usize, String)> {
        let cells = texts.filled();
        let mut words = cells.clone().filter(|(_, text)| !is_number(text));
        let first_word = words.clone().find(|(_, text)| truth(text).is_none());
        let Some((row, word)) = first_word.or_else(|| words.next()) else {
            let (row, cause) = self.blame_marks(texts)?;
            return Some((row, format!("`{}` {cause}", excerpt(texts.get(row)))));
        };
        let is_stray = !word.starts_with(char::is_alphabetic)
            || cells.clone().any(|(_, text)| is_number(text) || truth(text).is_some());
        is_stray.then(|| (row, format!("`{}` {NOT_A_NUMBER}", excerpt(word))))
    }

    /// Among `texts` that are all numbers under some decimal mark, the row whose mark is at fault.
    fn blame_marks(self, texts: &Texts) -> Option<(usize, String)> {
        let with = |decimal: Decimal| {
            texts.filled().filter(move |(_, text)| text.contains(decimal.mark()))
        };
        if let Self::Stated(stated) = self {
            let (row, _) =
                with(stated.other()).find(|(_, text)| ungrouped(text, stated).is_none())?;
            let mark = stated.mark();
            let cause = format!(
                "is not a number when the decimal mark is `{mark}`; correct it in the file"
            );
            return Some((row, cause));
        }
        for decimal in [Decimal::Comma, Decimal::Point] {
            // Thousands separators would explain every use of this mark.
            if let Some((row, _)) = with(decimal).next()
                && with(decimal).all(|(_, text)| ungrouped(text, decimal.other()).is_some())
            {
                return Some((row, AMBIGUOUS.to_owned()));
            }
        }
        let rarer =
            [Decimal::Comma, Decimal::Point].into_iter().min_by_key(|&mark| with(mark).count())?;
        Some((with(rarer).next()?.0, MIXED.to_owned()))
    }
}

const NOT_A_NUMBER: &str =
    "is not a number; correct it in the file, or write NA if the value is missing";

const MIXED: &str =
    "does not agree with the other rows on the decimal mark; use either points or commas";

const AMBIGUOUS: &str = "is ambiguous, as its mark may be decimal or may separate thousands; \
    save the file without thousands separators, or give its decimal mark to `Data::read_csv_with` \
    as `Decimal::Point` or `Decimal::Comma`";
