//! NUTS converges at its defaults however a model is spelt, and persists where it must.

use std::ops::ControlFlow;

use rand::RngExt;
use rethinking::prelude::*;
use rethinking::{ErrorKind, Result, with_threads};

use crate::common::*;

/// One model: `a[g] ~ Normal(m, tau)`, `m ~ Normal(0, 2)`, `tau ~ LogNormal(0, 1)`.
const SPELLINGS: [&str; 8] = [
    "mu <- a[g], a[g] ~ dnorm(m, tau), tau ~ dlnorm(0, 1)",
    "mu <- m + u[g], u[g] ~ dnorm(0, tau), tau ~ dlnorm(0, 1)",
    "mu <- m + z[g] * tau, z[g] ~ dnorm(0, 1), tau ~ dlnorm(0, 1)",
    "mu <- m + z[g] * exp(l), z[g] ~ dnorm(0, 1), l ~ dnorm(0, 1)",
    "mu <- m - tau * (z[g] - 3) / 2, z[g] ~ dnorm(3, 2), tau ~ dlnorm(0, 1)",
    "mu <- a[g], a[g] ~ dnorm(m, 1 / sqrt(p)), p ~ dlnorm(0, 2)",
    "mu <- m + sqrt(tau) * u[g], u[g] ~ dnorm(0, sqrt(tau)), tau ~ dlnorm(0, 1)",
    "mu <- log(e[g]), e[g] ~ dlnorm(m, tau), tau ~ dlnorm(0, 1)",
];

/// The mean and sd of `ln tau` by quadrature, given the group `means`, each of this `variance`.
fn ln_tau_moments(means: &[f64], variance: f64) -> (f64, f64) {
    let count = means.len() as f64;
    let centre = means.iter().sum::<f64>() / count;
    let mut sums = [0.0; 3];
    for l in (-800..800).map(|step| f64::from(step) / 100.0) {
        let sd = ((2.0 * l).exp() + variance).sqrt();
        let within: f64 = means.iter().map(|&mean| ln_normal(mean, centre, sd)).sum();
        let between = sd.ln() + ln_normal(centre, 0.0, (4.0 + sd * sd / count).sqrt());
        let weight = (within + between + ln_normal(l, 0.0, 1.0)).exp();
        sums.iter_mut().zip([1.0, l, l * l]).for_each(|(sum, term)| *sum += weight * term);
    }
    let mean = sums[1] / sums[0];
    (mean, (sums[2] / sums[0] - mean * mean).sqrt())
}

#[test]
fn equivalent_spellings_give_one_posterior_for_about_the_same_work() -> Result<()> {
    for (seed, (groups, size)) in (0..).zip([(2, 50), (3, 1), (8, 200), (12, 3)]) {
        let spread = rng(seed).random_range(0.05..2.0);
        let (effects, noise) = (normals(groups, seed), normals(groups * size, seed + 100));
        let y = each(groups * size, |row| spread * effects[row / size] + noise[row]);
        let means: Vec<f64> =
            y.chunks(size).map(|own| own.iter().sum::<f64>() / size as f64).collect();
        let (mean, sd) = ln_tau_moments(&means, 1.0 / size as f64);
        let data = table([("y", &y), ("g", &each(y.len(), |row| (row / size) as f64))]);
        let mut steps = Vec::new();
        for spelling in SPELLINGS {
            let model = parse(&format!("y ~ dnorm(mu, 1), m ~ dnorm(0, 2), {spelling}"), &data);
            let post = Nuts::new().persist(false).run(&model, &data, seed)?;
            assert!(post.is_converged() && post.divergences() == 0, "{spelling}\n{post}");
            steps.push(post.transitions().iter().map(|each| each.leapfrog_steps).sum::<u64>());
            let forms = [col("tau").log(), col("l").into(), col("p").log() / -2];
            let post = forms.into_iter().find_map(|form| post.derive("ln_tau", form).ok());
            assert_chain_moments(&post.unwrap(), "ln_tau", mean, sd);
        }
        assert!(
            steps.iter().max() < steps.iter().min().map(|least| 2 * least).as_ref(),
            "{steps:?}"
        );
    }
    Ok(())
}

#[test]
fn a_multilevel_model_is_searched_for_other_modes() -> Result<()> {
    // The data put `m` at 150 and its prior at 0. Nearly all the mass is where `tau` spans the gap.
    let noise = normals(100, 1);
    let data =
        table([("y", &each(100, |i| 150.0 + noise[i])), ("g", &each(100, |i| (i % 10) as f64))]);
    let text = "y ~ dnorm(a[g], 1), a[g] ~ dnorm(m, tau), m ~ dnorm(0, 10), tau ~ dcauchy(0, 1)";
    let post = nuts(&parse(text, &data), &data, 1)?;
    assert!(post.is_converged() && post.prob_above("tau", 50.0)? == 1.0, "{post}");
    Ok(())
}

#[test]
fn limits_that_depend_on_parameters_or_columns_are_no_walls() -> Result<()> {
    // The outcome says nothing, so the posterior is the prior.
    let data = table([("y", &[0.0; 2]), ("g", &[1.0, 2.0]), ("cap", &[1.0, 100.0])]);
    let text = "y ~ dnorm(lo + mid + late + near + a[g] + b[g], 1e9)
        hi ~ dgamma(3, 1), lo ~ dunif(0, hi), mid ~ dunif(lo, hi), late ~ dexp(1) T[hi, ]
        c ~ dnorm(0, 1), near ~ dunif(c - 3, c + 3)
        a[g] ~ dunif(cap, 2 * cap), b[g] ~ dunif(0, cap * hi)";
    let post = nuts(&parse(text, &data), &data, 1)?;
    assert!(post.is_converged() && post.divergences() + post.rejections() == 0, "{post}");
    // `hi` has the moments 3 and 12. `mid` is `hi` times `1 - u v`, with `u` and `v` uniform.
    for (name, mean, variance) in [
        ("hi", 3.0, 3.0),
        ("lo", 1.5, 1.75),
        ("mid", 2.25, 12.0 * 11.0 / 18.0 - 2.25 * 2.25),
        ("late", 4.0, 4.0),
        ("near", 0.0, 4.0),
        ("a[1]", 1.5, 1.0 / 12.0),
        ("a[2]", 150.0, 1e4 / 12.0),
        ("b[2]", 150.0, 1.75e4),
    ] {
        assert_chain_moments(&post, name, mean, f64::sqrt(variance));
    }
    Ok(())
}

#[test]
fn a_step_across_a_wall_is_a_rejection_and_no_divergence() -> Result<()> {
    // The posterior is Normal(-1, 1) cut at 0, past which the chance would be above 1.
    let data = table([("y", &[1.0])]);
    let model = parse("y ~ dbern(p), log(p) <- a, a ~ dnorm(-2, 1)", &data);
    let post = nuts(&model, &data, 1)?;
    assert!(post.is_converged() && post.warnings().is_empty(), "{post}");
    assert!(post.rejections() > 100 && post.divergences() == 0);
    let mills = 0.241_970_72 / 0.841_344_75;
    assert_chain_moments(&post, "a", -1.0 - mills, f64::sqrt(1.0 - mills - mills * mills));
    Ok(())
}

#[test]
fn a_run_that_falls_short_tries_again_and_says_so() -> Result<()> {
    // So few steps of a random walk are too few, until they are thinned.
    let (model, data) = globe(6, 9);
    let sampler = Metropolis::new().draws(250);
    let once = sampler.clone().persist(false).run(&model, &data, 1)?;
    assert!(!once.is_converged() && once.attempts() == 1 && once.thinning() == 1);

    let run = |threads| with_threads(threads, || sampler.run(&model, &data, 1));
    let post = run(1)?;
    assert!(post.is_converged() && post.count() == 1000, "{post}");
    assert!(post.attempts() > 1 && (2..16).contains(&post.thinning()));
    assert!(post.to_string().contains("keeping 1 iteration in"), "{post}");
    assert_chain_moments(&post, "p", 7.0 / 11.0, f64::sqrt(28.0 / 121.0 / 12.0));
    assert_eq!(post.matrix(), run(2)?.matrix());
    Ok(())
}

#[test]
fn chains_in_separate_modes_stop_at_once_and_name_them() -> Result<()> {
    let data = table([("y", &[4.0, 4.0])]);
    let post = nuts(&parse("y ~ dnorm(b^2, 0.001), b ~ dnorm(0, 3)", &data), &data, 1)?;
    let warning = post.warnings().concat();
    assert!(post.attempts() == 1 && warning.contains("`b` has modes near -2"), "{warning}");
    Ok(())
}

#[test]
fn the_search_before_the_first_iteration_reports_and_can_be_cancelled() {
    let data = line(200);
    let model = parse("y ~ dnorm(a[g], s), a[g] ~ dnorm(0, tau), c(s, tau) ~ dexp(1)", &data);
    let calls = std::sync::atomic::AtomicUsize::new(0);
    let stop = move |progress: rethinking::Progress| {
        // The plan grows by the warm-up once the search is over.
        assert_eq!((progress.done, progress.total), (0, 4000));
        let call = calls.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        if call < 5 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    refused(Nuts::new().progress(stop).run(&model, &data, 1), ErrorKind::Cancelled, &["cancelled"]);
}
