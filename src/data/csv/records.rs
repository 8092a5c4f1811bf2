//! The rows of a file, each with its line number.

use std::borrow::Cow;

use csv::{ReaderBuilder, StringRecord};

use crate::data::escape::unprotected;
use crate::error::{Result, err};
use crate::limits::{CSV_COLUMNS, CSV_ROW_BYTES};

/// `text` with `\n` after every line, the last one too.
pub(super) fn with_plain_line_ends(mut text: String) -> String {
    if text.contains('\r') {
        text = text.replace("\r\n", "\n").replace('\r', "\n");
    }
    if !text.ends_with('\n') {
        text.push('\n');
    }
    text
}

/// Refuses a line that is too long, before memory is taken for its cells.
pub(super) fn check_line_lengths(text: &str) -> Result<()> {
    let mut start = 0;
    while text.len() - start > CSV_ROW_BYTES {
        let window = &text.as_bytes()[start..=start + CSV_ROW_BYTES];
        let Some(end) = memchr::memrchr(b'\n', window) else {
            return check_row_size(text[..start].lines().count() as u64 + 1, window.len());
        };
        start += end + 1;
    }
    Ok(())
}

fn check_row_size(line: u64, bytes: usize) -> Result<()> {
    if bytes <= CSV_ROW_BYTES {
        return Ok(());
    }
    Err(err!(
        Limit,
        "the row at line {line} is longer than the limit of {} MiB; \
         look for a quote that is not closed",
        CSV_ROW_BYTES >> 20
    ))
}

/// One cell of a row.
#[derive(Clone, Copy, Default)]
pub(super) struct Field<'a> {
    /// Without its quotes, but with the spaces around it.
    pub padded: &'a str,
    pub quoted: bool,
    /// Whether it starts with a quote and does not end with one.
    pub unclosed: bool,
}

impl<'a> Field<'a> {
    /// The cell without the spaces around it.
    #[inline]
    pub fn text(self) -> &'a str {
        let is_plain = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
        let bytes = self.padded.as_bytes();
        if is_plain(bytes.first()) && is_plain(bytes.last()) {
            return self.padded;
        }
        let cell = self.padded.trim_matches(|c: char| c.is_whitespace() || c == '\0');
        // The CSV parser takes quotes for text when a space comes before them.
        match cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(inside) if self.padded.starts_with(' ') => inside.trim(),
            _ => cell,
        }
    }

    /// The text, without the apostrophes that [`write_csv`](crate::data::Data::write_csv) adds.
    pub fn label(self) -> Cow<'a, str> {
        if self.quoted { unprotected(self.text()) } else { self.text().into() }
    }
}

/// A row that is not blank.
#[derive(Clone, Default)]
pub(super) struct Record<'a> {
    parsed: StringRecord,
    /// The row as it stands in the file.
    pub raw: &'a str,
    /// The line on which it starts, counted from 1.
    pub line: u64,
    /// The number of cells.
    pub width: usize,
    /// Whether the separator is a run of spaces.
    spaced: bool,
}

impl Record<'_> {
    /// The `csv` crate does not say which fields had quotes, so this follows them in the raw row.
    #[inline]
    pub fn fields(&self) -> impl Iterator<Item = Field<'_>> {
        let raw = self.raw.as_bytes();
        let mut start = 0;
        let fields = self.parsed.iter().map(move |padded| {
            let quoted = raw.get(start) == Some(&b'"');
            let quotes = if quoted { 2 + padded.matches('"').count() } else { 0 };
            let end = start + padded.len() + quotes;
            start = end + 1;
            Field { padded, quoted, unclosed: quoted && raw.get(end - 1) != Some(&b'"') }
        });
        fields.filter(|field| !self.spaced || field.quoted || !field.padded.is_empty())
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.fields().map(Field::text)
    }

    pub fn starts_quoted(&self) -> bool {
        self.raw.starts_with('"')
    }

    /// Whether this is a `#` note. A row that `fits` the table may instead start with a label such
    /// as `#7`, or with the `####` that a spreadsheet shows for a number too wide for its cell.
    pub fn is_note(&self, fits: impl FnOnce() -> bool) -> bool {
        let Some(rest) = self.raw.strip_prefix('#') else { return false };
        let is_marks = |cell: &str| cell.bytes().all(|byte| byte == b'#');
        let is_too_wide = || {
            let mut cells = self.cells();
            !self.spaced && cells.next().is_some_and(is_marks) && !cells.all(is_marks)
        };
        let is_marked =
            rest.starts_with([' ', '\t', '\n']) || (rest.starts_with('#') && !is_too_wide());
        is_marked || !fits()
    }
}

pub(super) struct Records<'a> {
    text: &'a str,
    reader: csv::Reader<&'a [u8]>,
    spaced: bool,
}

impl<'a> Records<'a> {
    /// The rows of a `text` whose lines all end in `\n`.
    pub fn new(text: &'a str, separator: u8) -> Self {
        let reader = ReaderBuilder::new()
            .delimiter(separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(text.as_bytes());
        Self { text, reader, spaced: separator == b' ' }
    }

    /// Reads the next row that is not blank into `record`, and says whether there was one.
    pub fn next(&mut self, record: &mut Record<'a>) -> Result<bool> {
        loop {
            let start = self.reader.position().clone();
            let found = self.reader.read_record(&mut record.parsed).map_err(|error| {
                err!(Format, "line {} cannot be read: {error}", start.line()).caused_by(error)
            })?;
            if !found {
                return Ok(false);
            }
            let span = &self.text[start.byte() as usize..self.reader.position().byte() as usize];
            record.raw = span.trim_start_matches('\n');
            record.line = start.line() + (span.len() - record.raw.len()) as u64;
            record.spaced = self.spaced;
            record.width = if self.spaced { record.fields().count() } else { record.parsed.len() };
            check_row_size(record.line, record.raw.len())?;
            if record.width > CSV_COLUMNS {
                return Err(err!(
                    Limit,
                    "line {} has more columns than the limit of {CSV_COLUMNS}; \
                     save only those that the model uses",
                    record.line
                ));
            }
            // A lone `""` is how a file of one column writes a missing value.
            let is_lone_gap = record.starts_quoted() && record.width == 1;
            if is_lone_gap || record.fields().any(|f| f.unclosed || !f.text().is_empty()) {
                return Ok(true);
            }
        }
    }
}
