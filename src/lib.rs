//! Bayesian regression as *Statistical Rethinking* teaches it.

pub mod compare;
pub mod data;
pub mod dist;
mod draws;
mod engine;
mod error;
pub mod expr;
mod file;
mod graph;
mod infer;
pub mod limits;
mod model;
mod numeric;
#[cfg(feature = "plot")]
pub mod plot;
mod predict;
mod random;
#[cfg(feature = "serde")]
mod save;
pub mod summary;
mod threads;

pub use draws::Draws;
pub use error::{Error, ErrorKind, Result};
pub use file::Destination;
pub use infer::{
    Approximation, Fit, Gaussian, Grid, GridFit, Map, Metropolis, Mvn, Nuts, Progress, Rival, grid,
    map, metropolis, nuts, sample_grid, sample_importance, sample_mvn, sample_prior,
};
pub use model::{Key, LinearBuilder, Model, ModelBuilder};
pub use ndarray;
pub use predict::{Band, Link, LogLik, Prediction, Predictor, Sim, link, log_lik, psis, sim, waic};
pub use threads::with_threads;

/// What most programs need: `use rethinking::prelude::*;`.
pub mod prelude {
    pub use crate::compare::compare;
    pub use crate::data::Data;
    pub use crate::dist::*;
    pub use crate::expr::{Expr, bspline, bspline_at, col, matrix};
    pub use crate::summary::{hpdi, pi, precis};
    pub use crate::{
        Draws, Fit, Grid, Link, Map, Metropolis, Model, Mvn, Nuts, Sim, grid, link, log_lik, map,
        metropolis, nuts, psis, sample_grid, sample_importance, sample_mvn, sample_prior, sim,
        waic,
    };
}
