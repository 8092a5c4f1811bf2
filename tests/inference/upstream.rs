//! Predictions through other outcomes and through the priors of groups.

use rethinking::ErrorKind::{InvalidValue, UnknownName};
use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

/// The mean of `y` simulated from 10,000 prior draws, on the one row of `new`.
fn simulated_mean(text: &str, data: &Data, new: &Data) -> Result<f64> {
    let prior = sample_prior(&Model::parse(text, data)?, data, 10_000, 1)?;
    Ok(sim(&prior, "y", new, 2)?.mean()?[0])
}

#[test]
fn a_predictor_is_not_the_outcome_that_differs_from_it_in_case() -> Result<()> {
    let data = table([("y", &[1.0]), ("dose", &[0.0]), ("Dose", &[1.0])]);
    let text = "y ~ dnorm(b * Dose, 0.01), dose ~ dnorm(b - 2, 0.01), b ~ dnorm(2, 0.001)";
    near(simulated_mean(text, &data, &table([("Dose", &[10.0])]))?, 20.0, 0.01);
    refused(simulated_mean(text, &data, &table([("dose", &[10.0])])), UnknownName, &["`Dose`"]);
    Ok(())
}

#[test]
fn two_spellings_of_one_column_are_one_outcome() -> Result<()> {
    let data = table([("y", &[1.0]), ("dose", &[0.0])]);
    let text = "y ~ dnorm(b * Dose, 0.01), dose ~ dnorm(b + 1, 0.01), b ~ dnorm(2, 0.001)";
    near(simulated_mean(text, &data, &table([("dose", &[10.0])]))?, 6.0, 0.01);
    Ok(())
}

#[test]
fn an_outcome_is_simulated_as_an_index() -> Result<()> {
    let data = table([("y", &[0.0, 10.0]), ("k", &[0.0, 1.0]), ("u", &[0.0, 10.0])]);
    let text = "y ~ dnorm(a[k], 0.01), a[k] ~ dnorm(u, 0.01), k ~ dbern(p), p ~ dbeta(3e4, 7e4)";
    // The sd of y is 10 sqrt(0.3 * 0.7).
    near(simulated_mean(text, &data, &table([("k", &[1.0])]))?, 3.0, Z * 0.046);
    Ok(())
}

#[test]
fn an_outcome_is_simulated_in_a_matrix() -> Result<()> {
    let data = table([("y", &[1.0]), ("X.1", &[1.0]), ("X.2", &[0.0])]);
    let text = "y ~ dnorm(X %*% b, 0.01), X.2 ~ dnorm(m * X.1, 0.01)
                b ~ dnorm(1, 0.001), m ~ dnorm(3, 0.001)";
    near(simulated_mean(text, &data, &table([("X.1", &[2.0])]))?, 8.0, 0.01);
    Ok(())
}

#[test]
fn an_outcome_is_simulated_in_a_spline() -> Result<()> {
    let x = each(41, |i| i as f64 / 4.0);
    let data = table([("x", &x), ("u", &x), ("y", &each(41, |i| x[i].powi(3)))]);
    let text = "y ~ dnorm(bs(x, knots = 4) %*% w, 0.001), w ~ dflat()
                x ~ dnorm(b * u, 1e-5), b ~ dflat()";
    // A cubic spline holds a cubic exactly.
    let new = table([("u", &[1.0, 5.0, 9.0])]);
    let means = sim(&post(text, &data)?, "y", &new, 1)?.mean()?;
    for (mean, cube) in means.iter().zip([1.0, 125.0, 729.0]) {
        near(*mean, cube, 0.01);
    }
    Ok(())
}

#[test]
fn a_fitted_group_keeps_its_predictors() -> Result<()> {
    let data = table([("y", &[1.0, 2.0]), ("g", &[1.0, 2.0]), ("u", &[0.5, 1.0])]);
    let text = "y ~ dnorm(mu, 0.001), mu <- a[g], a[g] ~ dnorm(m, 1), m <- b * u, b ~ dflat()";
    let post = post(text, &data)?;
    for same in [table([("g", &[2.0])]), table([("g", &[2.0]), ("u", &[1.0])])] {
        near(link(&post, "mu", &same)?.mean()?[0], 2.0, 0.001);
    }
    let changed = link(&post, "mu", &table([("g", &[1.0, 2.0]), ("u", &[0.5, 7.0])]));
    let error = refused(changed, InvalidValue, &["fitted with 1, not 7", "`new_groups`"]);
    assert_eq!(error.row(), Some(2));
    Ok(())
}
