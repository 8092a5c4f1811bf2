//! Linear regression from the ground up, on the heights and weights of adults.
//!
//! `cargo run --release --features plot --example height_tutorial [FILE]`
//!
//! `FILE` needs the columns `height`, `weight` and `age`, as the book's `Howell1.csv` has. With no
//! file the data are simulated.

#[path = "shared/figures.rs"]
mod figures;
#[path = "shared/people.rs"]
mod people;

use figures::{Outcome, save};
use rethinking::plot::{self, Cover, Regression};
use rethinking::prelude::*;

const ONE_MEAN: &str = "
    height ~ dnorm(mu, sigma)
    mu ~ dnorm(168, 20)
    sigma ~ dunif(0, 50)";

const LINE: &str = "
    height ~ dnorm(mu, sigma)
    mu <- alpha + beta * weight
    alpha ~ dnorm(0, 10)
    beta ~ dnorm(0, 10)
    sigma ~ dunif(0, 50)";

fn main() -> Outcome {
    let (people, origin) = people::load(std::env::args().nth(1))?;
    println!("== {origin}\n\n{people:.6}\n\n{}\n", precis(&people, 0.5)?);

    // Children give height a long tail on the left. Adults alone are near enough to a bell.
    let adults = people.filter("age", |age| age >= 18.0)?;
    save("01_everyone", plot::histogram(&people, "height")?.bin_width(2.5))?;
    save("02_adults", plot::histogram(&adults, "height")?.bin_width(2.5))?;

    priors(&adults)?;
    on_a_grid(&adults)?;
    by_a_gaussian(&adults)?;
    let post = with_a_predictor(&adults)?;
    more_rows(&adults)?;
    bands(&post, &adults, &origin)?;
    the_slope(&post)
}

/// A prior is easier to judge by the data that it expects than by its own numbers.
fn priors(adults: &Data) -> Outcome {
    println!("\n== What the priors expect\n");
    save("03_prior_mu", plot::curve(&Normal::new(168, 20), "mu", 100.0, 240.0)?)?;
    save("04_prior_sigma", plot::curve(&Uniform::new(0, 50), "sigma", -10.0, 60.0)?)?;

    let prior = sample_prior(&Model::parse(ONE_MEAN, adults)?, adults, 10_000, 42)?;
    let heights = sim(&prior, "height", &Data::with_rows(1), 42)?.row(0)?;
    println!("Before the data, an adult's height is {:.0}.", pi(&heights, 0.89)?);
    save("05_prior_heights", plot::density(&heights, "height (cm)")?)
}

/// Two parameters are few enough to try every pair of values.
fn on_a_grid(adults: &Data) -> Outcome {
    println!("\n== The posterior on a grid\n");
    let axes = Grid::new().axis("mu", 140.0, 200.0, 500).axis("sigma", 4.0, 10.0, 500);
    let fit = axes.run(&Model::parse(ONE_MEAN, adults)?, adults)?;
    save("06_contour", plot::contour(&fit, "mu", "sigma")?)?;
    save("07_surface", plot::surface(&fit, "mu", "sigma")?)?;

    // Draws are points of the grid, picked in proportion to their posterior, so they show its mesh.
    let post = sample_grid(&fit, 10_000, 42)?;
    save("08_grid_draws", plot::scatter(&post, "mu", "sigma")?)?;

    // Looking at one column of the draws averages over the other. That of sigma leans to the right.
    for name in ["mu", "sigma"] {
        let interval = hpdi(post.get(name)?, 0.77)?;
        println!("{name}: {interval}");
        save(&format!("09_grid_{name}"), plot::density(&post, name)?.shade(interval))?;
    }
    Ok(())
}

/// A grid grows as a power of the number of parameters. `map` climbs to the peak instead, and
/// describes the posterior by the Gaussian with the same curvature there.
fn by_a_gaussian(adults: &Data) -> Outcome {
    let fit = map(&Model::parse(ONE_MEAN, adults)?, adults)?;
    println!("\n== The quadratic approximation\n\n{fit}\n\n{}\n", precis(&fit, 0.77)?);
    println!("{}\n", fit.approximation());

    // Parameters are drawn together, so that any correlation between them is kept.
    let post = sample_mvn(&fit, 10_000, 42)?;
    for name in ["mu", "sigma"] {
        println!("{name}: {}", hpdi(post.get(name)?, 0.77)?);
        save(&format!("10_gaussian_{name}"), plot::histogram(&post, name)?)?;
    }

    // A prior that is sure of the wrong mean holds mu there, and sigma swells to reach the data.
    let stubborn = Model::parse(&ONE_MEAN.replace("168, 20", "168, 0.1"), adults)?;
    println!("\n== With mu ~ dnorm(168, 0.1)\n\n{}", precis(&map(&stubborn, adults)?, 0.77)?);
    Ok(())
}

/// Regression replaces the one mean by a rule that gives each person a mean of their own.
fn with_a_predictor(adults: &Data) -> rethinking::Result<Draws> {
    let fit = map(&Model::parse(LINE, adults)?, adults)?;
    println!("\n== Height on weight\n\n{}\n", precis(&fit, 0.77)?);
    println!("alpha and beta have correlation {:.2}.", fit.cor("alpha", "beta")?);

    // alpha is the height of someone who weighs nothing. With weight measured from its mean,
    // alpha is the height at an ordinary weight, and no longer trades off against beta.
    let centred = map(&Model::parse(&LINE.replace("weight", "center(weight)"), adults)?, adults)?;
    println!("\n== Height on centred weight\n\n{}\n", precis(&centred, 0.77)?);
    println!("alpha and beta have correlation {:.2}.", centred.cor("alpha", "beta")?);
    println!("The mean height is {:.2}.", precis(adults, 0.89)?.row("height")?.mean());
    sample_mvn(&fit, 10_000, 42)
}

/// Each draw is a whole line. The more rows there are, the closer together the lines lie. With only
/// ten the posterior of sigma is skewed, and the figure may warn that a Gaussian fits it poorly.
fn more_rows(adults: &Data) -> Outcome {
    println!("\n== Lines from more and more rows\n");
    // With few rows, a prior that puts alpha near 0 cm would overrule the data. This one is mild.
    let model =
        Model::parse(&LINE.replace("alpha ~ dnorm(0, 10)", "alpha ~ dnorm(100, 100)"), adults)?;
    for rows in [10, 50, 200].into_iter().filter(|&rows| rows <= adults.rows()) {
        let some = adults.sample_rows(rows, 42)?;
        let post = sample_mvn(&map(&model, &some)?, 1000, 42)?;
        let figure = plot::lines(&post, &some, "weight", "height", 100)?;
        save(&format!("11_lines_from_{rows}"), figure.title(&format!("{rows} adults")))?;
    }
    Ok(())
}

/// The mean height at a weight is known far better than the height of the next person.
fn bands(post: &Draws, adults: &Data, origin: &str) -> Outcome {
    println!("\n== The mean, and one more person\n");
    save("12_mean_line", plot::lines(post, adults, "weight", "height", 0)?)?;
    save("13_lines", plot::lines(post, adults, "weight", "height", 100)?)?;

    // mu is made of parameters, so it has a posterior too: one for each weight.
    let mu = link(post, "mu", &Data::from_columns([("weight", [45.0])])?)?.row(0)?;
    let interval = hpdi(&mu, 0.77)?;
    println!("mu at 45 kg: {interval}");
    save("14_mu_at_45", plot::density(&mu, "mu at 45 kg")?.shade(interval))?;

    // Such an interval at every weight makes a band. A person also scatters about mu, by sigma.
    let of_mean = Regression::new().mean_band(Cover::Hpdi(0.93)).prediction_bands([]);
    save("15_mean_band", of_mean.draw(post, adults, "weight", "height")?)?;
    let both =
        of_mean.prediction_bands([Cover::Pi(0.93)]).draw(post, adults, "weight", "height")?;
    save("16_bands", both.x_label("weight (kg)").y_label("height (cm)").caption(origin))
}

/// Whether the slope is above 0 is the lesser question. The greater is how large it is.
fn the_slope(post: &Draws) -> Outcome {
    println!("\n== The slope\n");
    println!("Share of draws with beta above 0: {}", post.prob_above("beta", 0.0)?);
    println!("Centimetres for each kilogram: {}", pi(post.get("beta")?, 0.89)?);
    save("17_slope", plot::histogram(post, "beta")?)?;
    save("18_slope_against_zero", plot::histogram(post, "beta")?.vline(0.0))
}
