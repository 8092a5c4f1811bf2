//! The record of a precision matrix.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::arrange::Arrange;
use crate::error::{Result, err};
use crate::numeric::{Pattern, Precision};

/// The matrix on the pattern that it was factorised on, so that the factor comes out the same to the
/// last bit.
#[derive(Serialize, Deserialize)]
#[serde(rename = "Precision")]
pub(super) struct SavedPrecision<'a> {
    /// From version 2, the columns of each row, up to the diagonal; none if the matrix is dense.
    /// In version 1, blocks of indices that are not joined to each other.
    #[serde(alias = "blocks")]
    pattern: Vec<Vec<usize>>,
    values: Cow<'a, [f64]>,
}

impl<'a> SavedPrecision<'a> {
    pub(super) fn of(matrix: &'a Precision) -> Self {
        let n = matrix.len();
        let mut rows = Vec::new();
        if matrix.values.len() < n * (n + 1) / 2 {
            rows.resize(n, Vec::new());
            matrix.pattern.entries().for_each(|[i, j]| rows[i as usize].push(j as usize));
        }
        Self { pattern: rows, values: matrix.values[..].into() }
    }

    pub(super) fn restore(self, n: usize, version: u64) -> Result<Precision> {
        if let Some(index) = self.pattern.iter().flatten().find(|&&index| index >= n) {
            return Err(err!(
                Format,
                "the precision has the index {index} out of range for {n} parameters"
            ));
        }
        if self.pattern.is_empty() {
            self.check_count(n * (n + 1) / 2)?;
            let pattern = Arc::new(Pattern::dense(n));
            return Ok(Precision { pattern, values: self.values.into_owned() });
        }
        let entries = if version == 1 { self.entries_of_blocks(n)? } else { self.entries(n)? };
        let pattern = Pattern::sparse(n, entries.iter().map(|pair| pair.map(|at| at as u32)));
        let mut matrix = Precision::zeros(Arc::new(pattern));
        for ([i, j], &value) in entries.into_iter().zip(&*self.values) {
            matrix.values[matrix.pattern.slot(i, j).expect("the pattern has each entry")] = value;
        }
        Ok(matrix)
    }

    /// The row and column of each value.
    fn entries(&self, n: usize) -> Result<Vec<[usize; 2]>> {
        let rows = || self.pattern.iter().enumerate();
        let is_lower = |(i, row): (usize, &Vec<usize>)| {
            row.is_sorted_by(|a, b| a < b) && row.last() == Some(&i)
        };
        if self.pattern.len() != n || !rows().all(is_lower) {
            return Err(err!(Format, "the precision needs {n} rows, each rising to the diagonal"));
        }
        self.check_count(self.pattern.iter().map(Vec::len).sum())?;
        Ok(rows().flat_map(|(i, row)| row.iter().map(move |&j| [i, j])).collect())
    }

    /// The same for version 1: the lower triangle of each block, longest first, and then the whole
    /// rows of the indices in no block.
    fn entries_of_blocks(&self, n: usize) -> Result<Vec<[usize; 2]>> {
        let mut blocks: Vec<&Vec<usize>> = self.pattern.iter().collect();
        blocks.arrange_by_key(|block| std::cmp::Reverse(block.len()));
        let mut in_block = vec![false; n];
        let mut order = Vec::new();
        // For each row in that order, where in it the row's columns start.
        let mut firsts = Vec::new();
        for block in blocks {
            firsts.extend(std::iter::repeat_n(order.len(), block.len()));
            for &index in block {
                if std::mem::replace(&mut in_block[index], true) {
                    return Err(err!(Format, "the precision has the index {index} twice"));
                }
                order.push(index);
            }
        }
        order.extend((0..n).filter(|&index| !in_block[index]));
        firsts.resize(n, 0);
        let rows = || firsts.iter().enumerate().map(|(k, &first)| (order[k], &order[first..=k]));
        self.check_count(rows().map(|(_, columns)| columns.len()).sum())?;
        Ok(rows().flat_map(|(i, columns)| columns.iter().map(move |&j| [i, j])).collect())
    }

    fn check_count(&self, needed: usize) -> Result<()> {
        let found = self.values.len();
        if found != needed {
            return Err(err!(Format, "the precision has {found} values, but needs {needed}"));
        }
        Ok(())
    }
}
