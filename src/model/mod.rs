//! A model: priors, definitions and likelihoods, checked but not yet joined to data.

mod array_builder;
mod arrays;
mod builder;
mod categories;
mod check;
mod columns;
mod cycles;
mod expand;
mod formula;
mod key;
mod linear;
mod order;
mod print;
mod remarks;
mod series;
mod size;
mod types;

use std::sync::Arc;

pub use builder::ModelBuilder;
pub(crate) use expand::{Axis, Expansion, Inputs, Quantity, Reported, expand, is_needed};
pub use key::Key;
pub(crate) use key::OwnedKey;
pub use linear::LinearBuilder;
pub(crate) use series::Cycles;
pub use types::Dim;
pub(crate) use types::{Declaration, Kind, Origin, Prefix, ROW, Type};

use crate::dist::Dist;
use crate::error::{Result, err};
use crate::expr::{Expr, Handle, Token};

/// A Bayesian model. The same one goes to every method, and it prints in the book's notation.
///
/// Make one with [`Model::builder`], [`Model::linear`] or [`Model::parse`]. Cloning is cheap, and two
/// models are equal when they print the same.
#[derive(Clone)]
pub struct Model(pub(crate) Arc<Spec>);

#[derive(Clone, Debug, Default)]
pub(crate) struct Spec {
    pub(crate) lines: Vec<Line>,
    /// The declared labels of a column.
    pub(crate) levels: Vec<(String, Vec<String>)>,
    /// The lines, each after those it depends on. Set by the check.
    pub(crate) order: Vec<usize>,
    /// Whether it has priors alone, as it was given no data.
    pub(crate) is_bare: bool,
    /// The parameters that an expansion found to be scales, by name.
    pub(crate) positive: Vec<String>,
    /// Each set of outcomes that are one draw in each row, as `c(W, E)`, with its expanded lines.
    pub(crate) joint: Vec<(String, Vec<usize>)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Line {
    pub(crate) handle: Handle,
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) declared: Declaration,
}

#[derive(Clone, Debug)]
pub(crate) enum Role {
    Param(Shape, Dist),
    /// A named constant is a definition that is one number.
    Define(Expr),
    Outcome(Dist),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Scalar,
    /// One entry for each level of this column.
    Group(String),
    /// Entries 1, 2, ..., as many as its matrix, its categories or its subscripts ask for.
    Vector,
}

impl Line {
    /// A line that is not yet in a model.
    pub(crate) fn new(name: &str, role: Role) -> Self {
        let handle = Handle::new(usize::MAX);
        Self { handle, name: name.to_owned(), role, declared: Declaration::default() }
    }

    pub(crate) fn dist(&self) -> Option<&Dist> {
        match &self.role {
            Role::Param(_, dist) | Role::Outcome(dist) => Some(dist),
            Role::Define(_) => None,
        }
    }

    pub(crate) fn shape(&self) -> Option<&Shape> {
        match &self.role {
            Role::Param(shape, _) => Some(shape),
            _ => None,
        }
    }

    /// The column whose groups the entries of this parameter are.
    pub(crate) fn group(&self) -> Option<&str> {
        match self.shape()? {
            Shape::Group(column) => Some(column),
            _ => None,
        }
    }

    pub(crate) fn is_outcome(&self) -> bool {
        matches!(self.role, Role::Outcome(_))
    }

    /// The expressions on the right of the line.
    pub(crate) fn exprs(&self) -> &[Expr] {
        match &self.role {
            Role::Param(_, dist) | Role::Outcome(dist) => &dist.args,
            Role::Define(expr) => std::slice::from_ref(expr),
        }
    }

    fn exprs_mut(&mut self) -> &mut [Expr] {
        match &mut self.role {
            Role::Param(_, dist) | Role::Outcome(dist) => &mut dist.args,
            Role::Define(expr) => std::slice::from_mut(expr),
        }
    }

    pub(crate) fn tokens(&self) -> impl Iterator<Item = &Token> {
        self.exprs().iter().chain(&self.declared.variate).flat_map(|expr| &expr.tokens)
    }
}

impl Spec {
    /// The line that `handle` was given for.
    pub(crate) fn line(&self, handle: Handle) -> Result<&Line> {
        self.lines.get(handle.line).filter(|line| line.handle == handle).ok_or_else(|| {
            err!(
                Model,
                "a handle from another model was used; use this model's own handle, or the name"
            )
        })
    }

    pub(crate) fn find(&self, name: &str) -> Option<&Line> {
        self.lines.iter().find(|line| line.name == name)
    }

    /// The lines, each after those it depends on.
    pub(crate) fn in_order(&self) -> impl DoubleEndedIterator<Item = &Line> {
        self.order.iter().map(|&at| &self.lines[at])
    }

    pub(crate) fn params(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.shape().is_some())
    }

    pub(crate) fn outcomes(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(|line| line.is_outcome())
    }

    pub(crate) fn levels_of(&self, column: &str) -> Option<&[String]> {
        self.levels.iter().find(|(name, _)| name == column).map(|(_, labels)| &labels[..])
    }
}

impl Model {
    /// The names of the outcomes, in the order written. Beside others, a Markov chain is not one, nor
    /// is a definition of parameters that stands left of `~`.
    pub fn outcomes(&self) -> impl Iterator<Item = &str> {
        let is_seen = |line: &Line| line.chain_states().is_none() && !self.0.is_further_prior(line);
        let has_others = self.0.outcomes().any(is_seen);
        let is_listed = move |line: &&Line| is_seen(line) || !has_others;
        self.0.outcomes().filter(is_listed).map(|line| &line.name[..])
    }

    /// The names of the defined quantities other than constants and whole arrays, in the order written.
    pub fn definitions(&self) -> impl Iterator<Item = &str> {
        let constant = |expr: &Expr| matches!(expr.as_leaf(), Some(Token::Number(_)));
        let defined = move |line: &&Line| {
            line.remark().is_none() && matches!(&line.role, Role::Define(expr) if !constant(expr))
        };
        let is_whole = self.0.whole_lines();
        let by_row = self.0.lines.iter().filter(move |line| !is_whole[line.handle.line]);
        by_row.filter(defined).map(|line| &line.name[..])
    }
}
