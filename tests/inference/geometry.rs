//! Funnels within funnels, heavy tails and curved ridges, which NUTS must follow at its first attempt.

use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

/// The mean and sd of a density between two `ends`, by the midpoint rule.
fn moments(ends: [f64; 2], density: impl Fn(f64) -> f64) -> (f64, f64) {
    const CELLS: usize = 600;
    let mut sums = [0.0; 3];
    for x in each(CELLS, |k| ends[0] + (ends[1] - ends[0]) * (k as f64 + 0.5) / CELLS as f64) {
        let weight = density(x);
        sums.iter_mut().zip([1.0, x, x * x]).for_each(|(sum, term)| *sum += weight * term);
    }
    let mean = sums[1] / sums[0];
    (mean, (sums[2] / sums[0] - mean * mean).sqrt())
}

/// The mean of `f` over a standard Normal.
fn over_normal(f: impl Fn(f64) -> f64) -> f64 {
    let points = each(241, |k| k as f64 / 20.0 - 6.0);
    points.into_iter().map(|z| f(z) * ln_normal(z, 0.0, 1.0).exp() / 20.0).sum()
}

fn assert_follows(text: &str, data: &Data, name: &str, (mean, sd): (f64, f64)) -> Result<()> {
    for seed in 0..3 {
        let post = Nuts::new().persist(false).run(&parse(text, data), data, seed)?;
        assert!(post.is_converged() && post.tree_depth() <= 6, "{text}, seed {seed}\n{post}");
        assert_chain_moments(&post, name, mean, sd);
    }
    Ok(())
}

#[test]
fn pooled_scales_mix_however_much_is_known_of_each() -> Result<()> {
    for size in [3, 25] {
        let noise = normals(6 * size, 1);
        let y = each(6 * size, |row| (1.2 + 0.4 * (row / size) as f64) * noise[row]);
        let [g, k] = [1, size].map(|per| each(y.len(), |row| (row / per) as f64));
        let likelihood = |rows: &[f64], tau: f64| {
            rows.iter().map(|&y| ln_normal(y, 0.0, tau.hypot(1.0)) + 2.0).sum::<f64>().exp()
        };
        let of_all = |s: f64| {
            let of_class = |rows| over_normal(|z| likelihood(rows, (0.5 + s * z).exp()));
            y.chunks(size).map(of_class).product::<f64>() * (-s * s * 2.0).exp()
        };
        let text = "y ~ dnorm(a[g], 1), a[g] ~ dnorm(0, tau[k]), tau[k] ~ dlnorm(0.5, s), s ~ dhalfnorm(0.5)";
        let data = table([("y", &y), ("g", &g), ("k", &k)]);
        assert_follows(text, &data, "s", moments([0.0, 3.0], of_all))?;
    }
    Ok(())
}

#[test]
fn heavy_tailed_effects_let_an_outlier_go() -> Result<()> {
    let mut y = normals(12, 2);
    y[0] = 40.0;
    y[1] = -15.0;
    let density = |tau: f64| {
        let cauchy = |a: f64| tau / (tau * tau + a * a);
        let each = y.iter().map(|y| over_normal(|z| cauchy(y + 0.3 * z)));
        each.product::<f64>() * tau.powi(3) * (-4.0 * tau).exp()
    };
    let text = "y ~ dnorm(a[g], 0.3), a[g] ~ dcauchy(0, tau), tau ~ dgamma(4, 4)";
    let data = table([("y", &y), ("g", &each(12, |g| g as f64))]);
    assert_follows(text, &data, "tau", moments([0.0, 6.0], density))
}

#[test]
fn a_thin_curved_ridge_is_followed() -> Result<()> {
    // Along the ridge `k` is `0.1 / p^2`, and its width is in proportion to `1 / p^2`.
    let data = table([("y", &[0.1])]);
    let density = |p: f64| (1.0 - p).powi(3) / p * (-0.1 / (p * p)).exp();
    let text = "y ~ dnorm(k * p^2, 0.0002), k ~ dexp(1), p ~ dbeta(2, 4)";
    assert_follows(text, &data, "p", moments([0.0, 1.0], density))
}

#[test]
fn a_thin_ridge_is_followed_up_to_a_bound() -> Result<()> {
    let data = table([("y", &[2.0])]);
    let density = |b: f64| (ln_normal(b, 0.0, 5.0) + ln_normal(2.0 - b, 0.0, 5.0)).exp();
    let text = "y ~ dnorm(a + b, 0.01), a ~ dnorm(0, 5), b ~ dhalfnorm(5)";
    assert_follows(text, &data, "b", moments([0.0, 30.0], density))
}

#[test]
fn both_factors_of_an_sd_are_positive() -> Result<()> {
    // The outcome says nothing, so each is half-Normal.
    let data = table([("y", &[0.0; 3]), ("g", &[1.0, 2.0, 3.0])]);
    let text =
        "y ~ dnorm(b[g], 1e6), b[g] ~ dnorm(0, tau * l[g]), tau ~ dnorm(0, 1), l[g] ~ dnorm(0, 1)";
    let mean = std::f64::consts::FRAC_2_PI.sqrt();
    assert_follows(text, &data, "l[2]", (mean, (1.0 - mean * mean).sqrt()))
}

/// With `a` integrated out, the lone row is Normal with the variance `25 + s^2`.
#[test]
fn a_group_of_one_row_with_its_own_sd_does_not_hold_the_chains_in_its_neck() -> Result<()> {
    let mut y = normals(31, 1);
    y[30] = 4.0;
    let data = table([("y", &y), ("g", &each(31, |i| (i / 10) as f64))]);
    for shape in [1.0, 0.9] {
        let text = format!("y ~ dnorm(a[g], s[g]), a[g] ~ dnorm(0, 5), s[g] ~ dgamma({shape}, 1)");
        let (mean, sd) = moments([0.0, 12.0], |s| {
            s.powf(shape - 1.0) * (ln_normal(4.0, 0.0, s.hypot(5.0)) - s).exp()
        });
        for sampler in [nuts, metropolis] {
            let post = sampler(&parse(&text, &data), &data, 1)?;
            near(post.get("s[3]")?.mean().unwrap(), mean, 0.25 * sd);
        }
    }
    Ok(())
}
