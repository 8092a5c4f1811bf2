//! One summand of a log density.

use crate::graph::Sym;

/// The sum over `rows` rows of `density`, each row counted `weight` times.
#[derive(Clone, Copy)]
pub(super) struct Term<'g> {
    pub(super) density: Sym<'g>,
    pub(super) weight: Sym<'g>,
    pub(super) rows: usize,
    pub(super) likelihood: bool,
    /// Whether the rows are summaries, which mean nothing apart from each other.
    pub(super) reduced: bool,
}
