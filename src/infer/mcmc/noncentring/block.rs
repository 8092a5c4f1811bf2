//! Inverts as much of a small matrix as has an inverse.

/// A row that is within this share of those before it adds nothing but rounding.
const DEPENDENT: f64 = 1e-9;

/// A square part of a matrix with the rank of the whole, which has the earliest rows that it can.
#[derive(Default)]
pub(super) struct Inverted {
    pub(super) rows: Vec<usize>,
    pub(super) columns: Vec<usize>,
    /// For each of those columns, an entry for each of those rows.
    pub(super) inverse: Vec<Vec<f64>>,
}

impl Inverted {
    /// By Gauss-Jordan elimination, a row at a time.
    pub(super) fn new(matrix: &[Vec<f64>]) -> Self {
        let mut part = Self::default();
        // The rows so far, combined as `inverse` says so that their columns are the identity's.
        let mut reduced: Vec<Vec<f64>> = Vec::new();
        for (at, given) in matrix.iter().enumerate() {
            let mut row = given.clone();
            let mut combination = vec![0.0; reduced.len()];
            for (k, &column) in part.columns.iter().enumerate() {
                subtract(&mut row, given[column], &reduced[k]);
                subtract(&mut combination, given[column], &part.inverse[k]);
            }
            let column = largest(&row);
            let pivot = row[column];
            if !(pivot.is_normal() && pivot.abs() > DEPENDENT * given[largest(given)].abs()) {
                continue;
            }
            combination.push(1.0);
            row.iter_mut().chain(&mut combination).for_each(|entry| *entry /= pivot);
            for (other, its_combination) in reduced.iter_mut().zip(&mut part.inverse) {
                let times = other[column];
                its_combination.push(0.0);
                subtract(other, times, &row);
                subtract(its_combination, times, &combination);
            }
            reduced.push(row);
            part.inverse.push(combination);
            part.rows.push(at);
            part.columns.push(column);
        }
        part
    }
}

fn subtract(from: &mut [f64], times: f64, other: &[f64]) {
    from.iter_mut().zip(other).for_each(|(entry, other)| *entry -= times * other);
}

fn largest(row: &[f64]) -> usize {
    (0..row.len()).max_by(|&a, &b| row[a].abs().total_cmp(&row[b].abs())).unwrap_or(0)
}
