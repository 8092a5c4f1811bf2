//! One `~` line on the graph.

use crate::dist::Family;
use crate::graph::Sym;
use crate::model::Line;

/// The right side of a `~` line, on the data's rows. It needs no outcome.
pub(crate) struct Distribution<'g, 'a> {
    pub(crate) line: &'a Line,
    pub(crate) family: &'static Family,
    pub(crate) args: Vec<Sym<'g>>,
    /// The ends of its support.
    pub(crate) ends: [Sym<'g>; 2],
}

/// A `~` line over its own table: the data's rows, a vector's entries, or one row.
pub(crate) struct Statement<'g, 'a> {
    pub(crate) line: &'a Line,
    pub(crate) family: &'static Family,
    pub(crate) variate: Sym<'g>,
    /// The variate on the user's scale, which differs if it is non-centred.
    pub(crate) natural: Sym<'g>,
    pub(crate) args: Vec<Sym<'g>>,
    pub(crate) rows: usize,
}

impl<'g> Statement<'g, '_> {
    pub(crate) fn log_density(&self) -> Sym<'g> {
        self.family.guarded(self.variate, &self.args)
    }
}
