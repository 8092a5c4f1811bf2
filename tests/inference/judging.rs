//! Held-out scores, cross-validation, ensembles, sensitivity and calibration.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex};

use rethinking::ErrorKind::{Cancelled, InvalidValue, Setting, UnseenLabel};
use rethinking::compare::{Criterion, Diagnosis, Score, coeftab, ensemble, sensitivity};
use rethinking::ndarray::Array2;
use rethinking::prelude::*;
use rethinking::{Result, WarningKind, with_threads};

use crate::common::*;

const MEAN: &str = "y ~ dnorm(m, 1), m ~ dflat()";

/// Exact where the posterior is Gaussian.
fn quadratic(cv: Cv) -> Cv {
    cv.method(|model, data, seed| sample_mvn(&map(model, data)?, 10_000, seed))
}

/// The log density of `y` given `others`, under `MEAN`.
fn predictive(y: f64, others: &[f64]) -> f64 {
    let n = others.len() as f64;
    ln_normal(y, others.iter().sum::<f64>() / n, (1.0 + 1.0 / n).sqrt())
}

#[test]
fn held_out_rows_score_their_predictive_density() -> Result<()> {
    let train = normals(30, 1);
    let post = post(MEAN, &table([("y", &train)]))?;
    let score = log_lik(&post, "y", &table([("y", &[0.5, -1.5])]))?.held_out()?;
    for (got, y) in score.pointwise_elpd().iter().zip([0.5, -1.5]) {
        near(*got, predictive(y, &train), Z * 0.3 / 100.0);
    }
    assert!(score.notes().is_empty() && !score.to_string().contains("penalty"));

    // Half of the draws rule the row out, and the density is the integral of 1 / (2 b) from 2 to 3.
    let data = table([("y", &[2.0])]);
    let prior = sample_prior(&parse("y ~ dunif(0, b), b ~ dunif(1, 3)", &data), &data, 40_000, 1)?;
    near(
        log_lik(&prior, "y", &data)?.held_out()?.elpd().value,
        (1.5f64.ln() / 2.0).ln(),
        Z / 190.0,
    );
    Ok(())
}

#[test]
fn a_new_group_is_scored_by_the_population() -> Result<()> {
    let data = table([("g", &[1.0]), ("arm", &[1.0]), ("y", &[0.0])]);
    let text = "y ~ dnorm(a[g] + b[arm], 1), a[g] ~ dnorm(3, s), s ~ dnorm(2, 1e-9)
        b[arm] ~ dnorm(0, 1e-9)";
    let draws = sample_prior(&parse(text, &data), &data, 40_000, 1)?;
    let new = table([("g", &[7.0]), ("arm", &[1.0]), ("y", &[4.0])]);
    let score = log_lik(&draws, "y", &new)?.held_out()?;
    near(score.elpd().value, ln_normal(4.0, 3.0, 5f64.sqrt()), Z / 200.0);
    refused(psis(&draws, &new), UnseenLabel, &["`g`", "held_out"]);
    let error =
        refused(log_lik(&draws, "y", &new.with_column("arm", [2])?), UnseenLabel, &["`arm`"]);
    assert!(!error.to_string().contains("new_groups"), "{error}");
    Ok(())
}

#[test]
fn each_fold_is_scored_by_the_rest() -> Result<()> {
    let y = normals(20, 1);
    let data = table([("y", &y), ("g", &each(20, |i| (i % 5) as f64))]);
    let model = parse(MEAN, &data);
    for (cv, folds) in [
        (Cv::folds(3), 3),
        (Cv::leave_one_out(), 20),
        (Cv::folds(2).by("g"), 2),
        (Cv::leave_one_out().by("g"), 5),
    ] {
        let score = quadratic(cv.clone()).run(&model, &data, 1)?;
        let rows = cv.held_out_rows(&data, 1)?;
        assert_eq!((rows.len(), rows.concat().len()), (folds, 20));
        for fold in rows {
            let rest: Vec<f64> = (0..20).filter(|i| !fold.contains(i)).map(|i| y[i]).collect();
            for i in fold {
                near(score.pointwise_elpd()[i], predictive(y[i], &rest), Z / 100.0);
            }
        }
    }
    let by_group = Cv::folds(2).by("g");
    assert!(by_group.held_out_rows(&data, 1)?.iter().all(|rows| rows.len() % 4 == 0));
    let run = |cv: Cv| quadratic(cv).run(&model, &data, 1);
    assert!(with_threads(1, || run(Cv::folds(4)))? == with_threads(2, || run(Cv::folds(4)))?);
    let (rows, groups) = (run(Cv::folds(2))?, run(by_group)?);
    refused(compare([("rows", &rows), ("groups", &groups)]), Setting, &["whole groups of `g`"]);
    refused(run(Cv::folds(6).by("g")), Setting, &["6 folds of 5 groups"]);
    refused(run(Cv::folds(1)), Setting, &["at least 2"]);
    Ok(())
}

#[test]
fn centring_knots_and_groups_are_learned_in_each_fold() -> Result<()> {
    let data = table([("x", &[0.0, 1.0, 5.0]), ("y", &[0.0, 2.0, 9.0])]);
    let last_row = |text: &str| {
        let score = quadratic(Cv::leave_one_out()).run(&parse(text, &data), &data, 1)?;
        Ok::<_, rethinking::Error>(score.pointwise_elpd()[2])
    };
    // Without the last row, `x` has the mean 0.5.
    let centred = last_row("y ~ dnorm(b * center(x), 1), b ~ dnorm(2, 1e-9)")?;
    near(centred, ln_normal(9.0, 9.0, 1.0), 1e-6);
    // A line through the first two rows gives -4 y1 + 5 y2 at the last, which is past its knots.
    let spline = last_row("y ~ dnorm(bs(x, knots = 2, degree = 1) %*% w, 1), w ~ dflat()")?;
    near(spline, ln_normal(9.0, 10.0, 42f64.sqrt()), Z * 2.0 / 100.0);
    let unseen = last_row("y ~ dnorm(a[x], 1), a[x] ~ dnorm(8, 1)")?;
    near(unseen, ln_normal(9.0, 8.0, 2f64.sqrt()), Z / 100.0);
    Ok(())
}

#[test]
fn cross_validation_reports_progress_warnings_and_faults() -> Result<()> {
    let data = table([("y", &normals(8, 1))]);
    let model = parse(MEAN, &data);
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let short =
        Cv::folds(4).method(|model, data, seed| Nuts::new().draws(10).run(model, data, seed));
    let counted = short.clone().progress(move |progress| {
        log.lock().unwrap().push((progress.done, progress.total));
        ControlFlow::Continue(())
    });
    let score = counted.run(&model, &data, 1)?;
    seen.lock().unwrap().sort_unstable();
    assert_eq!(*seen.lock().unwrap(), [0, 1, 2, 3, 4].map(|done| (done, 4)));
    assert_eq!(score.typed_warnings()[0].kind(), WarningKind::NotConverged);
    assert!(score.notes()[0].starts_with("In 4 of 4 refits"), "{score}");
    refused(short.progress(|_| ControlFlow::Break(())).run(&model, &data, 1), Cancelled, &[]);

    let counts = table([("y", &[1.0, 2.0, 0.0, 1.5])]);
    let poisson = parse("y ~ dpois(r), r ~ dexp(1)", &counts);
    refused(Cv::leave_one_out().run(&poisson, &counts, 1), InvalidValue, &["row 4", "1.5"]);
    Ok(())
}

#[test]
fn rows_with_a_high_pareto_k_are_refitted_exactly() -> Result<()> {
    let y = [0.1, -0.4, 0.3, 0.0, 0.2, -0.1, 0.5, -0.3, -0.3, 9.0];
    let data = table([("y", &y)]);
    let model = parse(MEAN, &data);
    let score = psis(&sample_mvn(&map(&model, &data)?, 1000, 1)?, &data)?;
    assert_eq!(score.unreliable_rows(), [9]);
    let many = Cv::leave_one_out()
        .method(|model, data, seed| sample_mvn(&map(model, data)?, 1_000_000, seed));
    let exact = many.refit(&score, &model, &data, 1)?;
    // The likelihood of the outlier has a coefficient of variation of about 27.
    near(exact.pointwise_elpd()[9], predictive(9.0, &y[..9]), Z * 27.0 / 1000.0);
    assert_eq!(exact.pointwise_elpd()[0], score.pointwise_elpd()[0]);
    assert!(exact.unreliable_rows().is_empty() && exact.notes().is_empty());
    refused(many.refit(&score, &model, &table([("y", &[0.0; 10])]), 1), InvalidValue, &["`y`"]);
    refused(Cv::folds(2).refit(&score, &model, &data, 1), Setting, &["leave_one_out"]);
    Ok(())
}

#[test]
fn psis_of_chains_allows_for_their_efficiency() -> Result<()> {
    let data = table([("y", &[0.1, -0.4, 0.3, 0.0, 4.0])]);
    let post = metropolis(&parse(MEAN, &data), &data, 1)?;
    let pointwise = log_lik(&post, "y", &data)?;
    let by_chains = Score::from_chains(Criterion::Psis, &pointwise.matrix()?, 4)?;
    assert_eq!(pointwise.psis()?.pareto_k(), by_chains.pareto_k());
    assert_ne!(by_chains, Score::from_log_lik(Criterion::Psis, &pointwise.matrix()?)?);
    Ok(())
}

#[test]
fn an_ensemble_takes_each_model_s_share_of_the_draws() -> Result<()> {
    let score = |p: f64| Score::from_log_lik(Criterion::Waic, &Array2::from_elem((100, 1), p.ln()));
    let weights = compare([("low", &score(0.2)?), ("high", &score(0.6)?)])?;
    let rows = table([("x", &[1.0, 2.0]), ("y", &[0.0, 0.0])]);
    let predict = |slope: f64, draws: usize| {
        let model = parse(&format!("y ~ dnorm(b * x, 1), b ~ dnorm({slope}, 1e-12)"), &rows);
        expected(&sample_prior(&model, &rows, draws, 1)?, "y", &rows)
    };
    let (low, high) = (predict(1.0, 400)?, predict(5.0, 1000)?);
    let mixed = ensemble(&weights, [("low", &low), ("high", &high)])?;
    assert_eq!(mixed.draws(), 400);
    near(mixed.mean()?[1], 2.0 * (0.25 + 0.75 * 5.0), 1e-9);
    assert!(mixed.total()?.iter().all(|total| [3.0, 15.0].contains(&total.round())));
    refused(ensemble(&weights, [("low", &low)]), Setting, &["`high` has 0"]);
    Ok(())
}

#[test]
fn a_coeftab_leaves_a_gap_where_a_model_lacks_a_parameter() -> Result<()> {
    let data = table([("x", &[-1.0, -1.0, 1.0, 1.0]), ("y", &[0.0, 2.0, 4.0, 6.0])]);
    let flat = precis(&fit(MEAN, &data)?, 0.89)?;
    let sloped = precis(&fit("y ~ dnorm(m + b * x, 1), c(m, b) ~ dflat()", &data)?, 0.89)?;
    let lines = [
        "   flat    sd  sloped    sd",
        "m  3.00  0.50    3.00  0.50",
        "b                2.00  0.50",
    ];
    assert_eq!(coeftab([("flat", &flat), ("sloped", &sloped)])?.to_string(), lines.join("\n"));
    Ok(())
}

#[test]
fn sensitivity_tells_a_conflict_from_a_weak_likelihood() -> Result<()> {
    let data = table([("y", &[9.1, 10.2, 9.7, 10.6])]);
    for (lines, diagnosis) in [
        ("y ~ dnorm(m, 1), m ~ dnorm(0, 1)", Some(Diagnosis::Conflict)),
        ("y ~ dnorm(m, 100), m ~ dnorm(0, 1)", Some(Diagnosis::WeakLikelihood)),
        ("y ~ dnorm(m, 1), m ~ dnorm(0, 100)", None),
        (MEAN, None),
    ] {
        let report = sensitivity(&post(lines, &data)?, &data)?;
        assert_eq!(report.row("m")?.diagnosis(), diagnosis, "{lines}\n{report}");
        assert_eq!(report.typed_warnings().len(), usize::from(diagnosis.is_some()), "{report}");
    }
    Ok(())
}

#[test]
fn the_priors_of_pooled_effects_are_not_scaled() -> Result<()> {
    let data = line(20);
    for effects in ["mu <- a[g], a[g] ~ dnorm(0, s)", "mu <- z[g] * s, z[g] ~ dnorm(0, 1)"] {
        let model = parse(&format!("y ~ dnorm(mu, 1), s ~ dunif(1, 2), {effects}"), &data);
        let report = sensitivity(&sample_prior(&model, &data, 1000, 1)?, &data)?;
        assert!(report.rows().iter().all(|row| row.prior() < 1e-6), "{report}");
    }
    Ok(())
}

#[test]
fn the_leave_one_out_transform_is_the_predictive_cdf() -> Result<()> {
    let y = [0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0];
    let data = table([("y", &y)]);
    let post =
        sample_grid(&grid(&parse("y ~ dbern(p), p ~ dbeta(4, 4)", &data), &data)?, 40_000, 1)?;
    // Without a 0, the chance of one is 5 / 15, and without a 1 it is 6 / 15.
    for (pit, y) in log_lik(&post, "y", &data)?.loo_pit(1)?.into_iter().zip(y) {
        assert!(if y == 0.0 { pit < 5.0 / 15.0 + 0.02 } else { pit > 6.0 / 15.0 - 0.02 });
    }
    // The others have the mean 0, and predict the last with an sd of sqrt(1.25).
    let data = table([("y", &[-1.0, 1.0, -0.5, 0.5, 1.25f64.sqrt()])]);
    let post = sample_mvn(&fit(MEAN, &data)?, 40_000, 1)?;
    near(log_lik(&post, "y", &data)?.loo_pit(1)?[4], 0.841_345, Z * 0.5 / 200.0);
    Ok(())
}
