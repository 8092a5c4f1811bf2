//! Scores of how well models predict new rows, and their comparison.
//!
//! A point is one row of the data: WAIC and PSIS estimate how well a model predicts a new row, not a
//! new group. Every [`Score`] carries the Pareto k diagnostic, and says so when it cannot be trusted.

mod comparison;
pub(crate) mod log_lik;
mod point;
mod score;

pub use comparison::{Comparison, Standing, compare};
pub use point::Criterion;
pub use score::{Estimate, Score};
