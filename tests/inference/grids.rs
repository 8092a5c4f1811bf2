//! Grid approximation.

use rethinking::ErrorKind::{Limit, Setting, Support};
use rethinking::prelude::*;
use rethinking::{GridFit, Result};
use statrs::distribution::{self, Continuous};

use crate::common::*;

/// Asserts a marginal's mean and sd, to a share of that sd.
#[track_caller]
fn assert_marginal(fit: &GridFit, name: &str, mean: f64, sd: f64, share: f64) {
    let summary = precis(fit, 0.89).unwrap();
    near(summary.row(name).unwrap().mean(), mean, share * sd);
    near(summary.row(name).unwrap().sd(), sd, share * sd);
}

#[test]
fn six_of_nine_is_beta_7_4() -> Result<()> {
    let (model, data) = globe(6, 9);
    let exact = distribution::Beta::new(7.0, 4.0).unwrap();
    for fit in [grid(&model, &data)?, Grid::new().axis("p", 0.0, 1.0, 101).run(&model, &data)?] {
        for (&p, density) in fit.axis("p")?.iter().zip(fit.marginal("p")?) {
            near(density, exact.pdf(p), 1e-5);
        }
        let post = sample_grid(&fit, 20_000, 1)?;
        assert_moments(post.get("p")?, 7.0 / 11.0, (28.0f64 / 121.0 / 12.0).sqrt());
    }
    Ok(())
}

#[test]
fn none_of_seven_has_mean_one_ninth() -> Result<()> {
    let (model, data) = globe(0, 7);
    let (fit, sd) = (grid(&model, &data)?, (8.0f64 / 810.0).sqrt());
    assert_marginal(&fit, "p", 1.0 / 9.0, sd, 1e-3);
    assert_moments(sample_grid(&fit, 20_000, 1)?.get("p")?, 1.0 / 9.0, sd);
    Ok(())
}

#[test]
fn chosen_ranges_hold_skewed_posteriors() -> Result<()> {
    // Gamma(shape, rate) posteriors. The first is infinite at 0.
    for (count, shape, rate) in
        [(0.0, 0.5f64, 1.0), (0.0, 1.0, 1.0), (1.0, 1.0, 0.01), (400.0, 2.0, 1.0)]
    {
        let data = table([("y", &[count])]);
        let fit =
            grid(&parse(&format!("y ~ dpois(r), r ~ dgamma({shape}, {rate})"), &data), &data)?;
        let (shape, rate) = (shape + count, rate + 1.0);
        assert_marginal(&fit, "r", shape / rate, shape.sqrt() / rate, 0.03);
    }
    // With flat priors the mean is Student's t with n - 2 degrees of freedom, and 1 / sigma^2 is
    // Gamma((n - 2) / 2, S / 2). Here n is 8 and S is 42.
    let data = table([("y", &each(8, |i| i as f64))]);
    let fit = grid(&parse("y ~ dnorm(mu, sigma), c(mu, sigma) ~ dflat()", &data), &data)?;
    let mean = 21f64.sqrt() * 0.375 * std::f64::consts::PI.sqrt();
    assert_marginal(&fit, "mu", 3.5, (10.5f64 / 8.0).sqrt(), 0.03);
    assert_marginal(&fit, "sigma", mean, (10.5 - mean * mean).sqrt(), 0.03);
    Ok(())
}

#[test]
fn chosen_ranges_hold_a_correlated_posterior() -> Result<()> {
    let (x, y) = (each(20, |i| 40.0 + i as f64), normals(20, 1));
    let data = table([("x", &x), ("y", &y)]);
    let fit = grid(&parse("y ~ dnorm(a + b * x, 1), c(a, b) ~ dnorm(0, 10)", &data), &data)?;
    let (mean, cov) = conjugate(&[vec![1.0; 20], x], &y, 1.0, 10.0);
    assert_marginal(&fit, "a", mean[0], cov[0][0].sqrt(), 2e-3);
    assert_marginal(&fit, "b", mean[1], cov[1][1].sqrt(), 2e-3);
    let (post, rho) = (sample_grid(&fit, 10_000, 1)?, cov[0][1] / (cov[0][0] * cov[1][1]).sqrt());
    assert!(rho < -0.99);
    near(correlation(post.get("a")?, post.get("b")?), rho, Z * (1.0 - rho * rho) / 100.0);

    let (a, b, joint) = (fit.axis("a")?, fit.axis("b")?, fit.joint("b", "a")?);
    assert_eq!(joint.t().into_dyn(), fit.density());
    near(joint.sum() * (a[1] - a[0]) * (b[1] - b[0]), 1.0, 1e-4);
    Ok(())
}

#[test]
fn chosen_ranges_hold_both_modes() -> Result<()> {
    let data = table([("y", &[4.0])]);
    let fit = grid(&parse("y ~ dnorm(b^2, 0.1), b ~ dnorm(0.25, 1)", &data), &data)?;
    near(sample_grid(&fit, 10_000, 1)?.prob_above("b", 0.0)?, inv_logit(1.0), 0.002);
    Ok(())
}

#[test]
fn a_grid_that_would_mislead_is_refused_by_name() {
    let data = table([("y", &[0.0])]);
    let model = parse("y ~ dnorm(a, 1), a ~ dflat()", &data);
    let over =
        |lower, upper, points| Grid::new().axis("a", lower, upper, points).run(&model, &data);
    for (lower, upper) in [(-1.0, 6.0), (-6.0, 1.5), (2.0, 9.0), (-0.1, 0.1)] {
        assert_eq!(refused(over(lower, upper, 100), Support, &["cuts off"]).names(), ["a"]);
    }
    assert_marginal(&over(-5.0, 5.0, 100).unwrap(), "a", 0.0, 1.0, 1e-3);
    refused(over(-500.0, 500.0, 20), Setting, &["`a`", "coarse"]);
    refused(over(1.0, -1.0, 20), Setting, &["`a`"]);
    refused(over(-5.0, 5.0, 2), Setting, &["`a`"]);
    refused(over(-5.0, 5.0, usize::MAX), Limit, &["grid"]);
    let many =
        parse("y ~ dnorm(a[g] + b[g] * x, 1), a[g] ~ dnorm(0, 1), b[g] ~ dnorm(0, 1)", &line(20));
    refused(grid(&many, &line(20)), Limit, &["`nuts`"]);
}

#[test]
fn a_density_that_is_infinite_at_a_bound_keeps_its_mass() -> Result<()> {
    let moments = |a: f64, b: f64| (a / (a + b), (a * b / (a + b + 1.0)).sqrt() / (a + b));
    for (wins, trials, shape) in
        [(0.0, 7.0, 0.1), (7.0, 7.0, 0.1), (0.0, 7.0, 0.01), (0.0, 0.0, 0.3)]
    {
        let data = table([("W", &[wins]), ("N", &[trials])]);
        let model = parse(&format!("W ~ dbinom(N, p), p ~ dbeta({shape}, {shape})"), &data);
        let (mean, sd) = moments(shape + wins, shape + trials - wins);
        assert_marginal(&grid(&model, &data)?, "p", mean, sd, 0.01);
        assert_marginal(
            &Grid::new().axis("p", 0.0, 1.0, 201).run(&model, &data)?,
            "p",
            mean,
            sd,
            0.01,
        );
    }
    // Two such ends meet at a corner.
    let data = table([("W", &[0.0]), ("y", &[0.0])]);
    let text = "W ~ dbinom(7, p), y ~ dpois(r), p ~ dbeta(0.1, 0.1), r ~ dgamma(0.2, 1)";
    let fit = grid(&parse(text, &data), &data)?;
    assert_marginal(&fit, "p", moments(0.1, 7.1).0, moments(0.1, 7.1).1, 0.01);
    assert_marginal(&fit, "r", 0.1, 0.2f64.sqrt() / 2.0, 0.01);
    Ok(())
}
