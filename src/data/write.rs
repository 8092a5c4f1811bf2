//! Writing CSV.

use std::io::{self, BufWriter, Write};

use super::column::Column;
use super::escape::protected;
use super::table::Data;
use crate::error::Result;
use crate::file::{Destination, cannot_write};

impl Data {
    /// Writes the table as CSV, to a path, where it never leaves half a file, or to `&mut` any
    /// writer. [`read_csv`](Self::read_csv) gives the same table back, less any spaces around a label.
    ///
    /// Numbers have every digit that they need, and a missing value is `NA`. A name or label that a
    /// spreadsheet would take for a formula, number or date, such as `=A1` or `1-2`, starts with an
    /// apostrophe. Scalars and arrays beside the table are not written.
    ///
    /// ```
    /// let data = rethinking::data::Data::from_columns([("mass", [Some(4.5), None])])?;
    /// let mut csv = Vec::new();
    /// data.with_column("site", ["oak", "=1+1"])?.write_csv(&mut csv)?;
    /// assert_eq!(csv, b"\"mass\",\"site\"\n4.5,\"oak\"\nNA,\"'=1+1\"\n");
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the file cannot be written, or the writer fails.
    pub fn write_csv(&self, destination: impl Destination) -> Result<()> {
        let columns: Vec<&Column> = self.columns().map(|(_, column)| column).collect();
        CsvWriter::write_to(destination, |out| {
            out.header(self.names())?;
            for row in (0..self.rows).take_while(|_| !columns.is_empty()) {
                for column in &columns {
                    match (column.texts().get(row), column.values()) {
                        ("", values) => out.number(values.map_or(f64::NAN, |all| all[row]))?,
                        (spelling, Some(_)) => out.plain(spelling)?,
                        (label, None) => out.text(label)?,
                    }
                }
                out.end_row()?;
            }
            Ok(())
        })
    }
}

/// Writes cells. The `csv` crate cannot be told which to quote, and quotes are what tell the label
/// `"NA"` from a gap.
pub(crate) struct CsvWriter<'a> {
    out: BufWriter<&'a mut dyn Write>,
    starts_row: bool,
}

impl CsvWriter<'_> {
    pub(crate) fn write_to(
        destination: impl Destination,
        write: impl FnOnce(&mut CsvWriter<'_>) -> io::Result<()>,
    ) -> Result<()> {
        destination.receive(|out| {
            let out = BufWriter::with_capacity(1 << 16, out as &mut dyn Write);
            let mut writer = CsvWriter { out, starts_row: true };
            write(&mut writer).and_then(|()| writer.out.flush()).map_err(cannot_write)
        })
    }

    pub(crate) fn header(
        &mut self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> io::Result<()> {
        names.into_iter().try_for_each(|name| self.text(name.as_ref()))?;
        self.end_row()
    }

    /// The shortest form that reads back exactly. A whole number has no point, so that a column of
    /// counts is read as integers.
    pub(crate) fn number(&mut self, value: f64) -> io::Result<()> {
        let mut digits = ryu::Buffer::new();
        let text = match value {
            f64::INFINITY => "Inf",
            f64::NEG_INFINITY => "-Inf",
            _ if value.is_nan() => "NA",
            _ => digits.format_finite(value),
        };
        self.plain(text.strip_suffix(".0").unwrap_or(text))
    }

    fn text(&mut self, text: &str) -> io::Result<()> {
        self.plain(&format!("\"{}\"", protected(text).replace('"', "\"\"")))
    }

    /// A cell exactly as given, which must need no quotes.
    pub(crate) fn plain(&mut self, cell: &str) -> io::Result<()> {
        if !std::mem::take(&mut self.starts_row) {
            self.out.write_all(b",")?;
        }
        self.out.write_all(cell.as_bytes())
    }

    pub(crate) fn end_row(&mut self) -> io::Result<()> {
        self.starts_row = true;
        self.out.write_all(b"\n")
    }
}
