//! The primitive operations. Each is written once, for vectors of any width.

use pulp::Simd;

use crate::numeric::math;

/// Declares every operation with its arity and its value, and derives both evaluators from that.
macro_rules! operations {
    (
        $simd:ident, $a:ident, $b:ident, $c:ident;
        $($(#[$doc:meta])* $op:ident($args:literal, $operands:literal) => $value:expr,)*
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Op {
            $($(#[$doc])* $op,)*
        }

        impl Op {
            #[cfg(test)]
            pub(crate) const ALL: &[Op] = &[$(Op::$op),*];

            /// How many arguments the operation is a function of.
            pub(crate) fn arity(self) -> usize {
                match self { $(Op::$op => $args,)* }
            }

            /// The arguments, and after them any work that is shared with other operations.
            pub(crate) fn operands(self) -> usize {
                match self { $(Op::$op => $operands,)* }
            }

            #[inline(always)]
            pub(crate) fn on_numbers(self, [$a, $b, $c]: [f64; 3]) -> f64 {
                let $simd = pulp::Scalar;
                match self { $(Op::$op => $value,)* }
            }

            /// Runs `work` with the operation as a function, so that its loop holds no branch.
            #[inline(always)]
            #[allow(unused_variables, reason = "most operations have fewer than three operands")]
            pub(super) fn on_vectors<S: Simd>(self, $simd: S, work: impl Loop<S>) {
                match self {$(
                    Op::$op => work.run($simd, Op::$op, #[inline(always)] |$a, $b, $c| $value),
                )*}
            }
        }
    };
}

operations! { s, a, b, c;
    Add(2, 2) => s.add_f64s(a, b),
    Sub(2, 2) => s.sub_f64s(a, b),
    Mul(2, 2) => s.mul_f64s(a, b),
    Div(2, 2) => s.div_f64s(a, b),
    /// `a * b`, and 0 where either is 0 even if the other is not finite.
    MulNoNan(2, 2) => {
        let zero = s.splat_f64s(0.0);
        let either = s.or_m64s(s.equal_f64s(a, zero), s.equal_f64s(b, zero));
        s.select_f64s(either, zero, s.mul_f64s(a, b))
    },
    Pow(2, 2) => math::pow(s, a, b),
    /// 1 where `a < b`, else 0.
    Less(2, 2) => s.select_f64s(s.less_than_f64s(a, b), s.splat_f64s(1.0), s.splat_f64s(0.0)),
    /// 1 where `a == b`, else 0.
    Equal(2, 2) => s.select_f64s(s.equal_f64s(a, b), s.splat_f64s(1.0), s.splat_f64s(0.0)),
    /// NaN if either is.
    Max(2, 2) => {
        let ordered = s.select_f64s(s.less_than_f64s(a, b), b, a);
        s.select_f64s(s.equal_f64s(b, b), ordered, b)
    },
    /// `b` where `a` is not 0, else `c`.
    Select(3, 3) => s.select_f64s(s.equal_f64s(a, s.splat_f64s(0.0)), c, b),
    /// 0 where `b <= a <= c`, else minus infinity: the log of an indicator.
    Guard(3, 3) => {
        let out = s.splat_f64s(f64::NEG_INFINITY);
        let below = s.select_f64s(s.less_than_or_equal_f64s(a, c), s.splat_f64s(0.0), out);
        s.select_f64s(s.less_than_or_equal_f64s(b, a), below, out)
    },
    Abs(1, 1) => s.abs_f64s(a),
    Square(1, 1) => s.mul_f64s(a, a),
    Sqrt(1, 1) => math::sqrt(s, a),
    Exp(1, 1) => math::exp(s, a),
    ExpM1(1, 1) => math::exp_m1(s, a),
    Ln(1, 1) => math::ln(s, a),
    Ln1p(1, 1) => math::ln_1p(s, a),
    /// `ln(1 - exp(a))`
    Ln1mExp(1, 1) => math::ln_1m_exp(s, a),
    Tanh(1, 1) => math::tanh(s, a),
    Sin(1, 1) => math::sin(s, a),
    Cos(1, 1) => math::cos(s, a),
    LnGamma(1, 1) => math::ln_gamma(s, a),
    /// What Stirling's formula leaves of `ln_gamma`.
    Stirling(1, 1) => math::stirling(s, a),
    Stirling1(1, 1) => math::stirling_1(s, a),
    Stirling2(1, 1) => math::stirling_2(s, a),
    /// The derivative of `Stirling` whose order is the constant `b`.
    StirlingN(2, 2) => math::each_lane(s, [a, b, b], |[x, n, _]| math::stirling_n(x, n as i32)),
    NormalCdf(1, 1) => math::normal_cdf(s, a),
    LnNormalCdf(1, 1) => math::ln_normal_cdf(s, a),
    /// The derivative of `LnNormalCdf`.
    InverseMills(1, 1) => math::inverse_mills(s, a),
    /// The log of a tail at `b` of the gamma distribution of shape `a`.
    LnGammaLower(2, 2) => math::each_lane(s, [a, b, b], |[a, x, _]| math::ln_gamma_lower(a, x)),
    LnGammaUpper(2, 2) => math::each_lane(s, [a, b, b], |[a, x, _]| math::ln_gamma_upper(a, x)),
    /// The log CDF of the beta distribution of shapes `a` and `b`, at log odds `c`.
    LnBetaLower(3, 3) => math::each_lane(s, [a, b, c], |[a, b, z]| math::ln_beta_lower(a, b, z)),
    /// `exp(-|a|)`, shared by `InvLogit` and `LnAddExp`.
    ExpNegAbs(1, 1) => math::exp(s, s.neg_f64s(s.abs_f64s(a))),
    /// `ln(1 + a)` of an `ExpNegAbs`.
    Ln1pUnit(1, 1) => math::ln_1p_unit(s, a),
    /// `1 / (1 + exp(-a))`, given `b = ExpNegAbs(a)`.
    InvLogit(1, 2) => {
        let one = s.splat_f64s(1.0);
        let top = s.select_f64s(s.less_than_f64s(a, s.splat_f64s(0.0)), b, one);
        s.div_f64s(top, s.add_f64s(one, b))
    },
    /// `ln(exp(a) + exp(b))`, given `c = Ln1pUnit(ExpNegAbs(a - b))`.
    LnAddExp(2, 3) => {
        // Two equal infinities have no difference.
        let excess = s.select_f64s(s.equal_f64s(a, b), s.splat_f64s(std::f64::consts::LN_2), c);
        s.add_f64s(s.select_f64s(s.less_than_f64s(a, b), b, a), excess)
    },
}

/// A loop over vectors that applies one operation.
pub(super) trait Loop<S: Simd> {
    fn run(self, simd: S, op: Op, value: impl Fn(S::f64s, S::f64s, S::f64s) -> S::f64s);
}
