//! Corrects the quadratic approximation by importance resampling.

use rand::RngExt;

use super::approximation::{Approximation, Ratios};
use super::fit::Fit;
use super::ratios::{JointRatios, stream};
use crate::draws::{Draws, Origin};
use crate::error::{Result, err};
use crate::warning::{Warning, warning};
use crate::{limits, random};

/// Draws from the Gaussian for each draw that resampling keeps.
const PROPOSALS: usize = 10;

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
    let schema = &fit.0.gaussian.schema;
    let density = fit.0.source.density()?;
    limits::check_draws(draws, schema.len().max(PROPOSALS))?;
    let ratios = JointRatios { schema, sampler: fit.0.gaussian.sampler()?, density, seed };
    let mut weights = ratios.log_ratios(0..(PROPOSALS * draws).max(4000), 1.0);
    let check = Approximation::weigh(&mut weights);
    if check.efficiency == 0.0 {
        return Err(err!(
            Support,
            "the posterior is 0 at every draw from the Gaussian; use `nuts`"
        ));
    }
    let mut values = vec![0.0; draws * schema.len()];
    let mut point = vec![0.0; schema.len()];
    for (k, index) in resample(weights.iter().copied(), draws, seed).into_iter().enumerate() {
        ratios.sampler.draw(&mut stream(seed, index), 1.0, &mut point);
        point.iter().enumerate().for_each(|(at, &x)| values[at * draws + k] = x);
    }
    Draws::new(
        schema.clone(),
        values,
        draws,
        Origin::independent(
            resampling_warning(check).into_iter().chain(fit.search_warnings()).collect(),
        ),
    )
}

/// The warning for draws that were resampled with weights of this quality, if they need one.
fn resampling_warning(check: Approximation) -> Option<Warning> {
    // An estimate of k is noisy, and dips below 0.7 where the Gaussian covers only part of a ridge.
    // So a poor match counts as corrected only if the weights have a finite variance, and there
    // is an effective proposal for each draw kept.
    let corrected = check.pareto_k <= 0.5 && check.efficiency >= 1.0 / PROPOSALS as f64;
    let weak = !(corrected || check.is_reliable());
    weak.then(|| {
        warning!(
            PoorApproximation,
            "Importance resampling could not correct the quadratic approximation ({}). Do not \
             rely on these draws; use `nuts`.",
            check.figures()
        )
    })
}

/// Positions drawn in proportion to `weights`: one from each equal share of the total, shuffled.
pub(super) fn resample(
    weights: impl Iterator<Item = f64> + Clone,
    draws: usize,
    seed: u64,
) -> Vec<usize> {
    let mut rng = random::stream(seed, "resample", 0);
    let share = weights.clone().sum::<f64>() / draws as f64;
    let mut chosen = Vec::with_capacity(draws);
    let mut below = 0.0;
    let mut next = rng.random::<f64>() * share;
    let mut last = 0;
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
