//! Expressions over time: lags, and the solutions of differential equations.

use std::ops::Range;

use super::print::{Names, print};
use super::{Expr, Func, Token, col};

/// `x` as it was `rows` rows earlier: `lag(x, 2)` in formulas. Rows are taken in the order given,
/// and those that have no such row add nothing to the likelihood.
///
/// ```
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let rho = m.param("rho", Normal::new(0, 0.5));
/// m.observe("y", Normal::new(rho * lag(col("y"), 1), 1));
/// assert!(m.build()?.to_string().starts_with("y ~ dnorm(rho * lag(y, 1), 1)"));
/// # Ok::<(), rethinking::Error>(())
/// ```
pub fn lag(x: impl Into<Expr>, rows: usize) -> Expr {
    x.into().call(Func::Lag, [(rows as f64).into()])
}

/// [`lag`], with `before` as the value ahead of the first row: `lag(x, 1, before)` in formulas.
/// With [`named`], a definition may use its own earlier values.
///
/// ```
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let w = m.param("w", Beta::new(2, 2));
/// let level = m.define("level", lag_from(w * col("y") + (1 - w) * named("level"), 1, 0));
/// m.observe("y", Normal::new(level, 1));
/// assert!(m.build()?.to_string().contains("level <- lag(w * y + (1 - w) * level, 1, 0)"));
/// # Ok::<(), rethinking::Error>(())
/// ```
pub fn lag_from(x: impl Into<Expr>, rows: usize, before: impl Into<Expr>) -> Expr {
    x.into().call(Func::LagFrom, [(rows as f64).into(), before.into()])
}

/// The quantity that is `start` at time 0 and changes at `rate`, at each row's value of the column
/// `time`: `ode(rate, t, start)` in formulas. In the rate, that column is continuous time.
///
/// ```
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let r = m.param("r", Exponential::new(1));
/// let size = m.define("size", ode(r * named("size") * (1 - named("size")), "day", 0.01));
/// m.observe("cover", Normal::new(size, 0.05));
/// assert!(m.build()?.to_string().contains("size <- ode(r * size * (1 - size), day, 0.01)"));
/// # Ok::<(), rethinking::Error>(())
/// ```
pub fn ode(rate: impl Into<Expr>, time: &str, start: impl Into<Expr>) -> Expr {
    rate.into().call(Func::Ode, [col(time).into(), start.into()])
}

/// The definition or the parameter called `name`, which may be declared later. It is how a line
/// refers to itself inside [`lag`] or [`ode`]. A parameter with groups is read at its own column.
pub fn named(name: &str) -> Expr {
    Expr::leaf(Token::Named(name.into()))
}

/// A separate series for each group of a column: `by = g` in formulas.
///
/// ```
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let rho = m.param("rho", Normal::new(0, 0.5));
/// m.observe("y", Normal::new(rho * Series::by("patient").lag(col("y"), 1), 1));
/// assert!(m.build()?.to_string().contains("lag(y, 1, by = patient)"));
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Series<'a>(&'a str);

impl<'a> Series<'a> {
    /// The series are the groups of `column`, text or number. Their rows may be interleaved.
    pub fn by(column: &'a str) -> Self {
        Self(column)
    }

    /// [`lag`] within each series.
    pub fn lag(self, x: impl Into<Expr>, rows: usize) -> Expr {
        x.into().call(Func::LagBy, [(rows as f64).into(), col(self.0).into()])
    }

    /// [`lag_from`] within each series.
    pub fn lag_from(self, x: impl Into<Expr>, rows: usize, before: impl Into<Expr>) -> Expr {
        x.into().call(Func::LagFromBy, [(rows as f64).into(), before.into(), col(self.0).into()])
    }

    /// [`ode`] for each series, which may have its own parameters, start and other columns.
    pub fn ode(self, rate: impl Into<Expr>, time: &str, start: impl Into<Expr>) -> Expr {
        rate.into().call(Func::OdeBy, [col(time).into(), start.into(), col(self.0).into()])
    }
}

/// A call of `lag` or `ode`, cut into its arguments.
#[derive(Clone)]
pub(crate) struct SeriesCall<'e> {
    /// Its place among the tokens of its expression.
    pub(crate) span: Range<usize>,
    pub(crate) is_lag: bool,
    /// What is lagged, or the rate.
    pub(crate) subject: &'e [Token],
    /// How many rows back, or the time.
    pub(crate) second: &'e [Token],
    /// The value ahead of the first row, or at time 0.
    pub(crate) initial: Option<&'e [Token]>,
    pub(crate) by: Option<&'e [Token]>,
    tokens: &'e [Token],
}

impl<'e> SeriesCall<'e> {
    /// The calls among `tokens`, inner calls first.
    pub(crate) fn all(tokens: &'e [Token]) -> Vec<Self> {
        let is_call = |token: &Token| matches!(token, Token::Call(func) if func.is_series());
        if !tokens.iter().any(is_call) {
            return Vec::new();
        }
        // The first token of each operand so far.
        let mut starts = Vec::new();
        let mut calls = Vec::new();
        for (at, token) in tokens.iter().enumerate() {
            let mut edges = starts.split_off(starts.len() - token.arity());
            edges.push(at);
            starts.push(edges[0]);
            if let Token::Call(func) = token
                && func.is_series()
            {
                let operand = |names: &[&str]| {
                    let k = func.signature().args.iter().position(|arg| names.contains(arg))?;
                    Some(&tokens[edges[k]..edges[k + 1]])
                };
                calls.push(Self {
                    span: edges[0]..at + 1,
                    is_lag: func.name() == Func::Lag.name(),
                    subject: &tokens[edges[0]..edges[1]],
                    second: &tokens[edges[1]..edges[2]],
                    initial: operand(&["before", "start"]),
                    by: operand(&["by"]),
                    tokens: &tokens[edges[0]..=at],
                });
            }
        }
        calls
    }

    pub(crate) fn text(&self, names: &impl Names) -> String {
        print(self.tokens, names).0
    }

    /// The place of the subject among the tokens of the expression.
    pub(crate) fn subject_span(&self) -> Range<usize> {
        self.span.start..self.span.start + self.subject.len()
    }

    /// The column of times of an `ode`.
    pub(crate) fn time(&self) -> Option<&'e str> {
        column(self.second).filter(|_| !self.is_lag)
    }

    /// The column whose groups are separate series.
    pub(crate) fn groups(&self) -> Option<&'e str> {
        column(self.by?)
    }
}

fn column(tokens: &[Token]) -> Option<&str> {
    match tokens {
        [Token::Column(name)] => Some(name),
        _ => None,
    }
}
