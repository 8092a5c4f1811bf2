//! Markov chain Monte Carlo. A sampler sees only a whitened log density.

mod chain;
mod launch;
mod metropolis;
mod multilevel;
mod nuts;
mod persist;
mod pooling;
mod run;
mod settings;
mod skew;
mod whitened;

pub use metropolis::{Metropolis, metropolis};
pub use nuts::{Nuts, nuts};
