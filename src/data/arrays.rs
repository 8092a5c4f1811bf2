//! Scalars, vectors and matrices beside the table.

use std::sync::Arc;

use ndarray::{ArrayD, ArrayView, AsArray, Dimension};

use super::convert::Value;
use super::table::{Data, Shaped};
use super::wording::describe;
use crate::error::{Error, Result, err};

/// Finite numbers in a shape: none for a scalar, one size for a vector, two for a matrix.
#[derive(Clone, Debug)]
pub(crate) struct Array {
    pub shape: Vec<usize>,
    /// With the last index moving fastest, so a matrix is row after row.
    pub values: Arc<Vec<f64>>,
}

impl Data {
    /// These data with a named number, which replaces anything of that name. In a formula it is a
    /// constant, and can be the size of a vector.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("y", [1.2, 0.7])])?.with_scalar("noise", 0.5)?;
    /// let model = Model::parse("y ~ dnorm(mu, noise), mu ~ dnorm(0, 1)", &data)?;
    /// assert!(model.to_string().contains("noise <- 0.5"));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is empty.
    pub fn with_scalar(&self, name: &str, value: impl Into<f64>) -> Result<Self> {
        self.with_array(name, &ndarray::arr0(value.into()))
    }

    /// These data with a vector, matrix or larger array, which replaces anything of that name.
    ///
    /// It is not tied to the table's rows, and stays whole when they are filtered. For a matrix with
    /// a row for each of the table's, use [`with_matrix`](Self::with_matrix).
    ///
    /// ```
    /// use rethinking::{data::Data, ndarray::array};
    ///
    /// let visits = Data::from_columns([("island", [1, 2, 2])])?
    ///     .with_array("distance", &array![[0.0, 4.5], [4.5, 0.0]])?;
    /// assert_eq!(visits.array("distance")?.shape(), [2, 2]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the name is empty.
    pub fn with_array<'a, T: Value + 'a, D: Dimension>(
        &self,
        name: &str,
        array: impl AsArray<'a, T, D>,
    ) -> Result<Self> {
        if name.trim().is_empty() {
            return Err(err!(Shape, "an array has an empty name; give it one"));
        }
        let array: ArrayView<T, D> = array.into();
        let shaped = Shaped { shape: array.shape().to_vec(), entries: array.iter().collect() };
        let mut data = self.without(name)?.retain_columns(|other| other != name)?;
        Arc::make_mut(&mut data.beside).arrays.insert(name.to_owned(), shaped);
        Ok(data)
    }

    /// The numbers called `name` in their shape, be they a scalar, a column, a matrix or an array.
    ///
    /// # Errors
    /// If nothing has that name, or it holds text or a missing or infinite value.
    pub fn array(&self, name: &str) -> Result<ArrayD<f64>> {
        let Array { shape, values } = self.find_array(name)?;
        Ok(ArrayD::from_shape_vec(shape, Arc::unwrap_or_clone(values))
            .expect("an array has a value for each entry"))
    }

    /// Whether `name` is a column, a matrix of columns, a scalar or an array.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.shape(name).is_some()
    }

    /// Whether something outside the table is called `name`.
    pub(crate) fn has_beside(&self, name: &str) -> bool {
        let whole = self.beside.whole.as_ref();
        self.beside.arrays.contains_key(name) || whole.is_some_and(|whole| whole.has(name))
    }

    /// The sizes of whatever is called `name`.
    pub(crate) fn shape(&self, name: &str) -> Option<Vec<usize>> {
        if let Some(array) = self.beside.arrays.get(name) {
            Some(array.shape.clone())
        } else if self.find(name).is_some() {
            Some(vec![self.rows])
        } else if self.find(&format!("{name}.1")).is_some() {
            Some(vec![self.rows, self.matrix_width(name).ok()?])
        } else {
            self.beside.whole.as_ref()?.shape(name)
        }
    }

    /// The number called `name`. R has no scalars, and so writes one as a vector of one.
    pub(crate) fn scalar(&self, name: &str) -> Option<f64> {
        let array = self.beside.arrays.get(name).filter(|array| array.shape.len() <= 1)?;
        match array.entries.values()? {
            &[value] => Some(value),
            _ => None,
        }
    }

    /// Whether there is no column but those of scalars.
    pub(crate) fn is_bare(&self) -> bool {
        !self.beside.awaits_rows
            && self
                .names()
                .iter()
                .chain(self.beside.arrays.keys())
                .all(|name| self.scalar(name).is_some())
    }

    /// The finite numbers called `name`, with their shape.
    pub(crate) fn find_array(&self, name: &str) -> Result<Array> {
        if let Some(array) = self.beside.arrays.get(name) {
            return array.numbers(name);
        }
        if self.find(name).is_some() {
            return Ok(Array { shape: vec![self.rows], values: self.numeric(name)?.values });
        }
        if self.find(&format!("{name}.1")).is_some() {
            return self.matrix_as_array(name);
        }
        match &self.beside.whole {
            Some(whole) => whole.find_array(name),
            None => {
                let known: Vec<_> = self.names().iter().chain(self.beside.arrays.keys()).collect();
                Err(Error::unknown("column or array", name, &known))
            }
        }
    }

    fn matrix_as_array(&self, name: &str) -> Result<Array> {
        let width = self.matrix_width(name)?;
        let mut values = vec![0.0; self.rows * width];
        for column in 0..width {
            let numbers = self.numeric(&format!("{name}.{}", column + 1))?;
            for (row, &value) in numbers.values.iter().enumerate() {
                values[row * width + column] = value;
            }
        }
        Ok(Array { shape: vec![self.rows, width], values: Arc::new(values) })
    }
}

impl Shaped {
    /// A scalar counts as one row.
    pub fn rows(&self) -> usize {
        self.shape.first().copied().unwrap_or(1)
    }

    /// Whether it can be columns of a table with these `rows`.
    pub fn fits(&self, rows: usize) -> bool {
        self.rows() == rows && self.shape.len() <= 2 && self.shape.get(1) != Some(&0)
    }

    /// Adds it to a `table` that it fits, as the column `name` or as `name.1`, `name.2`, ...
    pub fn put_in(&self, table: &mut Data, name: &str) -> Result<()> {
        let &[rows, width] = &self.shape[..] else { return table.put(name, self.entries.clone()) };
        (0..width).try_for_each(|column| {
            let places: Vec<_> = (0..rows).map(|row| row * width + column).collect();
            table.put(&format!("{name}.{}", column + 1), self.entries.take(&places))
        })
    }

    fn numbers(&self, name: &str) -> Result<Array> {
        let entries = &self.entries;
        let what = describe(&self.shape);
        if !entries.is_numeric() {
            return Err(
                err!(InvalidValue, "`{name}` is {what} of text, not numbers").naming([name])
            );
        }
        let numbers = entries.numbers_or_gaps(name)?;
        let Some(index) = numbers.first_not_finite() else {
            return Ok(Array { shape: self.shape.clone(), values: Arc::clone(&numbers.values) });
        };
        let entry = self.entry_name(name, index);
        let error = match numbers.values[index] {
            value if value.is_nan() => err!(Missing, "`{entry}` is missing; fill it in"),
            value => err!(InvalidValue, "`{entry}` is {value}, which is not finite; correct it"),
        };
        Err(error.naming([name]))
    }

    /// `m[2,1]`, for the entry of `m` at this `index`.
    fn entry_name(&self, name: &str, mut index: usize) -> String {
        let mut places = Vec::new();
        for size in self.shape.iter().rev() {
            places.insert(0, (index % size + 1).to_string());
            index /= size;
        }
        if places.is_empty() { name.to_owned() } else { format!("{name}[{}]", places.join(",")) }
    }
}
