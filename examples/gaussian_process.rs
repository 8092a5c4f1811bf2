//! A smooth curve of unknown shape, and what it says of places with no data.
//!
//! `cargo run --release --features plot --example gaussian_process`
//!
//! Simulated counts of mussels are taken along 10 km of shore, except on a stretch of cliffs.

#[path = "shared/figures.rs"]
mod figures;

use figures::{Outcome, save};
use rethinking::plot;
use rethinking::prelude::*;

fn true_mean(km: f64) -> f64 {
    (2.0 + (0.9 * km).sin()).exp()
}

fn simulate() -> rethinking::Result<Data> {
    let places = (0..=40).map(|k| f64::from(k) / 4.0);
    let km: Vec<f64> = places.filter(|km| !(5.0..7.0).contains(km)).collect();
    let count = |(seed, &km)| Ok(Poisson::new(true_mean(km)).sample(1, seed)?[0]);
    let mussels = (0..).zip(&km).map(count).collect::<rethinking::Result<Vec<_>>>()?;
    Data::from_columns([("km", km), ("mussels", mussels)])
}

fn main() -> Outcome {
    let shore = simulate()?;

    // Each place has its own deviation `f`, and the nearer two places are, the more alike are theirs.
    // `etasq` is their variance, and `rate` how fast the likeness fades.
    let mut m = Model::builder();
    let a = m.param("a", Normal::new(2, 1));
    let etasq = m.param("etasq", Exponential::new(1));
    let rate = m.param("rate", LogNormal::new(-1, 1));
    let smooth = Covariance::squared_exponential(distances([col("km")]), etasq, rate).jitter(1e-9);
    let f = m.param_over("f", Dim::rows(), MultiNormal::centered(smooth));
    let lambda = m.define("lambda", (a + f.by_row()).exp());
    m.observe("mussels", Poisson::new(lambda));
    let model = m.build()?;

    let post = nuts(&model, &shore, 42)?;
    println!("Simulated data\n\n{model}\n\n{}\n", precis(&post, 0.89)?.depth(1));

    // The interval is narrow among the counts, wider under the cliffs, and widest past the end.
    let km = [2.0, 6.0, 13.0];
    println!("{}", link(&post, lambda, &Data::from_columns([("km", km)])?)?.pi(0.89)?);
    println!("\nThe true means are {:.1?}.", km.map(true_mean));
    save("curve", plot::regression(&post, &shore, "km", "mussels")?)?;
    Ok(())
}
