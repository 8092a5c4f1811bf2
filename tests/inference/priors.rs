//! Draws from the priors, and predictions from them.

use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};

use crate::common::*;

#[test]
fn prior_predictions_need_no_outcome() -> Result<()> {
    let data = table([("x", &[1.0, 3.0, 5.0])]);
    let text = "y ~ dnorm(mu, sigma), mu <- a + b * center(x)
        a ~ dnorm(10, 2), b ~ dunif(0, 1), sigma ~ dexp(1)";
    let prior = sample_prior(&parse(text, &data), &data, 40_000, 1)?;
    let new = table([("x", &[9.0])]);
    assert_moments(link(&prior, "mu", &new)?.row(0)?.view(), 13.0, 7f64.sqrt());
    assert_moments(sim(&prior, "y", &new, 1)?.row(0)?.view(), 13.0, 3.0);
    near(correlation(prior.get("a")?, prior.get("b")?), 0.0, Z / 200.0);
    Ok(())
}

#[test]
fn a_hierarchy_is_drawn_from_the_top_down() -> Result<()> {
    let data = table([("g", &[1.0, 2.0, 1.0]), ("u", &[0.0, 4.0, 0.0])]);
    let text = "y ~ dnorm(a[g], 1), a[g] ~ dnorm(m + u, tau), m ~ dnorm(1, 2), tau ~ dnorm(0, 3)";
    let prior = sample_prior(&parse(text, &data), &data, 40_000, 1)?;
    assert_moments(prior.get("a[2]")?, 5.0, 13f64.sqrt());
    assert_moments(prior.derive("gap", col("a[2]") - col("a[1]"))?.get("gap")?, 4.0, 18f64.sqrt());
    Ok(())
}

#[test]
fn cutpoints_follow_their_priors_restricted_to_order() -> Result<()> {
    let none = Data::with_rows(1);
    let draw = |text| sample_prior(&parse(text, &none), &none, 20_000, 1);
    // The order statistics of three uniform numbers.
    let alike = draw("y ~ dordlogit(0, k), k ~ dunif(0, 1), levels(y) <- c(1, 2, 3, 4)")?;
    assert_moments(alike.get("k[1]")?, 0.25, 0.0375f64.sqrt());
    assert_moments(alike.get("k[2]")?, 0.5, 0.05f64.sqrt());
    // Given that it is the lesser, the first is exponential with the sum of the rates.
    let unlike = draw("y ~ dordlogit(0, c(u, v)), u ~ dexp(1), v ~ dexp(3)")?;
    assert_moments(unlike.get("u")?, 0.25, 0.25);
    assert_moments(unlike.get("v")?, 7.0 / 12.0, 5.0 / 12.0);
    Ok(())
}

#[test]
fn a_flat_prior_cannot_be_drawn_from() {
    let (none, text) = (Data::with_rows(1), "y ~ dnorm(a, s), a ~ dflat(), s ~ dexp(1)");
    let error =
        refused(sample_prior(&parse(text, &none), &none, 10, 1), ErrorKind::Model, &["proper"]);
    assert_eq!(error.names(), ["a"]);
}
