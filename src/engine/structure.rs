//! What the parameters do in a model, as far as inference needs to know.

use rustc_hash::FxHashSet;

use super::Schema;
use super::statement::Statement;
use crate::dist::{Effect, Family, flat};
use crate::expr::Token;
use crate::graph::{Op, Range, Sym, View};
use crate::model::{Line, Shape};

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
    pub(crate) pooled: Vec<Pooled>,
    /// The other lines that a sampler may write as `shift + stretch * z`.
    pub(crate) stretched: Vec<usize>,
    /// For each parameter, whether its prior is flat.
    pub(crate) flat: Vec<bool>,
}

/// Unbounded parameters that share a location-scale prior with an estimated scale.
#[derive(Clone, Debug)]
pub(crate) struct Pooled {
    pub(crate) span: std::ops::Range<usize>,
    /// The parameter that is the prior's location; if there is none, that is `fixed_shift`.
    pub(crate) shift: Option<usize>,
    pub(crate) fixed_shift: f64,
    pub(crate) stretch: usize,
    /// If the model has `z * stretch`, and the block is the `z`: the fixed scale of their prior.
    pub(crate) own_scale: Option<f64>,
}

impl Pooled {
    /// `taken` marks the parameters that are themselves moved, and so cannot be relied on.
    fn of(schema: &Schema, prior: &Statement<'_, '_>, taken: &[bool]) -> Option<Self> {
        let (span, arg) = (schema.span(prior.line), |effect| {
            prior.family.position_of(effect).map(|k| prior.args[k])
        });
        let plain = |arg: Sym<'_>| {
            arg.as_params().map(|at| at.start).filter(|&at| !arg.varies() && !taken[at])
        };
        let (shift, stretch) = (arg(Effect::Shift)?, plain(arg(Effect::Stretch)?)?);
        let usable = (shift.as_const().is_some() || plain(shift).is_some())
            && schema.frozen.support[span.clone()].iter().all(|&range| range == Range::ALL);
        usable.then(|| Self {
            span,
            shift: plain(shift),
            fixed_shift: shift.as_const().unwrap_or(0.0),
            stretch,
            own_scale: None,
        })
    }

    /// The block of a prior that is centred on 0, if the model multiplies it by one positive parameter.
    fn of_product(
        schema: &Schema,
        prior: &Statement<'_, '_>,
        products: &[[Sym<'_>; 2]],
        taken: &[bool],
    ) -> Option<Self> {
        let (span, support) = (schema.span(prior.line), &schema.frozen.support);
        let mut scales = products
            .iter()
            .filter(|[effect, _]| effect.params().contains(&span.start))
            .map(|[_, scale]| *scale);
        let scale =
            scales.next().filter(|&first| !first.varies() && scales.all(|other| other == first))?;
        let (stretch, own_scale) = (
            scale.as_params()?.start,
            prior.args[prior.family.position_of(Effect::Stretch)?].as_const()?,
        );
        let free = span.clone().all(|at| {
            support[at] == Range::ALL
                && !schema.frozen.ordered.iter().any(|chain| chain.contains(&at))
        });
        (free && !taken[stretch] && support[stretch].lo >= 0.0).then_some(Self {
            span,
            shift: None,
            fixed_shift: 0.0,
            stretch,
            own_scale: Some(own_scale),
        })
    }
}

impl Structure {
    pub(super) fn of(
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
                match Pooled::of(schema, prior, &taken) {
                    Some(block) => pooled.push(block),
                    None => stretched.push(prior.line.handle.line),
                }
                taken[span.clone()].fill(true);
            }
            centred[span.clone()].fill(
                vector && family.position_of(Effect::Shift).is_some_and(|k| prior.args[k].is(0.0)),
            );
            flat[span].fill(family.is(&flat::FAMILY));
        }
        if centred.contains(&true) {
            let args = statements.iter().flat_map(|statement| &statement.args);
            let products: Vec<_> = args.flat_map(|&arg| multipliers(arg, &centred)).collect();
            scales.extend(products.iter().flat_map(|[_, scale]| scale.params()));
            let standard = priors.iter().filter(|prior| centred[schema.span(prior.line).start]);
            pooled.extend(
                standard.filter_map(|prior| Pooled::of_product(schema, prior, &products, &taken)),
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

fn is_spread(family: &Family, position: usize) -> bool {
    matches!(family.arg(position).effect, Effect::Stretch | Effect::Spread)
}

/// Whether `shift + stretch * z` has the parameter's support, and means the same wherever it is used.
fn can_stretch(schema: &Schema, prior: &Statement<'_, '_>) -> bool {
    let (span, arg) =
        (schema.span(prior.line), |effect| prior.family.position_of(effect).map(|k| prior.args[k]));
    let unshifted = arg(Effect::Shift).is_none_or(|shift| shift.is(0.0));
    let kept = |&range: &Range| range == Range::ALL || (unshifted && range == Range::POSITIVE);
    let by_own_column = |token: &Token| match (token, prior.line.shape()) {
        (Token::Index(_, column), Some(Shape::Group(own))) if **column == **own => true,
        _ => token.handle() != Some(prior.line.handle),
    };
    arg(Effect::Stretch).is_some_and(Sym::has_param)
        && schema.frozen.support[span.clone()].iter().all(kept)
        && !schema.frozen.ordered.iter().flatten().any(|at| span.contains(at))
        && (!prior.args.iter().any(|arg| arg.varies())
            || schema.spec().lines.iter().flat_map(Line::tokens).all(by_own_column))
}

/// The two factors of each `z[g] * scale`, where `z` has a `centred` prior.
fn multipliers<'g>(arg: Sym<'g>, centred: &[bool]) -> Vec<[Sym<'g>; 2]> {
    let mut products = Vec::new();
    // The nodes that are linear in centred effects, with no other parameter.
    let mut effects = FxHashSet::default();
    for node in arg.graph().walk(&[arg], Sym::has_param) {
        let is_effect = match node.view() {
            View::Op(Op::Add | Op::Sub, [a, b, _]) => effects.contains(&a) && effects.contains(&b),
            View::Op(Op::Mul, [a, b, _]) => [(a, b), (b, a)].into_iter().any(|(effect, factor)| {
                let is_scale =
                    !factor.varies() || (!factor.has_column() && factor.range().lo >= 0.0);
                if effects.contains(&effect)
                    && factor.has_param()
                    && is_scale
                    && effect.params().len() > 1
                {
                    products.push([effect, factor]);
                }
                effects.contains(&effect) && !factor.has_param()
            }),
            _ => node.as_params().is_some_and(|at| centred[at.start]),
        };
        effects.extend(is_effect.then_some(node));
    }
    products
}
