//! The methods. Each sees a log density with its derivatives, names, supports and starts.

mod approximation;
mod density;
mod fit;
mod grid;
mod importance;
mod map;
mod mcmc;
mod mvn;
mod prior;
mod progress;
mod quadratic;
mod ratios;

pub use approximation::Approximation;
pub use density::{LogDensity, log_density};
#[cfg(feature = "serde")]
pub(crate) use fit::DensitySource;
pub use fit::{Fit, Rival};
pub use grid::{Grid, GridFit, grid, sample_grid};
pub use importance::sample_importance;
pub use map::{Map, map};
pub use mcmc::{Metropolis, Nuts, metropolis, nuts};
pub use mvn::{Gaussian, Mvn, sample_mvn};
pub use prior::sample_prior;
pub use progress::Progress;
#[cfg(feature = "serde")]
pub(crate) use quadratic::{Integrated, Quadratic};
