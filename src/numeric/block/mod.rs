//! Sums and products over a block of rows, of any length and alignment, without allocation.
//!
//! `columns` are whole columns, of which `rows` is the block. Other slices are already cut to it.

// Counted loops over arrays of registers unroll reliably, where adapters may not be inlined.
#![allow(clippy::needless_range_loop)]

mod gram;
#[cfg(test)]
mod tests;

use std::ops::Range;

use pulp::Simd;

pub(super) use self::gram::shifted_gram;
pub(crate) use self::gram::{Ahead, gram};
use super::lanes::Lanes;

/// The sum of `x`.
#[inline(always)]
pub(crate) fn sum<S: Simd>(simd: S, x: &[f64]) -> f64 {
    let (registers, tail) = S::as_simd_f64s(x);
    let mut total = 0.0;
    if !registers.is_empty() {
        let (fours, rest) = registers.as_chunks::<4>();
        let mut sums = [Lanes::splat(simd, 0.0); 4];
        for four in fours {
            for k in 0..4 {
                sums[k] = sums[k] + Lanes(simd, four[k]);
            }
        }
        for &one in rest {
            sums[0] = sums[0] + Lanes(simd, one);
        }
        total = ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum();
    }
    for value in tail {
        total += value;
    }
    total
}

/// The sum of `x y`.
#[inline(always)]
pub(crate) fn dot<S: Simd>(simd: S, x: &[f64], y: &[f64]) -> f64 {
    dot_each::<S, 1, 4>(simd, x, [y])[0]
}

/// `acc += X'g`.
#[inline(always)]
pub(crate) fn dots<S: Simd>(
    simd: S,
    acc: &mut [f64],
    g: &[f64],
    columns: &[&[f64]],
    rows: Range<usize>,
) {
    let (fours, rest) = columns.as_chunks::<4>();
    let (acc_fours, acc_rest) = acc[..columns.len()].as_chunks_mut::<4>();
    for (acc, four) in acc_fours.iter_mut().zip(fours) {
        let sums = dot_each::<S, 4, 2>(simd, g, cut(four, &rows));
        for k in 0..4 {
            acc[k] += sums[k];
        }
    }
    for (acc, column) in acc_rest.iter_mut().zip(rest) {
        *acc += dot(simd, g, &column[rows.clone()]);
    }
}

/// The product of `x` with each of `N` others, each summed in `CHAINS` independent parts.
#[inline(always)]
pub(super) fn dot_each<S: Simd, const N: usize, const CHAINS: usize>(
    simd: S,
    x: &[f64],
    others: [&[f64]; N],
) -> [f64; N] {
    let (registers, tail) = S::as_simd_f64s(x);
    let mut totals = [0.0; N];
    if !registers.is_empty() {
        let (groups, rest) = registers.as_chunks::<CHAINS>();
        let others = as_registers::<S, N>(others, registers.len());
        let mut grouped = [groups; N];
        for k in 0..N {
            grouped[k] = &others[k].as_chunks().0[..groups.len()];
        }
        let mut sums = [[Lanes::splat(simd, 0.0); CHAINS]; N];
        for at in 0..groups.len() {
            for k in 0..N {
                for c in 0..CHAINS {
                    let other = Lanes(simd, grouped[k][at][c]);
                    sums[k][c] = Lanes(simd, groups[at][c]).mul_add(other, sums[k][c]);
                }
            }
        }
        for at in registers.len() - rest.len()..registers.len() {
            for k in 0..N {
                let other = Lanes(simd, others[k][at]);
                sums[k][0] = Lanes(simd, registers[at]).mul_add(other, sums[k][0]);
            }
        }
        for k in 0..N {
            for c in 1..CHAINS {
                sums[k][0] = sums[k][0] + sums[k][c];
            }
            totals[k] = sums[k][0].sum();
        }
    }
    for at in x.len() - tail.len()..x.len() {
        for k in 0..N {
            totals[k] += x[at] * others[k][at];
        }
    }
    totals
}

/// `out = intercept + X coefs`.
#[inline(always)]
pub(crate) fn combine<S: Simd>(
    simd: S,
    out: &mut [f64],
    intercept: f64,
    coefs: &[f64],
    columns: &[&[f64]],
    rows: Range<usize>,
) {
    let mut out = &mut out[..rows.len()];
    if out.len() >= S::F64_LANES {
        out = combine_tiles::<S, 8>(simd, out, intercept, coefs, columns, rows.end);
        out = combine_tiles::<S, 1>(simd, out, intercept, coefs, columns, rows.end);
    }
    combine_tiles::<_, 1>(pulp::Scalar, out, intercept, coefs, columns, rows.end);
}

/// Fills `out`, whose rows stop at `end`, `N` registers at a time, and returns what is left over.
/// A tile stays in registers while every column is added to it.
#[inline(always)]
fn combine_tiles<'a, S: Simd, const N: usize>(
    simd: S,
    out: &'a mut [f64],
    intercept: f64,
    coefs: &[f64],
    columns: &[&[f64]],
    end: usize,
) -> &'a mut [f64] {
    let mut start = end - out.len();
    let len = N * S::F64_LANES;
    let mut tiles = out.chunks_exact_mut(len);
    for tile in &mut tiles {
        let mut sums = [Lanes::splat(simd, intercept); N];
        for (&coef, column) in coefs.iter().zip(columns) {
            let x = S::as_simd_f64s(&column[start..start + len]).0;
            for k in 0..N {
                sums[k] = Lanes(simd, x[k]).mul_add(coef, sums[k]);
            }
        }
        for k in 0..N {
            S::as_mut_simd_f64s(tile).0[k] = sums[k].1;
        }
        start += len;
    }
    tiles.into_remainder()
}

/// These `rows` of the first `N` columns.
#[inline(always)]
fn cut<'a, const N: usize>(columns: &[&'a [f64]], rows: &Range<usize>) -> [&'a [f64]; N] {
    let mut parts: [&[f64]; N] = [&[]; N];
    for k in 0..N {
        parts[k] = &columns[k][rows.clone()];
    }
    parts
}

/// The first `len` registers of each column. One known length spares loops their bounds checks.
#[inline(always)]
pub(super) fn as_registers<S: Simd, const N: usize>(
    columns: [&[f64]; N],
    len: usize,
) -> [&[S::f64s]; N] {
    let mut registers: [&[S::f64s]; N] = [&[]; N];
    for k in 0..N {
        registers[k] = &S::as_simd_f64s(columns[k]).0[..len];
    }
    registers
}
