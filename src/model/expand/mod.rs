//! Writes a model's vectors and matrices out as the plain lines that the engine knows: scalars, and
//! vectors along one axis, each with a distribution of one number.
//!
//! An `Array` is a rule that gives the expression of any entry, so only the entries that are used
//! are written, and `(L * z)[g, 2]` becomes a few products of look-ups. A multivariate distribution
//! becomes its conditionals. Derivatives, non-centring, Laplace's method, prior simulation and new
//! groups then need to know nothing of arrays. Only linear algebra that is too large to write out
//! stays whole, as a `Dense`.

mod algebra;
mod array;
mod axis;
mod constrained;
mod dense;
mod entries;
mod functions;
mod gaps;
mod infer;
mod inputs;
mod joint;
mod kernel;
mod lines;
mod normal;
mod output;
mod part;
mod process;
mod report;
mod scope;
mod subscript;
mod value;

pub(crate) use axis::Axis;
pub(crate) use inputs::Inputs;
pub(crate) use lines::{Expansion, expand, is_needed};
pub(crate) use report::{Quantity, Reported};
