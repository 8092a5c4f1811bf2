//! A position among the lexemes, and the small pieces that every part of the grammar reads.

use std::borrow::Cow;

use super::fault::{Fault, Parsed, fault};
use super::lex::{Kind, Lexeme};
use crate::limits;
use crate::model::{Declaration, ROW};

/// A name, and where it was written.
#[derive(Clone)]
pub(super) struct Name<'a> {
    pub(super) text: Cow<'a, str>,
    pub(super) at: &'a str,
}

impl Name<'_> {
    pub(super) fn is_quoted(&self) -> bool {
        self.at.starts_with('`')
    }
}

/// A name with its subscript, if it has one.
#[derive(Clone)]
pub(super) struct Reference<'a> {
    pub(super) name: Name<'a>,
    pub(super) subscript: Subscript<'a>,
    /// Left of `~` or `<-`, whatever more was said of it.
    pub(super) declared: Option<Box<Declaration>>,
    /// Whether it stands for a whole list of arguments, with no `c(...)` around it.
    pub(super) is_list: bool,
}

#[derive(Clone)]
pub(super) enum Subscript<'a> {
    None,
    Column(Name<'a>),
    Label(Cow<'a, str>),
}

impl<'a> Reference<'a> {
    pub(super) fn plain(name: Name<'a>) -> Self {
        Self { name, subscript: Subscript::None, declared: None, is_list: false }
    }

    pub(super) fn declare(&mut self) -> &mut Declaration {
        self.declared.get_or_insert_default()
    }

    /// The name of the line that this would declare: `b[1]` is a scalar of that name.
    pub(super) fn key(&self) -> Cow<'_, str> {
        match &self.subscript {
            Subscript::Label(label) => format!("{}[{label}]", self.name.text).into(),
            _ => self.name.text.as_ref().into(),
        }
    }
}

pub(super) struct Cursor<'l, 'a> {
    /// Never empty: the cursor stays on the end.
    rest: &'l [Lexeme<'a>],
    depth: usize,
    /// The function of R's that the text calls to fit the model, such as `ulam`.
    pub(super) fitter: Option<&'a str>,
    /// The name left of the `~` being read, for which `ulam` writes `!Y`.
    pub(super) variate: Option<Reference<'a>>,
}

impl<'l, 'a> Cursor<'l, 'a> {
    pub(super) fn new(lexemes: &'l [Lexeme<'a>]) -> Self {
        Self { rest: lexemes, depth: 0, fitter: None, variate: None }
    }

    pub(super) fn ahead(&self, steps: usize) -> &'l Lexeme<'a> {
        &self.rest[steps.min(self.rest.len() - 1)]
    }

    pub(super) fn peek(&self) -> &'l Lexeme<'a> {
        self.ahead(0)
    }

    /// Moves on by `steps`, and returns the lexeme that it was on.
    pub(super) fn advance(&mut self, steps: usize) -> &'l Lexeme<'a> {
        let first = self.peek();
        self.rest = &self.rest[steps.min(self.rest.len() - 1)..];
        first
    }

    pub(super) fn eat(&mut self, sign: char) -> bool {
        let found = self.peek().kind == Kind::Sign(sign);
        self.advance(usize::from(found));
        found
    }

    /// The function whose call starts `steps` ahead.
    pub(super) fn call_at(&self, steps: usize) -> Option<&'a str> {
        let name = self.ahead(steps);
        let next = self.ahead(steps + 1);
        (name.kind == Kind::Name && next.kind == Kind::Sign('(')).then_some(name.text)
    }

    /// The fault of finding the next lexeme in place of what is `wanted`.
    pub(super) fn expected(&self, wanted: &str) -> Fault<'a> {
        let Lexeme { kind, text, .. } = *self.peek();
        match kind {
            Kind::End => fault!(text, Syntax, "expected {wanted}, but the formula ends here"),
            _ => fault!(text, Syntax, "expected {wanted}, but found `{text}`"),
        }
    }

    /// Reads the `)` that matches `open`.
    pub(super) fn close(&mut self, open: &'a str, wanted: &str) -> Parsed<'a, ()> {
        let next = self.peek();
        match next.kind {
            Kind::Sign(')') => self.advance(1),
            _ if next.starts_line || matches!(next.kind, Kind::Sign('~') | Kind::Arrow) => {
                return Err(fault!(open, Syntax, "this `(` is not closed; add its `)`"));
            }
            _ => return Err(self.expected(wanted)),
        };
        Ok(())
    }

    /// Reads a function's name and its bracketed items, which commas separate.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Parsed<'a, T>,
    ) -> Parsed<'a, Vec<T>> {
        let open = self.ahead(1).text;
        let mut items = Vec::new();
        self.advance(2);
        while !matches!(self.peek().kind, Kind::Sign(')') | Kind::End) {
            items.push(item(self)?);
            if !self.eat(',') {
                break;
            }
        }
        self.close(open, "`,` or `)`")?;
        Ok(items)
    }

    /// Reads a function's name and the one item in its brackets.
    pub(super) fn only<T>(
        &mut self,
        item: impl FnOnce(&mut Self) -> Parsed<'a, T>,
    ) -> Parsed<'a, T> {
        let open = self.ahead(1).text;
        self.advance(2);
        let item = item(self)?;
        self.close(open, "`)` after one name")?;
        Ok(item)
    }

    /// Runs `read` one level deeper. All recursion passes through here.
    pub(super) fn nested<T>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Parsed<'a, T>,
    ) -> Parsed<'a, T> {
        if self.depth == limits::NESTING {
            let at = self.peek().text;
            let most = limits::NESTING;
            return Err(fault!(
                at,
                Limit,
                "this is nested more than {most} deep; define its parts"
            ));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    pub(super) fn name(&mut self, wanted: &str) -> Parsed<'a, Name<'a>> {
        if !self.peek().is_name() {
            return Err(self.expected(wanted));
        }
        let name = self.advance(1);
        if matches!(self.peek().kind, Kind::Sign('$')) {
            let column = if self.ahead(1).is_name() { self.ahead(1).text } else { "x" };
            let at = name.text;
            let table = name.text;
            return Err(fault!(
                at,
                Syntax,
                "a column goes by its own name: write `{column}`, not `{table}${column}`"
            ));
        }
        Ok(Name { text: name.content(), at: name.text })
    }

    pub(super) fn reference(&mut self, wanted: &str) -> Parsed<'a, Reference<'a>> {
        let name = self.name(wanted)?;
        Ok(Reference { subscript: self.plain_subscript()?, ..Reference::plain(name) })
    }

    /// Reads a subscript that is one column, number or label, if such a one is next. `[[2]]` is
    /// `[2]`, and `[g[i]]` is `[g]`.
    pub(super) fn plain_subscript(&mut self) -> Parsed<'a, Subscript<'a>> {
        let is = |at: usize, sign: char| self.ahead(at).kind == Kind::Sign(sign);
        let brackets = (0..2).take_while(|&at| is(at, '[')).count();
        let item = self.ahead(brackets);
        let has_row =
            is(brackets + 1, '[') && self.ahead(brackets + 2).is(ROW) && is(brackets + 3, ']');
        let len = match item.kind {
            Kind::Name | Kind::Quoted if has_row => 4,
            Kind::Name | Kind::Quoted | Kind::Number | Kind::Text => 1,
            Kind::Sign('-') if self.ahead(brackets + 1).kind == Kind::Number => 2,
            _ => return Ok(Subscript::None),
        };
        if brackets == 0 || !(0..brackets).all(|k| is(brackets + len + k, ']')) {
            return Ok(Subscript::None);
        }
        self.advance(brackets);
        let wanted = "a column, a number or a label in quotes";
        let subscript = if item.is_name() {
            Subscript::Column(self.name(wanted)?)
        } else {
            Subscript::Label(self.label(wanted)?)
        };
        self.advance(brackets + if len == 4 { 3 } else { 0 });
        Ok(subscript)
    }

    /// A group's label, as a table would write it: whole numbers keep their digits.
    pub(super) fn label(&mut self, wanted: &str) -> Parsed<'a, Cow<'a, str>> {
        if self.peek().kind == Kind::Text {
            return Ok(self.advance(1).content());
        }
        // A table reads these as 1 and 0.
        if let Some(code) = ["FALSE", "TRUE"].iter().position(|word| self.peek().is(word)) {
            self.advance(1);
            return Ok(code.to_string().into());
        }
        let sign = if self.eat('-') { "-" } else { "" };
        if self.peek().kind != Kind::Number {
            return Err(self.expected(wanted));
        }
        let number = self.advance(1);
        let digits = number.text.trim_end_matches('L');
        if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return Ok(format!("{sign}{digits}").into());
        }
        Ok(format!("{sign}{}", number.value()?).into())
    }
}
