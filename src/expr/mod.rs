//! Expressions as users write them: arithmetic on parameters, columns and numbers.
//!
//! Handles and [`col`] are `Copy`. A compound [`Expr`] is reused by reference.
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let mut m = Model::builder();
//! let rate = m.param("rate", Exponential::new(1));
//! let decay = (-rate * col("time")).exp();
//! m.observe("mass", Normal::new(100 * &decay, 5 * &decay));
//! assert!(m.build()?.to_string().starts_with("mass ~ dnorm(100 * exp(-rate * time),"));
//! # Ok::<(), rethinking::Error>(())
//! ```

mod handle;
mod lower;
mod matrix;
mod ops;
mod print;
mod table;

use std::sync::Arc;

pub(crate) use handle::Handle;
pub use handle::{Col, Defined, Entry, Param, Vector, col};
pub(crate) use lower::{Leaves, Statistic};
pub(crate) use matrix::{Basis, Knots};
pub use matrix::{Matrix, bspline, bspline_at, matrix};
pub(crate) use print::{
    Names, column_symbol, continues_name, line_symbol, number, quoted, starts_name, symbol,
};

use crate::limits;

/// An expression. Building one never fails; [`ModelBuilder::build`](crate::ModelBuilder::build)
/// reports what is wrong with it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Expr {
    /// In postfix order, so that nothing which reads, copies or drops an expression recurses.
    pub(crate) tokens: Vec<Token>,
}

#[derive(Clone, Debug)]
pub(crate) enum Token {
    Number(f64),
    Pi,
    Column(Arc<str>),
    /// A scalar parameter or a defined quantity; or a whole vector, as cutpoints.
    Name(Handle),
    /// `a[column]`
    Index(Handle, Arc<str>),
    /// `a["label"]` or `a[2]`
    Entry(Handle, Arc<str>),
    /// `X %*% b`
    Product(Arc<Basis>, Handle),
    /// The value whose density is being written.
    This,
    /// Stands for an expression that grew past the limit.
    TooLarge,
    Call(Func),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Func {
    Add,
    Sub,
    Mul,
    Div,
    Pow,
    Neg,
    Exp,
    Log,
    Log1p,
    Sqrt,
    Abs,
    InvLogit,
    Logit,
    Sin,
    Cos,
    LnGamma,
    Mean,
    Sd,
    Center,
    Standardize,
}

impl Func {
    /// The functions of one argument, by their names in formulas.
    pub(crate) const NAMED: [(&str, Self); 14] = [
        ("exp", Self::Exp),
        ("log", Self::Log),
        ("log1p", Self::Log1p),
        ("sqrt", Self::Sqrt),
        ("abs", Self::Abs),
        ("inv_logit", Self::InvLogit),
        ("logit", Self::Logit),
        ("sin", Self::Sin),
        ("cos", Self::Cos),
        ("lgamma", Self::LnGamma),
        ("mean", Self::Mean),
        ("sd", Self::Sd),
        ("center", Self::Center),
        ("standardize", Self::Standardize),
    ];

    pub(crate) fn is_binary(self) -> bool {
        matches!(self, Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Pow)
    }
}

impl Token {
    /// The line of the model that this refers to.
    pub(crate) fn handle(&self) -> Option<Handle> {
        match *self {
            Self::Name(handle)
            | Self::Index(handle, _)
            | Self::Entry(handle, _)
            | Self::Product(_, handle) => Some(handle),
            _ => None,
        }
    }
}

impl Expr {
    pub(crate) fn leaf(token: Token) -> Self {
        Self { tokens: vec![token] }
    }

    /// The token, if the expression is nothing more.
    pub(crate) fn as_leaf(&self) -> Option<&Token> {
        self.tokens.first().filter(|_| self.tokens.len() == 1)
    }

    pub(crate) fn unary(mut self, func: Func) -> Self {
        self.tokens.push(Token::Call(func));
        // Reusing an expression in itself doubles it, so this must not wait for `build`.
        if self.tokens.len() > limits::FORMULA_TERMS { Self::leaf(Token::TooLarge) } else { self }
    }

    pub(crate) fn binary(mut self, func: Func, other: Self) -> Self {
        self.tokens.extend(other.tokens);
        self.unary(func)
    }
}

/// Takes the last operand of a postfix evaluation.
fn pop<T>(stack: &mut Vec<T>) -> T {
    stack.pop().expect("an expression is built whole")
}
