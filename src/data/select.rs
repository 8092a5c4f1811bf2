//! Choosing rows.

use std::sync::Arc;

use super::table::Data;
use crate::error::{Result, err};
use crate::random;

impl Data {
    /// The rows whose number in column `name` passes `keep`.
    ///
    /// ```
    /// let people = rethinking::data::Data::from_columns([("age", [63, 12, 35])])?;
    /// assert_eq!(people.filter("age", |age| age >= 18.0)?.rows(), 2);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`numbers`](Self::numbers): a row with a missing value is neither kept nor dropped.
    pub fn filter(&self, name: &str, mut keep: impl FnMut(f64) -> bool) -> Result<Self> {
        let values = self.numbers(name)?;
        Ok(self.retain(|row| keep(values[row])))
    }

    /// The rows whose [label](Self::labels) in column `name` passes `keep`.
    ///
    /// ```
    /// let trees = rethinking::data::Data::from_columns([("species", ["oak", "ash", "oak"])])?;
    /// assert_eq!(trees.filter_labels("species", |species| species == "oak")?.rows(), 2);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`labels`](Self::labels).
    pub fn filter_labels(&self, name: &str, mut keep: impl FnMut(&str) -> bool) -> Result<Self> {
        let labels = self.labels(name)?;
        Ok(self.retain(|row| keep(labels[row])))
    }

    /// The rows that have a value in each of the named columns. Pass [`names`](Self::names) for all.
    ///
    /// ```
    /// let data = rethinking::data::Data::from_csv("dose,growth\n1,NA\nNA,2.9\n3,4.2\n".as_bytes())?;
    /// assert_eq!(data.drop_incomplete(["dose"])?.rows(), 2);
    /// assert_eq!(data.drop_incomplete(data.names())?.rows(), 1);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a name finds no column.
    pub fn drop_incomplete(
        &self,
        names: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        let columns: Vec<_> =
            names.into_iter().map(|name| self.column(name.as_ref())).collect::<Result<_>>()?;
        if columns.is_empty() {
            return Ok(self.clone());
        }
        Ok(self.retain(|row| !columns.iter().any(|column| column.is_missing(row))))
    }

    /// `count` rows drawn at random without replacement, in random order.
    ///
    /// ```
    /// let people = rethinking::data::Data::from_columns([("age", [63, 12, 35, 41])])?;
    /// assert_eq!(people.sample_rows(3, 42)?.rows(), 3);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the table has fewer rows than that.
    pub fn sample_rows(&self, count: usize, seed: u64) -> Result<Self> {
        if count > self.rows {
            return Err(err!(
                Setting,
                "cannot draw {count} rows without replacement from a table of {}; \
                 ask for no more than it has",
                self.rows
            ));
        }
        if self.columns.is_empty() {
            return Ok(Self { rows: count, ..self.clone() });
        }
        let mut rng = random::stream(seed, "sample_rows", 0);
        Ok(self.take(&rand::seq::index::sample(&mut rng, self.rows, count).into_vec()))
    }

    fn retain(&self, mut keep: impl FnMut(usize) -> bool) -> Self {
        let rows: Vec<usize> = (0..self.rows).filter(|&row| keep(row)).collect();
        if rows.len() == self.rows { self.clone() } else { self.take(&rows) }
    }

    /// The table of the given rows, in that order.
    pub(crate) fn take(&self, rows: &[usize]) -> Self {
        let columns = self.columns.map(|column| column.take(rows));
        Self { rows: rows.len(), columns: Arc::new(columns), ..self.clone() }
    }
}
