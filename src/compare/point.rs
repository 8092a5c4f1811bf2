//! The score of one row, from its log likelihood at each draw (Vehtari, Gelman and Gabry, 2017).

use std::fmt;

use crate::error::{Result, err};
use crate::pareto::{Smoothed, Smoother, exp, exp_sums, log_sum_exp};
use crate::summary::{ess_mean, extremes, first_not_finite, mean_sd};

/// A row's score must be smaller than this, so that sums over rows stay finite.
const LARGEST_SCORE: f64 = 1e280;

/// A sum of likelihoods past this may have overflowed in some of its terms.
const LARGEST_SUM: f64 = 1e300;

/// The weight of the body is the whole less the tail's, unless it is below this share of that. So it
/// loses at most two digits.
const LEAST_BODY: f64 = 0.01;

/// A way to estimate how well a model predicts rows that it has not seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Criterion {
    /// The widely applicable information criterion, whose penalty is the variance of the log likelihood.
    Waic,
    /// Leave-one-out cross-validation by Pareto-smoothed importance sampling.
    Psis,
    /// The log predictive density of rows that the model was not fitted to. It needs no penalty.
    HeldOut,
    /// Cross-validation by refitting, from [`Cv`](crate::Cv). It needs no penalty.
    CrossValidation,
}

impl Criterion {
    /// Whether it scores the fitted rows, and so has a penalty and Pareto k.
    pub(crate) fn is_in_sample(self) -> bool {
        matches!(self, Self::Waic | Self::Psis)
    }
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Waic => "WAIC",
            Self::Psis => "PSIS",
            Self::HeldOut => "held-out",
            Self::CrossValidation => "CV",
        })
    }
}

/// One row's part of a score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub(crate) elpd: f64,
    pub(crate) penalty: f64,
    pub(crate) pareto_k: f64,
}

impl Point {
    /// The score of a row that was left out of the fit.
    pub(super) fn held_out(elpd: f64) -> Self {
        Self { elpd, penalty: 0.0, pareto_k: 0.0 }
    }
}

/// The sums over the draws of `exp(log_lik - shift)` and of its reciprocal.
#[derive(Clone, Copy)]
struct Totals {
    shift: f64,
    likelihoods: f64,
    ratios: f64,
}

impl Totals {
    /// None if a value is not finite, or they lie too far apart. This goes first because its
    /// arithmetic hides the wait for memory.
    fn of(log_lik: &[f64]) -> Option<Self> {
        let shift = log_lik[0];
        let (likelihoods, ratios) = exp_sums(log_lik, shift);
        (likelihoods < LARGEST_SUM && ratios < LARGEST_SUM).then_some(Self {
            shift,
            likelihoods,
            ratios,
        })
    }
}

fn ln_mean_likelihood(log_lik: &[f64], totals: Option<Totals>) -> f64 {
    let draws = log_lik.len() as f64;
    match totals {
        Some(totals) => totals.shift + (totals.likelihoods / draws).ln(),
        None => log_sum_exp(log_lik) - draws.ln(),
    }
}

/// Working memory for one thread.
#[derive(Debug, Default)]
pub(super) struct Scorer {
    smoother: Smoother,
    terms: Vec<f64>,
}

impl Scorer {
    /// Scores the row at `index` from its log likelihood at one or more draws, which may be from
    /// Markov `chains`. It refuses values that give no finite score.
    pub(super) fn point(
        &mut self,
        criterion: Criterion,
        log_lik: &[f64],
        chains: Option<usize>,
        index: usize,
    ) -> Result<Point> {
        let refuse = |draw: usize, rule: &str| {
            let error = err!(
                InvalidValue,
                "row {}, draw {}: the log likelihood is {:e}, but {rule}",
                index + 1,
                draw + 1,
                log_lik[draw]
            );
            error.at_index(index)
        };
        let totals = Totals::of(log_lik);
        let invalid = if totals.is_some() { None } else { first_not_finite(log_lik) };
        let point = match invalid {
            None if criterion.is_in_sample() => self.in_sample(criterion, log_lik, totals, chains),
            None => Point::held_out(ln_mean_likelihood(log_lik, totals)),
            Some(draw) => self.partly_impossible(criterion, log_lik).ok_or_else(|| {
                let rule =
                    "a score needs finite values: check that the model allows this row's outcome";
                refuse(draw, rule)
            })?,
        };
        if point.elpd.abs() < LARGEST_SCORE && point.penalty.abs() < LARGEST_SCORE {
            return Ok(point);
        }
        let worst =
            (0..log_lik.len()).max_by(|&a, &b| log_lik[a].abs().total_cmp(&log_lik[b].abs()));
        let rule = "a score cannot hold a value so large: check the row and the priors";
        Err(refuse(worst.unwrap_or(0), rule))
    }

    /// A held-out row still has a score if only some draws rule it out.
    fn partly_impossible(&mut self, criterion: Criterion, log_lik: &[f64]) -> Option<Point> {
        self.terms.clear();
        self.terms.extend(log_lik.iter().filter(|&&value| value != f64::NEG_INFINITY));
        if criterion.is_in_sample()
            || self.terms.is_empty()
            || first_not_finite(&self.terms).is_some()
        {
            return None;
        }
        Some(Point::held_out(log_sum_exp(&self.terms) - (log_lik.len() as f64).ln()))
    }

    /// The effective sample size of the likelihood as a share of the draws: loo's `r_eff`.
    fn efficiency(&mut self, log_lik: &[f64], chains: Option<usize>) -> f64 {
        let Some(chains) = chains else { return 1.0 };
        let greatest = extremes(log_lik).1;
        self.terms.clear();
        self.terms.extend(log_lik.iter().map(|value| value - greatest));
        exp(&mut self.terms);
        ess_mean(&self.terms, chains) / log_lik.len() as f64
    }

    /// The weights, summing to 1, that take the draws to the posterior without a row.
    pub(super) fn leave_out_weights(&mut self, log_lik: &[f64], chains: Option<usize>) -> &[f64] {
        let efficiency = self.efficiency(log_lik, chains);
        self.terms.clear();
        self.terms.extend(log_lik.iter().map(|value| -value));
        self.smoother.smooth(&mut self.terms, efficiency);
        normalise(&mut self.terms);
        &self.terms
    }

    fn in_sample(
        &mut self,
        criterion: Criterion,
        log_lik: &[f64],
        totals: Option<Totals>,
        chains: Option<usize>,
    ) -> Point {
        let efficiency = self.efficiency(log_lik, chains);
        // The ratio that takes a draw to the posterior without this row is 1 / likelihood.
        let ratios = log_lik.iter().map(|value| -value);
        let Smoothed { k, body, raw, tail } = self.smoother.fit(ratios, efficiency);
        let greatest = raw[raw.len() - 1];
        if k == 0.0 && extremes(log_lik).1 == -greatest {
            return Point { elpd: -greatest, penalty: 0.0, pareto_k: k };
        }
        let lppd = ln_mean_likelihood(log_lik, totals);
        if criterion == Criterion::Waic {
            let variance = mean_sd(log_lik).1.powi(2);
            return Point { elpd: lppd - variance, penalty: variance, pareto_k: k };
        }
        // A weight times its likelihood is 1 in the body, and smoothed over raw in the tail.
        self.terms.clear();
        self.terms.extend(tail.iter().zip(raw).map(|(smoothed, raw)| smoothed - raw));
        self.terms.push((body.len() as f64).ln());
        let raw_weight = exp_sums(raw, greatest).0;
        let body_weight = totals
            .map(|totals| totals.ratios * (-totals.shift - greatest).exp() - raw_weight)
            .filter(|&rest| rest > LEAST_BODY * raw_weight)
            .unwrap_or_else(|| exp_sums(body, greatest).0);
        let total_weight = body_weight + exp_sums(tail, greatest).0;
        let elpd = log_sum_exp(&self.terms) - total_weight.ln() - greatest;
        Point { elpd, penalty: lppd - elpd, pareto_k: k }
    }
}

/// Turns finite log weights into weights that sum to 1.
pub(super) fn normalise(weights: &mut [f64]) {
    let total = log_sum_exp(weights);
    weights.iter_mut().for_each(|weight| *weight -= total);
    exp(weights);
}
