//! The names of a model's columns.

use std::collections::BTreeSet;

use crate::expr::Token;
use crate::model::{Line, Model};

impl Model {
    /// The columns that the model names, in alphabetical order. A matrix is its first, as `X.1`.
    pub(crate) fn columns(&self) -> Vec<String> {
        let tokens = self.0.lines.iter().flat_map(Line::tokens);
        let named = self.0.column_names().into_iter();
        let matrices = tokens.filter_map(Token::matrix).map(|name| format!("{name}.1"));
        named.map(str::to_owned).chain(matrices).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
