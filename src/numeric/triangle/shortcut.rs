//! A way to take in rows with half the arithmetic of reflections, used while it is provably safe.
//!
//! Each column first loses the multiple of column 0 that the triangle says it holds, which centres
//! it when column 0 is an intercept. Cross products `M` of what is left are then summed. Rounding
//! changes `M[i][j]` in proportion to `sqrt(M[i][i] M[j][j])`, so it changes any quadratic form in
//! proportion to the largest variance inflation factor, `M[j][j] M^-1[j][j]`. More rows can only
//! shrink `M^-1`. So its diagonal at the start sets a limit for that of `M`, under which those
//! factors stay small whatever the rows are. A block that would pass a limit is refused.

use std::sync::OnceLock;

use pulp::{Simd, WithSimd};

use crate::numeric::block::Ahead;
use crate::numeric::scratch::with_scratch;
use crate::numeric::{block, dispatch, linalg};

/// Reflections lose the square root of this factor, so the shortcut costs at most five more bits.
const MAX_INFLATION: f64 = 1_024.0;

/// The cross products of shifted columns, standing in for a triangle.
#[derive(Clone, Debug)]
pub(super) struct Shortcut {
    /// The multiple of column 0 that is taken from each column.
    shifts: Vec<f64>,
    /// `M`, in the lower triangle.
    sums: Vec<f64>,
    limits: Vec<f64>,
    triangle: OnceLock<Vec<f64>>,
}

impl Shortcut {
    /// Carries on from the triangle `r`, unless its columns are too near to dependence or to the
    /// ends of the range of numbers.
    pub(super) fn new(r: &[f64], n: usize) -> Option<Self> {
        let mut l = transposed(r, n);
        let mut shifts = vec![0.0; n];
        for j in 1..n {
            shifts[j] = std::mem::take(&mut l[j * n]) / r[0];
        }
        if !(0..n).all(|j| (1e-120..1e120).contains(&l[j * n + j])) {
            return None;
        }
        let inverse = linalg::cholesky_inverse(&l, n);
        let limits = (0..n).map(|j| MAX_INFLATION / inverse[j * n + j]).collect();
        let mut sums = vec![0.0; n * n];
        for (i, row) in l.chunks_exact(n).enumerate() {
            for j in 0..=i {
                sums[i * n + j] = row.iter().zip(&l[j * n..][..=j]).map(|(a, b)| a * b).sum();
            }
        }
        let shortcut = Self { shifts, sums, limits, triangle: OnceLock::new() };
        // Asking for room to double keeps the restarts few.
        shortcut.has_room_for(&shortcut.sums).then_some(shortcut)
    }

    fn has_room_for(&self, more: &[f64]) -> bool {
        let diagonal = (0..).step_by(self.limits.len() + 1);
        self.limits.iter().zip(diagonal).all(|(&limit, at)| self.sums[at] + more[at] < limit)
    }

    /// Takes in the rows, or returns false having changed nothing.
    pub(super) fn absorb(
        &mut self,
        block: &[f64],
        stride: usize,
        rows: usize,
        ahead: Ahead<'_>,
    ) -> bool {
        let columns: Vec<_> =
            (0..self.shifts.len()).map(|j| &block[j * stride..][..rows]).collect();
        with_scratch(self.sums.len(), |sums| {
            sums.fill(0.0);
            dispatch(CrossProducts { sums, columns: &columns, shifts: &self.shifts, ahead });
            let safe = self.has_room_for(sums);
            if safe {
                self.sums.iter_mut().zip(sums).for_each(|(sum, more)| *sum += *more);
                self.triangle.take();
            }
            safe
        })
    }

    /// The triangle of all the rows, with the shifts undone.
    pub(super) fn triangle(&self) -> &[f64] {
        self.triangle.get_or_init(|| {
            let n = self.shifts.len();
            let mut l = self.sums.clone();
            let definite = linalg::cholesky(&mut l, n);
            assert!(definite, "the limits keep the cross products far from singular");
            for j in 1..n {
                l[j * n] += self.shifts[j] * l[0];
                l[(j - 1) * n..][j..n].fill(0.0);
            }
            transposed(&l, n)
        })
    }
}

pub(super) fn transposed(a: &[f64], n: usize) -> Vec<f64> {
    (0..n * n).map(|at| a[at % n * n + at / n]).collect()
}

/// Adds the cross products of the shifted columns to the lower triangle of `sums`.
struct CrossProducts<'a> {
    sums: &'a mut [f64],
    columns: &'a [&'a [f64]],
    shifts: &'a [f64],
    ahead: Ahead<'a>,
}

impl WithSimd for CrossProducts<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        block::shifted_gram(
            simd,
            self.sums,
            self.columns[0],
            self.columns,
            self.shifts,
            self.ahead,
        );
    }
}
