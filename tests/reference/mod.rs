//! Samples, and what R's coda 0.19, posterior 1.6 and loo 2.9 compute from them.
//!
//! `answers.R` simulates the same samples, and wrote the two JSON files here.

use std::f64::consts::TAU;
use std::path::Path;

use rethinking::data::Data;
use serde_json::Value;

/// The simulated sample called `name`, and its answers.
pub fn simulated(name: &str) -> (Data, Value) {
    let data = if name == "draws" { draws() } else { log_lik() };
    (data, answers(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reference"), name))
}

/// Another such sample and its answers, which are kept outside the repository.
pub fn shared(name: &str) -> (Data, Value) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/reference/summaries");
    (Data::read_csv(folder.join(format!("{name}.csv"))).unwrap(), answers(&folder, name))
}

fn answers(folder: &Path, name: &str) -> Value {
    let text = std::fs::read_to_string(folder.join(format!("{name}.json"))).unwrap();
    serde_json::from_str(&text).unwrap()
}

/// Park and Miller's generator, which R can repeat exactly.
struct Noise(u64);

impl Noise {
    fn uniform(&mut self) -> f64 {
        self.0 = self.0 * 16_807 % 2_147_483_647;
        self.0 as f64 / 2_147_483_647.0
    }

    /// What `shape` makes of each position and a standard Normal draw.
    fn normals(&mut self, count: usize, mut shape: impl FnMut(usize, f64) -> f64) -> Vec<f64> {
        let mut normal = || (-2.0 * self.uniform().ln()).sqrt() * (TAU * self.uniform()).cos();
        (0..count).map(|k| shape(k, normal())).collect()
    }

    fn autoregressive(&mut self, rho: f64) -> Vec<f64> {
        let mut state = 0.0;
        self.normals(2000, |_, z| {
            state = rho * state + z;
            state
        })
    }
}

/// Four chains of 500 draws.
fn draws() -> Data {
    let noise = &mut Noise(1);
    let last_chain = |k: usize| f64::from(k >= 1500);
    let ratios = |noise: &mut Noise| {
        let above = noise.normals(2000, |_, z| z);
        noise.normals(2000, |k, z| above[k] / z)
    };
    let columns = [
        ("chain", (0..2000).map(|k| f64::from(k / 500 + 1)).collect()),
        ("mixed", noise.normals(2000, |_, z| z)),
        ("sticky", noise.autoregressive(0.95)),
        ("antithetic", noise.autoregressive(-0.5)),
        ("skewed", noise.normals(2000, |_, z| z.exp())),
        ("heavy", ratios(noise)),
        ("shifted", noise.normals(2000, |k, z| z + last_chain(k))),
        ("wider", noise.normals(2000, |k, z| z * (1.0 + 2.0 * last_chain(k)))),
        ("counts", noise.normals(2000, |_, z| (1.0 + z / 2.0).exp().floor())),
    ];
    Data::from_columns(columns).unwrap()
}

/// 1,000 draws of the log likelihood of 12 rows, of which the last is an outlier.
fn log_lik() -> Data {
    let noise = &mut Noise(1);
    let mu = noise.normals(1000, |_, z| 0.3 * z);
    let sigma = noise.normals(1000, |_, z| (0.15 * z).exp());
    let column = |(row, y): (usize, f64)| {
        let density = |(mu, sigma): (&f64, &f64)| {
            -0.5 * ((y - mu) / sigma).powi(2) - (sigma * TAU.sqrt()).ln()
        };
        (format!("row{row}"), mu.iter().zip(&sigma).map(density).collect::<Vec<f64>>())
    };
    let y = noise.normals(11, |_, z| z).into_iter().chain([4.5]);
    Data::from_columns(y.enumerate().map(column)).unwrap()
}

/// Asserts that `found` is the number or list `answers[key]`, to nine digits.
#[track_caller]
pub fn assert_matches(answers: &Value, key: &str, found: &[f64]) {
    let expected =
        answers[key].as_array().map_or(std::slice::from_ref(&answers[key]), Vec::as_slice);
    assert_eq!(found.len(), expected.len(), "{key}");
    for (found, expected) in found.iter().zip(expected.iter().map(|value| value.as_f64().unwrap()))
    {
        assert!(
            (found - expected).abs() <= 1e-9 * expected.abs() + 1e-12,
            "{key}: {found} is not {expected}"
        );
    }
}
