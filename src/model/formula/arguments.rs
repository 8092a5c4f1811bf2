//! The arguments of a call, matched as R matches them: by name, and the rest in order.

use super::cursor::Cursor;
use super::fault::{Fault, Parsed, fault};
use super::lex::Kind;
use super::step::{Step, Steps};
use crate::arrange::Arrange;
use crate::error::list;
use crate::expr::{ArrayFunc, Func};
use crate::model::size::check_terms;

/// For each argument of a function, the names that it goes by.
pub(super) type Slots<'s> = &'s [&'s [&'s str]];

pub(super) struct Call<'a> {
    pub(super) name: &'a str,
    pub(super) arguments: Vec<Argument<'a>>,
}

pub(super) struct Argument<'a> {
    pub(super) name: Option<&'a str>,
    pub(super) at: &'a str,
    /// Whether it was written `c(...)`. If not, it has one value.
    pub(super) is_list: bool,
    /// Whether it was written `softmax(...)`, which makes it a list of scores.
    pub(super) is_softmax: bool,
    pub(super) values: Vec<Steps<'a>>,
}

impl<'a> Cursor<'_, 'a> {
    pub(super) fn call(&mut self) -> Parsed<'a, Call<'a>> {
        Ok(Call { name: self.peek().text, arguments: self.list(Self::argument)? })
    }

    pub(super) fn argument(&mut self) -> Parsed<'a, Argument<'a>> {
        let named = self.peek().kind == Kind::Name && self.ahead(1).kind == Kind::Sign('=');
        let name = named.then(|| self.advance(2).text);
        let at = self.peek().text;
        let is_list = matches!(self.call_at(0), Some("c" | "softmax")) && self.is_whole_argument();
        let is_softmax = is_list && self.call_at(0) == Some("softmax");
        let values = if is_softmax && self.call_at(2) == Some("c") {
            self.only(|cursor| cursor.list(Self::expression))?
        } else if is_list {
            self.list(Self::expression)?
        } else {
            vec![self.expression()?]
        };
        Ok(Argument { name, at, is_list, is_softmax, values })
    }
}

impl<'a> Call<'a> {
    /// The argument given for each of `slots`.
    pub(super) fn matched(self, slots: Slots) -> Parsed<'a, Vec<Option<Argument<'a>>>> {
        let Self { name: function, mut arguments } = self;
        let takes = || match &slots.iter().map(|slot| slot[0]).collect::<Vec<_>>()[..] {
            [] => "none".to_owned(),
            names => list(names),
        };
        let mut filled: Vec<Option<Argument>> = slots.iter().map(|_| None).collect();
        arguments.arrange_by_key(|argument| argument.name.is_none());
        for argument in arguments {
            let slot = match argument.name {
                Some(name) => slots.iter().position(|slot| slot.contains(&name)).ok_or_else(|| {
                    fault!(
                        name,
                        Syntax,
                        "`{function}` has no argument `{name}`; it takes {}",
                        takes()
                    )
                }),
                None => filled.iter().position(Option::is_none).ok_or_else(|| {
                    fault!(
                        argument.at,
                        Syntax,
                        "`{function}` has too many arguments; it takes {}",
                        takes()
                    )
                }),
            }?;
            let at = argument.at;
            if filled[slot].replace(argument).is_some() {
                let name = slots[slot][0];
                return Err(fault!(
                    at,
                    Syntax,
                    "`{function}` is given its `{name}` twice; remove one"
                ));
            }
        }
        Ok(filled)
    }
}

impl<'a> Argument<'a> {
    pub(super) fn required(given: Option<Self>, function: &'a str, slot: &str) -> Parsed<'a, Self> {
        given.ok_or_else(|| fault!(function, Syntax, "`{function}` needs its `{slot}`"))
    }

    pub(super) fn unnamed(self, function: &str) -> Parsed<'a, Self> {
        match self.name {
            Some(name) => Err(fault!(name, Syntax, "`{function}` has no argument `{name}`")),
            None => Ok(self),
        }
    }

    pub(super) fn single(self) -> Parsed<'a, Steps<'a>> {
        if self.values.is_empty() {
            return Err(self.needs("a value"));
        }
        let func = if self.is_softmax { ArrayFunc::Softmax } else { ArrayFunc::List };
        let list = self.is_list.then_some(Step::Array(func, self.values.len()));
        Ok(self.values.into_iter().flatten().chain(list).collect())
    }

    /// The values of a list, with scores turned into probabilities.
    pub(super) fn entries(self) -> Parsed<'a, Vec<Steps<'a>>> {
        if !self.is_softmax {
            return Ok(self.values);
        }
        let mut ln_total = Vec::new();
        for (k, score) in self.values.iter().enumerate() {
            ln_total.extend_from_slice(score);
            ln_total.extend((k > 0).then_some(Step::Call(Func::LogSumExp)));
        }
        check_terms(ln_total.len().saturating_mul(self.values.len()))?;
        let rest = [Func::Sub, Func::Exp].map(Step::Call);
        Ok(self.values.iter().map(|score| [&score[..], &ln_total, &rest].concat()).collect())
    }

    pub(super) fn numbers(&self) -> Parsed<'a, Vec<f64>> {
        let number = |steps: &Steps| match steps[..] {
            [Step::Number(x)] => Ok(x),
            _ => Err(self.needs("to be written out in numbers")),
        };
        self.values.iter().map(number).collect()
    }

    pub(super) fn count(self) -> Parsed<'a, usize> {
        match self.numbers()?[..] {
            [x] if x >= 0.0 && x.fract() == 0.0 => Ok(x as usize),
            _ => Err(self.needs("to be a whole number")),
        }
    }

    fn needs(&self, what: &str) -> Fault<'a> {
        fault!(self.at, Syntax, "this argument needs {what}")
    }
}
