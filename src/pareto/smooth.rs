//! Pareto-smoothed importance sampling (Vehtari, Simpson, Gelman, Yao and Gabry, 2024).

use super::kernels::{exp, exp_m1, ln, ln_1p, sum_ln_1p};
use crate::summary::{Ranked, mean};

/// No fewer values than this say anything about a tail.
const SHORTEST_TAIL: usize = 5;

/// Log ratios that differ by no more than this are equal but for rounding.
const FLAT: f64 = 1e-8;

/// Below this scale, the tail's quantiles would lose digits to underflow.
const LEAST_SCALE: f64 = 1e-290;

/// The highest Pareto k at which an estimate from this many draws can be trusted.
pub(crate) fn threshold(draws: usize) -> f64 {
    (1.0 - 1.0 / (draws as f64).log10()).clamp(0.0, 0.7)
}

/// Smooths one or more log importance ratios in place, keeping their scale, and returns Pareto k.
///
/// Ratios are finite or minus infinity. They are left alone where no tail can be fitted: then k is 0
/// if the largest ratios are all equal, and otherwise infinite.
pub(crate) fn smooth(log_ratios: &mut [f64]) -> f64 {
    Smoother::default().smooth(log_ratios, 1.0)
}

/// Log ratios in two parts, of which the larger ones are smoothed.
pub(crate) struct Smoothed<'a> {
    pub(crate) k: f64,
    /// The ratios that are not in the tail, in no order.
    pub(crate) body: &'a [f64],
    /// The tail as it was given, in rising order. It is never empty.
    pub(crate) raw: &'a [f64],
    /// What takes the place of `raw`.
    pub(crate) tail: &'a [f64],
}

/// Working memory, kept from one set of ratios to the next.
#[derive(Debug, Default)]
pub(crate) struct Smoother {
    ranked: Ranked,
    tail: Vec<f64>,
    grid: Grid,
}

impl Smoother {
    /// As [`smooth`], for draws of this relative efficiency.
    pub(crate) fn smooth(&mut self, log_ratios: &mut [f64], efficiency: f64) -> f64 {
        let Smoothed { k, raw, tail, .. } = self.fit(log_ratios.iter().copied(), efficiency);
        let mut largest: Vec<_> = log_ratios.iter_mut().filter(|ratio| **ratio >= raw[0]).collect();
        largest.sort_by(|a, b| a.total_cmp(b));
        for (ratio, &smoothed) in largest.into_iter().rev().zip(tail.iter().rev()) {
            *ratio = smoothed;
        }
        k
    }

    /// `efficiency` is the effective sample size as a share of the draws. Draws that repeat
    /// themselves need a longer tail to say as much about it.
    pub(crate) fn fit(
        &mut self,
        log_ratios: impl ExactSizeIterator<Item = f64>,
        efficiency: f64,
    ) -> Smoothed<'_> {
        let draws = log_ratios.len();
        let length = (draws as f64 / 5.0).min(3.0 * (draws as f64 / efficiency).sqrt());
        let mut start = draws - length.ceil() as usize;
        let below = start.saturating_sub(1);
        let ratios = self.ranked.load(log_ratios).settle(below..draws);
        let cutoff = ratios[below];
        let greatest = ratios[draws - 1];
        let is_flat = greatest - cutoff <= FLAT;
        // The fit is scaled by the tail's first quartile, so that must exceed the cutoff.
        if !is_flat && greatest > cutoff && ratios[start + quartile(draws - start)] == cutoff {
            start += ratios[start..].partition_point(|&ratio| ratio == cutoff);
        }
        let (body, raw) = ratios.split_at(start);
        let unsmoothed = |k| Smoothed { k, body, raw, tail: raw };
        if is_flat {
            return unsmoothed(0.0);
        }
        if raw.len() < SHORTEST_TAIL || !cutoff.is_finite() {
            return unsmoothed(f64::INFINITY);
        }

        let tail = &mut self.tail;
        let floor = (cutoff - greatest).exp();
        tail.clear();
        tail.extend(raw.iter().map(|ratio| ratio - greatest));
        exp(tail);
        tail.iter_mut().for_each(|ratio| *ratio -= floor);
        let Some((k, sigma)) = self.grid.fit(tail) else { return unsmoothed(f64::INFINITY) };
        quantiles(k, sigma, tail);
        tail.iter_mut().for_each(|ratio| *ratio += floor);
        ln(tail);
        tail.iter_mut().for_each(|ratio| *ratio = (*ratio + greatest).min(greatest));
        Smoothed { k, body, raw, tail }
    }
}

/// The index of the first quartile among `count` sorted values.
fn quartile(count: usize) -> usize {
    ((count + 2) / 4).saturating_sub(1)
}

/// Fills `out` with evenly spaced quantiles, `sigma * ((1 - p)^-k - 1) / k`.
fn quantiles(k: f64, sigma: f64, out: &mut [f64]) {
    // The limit at k = 0 is exact to rounding at this k, which needs no case of its own.
    let k = if k == 0.0 { 1e-100 } else { k };
    let step = 1.0 / out.len() as f64;
    out.iter_mut().zip(0..).for_each(|(value, rank)| *value = -(f64::from(rank) + 0.5) * step);
    ln_1p(out);
    out.iter_mut().for_each(|value| *value *= -k);
    exp_m1(out);
    out.iter_mut().for_each(|value| *value *= sigma / k);
}

/// The quadrature of Zhang and Stephens (2009) over `theta = -k / sigma`.
#[derive(Debug, Default)]
struct Grid {
    thetas: Vec<f64>,
    shapes: Vec<f64>,
    weights: Vec<f64>,
}

impl Grid {
    /// The shape k and scale sigma of a generalised Pareto distribution for sorted `excesses`, unless
    /// they span more orders of magnitude than a number can.
    fn fit(&mut self, excesses: &[f64]) -> Option<(f64, f64)> {
        let Self { thetas, shapes, weights } = self;
        let count = excesses.len() as f64;
        let points = 30 + excesses.len().isqrt() as u32;
        let origin = 1.0 / excesses[excesses.len() - 1];
        let step = 1.0 / (3.0 * excesses[quartile(excesses.len())]);
        let shape = |theta: f64| sum_ln_1p(excesses, -theta) / count;
        let scale = |theta: f64, k: f64| if theta == 0.0 { mean(excesses) } else { -k / theta };

        thetas.clear();
        thetas
            .extend((0..points).map(|j| {
                origin + step * (1.0 - (f64::from(points) / (f64::from(j) + 0.5)).sqrt())
            }));
        shapes.clear();
        shapes.extend(thetas.iter().map(|&theta| shape(theta)));
        // The profile log likelihood is -count * (ln(sigma) + k + 1).
        weights.clear();
        weights.extend(thetas.iter().zip(&*shapes).map(|(&theta, &k)| scale(theta, k)));
        ln(weights);
        weights.iter_mut().zip(&*shapes).for_each(|(weight, k)| *weight = -count * (*weight + k));
        let greatest = weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        weights.iter_mut().for_each(|weight| *weight -= greatest);
        exp(weights);

        let theta = thetas.iter().zip(&*weights).map(|(theta, weight)| theta * weight).sum::<f64>()
            / weights.iter().sum::<f64>();
        let k = shape(theta);
        let sigma = scale(theta, k);
        // A prior worth ten values draws k toward 0.5, as in Vehtari and others.
        (k.is_finite() && sigma > LEAST_SCALE)
            .then_some(((count * k + 5.0) / (count + 10.0), sigma))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The logs of evenly spaced quantiles of a Pareto distribution with shape `k`, out of order.
    fn pareto(k: f64, draws: u32) -> Vec<f64> {
        (0..draws)
            .map(|draw| -k * ((f64::from(draw * 7 % draws) + 0.5) / f64::from(draws)).ln())
            .collect()
    }

    #[test]
    fn a_pareto_tail_is_recovered_in_place() {
        for k in [0.2, 0.5, 1.0] {
            let mut raw = pareto(k, 40_000);
            raw[20_000] = f64::NEG_INFINITY;
            let mut smoothed = raw.clone();
            assert!((smooth(&mut smoothed) - k).abs() < 0.02);
            assert!(raw.iter().zip(&smoothed).all(|(a, b)| a == b || (a - b).abs() < 0.1));
            let changed = raw.iter().zip(&smoothed).filter(|(a, b)| a != b).count();
            assert!(
                (590..=600).contains(&changed),
                "the tail is 3 * sqrt(40000) long, not {changed}"
            );
        }
    }

    #[test]
    fn ratios_with_no_tail_to_fit_are_left_alone() {
        let mostly = |value, rest: &[f64]| [&[value; 1000], rest].concat();
        for (raw, k) in [
            (vec![-3.0], 0.0),
            (mostly(2.0, &[f64::NEG_INFINITY, 1.0]), 0.0),
            (pareto(0.1, 20), f64::INFINITY),
            (mostly(0.0, &[1.0, 2.0]), f64::INFINITY),
            (mostly(f64::NEG_INFINITY, &[]), f64::INFINITY),
            (mostly(f64::NEG_INFINITY, &pareto(0.1, 20)), f64::INFINITY),
            (pareto(1e4, 1000), f64::INFINITY),
        ] {
            let mut smoothed = raw.clone();
            assert_eq!(smooth(&mut smoothed), k);
            assert_eq!(smoothed, raw);
        }
    }

    #[test]
    fn the_threshold_falls_for_few_draws() {
        assert_eq!([1, 100, 4000].map(threshold), [0.0, 0.5, 0.7]);
    }
}
