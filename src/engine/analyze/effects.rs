//! Finds the pooled effects of a model, however they are spelt.
//!
//! They are the parameters whose prior has an estimated scale; the vectors with a fixed prior that
//! an estimated factor multiplies, as in `z[g] * tau`; and latent values for each row.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::arrange::Arrange;
use crate::dist::{ArgRole, Family, flat, fraction};
use crate::engine::lower::Statement;
use crate::engine::schema::Schema;
use crate::graph::{Op, Sym, View};
use crate::model::{Origin, Shape};

#[derive(Clone, Debug, Default)]
pub(crate) struct Effects {
    /// The positions of all the effects, rising.
    pub(crate) positions: Vec<usize>,
    pub(crate) lines: Vec<EffectLine>,
}

/// The effects that one line of a model declares.
#[derive(Clone, Debug)]
pub(crate) struct EffectLine {
    pub(crate) span: Range<usize>,
    /// The parameters that set how far these effects spread.
    pub(crate) scales: Vec<usize>,
}

impl Effects {
    /// `spreads` marks the parameters that only set the spread of an outcome.
    pub(super) fn of(schema: &Schema, statements: &[Statement<'_, '_>], spreads: &[bool]) -> Self {
        let priors = statements.iter().filter(|statement| !statement.line.is_outcome());
        let is_vector = |prior: &Statement<'_, '_>| prior.line.shape() != Some(&Shape::Scalar);
        let mut lines = Vec::new();
        let mut fixed = Vec::new();
        let mut processes = Vec::new();
        for prior in priors {
            let span = schema.span(prior.line);
            let mut scales = estimated_scales(prior, is_vector(prior));
            // A scalar may share the outcome's sd, as in the conjugate prior: the data pin that down.
            scales.retain(|&at| !span.contains(&at) && (is_vector(prior) || !spreads[at]));
            let is_unseen =
                matches!(prior.line.declared.origin, Origin::Noise | Origin::Imputed(_));
            if scales.is_empty() && matches!(prior.line.declared.origin, Origin::Noise) {
                processes.push(span.clone());
                fixed.push(span);
            } else if !scales.is_empty() || is_unseen {
                lines.push(EffectLine { span, scales });
            } else if is_vector(prior) && could_be_effects(schema, prior) {
                fixed.push(span);
            }
        }
        let args: Vec<Sym<'_>> = statements.iter().flat_map(|each| each.args.clone()).collect();
        let multiplied = multiplied(&args, &fixed);
        fixed.retain(|span| multiplied.iter().all(|line| line.span != *span));
        lines.extend(multiplied);
        let latent = fixed
            .into_iter()
            .filter(|span| processes.contains(span) || is_latent(span, statements));
        lines.extend(latent.map(|span| EffectLine { span, scales: Vec::new() }));

        // What is drawn about an effect has an estimated spread too, through that effect.
        for prior in statements.iter().filter(|statement| !statement.line.is_outcome()) {
            let span = schema.span(prior.line);
            let is_effect = |at: usize| lines.iter().any(|line| line.span.contains(&at));
            if !is_effect(span.start)
                && prior.args.iter().flat_map(|arg| arg.params()).any(is_effect)
            {
                lines.push(EffectLine { span, scales: Vec::new() });
            }
        }

        lines.arrange_by_key(|line| line.span.start);
        Self { positions: lines.iter().flat_map(|line| line.span.clone()).collect(), lines }
    }

    pub(crate) fn contains(&self, at: usize) -> bool {
        self.positions.binary_search(&at).is_ok()
    }

    /// The scales of all the lines, rising.
    pub(crate) fn scales(&self) -> Vec<usize> {
        distinct(self.lines.iter().flat_map(|line| line.scales.clone()).collect())
    }
}

/// Whether a vector with this fixed `prior` is pooled if an estimated factor multiplies it. The
/// fractions of a simplex multiply each other, and are not.
fn could_be_effects(schema: &Schema, prior: &Statement<'_, '_>) -> bool {
    let is_fraction = prior.family.is(&fraction::STRETCHED);
    !prior.family.is(&flat::FAMILY) && !is_fraction && !are_sds(schema, prior)
}

/// Whether `prior` is of a short list of positive numbers, as the sds of correlated effects are.
fn are_sds(schema: &Schema, prior: &Statement<'_, '_>) -> bool {
    let line = prior.line;
    line.declared_len().is_some()
        && !schema.is_by_row(line)
        && schema.hull(schema.span(line)).lo >= 0.0
}

pub(super) fn is_spread(family: &dyn Family, position: usize) -> bool {
    matches!(family.arg(position).role, ArgRole::Scale | ArgRole::Shape)
}

pub(super) fn distinct(mut positions: Vec<usize>) -> Vec<usize> {
    positions.sort_unstable();
    positions.dedup();
    positions
}

/// The parameters in the arguments that set the spread of `prior`.
fn estimated_scales(prior: &Statement<'_, '_>, is_vector: bool) -> Vec<usize> {
    // Where one argument does everything, as a rate does, it sets the spread too.
    let all = is_vector && !(0..prior.args.len()).any(|k| is_spread(&**prior.family, k));
    let args = prior.args.iter().enumerate().filter(|&(k, _)| all || is_spread(&**prior.family, k));
    distinct(args.flat_map(|(_, arg)| arg.params()).collect())
}

/// Whether `span` has a value for each row of an outcome that other parameters bear on too. With
/// no others, each is simply that row's estimate.
fn is_latent(span: &Range<usize>, statements: &[Statement<'_, '_>]) -> bool {
    /// Fewer rows than this, each with a level of its own, are a table of totals for a few arms.
    const FEWEST: usize = 5;
    let outcomes = statements.iter().filter(|statement| statement.line.is_outcome());
    outcomes.filter(|outcome| (FEWEST..=span.len()).contains(&outcome.rows)).any(|outcome| {
        let params: Vec<usize> = outcome.args.iter().flat_map(|arg| arg.params()).collect();
        params.contains(&span.start) && params.iter().any(|at| !span.contains(at))
    })
}

/// What a sum is made of.
#[derive(Clone, Default)]
struct Sum {
    /// The candidates that it is linear in.
    vectors: Vec<usize>,
    /// Whether one summand is a column, as in `x - x0[g]`. A factor of that is a slope on `x`.
    has_column: bool,
}

/// The `candidates` that are multiplied, under `roots`, by a factor of estimated size.
pub(super) fn multiplied(roots: &[Sym<'_>], candidates: &[Range<usize>]) -> Vec<EffectLine> {
    let Some(first) = roots.first().filter(|_| !candidates.is_empty()) else { return Vec::new() };
    let candidate = |at: usize| candidates.iter().position(|span| span.contains(&at));
    let mut scales = vec![Vec::new(); candidates.len()];
    let mut is_unbounded = vec![false; candidates.len()];
    let mut sums: FxHashMap<Sym<'_>, Sum> = FxHashMap::default();
    let nodes = first.graph().walk(roots, Sym::has_param);
    let sizes = estimated_sizes(&nodes);
    for node in nodes {
        let joined = |parts: [Sym<'_>; 2]| {
            let vectors = parts.iter().flat_map(|part| sums[part].vectors.clone()).collect();
            Sum { vectors: distinct(vectors), has_column: parts.iter().any(|x| sums[x].has_column) }
        };
        let sum = match node.view() {
            _ if !node.has_param() => Sum { vectors: Vec::new(), has_column: node.has_column() },
            View::Op(Op::Add | Op::Sub, [a, b, _]) => joined([a, b]),
            // The gaps in a column, filled.
            View::Op(Op::Select, [_, a, b]) => Sum { has_column: false, ..joined([a, b]) },
            View::Op(Op::Mul, _) => {
                let factors = factors(node);
                for (k, sum) in factors.iter().map(|factor| &sums[factor]).enumerate() {
                    if sum.vectors.is_empty() || sum.has_column {
                        continue;
                    }
                    let others = factors.iter().enumerate().filter(|&(l, _)| l != k);
                    let shared =
                        others.map(|(_, other)| *other).filter(|other| sizes.contains(other));
                    let params: Vec<usize> = shared.flat_map(Sym::params).collect();
                    // Of two vectors, as in `loading[item] * trait[person]`, the longer is pooled.
                    // But a bounded one, as in a horseshoe or a correlation, is a scale.
                    let rank =
                        |vector: usize| (is_unbounded[vector], candidates[vector].len(), vector);
                    let rival = params.iter().filter_map(|&at| candidate(at)).map(rank).max();
                    for &vector in sum.vectors.iter().filter(|&&own| Some(rank(own)) > rival) {
                        scales[vector].extend(&params);
                    }
                }
                of_product(&factors, &sums)
            }
            _ => {
                let product = node.as_product();
                let read = node.as_params().or(product.clone().map(|(_, vector)| vector));
                let own = read.and_then(|params| candidate(params.start));
                // An estimated matrix is a factor too, unless it is free in all its entries.
                if let Some((own, (matrix, _))) = own.zip(product) {
                    let params = matrix.params();
                    if params.len() < matrix.slots().len() {
                        scales[own].extend(params);
                    }
                }
                own.inspect(|&own| is_unbounded[own] = node.range().lo == f64::NEG_INFINITY);
                Sum { vectors: own.into_iter().collect(), has_column: false }
            }
        };
        sums.insert(node, sum);
    }
    let scaled = candidates.iter().zip(scales).filter(|(_, scales)| !scales.is_empty());
    scaled
        .map(|(span, scales)| EffectLine { span: span.clone(), scales: distinct(scales) })
        .collect()
}

/// What a product of `factors` is made of. A multiple of a sum of vectors is one too, as the inner
/// products are in `tau * (r * z1[g] + s * z2[g])`.
fn of_product<'g>(factors: &[Sym<'g>], sums: &FxHashMap<Sym<'g>, Sum>) -> Sum {
    let estimated: Vec<Sym<'g>> = factors.iter().copied().filter(|own| own.has_param()).collect();
    let is_multiplier = |factor: &Sym<'g>| !factor.varies() && sums[factor].vectors.is_empty();
    let mut multiplied = estimated.iter().filter(|factor| !is_multiplier(factor));
    match (&estimated[..], multiplied.next(), multiplied.next()) {
        ([only], ..) => sums[only].clone(),
        (_, Some(only), None) if !sums[only].has_column => sums[only].clone(),
        _ => Sum::default(),
    }
}

/// The `nodes`, which come after their operands, whose overall size is estimated: those with no
/// column, and what could be written as a multiple of one, as `exp(a + b * x)` and `a + b * x` can.
/// A curve of fixed height, such as `inv_logit(x - mid)`, is not among them.
fn estimated_sizes<'g>(nodes: &[Sym<'g>]) -> FxHashSet<Sym<'g>> {
    let mut sizes = FxHashSet::default();
    let mut with_intercept = FxHashSet::default();
    for &node in nodes.iter().filter(|node| node.has_param()) {
        let (is_size, has_intercept) = match node.view() {
            _ if !node.has_column() => (true, true),
            View::Op(Op::Add | Op::Sub, [a, b, _]) | View::Op(Op::Select, [_, a, b]) => (
                sizes.contains(&a) && sizes.contains(&b),
                with_intercept.contains(&a) || with_intercept.contains(&b),
            ),
            View::Op(Op::Mul | Op::Div, [a, b, _]) => (
                sizes.contains(&a) || sizes.contains(&b),
                a.as_const().is_some()
                    && node.inside(Op::Mul).is_some()
                    && with_intercept.contains(&b),
            ),
            View::Op(Op::Sqrt | Op::Square | Op::Abs, [a, ..]) => (sizes.contains(&a), false),
            View::Op(Op::Exp, [a, ..]) => (with_intercept.contains(&a), false),
            _ => (false, false),
        };
        sizes.extend(is_size.then_some(node));
        with_intercept.extend(has_intercept.then_some(node));
    }
    sizes
}

/// The distinct factors of a product.
fn factors(product: Sym<'_>) -> Vec<Sym<'_>> {
    let is_product = |node: Sym<'_>| node.has_param() && node.inside(Op::Mul).is_some();
    let nodes = product.graph().walk(&[product], is_product);
    nodes.into_iter().filter(|&node| !is_product(node)).collect()
}
