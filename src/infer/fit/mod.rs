//! The result of `map`.

mod doubts;
mod table;

use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::approximation::Approximation;
use super::quadratic::Quadratic;
use super::ratios::MarginalRatios;
use crate::engine::{Batch, Imputed, Place};
use crate::error::Result;
use crate::model::{Key, Model};
use crate::warning::Warning;

/// A Gaussian approximation to a posterior, from [`map`](crate::map).
///
/// It owns all that it needs to predict, and cloning it is cheap. Vectors are in the order of
/// [`names`](Self::names).
#[derive(Clone)]
pub struct Fit(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub(crate) gaussian: Quadratic,
    rivals: Vec<Rival>,
    /// The positions of the periods that the search could not scan closely.
    pub(crate) unscanned: Vec<usize>,
    pub(super) source: DensitySource,
    vcov: OnceLock<Array2<f64>>,
    approximation: OnceLock<Approximation>,
    doubt: OnceLock<Option<Warning>>,
}

/// What a fit knows of the true posterior.
pub(crate) enum DensitySource {
    Joint(Box<Batch>),
    /// With effects integrated out.
    Marginal {
        joint: Box<Batch>,
        marginal: Box<MarginalRatios>,
        log_lik: f64,
    },
    /// What was worked out before the fit was saved without its data.
    #[cfg(feature = "serde")]
    Stored {
        log_lik: f64,
        approximation: Approximation,
        doubt: Option<Warning>,
    },
}

impl DensitySource {
    /// The posterior's density, to weigh draws by.
    pub(super) fn density(&self) -> Result<&Batch> {
        match self {
            Self::Joint(joint) | Self::Marginal { joint, .. } => Ok(joint),
            #[cfg(feature = "serde")]
            Self::Stored { .. } => Err(crate::error::err!(
                Setting,
                "a loaded fit has no data to weigh draws by; resample before saving, and save the \
                 draws"
            )),
        }
    }
}

/// Another mode of the posterior with real mass, which the Gaussian leaves out.
#[derive(Clone, Debug, PartialEq)]
pub struct Rival {
    mode: Vec<f64>,
    mass: f64,
}

impl Rival {
    pub(crate) fn new(mode: Vec<f64>, mass: f64) -> Self {
        Self { mode, mass: mass.min(f64::MAX) }
    }

    /// The parameters there, in the order of [`Fit::names`].
    pub fn mode(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(&self.mode)
    }

    /// Its approximate mass, as a multiple of the mass around the fit's own mode.
    pub fn relative_mass(&self) -> f64 {
        self.mass
    }
}

impl Fit {
    pub(crate) fn new(
        gaussian: Quadratic,
        rivals: Vec<Rival>,
        unscanned: Vec<usize>,
        source: DensitySource,
    ) -> Self {
        Self(Arc::new(Parts {
            gaussian,
            rivals,
            unscanned,
            source,
            vcov: OnceLock::new(),
            approximation: OnceLock::new(),
            doubt: OnceLock::new(),
        }))
    }

    /// The model that was fitted.
    pub fn model(&self) -> &Model {
        &self.0.gaussian.schema.model
    }

    /// The names of the parameters, with each entry of a vector named by its label, as `a[oak]`.
    pub fn names(&self) -> &[String] {
        &self.0.gaussian.schema.names.all
    }

    /// The names of the parameters that were not integrated out: all, unless the model is multilevel.
    pub fn top_level(&self) -> Vec<&str> {
        self.named(&self.0.gaussian.top_level())
    }

    /// The names of the effects that were integrated out.
    pub fn integrated_out(&self) -> Vec<&str> {
        self.named(self.0.gaussian.effects())
    }

    /// The scales and correlations of a multilevel model whose mode is at a bound, as in lme4's
    /// singular fit. Their sds are 0, and the other sds hold them there.
    pub fn at_bound(&self) -> Vec<&str> {
        self.named(self.0.gaussian.at_bound())
    }

    /// The mode of all the parameters. That of an effect is its mode given the rest.
    pub fn mode(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(&self.0.gaussian.mode)
    }

    /// The covariance matrix of the parameters, in the order of [`top_level`](Self::top_level).
    /// For effects that were integrated out, ask [`sd`](Self::sd) and [`cov`](Self::cov).
    pub fn vcov(&self) -> ArrayView2<'_, f64> {
        let whole = || {
            let values = self.0.gaussian.top_covariance();
            let n = values.len().isqrt();
            Array2::from_shape_vec((n, n), values).expect("a covariance is square")
        };
        self.0.vcov.get_or_init(whole).view()
    }

    /// One parameter's value at the mode.
    ///
    /// # Errors
    ///
    /// The name is unknown or is a whole vector, or the handle is from another model. For a quantity
    /// that is worked out from the parameters, their precision has no factor.
    pub fn coef(&self, param: impl Key) -> Result<f64> {
        Ok(self.estimate(param)?.0)
    }

    /// One parameter's standard deviation. An effect's includes the uncertainty of the rest.
    ///
    /// # Errors
    ///
    /// As for [`coef`](Self::coef).
    pub fn sd(&self, param: impl Key) -> Result<f64> {
        Ok(self.estimate(param)?.1)
    }

    /// The covariance of two parameters.
    ///
    /// # Errors
    ///
    /// As for [`coef`](Self::coef).
    pub fn cov(&self, a: impl Key, b: impl Key) -> Result<f64> {
        let (a, b) = (self.position(a)?, self.position(b)?);
        let gaussian = &self.0.gaussian;
        if gaussian.integrated.is_none() {
            return Ok(self.vcov()[[a, b]]);
        }
        Ok(gaussian.correlation(a, b)? * gaussian.sd(a) * gaussian.sd(b))
    }

    /// The correlation of two parameters.
    ///
    /// # Errors
    ///
    /// As for [`coef`](Self::coef).
    pub fn cor(&self, a: impl Key, b: impl Key) -> Result<f64> {
        self.0.gaussian.correlation(self.position(a)?, self.position(b)?)
    }

    /// The log likelihood at the mode, with all constants, summed over rows and outcomes.
    pub fn log_lik(&self) -> f64 {
        match &self.0.source {
            DensitySource::Joint(density) => density.log_likelihood(&self.0.gaussian.mode),
            DensitySource::Marginal { log_lik, .. } => *log_lik,
            #[cfg(feature = "serde")]
            DensitySource::Stored { log_lik, .. } => *log_lik,
        }
    }

    /// The log likelihood with the effects integrated out, and no prior of the other parameters:
    /// lme4's `logLik` for maximum likelihood. With no effects it is [`log_lik`](Self::log_lik).
    pub fn log_marginal(&self) -> f64 {
        let integrated = self.0.gaussian.integrated.as_ref();
        integrated.map_or_else(|| self.log_lik(), |integrated| integrated.log_marginal)
    }

    /// The other modes with real mass that the search found, heaviest first.
    pub fn rivals(&self) -> &[Rival] {
        &self.0.rivals
    }

    /// The columns whose gaps were imputed or summed out, with their rows.
    pub fn imputed(&self) -> Vec<Imputed> {
        self.0.gaussian.schema.imputed()
    }

    /// The value and the sd of a parameter, or of anything else that the model reports.
    fn estimate(&self, key: impl Key) -> Result<(f64, f64)> {
        let gaussian = &self.0.gaussian;
        let place = match (self.position(&key), &gaussian.schema.report) {
            (Err(_), Some(report)) => {
                report.places[report.names.find(&key.owned_key().name(Some(self.model()))?)?]
            }
            (position, _) => Place::Param(position?),
        };
        Ok(match place {
            Place::Param(at) => (gaussian.mode[at], gaussian.sd(at)),
            Place::Worked(at) => gaussian.worked_out([at])?[0],
        })
    }

    fn position(&self, param: impl Key) -> Result<usize> {
        self.0.gaussian.schema.position(param)
    }

    fn named(&self, positions: &[usize]) -> Vec<&str> {
        positions.iter().map(|&at| &self.names()[at][..]).collect()
    }
}

impl fmt::Debug for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Fit");
        fields
            .field("model", self.model())
            .field("names", &self.names())
            .field("mode", &self.0.gaussian.mode);
        fields.field("rivals", &self.rivals()).finish_non_exhaustive()
    }
}
