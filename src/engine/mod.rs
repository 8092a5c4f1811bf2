//! From a model and data to numbers: the log density with its derivatives, and predictions.
//!
//! A [`Schema`] fixes what the data decide. A [`Lowering`] puts the model on the graph. A
//! [`Posterior`] checks and shrinks the data and compiles [`Program`]s, whose lanes are rows.
//! A [`Sweep`] evaluates the same graph with draws as its lanes.

mod effects;
mod lower;
mod names;
mod posterior;
mod prior;
mod program;
#[cfg(feature = "serde")]
mod restore;
mod schema;
mod shrink;
mod source;
mod space;
mod spline;
mod statement;
mod store;
mod structure;
mod support;
mod sweep;
#[cfg(test)]
mod tests;

pub(crate) use effects::Pooled;
pub(crate) use lower::{Generate, Lowering};
pub(crate) use names::Names;
pub(crate) use posterior::Posterior;
pub(crate) use prior::{Prior, draw_within};
pub(crate) use program::{Batch, Evaluator, Order, Program, Weights};
#[cfg(feature = "serde")]
pub(crate) use schema::Frozen;
pub(crate) use schema::Schema;
pub(crate) use source::Source;
pub(crate) use space::{Chart, Space};
pub(crate) use store::Values;
pub(crate) use structure::Structure;
pub(crate) use sweep::{Points, Sweep, SweepScratch};
