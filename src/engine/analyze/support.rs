//! A parameter's support: its prior's, cut to the domain of any argument that it fills.

use std::ops;

use crate::dist::{ArgRole, custom, flat, ordered_logit};
use crate::engine::lower::{Generate, Lowering};
use crate::engine::schema::Schema;
use crate::error::{Result, err, list};
use crate::expr::number;
use crate::graph::{DrawTape, Graph, Interval, Op, Points, Sym, View};

/// The support of each parameter, and the chains of cutpoints.
pub(in crate::engine) fn find(
    lowering: &mut Lowering<'_, '_>,
) -> Result<(Vec<Interval>, Vec<Vec<usize>>)> {
    let (schema, spec) = (lowering.schema, lowering.schema.spec());
    let (mut cuts, mut ordered) = (vec![Interval::ALL; schema.len()], Vec::<Vec<usize>>::new());
    let mut priors = Vec::new();
    for line in spec.order.iter().map(|&at| &spec.lines[at]) {
        let Some(dist) = line.dist() else {
            // Even a definition that no outcome uses must have its statistics fixed.
            lowering.value(line)?;
            continue;
        };
        let args = lowering.args(line)?;
        for (k, &arg) in args.iter().enumerate() {
            cut(arg, dist.family.arg(k).domain.range(), &mut cuts);
        }
        if dist.family.is(&ordered_logit::FAMILY) {
            ordered.extend(
                args[1..]
                    .iter()
                    .map(|cutpoint| cutpoint.as_param())
                    .collect::<Option<Vec<_>>>()
                    .filter(|chain| !ordered.contains(chain)),
            );
        }
        priors.extend(line.shape().map(|_| (line, dist.family, args)));
    }
    let mut seen = vec![false; schema.len()];
    if let Some(&at) = ordered.iter().flatten().find(|&&at| std::mem::replace(&mut seen[at], true))
    {
        let name = &schema.names.all[at];
        return Err(err!(
            Model,
            "`{name}` is a cutpoint twice; lists of cutpoints must be the same or share none"
        )
        .naming([name]));
    }

    let mut support = cuts.clone();
    for (line, family, args) in priors {
        // An end that is itself estimated can be no further out than its own support.
        let reach = |end: Sym<'_>| {
            end.as_params()
                .and_then(|at| support[at].iter().copied().reduce(Interval::hull))
                .unwrap_or(end.range())
        };
        let [lo, hi] = family.support(lowering.graph.constant(0.0), &args).map(reach);
        let own = Interval::new(lo.lo, hi.hi);
        for at in schema.span(line) {
            let (name, range) = (&schema.names.all[at], own.meet(cuts[at]));
            support[at] = range;
            let ends = |range: Interval| format!("{} to {}", number(range.lo), number(range.hi));
            if own.lo >= own.hi {
                return Err(err!(
                    Model,
                    "the prior of `{name}` runs from {}, which is empty",
                    ends(own)
                )
                .naming([name]));
            }
            if range.lo >= range.hi {
                let error = err!(
                    Model,
                    "the prior of `{name}` runs from {}, but its use in the model needs {}",
                    ends(own),
                    ends(cuts[at])
                );
                return Err(error.naming([name]));
            }
            // The mass that a cut removes must not depend on other parameters. It does not if the
            // prior is cut at its centre and only stretched.
            let centre = family.arg_with(ArgRole::Location, &args);
            let halved = centre.is_some_and(|centre| {
                [range.lo, range.hi].iter().all(|&end| end.is_infinite() || centre.is(end))
            });
            let normalised =
                range == own || halved || family.is(&flat::FAMILY) || family.is(&custom::FAMILY);
            // With no data, a prior may seem to reach further than it does.
            if !normalised && lowering.data.is_some() && args.iter().any(|arg| arg.has_param()) {
                let estimated = list(&schema.names.pick(args.iter().flat_map(|arg| arg.params())));
                let error = err!(
                    Model,
                    "`{name}` must lie from {}, which cuts off a share of its prior that depends on {estimated}; give it a prior that stays in that range, or put the prior on its log or logit",
                    ends(range)
                );
                return Err(error.naming([name]));
            }
        }
    }
    Ok((support, ordered))
}

/// The ends of a prior that are themselves estimated, as in `low ~ dunif(0, high)`.
#[derive(Debug)]
pub(in crate::engine) struct MovingEnds {
    span: ops::Range<usize>,
    ends: DrawTape,
}

impl MovingEnds {
    /// Those that are the same for every entry of their line, and so need no data.
    pub(in crate::engine) fn all(schema: &Schema) -> Vec<Self> {
        let graph = Graph::new();
        let mut lowering = Lowering::unbound(&graph, schema, Generate::default());
        let moving = schema.spec().params().filter_map(|line| {
            let ends = line.dist()?.family.support(graph.constant(0.0), &lowering.args(line).ok()?);
            (ends.iter().any(|end| end.has_param()) && !ends.iter().any(|end| end.varies()))
                .then(|| Self { span: schema.span(line), ends: DrawTape::compile(&graph, &ends) })
        });
        moving.collect()
    }

    pub(in crate::engine) fn surround(&self, point: &[f64]) -> bool {
        let (tape, points, mut ends) = (&self.ends, Points::one(point), [0.0; 2]);
        tape.run(&mut tape.scratch(), points, &tape.hoist(points), (&[], 0), &[], &mut ends);
        point[self.span.clone()].iter().all(|&x| ends[0] < x && x < ends[1])
    }
}

/// Cuts the support of the parameter, if any, of which `arg` is a non-negative multiple or root.
fn cut(mut arg: Sym<'_>, mut domain: Interval, support: &mut [Interval]) {
    let mut greatest = 1.0;
    while let View::Op(op @ (Op::Mul | Op::Sqrt), [a, b, _]) = arg.view() {
        if op == Op::Sqrt {
            return cut(a, Interval::POSITIVE, support);
        }
        let (factor, rest) = if a.has_param() { (b, a) } else { (a, b) };
        if factor.has_param() || factor.range().lo < 0.0 || factor.range().hi == 0.0 {
            return;
        }
        (arg, greatest) = (rest, greatest * factor.range().hi);
    }
    // The entries of a vector meet different rows, so the greatest factor binds only a scalar.
    if greatest != 1.0 {
        domain.hi = if greatest.is_finite() && !arg.varies() {
            domain.hi / greatest
        } else {
            f64::INFINITY
        };
    }
    for range in arg.as_params().map_or(&mut [][..], |at| &mut support[at]) {
        *range = range.meet(domain);
    }
}
