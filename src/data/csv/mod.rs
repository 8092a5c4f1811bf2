//! Reading CSV files as people save them.

mod batches;
mod cell;
mod columns;
mod layout;
mod marks;
mod records;
mod sample;
mod totals;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::Path;

pub use cell::Decimal;

use super::Data;
use crate::error::{Error, Result, err};
use crate::limits::CSV_BYTES;

impl Data {
    /// Reads a CSV file in UTF-8.
    ///
    /// The separator (comma, semicolon or tab) and the decimal mark are found from the file. A title
    /// above the header, empty rows and spaces around cells are skipped. Empty cells and `NA` are
    /// missing, and `TRUE` and `FALSE` are 1 and 0.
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
        read_path(path.as_ref(), None)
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
    pub fn from_csv(mut reader: impl Read) -> Result<Self> {
        read_stream(&mut reader, None)
    }

    /// [`read_csv`](Self::read_csv) for a file whose decimal mark is known.
    ///
    /// # Errors
    /// As for [`read_csv`](Self::read_csv).
    pub fn read_csv_with(path: impl AsRef<Path>, decimal: Decimal) -> Result<Self> {
        read_path(path.as_ref(), Some(decimal))
    }

    /// [`from_csv`](Self::from_csv) for text whose decimal mark is known. [`Decimal`] has an example.
    ///
    /// # Errors
    /// As for [`read_csv`](Self::read_csv).
    pub fn from_csv_with(mut reader: impl Read, decimal: Decimal) -> Result<Self> {
        read_stream(&mut reader, Some(decimal))
    }
}

fn read_path(path: &Path, decimal: Option<Decimal>) -> Result<Data> {
    let read = || {
        let mut file = File::open(path).map_err(io_error)?;
        let metadata = file.metadata().map_err(io_error)?;
        if !metadata.is_file() {
            return read_stream(&mut file, decimal);
        }
        check_size(metadata.len())?;
        columns::read(&mut file, decimal)
    };
    read().map_err(|error| error.reworded(|message| format!("{}: {message}", path.display())))
}

/// A stream is held in memory, because a column that turns out to be text is read a second time.
fn read_stream(reader: &mut dyn Read, decimal: Option<Decimal>) -> Result<Data> {
    let mut bytes = Vec::new();
    reader.take(CSV_BYTES + 1).read_to_end(&mut bytes).map_err(io_error)?;
    check_size(bytes.len() as u64)?;
    columns::read(&mut Cursor::new(bytes), decimal)
}

fn check_size(bytes: u64) -> Result<()> {
    if bytes > CSV_BYTES {
        return Err(err!(
            Limit,
            "the file is larger than the limit of {} GiB; save only the columns that the model uses",
            CSV_BYTES >> 30
        ));
    }
    Ok(())
}

fn io_error(error: io::Error) -> Error {
    err!(Io, "cannot read the file: {error}")
}
