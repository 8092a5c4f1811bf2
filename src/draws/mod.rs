//! Draws from a posterior or a prior, whichever method made them.

mod chains;
mod csv;
mod derive;
mod fill;
mod lookup;
mod modes;
mod origin;
mod report;
mod sample;
mod stan_csv;

pub(crate) use chains::Shortfall;
pub(crate) use fill::fill_draws;
pub(crate) use lookup::check_quantile;
pub use origin::Transition;
pub(crate) use origin::{Chains, Origin, SamplerStats};
pub use sample::Draws;
