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

mod array;
mod column;
mod density;
mod functions;
mod handle;
mod lower;
mod matrix;
mod ops;
mod print;
mod series;
mod table;
mod unindexed;
mod whole;

use std::sync::Arc;

pub(crate) use array::{ArrayFunc, Dense, Element, Grid, Index, Kernel, Process};
pub use column::{Col, col};
pub(crate) use density::{Density, DensityCall, Measure};
pub(crate) use functions::{Func, Precedence, Statistic};
pub(crate) use handle::Handle;
pub use handle::{Defined, Entry, Param, Vector};
pub(crate) use lower::Leaves;
pub(crate) use matrix::{Basis, Knots};
pub use matrix::{Matrix, bspline, bspline_at, matrix};
pub(crate) use print::{
    Names, column_symbol, continues_name, line_symbol, number, quoted, starts_name, symbol,
};
pub(crate) use series::SeriesCall;
pub use series::{Series, lag, lag_from, named, ode};
pub(crate) use whole::call as array_call;
pub use whole::{ArrayExpr, NamedArray, Subscript, distances};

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
    /// `column == "label"`
    Is(Arc<str>, Arc<str>),
    /// A scalar parameter or a defined quantity; or a whole vector, as cutpoints.
    Name(Handle),
    /// A line by its name: inside `lag` or `ode`, one whose cycle this is in.
    Named(Arc<str>),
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
    /// A label in quotes.
    Label(Arc<str>),
    /// An operation on this many whole arrays.
    Array(ArrayFunc, usize),
    /// What expansion makes of one.
    Element(Arc<Element>),
}

impl Token {
    /// The line of the model that this refers to.
    pub(crate) fn handle(&self) -> Option<Handle> {
        match *self {
            Self::Name(handle)
            | Self::Index(handle, _)
            | Self::Entry(handle, _)
            | Self::Product(_, handle) => Some(handle),
            Self::Element(ref element) => element.handle(),
            _ => None,
        }
    }

    /// How many operands come before it.
    pub(crate) fn arity(&self) -> usize {
        match self {
            Self::Call(func) => func.arity(),
            Self::Array(_, count) => *count,
            Self::Element(element) => element.arity(),
            _ => 0,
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

    /// `token` of these `operands`.
    pub(crate) fn apply(token: Token, operands: impl IntoIterator<Item = Self>) -> Self {
        Self { tokens: operands.into_iter().flat_map(|own| own.tokens).collect() }.then(token)
    }

    pub(crate) fn unary(self, func: Func) -> Self {
        self.then(Token::Call(func))
    }

    fn then(mut self, token: Token) -> Self {
        self.tokens.push(token);
        // Reusing an expression in itself doubles it, so this must not wait for `build`.
        if self.tokens.len() > limits::FORMULA_TERMS { Self::leaf(Token::TooLarge) } else { self }
    }

    pub(crate) fn binary(self, func: Func, other: Self) -> Self {
        self.call(func, [other])
    }

    /// `func` of this and the `others`.
    pub(crate) fn call(mut self, func: Func, others: impl IntoIterator<Item = Self>) -> Self {
        self.tokens.extend(others.into_iter().flat_map(|other| other.tokens));
        self.unary(func)
    }
}

/// Takes the last `count` operands of a postfix evaluation.
fn pop<T>(stack: &mut Vec<T>, count: usize) -> Vec<T> {
    stack.split_off(stack.len() - count)
}
