//! The logs of the regularised incomplete gamma and beta functions, one number at a time.
//!
//! The smaller tail is a leading factor, kept as its log, times a series or a continued fraction
//! (Abramowitz and Stegun 6.5.29, 6.5.31 and 26.5.8). The larger is what is left of 1.

use pulp::Scalar;

use super::{LN_SQRT_2PI, ln_1m_exp, stirling};

/// Near the mean the terms needed grow as the root of the shape. This serves shapes up to 1e10.
const MOST_TERMS: u32 = 1_000_000;

/// `ln P(X <= x)`, where `X` is gamma with this `shape` and a rate of 1.
pub(crate) fn ln_gamma_lower(shape: f64, x: f64) -> f64 {
    ln_gamma_tails(shape, x)[0]
}

/// `ln P(X > x)`, likewise.
pub(crate) fn ln_gamma_upper(shape: f64, x: f64) -> f64 {
    ln_gamma_tails(shape, x)[1]
}

fn ln_gamma_tails(shape: f64, x: f64) -> [f64; 2] {
    if !(shape > 0.0 && shape.is_finite() && x >= 0.0) {
        return [f64::NAN; 2];
    }
    if x == f64::INFINITY {
        return [0.0, f64::NEG_INFINITY];
    }
    // `ln(x^shape e^-x / gamma(shape))`, by Stirling's formula so that large parts cancel on paper.
    let near = (x - shape).abs() < shape / 2.0;
    let ln_ratio = if near { ((x - shape) / shape).ln_1p() } else { x.ln() - shape.ln() };
    let leading = shape * ln_ratio - (x - shape) - ln_stirling_factor(shape);
    if x < shape + 1.0 {
        let lower =
            (leading + gamma_series(shape, x).ln() - shape.ln()).clamp(f64::NEG_INFINITY, 0.0);
        return [lower, ln_1m_exp(Scalar, lower)];
    }
    let first = x + 1.0 - shape;
    let upper = leading - continued_fraction(first, |k| (k * (shape - k), first + 2.0 * k)).ln();
    [ln_1m_exp(Scalar, upper), upper]
}

/// `ln(gamma(x) / (x / e)^x)`.
fn ln_stirling_factor(x: f64) -> f64 {
    LN_SQRT_2PI - x.ln() / 2.0 + stirling(Scalar, x)
}

/// `1 + x / (shape + 1) + x^2 / ((shape + 1) (shape + 2)) + ...`
fn gamma_series(shape: f64, x: f64) -> f64 {
    let mut sum = 1.0;
    let mut term = 1.0;
    for k in 1..MOST_TERMS {
        term *= x / (shape + f64::from(k));
        if sum + term == sum {
            return sum;
        }
        sum += term;
    }
    f64::NAN
}

/// `ln P(logit(X) <= z)`, where `X` is beta with shapes `a` and `b`. In log odds, both ends of
/// the support keep their digits, and the upper tail is the lower tail of `(b, a, -z)`.
pub(crate) fn ln_beta_lower(a: f64, b: f64, z: f64) -> f64 {
    if !(a > 0.0 && b > 0.0 && (a + b).is_finite()) || z.is_nan() {
        return f64::NAN;
    }
    if z <= ((a + 1.0) / (b + 1.0)).ln() {
        ln_beta_tail(a, b, z)
    } else {
        ln_1m_exp(Scalar, ln_beta_tail(b, a, -z))
    }
}

/// The same, for `z` below the middle, where the continued fraction converges quickly.
fn ln_beta_tail(a: f64, b: f64, z: f64) -> f64 {
    let ln_inv_logit = |z: f64| z.min(0.0) - (-z.abs()).exp().ln_1p();
    let x = ln_inv_logit(z).exp();
    // `ln(x^a (1 - x)^b / beta(a, b))`, by Stirling's formula.
    let part = |own: f64, other: f64, z: f64| {
        own * (ln_inv_logit(z) + (other / own).ln_1p()) - ln_stirling_factor(own)
    };
    let leading = part(a, b, z) + part(b, a, -z) + ln_stirling_factor(a + b);
    let fraction = continued_fraction(1.0, |k| {
        let m = (k / 2.0).floor();
        let factors = if k % 2.0 == 0.0 { m * (b - m) } else { -(a + m) * (a + b + m) };
        (factors * x / ((a + k - 1.0) * (a + k)), 1.0)
    });
    (leading - a.ln() - fraction.ln()).clamp(f64::NEG_INFINITY, 0.0)
}

/// `first + a1 / (b1 + a2 / (b2 + ...))` by Lentz's method, where `term(k)` is `(ak, bk)`.
fn continued_fraction(first: f64, term: impl Fn(f64) -> (f64, f64)) -> f64 {
    let nonzero = |x: f64| if x == 0.0 { f64::MIN_POSITIVE.sqrt() } else { x };
    let mut value = first;
    // The ratios of successive numerators, and of successive denominators.
    let (mut above, mut below) = (first, f64::INFINITY);
    for k in 1..MOST_TERMS {
        let (a, b) = term(f64::from(k));
        above = nonzero(b + a / above);
        below = nonzero(b + a / below);
        value *= above / below;
        if (above / below - 1.0).abs() <= f64::EPSILON || value.is_nan() {
            return value;
        }
    }
    f64::NAN
}
