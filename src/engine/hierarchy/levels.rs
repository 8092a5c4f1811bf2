//! Divides a model into levels, each of which is about Gaussian given those above it.

use super::level::{Level, LevelBuilder};
use super::multipliers;
use super::priors::GaussianPrior;
use super::roles::hyperparameters;
use crate::engine::analyze::Roles;
use crate::engine::limits::Limits;
use crate::engine::lower::{Statement, Store};
use crate::engine::transform::Transform;
use crate::graph::{Interval, Sym};

pub(crate) struct Hierarchy {
    /// All but the hyperparameters.
    pub(crate) effects: Level,
    /// The hyperparameters that are pooled in their turn, as in `tau[k] ~ dlnorm(m, s)`.
    pub(crate) pooled_scales: Option<Level>,
    /// For each statement, whether it has rows among the `effects`.
    pub(in crate::engine) has_rows: Vec<bool>,
}

impl Hierarchy {
    /// There is none unless some parameters are latent, and some are not.
    pub(in crate::engine) fn new<'g>(
        statements: &[Statement<'g, '_>],
        limits: &Limits<'g>,
        roles: &Roles,
        transform: &Transform,
        store: &mut Store<'g>,
    ) -> Option<Self> {
        let coordinates = statements[0].variate.graph().runtime_constants(transform.len());
        let gaussian = |prior| GaussianPrior::of(prior, limits, transform, coordinates);
        let mut priors: Vec<GaussianPrior<'g>> = statements.iter().filter_map(gaussian).collect();
        priors.retain(|prior| !reads_itself_through_an_array(prior));
        let is_hyper = hyperparameters(roles, &priors, transform);
        if !is_hyper.contains(&true) || !is_hyper.contains(&false) {
            return None;
        }
        let (of_scales, of_effects): (Vec<_>, Vec<_>) =
            priors.into_iter().partition(|prior| is_hyper[prior.span.clone()].contains(&true));

        let is_latent: Vec<bool> = is_hyper.iter().map(|is_hyper| !is_hyper).collect();
        let is_free =
            |at: usize| is_latent[at] && transform.shared_bounds(at..at + 1) == Some(Interval::ALL);
        let mut effects = LevelBuilder::new(&is_latent, transform, coordinates);
        of_effects.iter().for_each(|prior| effects.add_prior(prior, store));
        for outcome in statements.iter().filter(|each| each.line.is_outcome()) {
            let args: Vec<_> = outcome.args.iter().map(|&arg| limits.substitute(arg)).collect();
            let sd = multipliers::shared_sd(outcome).map(|sd| limits.substitute(sd));
            let sd = sd.filter(|sd| sd.params().into_iter().all(|at| is_hyper[at]));
            let blocks = multipliers::blocks(&args, outcome.rows, &is_hyper, is_free, store);
            effects.add_outcome(sd, blocks);
        }

        let has_rows =
            |each: &Statement<'g, '_>| of_effects.iter().any(|prior| prior.variate == each.variate);
        let mut hierarchy = Self {
            effects: effects.finish(),
            pooled_scales: None,
            has_rows: statements.iter().map(has_rows).collect(),
        };

        // What sets the spread of a pooled scale stays above it.
        let above: Vec<usize> =
            of_scales.iter().flat_map(|prior| prior.root_precision.params()).collect();
        let mut pooled = of_scales;
        pooled.retain(|prior| prior.span.clone().all(|at| is_hyper[at] && !above.contains(&at)));
        if !pooled.is_empty() {
            let mut is_pooled = vec![false; transform.len()];
            pooled.iter().for_each(|prior| is_pooled[prior.span.clone()].fill(true));
            let mut scales = LevelBuilder::new(&is_pooled, transform, coordinates);
            pooled.iter().for_each(|prior| scales.add_prior(prior, store));
            hierarchy.pooled_scales = Some(scales.finish());
        }
        Some(hierarchy)
    }
}

/// Whether the prior depends on its own effects in a way that has no slopes on the graph.
fn reads_itself_through_an_array(prior: &GaussianPrior<'_>) -> bool {
    let nodes = prior.mean.graph().walk(&[prior.mean, prior.root_precision], Sym::has_param);
    let mut arrays =
        nodes.into_iter().filter(|node| node.as_slots().is_some() && node.as_params().is_none());
    arrays.any(|array| array.params().iter().any(|at| prior.span.contains(at)))
}
