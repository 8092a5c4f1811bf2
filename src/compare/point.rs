//! The score of one row, from its log likelihood at each draw (Vehtari, Gelman and Gabry, 2017).

use std::fmt;

use crate::error::{Result, err};
use crate::pareto::{Smoothed, Smoother, exp_sums, log_sum_exp};
use crate::summary::{extremes, first_not_finite, mean_sd};

/// A way to estimate how well a model predicts rows that it has not seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Criterion {
    /// The widely applicable information criterion, whose penalty is the variance of the log likelihood.
    Waic,
    /// Leave-one-out cross-validation by Pareto-smoothed importance sampling.
    Psis,
}

impl fmt::Display for Criterion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Waic => "WAIC",
            Self::Psis => "PSIS",
        })
    }
}

/// One row's part of a score.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Point {
    pub(crate) elpd: f64,
    pub(crate) penalty: f64,
    pub(crate) pareto_k: f64,
    /// The number of draws, which sets how high `pareto_k` may be.
    pub(crate) draws: usize,
}

/// Working memory for one thread.
#[derive(Debug, Default)]
pub(crate) struct Scorer {
    smoother: Smoother,
    terms: Vec<f64>,
}

impl Scorer {
    /// Like [`point`](Self::point), but refuses log likelihoods that give the row at `index` no finite score.
    pub(crate) fn checked_point(
        &mut self,
        criterion: Criterion,
        log_lik: &[f64],
        index: usize,
    ) -> Result<Point> {
        let refuse = |draw: usize, rule: &str| {
            let (row, value) = (index + 1, log_lik[draw]);
            err!(
                InvalidValue,
                "row {row}, draw {}: the log likelihood is {value:e}, but {rule}",
                draw + 1
            )
            .at_index(index)
        };
        if let Some(draw) = first_not_finite(log_lik) {
            return Err(refuse(
                draw,
                "a score needs finite values: check that the model allows this row's outcome",
            ));
        }
        let point = self.point(criterion, log_lik);
        // The margin keeps sums over rows finite.
        if point.elpd.abs() < 1e280 && point.penalty.abs() < 1e280 {
            return Ok(point);
        }
        let worst =
            (0..log_lik.len()).max_by(|&a, &b| log_lik[a].abs().total_cmp(&log_lik[b].abs()));
        Err(refuse(
            worst.unwrap_or(0),
            "a score cannot hold a value so large: check the row and the priors",
        ))
    }

    /// Scores a row from its finite log likelihood at one or more draws.
    pub(crate) fn point(&mut self, criterion: Criterion, log_lik: &[f64]) -> Point {
        let draws = log_lik.len();
        // The ratio that takes a draw to the posterior without this row is 1 / likelihood.
        let Smoothed { k, body, raw, tail } = self.smoother.fit(log_lik.iter().map(|value| -value));
        let greatest = raw[raw.len() - 1];
        if k == 0.0 && extremes(log_lik).1 == -greatest {
            return Point { elpd: -greatest, penalty: 0.0, pareto_k: k, draws };
        }
        let (body_weight, body_likelihood) = exp_sums(body, greatest);
        let likelihood = body_likelihood + exp_sums(raw, greatest).1;
        let lppd = match likelihood < 1e300 {
            true => (likelihood / draws as f64).ln() - greatest,
            false => log_sum_exp(log_lik) - (draws as f64).ln(),
        };
        let (elpd, penalty) = match criterion {
            Criterion::Waic => {
                let variance = mean_sd(log_lik).1.powi(2);
                (lppd - variance, variance)
            }
            Criterion::Psis => {
                // A weight times its likelihood is 1 in the body, and smoothed over raw in the tail.
                self.terms.clear();
                self.terms.extend(tail.iter().zip(raw).map(|(smoothed, raw)| smoothed - raw));
                self.terms.push((body.len() as f64).ln());
                let elpd = log_sum_exp(&self.terms)
                    - (body_weight + exp_sums(tail, greatest).0).ln()
                    - greatest;
                (elpd, lppd - elpd)
            }
        };
        Point { elpd, penalty, pareto_k: k, draws }
    }
}
