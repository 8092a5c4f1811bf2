//! The fixed factor that whitens a sampler's coordinates.

use std::sync::Arc;

use crate::numeric::{Factor, Pattern, Precision};

/// The entries that a factor may have for each operation of the density.
const ENTRIES_FOR_AN_OPERATION: usize = 2;

/// The factor of `precision`, unless that is not positive definite, or would cost more to apply than
/// a density of `work` operations.
pub(super) fn whole(precision: &Precision, work: usize) -> Option<Factor> {
    let is_affordable = precision.pattern.factor_size() <= ENTRIES_FOR_AN_OPERATION * work;
    if is_affordable { precision.factor(&[]).map(Factor::for_many_vectors) } else { None }
}

pub(super) fn diagonal(precisions: &[f64]) -> Factor {
    let zeros = Precision::zeros(Arc::new(Pattern::diagonal(precisions.len())));
    zeros.factor(precisions).expect("scales are positive and finite")
}
