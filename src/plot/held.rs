//! The values at which a regression figure holds the predictors that it does not vary.

use super::source::drawable;
use crate::data::{Column, Data};
use crate::error::{Error, Result, err, list};
use crate::expr::number;
use crate::predict::{ColumnUse, Predictor};
use crate::summary::table::Digits;

/// A number with at most this many characters is shown exactly.
const EXACT_WIDTH: usize = 8;

/// The columns that a prediction reads from some data. Two spellings may name one column.
pub(super) struct Predictors<'a> {
    columns: Vec<ColumnUse>,
    data: &'a Data,
}

impl<'a> Predictors<'a> {
    pub fn of(predictor: &Predictor, data: &'a Data) -> Self {
        Self { columns: predictor.columns(), data }
    }

    /// The model's uses of the column `name`, of which there is at least one.
    fn uses(&self, name: &str) -> Result<Vec<&ColumnUse>> {
        self.data.column(name)?;
        let uses: Vec<_> =
            self.columns.iter().filter(|own| self.data.is_same_column(&own.name, name)).collect();
        if uses.is_empty() {
            let names: Vec<_> = self.columns.iter().map(|column| &column.name).collect();
            let has = if names.is_empty() { "none".to_owned() } else { list(&names) };
            let error =
                err!(UnknownName, "`{name}` is not a predictor of this outcome, which has {has}");
            return Err(error.naming([name]));
        }
        Ok(uses)
    }

    /// Whether the predictor `name` may take any number, and not only its groups.
    pub fn is_number(&self, name: &str) -> Result<bool> {
        let as_groups = self.uses(name)?.iter().any(|own| own.as_groups);
        Ok(!as_groups && self.data.column(name)?.is_numeric())
    }

    /// `row` with `value` for the predictor `name`.
    pub fn set(&self, row: &Data, name: &str, value: &Column) -> Result<Data> {
        self.uses(name)?.iter().try_fold(row.clone(), |row, own| row.with_column(&own.name, value))
    }

    /// A table of one row with every predictor but `x` and `by`, and "name = value" for each.
    /// `chosen` are the user's own values.
    pub fn hold(
        &self,
        x: &str,
        by: Option<&str>,
        chosen: &[(String, String)],
    ) -> Result<(Data, Vec<String>)> {
        if by.is_some_and(|by| self.data.is_same_column(by, x)) {
            return Err(err!(Setting, "`{x}` is on the axis; draw lines `by` another predictor")
                .naming([x]));
        }
        let is_varied = |name: &str| {
            self.data.is_same_column(name, x)
                || by.is_some_and(|by| self.data.is_same_column(name, by))
        };
        let others: Vec<_> = self.columns.iter().filter(|own| !is_varied(&own.name)).collect();
        let names: Vec<_> = others.iter().map(|own| &own.name).collect();
        for (name, _) in chosen {
            if !names.iter().any(|other| self.data.is_same_column(name, other)) {
                return Err(Error::unknown("other predictor", name, &names));
            }
        }
        let mut row = Data::with_rows(1);
        let mut notes = Vec::new();
        for other in others {
            let given =
                chosen.iter().rfind(|(name, _)| self.data.is_same_column(name, &other.name));
            let (column, shown) = self.value(other, given.map(|(_, value)| value.as_str()))?;
            row = row.with_column(&other.name, column)?;
            notes.push(format!("{} = {shown}", other.name));
        }
        Ok((row, notes))
    }

    /// The value to hold a column at, and how to show it.
    fn value(&self, column: &ColumnUse, given: Option<&str>) -> Result<(Column, String)> {
        let name = &column.name;
        if !(column.as_numbers && self.data.column(name)?.is_numeric()) {
            let label =
                given.map_or_else(|| commonest(self.data, name), |label| Ok(label.into()))?;
            return Ok((Column::from([&label]), label));
        }
        let value = match given {
            None => median(self.data, name)?,
            Some(text) => text.parse().map_err(|_| {
                err!(Setting, "`{name}` is held at `{text}`, but the model needs a number")
                    .naming([name])
            })?,
        };
        let exact = Some(number(value)).filter(|text| text.len() <= EXACT_WIDTH);
        Ok((Column::from([value]), exact.unwrap_or_else(|| Digits::default().format(value))))
    }
}

/// The lower median, which is one of the values, so a count stays a count.
fn median(data: &Data, name: &str) -> Result<f64> {
    let mut values = data.numbers(name)?.to_vec();
    drawable(name, &values)?;
    Ok(*values.select_nth_unstable_by((data.rows() - 1) / 2, f64::total_cmp).1)
}

/// The label with the most rows, or the first of those that tie.
fn commonest(data: &Data, name: &str) -> Result<String> {
    let factor = data.factor(name)?;
    let mut counts = vec![0usize; factor.labels.len()];
    factor.codes.iter().for_each(|&code| counts[code as usize] += 1);
    let best = (0..counts.len()).rev().max_by_key(|&code| counts[code]).unwrap_or(0);
    factor.labels.get(best).cloned().ok_or_else(|| err!(Shape, "`{name}` has no values to plot"))
}
