//! Symbolic derivatives, by one sweep from the root back to the leaves.

use super::{Op, Sym, View, node_map};
use crate::numeric::math::LN_SQRT_2PI;

impl<'g> Sym<'g> {
    /// The derivative with respect to each parameter, look-up and input that this depends on.
    pub(crate) fn gradient(self) -> Vec<(Self, Self)> {
        let nodes = self.graph().walk(&[self], Sym::has_param);
        let mut adjoints = node_map(&nodes);
        adjoints.insert(self, self.constant(1.0));
        let mut leaves = Vec::new();
        for node in nodes.into_iter().rev().filter(|node| node.has_param()) {
            let Some(&adjoint) = adjoints.get(&node).filter(|adjoint| !adjoint.is(0.0)) else {
                continue;
            };
            let View::Op(op, args) = node.view() else {
                leaves.push((node, adjoint));
                continue;
            };
            for (k, arg) in node.args().enumerate().filter(|(_, arg)| arg.has_param()) {
                let share = chain(op, node, args, k, adjoint);
                adjoints.entry(arg).and_modify(|sum| *sum = sum.merge(share)).or_insert(share);
            }
        }
        leaves
    }

    /// The derivative with respect to one `leaf`.
    pub(crate) fn derivative(self, leaf: Self) -> Self {
        let found = self.gradient().into_iter().find(|&(own, _)| own == leaf);
        found.map_or(self.constant(0.0), |(_, derivative)| derivative)
    }

    /// A sum in which `a * x + b * x` is `(a + b) * x`.
    fn merge(self, other: Self) -> Self {
        match (self.factors(), other.factors()) {
            ((a, x), (b, y)) if x == y => (a + b) * x,
            _ => self + other,
        }
    }
}

/// `adjoint` times the derivative of `value = op(args)` with respect to argument `k`.
fn chain<'g>(
    op: Op,
    value: Sym<'g>,
    [a, b, c]: [Sym<'g>; 3],
    k: usize,
    adjoint: Sym<'g>,
) -> Sym<'g> {
    let zero = a.constant(0.0);
    let one = a.constant(1.0);
    let partial = match (op, k) {
        (Op::Add, _) | (Op::Sub, 0) => one,
        (Op::Sub, _) => -one,
        (Op::Mul | Op::MulNoNan, 0) => b,
        (Op::Mul | Op::MulNoNan, _) => a,
        (Op::Div, 0) => 1.0 / b,
        (Op::Div, _) => -value.chained(1.0 / b),
        (Op::Pow, 0) => b.mul_no_nan(a.pow(b - 1.0)),
        (Op::Pow, _) => value.mul_no_nan(a.ln()),
        (Op::Max, 0) => return a.less(b).select(zero, adjoint),
        (Op::Max, _) => return a.less(b).select(adjoint, zero),
        (Op::Select, 1) => return a.select(adjoint, zero),
        (Op::Select, 2) => return a.select(zero, adjoint),
        (Op::Select | Op::Less | Op::Equal | Op::Guard, _) => return zero,
        (Op::Abs, _) => zero.less(a) - a.less(zero),
        (Op::Square, _) => 2.0 * a,
        (Op::Sqrt, _) => 0.5 / value,
        (Op::Exp, _) => value,
        (Op::ExpM1, _) => a.exp(),
        (Op::Ln, _) => 1.0 / a,
        (Op::Ln1p | Op::Ln1pUnit, _) => 1.0 / (1.0 + a),
        (Op::Ln1mExp, _) => -1.0 / (-a).exp_m1(),
        (Op::Tanh, _) => 4.0 * (2.0 * a).inv_logit() * (-2.0 * a).inv_logit(),
        (Op::Sin, _) => a.unary(Op::Cos),
        (Op::Cos, _) => -a.unary(Op::Sin),
        (Op::LnGamma, _) => a.ln() - 0.5 / a + a.unary(Op::Stirling1),
        (Op::Stirling, _) => a.unary(Op::Stirling1),
        (Op::Stirling1, _) => a.unary(Op::Stirling2),
        (Op::Stirling2, _) => a.binary(Op::StirlingN, a.constant(3.0)),
        (Op::StirlingN, _) => a.binary(Op::StirlingN, b + 1.0),
        (Op::NormalCdf, _) => (-0.5 * a.square() - LN_SQRT_2PI).exp(),
        (Op::LnNormalCdf, _) => a.unary(Op::InverseMills),
        (Op::InverseMills, _) => -value.mul_no_nan(a + value),
        (Op::LnGammaLower, 1) => (ln_gamma_density(a, b) - value).exp(),
        (Op::LnGammaUpper, 1) => -(ln_gamma_density(a, b) - value).exp(),
        (Op::LnBetaLower, 2) => {
            let ln_beta = a.ln_gamma() - b.ln_rising(a);
            (-(a * (-c).softplus() + b * c.softplus() + ln_beta) - value).exp()
        }
        (Op::LnGammaLower | Op::LnGammaUpper, _) => slope_in_shape(a, |a| a.binary(op, b)),
        (Op::LnBetaLower, 0) => slope_in_shape(a, |a| a.graph().raw(op, &[a, b, c])),
        (Op::LnBetaLower, _) => slope_in_shape(b, |b| a.graph().raw(op, &[a, b, c])),
        (Op::InvLogit, _) => value * (-a).inv_logit(),
        (Op::LnAddExp, 0) => (a - b).inv_logit(),
        (Op::LnAddExp, _) => (-(a - b)).inv_logit(),
        (Op::ExpNegAbs, _) => value * (a.less(zero) - zero.less(a)),
    };
    adjoint.chained(partial)
}

/// The derivative of the log of a gamma or beta `tail` in a `shape`, which has no closed form. It is
/// a five-point difference, written as nodes so that it has derivatives in turn.
fn slope_in_shape<'g>(shape: Sym<'g>, tail: impl Fn(Sym<'g>) -> Sym<'g>) -> Sym<'g> {
    /// The share of the distance over which a tail changes: the shape where that is small, and its
    /// root where it is large. The error is then about 1e-9, and rounding leaves a third derivative
    /// eight digits.
    const STEP: f64 = 0.005;
    let step = STEP * shape / (1.0 + shape).sqrt();
    let across = |steps: f64| tail(shape + steps * step) - tail(shape - steps * step);
    (8.0 * across(1.0) - across(2.0)) / (12.0 * step)
}

/// With a rate of 1.
fn ln_gamma_density<'g>(shape: Sym<'g>, x: Sym<'g>) -> Sym<'g> {
    (shape - 1.0).xlogy(x) - x - shape.ln_gamma()
}
