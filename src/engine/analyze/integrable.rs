//! Whether Laplace's method can integrate a model's effects out.

use super::effects::Effects;
use super::roles::Roles;
use crate::dist::flat;
use crate::engine::lower::Statement;
use crate::engine::schema::Schema;
use crate::error::{Result, err, list};

/// Refuses effects whose density has no single smooth peak for a Gaussian to match.
pub(in crate::engine) fn check_integrable(
    schema: &Schema,
    statements: &[Statement<'_, '_>],
    effects: &Effects,
    roles: &Roles,
) -> Result<()> {
    for prior in statements.iter().filter(|statement| !statement.line.is_outcome()) {
        let span = schema.span(prior.line);
        let Some(line) = effects.lines.iter().find(|line| line.span == span) else { continue };
        let any = |positions: &[usize]| positions.iter().any(|at| span.contains(at));
        let ends = prior.family.support(prior.variate, &prior.args);
        let obstacle = if prior.family.name() == "dunif" || prior.family.is(&flat::FAMILY) {
            "their prior is flat"
        } else if prior.family.any(&|family| family.name() == "mixture") {
            "their prior is a mixture, which can give each several peaks"
        } else if ends.iter().any(|end| end.has_param()) {
            "their limits are estimated"
        } else if schema.has_cutpoint(&span) {
            "they must stay in order"
        } else if any(&roles.kinked) {
            "the density has a kink in them"
        } else if any(&roles.scales) {
            "they are the scales of other effects"
        } else {
            continue;
        };
        let name = &prior.line.name;
        let scales = schema.names.pick(line.scales.iter().copied());
        let scaled = if scales.is_empty() {
            String::new()
        } else {
            format!(", scaled by {},", list(&scales))
        };
        let error = err!(
            Multilevel,
            "this is a multilevel model, whose joint mode would mislead, and the effects \
             `{name}`{scaled} cannot be integrated out because {obstacle}; use `nuts`"
        );
        return Err(error.naming(scales).naming([name]));
    }
    Ok(())
}
