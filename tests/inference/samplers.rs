//! NUTS and Metropolis.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use rethinking::prelude::*;
use rethinking::{ErrorKind, Progress, Result, with_threads};

use crate::common::*;

#[test]
fn bounded_posteriors_match_their_closed_forms() -> Result<()> {
    let y = table([("y", &[1.0, 0.0, 2.0])]);
    let cases = [
        // Beta(7, 4); Beta(1, 8), which has no mode; and Gamma(5, 4).
        (globe(6, 9), "p", 7.0 / 11.0, 28.0 / 121.0 / 12.0),
        (globe(0, 7), "p", 1.0 / 9.0, 8.0 / 810.0),
        ((parse("y ~ dpois(r), r ~ dgamma(2, 1)", &y), y.clone()), "r", 1.25, 5.0 / 16.0),
        // The density is top^-3 top^3 exp(-top), from the greatest outcome up.
        ((parse("y ~ dunif(0, top), top ~ dgamma(4, 1)", &y), y.clone()), "top", 3.0, 1f64),
    ];
    for sample in [LONG_NUTS, metropolis] {
        for ((model, data), name, mean, variance) in &cases {
            let post = sample(model, data, 1)?;
            assert!(post.is_converged(), "{post}");
            assert_chain_moments(&post, name, *mean, variance.sqrt());
        }
    }
    Ok(())
}

#[test]
fn a_correlated_regression_matches_its_closed_form() -> Result<()> {
    let (x, y) = (each(30, |i| 2000.0 + i as f64), normals(30, 1));
    let data = table([("x", &x), ("y", &y)]);
    let model = parse("y ~ dnorm(a + b * x, 1), c(a, b) ~ dnorm(0, 100)", &data);
    let (mean, cov) = conjugate(&[vec![1.0; 30], x], &y, 1.0, 100.0);
    for sample in SAMPLERS {
        let post = sample(&model, &data, 1)?.derive("mid", col("a") + 2015 * col("b"))?;
        assert_chain_moments(&post, "a", mean[0], cov[0][0].sqrt());
        assert_chain_moments(&post, "b", mean[1], cov[1][1].sqrt());
        let variance = cov[0][0] + 4030.0 * cov[0][1] + 2015f64.powi(2) * cov[1][1];
        assert_chain_moments(&post, "mid", mean[0] + 2015.0 * mean[1], variance.sqrt());
        assert!(post.is_converged() && post.warnings().is_empty() && post.chains() == Some(4));
        assert!(precis(&post, 0.89)?.rows().iter().all(|row| row.convergence().is_some()));
    }
    Ok(())
}

#[test]
fn cutpoints_follow_their_closed_form() -> Result<()> {
    // Logistic priors make the shares Dirichlet(1, 1, 1), and these rows Dirichlet(4, 1, 3).
    let data = table([("y", &[1.0, 1.0, 1.0, 3.0, 3.0])]);
    let model = parse("y ~ dordlogit(0, k), k ~ custom(k - 2 * log1p(exp(k)))", &data);
    for sample in SAMPLERS {
        let post = sample(&model, &data, 1)?.derive("first", col("k[1]").inv_logit())?;
        let post = post.derive("second", col("k[2]").inv_logit() - col("first"))?;
        assert_chain_moments(&post, "first", 0.5, 1.0 / 6.0);
        assert_chain_moments(&post, "second", 0.125, 7f64.sqrt() / 24.0);
    }
    Ok(())
}

#[test]
fn draws_depend_on_the_seed_and_not_on_the_threads() -> Result<()> {
    let data = line(40);
    let model = parse(
        "y ~ dnorm(a[g] + b * x, 1), a[g] ~ dnorm(0, s), b ~ dnorm(0, 3), s ~ dexp(1)",
        &data,
    );
    for sample in SAMPLERS {
        let run =
            |threads, seed| with_threads(threads, || Ok(sample(&model, &data, seed)?.matrix()));
        let one = run(1, 5)?;
        assert!(one == run(2, 5)? && one != run(2, 6)?);
        assert_ne!(one.row(0), one.row(one.nrows() / 4));
    }
    // A lone chain spreads its rows over the threads.
    let large = line(100_000);
    let robust = parse("y ~ dstudent(4, b * x, s), b ~ dnorm(0, 3), s ~ dexp(1)", &large);
    let job = || Ok(Nuts::new().chains(1).warmup(10).draws(10).run(&robust, &large, 1)?.matrix());
    assert_eq!(with_threads(1, job)?, with_threads(2, job)?);
    Ok(())
}

#[test]
fn equal_values_with_an_estimated_sd_are_refused() {
    let text = "y ~ dnorm(m[g], s[g]), m[g] ~ dnorm(0, 100), s[g] ~ dexp(1)";
    let lone = "y ~ dnorm(m, s), m ~ dnorm(0, 100), s ~ dexp(1)";
    for (rows, value) in [(3, 1.0), (6, 1.0), (20, 2.3)] {
        let data = table([("y", &vec![value; rows])]);
        refused(metropolis(&parse(lone, &data), &data, 1), ErrorKind::NoMaximum, &["improper"]);
    }
    // Ten groups of one row are proper, and the last, of three, is not.
    let g = each(13, |i| i.min(10) as f64);
    let data = table([("y", &g), ("g", &g)]);
    refused(metropolis(&parse(text, &data), &data, 1), ErrorKind::NoMaximum, &["improper"]);
}

#[test]
fn a_step_is_found_in_rows_that_take_turns() {
    let (x, treated) = (normals(48, 1), each(48, |i| (i % 2) as f64));
    let data = table([("x", &x), ("tr", &treated), ("y", &normals(48, 2))]);
    let model = parse("y ~ dnorm(b * tr * (x > k), 1), c(b, k) ~ dnorm(0, 1)", &data);
    refused(nuts(&model, &data, 1), ErrorKind::Model, &["step"]);
}

#[test]
fn an_improper_posterior_is_an_error_or_has_not_converged() {
    let data =
        table([("x", &[-2.0, -1.0, 1.0, 2.0]), ("y", &[0.0, 0.0, 1.0, 1.0]), ("z", &[0.0; 4])]);
    for text in [
        "y ~ dnorm(a + b, 1), c(a, b) ~ dflat()",
        "y ~ dbern(inv_logit(b * x)), b ~ dflat()",
        "z ~ dpois(exp(a)), a ~ dflat()",
        "z ~ dnorm(a, s), a ~ dnorm(0, 1), s ~ dexp(1)",
        "y ~ dnorm(a * b, 1), c(a, b) ~ dflat()",
        "x ~ dnorm(a[y], 1), a[y] ~ dnorm(m, s), c(m, s) ~ dflat()",
        // This one has a mode, and then levels off.
        "x ~ dnorm(inv_logit(a), 1), a ~ dflat()",
    ] {
        for sample in SAMPLERS {
            match sample(&parse(text, &data), &data, 1) {
                Ok(post) => assert!(!post.is_converged(), "{text}\n{post}"),
                Err(error) => assert!(error.to_string().contains("improper"), "{text}\n{error}"),
            }
        }
    }
}

#[test]
fn chains_start_in_each_mode_and_say_so_wherever_they_are_printed() -> Result<()> {
    let data = table([("y", &[4.0, 4.0])]);
    let model = parse("y ~ dnorm(mu, 0.05), mu <- b^2, b ~ dnorm(0, 3)", &data);
    for sample in SAMPLERS {
        let post = sample(&model, &data, 1)?;
        assert!((0.2..0.8).contains(&post.prob_above("b", 0.0)?));
        assert!(!post.is_converged() && post.warnings().concat().contains("modes"));
        let score = waic(&post, &data)?;
        for printed in [
            post.to_string(),
            format!("{post:?}"),
            precis(&post.derive("twice", 2 * col("b"))?, 0.89)?.to_string(),
            link(&post, "mu", &data)?.pi(0.89)?.to_string(),
            sim(&post, "y", &data, 1)?.hpdi(0.89)?.to_string(),
            psis(&post, &data)?.to_string(),
            compare([("only", &score)])?.to_string(),
            score.to_string(),
        ] {
            assert!(printed.contains("did not converge"), "{printed}");
        }
    }
    assert!(!Nuts::new().chains(1).run(&model, &data, 1)?.is_converged());
    Ok(())
}

#[test]
fn a_run_that_is_too_short_or_too_shallow_says_so() -> Result<()> {
    let (model, data) = globe(6, 9);
    assert!(!Metropolis::new().draws(20).run(&model, &data, 1)?.is_converged());
    assert!(!Nuts::new().draws(10).run(&model, &data, 1)?.is_converged());
    let shallow = Nuts::new().max_depth(1).run(&model, &data, 1)?;
    assert!(shallow.tree_depth() == 1 && shallow.to_string().contains("tree depth"));
    let post = metropolis(&model, &data, 1)?.derive("two", 2)?;
    assert!(post.is_converged() && post.convergence("two")?.unwrap().is_constant());
    assert!((0.2..0.7).contains(&post.acceptance_rate().unwrap()));
    Ok(())
}

#[test]
fn progress_is_reported_to_the_end_and_changes_nothing() -> Result<()> {
    let (model, data) = globe(6, 9);
    let seen = Arc::new(Mutex::new(Vec::<Progress>::new()));
    let (sampler, log) = (Nuts::new().warmup(50).draws(100), seen.clone());
    let watched = sampler.clone().progress(move |progress| {
        log.lock().unwrap().push(progress);
        ControlFlow::Continue(())
    });
    assert_eq!(watched.run(&model, &data, 1)?.matrix(), sampler.run(&model, &data, 1)?.matrix());
    let seen = seen.lock().unwrap();
    assert!(seen.iter().all(|progress| progress.total == 600));
    assert_eq!(seen.iter().map(|progress| progress.done).max(), Some(600));
    Ok(())
}

#[test]
fn a_callback_cancels_a_run_midway() {
    let (model, data) = globe(6, 9);
    let stop = |progress: Progress| {
        assert!(progress.done < progress.total / 4, "a chain ran to its end");
        if progress.done > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let runs = [
        Nuts::new().warmup(20_000_000).progress(stop).run(&model, &data, 1),
        Metropolis::new().warmup(20_000_000).progress(stop).run(&model, &data, 1),
    ];
    for run in runs {
        refused(run, ErrorKind::Cancelled, &["cancelled"]);
    }
}
