//! A regression whose scatter grows with the predictor.
//!
//! `cargo run --release --features plot --example constant_cv [FILE]`
//!
//! Ordinary regression gives every row the same sd. Amounts such as incomes vary in proportion to
//! their size instead, so here the sd is `cv * |x|`. `FILE` has columns `x` and `y`, with no `x` of
//! 0; with no file 1,000 rows are simulated.

#[path = "shared/fan.rs"]
mod fan;
#[path = "shared/figures.rs"]
mod figures;

use figures::{Outcome, save};
use rethinking::plot::{self, Cover, Regression};
use rethinking::prelude::*;

fn main() -> Outcome {
    let file = std::env::args().nth(1);
    let data = file.as_ref().map_or_else(|| fan::simulate(1000, 1), Data::read_csv)?;
    let mut cloud = plot::scatter(&data, "x", "y")?;
    if file.is_none() {
        // Simulating first is a test of the method: the right answer is known.
        println!("Simulated data, with beta = {} and cv = {}.\n", fan::BETA, fan::CV);
        let x = data.numbers("x")?;
        cloud = cloud.line("true mean", x, &(fan::BETA * &x)).caption("Simulated data");
    }
    save("data", cloud)?;

    let model = fan::model()?;
    println!("\n== The peak\n\n{}", map(&model, &data)?);

    // Metropolis wanders about the posterior, and stays in each part in proportion to its mass. It
    // starts near the peak, and drops its warm-up by itself.
    let post = Metropolis::new().chains(1).draws(11_000).run(&model, &data, 42)?;
    println!("\n== A random walk\n\n{post}\n");

    // A healthy trace is a level, fuzzy strip, with no drift and no long pauses.
    save("trace", plot::trace(&post, ["beta", "cv"])?)?;

    // The bands are for new rows, so they widen with x as the data do.
    let covers = [0.5, 0.95];
    let bands = Regression::new().mean_band(None).prediction_bands(covers.map(Cover::Hpdi));
    save("bands", bands.draw(&post, &data, "x", "y")?)?;

    // A band is honest if it holds about its share of rows, best of all rows that were not fitted.
    let (rows, which) =
        if file.is_none() { (fan::simulate(1000, 2)?, "fresh") } else { (data, "fitted") };
    let (predicted, y) = (sim(&post, "y", &rows, 42)?, rows.numbers("y")?);
    println!();
    for prob in covers {
        let band = predicted.hpdi(prob)?;
        let inside = (0..y.len()).filter(|&k| (band.lower()[k]..=band.upper()[k]).contains(&y[k]));
        println!(
            "The {}% band holds {} of {} {which} rows.",
            100.0 * prob,
            inside.count(),
            y.len()
        );
    }
    Ok(())
}
