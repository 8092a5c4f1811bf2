//! Enough about the fitted rows to tell other rows from them, and too little to give them back.

use std::collections::BTreeMap;

use crate::data::Data;
use crate::model::Model;
use crate::random;

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Fingerprint {
    pub(crate) rows: usize,
    /// For each column of numbers that the model reads, a sum that does not depend on their order.
    checksums: BTreeMap<String, u32>,
}

impl Fingerprint {
    pub(in crate::engine) fn of(model: &Model, data: &Data) -> Self {
        let with_checksum = |name: String| Some((name.clone(), data.find(&name)?.checksum()?));
        let checksums = model.columns().into_iter().filter_map(with_checksum).collect();
        Self { rows: data.rows(), checksums }
    }

    /// Whether `data` may be the fitted rows, in any order.
    pub(crate) fn matches(&self, data: &Data) -> bool {
        let agrees = |(name, fitted): (&String, &u32)| {
            data.find(name).and_then(|column| column.checksum()).is_none_or(|own| own == *fitted)
        };
        self.rows == data.rows() && self.checksums.iter().all(agrees)
    }
}

/// A hash of each row over some columns together, such as dates that a saved file leaves out.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct RowHashes {
    pub(crate) columns: Vec<String>,
    pub(crate) hashes: Vec<u32>,
}

impl RowHashes {
    /// There are none unless `data` has all the `columns`.
    pub(crate) fn of(columns: &[String], data: &Data) -> Option<Self> {
        let mut keys = vec![0; data.rows()];
        for name in columns {
            random::absorb(&mut keys, data.find(name)?.keys());
        }
        let hashes = keys.into_iter().map(|key| key as u32).collect();
        Some(Self { columns: columns.to_vec(), hashes })
    }
}
