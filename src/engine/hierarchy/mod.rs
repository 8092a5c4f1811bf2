//! A multilevel model as a Gaussian in its *latent* parameters given its *hyperparameters*.
//!
//! The hyperparameters are the scales and spreads. The rest are latent: group effects, but also
//! intercepts and slopes. Everything here that depends on the hyperparameters is an array on the
//! graph, so it may be any expression and its derivatives are derived. It need only be roughly
//! right, since it serves a change of variables.

mod level;
mod levels;
mod multipliers;
mod priors;
mod roles;

pub(crate) use level::{Level, Outcome, PriorRow, Value};
pub(crate) use levels::Hierarchy;
pub(crate) use multipliers::Block;
