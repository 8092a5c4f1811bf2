//! Poisson and binomial draws, with no set-up to keep between draws.
//!
//! A small mean is drawn by inversion, and a larger one by Hörmann's transformed rejection with
//! squeeze (1993): PTRS for the Poisson and BTRS for the binomial.

use rand::RngExt;
use rand::distr::Open01;

use super::variate;
use crate::numeric::math::{self, LN_SQRT_2PI};
use crate::random::Rng;

/// The mean from which rejection is faster than inversion. Its constants hold from 10 up.
const REJECTION_FROM: f64 = 30.0;

/// The mean from which rounding would spoil the test of rejection. The Normal that stands in has a
/// CDF within 1e-9 of the true one.
const NORMAL_FROM: f64 = 1e18;

/// NaN if `mean` is.
pub(super) fn poisson(rng: &mut Rng, mean: f64) -> f64 {
    if mean < REJECTION_FROM {
        return invert(rng, (-mean).exp(), |k| mean / k);
    }
    let sd = mean.sqrt();
    if mean < NORMAL_FROM {
        let b = 0.931 + 2.53 * sd;
        let squeeze = 0.9277 - 3.6224 / (b - 2.0);
        let hat = Hat { a: -0.059 + 0.02483 * b, b, center: mean + 0.43, squeeze };
        return hat.draw(rng, f64::MAX, |k, height| {
            (height * (1.1239 + 1.1328 / (b - 3.4))).ln() <= ln_poisson(k, mean)
        });
    }
    mean + sd * variate::normal(rng)
}

/// NaN if `prob` is.
pub(super) fn binomial(rng: &mut Rng, size: f64, prob: f64) -> f64 {
    if size == 1.0 && !prob.is_nan() {
        return f64::from(rng.random::<f64>() < prob);
    }
    let count = unlikely_binomial(rng, size, prob.min(1.0 - prob));
    if prob > 0.5 { size - count } else { count }
}

/// For `prob` up to one half.
fn unlikely_binomial(rng: &mut Rng, size: f64, prob: f64) -> f64 {
    let mean = size * prob;
    if mean < REJECTION_FROM {
        let odds = prob / (1.0 - prob);
        return invert(rng, (size * (-prob).ln_1p()).exp(), |k| odds * (size - k + 1.0) / k);
    }
    let sd = (mean * (1.0 - prob)).sqrt();
    if mean < NORMAL_FROM {
        let b = 1.15 + 2.53 * sd;
        let a = -0.0873 + 0.0248 * b + 0.01 * prob;
        let hat = Hat { a, b, center: mean + 0.5, squeeze: 0.92 - 4.2 / b };
        // Successes and failures are two Poisson counts, given their total.
        let ln_mass = |k: f64| ln_poisson(k, mean) + ln_poisson(size - k, size - mean);
        return hat.draw(rng, size, |k, height| {
            let mode = (mean + prob).floor();
            (height * (2.83 + 5.1 / b) * sd).ln() <= ln_mass(k) - ln_mass(mode)
        });
    }
    mean + sd * variate::normal(rng)
}

/// Walks up from 0, given its probability and the `ratio` of that of `k` to that of `k - 1`.
#[inline]
fn invert(rng: &mut Rng, at_zero: f64, ratio: impl Fn(f64) -> f64) -> f64 {
    // Rounding can leave the probabilities a little short of 1, and then the draw is made again.
    loop {
        let mut left = rng.random::<f64>();
        let mut mass = at_zero;
        let mut k = 0.0;
        while mass > 0.0 {
            if left < mass {
                return k;
            }
            left -= mass;
            k += 1.0;
            mass *= ratio(k);
        }
    }
}

/// The proposal `floor((2 a / (1/2 - |u|) + b) u + center)`, for `u` uniform within 1/2 of 0.
struct Hat {
    a: f64,
    b: f64,
    center: f64,
    /// The height below which a central proposal needs no test.
    squeeze: f64,
}

impl Hat {
    /// A count up to `most`. `accepts` is given a proposal and a uniform height under its density.
    #[inline]
    fn draw(&self, rng: &mut Rng, most: f64, accepts: impl Fn(f64, f64) -> bool) -> f64 {
        loop {
            let (u, v) = (rng.sample::<f64, _>(Open01) - 0.5, rng.sample::<f64, _>(Open01));
            let edge = 0.5 - u.abs();
            let k = ((2.0 * self.a / edge + self.b) * u + self.center).floor();
            if (edge >= 0.07 && v <= self.squeeze)
                || ((0.0..=most).contains(&k) && accepts(k, v / (self.a / (edge * edge) + self.b)))
            {
                return k;
            }
        }
    }
}

/// The log probability of `k`, by Stirling's formula so that a large mean keeps its digits.
fn ln_poisson(k: f64, mean: f64) -> f64 {
    if k == 0.0 {
        return -mean;
    }
    let excess = k - mean;
    let ln_root = LN_SQRT_2PI + 0.5 * k.ln();
    excess - k * (excess / mean).ln_1p() - ln_root - math::stirling(pulp::Scalar, k)
}
