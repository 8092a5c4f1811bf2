//! Names in order, which can be looked up.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::error::{Error, Result, err, list};

#[derive(Clone, Debug, Default)]
pub(crate) struct Names {
    pub(crate) all: Vec<String>,
    positions: OnceLock<FxHashMap<String, usize>>,
}

impl Names {
    pub(crate) fn new(all: Vec<String>) -> Self {
        Self { all, positions: OnceLock::new() }
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        if self.len() <= 16 {
            return self.all.iter().position(|other| other == name);
        }
        self.positions
            .get_or_init(|| self.all.iter().cloned().zip(0..).collect())
            .get(name)
            .copied()
    }

    /// A name that occurs twice.
    pub(crate) fn repeated(&self) -> Option<&String> {
        self.all
            .iter()
            .enumerate()
            .find(|&(at, name)| self.position(name) != Some(at))
            .map(|(_, name)| name)
    }

    /// The positions of `vector[...]`.
    pub(crate) fn entries(&self, vector: &str) -> Vec<usize> {
        let is_entry =
            |name: &str| name.strip_prefix(vector).is_some_and(|rest| rest.starts_with('['));
        (0..self.len()).filter(|&at| is_entry(&self.all[at])).collect()
    }

    /// The position of a parameter, or an error that says what was probably meant.
    pub(crate) fn find(&self, name: &str) -> Result<usize> {
        self.position(name).ok_or_else(|| {
            let vector = name.split_once('[').map_or(name, |(vector, _)| vector);
            match &self.pick(self.entries(vector))[..] {
                [] => Error::unknown("parameter", name, &self.all),
                entries => err!(
                    UnknownName,
                    "`{name}` is not one entry of the vector `{vector}`, which has {}",
                    list(entries)
                )
                .naming([name]),
            }
        })
    }

    pub(crate) fn pick(&self, positions: impl IntoIterator<Item = usize>) -> Vec<&str> {
        positions.into_iter().map(|at| &self.all[at][..]).collect()
    }
}
