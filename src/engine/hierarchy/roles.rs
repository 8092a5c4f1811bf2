//! Divides the parameters into hyperparameters and latent ones.

use super::priors::GaussianPrior;
use crate::engine::analyze::Roles;
use crate::engine::transform::Transform;
use crate::graph::Sym;

/// More spreads than this are a regression of their own, and are latent.
const MOST_SPREADS: usize = 32;

/// For each parameter, whether it is a hyperparameter.
pub(super) fn hyperparameters(
    roles: &Roles,
    priors: &[GaussianPrior<'_>],
    transform: &Transform,
) -> Vec<bool> {
    let mut is_effect = vec![false; transform.len()];
    priors.iter().for_each(|prior| is_effect[prior.span.clone()].fill(true));

    let mut found: Vec<usize> =
        (0..transform.len()).filter(|&at| roles.spreads[at] && !is_effect[at]).collect();
    if found.len() > MOST_SPREADS {
        found.clear();
    }
    found.extend(&roles.scales);
    for prior in priors {
        let nodes = prior.mean.graph().walk(&[prior.mean, prior.root_precision], Sym::has_param);
        // No slope is known through an array, or through a sum of steps.
        let is_opaque = |leaf: &Sym<'_>| {
            leaf.as_params().is_none_or(|span| transform.shared_bounds(span).is_none())
        };
        let leaves = nodes.into_iter().filter(|node| node.as_slots().is_some());
        found.extend(leaves.filter(is_opaque).flat_map(Sym::params));
        let in_mean = prior.mean.params();
        let in_precision = prior.root_precision.params().into_iter();
        found.extend(in_precision.filter(|at| in_mean.binary_search(at).is_err()));
        // What ties one effect to another, as a correlation does, shapes their joint prior.
        for (leaf, slope) in prior.mean.gradient() {
            if leaf.as_params().is_some_and(|span| is_effect[span.start]) {
                found.extend(slope.params().into_iter().filter(|&at| !is_effect[at]));
            }
        }
    }
    let mut is_hyper = vec![false; transform.len()];
    found.into_iter().for_each(|at| is_hyper[at] = true);
    // What a hyperparameter's prior reads is one too. A prior comes after those that it reads.
    for prior in priors.iter().rev() {
        if is_hyper[prior.span.clone()].contains(&true) {
            let read = [prior.mean.params(), prior.root_precision.params()].concat();
            read.into_iter().for_each(|at| is_hyper[at] = true);
        }
    }
    is_hyper
}
