//! Predictions: a quantity at each row of a table, for each draw.
//!
//! A call's settings lower the model to a `Plan`, which a [`Predictor`] holds. With a table that is
//! a `Request`, which evaluates one row for all draws, and a [`Prediction`] summarises the rows.

mod averaging;
mod band;
mod effect;
mod expected;
mod groups;
mod link;
mod mixture;
mod plan;
mod prediction;
mod predictor;
mod process;
mod quadrature;
mod request;
mod rows;
mod series;
mod sim;
mod states;
mod target;

pub use band::Band;
pub use effect::Effect;
#[cfg(feature = "plot")]
pub(crate) use expected::centre_name;
pub use expected::{Expected, expected, probability};
pub use link::{Link, link};
pub(crate) use mixture::mixture;
pub(crate) use plan::Randomness;
pub use prediction::Prediction;
#[cfg(feature = "plot")]
pub(crate) use predictor::ColumnUse;
pub use predictor::Predictor;
pub use sim::{Sim, sim};
pub use states::state_probabilities;
pub(crate) use target::find_outcome;
