//! Vectors, matrices, Gaussian processes and missing values, against closed forms.

mod effects;
mod gaps;
mod notation;
mod processes;
mod scores;

use rethinking::prelude::*;

/// Standard errors that an estimate may be off by. One in two million is, by chance.
const Z: f64 = 5.0;

fn normals(count: usize, seed: u64) -> Vec<f64> {
    Normal::new(0, 1).sample(count, seed).unwrap().to_vec()
}

fn each(count: usize, value: impl FnMut(usize) -> f64) -> Vec<f64> {
    (0..count).map(value).collect()
}

fn table<const N: usize>(columns: [(&str, &[f64]); N]) -> Data {
    Data::from_columns(columns.map(|(name, values)| (name, values.to_vec()))).unwrap()
}

#[track_caller]
fn parse(text: &str, data: &Data) -> Model {
    let model = Model::parse(text, data).unwrap();
    assert_eq!(Model::parse(&model.to_string(), data).unwrap(), model);
    model
}

#[track_caller]
fn fit(text: &str, data: &Data) -> Fit {
    map(&parse(text, data), data).unwrap()
}

#[track_caller]
fn sample(text: &str, data: &Data) -> Draws {
    let post = nuts(&parse(text, data), data, 1).unwrap();
    assert!(post.is_converged(), "{post}");
    post
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} +- {tolerance}");
}

/// Holds the mean of a quantity to its Monte Carlo error.
#[track_caller]
fn assert_mean(post: &Draws, name: &str, expected: f64) {
    let draws = post.get(name).unwrap();
    let chains = post.convergence(name).unwrap();
    let size = chains.and_then(|chains| chains.ess_bulk()).unwrap_or(draws.len() as f64);
    assert_near(draws.mean().unwrap(), expected, Z * draws.std(1.0) / size.sqrt());
}

/// The draws as they are after saving and loading.
#[cfg(feature = "serde")]
#[track_caller]
fn reloaded(post: &Draws) -> Draws {
    let loaded: Draws = serde_json::from_str(&serde_json::to_string(post).unwrap()).unwrap();
    assert_eq!((loaded.names(), loaded.matrix()), (post.names(), post.matrix()));
    loaded
}

#[cfg(not(feature = "serde"))]
fn reloaded(post: &Draws) -> Draws {
    post.clone()
}
