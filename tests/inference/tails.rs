//! NUTS at its defaults reaches the tails of posteriors that are far from Gaussian.
//!
//! The long form: `cargo test --release --test inference tails -- --ignored --nocapture`.

use rayon::prelude::*;
use rethinking::prelude::*;
use statrs::distribution::{Beta, ContinuousCDF, Exp, Gamma, StudentsT};

use crate::common::*;

const TAIL: f64 = 0.01;

struct Case {
    label: &'static str,
    model: &'static str,
    data: Data,
    /// The true quantiles of `a` that leave [`TAIL`] on each side.
    quantiles: [f64; 2],
}

fn quantiles(distribution: impl ContinuousCDF<f64, f64>) -> [f64; 2] {
    [TAIL, 1.0 - TAIL].map(|share| distribution.inverse_cdf(share))
}

/// The quantiles of a density on 0 to `top`, by the midpoint rule.
fn quadrature(top: f64, ln_density: impl Fn(f64) -> f64) -> [f64; 2] {
    let cells = 100_000;
    let width = top / cells as f64;
    let mut mass = 0.0;
    let below = each(cells, |cell| {
        mass += ln_density((cell as f64 + 0.5) * width).exp();
        mass
    });
    [TAIL, 1.0 - TAIL].map(|share| width * below.partition_point(|&sum| sum < share * mass) as f64)
}

fn cases() -> Vec<Case> {
    let zero = table([("y", &[0.0])]);
    let means = [2.8, 0.8, -0.3, 0.7, -0.1, 0.1, 1.8, 1.2];
    // With the effects integrated out, each mean is Normal(0, sqrt(1 + a^2)).
    let scale = |a: f64| means.iter().map(|&y| ln_normal(y, 0.0, a.hypot(1.0))).sum::<f64>() - a;
    let [g, k, h] =
        [|i| i, |i| i / 2, |i| i % 2].map(|level: fn(usize) -> usize| each(8, |i| level(i) as f64));
    let levels = table([("y", &means), ("g", &g), ("k", &k), ("h", &h)]);
    let pairs = [0, 2, 4, 6].map(|i| (means[i] + means[i + 1]) / 2.0);
    let shared_effect = |means: [f64; 4], size: f64, a: f64| {
        means.iter().map(|&y| ln_normal(y, 0.0, (a * a + 1.0 / size).sqrt())).sum::<f64>() - a
    };
    let counts = [0.0, 3.0, 1.0, 7.0, 2.0];
    vec![
        Case {
            label: "skewed",
            model: "y ~ dpois(a), a ~ dexp(1)",
            data: zero.clone(),
            quantiles: quantiles(Exp::new(2.0).unwrap()),
        },
        Case {
            label: "slightly skewed",
            model: "y ~ dpois(a), a ~ dgamma(12, 1)",
            data: zero.clone(),
            quantiles: quantiles(Gamma::new(12.0, 2.0).unwrap()),
        },
        Case {
            label: "bounded",
            model: "y ~ dbinom(7, a), a ~ dunif(0, 1)",
            data: zero.clone(),
            quantiles: quantiles(Beta::new(1.0, 8.0).unwrap()),
        },
        Case {
            label: "Student-t",
            model: "y ~ dstudent(3, a, 1), a ~ dflat()",
            data: zero,
            quantiles: quantiles(StudentsT::new(0.0, 1.0, 3.0).unwrap()),
        },
        Case {
            label: "multilevel scale",
            model: "y ~ dnorm(u[g], 1), u[g] ~ dnorm(0, a), a ~ dexp(1)",
            data: table([("y", &means), ("g", &each(8, |g| g as f64))]),
            quantiles: quadrature(30.0, scale),
        },
        Case {
            label: "nested scale",
            model: "y ~ dnorm(u[k] + v[g], 0.6), u[k] ~ dnorm(0, a), v[g] ~ dnorm(0, 0.8), a ~ dexp(1)",
            data: levels.clone(),
            quantiles: quadrature(30.0, |a| shared_effect(pairs, 2.0, a)),
        },
        Case {
            label: "crossed scale",
            model: "y ~ dnorm(z[k] * a + v[h], 1), z[k] ~ dnorm(0, 1), v[h] ~ dnorm(0, 2), a ~ dexp(1)",
            data: levels,
            // The grand mean also has the variance of the mean of `v`.
            quantiles: quadrature(30.0, |a| {
                let grand = pairs.iter().sum::<f64>() / 4.0;
                let variance = (a * a + 0.5) / 4.0;
                shared_effect(pairs, 2.0, a) - ln_normal(grand, 0.0, variance.sqrt())
                    + ln_normal(grand, 0.0, (variance + 2.0).sqrt())
            }),
        },
        Case {
            label: "scale of Gamma effects",
            model: "y ~ dpois(r[g]), r[g] ~ dgamma(2, 1 / a), a ~ dexp(1)",
            data: table([("y", &counts), ("g", &each(5, |g| g as f64))]),
            // Each count is negative binomial.
            quantiles: quadrature(30.0, |a| {
                counts.iter().map(|y| y * a.ln() - (y + 2.0) * a.ln_1p()).sum::<f64>() - a
            }),
        },
    ]
}

/// At most `failures` of the seeds may not converge, and the share of all their draws in each tail
/// must be within `tolerance` of the truth, relatively.
fn assert_tails(seeds: u64, failures: usize, tolerance: f64) {
    for Case { label, model, data, quantiles: [low, high] } in cases() {
        let model = parse(model, &data);
        let runs: Vec<Draws> =
            (0..seeds).into_par_iter().map(|seed| nuts(&model, &data, seed).unwrap()).collect();
        let converged: Vec<&Draws> = runs.iter().filter(|post| post.is_converged()).collect();
        let above = |limit: f64| {
            let shares = converged.iter().map(|post| post.prob_above("a", limit).unwrap());
            shares.sum::<f64>() / converged.len() as f64
        };
        let ratios = [1.0 - above(low), above(high)].map(|share| share / TAIL);
        let persisted = runs.iter().filter(|post| post.attempts() > 1).count();
        let report = format!(
            "{label}: {} of {seeds} converged, {persisted} persisted, tails {ratios:.3?} of truth",
            converged.len()
        );
        println!("{report}");
        assert!(converged.len() + failures >= runs.len(), "{report}");
        assert!(ratios.iter().all(|ratio| (ratio - 1.0).abs() <= tolerance), "{report}");
    }
}

#[test]
fn tails_hold_their_share() {
    // A run gives some 600 effective draws for a 1% tail, so 20 runs are off by 9% by chance.
    assert_tails(20, 0, 0.35);
}

#[test]
#[ignore = "takes a minute unless optimised"]
fn tails_hold_their_share_over_200_seeds() {
    assert_tails(200, 4, 0.15);
}
