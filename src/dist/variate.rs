//! Draws from the standard continuous distributions, with no set-up to keep between draws.

use rand::RngExt;
use rand::distr::Open01;
use rand_distr::{Exp1, Gamma, StandardNormal};

use super::domain::Domain;
use crate::random::Rng;

#[inline]
pub(super) fn normal(rng: &mut Rng) -> f64 {
    rng.sample(StandardNormal)
}

/// The slope of a point drawn from the unit half-disc, which costs less than a tangent.
#[inline]
pub(super) fn cauchy(rng: &mut Rng) -> f64 {
    loop {
        let (run, rise) = (rng.sample::<f64, _>(Open01), 2.0 * rng.sample::<f64, _>(Open01) - 1.0);
        if run * run + rise * rise < 1.0 {
            return rise / run;
        }
    }
}

pub(super) fn student(rng: &mut Rng, nu: f64) -> f64 {
    let (size, fall) = gamma_parts(rng, nu / 2.0);
    normal(rng) * (nu / 2.0 / size).sqrt() * exp(fall / 2.0)
}

/// With a rate of 1. It is 0 if `shape` is.
pub(super) fn gamma(rng: &mut Rng, shape: f64) -> f64 {
    let (size, fall) = gamma_parts(rng, shape);
    size * exp(-fall)
}

/// It is 0 if `a` is, and 1 if `b` is.
pub(super) fn beta(rng: &mut Rng, a: f64, b: f64) -> f64 {
    let (a, a_fall) = gamma_parts(rng, a);
    let (b, b_fall) = gamma_parts(rng, b);
    1.0 / (1.0 + b / a * exp(a_fall - b_fall))
}

/// A gamma draw as `size * exp(-fall)`, since for a small shape the product underflows. Below 1,
/// a draw is one for `shape + 1` times `uniform^(1 / shape)` (Marsaglia and Tsang, 2000).
#[inline]
fn gamma_parts(rng: &mut Rng, shape: f64) -> (f64, f64) {
    let (shape, fall) = if shape < 1.0 {
        (shape + 1.0, rng.sample::<f64, _>(Exp1) / shape.abs())
    } else {
        (shape, 0.0)
    };
    (Gamma::new(shape, 1.0).map_or(f64::NAN, |gamma| rng.sample(gamma)), fall)
}

/// Spares the call for shapes from 1 up.
#[inline]
fn exp(x: f64) -> f64 {
    if x == 0.0 { 1.0 } else { x.exp() }
}

/// Moves a draw that rounded to 0 back into the support.
#[inline]
pub(super) fn positive(x: f64) -> f64 {
    x.clamp(Domain::Positive.ends().lo, f64::INFINITY)
}

/// Moves a draw that rounded to 0 or 1 back into the support.
#[inline]
pub(super) fn fraction(x: f64) -> f64 {
    let ends = Domain::Fraction.ends();
    x.clamp(ends.lo, ends.hi)
}
