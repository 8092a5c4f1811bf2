//! Which curve will predict best? Comparing models by PSIS and WAIC.
//!
//! `cargo run --release --features plot --example compare [FILE]`
//!
//! `FILE` has columns `x` and `y`, on scales near 1; with no file 60 rows are simulated from a parabola.

#[path = "shared/figures.rs"]
mod figures;

use figures::{Outcome, save};
use rethinking::plot;
use rethinking::prelude::*;

/// Each name, the mean, and the coefficients in it.
const CURVES: [(&str, &str, &str); 3] = [
    ("line", "a + b1 * x", "a, b1"),
    ("parabola", "a + b1 * x + b2 * x^2", "a, b1, b2"),
    ("quintic", "a + b1 * x + b2 * x^2 + b3 * x^3 + b4 * x^4 + b5 * x^5", "a, b1, b2, b3, b4, b5"),
];

fn simulate(rows: usize) -> rethinking::Result<Data> {
    let x = Uniform::new(-2, 2).sample(rows, 1)?;
    let y = x.mapv(|x| 1.0 + 0.5 * x - 0.6 * x * x) + Normal::new(0, 0.5).sample(rows, 1)?;
    Data::from_columns([("x", x), ("y", y)])
}

fn main() -> Outcome {
    let data = match std::env::args().nth(1) {
        Some(file) => Data::read_csv(file)?,
        None => {
            println!("Simulated data, from a parabola.\n");
            simulate(60)?
        }
    };

    let (mut by_psis, mut by_waic) = (Vec::new(), Vec::new());
    for (name, mean, coefficients) in CURVES {
        let text =
            format!("y ~ dnorm({mean}, sigma), c({coefficients}) ~ dnorm(0, 2), sigma ~ dexp(1)");
        let model = Model::parse(&text, &data)?;

        // A curve with more terms can always get closer to the rows that it is fitted to, so this
        // number cannot choose among them.
        println!("{name}: log likelihood {:.1} at the peak", map(&model, &data)?.log_lik());

        let post = nuts(&model, &data, 42)?;
        save(name, plot::regression(&post, &data, "x", "y")?.title(name))?;
        save(&format!("{name}_check"), plot::predictive_check(&post, &data, "y", 42)?.title(name))?;
        save(&format!("{name}_calibration"), plot::calibration(&log_lik(&post, "y", &data)?, 42)?)?;
        by_psis.push((name, psis(&post, &data)?));
        by_waic.push((name, waic(&post, &data)?));
    }

    // Both scores estimate how well each row would be predicted had it been left out, and lower is
    // better. Read a difference against its own standard error: one within about two of those is
    // no verdict. PSIS also says, by Pareto k, when a row has too much pull for it to be trusted.
    save("quintic_pareto_k", plot::pareto_k(&by_psis[2].1)?)?;
    for scores in [by_psis, by_waic] {
        let table = compare(scores.iter().map(|(name, score)| (*name, score)))?;
        println!("\n{table}");
        save(&table.criterion().to_string(), plot::comparison(&table)?)?;
    }

    // The winner is the best guess at prediction. It need not be the model that tells causes apart.
    Ok(())
}
