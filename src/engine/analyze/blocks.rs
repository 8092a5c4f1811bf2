//! The blocks of effects that a sampler can non-centre.

use rustc_hash::FxHashSet;

use super::effects::Effects;
use crate::dist::ArgRole;
use crate::engine::lower::Statement;
use crate::engine::schema::Schema;
use crate::expr::Token;
use crate::graph::{Interval, Op, Sym, View};
use crate::model::{Line, Shape};

/// The blocks whose shift and stretch are plain, and the other lines that can be non-centred.
pub(super) fn find(
    schema: &Schema,
    statements: &[Statement<'_, '_>],
    effects: &Effects,
) -> (Vec<EffectBlock>, Vec<usize>) {
    let mut pooled = Vec::new();
    let mut stretched = Vec::new();
    let mut taken = vec![false; schema.len()];
    let mut centred = vec![false; schema.len()];
    let mut priors: Vec<_> = statements.iter().filter(|each| !each.line.is_outcome()).collect();
    priors.retain(|prior| effects.contains(schema.span(prior.line).start));
    for prior in &priors {
        let span = schema.span(prior.line);
        if can_stretch(schema, prior) {
            match EffectBlock::of(schema, prior, &taken) {
                Some(block) => pooled.push(block),
                None => stretched.push(prior.line.handle.line),
            }
            taken[span.clone()].fill(true);
        }
        let shift = prior.family.arg_with(ArgRole::Location, &prior.args);
        centred[span].fill(shift.is_some_and(|shift| shift.is(0.0)));
    }
    priors.retain(|prior| centred[schema.span(prior.line).start]);
    if !priors.is_empty() {
        let args = statements.iter().flat_map(|statement| &statement.args);
        let products: Vec<_> = args.flat_map(|&arg| multipliers(arg, &centred)).collect();
        let of_product = |prior| EffectBlock::of_product(schema, prior, &products, &taken);
        pooled.extend(priors.into_iter().filter_map(of_product));
    }
    (pooled, stretched)
}

/// Unbounded parameters that share a location-scale prior with an estimated scale.
#[derive(Clone, Debug)]
pub(crate) struct EffectBlock {
    pub(crate) span: std::ops::Range<usize>,
    /// The parameter that is the prior's location; if there is none, that is `fixed_shift`.
    pub(crate) shift: Option<usize>,
    pub(crate) fixed_shift: f64,
    /// The prior's scale is this parameter to the `power`: an sd, a variance or a precision.
    pub(crate) stretch: usize,
    pub(crate) power: f64,
    /// If the model has `z * stretch`, and the block is the `z`: the fixed scale of their prior.
    pub(crate) own_scale: Option<f64>,
}

impl EffectBlock {
    /// `taken` marks the parameters that are themselves moved, and so cannot be relied on.
    pub(in crate::engine) fn of(
        schema: &Schema,
        prior: &Statement<'_, '_>,
        taken: &[bool],
    ) -> Option<Self> {
        let span = schema.span(prior.line);
        let arg = |effect| prior.family.arg_with(effect, &prior.args);
        let plain = |arg: Sym<'_>| arg.as_param().filter(|&at| !taken[at]);
        let (shift, (mut base, mut power)) = (arg(ArgRole::Location)?, (arg(ArgRole::Scale)?, 1.0));
        while plain(base).is_none() {
            (base, power) = match base.view() {
                View::Op(Op::Sqrt, [inner, ..]) => (inner, power / 2.0),
                View::Op(Op::Div, [one, inner, _]) if one.is(1.0) => (inner, -power),
                _ => return None,
            };
        }
        let stretch = plain(base)?;
        let usable = (shift.as_const().is_some() || plain(shift).is_some())
            && schema.design.support[span.clone()].iter().all(|&range| range == Interval::ALL);
        usable.then(|| Self {
            span,
            shift: plain(shift),
            fixed_shift: shift.as_const().unwrap_or(0.0),
            stretch,
            power,
            own_scale: None,
        })
    }

    /// The block of a prior that is centred on 0, if the model multiplies it by one positive parameter.
    pub(in crate::engine) fn of_product(
        schema: &Schema,
        prior: &Statement<'_, '_>,
        products: &[[Sym<'_>; 2]],
        taken: &[bool],
    ) -> Option<Self> {
        let (span, support) = (schema.span(prior.line), &schema.design.support);
        let mut scales = products
            .iter()
            .filter(|[effect, _]| effect.params().contains(&span.start))
            .map(|[_, scale]| *scale);
        let scale = scales.next().filter(|&first| scales.all(|other| other == first))?;
        let (stretch, own_scale) =
            (scale.as_param()?, prior.family.arg_with(ArgRole::Scale, &prior.args)?.as_const()?);
        let free =
            span.clone().all(|at| support[at] == Interval::ALL) && !schema.has_cutpoint(&span);
        (free && !taken[stretch] && support[stretch].lo >= 0.0).then_some(Self {
            span,
            shift: None,
            fixed_shift: 0.0,
            stretch,
            power: 1.0,
            own_scale: Some(own_scale),
        })
    }
}

/// Whether `shift + stretch * z` has the parameter's support, and means the same wherever it is used.
pub(in crate::engine) fn can_stretch(schema: &Schema, prior: &Statement<'_, '_>) -> bool {
    let span = schema.span(prior.line);
    let arg = |effect| prior.family.arg_with(effect, &prior.args);
    let unshifted = arg(ArgRole::Location).is_none_or(|shift| shift.is(0.0));
    let kept =
        |&range: &Interval| range == Interval::ALL || (unshifted && range == Interval::POSITIVE);
    let by_own_column = |token: &Token| match (token, prior.line.shape()) {
        (Token::Index(_, column), Some(Shape::Group(own))) if **column == **own => true,
        _ => token.handle() != Some(prior.line.handle),
    };
    arg(ArgRole::Scale).is_some_and(Sym::has_param)
        && schema.design.support[span.clone()].iter().all(kept)
        && !schema.has_cutpoint(&span)
        && (!prior.args.iter().any(|arg| arg.varies())
            || schema.spec().lines.iter().flat_map(Line::tokens).all(by_own_column))
}

/// The two factors of each `z[g] * scale`, where `z` has a `centred` prior.
pub(in crate::engine) fn multipliers<'g>(arg: Sym<'g>, centred: &[bool]) -> Vec<[Sym<'g>; 2]> {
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
