//! What the parameters do in a model, as far as inference needs to know.

use std::sync::Arc;

use super::effects::{EffectBlock, can_stretch, multipliers};
use crate::dist::{ArgRole, Family, flat};
use crate::engine::lower::Statement;
use crate::engine::schema::Schema;
use crate::graph::{Op, Sym, View};
use crate::model::Shape;

#[derive(Clone, Debug)]
pub(crate) struct Structure {
    /// For each parameter, whether all it does to the outcomes is to set their spread.
    pub(crate) spreads: Vec<bool>,
    /// The scalar parameters that act on a column inside a curved function, as a period does.
    pub(crate) nonlinear: Vec<usize>,
    /// The parameters that are estimated scales of other parameters.
    pub(crate) scales: Vec<usize>,
    /// Whether the log density is provably concave while the spreads and scales are held fixed.
    pub(crate) concave: bool,
    /// The blocks whose shift and stretch are plain parameters or numbers.
    pub(crate) pooled: Vec<EffectBlock>,
    /// The other lines that a sampler may write as `shift + stretch * z`.
    pub(crate) stretched: Vec<usize>,
    /// For each parameter, whether its prior is flat.
    pub(crate) flat: Vec<bool>,
}

impl Structure {
    pub(in crate::engine) fn of(
        schema: &Schema,
        statements: &[Statement<'_, '_>],
        densities: &[Sym<'_>],
    ) -> Self {
        let n = schema.len();
        let (mut spreads, mut locations, mut centred, mut flat) =
            (vec![false; n], vec![false; n], vec![false; n], vec![false; n]);
        let (outcomes, priors): (Vec<_>, Vec<_>) =
            statements.iter().partition(|statement| statement.line.is_outcome());
        for outcome in &outcomes {
            for (k, arg) in outcome.args.iter().enumerate() {
                let marks =
                    if is_spread(outcome.family, k) { &mut spreads } else { &mut locations };
                arg.params().into_iter().for_each(|at| marks[at] = true);
            }
        }
        let (mut scales, mut pooled, mut stretched, mut taken) =
            (Vec::new(), Vec::new(), Vec::new(), vec![false; n]);
        for prior in &priors {
            let (family, span, vector) =
                (prior.family, schema.span(prior.line), prior.line.shape() != Some(&Shape::Scalar));
            // Where one argument does everything, as a rate does, it sets the spread too.
            let all = vector && !(0..prior.args.len()).any(|k| is_spread(family, k));
            let args = prior.args.iter().enumerate().filter(|&(k, _)| all || is_spread(family, k));
            let estimated = args.flat_map(|(_, arg)| arg.params()).filter(|at| !span.contains(at));
            // A scalar may share the outcome's sd, as in the conjugate prior: the data pin that down.
            let before = scales.len();
            scales.extend(estimated.filter(|&at| vector || !spreads[at]));
            if scales.len() > before && can_stretch(schema, prior) {
                match EffectBlock::of(schema, prior, &taken) {
                    Some(block) => pooled.push(block),
                    None => stretched.push(prior.line.handle.line),
                }
                taken[span.clone()].fill(true);
            }
            centred[span.clone()].fill(
                vector
                    && family
                        .arg_with(ArgRole::Location, &prior.args)
                        .is_some_and(|shift| shift.is(0.0)),
            );
            flat[span].fill(family.is(&flat::FAMILY));
        }
        if centred.contains(&true) {
            let args = statements.iter().flat_map(|statement| &statement.args);
            let products: Vec<_> = args.flat_map(|&arg| multipliers(arg, &centred)).collect();
            scales.extend(products.iter().flat_map(|[_, scale]| scale.params()));
            let standard = priors.iter().filter(|prior| centred[schema.span(prior.line).start]);
            pooled.extend(
                standard
                    .filter_map(|prior| EffectBlock::of_product(schema, prior, &products, &taken)),
            );
        }
        scales.sort_unstable();
        scales.dedup();
        spreads.iter_mut().zip(locations).for_each(|(spread, location)| *spread &= !location);
        let mut free: Vec<bool> = spreads.iter().map(|spread| !spread).collect();
        scales.iter().for_each(|&at| free[at] = false);
        Self {
            concave: densities.iter().all(|density| density.is_concave(&free)),
            nonlinear: nonlinear(&outcomes),
            spreads,
            scales,
            pooled,
            stretched,
            flat,
        }
    }
}

fn nonlinear(outcomes: &[&Statement<'_, '_>]) -> Vec<usize> {
    /// Past this many, a scan of each costs more than it is likely to find.
    const MOST: usize = 12;
    let mut found = Vec::new();
    for &arg in outcomes.iter().flat_map(|outcome| &outcome.args) {
        let unlinked = arg.inside(Op::Exp).or(arg.inside(Op::InvLogit)).unwrap_or(arg);
        let is_curved =
            |node: Sym<'_>| !matches!(node.view(), View::Op(Op::Add | Op::Sub | Op::Mul, _));
        let outermost = arg.graph().walk(&[unlinked], |node| node.has_column() && !is_curved(node));
        let curved: Vec<_> =
            outermost.into_iter().filter(|&node| node.has_column() && is_curved(node)).collect();
        let inside =
            arg.graph().walk(&curved, Sym::has_param).into_iter().filter(|node| !node.varies());
        found.extend(inside.filter_map(Sym::as_params).flatten());
    }
    found.sort_unstable();
    found.dedup();
    if found.len() <= MOST { found } else { Vec::new() }
}

fn is_spread(family: &Arc<dyn Family>, position: usize) -> bool {
    matches!(family.arg(position).role, ArgRole::Scale | ArgRole::Shape)
}
