//! The operators and functions of the language: one table of names, arguments and meanings.

use std::f64::consts::{LN_2, LN_10};

use super::density::DensityCall;
use crate::graph::{Op, Sym};

/// A number that the fitted data fix, and predictions keep.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Statistic {
    Mean,
    Sd,
    Max,
    Min,
}

pub(crate) struct Signature {
    /// The name that is printed, then others that formulas may use. An operator's is its sign.
    pub(crate) names: &'static [&'static str],
    pub(crate) args: &'static [&'static str],
    /// The statistics of its one argument that it needs.
    pub(super) statistics: &'static [Statistic],
    /// Its value, from the arguments followed by the statistics.
    pub(super) lower: for<'g> fn(&[Sym<'g>]) -> Sym<'g>,
}

static DENSITY: Signature =
    Signature { names: &["density"], args: &[], statistics: &[], lower: |values| values[0] };

/// Declares [`Func`] from rows of `Variant [names] (arguments; statistics) => value`.
macro_rules! functions {
    ($(
        $func:ident $names:tt ($($arg:ident),* $(; $($statistic:ident: $Statistic:ident),*)?)
            => $value:expr,
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Func {
            $($func,)*
            /// It has no signature of its own: its family names it and lowers it.
            Density(DensityCall),
        }

        impl Func {
            pub(crate) const ALL: &[Self] = &[$(Self::$func),*];

            #[allow(unused_variables, reason = "a statistic may be all that is used")]
            pub(crate) fn signature(self) -> &'static Signature {
                match self {
                    Self::Density(_) => &DENSITY,$(
                    Self::$func => &Signature {
                        names: &$names,
                        args: &[$(stringify!($arg)),*],
                        statistics: &[$($(Statistic::$Statistic),*)?],
                        lower: |values| {
                            let &[$($arg,)* $($($statistic),*)?] = values else {
                                unreachable!("an expression is built whole")
                            };
                            $value
                        },
                    },
                )*}
            }
        }
    };
}

functions! {
    Add ["+"] (x, y) => x + y,
    Sub ["-"] (x, y) => x - y,
    Mul ["*"] (x, y) => x * y,
    Div ["/"] (x, y) => x / y,
    Pow ["^", "pow"] (x, y) => x.pow(y),
    Neg ["-"] (x) => -x,

    Less ["<"] (x, y) => x.less(y),
    AtMost ["<="] (x, y) => y.less(x).not(),
    Greater [">"] (x, y) => y.less(x),
    AtLeast [">="] (x, y) => x.less(y).not(),
    Equal ["=="] (x, y) => x.equals(y),
    Unequal ["!="] (x, y) => x.equals(y).not(),
    And ["&"] (x, y) => x.truth() * y.truth(),
    Or ["|"] (x, y) => x.truth().max(y.truth()),
    Not ["!"] (x) => x.not(),
    IfElse ["ifelse", "if_else"] (test, yes, no) => test.select(yes, no),
    Max ["max", "pmax", "fmax"] (x, y) => x.max(y),
    Min ["min", "pmin", "fmin"] (x, y) => x.min(y),

    Exp ["exp"] (x) => x.exp(),
    ExpM1 ["expm1"] (x) => x.exp_m1(),
    Log ["log"] (x) => x.ln(),
    Log2 ["log2"] (x) => x.ln() / LN_2,
    Log10 ["log10"] (x) => x.ln() / LN_10,
    Log1p ["log1p"] (x) => x.ln_1p(),
    Log1m ["log1m"] (x) => (-x).ln_1p(),
    LogSumExp ["log_sum_exp"] (x, y) => x.ln_add_exp(y),
    LogMix ["log_mix"] (w, a, b) => w.ln_mix(a, b),
    Sqrt ["sqrt"] (x) => x.sqrt(),
    Abs ["abs", "fabs"] (x) => x.abs(),
    Sin ["sin"] (x) => x.unary(Op::Sin),
    Cos ["cos"] (x) => x.unary(Op::Cos),
    Tanh ["tanh"] (x) => x.unary(Op::Tanh),
    LnGamma ["lgamma"] (x) => x.ln_gamma(),

    Logit ["logit", "qlogis"] (p) => p.ln() - (-p).ln_1p(),
    InvLogit ["inv_logit", "logistic", "plogis"] (x) => x.inv_logit(),
    Phi ["Phi", "pnorm"] (x) => x.normal_cdf(),
    InvCloglog ["inv_cloglog"] (x) => -(-x.exp()).exp_m1(),

    // These read other rows, so a model lowers them itself.
    Lag ["lag"] (x, k) => x,
    LagFrom ["lag"] (x, k, before) => x,
    LagBy ["lag"] (x, k, by) => x,
    LagFromBy ["lag"] (x, k, before, by) => x,
    Ode ["ode"] (rate, t, start) => start,
    OdeBy ["ode"] (rate, t, start, by) => start,

    Mean ["mean"] (x; mean: Mean) => mean,
    Sd ["sd"] (x; sd: Sd) => sd,
    Greatest ["max"] (x; max: Max) => max,
    Least ["min"] (x; min: Min) => min,
    Center ["center"] (x; mean: Mean) => x - mean,
    Standardize ["standardize"] (x; mean: Mean, sd: Sd) => (x - mean) / sd,
}

/// How tightly an operator holds its operands, as in R: loosest first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(crate) enum Precedence {
    Or,
    And,
    Not,
    Comparison,
    Sum,
    Product,
    Matrix,
    Sign,
    Power,
    Atom,
}

impl Func {
    pub(crate) fn name(self) -> &'static str {
        self.signature().names[0]
    }

    pub(crate) fn arity(self) -> usize {
        match self {
            Self::Density(call) => call.arity,
            _ => self.signature().args.len(),
        }
    }

    /// The function that a call of `name` with `count` arguments means. If none takes that many,
    /// it is the first of the name.
    pub(crate) fn named(name: &str, count: usize) -> Option<Self> {
        let mut named = Self::ALL.iter().filter(|func| func.signature().names.contains(&name));
        named.clone().find(|func| func.arity() == count).or(named.next()).copied()
    }

    /// Whether `f(x, y, z)` may be written for `f(f(x, y), z)`.
    pub(crate) fn takes_more(self) -> bool {
        matches!(self, Self::Max | Self::Min | Self::LogSumExp)
    }

    /// Whether its value is a statistic and nothing more, so that it reads no row.
    pub(crate) fn is_statistic(self) -> bool {
        matches!(self, Self::Mean | Self::Sd | Self::Greatest | Self::Least)
    }

    pub(crate) fn is_series(self) -> bool {
        use Func::{Lag, LagBy, LagFrom, LagFromBy, Ode, OdeBy};
        matches!(self, Lag | LagFrom | LagBy | LagFromBy | Ode | OdeBy)
    }

    pub(crate) fn precedence(self) -> Precedence {
        match self {
            Self::Or => Precedence::Or,
            Self::And => Precedence::And,
            Self::Not => Precedence::Not,
            Self::Less | Self::AtMost | Self::Greater | Self::AtLeast => Precedence::Comparison,
            Self::Equal | Self::Unequal => Precedence::Comparison,
            Self::Add | Self::Sub => Precedence::Sum,
            Self::Mul | Self::Div => Precedence::Product,
            Self::Neg => Precedence::Sign,
            Self::Pow => Precedence::Power,
            _ => Precedence::Atom,
        }
    }
}

impl Statistic {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Sd => "sd",
            Self::Max => "max",
            Self::Min => "min",
        }
    }
}
