//! The standard Normal CDF, with its relative accuracy kept in both tails.
//!
//! The tail beyond `t >= 0` is the density at `t` times Mills's ratio, which is smooth and near
//! `1 / t`. So the log of a tail needs no exponential, and never underflows.

use pulp::Simd;

use super::{exp, fits, ln, ln_1p};
use crate::numeric::lanes::Lanes;

/// `ln(sqrt(2 * pi))`
pub(crate) const LN_SQRT_2PI: f64 = 0.918_938_533_204_672_7;

/// The tail beyond `|x|`, and its factors.
struct Tail<S: Simd> {
    mills: Lanes<S>,
    ln_density: Lanes<S>,
    density: Lanes<S>,
    area: Lanes<S>,
}

#[inline(always)]
fn tail<S: Simd>(x: Lanes<S>) -> Tail<S> {
    let t = x.abs();
    let mills = (t + 4.0).recip().mul_add(-8.0, 1.0).polynomial(&fits::MILLS) / (t + 1.0);
    let ln_density = (t * -0.5).mul_add(t, -LN_SQRT_2PI);
    let density = Lanes(x.0, exp(x.0, ln_density.1));
    Tail { mills, ln_density, density, area: density * mills }
}

/// `Phi(x)`.
#[inline(always)]
pub(crate) fn normal_cdf<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let x = Lanes(simd, x);
    let area = tail(x).area;
    area.mul_add(-1.0, 1.0).unless(x.below(0.0), area).1
}

/// `ln(Phi(x))`.
#[inline(always)]
pub(crate) fn ln_normal_cdf<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let x = Lanes(simd, x);
    let tail = tail(x);
    let left = tail.ln_density + Lanes(simd, ln(simd, tail.mills.1));
    Lanes(simd, ln_1p(simd, (tail.area * -1.0).1)).unless(x.below(0.0), left).1
}

/// The density over the CDF, which is the derivative of `ln(Phi(x))`.
#[inline(always)]
pub(crate) fn inverse_mills<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let x = Lanes(simd, x);
    let tail = tail(x);
    let left = x.below(0.0);
    let ratio = tail.density.unless(left, 1.0) / (tail.area * -1.0 + 1.0).unless(left, tail.mills);
    // So far out the ratio rounds to `-x`, and Mills's ratio may be subnormal.
    ratio.unless(x.below(-1e9), x.abs()).1
}
