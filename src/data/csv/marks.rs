//! Deciding whether a column is numbers, and what its points and commas mean.

use super::cell::{Cell, Decimal, is_number, ungrouped};
use crate::data::Column;
use crate::data::texts::{Texts, excerpt};

/// The decimal marks met in some numbers, indexed by [`Decimal`].
#[derive(Clone, Copy, Default)]
pub(super) struct Marks {
    used: [bool; 2],
    /// Met where it cannot separate thousands, as in `1,5`.
    proven: [bool; 2],
}

/// A column that has held only numbers so far.
#[derive(Default)]
pub(super) struct NumberColumn {
    values: Vec<f64>,
    exact_labels: Texts,
    marks: Marks,
    has_truths: bool,
}

impl NumberColumn {
    /// Adds a cell, unless it is a word.
    #[inline]
    pub fn push(&mut self, text: &str) -> bool {
        let value = match Cell::of(text) {
            Cell::Word => return false,
            Cell::Missing => f64::NAN,
            Cell::Truth(truth) => {
                self.has_truths = true;
                f64::from(truth)
            }
            Cell::Number(number) => {
                if let Some(decimal) = number.decimal {
                    self.marks.used[decimal as usize] = true;
                    self.marks.proven[decimal as usize] |= !number.doubtful;
                }
                if !number.exact_label.is_empty() {
                    self.exact_labels.set(self.values.len(), number.exact_label);
                }
                number.value
            }
        };
        self.values.push(value);
        true
    }

    pub fn is_all_missing(&self) -> bool {
        self.values.iter().all(|value| value.is_nan())
    }

    /// Whether each value was certainly read as it was meant.
    pub fn is_certain(&self, convention: Convention) -> bool {
        let binary =
            || self.values.iter().all(|&value| value.is_nan() || value == 0.0 || value == 1.0);
        let decimal = match self.marks.used {
            _ if self.has_truths && !binary() => return false,
            [false, false] => return true,
            [true, true] => return false,
            [true, false] => Decimal::Point,
            [false, true] => Decimal::Comma,
        };
        match convention {
            Convention::Stated(stated) => stated == decimal,
            Convention::Found(found) => {
                self.marks.proven[decimal as usize] || found == Some(decimal)
            }
        }
    }

    pub fn finish(mut self) -> Column {
        self.values.shrink_to_fit();
        Column::of_numbers(self.values, self.exact_labels)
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
        let proven = Decimal::BOTH
            .map(|mark| columns.clone().any(|column| column.marks.proven[mark as usize]));
        Self::Found(match proven {
            [true, false] => Some(Decimal::Point),
            [false, true] => Some(Decimal::Comma),
            // Spreadsheets save with semicolons just where `1.234` is a thousand and more.
            [false, false] if separator != b';' => Some(Decimal::Point),
            _ => None,
        })
    }

    /// Reads `texts` as numbers with thousands separators, if they can be nothing else.
    pub fn read_grouped(self, texts: &Texts, rows: usize) -> Option<Column> {
        let read = |decimal: Decimal| {
            let mut column = NumberColumn::default();
            let (mut grouped, mut both_marks, mut other_mark) = (false, false, false);
            for text in (0..rows).map(|row| texts.get(row)) {
                let bare = ungrouped(text, decimal);
                column.push(bare.as_deref().unwrap_or(text)).then_some(())?;
                grouped |= bare.is_some();
                both_marks |= bare.is_some() && text.contains(decimal.mark());
                other_mark |= text.contains(decimal.other().mark());
            }
            let settled = match self {
                Self::Stated(stated) => stated == decimal,
                Self::Found(_) => both_marks || (grouped && !other_mark),
            };
            (settled && column.is_certain(Self::Stated(decimal))).then(|| column.finish())
        };
        Decimal::BOTH.into_iter().find_map(read)
    }

    /// The row that keeps `texts` from being numbers, with the cause and the way out.
    /// A column of words alone is simply text.
    pub fn blame(self, texts: &Texts) -> Option<(usize, String)> {
        let cells = texts.filled();
        let is_truth = |text: &str| matches!(Cell::of(text), Cell::Truth(_));
        let mut words = cells.clone().filter(|(_, text)| !is_number(text));
        if let Some((row, word)) =
            words.clone().find(|(_, text)| !is_truth(text)).or_else(|| words.next())
        {
            let stray = !word.starts_with(char::is_alphabetic)
                || cells.clone().any(|(_, text)| is_number(text) || is_truth(text));
            let word = excerpt(word);
            return stray.then(|| (row, format!("`{word}` is not a number; correct it in the file, or write NA if the value is missing")));
        }

        let with =
            |decimal: Decimal| cells.clone().filter(move |(_, text)| text.contains(decimal.mark()));
        let groups = |text: &str, decimal| ungrouped(text, decimal).is_some();
        let (row, text, cause) = if let Self::Stated(stated) = self {
            let (row, text) = with(stated.other()).find(|(_, text)| !groups(text, stated))?;
            (
                row,
                text,
                format!(
                    "is not a number when the decimal mark is `{}`; correct it in the file",
                    stated.mark()
                ),
            )
        } else if let Some((row, text)) = Decimal::BOTH.into_iter().rev().find_map(|decimal| {
            // Thousands separators would explain every use of this mark.
            with(decimal)
                .all(|(_, text)| groups(text, decimal.other()))
                .then(|| with(decimal).next())?
        }) {
            (row, text, AMBIGUOUS.to_owned())
        } else {
            let rarer =
                Decimal::BOTH.into_iter().rev().min_by_key(|&decimal| with(decimal).count())?;
            let (row, text) = with(rarer).next()?;
            (row, text, "does not agree with the other rows on the decimal mark; use either points or commas".to_owned())
        };
        Some((row, format!("`{}` {cause}", excerpt(text))))
    }
}

const AMBIGUOUS: &str = "is ambiguous, as its mark may be decimal or may separate thousands; \
    save the file without thousands separators, or give its decimal mark to `Data::read_csv_with` \
    as `Decimal::Point` or `Decimal::Comma`";
