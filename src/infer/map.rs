//! The quadratic approximation: the posterior's mode, and its curvature there.

use std::ops::ControlFlow;
use std::sync::Arc;

use super::fit::{DensitySource, Fit, Rival};
use super::progress::{Callback, Evaluations, Progress};
use super::quadratic::{Integrated, Quadratic};
use super::ratios::MarginalRatios;
use crate::data::Data;
use crate::engine::{Posterior, Schema};
use crate::error::{Error, Result, err, list};
use crate::graph::Graph;
use crate::limits;
use crate::model::{Key, Model, OwnedKey};
use crate::optimize::laplace::{Marginal, Plan};
use crate::optimize::{
    Cause, Failure, JointDensity, Mode, Monitor, Objective, Programs, Searched, Starts, nowhere,
    search,
};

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
/// # Multilevel models
///
/// Pooled effects are integrated out by Laplace's method, as in lme4 and TMB, and the other
/// parameters are at the mode of their marginal posterior. So flat priors give maximum likelihood.
/// The effects are any parameters whose prior has an estimated scale, any vector with a fixed prior
/// that an estimated factor multiplies, as in `z[g] * tau`, and latent values for each row. The
/// marginal's gradient is exact, and the part of its Hessian that comes from the determinant is
/// taken from differences of that gradient.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("g", [1, 1, 2, 2, 3, 3]), ("y", [1, 3, 5, 7, 9, 11])])?;
/// let text = "y ~ dnorm(a + u[g], sigma), u[g] ~ dnorm(0, tau), c(a, tau, sigma) ~ dflat()";
/// let fit = map(&Model::parse(text, &data)?, &data)?;
/// assert_eq!(fit.top_level(), ["a", "tau", "sigma"]);
/// assert!((fit.coef("sigma")? - 2f64.sqrt()).abs() < 1e-4);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Data that the model cannot use; effects that cannot be integrated out; a mode on a bound, unless
/// it is of [a multilevel model's scale](Fit::at_bound); a flat direction, no maximum, or a search that did not converge. Each has its own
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
    progress: Option<Callback>,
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

    /// Calls `callback` before each evaluation of the density, which is what a long fit spends its
    /// time on. The total is a guess, and grows if the search goes on. Return `Break` to cancel.
    pub fn progress(
        mut self,
        callback: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.progress = Some(Callback(Arc::new(callback)));
        self
    }

    /// Fits the model.
    ///
    /// # Errors
    ///
    /// Those of [`map`]; a start that is unknown or outside its support; or a cancelled run.
    pub fn run(&self, model: &Model, data: &Data) -> Result<Fit> {
        let schema = Arc::new(Schema::fit(model, data)?);
        let graph = Graph::new();
        let mut posterior = Posterior::new(&graph, &schema, data)?;
        posterior.on_natural_scale();
        let effects = posterior.structure.effects.positions.len();
        let top_level = [schema.len() - effects];
        limits::check("parameters in `map`", &top_level, limits::MAP_PARAMETERS, "use `nuts`")?;
        posterior.model.check_smooth("map")?;
        posterior.model.check_integrable(&posterior.structure)?;
        let starts = Starts::new(&posterior, &self.starts)?;
        let evaluations = Evaluations::new(self.progress.as_ref());
        let fit = if effects == 0 { joint_fit } else { marginal_fit };
        let outcome = fit(&schema, &mut posterior, &starts, &|| evaluations.count());
        evaluations.check().and(outcome)
    }
}

fn joint_fit(
    schema: &Arc<Schema>,
    posterior: &mut Posterior<'_, '_>,
    starts: &Starts,
    monitor: Monitor<'_>,
) -> Result<Fit> {
    let programs = Programs::new(posterior);
    let Searched { found, unscanned } = search(posterior, &programs, starts, false, monitor)?;
    let modes = found.map_err(|failure| refusal(*failure))?;

    let mut density = JointDensity::new(&programs, &posterior.transform, false);
    let rival = |other: &Mode| {
        let mass = relative_mass(&density, other, &modes[0]);
        Rival::new(density.constrained(&other.position).params, mass)
    };
    let rivals = modes[1..].iter().map(rival).collect();
    let mode = density.constrained(&modes[0].position).params;
    let precision = density.precision_at(&modes[0]);
    drop(density);
    let source = DensitySource::Joint(Box::new(posterior.batch(programs.value)));
    Ok(Fit::new(Quadratic::new(schema.clone(), mode, precision)?, rivals, unscanned, source))
}

fn marginal_fit(
    schema: &Arc<Schema>,
    posterior: &mut Posterior<'_, '_>,
    starts: &Starts,
    monitor: Monitor<'_>,
) -> Result<Fit> {
    let programs = Programs::new(posterior);
    let joint = Box::new(posterior.batch(programs.value.clone()));
    let plan = Plan::new(posterior, programs, starts)?;
    let partition = &plan.partition;
    let mut marginal = Marginal::new(&plan, false, monitor);
    let Some(Searched { found, unscanned }) = marginal.search() else {
        return Err(posterior.model.fault(&starts.centre_params()).map_or_else(
            || no_inner_mode(schema, &partition.inner),
            |_| nowhere(posterior, starts),
        ));
    };
    let modes = found.map_err(|failure| refusal(*failure))?;
    let gaussian =
        marginal.gaussian(&modes[0]).ok_or_else(|| no_inner_mode(schema, &partition.inner))?;

    let mut rivals = Vec::new();
    for other in marginal.other_modes(&modes) {
        let mass = relative_mass(&marginal, other, &modes[0]);
        if let Some(position) = marginal.whole_position(&other.position) {
            rivals.push(Rival::new(posterior.transform.at(&position).params, mass));
        }
    }
    drop(marginal);

    // Bounded effects go back to their own scale, and their sds with them by the delta method.
    let log_lik = joint.log_likelihood(&plan.effects_transform.at(&gaussian.interior).params);
    let constrained = plan.effects_transform.at(&gaussian.centre);
    let variances =
        gaussian.variances.iter().zip(&constrained.slope).map(|(x, slope)| x * slope * slope);
    let free = partition.outer.iter().map(|at| !gaussian.at_bound.contains(at)).collect();
    let integrated = Integrated {
        effects: partition.inner.clone(),
        at_bound: gaussian.at_bound,
        log_marginal: gaussian.log_marginal,
        top_precision: gaussian.top_precision.clone(),
    };
    let variances = variances.collect();
    let quadratic = Quadratic::integrated(
        schema.clone(),
        constrained.params,
        variances,
        gaussian.precision,
        integrated,
    )?;
    let unscanned = unscanned.into_iter().map(|at| partition.outer[at]).collect();
    let centre = partition.outer_part(&gaussian.interior);
    let marginal = Box::new(MarginalRatios::new(plan, centre, gaussian.top_precision, free));
    Ok(Fit::new(quadratic, rivals, unscanned, DensitySource::Marginal { joint, marginal, log_lik }))
}

/// A Gaussian's mass is in proportion to its volume on the parameters' own scale.
fn relative_mass(objective: &dyn Objective, other: &Mode, highest: &Mode) -> f64 {
    let ln_mass = |mode: &Mode| {
        let slopes = objective.constrained(&mode.position).slope;
        mode.ln_mass() + slopes.iter().map(|slope| slope.abs().ln()).sum::<f64>()
    };
    (ln_mass(other) - ln_mass(highest)).exp()
}

fn refusal(failure: Failure) -> Error {
    // A spike need hold no mass, so the posterior may still be one that can be sampled.
    if failure.cause == Cause::Spike {
        return failure.error.reworded(|cause| format!("{cause}, or sample with `nuts`"));
    }
    failure.error
}

fn no_inner_mode(schema: &Schema, effects: &[usize]) -> Error {
    let names = schema.names.pick(effects.iter().copied());
    let error = err!(
        Multilevel,
        "this is a multilevel model, but the effects {} have no clear mode given the other \
         parameters, so they cannot be integrated out; use `nuts`",
        list(&names)
    );
    error.naming(names)
}
