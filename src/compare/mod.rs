//! Judging models: scores of how well they predict, their comparison, and sensitivity to priors.
//!
//! A point is one row of the data: WAIC and PSIS estimate how well a model predicts a new row, not a
//! new group, for which there is [`Cv::by`](crate::Cv::by). A [`Score`] says when it cannot be trusted.

mod coeftab;
mod comparison;
pub(crate) mod cv;
mod ensemble;
mod estimate;
pub(crate) mod log_lik;
mod matrix;
mod outcome;
mod pit;
mod point;
mod score;
mod sensitivity;
mod stacking;
mod tables;

pub use coeftab::{Coeftab, coeftab};
pub use comparison::{Comparison, Standing, compare};
pub use ensemble::ensemble;
pub use estimate::Estimate;
pub use point::Criterion;
pub use score::Score;
pub use sensitivity::{Diagnosis, Influence, Sensitivity, sensitivity};
