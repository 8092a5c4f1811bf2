//! Where a closed form gives the answer, a hostile scale gives that answer or an error.

use std::f64::consts::TAU;

use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};

use super::case::Dice;
use super::share_answered;

const UNITS: [f64; 11] = [1e-300, 1e-160, 1e-150, 1e-30, 1e-8, 1.0, 1e8, 1e30, 1e150, 1e160, 1e300];

#[track_caller]
fn close(found: f64, exact: f64, tolerance: f64, what: &str) {
    assert!((found - exact).abs() <= tolerance, "{what}: {found:?} is not {exact:?}");
}

#[test]
fn a_normal_slope_is_right_in_any_units() {
    assert!(share_answered(200, normal_slope) > 0.3);
}

/// With `y ~ N(b x, 1)` and `b ~ N(0, t)`, the precision of `b` is `x'x + 1 / t^2`. The model is
/// given in other units, and its answers are brought back.
fn normal_slope(seed: u64) -> bool {
    let dice = &mut Dice::new(seed);
    let (per_x, per_b) =
        (if dice.chance(0.5) { 1.0 } else { dice.pick(&UNITS) }, dice.pick(&UNITS));
    let (per_y, t) = (per_x * per_b, dice.pick(&[1e-6, 1.0, 1e6]));
    if !(1e-300..=1e300).contains(&per_y) {
        return false;
    }
    let (spread, noise) = (dice.pick(&[0.0, 1.0]), dice.pick(&[0.0, 1.0]));
    let rows = (0..dice.pick(&[1, 2, 30, 600])).map(|_| {
        let x = 1.0 + spread * dice.between(-2.0, 2.0);
        (x, 3.0 * x + noise * dice.between(-1.0, 1.0))
    });
    let (x, y): (Vec<f64>, Vec<f64>) = rows.unzip();
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let precision = dot(&x, &x) + 1.0 / (t * t);
    let (mean, sd) = (dot(&x, &y) / precision, precision.powf(-0.5));

    let scaled = |values: &[f64], unit: f64| values.iter().map(|v| v * unit).collect::<Vec<_>>();
    let data = Data::from_columns([("x", scaled(&x, per_x)), ("y", scaled(&y, per_y))]).unwrap();
    let text = format!("y ~ dnorm(mu, {per_y:e}), mu <- b * x, b ~ dnorm(0, {:e})", t * per_b);
    let what = |method: &str| format!("{method} of {text}, with {} x in {per_x:e}", x.len());
    let model = Model::parse(&text, &data).unwrap();
    let fit = map(&model, &data);
    let mut samples = vec![
        ("nuts", Nuts::new().draws(500).run(&model, &data, seed)),
        ("metropolis", metropolis(&model, &data, seed)),
        ("grid", grid(&model, &data).and_then(|fit| sample_grid(&fit, 2000, seed))),
    ];
    if let Ok(fit) = &fit {
        close(fit.coef("b").unwrap() / per_b, mean, 1e-5 * sd, &what("map"));
        close(fit.sd("b").unwrap() / per_b, sd, 1e-5 * sd, &what("map"));
        samples.push(("mvn", sample_mvn(fit, 2000, seed)));
        samples.push(("importance", sample_importance(fit, 2000, seed)));
    }
    // Squares of these units and of their products are far from the ends of the range of numbers.
    let must_answer = [per_x, per_b].iter().all(|unit| (1e-30..=1e30).contains(unit));
    assert!(fit.is_ok() || !must_answer, "{}: {fit:?}", what("map"));
    for (method, draws) in samples {
        assert!(draws.is_ok() || !must_answer, "{}: {draws:?}", what(method));
        let Some(draws) = draws.ok().filter(Draws::is_converged) else { continue };
        // Chains that converge have 400 effective draws, so this is 6 standard errors.
        let table = precis(&draws, 0.89).unwrap();
        close(table.rows()[0].mean() / per_b, mean, 0.3 * sd, &what(method));
        close(table.rows()[0].sd() / per_b, sd, 0.3 * sd, &what(method));

        let (b, few) =
            (draws.get("b").unwrap()[0] / per_b, data.filter("x", |v| v == x[0] * per_x));
        let few = few.unwrap().sample_rows(1, 0).unwrap();
        if let Ok(mu) = link(&draws, "mu", &few).and_then(|mu| mu.row(0)) {
            close(mu[0] / per_y, b * x[0], 1e-9, &what("link"));
        }
        if let Ok(each) = log_lik(&draws, "y", &few).and_then(|each| each.matrix()) {
            let miss = few.numbers("y").unwrap()[0] / per_y - b * x[0];
            close(
                each[[0, 0]],
                -(miss * miss + TAU.ln()) / 2.0 - per_y.ln(),
                1e-9,
                &what("log_lik"),
            );
        }
    }
    fit.is_ok()
}

#[test]
fn counts_of_any_size_are_right() -> Result<()> {
    let mut answers = 0;
    for size in [10.0, 1e3, 1e6, 1e9, 1e12, 1e15, 1e18, 1e150, 1e300] {
        for hits in [1.0, f64::round(0.3 * size), size - 1.0] {
            let data = Data::from_columns([("hits", [hits]), ("size", [size])])?;
            let p = hits / size;
            let exact = [
                ("hits ~ dbinom(size, p), p ~ dunif(0, 1)", (p * (1.0 - p) / size).sqrt()),
                ("hits ~ dpois(size * p), p ~ dflat()", hits.sqrt() / size),
            ];
            for (text, sd) in exact {
                let Ok(fit) = map(&Model::parse(text, &data)?, &data) else { continue };
                let what = format!("{text} for {hits:e} of {size:e}");
                close(fit.coef("p")?, p, 1e-3 * sd + 1e-14 * p, &what);
                close(fit.sd("p")?, sd, 1e-3 * sd, &what);
                answers += 1;
            }
        }
    }
    assert!(answers >= 18, "only {answers} answers");
    Ok(())
}

#[test]
fn a_posterior_with_no_mode_is_an_error_in_any_units() -> Result<()> {
    use ErrorKind::{Bound, Flat, InvalidValue, NoMaximum, NotConverged};
    for unit in UNITS {
        let x = [-2.0 * unit, -unit, unit, 2.0 * unit];
        let data = Data::from_columns([("x", x), ("y", x), ("same", [unit; 4])])?
            .with_column("hit", [0, 0, 1, 1])?;
        for text in [
            "hit ~ dbern(inv_logit(b * x)), b ~ dflat()",
            "y ~ dnorm(b * x, s), b ~ dnorm(0, 10), s ~ dexp(1)",
            "same ~ dnorm(a, s), a ~ dflat(), s ~ dexp(1)",
            "hit ~ dnorm(a + b * same, 1), c(a, b) ~ dflat()",
        ] {
            let result = map(&Model::parse(text, &data)?, &data);
            let error = result.expect_err(&format!("{text}, in units of {unit:e}"));
            let kinds = [Bound, Flat, NoMaximum, NotConverged, InvalidValue];
            assert!(kinds.contains(&error.kind()), "{error}");
        }
    }
    Ok(())
}

#[test]
fn what_a_number_cannot_hold_is_an_error() -> Result<()> {
    let message = |error: rethinking::Error| error.to_string();
    let ends = Data::from_columns([("x", [f64::MAX, f64::MIN])])?;
    assert!(message(precis(&ends, 0.89).unwrap_err()).contains("sd of `x` is too large"));
    assert!(message(ends.derive("z", col("x").standardize()).unwrap_err()).contains("too large"));

    let wide = Data::from_columns([("x", [1e200, 2e200]), ("y", [3e200, 5e200])])?;
    for sd in ["1e200", "x", "s * x"] {
        let text = format!("y ~ dnorm(b * s * x, {sd}), b ~ dnorm(0, 10), s ~ dlnorm(0, 1)");
        let error = map(&Model::parse(&text, &wide)?, &wide).unwrap_err();
        assert!(message(error).contains("rescale the outcome"));
    }
    Ok(())
}
