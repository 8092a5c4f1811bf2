//! Whether Markov chains can be trusted.

use rayon::prelude::*;

use super::origin::{Chains, Origin, SamplerStats};
use super::sample::Draws;
use crate::error::{Result, list};
use crate::model::Key;
use crate::summary::Convergence;
use crate::warning::{Warning, warning};

/// The share of divergent draws past which a run has not converged. Fewer move no 89% interval by
/// more than its Monte Carlo error.
const MOST_DIVERGENT: f64 = 0.005;

/// Values whose diagnosis is worth a thread.
const TASK_VALUES: usize = 20_000;

impl Draws {
    pub(crate) fn run(&self) -> Option<&Chains> {
        if let Origin::Chains(chains) = &self.sample.origin { Some(chains) } else { None }
    }

    /// The diagnostics of each parameter; none if the draws are independent.
    pub(crate) fn diagnostics(&self) -> &[Convergence] {
        let Some(run) = self.run() else { return &[] };
        if let Some(known) = run.convergence.get() {
            return known;
        }
        // Not inside `get_or_init`: a thread that waits for the pool may be handed another call
        // of this.
        let params = self.sample.values.par_chunks(self.count());
        let all = params
            .with_min_len(TASK_VALUES.div_ceil(self.count()))
            .map(|values| Convergence::of(values, run.count))
            .collect();
        run.convergence.get_or_init(|| all)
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

    /// The parameters that have not converged.
    fn unconverged(&self) -> Vec<&str> {
        let diagnostics = self.diagnostics();
        // A parameter is continuous, so one that never changes is stuck.
        let failed = |&at: &usize| !diagnostics[at].is_converged() || diagnostics[at].is_constant();
        self.sample.names.pick((0..diagnostics.len()).filter(failed))
    }

    /// The reasons why the chains have not converged.
    fn faults(&self) -> Vec<String> {
        let Some(run) = self.run() else { return Vec::new() };
        let mut faults = Vec::new();
        let unconverged = self.unconverged();
        if !unconverged.is_empty() {
            faults.push(format!(
                "R-hat is above 1.01, or the effective sample is too small, for {}",
                list(&unconverged)
            ));
        }
        if self.divergences() as f64 > MOST_DIVERGENT * self.count() as f64 {
            faults.push(format!("{} of {} draws diverged", self.divergences(), self.count()));
        }
        if run.modes > run.count {
            faults.push(format!(
                "the posterior has {} modes and only {} chains to cover them",
                run.modes, run.count
            ));
        }
        faults
    }

    pub(super) fn chain_warnings(&self, run: &Chains) -> Vec<Warning> {
        let SamplerStats { divergences, saturated, .. } = run.stats;
        let count = self.count();
        let faults = self.faults();
        let mut warnings = Vec::new();
        if !faults.is_empty() {
            let warning = warning!(
                NotConverged,
                "The chains did not converge, so do not rely on these results: {}. {}.",
                faults.join("; "),
                advice(run)
            );
            warnings.push(warning.naming(self.unconverged()));
        } else if divergences > 0 {
            warnings.push(warning!(
                Divergences,
                "{divergences} of {count} draws diverged, which may bias the tails. Raise \
                 `target_accept`."
            ));
        }
        if saturated > 0 {
            warnings.push(warning!(
                TreeDepth,
                "{saturated} of {count} trajectories reached the limit on tree depth, which slows \
                 mixing. Raise `max_depth`."
            ));
        }
        warnings
    }
}

/// What to do about a run that did not converge.
fn advice(run: &Chains) -> &'static str {
    if run.modes > 1 {
        "The posterior has several modes, which chains seldom cross; use priors that single one out"
    } else if run.stats.divergences > 0 {
        "Raise `target_accept`, or use more informative priors"
    } else {
        "Take more draws, or use more informative priors"
    }
}
