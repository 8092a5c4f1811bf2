//! Finding the separator and the header from the first rows of a file.

use rustc_hash::FxHashSet;

use super::cell::is_word;
use super::records::{Record, Source};
use super::sample::Sample;
use crate::data::texts::{counted, excerpt};
use crate::error::{Error, Result, err};

/// The separator for a file of one column. ASCII's unit separator does not occur in text.
const NO_SEPARATOR: u8 = 0x1f;

pub(super) struct Layout {
    pub separator: u8,
    pub header: Record,
    /// Whether each row starts with a name that has no cell in the header, as R writes them.
    pub row_names: bool,
    /// The number of cells in most rows.
    usual_width: usize,
    /// The number of cells up to the last that has a name.
    named_width: usize,
}

impl Layout {
    pub fn find(source: &mut dyn Source) -> Result<Self> {
        // On a tie the later one wins, since commas are also found inside numbers and text.
        let mut sample = Sample::read(source, b',')?;
        for separator in [b';', b'\t'] {
            let other = Sample::read(source, separator)?;
            if other.width > 1 && (sample.width == 1 || other.agreeing >= sample.agreeing) {
                sample = other;
            }
        }
        let Sample { mut separator, ref rows, width, .. } = sample;
        if rows.is_empty() {
            return Err(err!(
                Shape,
                "the file is empty; it needs a row of column names and rows of data"
            ));
        }
        let position = sample.header();
        let (header, body) = (rows[position].clone(), &rows[position + 1..]);
        check_header(&header)?;

        let named = header.cells().enumerate().filter(|(_, name)| !name.is_empty()).last();
        let names = named.map_or(0, |(index, _)| index + 1);
        let row_names = has_row_names(&header, names, body, separator);
        if header.width() == 1 && !row_names && separator == b',' {
            separator = NO_SEPARATOR;
        }
        let named_width = names + usize::from(row_names);
        Ok(Self { separator, header, row_names, usual_width: width, named_width })
    }

    /// Checks that a row has a cell for each column, and no more.
    pub fn check(&self, row: &Record) -> Result<()> {
        let width = self.header.width() + usize::from(self.row_names);
        let (line, found) = (row.line, row.width());
        if row.unclosed || (row.spans_lines && self.swallows_rows(row)) {
            return Err(unclosed_quote(line));
        }
        let padding_differs = || {
            (self.named_width..=width.max(self.usual_width)).contains(&found)
                && row.cells().skip(width).all(str::is_empty)
        };
        if found == width || padding_differs() {
            return Ok(());
        }
        let advice = match self.separator {
            _ if found < width => "write NA for a missing value, and remove notes from the file",
            b',' => {
                "put quotes around any cell with a comma in it, such as \"1,5\", and name every column"
            }
            _ => "put quotes around any cell with the separator in it, and name every column",
        };
        let cells = counted(found, "cell");
        let (start, header) = (excerpt(row.cells().next().unwrap_or("")), self.header.line);
        Err(err!(
            Format,
            "line {line}, which starts with `{start}`, has {cells}, but the header on line {header} calls for {width}; {advice}"
        ))
    }

    /// Whether two stray quotes have made one cell of several rows: it has a row's separators for
    /// each of its line breaks.
    fn swallows_rows(&self, row: &Record) -> bool {
        row.fields().any(|cell| {
            let blank_lines = cell.as_bytes().windows(2).filter(|pair| pair == b"\n\n").count();
            let breaks = cell.matches('\n').count() - blank_lines;
            breaks > 0
                && cell.matches(char::from(self.separator)).count() == breaks * (row.width() - 1)
        })
    }
}

fn unclosed_quote(line: u64) -> Error {
    err!(
        Format,
        "line {line} opens a quote that takes in the lines below it; close it on the same line, or remove it"
    )
}

fn check_header(header: &Record) -> Result<()> {
    let line = header.line;
    if header.unclosed {
        return Err(unclosed_quote(line));
    }
    if !header.cells().any(is_word) {
        return Err(err!(
            Format,
            "line {line} holds values, not column names; add a header above it"
        ));
    }
    let mut seen = FxHashSet::default();
    match header.cells().find(|name| !name.is_empty() && !seen.insert(*name)) {
        Some(name) => Err(err!(
            Format,
            "the header on line {line} has two columns named `{}`; rename one",
            excerpt(name)
        )
        .naming([name])),
        None => Ok(()),
    }
}

/// Whether each row has one cell more than the header because it starts with its own name. The
/// header's last name is in cell number `names`.
fn has_row_names(header: &Record, names: usize, body: &[Record], separator: u8) -> bool {
    let mut seen = FxHashSet::default();
    let longer =
        body.iter().all(|row| row.width() == header.width() + 1 && seen.insert(row.cells().next()));
    let full = body.iter().filter(|row| row.cells().nth(names) != Some("")).count();
    // A decimal comma or a separator at the end also adds a cell, but R quotes the names it writes.
    let quoted = header.starts_quoted && body.iter().all(|row| row.starts_quoted);
    longer && full > 0 && (quoted || (separator != b',' && full == body.len()))
}
