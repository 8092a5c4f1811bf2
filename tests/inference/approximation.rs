//! The check of the quadratic approximation, and its correction.

use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

#[test]
fn a_gaussian_posterior_passes_in_silence() -> Result<()> {
    let exact = fit("y ~ dnorm(a + b * x, 1), c(a, b) ~ dnorm(0, 1)", &line(20))?;
    near(exact.approximation().efficiency(), 1.0, 1e-9);
    let close = fit("y ~ dnorm(a + b * x, s), c(a, b) ~ dnorm(0, 9), s ~ dexp(1)", &line(350))?;
    for fit in [exact, close] {
        assert!(fit.approximation().to_string().contains("good"));
        assert!(sample_mvn(&fit, 100, 1)?.warnings().is_empty());
    }
    Ok(())
}

#[test]
fn the_cylinders_curved_ridge_fails_wherever_it_is_printed() -> Result<()> {
    let (h, noise) = (each(300, |i| 0.4 + i as f64 / 400.0), normals(300, 1));
    let simulated =
        table([("h", &h), ("w", &each(300, |i| h[i].powi(3) * (0.2 * noise[i]).exp()))]);
    assert_ridge_is_reported(simulated)
}

#[test]
#[ignore = "needs ../shared/reference"]
fn shared_weights_have_the_same_ridge() -> Result<()> {
    assert_ridge_is_reported(shared("data/howell.csv"))
}

fn assert_ridge_is_reported(data: Data) -> Result<()> {
    let text = "w ~ dlnorm(mu, sigma), mu <- log(pi * k * p^2 * h^3)
        p ~ dbeta(2, 18), k ~ dexp(0.5), sigma ~ dexp(1)";
    let fit = fit(text, &data)?;
    assert!(!fit.approximation().is_reliable());
    let (post, new) = (sample_mvn(&fit, 1000, 1)?, table([("h", &[1.0])]));
    for printed in [
        fit.to_string(),
        precis(&fit, 0.89)?.to_string(),
        precis(&post, 0.89)?.to_string(),
        link(&post, "mu", &new)?.hpdi(0.89)?.to_string(),
        sim(&post, "w", &new, 1)?.pi(0.89)?.to_string(),
        waic(&post, &data)?.to_string(),
    ] {
        assert!(printed.contains("approximation is poor"), "{printed}");
    }
    // Resampled draws cover a quarter of the ridge, and k is below 0.7 for some seeds.
    for seed in 0..20 {
        assert!(sample_importance(&fit, 1000, seed)?.to_string().contains("could not correct"));
    }
    Ok(())
}

#[test]
fn on_large_data_a_few_draws_tell_a_ridge_from_a_peak() -> Result<()> {
    let (x, noise) = (normals(60_000, 1), normals(60_000, 2));
    let data = table([("x", &x), ("y", &each(60_000, |i| f64::from(x[i] + 2.0 * noise[i] > 0.0)))]);
    let with = |slope: &str| {
        fit(&format!("y ~ dbern(inv_logit({slope})), c(a, b) ~ dlnorm(0, 0.5)"), &data)
    };
    assert!(precis(&with("a * b * x")?, 0.89)?.to_string().contains("approximation is poor"));
    assert!(with("a * x + b - 1")?.warnings().is_empty());
    Ok(())
}

#[test]
fn resampling_corrects_skew() -> Result<()> {
    // Beta(7, 4), whose mode is 0.2 sd above its mean, and whose Gaussian is 13% too wide.
    let (model, data) = globe(6, 9);
    let post = sample_importance(&map(&model, &data)?, 20_000, 1)?;
    assert_moments(post.get("p")?, 7.0 / 11.0, (28.0f64 / 121.0 / 12.0).sqrt());
    assert!(post.warnings().is_empty());
    Ok(())
}
