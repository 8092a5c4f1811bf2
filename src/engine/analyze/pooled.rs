//! Which effects are pooled, so that a new group is one more draw from their population.

use super::effects::multipliers;
use crate::dist::ArgRole;
use crate::engine::lower::{Generate, Lowering};
use crate::engine::schema::Schema;
use crate::error::Result;
use crate::graph::Graph;

impl Schema {
    /// The lines of the group effects whose prior is estimated, as in `a[g] ~ dnorm(a_bar, tau)` or
    /// `z[g] * tau`. It needs no data.
    pub(crate) fn pooled_lines(&self) -> Result<Vec<usize>> {
        let graph = Graph::new();
        let lines = Lowering::unbound(&graph, self, Generate::default()).distributions()?;
        let effects = lines.iter().filter(|prior| prior.line.group().is_some());
        let mut centred = vec![false; self.len()];
        for prior in effects.clone() {
            let location = prior.family.arg_with(ArgRole::Location, &prior.args);
            centred[self.span(prior.line)].fill(location.is_some_and(|location| location.is(0.0)));
        }
        let mut scaled = vec![false; self.len()];
        for &arg in lines.iter().flat_map(|line| &line.args) {
            for [effect, _] in multipliers(arg, &centred) {
                effect.params().into_iter().for_each(|at| scaled[at] = true);
            }
        }
        let pooled = effects.filter(|prior| {
            prior.args.iter().any(|arg| arg.has_param()) || scaled[self.span(prior.line).start]
        });
        Ok(pooled.map(|prior| prior.line.handle.line).collect())
    }
}
