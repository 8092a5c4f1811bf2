//! Checks the quadratic approximation against the posterior, and corrects it, by importance
//! sampling (Yao, Vehtari, Simpson and Gelman, 2018).

use std::fmt;

use rand::RngExt;

use super::Fit;
use crate::draws::{Draws, Origin};
use crate::engine::Batch;
use crate::error::{Result, err};
use crate::graph::Points;
use crate::limits;
use crate::pareto;
use crate::random::{self, Rng};
use crate::summary::table::percent;
use crate::warning::{Warning, warning};

/// Operations to spend on a check, which sets its number of draws between 500 and 4,000.
const CHECK_WORK: usize = 2_000_000_000;

/// Proposals that are held at once.
const CHUNK: usize = 4096;

/// How well a fit's Gaussian matches the true posterior, from [`Fit::approximation`].
/// It prints as a verdict in words.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("y", [4.1, 5.2, 4.7, 5.6])])?;
/// let exact = Model::parse("y ~ dnorm(mu, 1), mu ~ dnorm(5, 2)", &data)?;
/// assert!(map(&exact, &data)?.approximation().is_reliable());
///
/// let ridge = Model::parse("y ~ dnorm(a * b, 0.01), c(a, b) ~ dlnorm(0, 1)", &data)?;
/// assert!(!map(&ridge, &data)?.approximation().is_reliable());
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Approximation {
    pub(crate) pareto_k: f64,
    pub(crate) efficiency: f64,
}

impl Approximation {
    /// The check of a fit. It has its own fixed seed, so a fit has one verdict.
    pub(super) fn of(fit: &Fit, density: &Batch) -> Self {
        Self::weigh(&mut log_ratios(
            fit,
            density,
            (CHECK_WORK / density.work()).clamp(500, 4000),
            0,
        ))
    }

    /// Turns log ratios into smoothed weights, and judges them.
    fn weigh(ratios: &mut [f64]) -> Self {
        if !ratios.iter().any(|ratio| ratio.is_finite()) {
            ratios.fill(0.0);
            return Self { pareto_k: f64::INFINITY, efficiency: 0.0 };
        }
        let pareto_k = pareto::smooth(ratios);
        let top = ratios.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        ratios.iter_mut().for_each(|ratio| *ratio = (*ratio - top).exp());
        let (sum, squares) = ratios
            .iter()
            .fold((0.0, 0.0), |(sum, squares), weight| (sum + weight, squares + weight * weight));
        Self { pareto_k, efficiency: (sum * sum / squares / ratios.len() as f64).min(1.0) }
    }

    /// The shape of the tail of the ratios of the posterior to the Gaussian. Above 0.7, the posterior
    /// has mass where the Gaussian hardly goes. It is infinite if a few draws carry all the weight.
    pub fn pareto_k(&self) -> f64 {
        self.pareto_k
    }

    /// The effective sample size of those ratios, as a share of the draws. It is 1 for a perfect match.
    pub fn efficiency(&self) -> f64 {
        self.efficiency
    }

    /// Whether k is at most 0.7 and the efficiency at least 30%, or the efficiency is at least 90%:
    /// k does not see how small the differences are that it describes.
    pub fn is_reliable(&self) -> bool {
        self.efficiency >= 0.9 || (self.pareto_k <= 0.7 && self.efficiency >= 0.3)
    }

    fn figures(&self) -> String {
        format!(
            "Pareto k {:.2}, efficiency {}",
            self.pareto_k,
            percent((self.efficiency * 1000.0).round() / 1000.0)
        )
    }

    /// The warning for draws that were resampled with these weights, if they need one.
    pub(crate) fn resampling_warning(&self) -> Option<Warning> {
        // An estimate of k is noisy, and dips below 0.7 where the Gaussian covers only part of a ridge.
        // So a poor match counts as corrected only if the weights have a finite variance, and there
        // is an effective proposal for each draw kept.
        let corrected = self.pareto_k <= 0.5 && self.efficiency >= 1.0 / PROPOSALS as f64;
        let weak = !(corrected || self.is_reliable());
        weak.then(|| {
            warning!(
                PoorApproximation,
                "Importance resampling could not correct the quadratic approximation ({}). Do not \
                 rely on these draws; use `nuts`.",
                self.figures()
            )
        })
    }
}

impl fmt::Display for Approximation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.is_reliable() {
            true => write!(f, "The quadratic approximation is good ({}).", self.figures()),
            false => write!(
                f,
                "The quadratic approximation is poor ({}): the posterior is not Gaussian, so intervals from it may mislead. Use `nuts`, or try `sample_importance`.",
                self.figures()
            ),
        }
    }
}

/// Draws from the Gaussian for each draw that resampling keeps.
const PROPOSALS: usize = 10;

/// Proposal `index` has a stream of its own, so that those kept can be made again and none is stored.
fn stream(seed: u64, index: usize) -> Rng {
    random::stream(seed, "proposal", index as u64)
}

fn log_ratios(fit: &Fit, density: &Batch, proposals: usize, seed: u64) -> Vec<f64> {
    let (schema, mut ratios) = (&fit.0.schema, vec![0.0; proposals]);
    let (mut point, mut values, mut own) = (vec![0.0; schema.len()], Vec::new(), Vec::new());
    for (chunk, ratios) in ratios.chunks_mut(CHUNK).enumerate() {
        let count = ratios.len();
        values.resize(count * schema.len(), 0.0);
        own.clear();
        for k in 0..count {
            let ln_density = fit.draw(&mut stream(seed, chunk * CHUNK + k), &mut point);
            own.push(if schema.allows(&point) { ln_density } else { f64::NAN });
            point.iter().enumerate().for_each(|(at, &x)| values[at * count + k] = x);
        }
        density.fill(Points { values: &values, count }, ratios);
        for (ratio, own) in ratios.iter_mut().zip(&own) {
            *ratio =
                Some(*ratio - own).filter(|ratio| ratio.is_finite()).unwrap_or(f64::NEG_INFINITY);
        }
    }
    ratios
}

/// Draws from a fit's Gaussian, resampled by Pareto-smoothed importance weights so that they follow
/// the true posterior more closely. Ten are proposed for each one kept.
///
/// This corrects skew, such as that of an sd fitted to few rows. Where it cannot, the draws say so.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let fit = map(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data)?;
/// let mean = sample_importance(&fit, 10_000, 42)?.get("p")?.mean().unwrap();
/// assert!((mean - 7.0 / 11.0).abs() < 0.01); // the mode is 6 / 9
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// `draws` is 0 or past the [`limits`]; the fit was loaded, and so has no data; or no proposal is
/// inside the support.
pub fn sample_importance(fit: &Fit, draws: usize, seed: u64) -> Result<Draws> {
    let (schema, density) = (&fit.0.schema, fit.0.facts.density()?);
    limits::check_draws(draws, schema.len().max(PROPOSALS))?;
    let mut weights = log_ratios(fit, density, (PROPOSALS * draws).max(4000), seed);
    let check = Approximation::weigh(&mut weights);
    if check.efficiency == 0.0 {
        return Err(err!(
            Support,
            "the posterior is 0 at every draw from the Gaussian; use `nuts`"
        ));
    }
    let (mut values, mut point) = (vec![0.0; draws * schema.len()], vec![0.0; schema.len()]);
    for (k, index) in resample(weights.iter().copied(), draws, seed).into_iter().enumerate() {
        fit.draw(&mut stream(seed, index), &mut point);
        point.iter().enumerate().for_each(|(at, &x)| values[at * draws + k] = x);
    }
    Ok(Draws::new(
        schema.clone(),
        values,
        draws,
        Origin::independent(
            check.resampling_warning().into_iter().chain(fit.rival_warning()).collect(),
        ),
    ))
}

/// Positions drawn in proportion to `weights`: one from each equal share of the total, shuffled.
pub(super) fn resample(
    weights: impl Iterator<Item = f64> + Clone,
    draws: usize,
    seed: u64,
) -> Vec<usize> {
    let (mut rng, share) =
        (random::stream(seed, "resample", 0), weights.clone().sum::<f64>() / draws as f64);
    let (mut chosen, mut below, mut next, mut last) =
        (Vec::with_capacity(draws), 0.0, rng.random::<f64>() * share, 0);
    for (index, weight) in weights.enumerate().filter(|&(_, weight)| weight > 0.0) {
        (below, last) = (below + weight, index);
        while next < below && chosen.len() < draws {
            chosen.push(index);
            next = (chosen.len() as f64 + rng.random::<f64>()) * share;
        }
    }
    // Rounding can leave the last share just past the total.
    chosen.resize(draws, last);
    rand::seq::SliceRandom::shuffle(&mut chosen[..], &mut rng);
    chosen
}
