//! A log density compiled with its derivatives, as tapes over blocks of rows.
//!
//! Row-wise work splits into linear predictors and a small function of them. That function is
//! differentiated symbolically; the gradient is then `X'g` and the Hessian `X'WX`, with
//! scatter-adds for groups.

mod arrays;
mod assemble;
mod batch;
mod evaluate;
mod kernel;
mod predictors;
mod program;
mod trace;

pub(super) use assemble::compile;
pub(crate) use batch::Batch;
pub(crate) use evaluate::{Evaluator, Weights};
pub(crate) use program::Program;
pub(crate) use trace::Trace;
pub(super) use trace::compile_trace;

pub(crate) use crate::graph::Order;
