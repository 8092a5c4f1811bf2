//! The limits on the size of a model, which are those of its printed form.

use super::Spec;
use crate::error::Result;
use crate::expr::{Basis, Knots, Token};
use crate::limits;

const TOO_LARGE: &str = "use a matrix term for many predictors";

impl Spec {
    /// Refuses a model that is plainly too large, and returns a bound on its printed length.
    pub(super) fn check_size(&self) -> Result<usize> {
        check_terms(self.lines.iter().map(|line| 1 + line.tokens().count()).sum())?;
        let mut words = 0;
        let mut bytes = 0;
        for line in &self.lines {
            let own = line.name.len() + line.group().map_or(0, str::len);
            (words, bytes) = (words + 1, bytes + own);
            for token in line.tokens() {
                let named = token.handle().and_then(|handle| self.lines.get(handle.line));
                let (knots, written) = match token {
                    Token::This => (0, own),
                    Token::Entry(_, label) | Token::Named(label) => (0, label.len()),
                    Token::Is(column, label) => (0, column.len() + label.len()),
                    Token::Product(basis, _) => match &**basis {
                        Basis::Columns(name) => (0, name.len()),
                        Basis::Spline { column, knots: Knots::At(at), .. } => {
                            (at.len(), column.len())
                        }
                        Basis::Spline { column, .. } => (0, column.len()),
                    },
                    _ => (0, token.column().map_or(0, str::len)),
                };
                words += 1 + knots;
                bytes += written + named.map_or(0, |line| line.name.len());
            }
        }
        for (column, labels) in &self.levels {
            words += 1 + labels.len();
            bytes += column.len() + labels.iter().map(String::len).sum::<usize>();
        }
        check_bytes(bytes.max(words))?;
        // Escapes at most double a name, and nothing else in a term takes 64 bytes.
        Ok(2 * bytes + 64 * words)
    }
}

pub(super) fn check_terms(terms: usize) -> Result<()> {
    limits::check("terms in the model", &[terms], limits::FORMULA_TERMS, TOO_LARGE)
}

/// A model that printed past this limit could not be read back.
pub(super) fn check_bytes(bytes: usize) -> Result<()> {
    limits::check("bytes in the formula", &[bytes], limits::FORMULA_BYTES, TOO_LARGE)
}
