//! The data that the examples simulate, and what the examples say of them.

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
