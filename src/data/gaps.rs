//! Reading and filling columns that have missing values.

use std::sync::Arc;

use super::column::Column;
use super::convert::Value;
use super::table::{Data, Groups};
use crate::error::{Result, err};

impl Data {
    /// A column's values, with `None` where one is missing.
    ///
    /// ```
    /// let data = rethinking::data::Data::from_csv("age\n40\nNA\n12".as_bytes())?;
    /// assert_eq!(data.optional_numbers("age")?, [Some(40.0), None, Some(12.0)]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such column, or it holds text.
    pub fn optional_numbers(&self, name: &str) -> Result<Vec<Option<f64>>> {
        let values = &self.column(name)?.numbers_or_gaps(name)?.values;
        Ok(values.iter().map(|&value| (!value.is_nan()).then_some(value)).collect())
    }

    /// Each row's [label](Self::labels), with `None` where it is missing.
    ///
    /// # Errors
    /// If there is no such column.
    pub fn optional_labels(&self, name: &str) -> Result<Vec<Option<String>>> {
        let column = self.column(name)?;
        let label = |row| (!column.is_missing(row)).then(|| column.label(row).into_owned());
        Ok((0..column.len()).map(label).collect())
    }

    /// This table with `value` wherever the column `name` has a gap. Text among numbers makes the
    /// column one of labels.
    ///
    /// ```
    /// let data = rethinking::data::Data::from_csv("visits,ref\n2,ad\nNA,NA".as_bytes())?;
    /// let data = data.fill_missing("visits", 0)?.fill_missing("ref", "direct")?;
    /// assert_eq!(data.numbers("visits")?.to_vec(), [2.0, 0.0]);
    /// assert_eq!(data.labels("ref")?, ["ad", "direct"]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such column, or `value` is itself missing.
    pub fn fill_missing(&self, name: &str, value: impl Value) -> Result<Self> {
        let column = self.column(name)?;
        let filling = Column::from([&value]);
        if filling.is_missing(0) {
            let error = err!(InvalidValue, "the value to fill `{name}` with is itself missing");
            return Err(error.naming([name]));
        }
        let Some(name) = self.spelling_of(name).filter(|_| column.missing() > 0) else {
            return Ok(self.clone());
        };
        let source = |row| if column.is_missing(row) { self.rows } else { row };
        let rows: Vec<usize> = (0..self.rows).map(source).collect();
        let mut data = self.with_column(name, column.followed_by(&filling).take(&rows))?;
        // A fact about groups stays one.
        if let Some(Groups { key, table }) = self.beside.keyed.get(name).map(|own| &**own) {
            let filled = Groups { key: key.clone(), table: table.fill_missing(name, value)? };
            Arc::make_mut(&mut data.beside).keyed.insert(name.to_owned(), Arc::new(filled));
        }
        Ok(data)
    }
}
