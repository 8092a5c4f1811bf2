//! What Laplace's method works out once for a model.

use crate::engine::{Effects, Names, Posterior, Roles, Trace, Transform};
use crate::error::Result;
use crate::limits;
use crate::numeric::Partition;
use crate::optimize::joint::Programs;
use crate::optimize::starts::Starts;

pub(crate) struct Plan {
    pub(crate) programs: Programs,
    /// The effects are its inner rows.
    pub(crate) partition: Partition,
    pub(super) effects: Effects,
    /// A transform of all the parameters that leaves the top-level ones as they are.
    pub(crate) effects_transform: Transform,
    pub(super) trace: Option<Trace>,
    // The rest are of the top-level parameters alone, numbered among themselves.
    pub(super) transform: Transform,
    pub(super) roles: Roles,
    pub(super) names: Names,
    pub(super) starts: Starts,
    /// Whether all their priors are flat, as for maximum likelihood.
    pub(super) is_flat: bool,
}

impl Plan {
    pub(crate) fn new(
        posterior: &mut Posterior<'_, '_>,
        programs: Programs,
        starts: &Starts,
    ) -> Result<Self> {
        let effects = posterior.structure.effects.clone();
        let sizes = [posterior.transform.len() - effects.positions.len(), effects.positions.len()];
        let advice = "pool the largest of the fixed factors too";
        limits::check("top-level parameters times effects", &sizes, limits::STORED_VALUES, advice)?;
        let pattern = programs.hessian.pattern.as_ref().expect("a Hessian program has a pattern");
        let partition = Partition::new(pattern, &effects.positions);
        let size = partition.inner_pattern.factor_size();
        let advice = "cross fewer levels with each other";
        limits::check("entries in the effects' factor", &[size], limits::STORED_VALUES, advice)?;

        let top = &partition.outer;
        let effects_transform = posterior.transform.only(&effects.positions);
        let is_direct = effects_transform.bounded.is_empty() && !programs.hessian.has_arrays();
        let names = &posterior.schema().names.all;
        Ok(Self {
            programs,
            trace: if is_direct { posterior.trace(&partition) } else { None },
            transform: posterior.transform.subset(top),
            roles: posterior.structure.roles.subset(top),
            names: Names::new(top.iter().map(|&at| names[at].clone()).collect()),
            starts: starts.of(top),
            is_flat: top.iter().all(|&at| posterior.structure.flat[at]),
            effects,
            effects_transform,
            partition,
        })
    }

    /// Roughly the operations in one value of the marginal.
    pub(crate) fn value_work(&self) -> usize {
        const INNER_STEPS: usize = 3;
        INNER_STEPS * (self.programs.hessian.work() + self.partition.inner_pattern.factor_work())
    }

    /// The position of the joint density with the effects in the middle of their priors.
    pub(super) fn cold_start(&self, top: &[f64]) -> Vec<f64> {
        self.effects_transform.unconstrain(&self.starts.with_effects(top))
    }
}
