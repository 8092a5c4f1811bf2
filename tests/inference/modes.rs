//! Posteriors with no mode to report, and those with several.

use rethinking::ErrorKind::{self, Bound, NoMaximum, NotConverged};
use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

#[test]
fn a_mode_on_a_bound() {
    for (water, bound) in [(0, "`p` is 0"), (7, "`p` is 1")] {
        let (model, data) = globe(water, 7);
        assert_eq!(refused(map(&model, &data), Bound, &["bound", bound, "`nuts`"]).names(), ["p"]);
    }
    for (text, name) in [
        ("y ~ dnorm(a, sigma), a ~ dnorm(0, 5), sigma ~ dunif(0, 0.5)", "sigma"),
        ("y ~ dnorm(a - b * x, 1), a ~ dnorm(0, 5), b ~ dexp(1)", "b"),
        ("y ~ dunif(-20, top), top ~ dexp(0.1)", "top"),
    ] {
        assert_eq!(refused(fit(text, &line(30)), Bound, &["bound"]).names(), [name]);
    }
}

#[test]
fn an_empty_category_puts_two_cutpoints_together() {
    let data = table([("y", &[1.0, 1.0, 2.0, 4.0, 4.0, 2.0])]);
    let error = refused(fit("y ~ dordlogit(0, k), k ~ dnorm(0, 1.5)", &data), Bound, &["cutpoint"]);
    assert_eq!(error.names(), ["k[3]"]);
}

#[test]
fn a_flat_direction_straight_or_curved() {
    for (text, names) in [
        ("y ~ dnorm(a + b + c * x, 1), c(a, b, c) ~ dflat()", &["a", "b"][..]),
        ("y ~ dnorm(a + b * x + c * 2 * x, s), c(a, b, c) ~ dflat(), s ~ dexp(1)", &["b", "c"]),
        ("y ~ dnorm(a * b * x, 1), c(a, b) ~ dflat()", &["a", "b"]),
        ("y ~ dnorm(a * b * x, 1), c(a, b) ~ dunif(0, 10)", &["a", "b"]),
        ("y ~ dnorm((a^2 + b^2) * x, 1), c(a, b) ~ dflat()", &["a", "b"]),
        ("y ~ dnorm(a[g], 1), a[g] ~ dflat(), levels(g) <- c(0, 1, 2, 3, 4, 9)", &["a[9]"]),
    ] {
        let error = refused(fit(text, &line(30)), ErrorKind::Flat, &["flat direction", "priors"]);
        assert!(!error.names().is_empty(), "{text}");
        assert!(error.names().iter().all(|name| names.contains(&&name[..])), "{text}: {error}");
    }
}

#[test]
fn rounding_never_makes_a_peak_of_a_curved_ridge() {
    for rows in 10..50 {
        for slope in ["a^2 + b^2", "a + b^2", "a * b"] {
            let text = format!("y ~ dnorm(({slope}) * x, 1), c(a, b) ~ dflat()");
            refused(fit(&text, &line(rows)), ErrorKind::Flat, &["flat direction"]);
        }
    }
}

#[test]
fn separation_has_no_maximum_until_the_priors_are_proper() -> Result<()> {
    let text = "y ~ dbern(p), logit(p) <- a + b * x, c(a, b) ~ dflat()";
    let y = [0.0, 0.0, 0.0, 1.0, 1.0, 1.0];
    // The second is separated but for a tie.
    for x in [[-3.0, -2.0, -1.0, 1.0, 2.0, 4.0], [-3.0, -2.0, 0.0, 0.0, 2.0, 4.0]] {
        let data = table([("x", &x), ("y", &y)]);
        refused(fit(text, &data), NoMaximum, &["no maximum", "`b`", "priors"]);
        assert!(fit(&text.replace("dflat()", "dnorm(0, 10)"), &data)?.coef("b")? > 1.0);
    }
    let counts = table([("g", &[1.0, 1.0, 2.0, 2.0]), ("y", &[0.0, 0.0, 3.0, 5.0])]);
    let error = refused(fit("y ~ dpois(exp(a[g])), a[g] ~ dflat()", &counts), NoMaximum, &[]);
    assert_eq!(error.names(), ["a[1]"]);
    Ok(())
}

#[test]
fn a_perfect_fit_has_no_maximum() {
    for (rows, slope) in [(2, 2.0), (5, 0.0), (5, 2.0), (200, 0.1)] {
        let x = each(rows, |i| i as f64);
        let data = table([("x", &x), ("y", &each(rows, |i| 1.0 + slope * x[i]))]);
        for prior in ["dexp(1)", "dunif(0, 50)"] {
            let text =
                format!("y ~ dnorm(a + b * x, sigma), c(a, b) ~ dnorm(0, 10), sigma ~ {prior}");
            refused(fit(&text, &data), NoMaximum, &["no maximum", "`sigma`"]);
        }
    }
    let spike = fit("W ~ dbinom(N, p), p ~ dbeta(0.5, 0.5)", &globe(0, 7).1);
    refused(spike, NoMaximum, &["no maximum", "`p`"]);
}

#[test]
fn a_mode_on_a_kink_has_no_curvature() {
    let data = table([("y", &[0.3, 1.1, 2.9])]);
    let laplace = fit("y ~ custom(-abs(y - m)), m ~ dnorm(0, 10)", &data);
    assert_eq!(refused(laplace, NotConverged, &["no curvature", "`nuts`"]).names(), ["m"]);
}

#[test]
fn rivals_are_reported_with_their_mass_and_a_users_start_decides() -> Result<()> {
    let data = table([("y", &[4.0])]);
    let model = parse("y ~ dnorm(b^2, 0.01), b ~ dnorm(0.25, 1)", &data);
    let fit = map(&model, &data)?;
    near(fit.coef("b")?, 2.0, 1e-4);
    let [rival] = fit.rivals() else { panic!("{fit:?}") };
    near(rival.mode()[0], -2.0, 1e-4);
    // The modes are equally wide, so their masses are as the prior's heights.
    near(rival.relative_mass(), (-1f64).exp(), 1e-4);
    assert!(fit.to_string().contains("2 modes"));
    assert!(sample_mvn(&fit, 100, 1)?.to_string().contains("2 modes"));

    near(Map::new().start("b", -0.5).run(&model, &data)?.coef("b")?, -2.0, 1e-4);
    let lopsided = crate::common::fit("y ~ dnorm(b^2, 0.01), b ~ dnorm(-3, 1)", &data)?;
    assert!(lopsided.coef("b")? < 0.0 && lopsided.rivals().is_empty());
    Ok(())
}

#[test]
fn equal_modes_give_the_same_answer_every_time() -> Result<()> {
    let tied = || fit("y ~ dnorm(b^2, 0.1), b ~ dnorm(0, 3)", &table([("y", &[4.0])]));
    let fit = tied()?;
    assert_eq!(fit.mode(), tied()?.mode());
    near(fit.rivals()[0].mode()[0], -fit.mode()[0], 1e-8);
    near(fit.rivals()[0].relative_mass(), 1.0, 1e-6);
    Ok(())
}

#[test]
fn data_at_odds_with_a_prior_give_the_higher_of_two_modes() -> Result<()> {
    let mut sides = Vec::new();
    for rows in [10, 20, 25, 30, 35, 60] {
        let y = each(rows, |i| 150.0 + 8.0 * (i as f64).sin());
        let text = "y ~ dnorm(mu, sigma), mu ~ dnorm(0, 12), sigma ~ dunif(0, 300)";
        // The density with sigma at its best for each mu, searched in steps of 0.01.
        let profile = |mu: f64| {
            let squares: f64 = y.iter().map(|y| (y - mu).powi(2)).sum();
            ln_normal(mu, 0.0, 12.0) - rows as f64 / 2.0 * squares.ln()
        };
        let steps = (0..16_000).map(|k| f64::from(k) / 100.0);
        let best = steps.max_by(|&a, &b| profile(a).total_cmp(&profile(b))).unwrap();
        near(fit(text, &table([("y", &y)]))?.coef("mu")?, best, 0.01);
        sides.push(best > 100.0);
    }
    assert!(sides.contains(&true) && sides.contains(&false));
    Ok(())
}

/// The exact signal with a little simulated noise, at 200 values of `x` from `from` to `to`.
fn curve(from: f64, to: f64, signal: impl Fn(f64) -> f64) -> rethinking::Result<Data> {
    let x = Uniform::new(from, to).sample(200, 1)?;
    let y = x.mapv(signal) + Normal::new(0, 0.3).sample(200, 2)?;
    Data::from_columns([("x", x), ("y", y)])
}

#[test]
fn a_change_point_far_from_its_vague_prior_is_found() -> rethinking::Result<()> {
    let data = curve(1900.0, 1980.0, |x| 10.0 - 3.0 / (1.0 + (1930.0 - x).exp()))?;
    for prior in ["dnorm(0, 1000)", "dflat()", "dunif(0, 3000)"] {
        let text = format!(
            "y ~ dnorm(a + b * inv_logit(x - k), s), c(a, b) ~ dnorm(0, 100), k ~ {prior}, s ~ dexp(1)"
        );
        let fit = map(&Model::parse(&text, &data)?, &data)?;
        assert!((fit.coef("k")? - 1930.0).abs() < 1.0, "{fit}");
    }
    Ok(())
}

#[test]
fn the_period_of_many_cycles_is_found() -> rethinking::Result<()> {
    let data = curve(0.0, 1000.0, |x| 1.5 * (std::f64::consts::TAU * x / 7.0).sin())?;
    let text = "y ~ dnorm(b * sin(2 * pi * x / P) + d * cos(2 * pi * x / P), s), c(b, d) ~ dnorm(0, 5), P ~ dnorm(10, 5), s ~ dexp(1)";
    let fit = map(&Model::parse(text, &data)?, &data)?;
    assert!((fit.coef("P")? - 7.0).abs() < 0.01, "{fit}");
    Ok(())
}
