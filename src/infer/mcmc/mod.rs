//! Markov chain Monte Carlo. A sampler sees only a whitened log density.

mod chain;
mod copula;
mod drift;
mod hyperparameters;
mod metric;
mod metropolis;
mod multilevel;
mod neck;
mod noncentring;
mod nuts;
mod persist;
mod pooled_scales;
mod preconditioner;
mod quantiles;
mod refine;
mod ridge;
mod run;
mod settings;
mod setup;
mod softplus;
mod steps;
#[cfg(test)]
mod tests;
mod visited;
mod whitened;

pub use metropolis::{Metropolis, metropolis};
pub use nuts::{Nuts, nuts};
