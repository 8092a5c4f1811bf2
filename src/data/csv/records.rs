//! The rows of a file, each with its line number.

use std::io::{self, Chain, Read, Seek};

use csv::StringRecord;

use super::{MAX_CSV_COLUMNS, MAX_CSV_ROW_BYTES, io_error};
use crate::error::{Error, Result, err};

/// Bytes that can be read more than once.
pub(super) trait Source: Read + Seek {}

impl<T: Read + Seek> Source for T {}

/// A row that is not blank.
#[derive(Clone, Default)]
pub(super) struct Record {
    pub fields: StringRecord,
    /// The line on which it starts, counted from 1.
    pub line: u64,
    /// The line breaks inside its quoted cells.
    pub breaks: u64,
    /// Whether a quote was still open at the end of the file.
    pub unclosed: bool,
}

impl Record {
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.fields.iter().map(tidy)
    }
}

/// A cell without the padding around it.
#[inline]
fn tidy(field: &str) -> &str {
    let plain = |byte: Option<&u8>| byte.is_none_or(u8::is_ascii_graphic);
    if plain(field.as_bytes().first()) && plain(field.as_bytes().last()) {
        return field;
    }
    let cell = field.trim_matches(|c: char| c.is_whitespace() || c == '\0');
    // The CSV reader takes quotes for text when a space comes before them.
    let unquoted = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| field.starts_with(' ')).map_or(cell, str::trim)
}

pub(super) struct Records<'a>(csv::Reader<Feed<'a>>);

impl<'a> Records<'a> {
    /// Starts at the top of `source`. Without `quoting`, quotes are left in the cells.
    pub fn new(source: &'a mut dyn Source, separator: u8, quoting: bool) -> Result<Self> {
        source.rewind().map_err(io_error)?;
        let feed =
            Feed { bytes: source.chain(&b"\n"[..]), after_return: false, in_row: 0, ended: false };
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).buffer_capacity(1 << 16);
        Ok(Self(builder.delimiter(separator).quoting(quoting).from_reader(feed)))
    }

    /// Reads the next row that is not blank into `record`, and says whether there was one.
    pub fn next(&mut self, record: &mut Record) -> Result<bool> {
        loop {
            let first = self.0.position().line();
            self.0.get_mut().in_row = 0;
            if !self
                .0
                .read_record(&mut record.fields)
                .map_err(|error| self.explain(&error, first))?
            {
                return Ok(false);
            }
            // The feed ends with a line break, so only an open quote makes the reader look past it.
            record.unclosed = self.0.get_ref().ended;
            let last = self.0.position().line() - u64::from(!record.unclosed);
            record.breaks = if last > first {
                record.fields.as_slice().matches('\n').count() as u64
            } else {
                0
            };
            record.line = last - record.breaks;
            let (line, width) = (record.line, record.fields.len());
            if width > MAX_CSV_COLUMNS {
                return Err(err!(
                    Limit,
                    "line {line} has {width} cells; the limit is {MAX_CSV_COLUMNS} columns"
                ));
            }
            // A lone `""` is how a file of one column writes a missing value.
            let lone_quotes = width == 1 && record.fields.as_slice().is_empty();
            if lone_quotes || record.unclosed || record.cells().any(|cell| !cell.is_empty()) {
                return Ok(true);
            }
        }
    }

    fn explain(&self, error: &csv::Error, first_line: u64) -> Error {
        match error.kind() {
            csv::ErrorKind::Utf8 { .. } => {
                let line = self.0.position().line() - 1;
                err!(Format, "line {line} is not UTF-8 text; save the file as \"CSV UTF-8\"")
            }
            _ if self.0.get_ref().in_row > MAX_CSV_ROW_BYTES => {
                let limit = MAX_CSV_ROW_BYTES >> 20;
                err!(
                    Limit,
                    "the row at line {first_line} is longer than the limit of {limit} MiB; look for a quote that is not closed"
                )
            }
            _ => err!(Io, "cannot read the file: {error}"),
        }
    }
}

/// Gives the CSV reader one kind of line end, since it counts only `\n`, and bounds each row.
struct Feed<'a> {
    bytes: Chain<&'a mut dyn Source, &'static [u8]>,
    after_return: bool,
    /// The bytes handed over since the current row was asked for.
    in_row: usize,
    ended: bool,
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.in_row > MAX_CSV_ROW_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let mut kept = 0;
        while kept == 0 && !self.ended {
            let read = self.bytes.read(buffer)?;
            self.ended = read == 0;
            kept = self.unify_line_ends(&mut buffer[..read]);
        }
        self.in_row += kept;
        Ok(kept)
    }
}

impl Feed<'_> {
    /// Turns `\r\n` and `\r` into `\n` in place, and returns the new length.
    fn unify_line_ends(&mut self, bytes: &mut [u8]) -> usize {
        if !self.after_return && !bytes.contains(&b'\r') {
            return bytes.len();
        }
        let mut kept = 0;
        for index in 0..bytes.len() {
            let byte = bytes[index];
            bytes[kept] = if byte == b'\r' { b'\n' } else { byte };
            kept += usize::from(!(self.after_return && byte == b'\n'));
            self.after_return = byte == b'\r';
        }
        kept
    }
}
