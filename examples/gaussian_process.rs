//! A smooth curve of unknown shape, and what it says of places with no data.
//!
//! `cargo run --release --features plot --example gaussian_process`
//!
//! Simulated temperatures of the water are taken along 10 km of shore, except on a stretch of cliffs.

#[path = "shared/figures.rs"]
mod figures;

use figures::{Outcome, save};
use rethinking::plot;
use rethinking::prelude::*;

fn true_mean(km: f64) -> f64 {
    12.0 + (0.9 * km).sin()
}

fn simulate() -> rethinking::Result<Data> {
    let places = (0..=40).map(|k| f64::from(k) / 4.0);
    let km: Vec<f64> = places.filter(|km| !(5.0..7.0).contains(km)).collect();
    let noise = Normal::new(0, 0.2).sample(km.len(), 1)?;
    let warmth = km.iter().zip(noise).map(|(&km, noise)| true_mean(km) + noise).collect();
    Data::from_columns([("km", km), ("warmth", warmth)])
}

fn main() -> Outcome {
    let shore = simulate()?;

    // The nearer two places are, the more alike are their deviations from `a`. `etasq` is their
    // variance, and `rate` how fast the likeness fades. Each reading has its own error on top.
    let mut m = Model::builder();
    let a = m.param("a", Normal::new(12, 2));
    let etasq = m.param("etasq", Exponential::new(1));
    let rate = m.param("rate", LogNormal::new(-1, 1));
    let sigma = m.param("sigma", Exponential::new(1));
    let smooth = Covariance::squared_exponential(distances([col("km")]), etasq, rate);
    m.observe_jointly(["warmth"], MultiNormal::new(a, smooth.jitter(sigma * sigma)));
    let model = m.build()?;

    let post = nuts(&model, &shore, 42)?;
    println!("Simulated data\n\n{model}\n\n{}\n", precis(&post, 0.89)?);

    // The interval is narrow among the readings, wider under the cliffs, and widest past the end.
    let km = [2.1, 6.0, 13.0];
    println!("{}", sim(&post, "warmth", &Data::from_columns([("km", km)])?, 42)?.pi(0.89)?);
    println!("\nThe true means are {:.1?}.", km.map(true_mean));
    save("curve", plot::regression(&post, &shore, "km", "warmth")?)?;
    Ok(())
}
