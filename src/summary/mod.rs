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
mod precis;
mod ranked;
pub(crate) mod table;

pub use convergence::{Convergence, convergence};
pub use interval::{Interval, hpdi, pi};
pub(crate) use interval::{Rule, Scratch, check_prob};
pub(crate) use mixing::ess_mean;
pub(crate) use moments::{extremes, finite_sd, first_not_finite, mean, mean_sd};
pub use precis::{Precis, Row, Summarize, precis};
pub(crate) use ranked::Ranked;

pub(crate) mod sealed {
    /// The work behind [`Summarize`](super::Summarize), out of other crates' reach.
    pub trait Sealed {
        /// The table for a `prob` that has been checked.
        fn precis(&self, prob: f64) -> crate::Result<super::Precis>;
    }
}

/// The standard normal quantile of a `prob` strictly between 0 and 1.
fn normal_quantile(prob: f64) -> f64 {
    -std::f64::consts::SQRT_2 * statrs::function::erf::erfc_inv(2.0 * prob)
}
