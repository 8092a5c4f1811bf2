//! The first rows of a file, and which of them is the header.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::{is_number, is_word};
use super::records::{Record, Records, Source};
use crate::error::Result;

const SAMPLE_ROWS: usize = 100;

/// The first rows of a file, split at one separator.
pub(super) struct Sample {
    pub separator: u8,
    pub rows: Vec<Record>,
    /// The commonest number of cells.
    pub width: usize,
    /// The number of rows that have it.
    pub agreeing: usize,
}

impl Sample {
    pub fn read(source: &mut dyn Source, separator: u8) -> Result<Self> {
        let mut records = Records::new(source, separator)?;
        let (mut rows, mut row, mut widths) = (Vec::new(), Record::default(), FxHashMap::default());
        while rows.len() < SAMPLE_ROWS && records.next(&mut row)? {
            *widths.entry(row.width()).or_insert(0) += 1;
            rows.push(std::mem::take(&mut row));
        }
        let (agreeing, width) =
            widths.into_iter().map(|(width, rows)| (rows, width)).max().unwrap_or((0, 1));
        Ok(Self { separator, rows, width, agreeing })
    }

    /// The position of the header: the row with the most names above the first full row of data.
    ///
    /// A wrong choice shows as an unknown column name, unless a row above has the same names. That
    /// row is then the header, so no data are skipped unnoticed.
    pub fn header(&self) -> usize {
        let rows = &self.rows;
        let count = |index: usize, test: fn(&str) -> bool| {
            rows[index].cells().take(self.width).filter(|cell| test(cell)).count()
        };
        let data = (0..rows.len())
            .filter(|&index| count(index, is_number) > 0)
            .min_by_key(|&index| Reverse(count(index, |cell| !cell.is_empty())));

        // A title may be as wide as a narrow table. A blank line then sets it apart, or its spaces.
        let after_blank = |index: usize| {
            index > 0
                && (rows[index].line > rows[index - 1].line + 1
                    || rows[index - 1].cells().all(str::is_empty))
        };
        let prose =
            |cell: &str| cell.starts_with(' ') || (self.width == 1 && cell.contains([' ', '=']));
        let spaced = |index: usize| rows[index].fields().any(prose);
        let after_prose = |index: usize| index > 0 && spaced(index - 1) && !spaced(index);
        let set_apart =
            |index: usize| Some(index + 1) == data && (after_blank(index) || after_prose(index));
        let mut best = (0..data.unwrap_or(rows.len()))
            .filter(|&index| count(index, is_number) == 0)
            .max_by_key(|&index| (count(index, is_word), set_apart(index), Reverse(index)))
            .unwrap_or(0);
        // Under a title, a header with years among its names looks like the first row of data.
        if let Some(first) = data
            && after_blank(first)
            && count(first, is_word) > 0
            && count(best, |cell| !cell.is_empty()) + 1 < self.width
        {
            best = first;
        }

        let names: FxHashSet<_> = rows[best].cells().filter(|name| !name.is_empty()).collect();
        let repeats = |row: &Record| {
            row.cells().filter(|cell| names.contains(cell)).count() >= names.len().min(2)
        };
        rows[..best].iter().position(repeats).unwrap_or(best)
    }
}
