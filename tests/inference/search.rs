//! Highest modes that are hard to find, and tops that have no curvature.

use std::f64::consts::TAU;

use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};

use crate::common::*;

#[test]
fn labs_that_disagree_give_the_mode_of_the_most_precise() -> Result<()> {
    for precise in 0..5 {
        let noise = normals(30, precise as u64);
        let sd = |lab: usize| if lab == precise { 0.01 } else { 0.3 };
        let y = each(30, |i| 3.0 * (i / 6) as f64 + sd(i / 6) * noise[i]);
        let data = table([("y", &y), ("lab", &each(30, |i| (i / 6) as f64))]);
        let fit = fit("y ~ dnorm(m, s[lab]), m ~ dflat(), s[lab] ~ dflat()", &data)?;
        // With each sd at its best, the likelihood of `m` is a product over the labs.
        let profile = |m: f64| -> f64 {
            y.chunks(6).map(|own| -own.iter().map(|y| (y - m).powi(2)).sum::<f64>().ln()).sum()
        };
        let best = each(14_000, |k| k as f64 / 1000.0 - 1.0)
            .into_iter()
            .max_by(|&a, &b| profile(a).total_cmp(&profile(b)));
        near(fit.coef("m")?, best.unwrap(), 1e-3);
    }
    Ok(())
}

#[test]
fn a_period_is_found_inside_a_spread_and_for_each_group() -> Result<()> {
    let t = each(360, |i| (i / 3) as f64);
    for (seed, period) in [(1, 7.3), (2, 9.9), (3, 23.0)] {
        let noise = normals(360, seed);
        let y = each(360, |i| (0.9 * (TAU * t[i] / period).sin()).exp() * noise[i]);
        let text = "y ~ dnorm(m, s), log(s) <- a + b * sin(2 * pi * t / P)
            c(m, a, b) ~ dnorm(0, 1), P ~ dunif(4, 40)";
        near(fit(text, &table([("y", &y), ("t", &t)]))?.coef("P")?, period, 0.01 * period);

        let own = |group: usize| period + 3.1 * group as f64;
        let y = each(360, |i| (TAU * t[i] / own(i % 3)).sin() + 0.5 * noise[i]);
        let data = table([("y", &y), ("t", &t), ("g", &each(360, |i| (i % 3) as f64))]);
        let text = "y ~ dnorm(b * sin(2 * pi * t / P[g]), s), b ~ dnorm(0, 2), s ~ dexp(1), P[g] ~ dunif(4, 40)";
        let fit = fit(text, &data)?;
        for group in 0..3 {
            near(fit.coef(&format!("P[{group}]")[..])?, own(group), 0.02 * own(group));
        }
    }
    Ok(())
}

#[test]
fn uneven_times_show_a_period_far_shorter_than_their_gaps() -> Result<()> {
    let t = normals(80, 1).into_iter().map(|z| 3000.0 * inv_logit(z)).collect::<Vec<_>>();
    let noise = normals(80, 2);
    let data = table([("t", &t), ("y", &each(80, |i| 5.0 * (TAU * t[i] / 1.3).sin() + noise[i]))]);
    let text = "y ~ dnorm(b * sin(2 * pi * t / P), 1), b ~ dnorm(0, 10), P ~ dunif(1, 100)";
    near(fit(text, &data)?.coef("P")?, 1.3, 1e-3);
    let unbounded = fit(&text.replace("dunif(1,", "dunif(0,"), &data)?;
    assert!(unbounded.warnings().concat().contains("too many cycles"), "{unbounded}");
    Ok(())
}

#[test]
fn the_log_of_a_sum_of_vast_exponentials_is_finite() -> Result<()> {
    let data = table([("y", &[900.0, 902.0])]);
    let fit = fit("y ~ dnorm(log(exp(a) + exp(a - 1)), 1), a ~ dnorm(900, 1e6)", &data)?;
    near(fit.coef("a")?, 901.0 - (-1_f64).exp().ln_1p(), 1e-6);
    Ok(())
}

#[test]
fn a_weak_cycle_is_found_in_many_rows() -> Result<()> {
    let rows = 100_000;
    let (t, noise) = (each(rows, |i| i as f64 / 1000.0), normals(rows, 1));
    let y = each(rows, |i| 0.035 * (TAU * t[i] / 3.7).sin() + noise[i]);
    let text =
        "y ~ dnorm(b * sin(2 * pi * t / P), s), b ~ dnorm(0, 1), s ~ dexp(1), P ~ dunif(2, 20)";
    near(fit(text, &table([("y", &y), ("t", &t)]))?.coef("P")?, 3.7, 0.02);
    Ok(())
}

#[test]
fn a_median_has_no_curvature_but_can_be_sampled() -> Result<()> {
    let text = "y ~ custom(-abs(y - c)), c ~ dflat()";
    for y in [&[-3.0, -1.0, 1.0, 3.0][..], &[-3.0, -1.0, 0.0, 1.0, 3.0]] {
        let data = table([("y", y)]);
        let error = refused(fit(text, &data), ErrorKind::NotConverged, &["kink", "`c`", "`nuts`"]);
        assert!(!error.to_string().contains("link"));
        let density = |c: f64| (-y.iter().map(|y| (y - c).abs()).sum::<f64>()).exp();
        let moment = |k: i32| {
            (-2000..2000).map(|i| f64::from(i) / 100.0).map(|c| c.powi(k) * density(c)).sum::<f64>()
        };
        assert_chain_moments(
            &nuts(&parse(text, &data), &data, 1)?,
            "c",
            0.0,
            (moment(2) / moment(0)).sqrt(),
        );
    }
    Ok(())
}

#[test]
fn one_huge_outcome_is_not_called_an_exact_fit() {
    let data = table([("y", &[1.0, 2.0, 1.5, 1e200, 0.5])]);
    let error = fit("y ~ dnorm(m, s), m ~ dnorm(0, 10), s ~ dexp(1)", &data).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::InvalidValue);
    assert!(
        !error.to_string().contains("exactly") && error.to_string().contains("rescale"),
        "{error}"
    );
}

#[test]
fn many_rows_give_the_mode_and_sds_of_plain_newton_steps() -> Result<()> {
    // Enough rows for a subsample to lead the way, and for a last short step to be left out.
    let rows = 600_000;
    let text = "y ~ dpois(rate * exp(b * x)), c(rate, b) ~ dflat()";
    for seed in 0..3 {
        let (x, noise) = (normals(rows, seed), normals(rows, seed + 10));
        let y = each(rows, |i| (0.5 * x[i] + 0.3 * noise[i]).exp().round());
        // Newton's method in the log of the rate, in which the model is a plain GLM.
        let (mut a, mut b, mut variances) = (0.0, 0.5, [0.0; 2]);
        for _ in 0..6 {
            let mean = each(rows, |i| f64::exp(a + b * x[i]));
            let moment = |w: &[f64], k| w.iter().zip(&x).map(|(w, x)| w * x.powi(k)).sum::<f64>();
            let [h0, h1, h2] = [0, 1, 2].map(|k| moment(&mean, k));
            let (g0, g1) = (moment(&y, 0) - h0, moment(&y, 1) - h1);
            let det = h0 * h2 - h1 * h1;
            a += (h2 * g0 - h1 * g1) / det;
            b += (h0 * g1 - h1 * g0) / det;
            variances = [h2 / det, h0 / det];
        }
        let fit = fit(text, &table([("y", &y), ("x", &x)]))?;
        let expected =
            [("rate", a.exp(), a.exp() * variances[0].sqrt()), ("b", b, variances[1].sqrt())];
        for (name, mode, sd) in expected {
            near(fit.coef(name)?, mode, 2e-6 * sd);
            near(fit.sd(name)?, sd, 1e-6 * sd);
        }
    }
    Ok(())
}

#[test]
fn rows_in_runs_of_one_group_give_each_groups_own_estimate() -> Result<()> {
    // Runs that are shorter and longer than a block of rows, with each group in two of them.
    let lengths = [700, 3, 256, 40, 1, 513, 90, 255];
    let runs = lengths.iter().enumerate().flat_map(|(run, &rows)| vec![(run % 4) as f64; rows]);
    let g: Vec<f64> = runs.collect();
    let (x, noise) = (normals(g.len(), 1), normals(g.len(), 2));
    let y = each(g.len(), |i| (g[i] + x[i] + noise[i] / 2.0).exp());
    let text = "y ~ dexp(exp(-a[g] - b * x)), a[g] ~ dflat(), b ~ dflat()";
    let fit = fit(text, &table([("y", &y), ("x", &x), ("g", &g)]))?;
    let b = fit.coef("b")?;
    for group in 0..4 {
        // Given the slope, a group's mean is that of its rows with the slope taken out.
        let rows = (0..g.len()).filter(|&i| g[i] == f64::from(group));
        let own: Vec<f64> = rows.map(|i| y[i] * (-b * x[i]).exp()).collect();
        let mean = own.iter().sum::<f64>() / own.len() as f64;
        near(fit.coef(&format!("a[{group}]")[..])?, mean.ln(), 1e-8);
    }
    Ok(())
}
