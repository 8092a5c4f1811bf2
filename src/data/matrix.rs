//! Tables from arrays, and the rule that columns `X.1`, `X.2`, ... are the matrix `X`.

use std::sync::Arc;

use ndarray::{ArrayView2, AsArray, Ix2};

use super::convert::Value;
use super::table::Data;
use crate::error::{Result, err};

impl Data {
    /// A table from the columns of a two-dimensional array.
    ///
    /// ```
    /// use rethinking::{data::Data, ndarray::array};
    ///
    /// let data = Data::from_array(["dose", "growth"], &array![[1.0, 2.1], [2.0, 2.9]])?;
    /// assert_eq!(data.numbers("growth")?, array![2.1, 2.9]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless there is one name for each column, none of them empty or repeated.
    pub fn from_array<'a, T: Value + 'a>(
        names: impl IntoIterator<Item = impl AsRef<str>>,
        array: impl AsArray<'a, T, Ix2>,
    ) -> Result<Self> {
        let names: Vec<_> = names.into_iter().collect();
        let array: ArrayView2<T> = array.into();
        let given = names.len();
        let (rows, width) = array.dim();
        if given != width {
            return Err(err!(
                Shape,
                "the array is {rows} x {width}, so it needs {width} names, not {given}"
            ));
        }
        if width == 0 {
            return Ok(Self::with_rows(rows));
        }
        Self::from_columns(names.into_iter().zip(array.columns()))
    }

    /// This table with a matrix, as columns `name.1`, `name.2`, ... It replaces any of that name.
    ///
    /// ```
    /// use rethinking::{data::Data, ndarray::array};
    ///
    /// let data = Data::with_rows(2).with_matrix("X", &array![[1.0, 0.5], [1.0, 0.7]])?;
    /// assert_eq!(data.names(), ["X.1", "X.2"]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the matrix has no columns, or its rows are not as many as the table's.
    pub fn with_matrix<'a, T: Value + 'a>(
        &self,
        name: &str,
        matrix: impl AsArray<'a, T, Ix2>,
    ) -> Result<Self> {
        let matrix: ArrayView2<T> = matrix.into();
        let (rows, width) = matrix.dim();
        if rows != self.rows || width == 0 {
            let error = err!(
                Shape,
                "matrix `{name}` is {rows} x {width}, but it needs the table's {} rows and \
                 at least one column",
                self.rows
            );
            return Err(error.naming([name]));
        }
        let mut data = self.without(name)?;
        for (index, column) in matrix.columns().into_iter().enumerate() {
            data.put(&format!("{name}.{}", index + 1), column.into())?;
        }
        Ok(data)
    }

    /// These data with no matrix or array called `name`.
    pub(super) fn without(&self, name: &str) -> Result<Self> {
        let is_part = |other: &str| split_number(other).is_some_and(|(stem, _)| stem == name);
        let mut data = self.retain_columns(|other| !is_part(other))?;
        Arc::make_mut(&mut data.beside).arrays.remove(name);
        Ok(data)
    }

    /// How many columns `name.1`, `name.2`, ... there are.
    pub(crate) fn matrix_width(&self, name: &str) -> Result<usize> {
        let part = |number: usize| self.find(&format!("{name}.{number}"));
        let width = (1..).take_while(|&number| part(number).is_some()).count();
        let stray = self.columns().find_map(|(other, column)| {
            let (_, number) = split_number(other)?;
            let is_part = || part(number).is_some_and(|part| std::ptr::eq(part, column));
            (!(1..=width).contains(&number) && is_part()).then_some((other, number))
        });
        let error = match stray {
            None if width > 0 => return Ok(width),
            None => err!(
                UnknownName,
                "no matrix is named `{name}`: it needs columns `{name}.1`, `{name}.2` and so on"
            ),
            Some((other, 0)) => {
                err!(Shape, "matrix `{name}` has a column `{other}`; number its columns from 1")
            }
            Some((other, _)) => err!(
                Shape,
                "matrix `{name}` has a column `{other}` but no `{name}.{}`; \
                 number its columns without gaps",
                width + 1
            ),
        };
        Err(error.naming([name]))
    }
}

/// Splits `X.12` into `X` and 12.
fn split_number(name: &str) -> Option<(&str, usize)> {
    let (stem, number) = name.rsplit_once('.')?;
    Some((stem, number.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn width(names: &[&str], matrix: &str) -> Result<usize> {
        Data::from_columns(names.iter().map(|name| (name, [1.0]))).unwrap().matrix_width(matrix)
    }

    #[test]
    fn counts_numbered_columns_in_any_order() {
        assert_eq!(width(&["X.2", "y", "X.1", "x.3", "XX.4", "X.max"], "X"), Ok(2));
        assert_eq!(width(&["BASIS.1", "BASIS.2"], "basis"), Ok(2));
    }

    #[test]
    fn refuses_what_would_leave_a_column_out() {
        let message = |names| width(names, "X").unwrap_err().to_string();
        assert!(message(&["X.1", "X.3"]).contains("`X.3` but no `X.2`"));
        assert!(message(&["X.0", "X.1"]).contains("from 1"));
        assert!(message(&["X"]).contains("no matrix is named `X`"));
    }
}
