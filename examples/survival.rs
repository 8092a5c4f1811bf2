//! Waiting times, when some of the waits are not over.
//!
//! `cargo run --release --features plot --example survival`
//!
//! Cats wait in a shelter to be adopted. A cat that is still there when the study ends has a
//! censored time: its wait is at least that long. The data are simulated.

#[path = "shared/figures.rs"]
mod figures;
#[path = "shared/shelter.rs"]
mod shelter;

use figures::{Outcome, save};
use rethinking::plot::{self, Regression};
use rethinking::prelude::*;

fn main() -> Outcome {
    let cats = shelter::simulate(600, 1)?;
    let adopted = cats.filter("adopted", |adopted| adopted == 1.0)?;
    println!("Simulated data: {} of {} cats were adopted.", adopted.rows(), cats.rows());
    println!(
        "The true shape is {}, and the true scales are {:?}.",
        shelter::SHAPE,
        shelter::SCALES
    );

    // The cats that are left waited longest, so dropping them makes every wait look short.
    let model = shelter::model()?;
    println!("\n== The adopted cats alone\n\n{}", map(&model, &adopted)?);

    // An exact time counts by its density, and a censored one by the chance of waiting so long.
    let post = nuts(&model, &cats, 42)?;
    println!("\n== All the cats\n\n{model}\n\n{post}\n");

    // The survival curve is a defined quantity, so `link` gives it for any days and colour.
    let new =
        Data::from_columns([("colour", shelter::COLOURS)])?.with_column("days", [100, 100])?;
    println!(
        "== The share still waiting after 100 days\n\n{}\n",
        link(&post, "waiting", &new)?.pi(0.89)?
    );
    let curves = Regression::new().by("colour").draw(&post, &cats, "days", "waiting")?;
    save("curves", curves.y_label("share still waiting").caption("Simulated data"))?;

    // `sim` gives whole waits, with no censoring. The check sets them beside the Kaplan-Meier curve.
    save("check", plot::predictive_check(&post, &cats, "days", 42)?.caption("Simulated data"))?;
    Ok(())
}
