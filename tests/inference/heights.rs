//! The book's adult heights. The answers are those of the published file, and the simulated adults
//! share its moments, which are all that these models see.

#[path = "../../examples/shared/people.rs"]
mod people;

use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

fn adults(people: &Data) -> Result<Data> {
    people.filter("age", |age| age >= 18.0)
}

#[test]
fn the_four_fits_match_the_reference() -> Result<()> {
    assert_four_fits(adults(&people::load(None)?.0)?)
}

#[test]
fn the_typed_program_gives_the_books_intervals() -> Result<()> {
    assert_typed_program(adults(&people::load(None)?.0)?)
}

#[test]
fn a_500_by_500_grid_gives_the_books_intervals() -> Result<()> {
    assert_grid(adults(&people::load(None)?.0)?)
}

#[test]
#[ignore = "needs ../shared/reference"]
fn shared_heights_give_the_same() -> Result<()> {
    let adults = adults(&shared("as-published/Howell1.csv"))?;
    assert_four_fits(adults.clone())?;
    assert_typed_program(adults.clone())?;
    assert_grid(adults)
}

const MEAN_ONLY: &str = "height ~ dnorm(mu, sigma), mu ~ dnorm(168, 20), sigma ~ dunif(0, 50)";
const ON_WEIGHT: &str = "height ~ dnorm(mu, sigma), mu <- alpha + beta * weight
    c(alpha, beta) ~ dnorm(0, 10), sigma ~ dunif(0, 50)";

fn assert_four_fits(adults: Data) -> Result<()> {
    let cases: [(String, f64, &[_]); 4] = [
        (
            MEAN_ONLY.into(),
            -1219.405186446,
            &[(154.602780099, 0.411993989), (7.731328777, 0.291385574)],
        ),
        (
            MEAN_ONLY.replace("20", "0.1"),
            -1459.700064442,
            &[(167.801479556, 0.100369934), (15.301282522, 0.583157049)],
        ),
        (
            ON_WEIGHT.into(),
            -1073.243676648,
            &[(109.840516488, 1.906728028), (0.992993982, 0.041956965), (5.104125756, 0.194750442)],
        ),
        (
            ON_WEIGHT.replace("weight", "center(weight)"),
            -1071.099128501,
            &[(154.484141083, 0.270433592), (0.905013191, 0.041937922), (5.073123578, 0.191295321)],
        ),
    ];
    for (text, log_lik, params) in cases {
        let fit = fit(&text, &adults)?;
        assert_eq!(fit.names().len(), params.len());
        for (name, &(mode, sd)) in fit.names().iter().zip(params) {
            near(fit.coef(name)?, mode, 1e-4 * sd);
            near(fit.sd(name)?, sd, 1e-4 * sd);
        }
        near(fit.log_lik(), log_lik, 1e-3);
        assert!(fit.rivals().is_empty());
    }
    let summary = precis(&fit(MEAN_ONLY, &adults)?, 0.89)?;
    for (name, lower, upper) in [("mu", 153.94, 155.26), ("sigma", 7.27, 8.20)] {
        near(summary.row(name)?.interval().lower, lower, 0.005);
        near(summary.row(name)?.interval().upper, upper, 0.005);
    }
    Ok(())
}

fn assert_typed_program(adults: Data) -> Result<()> {
    let mut m = Model::builder();
    let alpha = m.param("alpha", Normal::new(0.0, 10.0));
    let beta = m.param("beta", Normal::new(0.0, 10.0));
    let sigma = m.param("sigma", Uniform::new(0.0, 50.0));
    let mu = m.define("mu", alpha + beta * col("weight"));
    m.observe("height", Normal::new(mu, sigma));
    let model = m.build()?;

    let fit = map(&model, &adults)?;
    assert!(precis(&fit, 0.77)?.to_string().contains("109.8"));

    // The ends of an HPDI of 10,000 draws have an error near 0.04 sd. The 77% z is 1.2004.
    let post = sample_mvn(&fit, 10_000, 42)?;
    let slope = hpdi(post.get(beta)?, 0.77)?;
    near(slope.lower, 0.99299 - 1.2004 * 0.04196, 0.2 * 0.04196);
    near(slope.upper, 0.99299 + 1.2004 * 0.04196, 0.2 * 0.04196);

    let new = Data::from_columns([("weight", vec![35.0, 45.0, 55.0])])?;
    let mean_band = link(&post, mu, &new)?.hpdi(0.77)?;
    near(mean_band.lower()[1], 154.2, 0.06);
    near(mean_band.upper()[1], 154.85, 0.06);

    // The 93% z is 1.8119, and such a quantile has an error of 0.024 sd.
    let height_band = sim(&post, "height", &new, 42)?.pi(0.93)?;
    near(height_band.lower()[1], 154.525 - 1.8119 * 5.115, Z * 0.024 * 5.115);
    near(height_band.upper()[1], 154.525 + 1.8119 * 5.115, Z * 0.024 * 5.115);
    assert!(mean_band.to_string().starts_with("mu, 77% HPDI"));
    assert!(height_band.to_string().starts_with("height, 93% PI"));
    assert!(fit.approximation().is_reliable() && height_band.warnings().is_empty());
    Ok(())
}

fn assert_grid(adults: Data) -> Result<()> {
    let grid = Grid::new().axis("mu", 140.0, 200.0, 500).axis("sigma", 4.0, 10.0, 500);
    let post = sample_grid(&grid.run(&parse(MEAN_ONLY, &adults), &adults)?, 100_000, 42)?;
    let (mu, sigma) = (hpdi(post.get("mu")?, 0.77)?, hpdi(post.get("sigma")?, 0.77)?);
    near(mu.lower, 154.1, 2.0 * 60.0 / 499.0);
    near(mu.upper, 155.1, 2.0 * 60.0 / 499.0);
    near(sigma.lower, 7.4, 0.05);
    near(sigma.upper, 8.1, 0.05);
    Ok(())
}
