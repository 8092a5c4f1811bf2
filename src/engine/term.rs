//! One summand of a log density.

use crate::graph::Sym;

/// The sum over `rows` rows of `density`, each row counted `weight` times.
#[derive(Clone, Copy)]
pub(super) struct Term<'g> {
    pub(super) density: Sym<'g>,
    pub(super) weight: Sym<'g>,
    pub(super) rows: usize,
    pub(super) kind: TermKind,
    /// Whether the rows are summaries, which mean nothing apart from each other.
    pub(super) reduced: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum TermKind {
    /// The prior of top-level parameters.
    Prior,
    /// The prior of pooled effects, which is part of the marginal likelihood.
    Effects,
    Likelihood,
}

impl TermKind {
    pub(super) const ALL: [Self; 3] = [Self::Prior, Self::Effects, Self::Likelihood];
}
