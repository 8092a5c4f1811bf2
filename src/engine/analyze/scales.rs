//! Parameters that are used only as scales, and so are positive whatever their priors allow.
//!
//! In `z[g] * tau` with `z` symmetric about 0, and in an sd of `sqrt(se^2 + tau^2)`, the sign of
//! `tau` means nothing, and the posterior would have a mirror image. In an sd of
//! `sigma * exp(b * x)`, a negative `sigma` has no density, and in one of `tau * lambda[j]` the signs
//! could only agree.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::support::can_cut;
use crate::dist::{ArgRole, Domain};
use crate::engine::lower::Distribution;
use crate::engine::schema::Schema;
use crate::graph::{Interval, Op, Sym, View};
use crate::model::Shape;

/// Cuts the `support` of each such parameter at 0.
pub(in crate::engine) fn make_positive(
    schema: &Schema,
    lines: &[Distribution<'_, '_>],
    support: &mut [Interval],
) {
    let mut uses = Uses::new(schema, lines, support);
    let mut sds = Vec::new();
    let mut others = Vec::new();
    for line in lines {
        others.extend(line.defined);
        for (k, &arg) in line.args.iter().enumerate() {
            let roots =
                if line.family.arg(k).role == ArgRole::Scale { &mut sds } else { &mut others };
            roots.push(arg);
        }
    }
    uses.read(&sds, Place::Sd);
    uses.read(&others, Place::Elsewhere);
    let sd_factors: Vec<Range<usize>> =
        sds.iter().filter_map(|&sd| signed_factors(sd)).flatten().collect();

    for prior in lines.iter().filter(|prior| !prior.line.is_outcome()) {
        let span = schema.span(prior.line);
        let is_scalar = prior.line.shape() == Some(&Shape::Scalar);
        if !(sd_factors.contains(&span) || is_scalar && uses.is_only_a_scale(span.start)) {
            continue;
        }
        for support in &mut support[span] {
            let positive = support.meet(Interval::POSITIVE);
            if support.surrounds(0.0) && can_cut(prior, positive) {
                *support = positive;
            }
        }
    }
}

/// The parameters among the factors of `product`, if all the others are surely not negative.
fn signed_factors(product: Sym<'_>) -> Option<Vec<Range<usize>>> {
    let is_product = |node: Sym<'_>| matches!(node.view(), View::Op(Op::Mul, _));
    let is_signed = |node: Sym<'_>| node.range().lo < 0.0;
    let nodes = product.graph().walk(&[product], |node| is_product(node) && is_signed(node));
    nodes
        .into_iter()
        .filter(|&node| !is_product(node) && is_signed(node))
        .map(Sym::as_params)
        .collect()
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Sd,
    Elsewhere,
}

/// What a node is to this analysis. A block of effects goes by its first parameter.
#[derive(Clone)]
enum Form {
    Data,
    /// This scalar times data.
    Scalar(usize),
    /// A sum of these blocks of symmetric effects, each times data.
    Effects(Vec<usize>),
    Other,
}

struct Uses {
    /// The form of each parameter by itself.
    params: Vec<Form>,
    /// The scalars and blocks whose sign matters somewhere.
    signed: FxHashSet<usize>,
    squared_in_sd: FxHashSet<usize>,
    /// Each scalar with a block that it multiplies.
    products: FxHashSet<(usize, usize)>,
}

impl Uses {
    fn new(schema: &Schema, lines: &[Distribution<'_, '_>], support: &[Interval]) -> Self {
        let mut params = vec![Form::Other; schema.len()];
        for prior in lines.iter().filter(|line| !line.line.is_outcome()) {
            let span = schema.span(prior.line);
            let mirrored = support[span.clone()].iter().all(|range| range.lo == -range.hi);
            if prior.line.shape() == Some(&Shape::Scalar) {
                params[span.start] = Form::Scalar(span.start);
            } else if mirrored && is_symmetric(prior) {
                params[span.clone()].fill(Form::Effects(vec![span.start]));
            }
        }
        Self {
            params,
            signed: FxHashSet::default(),
            squared_in_sd: FxHashSet::default(),
            products: FxHashSet::default(),
        }
    }

    fn read(&mut self, roots: &[Sym<'_>], place: Place) {
        let Some(first) = roots.first() else { return };
        let mut forms: FxHashMap<Sym<'_>, Form> = FxHashMap::default();
        for node in first.graph().walk(roots, Sym::has_param) {
            let form = match (node.view(), node.as_params()) {
                _ if !node.has_param() => Form::Data,
                (_, Some(params)) => self.params[params.start].clone(),
                (View::Op(op, _), _) => {
                    let operands: Vec<&Form> = node.args().map(|arg| &forms[&arg]).collect();
                    self.combine(op, &operands, place)
                }
                _ => Form::Other,
            };
            forms.insert(node, form);
        }
        for root in roots {
            self.mark_signed(&forms[root]);
        }
    }

    fn combine(&mut self, op: Op, operands: &[&Form], place: Place) -> Form {
        use Form::{Data, Effects, Scalar};
        match (op, operands) {
            (Op::Mul, [Data, other] | [other, Data]) => return (*other).clone(),
            (Op::Add | Op::Sub, [Effects(left), Effects(right)]) => {
                let new = right.iter().filter(|block| !left.contains(block));
                return Effects(left.iter().chain(new).copied().collect());
            }
            (Op::Mul, [Scalar(at), Effects(blocks)] | [Effects(blocks), Scalar(at)]) => {
                self.products.extend(blocks.iter().map(|&block| (*at, block)));
            }
            (Op::Square, [Scalar(at)]) if place == Place::Sd => {
                self.squared_in_sd.insert(*at);
            }
            (Op::Mul, [Scalar(at), Scalar(other)]) if at == other && place == Place::Sd => {
                self.squared_in_sd.insert(*at);
            }
            _ => operands.iter().for_each(|form| self.mark_signed(form)),
        }
        Form::Other
    }

    fn mark_signed(&mut self, form: &Form) {
        match form {
            Form::Scalar(at) => self.signed.extend([at]),
            Form::Effects(blocks) => self.signed.extend(blocks),
            Form::Data | Form::Other => {}
        }
    }

    /// Whether turning the sign of the scalar `at`, and of the effects that it alone multiplies,
    /// changes nothing.
    fn is_only_a_scale(&self, at: usize) -> bool {
        if self.signed.contains(&at) {
            return false;
        }
        let blocks: Vec<usize> =
            self.products.iter().filter(|pair| pair.0 == at).map(|pair| pair.1).collect();
        let shares_a_block =
            self.products.iter().any(|(other, block)| *other != at && blocks.contains(block));
        (self.squared_in_sd.contains(&at) || !blocks.is_empty())
            && !shares_a_block
            && !blocks.iter().any(|block| self.signed.contains(block))
    }
}

/// Whether `prior` is the same at `x` and `-x`.
fn is_symmetric(prior: &Distribution<'_, '_>) -> bool {
    let family = prior.family;
    // A shape that may have either sign is a skew.
    let mut args = (0..prior.args.len()).map(|k| family.arg(k));
    let skewed = args.any(|arg| arg.role == ArgRole::Shape && arg.domain == Domain::Real);
    match family.arg_with(ArgRole::Location, &prior.args) {
        Some(centre) => centre.is(0.0) && !skewed,
        None => family.name() == "dunif" && prior.args.iter().all(|end| end.as_const().is_some()),
    }
}
