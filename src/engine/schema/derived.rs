//! Columns that arrays call for: positions, entries of the data's arrays, and gaps.

use std::sync::Arc;

use crate::data::{Data, Numbers};
use crate::engine::schema::Schema;
use crate::error::{Result, err, list};
use crate::expr::{Index, number};
use crate::model::{Inputs, Line};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Derived {
    /// Counted from 0.
    Position(Index),
    /// The entries of an array in the data, at these positions.
    Datum(Arc<str>, Vec<Index>),
    /// For a parameter that has a value in each fitted row: the row's position, or if `open` a
    /// negative number for a new row; whether the table gives the value; and that value.
    Latent { name: Arc<str>, open: bool },
    /// A column with some other value in its gaps; 1 in the gaps; and their places among the gaps.
    Gaps(Arc<str>),
    /// 1 in the first row of each group of a column.
    First(Arc<str>),
}

/// Finds the position of each row's label in a column among the levels of another.
pub(super) type Levels<'a> = &'a dyn Fn(&str, &str) -> Result<Numbers>;

impl Derived {
    pub(super) fn width(&self) -> usize {
        match self {
            Self::Latent { .. } | Self::Gaps(_) => 3,
            _ => 1,
        }
    }

    /// The column of the table that it reads, if it must have one.
    pub(super) fn column(&self) -> Option<&str> {
        match self {
            Self::Position(index) => index.column(),
            Self::Datum(_, indexes) => indexes.iter().find_map(Index::column),
            Self::Latent { .. } => None,
            Self::Gaps(column) | Self::First(column) => Some(column),
        }
    }

    pub(super) fn fetch(
        &self,
        schema: &Schema,
        data: &Data,
        levels: Levels,
    ) -> Result<Vec<Numbers>> {
        let reader = Reader { schema, inputs: schema.inputs(), data, levels };
        let columns = match self {
            Self::Position(index) => {
                vec![reader.positions(index)?.into_iter().map(|at| at as f64).collect()]
            }
            Self::Datum(name, indexes) => vec![reader.entries(name, indexes)?],
            Self::Latent { name, open } => reader.latent(name, *open)?.into(),
            Self::Gaps(column) => {
                let mut columns = reader.gaps(column)?.map(Numbers::new);
                // Each state will take the column's place, so its range must hold them all.
                if let Some(states) = schema.spec().outcome(column).and_then(Line::states) {
                    columns[0].min = columns[0].min.min(states[0]);
                    columns[0].max = columns[0].max.max(states[states.len() - 1]);
                }
                return Ok(columns.into());
            }
            Self::First(column) => {
                let factor = data.factor(column)?;
                let mut is_new = vec![true; factor.labels.len()];
                let first = |&code: &u32| f64::from(std::mem::take(&mut is_new[code as usize]));
                vec![factor.codes.iter().map(first).collect()]
            }
        };
        Ok(columns.into_iter().map(Numbers::new).collect())
    }
}

struct Reader<'a> {
    schema: &'a Schema,
    inputs: &'a Inputs,
    data: &'a Data,
    levels: Levels<'a>,
}

impl Reader<'_> {
    /// One position if it is the same everywhere, or else one for each row.
    fn positions(&self, index: &Index) -> Result<Vec<usize>> {
        match index {
            Index::At(position) => Ok(vec![*position]),
            Index::Grid(grid, axis) => Ok(grid.positions(*axis)),
            Index::Row if self.inputs.is_fitted(self.data) => Ok((0..self.inputs.rows).collect()),
            Index::Row => Err(err!(
                UnseenLabel,
                "the model has a vector or matrix that is tied to the {} fitted rows, in their \
                 order, and these are other rows; for new points, write its distances as `dist(x)`",
                self.inputs.rows
            )),
            Index::Level { column, groups } => {
                Ok((self.levels)(column, groups)?.values.iter().map(|&at| at as usize).collect())
            }
            Index::Number { column, len } => {
                let place = |row: usize| format!("column `{column}`, row {}", row + 1);
                from_one(&self.data.numeric(column)?.values, *len, place)
                    .map_err(|error| error.naming([column]))
            }
            Index::Listed { vector, at, groups, len } => {
                let values = self.entries(vector, std::slice::from_ref(at))?;
                let at = self.positions(at)?;
                let place = |k: usize| format!("`{vector}[{}]`", at[k] + 1);
                match groups {
                    Some(groups) => self.among(&values, groups, place),
                    None => from_one(&values, *len, place),
                }
                .map_err(|error| error.naming([vector]))
            }
        }
    }

    /// The position of each of `labels` among the levels of `groups`.
    fn among(
        &self,
        labels: &[f64],
        groups: &str,
        place: impl Fn(usize) -> String,
    ) -> Result<Vec<usize>> {
        let levels = &self.schema.labels[groups];
        let position = |(k, &label): (usize, &f64)| {
            levels.position(&number(label)).ok_or_else(|| {
                let place = place(k);
                let all = list(&levels.all);
                err!(
                    UnseenLabel,
                    "{place}: {label} is not among the levels of `{groups}`, which are {all}"
                )
            })
        };
        labels.iter().enumerate().map(position).collect()
    }

    fn entries(&self, name: &str, indexes: &[Index]) -> Result<Vec<f64>> {
        let array = &self.inputs.arrays[name];
        let each = indexes.iter().map(|index| self.positions(index)).collect::<Result<Vec<_>>>()?;
        let entry = |row: usize| {
            let axes = each.iter().zip(&array.shape);
            array.values[axes.fold(0, |at, (own, len)| at * len + own[row.min(own.len() - 1)])]
        };
        let rows =
            if each.iter().any(Vec::is_empty) { None } else { each.iter().map(Vec::len).max() };
        Ok((0..rows.unwrap_or(0)).map(entry).collect())
    }

    fn latent(&self, name: &str, open: bool) -> Result<[Vec<f64>; 3]> {
        let rows = self.data.rows();
        let zeros = || vec![0.0; rows];
        if self.data.names().iter().any(|own| own == name) {
            return Ok([zeros(), vec![1.0; rows], self.data.numeric(name)?.values.to_vec()]);
        }
        let is_fitted = self.inputs.is_fitted(self.data);
        if !is_fitted && !open {
            let error = err!(
                UnseenLabel,
                "`{name}` has a value for each of the {} fitted rows, and these are other rows; give \
                 them a column `{name}`, or draw it from its prior with `new_groups`",
                self.inputs.rows
            );
            return Err(error.naming([name]));
        }
        let code = |row: usize| if is_fitted { row as f64 } else { -1.0 - row as f64 };
        Ok([(0..rows).map(code).collect(), zeros(), zeros()])
    }

    fn gaps(&self, name: &str) -> Result<[Vec<f64>; 3]> {
        let rows = self.data.rows();
        let is_imputed = self.schema.spec().imputed(name).is_some();
        let (mut values, gaps) = match self.data.find(name) {
            None if !is_imputed => (vec![f64::NAN; rows], (0..rows).collect()),
            _ => {
                let gaps = self.data.column(name)?.gaps();
                let present: Vec<usize> =
                    (0..rows).filter(|row| gaps.binary_search(row).is_err()).collect();
                let mut values = vec![f64::NAN; rows];
                if !present.is_empty() {
                    let numbers = self.schema.spec().numbers(name, &self.data.take(&present))?;
                    present
                        .iter()
                        .zip(numbers.values.iter())
                        .for_each(|(&row, &x)| values[row] = x);
                }
                (values, gaps)
            }
        };
        let is_fitted = rows == self.inputs.rows && self.inputs.gaps.get(name) == Some(&gaps);
        if let Some(&row) = gaps.first().filter(|_| is_imputed && !is_fitted) {
            let error = err!(
                Missing,
                "column `{name}`, row {}: the value is missing, and was imputed only in the fitted \
                 rows; fill it in",
                row + 1
            );
            return Err(error.naming([name]).at_index(row));
        }
        let stand_in = values.iter().copied().find(|x| !x.is_nan()).unwrap_or(1.0);
        let mut missing = vec![0.0; rows];
        let mut places = vec![0.0; rows];
        for (place, &row) in gaps.iter().enumerate() {
            values[row] = stand_in;
            missing[row] = 1.0;
            places[row] = place as f64;
        }
        Ok([values, missing, places])
    }
}

/// The positions, from 0, that `values` from 1 to `len` name.
fn from_one(values: &[f64], len: usize, place: impl Fn(usize) -> String) -> Result<Vec<usize>> {
    let position = |(k, &value): (usize, &f64)| {
        if (1.0..=len as f64).contains(&value) && value.fract() == 0.0 {
            return Ok(value as usize - 1);
        }
        let place = place(k);
        let value = number(value);
        Err(err!(InvalidValue, "{place}: {value} is not a position from 1 to {len}").at_index(k))
    };
    values.iter().enumerate().map(position).collect()
}
