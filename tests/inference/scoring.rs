//! Pointwise log likelihoods and scores of real fits.

use rethinking::ErrorKind::{self, InvalidValue, Setting, Shape};
use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

const MEAN: &str = "y ~ dnorm(m, 1), m ~ dflat()";

#[test]
fn log_likelihoods_are_of_the_original_rows_with_all_constants() -> Result<()> {
    // The fit itself needs only the total of these rows.
    let y = each(60, |i| (i % 3) as f64);
    let data = table([("y", &y)]);
    let post = sample_mvn(&fit("y ~ dpois(r), r ~ dexp(1)", &data)?, 20, 1)?;
    let all = log_lik(&post, "y", &data)?.matrix()?;
    assert_eq!(all.dim(), (20, 60));
    for ((draw, row), &got) in all.indexed_iter() {
        let rate = post.get("r")?[draw];
        near(got, y[row] * rate.ln() - rate - y[row].max(1.0).ln(), 1e-12);
    }
    refused(waic(&post, &table([("y", &[1.0, 0.5])])), InvalidValue, &["`y`", "row 2", "0.5"]);
    Ok(())
}

#[test]
fn waic_and_psis_of_a_mean_match_their_closed_forms() -> Result<()> {
    let (n, y) = (30.0f64, normals(30, 1));
    let (data, mean) = (table([("y", &y)]), y.iter().sum::<f64>() / n);
    let post = sample_mvn(&fit(MEAN, &data)?, 40_000, 1)?;
    let (waic, psis) = (waic(&post, &data)?, psis(&post, &data)?);
    for (row, &y) in y.iter().enumerate() {
        // The variance of the row's log likelihood, whose root sets the Monte Carlo error.
        let penalty = (y - mean).powi(2) / n + 0.5 / n.powi(2);
        let within = 1.5 * Z * penalty.sqrt() / 200.0;
        near(waic.pointwise_penalty()[row], penalty, Z * 4.0 * penalty / 200.0);
        near(
            waic.pointwise_elpd()[row],
            ln_normal(y, mean, (1.0 + 1.0 / n).sqrt()) - penalty,
            within,
        );
        let left_out = ln_normal(y, (n * mean - y) / (n - 1.0), (n / (n - 1.0)).sqrt());
        near(psis.pointwise_elpd()[row], left_out, within);
    }
    assert!(psis.unreliable_rows().is_empty());

    let held_out = rethinking::waic(&post, &table([("y", &[mean + 1.0])]))?;
    let density = held_out.elpd().value + held_out.penalty().value;
    near(density, ln_normal(1.0, 0.0, (1.0 + 1.0 / n).sqrt()), Z * 0.19 / 200.0);
    Ok(())
}

#[test]
fn only_scores_of_the_same_outcome_are_compared() -> Result<()> {
    let y = each(30, |i| (1 + i % 4) as f64);
    let data = table([
        ("y", &y),
        ("log_y", &each(30, |i| y[i].ln())),
        ("x", &each(30, |i| (i % 4) as f64)),
    ]);
    let score = |text: &str, data: &Data| waic(&post(text, data)?, data);
    let plain = score(MEAN, &data)?;
    let against = |other| compare([("plain", &plain), ("other", &other)]);
    refused(
        against(score(&MEAN.replace('y', "log_y"), &data)?),
        InvalidValue,
        &["`log_y`", "row 1"],
    );
    refused(against(score(MEAN, &data.filter("y", |y| y < 4.0)?)?), Shape, &["30 rows"]);
    refused(against(score(MEAN, &data.sample_rows(30, 1)?)?), InvalidValue, &["same order"]);
    refused(against(score("y ~ dpois(r), r ~ dexp(1)", &data)?), ErrorKind::Model, &["discrete"]);
    refused(against(psis(&post(MEAN, &data)?, &data)?), Setting, &["criterion"]);
    assert_eq!(against(score("y ~ dlnorm(m, 1), m ~ dflat()", &data)?)?.entries().len(), 2);
    let sloped = against(score("y ~ dnorm(m + b * x, 1), c(m, b) ~ dflat()", &data)?)?;
    assert!(sloped.best().name() == "other" && sloped.best().weight() > 0.99);
    Ok(())
}

#[test]
fn with_several_outcomes_the_user_names_one() -> Result<()> {
    let data = line(20);
    let post = post("y ~ dnorm(b * x, 1), x ~ dnorm(m, 1), c(b, m) ~ dnorm(0, 5)", &data)?;
    refused(waic(&post, &data), Setting, &["`y`", "`x`", "`log_lik`"]);
    let (x, y) = (data.numbers("x")?[3], data.numbers("y")?[3]);
    near(
        log_lik(&post, "y", &data)?.matrix()?[[0, 3]],
        ln_normal(y, post.get("b")?[0] * x, 1.0),
        1e-12,
    );
    near(
        log_lik(&post, "x", &data)?.matrix()?[[0, 3]],
        ln_normal(x, post.get("m")?[0], 1.0),
        1e-12,
    );
    Ok(())
}
