//! How draws were made, which decides what can be doubted about them.

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::OnceLock;

use crate::summary::Convergence;
use crate::warning::Warning;

pub(crate) enum Origin {
    Independent {
        warnings: Box<dyn WarningSource>,
        /// The share that fell outside the support and was drawn again.
        redrawn: f64,
    },
    Chains(Chains),
}

/// Gives warnings when they are asked for, since the checks behind them can cost more than draws.
pub(crate) trait WarningSource:
    Fn() -> Vec<Warning> + Send + Sync + UnwindSafe + RefUnwindSafe
{
}

impl<F: Fn() -> Vec<Warning> + Send + Sync + UnwindSafe + RefUnwindSafe> WarningSource for F {}

impl Origin {
    /// Independent draws whose warnings are known.
    pub(crate) fn independent(warnings: Vec<Warning>) -> Self {
        Self::Independent { warnings: Box::new(move || warnings.clone()), redrawn: 0.0 }
    }
}

/// What NUTS did to reach one draw. These are the columns that Stan writes beside its draws.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Transition {
    /// The log density in the sampler's coordinates, up to a constant: Stan's `lp__`.
    pub log_density: f64,
    /// The mean chance of acceptance along the trajectory: `accept_stat__`.
    pub acceptance: f64,
    /// The integrator's step: `stepsize__`.
    pub step_size: f64,
    /// How many times the trajectory doubled: `treedepth__`.
    pub tree_depth: u32,
    /// The gradients that it took: `n_leapfrog__`.
    pub leapfrog_steps: u64,
    /// Whether it diverged: `divergent__`.
    pub divergent: bool,
    /// The Hamiltonian at the draw: `energy__`.
    pub energy: f64,
}

/// What a sampler counted after its warm-up.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SamplerStats {
    pub(crate) divergences: usize,
    /// Trajectories that ended at a wall of the support.
    pub(crate) rejections: usize,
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
            rejections: self.rejections + other.rejections,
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
    pub(crate) attempts: usize,
    /// One iteration in this many is a draw. The `stats` count them all.
    pub(crate) thinning: usize,
    /// One for each draw, or none.
    pub(crate) transitions: Vec<Transition>,
    /// The diagnostics of each parameter, once they are asked for.
    pub(super) convergence: OnceLock<Vec<Convergence>>,
}

impl Chains {
    pub(crate) fn new(count: usize, stats: SamplerStats, modes: usize) -> Self {
        Self {
            count,
            stats,
            modes,
            attempts: 1,
            thinning: 1,
            transitions: Vec::new(),
            convergence: OnceLock::new(),
        }
    }
}
