//! Symbolic derivatives, by one sweep from the root back to the leaves.

use rustc_hash::FxHashMap;

use super::{Op, Sym, View};

impl<'g> Sym<'g> {
    /// The derivative with respect to each parameter, look-up and input that this depends on.
    pub(crate) fn gradient(self) -> Vec<(Self, Self)> {
        let mut adjoints = FxHashMap::from_iter([(self, self.constant(1.0))]);
        let mut leaves = Vec::new();
        for node in self.graph().walk(&[self], Sym::has_param).into_iter().rev() {
            let Some(adjoint) = adjoints.remove(&node).filter(|a| node.has_param() && !a.is(0.0))
            else {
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
    [a, b, _]: [Sym<'g>; 3],
    k: usize,
    adjoint: Sym<'g>,
) -> Sym<'g> {
    let (zero, one) = (a.constant(0.0), a.constant(1.0));
    let partial = match (op, k) {
        (Op::Add, _) | (Op::Sub, 0) => one,
        (Op::Sub, _) => -one,
        (Op::Mul | Op::MulNoNan, 0) => b,
        (Op::Mul | Op::MulNoNan, _) => a,
        (Op::Div, 0) => 1.0 / b,
        (Op::Div, _) => return -(adjoint * value) / b,
        (Op::Pow, 0) => b.mul_no_nan(a.pow(b - 1.0)),
        // Where the base is 0 so is the power, for every exponent that has a derivative.
        (Op::Pow, _) => value * a.select(a, one).ln(),
        (Op::Select, 1) => return a.select(adjoint, zero),
        (Op::Select, 2) => return a.select(zero, adjoint),
        (Op::Select | Op::Less | Op::Guard, _) => return zero,
        (Op::Abs, _) => zero.less(a) - a.less(zero),
        (Op::Square, _) => 2.0 * a,
        (Op::Sqrt, _) => 0.5 / value,
        (Op::Exp, _) => value,
        (Op::ExpM1, _) => a.exp(),
        (Op::Ln, _) => 1.0 / a,
        (Op::Ln1p, _) => 1.0 / (1.0 + a),
        (Op::Sin, _) => a.unary(Op::Cos),
        (Op::Cos, _) => -a.unary(Op::Sin),
        (Op::LnGamma, _) => a.ln() - 0.5 / a + a.unary(Op::Stirling1),
        (Op::Stirling, _) => a.unary(Op::Stirling1),
        (Op::Stirling1, _) => a.unary(Op::Stirling2),
        (Op::InvLogit, _) => value * (-a).inv_logit(),
        (Op::LnAddExp, 0) => (a - b).inv_logit(),
        (Op::LnAddExp, _) => (-(a - b)).inv_logit(),
        (Op::Stirling2 | Op::ExpNegAbs | Op::Ln1pUnit, _) => {
            unreachable!("{op:?} is an argument only of second derivatives, which are the last")
        }
    };
    adjoint * partial
}
