//! Householder reflections that fold a block of rows into the triangle stacked above it.
//!
//! Reflection `k` clears the block's column `x` into the diagonal entry `r_k`. With
//! `norm = |(r_k, x)|`, each later column `(r_j, a)` becomes
//!
//! ```text
//! r_j' = (r_k r_j + x.a) / norm        a' = a - x (r_j + r_j') / (r_k + norm)
//! ```
//!
//! The sweep that writes `a'` also forms the products that the next reflection needs.

// Counted loops over arrays of registers unroll reliably, where adapters may not be inlined.
#![allow(clippy::needless_range_loop)]

use std::ops::Range;

use pulp::{Simd, WithSimd};

use crate::numeric::block::dot;
use crate::numeric::lanes::Lanes;

/// Squared norms that are far enough from overflow and underflow for their column to be used as is.
const SAFE_SQUARES: Range<f64> = 1e-60..1e60;

/// The reduction of one block, whose `rows` fill whole registers.
pub(super) struct Reflect<'a> {
    pub(super) r: &'a mut [f64],
    /// Working space of one number for each column.
    pub(super) dots: &'a mut [f64],
    pub(super) block: &'a mut [f64],
    pub(super) stride: usize,
    pub(super) rows: usize,
}

impl WithSimd for Reflect<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { r, dots, block, stride, rows } = self;
        let width = dots.len();
        let mut dots_known = false;
        for k in 0..width {
            let (x, later) =
                block[k * stride..].split_at_mut(if k + 1 < width { stride } else { rows });
            let x = &mut x[..rows];
            let r = &mut r[k * width..][k..width];
            let dots = &mut dots[k..];
            if !dots_known {
                dots[0] = dot(simd, x, x);
            }
            // A reflection depends only on the direction of its column, so that may be rescaled.
            let mut diagonal = r[0];
            let mut scale = 1.0;
            if !SAFE_SQUARES.contains(&(diagonal * diagonal + dots[0])) {
                dots_known = false;
                let Some(largest) = normalise(x, diagonal) else { continue };
                (diagonal, scale, dots[0]) = (diagonal / largest, largest, dot(simd, x, x));
            }
            if !dots_known {
                for j in 1..dots.len() {
                    dots[j] = dot(simd, x, &later[(j - 1) * stride..][..rows]);
                }
            }
            let norm = (diagonal * diagonal + dots[0]).sqrt();
            let over_norm = norm.recip();
            let over_sum = (diagonal + norm).recip();
            r[0] = norm * scale;
            for (r, dot) in r[1..].iter_mut().zip(&mut dots[1..]) {
                let reflected = (diagonal * *r + *dot) * over_norm;
                (*r, *dot) = (reflected, (*r + reflected) * over_sum);
            }
            sweep(simd, S::as_simd_f64s(x).0, later, stride, &mut dots[1..]);
            dots_known = true;
        }
    }
}

/// Divides `x` by the largest magnitude in it and `diagonal`, and returns that unless `x` is zero.
#[cold]
fn normalise(x: &mut [f64], diagonal: f64) -> Option<f64> {
    if x.iter().all(|&x| x == 0.0) {
        return None;
    }
    let largest = x.iter().fold(diagonal, |largest, x| largest.max(x.abs()));
    x.iter_mut().for_each(|x| *x /= largest);
    Some(largest)
}

/// Takes `factors[j] x` from each column `j`, and replaces that factor by the product of the new
/// column with the new first column.
#[inline(always)]
fn sweep<S: Simd>(simd: S, x: &[S::f64s], columns: &mut [f64], stride: usize, factors: &mut [f64]) {
    macro_rules! sweep_some {
        ($first:literal, $pivot:expr, $columns:expr, $factors:expr, $($count:literal)*) => {
            match $factors.len() {
                0 => 0,
                $($count => sweep_group::<S, $count, $first>(simd, x, $pivot, $columns, stride, $factors),)*
                _ => sweep_group::<S, 6, $first>(simd, x, $pivot, $columns, stride, $factors),
            }
        };
    }
    let mut done = sweep_some!(true, x, columns, factors, 1 2 3 4 5);
    while done < factors.len() {
        let (swept, rest) = columns.split_at_mut(done * stride);
        let pivot = S::as_simd_f64s(swept).0;
        let factors = &mut factors[done..];
        done += sweep_some!(false, pivot, rest, factors, 1 2 3 4 5);
    }
}

/// Sweeps `N` columns and returns `N`. The `FIRST` group holds the pivot; the rest are given it.
#[inline(always)]
fn sweep_group<S: Simd, const N: usize, const FIRST: bool>(
    simd: S,
    x: &[S::f64s],
    pivot: &[S::f64s],
    mut columns: &mut [f64],
    stride: usize,
    factors: &mut [f64],
) -> usize {
    let pivot = &pivot[..x.len()];
    let factors = &mut factors[..N];
    let mut group: [&mut [S::f64s]; N] = std::array::from_fn(|_| Default::default());
    let mut sums = [Lanes::splat(simd, 0.0); N];
    let mut multiples = sums;
    for j in 0..N {
        let column;
        (column, columns) = columns.split_at_mut(stride.min(columns.len()));
        group[j] = &mut S::as_mut_simd_f64s(column).0[..x.len()];
        multiples[j] = Lanes::splat(simd, factors[j]);
    }
    for at in 0..x.len() {
        let x = Lanes(simd, x[at]);
        let mut pivot = Lanes(simd, pivot[at]);
        for j in 0..N {
            let a = x.neg_mul_add(multiples[j], Lanes(simd, group[j][at]));
            group[j][at] = a.1;
            if FIRST && j == 0 {
                pivot = a;
            }
            sums[j] = pivot.mul_add(a, sums[j]);
        }
    }
    for j in 0..N {
        factors[j] = sums[j].sum();
    }
    N
}
