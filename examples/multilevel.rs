//! Many small groups: how a multilevel model lets them learn from each other.
//!
//! `cargo run --release --features plot --example multilevel [FILE]`
//!
//! Seeds are sown in trays, and some sprout. `FILE` has a row for each tray, with columns `tray`,
//! `sown` and `sprouted`; with no file 30 trays are simulated.

#[path = "shared/figures.rs"]
mod figures;

use figures::{Outcome, save};
use rethinking::ndarray::Array1;
use rethinking::plot;
use rethinking::prelude::*;

/// Each tray has its own log odds, and the prior that they share is itself estimated.
const MODEL: &str = "
    sprouted ~ dbinom(sown, p)
    logit(p) <- a[tray]
    a[tray] ~ dnorm(a_bar, sigma)
    a_bar ~ dnorm(0, 1.5)
    sigma ~ dexp(1)";

/// Trays of 5, 10 and 30 seeds, with each one's true chance of sprouting in the column `truth`.
fn simulate() -> rethinking::Result<Data> {
    let truth = Normal::new(0.8, 0.9).sample(30, 1)?.mapv(|a| 1.0 / (1.0 + (-a).exp()));
    let sown: Vec<i32> = [5, 10, 30].into_iter().flat_map(|seeds| [seeds; 10]).collect();
    let sprout = |k: usize| Ok(Binomial::new(sown[k], truth[k]).sample(1, k as u64)?[0]);
    let sprouted = (0..30).map(sprout).collect::<rethinking::Result<Vec<_>>>()?;
    Data::from_columns([("tray", (1..=30).collect()), ("sown", sown)])?
        .with_column("sprouted", sprouted)?
        .with_column("truth", truth)
}

fn main() -> Outcome {
    let file = std::env::args().nth(1);
    let trays = file.as_ref().map_or_else(simulate, Data::read_csv)?;
    let model = Model::parse(MODEL, &trays)?;
    println!("{}\n\n{model}\n", file.as_deref().unwrap_or("Simulated data"));

    // The peak of this posterior is far from most of its mass, so `map` declines, and says why.
    if let Err(refusal) = map(&model, &trays) {
        println!("map: {refusal}\n");
    }
    let post = nuts(&model, &trays, 42)?;
    println!("{post}\n");
    save("trace", plot::trace(&post, ["a_bar", "sigma"])?)?;
    save("pairs", plot::pairs(&post, post.names().into_iter().rev().take(3))?)?;
    save("forest", plot::forest(&precis(&post, 0.89)?.show_all())?.vline(0.0))?;
    save("check", plot::predictive_check(&post, &trays, "sprouted", 42)?)?;

    // Each tray's estimate is drawn from its own share towards the common mean. The fewer its
    // seeds, the less it has to say for itself, and the further it moves.
    let raw = &trays.numbers("sprouted")? / &trays.numbers("sown")?;
    let pooled = link(&post, "p", &trays)?.mean()?;
    let shrinkage = plot::scatter(&(&raw, &pooled), "share that sprouted", "estimated chance")?;
    save("shrinkage", shrinkage.line("no pooling", &[0.0, 1.0], &[0.0, 1.0]))?;

    // That pull is a bias, and on average it pays for itself in accuracy.
    if file.is_none() {
        let truth = trays.numbers("truth")?;
        let error = |estimate: &Array1<f64>| (estimate - &truth).abs().sum() / truth.len() as f64;
        println!(
            "\nMean error: {:.3} tray by tray, {:.3} with pooling.",
            error(&raw),
            error(&pooled)
        );
    }

    // A tray that has not been sown yet gets its log odds from the estimated prior.
    let new = Data::from_columns([("tray", ["new"])])?;
    println!("\n{}", Link::new().new_groups(42).prepare(&post, "p")?.predict(&new)?.pi(0.89)?);
    Ok(())
}
