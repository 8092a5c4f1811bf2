//! How much of a globe is water? A posterior on a grid.
//!
//! `cargo run --release --features plot --example globe [FILE]`
//!
//! Toss a globe `N` times and count the `W` times that a finger lands on water. `FILE` has those two
//! columns; with no file there are 6 waters in 9 tosses.

#[path = "shared/figures.rs"]
mod figures;

use figures::{Outcome, save};
use rethinking::plot;
use rethinking::prelude::*;

fn main() -> Outcome {
    let tosses = match std::env::args().nth(1) {
        Some(file) => Data::read_csv(file)?,
        None => Data::from_columns([("W", [6]), ("N", [9])])?,
    };

    // The likelihood says how counts arise if the share of water is p. The prior says that,
    // before any toss, every share is as plausible as every other.
    let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &tosses)?;
    println!("{model}\n");

    // With one parameter, Bayes' rule needs no cleverness: multiply prior by likelihood at many
    // values of p, and scale the result to an area of 1.
    let fine = Grid::new().axis("p", 0.0, 1.0, 1000).run(&model, &tosses)?;
    println!("{}\n", precis(&fine, 0.89)?);
    save("posterior", plot::marginal(&fine, "p")?.x_label("share of water, p"))?;

    // Too few points give the right outline and the wrong details.
    let coarse = Grid::new().axis("p", 0.0, 1.0, 6).run(&model, &tosses)?;
    save(
        "coarse",
        plot::marginal(&fine, "p")?.line("6 points", coarse.axis("p")?, &coarse.marginal("p")?),
    )?;

    // Draws turn questions about areas into counting.
    let post = sample_grid(&fine, 10_000, 42)?;
    let narrowest = hpdi(post.get("p")?, 0.89)?;
    println!("\nP(more water than land) = {:.2}", post.prob_above("p", 0.5)?);
    println!("The narrowest interval for p: {narrowest}");
    save("interval", plot::marginal(&fine, "p")?.shade(narrowest).vline(0.5))?;

    // A forecast has two kinds of doubt: about p, and about the tosses even if p were known.
    // Simulating once for each draw carries both, so it is wider than the binomial at the best p.
    let next = sim(&post, "W", &Data::from_columns([("N", [9])])?, 42)?.row(0)?;
    println!("\nWaters in the next 9 tosses: {:.0}", pi(&next, 0.89)?);
    save(
        "forecast",
        plot::histogram(&next, "waters in the next 9 tosses")?.y_label("probability"),
    )?;
    let best = Binomial::new(9, map(&model, &tosses)?.coef("p")?);
    save("forecast_at_best_p", plot::curve(&best, "waters in 9 tosses, if p were known", 0.0, 9.0)?)
}
