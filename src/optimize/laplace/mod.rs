//! Laplace's method: the posterior of the top-level parameters with the effects integrated out.
//!
//! Write `f` for the joint log density, `u` for the effects, `t` for the rest, and `H` for `-f_uu`
//! at the `u` that is highest given `t`. The marginal log density is about `f - ln det H / 2`, and
//! exactly that if the model is Gaussian in `u` (Tierney and Kadane, 1986; Kristensen and others,
//! 2016). An effect with a bounded support is integrated on its unconstrained scale.

mod balance;
mod bias;
mod determinant;
mod gaussian;
mod inner;
mod marginal;
mod plan;
mod search;
mod secant;
#[cfg(test)]
mod tests;

pub(crate) use marginal::Marginal;
pub(crate) use plan::Plan;
