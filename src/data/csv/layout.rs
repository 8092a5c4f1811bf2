//! Finding the separator and the header from the first rows of a file.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::cell::{is_number, truth};
use super::records::{Field, Record, Records};
use super::settings::is_usually_missing;
use crate::data::wording::{counted, excerpt};
use crate::error::{Error, Result, err};

/// The separator for a file of one column. ASCII's unit separator does not occur in text.
const NO_SEPARATOR: u8 = 0x1f;

/// The layout is found from this many rows, which is far more than any title has.
const SAMPLE_ROWS: usize = 100;

/// As many `#` lines may come before those rows. CmdStan writes about fifty.
const SAMPLE_NOTES: usize = 10_000;

pub(super) struct Layout<'a> {
    pub separator: u8,
    pub header: Record<'a>,
    /// Whether each row starts with a name that has no cell in the header, as R writes them.
    pub row_names: bool,
    /// The number of cells in most rows.
    usual_width: usize,
    /// The number of cells up to the last that has a name.
    named_width: usize,
}

impl<'a> Layout<'a> {
    pub fn find(text: &'a str, stated: Option<u8>) -> Result<Self> {
        let sample = match stated {
            Some(separator) => Sample::read(text, separator)?,
            None => Sample::most_even(text)?,
        };
        if sample.rows.is_empty() {
            return Err(err!(
                Shape,
                "the file is empty; it needs a row of column names and rows of data"
            ));
        }
        let position = sample.header();
        let (header, body) = match sample.header_in_note(position)? {
            Some(header) => (header, &sample.rows[position..]),
            None => (sample.rows[position].clone(), &sample.rows[position + 1..]),
        };
        check_header(&header)?;

        let last_name = header.cells().enumerate().filter(|(_, name)| !name.is_empty()).last();
        let names = last_name.map_or(0, |(index, _)| index + 1);
        let row_names = has_row_names(&header, names, body, sample.separator);
        // In a single column, a comma is a decimal mark.
        let is_single = header.width == 1 && !row_names && sample.separator == b',';
        Ok(Self {
            separator: if is_single { NO_SEPARATOR } else { sample.separator },
            header,
            row_names,
            usual_width: if is_single { 1 } else { sample.width },
            named_width: names + usize::from(row_names),
        })
    }

    /// Whether `row` is a note. It is an error if a quote in one has taken in other lines.
    pub fn is_note(&self, row: &Record<'_>) -> Result<bool> {
        let is_note = row.is_note(|| row.width == self.usual_width || self.check(row).is_ok());
        if is_note && row.raw.trim_end().contains('\n') {
            return Err(open_quote(row));
        }
        Ok(is_note)
    }

    /// Checks that a row has a cell for each column, and no more.
    pub fn check(&self, row: &Record<'_>) -> Result<()> {
        check_quotes(row, self.separator)?;
        let width = self.header.width + usize::from(self.row_names);
        let only_padding_differs = || {
            (self.named_width..=width.max(self.usual_width)).contains(&row.width)
                && row.cells().skip(width).all(str::is_empty)
        };
        if row.width == width || only_padding_differs() {
            return Ok(());
        }
        let advice = match self.separator {
            _ if row.width < width => "write NA for a missing value, and start any note with `# `",
            b',' => "put quotes around any cell with a comma in it, and name every column",
            b' ' => "put quotes around any cell with a space in it, and name every column",
            _ => "put quotes around any cell with the separator in it, and name every column",
        };
        Err(err!(
            Format,
            "line {}, which starts with `{}`, has {}, but the header on line {} calls for {width}; \
             {advice}",
            row.line,
            excerpt(row.cells().next().unwrap_or("")),
            counted(row.width, "cell"),
            self.header.line
        ))
    }
}

/// The first rows of a file, split at one separator.
struct Sample<'a> {
    separator: u8,
    rows: Vec<Record<'a>>,
    notes: Vec<Record<'a>>,
    /// The commonest number of cells.
    width: usize,
    /// The number of rows that have it.
    agreeing: usize,
}

impl<'a> Sample<'a> {
    fn read(text: &'a str, separator: u8) -> Result<Self> {
        let mut records = Records::new(text, separator);
        let mut row = Record::default();
        let mut all = Vec::new();
        let mut rows_by_width = FxHashMap::<usize, usize>::default();
        let mut unmarked = 0;
        while unmarked < SAMPLE_ROWS && all.len() < SAMPLE_NOTES && records.next(&mut row)? {
            if !row.raw.starts_with('#') {
                *rows_by_width.entry(row.width).or_default() += 1;
                unmarked += 1;
            }
            all.push(std::mem::take(&mut row));
        }
        let commonest = rows_by_width.into_iter().max_by_key(|&(width, rows)| (rows, width));
        let (width, agreeing) = commonest.unwrap_or((1, 0));
        let (notes, rows) = all.into_iter().partition(|row| row.is_note(|| row.width == width));
        Ok(Self { separator, rows, notes, width, agreeing })
    }

    /// The sample for the separator that splits the rows most evenly.
    fn most_even(text: &'a str) -> Result<Self> {
        // On a tie the later one wins, since commas are also found inside numbers and text.
        let mut best = Self::read(text, b',')?;
        for separator in [b'|', b';', b'\t'] {
            let other = Self::read(text, separator)?;
            if other.width > 1 && (best.width == 1 || other.agreeing >= best.agreeing) {
                best = other;
            }
        }
        // Spaces are found everywhere, so they must do better than the others.
        if (best.width == 1 || best.agreeing < best.rows.len())
            && let Ok(spaced) = Self::read(text, b' ')
            && (best.width == 1 || spaced.agreeing > best.agreeing)
            && spaced.is_table_of_spaces()
        {
            best = spaced;
        }
        Ok(best)
    }

    /// Tells a table from one column of names such as `Ann Lee`, or of numbers such as `1 234`.
    fn is_table_of_spaces(&self) -> bool {
        let Some(header) = self.rows.get(self.header()) else { return false };
        let cells =
            || self.rows.iter().filter(|row| row.width == self.width).flat_map(Record::cells);
        self.width > 1
            && (header.width > 1 || header.starts_quoted())
            && (header.starts_quoted() || cells().any(is_number))
            && !cells().any(|cell| cell.ends_with([',', ';']))
    }

    fn count(&self, index: usize, test: fn(&str) -> bool) -> usize {
        self.rows[index].cells().take(self.width).filter(|cell| test(cell)).count()
    }

    /// The names in a row. pandas and R give no name to a first column that only numbers the rows.
    fn names(&self, index: usize) -> usize {
        let words = self.count(index, is_word);
        let starts_unnamed = self.rows[index].cells().next() == Some("");
        if starts_unnamed && words + 1 == self.width { self.width } else { words }
    }

    fn follows_blank(&self, index: usize) -> bool {
        index > 0 && self.rows[index].line > self.rows[index - 1].line + 1
    }

    /// Whether a row is full, and its numbers are all years.
    fn has_years(&self, index: usize) -> bool {
        let is_year = |cell: &str| cell.parse().is_ok_and(|year| (1000..3000).contains(&year));
        self.rows[index].cells().all(|cell| is_word(cell) || is_year(cell))
    }

    fn is_prose(&self, index: usize) -> bool {
        self.rows[index].fields().any(|Field { padded, .. }| {
            padded.starts_with(' ') || (self.width == 1 && padded.contains([' ', '=']))
        })
    }

    /// The position of the header: the row with the most names above the first full row of data.
    ///
    /// A wrong choice shows as an unknown column name, unless a row above has the same names. That
    /// row is then the header, so no data are skipped unnoticed.
    fn header(&self) -> usize {
        let rows = &self.rows;
        let filled = |index| self.count(index, |cell| !cell.is_empty());
        let has_number = |index| self.count(index, is_number) > 0;
        // A title may have a year in it.
        let has_title = rows.len() > 2 && self.follows_blank(1) && self.names(1) == self.width;
        let first_data = (usize::from(has_title)..rows.len())
            .filter(|&index| has_number(index))
            .min_by_key(|&index| Reverse(filled(index)));

        // A title may be as wide as a narrow table. A blank line then sets it apart, or its spaces.
        let is_set_apart = |index: usize| {
            let follows_prose = index > 0 && self.is_prose(index - 1) && !self.is_prose(index);
            Some(index + 1) == first_data && (self.follows_blank(index) || follows_prose)
        };
        // In a table of words alone, a row with a remark beside it has more than the header. No
        // header comes straight after two rows that are as full as most.
        let mut counts: Vec<usize> = (0..rows.len()).map(filled).collect();
        counts.sort_unstable();
        let usual = counts.get(rows.len() / 2).map_or(2, |&usual| usual.max(2));
        let is_in_body = |index: usize| {
            first_data.is_none()
                && index >= 2
                && !self.follows_blank(index)
                && filled(index - 1).min(filled(index - 2)) >= usual
        };
        let mut best = (0..first_data.unwrap_or(rows.len()))
            .filter(|&index| !has_number(index) && !is_in_body(index))
            .max_by_key(|&index| (self.names(index), is_set_apart(index), Reverse(index)))
            .unwrap_or(0);
        // Under a title, a header with years among its names looks like the first row of data.
        if let Some(first) = first_data
            && (self.follows_blank(first) || self.has_years(first))
            && self.count(first, is_word) > 0
            && filled(best) + 1 < self.width
        {
            best = first;
        }

        let names: FxHashSet<_> =
            rows.get(best).into_iter().flat_map(Record::cells).filter(|n| !n.is_empty()).collect();
        let repeats_names = |row: &Record<'_>| {
            row.cells().filter(|cell| names.contains(cell)).count() >= names.len().min(2)
        };
        rows[..best].iter().position(repeats_names).unwrap_or(best)
    }

    /// The header, if the row at `position` has numbers or gaps and the `#` line above it has a name for
    /// each. NumPy writes `# x,y`, whereas in `# of visits,age` the mark is part of the name.
    fn header_in_note(&self, position: usize) -> Result<Option<Record<'a>>> {
        let line = self.rows[position].line;
        let Some(note) = self.notes.iter().rfind(|note| note.line < line) else { return Ok(None) };
        let mut bare = Record::default();
        Records::new(&note.raw[1..], self.separator).next(&mut bare)?;
        bare.line = note.line;
        if self.count(position, |cell| {
            is_number(cell) || (!cell.is_empty() && is_usually_missing(cell))
        }) == 0
            || bare.width != self.width
            || !bare.cells().all(is_word)
        {
            return Ok(None);
        }
        let is_phrase = bare.cells().next().is_some_and(|name| name.contains(' '));
        Ok(Some(if is_phrase { note.clone() } else { bare }))
    }
}

/// Whether `text` could be a name: it is no kind of value.
fn is_word(text: &str) -> bool {
    !is_usually_missing(text) && truth(text).is_none() && !is_number(text)
}

fn check_header(header: &Record<'_>) -> Result<()> {
    let line = header.line;
    check_quotes(header, NO_SEPARATOR)?;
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

/// Refuses a stray quote that has made one cell of several rows.
fn check_quotes(row: &Record<'_>, separator: u8) -> Result<()> {
    if !row.raw.contains('"') {
        return Ok(());
    }
    // Two stray quotes, such as ditto marks, close each other. The lines between them then have
    // a row's cells, and its numbers in the same places.
    let swallows_rows = |cell: &str| {
        let separator = char::from(separator);
        let mut lines = cell.split('\n').skip(1).filter(|line| !line.is_empty()).peekable();
        let has_numbers_of_row = |line: &str| {
            let mut pairs = row.cells().zip(line.split(separator));
            pairs.all(|(own, other)| !is_number(own) || is_number(other))
        };
        lines.peek().is_some()
            && row.cells().any(is_number)
            && cell.matches(separator).count() == lines.clone().count() * (row.width - 1)
            && !cell.contains(&format!("{separator} "))
            && lines.all(has_numbers_of_row)
    };
    let mut spanning = row.fields().filter(|field| field.quoted && field.padded.contains('\n'));
    if spanning.any(|field| field.unclosed || swallows_rows(field.padded)) {
        return Err(open_quote(row));
    }
    Ok(())
}

fn open_quote(row: &Record<'_>) -> Error {
    err!(
        Format,
        "line {} opens a quote that takes in the lines below it; \
         close it on the same line, or remove it",
        row.line
    )
}

/// Whether each row has one cell more than the header because it starts with its own name. The
/// header's last name is in cell number `names`.
fn has_row_names(header: &Record<'_>, names: usize, body: &[Record<'_>], separator: u8) -> bool {
    /// So many distinct whole numbers name the rows, in any order: a measure would have a repeat.
    const TELLING_ROWS: usize = 30;
    let mut seen = FxHashSet::default();
    let are_longer =
        body.iter().all(|row| row.width == header.width + 1 && seen.insert(row.cells().next()));
    let full = body.iter().filter(|row| row.cells().nth(names) != Some("")).count();
    // A decimal comma or a separator at the end also adds a cell, but R quotes the names it writes.
    let are_quoted = header.starts_quoted() && body.iter().all(Record::starts_quoted);
    let firsts: Vec<&str> = body.iter().filter_map(|row| row.cells().next()).collect();
    let numbers: Option<Vec<u64>> = firsts.iter().map(|cell| cell.parse().ok()).collect();
    let are_numbered = numbers.is_some_and(|all| all.is_sorted() || all.len() >= TELLING_ROWS);
    let needs_no_quotes = match separator {
        b',' => false,
        b' ' => are_numbered,
        _ => are_numbered || !firsts.iter().all(|cell| is_number(cell)),
    };
    are_longer && full > 0 && (are_quoted || (needs_no_quotes && full == body.len()))
}
