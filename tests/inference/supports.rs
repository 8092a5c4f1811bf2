//! Which values a parameter may take.

use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

#[test]
fn a_bound_through_data_comes_from_the_rows() -> Result<()> {
    // Half of each area is searched, so 40 of 100 means p = 0.8.
    let data = table([
        ("y", &[20.0, 20.0]),
        ("N", &[50.0, 50.0]),
        ("searched", &[1.0, 50.0]),
        ("area", &[2.0, 100.0]),
    ]);
    for p in ["p * searched / area", "p * (searched / area)", "p / area * searched"] {
        let text = format!("y ~ dbinom(N, {p}), p ~ dunif(0, 1)");
        near(fit(&text, &data)?.coef("p")?, 0.8, 1e-6);
    }
    Ok(())
}

#[test]
fn each_group_is_bounded_by_its_own_rows() -> Result<()> {
    let data = table([("y", &[30.0, 60.0]), ("x", &[1.0, 0.25]), ("g", &[1.0, 2.0])]);
    let fit = fit("y ~ dbinom(100, p[g] * x), p[g] ~ dflat()", &data)?;
    near(fit.coef("p[1]")?, 0.3, 1e-6);
    near(fit.coef("p[2]")?, 2.4, 1e-6);
    Ok(())
}

/// The share of prior draws in which `t`, a standard Normal, is positive.
fn positive_share(lines: &str) -> Result<f64> {
    let data = line(10);
    let model = Model::parse(&format!("{lines}, t ~ dnorm(0, 1)"), &data)?;
    sample_prior(&model, &data, 1000, 1)?.prob_above("t", 0.0)
}

#[test]
fn a_scalar_that_is_only_a_scale_is_positive() -> Result<()> {
    for lines in [
        "y ~ dnorm(z[g] * t, 1), z[g] ~ dnorm(0, 1)",
        "y ~ dnorm(t * x * z[g] / 2, 1), z[g] ~ dstudent(3, 0, 1)",
        "y ~ dnorm(t * (z[g] - w[g] * x), 1), c(z[g], w[g]) ~ dnorm(0, 1)",
        "y ~ dnorm(0, sqrt(x^2 + t^2))",
        "y ~ dnorm(z[g] * t, sqrt(1 + t * t)), z[g] ~ dnorm(0, 1)",
        "y ~ dnorm(0, t * exp(b * x)), b ~ dnorm(0, 1)",
    ] {
        assert_eq!(positive_share(lines)?, 1.0, "{lines}");
    }
    Ok(())
}

#[test]
fn no_other_symmetric_parameter_is_cut() -> Result<()> {
    for lines in [
        "y ~ dnorm(z[g] * t, 1), z[g] ~ dnorm(1, 1)",
        "y ~ dnorm(z[g] * t + t, 1), z[g] ~ dnorm(0, 1)",
        "y ~ dnorm(z[g] + z[g] * t * x, 1), z[g] ~ dnorm(0, 1)",
        "y ~ dnorm(z[g] * t * b, 1), z[g] ~ dnorm(0, 1), b ~ dnorm(0, 1)",
        "y ~ dnorm(z[g] * t, 1), x ~ dnorm(z[g] * b, 1), z[g] ~ dnorm(0, 1), b ~ dnorm(0, 1)",
        "y ~ dnorm(t^2 * x, 1)",
        "y ~ dnorm(t, sqrt(1 + t^2))",
        "y ~ dnorm(0, t * (b + x)), b ~ dnorm(0, 1)",
    ] {
        assert!((positive_share(lines)? - 0.5).abs() < Z * 0.5 / 1000f64.sqrt(), "{lines}");
    }
    Ok(())
}

#[test]
fn tied_knots_name_the_tie() {
    let x = each(100, |i| (i as f64 - 59.0).max(0.0));
    let data = table([("x", &x), ("y", &x)]);
    let tied = fit("y ~ dnorm(bs(x, knots = 5) %*% w, 1), w ~ dnorm(0, 10)", &data);
    refused(tied, rethinking::ErrorKind::InvalidValue, &["is 0 in 60 of its 100 rows"]);
}
