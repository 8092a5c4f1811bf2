//! Which effects are pooled, so that a new group is one more draw from their population.

use super::effects::multiplied;
use crate::dist::flat;
use crate::engine::lower::{Generate, Lowering};
use crate::engine::schema::Schema;
use crate::error::Result;
use crate::graph::{Graph, Sym};

impl Schema {
    /// The lines of the group effects whose prior is estimated, as in `a[g] ~ dnorm(a_bar, tau)` or
    /// `z[g] * tau`. Those with a value for each row follow. It needs no data.
    pub(crate) fn pooled_lines(&self) -> Result<Vec<usize>> {
        let graph = Graph::new();
        let lines = Lowering::unbound(&graph, self, Generate::default()).distributions()?;
        let effects = lines.iter().filter(|prior| prior.line.group().is_some());
        let proper = effects.clone().filter(|prior| !prior.family.is(&flat::FAMILY));
        let candidates: Vec<_> = proper.map(|prior| self.span(prior.line)).collect();
        let args: Vec<Sym<'_>> = lines.iter().flat_map(|line| line.args.clone()).collect();
        let scaled = multiplied(&args, &candidates);
        let pooled = effects.filter(|prior| {
            prior.args.iter().any(|arg| arg.has_param())
                || scaled.iter().any(|line| line.span == self.span(prior.line))
        });
        let latent = self.spec().params().filter(|line| self.is_by_row(line) && !line.is_hidden());
        Ok(pooled.map(|prior| prior.line).chain(latent).map(|line| line.handle.line).collect())
    }
}
