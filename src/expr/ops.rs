//! Operators and functions, the same on every kind of operand.

use std::ops;

use super::{Col, Defined, Entry, Expr, Func, Param, Token, Vector};

macro_rules! conversions {
    ($($from:ty => |$value:ident| $token:expr,)*) => {$(
        impl From<$from> for Expr {
            fn from($value: $from) -> Self {
                Self::leaf($token)
            }
        }
    )*};
}

conversions! {
    f64 => |x| Token::Number(x),
    i32 => |x| Token::Number(x.into()),
    Param => |param| Token::Name(param.0),
    Defined => |defined| Token::Name(defined.0),
    Col<'_> => |column| Token::Column(column.name().into()),
    Entry => |entry| Token::Entry(entry.0, entry.1),
    &Entry => |entry| Token::Entry(entry.0, entry.1.clone()),
}

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}

macro_rules! operators {
    ($($operand:ty),*) => {$(
        operators!(@each $operand: Add add, Sub sub, Mul mul, Div div);

        impl ops::Neg for $operand {
            type Output = Expr;
            fn neg(self) -> Expr {
                Expr::from(self).unary(Func::Neg)
            }
        }

        /// 1 where the operand is 0, else 0.
        impl ops::Not for $operand {
            type Output = Expr;
            fn not(self) -> Expr {
                Expr::from(self).unary(Func::Not)
            }
        }
    )*};
    (@each $operand:ty: $($Trait:ident $method:ident),*) => {$(
        impl<R: Into<Expr>> ops::$Trait<R> for $operand {
            type Output = Expr;
            fn $method(self, other: R) -> Expr {
                Expr::from(self).binary(Func::$Trait, other.into())
            }
        }

        operators!(@after f64, $operand, $Trait $method);
        operators!(@after i32, $operand, $Trait $method);
    )*};
    (@after $number:ty, $operand:ty, $Trait:ident $method:ident) => {
        impl ops::$Trait<$operand> for $number {
            type Output = Expr;
            fn $method(self, other: $operand) -> Expr {
                Expr::from(self).binary(Func::$Trait, other.into())
            }
        }
    };
}

operators!(Expr, &Expr, Param, Defined, Col<'_>, Entry, &Entry);

macro_rules! assignments {
    ($($Trait:ident $method:ident $func:ident),*) => {$(
        impl<R: Into<Expr>> ops::$Trait<R> for Expr {
            fn $method(&mut self, other: R) {
                *self = std::mem::replace(self, 0.into()).binary(Func::$func, other.into());
            }
        }
    )*};
}

assignments! {
    AddAssign add_assign Add,
    SubAssign sub_assign Sub,
    MulAssign mul_assign Mul,
    DivAssign div_assign Div
}

macro_rules! functions {
    ([$($operand:ty),*] $unary:tt $binary:tt) => {$(
        impl $operand {
            /// This to the power `exponent`.
            pub fn pow(&self, exponent: impl Into<Expr>) -> Expr {
                Expr::from(self.to_owned()).binary(Func::Pow, exponent.into())
            }

            /// `yes` in the rows where this is not 0, and `no` in the others: `ifelse` in formulas.
            pub fn if_else(&self, yes: impl Into<Expr>, no: impl Into<Expr>) -> Expr {
                Expr::from(self.to_owned()).call(Func::IfElse, [yes.into(), no.into()])
            }

            /// `log(w * exp(a) + (1 - w) * exp(b))`, where `w` is this.
            pub fn log_mix(&self, a: impl Into<Expr>, b: impl Into<Expr>) -> Expr {
                Expr::from(self.to_owned()).call(Func::LogMix, [a.into(), b.into()])
            }

            functions!(@unary $unary);
            functions!(@binary $binary);
        }
    )*};
    (@binary {$($(#[$doc:meta])* $method:ident => $func:ident,)*}) => {$(
        $(#[$doc])*
        pub fn $method(&self, other: impl Into<Expr>) -> Expr {
            Expr::from(self.to_owned()).binary(Func::$func, other.into())
        }
    )*};
    (@unary {$($(#[$doc:meta])* $method:ident => $func:ident,)*}) => {$(
        $(#[$doc])*
        pub fn $method(&self) -> Expr {
            Expr::from(self.to_owned()).unary(Func::$func)
        }
    )*};
}

functions!([Expr, Param, Defined, Col<'_>, Entry] {
    /// The exponential, which is the inverse of the log link.
    exp => Exp,
    /// The natural logarithm.
    log => Log,
    /// `log(1 + x)`, accurate near 0.
    log1p => Log1p,
    /// `log(1 - x)`, accurate near 0.
    log1m => Log1m,
    /// `exp(x) - 1`, accurate near 0.
    expm1 => ExpM1,
    /// The square root.
    sqrt => Sqrt,
    /// The absolute value.
    abs => Abs,
    /// `1 / (1 + exp(-x))`, which is the inverse of the logit link.
    inv_logit => InvLogit,
    /// `log(x / (1 - x))`.
    logit => Logit,
    /// The standard Normal CDF, which is the inverse of the probit link: `Phi` in formulas.
    pnorm => Phi,
    /// `1 - exp(-exp(x))`, which is the inverse of the complementary log-log link.
    inv_cloglog => InvCloglog,
    /// The hyperbolic tangent.
    tanh => Tanh,
    /// The sine, of radians.
    sin => Sin,
    /// The cosine, of radians.
    cos => Cos,
    /// The log of the gamma function, of a positive number.
    lgamma => LnGamma,
    /// The mean over the fitted data, which predictions keep.
    mean => Mean,
    /// The sample standard deviation over the fitted data, which predictions keep.
    sd => Sd,
    /// This less its [`mean`](Self::mean).
    center => Center,
    /// This less its [`mean`](Self::mean), over its [`sd`](Self::sd).
    standardize => Standardize,
    /// The greatest value in the fitted data, which predictions keep: `max(x)` in formulas.
    greatest => Greatest,
    /// The least value in the fitted data, which predictions keep: `min(x)` in formulas.
    least => Least,
} {
    /// 1 where this is below `other`, else 0.
    below => Less,
    /// 1 where this is at most `other`, else 0.
    at_most => AtMost,
    /// 1 where this is above `other`, else 0.
    above => Greater,
    /// 1 where this is at least `other`, else 0.
    at_least => AtLeast,
    /// 1 where this equals `other`, else 0.
    equals => Equal,
    /// 1 where this is not equal to `other`, else 0.
    differs_from => Unequal,
    /// 1 where neither is 0, else 0.
    and => And,
    /// 1 where either is not 0, else 0.
    or => Or,
    /// The greater of the two, row by row.
    pmax => Max,
    /// The lesser of the two, row by row.
    pmin => Min,
    /// `log(exp(self) + exp(other))`, which does not overflow.
    log_sum_exp => LogSumExp,
});

impl Col<'_> {
    /// 1 in the rows that have this label, else 0: `column == "label"` in formulas. As for a group, a
    /// label that the fit has not seen or declared is an error.
    pub fn is(&self, label: impl ToString) -> Expr {
        Expr::leaf(Token::Is(self.name().into(), label.to_string().into()))
    }
}

impl<T: Into<Expr>> std::iter::Sum<T> for Expr {
    fn sum<I: Iterator<Item = T>>(terms: I) -> Self {
        terms.map(Into::into).reduce(|sum, term| sum + term).unwrap_or_else(|| 0.into())
    }
}

impl Vector {
    /// For each row, the entry that its value in `column` names: the book's `a[column]`.
    pub fn by(self, column: &str) -> Expr {
        Expr::leaf(Token::Index(self.0, column.into()))
    }
}
