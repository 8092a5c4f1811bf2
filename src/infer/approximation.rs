//! The verdict on a quadratic approximation, from importance ratios (Yao, Vehtari, Simpson and
//! Gelman, 2018).

use std::fmt;
use std::ops::Range;

use crate::pareto;
use crate::summary::table::percent;
use crate::warning::{Warning, warning};

/// The least efficiency of a reliable approximation, and that at which Pareto k no longer matters.
const LEAST_EFFICIENCY: f64 = 0.3;
const NEAR_PERFECT: f64 = 0.9;

/// The greatest Pareto k at which importance sampling works.
const GREATEST_K: f64 = 0.7;

/// The greatest bias, in sds. At this an 89% interval covers about 87%.
const GREATEST_BIAS: f64 = 0.3;

/// A posterior to hold its Gaussian against.
pub(super) trait Ratios {
    /// Roughly the operations for one ratio.
    fn work(&self) -> usize;

    /// The log ratio of the posterior to the Gaussian, up to a constant, at these numbered `draws`
    /// from that Gaussian made `width` times as wide. It is minus infinity outside the support.
    fn log_ratios(&self, draws: Range<usize>, width: f64) -> Vec<f64>;

    /// The most that Laplace's method has moved an estimate, in sds.
    fn bias(&self) -> f64 {
        0.0
    }
}

/// How well a fit's Gaussian matches the true posterior, from
/// [`Fit::approximation`](crate::Fit::approximation). It prints as a verdict in words.
///
/// Where effects were integrated out, it is of the other parameters' marginal posterior, and also
/// says how far Laplace's method itself is off.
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
    pub(crate) bias: f64,
}

impl Approximation {
    /// The full check. Its draws are the same every time, so a fit has one verdict.
    pub(super) fn of(posterior: &dyn Ratios) -> Self {
        /// Operations to spend, within these numbers of draws. Fewer would leave k to chance.
        const WORK: usize = 2_000_000_000;
        const DRAWS: [usize; 2] = [200, 4000];
        let draws = (WORK / posterior.work()).clamp(DRAWS[0], DRAWS[1]);
        Self { bias: posterior.bias(), ..Self::weigh(&mut posterior.log_ratios(0..draws, 1.0)) }
    }

    /// Turns log ratios into smoothed weights, and judges them.
    pub(super) fn weigh(ratios: &mut [f64]) -> Self {
        let is_empty = !ratios.iter().any(|ratio| ratio.is_finite());
        let pareto_k = if is_empty { f64::INFINITY } else { pareto::smooth(ratios) };
        Self { pareto_k, efficiency: to_weights(ratios), bias: 0.0 }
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

    /// About how far Laplace's method has moved the estimates, in sds, going by the next term of its
    /// expansion. It is 0 if no effects were integrated out, or the model is Gaussian in them.
    pub fn laplace_bias(&self) -> f64 {
        self.bias
    }

    /// Whether k is at most 0.7 and the efficiency at least 30%, or the efficiency is at least 90%:
    /// k does not see how small the differences are that it describes. Any
    /// [`laplace_bias`](Self::laplace_bias) must be at most 0.3.
    pub fn is_reliable(&self) -> bool {
        let is_gaussian = self.efficiency >= NEAR_PERFECT
            || (self.pareto_k <= GREATEST_K && self.efficiency >= LEAST_EFFICIENCY);
        is_gaussian && self.bias <= GREATEST_BIAS
    }

    pub(super) fn figures(&self) -> String {
        format!("Pareto k {:.2}, efficiency {}", self.pareto_k, rounded_percent(self.efficiency))
    }

    pub(crate) fn warning(&self) -> Option<Warning> {
        (!self.is_reliable()).then(|| warning!(PoorApproximation, "{self}"))
    }
}

impl fmt::Display for Approximation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_reliable() {
            write!(f, "The quadratic approximation is good ({}).", self.figures())
        } else if self.bias > GREATEST_BIAS {
            f.write_str(&biased(self.bias))
        } else {
            f.write_str(&not_gaussian(&self.figures()))
        }
    }
}

/// The warning that the approximation is poor, for the price of a fit or two. The `full` check is
/// called for only if a few draws leave doubt, and it is cheap.
pub(super) fn screen(
    posterior: &dyn Ratios,
    full: impl FnOnce() -> Approximation,
) -> Option<Warning> {
    /// Draws half as wide again, to feel the tails, and a variance of their log ratios that leaves
    /// no doubt: at the true width it is several times less, for an efficiency well over 90%.
    const PROBES: usize = 12;
    const WIDER: f64 = 1.5;
    const NO_DOUBT: f64 = 0.1;
    /// Operations for one ratio up to which the full check takes a fraction of a second.
    const CHEAP: usize = 500_000;
    const DRAWS: usize = 20;

    let bias = posterior.bias();
    let probes = posterior.log_ratios(0..PROBES, WIDER);
    if bias <= GREATEST_BIAS && variance(&probes) < NO_DOUBT {
        return None;
    }
    if posterior.work() <= CHEAP {
        return full().warning();
    }
    if bias > GREATEST_BIAS {
        return Some(warning!(PoorApproximation, "{}", biased(bias)));
    }
    let efficiency = to_weights(&mut posterior.log_ratios(PROBES..PROBES + DRAWS, 1.0));
    (efficiency < LEAST_EFFICIENCY).then(|| {
        let figures = format!("efficiency about {}", rounded_percent(efficiency));
        warning!(PoorApproximation, "{}", not_gaussian(&figures))
    })
}

/// Turns log ratios into weights, and returns their effective sample size as a share.
fn to_weights(ratios: &mut [f64]) -> f64 {
    let top = ratios.iter().copied().fold(f64::MIN, f64::max);
    ratios.iter_mut().for_each(|ratio| *ratio = (*ratio - top).exp());
    let sum: f64 = ratios.iter().sum();
    let squares: f64 = ratios.iter().map(|weight| weight * weight).sum();
    if sum == 0.0 { 0.0 } else { (sum * sum / squares / ratios.len() as f64).min(1.0) }
}

fn variance(values: &[f64]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    values.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / (values.len() - 1) as f64
}

fn rounded_percent(share: f64) -> String {
    percent((share * 1000.0).round() / 1000.0)
}

fn not_gaussian(figures: &str) -> String {
    format!(
        "The quadratic approximation is poor ({figures}): the posterior is not Gaussian, so \
         intervals from it may mislead. Use `nuts`."
    )
}

fn biased(bias: f64) -> String {
    format!(
        "The quadratic approximation is poor: each effect has too little data for Laplace's method, \
         which may have moved the estimates by {bias:.1} sd. Use `nuts`."
    )
}
