//! The log gamma function, and the remainder of Stirling's formula for it:
//! `d(x) = ln_gamma(x) - ((x - 1/2) ln(x) - x + ln(2 pi) / 2)`.
//!
//! The remainder is fitted from 1 up, and below that follows from
//! `d(x) = d(x + 1) + (x + 1/2) ln(1 + 1/x) - 1`. Everything here is NaN below 0.

use pulp::Simd;

use super::{fits, ln, ln_1p_unit};
use crate::numeric::lanes::Lanes;

/// `(ln(2 pi) - 1) / 2`.
const STIRLING_CONSTANT: f64 = 0.418_938_533_204_672_8;

/// `ln(gamma(x))`: exactly 0 at 1 and 2, and infinite at 0.
#[inline(always)]
pub(crate) fn ln_gamma<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    return_if_scalar!(S, x, |x| if x < 0.0 { f64::NAN } else { libm::lgamma(x) });
    let log = Lanes(simd, ln(simd, x));
    let x = Lanes(simd, x);
    let t = x.recip();
    let large =
        (x - 0.5).mul_add(log - 1.0, t.mul_add(ratio(t, &fits::STIRLING), STIRLING_CONSTANT));
    // Below 1, gamma(x) = gamma(x + 1) / x.
    let shifted = x.below(1.0);
    let t = (x - 1.0).unless(shifted, x);
    let shift = Lanes::splat(simd, 0.0).unless(shifted, log * -1.0);
    let small = (t * (t - 1.0)).mul_add(ratio(t, &fits::LN_GAMMA), shift);
    large.unless(x.below(4.0), small).1
}

/// `d(x)`, which falls from infinity at 0 like `1 / (12 x)`.
#[inline(always)]
pub(crate) fn stirling<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let x = Lanes(simd, x);
    let t = fitted_at(x);
    let d = t * ratio(t, &fits::STIRLING);
    if none_below_one(x) {
        return d.1;
    }
    d.unless(x.below(1.0), d + (x + 0.5).mul_add(ln_1p_recip(x), -1.0)).1
}

/// `d'(x) = digamma(x) - ln(x) + 1 / (2 x)`.
#[inline(always)]
pub(crate) fn stirling_1<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let x = Lanes(simd, x);
    let t = fitted_at(x);
    let d = t * t * ratio(t, &fits::STIRLING_1);
    if none_below_one(x) {
        return d.1;
    }
    let step = ln_1p_recip(x) - (x + 0.5) * t / x;
    d.unless(x.below(1.0), d + step).unless(x.equals(0.0), f64::NEG_INFINITY).1
}

/// `d''(x) = trigamma(x) - 1 / x - 1 / (2 x^2)`.
#[inline(always)]
pub(crate) fn stirling_2<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let x = Lanes(simd, x);
    let t = fitted_at(x);
    let d = t * t * t * ratio(t, &fits::STIRLING_2);
    let u = t / x;
    d.unless(x.below(1.0), (u * 0.5).mul_add(u, d)).unless(x.below(0.0), f64::NAN).1
}

/// The derivative of `d` of this `order`, from the second up.
pub(crate) fn stirling_n(mut x: f64, order: i32) -> f64 {
    /// The Bernoulli numbers of order 2, 4, ... 14.
    const BERNOULLI: [f64; 7] =
        [1.0 / 6.0, -1.0 / 30.0, 1.0 / 42.0, -1.0 / 30.0, 5.0 / 66.0, -691.0 / 2730.0, 7.0 / 6.0];
    /// From here up, the first term that the series leaves out is lost in rounding.
    const SERIES_FROM: f64 = 25.0;
    // The unused lanes of a register may hold any order.
    if x.is_nan() || x < 0.0 || !(2..100).contains(&order) {
        return f64::NAN;
    }
    let product = |from: i32, count: i32| (from..from + count).map(f64::from).product::<f64>();
    let n = order - 2;
    let mut size = 0.0;
    while x < SERIES_FROM {
        // Leibniz's rule on `d''(x) - d''(x + 1) = x^-2 (x + 1)^-2 / 2`.
        let term = |k: i32| {
            let powers = x.abs().recip().powi(k + 2) * (x + 1.0).recip().powi(n - k + 2);
            f64::from((k + 1) * (n - k + 1)) * powers
        };
        size += product(1, n) * (0..=n).map(term).sum::<f64>() / 2.0;
        x += 1.0;
    }
    for (bernoulli, k) in BERNOULLI.iter().zip(1..) {
        size += bernoulli * product(2 * k + 1, n) * x.recip().powi(2 * k + 1 + n);
    }
    if order % 2 == 0 { size } else { -size }
}

/// The argument of the fits: `1 / x`, or `1 / (x + 1)` below 1.
#[inline(always)]
fn fitted_at<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    x.unless(x.below(1.0), x + 1.0).recip()
}

/// Whether the logarithms can be skipped. No lane's result depends on this.
#[inline(always)]
fn none_below_one<S: Simd>(x: Lanes<S>) -> bool {
    x.0.first_true_m64s(x.below(1.0)) >= S::F64_LANES
}

/// `ln(1 + 1/x)` for `x` up to 1, even where `1 / x` overflows.
#[inline(always)]
fn ln_1p_recip<S: Simd>(Lanes(simd, x): Lanes<S>) -> Lanes<S> {
    Lanes(simd, ln_1p_unit(simd, x)) - Lanes(simd, ln(simd, x))
}

#[inline(always)]
fn ratio<S: Simd, const N: usize>(t: Lanes<S>, [above, below]: &[[f64; N]; 2]) -> Lanes<S> {
    t.polynomial(above) / t.polynomial(below)
}
