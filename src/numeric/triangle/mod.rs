//! A streaming QR factorisation that keeps only R.

mod reflect;
#[cfg(test)]
mod tests;

use self::reflect::Reflect;
use super::dispatch;
use super::scratch::{LINE, to_next_line, with_scratch};

/// The most rows that are copied and reduced together.
const ROWS_AT_ONCE: usize = 512;

/// The upper triangular `R` with `R'R = A'A`, where `A` is every row absorbed so far.
///
/// Householder reflections make it backward stable column by column, whatever the rank. Its
/// diagonal is never negative.
#[derive(Clone, Debug)]
pub(crate) struct Triangle {
    width: usize,
    /// Row-major and square, with zeros below the diagonal.
    r: Vec<f64>,
}

impl Triangle {
    /// The triangle of no rows.
    pub(crate) fn new(width: usize) -> Self {
        Self { width, r: vec![0.0; width * width] }
    }

    pub(crate) fn get(&self, i: usize, j: usize) -> f64 {
        self.r[i * self.width + j]
    }

    /// Takes in `rows` rows, whose column `j` is `block[j * stride..][..rows]`.
    ///
    /// The block may be overwritten. One whose columns are whole cache lines is spared a copy.
    pub(crate) fn absorb(&mut self, block: &mut [f64], stride: usize, rows: usize) {
        let Self { width, ref mut r } = *self;
        let whole_lines = (to_next_line(block) | stride | rows).is_multiple_of(LINE);
        for start in (0..rows).step_by(ROWS_AT_ONCE) {
            let len = ROWS_AT_ONCE.min(rows - start);
            let rows = len.next_multiple_of(LINE);
            with_scratch(width * (rows + 1), |space| {
                let (copy, dots) = space.split_at_mut(width * rows);
                if whole_lines {
                    return dispatch(Reflect { r, dots, block: &mut block[start..], stride, rows });
                }
                for (j, column) in copy.chunks_exact_mut(rows).enumerate() {
                    // Rows of zeros change nothing.
                    column[rows - LINE..].fill(0.0);
                    column[..len].copy_from_slice(&block[j * stride + start..][..len]);
                }
                dispatch(Reflect { r, dots, block: copy, stride: rows, rows });
            });
        }
    }

    /// Takes in all the rows that `other`, of the same width, has absorbed.
    pub(crate) fn merge(&mut self, other: &Triangle) {
        let n = self.width;
        let mut columns: Vec<_> = (0..n * n).map(|at| other.get(at % n, at / n)).collect();
        self.absorb(&mut columns, n, n);
    }
}
