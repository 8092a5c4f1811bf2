//! Draws from a multivariate Normal: a fit's, or one given by its mean and covariance.

use std::sync::Arc;

use ndarray::{AsArray, Ix2};

use super::fit::Fit;
use crate::draws::{Draws, Origin, fill_draws};
use crate::engine::Names;
use crate::error::{Result, err, list};
use crate::limits;
use crate::numeric::dot;
use crate::numeric::linalg;
use crate::random::{self, Rng, noise};
use crate::summary::table::percent;
use crate::warning::{Warning, warning};

/// Draws from a fit's Gaussian, or from a bare [`Mvn`]: the book's `extract.samples` and `mvrnorm`.
///
/// A draw outside the parameters' support, such as a negative sd, is drawn again, and
/// [`Draws::redrawn`] gives the share.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("y", [4.1, 5.2, 4.7, 5.6, 4.9, 5.3])])?;
/// let model = Model::parse("y ~ dnorm(mu, sigma), mu ~ dnorm(5, 2), sigma ~ dexp(1)", &data)?;
/// let post = sample_mvn(&map(&model, &data)?, 10_000, 42)?;
/// assert!(post.prob_above("mu", 4.0)? > 0.99);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// `draws` is 0 or past the [`limits`]; more than half of the Gaussian is outside the support; or
/// the fit has a scale [at a bound](Fit::at_bound).
pub fn sample_mvn(source: &impl Gaussian, draws: usize, seed: u64) -> Result<Draws> {
    source.sample(draws, seed)
}

/// What [`sample_mvn`] draws from: a [`Fit`] or an [`Mvn`].
pub trait Gaussian: sealed::Sealed {}

mod sealed {
    pub trait Sealed {
        fn sample(&self, draws: usize, seed: u64) -> crate::Result<crate::Draws>;
    }
}

/// A multivariate Normal distribution with no model behind it.
#[derive(Clone, Debug)]
pub struct Mvn {
    names: Arc<Names>,
    mean: Vec<f64>,
    /// The lower Cholesky factor of the covariance, by rows.
    root: Vec<f64>,
}

impl Mvn {
    /// The distribution of quantities with these `names`.
    ///
    /// ```
    /// use rethinking::ndarray::array;
    /// use rethinking::prelude::*;
    ///
    /// let mvn = Mvn::new(["mu", "sigma"], &[154.6, 7.7], &array![[0.17, 0.0], [0.0, 0.085]])?;
    /// assert_eq!(sample_mvn(&mvn, 100, 42)?.get("mu")?.len(), 100);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The sizes differ, a name is repeated, a number is not finite, or the covariance is not
    /// symmetric and positive definite.
    pub fn new<'a>(
        names: impl IntoIterator<Item = impl Into<String>>,
        mean: impl AsArray<'a, f64>,
        covariance: impl AsArray<'a, f64, Ix2>,
    ) -> Result<Self> {
        let names = Names::new(names.into_iter().map(Into::into).collect());
        let mean = mean.into();
        let covariance = covariance.into();
        let n = names.len();
        let (rows, columns) = covariance.dim();
        if n == 0 || mean.len() != n || (rows, columns) != (n, n) {
            return Err(err!(
                Shape,
                "there are {n} names, {} means and a {rows} by {columns} covariance; they must agree, and not be empty",
                mean.len()
            ));
        }
        limits::check("dimensions", &[n], limits::MAP_PARAMETERS, "use fewer")?;
        if let Some(name) = names.repeated() {
            return Err(err!(Setting, "the name `{name}` is given twice").naming([name]));
        }
        for (i, name) in names.all.iter().enumerate() {
            let slack =
                |j: usize| 1e-8 * covariance[[i, i]].abs().sqrt() * covariance[[j, j]].abs().sqrt();
            let fault = match () {
                _ if !(mean[i].is_finite() && covariance.row(i).iter().all(|x| x.is_finite())) => {
                    "mean or covariance is not finite"
                }
                _ if (0..i).any(|j| (covariance[[i, j]] - covariance[[j, i]]).abs() > slack(j)) => {
                    "row of the covariance differs from its column"
                }
                _ => continue,
            };
            return Err(err!(InvalidValue, "for `{name}`, the {fault}").naming([name]));
        }
        let mut root: Vec<f64> = covariance.iter().copied().collect();
        if !linalg::cholesky(&mut root, n) {
            return Err(err!(
                InvalidValue,
                "the covariance is not positive definite; leave out any quantity that the others fix"
            ));
        }
        Ok(Self { names: Arc::new(names), mean: mean.to_vec(), root })
    }
}

impl Gaussian for Mvn {}

impl sealed::Sealed for Mvn {
    fn sample(&self, draws: usize, seed: u64) -> Result<Draws> {
        let n = self.mean.len();
        limits::check_draws(draws, n)?;
        let (values, _) = fill_draws(n, draws, random::key(seed, "mvn"), |rng, point| {
            noise(rng, point);
            for i in (0..n).rev() {
                point[i] = self.mean[i] + dot(&self.root[i * n..][..=i], point);
            }
            Some(0)
        });
        Draws::bare(self.names.clone(), values, draws, Origin::independent(Vec::new()))
    }
}

impl Gaussian for Fit {}

impl sealed::Sealed for Fit {
    fn sample(&self, draws: usize, seed: u64) -> Result<Draws> {
        /// Misses in a row that show the share outside to be far more than half.
        const HOPELESS: usize = 100;
        /// The fewest draws that the share is judged on, so that a small sample is not refused by chance.
        const JUDGED: usize = 1000;
        let gaussian = &self.0.gaussian;
        let schema = &gaussian.schema;
        let sampler = gaussian.sampler()?;
        limits::check_draws(draws, schema.len())?;
        let draw = |rng: &mut Rng, point: &mut [f64]| {
            (0..HOPELESS).find(|_| {
                sampler.draw(rng, 1.0, point);
                schema.allows(point)
            })
        };
        let sample = |draws: usize| {
            let (values, misses) = fill_draws(schema.len(), draws, random::key(seed, "mvn"), draw);
            (values, misses.map_or(1.0, |misses| misses as f64 / (misses + draws) as f64))
        };
        let (values, redrawn) = sample(draws);
        if redrawn == 1.0
            || (redrawn > 0.0 && draws < JUDGED && sample(JUDGED).1 > 0.5)
            || (draws >= JUDGED && redrawn > 0.5)
        {
            let room = |at: usize| {
                let support = schema.design.support[at];
                let mode = gaussian.mode[at];
                (mode - support.lo).min(support.hi - mode) / gaussian.sd(at)
            };
            let near = (0..schema.len())
                .filter(|&at| room(at) < 2.5 || schema.has_cutpoint(&(at..at + 1)));
            let names = schema.names.pick(near);
            let error = err!(
                Support,
                "more than half of the Gaussian lies outside the support of {}, so it does not describe the posterior; use `nuts`",
                list(&names)
            );
            return Err(error.naming(names));
        }
        let fit = self.clone();
        let warnings = Box::new(move || {
            fit.typed_warnings().into_iter().chain(redrawn_warning(redrawn)).collect()
        });
        Draws::new(schema.clone(), values, draws, Origin::Independent { warnings, redrawn })
    }
}

fn redrawn_warning(redrawn: f64) -> Option<Warning> {
    /// A smaller share moves the end of an 89% interval by less than a tenth of an sd.
    const NOTABLE: f64 = 0.01;
    let share = percent((redrawn * 1000.0).round() / 1000.0);
    (redrawn >= NOTABLE).then(|| {
        warning!(
            Redrawn,
            "{share} of the Gaussian's draws were outside the support, and were drawn again."
        )
    })
}
