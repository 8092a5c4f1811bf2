//! The result of `map`.

use std::fmt;
use std::sync::{Arc, OnceLock};

use ndarray::{Array2, ArrayView1, ArrayView2};

use super::approximation::{self, Approximation, Ratios};
use super::quadratic::Quadratic;
use super::ratios::{JointRatios, MarginalRatios};
use crate::engine::Batch;
use crate::engine::{Imputed, Place};
use crate::error::{Result, list};
use crate::expr::number;
use crate::model::{Key, Model};
use crate::summary::table::Digits;
use crate::summary::{Precis, Row, Summarize, sealed};
use crate::warning::{Warning, messages, warning};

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
    /// The name is unknown or is a whole vector, or the handle is from another model.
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

    /// Every reason to doubt this fit, in plain words: a poor approximation, a scale at a bound, or
    /// other modes. `precis` prints them. On large data they cost about as much as a fit.
    pub fn warnings(&self) -> Vec<String> {
        messages(&self.typed_warnings())
    }

    /// The [`warnings`](Self::warnings) with their kinds, for a program to match on.
    pub fn typed_warnings(&self) -> Vec<Warning> {
        let of_data = self.0.gaussian.schema.design.warning().into_iter();
        of_data
            .chain(self.bound_warning())
            .chain(self.doubt())
            .chain(self.search_warnings())
            .chain(self.0.gaussian.schema.label_warning())
            .collect()
    }

    /// How well the Gaussian matches the posterior, from up to 4,000 evaluations of the density. It
    /// is worked out when first asked for.
    pub fn approximation(&self) -> Approximation {
        #[cfg(feature = "serde")]
        if let DensitySource::Stored { approximation, .. } = &self.0.source {
            return *approximation;
        }
        cached(&self.0.approximation, || self.with_ratios(Approximation::of))
    }

    /// The warning that the approximation is poor.
    pub(crate) fn doubt(&self) -> Option<Warning> {
        #[cfg(feature = "serde")]
        if let DensitySource::Stored { doubt, .. } = &self.0.source {
            return doubt.clone();
        }
        let screen = |ratios: &dyn Ratios| approximation::screen(ratios, || self.approximation());
        cached(&self.0.doubt, || self.with_ratios(screen))
    }

    /// The fit must not be a loaded one.
    fn with_ratios<T>(&self, judge: impl FnOnce(&dyn Ratios) -> T) -> T {
        if let DensitySource::Marginal { marginal, .. } = &self.0.source {
            return judge(&**marginal);
        }
        let gaussian = &self.0.gaussian;
        let density = self.0.source.density().expect("the fit has its data");
        let sampler = gaussian.sampler().expect("only a multilevel fit can lack one");
        judge(&JointRatios { schema: &gaussian.schema, sampler, density, seed: 0 })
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
            Place::Worked(at) => gaussian.worked_out([at])[0],
        })
    }

    fn position(&self, param: impl Key) -> Result<usize> {
        self.0.gaussian.schema.position(param)
    }

    fn named(&self, positions: &[usize]) -> Vec<&str> {
        positions.iter().map(|&at| &self.names()[at][..]).collect()
    }

    fn bound_warning(&self) -> Option<Warning> {
        let gaussian = &self.0.gaussian;
        let place =
            |&at: &usize| format!("`{}` is {}", self.names()[at], number(gaussian.mode[at]));
        let places: Vec<String> = gaussian.at_bound().iter().map(place).collect();
        (!places.is_empty()).then(|| {
            let warning = warning!(
                AtBound,
                "The mode is at a bound, where {}: a singular fit. The other sds hold it there, so \
                 they are too small. For draws, use `nuts`.",
                places.join(" and ")
            );
            warning.naming(self.at_bound())
        })
    }

    /// The warnings about other modes, found or not looked for.
    pub(super) fn search_warnings(&self) -> Vec<Warning> {
        let periods = self.named(&self.0.unscanned);
        let unscanned = (!periods.is_empty()).then(|| {
            let warning = warning!(
                OtherModes,
                "The range of {} holds too many cycles to scan closely, so a higher mode may have \
                 been missed. Narrow the prior, or give a start.",
                list(&periods)
            );
            warning.naming(&periods)
        });
        self.rival_warning().into_iter().chain(unscanned).collect()
    }

    fn rival_warning(&self) -> Option<Warning> {
        let gaussian = &self.0.gaussian;
        let rival = self.rivals().first()?;
        let gap = |&at: &usize| (rival.mode[at] - gaussian.mode[at]).abs() / gaussian.sd(at);
        let top = gaussian.top_level().into_iter().filter(|at| !gap(at).is_nan());
        let at = top.max_by(|a, b| gap(a).total_cmp(&gap(b)))?;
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
        let gaussian = &self.0.gaussian;
        let row = |&at: &usize| {
            let support = gaussian.schema.design.support[at];
            let ends = (support.lo, support.hi);
            Row::of_normal(&self.names()[at], gaussian.mode[at], gaussian.sd(at), ends, prob)
        };
        let rows = match &gaussian.schema.report {
            None => gaussian.top_level().iter().chain(gaussian.effects()).map(row).collect(),
            Some(report) => {
                let worked_out = gaussian.worked_out(0..report.worked_len());
                let entry = |((name, place), rank): ((&String, &Place), usize)| {
                    let (mean, sd, range) = match *place {
                        Place::Param(at) => {
                            (gaussian.mode[at], gaussian.sd(at), gaussian.schema.design.support[at])
                        }
                        Place::Worked(at) => (worked_out[at].0, worked_out[at].1, report.range(at)),
                    };
                    Row::of_normal(name, mean, sd, (range.lo, range.hi), prob).of_rank(Some(rank))
                };
                report.names.all.iter().zip(&report.places).zip(report.ranks()).map(entry).collect()
            }
        };
        let gaps = self.imputed().into_iter().map(|gaps| gaps.to_string());
        let notes = self.integration_note().into_iter().chain(gaps).chain(self.warnings());
        notes.fold(Precis::new(rows, prob), Precis::with_note)
    }

    fn integration_note(&self) -> Option<String> {
        let integrated = self.0.gaussian.integrated.as_ref()?;
        let names = self.integrated_out().into_iter();
        let mut vectors: Vec<&str> =
            names.filter_map(|name| name.split(['[', '#']).next()).collect();
        vectors.dedup();
        Some(format!(
            "Integrated out by Laplace's method: {}. Log marginal likelihood {:.2}.",
            list(&vectors),
            integrated.log_marginal
        ))
    }
}

/// Not `get_or_init`: a thread that waits for the pool may be handed another call for the same value.
fn cached<T: Clone>(cell: &OnceLock<T>, work_out: impl FnOnce() -> T) -> T {
    cell.get().cloned().unwrap_or_else(|| {
        let value = work_out();
        cell.get_or_init(|| value).clone()
    })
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
        write!(f, "{}\n\n", self.model())?;
        fmt::Display::fmt(&self.table(0.89), f)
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
