//! A symmetric matrix on a pattern.

use std::sync::Arc;

use super::factor::Factor;
use super::pattern::Pattern;

/// A symmetric matrix, such as minus the Hessian of a log density.
#[derive(Clone, Debug)]
pub(crate) struct Precision {
    pub(crate) pattern: Arc<Pattern>,
    /// One for each slot.
    pub(crate) values: Vec<f64>,
}

impl Precision {
    pub(crate) fn zeros(pattern: Arc<Pattern>) -> Self {
        Self { values: vec![0.0; pattern.slots()], pattern }
    }

    /// The number of rows.
    pub(crate) fn len(&self) -> usize {
        self.pattern.len()
    }

    pub(crate) fn get(&self, i: usize, j: usize) -> f64 {
        self.pattern.slot(i, j).map_or(0.0, |slot| self.values[slot])
    }

    /// Visits each entry of the lower triangle, with its row and column.
    pub(crate) fn for_each_mut(&mut self, mut visit: impl FnMut(usize, usize, &mut f64)) {
        let mut slot = 0;
        self.pattern.entries().for_each(|[row, column]| {
            visit(row as usize, column as usize, &mut self.values[slot]);
            slot += 1;
        });
    }

    /// The product with `x`.
    pub(crate) fn times(&self, x: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; x.len()];
        for ([i, j], value) in self.pattern.entries().zip(&self.values) {
            product[i as usize] += value * x[j as usize];
            if i != j {
                product[j as usize] += value * x[i as usize];
            }
        }
        product
    }

    /// Adds so many `times` the row and column `from` to the row and column `to`, which are full.
    pub(crate) fn add_row(&mut self, to: usize, times: f64, from: usize) {
        let corner = times * (2.0 * self.get(to, from) + times * self.get(from, from));
        for other in 0..self.len() {
            if let Some(slot) = self.pattern.slot(to, other) {
                self.values[slot] +=
                    if other == to { corner } else { times * self.get(from, other) };
            }
        }
    }

    /// Makes the rows that are not `free` those of the identity.
    pub(crate) fn restrict(&mut self, free: &[bool]) {
        self.for_each_mut(|i, j, value| {
            if !(free[i] && free[j]) {
                *value = f64::from(i == j);
            }
        });
    }

    /// The Cholesky factor of `self + diag(ridge)`, if that is positive definite and finite.
    /// The ridge may be empty.
    pub(crate) fn factor(&self, ridge: &[f64]) -> Option<Factor> {
        if ridge.iter().all(|&extra| extra == 0.0) {
            return Factor::new(&self.pattern, &self.values);
        }
        let mut values = self.values.clone();
        for (at, extra) in ridge.iter().enumerate() {
            values[self.pattern.slot(at, at)?] += extra;
        }
        Factor::new(&self.pattern, &values)
    }
}
