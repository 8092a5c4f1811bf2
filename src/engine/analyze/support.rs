//! A parameter's support: its prior's, cut to the domain of any argument that it fills.
//!
//! The range of a node is an estimate from outside. Here it may prove a sign or widen a support,
//! but every bound that narrows one comes from the rows themselves.

use crate::dist::{ArgRole, Case, flat, ordered_logit};
use crate::engine::lower::{Distribution, Lowering};
use crate::engine::schema::{EstimatedBounds, Schema};
use crate::error::{Result, err, list};
use crate::expr::number;
use crate::graph::{DrawTape, Interval, Op, Sym, View};
use crate::model::{Kind, Line};

/// The support of each parameter.
pub(in crate::engine) fn find<'g>(
    lowering: &mut Lowering<'g, '_>,
    lines: &[Distribution<'g, '_>],
) -> Result<Vec<Interval>> {
    let schema = lowering.schema;
    let mut needed = vec![Interval::ALL; schema.len()];
    for name in &schema.spec().positive {
        match schema.spec().find(name) {
            Some(line) => needed[schema.span(line)].fill(Interval::POSITIVE),
            None => needed[schema.names.find(name)?] = Interval::POSITIVE,
        }
    }
    for line in lines {
        for Case { test, family, args } in line.family.cases(line.ends[0], &line.args) {
            // A test that holds a parameter is refused with its statement.
            for (k, &arg) in args.iter().enumerate().filter(|_| !test.has_param()) {
                cut(lowering, arg, test.truth(), family.arg(k).domain.range(), &mut needed);
            }
        }
    }
    let mut support = needed.clone();
    for prior in lines.iter().filter(|line| !line.line.is_outcome()) {
        let own = own_support(prior, &support);
        for at in schema.span(prior.line) {
            let name = &schema.names.all[at];
            support[at] = own.meet(needed[at]);
            check_not_empty(name, own, needed[at])?;
            // With no data, a prior may seem to reach further than it does.
            if support[at] != own && lowering.has_data() && !can_cut(prior, support[at]) {
                let estimated = prior.args.iter().flat_map(|arg| arg.params());
                let error = err!(
                    Model,
                    "`{name}` must lie from {}, which cuts off a share of its prior that depends \
                     on {}; give it a prior that stays in that range, or put the prior on its log \
                     or logit",
                    ends(support[at]),
                    list(&schema.names.pick(estimated))
                );
                return Err(error.naming([name]));
            }
        }
    }
    Ok(support)
}

/// Whether cutting `prior` to `range` removes a share of it that no parameter changes.
pub(super) fn can_cut(prior: &Distribution<'_, '_>, range: Interval) -> bool {
    // A prior that is cut at its centre loses half, however it is stretched.
    let halved = prior.family.arg_with(ArgRole::Location, &prior.args).is_some_and(|centre| {
        [range.lo, range.hi].iter().all(|&end| end.is_infinite() || centre.is(end))
    });
    halved
        || prior.family.is(&flat::FAMILY)
        || prior.family.has_custom()
        || !prior.args.iter().any(|arg| arg.has_param())
}

/// Where `prior` has density. An end that is estimated is no further out than its own `support`.
fn own_support(prior: &Distribution<'_, '_>, support: &[Interval]) -> Interval {
    let reach = |end: Sym<'_>| {
        let estimated = end.as_params().map(|at| &support[at]);
        estimated.and_then(|own| own.iter().copied().reduce(Interval::hull)).unwrap_or(end.range())
    };
    let [lo, hi] = prior.ends.map(reach);
    Interval::new(lo.lo, hi.hi)
}

fn check_not_empty(name: &str, own: Interval, needed: Interval) -> Result<()> {
    let left = own.meet(needed);
    let fault = if own.lo >= own.hi {
        "which is empty".to_owned()
    } else if left.lo >= left.hi {
        format!("but its use in the model needs {}", ends(needed))
    } else {
        return Ok(());
    };
    Err(err!(Model, "the prior of `{name}` runs from {}, {fault}", ends(own)).naming([name]))
}

pub(in crate::engine) fn ends(range: Interval) -> String {
    format!("{} to {}", number(range.lo), number(range.hi))
}

/// Cuts the support of the parameter, if any, of which `arg` is a non-negative multiple or root.
/// `counted` is 1 in the rows where `arg` is used, and else 0.
fn cut<'g>(
    lowering: &mut Lowering<'g, '_>,
    mut arg: Sym<'g>,
    counted: Sym<'g>,
    mut domain: Interval,
    support: &mut [Interval],
) {
    let mut factor = counted;
    loop {
        match arg.view() {
            View::Op(Op::Sqrt, [inner, ..]) => {
                arg = inner;
                factor = counted;
                domain = Interval::POSITIVE;
            }
            View::Op(Op::Mul, [data, rest, _] | [rest, data, _]) if !data.has_param() => {
                arg = rest;
                factor = factor * data;
            }
            _ => break,
        }
    }
    let Some(params) = arg.as_params().filter(|_| domain != Interval::ALL) else { return };
    let Some(greatest) = greatest_factors(lowering, factor, arg, params.len()) else { return };
    for (range, greatest) in support[params].iter_mut().zip(greatest) {
        *range = range.meet(Interval::new(domain.lo, domain.hi / greatest));
    }
}

/// For each of the `count` parameters that `param` can be, the greatest `factor` on its rows.
/// There are none unless the factor is known, never negative, and somewhere positive.
fn greatest_factors<'g>(
    lowering: &mut Lowering<'g, '_>,
    factor: Sym<'g>,
    param: Sym<'g>,
    count: usize,
) -> Option<Vec<f64>> {
    if let Some(factor) = factor.as_const() {
        return (factor > 0.0).then(|| vec![factor; count]);
    }
    let Some(factors) = lowering.known_values(factor) else {
        return (factor.range().lo >= 0.0 && lowering.has_data()).then(|| vec![0.0; count]);
    };
    if !factors.iter().all(|&x| x >= 0.0 && x.is_finite()) || factors.iter().all(|&x| x == 0.0) {
        return None;
    }
    let mut greatest = vec![0.0_f64; count];
    match param.args().next() {
        None => greatest[0] = factors.iter().copied().fold(0.0, f64::max),
        Some(index) => {
            for (&code, &factor) in lowering.known_values(index)?.iter().zip(factors.iter()) {
                greatest[code as usize] = greatest[code as usize].max(factor);
            }
        }
    }
    Some(greatest)
}

/// The parameters of each `ordered` vector, and those that are the cutpoints of each ordered outcome.
pub(in crate::engine) fn cutpoints(
    schema: &Schema,
    lines: &[Distribution<'_, '_>],
) -> Result<Vec<Vec<usize>>> {
    let is_ordered =
        |line: &&Line| line.declared.ty.as_ref().is_some_and(|ty| ty.kind == Kind::Ordered);
    let mut chains: Vec<Vec<usize>> =
        schema.spec().params().filter(is_ordered).map(|line| schema.span(line).collect()).collect();
    let families = lines.iter().flat_map(|line| line.family.innermost(&line.args));
    for (_, args) in families.filter(|(family, _)| family.is(&ordered_logit::FAMILY)) {
        let chain: Option<Vec<usize>> = args[1..].iter().map(|cut| cut.as_param()).collect();
        chains.extend(chain.filter(|chain| !chains.contains(chain)));
    }
    let mut seen = vec![false; schema.len()];
    for &at in chains.iter().flatten() {
        if std::mem::replace(&mut seen[at], true) {
            let name = &schema.names.all[at];
            let error = err!(
                Model,
                "`{name}` is a cutpoint twice; lists of cutpoints must be the same or share none"
            );
            return Err(error.naming([name]));
        }
    }
    Ok(chains)
}

/// The estimated ends of priors that are the same for every entry, and so need no data.
pub(in crate::engine) fn estimated_bounds(
    schema: &Schema,
    lines: &[Distribution<'_, '_>],
) -> Vec<EstimatedBounds> {
    let is_estimated = |prior: &&Distribution<'_, '_>| {
        !prior.line.is_outcome()
            && prior.ends.iter().any(|end| end.has_param())
            && !prior.ends.iter().any(|end| end.varies())
    };
    let bounds = |prior: &Distribution<'_, '_>| EstimatedBounds {
        span: schema.span(prior.line),
        ends: DrawTape::compile(prior.ends[0].graph(), &prior.ends),
    };
    lines.iter().filter(is_estimated).map(bounds).collect()
}
