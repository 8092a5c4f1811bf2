//! The data that the examples simulate, and what the examples say of them.

#[path = "../examples/shared/fan.rs"]
mod fan;
#[path = "../examples/shared/people.rs"]
mod people;
#[path = "../examples/shared/shelter.rs"]
mod shelter;

use approx::assert_abs_diff_eq;
use rethinking::Result;
use rethinking::prelude::*;

#[test]
#[ignore = "needs ../shared/reference"]
fn shared_adults_have_the_moments_of_the_simulated_ones() -> Result<()> {
    let moments = |file: Option<String>| -> Result<[f64; 6]> {
        let adults = people::load(file)?.0.filter("age", |age| age >= 18.0)?;
        let (height, weight) = (adults.numbers("height")?, adults.numbers("weight")?);
        let count = adults.rows() as f64;
        let spreads = [height.std(1.0), weight.std(1.0), (&height + &weight).std(1.0)];
        Ok([count, height.sum() / count, weight.sum() / count, spreads[0], spreads[1], spreads[2]])
    };
    let real = concat!(env!("CARGO_MANIFEST_DIR"), "/../shared/reference/as-published/Howell1.csv");
    assert_abs_diff_eq!(moments(None)?[..], moments(Some(real.to_owned()))?, epsilon = 1e-6);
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

#[test]
fn censored_waits_recover_the_truth_and_dropping_them_does_not() -> Result<()> {
    let (model, cats) = (shelter::model()?, shelter::simulate(4000, 1)?);
    let fit = map(&model, &cats)?;
    let [black, other] = shelter::SCALES;
    for (name, truth) in
        [("shape", shelter::SHAPE), ("scale[black]", black), ("scale[other]", other)]
    {
        assert_abs_diff_eq!(fit.coef(name)?, truth, epsilon = Z * fit.sd(name)?);
    }
    let dropped = map(&model, &cats.filter("adopted", |adopted| adopted == 1.0)?)?;
    assert!(dropped.coef("scale[black]")? < 0.75 * black);
    Ok(())
}
