//! Sine, cosine and powers: vectors serve ordinary arguments, and `std` the rest, lane by lane.

use std::f64::consts::FRAC_2_PI;

use bytemuck::cast;
use pulp::Simd;

use super::{ROUNDER, exp, ln};
use crate::numeric::lanes::Lanes;

/// Four numbers that sum to `pi / 2`, for Cody and Waite's reduction. The first three have 33 bits,
/// so that their products with a count of quarter turns are exact, fused or not.
const QUARTER_TURN: [f64; 4] = [
    1.570_796_326_734_125_6,
    6.077_100_506_303_966e-11,
    2.022_266_248_711_166_5e-21,
    8.478_427_660_368_9e-32,
];

/// Below this angle, the count of quarter turns has at most the other 20 bits.
const WIDEST_ANGLE: f64 = 1.6e6;

/// `-1/first!, 1/(first + 2)!, ...`: Taylor's series, exact to rounding within `pi / 4` of 0.
const fn series(first: usize) -> [f64; 8] {
    let mut coefs = [0.0; 8];
    let mut factorial = 1.0;
    let mut n = 1;
    while n < first + 15 {
        factorial *= n as f64;
        if n >= first && (n - first).is_multiple_of(2) {
            let k = (n - first) / 2;
            coefs[k] = if k.is_multiple_of(2) { -1.0 / factorial } else { 1.0 / factorial };
        }
        n += 1;
    }
    coefs
}

/// The sine, of radians.
#[inline(always)]
pub(crate) fn sin<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    return_if_scalar!(S, x, f64::sin);
    let x = Lanes(simd, x);
    let value = turned_sine(x, 0.0).unless(x.equals(0.0), x);
    or_else(value, x.abs().below(WIDEST_ANGLE), [x, x], |x, _| x.sin())
}

/// The cosine, of radians.
#[inline(always)]
pub(crate) fn cos<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    return_if_scalar!(S, x, f64::cos);
    let x = Lanes(simd, x);
    or_else(turned_sine(x, 1.0), x.abs().below(WIDEST_ANGLE), [x, x], |x, _| x.cos())
}

/// `x^y`, to a relative error of 1e-14. A whole result is exact, as it may be used as a count.
#[inline(always)]
pub(crate) fn pow<S: Simd>(simd: S, x: S::f64s, y: S::f64s) -> S::f64s {
    return_if_scalar!(S, x, |x| f64::powf(x, cast(y)));
    let log = Lanes(simd, ln(simd, x)) * Lanes(simd, y);
    let value = Lanes(simd, exp(simd, log.1));
    let from_whole = value.neg_mul_add(1e-14, (value - round(value)).abs());
    let ordinary = simd.and_m64s(log.abs().below(25.0), from_whole.above(0.0));
    or_else(value, ordinary, [Lanes(simd, x), Lanes(simd, y)], f64::powf)
}

/// `sin(x + quarters * pi / 2)`.
#[inline(always)]
fn turned_sine<S: Simd>(x: Lanes<S>, quarters: f64) -> Lanes<S> {
    let k = round(x * FRAC_2_PI);
    let mut r = x;
    for part in QUARTER_TURN {
        r = k.neg_mul_add(part, r);
    }
    let square = r * r;
    let sine = (r * square).mul_add(square.polynomial(&const { series(3) }), r);
    let cosine = square.mul_add(square.polynomial(&const { series(2) }), 1.0);
    // The quarter turns less the nearest whole turns: -1, 0, 1 or 2.
    let k = k + quarters;
    let quadrant = round(k.mul_add(0.25, -0.125)).neg_mul_add(4.0, k);
    (sine * (quadrant * -1.0 + 1.0)).unless(quadrant.abs().equals(1.0), cosine * quadrant)
}

/// The nearest whole number, for `x` within 2^51 of 0.
#[inline(always)]
fn round<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    x + ROUNDER - ROUNDER
}

/// `value`, which is finite in the `ordinary` lanes, and `exact` of `args` in the others.
#[inline(always)]
fn or_else<S: Simd>(
    value: Lanes<S>,
    ordinary: S::m64s,
    args: [Lanes<S>; 2],
    exact: fn(f64, f64) -> f64,
) -> S::f64s {
    let marked = Lanes::splat(value.0, f64::INFINITY).unless(ordinary, value);
    if value.0.first_true_m64s(marked.equals(f64::INFINITY)) >= S::F64_LANES {
        return value.1;
    }
    let mut values = [marked.1];
    let args = [args[0].1, args[1].1];
    patch(bytemuck::cast_slice_mut(&mut values), bytemuck::cast_slice(&args), exact);
    values[0]
}

/// `scalar` of the arguments in each lane, for a function that has no vector form.
#[inline(always)]
pub(crate) fn each_lane<S: Simd>(_: S, args: [S::f64s; 3], scalar: fn([f64; 3]) -> f64) -> S::f64s {
    let numbers: &[f64] = bytemuck::cast_slice(&args);
    let mut values = [args[0]];
    for (lane, value) in bytemuck::cast_slice_mut(&mut values).iter_mut().enumerate() {
        *value = scalar([0, 1, 2].map(|k| numbers[k * S::F64_LANES + lane]));
    }
    values[0]
}

#[cold]
fn patch(values: &mut [f64], args: &[f64], exact: fn(f64, f64) -> f64) {
    let (x, y) = args.split_at(values.len());
    for (at, value) in values.iter_mut().enumerate().filter(|(_, value)| value.is_infinite()) {
        *value = exact(x[at], y[at]);
    }
}
