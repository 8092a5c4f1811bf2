//! What the names right of `~` and `<-` mean: a declared name, a constant, a column, or `pi`.

use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::cursor::{Name, Reference, Subscript};
use super::fault::{Fault, Parsed, fault};
use super::statement::Statement;
use super::step::{Factor, Step};
use crate::data::Data;
use crate::error::{err, nearest};
use crate::expr::{Basis, Expr, Handle, Token};
use crate::model::{Line, Role, Shape};

/// A name left of `~` or `<-`.
pub(super) struct Declared<'s, 'a> {
    pub(super) target: &'s Reference<'a>,
    pub(super) handle: Handle,
    pub(super) is_outcome: bool,
    /// Whether it is discrete with few states, and so is summed out if it is no column.
    pub(super) has_few_states: bool,
    pub(super) shape: Option<Shape>,
}

pub(super) struct Scope<'s, 'a> {
    pub(super) data: &'s Data,
    pub(super) declared: Vec<Declared<'s, 'a>>,
    positions: FxHashMap<Cow<'s, str>, usize>,
    /// Each constant that the caller gave, and its line once it is used.
    constants: FxHashMap<String, (f64, Option<Handle>)>,
    pub(super) constant_lines: Vec<Line>,
}

impl<'s, 'a> Scope<'s, 'a> {
    pub(super) fn new(
        statements: &'s [Statement<'a>],
        data: &'s Data,
        given: &[(&'s str, f64)],
    ) -> Parsed<'a, Self> {
        let mut declared = Vec::new();
        let mut positions = FxHashMap::default();
        for (line, target) in statements.iter().flat_map(Statement::targets).enumerate() {
            declared.push(Declared {
                target,
                handle: Handle::new(line),
                is_outcome: false,
                has_few_states: false,
                shape: None,
            });
            // A name declared twice is left for the check, which then points at the last.
            if target.declared.as_ref().is_none_or(|declared| declared.variate.is_none()) {
                positions.insert(target.key(), line);
            }
        }
        let mut constants = FxHashMap::default();
        for &(name, value) in given {
            if let Some(&line) = positions.get(name) {
                let at = declared[line].target.name.at;
                return Err(fault!(at, Model, "`{name}` is also given as a constant; remove one")
                    .naming(name));
            }
            if constants.insert(name.to_owned(), (value, None)).is_some() {
                let error = err!(Setting, "the constant `{name}` is given twice; remove one");
                return Err(error.naming([name]).into());
            }
        }
        Ok(Self { data, declared, positions, constants, constant_lines: Vec::new() })
    }

    pub(super) fn find(&self, name: &str) -> Option<&Declared<'s, 'a>> {
        self.positions.get(name).map(|&line| &self.declared[line])
    }

    /// `this` is the line whose custom density the expression is.
    pub(super) fn expr(&mut self, steps: &[Step<'a>], this: Option<usize>) -> Parsed<'a, Expr> {
        let mut tokens = Vec::with_capacity(steps.len());
        for step in steps {
            tokens.push(match step {
                Step::Number(x) => Token::Number(*x),
                Step::Call(func) => Token::Call(*func),
                Step::Is(column, label) => {
                    if !self.find(&column.text).is_some_and(|line| line.is_outcome) {
                        self.check_column(column)?;
                    }
                    Token::Is(column.text[..].into(), label[..].into())
                }
                Step::Label(label) => Token::Label(label[..].into()),
                Step::Array(func, count) => Token::Array(*func, *count),
                Step::Product(product) => {
                    Token::Product(Arc::new(self.basis(&product.0)?), self.vector(&product.1)?)
                }
                Step::Reference(used) if this.is_some_and(|line| self.is_own(line, used)) => {
                    Token::This
                }
                Step::Reference(used) => self.reference(used)?,
            });
        }
        Ok(Expr { tokens })
    }

    fn is_own(&self, line: usize, used: &Reference) -> bool {
        self.positions.get(&used.key()) == Some(&line)
            && match (&used.subscript, &self.declared[line].shape) {
                (Subscript::Column(index), Some(Shape::Group(column))) => index.text == *column,
                (Subscript::Column(_), _) => false,
                _ => true,
            }
    }

    fn reference(&mut self, used: &Reference<'a>) -> Parsed<'a, Token> {
        let name = &used.name;
        self.check_index(used)?;
        Ok(match (&used.subscript, self.find(&used.key())) {
            (Subscript::Column(column), _) => {
                Token::Index(self.vector(name)?, column.text[..].into())
            }
            (_, Some(line)) if line.is_outcome => Token::Column(used.key()[..].into()),
            (_, Some(line)) => Token::Name(line.handle),
            (Subscript::Label(label), None) => Token::Entry(self.vector(name)?, label[..].into()),
            (Subscript::None, None) => match self.constant(&name.text) {
                Some(handle) => Token::Name(handle),
                None if self.data.has(&name.text) => Token::Column(name.text[..].into()),
                None if name.text == "pi" && !name.is_quoted() => Token::Pi,
                None if name.text == "TRUE" => Token::Number(1.0),
                None if name.text == "FALSE" => Token::Number(0.0),
                None => return Err(self.unknown(name)),
            },
        })
    }

    /// The line of a constant that the caller gave, or of a scalar in the data.
    pub(super) fn constant(&mut self, name: &str) -> Option<Handle> {
        if let Some(value) = self.data.scalar(name).filter(|_| self.data.find(name).is_none()) {
            self.constants.entry(name.to_owned()).or_insert((value, None));
        }
        let (value, handle) = self.constants.get_mut(name)?;
        Some(*handle.get_or_insert_with(|| {
            let handle = Handle::new(self.declared.len() + self.constant_lines.len());
            let role = Role::Define((*value).into());
            self.constant_lines.push(Line { handle, ..Line::new(name, role) });
            handle
        }))
    }

    /// The line that a subscript or `%*%` applies to. The check says whether its shape fits.
    fn vector(&self, name: &Name<'a>) -> Parsed<'a, Handle> {
        let Name { text, at } = name;
        match self.find(text) {
            Some(line) => Ok(line.handle),
            None if self.data.find(text).is_some() => Err(fault!(
                *at,
                Model,
                "`{text}` is a column, but is used as a vector parameter; write the column with no subscript, or give a parameter another name and a prior"
            )
            .naming(text)),
            None => Err(self.unknown(name)),
        }
    }

    fn basis(&self, Factor { name, spline }: &Factor<'a>) -> Parsed<'a, Basis> {
        let column = name.text.to_string();
        let Some((knots, degree)) = spline.clone() else {
            // The first column is enough here, and counting them all takes time.
            if self.data.find(&format!("{column}.1")).is_none() {
                self.data
                    .matrix_width(&column)
                    .map_err(|error| Fault { error, at: Some(name.at) })?;
            }
            return Ok(Basis::Columns(column));
        };
        self.check_column(name)?;
        Ok(Basis::Spline { column, knots, degree })
    }

    fn check_column(&self, Name { text, at }: &Name<'a>) -> Parsed<'a, ()> {
        self.data.column(text).map(drop).map_err(|error| Fault { error, at: Some(at) })
    }

    /// Refuses a subscript that is a name but not a column.
    pub(super) fn check_index(&self, used: &Reference<'a>) -> Parsed<'a, ()> {
        let Subscript::Column(index) = &used.subscript else { return Ok(()) };
        if self.find(&index.text).is_some_and(|line| line.has_few_states) {
            return Ok(());
        }
        self.check_column(index).map_err(|fault| match (used.name.at, index.at) {
            (name, row @ ("j" | "n")) => fault!(
                row,
                UnknownName,
                "no column is named `{row}`, and every line already holds for each row: write `{name}`, not `{name}[{row}]`, or index by a column of groups"
            )
            .naming(row),
            _ => fault,
        })
    }

    fn unknown(&self, Name { text: name, at }: &Name<'a>) -> Fault<'a> {
        let lines = self.declared.iter().map(|line| line.target.key());
        let mut lines: Vec<_> =
            lines.chain(self.constants.keys().map(|name| name[..].into())).collect();
        let entry = format!("{name}[");
        let entry = lines.iter().find(|line| line.starts_with(&entry)).cloned();
        lines.retain(|line| self.data.find(line).is_none());
        let advice = match (entry, nearest(name, &lines), nearest(name, self.data.names())) {
            (Some(entry), ..) => format!(
                "entries such as `{entry}` have lines of their own, so each that is used needs one, and they are used one at a time"
            ),
            _ if self.data.find(&format!("{name}.1")).is_some() => {
                format!("it is a matrix, so write `{name} %*% b`")
            }
            (_, Some(line), Some(column)) => {
                format!("did you mean `{line}`, or the column `{column}`?")
            }
            (_, Some(line), None) => format!("did you mean `{line}`?"),
            (_, None, Some(column)) => format!("did you mean the column `{column}`?"),
            (_, None, None) => {
                format!("give it a prior with `{at} ~ ...`, or a value with `{at} <- ...`")
            }
        };
        fault!(*at, UnknownName, "`{name}` is neither declared nor a column; {advice}").naming(name)
    }
}
