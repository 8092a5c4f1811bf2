//! Symmetric matrices that are block-diagonal with a dense border, and their Cholesky factors.
//!
//! Callers use their own *indices*. Inside, rows are known by *position* in the order of
//! elimination: the blocks from largest to smallest, then the border.

mod factor;
mod lower;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use factor::Factor;

/// Which entries of a symmetric matrix may be other than zero, and where each is kept.
#[derive(Clone, Debug)]
pub(crate) struct Shape {
    /// The index at each position.
    order: Vec<usize>,
    /// The position of each index.
    positions: Vec<usize>,
    /// The positions of each block.
    blocks: Vec<Range<usize>>,
    /// The slots of each position's row, which ends on the diagonal.
    rows: Vec<Range<usize>>,
}

impl Shape {
    /// Each of `blocks` lists its indices, and no two share one. The rest of `0..n` is the border.
    pub(crate) fn new(n: usize, blocks: &[Vec<usize>]) -> Shape {
        let mut sorted: Vec<_> = blocks.iter().filter(|block| !block.is_empty()).collect();
        sorted.sort_by_key(|block| Reverse(block.len()));
        let (mut order, mut blocks, mut in_border) = (Vec::new(), Vec::new(), vec![true; n]);
        for block in sorted {
            blocks.push(order.len()..order.len() + block.len());
            order.extend_from_slice(block);
            block.iter().for_each(|&i| in_border[i] = false);
        }
        let border = order.len()..n;
        order.extend((0..n).filter(|&i| in_border[i]));
        assert_eq!(order.len(), n, "blocks share an index");

        let mut positions = vec![0; n];
        order.iter().enumerate().for_each(|(position, &i)| positions[i] = position);
        let lengths = blocks.iter().flat_map(|block| 1..=block.len()).chain(border.map(|p| p + 1));
        let rows = lengths.scan(0, |end, len| {
            *end += len;
            Some(*end - len..*end)
        });
        Shape { order, positions, rows: rows.collect(), blocks }
    }

    /// The indices of each block, from which [`new`](Self::new) makes this same shape.
    #[cfg(feature = "serde")]
    pub(crate) fn blocks(&self) -> Vec<Vec<usize>> {
        self.blocks.iter().map(|block| self.order[block.clone()].to_vec()).collect()
    }

    /// The number of rows.
    pub(crate) fn len(&self) -> usize {
        self.order.len()
    }

    /// The number of slots.
    pub(crate) fn storage(&self) -> usize {
        self.rows.last().map_or(0, |row| row.end)
    }

    /// Where the entry `(i, j)`, which is also `(j, i)`, is kept, unless it joins two blocks.
    #[inline]
    pub(crate) fn slot(&self, i: usize, j: usize) -> Option<usize> {
        let (p, q) = (self.positions[i], self.positions[j]);
        self.rows[p.max(q)].clone().nth_back(p.abs_diff(q))
    }

    /// The positions of the border.
    fn border(&self) -> Range<usize> {
        self.blocks.last().map_or(0, |block| block.end)..self.len()
    }
}

/// A symmetric matrix of some [`Shape`].
#[derive(Clone, Debug)]
pub(crate) struct Arrow {
    pub(crate) shape: Arc<Shape>,
    /// One for each slot.
    pub(crate) values: Vec<f64>,
}

impl Arrow {
    pub(crate) fn zeros(shape: Arc<Shape>) -> Arrow {
        Arrow { values: vec![0.0; shape.storage()], shape }
    }

    pub(crate) fn get(&self, i: usize, j: usize) -> f64 {
        self.shape.slot(i, j).map_or(0.0, |slot| self.values[slot])
    }

    /// Visits each slot once, as `(i, j)` or as `(j, i)`.
    pub(crate) fn for_each_mut(&mut self, mut visit: impl FnMut(usize, usize, &mut f64)) {
        let Shape { order, rows, .. } = &*self.shape;
        for (p, row) in rows.iter().enumerate() {
            for (value, &j) in self.values[row.clone()].iter_mut().zip(&order[p + 1 - row.len()..])
            {
                visit(order[p], j, value);
            }
        }
    }

    /// The Cholesky factor of `self + diag(ridge)`, if that is positive definite and finite.
    pub(crate) fn factor(&self, ridge: &[f64]) -> Option<Factor> {
        Factor::new(self, ridge)
    }

    /// The stored part of the row at `position`.
    fn row(&self, position: usize) -> &[f64] {
        &self.values[self.shape.rows[position].clone()]
    }
}
