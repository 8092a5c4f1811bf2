//! An expression and its tokens. The entry of an array is a token that may hold expressions.

use std::sync::Arc;

use super::{ArrayFunc, Basis, Func, Grid, Handle, Index};
use crate::graph::Algebra;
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
pub(super) fn pop<T>(stack: &mut Vec<T>, count: usize) -> Vec<T> {
    stack.split_off(stack.len() - count)
}

/// An array that is too large to write out, and is worked out whole.
#[derive(Debug)]
pub(crate) enum Dense {
    /// An expression at each point of a grid.
    Map(Expr, Grid),
    /// An expression in each row of the fitted table, or in each of a column's `groups`.
    Rows {
        value: Expr,
        groups: Option<Arc<str>>,
    },
    Apply(Algebra, Vec<Arc<Dense>>),
}

/// A vector that is jointly Normal, less its mean.
#[derive(Debug)]
pub(crate) struct Process {
    pub(crate) name: String,
    /// The line of its noise, or of the outcome.
    pub(crate) line: Handle,
    pub(crate) len: usize,
    /// The column whose groups the entries are. With none, they are the fitted rows.
    pub(crate) groups: Option<Arc<str>>,
    pub(crate) deviations: Arc<Dense>,
    /// Whether the deviations are an outcome's, and so can be drawn afresh.
    pub(crate) is_observed: bool,
    /// The triangle of the covariance.
    pub(crate) covariance: Arc<Dense>,
    /// The columns that place each entry, if the covariance holds for any other points too.
    pub(crate) coordinates: Option<Vec<String>>,
}

/// One entry of an array, as expansion leaves it.
#[derive(Debug)]
pub(crate) enum Element {
    /// The position itself.
    Position(Index),
    /// Of a line of parameters.
    Param(Handle, Index),
    /// Of this many operands.
    Choice(Index, usize),
    /// Of a vector or matrix in the data.
    Datum(Arc<str>, Vec<Index>),
    /// With a position on each axis, and that axis's length.
    Dense(Arc<Dense>, Vec<(Index, usize)>),
    /// The one of each row, or of its group.
    Process(Arc<Process>, Index),
    /// This column of a spline's basis of `width` columns.
    Basis { basis: Arc<Basis>, column: usize, width: usize },
    /// The chance that a discrete value which is summed out is this one of its states.
    Chance(Handle, usize),
}

impl Element {
    pub(super) fn arity(&self) -> usize {
        if let Self::Choice(_, count) = self { *count } else { 0 }
    }

    pub(super) fn handle(&self) -> Option<Handle> {
        if let Self::Param(handle, _) = self { Some(*handle) } else { None }
    }

    pub(crate) fn indexes(&self) -> Vec<&Index> {
        match self {
            Self::Position(index)
            | Self::Param(_, index)
            | Self::Choice(index, _)
            | Self::Process(_, index) => vec![index],
            Self::Datum(_, indexes) => indexes.iter().collect(),
            Self::Dense(_, indexes) => indexes.iter().map(|(index, _)| index).collect(),
            Self::Basis { .. } | Self::Chance(..) => Vec::new(),
        }
    }

    /// The column of the table that says which entry this is.
    pub(crate) fn column(&self) -> Option<&str> {
        match self {
            Self::Basis { basis, .. } => match &**basis {
                Basis::Spline { column, .. } => Some(column),
                Basis::Columns(_) => None,
            },
            _ => self.indexes().into_iter().find_map(Index::column),
        }
    }

    /// Whether it differs from row to row of a table.
    pub(crate) fn reads_table(&self) -> bool {
        matches!(self, Self::Basis { .. } | Self::Chance(..))
            || self.indexes().into_iter().any(Index::reads_table)
    }
}

impl From<Element> for Expr {
    fn from(element: Element) -> Self {
        Self::leaf(Token::Element(Arc::new(element)))
    }
}
