//! The inverse of a small triangular factor, written out. Each entry of a solve waits for the one
//! before it, but those of a product do not, so this is several times as quick.

use pulp::{Simd, WithSimd};

use crate::numeric::dispatch;

/// Rows up to which the zeros of the other triangle cost less than that waiting.
pub(super) const MOST_ROWS: usize = 64;

/// Rows that are summed side by side.
const STRIP: usize = 8;

/// A square matrix as strips of rows, each by columns. The last strip is filled up with zeros.
#[derive(Clone, Debug)]
pub(super) struct Explicit(Vec<[f64; STRIP]>);

impl Explicit {
    /// The matrix of `n` rows that `apply` multiplies by.
    pub(super) fn of(n: usize, apply: impl Fn(&mut [f64])) -> Self {
        let mut strips = vec![[0.0; STRIP]; n * n.div_ceil(STRIP)];
        for j in 0..n {
            let mut column = vec![0.0; n];
            column[j] = 1.0;
            apply(&mut column);
            for (i, entry) in column.into_iter().enumerate() {
                strips[i / STRIP * n + j][i % STRIP] = entry;
            }
        }
        Self(strips)
    }

    /// `x = M x`.
    #[inline]
    pub(super) fn multiply(&self, x: &mut [f64]) {
        if x.len() > STRIP {
            return dispatch(Product { strips: &self.0, x });
        }
        let product = strip_times(&self.0, x);
        x.iter_mut().zip(product).for_each(|(x, entry)| *x = entry);
    }
}

#[inline(always)]
fn strip_times(strip: &[[f64; STRIP]], x: &[f64]) -> [f64; STRIP] {
    let mut sums = [0.0; STRIP];
    for (column, x) in strip.iter().zip(x) {
        for (sum, entry) in sums.iter_mut().zip(column) {
            *sum += entry * x;
        }
    }
    sums
}

struct Product<'a> {
    strips: &'a [[f64; STRIP]],
    x: &'a mut [f64],
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, _: S) {
        let n = self.x.len();
        let mut product = [[0.0; STRIP]; MOST_ROWS / STRIP];
        for (sums, strip) in product.iter_mut().zip(self.strips.chunks_exact(n)) {
            *sums = strip_times(strip, self.x);
        }
        self.x.copy_from_slice(&product.as_flattened()[..n]);
    }
}
