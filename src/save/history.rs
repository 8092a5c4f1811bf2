//! The record of the fitted rows of a series, which a forecast follows on from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::column::SavedColumn;
use crate::data::Data;
use crate::engine::RowHashes;
use crate::error::{Result, err};
use crate::model::Model;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedHistory {
    /// Only those that the model reads.
    columns: BTreeMap<String, SavedColumn>,
    /// The rest, which can tell fitted rows from further ones.
    others: Option<RowHashes>,
}

impl SavedHistory {
    /// `data` that were themselves loaded have their other columns as `unsaved`.
    pub(super) fn of(model: &Model, data: &Data, unsaved: Option<RowHashes>) -> Self {
        let mut names = model.columns();
        for matrix in model.columns().iter().filter_map(|name| name.strip_suffix(".1")) {
            names.extend(
                (2..=data.matrix_width(matrix).unwrap_or(0)).map(|k| format!("{matrix}.{k}")),
            );
        }
        let saved = |name: &String| Some((name.clone(), SavedColumn::of(data.find(name)?)));
        let columns: BTreeMap<String, SavedColumn> = names.iter().filter_map(saved).collect();
        let unread: Vec<String> =
            data.names().iter().filter(|name| !columns.contains_key(*name)).cloned().collect();
        let others = if unread.is_empty() { unsaved } else { RowHashes::of(&unread, data) };
        Self { columns, others }
    }

    pub(super) fn restore(self) -> Result<(Data, Option<RowHashes>)> {
        let columns = self.columns.into_iter().map(|(name, column)| (name, column.restore()));
        let data = Data::from_columns(columns)?;
        let rows = data.rows();
        let hashes = self.others.as_ref().map_or(rows, |others| others.hashes.len());
        if hashes != rows {
            return Err(err!(Format, "the history has {hashes} hashes for {rows} rows"));
        }
        Ok((data, self.others))
    }
}
