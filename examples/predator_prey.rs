//! Predator and prey: a pair of differential equations, fitted to noisy counts and carried on.
//!
//! `cargo run --release --features plot --example predator_prey`
//!
//! Hares breed, and are eaten by lynx. Lynx breed as they eat, and die. The counts are simulated.

#[path = "shared/figures.rs"]
mod figures;

use figures::{Outcome, save};
use rethinking::plot;
use rethinking::prelude::*;

/// Each `ode` gives a rate of change, the column of times, and the value at time 0.
const MODEL: &str = "
    hares ~ dlnorm(log(H), sigma)
    lynx ~ dlnorm(log(L), sigma)
    H <- ode(H * (birth - eaten * L), year, H0)
    L <- ode(L * (fed * H - death), year, L0)
    c(birth, death) ~ half_normal(1, 0.5)
    c(eaten, fed) ~ half_normal(0.05, 0.05)
    c(H0, L0) ~ dlnorm(log(10), 1)
    sigma ~ dexp(1)";

/// The values behind the simulation.
const TRUTH: [(&str, f64); 7] = [
    ("birth", 0.55),
    ("death", 0.8),
    ("eaten", 0.028),
    ("fed", 0.024),
    ("H0", 34.0),
    ("L0", 6.0),
    ("sigma", 0.2),
];

fn years(from: i32, to: i32, in_a_year: i32) -> rethinking::Result<Data> {
    let times = (from * in_a_year..=to * in_a_year).map(|k| f64::from(k) / f64::from(in_a_year));
    Data::from_columns([("year", times.collect::<Vec<_>>())])
}

/// Counts for each of 31 years, from the same lines with priors that allow only the truth.
fn simulate() -> rethinking::Result<Data> {
    let mut lines: Vec<String> = MODEL.lines().take(5).map(String::from).collect();
    lines.extend(TRUTH.map(|(name, value)| format!("{name} ~ dlnorm(log({value}), 1e-9)")));
    let mut counts = years(0, 30, 1)?;
    let truth = sample_prior(&Model::parse(&lines.join("\n"), &counts)?, &counts, 1, 1)?;
    for species in ["hares", "lynx"] {
        counts = counts.with_column(species, sim(&truth, species, &counts, 1)?.mean()?)?;
    }
    Ok(counts)
}

fn main() -> Outcome {
    let counts = simulate()?;
    let past = counts.filter("year", |year| year <= 20.0)?;
    let later = counts.filter("year", |year| year > 20.0)?;
    let model = Model::parse(MODEL, &past)?;
    println!("Simulated data\n\n{model}\n");

    let post = nuts(&model, &past, 42)?;
    println!("{post}\n\nThe truth: {TRUTH:?}\n");

    // The solution holds between the counts too, so `link` gives it at any time.
    save("hares", plot::regression(&post, &past, "year", "hares")?)?;
    println!("{}\n", link(&post, "H", &years(20, 22, 2)?)?.pi(0.89)?);

    // The period is uncertain, so the draws drift out of step and the fan widens. The last ten
    // years were kept from the fit, and are drawn over it.
    for species in ["hares", "lynx"] {
        let fan = plot::forecast(&post, &counts, &years(20, 36, 10)?, "year", species, 42)?;
        save(&format!("{species}-forecast"), fan.vline(20.0))?;

        let band = sim(&post, species, &later, 42)?.pi(0.89)?;
        let seen = later.numbers(species)?;
        let is_inside = |&row: &usize| (band.lower()[row]..band.upper()[row]).contains(&seen[row]);
        let inside = (0..later.rows()).filter(is_inside).count();
        println!("{species}: {inside} of {} later counts are in the 89% band.", later.rows());
    }
    Ok(())
}
