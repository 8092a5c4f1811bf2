//! Simulated matrices and comparisons for the tests of this module.

use rand::RngExt;

use crate::random::Rng;

pub(super) fn noise(rng: &mut Rng, len: usize) -> Vec<f64> {
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

pub(super) fn plain_dot(x: &[f64], y: &[f64]) -> f64 {
    x.iter().zip(y).map(|(x, y)| x * y).sum()
}

/// The products of each of `left` with each of `right`, row by row.
pub(super) fn products<'a>(
    left: impl Iterator<Item = &'a [f64]>,
    right: impl Iterator<Item = &'a [f64]> + Clone,
) -> Vec<f64> {
    left.flat_map(|x| right.clone().map(|y| plain_dot(x, y))).collect()
}

pub(super) fn identity(n: usize) -> Vec<f64> {
    (0..n * n).map(|at| f64::from(at / n == at % n)).collect()
}

#[track_caller]
pub(super) fn assert_close(got: &[f64], want: &[f64], tolerance: f64) {
    assert_eq!(got.len(), want.len());
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        assert!((got - want).abs() <= tolerance, "entry {at}: {got:e} is not {want:e}");
    }
}
