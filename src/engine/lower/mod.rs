//! Puts a model on the graph.
//!
//! A [`Lowering`] gives names their meaning, reading columns through a `Table` into a [`Store`]. A
//! [`Statement`] is one `~` line over its own rows, with its data checked.

mod array_cache;
mod arrays;
mod carried;
mod check;
mod gaps;
mod groups;
mod lines;
mod lowering;
mod prior;
mod process;
mod recording;
mod series;
mod stage;
mod statement;
mod store;
mod table;
mod timetable;

pub(crate) use carried::{LagRule, Observed, OdeRule, Stepping};
pub(crate) use lowering::Lowering;
pub(crate) use prior::{Prior, draw_within};
pub(crate) use recording::Recording;
pub(crate) use stage::{AtNewPoints, Conditional};
pub(crate) use stage::{Generate, GroupChoice, Need, Stage};
pub(super) use statement::{Distribution, Statement};
pub(super) use store::Store;
pub(crate) use timetable::Timetable;
