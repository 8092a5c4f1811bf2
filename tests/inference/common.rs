//! Simulated data, closed forms and assertions.

use std::fmt::Debug;
use std::path::Path;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rethinking::ndarray::ArrayView1;
use rethinking::prelude::*;
use rethinking::{Error, ErrorKind, Result};

/// Standard errors that an estimate may be off by. One in two million is, by chance.
pub const Z: f64 = 5.0;

pub type Sampler = fn(&Model, &Data, u64) -> Result<Draws>;
pub const SAMPLERS: [Sampler; 2] = [nuts, metropolis];

/// Long enough that R-hat does not pass 1.01 by chance.
pub const LONG_NUTS: Sampler = |model, data, seed| Nuts::new().draws(4000).run(model, data, seed);

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn normals(count: usize, seed: u64) -> Vec<f64> {
    rng(seed).sample_iter(StandardNormal).take(count).collect()
}

pub fn each(count: usize, value: impl FnMut(usize) -> f64) -> Vec<f64> {
    (0..count).map(value).collect()
}

pub fn table<const N: usize>(columns: [(&str, &[f64]); N]) -> Data {
    Data::from_columns(columns.map(|(name, values)| (name, values.to_vec()))).unwrap()
}

/// `x` and `y = 1 + 2 x + noise`, with five groups `g`.
pub fn line(rows: usize) -> Data {
    let (x, noise) = (normals(rows, 1), normals(rows, 2));
    let y = each(rows, |i| 1.0 + 2.0 * x[i] + noise[i]);
    table([("x", &x), ("y", &y), ("g", &each(rows, |i| (i % 5) as f64))])
}

pub fn globe(water: u32, tosses: u32) -> (Model, Data) {
    let data = Data::from_columns([("W", [water]), ("N", [tosses])]).unwrap();
    (parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data), data)
}

/// A file of the reference folder, which is outside the repository.
pub fn shared(file: &str) -> Data {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference");
    Data::read_csv(folder.join(file)).unwrap()
}

#[track_caller]
pub fn parse(text: &str, data: &Data) -> Model {
    Model::parse(text, data).unwrap()
}

pub fn fit(text: &str, data: &Data) -> Result<Fit> {
    map(&Model::parse(text, data)?, data)
}

/// Draws from the quadratic approximation.
pub fn post(text: &str, data: &Data) -> Result<Draws> {
    sample_mvn(&fit(text, data)?, 10_000, 7)
}

pub fn inv_logit(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

pub fn ln_normal(x: f64, mean: f64, sd: f64) -> f64 {
    -((x - mean) / sd).powi(2) / 2.0 - (sd * std::f64::consts::TAU.sqrt()).ln()
}

pub fn correlation(a: ArrayView1<'_, f64>, b: ArrayView1<'_, f64>) -> f64 {
    let [a, b] = [a.to_owned(), b.to_owned()].map(|x| (&x - x.mean().unwrap()) / x.std(0.0));
    a.dot(&b) / a.len() as f64
}

/// The posterior mean and covariance of `b` in `y ~ Normal(X b, sd)`, `b ~ Normal(0, prior_sd)`.
pub fn conjugate(
    columns: &[Vec<f64>],
    y: &[f64],
    sd: f64,
    prior_sd: f64,
) -> (Vec<f64>, Vec<Vec<f64>>) {
    let n = columns.len();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let precision = |i: usize, j: usize| {
        dot(&columns[i], &columns[j]) / sd.powi(2) + f64::from(i == j) / prior_sd.powi(2)
    };
    // Gauss-Jordan elimination in place.
    let mut cov: Vec<Vec<f64>> = (0..n).map(|i| each(n, |j| precision(i, j))).collect();
    for k in 0..n {
        let pivot = std::mem::replace(&mut cov[k][k], 1.0);
        let row = each(n, |j| cov[k][j] / pivot);
        for other in &mut cov {
            let factor = std::mem::take(&mut other[k]);
            other.iter_mut().zip(&row).for_each(|(x, r)| *x -= factor * r);
        }
        cov[k] = row;
    }
    let pull = each(n, |j| dot(&columns[j], y) / sd.powi(2));
    (each(n, |i| dot(&cov[i], &pull)), cov)
}

#[track_caller]
pub fn near(got: f64, want: f64, within: f64) {
    assert!((got - want).abs() <= within, "{got} is not within {within:e} of {want}");
}

/// Asserts a parameter's mode and sd, to a millionth of that sd.
#[track_caller]
pub fn assert_coef(fit: &Fit, name: &str, mode: f64, sd: f64) {
    near(fit.coef(name).unwrap(), mode, 1e-6 * sd);
    near(fit.sd(name).unwrap(), sd, 1e-6 * sd);
}

/// Asserts the mean and the variance of independent values.
#[track_caller]
pub fn assert_moments(values: ArrayView1<'_, f64>, mean: f64, sd: f64) {
    let (root, squares) = ((values.len() as f64).sqrt(), values.mapv(|x| (x - mean).powi(2)));
    near(values.mean().unwrap(), mean, Z * sd / root);
    near(squares.mean().unwrap(), sd * sd, Z * squares.std(1.0) / root);
}

/// The same for a quantity of Markov chains, by its own Monte Carlo error.
#[track_caller]
pub fn assert_chain_moments(draws: &Draws, name: &str, mean: f64, sd: f64) {
    let draws = draws.derive("square", (col(name) - mean).pow(2)).unwrap();
    for (name, want) in [(name, mean), ("square", sd * sd)] {
        let check = draws.convergence(name).unwrap().unwrap();
        assert!(check.ess_bulk().unwrap() > 100.0, "{name}: {check}");
        near(draws.get(name).unwrap().mean().unwrap(), want, Z * check.mcse_mean().unwrap());
    }
}

/// Asserts an error of `kind` whose message has each of `words`.
#[track_caller]
pub fn refused<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) -> Error {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no \"{word}\" in: {error}");
    }
    error
}
