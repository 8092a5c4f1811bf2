//! Multilevel models: told from others by `map`, sampled on the user's scale, and extended to new groups.

use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};

use crate::common::*;

/// Six groups `g`, nested in three `k`, with a group-level predictor `u`.
fn nested(rows: usize) -> Data {
    let (x, noise) = (normals(rows, 1), normals(rows, 2));
    table([
        ("g", &each(rows, |i| (i % 6) as f64)),
        ("k", &each(rows, |i| (i % 6 / 2) as f64)),
        ("u", &each(rows, |i| 1.0 + (i % 6) as f64 / 2.0)),
        ("y", &each(rows, |i| (i % 6) as f64 + noise[i])),
        ("x", &x),
    ])
}

#[test]
fn map_finds_an_estimated_scale_however_it_is_spelt() {
    let standard = "z[g] ~ dnorm(0, 1), m ~ dnorm(0, 5)";
    let texts = [
        "y ~ dnorm(a[g], 1), a[g] ~ dnorm(m, s), m ~ dnorm(0, 5)".to_owned(),
        "y ~ dnorm(a[g], 1), a[g] ~ dstudent(3, 0, spread), spread <- sqrt(s)".to_owned(),
        "y ~ dnorm(a[g], 1), a[g] ~ dexp(s)".to_owned(),
        "y ~ dnorm(bs(x, knots = 4) %*% w, 1), w ~ dnorm(0, s)".to_owned(),
        "y ~ dnorm(s * (bs(x, knots = 4) %*% w), 1), w ~ dnorm(0, 1)".to_owned(),
        "y ~ dnorm(a[g], 1), a[g] ~ dnorm(z[k] * s, 1), z[k] ~ dnorm(0, 1)".to_owned(),
    ];
    let products = [
        "m + z[g] * s",
        "m - s * z[g]",
        "m + z[g] / s",
        "m + z[g] * exp(s)",
        "(m + z[g] * s) * x",
        "m + z[g] * s * x",
        "m + x * z[g] * s",
        "m + s * x * z[g]",
        "m + z[g] * (s * u)",
        "s * (m + z[g])",
        "m + z[g] * exp(s + x / 9)",
        "m + z[g] * ifelse(x > 0, s, 2 * s)",
        "m + z[g] * (s + s * u)",
    ];
    let written = products.map(|mean| format!("y ~ dnorm({mean}, 1), {standard}"));
    for text in texts.into_iter().chain(written) {
        let fit = fit(&format!("{text}, s ~ dexp(1)"), &nested(30));
        let fit = fit.unwrap_or_else(|error| panic!("{text}: {error}"));
        assert!(fit.top_level().contains(&"s") && fit.integrated_out().len() >= 3, "{text}");
    }
}

#[test]
fn map_maximises_groups_whose_scale_is_fixed() {
    for text in [
        "y ~ dnorm(a[g], s), a[g] ~ dnorm(0, 5), s ~ dexp(1)",
        "y ~ dnorm(a[g], 1), a[g] ~ dnorm(m, 2), m ~ dnorm(0, 5)",
        "y ~ dnorm(m + 2 * z[g] * x, 1), z[g] ~ dnorm(0, 1), m ~ dnorm(0, 5)",
        "y ~ dnorm(a[g], s[k]), a[g] ~ dnorm(0, 5), s[k] ~ dexp(1)",
        "y ~ dnorm(exp(a[k]) * u / s, 1), a[k] ~ dnorm(0, 1), s ~ dlnorm(0, 1)",
        "y ~ dnorm(a[k] * (1 - exp(-r * u)), 1), a[k] ~ dnorm(0, 5), r ~ dlnorm(0, 1)",
        "y ~ dnorm(a[k] * (u - m), 1), a[k] ~ dnorm(0, 5), m ~ dnorm(0, 1)",
        "y ~ dnorm(m, s), m ~ dnorm(0, 10 * s), s ~ dexp(1)",
    ] {
        let fit = fit(text, &nested(30)).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert!(fit.integrated_out().is_empty(), "{text}");
    }
}

#[test]
fn draws_come_back_on_the_users_scale() -> Result<()> {
    // With its scale all but fixed, each model is linear and Gaussian, so `map` is exact.
    let models = [
        "a[g] ~ dnorm(m, s)",
        "a[g] ~ dnorm(m + b * u, s * u), b ~ dnorm(0, 1)",
        "a[g] ~ dnorm(d[k], s), d[k] ~ dnorm(m, 2 * s)",
        "a[g] ~ dnorm(mid, s), mid <- m * u + d[k], d[k] ~ dnorm(1, s)",
    ];
    // Weak data leave the effects non-centred, and strong data centred.
    for (data, sd) in [(nested(12), 3.0), (nested(120), 0.5)] {
        for prior in models {
            let text = format!("y ~ dnorm(a[g], {sd}), {prior}, m ~ dnorm(1, 2)");
            let exact = fit(&format!("{text}, s <- 0.5"), &data)?;
            let model = parse(&format!("{text}, s ~ dlnorm(log(0.5), 1e-4)"), &data);
            let post = nuts(&model, &data, 1)?;
            for name in exact.names() {
                assert_chain_moments(&post, name, exact.coef(name)?, exact.sd(name)?);
            }
        }
    }
    Ok(())
}

#[test]
fn eight_schools_match_quadrature_in_either_spelling() -> Result<()> {
    let y = [28.0, 8.0, -3.0, 7.0, -1.0, 1.0, 18.0, 12.0];
    let se = [15.0, 10.0, 16.0, 11.0, 9.0, 11.0, 10.0, 18.0];
    let data = table([("y", &y), ("se", &se), ("j", &each(8, |j| j as f64))]);
    // Given mu and tau, the effects integrate out. These are moments of tau and of the first effect.
    let mut sums = [0.0; 5];
    for at in 0..400 * 400 {
        let (mu, tau) = (f64::from(at / 400) / 8.0 - 22.0, (f64::from(at % 400) + 0.5) / 12.0);
        let rows = (0..8).map(|j| ln_normal(y[j], mu, tau.hypot(se[j]))).sum::<f64>();
        let weight = (rows + ln_normal(mu, 0.0, 5.0) + ln_normal(tau, 0.0, 5.0)).exp();
        let variance = 1.0 / (tau.powi(-2) + se[0].powi(-2));
        let first = variance * (mu / tau.powi(2) + y[0] / se[0].powi(2));
        let terms = [1.0, tau, tau * tau, first, first * first + variance];
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
    }
    let [_, tau, tau_squared, first, first_squared] = sums.map(|sum| sum / sums[0]);
    for (effects, value) in [
        ("y ~ dnorm(t[j], se), t[j] ~ dnorm(mu, tau)", col("t[0]").into()),
        (
            "y ~ dnorm(mu + t[j] * tau, se), t[j] ~ dnorm(0, 1)",
            col("mu") + col("t[0]") * col("tau"),
        ),
    ] {
        let model = parse(&format!("{effects}, mu ~ dnorm(0, 5), tau ~ dhalfnorm(5)"), &data);
        let post = LONG_NUTS(&model, &data, 1)?.derive("first", value)?;
        assert!(post.is_converged(), "{post}");
        assert_chain_moments(&post, "tau", tau, (tau_squared - tau * tau).sqrt());
        assert_chain_moments(&post, "first", first, (first_squared - first * first).sqrt());
    }
    Ok(())
}

#[test]
fn each_new_label_is_one_draw_from_the_group_prior() -> Result<()> {
    let data = nested(12);
    let text = "y ~ dnorm(mu, 1), mu <- a[g], a[g] ~ dnorm(d[k] + u, s), d[k] ~ dnorm(m, 2)
        m ~ dnorm(0, 3), s ~ dunif(1, 2)";
    let draws = sample_prior(&parse(text, &data), &data, 20_000, 1)?;
    let new = table([
        ("g", &[0.0, 70.0, 70.0, 71.0, 72.0, 73.0]),
        ("k", &[0.0, 1.0, 1.0, 1.0, 9.0, 9.0]),
        ("u", &[1.0, 5.0, 5.0, 5.0, 0.0, 0.0]),
    ]);
    refused(link(&draws, "mu", &new), ErrorKind::UnseenLabel, &["`70`", "new_groups"]);
    let predictor = Link::new().new_groups(1).prepare(&draws, "mu")?;
    let (mu, s) = (predictor.predict(&new)?, draws.get("s")?);
    assert_eq!(mu.row(0)?, draws.get("a[0]")?);
    assert_eq!(mu.row(1)?, mu.row(2)?);
    assert_eq!(mu.row(3)?, predictor.predict(&new.filter("g", |g| g == 71.0)?)?.row(0)?);
    assert_moments(((mu.row(1)? - draws.get("d[1]")?) / s - 5.0 / &s).view(), 0.0, 1.0);
    assert_moments((mu.row(4)? - draws.get("m")?).view(), 0.0, (4.0 + 7.0 / 3.0f64).sqrt());
    for (row, sibling) in [(1, 3), (4, 5)] {
        assert_moments((mu.difference(row, sibling)? / s).view(), 0.0, 2f64.sqrt());
    }
    let y = Sim::new().new_groups().prepare(&draws, "y", 1)?.predict(&new)?;
    assert_moments(y.difference(1, 2)?.view(), 0.0, 2f64.sqrt());
    assert_moments((y.row(1)? - mu.row(1)?).view(), 0.0, 1.0);
    Ok(())
}

#[test]
fn well_measured_groups_give_one_posterior_however_they_are_written() -> rethinking::Result<()> {
    let groups: Vec<usize> = (0..1000).map(|row| row % 5).collect();
    let noise = Normal::new(0, 1).sample(1000, 1)?;
    let y = groups.iter().zip(noise).map(|(&g, noise)| [-1.5, 0.3, 0.9, 2.0, -0.4][g] + noise);
    let data = Data::from_columns([("y", y.collect::<Vec<f64>>())])?.with_column("g", groups)?;
    let tau = |effects: &str| {
        let text = format!("{effects}, m ~ dnorm(0, 5), tau ~ dexp(1)");
        let post = Nuts::new().draws(4000).run(&Model::parse(&text, &data)?, &data, 1)?;
        assert!(post.is_converged(), "{post}");
        let error = post.convergence("tau")?.and_then(|each| each.mcse_mean());
        rethinking::Result::<_>::Ok((post.get("tau")?.mean().unwrap(), error.unwrap()))
    };
    let (centred, error) = tau("y ~ dnorm(a[g], 1), a[g] ~ dnorm(m, tau)")?;
    let (product, other) = tau("y ~ dnorm(m + z[g] * tau, 1), z[g] ~ dnorm(0, 1)")?;
    assert!((centred - product).abs() < 5.0 * error.hypot(other) && other < 0.012);
    Ok(())
}
