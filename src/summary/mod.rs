//! Summaries of samples: intervals, the [`precis`] table and chain diagnostics.
//!
//! [`hpdi`], [`pi`] and [`convergence`] take plain arrays, so they are useful without a model.

mod autocovariance;
mod columns;
mod convergence;
mod interval;
#[cfg(target_arch = "x86_64")]
mod lanes;
mod mixing;
mod moments;
mod normal;
mod precis;
mod ranked;
pub(crate) mod table;

pub use convergence::{Convergence, convergence};
pub(crate) use convergence::{HIGHEST_RHAT, LEAST_ESS_PER_CHAIN, NormalScores};
pub use interval::{Interval, hpdi, pi};
pub(crate) use interval::{Rule, Scratch, check_prob};
pub(crate) use mixing::ess_mean;
pub(crate) use moments::{extremes, finite_sd, first_not_finite, mean, mean_sd};
pub(crate) use precis::sealed;
pub use precis::{Precis, Row, Summarize, precis};
pub(crate) use ranked::Ranked;
