//! Distributions, for priors and likelihoods. Any argument may be an expression.

mod bernoulli;
mod beta;
mod beta_binomial;
mod beta_mean;
mod binomial;
mod cauchy;
mod count;
pub(crate) mod custom;
mod exponential;
mod family;
pub(crate) mod flat;
mod gamma;
mod gamma_mean;
mod gamma_poisson;
mod half_cauchy;
mod half_normal;
mod log_normal;
mod normal;
pub(crate) mod ordered_logit;
mod plain;
mod pointers;
mod poisson;
mod student_t;
#[cfg(test)]
mod tests;
mod uniform;
mod variate;
mod zero_inflated_poisson;

use ndarray::{Array1, AsArray};

use crate::error::Result;

pub use bernoulli::Bernoulli;
pub use beta::Beta;
pub use beta_binomial::BetaBinomial;
pub use beta_mean::BetaMean;
pub use binomial::Binomial;
pub use cauchy::Cauchy;
pub use custom::Custom;
pub use exponential::Exponential;
#[cfg(feature = "plot")]
pub(crate) use family::Centre;
pub(crate) use family::{ArgRole, Dist, Domain, Family, all_within};
pub use flat::Flat;
pub use gamma::Gamma;
pub use gamma_mean::GammaMean;
pub use gamma_poisson::GammaPoisson;
pub use half_cauchy::HalfCauchy;
pub use half_normal::HalfNormal;
pub use log_normal::LogNormal;
pub use normal::Normal;
pub use ordered_logit::OrderedLogit;
pub use poisson::Poisson;
pub use student_t::StudentT;
pub use uniform::Uniform;
pub use zero_inflated_poisson::ZeroInflatedPoisson;

/// Every family that a formula can name.
pub(crate) static FAMILIES: &[&Family] = &[
    &normal::FAMILY,
    &log_normal::FAMILY,
    &uniform::FAMILY,
    &exponential::FAMILY,
    &cauchy::FAMILY,
    &half_cauchy::FAMILY,
    &half_normal::FAMILY,
    &student_t::FAMILY,
    &beta::FAMILY,
    &beta_mean::FAMILY,
    &gamma::FAMILY,
    &gamma_mean::FAMILY,
    &flat::FAMILY,
    &bernoulli::FAMILY,
    &binomial::FAMILY,
    &poisson::FAMILY,
    &gamma_poisson::FAMILY,
    &beta_binomial::FAMILY,
    &zero_inflated_poisson::FAMILY,
    &ordered_logit::FAMILY,
    &custom::FAMILY,
];

pub(crate) mod sealed {
    pub trait Sealed {
        fn dist(&self) -> &super::Dist;
    }
}

/// A distribution that an outcome can follow.
pub trait Distribution: sealed::Sealed {
    /// The log density at each of `x`, or for a discrete distribution the log probability.
    ///
    /// It is minus infinity outside the support. At an end of the support it is the limit there.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let log_prob = Binomial::new(9, 0.5).log_density(&[6.0, 10.0])?;
    /// assert!((log_prob[0].exp() - 84.0 / 512.0).abs() < 1e-12);
    /// assert_eq!(log_prob[1], f64::NEG_INFINITY);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An argument that uses a parameter or a column, or is outside its range; a NaN in `x`.
    fn log_density<'a>(&self, x: impl AsArray<'a, f64>) -> Result<Array1<f64>>
    where
        Self: Sized,
    {
        let x = x.into();
        self.dist()
            .log_density(x.as_standard_layout().as_slice().unwrap_or_default())
            .map(Array1::from)
    }

    /// Independent draws. The same `seed` gives the same draws.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let waits = Exponential::new(4).sample(10_000, 42)?;
    /// assert!((waits.sum() / 10_000.0 - 0.25).abs() < 0.02);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An argument that uses a parameter or a column, or is outside its range; no draws, or more
    /// than [`limits::DRAWS`](crate::limits::DRAWS); a draw too large for an `f64`; [`Flat`] and
    /// [`Custom`], which cannot be drawn from.
    fn sample(&self, draws: usize, seed: u64) -> Result<Array1<f64>> {
        self.dist().sample(draws, seed).map(Array1::from)
    }
}

/// A distribution that can be a prior. A discrete one cannot:
///
/// ```compile_fail
/// use rethinking::prelude::*;
///
/// Model::builder().param("p", Bernoulli::new(0.5));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a continuous distribution, as a prior must be"
)]
pub trait Continuous: Distribution {}
