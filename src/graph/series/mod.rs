//! Arrays in which each row follows from earlier ones: recursions, hidden Markov chains, and the
//! solutions of differential equations.
//!
//! Only the step from one row to the next is scalar work. Whatever does not depend on the state is
//! worked out beforehand for all rows, and the likelihood afterwards, both in vector kernels.

mod form;
mod inputs;
mod linear;
mod markov;
mod markov_logs;
mod ode;
mod recursion;
mod routine;
mod step;
mod steps;
mod switches;

pub(crate) use markov::Chain;
pub(crate) use ode::{Solution, System};
pub(crate) use recursion::State;
pub(crate) use steps::Steps;
