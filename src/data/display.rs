//! Printing tables and columns.

use std::fmt;

use super::column::Column;
use super::table::Data;
use super::wording::{counted, describe, excerpt};

const ROWS_SHOWN: usize = 10;
const COLUMNS_SHOWN: usize = 12;

/// The size and the first ten rows of the first twelve columns. A precision, as in `{:.50}`, is the
/// number of rows to show.
impl fmt::Display for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} x {}", counted(self.rows, "row"), counted(self.columns.len(), "column"))?;
        if !self.columns.is_empty() {
            self.write_rows(f)?;
        }
        for (name, array) in &self.beside.arrays {
            let what = if array.shape.is_empty() {
                cell(&array.entries, 0)
            } else {
                describe(&array.shape)
            };
            write!(f, "\n{}: {what}", excerpt(name))?;
        }
        Ok(())
    }
}

impl Data {
    fn write_rows(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.rows.min(f.precision().unwrap_or(ROWS_SHOWN));
        let mut lines = vec![String::new(); rows + 1];
        for (name, column) in self.columns().take(COLUMNS_SHOWN) {
            let cells: Vec<_> =
                [excerpt(name)].into_iter().chain((0..rows).map(|row| cell(column, row))).collect();
            let width = cells.iter().map(|cell| cell.chars().count()).max().unwrap_or(0);
            for (line, cell) in lines.iter_mut().zip(cells) {
                *line += &if column.is_numeric() {
                    format!("{cell:>width$}  ")
                } else {
                    format!("{cell:width$}  ")
                };
            }
        }
        lines.iter().try_for_each(|line| write!(f, "\n{}", line.trim_end()))?;
        for (hidden, noun) in [
            (self.rows - rows, "more row"),
            (self.columns.len().saturating_sub(COLUMNS_SHOWN), "more column"),
        ] {
            if hidden > 0 {
                write!(f, "\n... {}", counted(hidden, noun))?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Data {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Data")
            .field("rows", &self.rows)
            .field("names", &self.names())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first: Vec<_> = (0..self.len().min(ROWS_SHOWN)).map(|row| cell(self, row)).collect();
        f.debug_struct("Column")
            .field("len", &self.len())
            .field("numeric", &self.is_numeric())
            .field("first", &first)
            .finish()
    }
}

/// A cell for reading: whole numbers and labels in full, other numbers to seven digits.
fn cell(column: &Column, row: usize) -> String {
    if column.is_missing(row) {
        return "NA".to_owned();
    }
    match column.values().map(|values| values[row]) {
        Some(value)
            if column.texts().get(row).is_empty()
                && (value.fract() != 0.0 || value.abs() >= 1e16) =>
        {
            let rounded = format!("{value:.6e}").parse().unwrap_or(value);
            if (1e-5..1e16).contains(&rounded.abs()) {
                format!("{rounded}")
            } else {
                format!("{rounded:e}")
            }
        }
        _ => excerpt(&column.label(row)),
    }
}
