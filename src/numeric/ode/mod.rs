//! Ordinary differential equations by adaptive Runge-Kutta steps, and the derivatives of their
//! solutions.
//!
//! [`solve`] takes explicit steps until it finds the system stiff, and implicit ones from there. It
//! records them, and [`Adjoint`] goes back over the record. So a gradient is exactly that of the
//! values returned, and its cost hardly grows with the number of parameters.

mod adjoint;
mod lu;
mod record;
mod solver;
mod stepper;
mod tableau;
#[cfg(test)]
mod tests;

pub(crate) use adjoint::Adjoint;
pub(crate) use record::{Step, step_len};
pub(crate) use solver::solve;
pub(crate) use stepper::Rates;
pub(crate) use tableau::{STAGES, Stages};
