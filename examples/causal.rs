//! Does tutoring help students pass? A causal analysis, from priors to an average effect.
//!
//! `cargo run --release --features plot --example causal`
//!
//! The students are simulated. Those with low grades are the likeliest to be tutored, and tutoring
//! works partly by raising their hours of study:
//!
//! ```text
//! grade -> tutored -> hours -> passed        grade -> passed        tutored -> passed
//! ```

#[path = "shared/figures.rs"]
mod figures;

use figures::{Outcome, save};
use rethinking::compare::sensitivity;
use rethinking::ndarray::Array1;
use rethinking::plot::{self, Regression};
use rethinking::prelude::*;

const STUDENTS: usize = 2000;

/// One line for each arrow's head. Grades and hours are in standard units.
const MODEL: &str = "
    passed ~ dbern(p)
    logit(p) <- a + b_tutored * tutored + b_hours * hours + b_grade * grade
    hours ~ dnorm(h + h_tutored * tutored, sigma)
    c(a, b_tutored, b_hours, b_grade, h, h_tutored) ~ dnorm(0, 1.5)
    sigma ~ dexp(1)";

const NAIVE: &str = "passed ~ dbern(p), logit(p) <- a + b * tutored, c(a, b) ~ dnorm(0, 1.5)";

/// The students, and the true average effect of tutoring on their chance of passing.
fn simulate() -> rethinking::Result<(Data, f64)> {
    let inv_logit = |x: Array1<f64>| x.mapv(|x| 1.0 / (1.0 + (-x).exp()));
    let toss = |chance: Array1<f64>, seed| -> rethinking::Result<Array1<f64>> {
        Ok((chance - Uniform::new(0, 1).sample(STUDENTS, seed)?).mapv(|gap| f64::from(gap > 0.0)))
    };
    let grade = Normal::new(0, 1).sample(STUDENTS, 1)?;
    let habit = Normal::new(0, 0.8).sample(STUDENTS, 2)?;
    let hours = |tutored: &Array1<f64>| &habit + 0.7 * tutored;
    let chance =
        |tutored: &Array1<f64>| inv_logit(0.4 * tutored + 0.8 * hours(tutored) + 1.5 * &grade);

    let tutored = toss(inv_logit(-1.5 * &grade), 3)?;
    let truth = chance(&Array1::ones(STUDENTS)) - chance(&Array1::zeros(STUDENTS));
    let students = Data::from_columns([
        ("passed", &toss(chance(&tutored), 4)?),
        ("hours", &hours(&tutored)),
        ("tutored", &tutored),
        ("grade", &grade),
    ])?;
    Ok((students, truth.sum() / STUDENTS as f64))
}

fn main() -> Outcome {
    let (students, truth) = simulate()?;
    let model = Model::parse(MODEL, &students)?;
    let tutoring = Effect::between("tutored", 0, 1);

    // Before the data, what do the priors say about the very thing that is asked?
    let prior = sample_prior(&model, &students, 2000, 42)?;
    let prior = tutoring.run(&prior, "passed", &students)?;
    println!("Simulated data.\n\nA priori, the effect is {}.\n", pi(prior.get("effect")?, 0.89)?);
    save("prior", plot::lines(&prior, &students, "grade", "passed", 50)?)?;

    let post = nuts(&model, &students, 42)?;
    save("ranks", plot::trace_rank(&post, ["b_tutored", "b_hours", "h_tutored"])?)?;
    save("calibration", plot::calibration(&log_lik(&post, "hours", &students)?, 42)?)?;
    save("by_grade", Regression::new().by("tutored").draw(&post, &students, "grade", "passed")?)?;

    // Tutor everyone, and then no one. Hours respond, unless they are given; grades do not.
    let post = tutoring.clone().named("total").run(&post, "passed", &students)?;
    let post = tutoring.clone().given("hours").named("direct").run(&post, "passed", &students)?;
    let post = post.derive("through_hours", col("total") - col("direct"))?;
    println!("\n{:.3}", precis(&post, 0.89)?.select(["total", "direct", "through_hours"])?);
    println!("The true total is {truth:.3}.\n");
    save(
        "effect",
        plot::density(&post, "total")?.shade(pi(post.get("total")?, 0.89)?).vline(truth),
    )?;

    // Leaving out grades compares weak students with strong ones, and tutoring seems to do harm.
    let naive = nuts(&Model::parse(NAIVE, &students)?, &students, 42)?;
    let naive = tutoring.run(&naive, "passed", &students)?;
    println!("\nIgnoring grades, it is {:.3}.\n", pi(naive.get("effect")?, 0.89)?);

    // Would other priors have changed the answer? Below 0.05, hardly.
    println!("{}", sensitivity(&post, &students)?);
    Ok(())
}
