//! Predictions of several models as one, each giving its share of the draws.

use std::sync::Arc;

use super::prediction::Prediction;
use super::rows::{Member, Rows};
use crate::error::{Result, err};

/// Mixes one or more named predictions by weights that sum to 1. The result has as many draws as
/// the prediction with the fewest.
pub(crate) fn mixture(parts: &[(&str, &Prediction, f64)]) -> Result<Prediction> {
    let (first_name, first, _) = parts[0];
    if let Some((name, other, _)) = parts.iter().find(|(_, other, _)| other.rows() != first.rows())
    {
        let error = err!(
            Shape,
            "`{first_name}` predicts {} rows and `{name}` {}; give every model the same table",
            first.rows(),
            other.rows()
        );
        return Err(error.naming([first_name, name]));
    }
    let draws = parts.iter().map(|(_, part, _)| part.draws()).fold(usize::MAX, usize::min);
    let mut members = Vec::new();
    let mut share_so_far = 0.0;
    let mut taken = 0;
    for &(name, part, weight) in parts {
        // Rounding the running total makes the counts add up.
        share_so_far += weight;
        let count = ((share_so_far * draws as f64).round() as usize).min(draws) - taken;
        taken += count;
        if count > 0 {
            let picks = (0..count).map(|k| k * part.draws() / count).collect();
            members.push(Member { name: name.to_owned(), rows: part.source.clone(), picks });
        }
    }
    Ok(Prediction::new(Rows::Mixture(Arc::new(members)), first.rows()).at(&first.table))
}
