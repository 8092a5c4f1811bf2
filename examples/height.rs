//! Four models of adult height, and what the third predicts.
//!
//! `cargo run --release --example height [FILE]`
//!
//! `FILE` needs the columns `height`, `weight` and `age`, as the book's `Howell1.csv` has. With no
//! file the data are simulated.

#[path = "shared/people.rs"]
mod people;

use rethinking::Result;
use rethinking::prelude::*;

fn main() -> Result<()> {
    let (people, origin) = people::load(std::env::args().nth(1))?;
    let adults = people.filter("age", |age| age >= 18.0)?;
    println!("{origin}: {} people, of whom {} are adults.", people.rows(), adults.rows());

    let fit = |title: &str, model: Model| {
        let fit = map(&model, &adults)?;
        println!("\n== {title}\n\n{fit}");
        Result::<Fit>::Ok(fit)
    };
    fit("A vague prior on the mean", one_mean(Normal::new(168, 20))?)?;
    fit("A strong prior in the wrong place", one_mean(Normal::new(168, 0.1))?)?;
    let by_weight = fit("Height on weight", line(col("weight"))?)?;
    fit("Height on centred weight", line(col("weight").center())?)?;

    let post = sample_mvn(&by_weight, 10_000, 42)?;
    let new = Data::from_columns([("weight", [35.0, 45.0, 55.0])])?;
    println!("\n== The mean height at each weight\n\n{}", link(&post, "mu", &new)?.hpdi(0.93)?);
    println!("\n== The height of one person\n\n{}", sim(&post, "height", &new, 42)?.pi(0.93)?);
    Ok(())
}

/// Every adult has the same expected height.
fn one_mean(prior: Normal) -> Result<Model> {
    let mut m = Model::builder();
    let mu = m.param("mu", prior);
    let sigma = m.param("sigma", Uniform::new(0, 50));
    m.observe("height", Normal::new(mu, sigma));
    m.build()
}

/// The expected height is a straight line in `x`.
fn line(x: impl Into<Expr>) -> Result<Model> {
    let mut m = Model::builder();
    let alpha = m.param("alpha", Normal::new(0, 10));
    let beta = m.param("beta", Normal::new(0, 10));
    let sigma = m.param("sigma", Uniform::new(0, 50));
    let mu = m.define("mu", alpha + beta * x.into());
    m.observe("height", Normal::new(mu, sigma));
    m.build()
}
