//! What the parameters do in a model, as far as inference needs to know.

use super::effects::Effects;
use super::roles::{self, Roles};
use crate::dist::flat;
use crate::engine::lower::Statement;
use crate::engine::schema::Schema;
use crate::graph::{Sym, Values};

#[derive(Clone, Debug)]
pub(crate) struct Structure {
    pub(crate) roles: Roles,
    pub(crate) effects: Effects,
    /// For each parameter, whether its prior is flat.
    pub(crate) flat: Vec<bool>,
}

impl Structure {
    pub(in crate::engine) fn of(
        schema: &Schema,
        statements: &[Statement<'_, '_>],
        densities: &[Sym<'_>],
        columns: &[Values],
    ) -> Self {
        let spreads = roles::spreads(schema.len(), statements);
        let effects = Effects::of(schema, statements, &spreads);
        let roles = Roles::of(statements, densities, columns, spreads, effects.scales());
        let mut flat = vec![false; schema.len()];
        for prior in statements.iter().filter(|statement| !statement.line.is_outcome()) {
            flat[schema.span(prior.line)].fill(prior.family.is(&flat::FAMILY));
        }
        Self { roles, effects, flat }
    }
}
