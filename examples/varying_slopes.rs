//! Intercepts and slopes that vary together: how each group's line learns from the others'.
//!
//! `cargo run --release --features plot --example varying_slopes`
//!
//! Twenty simulated runners are timed in each of six weeks of training. Those who start slowest
//! gain the most.

#[path = "shared/figures.rs"]
mod figures;

use figures::{Outcome, save};
use rethinking::plot;
use rethinking::prelude::*;

const POOLED: &str = "
    minutes ~ dnorm(mu, sigma)
    mu <- start[runner] + gain[runner] * week
    c(start, gain)[runner] ~ multi_normal(c(a, b), Rho, tau)
    a ~ dnorm(30, 10)
    b ~ dnorm(0, 1)
    c(sigma, tau) ~ dexp(0.5)
    Rho ~ lkj_corr(2)";

const UNPOOLED: &str = "
    minutes ~ dnorm(start[runner] + gain[runner] * week, sigma)
    start[runner] ~ dnorm(30, 50)
    gain[runner] ~ dnorm(0, 50)
    sigma ~ dexp(0.5)";

/// Starts have an sd of 3 and gains of 0.4, with a correlation of -0.7.
fn simulate() -> rethinking::Result<Data> {
    let standard = |count, seed| Normal::new(0, 1).sample(count, seed);
    let (first, second, noise) = (standard(20, 1)?, standard(20, 2)?, standard(120, 3)?);
    let start = 30.0 + 3.0 * &first;
    let gain = -0.5 + 0.4 * (-0.7 * &first + 0.51f64.sqrt() * &second);
    let minutes = |row: usize| start[row / 6] + gain[row / 6] * (row % 6) as f64 + noise[row];
    Data::from_columns([("minutes", (0..120).map(minutes).collect::<Vec<_>>())])?
        .with_column("runner", (0..120).map(|row| row / 6 + 1).collect::<Vec<i32>>())?
        .with_column("week", (0..120).map(|row| row % 6).collect::<Vec<i32>>())
}

fn main() -> Outcome {
    let runs = simulate()?;
    let model = Model::parse(POOLED, &runs)?;
    println!("Simulated data\n\n{model}\n");

    // `map` integrates the runners' effects out, and answers at once.
    let top = ["a", "b", "sigma", "tau", "Rho[1,2]"];
    println!("{}\n", precis(&map(&model, &runs)?, 0.89)?.select(top)?);
    let post = nuts(&model, &runs, 42)?;
    println!("{}\n", precis(&post, 0.89)?.select(top)?);

    // Each runner's line moves towards the ridge along which the population lies, and not straight
    // towards its centre: a slow start is itself evidence of a large gain.
    let alone = nuts(&Model::parse(UNPOOLED, &runs)?, &runs, 42)?;
    save("shrinkage", plot::shrinkage(&post, &alone, "start", "gain")?)?;

    // So new runners differ less in week 5 than in week 0.
    let new = Data::from_columns([("week", [0, 5])])?.with_column("runner", ["new"; 2])?;
    println!("{}", Link::new().new_groups(42).prepare(&post, "mu")?.predict(&new)?.pi(0.89)?);
    Ok(())
}
