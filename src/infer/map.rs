//! The quadratic approximation: the posterior's mode, and its curvature there.

use std::sync::Arc;

use super::fit::{DensitySource, Fit, Rival};
use crate::data::Data;
use crate::engine::{Posterior, Schema};
use crate::error::{Result, err, list};
use crate::graph::Graph;
use crate::limits;
use crate::model::{Key, Model, OwnedKey};
use crate::optimize::{Programs, Starts, Surface, search};

/// Finds the mode of the posterior and the Gaussian that matches it there: the book's `quap`.
///
/// The mode is on the parameters' own scale, and the covariance is the inverse of the exact
/// negative Hessian. Starts are chosen from the priors and the data; [`Map`] sets your own.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let fit = map(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data)?;
/// assert!((fit.coef("p")? - 6.0 / 9.0).abs() < 1e-9);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Data that the model cannot use; a multilevel model, whose mode would mislead; a mode on a bound,
/// a flat direction, no maximum, or a search that did not converge. Each has its own
/// [`ErrorKind`](crate::ErrorKind), and names the parameters and what to do.
pub fn map(model: &Model, data: &Data) -> Result<Fit> {
    Map::new().run(model, data)
}

/// The settings of [`map`].
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("y", [3.9, 4.1])])?;
/// let model = Model::parse("y ~ dnorm(b^2, 0.1), b ~ dflat()", &data)?;
/// let fit = Map::new().start("b", -1.0).run(&model, &data)?;
/// assert!((fit.coef("b")? + 2.0).abs() < 1e-9);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Map {
    starts: Vec<(OwnedKey, f64)>,
}

impl Map {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Starts a parameter, or every entry of a vector, at `value`. If the search converges from
    /// your starts, that mode is the answer.
    pub fn start(mut self, param: impl Key, value: f64) -> Self {
        self.starts.push((param.owned_key(), value));
        self
    }

    /// Fits the model.
    ///
    /// # Errors
    ///
    /// Those of [`map`], and a start that is unknown or outside its support.
    pub fn run(&self, model: &Model, data: &Data) -> Result<Fit> {
        let (schema, graph) = (Arc::new(Schema::fit(model, data)?), Graph::new());
        limits::check(
            "parameters in `map`",
            &[schema.len()],
            limits::MAP_PARAMETERS,
            "use `nuts`",
        )?;
        let mut posterior = Posterior::new(&graph, &schema, data, &[])?;
        if !posterior.structure.scales.is_empty() {
            let names = schema.names.pick(posterior.structure.scales.iter().copied());
            let error = err!(
                Multilevel,
                "this is a multilevel model: the scale of other parameters, {}, is estimated, and the joint mode of such a model misleads; use `nuts`, or fix the scale",
                list(&names)
            );
            return Err(error.naming(names));
        }
        let (starts, programs) =
            (Starts::new(&posterior, &self.starts)?, Programs::new(&mut posterior));
        let peaks =
            search(&mut posterior, &programs, &starts, false)?.map_err(|failure| failure.error)?;

        let mut surface = Surface::new(&programs, &posterior.transform, false);
        // A Gaussian's mass is in proportion to its volume on the parameters' own scale.
        let mut place = |peak: &crate::optimize::Peak| {
            let constrained = surface.constrained(&peak.position);
            (
                constrained.params.clone(),
                peak.ln_mass()
                    + constrained.slope.iter().map(|slope| slope.abs().ln()).sum::<f64>(),
            )
        };
        let (mode, ln_mass) = place(&peaks[0]);
        let rivals = peaks[1..]
            .iter()
            .map(place)
            .map(|(mode, own)| Rival::new(mode, (own - ln_mass).exp()))
            .collect();
        let precision = if posterior.transform.bounded.is_empty() {
            peaks[0].point.curvature.clone()
        } else {
            surface.precision(&mode)
        };
        drop(surface);
        let density = posterior.batch(programs.value);
        Fit::new(schema.clone(), mode, precision, rivals, DensitySource::Live(Box::new(density)))
    }
}
