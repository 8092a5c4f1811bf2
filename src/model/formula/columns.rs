//! The names of a model's columns, which stand in for its data when it is read back.

use std::collections::BTreeSet;

use crate::data::Data;
use crate::error::Result;
use crate::expr::{Basis, Token};
use crate::model::{Line, Model};

impl Model {
    /// The columns that the model names, in alphabetical order. A matrix is its first, as `X.1`.
    pub(crate) fn columns(&self) -> Vec<String> {
        let tokens = || self.0.lines.iter().flat_map(Line::tokens);
        let groups = self.0.lines.iter().filter_map(Line::group);
        let named = self.outcomes().chain(groups).chain(tokens().filter_map(Token::column));
        let matrices = tokens().filter_map(|token| match token {
            Token::Product(basis, _) => match &**basis {
                Basis::Columns(name) => Some(format!("{name}.1")),
                Basis::Spline { .. } => None,
            },
            _ => None,
        });
        named.map(str::to_owned).chain(matrices).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Reads a model for a table that has these columns.
    pub(crate) fn parse_among(text: &str, columns: &[String]) -> Result<Self> {
        Self::parse(text, &Data::from_columns(columns.iter().map(|name| (name, [0.0; 0])))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn column_names_stand_in_for_a_table() {
        let text = "y ~ dnorm(X %*% b, x)\nb ~ dnorm(0, 1)";
        let columns = ["X.1", "x", "y"].map(String::from);
        let model = Model::parse_among(text, &columns).unwrap();
        assert_eq!((model.to_string(), model.columns()), (text.to_owned(), columns.to_vec()));
        assert_eq!(Model::parse_among(text, &columns[1..]).unwrap_err().names(), ["X"]);
    }
}
