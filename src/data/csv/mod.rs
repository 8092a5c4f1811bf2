//! Reading CSV files as people save them.
//!
//! `records` cuts the text into rows, `layout` finds the separator and the header from the first of
//! them, and `columns` turns the rest into columns. `cell` says what one cell stands for, and `marks`
//! what the points and commas of a column mean.

mod cell;
mod columns;
mod layout;
mod marks;
mod records;
mod settings;
mod strays;

use std::io::Read;
use std::path::Path;

pub use cell::Decimal;
pub use settings::Csv;

use super::Data;
use crate::error::Result;
use crate::file;
use crate::limits::CSV_BYTES;

impl Data {
    /// Reads a CSV file in UTF-8.
    ///
    /// The separator (comma, semicolon, tab, bar or spaces) and the decimal mark are found from the
    /// file; [`Csv`] lets you state them. A title above the header, `#` notes, empty rows and spaces
    /// around cells are skipped. Empty cells and `NA` are missing, and `TRUE` and `FALSE` are 1 and 0.
    ///
    /// A column with a stray word, or with ambiguous numbers such as `1,234`, is kept as text. Using
    /// it as numbers is then an error that gives the cause and the line.
    ///
    /// ```
    /// # let path = std::env::temp_dir().join(format!("rethinking-{}.csv", std::process::id()));
    /// std::fs::write(&path, "height;weight\n151.8;47.8\n139.7;36.5\n")?;
    /// let people = rethinking::data::Data::read_csv(&path)?;
    /// assert_eq!(people.rows(), 2);
    /// # std::fs::remove_file(path)?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the file cannot be read, is past the [`limits`](crate::limits), is not UTF-8, or has no
    /// header or no rows, a repeated name, a row of the wrong length, an unclosed quote or a row of
    /// totals.
    pub fn read_csv(path: impl AsRef<Path>) -> Result<Self> {
        Csv::new().read(path)
    }

    /// Reads CSV text from memory or a stream, as [`read_csv`](Self::read_csv) reads a file.
    ///
    /// ```
    /// let data = rethinking::data::Data::from_csv("dose,cured\n0.5,FALSE\n2,TRUE\n".as_bytes())?;
    /// assert_eq!(data.numbers("cured")?.to_vec(), [0.0, 1.0]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`read_csv`](Self::read_csv).
    pub fn from_csv(reader: impl Read) -> Result<Self> {
        Csv::new().read_from(reader)
    }

    /// [`read_csv`](Self::read_csv) for a file whose decimal mark is known.
    ///
    /// # Errors
    /// As for [`read_csv`](Self::read_csv).
    pub fn read_csv_with(path: impl AsRef<Path>, decimal: Decimal) -> Result<Self> {
        Csv::new().decimal(decimal).read(path)
    }

    /// [`from_csv`](Self::from_csv) for text whose decimal mark is known. [`Decimal`] has an example.
    ///
    /// # Errors
    /// As for [`read_csv`](Self::read_csv).
    pub fn from_csv_with(reader: impl Read, decimal: Decimal) -> Result<Self> {
        Csv::new().decimal(decimal).read_from(reader)
    }
}

impl Csv {
    /// Reads the file at `path` with these settings.
    ///
    /// # Errors
    /// Those of [`Data::read_csv`], and a setting that does not fit the file: a column that it lacks,
    /// or a word in a column of [`numbers`](Self::numbers).
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Data> {
        let path = path.as_ref();
        file::read_text(path, CSV_BYTES)
            .and_then(|text| columns::read(&records::with_plain_line_ends(text), self))
            .map_err(|error| error.within(path.display()))
    }

    /// Reads text from memory or a stream with these settings.
    ///
    /// # Errors
    /// As for [`read`](Self::read).
    pub fn read_from(&self, reader: impl Read) -> Result<Data> {
        let text = file::text_of(reader, CSV_BYTES)?;
        columns::read(&records::with_plain_line_ends(text), self)
    }
}
