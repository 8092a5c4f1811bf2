//! What the graph shows of a model: the support of each parameter, and the part that it plays.

mod effects;
mod fit;
mod pooled;
#[cfg(feature = "serde")]
mod restore;
pub(super) mod scales;
mod structure;
pub(super) mod support;

pub(crate) use effects::EffectBlock;
pub(crate) use structure::Structure;
