//! Markov chain Monte Carlo. A sampler sees only a whitened log density.

mod chains;
mod launch;
mod metropolis;
mod multilevel;
mod nuts;
mod pooling;
mod skew;
mod whitened;

pub use chains::Progress;
pub use metropolis::{Metropolis, metropolis};
pub use nuts::{Nuts, nuts};
