//! Draws as CSV.

use super::sample::Draws;
use crate::data::CsvWriter;
use crate::error::Result;
use crate::file::Destination;

impl Draws {
    /// Writes CSV that R and pandas read: a column for each quantity, and for Markov chains first
    /// `.chain` and `.iteration`, counted from 1. It goes to a path, where it never leaves half a
    /// file, or to `&mut` any writer.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
    /// let post = nuts(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data, 42)?;
    /// let mut csv = Vec::new();
    /// post.write_csv(&mut csv)?;
    /// assert_eq!(Data::from_csv(&csv[..])?.names(), [".chain", ".iteration", "p"]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file cannot be written, or the writer fails.
    pub fn write_csv(&self, destination: impl Destination) -> Result<()> {
        let length = self.chains().map(|chains| self.count() / chains);
        let counters = length.iter().flat_map(|_| [".chain", ".iteration"]);
        let (names, columns): (Vec<_>, Vec<_>) = self.quantities().unzip();
        CsvWriter::write_to(destination, |out| {
            out.header(counters.chain(names))?;
            for draw in 0..self.count() {
                if let Some(length) = length {
                    out.number((draw / length + 1) as f64)?;
                    out.number((draw % length + 1) as f64)?;
                }
                columns.iter().try_for_each(|values| out.number(values[draw]))?;
                out.end_row()?;
            }
            Ok(())
        })
    }
}
