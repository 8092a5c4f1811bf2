//! Symmetric matrices, dense or sparse, and their Cholesky factors.
//!
//! Callers use their own *indices*. A factor knows its rows by *position* in the order of
//! elimination, which is chosen once for each pattern to keep the factor sparse.

mod elimination;
mod explicit;
mod factor;
mod inverse;
mod matrix;
mod partition;
mod pattern;
mod symbolic;
#[cfg(test)]
mod tests;

pub(crate) use elimination::Elimination;
pub(crate) use factor::Factor;
pub(crate) use matrix::Precision;
pub(crate) use partition::Partition;
pub(crate) use pattern::Pattern;
