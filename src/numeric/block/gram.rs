//! Cross products of columns, in tiles that fit the registers.

use std::cell::Cell;
use std::ops::Range;

use pulp::Simd;

use super::{as_registers, cut};
use crate::numeric::lanes::Lanes;

/// `acc[i * n + j] += sum(w left[i] right[j])`, where `n` is the number of right columns.
///
/// With no `right` it is `left` again, and only the entries with `j <= i` are meaningful.
#[inline(always)]
pub(crate) fn gram<S: Simd>(
    simd: S,
    acc: &mut [f64],
    w: &[f64],
    left: &[&[f64]],
    right: Option<&[&[f64]]>,
    rows: Range<usize>,
) {
    let ahead = Ahead { columns: left, start: rows.end };
    Products::<S, false> { simd, w, left, right, rows, shifts: &[], ahead, tiles: Cell::new(0) }
        .add_to(acc);
}

/// Adds to the lower triangle of `acc` the cross products of `columns[j] - shifts[j] w`.
#[inline(always)]
pub(in crate::numeric) fn shifted_gram<S: Simd>(
    simd: S,
    acc: &mut [f64],
    w: &[f64],
    columns: &[&[f64]],
    shifts: &[f64],
    ahead: Ahead<'_>,
) {
    let rows = 0..w.len();
    Products::<S, true> {
        simd,
        w,
        left: columns,
        right: None,
        rows,
        shifts,
        ahead,
        tiles: Cell::new(0),
    }
    .add_to(acc);
}

/// The rows that will be read next. Products keep the processor busy and the memory idle, so they
/// ask for those rows as they go.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Ahead<'a> {
    pub(crate) columns: &'a [&'a [f64]],
    pub(crate) start: usize,
}

impl Ahead<'_> {
    /// The addresses of the two columns of a `turn`. When none is left, `idle` stands in.
    #[inline(always)]
    fn addresses(self, turn: usize, idle: &[f64]) -> [*const f64; 2] {
        let address = |at: usize| {
            self.columns
                .get(at)
                .map_or(idle.as_ptr(), |column| column.as_ptr().wrapping_add(self.start))
        };
        [address(2 * turn), address(2 * turn + 1)]
    }
}

/// A hint, which reads nothing and is harmless at any address.
#[inline(always)]
fn prefetch(_address: *const f64) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse) = pulp::core_arch::x86::Sse::try_new() {
        sse._mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(_address.cast());
    }
}

/// Products that `w` either weights or, if they are `SHIFTED`, is taken out of.
struct Products<'a, S, const SHIFTED: bool> {
    simd: S,
    w: &'a [f64],
    left: &'a [&'a [f64]],
    right: Option<&'a [&'a [f64]]>,
    rows: Range<usize>,
    shifts: &'a [f64],
    ahead: Ahead<'a>,
    tiles: Cell<usize>,
}

impl<S: Simd, const SHIFTED: bool> Products<'_, S, SHIFTED> {
    #[inline(always)]
    fn add_to(&self, acc: &mut [f64]) {
        let mut i = 0;
        if self.w.len() >= S::F64_LANES {
            while S::REGISTER_COUNT >= 32 && i + 4 <= self.left.len() {
                self.strip::<4>(acc, i);
                i += 4;
            }
            while i + 2 <= self.left.len() {
                self.strip::<2>(acc, i);
                i += 2;
            }
        }
        for i in i..self.left.len() {
            self.strip::<1>(acc, i);
        }
    }

    /// Adds to `H` rows, from row `i`.
    #[inline(always)]
    fn strip<const H: usize>(&self, acc: &mut [f64], i: usize) {
        if self.right.is_none() {
            self.tile::<H, H, true>(acc, i, i);
        }
        let mut j = 0;
        let end = if let Some(right) = self.right { right.len() } else { i };
        while j + 4 <= end {
            self.tile::<H, 4, false>(acc, i, j);
            j += 4;
        }
        if j + 2 <= end {
            self.tile::<H, 2, false>(acc, i, j);
            j += 2;
        }
        if j < end {
            self.tile::<H, 1, false>(acc, i, j);
        }
    }

    /// Adds to the `H` by `W` entries from `(top, start)`, or to their lower triangle if they are
    /// on the `DIAGONAL`.
    #[inline(always)]
    fn tile<const H: usize, const W: usize, const DIAGONAL: bool>(
        &self,
        acc: &mut [f64],
        top: usize,
        start: usize,
    ) {
        let Self { simd, w, .. } = *self;
        let (right, start) =
            if DIAGONAL { (self.left, top) } else { (self.right.unwrap_or(self.left), start) };
        let n = right.len();
        let columns =
            (cut::<H>(&self.left[top..], &self.rows), cut::<W>(&right[start..], &self.rows));
        let mut shifts = ([0.0; H], [0.0; W]);
        if SHIFTED {
            shifts.0.copy_from_slice(&self.shifts[top..][..H]);
            shifts.1.copy_from_slice(&self.shifts[start..][..W]);
        }
        let whole = w.len() - w.len() % S::F64_LANES;
        let mut totals = [[0.0; W]; H];
        totals = Self::sums(
            simd,
            w,
            0,
            columns,
            shifts,
            self.ahead.addresses(self.tiles.replace(self.tiles.get() + 1), w),
            totals,
        );
        totals = Self::sums(pulp::Scalar, w, whole, columns, shifts, [w.as_ptr(); 2], totals);
        for i in 0..H {
            let row = &mut acc[(top + i) * n + start..][..W];
            for j in 0..W {
                // Sums that are never stored are never computed.
                if j <= i || !DIAGONAL {
                    row[j] += totals[i][j];
                }
            }
        }
    }

    /// `totals` plus the products in the registers of `simd`, from number `first` on.
    #[inline(always)]
    fn sums<T: Simd, const H: usize, const W: usize>(
        simd: T,
        w: &[f64],
        first: usize,
        columns: ([&[f64]; H], [&[f64]; W]),
        shifts: ([f64; H], [f64; W]),
        ahead: [*const f64; 2],
        mut totals: [[f64; W]; H],
    ) -> [[f64; W]; H] {
        let w = T::as_simd_f64s(w).0;
        if first == w.len() {
            return totals;
        }
        let left = as_registers::<T, H>(columns.0, w.len());
        let right = as_registers::<T, W>(columns.1, w.len());
        let mut sums = [[Lanes::splat(simd, 0.0); W]; H];
        for at in first..w.len() {
            prefetch(ahead[0].wrapping_add(at * T::F64_LANES));
            prefetch(ahead[1].wrapping_add(at * T::F64_LANES));
            let w = Lanes(simd, w[at]);
            for i in 0..H {
                let x = Lanes(simd, left[i][at]);
                let x = if SHIFTED { w.neg_mul_add(shifts.0[i], x) } else { w * x };
                for j in 0..W {
                    let y = Lanes(simd, right[j][at]);
                    let y = if SHIFTED { w.neg_mul_add(shifts.1[j], y) } else { y };
                    sums[i][j] = x.mul_add(y, sums[i][j]);
                }
            }
        }
        for i in 0..H {
            for j in 0..W {
                totals[i][j] += sums[i][j].sum();
            }
        }
        totals
    }
}
