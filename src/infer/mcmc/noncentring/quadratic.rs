//! A fixed quadratic in the latent parameters, which are numbered among themselves.

use std::sync::Arc;

use crate::numeric::{Pattern, Precision};
use crate::optimize::Point;

/// The ridge on a diagonal, as a share of it, that keeps rounding from making a matrix indefinite.
pub(super) const ROUNDING: f64 = 1e-13;

/// The ridges that are tried. The first three are too small to matter.
const RIDGES: [f64; 7] = [ROUNDING, 1e-10, 1e-6, 1e-3, 0.03, 1.0, 30.0];
const HARMLESS: f64 = RIDGES[2];

/// `slope' x - x' precision x / 2`
#[derive(Clone)]
pub(super) struct Quadratic {
    /// The entries on and below the diagonal that are not 0.
    pub(super) precision: Vec<([usize; 2], f64)>,
    pub(super) slope: Vec<f64>,
}

impl Quadratic {
    /// That of `point` in the `latent` parameters, which rise.
    pub(super) fn of(point: &Point, latent: &[usize]) -> Self {
        let mut numbers = vec![None; point.position.len()];
        latent.iter().enumerate().for_each(|(number, &at)| numbers[at] = Some(number));
        let all = point.curvature.pattern.entries().zip(&point.curvature.values);
        let numbered = |([i, j], &value): ([u32; 2], &f64)| {
            Some(([numbers[i as usize]?, numbers[j as usize]?], value))
        };
        Self {
            precision: all.filter(|&(_, &value)| value != 0.0).filter_map(numbered).collect(),
            slope: latent.iter().map(|&at| point.gradient[at]).collect(),
        }
    }

    pub(super) fn diagonal(&self) -> Self {
        let precision = self.precision.iter().copied().filter(|([i, j], _)| i == j).collect();
        Self { precision, slope: self.slope.clone() }
    }

    /// The precision, with each row and column at its place in `positions`.
    pub(super) fn matrix(&self, positions: impl Fn(usize) -> usize + Copy) -> Precision {
        let pairs = self.precision.iter().map(|(pair, _)| pair.map(|at| positions(at) as u32));
        let mut matrix = Precision::zeros(Arc::new(Pattern::covering(self.slope.len(), pairs)));
        for &([i, j], value) in &self.precision {
            let slot = matrix.pattern.slot(positions(i), positions(j));
            matrix.values[slot.expect("the pattern has each entry")] = value;
        }
        matrix
    }

    /// Adds as little as makes the precision positive semidefinite, and returns whether that was
    /// harmless. Any sum of such matrices and a prior's then has a factor.
    pub(super) fn make_semidefinite(&mut self) -> bool {
        /// Stands in for a diagonal entry of 0 while a matrix is tried.
        const NEGLIGIBLE: f64 = 1e-60;
        let mut curves_up = false;
        let mut diagonal = vec![0.0; self.slope.len()];
        for ([at, _], value) in self.precision.iter_mut().filter(|([i, j], _)| i == j) {
            curves_up |= *value < 0.0;
            *value = value.abs();
            diagonal[*at] = *value;
        }
        if self.precision.iter().all(|([i, j], _)| i == j) {
            return !curves_up;
        }
        let matrix = self.matrix(|at| at);
        let suffices = |ridge: &f64| {
            let added: Vec<f64> = diagonal.iter().map(|own| ridge * own + NEGLIGIBLE).collect();
            matrix.factor(&added).is_some()
        };
        let Some(ridge) = RIDGES.into_iter().find(suffices) else {
            *self = self.diagonal();
            return false;
        };
        let on_diagonal = self.precision.iter_mut().filter(|([i, j], _)| i == j);
        on_diagonal.for_each(|(_, value)| *value *= 1.0 + ridge);
        ridge <= HARMLESS && !curves_up
    }
}
