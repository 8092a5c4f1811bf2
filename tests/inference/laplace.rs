//! `map` with pooled effects integrated out.

use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rand::RngExt;
use rethinking::prelude::*;
use rethinking::{ErrorKind, Result, WarningKind};

use crate::common::*;

const ONE_WAY: &str =
    "y ~ dnorm(a + u[g], sigma), u[g] ~ dnorm(0, tau), c(a, tau, sigma) ~ dflat()";

/// Groups of equal size with Normal effects, whose maximum likelihood has a closed form (Searle,
/// Casella and McCulloch, 1992, section 3.7).
struct OneWay {
    data: Data,
    groups: f64,
    size: f64,
    means: Vec<f64>,
    a: f64,
    /// The variance within groups, and that of a group's mean times its size.
    within: f64,
    between: f64,
}

impl OneWay {
    fn new(groups: usize, size: usize, tau: f64, unit: f64, seed: u64) -> Self {
        let rows = groups * size;
        let (effects, noise) = (normals(groups, seed), normals(rows, seed + 1000));
        let y = each(rows, |i| unit * (20.0 + tau * effects[i / size] + noise[i]));
        let means: Vec<f64> =
            y.chunks(size).map(|own| own.iter().sum::<f64>() / size as f64).collect();
        let a = means.iter().sum::<f64>() / groups as f64;
        let inside: f64 = (0..rows).map(|i| (y[i] - means[i / size]).powi(2)).sum();
        let across: f64 = means.iter().map(|mean| size as f64 * (mean - a).powi(2)).sum();
        let mut within = inside / (rows - groups) as f64;
        let mut between = across / groups as f64;
        if between < within {
            within = (inside + across) / rows as f64;
            between = within;
        }
        let data = table([("y", &y), ("g", &each(rows, |i| (i / size) as f64))]);
        Self { data, groups: groups as f64, size: size as f64, means, a, within, between }
    }

    fn tau(&self) -> f64 {
        ((self.between - self.within) / self.size).sqrt()
    }

    fn log_marginal(&self) -> f64 {
        let each = self.size * (std::f64::consts::TAU.ln() + 1.0)
            + (self.size - 1.0) * self.within.ln()
            + self.between.ln();
        -self.groups * each / 2.0
    }

    /// The variances of the estimates of `a`, `within` and `between`, which are independent.
    fn variances(&self) -> [f64; 3] {
        [
            self.between / (self.groups * self.size),
            2.0 * self.within.powi(2) / (self.groups * (self.size - 1.0)),
            2.0 * self.between.powi(2) / self.groups,
        ]
    }
}

#[track_caller]
fn assert_close(fit: &Fit, name: &str, mode: f64, variance: f64) {
    near(fit.coef(name).unwrap(), mode, 1e-4 * variance.sqrt());
    near(fit.sd(name).unwrap() / variance.sqrt(), 1.0, 3e-3);
}

#[test]
fn a_one_way_layout_has_its_closed_form_in_any_units() -> Result<()> {
    for unit in [1.0, 1e-7, 1e7] {
        let case = OneWay::new(30, 4, 1.5, unit, 1);
        let fit = fit(ONE_WAY, &case.data)?;
        let [of_a, of_within, of_between] = case.variances();
        near(fit.log_marginal(), case.log_marginal(), 1e-7);
        assert_close(&fit, "a", case.a, of_a);
        assert_close(&fit, "sigma", case.within.sqrt(), of_within / (4.0 * case.within));
        let slope = 1.0 / (2.0 * case.size * case.tau());
        assert_close(&fit, "tau", case.tau(), slope * slope * (of_within + of_between));

        // An effect is `r (mean - a)`. Its variance given the rest, and theirs by the delta method.
        let r = 1.0 - case.within / case.between;
        let of_r = (of_within + (1.0 - r).powi(2) * of_between) / case.between.powi(2);
        for (g, gap) in case.means.iter().map(|mean| mean - case.a).enumerate() {
            let variance = r * case.within / case.size + r * r * of_a + gap * gap * of_r;
            assert_close(&fit, &format!("u[{g}]"), r * gap, variance);
        }
        near(fit.cov("a", "u[3]")?, -r * of_a, 1e-3 * of_a);
        near(fit.vcov()[[0, 0]], of_a, 1e-3 * of_a);
        assert_eq!(fit.top_level(), ["a", "tau", "sigma"]);
    }
    Ok(())
}

#[test]
fn every_spelling_of_the_effects_gives_one_likelihood() -> Result<()> {
    let case = OneWay::new(12, 5, 1.5, 1.0, 2);
    for (mean, effects) in [
        ("u[g]", "u[g] ~ dnorm(a, s)"),
        ("a + u[g]", "u[g] ~ dnorm(0, sqrt(s))"),
        ("a + u[g]", "u[g] ~ dnorm(0, 1 / sqrt(s))"),
        ("a + u[g]", "u[g] ~ dnorm(0, exp(s))"),
        ("a + u[g]", "u[g] ~ dnorm(0, s * sigma)"),
        ("a + u[g] * s", "u[g] ~ dnorm(0, 1)"),
        ("a - exp(s) * u[g]", "u[g] ~ dnorm(0, 3)"),
        ("a + u[g] / s", "u[g] ~ dnorm(0, 1)"),
        ("a + s * u[g]", "u[g] ~ dnorm(2, 1)"),
        ("s * (a + u[g])", "u[g] ~ dnorm(0, 1)"),
        ("a + log(u[g])", "u[g] ~ dlnorm(0, s)"),
    ] {
        let text = format!("y ~ dnorm({mean}, sigma), {effects}, c(a, s, sigma) ~ dflat()");
        let fit = fit(&text, &case.data).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(fit.integrated_out().len(), 12, "{text}");
        assert!((fit.log_marginal() - case.log_marginal()).abs() < 1e-7, "{text}: {fit}");
        assert_close(&fit, "sigma", case.within.sqrt(), case.variances()[1] / (4.0 * case.within));
    }
    Ok(())
}

#[test]
fn a_scale_is_at_its_bound_exactly_when_the_closed_form_is() -> Result<()> {
    let mut singular = 0;
    for seed in 0..60 {
        let case = OneWay::new(8, 5, 0.2, 1.0, seed);
        for effects in
            ["u[g], sigma), u[g] ~ dnorm(a, tau)", "a + u[g] * tau, sigma), u[g] ~ dnorm(0, 1)"]
        {
            let fit = fit(&format!("y ~ dnorm({effects}, c(a, tau, sigma) ~ dflat()"), &case.data)?;
            near(fit.log_marginal(), case.log_marginal(), 1e-5);
            near(fit.coef("tau")?, case.tau(), 1e-3);
            assert_eq!(fit.at_bound() == ["tau"], case.tau() == 0.0, "{fit}");
            assert!(fit.rivals().is_empty(), "{fit}");
            if case.tau() == 0.0 {
                singular += 1;
                assert_close(&fit, "a", case.a, case.variances()[0]);
                assert_close(&fit, "sigma", case.within.sqrt(), case.within / 80.0);
                assert_eq!(fit.typed_warnings()[0].kind(), WarningKind::AtBound);
                refused(sample_mvn(&fit, 10, 1), ErrorKind::Bound, &["`tau`", "`nuts`"]);
            }
        }
    }
    assert!((30..90).contains(&singular));
    Ok(())
}

#[test]
fn a_prior_can_press_a_scale_to_its_bound_or_keep_it_off() -> Result<()> {
    let case = OneWay::new(8, 5, 0.0, 1.0, 3);
    let with = |prior: &str| {
        let text = "y ~ dnorm(u[g], sigma), u[g] ~ dnorm(a, tau), c(a, sigma) ~ dflat(), tau ~ ";
        fit(&format!("{text}{prior}"), &case.data)
    };
    for prior in ["dexp(10)", "dhalfnorm(0.05)", "dcauchy(0, 0.05)"] {
        let fit = with(prior)?;
        assert_eq!(fit.at_bound(), ["tau"], "{prior}");
        near(fit.sd("u[2]")?, fit.sd("a")?, 1e-4);
        near(fit.sd("a")?, fit.coef("sigma")? / 40f64.sqrt(), 1e-4);
    }
    assert!(with("dgamma(2, 1)")?.at_bound().is_empty());
    Ok(())
}

/// Binary outcomes in `groups` of `size` rows, with effects whose sd is `tau`.
fn binary(groups: usize, size: usize, tau: f64) -> Data {
    let rows = groups * size;
    let (effects, x, mut rng) = (normals(groups, 1), normals(rows, 2), rng(3));
    let y =
        each(rows, |i| f64::from(rng.random_bool(inv_logit(0.5 * x[i] + tau * effects[i / size]))));
    table([("y", &y), ("x", &x), ("g", &each(rows, |i| (i / size) as f64))])
}

const BINARY: &str =
    "y ~ dbern(p), logit(p) <- a + b * x + u[g], u[g] ~ dnorm(0, tau), c(a, b, tau) ~ dflat()";

#[test]
fn a_logistic_model_maximises_laplaces_formula_in_plain_arithmetic() -> Result<()> {
    let data = binary(30, 12, 1.0);
    let (x, y) = (data.numbers("x")?, data.numbers("y")?);
    let laplace = |[a, b, tau]: [f64; 3]| -> f64 {
        let of_group = |g: usize| {
            let rows = || (12 * g..12 * g + 12).map(|i| (y[i], a + b * x[i]));
            let curvature = |u: f64| {
                let weights = rows().map(|(_, eta)| inv_logit(eta + u) * inv_logit(-eta - u));
                weights.sum::<f64>() + tau.powi(-2)
            };
            let slope =
                |u: f64| rows().map(|(y, eta)| y - inv_logit(eta + u)).sum::<f64>() - u / tau / tau;
            let u = (0..20).fold(0.0, |u, _| u + slope(u) / curvature(u));
            let likelihood: f64 =
                rows().map(|(y, eta)| inv_logit((2.0 * y - 1.0) * (eta + u)).ln()).sum();
            likelihood + ln_normal(u, 0.0, tau) + (std::f64::consts::TAU / curvature(u)).ln() / 2.0
        };
        (0..30).map(of_group).sum()
    };
    let fit = fit(BINARY, &data)?;
    let mode = [fit.coef("a")?, fit.coef("b")?, fit.coef("tau")?];
    near(fit.log_marginal(), laplace(mode), 1e-7);
    // Along a column of the covariance, scaled to one sd, the slope is 0 and the curvature is 1.
    for column in fit.vcov().columns().into_iter().enumerate().map(|(k, own)| &own / own[k].sqrt())
    {
        let [above, below] =
            [0.01, -0.01].map(|by| laplace([0, 1, 2].map(|k| mode[k] + by * column[k])));
        near((above - below) / 0.02, 0.0, 1e-4);
        near((2.0 * laplace(mode) - above - below) / 1e-4, 1.0, 3e-3);
    }
    Ok(())
}

#[test]
fn the_verdict_catches_binary_outcomes_in_pairs() -> Result<()> {
    for groups in [300, 10_000] {
        let pairs = fit(BINARY, &binary(groups, 2, 2.0))?;
        assert!(
            pairs.warnings().concat().contains("too little data for Laplace's method"),
            "{pairs}"
        );
    }
    assert!(!fit(BINARY, &binary(300, 2, 2.0))?.approximation().is_reliable());
    assert_eq!(fit(BINARY, &binary(150, 40, 1.0))?.warnings(), [""; 0]);
    let exact = fit(ONE_WAY, &OneWay::new(300, 2, 1.5, 1.0, 1).data)?;
    assert_eq!(exact.approximation().laplace_bias(), 0.0);
    assert!(exact.approximation().is_reliable());
    Ok(())
}

#[test]
fn draws_follow_the_fit_and_predict_for_new_groups() -> Result<()> {
    let case = OneWay::new(60, 4, 1.5, 1.0, 4);
    let fit = fit(&format!("{ONE_WAY}, mu <- a + u[g]"), &case.data)?;
    let post = sample_mvn(&fit, 20_000, 1)?;
    for name in ["a", "tau", "u[7]"] {
        assert_moments(post.get(name)?, fit.coef(name)?, fit.sd(name)?);
    }
    near(correlation(post.get("a")?, post.get("u[7]")?), fit.cor("a", "u[7]")?, 0.03);
    let new = Link::new()
        .new_groups(2)
        .prepare(&post, "mu")?
        .predict(&table([("g", &[99.0])]))?
        .matrix()?;
    let variance = fit.sd("a")?.powi(2) + fit.coef("tau")?.powi(2) + fit.sd("tau")?.powi(2);
    assert_moments(new.column(0), case.a, variance.sqrt());

    let table = precis(&fit, 0.89)?;
    assert_eq!(Vec::from_iter(table.rows()[..3].iter().map(|row| row.name())), fit.top_level());
    assert!(table.to_string().contains("Integrated out by Laplace's method: `u`"));
    Ok(())
}

#[test]
fn latent_values_for_each_row_are_integrated_out() -> Result<()> {
    // The marginal of `y` is Normal with the variance `1 + sigma^2`.
    let y = each(200, |i| 2.0 * normals(200, 5)[i]);
    let data = table([("y", &y), ("row", &each(200, |i| i as f64))]);
    let fit = fit("y ~ dnorm(x[row], sigma), x[row] ~ dnorm(0, 1), sigma ~ dflat()", &data)?;
    near(fit.coef("sigma")?, (y.iter().map(|y| y * y).sum::<f64>() / 200.0 - 1.0).sqrt(), 1e-5);
    Ok(())
}

#[test]
fn a_nonlinear_mean_needs_no_starts() -> Result<()> {
    let (tops, noise) = (normals(8, 1), normals(80, 2));
    let age = each(80, |i| 150.0 * (1 + i % 10) as f64);
    let y = each(80, |i| {
        (200.0 + 30.0 * tops[i / 10]) * inv_logit((age[i] - 700.0) / 300.0) + 5.0 * noise[i]
    });
    let data = table([("y", &y), ("age", &age), ("tree", &each(80, |i| (i / 10) as f64))]);
    for effects in [
        "top[tree] / (1 + exp((mid - age) / scale)), sigma), top[tree] ~ dnorm(m, tau)",
        "exp(top[tree]) * inv_logit((age - mid) / scale), sigma), top[tree] ~ dnorm(m, tau)",
    ] {
        let fit =
            fit(&format!("y ~ dnorm({effects}, c(m, tau, mid, scale, sigma) ~ dflat()"), &data)?;
        for (name, truth) in [("mid", 700.0), ("scale", 300.0), ("sigma", 5.0)] {
            near(fit.coef(name)?, truth, 4.0 * fit.sd(name)?);
            assert!(fit.sd(name)? < truth / 10.0);
        }
    }
    Ok(())
}

#[test]
fn effects_with_no_smooth_peak_are_refused() {
    let data = OneWay::new(8, 5, 1.0, 1.0, 1).data;
    for (mean, effects, why) in [
        ("a + s * u[g]", "u[g] ~ dunif(-1, 1)", "flat"),
        ("a + u[g]", "u[g] ~ dunif(-s, s)", "flat"),
        ("a + abs(u[g])", "u[g] ~ dnorm(0, s)", "kink"),
        ("a + u[g]", "u[g] ~ dnorm(0, v[g]), v[g] ~ dexp(s)", "scales of other effects"),
    ] {
        let text = format!("y ~ dnorm({mean}, 1), {effects}, a ~ dflat(), s ~ dexp(1)");
        refused(fit(&text, &data), ErrorKind::Multilevel, &[why, "`s`", "`nuts`"]);
    }
}

#[test]
fn scales_that_the_data_cannot_tell_apart_or_keep_from_0_are_named() {
    // The search may end anywhere along the ridge.
    for seed in 0..150 {
        let rows = [8, 20, 60, 200][seed as usize % 4];
        let single = table([("y", &normals(rows, seed)), ("g", &each(rows, |i| i as f64))]);
        let error = refused(fit(ONE_WAY, &single), ErrorKind::Flat, &["flat direction"]);
        assert!(error.names().iter().all(|name| name != "a"), "{error}");
    }
    for seed in 0..10 {
        let y = normals(60, seed);
        let repeated =
            table([("y", &each(60, |i| y[i % 6])), ("g", &each(60, |i| (i % 6) as f64))]);
        refused(fit(ONE_WAY, &repeated), ErrorKind::NoMaximum, &["`sigma`"]);
    }
}

#[test]
fn a_fit_past_the_limit_on_parameters_reports_progress_and_can_be_cancelled() -> Result<()> {
    let case = OneWay::new(6000, 3, 1.0, 1.0, 1);
    let model = parse(ONE_WAY, &case.data);
    near(map(&model, &case.data)?.coef("tau")?, case.tau(), 1e-5);
    let calls = Arc::new(AtomicUsize::new(0));
    let counted = calls.clone();
    let stopping = Map::new().progress(move |progress| {
        assert!(progress.done < progress.total);
        if counted.fetch_add(1, Relaxed) < 5 {
            ControlFlow::Continue(())
        } else {
            ControlFlow::Break(())
        }
    });
    refused(stopping.run(&model, &case.data), ErrorKind::Cancelled, &["cancelled"]);
    assert_eq!(calls.load(Relaxed), 6);
    Ok(())
}
