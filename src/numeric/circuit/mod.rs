//! Arithmetic circuits: sums of products and inverse square roots, listed in advance.
//!
//! A sparse Cholesky factorisation and its solves are such a circuit. It is written once, a number
//! at a time, and its reverse rule follows, since that of a product is two more products. Like
//! products in neighbouring places, as the groups of a multilevel model give, are done as vectors.

mod builder;
mod pass;
mod run;
#[cfg(test)]
mod tests;

pub(crate) use builder::{CircuitBuilder, Sum, Wire};
pub(crate) use run::Circuit;
