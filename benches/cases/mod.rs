//! Simulated data and models for the benchmarks.

use rethinking::ndarray::Array1;
use rethinking::prelude::*;

pub const LINE: &str =
    "y ~ dnorm(mu, sigma), mu <- a + b * x, c(a, b) ~ dnorm(0, 10), sigma ~ dunif(0, 50)";
pub const LINEAR: &str = "y ~ dnorm(a + X %*% b, sigma), c(a, b) ~ dnorm(0, 10), sigma ~ dexp(1)";
pub const LOGISTIC: &str = "event ~ dbern(p), logit(p) <- a + X %*% b, c(a, b) ~ dnorm(0, 1)";
pub const MULTILEVEL: &str = "event ~ dbern(p), logit(p) <- a[g] + b * x, a[g] ~ dnorm(a_bar, tau), c(a_bar, b) ~ dnorm(0, 1), tau ~ dexp(1)";

/// A matrix `X` of `predictors` columns with its first also as `x`, a column `g` of `groups`
/// labels, and the outcomes `y`, which is Normal, and `event`, which is logistic.
pub fn table(rows: usize, predictors: usize, groups: usize) -> rethinking::Result<Data> {
    let normal = |rows, seed| Normal::new(0, 1).sample(rows, seed);
    let g = Uniform::new(0, groups as f64).sample(rows, 100)?.floor();
    let effects = normal(groups, 101)?;
    let mut signal: Array1<f64> = g.mapv(|g| if groups > 1 { effects[g as usize] } else { 0.5 });
    let mut data = Data::from_columns([("g", g)])?;
    for k in 1..=predictors {
        let x = normal(rows, 1000 + k as u64)?;
        signal.scaled_add(0.8 / k as f64, &x);
        data = data.with_column(&format!("X.{k}"), x)?;
    }
    let logistic = Uniform::new(0, 1).sample(rows, 102)?.mapv(|u| (u / (1.0 - u)).ln());
    data.with_column("x", data.column("X.1")?.clone())?
        .with_column("event", (&signal + logistic).mapv(|latent| latent > 0.0))?
        .with_column("y", signal + normal(rows, 103)?)
}

pub fn posterior(text: &str, data: &Data, draws: usize) -> rethinking::Result<Draws> {
    sample_mvn(&map(&Model::parse(text, data)?, data)?, draws, 1)
}
