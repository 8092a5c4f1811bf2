//! Distributions, for priors and likelihoods. Any argument may be an expression.

mod bernoulli;
pub(crate) mod custom;
mod family;
pub(crate) mod flat;
mod normal;
pub(crate) mod ordered_logit;

pub use bernoulli::Bernoulli;
pub use custom::Custom;
pub(crate) use family::{Dist, Domain, Effect, Family};
pub use flat::Flat;
pub use normal::Normal;
pub use ordered_logit::OrderedLogit;

/// Every family that a formula can name.
pub(crate) static FAMILIES: &[&Family] =
    &[&normal::FAMILY, &flat::FAMILY, &bernoulli::FAMILY, &ordered_logit::FAMILY, &custom::FAMILY];

pub(crate) mod sealed {
    pub trait Sealed {
        fn dist(&self) -> &super::Dist;
    }
}

/// A distribution that an outcome can follow.
pub trait Distribution: sealed::Sealed {}

/// A distribution that can be a prior. A discrete one cannot:
///
/// ```compile_fail
/// use rethinking::prelude::*;
///
/// Model::builder().param("p", Bernoulli::new(0.5));
/// ```
pub trait Continuous: Distribution {}
