//! From an expression to the graph. The arithmetic is here; the caller says what names mean.

use std::ops::RangeInclusive;

use rustc_hash::FxHashMap;

use super::print::print;
use super::{Element, Expr, Func, Names, SeriesCall, Statistic, Token, pop};
use crate::error::{Error, Result, err};
use crate::graph::{Graph, Sym};
use crate::limits;
use crate::summary::{extremes, finite_sd, mean_sd};

pub(crate) trait Leaves<'g>: Names {
    /// The node for a column, a name or a matrix term.
    fn leaf(&mut self, token: &Token) -> Result<Sym<'g>>;
    /// The node for an entry of an array.
    fn element(&mut self, _: &Element, _operands: &[Sym<'g>]) -> Result<Sym<'g>> {
        Err(whole_array())
    }
    /// The statistic of `of`, whose call is printed as `text`.
    fn statistic(&mut self, statistic: Statistic, of: Sym<'g>, text: String) -> Result<f64>;
    /// The value of a `lag` or an `ode`, whose arguments are not lowered yet.
    fn series(&mut self, _call: &SeriesCall<'_>) -> Result<Sym<'g>> {
        Err(err!(Model, "`lag` and `ode` belong in a model; predict their values with `link`"))
    }
    /// The value of the call printed as `text`, if that is known without its argument.
    fn recorded(&self, _text: &str) -> Option<f64> {
        None
    }
}

fn whole_array() -> Error {
    err!(
        Shape,
        "a whole vector or matrix can be used only in a model; name one entry, as in `v[2]`"
    )
}

impl Statistic {
    pub(crate) fn of(self, values: &[f64], text: &str) -> Result<f64> {
        if let Some(at) = values.iter().position(|x| !x.is_finite()) {
            let row = at + 1;
            let value = values[at];
            return Err(
                err!(InvalidValue, "`{text}`, row {row}: its argument is {value}").at_index(at)
            );
        }
        if values.is_empty() {
            return Err(err!(Shape, "`{text}` has no rows to work on"));
        }
        let (mean, sd) = mean_sd(values);
        match self {
            Self::Mean => Ok(mean),
            Self::Max => Ok(extremes(values).1),
            Self::Min => Ok(extremes(values).0),
            Self::Sd if values.iter().any(|&x| x != values[0]) => finite_sd(text, sd),
            Self::Sd => Err(err!(
                InvalidValue,
                "`{text}` is 0, as every row is {}; leave the constant out",
                values[0]
            )),
        }
    }
}

impl Expr {
    pub(crate) fn lower<'g>(
        &self,
        graph: &'g Graph,
        leaves: &mut impl Leaves<'g>,
    ) -> Result<Sym<'g>> {
        // Each value, with the position of its first token.
        let mut stack: Vec<(Sym<'g>, usize)> = Vec::new();
        let mut recorded = self.recorded(leaves);
        let calls = SeriesCall::all(&self.tokens).into_iter();
        let outermost: FxHashMap<usize, _> = calls.map(|call| (call.span.start, call)).collect();
        let mut next = 0;
        while let Some(token) = self.tokens.get(next) {
            let at = next;
            let statistic = recorded.remove(&at);
            if let Some(call) = outermost.get(&at)
                && statistic.is_none_or(|(last, _)| last < call.span.end)
            {
                stack.push((leaves.series(call)?, at));
                next = call.span.end;
                continue;
            }
            if let Some((last, value)) = statistic {
                stack.push((graph.constant(value), at));
                next = last + 1;
                continue;
            }
            next += 1;
            let value = match *token {
                Token::Number(x) => (graph.constant(x), at),
                Token::Pi => (graph.constant(std::f64::consts::PI), at),
                Token::TooLarge => {
                    return Err(err!(
                        Limit,
                        "the expression has more than {} terms",
                        limits::FORMULA_TERMS
                    ));
                }
                Token::Call(func) => {
                    let operands = pop(&mut stack, func.arity());
                    let start = operands[0].1;
                    let mut values: Vec<_> = operands.iter().map(|&(value, _)| value).collect();
                    for &statistic in func.signature().statistics {
                        let argument = print(&self.tokens[start..at], leaves).0;
                        let text = format!("{}({argument})", statistic.name());
                        values.push(graph.constant(leaves.statistic(statistic, values[0], text)?));
                    }
                    let value = match func {
                        Func::Density(call) => {
                            call.family.lower(call.measure, values[0], &values[1..])?
                        }
                        _ => (func.signature().lower)(&values),
                    };
                    (value, start)
                }
                Token::Element(ref element) => {
                    let (values, starts): (Vec<_>, Vec<_>) =
                        pop(&mut stack, token.arity()).into_iter().unzip();
                    (leaves.element(element, &values)?, starts.first().copied().unwrap_or(at))
                }
                Token::Array(..) | Token::Label(_) => return Err(whole_array()),
                _ => (leaves.leaf(token)?, at),
            };
            stack.push(value);
        }
        Ok(stack[0].0)
    }

    /// Each statistic whose value is known, so that its columns need not be read:
    /// by its first token, its last token and its value.
    fn recorded<'g>(&self, leaves: &impl Leaves<'g>) -> FxHashMap<usize, (usize, f64)> {
        let known = |call: RangeInclusive<usize>| {
            let value = leaves.recorded(&print(&self.tokens[call.clone()], leaves).0)?;
            Some((*call.start(), (*call.end(), value)))
        };
        self.summaries().into_iter().filter_map(known).collect()
    }

    /// The tokens of each call of a statistic such as `mean`, inner calls first.
    pub(crate) fn summaries(&self) -> Vec<RangeInclusive<usize>> {
        // The first token of each operand so far.
        let mut starts = Vec::new();
        let mut calls = Vec::new();
        for (at, token) in self.tokens.iter().enumerate() {
            match token {
                Token::Call(func) if func.is_statistic() => {
                    calls.push(starts[starts.len() - 1]..=at)
                }
                _ if token.arity() > 0 => starts.truncate(starts.len() + 1 - token.arity()),
                _ => starts.push(at),
            }
        }
        calls
    }
}
