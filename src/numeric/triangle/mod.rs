//! A streaming QR factorisation that keeps only R.

mod reflect;
mod shortcut;
#[cfg(test)]
mod tests;

use self::reflect::Reflect;
use self::shortcut::{Shortcut, transposed};
use super::block::Ahead;
use super::dispatch;
use super::scratch::{LINE, to_next_line, with_scratch};

/// The most rows that are copied and reduced together.
const ROWS_AT_ONCE: usize = 256;

/// The upper triangular `R` with `R'R = A'A`, where `A` is every row absorbed so far.
///
/// Householder reflections make it backward stable column by column, whatever the rank. Once the
/// rows have shown the columns to be far from dependent, a [`Shortcut`] takes over for as long as
/// that stays certain. The diagonal is never negative.
#[derive(Clone, Debug)]
pub(crate) struct Triangle {
    width: usize,
    /// Row-major and square, with zeros below the diagonal. Out of date while there is a shortcut.
    r: Vec<f64>,
    shortcut: Option<Shortcut>,
    /// How many rows have been reflected, and how many call for another try at a shortcut.
    reflected: usize,
    next_try: usize,
}

impl Triangle {
    /// The triangle of no rows.
    pub(crate) fn new(width: usize) -> Self {
        let r = vec![0.0; width * width];
        Self { width, r, shortcut: None, reflected: 0, next_try: ROWS_AT_ONCE }
    }

    pub(crate) fn get(&self, i: usize, j: usize) -> f64 {
        self.entries()[i * self.width + j]
    }

    /// Takes in `rows` rows, whose column `j` is `block[j * stride..][..rows]`. The block may be
    /// overwritten.
    pub(crate) fn absorb(
        &mut self,
        block: &mut [f64],
        stride: usize,
        rows: usize,
        ahead: Ahead<'_>,
    ) {
        if self.width == 0 {
            return;
        }
        for start in (0..rows).step_by(ROWS_AT_ONCE) {
            let block = &mut block[start..];
            let rows = ROWS_AT_ONCE.min(rows - start);
            if self.shortcut.is_none() && self.reflected >= self.next_try {
                self.shortcut = Shortcut::new(&self.r, self.width);
                if self.shortcut.is_none() {
                    self.next_try = 2 * self.reflected;
                }
            }
            if let Some(shortcut) = &mut self.shortcut {
                if shortcut.absorb(block, stride, rows, ahead) {
                    continue;
                }
                self.r.copy_from_slice(shortcut.triangle());
                self.shortcut = None;
            }
            self.reflect(block, stride, rows);
        }
    }

    /// Takes in all the rows that `other`, of the same width, has absorbed.
    pub(crate) fn merge(&mut self, other: &Triangle) {
        self.absorb(
            &mut transposed(other.entries(), self.width),
            self.width,
            self.width,
            Ahead::default(),
        );
    }

    fn entries(&self) -> &[f64] {
        self.shortcut.as_ref().map_or(&self.r, Shortcut::triangle)
    }

    /// Works in place when the columns are whole cache lines, and otherwise on a padded copy.
    fn reflect(&mut self, block: &mut [f64], stride: usize, len: usize) {
        self.reflected += len;
        let Self { width, ref mut r, .. } = *self;
        let rows = len.next_multiple_of(LINE);
        with_scratch(width * (rows + 1), |space| {
            let (copy, dots) = space.split_at_mut(width * rows);
            if (to_next_line(block) | stride | len).is_multiple_of(LINE) {
                return dispatch(Reflect { r, dots, block, stride, rows });
            }
            for (j, column) in copy.chunks_exact_mut(rows).enumerate() {
                // Rows of zeros change nothing.
                column[rows - LINE..].fill(0.0);
                column[..len].copy_from_slice(&block[j * stride..][..len]);
            }
            dispatch(Reflect { r, dots, block: copy, stride: rows, rows });
        });
    }
}
