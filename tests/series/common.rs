//! Simulated series, and assertions.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rethinking::log_density;
use rethinking::prelude::*;

/// Standard errors that an estimate may be off by. One in two million is, by chance.
pub const Z: f64 = 5.0;

pub fn normals(count: usize, seed: u64) -> Vec<f64> {
    Xoshiro256PlusPlus::seed_from_u64(seed).sample_iter(StandardNormal).take(count).collect()
}

/// A simulated autoregression with standard Normal shocks.
pub fn autoregression(count: usize, rho: f64, seed: u64) -> Vec<f64> {
    let step = |last: &mut f64, shock: f64| {
        *last = rho * *last + shock;
        Some(*last)
    };
    normals(count, seed).into_iter().scan(0.0, step).collect()
}

pub fn table<const N: usize>(columns: [(&str, &[f64]); N]) -> Data {
    Data::from_columns(columns.map(|(name, values)| (name, values.to_vec()))).unwrap()
}

pub fn ln_normal(x: f64, mean: f64, sd: f64) -> f64 {
    -0.5 * ((x - mean) / sd).powi(2) - (sd * std::f64::consts::TAU.sqrt()).ln()
}

#[track_caller]
pub fn parse(text: &str, data: &Data) -> Model {
    let model = Model::parse(text, data).unwrap();
    assert_eq!(Model::parse(&model.to_string(), data).unwrap(), model);
    model
}

/// Draws from the quadratic approximation.
#[track_caller]
pub fn post(text: &str, data: &Data) -> Draws {
    sample_mvn(&map(&parse(text, data), data).unwrap(), 4000, 7).unwrap()
}

#[track_caller]
pub fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!(
        (found - expected).abs() <= tolerance,
        "{found} is not within {tolerance} of {expected}"
    );
}

/// Holds the log density and its gradient at `point` to `plain` and its differences.
#[track_caller]
pub fn assert_density(
    text: &str,
    data: &Data,
    point: &[f64],
    tolerance: f64,
    plain: impl Fn(&[f64]) -> f64,
) {
    let density = log_density(&parse(text, data), data).unwrap();
    let expected = plain(point);
    assert_near(density.value(point).unwrap(), expected, tolerance * (1.0 + expected.abs()));
    for (k, found) in density.gradient(point).unwrap().into_iter().enumerate() {
        let step = 1e-5 * point[k].abs();
        let at = |by: f64| {
            let mut moved = point.to_vec();
            moved[k] += by;
            plain(&moved)
        };
        let slope = (at(step) - at(-step)) / (2.0 * step);
        assert_near(found, slope, (1e-6 + 10.0 * tolerance) * (1.0 + slope.abs()));
    }
}
