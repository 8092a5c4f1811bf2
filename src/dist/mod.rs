//! Distributions, for priors and likelihoods. Any argument may be an expression.

mod basic;
mod bernoulli;
mod beta;
mod beta_binomial;
mod beta_mean;
mod binomial;
mod cases;
pub(crate) mod categorical;
mod cauchy;
mod censoring;
mod count;
pub(crate) mod custom;
#[expect(clippy::module_inception, reason = "the file is named for its one type")]
mod dist;
mod distribution;
mod domain;
mod exponential;
mod family;
pub(crate) mod flat;
pub(crate) mod fraction;
mod function;
mod gamma;
mod gamma_mean;
pub(crate) mod gamma_poisson;
mod half_cauchy;
mod half_normal;
mod inverse_gamma;
mod joint;
mod laplace;
mod likelihood;
pub(crate) mod log_normal;
mod logistic;
mod markov;
mod mixture;
mod multivariate;
pub(crate) mod normal;
pub(crate) mod ordered_logit;
mod plain;
mod pointers;
mod poisson;
mod skew_normal;
mod student_t;
#[cfg(test)]
mod tests;
mod truncated;
mod uniform;
mod variate;
mod weibull;
mod zero_inflated_poisson;
mod zeros;

pub(crate) use basic::Basic;
pub use bernoulli::Bernoulli;
pub use beta::Beta;
pub use beta_binomial::BetaBinomial;
pub use beta_mean::BetaMean;
pub use binomial::Binomial;
pub use categorical::Categorical;
pub use cauchy::Cauchy;
pub(crate) use censoring::Censoring;
pub use custom::{Custom, CustomDiscrete};
pub(crate) use dist::Dist;
pub use distribution::{Continuous, Distribution, ExtraZeros, Mixture, Truncated};
pub(crate) use domain::{ArgRole, Domain, all_within};
pub use exponential::Exponential;
pub(crate) use family::{Case, Family};
pub use flat::Flat;
pub use gamma::Gamma;
pub use gamma_mean::GammaMean;
pub use gamma_poisson::GammaPoisson;
pub use half_cauchy::HalfCauchy;
pub use half_normal::HalfNormal;
pub use inverse_gamma::InverseGamma;
pub(crate) use joint::Joint;
pub use laplace::Laplace;
pub(crate) use likelihood::Remark;
pub use likelihood::{Likelihood, Observed};
pub use log_normal::LogNormal;
pub use logistic::Logistic;
pub use markov::Markov;
pub use multivariate::{Covariance, Dirichlet, Lkj, MultiNormal, Multivariate};
pub use normal::Normal;
pub use ordered_logit::OrderedLogit;
pub use poisson::Poisson;
pub use skew_normal::SkewNormal;
pub use student_t::StudentT;
pub use uniform::Uniform;
pub use weibull::Weibull;
pub use zero_inflated_poisson::ZeroInflatedPoisson;
pub(crate) use zeros::Zero;

/// Every family that a formula can name.
pub(crate) static FAMILIES: &[&Basic] = &[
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
    &inverse_gamma::FAMILY,
    &weibull::FAMILY,
    &laplace::FAMILY,
    &logistic::FAMILY,
    &skew_normal::FAMILY,
    &flat::FAMILY,
    &bernoulli::FAMILY,
    &binomial::FAMILY,
    &poisson::FAMILY,
    &gamma_poisson::FAMILY,
    &beta_binomial::FAMILY,
    &zero_inflated_poisson::FAMILY,
    &ordered_logit::FAMILY,
    &categorical::FAMILY,
    &categorical::LOGIT,
    &custom::FAMILY,
    &custom::DISCRETE,
];
