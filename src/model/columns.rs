//! The columns that a model names.
//!
//! Inside a model names are exact: a column is an outcome only if the two are spelt alike. Tables
//! overlook letter case, so [`Model::spelt_for`] settles once which spellings are one column.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Line, Model, ROW, Role, Shape, Spec, Type};
use crate::data::Data;
use crate::error::Result;
use crate::expr::{Basis, Expr, SeriesCall, Token};

impl Token {
    /// The one column that this reads.
    pub(crate) fn column(&self) -> Option<&str> {
        match self {
            Self::Column(column) | Self::Index(_, column) | Self::Is(column, _) => Some(column),
            Self::Product(basis, _) => match &**basis {
                Basis::Spline { column, .. } => Some(column),
                Basis::Columns(_) => None,
            },
            Self::Element(element) => element.column(),
            _ => None,
        }
    }

    /// The matrix of columns that this reads.
    pub(crate) fn matrix(&self) -> Option<&str> {
        match self {
            Self::Product(basis, _) => match &**basis {
                Basis::Columns(name) => Some(name),
                Basis::Spline { .. } => None,
            },
            _ => None,
        }
    }

    fn set_column(&mut self, name: &str) {
        match self {
            Self::Column(column) | Self::Index(_, column) | Self::Is(column, _) => {
                *column = name.into()
            }
            Self::Product(basis, _) => {
                if let Basis::Spline { column, .. } = Arc::make_mut(basis) {
                    *column = name.to_owned();
                }
            }
            _ => {}
        }
    }
}

impl Expr {
    /// The tokens that are read on each row. Those in `mean(y)` are not: that is a number which
    /// the fitted data fix, whatever becomes of `y`.
    pub(super) fn row_tokens(&self) -> impl Iterator<Item = &Token> {
        self.tokens_read(vec![true; self.tokens.len()])
    }

    /// The tokens that are read on each row, less those that are read on other rows.
    pub(super) fn unlagged_tokens(&self) -> impl Iterator<Item = &Token> {
        let mut read = vec![true; self.tokens.len()];
        for call in SeriesCall::all(&self.tokens).iter().filter(|call| call.is_lag) {
            read[call.subject_span()].fill(false);
        }
        self.tokens_read(read)
    }

    fn tokens_read(&self, mut read: Vec<bool>) -> impl Iterator<Item = &Token> {
        for call in self.summaries() {
            read[call].fill(false);
        }
        self.tokens.iter().zip(read).filter(|(_, read)| *read).map(|(token, _)| token)
    }
}

impl Spec {
    /// Every column that is named, other than those of matrices.
    pub(crate) fn column_names(&self) -> BTreeSet<&str> {
        let outcomes = self.outcomes().filter(|line| line.declared.variate.is_none());
        let outcomes = outcomes.map(|line| &line.name[..]);
        let sizes = self.lines.iter().flat_map(|line| &line.declared.ty).flat_map(Type::names);
        let sizes = sizes.filter(|&name| name != ROW && self.find(name).is_none());
        let groups = self.lines.iter().filter_map(Line::group).chain(sizes);
        let read = self.lines.iter().flat_map(Line::tokens).filter_map(Token::column);
        outcomes.chain(groups).chain(read).collect()
    }

    /// Whether `line` puts a definition of parameters alone left of `~`, as a soft sum to zero does.
    /// The engine takes it for an outcome, but it is part of the prior.
    pub(crate) fn is_further_prior(&self, line: &Line) -> bool {
        let is_param =
            |token: &Token| self.referent(token).is_some_and(|own| own.shape().is_some());
        let is_column = |token: &Token| token.column().or(token.matrix()).is_some();
        let Some(variate) = &line.declared.variate else { return false };
        self.through_definitions(variate, |expr| expr.tokens.iter().collect()).any(is_param)
            && !self.through_definitions(variate, |expr| expr.row_tokens().collect()).any(is_column)
    }

    /// The tokens that `read` finds in `expr`, and in the definitions that those name.
    fn through_definitions<'a>(
        &'a self,
        expr: &'a Expr,
        read: fn(&Expr) -> Vec<&Token>,
    ) -> impl Iterator<Item = &'a Token> {
        let mut tokens = read(expr);
        let mut seen = BTreeSet::new();
        let mut next = 0;
        while let Some(token) = tokens.get(next) {
            next += 1;
            if let Some(Line { role: Role::Define(value), handle, .. }) = self.referent(token)
                && seen.insert(handle.line)
            {
                tokens.extend(read(value));
            }
        }
        tokens.into_iter()
    }

    /// The tokens that `line` reads on each row, itself or through definitions and priors.
    pub(crate) fn tokens_behind<'a>(&'a self, line: &'a Line) -> Vec<&'a Token> {
        let mut seen = vec![false; self.lines.len()];
        let mut waiting = vec![line];
        let mut tokens = Vec::new();
        while let Some(line) = waiting.pop() {
            for token in
                line.exprs().iter().chain(&line.declared.variate).flat_map(Expr::row_tokens)
            {
                tokens.push(token);
                if let Some(other) = self.referent(token)
                    && !std::mem::replace(&mut seen[other.handle.line], true)
                {
                    waiting.push(other);
                }
            }
        }
        tokens
    }

    /// The outcome that is spelt exactly `name`.
    pub(crate) fn outcome(&self, name: &str) -> Option<&Line> {
        self.outcomes().find(|line| line.name == name)
    }

    /// The outcome that a caller means by `name`, by the rule that finds a table's columns.
    pub(crate) fn outcome_called(&self, name: &str) -> Option<&Line> {
        self.outcome(name).or_else(|| self.outcome(find_among(self.column_names(), name)?))
    }

    /// For each column that is an outcome's under another spelling, the outcome's spelling.
    fn other_spellings(&self, data: &Data) -> FxHashMap<String, String> {
        let mut spellings = FxHashMap::default();
        let outcomes: FxHashMap<String, &str> =
            self.outcomes().map(|line| (line.name.to_lowercase(), &line.name[..])).collect();
        for name in self.column_names() {
            let Some(&outcome) = outcomes.get(&name.to_lowercase()) else { continue };
            let same = match (data.find(name), data.find(outcome)) {
                // Prior simulation needs no outcomes in the table.
                (None, None) => find_among([outcome], name).is_some(),
                _ => data.is_same_column(name, outcome),
            };
            if same && self.outcome(name).is_none() {
                spellings.insert(name.to_owned(), outcome.to_owned());
            }
        }
        spellings
    }

    /// Spells each use of an outcome's column in `data` as the outcome is.
    fn respell(&mut self, spellings: &FxHashMap<String, String>) {
        for line in &mut self.lines {
            if let Role::Param(Shape::Group(column), _) = &mut line.role
                && let Some(spelling) = spellings.get(column)
            {
                column.clone_from(spelling);
            }
            for token in line.exprs_mut().iter_mut().flat_map(|expr| &mut expr.tokens) {
                if let Some(spelling) = token.column().and_then(|name| spellings.get(name)) {
                    token.set_column(spelling);
                }
            }
        }
        for (column, _) in &mut self.levels {
            if let Some(spelling) = spellings.get(column) {
                column.clone_from(spelling);
            }
        }
    }
}

impl Model {
    /// The model with each use of an outcome's column in `data` spelt as the outcome is.
    pub(crate) fn spelt_for(&self, data: &Data) -> Result<Self> {
        let spellings = self.0.other_spellings(data);
        if spellings.is_empty() {
            return Ok(self.clone());
        }
        let mut spec = Spec::clone(&self.0);
        spec.respell(&spellings);
        spec.order = spec.check()?;
        Ok(Self(Arc::new(spec)))
    }
}

/// The one of `names` that `name` would find if they were a table's columns.
pub(super) fn find_among<'a>(
    names: impl IntoIterator<Item = &'a str>,
    name: &str,
) -> Option<&'a str> {
    let names: Vec<&str> = names.into_iter().collect();
    let header = Data::from_columns(names.iter().map(|name| (name, [0.0; 0]))).ok()?;
    names.into_iter().find(|own| header.is_same_column(own, name))
}
