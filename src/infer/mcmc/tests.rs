//! The sampler's changes of variables, held against differences and closed forms.

use super::setup::Setup;
use crate::data::Data;
use crate::engine::{Order, Schema};
use crate::model::Model;
use crate::random::{self, noise};

/// Simulated: `g` is nested in `k`, and crossed with `h`. Both have so many `levels`.
fn data(levels: usize) -> Data {
    let rows = 6 * levels;
    let [mut x, mut y] = [vec![0.0; rows], vec![0.0; rows]];
    noise(&mut random::stream(1, "x", 0), &mut x);
    noise(&mut random::stream(1, "y", 0), &mut y);
    let column = |value: &dyn Fn(usize) -> usize| (0..rows).map(|row| value(row) as f64).collect();
    let n = y.iter().map(|y| (3.0 + 1.5 * y).round().clamp(0.0, 8.0)).collect();
    let columns = [
        ("g", column(&|row| row / 6)),
        ("k", column(&|row| row / 12)),
        ("h", column(&|row| random::key(row as u64, "h") as usize % levels)),
        ("j", column(&|row| 1 + row % 3)),
        ("year", column(&|row| 2000 + row % 5)),
        ("n", n),
        ("x", x),
        ("y", y),
    ];
    Data::from_columns(columns).unwrap()
}

fn setup(text: &str, data: &Data) -> Setup {
    let schema = Schema::fit(&Model::parse(text, data).unwrap(), data).unwrap();
    Setup::new(&schema, data, &[], Order::Gradient, &|| true).unwrap()
}

fn any_point(setup: &Setup, text: &str) -> Vec<f64> {
    let mut x = vec![0.0; setup.target.transform.len()];
    noise(&mut random::stream(1, text, 0), &mut x);
    x
}

const COMMON: &str = "m ~ dnorm(0, 3), c(s, t, u) ~ dexp(1)";

const GAUSSIAN: [&str; 9] = [
    "y ~ dnorm(m + t * a[g] + u * (r * a[g] + sqrt(1 - r^2) * b[g]) * x, s)
     c(a, b)[g] ~ dnorm(0, 1), r ~ dunif(-1, 1)",
    "y ~ dnorm(m + a[g, j], s * t * u), matrix[g, 3]: a <- compose_noncentered(v, L, z)
     matrix[3, g]: z ~ dnorm(0, 1), vector[3]: v ~ dexp(1), cholesky_factor_corr[3]: L ~ lkj_corr_cholesky(2)",
    "y ~ dnorm(m + u * a[g], s), x ~ dnorm(a[g], t), a[g] ~ dnorm(0, 1)",
    "y ~ dnorm(m + f[j], s), f[j] ~ multi_normal(0, cov_GPL2(dist(j), t, u, 1e-6))",
    "y ~ dnorm(m + a[g] + b[k], s), a[g] ~ dnorm(0, t), b[k] ~ dnorm(0, u)",
    "y ~ dnorm(a[g] + c * year, s), a[g] ~ dnorm(b[k], t), b[k] ~ dnorm(m, u), c ~ dnorm(0, 1)",
    "y ~ dnorm(m + a[g] * t + b[h] * x / sqrt(u), s), a[g] ~ dnorm(0, 1), b[h] ~ dnorm(1, 2)",
    "y ~ dnorm(m + u * t * l[g] * a[g], s), a[g] ~ dnorm(0, 1), l[g] ~ dexp(1)",
    "y ~ dnorm(a[g] + b[g] * x, s), a[g] ~ dnorm(m, t), r ~ dunif(-1, 1)
     b[g] ~ dnorm(u * r * (a[g] - m) / t, u * sqrt(1 - r^2))",
];

const OTHERS: [&str; 7] = [
    "y ~ dnorm(a[g], s), a[g] ~ dnorm(0, v[k]), v[k] ~ dlnorm(m, t + u)",
    "y ~ dlaplace(m + c * d^2, s + t + u), c ~ dexp(1), d ~ dbeta(2, 9)",
    "n ~ dbinom(8, p[g] * exp(-u)), p[g] ~ dbeta2(inv_logit(m), s + t)",
    "n ~ dpois(a[g] * b[k]), a[g] ~ dgamma(s, t), b[k] ~ dlnorm(m, u)",
    "y ~ dstudent(3, a[g] + b[h], s), a[g] ~ dcauchy(m, t), b[h] ~ dunif(-u, u)",
    "y ~ dnorm(a[g], s), a[g] ~ dnorm(m, v), v ~ dunif(t, t + u)",
    "n ~ dpois(exp(m) * year^s / t + u)",
];

#[test]
fn given_its_scales_a_gaussian_model_is_standard_normal() {
    let data = data(6);
    for text in GAUSSIAN {
        let setup = setup(&format!("{text}, {COMMON}"), &data);
        let x = any_point(&setup, text);
        let mut gradient = vec![0.0; x.len()];
        setup.density(0, false).gradient(&x, &mut gradient).unwrap();
        let latent = setup.preconditioners[0].direct.len()..x.len();
        assert!(latent.len() > 3, "{text}");
        for at in latent {
            assert!((gradient[at] + x[at]).abs() < 1e-4, "{text}: {} at {}", gradient[at], x[at]);
        }
    }
}

#[test]
fn the_gradient_is_that_of_the_value() {
    const STEP: f64 = 1e-5;
    let mut incomplete = 0;
    for data in [data(6), data(150)] {
        for text in GAUSSIAN.into_iter().chain(OTHERS) {
            let setup = setup(&format!("{text}, {COMMON}"), &data);
            let maps = &setup.preconditioners[0].noncentrings;
            incomplete += maps.iter().filter(|map| !map.is_complete).count();
            let mut density = setup.density(0, false);
            let x = any_point(&setup, text);
            let mut gradient = vec![0.0; x.len()];
            density.gradient(&x, &mut gradient).unwrap();
            for (at, slope) in gradient.into_iter().enumerate().take(30) {
                let [down, up] = [-STEP, STEP].map(|by| {
                    let mut x = x.clone();
                    x[at] += by;
                    density.value(&x)
                });
                let difference = (up - down) / (2.0 * STEP);
                let error = (slope - difference).abs() / (1.0 + slope.abs());
                assert!(error < 1e-3, "{text}, at {at}: {slope} is not {difference}");
            }
        }
    }
    assert!(incomplete > 0, "no model was too large for the complete map");
}
