//! The names of a model's columns, which stand in for its data when it is read back.

use std::collections::BTreeSet;

#[cfg(feature = "serde")]
use crate::data::Data;
#[cfg(feature = "serde")]
use crate::error::Result;
use crate::expr::{Basis, Token};
use crate::model::{Line, Model};

impl Model {
    /// The columns that the model names, in alphabetical order. A matrix is its first, as `X.1`.
    pub(crate) fn columns(&self) -> Vec<String> {
        let tokens = || self.0.lines.iter().flat_map(Line::tokens);
        let named = self.0.column_names().into_iter();
        let matrices = tokens().filter_map(|token| match token {
            Token::Product(basis, _) => match &**basis {
                Basis::Columns(name) => Some(format!("{name}.1")),
                Basis::Spline { .. } => None,
            },
            _ => None,
        });
        named.map(str::to_owned).chain(matrices).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Reads a model for a table that has these columns, and the arrays of any `inputs`.
    #[cfg(feature = "serde")]
    pub(crate) fn parse_among(
        text: &str,
        columns: &[String],
        inputs: Option<&crate::model::Inputs>,
    ) -> Result<Self> {
        let is_matrix =
            |name: &String| inputs.is_some_and(|inputs| inputs.widths.contains_key(name));
        let plain = columns.iter().filter(|name| !is_matrix(name));
        let mut data = Data::from_columns(plain.map(|name| (name, [0.0; 0])))?;
        let Some(inputs) = inputs else { return Self::parse(text, &data)?.to_sample(&data) };
        for (name, array) in
            inputs.arrays.iter().filter(|(name, _)| !inputs.digests.contains_key(*name))
        {
            let values = ndarray::ArrayView::from_shape(&array.shape[..], &array.values[..]);
            data = data.with_array(name, values.expect("an array has a value for each entry"))?;
        }
        for name in inputs.widths.keys() {
            data = data.with_matrix(name, &ndarray::Array2::<f64>::zeros((0, 1)))?;
        }
        Self::parse(text, &data)?.to_sample(&data)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn column_names_stand_in_for_a_table() {
        let text = "y ~ dnorm(X %*% b, x)\nb ~ dnorm(0, 1)";
        let columns = ["X.1", "x", "y"].map(String::from);
        let model = Model::parse_among(text, &columns, None).unwrap();
        assert_eq!((model.to_string(), model.columns()), (text.to_owned(), columns.to_vec()));
        assert_eq!(Model::parse_among(text, &columns[1..], None).unwrap_err().names(), ["X"]);
    }
}
