//! The cycles among a model's lines, which are recursions, latent series and systems of ODEs.
//!
//! A cycle is cut inside `lag` or `ode`, where a line is referred to by name and not by handle. So
//! the handles still put the lines in an order, and a cycle that nothing cuts is still an error.

use rustc_hash::FxHashMap;

use super::{Line, Shape, Spec, Type};
use crate::error::{Error, Result};
use crate::expr::{SeriesCall, Token};

impl Spec {
    /// Refers by name to each line that `lag` or `ode` uses from inside that line's own cycle, and
    /// by handle to every other.
    pub(super) fn cut_cycles(&mut self) -> Result<()> {
        self.resolve_names()?;
        if !self.is_over_time() {
            return Ok(());
        }
        let cycles = self.cycles(|_| true);
        for at in 0..self.lines.len() {
            for k in 0..self.lines[at].exprs().len() {
                let tokens = &self.lines[at].exprs()[k].tokens;
                let calls = SeriesCall::all(tokens);
                let by_name = |position: usize| {
                    let other = match &tokens[position] {
                        Token::Name(handle) => self.line(*handle).ok()?,
                        Token::Index(handle, column) => {
                            self.line(*handle).ok().filter(|line| line.group() == Some(column))?
                        }
                        _ => return None,
                    };
                    let token = Token::Named(other.name[..].into());
                    (cycles[other.handle.line] == cycles[at]).then_some((position, token))
                };
                let cuts: Vec<_> =
                    calls.iter().flat_map(SeriesCall::subject_span).filter_map(by_name).collect();
                for (position, token) in cuts {
                    self.lines[at].exprs_mut()[k].tokens[position] = token;
                }
            }
        }
        // A parameter that lags itself, and has no other entries, has one for each row.
        let latent = super::series::Cycles::of(self).is_latent;
        for line in self.lines.iter_mut().filter(|line| latent[line.handle.line]) {
            if line.shape() == Some(&Shape::Scalar) {
                line.declared.ty.get_or_insert_with(Type::per_row);
            }
        }
        Ok(())
    }

    fn resolve_names(&mut self) -> Result<()> {
        if !self.lines.iter().flat_map(Line::tokens).any(|token| matches!(token, Token::Named(_))) {
            return Ok(());
        }
        let token_for = |line: &Line| match line.group() {
            Some(column) => Token::Index(line.handle, column.into()),
            None if line.is_outcome() => Token::Column(line.name[..].into()),
            None => Token::Name(line.handle),
        };
        let known: FxHashMap<String, Token> =
            self.lines.iter().map(|line| (line.name.clone(), token_for(line))).collect();
        let exprs = self.lines.iter_mut().flat_map(Line::exprs_mut);
        for token in exprs.flat_map(|expr| &mut expr.tokens) {
            if let Token::Named(name) = token {
                let unknown = || {
                    let mut names: Vec<&String> = known.keys().collect();
                    names.sort_unstable();
                    Error::unknown("definition or parameter", name, &names)
                };
                *token = known.get(&**name).ok_or_else(unknown)?.clone();
            }
        }
        Ok(())
    }

    /// The line that `token` refers to, by handle or by name.
    pub(crate) fn referent(&self, token: &Token) -> Option<&Line> {
        match token {
            Token::Named(name) => self.find(name),
            _ => self.line(token.handle()?).ok(),
        }
    }

    /// For each line, a number that it shares with just the lines in a cycle with it. Cycles go only
    /// `through` some lines. This is Kosaraju's algorithm.
    pub(crate) fn cycles(&self, through: impl Fn(&Line) -> bool) -> Vec<usize> {
        let count = self.lines.len();
        let mut uses = vec![Vec::new(); count];
        let mut users = vec![Vec::new(); count];
        for (at, line) in self.lines.iter().enumerate().filter(|(_, line)| through(line)) {
            for other in line.tokens().filter_map(|token| self.referent(token)) {
                uses[at].push(other.handle.line);
                users[other.handle.line].push(at);
            }
        }
        let mut finished = Vec::new();
        let mut seen = vec![false; count];
        for first in 0..count {
            let mut path = Vec::from_iter((!seen[first]).then_some(first));
            while let Some(&line) = path.last() {
                seen[line] = true;
                match uses[line].pop() {
                    Some(other) if seen[other] => {}
                    Some(other) => path.push(other),
                    None => finished.extend(path.pop()),
                }
            }
        }
        let mut cycles = vec![None; count];
        for &first in finished.iter().rev() {
            let mut waiting = vec![first];
            while let Some(line) = waiting.pop() {
                if cycles[line].is_none() {
                    cycles[line] = Some(first);
                    waiting.extend(&users[line]);
                }
            }
        }
        cycles.into_iter().flatten().collect()
    }
}
