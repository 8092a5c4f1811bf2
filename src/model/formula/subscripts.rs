//! Types and prefixes left of a name, subscripts after one, and functions of whole arrays.

use super::arguments::{Argument, Call};
use super::cursor::{Cursor, Reference, Subscript};
use super::fault::{Parsed, fault};
use super::lex::Kind;
use super::step::{Step, Steps};
use crate::dist::{Dist, Joint};
use crate::expr::ArrayFunc;
use crate::model::{self, Declaration, Dim, Prefix, Type};

impl<'a> Cursor<'_, 'a> {
    /// Reads any `transpars>` and any `vector[3]:` at the start of a statement.
    pub(super) fn declaration(&mut self) -> Parsed<'a, Declaration> {
        let mut declared = Declaration::default();
        if self.ahead(1).kind == Kind::Sign('>')
            && let Some(&(_, prefix)) = Prefix::NAMES.iter().find(|known| self.peek().is(known.0))
        {
            declared.prefix = Some(prefix);
            self.advance(2);
        }
        let word = self.peek().text;
        let known = model::Kind::NAMES.iter().find(|known| self.peek().is(known.0));
        let Some(&(_, mut kind, rank)) = known.filter(|_| self.has_colon()) else {
            return Ok(declared);
        };
        self.advance(1);
        let mut dims = self.dims()?;
        self.advance(1);
        match &dims[..] {
            [Dim::Count(1)] if rank == 0 => dims.clear(),
            [_] if rank == 0 => kind = model::Kind::Vector,
            [rows, columns] if rows == columns && kind.is_square() => dims.truncate(1),
            _ if dims.len() == rank => {}
            _ => {
                let example = ["", "[3]", "[3, 2]"][rank];
                return Err(fault!(
                    word,
                    Syntax,
                    "`{word}` takes its size as in `{word}{example}:`"
                ));
            }
        }
        declared.ty = Some(Type::new(kind, dims));
        Ok(declared)
    }

    /// Whether a `:` follows this word and any sizes.
    fn has_colon(&self) -> bool {
        /// Lexemes enough for more sizes than any type has.
        const LONGEST: usize = 12;
        let close = (1..LONGEST).find(|&at| self.ahead(at).kind == Kind::Sign(']'));
        let end = if self.ahead(1).kind == Kind::Sign('[') { close } else { Some(0) };
        end.is_some_and(|end| self.ahead(end + 1).kind == Kind::Sign(':'))
    }

    /// Reads any sizes in square brackets.
    fn dims(&mut self) -> Parsed<'a, Vec<Dim>> {
        let mut dims = Vec::new();
        if !self.eat('[') {
            return Ok(dims);
        }
        let wanted = "a size: a whole number, a number in the data, or a column of groups";
        loop {
            dims.push(match self.peek().text.trim_end_matches('L').parse() {
                Ok(count) if count > 0 => {
                    self.advance(1);
                    Dim::Count(count)
                }
                _ => Dim::Name(self.name(wanted)?.text.into_owned()),
            });
            if self.eat(']') {
                return Ok(dims);
            }
            if !self.eat(',') {
                return Err(self.expected("`,` or `]`"));
            }
        }
    }

    /// Reads what stands left of `~` or `<-`: a name, and any subscripts.
    pub(super) fn target(&mut self, wanted: &str) -> Parsed<'a, Reference<'a>> {
        let mut target = self.reference(wanted)?;
        self.further_subscripts(&mut target)?;
        Ok(target)
    }

    /// Gives the subscripts after a `c(...)` to each of its `targets`.
    pub(super) fn shared_subscripts(&mut self, targets: &mut [Reference<'a>]) -> Parsed<'a, ()> {
        if self.peek().kind != Kind::Sign('[') {
            return Ok(());
        }
        let at = self.peek().text;
        let mut shared = Reference { subscript: self.plain_subscript()?, ..targets[0].clone() };
        self.further_subscripts(&mut shared)?;
        for target in targets {
            if !matches!(target.subscript, Subscript::None) || target.declared.is_some() {
                return Err(fault!(
                    at,
                    Syntax,
                    "a name in this `c(...)` has a subscript of its own"
                ));
            }
            *target = Reference { name: target.name.clone(), ..shared.clone() };
        }
        Ok(())
    }

    fn further_subscripts(&mut self, target: &mut Reference<'a>) -> Parsed<'a, ()> {
        if matches!(target.subscript, Subscript::None) && self.peek().kind == Kind::Sign('[') {
            let ty = Type { each: self.dims()?, ..Type::new(model::Kind::Real, []) };
            target.declare().ty = Some(ty);
        }
        Ok(())
    }

    /// Reads any subscripts after the operand that ends `steps`.
    pub(super) fn subscripts(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        while self.eat('[') {
            let mut count = 1;
            loop {
                self.nested(|cursor| cursor.subscript(steps))?;
                count += 1;
                if self.eat(']') {
                    break;
                }
                if !self.eat(',') {
                    return Err(self.expected("`,` or `]`"));
                }
            }
            steps.push(Step::Array(ArrayFunc::Subscript, count));
        }
        Ok(())
    }

    fn subscript(&mut self, steps: &mut Steps<'a>) -> Parsed<'a, ()> {
        match self.peek().kind {
            Kind::Sign(',' | ']') => steps.push(Step::Array(ArrayFunc::All, 0)),
            Kind::Text => steps.push(Step::Label(self.advance(1).content())),
            _ => {
                steps.append(&mut self.expression()?);
                if self.eat(':') {
                    steps.append(&mut self.expression()?);
                    steps.push(Step::Array(ArrayFunc::Range, 2));
                }
            }
        }
        Ok(())
    }

    /// Whether the call that starts here ends an argument.
    pub(super) fn is_whole_argument(&self) -> bool {
        let mut depth = 0_usize;
        for at in 1.. {
            match self.ahead(at).kind {
                Kind::Sign('(') => depth += 1,
                Kind::Sign(')') if depth == 1 => {
                    let next = self.ahead(at + 1);
                    return matches!(next.kind, Kind::Sign(',' | ')')) || next.starts_line;
                }
                Kind::Sign(')') => depth -= 1,
                Kind::End => break,
                _ => {}
            }
        }
        true
    }
}

/// Adds the steps of `call`, which is of `func` and takes `arity` arguments if that is fixed.
pub(super) fn array_function<'a>(
    call: Call<'a>,
    (func, arity): (ArrayFunc, Option<usize>),
    steps: &mut Steps<'a>,
) -> Parsed<'a, ()> {
    let Call { name, arguments } = call;
    let count = arguments.len();
    if count == 0 || arity.is_some_and(|arity| arity != count) {
        let takes = arity.map_or("at least 1".to_owned(), |arity| arity.to_string());
        return Err(fault!(name, Syntax, "`{name}` has {count} arguments, but takes {takes}"));
    }
    let mut operands = Vec::new();
    for argument in arguments {
        operands.push(argument.unnamed(name)?.single()?);
    }
    if func == ArrayFunc::MergeMissing {
        operands[1] = match (&operands[0][..], &operands[1][..]) {
            (
                [Step::Reference(_)],
                [Step::Reference(Reference { name, subscript: Subscript::None, .. })],
            ) => {
                vec![Step::Label(name.text.clone())]
            }
            _ => {
                return Err(fault!(
                    name,
                    Syntax,
                    "`{name}` takes a column, and a name for its gaps"
                ));
            }
        };
    }
    steps.extend(operands.into_iter().flatten());
    steps.push(Step::Array(func, count));
    Ok(())
}

/// A call of a multivariate distribution. A Normal's standard deviations may be left out.
pub(super) fn joint<'a>(call: Call<'a>, joint: Joint) -> Parsed<'a, Dist<Steps<'a>>> {
    let name = call.name;
    let family = joint.family();
    let slots: Vec<_> = family.args.iter().map(|arg| arg.names).collect();
    let mut args = Vec::new();
    for (k, given) in call.matched(&slots)?.into_iter().enumerate() {
        if k < 2 || given.is_some() {
            args.push(Argument::required(given, name, slots[k][0])?.single()?);
        }
    }
    Ok(Dist::new(family, args))
}
