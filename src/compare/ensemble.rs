//! Predictions averaged over models.

use super::comparison::Comparison;
use crate::error::{Result, err};
use crate::predict::{Prediction, mixture};

/// Mixes the predictions of the models in a comparison by their weights: the book's `ensemble`.
///
/// Each model gives its share of the draws, and they are the same draws at every row, so totals and
/// differences stay right. For stacking weights, pass a [`stacked`](Comparison::stacked) table.
///
/// ```
/// use rethinking::{compare::ensemble, prelude::*};
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0, 5.0]), ("y", [2.9, 2.1, 4.2, 3.1, 4.4])])?;
/// let flat = nuts(&Model::parse("y ~ dnorm(a, 1), a ~ dnorm(0, 10)", &data)?, &data, 42)?;
/// let sloped = nuts(&Model::parse("y ~ dnorm(a + b * x, 1), c(a, b) ~ dnorm(0, 10)", &data)?, &data, 42)?;
/// let table = compare([("flat", &psis(&flat, &data)?), ("sloped", &psis(&sloped, &data)?)])?;
///
/// let new = Data::from_columns([("x", [7.0])])?;
/// let each = [("flat", &expected(&flat, "y", &new)?), ("sloped", &expected(&sloped, "y", &new)?)];
/// println!("{}", ensemble(&table, each)?.pi(0.89)?);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The names are not those of the comparison, each once, or the predictions differ in their rows.
pub fn ensemble<'a>(
    comparison: &Comparison,
    predictions: impl IntoIterator<Item = (impl AsRef<str>, &'a Prediction)>,
) -> Result<Prediction> {
    let predictions: Vec<_> = predictions.into_iter().collect();
    for (name, _) in &predictions {
        comparison.entry(name.as_ref())?;
    }
    let mut parts = Vec::new();
    for entry in comparison.entries() {
        let name = entry.name();
        let own: Vec<_> = predictions.iter().filter(|(other, _)| other.as_ref() == name).collect();
        let [(_, prediction)] = own[..] else {
            let error = err!(
                Setting,
                "`{name}` has {} predictions; give one for each model in the comparison",
                own.len()
            );
            return Err(error.naming([name]));
        };
        parts.push((name, *prediction, entry.weight()));
    }
    mixture(&parts)
}
