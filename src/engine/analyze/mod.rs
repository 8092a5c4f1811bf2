//! What the graph shows of a model: the support of each parameter, and the part that it plays.

mod concavity;
mod effects;
mod fit;
mod integrable;
mod labels;
mod pooled;
mod report;
#[cfg(feature = "serde")]
mod restore;
mod roles;
pub(super) mod scales;
pub(super) mod steps;
mod structure;
pub(super) mod support;

pub(crate) use effects::{EffectLine, Effects};
pub(super) use integrable::check_integrable;
pub(crate) use roles::{Roles, Turns};
pub(crate) use structure::Structure;
