//! A sparse Cholesky factorisation that can be differentiated, for matrices that are refactorised
//! at every step of a sampler.
//!
//! Each multiplication's target is listed in advance, so the factorisation is one pass over that
//! list, and its reverse rule is the same pass backward (Smith, 1995).

use std::ops::Range;

use super::pattern::Pattern;

/// Pivots that are multiplied before a log is taken. So few cannot overflow.
const PIVOTS_IN_A_LOG: usize = 8;

/// The layout of a lower triangle and of its factor `L`, by columns in the order of elimination.
/// Vectors are in that order too. A factor holds the reciprocals of its diagonal.
#[derive(Debug)]
pub(crate) struct Elimination {
    /// The position of each index.
    pub(crate) positions: Vec<u32>,
    /// The place of each column's diagonal entry, and then the number of places.
    diagonals: Vec<u32>,
    /// The row of each place, rising down a column.
    rows: Vec<u32>,
    /// For each column and each pair of entries below its diagonal, the place that their product is
    /// taken from.
    targets: Vec<u32>,
}

impl Elimination {
    /// This takes memory in proportion to [`Pattern::factor_work`].
    pub(crate) fn new(pattern: &Pattern) -> Self {
        let symbolic = pattern.symbolic();
        let mut diagonals = vec![0];
        let mut rows = Vec::new();
        for node in &symbolic.supernodes {
            let end = (node.start + node.width) as u32;
            for column in node.start as u32..end {
                rows.extend(column..end);
                rows.extend(&symbolic.rows[node.below.clone()]);
                diagonals.push(rows.len() as u32);
            }
        }
        let positions = symbolic.positions.clone();
        let mut elimination = Self { positions, diagonals, rows, targets: Vec::new() };
        let mut targets = Vec::new();
        for column in 0..elimination.len() {
            let below = &elimination.rows[elimination.below(column)];
            for (k, &row) in below.iter().enumerate() {
                let place = |&other: &u32| elimination.place(row as usize, other as usize) as u32;
                targets.extend(below[..=k].iter().map(place));
            }
        }
        elimination.targets = targets;
        elimination
    }

    pub(crate) fn len(&self) -> usize {
        self.positions.len()
    }

    pub(crate) fn places(&self) -> usize {
        self.rows.len()
    }

    #[inline]
    pub(crate) fn diagonal(&self, column: usize) -> usize {
        self.diagonals[column] as usize
    }

    /// The place of the entry at the positions `p` and `q`, which the pattern must have.
    pub(crate) fn place(&self, p: usize, q: usize) -> usize {
        let column = self.diagonal(p.min(q))..self.diagonal(p.min(q) + 1);
        column.start + self.rows[column].partition_point(|&row| (row as usize) < p.max(q))
    }

    #[inline]
    fn below(&self, column: usize) -> Range<usize> {
        self.diagonal(column) + 1..self.diagonal(column + 1)
    }

    /// The place and row of each entry of `column`, from its diagonal down.
    #[inline]
    pub(crate) fn column(&self, column: usize) -> impl Iterator<Item = (usize, usize)> {
        let places = self.diagonal(column)..self.diagonal(column + 1);
        places.clone().zip(self.rows[places].iter().map(|&row| row as usize))
    }

    /// The same, less the diagonal.
    #[inline]
    fn under(&self, column: usize) -> impl Iterator<Item = (usize, usize)> {
        self.below(column).zip(self.rows[self.below(column)].iter().map(|&row| row as usize))
    }

    /// Overwrites a matrix with its factor, and returns `ln det L`. That is not finite unless the
    /// matrix is positive definite.
    pub(crate) fn factorise(&self, values: &mut [f64]) -> f64 {
        let mut targets = &self.targets[..];
        let mut ln_det = 0.0;
        let mut product = 1.0;
        for column in 0..self.len() {
            let pivot = values[self.diagonal(column)].sqrt();
            let reciprocal = pivot.recip();
            values[self.diagonal(column)] = reciprocal;
            let below = self.below(column);
            for a in below.clone() {
                let entry = values[a] * reciprocal;
                values[a] = entry;
                let (own, later) = targets.split_at(a + 1 - below.start);
                for (b, &target) in (below.start..).zip(own) {
                    values[target as usize] -= entry * values[b];
                }
                targets = later;
            }
            product *= pivot;
            if (column + 1).is_multiple_of(PIVOTS_IN_A_LOG) {
                ln_det += std::mem::replace(&mut product, 1.0).ln();
            }
        }
        ln_det + product.ln()
    }

    /// Turns the derivatives in the entries of `L` into those in the lower triangle of the matrix.
    pub(crate) fn reverse(&self, factor: &[f64], adjoints: &mut [f64]) {
        let mut targets = &self.targets[..];
        for column in (0..self.len()).rev() {
            let below = self.below(column);
            let reciprocal = factor[self.diagonal(column)];
            let mut of_pivot = adjoints[self.diagonal(column)];
            for a in below.clone().rev() {
                let (earlier, own) = targets.split_at(targets.len() - (a + 1 - below.start));
                let mut of_entry = 0.0;
                for (b, &target) in (below.start..).zip(own) {
                    let of_target = adjoints[target as usize];
                    of_entry -= of_target * factor[b];
                    adjoints[b] -= of_target * factor[a];
                }
                adjoints[a] = (adjoints[a] + of_entry) * reciprocal;
                of_pivot -= adjoints[a] * factor[a];
                targets = earlier;
            }
            adjoints[self.diagonal(column)] = of_pivot * reciprocal / 2.0;
        }
    }

    /// `x = L^-1 x`.
    pub(crate) fn solve(&self, factor: &[f64], x: &mut [f64]) {
        for column in 0..self.len() {
            let own = x[column] * factor[self.diagonal(column)];
            x[column] = own;
            self.under(column).for_each(|(place, row)| x[row] -= factor[place] * own);
        }
    }

    /// `x = L'^-1 x`.
    pub(crate) fn solve_transposed(&self, factor: &[f64], x: &mut [f64]) {
        for column in (0..self.len()).rev() {
            let known: f64 = self.under(column).map(|(place, row)| factor[place] * x[row]).sum();
            x[column] = (x[column] - known) * factor[self.diagonal(column)];
        }
    }

    /// `x = L x`.
    pub(crate) fn multiply(&self, factor: &[f64], x: &mut [f64]) {
        for column in (0..self.len()).rev() {
            let own = x[column];
            self.under(column).for_each(|(place, row)| x[row] += factor[place] * own);
            x[column] = own / factor[self.diagonal(column)];
        }
    }

    /// `x = L' x`.
    pub(crate) fn multiply_transposed(&self, factor: &[f64], x: &mut [f64]) {
        for column in 0..self.len() {
            let later: f64 = self.under(column).map(|(place, row)| factor[place] * x[row]).sum();
            x[column] = x[column] / factor[self.diagonal(column)] + later;
        }
    }

    /// `y -= A x`, for the symmetric `A` whose lower triangle is `matrix`.
    pub(crate) fn subtract_product(&self, matrix: &[f64], x: &[f64], y: &mut [f64]) {
        for column in 0..self.len() {
            y[column] -= matrix[self.diagonal(column)] * x[column];
            for (place, row) in self.under(column) {
                y[row] -= matrix[place] * x[column];
                y[column] -= matrix[place] * x[row];
            }
        }
    }
}
