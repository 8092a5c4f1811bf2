//! Bayesian regression as *Statistical Rethinking* teaches it.

pub mod compare;
pub mod data;
pub mod dist;
mod engine;
mod error;
pub mod expr;
mod graph;
pub mod limits;
mod model;
mod numeric;
#[cfg(feature = "plot")]
pub mod plot;
mod random;
pub mod summary;

pub use error::{Error, ErrorKind, Result};
pub use model::{Key, LinearBuilder, Model, ModelBuilder};
pub use ndarray;

/// What most programs need: `use rethinking::prelude::*;`.
pub mod prelude {
    pub use crate::Model;
    pub use crate::compare::compare;
    pub use crate::data::Data;
    pub use crate::dist::*;
    pub use crate::expr::{Expr, bspline, bspline_at, col, matrix};
    pub use crate::summary::{hpdi, pi, precis};
}
