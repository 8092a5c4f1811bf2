//! `link` and `sim`.

use rethinking::ErrorKind::{InvalidValue, Setting, Shape, UnknownName};
use rethinking::ndarray::Axis;
use rethinking::prelude::*;
use rethinking::{Result, with_threads};

use crate::common::*;

const LINE: &str = "y ~ dnorm(mu, 1), mu <- a + b * x, c(a, b) ~ dnorm(0, 10)";

#[track_caller]
fn assert_same(got: rethinking::ndarray::Array1<f64>, want: rethinking::ndarray::Array1<f64>) {
    assert_eq!(got.len(), want.len());
    got.iter().zip(want).for_each(|(&got, want)| near(got, want, 1e-11));
}

#[test]
fn every_summary_is_of_the_same_matrix() -> Result<()> {
    let post = post(LINE, &line(20))?;
    let (a, b, x) = (post.get("a")?, post.get("b")?, [-1.0, 0.5, 3.0]);
    let new = table([("x", &x)]);
    let mu = link(&post, "mu", &new)?;
    (0..3).for_each(|row| assert_same(mu.row(row).unwrap(), &a + &b * x[row]));
    for prediction in [mu, sim(&post, "y", &new, 1)?] {
        let all = prediction.matrix()?;
        assert_eq!(all.dim(), (10_000, 3));
        assert_same(prediction.mean()?, all.mean_axis(Axis(0)).unwrap());
        assert_same(prediction.sd()?, all.std_axis(Axis(0), 1.0));
        assert_same(prediction.total()?, all.sum_axis(Axis(1)));
        assert_same(prediction.difference(2, 0)?, &all.column(2) - &all.column(0));
        assert_same(prediction.weighted_total(&[-1.0, 0.0, 1.0])?, prediction.difference(2, 0)?);
        for (band, want) in [
            (prediction.pi(0.8)?, pi(all.column(1), 0.8)?),
            (prediction.hpdi(0.8)?, hpdi(all.column(1), 0.8)?),
        ] {
            assert_eq!((band.lower()[1], band.upper()[1]), (want.lower, want.upper));
        }
        refused(prediction.row(3), Shape, &["3 rows"]);
        refused(prediction.weighted_total(&[1.0]), Shape, &["1 weights"]);
    }
    Ok(())
}

#[test]
fn a_total_shares_its_parameters_and_not_its_noise() -> Result<()> {
    // The mean is Normal(2, 1 / 2), so 100 new rows total 200, with variance 100^2 / 4 + 100.
    let post = post("y ~ dnorm(m, 1), m ~ dflat()", &table([("y", &[1.0, 2.0, 2.0, 3.0])]))?;
    let simulated = sim(&post, "y", &Data::with_rows(100), 7)?;
    assert_moments(simulated.total()?.view(), 200.0, 2600f64.sqrt());
    assert_moments(simulated.difference(99, 0)?.view(), 0.0, 2f64.sqrt());
    Ok(())
}

#[test]
fn one_seed_gives_each_function_noise_of_its_own() -> Result<()> {
    let (data, one) = (table([("y", &[0.0])]), Data::with_rows(1));
    let model = parse("y ~ dnorm(m, 1), m ~ dnorm(0, 1)", &data);
    let fit = map(&model, &data)?;
    let mut noises = Vec::new();
    for seed in [0, 1] {
        let all = [
            sample_mvn(&fit, 4000, seed)?,
            sample_prior(&model, &data, 4000, seed)?,
            sample_grid(&grid(&model, &data)?, 4000, seed)?,
        ];
        for draws in &all {
            noises.push(draws.get("m")?.to_owned());
        }
        noises.push(sim(&all[0], "y", &one, seed)?.row(0)? - all[0].get("m")?);
    }
    for (k, noise) in noises.iter().enumerate() {
        for other in &noises[..k] {
            near(correlation(noise.view(), other.view()), 0.0, Z / 4000f64.sqrt());
        }
    }
    // Blocks of draws have streams of their own too.
    let mut values = noises[0].to_vec();
    values.sort_by(f64::total_cmp);
    assert!(values.is_sorted_by(|a, b| a < b));
    Ok(())
}

#[test]
fn large_jobs_do_not_depend_on_the_threads() -> Result<()> {
    let data = line(60);
    let job = || {
        let fit = fit(LINE, &data)?;
        let post = sample_mvn(&fit, 60_000, 1)?;
        let simulated = sim(&post, "y", &data, 1)?;
        let sums = (simulated.total()?, simulated.mean()?, waic(&post, &data)?);
        Ok((post.matrix(), sums, grid(fit.model(), &data)?.marginal("a")?))
    };
    assert!(with_threads(1, job)? == with_threads(2, job)?);
    Ok(())
}

#[test]
fn transforms_keep_their_fitted_values() -> Result<()> {
    // In the fitted data `x` has mean 3 and sd 2.
    let data = table([("x", &[1.0, 3.0, 5.0]), ("y", &[0.0, 1.0, 3.0])]);
    for (term, at_9) in [
        ("center(x)", 6.0),
        ("standardize(x)", 3.0),
        ("(x - mean(x)) / sd(x)", 3.0),
        ("center(x^2)", 81.0 - 35.0 / 3.0),
    ] {
        let post = post(&format!("y ~ dnorm(mu, 1), mu <- b * {term}, b ~ dnorm(0, 1)"), &data)?;
        assert_same(link(&post, "mu", &table([("x", &[9.0])]))?.row(0)?, &post.get("b")? * at_9);
    }
    let post =
        post("y ~ dnorm(mu, 1), mu <- bs(x, knots = 3, degree = 1) %*% w, w ~ dnorm(0, 1)", &data)?;
    assert_same(link(&post, "mu", &table([("x", &[3.0])]))?.row(0)?, post.get("w[2]")?.to_owned());
    refused(
        link(&post, "mu", &table([("x", &[3.0, 5.5])])),
        InvalidValue,
        &["`x`", "row 2", "5.5", "knots"],
    );
    Ok(())
}

#[test]
fn new_data_need_only_the_columns_that_the_target_uses() -> Result<()> {
    let data = line(20).with_column("w", each(20, |i| 1.0 + i as f64))?;
    let post = post("y ~ dnorm(mu, s * w), mu <- b * x, b ~ dnorm(0, 9), s ~ dexp(1)", &data)?;
    let (x, both) = (table([("x", &[1.0])]), table([("x", &[1.0]), ("w", &[1.0])]));
    assert_eq!(link(&post, "mu", &x)?.row(0)?, post.get("b")?);
    refused(sim(&post, "y", &x, 1), UnknownName, &["`w`"]);
    let stale = both.with_column("y", [None::<f64>])?;
    assert_eq!(sim(&post, "y", &stale, 1)?.row(0)?, sim(&post, "y", &both, 1)?.row(0)?);
    Ok(())
}

#[test]
fn a_column_that_is_only_summarised_is_not_needed_again() -> Result<()> {
    let data = table([("x", &[0.0, 1.0, 2.0]), ("z", &[4.0, 5.0, 6.0]), ("y", &[1.0, 3.0, 5.0])]);
    let post =
        post("y ~ dnorm(mu, sd(y)), mu <- mean(y) + b * x / mean(z), b ~ dnorm(0, 1)", &data)?;
    let new = table([("x", &[5.0])]);
    let mu = link(&post, "mu", &new)?.row(0)?;
    assert_same(mu.clone(), &post.get("b")? + 3.0);
    assert_moments((sim(&post, "y", &new, 1)?.row(0)? - &mu).view(), 0.0, 2.0);
    let held_out = log_lik(&post, "y", &new.with_column("y", [7.0])?)?.matrix()?;
    assert_same(held_out.column(0).to_owned(), mu.mapv(|mu| ln_normal(7.0, mu, 2.0)));
    Ok(())
}

#[test]
fn upstream_outcomes_are_simulated_unless_they_are_given() -> Result<()> {
    let data = table([("A", &[0.0])]);
    // The priors all but fix the slopes: M = 2 A + e, L = M + e and D = 3 M - L + A + e.
    let text =
        "D ~ dnorm(mu, 1), mu <- three * M - L + A, L ~ dnorm(one * M, 1), M ~ dnorm(two * A, 1)
        one ~ dnorm(1, 1e-9), two ~ dnorm(2, 1e-9), three ~ dnorm(3, 1e-9)";
    let named = table([("A", &[1.0]), ("M", &[10.0]), ("L", &[4.0]), ("D", &[99.0])]);
    let draws = sample_prior(&parse(text, &named), &data, 20_000, 1)?;
    let simulate = |sim: Sim, new: &Data| sim.prepare(&draws, "D", 1)?.predict(new)?.row(0);
    for new in [&named, &table([("A", &[1.0])])] {
        assert_moments(simulate(Sim::new(), new)?.view(), 5.0, 6f64.sqrt());
    }
    assert_moments(simulate(Sim::new().given("M"), &named)?.view(), 21.0, 2f64.sqrt());
    assert_moments(simulate(Sim::new().given("L"), &named)?.view(), 3.0, 10f64.sqrt());
    assert_moments(simulate(Sim::new().given("M").given("L"), &named)?.view(), 27.0, 1.0);
    near(link(&draws, "mu", &named)?.mean()?[0], 27.0, 1e-6);
    refused(simulate(Sim::new().given("M"), &data), UnknownName, &["`M`"]);
    refused(simulate(Sim::new().given("D"), &named), Setting, &["`D`"]);

    // With one seed, the outcomes of separate calls belong to the same simulated rows.
    let [m, l] = ["M", "L"].map(|name| sim(&draws, name, &named, 1).unwrap().row(0).unwrap());
    assert_moments((l - m).view(), 0.0, 1.0);
    Ok(())
}

#[test]
fn an_outcome_inside_its_own_size_is_read_there() -> Result<()> {
    let data = table([("W", &[6.0]), ("L", &[3.0])]);
    let post = sample_grid(
        &grid(&parse("W ~ dbinom(W + L, p), p ~ dunif(0, 1)", &data), &data)?,
        20_000,
        1,
    )?;
    // Beta-binomial with size 9 and shapes 7 and 4.
    let sd = (9.0 * 28.0 * 20.0 / (121.0 * 12.0f64)).sqrt();
    assert_moments(sim(&post, "W", &data, 1)?.row(0)?.view(), 63.0 / 11.0, sd);
    Ok(())
}

#[test]
fn a_draw_that_makes_an_argument_invalid_is_named_with_its_row() -> Result<()> {
    let data = table([("x", &[1.0])]);
    let text = "y ~ dnorm(0, s), s <- 3 + b * x, root <- sqrt(s), b ~ dnorm(0, 1)";
    let prior = sample_prior(&parse(text, &data), &data, 10_000, 1)?;
    let first = prior.get("b")?.iter().position(|b| 3.0 + 2.0 * b <= 0.0).unwrap();
    let (new, draw) =
        (table([("x", &[0.0, 2.0]), ("y", &[0.0, 0.0])]), format!("draw {}:", first + 1));
    refused(sim(&prior, "y", &new, 1)?.pi(0.9), InvalidValue, &["`y`", "row 2", &draw]);
    refused(link(&prior, "root", &new)?.mean(), InvalidValue, &["`root`", "row 2", &draw]);
    refused(waic(&prior, &new), InvalidValue, &["row 2", &draw]);
    Ok(())
}
