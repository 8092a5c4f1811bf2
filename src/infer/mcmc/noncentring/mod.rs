//! Partial non-centring: coordinates that follow the latent parameters as their scales change.
//!
//! Given the hyperparameters `h`, the latent parameters `y` are about Gaussian. Take the priors of
//! the effects as they are at `h`, and the data and the other priors as quadratics about a point
//! `y0`. With `L L'` the sum of their precisions and `g` the sum of their slopes at `y0`,
//!
//! ```text
//! y = y0 + (L L')^-1 g + L'^-1 z
//! ```
//!
//! and the sampler moves `z`. With no data this is the non-centred form, and with much data the
//! centred one. For a linear Gaussian model `z` is exactly standard Normal, whether its factors are
//! nested, crossed or correlated (Osmundsen, Kleppe and Liesenfeld, 2021). It is a change of
//! variables with its Jacobian, so the approximations affect only the speed.

mod block;
mod build;
mod data;
mod gaussian;
mod map;
mod quadratic;

pub(super) use build::Expansion;
pub(super) use map::{NonCentred, NonCentring};
