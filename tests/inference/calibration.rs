//! Simulation-based calibration (Talts, Betancourt, Simpson, Vehtari and Gelman, 2018).
//!
//! Parameters drawn from the prior, and data from them, make the parameters one draw from the
//! posterior. So their ranks among a right sampler's draws are uniform.
//!
//! The long form: `cargo test --release --test inference calibration -- --ignored --nocapture`.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::{Beta, Exp1, Gamma, Poisson, StandardNormal};
use rayon::prelude::*;
use rethinking::prelude::*;
use statrs::distribution::{ChiSquared, ContinuousCDF};

use crate::common::*;

/// Draws that are kept of each run, far enough apart to be independent.
const KEPT: usize = 19;
const BINS: usize = 5;

/// The chance that a right sampler fails for one parameter.
const FALSE_ALARM: f64 = 1e-6;

/// Draws the parameters to be ranked, and data, without the library.
type Simulate = fn(&mut Xoshiro256PlusPlus) -> (Vec<(&'static str, f64)>, Data);

fn normal(rng: &mut Xoshiro256PlusPlus) -> f64 {
    rng.sample(StandardNormal)
}

const REGRESSION: (&str, Simulate) =
    ("y ~ dnorm(a + b * x, s), c(a, b) ~ dnorm(0, 1), s ~ dlnorm(0, 0.5)", |rng| {
        let (a, b, s) = (normal(rng), normal(rng), (0.5 * normal(rng)).exp());
        let x = each(8, |i| i as f64 / 4.0);
        let y = each(8, |i| a + b * x[i] + s * normal(rng));
        (vec![("a", a), ("b", b), ("s", s)], table([("x", &x), ("y", &y)]))
    });

const BOUNDED: (&str, Simulate) =
    ("W ~ dbinom(2, p), y ~ dnorm(r, 1), p ~ dbeta(2, 2), r ~ dgamma(2, 1)", |rng| {
        let [u, v, r]: [f64; 3] =
            std::array::from_fn(|_| rng.sample::<f64, _>(Exp1) + rng.sample::<f64, _>(Exp1));
        let p = u / (u + v);
        let water = (0..2).filter(|_| rng.random_bool(p)).count() as f64;
        (vec![("p", p), ("r", r)], table([("W", &[water]), ("y", &[r + normal(rng)])]))
    });

const MULTILEVEL: (&str, Simulate) =
    ("y ~ dnorm(a[g], 1), a[g] ~ dnorm(m, tau), c(m, tau) ~ dnorm(0, 1)", |rng| {
        let (m, tau) = (normal(rng), normal(rng).abs());
        let a = each(5, |_| m + tau * normal(rng));
        let (g, y) = (each(12, |i| (i % 5) as f64), each(12, |i| a[i % 5] + normal(rng)));
        (
            vec![("m", m), ("tau", tau), ("a[0]", a[0]), ("a[4]", a[4])],
            table([("g", &g), ("y", &y)]),
        )
    });

const CORRELATED: (&str, Simulate) = (
    "y ~ dnorm(u[g] + v[g] * x, 0.5), c(u, v)[g] ~ multi_normal(0, Rho, tau)
     Rho ~ lkj_corr(1), tau ~ dlnorm(0, 0.5)",
    |rng| {
        let rho: f64 = rng.random_range(-1.0..1.0);
        let tau = each(2, |_| (0.5 * normal(rng)).exp());
        let u = each(4, |_| tau[0] * normal(rng));
        let v =
            each(4, |k| tau[1] * (rho * u[k] / tau[0] + (1.0 - rho * rho).sqrt() * normal(rng)));
        let (g, x) = (each(12, |i| (i % 4) as f64), each(12, |i| (i / 4) as f64 - 1.0));
        let y = each(12, |i| u[i % 4] + v[i % 4] * x[i] + 0.5 * normal(rng));
        let truth = vec![("Rho[1,2]", rho), ("tau[1]", tau[0]), ("tau[2]", tau[1]), ("v[3]", v[3])];
        (truth, table([("g", &g), ("x", &x), ("y", &y)]))
    },
);

const SIMPLEX: (&str, Simulate) =
    ("y ~ dnorm(sum(p[1:k]), 0.3), simplex[4]: p ~ dirichlet(1)", |rng| {
        let parts = each(4, |_| rng.sample(Exp1));
        let p = each(4, |k| parts[k] / parts.iter().sum::<f64>());
        let y = each(3, |i| p[..=i].iter().sum::<f64>() + 0.3 * normal(rng));
        let truth = vec![("p[1]", p[0]), ("p[2]", p[1]), ("p[4]", p[3])];
        (truth, table([("k", &[1.0, 2.0, 3.0]), ("y", &y)]))
    });

const IMPUTED: (&str, Simulate) =
    ("y ~ dnorm(b * x, 0.7), x ~ dnorm(m, s), c(b, m) ~ dnorm(0, 1), s ~ dlnorm(0, 0.5)", |rng| {
        let (b, m, s) = (normal(rng), normal(rng), (0.5 * normal(rng)).exp());
        let mut x = each(9, |_| m + s * normal(rng));
        let y = each(9, |i| b * x[i] + 0.7 * normal(rng));
        let truth = vec![("b", b), ("m", m), ("s", s), ("x_impute[2]", x[1])];
        x[..3].fill(f64::NAN);
        (truth, table([("x", &x), ("y", &y)]))
    });

/// `g` is nested in `k`, and both are crossed with `h`.
const NESTED_AND_CROSSED: (&str, Simulate) = (
    "y ~ dpois(exp(a[g] + z[h] * u)), a[g] ~ dnorm(b[k], s), b[k] ~ dnorm(1, t), z[h] ~ dnorm(0, 1)
     c(s, t, u) ~ dhalfnorm(0.5)",
    |rng| {
        let [s, t, u] = [(); 3].map(|()| 0.5 * normal(rng).abs());
        let b = each(2, |_| 1.0 + t * normal(rng));
        let a = each(4, |g| b[g / 2] + s * normal(rng));
        let z = each(3, |_| normal(rng));
        let y = each(12, |i| rng.sample(Poisson::new((a[i % 4] + z[i % 3] * u).exp()).unwrap()));
        let [g, k, h] = [|i| i % 4, |i| i % 4 / 2, |i| i % 3]
            .map(|level: fn(usize) -> usize| each(12, |i| level(i) as f64));
        (
            vec![("s", s), ("t", t), ("u", u), ("a[0]", a[0]), ("b[1]", b[1]), ("z[2]", z[2])],
            table([("g", &g), ("k", &k), ("h", &h), ("y", &y)]),
        )
    },
);

const NOT_NORMAL: (&str, Simulate) = (
    "y ~ dpois(r[g]), r[g] ~ dgamma(k, k / 3), W ~ dbinom(5, p[g]), p[g] ~ dbeta2(m, k)
     k ~ dlnorm(2.5, 0.5), m ~ dbeta(8, 8)",
    |rng| {
        let k = (2.5 + 0.5 * normal(rng)).exp();
        let m = rng.sample(Beta::new(8.0, 8.0).unwrap());
        let r = each(4, |_| rng.sample(Gamma::new(k, 3.0 / k).unwrap()));
        let p = each(4, |_| rng.sample(Beta::new(m * k, (1.0 - m) * k).unwrap()));
        let y = each(4, |g| rng.sample(Poisson::new(r[g]).unwrap()));
        let water = each(4, |g| (0..5).filter(|_| rng.random_bool(p[g])).count() as f64);
        (
            vec![("k", k), ("m", m), ("r[0]", r[0]), ("p[3]", p[3])],
            table([("g", &each(4, |g| g as f64)), ("y", &y), ("W", &water)]),
        )
    },
);

/// Long enough to persist where it falls short.
const NUTS: Sampler =
    |model, data, seed| Nuts::new().chains(1).draws(10 * KEPT).run(model, data, seed);
const METROPOLIS: Sampler =
    |model, data, seed| Metropolis::new().chains(1).draws(60 * KEPT).run(model, data, seed);

/// For each parameter, the p-value of a chi-squared test that its ranks are uniform.
fn uniformity(
    (text, simulate): (&str, Simulate),
    sample: Sampler,
    runs: u64,
) -> Vec<(&'static str, f64)> {
    let run = |seed| {
        let (truth, data) = simulate(&mut rng(seed));
        let post = sample(&parse(text, &data), &data, seed).unwrap();
        let bin = |(name, value): (&'static str, f64)| {
            let kept = post.get(name).unwrap().into_iter().step_by(post.count() / KEPT);
            (name, kept.filter(|&&draw| draw < value).count() * BINS / (KEPT + 1))
        };
        truth.into_iter().map(bin).collect::<Vec<_>>()
    };
    let bins: Vec<_> = (0..runs).into_par_iter().map(run).collect();
    let expected = runs as f64 / BINS as f64;
    let test = |at: usize| {
        let count = |bin| bins.iter().filter(|run| run[at].1 == bin).count() as f64;
        let statistic = (0..BINS).map(|bin| (count(bin) - expected).powi(2) / expected).sum();
        (bins[0][at].0, ChiSquared::new(BINS as f64 - 1.0).unwrap().sf(statistic))
    };
    (0..bins[0].len()).map(test).collect()
}

fn assert_calibrated(runs: u64) {
    // The larger models take several times as long a run.
    let few = runs / 6;
    for (label, case, sample, runs) in [
        ("nuts, regression", REGRESSION, NUTS, runs),
        ("nuts, bounded", BOUNDED, NUTS, runs),
        ("nuts, multilevel", MULTILEVEL, NUTS, runs),
        ("nuts, nested and crossed", NESTED_AND_CROSSED, NUTS, few),
        ("nuts, not Normal", NOT_NORMAL, NUTS, few),
        ("nuts, correlated effects", CORRELATED, NUTS, runs),
        ("nuts, simplex", SIMPLEX, NUTS, runs),
        ("nuts, imputation", IMPUTED, NUTS, runs),
        ("metropolis, regression", REGRESSION, METROPOLIS, runs),
        ("metropolis, bounded", BOUNDED, METROPOLIS, runs),
    ] {
        let p_values = uniformity(case, sample, runs);
        println!("{label}, {runs} runs: {p_values:.3?}");
        assert!(p_values.iter().all(|&(_, p)| p > FALSE_ALARM), "{label}: {p_values:?}");
    }
}

#[test]
fn ranks_are_uniform() {
    assert_calibrated(300);
}

#[test]
#[ignore = "takes minutes"]
fn ranks_are_uniform_in_a_long_run() {
    assert_calibrated(20_000);
}

#[test]
fn the_same_test_catches_a_dropped_jacobian() {
    // The Jacobians are p (1 - p) and r. Without them the priors are Beta(1, 1) and Gamma(1, 1).
    let dropped = "W ~ dbinom(2, p), y ~ dnorm(r, 1), p ~ dbeta(1, 1), r ~ dgamma(1, 1)";
    for sample in [NUTS, METROPOLIS] {
        let p_values = uniformity((dropped, BOUNDED.1), sample, 300);
        assert!(p_values.iter().any(|&(_, p)| p < FALSE_ALARM), "{p_values:?}");
    }
}
