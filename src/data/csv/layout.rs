//! Finding the separator and the header from the first rows of a file.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::{Cell, is_number};
use super::records::{Record, Records, Source};
use crate::data::texts::excerpt;
use crate::error::{Result, err};

const SAMPLE_ROWS: usize = 100;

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
        let mut sample = Sample::read(source, b',', true)?;
        for separator in [b';', b'\t'] {
            let other = Sample::read(source, separator, true)?;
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

        let longer = body.iter().all(|row| row.fields.len() == header.fields.len() + 1)
            && body.iter().any(|row| row.cells().last() != Some(""));
        // A decimal comma also makes every row one cell longer, but R quotes the names it writes.
        let row_names = longer && (separator != b',' || starts_quoted(source, header.line)?);
        if header.fields.len() == 1 && !row_names && separator == b',' {
            separator = NO_SEPARATOR;
        }
        let named = header.cells().enumerate().filter(|(_, name)| !name.is_empty()).last();
        let named_width = named.map_or(0, |(index, _)| index + 1) + usize::from(row_names);
        Ok(Self { separator, header, row_names, usual_width: width, named_width })
    }

    /// Checks that a row has a cell for each column, and no more.
    pub fn check(&self, row: &Record) -> Result<()> {
        let width = self.header.fields.len() + usize::from(self.row_names);
        let (line, found) = (row.line, row.fields.len());
        if row.unclosed || (row.breaks > 0 && self.swallows_rows(row)) {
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
        let (start, header) = (excerpt(row.cells().next().unwrap_or("")), self.header.line);
        Err(err!(
            Format,
            "line {line}, which starts with `{start}`, has {found} cells, but the header on line {header} calls for {width}; {advice}"
        ))
    }

    /// Whether two stray quotes have made one cell of several rows: it has a row's separators for
    /// each of its line breaks.
    fn swallows_rows(&self, row: &Record) -> bool {
        row.fields.iter().any(|cell| {
            let blank_lines = cell.as_bytes().windows(2).filter(|pair| pair == b"\n\n").count();
            let breaks = cell.matches('\n').count() - blank_lines;
            breaks > 0
                && cell.matches(char::from(self.separator)).count()
                    == breaks * (row.fields.len() - 1)
        })
    }
}

fn unclosed_quote(line: u64) -> crate::Error {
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

fn is_word(cell: &str) -> bool {
    matches!(Cell::of(cell), Cell::Word) && !is_number(cell)
}

/// Whether the rows from `line` on start with a quote.
fn starts_quoted(source: &mut dyn Source, line: u64) -> Result<bool> {
    let raw = Sample::read(source, b',', false)?.rows;
    Ok(raw
        .iter()
        .filter(|row| row.line >= line)
        .take(2)
        .all(|row| row.fields.as_slice().starts_with('"')))
}

/// The first rows of a file, split at one separator.
struct Sample {
    separator: u8,
    rows: Vec<Record>,
    /// The commonest number of cells.
    width: usize,
    /// The number of rows that have it.
    agreeing: usize,
}

impl Sample {
    fn read(source: &mut dyn Source, separator: u8, quoting: bool) -> Result<Self> {
        let mut records = Records::new(source, separator, quoting)?;
        let (mut rows, mut row, mut widths) = (Vec::new(), Record::default(), FxHashMap::default());
        while rows.len() < SAMPLE_ROWS && records.next(&mut row)? {
            *widths.entry(row.fields.len()).or_insert(0) += 1;
            rows.push(std::mem::take(&mut row));
        }
        let (agreeing, width) =
            widths.into_iter().map(|(width, rows)| (rows, width)).max().unwrap_or((0, 1));
        Ok(Self { separator, rows, width, agreeing })
    }

    /// The position of the header: the row with the most names above the first full row of data.
    ///
    /// A wrong choice shows as an unknown column name, unless a row above has the same names. In
    /// that case nothing is skipped, so no data are lost unnoticed.
    fn header(&self) -> usize {
        let rows = &self.rows;
        let count = |row: &Record, test: fn(&str) -> bool| {
            row.cells().take(self.width).filter(|cell| test(cell)).count()
        };
        let values =
            |row| if count(row, is_number) > 0 { count(row, |cell| !cell.is_empty()) } else { 0 };
        let fullest =
            rows.iter().enumerate().map(|(index, row)| (values(row), Reverse(index))).max();
        let data = fullest.filter(|&(values, _)| values > 0).map(|(_, Reverse(index))| index);

        // Notes may be as wide as a narrow table. A blank line then sets the header apart.
        let set_apart = |index: usize| {
            index > 0 && Some(index + 1) == data && rows[index].line > rows[index - 1].line + 1
        };
        let best = (0..data.unwrap_or(rows.len()))
            .filter(|&index| count(&rows[index], is_number) == 0)
            .max_by_key(|&index| (count(&rows[index], is_word), set_apart(index), Reverse(index)))
            .unwrap_or(0);

        let names: FxHashSet<_> = rows[best].cells().filter(|name| !name.is_empty()).collect();
        let repeats = |row: &Record| {
            row.cells().filter(|cell| names.contains(cell)).count() >= names.len().min(2)
        };
        rows[..best].iter().position(repeats).unwrap_or(best)
    }
}
