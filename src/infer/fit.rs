//! The result of `map`.

use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::Approximation;
use crate::engine::{Batch, Schema};
use crate::error::{Result, err};
use crate::model::{Key, Model};
use crate::numeric::{Factor, Precision};
use crate::summary::table::Digits;
use crate::summary::{Precis, Row, Summarize, sealed};
use crate::warning::{Warning, messages, warning};

/// A Gaussian approximation to a posterior, from [`map`](crate::map).
///
/// It owns all that it needs to predict, and cloning it is cheap. Vectors and matrices are in the
/// order of [`names`](Self::names).
#[derive(Clone)]
pub struct Fit(pub(crate) Arc<Quadratic>);

pub(crate) struct Quadratic {
    pub(crate) schema: Arc<Schema>,
    pub(crate) mode: Vec<f64>,
    /// Minus the Hessian at the mode, which is what a saved fit keeps.
    #[cfg(feature = "serde")]
    pub(crate) precision: Precision,
    pub(crate) factor: Factor,
    variances: Vec<f64>,
    vcov: OnceLock<Array2<f64>>,
    rivals: Vec<Rival>,
    pub(crate) facts: DensitySource,
    approximation: OnceLock<Approximation>,
}

/// What a fit knows of the true posterior.
pub(crate) enum DensitySource {
    Live(Box<Batch>),
    /// What was worked out before the fit was saved without its data.
    #[cfg(feature = "serde")]
    Stored {
        log_lik: f64,
        approximation: Approximation,
    },
}

impl DensitySource {
    /// The posterior's density, to weigh draws by.
    pub(super) fn density(&self) -> Result<&Batch> {
        match self {
            Self::Live(density) => Ok(density),
            #[cfg(feature = "serde")]
            Self::Stored { .. } => Err(err!(
                Setting,
                "a loaded fit has no data to weigh draws by; resample before saving, and save the draws"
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
        schema: Arc<Schema>,
        mode: Vec<f64>,
        precision: Precision,
        rivals: Vec<Rival>,
        facts: DensitySource,
    ) -> Result<Self> {
        let pattern = &precision.pattern;
        let invert = |factor: Factor| {
            let inverse = factor.selected_inverse(pattern);
            let diagonal = (0..mode.len()).filter_map(|at| pattern.slot(at, at));
            (diagonal.map(|slot| inverse[slot]).collect::<Vec<f64>>(), factor)
        };
        let usable = |(variances, _): &(Vec<f64>, Factor)| variances.iter().all(|x| x.is_normal());
        let (variances, factor) =
            precision.factor(&[]).map(invert).filter(usable).ok_or_else(|| {
                let error = err!(
                    Flat,
                    "the curvature at the mode is flat, or too large or small to hold in a number; \
                 centre and rescale the data"
                );
                error.naming(&schema.names.all)
            })?;
        Ok(Self(Arc::new(Quadratic {
            schema,
            mode,
            #[cfg(feature = "serde")]
            precision,
            factor,
            variances,
            vcov: OnceLock::new(),
            rivals,
            facts,
            approximation: OnceLock::new(),
        })))
    }

    /// The model that was fitted.
    pub fn model(&self) -> &Model {
        &self.0.schema.model
    }

    /// The names of the parameters, with each entry of a vector named by its label, as `a[oak]`.
    pub fn names(&self) -> &[String] {
        &self.0.schema.names.all
    }

    /// The mode of all the parameters.
    pub fn mode(&self) -> ArrayView1<'_, f64> {
        ArrayView1::from(&self.0.mode)
    }

    /// The covariance matrix of all the parameters.
    pub fn vcov(&self) -> ArrayView2<'_, f64> {
        let n = self.0.mode.len();
        let whole = || Array2::from_shape_vec((n, n), self.0.factor.inverse());
        self.0.vcov.get_or_init(|| whole().expect("the inverse is square")).view()
    }

    /// One parameter's value at the mode.
    ///
    /// # Errors
    ///
    /// The name is unknown or is a whole vector, or the handle is from another model.
    pub fn coef(&self, param: impl Key) -> Result<f64> {
        Ok(self.0.mode[self.position(param)?])
    }

    /// One parameter's standard deviation.
    ///
    /// # Errors
    ///
    /// As for [`coef`](Self::coef).
    pub fn sd(&self, param: impl Key) -> Result<f64> {
        self.position(param).map(|at| self.sd_at(at))
    }

    /// The covariance of two parameters.
    ///
    /// # Errors
    ///
    /// As for [`coef`](Self::coef).
    pub fn cov(&self, a: impl Key, b: impl Key) -> Result<f64> {
        Ok(self.vcov()[[self.position(a)?, self.position(b)?]])
    }

    /// The correlation of two parameters.
    ///
    /// # Errors
    ///
    /// As for [`coef`](Self::coef).
    pub fn cor(&self, a: impl Key, b: impl Key) -> Result<f64> {
        let (a, b) = (self.position(a)?, self.position(b)?);
        Ok((self.vcov()[[a, b]] / self.sd_at(a) / self.sd_at(b)).clamp(-1.0, 1.0))
    }

    /// The log likelihood at the mode, with all constants, summed over rows and outcomes.
    pub fn log_lik(&self) -> f64 {
        match &self.0.facts {
            DensitySource::Live(density) => density.log_likelihood(&self.0.mode),
            #[cfg(feature = "serde")]
            DensitySource::Stored { log_lik, .. } => *log_lik,
        }
    }

    /// The other modes with real mass that the search found, heaviest first.
    pub fn rivals(&self) -> &[Rival] {
        &self.0.rivals
    }

    /// Every reason to doubt this fit, in plain words: a poor approximation, or other modes.
    pub fn warnings(&self) -> Vec<String> {
        messages(&self.typed_warnings())
    }

    /// The [`warnings`](Self::warnings) with their kinds, for a program to match on.
    pub fn typed_warnings(&self) -> Vec<Warning> {
        let check = self.approximation();
        let poor = (!check.is_reliable()).then(|| warning!(PoorApproximation, "{check}"));
        poor.into_iter().chain(self.rival_warning()).collect()
    }

    /// How well the Gaussian matches the posterior. It is worked out when first asked for.
    pub fn approximation(&self) -> Approximation {
        match &self.0.facts {
            #[cfg(feature = "serde")]
            DensitySource::Stored { approximation, .. } => *approximation,
            // Not `get_or_init`: a thread that waits for the pool may be handed another call of this.
            DensitySource::Live(density) => {
                self.0.approximation.get().copied().unwrap_or_else(|| {
                    let approximation = Approximation::of(self, density);
                    *self.0.approximation.get_or_init(|| approximation)
                })
            }
        }
    }

    fn position(&self, param: impl Key) -> Result<usize> {
        self.0.schema.position(param)
    }

    fn sd_at(&self, at: usize) -> f64 {
        self.0.variances[at].sqrt()
    }

    /// The warning about other modes, if there are any.
    pub(crate) fn rival_warning(&self) -> Option<Warning> {
        let rival = self.rivals().first()?;
        let gap = |at: &usize| (rival.mode[*at] - self.0.mode[*at]).abs() / self.sd_at(*at);
        let at = (0..rival.mode.len()).max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
        let warning = warning!(
            OtherModes,
            "The posterior has {} modes with real mass, and this Gaussian covers one. Another, \
             with `{}` near {}, has about {} times its mass.",
            1 + self.rivals().len(),
            self.names()[at],
            Digits::default().format(rival.mode[at]),
            Digits::default().format(rival.mass)
        );
        Some(warning.naming([&self.names()[at]]))
    }

    fn table(&self, prob: f64) -> Precis {
        let row = |(at, name): (usize, &String)| {
            let support = self.0.schema.design.support[at];
            Row::of_normal(name, self.0.mode[at], self.sd_at(at), (support.lo, support.hi), prob)
        };
        messages(self.rival_warning().as_slice()).into_iter().fold(
            Precis::new(self.names().iter().enumerate().map(row).collect(), prob),
            Precis::with_note,
        )
    }
}

impl Summarize for Fit {}

impl sealed::Sealed for Fit {
    fn precis(&self, prob: f64) -> Result<Precis> {
        Ok(self.table(prob))
    }
}

/// The model, and the book's 89% `precis`.
impl fmt::Display for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n\n{}", self.model(), self.table(0.89))
    }
}

impl fmt::Debug for Fit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Fit");
        fields
            .field("model", self.model())
            .field("names", &self.names())
            .field("mode", &self.0.mode);
        fields.field("rivals", &self.rivals()).finish_non_exhaustive()
    }
}
