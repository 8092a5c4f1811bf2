//! From a model and data to numbers: the log density with its derivatives, and predictions.
//!
//! Each part uses only those before it. A [`Schema`] holds what the data decide. A [`Lowering`] puts
//! the model on the graph. `analyze` finds supports and the roles of parameters there. `reduce`
//! makes tables smaller, `compile` turns terms into [`Program`]s, and a [`Posterior`] joins them.

mod analyze;
mod compile;
mod hierarchy;
mod limits;
mod lower;
mod lowered;
mod posterior;
mod reduce;
mod schema;
mod term;
#[cfg(test)]
mod tests;
mod transform;

pub(crate) use analyze::{EffectLine, Effects, Roles, Turns};
pub(crate) use compile::{Batch, Evaluator, Order, Program, Trace, Weights};
pub(crate) use hierarchy::{Block, Level, Outcome, PriorRow, Value};
pub(crate) use limits::NaturalValues;
pub(crate) use lower::{
    AtNewPoints, Conditional, Generate, GroupChoice, Lowering, Need, Prior, Recording, Stage,
    draw_within,
};
pub(crate) use lower::{LagRule, Observed, OdeRule, Stepping, Timetable};
pub(crate) use posterior::Posterior;
pub use schema::Imputed;
pub(crate) use schema::RowHashes;
#[cfg(feature = "serde")]
pub(crate) use schema::{Design, Fingerprint};
pub(crate) use schema::{Names, Place, Report, Schema, Source};
pub(crate) use transform::{Constrained, Transform};
