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
    pub(super) convergence: OnceLock<Vec<Convergence>>,
}

impl Chains {
    pub(crate) fn new(count: usize, stats: SamplerStats, modes: usize) -> Self {
        Self { count, stats, modes, convergence: OnceLock::new() }
    }
}
