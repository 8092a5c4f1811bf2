//! Gaps in a predictor: why dropping their rows can mislead, and how a model fills them.
//!
//! `cargo run --release --example missing_values`
//!
//! In simulated plots, yield rises by 1 for each unit of nitrogen. Nobody tested the soil of most
//! plots that did well.

use rethinking::Result;
use rethinking::prelude::*;

const COMPLETE: &str = "
    yield ~ dnorm(a + b * nitrogen, sigma)
    c(a, b) ~ dnorm(0, 2)
    sigma ~ dexp(1)";

/// A distribution for the predictor is all that imputation needs.
const NITROGEN: &str = "
    nitrogen ~ dnorm(nu, tau)
    nu ~ dnorm(0, 2)
    tau ~ dexp(1)";

fn simulate() -> Result<Data> {
    let nitrogen = Normal::new(0, 1).sample(300, 1)?;
    let harvest = &nitrogen + &Normal::new(0, 1).sample(300, 2)?;
    let luck = Uniform::new(0, 1).sample(300, 3)?;
    let tested = |row: usize| (harvest[row] < 0.3 || luck[row] < 0.1).then(|| nitrogen[row]);
    Data::from_columns([("nitrogen", (0..300).map(tested).collect::<Vec<_>>())])?
        .with_column("yield", harvest)
}

fn main() -> Result<()> {
    let plots = simulate()?;

    // The rows that are left were chosen by their outcome, which flattens the slope.
    let complete = plots.drop_incomplete(["nitrogen"])?;
    let dropped = nuts(&Model::parse(COMPLETE, &complete)?, &complete, 42)?;
    println!("Simulated data, with a true slope `b` of 1\n\nComplete rows only:\n{dropped}\n");

    // Each gap becomes a parameter, which its plot's yield informs.
    let model = Model::parse(&format!("{COMPLETE}{NITROGEN}"), &plots)?;
    let post = nuts(&model, &plots, 42)?;
    println!("All rows:\n{}\n", precis(&post, 0.89)?.depth(1));

    let row = post.imputed()[0].rows()[0];
    let harvest = plots.numbers("yield")?[row - 1];
    let nitrogen = post.median("nitrogen_impute[1]")?;
    println!("Plot {row} yielded {harvest:.2}, so its nitrogen was about {nitrogen:.2}.");
    Ok(())
}
