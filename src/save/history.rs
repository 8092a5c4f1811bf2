//! The record of the fitted rows of a series, which a forecast follows on from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::{Cell, Column, Data};
use crate::error::Result;
use crate::model::Model;

/// Only the columns that the model reads.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedHistory(BTreeMap<String, SavedColumn>);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedColumn {
    Numbers(Vec<Option<f64>>),
    Labels(Vec<Option<String>>),
}

impl SavedHistory {
    pub(super) fn of(model: &Model, data: &Data) -> Self {
        let mut names = model.columns();
        for matrix in model.columns().iter().filter_map(|name| name.strip_suffix(".1")) {
            names.extend(
                (2..=data.matrix_width(matrix).unwrap_or(0)).map(|k| format!("{matrix}.{k}")),
            );
        }
        let saved = |name: String| Some((data.find(&name).map(SavedColumn::of)?, name));
        Self(names.into_iter().filter_map(saved).map(|(column, name)| (name, column)).collect())
    }

    pub(super) fn restore(self) -> Result<Data> {
        Data::from_columns(self.0.into_iter().map(|(name, column)| match column {
            SavedColumn::Numbers(values) => (name, Column::from(values)),
            SavedColumn::Labels(labels) => (name, Column::from(labels)),
        }))
    }
}

impl SavedColumn {
    fn of(column: &Column) -> Self {
        let cells = (0..column.len()).map(|row| column.cell(row));
        let number = |cell| match cell {
            Cell::Missing => Some(None),
            Cell::Number(value) => Some(Some(value)),
            Cell::Integer(value) => Some(Some(value as f64)),
            Cell::Text(_) => None,
        };
        let label = |cell| match cell {
            Cell::Missing => None,
            Cell::Number(value) => Some(value.to_string()),
            Cell::Integer(value) => Some(value.to_string()),
            Cell::Text(text) => Some(text.to_string()),
        };
        let numbers = cells.clone().map(number).collect::<Option<_>>();
        numbers.map_or_else(|| Self::Labels(cells.map(label).collect()), Self::Numbers)
    }
}
