//! Bayesian regression as *Statistical Rethinking* teaches it.

pub mod compare;
pub mod data;
mod error;
pub mod limits;
mod numeric;
#[cfg(feature = "plot")]
pub mod plot;
mod random;
pub mod summary;

pub use error::{Error, ErrorKind, Result};
pub use ndarray;
