//! The arrays and grids that are on the graph already.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::schema::Derived;
use crate::expr::Dense;
use crate::graph::{Array, Sym};

/// What a lowering knows of arrays.
#[derive(Default)]
pub(super) struct Arrays<'g> {
    /// The columns of grids.
    pub(super) columns: FxHashMap<Derived, Sym<'g>>,
    /// Those, and the columns that were looked up by them.
    pub(super) of_grids: FxHashSet<Sym<'g>>,
    pub(super) dense: FxHashMap<*const Dense, (Arc<Dense>, Array<'g>)>,
    /// Whether the table has a row for each point of a process, be it fitted or new.
    pub(super) is_of_points: bool,
}

impl<'g> Arrays<'g> {
    /// Whether `column` has a value for each entry of an array, and not for each row of the table.
    pub(super) fn is_of_grid(&self, column: Sym<'g>) -> bool {
        self.of_grids.contains(&column)
    }
}
