//! The record of what a model's arrays keep of the data.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::column::SavedColumn;
use crate::data::{Array, Column, Data};
use crate::error::{Result, err};
use crate::limits;
use crate::model::Inputs;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedInputs {
    rows: usize,
    levels: BTreeMap<String, Vec<String>>,
    widths: BTreeMap<String, usize>,
    arrays: BTreeMap<String, SavedArray>,
    columns: BTreeMap<String, SavedColumn>,
    gaps: BTreeMap<String, Vec<usize>>,
    keys: BTreeMap<String, String>,
    is_prior: bool,
    digests: BTreeMap<String, u32>,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedArray {
    shape: Vec<usize>,
    values: Vec<f64>,
}

impl SavedInputs {
    pub(super) fn of(inputs: &Inputs) -> Self {
        let Inputs { rows, levels, widths, arrays, table, gaps, keys, is_prior, digests } =
            inputs.clone();
        let array =
            |(name, Array { shape, values })| (name, SavedArray { shape, values: values.to_vec() });
        let column = |(name, column): (&str, &Column)| (name.to_owned(), SavedColumn::of(column));
        let arrays = arrays.into_iter().map(array).collect();
        let columns = table.columns().map(column).collect();
        Self { rows, levels, widths, arrays, columns, gaps, keys, is_prior, digests }
    }

    pub(super) fn restore(self) -> Result<Inputs> {
        let Self { rows, levels, widths, arrays, columns, gaps, keys, is_prior, digests } = self;
        limits::check_rows(rows)?;
        let wrong = |name: &str| {
            err!(Format, "the record of `{name}` does not fit its size").naming([name])
        };
        let mut table = Data::with_rows(rows);
        for (name, column) in columns {
            table = table.with_column(&name, column.restore())?;
        }
        for (name, own) in &gaps {
            if own.last().is_none_or(|&last| last >= rows) || !own.is_sorted_by(|a, b| a < b) {
                return Err(wrong(name));
            }
        }
        if let Some((name, _)) =
            widths.iter().find(|(_, width)| !(1..=limits::CSV_COLUMNS).contains(width))
        {
            return Err(wrong(name));
        }
        let array = |(name, SavedArray { shape, values }): (String, SavedArray)| {
            let len = shape.iter().try_fold(1_usize, |len, &side| len.checked_mul(side));
            let fits = widths.get(&name).is_none_or(|&width| shape == [rows, width]);
            if len != Some(values.len()) || values.is_empty() || !fits {
                return Err(wrong(&name));
            }
            Ok((name, Array { shape, values: Arc::new(values) }))
        };
        let arrays = arrays.into_iter().map(array).collect::<Result<_>>()?;
        Ok(Inputs { rows, levels, widths, arrays, table, gaps, keys, is_prior, digests })
    }
}
