//! Takes away the walls that a prior's limits make where they depend on parameters or on columns.
//!
//! In `lo ~ dunif(0, hi)` the parameter keeps its fixed support, but comes to stand for how far `lo`
//! lies between its limits. The Jacobian is added, so this is for samplers alone.
//!
//! In an ordered vector with an upper bound, each entry is likewise the upper limit of the one before.

use std::ops::Range;

use super::lower::{Statement, Store};
use super::schema::Schema;
use super::term::Term;
use super::transform::Transform;
use crate::graph::{Array, ArrayPlan, ArrayState, Copies, Interval, Order, Sym};

/// One line of parameters whose limits are transformed away.
struct Limited<'g> {
    span: Range<usize>,
    support: Interval,
    form: Form<'g>,
}

enum Form<'g> {
    /// The lower and upper limits.
    Between([End<'g>; 2]),
    /// The values of an ordered vector.
    Ordered(Array<'g>),
}

#[derive(Clone, Copy)]
enum End<'g> {
    Shared(Sym<'g>),
    ByEntry(Array<'g>),
}

#[derive(Default)]
pub(super) struct Limits<'g> {
    /// Each comes after those that its limits depend on.
    lines: Vec<Limited<'g>>,
    /// The model's arrays in the parameters that stand for its own, if any array reads one.
    arrays: Option<Copies>,
}

/// Turns the parameters that stand for others into those others.
pub(crate) struct NaturalValues {
    plan: ArrayPlan,
    /// The positions of each line, and the first slot of its values.
    lines: Vec<(Range<usize>, usize)>,
}

impl<'g> Limits<'g> {
    /// Finds the limits, and rewrites the `terms`, of which there is one for each statement, and the
    /// `transform`.
    pub(super) fn remove(
        schema: &Schema,
        statements: &[Statement<'g, '_>],
        terms: &mut [Term<'g>],
        transform: &mut Transform,
        store: &Store<'g>,
    ) -> (Self, Option<NaturalValues>) {
        let graph = terms[0].density.graph();
        let mut limits = Self::default();
        let mut jacobians = vec![graph.constant(0.0); terms.len()];
        let mut values = Vec::new();
        let arrays = graph.array_slots();
        let read_by_arrays = graph.read_by_arrays(&arrays);
        for (prior, jacobian) in statements.iter().zip(&mut jacobians) {
            if prior.line.is_outcome() {
                continue;
            }
            let span = schema.span(prior.line);
            let ends = prior.family.support(prior.variate, &prior.args);
            let are_fixed = ends.iter().all(|end| end.as_const().is_some());
            let is_capped = are_fixed && is_capped_chain(&span, transform);
            let is_limited = !are_fixed && transform.shared_bounds(span.clone()).is_some();
            if !(is_capped || is_limited)
                || !is_replaceable(&span, prior, statements, terms, &read_by_arrays)
            {
                continue;
            }
            let support = transform.support[span.start];
            if is_capped {
                let raw = span.clone().map(|at| graph.param(at, schema.design.support[at]));
                let (naturals, ln_jacobian) = in_order(raw.collect(), support);
                let array = graph.stack(&naturals);
                *jacobian = ln_jacobian / span.len() as f64;
                values.push((span.clone(), array.slots()));
                limits.lines.push(Limited { span, support, form: Form::Ordered(array) });
                continue;
            }
            let over_entries = |node: Sym<'g>| graph.map(&[node], prior.rows, &store.columns)[0];
            let ends = ends.map(|end| match limits.substitute(end) {
                end if end.varies() => End::ByEntry(over_entries(end)),
                end => End::Shared(end),
            });
            let limited = Limited { span, support, form: Form::Between(ends) };
            let natural = limited.natural(prior.variate);
            *jacobian = natural.derivative(prior.variate).abs().ln();
            let array =
                if natural.varies() { over_entries(natural) } else { graph.stack(&[natural]) };
            values.push((limited.span.clone(), array.slots()));
            limits.lines.push(limited);
        }
        if !limits.lines.is_empty()
            && read_by_arrays.into_iter().flatten().any(|slot| limits.contains(slot))
        {
            limits.arrays = Some(graph.copy_arrays(arrays, |leaf| limits.natural(leaf)));
        }
        for (term, jacobian) in terms.iter_mut().zip(jacobians) {
            term.density = limits.substitute(term.density) + jacobian;
        }
        let chains = transform.ordered.iter().filter(|chain| !limits.contains(chain[0]));
        *transform = Transform::new(transform.support.clone(), chains.cloned().collect());
        let slots: Vec<_> = values.iter().map(|(_, slots)| slots.clone()).collect();
        let lines = values.into_iter().map(|(span, slots)| (span, slots.start)).collect();
        let plan = ArrayPlan::of_slots(graph, &slots, Order::Value);
        (limits, plan.map(|plan| NaturalValues { plan, lines }))
    }

    /// `node`, which is in the model's own parameters, in those that stand for them.
    pub(super) fn substitute(&self, node: Sym<'g>) -> Sym<'g> {
        if self.lines.is_empty() {
            return node;
        }
        node.substitute_slots(|leaf| {
            self.natural(leaf).or_else(|| self.arrays.as_ref()?.read(leaf))
        })
    }

    fn natural(&self, leaf: Sym<'g>) -> Option<Sym<'g>> {
        Some(self.holding(leaf.as_params()?.start)?.natural(leaf))
    }

    pub(super) fn contains(&self, at: usize) -> bool {
        self.holding(at).is_some()
    }

    fn holding(&self, at: usize) -> Option<&Limited<'g>> {
        self.lines.iter().find(|limited| limited.span.contains(&at))
    }
}

/// Whether the parameters at `span` are ordered below one bound, which a sum of steps could pass.
fn is_capped_chain(span: &Range<usize>, transform: &Transform) -> bool {
    let supports = &transform.support[span.clone()];
    transform.ordered.iter().any(|chain| chain.iter().copied().eq(span.clone()))
        && supports.iter().all(|&own| own == supports[0] && own.hi.is_finite())
}

/// The rising values that these parameters in `support` stand for, and the log Jacobian.
fn in_order(mut values: Vec<Sym<'_>>, support: Interval) -> (Vec<Sym<'_>>, Sym<'_>) {
    let mut ln_jacobian = values[0].constant(0.0);
    for k in (1..values.len()).rev() {
        let raw = values[k - 1];
        values[k - 1] = between(raw, support, raw.constant(support.lo), values[k]);
        ln_jacobian = ln_jacobian + values[k - 1].derivative(raw).ln();
    }
    (values, ln_jacobian)
}

/// Whether every use of the parameters at `span` can be rewritten alike.
fn is_replaceable<'g>(
    span: &Range<usize>,
    prior: &Statement<'g, '_>,
    statements: &[Statement<'g, '_>],
    terms: &[Term<'g>],
    read_by_arrays: &[Range<usize>],
) -> bool {
    let graph = prior.variate.graph();
    let ends = |own: &Statement<'g, '_>| own.family.support(own.variate, &own.args);
    let leaves = |roots: &[Sym<'g>]| {
        graph.walk(roots, Sym::has_param).into_iter().filter(|node| node.as_slots().is_some())
    };
    let reads_span = |node: Sym<'g>| node.params().iter().any(|at| span.contains(at));
    let is_inside_or_outside = |read: Range<usize>| {
        (span.start <= read.start && read.end <= span.end)
            || read.end <= span.start
            || span.end <= read.start
    };
    let densities: Vec<Sym<'g>> = terms.iter().map(|term| term.density).collect();
    let mut reads =
        leaves(&densities).filter_map(Sym::as_slots).chain(read_by_arrays.iter().cloned());
    // Limits are settled before arrays are copied, so one that is an array would read the stand-in.
    let limits: Vec<Sym<'g>> =
        statements.iter().filter(|own| !own.line.is_outcome()).flat_map(ends).collect();
    prior.rows == span.len()
        && !ends(prior).into_iter().any(reads_span)
        && reads.all(is_inside_or_outside)
        && !leaves(&limits).filter(|leaf| leaf.as_params().is_none()).any(reads_span)
}

impl<'g> Limited<'g> {
    /// The value that `raw`, which is or looks up one of these parameters, stands for.
    fn natural(&self, raw: Sym<'g>) -> Sym<'g> {
        let first = raw.as_slots().map_or(0, |slots| slots.start - self.span.start);
        let entry = raw.args().next().unwrap_or(raw.constant(0.0)) + first as f64;
        match self.form {
            Form::Ordered(values) => values.lookup(entry),
            Form::Between(ends) => {
                let [lo, hi] = ends.map(|end| match end {
                    End::Shared(end) => end,
                    End::ByEntry(ends) => ends.lookup(entry),
                });
                between(raw, self.support, lo, hi)
            }
        }
    }
}

/// The value between `lo` and `hi` that `raw`, which lies in `support`, stands for.
fn between<'g>(raw: Sym<'g>, support: Interval, mut lo: Sym<'g>, mut hi: Sym<'g>) -> Sym<'g> {
    let Interval { lo: least, hi: greatest } = support;
    if lo.range().lo < least {
        lo = lo.max(raw.constant(least));
    }
    if hi.range().hi > greatest {
        hi = hi.min(raw.constant(greatest));
    }
    if least.is_finite() && greatest.is_finite() {
        return lo + (hi - lo) * ((raw - least) / (greatest - least));
    }
    let step = if least.is_finite() {
        raw - least
    } else if greatest.is_finite() {
        greatest - raw
    } else {
        raw.exp()
    };
    if hi.is(f64::INFINITY) {
        lo + step
    } else if lo.is(f64::NEG_INFINITY) {
        hi - step
    } else {
        lo + (hi - lo) * step.ln().inv_logit()
    }
}

impl NaturalValues {
    pub(crate) fn state(&self) -> ArrayState<'_> {
        self.plan.state()
    }

    pub(crate) fn restore(&self, state: &mut ArrayState<'_>, params: &mut [f64]) {
        let slots = state.forward(params);
        for (span, first) in &self.lines {
            params[span.clone()].copy_from_slice(&slots[*first..][..span.len()]);
        }
    }
}
