//! Exponentials, logarithms and the square root.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use bytemuck::cast;
use pulp::Simd;

use super::fits;
use crate::numeric::lanes::Lanes;

/// Adding this and taking it away again rounds a number below 2^51 to the nearest whole one.
pub(crate) const ROUNDER: f64 = (3_u64 << 51) as f64;

/// The first 32 bits of `ln(2)`. Its product with an exponent is exact, fused or not.
const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() >> 21 << 21);
/// The rest. The last term is what `ln(2)` exceeds `LN_2` by.
const LN_2_REST: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
const ONE: u64 = 1f64.to_bits();
const EXPONENT: u64 = f64::INFINITY.to_bits();
/// Where the exponent starts in the upper half of a number. pulp shifts only 32-bit lanes.
const EXPONENT_SHIFT: u32 = 20;

const fn two_to(power: u32) -> f64 {
    (1u64 << power) as f64
}

/// `e^x`.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    return_if_scalar!(S, x, f64::exp);
    let (k, rest) = split_exp(Lanes(simd, x).clamp(-746.0, 710.0));
    // 2^k comes as two factors, so that the product overflows or turns subnormal as it should.
    let half = power_of_two(k, 0.5, 0.0);
    (rest.mul_add(half, half) * power_of_two(k, 0.5, 0.5)).1
}

/// `e^x - 1`.
#[inline(always)]
pub(crate) fn exp_m1<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    return_if_scalar!(S, x, f64::exp_m1);
    let x = Lanes(simd, x);
    let (k, rest) = split_exp(x.clamp(-40.0, 710.0));
    // Halved, because 2^1024 is out of range.
    let scale = power_of_two(k, 1.0, -1.0);
    let half = rest.mul_add(scale, scale - 0.5);
    (half + half).unless(x.abs().below(1e-17), x).1
}

/// The whole number `k` and the small `rest` in `e^x = 2^k (1 + rest)`.
#[inline(always)]
fn split_exp<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let k = x.mul_add(LOG2_E, ROUNDER) - ROUNDER;
    let r = k.mul_add(-LN_2_REST, k.mul_add(-LN_2_HIGH, x));
    (k, (r * r).mul_add(r.polynomial(&fits::EXP), r))
}

/// `2^floor(slope k + offset)`, for a multiple of one half within the range of normal exponents.
#[inline(always)]
fn power_of_two<S: Simd>(k: Lanes<S>, slope: f64, offset: f64) -> Lanes<S> {
    let simd = k.0;
    // The sum has the biased exponent at the bottom of its upper half.
    let placed = k.mul_add(slope * two_to(32), two_to(52) + (1023.0 + offset) * two_to(32));
    let shifted = simd.wrapping_dyn_shl_u32s(cast(placed.1), simd.splat_u32s(EXPONENT_SHIFT));
    Lanes(simd, cast(shifted))
}

/// The natural logarithm.
#[inline(always)]
pub(crate) fn ln<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    return_if_scalar!(S, x, f64::ln);
    let x = Lanes(simd, x);
    let subnormal = x.below(f64::MIN_POSITIVE);
    let (k, mantissa, _) = split_ln(x.unless(subnormal, x * two_to(54)));
    join_ln(x, k.unless(subnormal, k - 54.0), mantissa - 1.0).1
}

/// `ln(1 + x)`.
#[inline(always)]
pub(crate) fn ln_1p<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    return_if_scalar!(S, x, f64::ln_1p);
    let x = Lanes(simd, x);
    let sum = x + 1.0;
    let (k, mantissa, scale) = split_ln(sum);
    // Scaling `x` and 1 apart keeps the digits that their sum lost.
    let f = x.mul_add(scale, scale - 1.0).unless(x.above(1e18), mantissa - 1.0);
    join_ln(sum, k, f).unless(x.equals(0.0), x).1
}

/// `ln(1 + x)` for `x` in [0, 1] or NaN, which needs no reduction and has no special cases.
#[inline(always)]
pub(crate) fn ln_1p_unit<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    ln_1p_near_zero(Lanes(simd, x), &fits::ATANH_WIDE).1
}

/// `k`, `m` and `2^-k` in `x = 2^k m`, with `m` within a factor `sqrt(2)` of 1. The last is right
/// only for `k < 1023`.
#[inline(always)]
fn split_ln<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>, Lanes<S>) {
    let simd = x.0;
    let carried = simd.add_u64s(x.bits(), simd.splat_u64s(ONE - FRAC_1_SQRT_2.to_bits()));
    let power = simd.and_u64s(carried, simd.splat_u64s(EXPONENT));
    let mantissa = simd.sub_u64s(simd.add_u64s(x.bits(), simd.splat_u64s(ONE)), power);
    let scale = simd.sub_u64s(simd.splat_u64s(2 * ONE), power);
    // The bottom of the upper half of 2^20 counts in ones.
    let biased = simd.wrapping_dyn_shr_u32s(cast(power), simd.splat_u32s(EXPONENT_SHIFT));
    let counted = simd.or_u64s(cast(biased), simd.splat_u64s(two_to(20).to_bits()));
    let k = Lanes(simd, cast(counted)) - (two_to(20) + 1023.0);
    (k, Lanes(simd, cast(mantissa)), Lanes(simd, cast(scale)))
}

/// `ln(x)`, given that `x = 2^k (1 + f)` wherever it is positive and finite.
#[inline(always)]
fn join_ln<S: Simd>(x: Lanes<S>, k: Lanes<S>, f: Lanes<S>) -> Lanes<S> {
    let value = k.mul_add(LN_2_HIGH, k.mul_add(LN_2_REST, ln_1p_near_zero(f, &fits::ATANH_NARROW)));
    Lanes::splat(x.0, f64::NAN)
        .unless(x.equals(0.0), f64::NEG_INFINITY)
        .unless(x.above(0.0), value)
        .unless(x.equals(f64::INFINITY), x)
}

/// `ln(1 + f) = 2 atanh(s)` with `s = f / (2 + f)`. As `2 s = f - s f`, the leading term is exact.
#[inline(always)]
fn ln_1p_near_zero<S: Simd, const N: usize>(f: Lanes<S>, fit: &[f64; N]) -> Lanes<S> {
    let s = f / (f + 2.0);
    let z = s * s;
    s.neg_mul_add(z.neg_mul_add(z.polynomial(fit), f), f)
}

/// The square root.
#[inline(always)]
pub(crate) fn sqrt<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    simd.sqrt_f64s(x)
}

/// `ln(1 - e^x)`, by whichever of two forms keeps its digits (Mächler, 2012).
#[inline(always)]
pub(crate) fn ln_1m_exp<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let far = Lanes(simd, x).below(-LN_2);
    let value_near = ln(simd, simd.sub_f64s(simd.splat_f64s(0.0), exp_m1(simd, x)));
    if simd.first_true_m64s(far) >= S::F64_LANES {
        return value_near;
    }
    simd.select_f64s(far, ln_1p(simd, simd.neg_f64s(exp(simd, x))), value_near)
}

/// The hyperbolic tangent, which rounds to 1 from 20 up.
#[inline(always)]
pub(crate) fn tanh<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    return_if_scalar!(S, x, f64::tanh);
    let rise = Lanes(simd, exp_m1(simd, (Lanes(simd, x).clamp(-20.0, 20.0) * 2.0).1));
    (rise / (rise + 2.0)).1
}
