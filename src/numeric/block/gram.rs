//! Weighted cross products of columns, in tiles that fit the registers.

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
    let n = right.unwrap_or(left).len();
    let mut i = 0;
    while i < left.len() {
        let height = match left.len() - i {
            _ if w.len() < S::F64_LANES => 1,
            4.. if S::REGISTER_COUNT >= 32 => 4,
            2.. => 2,
            _ => 1,
        };
        let (acc, right) = (&mut acc[i * n..], right.unwrap_or(&left[..i + height]));
        match height {
            4 => strip::<S, 4>(simd, acc, n, w, cut(&left[i..], &rows), right, &rows),
            2 => strip::<S, 2>(simd, acc, n, w, cut(&left[i..], &rows), right, &rows),
            _ => strip::<S, 1>(simd, acc, n, w, cut(&left[i..], &rows), right, &rows),
        }
        i += height;
    }
}

/// Adds to `H` rows of `acc`, which are `n` apart.
#[inline(always)]
fn strip<S: Simd, const H: usize>(
    simd: S,
    acc: &mut [f64],
    n: usize,
    w: &[f64],
    left: [&[f64]; H],
    right: &[&[f64]],
    rows: &Range<usize>,
) {
    let mut j = 0;
    while j + 4 <= right.len() {
        tile::<S, H, 4>(simd, &mut acc[j..], n, w, left, cut(&right[j..], rows));
        j += 4;
    }
    if j + 2 <= right.len() {
        tile::<S, H, 2>(simd, &mut acc[j..], n, w, left, cut(&right[j..], rows));
        j += 2;
    }
    if j < right.len() {
        tile::<S, H, 1>(simd, &mut acc[j..], n, w, left, cut(&right[j..], rows));
    }
}

/// Adds to the first `W` entries of those rows.
#[inline(always)]
fn tile<S: Simd, const H: usize, const W: usize>(
    simd: S,
    acc: &mut [f64],
    n: usize,
    w: &[f64],
    left: [&[f64]; H],
    right: [&[f64]; W],
) {
    let (weights, tail) = S::as_simd_f64s(w);
    let mut totals = [[0.0; W]; H];
    if !weights.is_empty() {
        let left = as_registers::<S, H>(left, weights.len());
        let right = as_registers::<S, W>(right, weights.len());
        let mut sums = [[Lanes::splat(simd, 0.0); W]; H];
        for at in 0..weights.len() {
            for i in 0..H {
                let weighted = Lanes(simd, weights[at]) * Lanes(simd, left[i][at]);
                for j in 0..W {
                    sums[i][j] = weighted.mul_add(Lanes(simd, right[j][at]), sums[i][j]);
                }
            }
        }
        for i in 0..H {
            for j in 0..W {
                totals[i][j] = sums[i][j].sum();
            }
        }
    }
    for at in w.len() - tail.len()..w.len() {
        for i in 0..H {
            for j in 0..W {
                totals[i][j] += w[at] * left[i][at] * right[j][at];
            }
        }
    }
    for i in 0..H {
        let row = &mut acc[i * n..][..W];
        for j in 0..W {
            row[j] += totals[i][j];
        }
    }
}
