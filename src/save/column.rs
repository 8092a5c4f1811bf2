//! The record of a column of the fitted data.

use serde::{Deserialize, Serialize};

use super::fields::Extended;
use crate::data::Column;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SavedColumn {
    Numbers {
        values: Vec<Option<Extended>>,
        /// The rows whose label is more than their value, as `007` is, each with that label.
        spellings: Vec<(usize, String)>,
    },
    Labels(Vec<Option<String>>),
}

impl SavedColumn {
    pub(super) fn of(column: &Column) -> Self {
        let Some(values) = column.values() else {
            let label = |row| (!column.is_missing(row)).then(|| column.label(row).into_owned());
            return Self::Labels((0..column.len()).map(label).collect());
        };
        Self::Numbers {
            values: values.iter().map(|&x| (!x.is_nan()).then_some(Extended(x))).collect(),
            spellings: column.spellings().map(|(row, label)| (row, label.to_owned())).collect(),
        }
    }

    pub(super) fn restore(self) -> Column {
        match self {
            Self::Labels(labels) => labels.into(),
            Self::Numbers { values, spellings } => Column::spelt(
                values.into_iter().map(|value| value.map_or(f64::NAN, |x| x.0)).collect(),
                &spellings.into_iter().collect(),
            ),
        }
    }
}
