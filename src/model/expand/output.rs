//! The lines that expansion has written so far.
//!
//! A line of the user's that stays one line keeps its place and its handle. The rest come after.

use std::sync::Arc;

use super::inputs::Reader;
use crate::arrange::Arrange;
use crate::error::{Result, err};
use crate::expr::{Element, Expr, Handle, Index, Token};
use crate::limits;
use crate::model::{Line, Origin, Role, Spec};

pub(super) struct Output {
    pub(super) spec: Spec,
    pub(super) data: Reader,
    /// The name of the user's line that is being expanded.
    pub(super) owner: String,
    /// The names of the user's lines.
    names: Vec<String>,
    /// For each line, whether its value differs from row to row.
    varies: Vec<bool>,
    terms: usize,
    /// For each line, the user's line that it is part of.
    owners: Vec<usize>,
    owner_line: usize,
}

impl Output {
    pub(super) fn new(model: &Spec, data: Reader) -> Self {
        let mut spec = model.clone();
        for line in &mut spec.lines {
            *line = Line { handle: line.handle, ..hidden(&line.name, line.handle.line, 0.into()) };
        }
        let names: Vec<String> = model.lines.iter().map(|line| line.name.clone()).collect();
        let varies = vec![true; names.len()];
        let owners = (0..names.len()).collect();
        Self { spec, data, owner: String::new(), names, varies, terms: 0, owners, owner_line: 0 }
    }

    /// Makes what is written next a part of `line`.
    pub(super) fn start(&mut self, line: &Line) {
        self.owner.clone_from(&line.name);
        self.owner_line = line.handle.line;
    }

    /// The lines of parameters in the order of the user's priors, and then those that fill gaps.
    /// Printing a model keeps that order, though not that of all its lines.
    pub(super) fn layout(&self) -> Vec<usize> {
        let mut lines: Vec<&Line> = self.spec.params().collect();
        lines.arrange_by_key(|line| match &line.declared.origin {
            Origin::Imputed(column) => (Some(column), 0),
            _ => (None, self.owners[line.handle.line]),
        });
        lines.into_iter().map(|line| line.handle.line).collect()
    }

    pub(super) fn rows(&self) -> usize {
        self.data.kept.rows
    }

    pub(super) fn push(&mut self, mut line: Line) -> Result<Handle> {
        self.spend(1 + line.tokens().count())?;
        if line.tokens().any(|token| matches!(token, Token::TooLarge)) {
            self.spend(usize::MAX)?;
        }
        let varies = matches!(&line.role, Role::Define(expr) if self.varies(expr));
        let at = line.handle.line;
        if self.names.get(at) == Some(&line.name) {
            self.varies[at] = varies;
            self.spec.lines[at] = line;
            return Ok(self.spec.lines[at].handle);
        }
        line.handle = Handle::new(self.spec.lines.len());
        self.varies.push(varies);
        self.owners.push(self.owner_line);
        self.spec.lines.push(line);
        Ok(self.spec.lines[self.spec.lines.len() - 1].handle)
    }

    /// Counts `terms` against the limit, before they are written.
    pub(super) fn spend(&mut self, terms: usize) -> Result<()> {
        self.terms = self.terms.saturating_add(terms);
        let what = "terms in the model, with its vectors and matrices written out";
        limits::check(what, &[self.terms], limits::EXPANDED_TERMS, "use smaller ones")
    }

    /// `expr` as a single token, so that it can be used many times at no cost.
    pub(super) fn share(&mut self, expr: Expr) -> Result<Expr> {
        // The value of a custom density has a meaning on its own line only.
        let is_own = expr.tokens.iter().any(|token| matches!(token, Token::This));
        if is_own || expr.as_leaf().is_some_and(|token| !matches!(token, Token::TooLarge)) {
            return Ok(expr);
        }
        let handle = self.push(hidden(&self.owner, self.spec.lines.len(), expr))?;
        Ok(Expr::leaf(Token::Name(handle)))
    }

    /// The one of `choices` that `index` names.
    pub(super) fn choose(&mut self, index: &Index, mut choices: Vec<Expr>) -> Result<Expr> {
        if let Index::At(position) = index {
            return Ok(choices.swap_remove(*position));
        }
        if choices.is_empty() {
            return Err(err!(Shape, "there are no entries to choose from"));
        }
        self.spend(choices.len())?;
        let choice = Element::Choice(index.clone(), choices.len());
        Ok(Expr::apply(Token::Element(Arc::new(choice)), choices))
    }

    /// Whether `expr` differs from row to row.
    pub(super) fn varies(&self, expr: &Expr) -> bool {
        expr.row_tokens().any(|token| match token {
            Token::Name(handle) => self.varies[handle.line],
            Token::Element(element) => element.reads_table(),
            Token::Number(_) | Token::Pi | Token::Call(_) | Token::Entry(..) => false,
            _ => true,
        })
    }

    /// The number that `expr` is, if it is one or the name of one.
    pub(super) fn constant(&self, expr: &Expr) -> Option<f64> {
        match expr.as_leaf()? {
            Token::Number(value) => Some(*value),
            Token::Name(handle) if !self.varies[handle.line] => {
                match &self.spec.lines[handle.line].role {
                    Role::Define(expr) => self.constant(expr),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The value of `expr`, if it is arithmetic on constants.
    pub(super) fn number(&self, expr: &Expr) -> Option<f64> {
        self.constant(expr).or_else(|| constant_in(&self.spec, expr))
    }

    /// Keeps `scale` positive, if it is a parameter.
    pub(super) fn keep_positive(&mut self, scale: &Expr) {
        let name = match scale.as_leaf() {
            Some(Token::Name(handle) | Token::Index(handle, _)) => {
                let line = &self.spec.lines[handle.line];
                line.shape().map(|_| line.name.clone())
            }
            Some(Token::Entry(handle, label)) => {
                Some(self.spec.lines[handle.line].entry_name(label))
            }
            _ => None,
        };
        self.spec.positive.extend(name);
    }

    /// The tokens that `expr` reads on each row, itself or through definitions.
    fn tokens_behind(&self, expr: &Expr) -> Vec<Token> {
        let line = Line::new("", Role::Define(expr.clone()));
        self.spec.tokens_behind(&line).into_iter().cloned().collect()
    }

    /// The columns that `expr` reads, if all that it reads of a row is their numbers.
    pub(super) fn columns_behind(&self, expr: &Expr) -> Option<Vec<String>> {
        let mut columns = Vec::new();
        for token in self.tokens_behind(expr) {
            match &token {
                Token::Column(name) => columns.push(name.to_string()),
                Token::Number(_)
                | Token::Pi
                | Token::Call(_)
                | Token::Name(_)
                | Token::Entry(..) => {}
                _ => return None,
            }
        }
        Some(columns)
    }

    /// Keeps the fitted columns that `expr` reads, and that of any `groups`.
    pub(super) fn keep_columns(&mut self, expr: &Expr, groups: Option<&str>) -> Result<()> {
        for token in self.tokens_behind(expr) {
            let columns = match &token {
                Token::Element(element) => {
                    let indexes = element.indexes().into_iter().filter_map(Index::column);
                    indexes.chain(element.column()).collect()
                }
                _ => Vec::from_iter(token.column()),
            };
            columns.into_iter().try_for_each(|column| self.data.keep_column(column))?;
            token.matrix().into_iter().try_for_each(|matrix| self.data.keep_matrix(matrix))?;
        }
        groups.into_iter().try_for_each(|column| self.data.keep_column(column))
    }
}

/// The definition at `place` that is a step in working out `owner`.
fn hidden(owner: &str, place: usize, value: Expr) -> Line {
    let mut line = Line::new(&format!("{owner}#{place}"), Role::Define(value));
    line.declared.origin = Origin::Hidden;
    line
}

/// The value of `expr`, if it is arithmetic on numbers and on the constants of `spec`.
pub(super) fn constant_in(spec: &Spec, expr: &Expr) -> Option<f64> {
    let mut plain = expr.clone();
    for token in &mut plain.tokens {
        if let Token::Name(handle) = token {
            let Role::Define(value) = &spec.lines[handle.line].role else { return None };
            // A chain of names is followed, but no tree of them, which could grow without end.
            let is_simple = value.tokens.iter().filter_map(Token::handle).count() <= 1;
            *token = Token::Number(constant_in(spec, Some(value).filter(|_| is_simple)?)?);
        }
    }
    let value = plain.evaluate(1, |_| Err(err!(Shape, "not a constant")));
    Some(value.ok()?[0])
}
