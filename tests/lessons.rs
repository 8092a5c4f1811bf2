//! The data that the examples simulate, and what the examples say of them.

#[path = "../examples/shared/fan.rs"]
mod fan;
#[path = "../examples/shared/people.rs"]
mod people;

use approx::assert_abs_diff_eq;
use rethinking::Result;
use rethinking::prelude::*;

fn adults() -> Result<Data> {
    people::load(None)?.0.filter("age", |age| age >= 18.0)
}

#[test]
fn the_simulated_adults_have_the_real_moments() -> Result<()> {
    let adults = adults()?;
    assert_eq!(adults.rows(), 352);
    let (height, weight) = (adults.numbers("height")?, adults.numbers("weight")?);
    let means = [height.sum() / 352.0, weight.sum() / 352.0];
    let sds = [height.std(1.0), weight.std(1.0)];
    let correlation = (&height - means[0]).dot(&(&weight - means[1])) / (351.0 * sds[0] * sds[1]);
    assert_abs_diff_eq!(means[..], [154.597_092_6, 44.990_485_5], epsilon = 1e-10);
    assert_abs_diff_eq!(sds[..], [7.742_332_1, 6.456_708_1], epsilon = 1e-10);
    assert_abs_diff_eq!(correlation, 0.754_747_9, epsilon = 1e-10);
    Ok(())
}

#[test]
fn the_simulated_children_grow_with_age() -> Result<()> {
    let (people, origin) = people::load(None)?;
    assert!(origin.starts_with("Simulated"));
    assert_eq!(people.rows(), 544);
    for (ages, heights, weights) in [
        (0.0..2.0, 50.0..95.0, 4.0..14.0),
        (5.0..8.0, 85.0..125.0, 9.0..25.0),
        (15.0..18.0, 120.0..165.0, 19.0..55.0),
    ] {
        let group = people.filter("age", |age| ages.contains(&age))?;
        assert!(group.rows() > 10);
        assert!(group.numbers("height")?.iter().all(|height| heights.contains(height)));
        assert!(group.numbers("weight")?.iter().all(|weight| weights.contains(weight)));
    }
    Ok(())
}

#[test]
fn the_simulated_adults_give_the_published_fits() -> Result<()> {
    let adults = adults()?;
    let line = |x: &str| format!("mu <- alpha + beta * {x}, c(alpha, beta) ~ dnorm(0, 10)");
    let cases = [
        ("mu ~ dnorm(168, 20)".to_owned(), vec![("mu", 154.60, 0.41), ("sigma", 7.73, 0.29)]),
        ("mu ~ dnorm(168, 0.1)".to_owned(), vec![("mu", 167.80, 0.10), ("sigma", 15.30, 0.58)]),
        (
            line("weight"),
            vec![("alpha", 109.84, 1.91), ("beta", 0.99, 0.04), ("sigma", 5.10, 0.19)],
        ),
        (
            line("center(weight)"),
            vec![("alpha", 154.48, 0.27), ("beta", 0.91, 0.04), ("sigma", 5.07, 0.19)],
        ),
    ];
    for (mean, rows) in cases {
        let text = format!("height ~ dnorm(mu, sigma), {mean}, sigma ~ dunif(0, 50)");
        let fit = map(&Model::parse(&text, &adults)?, &adults)?;
        for (name, mode, sd) in rows {
            // The published values are rounded to two decimals.
            assert_abs_diff_eq!(fit.coef(name)?, mode, epsilon = 0.005);
            assert_abs_diff_eq!(fit.sd(name)?, sd, epsilon = 0.005);
        }
    }
    Ok(())
}

/// Each check below allows 4.5 standard errors, which chance exceeds once in 150,000 times.
const Z: f64 = 4.5;

fn constant_cv(rows: usize) -> Result<Draws> {
    Metropolis::new().chains(1).draws(11_000).run(&fan::model()?, &fan::simulate(rows, 1)?, 42)
}

#[test]
fn constant_cv_recovers_the_truth() -> Result<()> {
    let post = constant_cv(1000)?;
    assert!(post.is_converged());
    let table = precis(&post, 0.89)?;
    // y / x is Normal(beta, cv), whose mean and sd have these standard errors.
    for (name, truth, se) in
        [("beta", fan::BETA, fan::CV / 1000f64.sqrt()), ("cv", fan::CV, fan::CV / 2000f64.sqrt())]
    {
        let row = table.row(name)?;
        assert_abs_diff_eq!(row.mean(), truth, epsilon = Z * row.sd());
        // The spread errs as the estimate of cv does, and as the sd of so many effective draws.
        let ess = row.convergence().and_then(|chains| chains.ess_bulk()).unwrap();
        assert_abs_diff_eq!(row.sd() / se, 1.0, epsilon = Z * (1.0 / 2000.0 + 0.5 / ess).sqrt());
    }
    Ok(())
}

#[test]
fn constant_cv_bands_cover_their_share_of_fresh_rows() -> Result<()> {
    let (fitted, fresh) = (1000, fan::simulate(4000, 2)?);
    let (predicted, y) = (sim(&constant_cv(fitted)?, "y", &fresh, 42)?, fresh.numbers("y")?);
    for (prob, z) in [(0.5, 0.674_49_f64), (0.95, 1.959_96)] {
        let band = predicted.hpdi(prob)?;
        let inside = (0..y.len()).filter(|&k| (band.lower()[k]..=band.upper()[k]).contains(&y[k]));
        // The fresh rows are binomial, and a relative error e in cv moves the cover by 2 z phi(z) e.
        let slope = 2.0 * z * (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt();
        let variance = prob * (1.0 - prob) / y.len() as f64 + slope * slope / (2 * fitted) as f64;
        assert_abs_diff_eq!(
            inside.count() as f64 / y.len() as f64,
            prob,
            epsilon = Z * variance.sqrt()
        );
    }
    Ok(())
}
