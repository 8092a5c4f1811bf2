//! Tells the fitted rows from further ones.

use std::ops::Range;

/// A run of this many distinct outcomes does not come again by chance.
const TELLING_VALUES: usize = 8;

/// A column in the table and in the fitted rows. A gap in the table is NaN.
pub(super) struct Pair<'a> {
    pub(super) table: &'a [f64],
    pub(super) fitted: &'a [f64],
    pub(super) is_outcome: bool,
}

/// The fitted rows that the table starts with: all of them, those that are `complete`, a long run of
/// them, or none. Only outcomes can show that rows are the fitted ones.
pub(super) fn fitted_rows(columns: &[Pair<'_>], rows: usize, complete: &[bool]) -> Vec<usize> {
    let is_given = |pair: &&Pair<'_>| pair.table.iter().any(|value| !value.is_nan());
    let given: Vec<&Pair<'_>> = columns.iter().filter(is_given).collect();
    let Some(outcome) = given.iter().find(|pair| pair.is_outcome) else { return Vec::new() };
    let is_same = |(row, fitted): (usize, usize)| {
        let is_alike = |a: f64, b: f64| a == b || a.is_nan() && b.is_nan();
        row < rows && given.iter().all(|pair| is_alike(pair.table[row], pair.fitted[fitted]))
    };
    let all = 0..complete.len();
    if all.clone().enumerate().all(is_same) {
        return all.collect();
    }
    let counted = all.clone().filter(|&row| complete[row]);
    if counted.clone().enumerate().all(is_same) {
        return counted.collect();
    }
    let run = |first: usize| first..all.end.min(first + rows);
    let is_telling = |run: &Range<usize>| {
        let mut values: Vec<u64> =
            outcome.fitted[run.clone()].iter().map(|value| value.to_bits()).collect();
        values.sort_unstable();
        values.dedup();
        values.len() >= TELLING_VALUES
    };
    let found = all.clone().map(run).find(|run| run.clone().enumerate().all(is_same));
    found.filter(is_telling).map(Vec::from_iter).unwrap_or_default()
}
