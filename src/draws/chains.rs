//! Whether Markov chains can be trusted.

use std::sync::OnceLock;

use rayon::prelude::*;

use super::{Draws, Origin};
use crate::error::{Result, list};
use crate::model::Key;
use crate::summary::Convergence;

/// The share of divergent draws past which a run has not converged.
const DIVERGENT: f64 = 0.005;

/// What a sampler counted after its warm-up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SamplerStats {
    pub(crate) divergences: usize,
    /// Trajectories that were cut short by the limit on depth.
    pub(crate) saturated: usize,
    pub(crate) deepest: u32,
    /// Proposals that a random walk accepted.
    pub(crate) accepted: Option<usize>,
}

impl SamplerStats {
    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            divergences: self.divergences + other.divergences,
            saturated: self.saturated + other.saturated,
            deepest: self.deepest.max(other.deepest),
            accepted: other.accepted.map(|accepted| accepted + self.accepted.unwrap_or(0)),
        }
    }
}

pub(crate) struct Chains {
    pub(crate) count: usize,
    pub(crate) stats: SamplerStats,
    /// How many modes with real mass the search found.
    pub(crate) modes: usize,
    /// The diagnostics of each parameter, once they are asked for.
    convergence: OnceLock<Vec<Convergence>>,
}

impl Chains {
    pub(crate) fn new(count: usize, stats: SamplerStats, modes: usize) -> Self {
        Self { count, stats, modes, convergence: OnceLock::new() }
    }
}

impl Draws {
    pub(crate) fn run(&self) -> Option<&Chains> {
        if let Origin::Chains(chains) = &self.sample.origin { Some(chains) } else { None }
    }

    /// The diagnostics of each parameter; none if the draws are independent.
    pub(crate) fn diagnostics(&self) -> &[Convergence] {
        let Some(run) = self.run() else { return &[] };
        // Not worked out inside `get_or_init`: a thread that waits for the pool may be handed another call of this.
        run.convergence.get().unwrap_or_else(|| {
            let each = self
                .sample
                .values
                .par_chunks(self.count())
                .with_min_len(20_000usize.div_ceil(self.count()));
            let all = each.map(|values| Convergence::of(values, run.count)).collect();
            run.convergence.get_or_init(|| all)
        })
    }

    /// The number of Markov chains, or `None` if the draws are independent.
    pub fn chains(&self) -> Option<usize> {
        self.run().map(|run| run.count)
    }

    /// R-hat, effective sample sizes and Monte Carlo error of one quantity, or `None` if the draws
    /// are independent.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get).
    pub fn convergence(&self, quantity: impl Key) -> Result<Option<Convergence>> {
        let values = self.named(&self.name_of(quantity)?)?;
        Ok(self.chains().map(|chains| Convergence::of(values, chains)))
    }

    /// Whether the chains can be trusted: every parameter [has converged](Convergence::is_converged)
    /// and has moved, at most 0.5% of the draws diverged, and each mode that was found had a chain.
    /// It is true of independent draws, which may still have [`warnings`](Self::warnings).
    pub fn is_converged(&self) -> bool {
        self.faults().is_empty()
    }

    /// How many of NUTS's trajectories diverged after the warm-up.
    pub fn divergences(&self) -> usize {
        self.run().map_or(0, |run| run.stats.divergences)
    }

    /// The most doublings of any of NUTS's trajectories after the warm-up.
    pub fn tree_depth(&self) -> u32 {
        self.run().map_or(0, |run| run.stats.deepest)
    }

    /// The share of its proposals that [`metropolis`](crate::metropolis) accepted after the warm-up.
    pub fn acceptance_rate(&self) -> Option<f64> {
        Some(self.run()?.stats.accepted? as f64 / self.count() as f64)
    }

    /// The reasons why the chains have not converged.
    fn faults(&self) -> Vec<String> {
        let Some(run) = self.run() else { return Vec::new() };
        // A parameter is continuous, so one that never changes is stuck.
        let unsettled = self
            .diagnostics()
            .iter()
            .enumerate()
            .filter(|(_, each)| !each.is_converged() || each.is_constant());
        let names = self.sample.names.pick(unsettled.map(|(at, _)| at));
        let faults = [
            (!names.is_empty()).then(|| {
                format!(
                    "R-hat is above 1.01, or the effective sample is too small, for {}",
                    list(&names)
                )
            }),
            (self.divergences() as f64 > DIVERGENT * self.count() as f64)
                .then(|| format!("{} of {} draws diverged", self.divergences(), self.count())),
            (run.modes > run.count).then(|| {
                format!(
                    "the posterior has {} modes and only {} chains to cover them",
                    run.modes, run.count
                )
            }),
        ];
        faults.into_iter().flatten().collect()
    }

    pub(super) fn chain_warnings(&self, run: &Chains) -> Vec<String> {
        let (faults, SamplerStats { divergences, saturated, .. }) = (self.faults(), run.stats);
        let advice = match () {
            _ if run.modes > 1 => {
                "The posterior has several modes, which chains seldom cross; use priors that single one out"
            }
            _ if divergences > 0 => "Raise `target_accept`, or use more informative priors",
            _ => "Take more draws, or use more informative priors",
        };
        let warnings = [
            (!faults.is_empty()).then(|| format!("The chains did not converge, so do not rely on these results: {}. {advice}.", faults.join("; "))),
            (faults.is_empty() && divergences > 0).then(|| format!("{divergences} of {} draws diverged, which may bias the tails. Raise `target_accept`.", self.count())),
            (saturated > 0).then(|| format!("{saturated} of {} trajectories reached the limit on tree depth, which slows mixing. Raise `max_depth`.", self.count())),
        ];
        warnings.into_iter().flatten().collect()
    }
}
