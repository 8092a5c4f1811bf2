//! The Cholesky factor of an arrow, which has the same shape, as does its inverse:
//!
//! ```text
//! L = | D  0 |        L^-1 = |  D^-1           0    |
//!     | C  E |               | -E^-1 C D^-1    E^-1 |
//! ```
//!
//! Keeping the inverse turns each solve into a product, with no divisions or chains to wait for.

use std::ops::Range;
use std::sync::Arc;

use pulp::{Simd, WithSimd};

use super::lower::Lower;
use super::{Arrow, Shape};
use crate::numeric::{block, dispatch, linalg};

/// The `L` in `A = L L'`, triangular once the blocks are put first. Vectors are in index order.
#[derive(Clone, Debug)]
pub(crate) struct Factor {
    shape: Arc<Shape>,
    lower: Lower,
    inverse: Lower,
}

impl Factor {
    pub(super) fn new(a: &Arrow, ridge: &[f64]) -> Option<Self> {
        let (lower, inverse) = (Lower::zeros(&a.shape), Lower::zeros(&a.shape));
        let mut factor = Self { shape: Arc::clone(&a.shape), lower, inverse };
        let mut square = Vec::new();
        for block in &a.shape.blocks {
            diagonal_block(a, ridge, block, &mut square);
            factor.eliminate_block(a, block, &mut square)?;
        }
        diagonal_block(a, ridge, &a.shape.border(), &mut square);
        factor.eliminate_border(&mut square)?;
        Some(factor)
    }

    /// Fills the columns of `block`, leaving `C D^-1` in the border of the inverse for now.
    fn eliminate_block(&mut self, a: &Arrow, block: &Range<usize>, d: &mut [f64]) -> Option<()> {
        let size = block.len();
        linalg::cholesky(d, size).then_some(())?;
        let inverse = linalg::lower_inverse(d, size);
        self.lower.set_block(block, d);
        self.inverse.set_block(block, &inverse);
        for (i, position) in self.shape.border().enumerate() {
            let c = &mut self.lower.row_mut(i)[block.clone()];
            c.copy_from_slice(&a.row(position)[block.clone()]);
            linalg::solve_lower(d, size, c);
            for (j, entry) in self.inverse.row_mut(i)[block.clone()].iter_mut().enumerate() {
                *entry = (j..size).map(|k| c[k] * inverse[k * size + j]).sum();
            }
        }
        Some(())
    }

    fn eliminate_border(&mut self, e: &mut [f64]) -> Option<()> {
        let border = self.shape.border();
        let (start, size) = (border.start, border.len());
        if start > 0 {
            let c: Vec<_> = (0..size).map(|i| &self.lower.row(i)[..start]).collect();
            dispatch(Downdate { corner: e, c: &c, len: start });
        }
        linalg::cholesky(e, size).then_some(())?;
        let inverse = linalg::lower_inverse(e, size);
        let mut mixed = vec![0.0; start];
        // From the bottom up, because each row is a mixture of those above it.
        for i in (0..size).rev() {
            let coefs = &inverse[i * size..][..=i];
            if start > 0 {
                let rows: Vec<_> = (0..=i).map(|k| self.inverse.row(k)).collect();
                dispatch(Mix { out: &mut mixed, coefs, rows: &rows });
            }
            let (left, right) = self.inverse.row_mut(i).split_at_mut(start);
            left.iter_mut().zip(&mixed).for_each(|(entry, mixed)| *entry = -mixed);
            right.copy_from_slice(coefs);
            self.lower.row_mut(i)[start..].copy_from_slice(&e[i * size..][..=i]);
        }
        Some(())
    }

    /// `x = A^-1 x`.
    pub(crate) fn solve(&self, x: &mut [f64]) {
        self.whiten_gradient(x);
        self.unwhiten(x);
    }

    /// `x = L'^-1 x`, which turns white noise into a draw with covariance `A^-1`.
    pub(crate) fn unwhiten(&self, x: &mut [f64]) {
        self.inverse.multiply::<true>(&self.shape, x);
    }

    /// `x = L^-1 x`, the transpose of [`Self::unwhiten`].
    pub(crate) fn whiten_gradient(&self, x: &mut [f64]) {
        self.inverse.multiply::<false>(&self.shape, x);
    }

    /// `x = L' x`, the inverse of [`Self::unwhiten`].
    pub(crate) fn whiten(&self, x: &mut [f64]) {
        self.lower.multiply::<true>(&self.shape, x);
    }

    /// The diagonal entry of `L` for index `i`.
    pub(crate) fn pivot(&self, i: usize) -> f64 {
        self.lower.diagonal(self.shape.positions[i])
    }

    /// The logarithm of the determinant of `A`.
    pub(crate) fn ln_det(&self) -> f64 {
        2.0 * (0..self.shape.len()).map(|p| self.lower.diagonal(p).ln()).sum::<f64>()
    }

    /// The whole of `A^-1`, exactly symmetric.
    pub(crate) fn inverse(&self) -> Vec<f64> {
        let n = self.shape.len();
        let mut dense = vec![0.0; n * n];
        if self.shape.blocks.is_empty() {
            (0..n).for_each(|i| dense[i * n..][..=i].copy_from_slice(self.lower.row(i)));
            return linalg::cholesky_inverse(&dense, n);
        }
        for (i, row) in dense.chunks_exact_mut(n).enumerate() {
            row[i] = 1.0;
            self.solve(row);
        }
        linalg::mirror_lower(&mut dense, n);
        dense
    }
}

/// Makes `square` the lower triangle of `a + diag(ridge)` at `positions`.
fn diagonal_block(a: &Arrow, ridge: &[f64], positions: &Range<usize>, square: &mut Vec<f64>) {
    let size = positions.len();
    square.resize(size * size, 0.0);
    for (i, position) in positions.clone().enumerate() {
        let row = a.row(position);
        square[i * size..][..=i].copy_from_slice(&row[row.len() - 1 - i..]);
        square[i * size + i] += ridge[a.shape.order[position]];
    }
}

/// `corner -= C C'` in the lower triangle, where the rows of `C` are `len` long.
struct Downdate<'a> {
    corner: &'a mut [f64],
    c: &'a [&'a [f64]],
    len: usize,
}

impl WithSimd for Downdate<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let weights = &[-1.0; 256];
        for start in (0..self.len).step_by(weights.len()) {
            let part = start..self.len.min(start + weights.len());
            block::gram(simd, self.corner, &weights[..part.len()], self.c, None, part);
        }
    }
}

/// `out = sum(coefs[k] rows[k])`.
struct Mix<'a> {
    out: &'a mut [f64],
    coefs: &'a [f64],
    rows: &'a [&'a [f64]],
}

impl WithSimd for Mix<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        block::combine(simd, self.out, 0.0, self.coefs, self.rows, 0..self.out.len());
    }
}
