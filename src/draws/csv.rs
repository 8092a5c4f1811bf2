//! Draws as CSV.

use super::sample::Draws;
use crate::data::write_csv;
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
        let mut counters: Vec<(&str, Vec<f64>)> = Vec::new();
        if let Some(chains) = self.chains() {
            let length = self.count() / chains;
            let chain = (0..self.count()).map(|k| (k / length + 1) as f64);
            let iteration = (0..self.count()).map(|k| (k % length + 1) as f64);
            counters = vec![(".chain", chain.collect()), (".iteration", iteration.collect())];
        }
        let counters = counters.iter().map(|(name, values)| (*name, &values[..]));
        let (names, columns): (Vec<_>, Vec<_>) = counters.chain(self.quantities()).unzip();
        destination.receive(|writer| write_csv(writer, &names, &columns))
    }
}
