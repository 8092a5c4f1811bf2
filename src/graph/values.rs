//! Columns, and the lists that tapes are built in.

use std::sync::Arc;

/// A column, shared with the table that it came from.
pub(crate) type Values = Arc<Vec<f64>>;

/// Adds an item, and returns its position.
pub(crate) fn push<T>(items: &mut Vec<T>, item: T) -> usize {
    items.push(item);
    items.len() - 1
}
