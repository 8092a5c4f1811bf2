//! The rows of a file, each with its line number.

use std::io::{BufRead, BufReader, Read, Seek};

use csv_core::ReadRecordResult;
use memchr::{memchr, memchr_iter, memchr2};

use super::io_error;
use crate::error::{Result, err};
use crate::limits::{CSV_COLUMNS, CSV_ROW_BYTES};

/// Bytes that can be read more than once.
pub(super) trait Source: Read + Seek + Send {}

impl<T: Read + Seek + Send> Source for T {}

/// A row that is not blank.
#[derive(Clone, Default)]
pub(super) struct Record {
    text: String,
    /// Where each field ends in `text`.
    ends: Vec<usize>,
    /// The bytes between two fields in `text`.
    gap: usize,
    /// The line on which it starts, counted from 1.
    pub line: u64,
    /// Whether its first field is in quotes.
    pub starts_quoted: bool,
    /// Whether a quoted field has a line break in it.
    pub spans_lines: bool,
    /// Whether a quote was still open at the end of the file.
    pub unclosed: bool,
}

impl Record {
    pub fn width(&self) -> usize {
        self.ends.len()
    }

    pub fn bytes(&self) -> usize {
        self.text.len()
    }

    /// The fields with their padding.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let mut start = 0;
        self.ends
            .iter()
            .map(move |&end| &self.text[std::mem::replace(&mut start, end + self.gap)..end])
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.fields().map(tidy)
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
    // The CSV parser takes quotes for text when a space comes before them.
    let unquoted = cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    unquoted.filter(|_| field.starts_with(' ')).map_or(cell, str::trim)
}

/// Reads line by line. Only lines with a quote go to the CSV parser: the rest are simply split,
/// which is several times faster.
pub(super) struct Records<'a> {
    source: BufReader<&'a mut dyn Source>,
    separator: u8,
    parser: csv_core::Reader,
    line: String,
    lines_read: u64,
    after_return: bool,
}

impl<'a> Records<'a> {
    /// Starts at the top of `source`.
    pub fn new(source: &'a mut dyn Source, separator: u8) -> Result<Self> {
        source.rewind().map_err(io_error)?;
        Ok(Self {
            source: BufReader::with_capacity(1 << 16, source),
            separator,
            parser: csv_core::ReaderBuilder::new().delimiter(separator).build(),
            line: String::new(),
            lines_read: 0,
            after_return: false,
        })
    }

    /// Reads the next row that is not blank into `record`, and says whether there was one.
    pub fn next(&mut self, record: &mut Record) -> Result<bool> {
        while self.read_line(self.lines_read + 1, 0)? {
            record.line = self.lines_read;
            record.starts_quoted = self.line.starts_with('"');
            record.unclosed = false;
            record.ends.clear();
            if memchr(b'"', self.line.as_bytes()).is_some() {
                self.parse(record)?;
            } else {
                std::mem::swap(&mut self.line, &mut record.text);
                record
                    .ends
                    .extend(memchr_iter(self.separator, record.text.as_bytes()).take(CSV_COLUMNS));
                record.ends.push(record.text.len() - 1);
                record.gap = 1;
            }
            record.spans_lines = self.lines_read > record.line;
            if record.width() > CSV_COLUMNS {
                return Err(err!(
                    Limit,
                    "line {} has more columns than the limit of {CSV_COLUMNS}; save only those that the model uses",
                    record.line
                ));
            }
            // A lone `""` is how a file of one column writes a missing value.
            let lone_quotes = record.starts_quoted && record.width() == 1;
            if lone_quotes || record.unclosed || record.cells().any(|cell| !cell.is_empty()) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Parses the current line, and the next ones for as long as a quote is open.
    fn parse(&mut self, record: &mut Record) -> Result<()> {
        let mut text = std::mem::take(&mut record.text).into_bytes();
        let (mut length, mut width, mut size) = (0, 0, 0);
        loop {
            let line = self.line.as_bytes();
            size += line.len();
            text.resize(length + line.len(), 0);
            record.ends.resize(width + line.len().min(CSV_COLUMNS + 1), 0);
            let (state, _, bytes, fields) =
                self.parser.read_record(line, &mut text[length..], &mut record.ends[width..]);
            (length, width) = (length + bytes, width + fields);
            if state == ReadRecordResult::Record || width > CSV_COLUMNS {
                break;
            }
            if !self.read_line(record.line, size)? {
                record.unclosed = true;
                break;
            }
        }
        text.truncate(length);
        record.ends.truncate(width);
        record.text = self.decode(text)?;
        record.gap = 0;
        Ok(())
    }

    /// Reads one line and ends it with `\n`, whatever ended it in the file. It belongs to a row
    /// that starts at `row_line` and has `row_size` bytes so far.
    fn read_line(&mut self, row_line: u64, row_size: usize) -> Result<bool> {
        let mut line = std::mem::take(&mut self.line).into_bytes();
        line.clear();
        loop {
            let buffer = self.source.fill_buf().map_err(io_error)?;
            if std::mem::take(&mut self.after_return) && buffer.starts_with(b"\n") {
                self.source.consume(1);
                continue;
            }
            if buffer.is_empty() && line.is_empty() {
                return Ok(false);
            }
            let end = memchr2(b'\n', b'\r', buffer);
            let (length, complete) =
                (end.unwrap_or(buffer.len()), end.is_some() || buffer.is_empty());
            line.extend_from_slice(&buffer[..length]);
            self.after_return = buffer.get(length) == Some(&b'\r');
            self.source.consume(length + usize::from(end.is_some()));
            if row_size + line.len() > CSV_ROW_BYTES {
                let limit = CSV_ROW_BYTES >> 20;
                return Err(err!(
                    Limit,
                    "the row at line {row_line} is longer than the limit of {limit} MiB; look for a quote that is not closed"
                ));
            }
            if complete {
                break;
            }
        }
        line.push(b'\n');
        self.lines_read += 1;
        self.line = self.decode(line)?;
        if self.lines_read == 1 && self.line.starts_with('\u{feff}') {
            self.line.remove(0);
        }
        Ok(true)
    }

    fn decode(&self, bytes: Vec<u8>) -> Result<String> {
        String::from_utf8(bytes).map_err(|_| {
            err!(
                Format,
                "line {} is not UTF-8 text; save the file as \"CSV UTF-8\"",
                self.lines_read
            )
        })
    }
}
