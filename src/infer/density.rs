//! A model's log density and gradient at any point.

use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, AsArray};

use crate::data::Data;
use crate::engine::{Order, Posterior, Program, Schema};
use crate::error::{Result, err, list};
use crate::graph::Graph;
use crate::model::Model;

/// Compiles the log density of a model on its data, to check it against another program or to hand
/// it to a method of your own.
///
/// ```
/// use rethinking::{log_density, prelude::*};
///
/// let data = Data::from_columns([("y", [3])])?;
/// let density = log_density(&Model::parse("y ~ dpois(r), r ~ dexp(1)", &data)?, &data)?;
/// assert_eq!(density.names(), ["r"]);
/// assert!((density.value(&[1.0])? - (-2.0 - 6f64.ln())).abs() < 1e-12);
/// assert!(density.gradient(&[1.5])?[0].abs() < 1e-12); // the mode
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Data that the model cannot use.
pub fn log_density(model: &Model, data: &Data) -> Result<LogDensity> {
    let schema = Arc::new(Schema::fit(model, data)?);
    let graph = Graph::new();
    let program = Posterior::new(&graph, &schema, data)?.compile(Order::Gradient);
    Ok(LogDensity { schema, program })
}

/// The log of the priors times the likelihood, from [`log_density`].
///
/// It is on the parameters' own scale, with every constant and no Jacobian: Stan's `log_prob` with
/// `propto` and `jacobian` off. A point has a value for each of the [`names`](Self::names).
///
/// A simplex, a correlation matrix and a latent process have free parameters in place of their
/// entries: fractions, partial correlations and standard Normals. The density is that of those.
#[derive(Clone)]
pub struct LogDensity {
    schema: Arc<Schema>,
    program: Program,
}

impl LogDensity {
    /// The names of the parameters, with each entry of a vector named by its label, as `a[oak]`.
    pub fn names(&self) -> &[String] {
        &self.schema.names.all
    }

    /// The log density at `point`, which is minus infinity unless the point is inside the support.
    ///
    /// # Errors
    ///
    /// The point does not have one finite number for each parameter.
    pub fn value<'a>(&self, point: impl AsArray<'a, f64>) -> Result<f64> {
        let output = self.evaluate(&point.into().to_vec())?;
        Ok(output.map_or(f64::NEG_INFINITY, |output| output[0]))
    }

    /// The exact gradient of the log density at `point`.
    ///
    /// # Errors
    ///
    /// As for [`value`](Self::value), or the density is 0 there, or a derivative is not finite.
    pub fn gradient<'a>(&self, point: impl AsArray<'a, f64>) -> Result<Array1<f64>> {
        let Some(output) = self.evaluate(&point.into().to_vec())? else {
            return Err(err!(Support, "the density is 0 at this point, so it has no gradient"));
        };
        let gradient = &output[1..=self.names().len()];
        self.check_finite(gradient, "the derivative for")?;
        Ok(gradient.to_vec().into())
    }

    /// The value and then the gradient, unless the density is 0.
    fn evaluate(&self, point: &[f64]) -> Result<Option<Vec<f64>>> {
        if point.len() != self.names().len() {
            return Err(err!(
                Shape,
                "the point has {} values, but the model has {} parameters: {}",
                point.len(),
                self.names().len(),
                list(self.names())
            ));
        }
        self.check_finite(point, "the value of")?;
        if !self.schema.allows(point) {
            return Ok(None);
        }
        let output = self.program.evaluator().at(point).to_vec();
        Ok(Some(output).filter(|output| output[0] > f64::NEG_INFINITY))
    }

    fn check_finite(&self, values: &[f64], what: &str) -> Result<()> {
        match self.names().iter().zip(values).find(|(_, value)| !value.is_finite()) {
            Some((name, value)) => {
                Err(err!(InvalidValue, "{what} `{name}` is {value} at this point").naming([name]))
            }
            None => Ok(()),
        }
    }
}

impl fmt::Debug for LogDensity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LogDensity").field("names", &self.names()).finish_non_exhaustive()
    }
}
