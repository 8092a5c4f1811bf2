//! Reads a saved model back, with the names of its columns standing in for its data.

use crate::data::Data;
use crate::error::Result;
use crate::model::Model;

impl Model {
    /// Reads a model for a table that has these columns, and the arrays of any `inputs`.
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
