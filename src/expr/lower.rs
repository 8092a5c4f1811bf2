//! From an expression to the graph. The arithmetic is here; the caller says what names mean.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::print::print;
use super::{Expr, Func, Names, Token, pop};
use crate::error::{Result, err};
use crate::graph::{Graph, Op, Sym};
use crate::limits;
use crate::summary::{finite_sd, mean_sd};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Statistic {
    Mean,
    Sd,
}

pub(crate) trait Leaves<'g>: Names {
    /// The node for a column, a name or a matrix term.
    fn leaf(&mut self, token: &Token) -> Result<Sym<'g>>;
    /// The statistic of `of`, whose call is printed as `text`.
    fn statistic(&mut self, statistic: Statistic, of: Sym<'g>, text: String) -> Result<f64>;
    /// The value of the call printed as `text`, if that is known without its argument.
    fn recorded(&self, _text: &str) -> Option<f64> {
        None
    }
}

impl Statistic {
    pub(crate) fn of(self, values: &[f64], text: &str) -> Result<f64> {
        if let Some(at) = values.iter().position(|x| !x.is_finite()) {
            let (row, value) = (at + 1, values[at]);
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
        let (mut recorded, mut next) = (self.recorded(leaves), 0);
        while let Some(token) = self.tokens.get(next) {
            let at = next;
            if let Some((last, value)) = recorded.remove(&at) {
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
                    let (y, start) = pop(&mut stack);
                    let (x, start) = if func.is_binary() { pop(&mut stack) } else { (y, start) };
                    let statistic = |statistic, name: &str| {
                        let text = format!("{name}({})", print(&self.tokens[start..at], leaves).0);
                        leaves.statistic(statistic, x, text).map(|value| graph.constant(value))
                    };
                    (call(func, x, y, statistic)?, start)
                }
                _ => (leaves.leaf(token)?, at),
            };
            stack.push(value);
        }
        Ok(pop(&mut stack).0)
    }

    /// Each `mean(..)` and `sd(..)` whose value is known, so that its columns need not be read:
    /// by its first token, its last token and its value.
    fn recorded<'g>(&self, leaves: &impl Leaves<'g>) -> BTreeMap<usize, (usize, f64)> {
        let known = |call: RangeInclusive<usize>| {
            let value = leaves.recorded(&print(&self.tokens[call.clone()], leaves).0)?;
            Some((*call.start(), (*call.end(), value)))
        };
        self.summaries().into_iter().filter_map(known).collect()
    }

    /// The tokens of each call of `mean` or `sd`, inner calls first.
    pub(crate) fn summaries(&self) -> Vec<RangeInclusive<usize>> {
        let (mut starts, mut calls) = (Vec::new(), Vec::new());
        if !self.tokens.iter().any(|token| matches!(token, Token::Call(Func::Mean | Func::Sd))) {
            return calls;
        }
        for (at, token) in self.tokens.iter().enumerate() {
            match token {
                Token::Call(func) if func.is_binary() => _ = starts.pop(),
                Token::Call(Func::Mean | Func::Sd) => calls.push(starts[starts.len() - 1]..=at),
                Token::Call(_) => {}
                _ => starts.push(at),
            }
        }
        calls
    }
}

fn call<'g>(
    func: Func,
    x: Sym<'g>,
    y: Sym<'g>,
    mut statistic: impl FnMut(Statistic, &str) -> Result<Sym<'g>>,
) -> Result<Sym<'g>> {
    Ok(match func {
        Func::Add => x + y,
        Func::Sub => x - y,
        Func::Mul => x * y,
        Func::Div => x / y,
        Func::Pow => x.pow(y),
        Func::Neg => -x,
        Func::Exp => x.exp(),
        Func::Log => x.ln(),
        Func::Log1p => x.ln_1p(),
        Func::Sqrt => x.sqrt(),
        Func::Abs => x.abs(),
        Func::InvLogit => x.inv_logit(),
        Func::Logit => x.ln() - (-x).ln_1p(),
        Func::Sin => x.unary(Op::Sin),
        Func::Cos => x.unary(Op::Cos),
        Func::LnGamma => x.ln_gamma(),
        Func::Mean => statistic(Statistic::Mean, "mean")?,
        Func::Sd => statistic(Statistic::Sd, "sd")?,
        Func::Center => x - statistic(Statistic::Mean, "mean")?,
        Func::Standardize => {
            (x - statistic(Statistic::Mean, "mean")?) / statistic(Statistic::Sd, "sd")?
        }
    })
}
