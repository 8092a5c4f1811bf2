//! The least bulk ESS a second of equivalent spellings of one multilevel model, on simulated data.

use std::time::Instant;

use rethinking::prelude::*;
use rethinking::{Result, with_threads};

const SPELLINGS: [&str; 6] = [
    "mu <- a[g], a[g] ~ dnorm(m, tau), tau ~ dlnorm(0, 1)",
    "mu <- m + u[g], u[g] ~ dnorm(0, tau), tau ~ dlnorm(0, 1)",
    "mu <- m + z[g] * tau, z[g] ~ dnorm(0, 1), tau ~ dlnorm(0, 1)",
    "mu <- m + z[g] * exp(l), z[g] ~ dnorm(0, 1), l ~ dnorm(0, 1)",
    "mu <- m + z[g] / sqrt(p), z[g] ~ dnorm(0, 1), p ~ dlnorm(0, 2)",
    "mu <- a[g], a[g] ~ dnorm(m, sqrt(v)), v ~ dlnorm(0, 2)",
];

const GROUPS: usize = 30;
const SEEDS: u64 = 10;

fn speed(spelling: &str, data: &Data) -> Result<f64> {
    let text = format!("y ~ dnorm(mu, s), m ~ dnorm(0, 2), s ~ dexp(1), {spelling}");
    let mut effective = 0.0;
    let began = Instant::now();
    for seed in 0..SEEDS {
        let post = nuts(&Model::parse(&text, data)?, data, seed)?;
        let table = precis(&post, 0.89)?;
        let sizes = table.rows().iter().filter_map(|row| row.convergence()?.ess_bulk());
        effective += sizes.fold(f64::INFINITY, f64::min);
    }
    Ok(effective / began.elapsed().as_secs_f64())
}

fn main() -> Result<()> {
    for (size, spread) in [(3, 0.3), (100, 1.0)] {
        let groups: Vec<usize> = (0..GROUPS * size).map(|row| row / size).collect();
        let effects = Normal::new(0, spread).sample(GROUPS, 1)?;
        let noise = Normal::new(0, 1).sample(groups.len(), 2)?;
        let y: Vec<f64> = groups.iter().zip(noise).map(|(&g, noise)| effects[g] + noise).collect();
        let data = Data::from_columns([("y", y)])?.with_column("g", groups)?;
        println!("{GROUPS} groups of {size}");
        let mut speeds = Vec::new();
        for spelling in SPELLINGS {
            let speed = with_threads(1, || speed(spelling, &data))?;
            println!("{speed:>10.0}  {spelling}");
            speeds.push(speed);
        }
        speeds.sort_by(f64::total_cmp);
        println!("The fastest is {:.2} times the slowest.\n", speeds[speeds.len() - 1] / speeds[0]);
    }
    Ok(())
}
