//! R-hat and the effective sample size of one series of half-chains (Vehtari and others, 2021,
//! section 3).

use std::borrow::Cow;

use super::autocovariance::Autocovariance;
use super::moments::{mean, mean_sd};
use crate::numeric::slices::dot;

/// The effective sample size for the mean of `values`, which are `chains` equal chains of at least
/// 4 draws, end to end.
pub(crate) fn ess_mean(values: &[f64], chains: usize) -> f64 {
    let length = values.len() / chains;
    let split = halved(values, length);
    Halves::new(split.len(), length / 2).load(|series| series.copy_from_slice(&split)).ess()
}

/// Chains of this `length` as half-chains. One of odd length loses its middle draw.
pub(super) fn halved(values: &[f64], length: usize) -> Cow<'_, [f64]> {
    if length.is_multiple_of(2) {
        return values.into();
    }
    let halves =
        values.chunks(length).flat_map(|chain| [&chain[..length / 2], &chain[length / 2 + 1..]]);
    halves.flatten().copied().collect()
}

/// Half-chains end to end, each centred on its own mean. The buffers serve one series after another.
pub(super) struct Halves {
    centred: Vec<f64>,
    length: usize,
    /// The mean of the variances within the half-chains, W.
    within: f64,
    /// The estimate of the variance of the posterior, var+.
    pooled: f64,
    autocovariance: Autocovariance,
}

impl Halves {
    /// Room for `size` draws in half-chains of this `length`.
    pub(super) fn new(size: usize, length: usize) -> Self {
        Self {
            centred: vec![0.0; size],
            length,
            within: 0.0,
            pooled: 0.0,
            autocovariance: Autocovariance::default(),
        }
    }

    /// Starts on the series that `fill` writes.
    pub(super) fn load(&mut self, fill: impl FnOnce(&mut [f64])) -> &mut Self {
        fill(&mut self.centred);
        let centre = |half: &mut [f64]| {
            let mean = mean(half);
            half.iter_mut().for_each(|value| *value -= mean);
            mean
        };
        let means: Vec<_> = self.centred.chunks_mut(self.length).map(centre).collect();
        let squares = dot(&self.centred, &self.centred);
        let size = self.centred.len();
        self.within = squares / (size - means.len()) as f64;
        self.pooled = squares / size as f64 + mean_sd(&means).1.powi(2);
        self.autocovariance.clear();
        self
    }

    /// The potential scale reduction. A constant series shows no disagreement, so it has 1.
    pub(super) fn rhat(&self) -> f64 {
        if self.pooled == 0.0 { 1.0 } else { (self.pooled / self.within).sqrt() }
    }

    /// The effective sample size, by Geyer's (1992) initial monotone sequence.
    pub(super) fn ess(&mut self) -> f64 {
        let size = self.centred.len() as f64;
        if self.pooled == 0.0 {
            return size;
        }
        // The correlation at `lag`, which is even, and that plus the next one.
        let mut lag = 0;
        let mut even = 1.0;
        let mut pair = even + self.correlation(1);
        // The sum of the pairs so far, each cut down to the least before it.
        let mut sum = 0.0;
        let mut ceiling = f64::INFINITY;
        while lag + 5 < self.length && pair > 0.0 {
            ceiling = ceiling.min(pair);
            sum += ceiling;
            lag += 2;
            even = self.correlation(lag);
            pair = even + self.correlation(lag + 1);
        }
        // Ending on an even lag steadies the estimate for antithetic chains.
        let last = if pair >= 0.0 { even } else { even.max(0.0) };
        // With no pair to go by, count each draw as half.
        let time = if lag == 0 { 2.0 } else { 2.0 * sum - 1.0 + last };
        size / time.max(1.0 / size.log10())
    }

    fn correlation(&mut self, lag: usize) -> f64 {
        1.0 - (self.within - self.autocovariance.at(lag, &self.centred, self.length)) / self.pooled
    }
}
