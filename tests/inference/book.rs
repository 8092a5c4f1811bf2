//! Kinds of model from the book, fitted to rows simulated from known parameters.

use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

fn predictors(rows: usize) -> Data {
    table([
        ("x", &normals(rows, 1)),
        ("P", &each(rows, |i| 1000.0 * 1.02f64.powi((i % 280) as i32))),
        ("age", &each(rows, |i| 0.05 + (i % 19) as f64 / 20.0)),
        ("cid", &each(rows, |i| (1 + i % 2) as f64)),
        ("t", &each(rows, |i| f64::from(i % 3 == 0))),
    ])
}

type Truth = &'static [(&'static str, f64)];

/// Each model's likelihood, its priors, and the truth.
const MODELS: &[(&str, &str, Truth)] = &[
    // Kline's tools, by innovation and loss.
    (
        "y ~ dpois(exp(a[cid]) * P^b[cid] / g)",
        "a[cid] ~ dnorm(1, 1), b[cid] ~ dexp(1), g ~ dlnorm(0, 1)",
        &[("a", 1.0), ("b", 0.28), ("g", 1.1)],
    ),
    (
        "y ~ dgampois(exp(a[cid]) * P^b[cid] / g, phi)",
        "a[cid] ~ dnorm(1, 1), b[cid] ~ dexp(1), g ~ dlnorm(0, 1), phi ~ dexp(1)",
        &[("a", 1.0), ("b", 0.28), ("g", 1.1), ("phi", 3.0)],
    ),
    // Plant growth as a proportion.
    (
        "y ~ dnorm(10 * age * p, sigma), p <- a + bt * t",
        "a ~ dlnorm(0, 0.2), bt ~ dnorm(0, 0.5), sigma ~ dexp(1)",
        &[("a", 1.4), ("bt", -0.2), ("sigma", 1.2)],
    ),
    // Nut cracking.
    (
        "y ~ dpois(30 * phi * (1 - exp(-k * age))^theta)",
        "phi ~ dlnorm(log(1), 0.1), k ~ dlnorm(log(2), 0.25), theta ~ dlnorm(log(5), 0.25)",
        &[("phi", 0.9), ("k", 3.0), ("theta", 6.0)],
    ),
    // An exposure, and extra zeros that depend on a predictor.
    (
        "y ~ dzipois(p, lambda), logit(p) <- ap + bp * x, log(lambda) <- log(7 * age) + al",
        "c(ap, bp, al) ~ dnorm(0, 1)",
        &[("ap", -1.0), ("bp", 0.7), ("al", 0.4)],
    ),
    (
        "y ~ dbetabinom(20, p, theta), logit(p) <- a[cid], theta <- phi + 2",
        "a[cid] ~ dnorm(0, 1.5), phi ~ dexp(1)",
        &[("a", -0.4), ("phi", 3.0)],
    ),
    (
        "y ~ dexp(1 / mu), log(mu) <- a[cid] + b * t",
        "a[cid] ~ dnorm(0, 3), b ~ dnorm(0, 1)",
        &[("a", 4.0), ("b", -0.3)],
    ),
    (
        "y ~ dbeta2(p, theta), logit(p) <- a + b * x",
        "c(a, b) ~ dnorm(0, 1), theta ~ dexp(0.1)",
        &[("a", 0.5), ("b", -0.5), ("theta", 12.0)],
    ),
    (
        "y ~ dstudent(nu, a + b * x, exp(l + m * t))",
        "c(a, b, l, m) ~ dnorm(0, 1), nu ~ dgamma(2, 0.1)",
        &[("a", 0.5), ("b", 1.0), ("l", -1.0), ("m", 0.6), ("nu", 3.0)],
    ),
    // Trolley answers, with an interaction written as a slope of its own.
    (
        "y ~ dordlogit(bx * x + BI * t, c(k1, k2, k3)), BI <- bi + bix * x",
        "c(bx, bi, bix) ~ dnorm(0, 0.5), c(k1, k2, k3) ~ dnorm(0, 1.5)",
        &[("bx", -0.5), ("bi", 0.3), ("bix", -0.6), ("k1", -1.0), ("k2", 0.0), ("k3", 1.5)],
    ),
];

#[test]
fn map_and_nuts_recover_the_truth() -> Result<()> {
    let rows = predictors(300);
    for (likelihood, priors, truth) in MODELS {
        let pinned = truth.iter().map(|(name, value)| format!("{name} ~ dnorm({value}, 1e-9)"));
        let pinned = format!("{likelihood}, {}", pinned.collect::<Vec<_>>().join(", "));
        let world = sample_prior(&parse(&pinned, &rows), &rows, 1, 1)?;
        let data = rows.with_column("y", sim(&world, "y", &rows, 1)?.mean()?.to_vec())?;
        let model = parse(&format!("{likelihood}, {priors}"), &data);
        let fit = map(&model, &data).unwrap_or_else(|error| panic!("{likelihood}: {error}"));
        let post = Nuts::new().chains(1).draws(200).run(&model, &data, 1)?;
        for name in world.names() {
            let (truth, draws) = (world.get(name)?[0], post.get(name)?);
            near(fit.coef(name)?, truth, Z * fit.sd(name)?);
            near(draws.mean().unwrap(), truth, Z * draws.std(1.0));
        }
    }
    Ok(())
}

#[test]
fn klines_own_model_is_not_taken_for_multilevel() -> Result<()> {
    let islands = Data::from_columns([
        ("tools", [14, 20, 26, 38, 31, 22, 44, 30, 52, 66]),
        ("population", [1000, 1600, 3500, 5000, 7000, 8500, 9000, 14_000, 18_000, 250_000]),
    ])?;
    let contact = (0..10).map(|k| if [3, 4, 6, 8].contains(&k) { "high" } else { "low" });
    assert_kline_has_a_mode(islands.with_column("contact", Vec::from_iter(contact))?)
}

#[test]
#[ignore = "needs ../shared/reference"]
fn shared_islands_are_not_taken_for_multilevel() -> Result<()> {
    assert_kline_has_a_mode(shared("data/islands.csv"))
}

fn assert_kline_has_a_mode(islands: Data) -> Result<()> {
    let text = "tools ~ dpois(lambda), lambda <- exp(a[contact]) * population^b[contact] / g
        a[contact] ~ dnorm(1, 1), b[contact] ~ dexp(1), g ~ dexp(1)";
    // Scaling g and both exp(a) together changes only the priors, so at the mode their slopes cancel.
    let fit = fit(text, &islands)?;
    near(fit.coef("a[low]")? + fit.coef("a[high]")? - 2.0 + fit.coef("g")?, 0.0, 1e-6);
    Ok(())
}

#[test]
fn a_sum_of_two_unidentified_means_is_sampled() -> Result<()> {
    let y = normals(100, 1);
    let data = table([("y", &y)]);
    let model = parse("y ~ dnorm(a1 + a2, 1), c(a1, a2) ~ dnorm(0, 1000)", &data);
    let post = nuts(&model, &data, 1)?.derive("sum", col("a1") + col("a2"))?;
    assert_chain_moments(&post, "sum", y.iter().sum::<f64>() / 100.0, 0.1);
    assert_chain_moments(&post, "a1", 0.0, 1000.0 / 2f64.sqrt());
    Ok(())
}

#[test]
fn measurement_error_is_a_parameter_for_each_row() -> Result<()> {
    let (x, y, se) = (normals(30, 1), normals(30, 2), each(30, |i| 0.2 + (i % 4) as f64 / 3.0));
    let data = table([("x", &x), ("y", &y), ("se", &se), ("id", &each(30, |i| i as f64))]);
    let priors = "c(a, b) ~ dnorm(0, 1), s ~ dexp(1)";
    let latent =
        format!("y ~ dnorm(real[id], se), real[id] ~ dnorm(mu, s), mu <- a + b * x, {priors}");
    let marginal = format!("y ~ dnorm(a + b * x, sqrt(s^2 + se^2)), {priors}");
    let post = nuts(&parse(&latent, &data), &data, 1)?;
    let exact =
        Grid::new().axis("a", -1.2, 1.2, 40).axis("b", -1.2, 1.2, 40).axis("s", 0.0, 2.0, 80);
    for row in precis(&exact.run(&parse(&marginal, &data), &data)?, 0.89)?.rows() {
        assert_chain_moments(&post, row.name(), row.mean(), row.sd());
    }
    Ok(())
}

#[test]
fn the_cylinder_models_exp_link_is_a_log() -> rethinking::Result<()> {
    let data = Data::from_columns([("w", [1.0, 2.0])])?;
    let model =
        |mean: &str| Model::parse(&format!("w ~ dlnorm(mu, 1), {mean}, k ~ dexp(1)"), &data);
    assert_eq!(model("exp(mu) <- 3 * k")?, model("mu <- log(3 * k)")?);
    Ok(())
}
