//! Whether Markov chains can be trusted.

use rayon::prelude::*;

use super::modes::separate_modes;
use super::origin::{Chains, Origin, SamplerStats, Transition};
use super::sample::Draws;
use crate::engine::Place;
use crate::error::{Result, list};
use crate::model::Key;
use crate::summary::{Convergence, NormalScores};
use crate::summary::{HIGHEST_RHAT, LEAST_ESS_PER_CHAIN};
use crate::warning::{Warning, warning};

/// The share of divergent draws past which a run has not converged. Fewer move no 89% interval by
/// more than its Monte Carlo error.
const MOST_DIVERGENT: f64 = 0.005;

/// Values whose diagnosis is worth a thread.
const TASK_VALUES: usize = 20_000;

/// How a run falls short of being trusted without a warning.
pub(crate) struct Shortfall {
    /// The least effective sample, as a share of what is needed.
    pub(crate) ess_share: f64,
    /// Whether any parameter has not converged.
    pub(crate) unmixed: bool,
    pub(crate) diverged: bool,
    /// Whether the cause is separate modes, which no more work will join.
    pub(crate) modes: bool,
}

impl Draws {
    pub(crate) fn run(&self) -> Option<&Chains> {
        if let Origin::Chains(chains) = &self.sample.origin { Some(chains) } else { None }
    }

    /// The diagnostics of each entry that the model reports; none if the draws are independent.
    pub(crate) fn diagnostics(&self) -> &[Convergence] {
        let Some(run) = self.run() else { return &[] };
        if let Some(known) = run.convergence.get() {
            return known;
        }
        // Not inside `get_or_init`: a thread that waits for the pool may be handed another call
        // of this.
        let scores = NormalScores::new(self.count(), run.count);
        let params = (0..self.reported().len()).into_par_iter();
        let all = params
            .with_min_len(TASK_VALUES.div_ceil(self.count()))
            .map(|at| Convergence::with_scores(self.values_of(at), run.count, &scores))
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

    /// How many of NUTS's trajectories ended at a wall after the warm-up, such as where a
    /// probability passes 1. They cost time, and bias nothing.
    pub fn rejections(&self) -> usize {
        self.run().map_or(0, |run| run.stats.rejections)
    }

    /// How many times the chains ran. All but the last attempt fell short, and were dropped.
    pub fn attempts(&self) -> usize {
        self.run().map_or(1, |run| run.attempts)
    }

    /// The iterations for each draw. It is above 1 if the run [persisted](crate::Nuts::persist).
    /// Counts such as [`divergences`](Self::divergences) are of all the iterations.
    pub fn thinning(&self) -> usize {
        self.run().map_or(1, |run| run.thinning)
    }

    /// What NUTS did to reach each draw. There are none for other methods.
    pub fn transitions(&self) -> &[Transition] {
        self.run().map_or(&[], |run| &run.transitions)
    }

    /// The most doublings of any of NUTS's trajectories after the warm-up.
    pub fn tree_depth(&self) -> u32 {
        self.run().map_or(0, |run| run.stats.deepest)
    }

    /// The share of its proposals that [`metropolis`](crate::metropolis) accepted after the warm-up.
    pub fn acceptance_rate(&self) -> Option<f64> {
        Some(self.run()?.stats.accepted? as f64 / self.iterations() as f64)
    }

    /// The iterations after the warm-up.
    fn iterations(&self) -> usize {
        self.count().saturating_mul(self.thinning())
    }

    fn has_diverged(&self) -> bool {
        self.divergences() as f64 > MOST_DIVERGENT * self.iterations() as f64
    }

    /// What another attempt would have to mend, if anything.
    pub(crate) fn shortfall(&self) -> Option<Shortfall> {
        let run = self.run().filter(|run| !(self.converges_thinned(run) || self.is_converged()))?;
        let moving =
            self.diagnostics().iter().enumerate().filter(|(at, each)| {
                !each.is_constant() || matches!(self.place(*at), Place::Param(_))
            });
        let sizes =
            moving.map(|(_, each)| each).flat_map(|each| [each.ess_bulk(), each.ess_tail()]);
        let least_ess = sizes.map(|ess| ess.unwrap_or(0.0)).fold(f64::INFINITY, f64::min);
        Some(Shortfall {
            ess_share: least_ess / (LEAST_ESS_PER_CHAIN * run.count as f64),
            unmixed: !self.unconverged().is_empty(),
            diverged: self.has_diverged(),
            modes: run.modes > run.count || self.modes(run).is_some(),
        })
    }

    /// Whether long chains meet the rule even when thinned, which is far quicker to tell.
    fn converges_thinned(&self, run: &Chains) -> bool {
        /// The draws that are kept of each chain.
        const KEPT: usize = 1000;
        let length = self.count() / run.count;
        let stride = length / KEPT;
        if stride < 4 || self.has_diverged() || run.modes > run.count {
            return false;
        }
        let scores = NormalScores::new(KEPT * run.count, run.count);
        (0..self.reported().len()).all(|at| {
            let chains = self.values_of(at).chunks(length);
            let kept: Vec<f64> =
                chains.flat_map(|chain| chain.iter().step_by(stride).take(KEPT)).copied().collect();
            let convergence = Convergence::with_scores(&kept, run.count, &scores);
            convergence.is_converged() && !convergence.is_constant()
        })
    }

    /// Where the chains are, if they have settled in separate modes.
    fn modes(&self, run: &Chains) -> Option<String> {
        let params = self.quantities().zip(self.diagnostics());
        let mut unmixed = params.filter(|(_, convergence)| !convergence.is_converged());
        unmixed.find_map(|((name, values), _)| separate_modes(name, values, run.count))
    }

    /// The parameters that have not converged.
    fn unconverged(&self) -> Vec<&str> {
        let diagnostics = self.diagnostics();
        // A parameter is continuous, so one that never changes is stuck.
        let is_stuck =
            |at: usize| diagnostics[at].is_constant() && matches!(self.place(at), Place::Param(_));
        let failed = |&at: &usize| !diagnostics[at].is_converged() || is_stuck(at);
        self.reported().pick((0..diagnostics.len()).filter(failed))
    }

    /// The reasons why the chains have not converged.
    fn faults(&self) -> Vec<String> {
        let Some(run) = self.run() else { return Vec::new() };
        let mut faults = Vec::new();
        let unconverged = self.unconverged();
        if !unconverged.is_empty() {
            faults.push(format!(
                "R-hat is above {HIGHEST_RHAT}, or the effective sample is too small, for {}",
                list(&unconverged)
            ));
        }
        faults.extend(self.modes(run));
        if self.has_diverged() {
            faults.push(format!("{} of {} draws diverged", self.divergences(), self.iterations()));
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
        let count = self.iterations();
        let faults = self.faults();
        let mut warnings = Vec::new();
        if !faults.is_empty() {
            let warning = warning!(
                NotConverged,
                "The chains did not converge, so do not rely on these results: {}. {}.",
                faults.join("; "),
                advice(run.modes > 1 || self.modes(run).is_some(), divergences > 0)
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
fn advice(several_modes: bool, diverged: bool) -> &'static str {
    if several_modes {
        "The posterior has several modes, which chains seldom cross; use priors that single one out"
    } else if diverged {
        "Raise `target_accept`, or use more informative priors"
    } else {
        "Take more draws, or use more informative priors"
    }
}
