//! Scores and means of outcomes that have gaps, conditions or one joint density.

use std::f64::consts::TAU;

use rethinking::compare::{Criterion, Score, sensitivity};
use rethinking::prelude::*;

use crate::processes::{curve, ln_density};
use crate::*;

fn quadratic(model: &Model, data: &Data, seed: u64) -> rethinking::Result<Draws> {
    sample_mvn(&map(model, data)?, 20_000, seed)
}

#[test]
fn an_outcome_with_gaps_is_scored_on_its_other_rows() {
    let mut x = normals(20, 1);
    x[3] = f64::NAN;
    x[11] = f64::NAN;
    let data = table([("x", &x), ("y", &normals(20, 2))]);
    let model =
        parse("y ~ dnorm(a * x, 1e4), x ~ dnorm(m, 1), m ~ dflat(), a ~ dnorm(0, 1)", &data);
    let post = quadratic(&model, &data, 1).unwrap();
    let pointwise = log_lik(&post, "x", &data).unwrap();
    let score = pointwise.psis().unwrap();
    let cv = Cv::leave_one_out().outcome("x").method(quadratic).run(&model, &data, 1).unwrap();

    // Given the other 17, a value is Normal about their mean, with variance 1 + 1 / 17.
    let seen: Vec<usize> = (0..20).filter(|&row| !x[row].is_nan()).collect();
    let total: f64 = seen.iter().map(|&row| x[row]).sum();
    let variance = 18.0 / 17.0;
    for found in [&score, &cv] {
        for &row in &seen {
            let error = x[row] - (total - x[row]) / 17.0;
            let expected = -(error * error / variance + (TAU * variance).ln()) / 2.0;
            assert_near(found.pointwise_elpd()[row], expected, 0.03);
        }
        assert_eq!([3, 11].map(|row| found.pointwise_elpd()[row]), [0.0; 2]);
    }
    let matrix = pointwise.matrix().unwrap().select(rethinking::ndarray::Axis(1), &seen);
    let plain = Score::from_log_lik(Criterion::Waic, &matrix).unwrap().elpd();
    let waic = pointwise.waic().unwrap().elpd();
    assert_near(waic.value, plain.value, 1e-9);
    assert_near(waic.se, plain.se, 1e-9);
    assert_eq!(pointwise.loo_pit(1).unwrap().len(), 18);
    assert_eq!(score, score.clone());
    assert!(compare([("one", &score), ("other", &score)]).is_ok());
}

#[test]
fn sensitivity_scales_the_likelihood_with_a_value_summed_out() {
    let data = table([("y", &normals(30, 3))]);
    let of = |outcome: &str| {
        let model = parse(&format!("{outcome}, a ~ dnorm(0, 1)"), &data);
        let post = quadratic(&model, &data, 1).unwrap();
        sensitivity(&post, &data).unwrap().row("a").unwrap().likelihood()
    };
    let mixture = of("y ~ mixture(0.3, dnorm(a + 2, 1), dnorm(a, 1))");
    assert_near(of("y ~ dnorm(a + 2 * z, 1), z ~ dbern(0.3)"), mixture, 1e-5);
}

#[test]
fn an_only_line_gives_the_mean_in_rows_that_fail_its_condition() {
    let data = table([("cat", &[1.0, -9.0, 0.0, 1.0]), ("RC", &[0.0, 1.0, 0.0, 0.0])]);
    let post = sample("cat | RC == 0 ~ dbern(k), k ~ dbeta(2, 2)", &data);
    assert_mean(&post, "k", 4.0 / 7.0);
    for chance in [expected(&post, "cat", &data), probability(&post, "cat", 1, &data)] {
        let chance = chance.unwrap().mean().unwrap();
        chance
            .iter()
            .for_each(|&found| assert_near(found, post.get("k").unwrap().mean().unwrap(), 1e-12));
    }

    let text = "cat | RC == 0 ~ dbern(k), cat | RC == 2 ~ dbern(1 - k), k ~ dbeta(2, 2)";
    let post = sample(text, &data);
    for chance in [expected(&post, "cat", &data), probability(&post, "cat", 1, &data)] {
        let error = chance.unwrap().mean().unwrap_err();
        assert!(error.to_string().contains("exactly one of the outcome's conditions"), "{error}");
        assert_eq!(error.row(), Some(2));
    }
}

#[test]
fn a_joint_outcome_is_cross_validated_at_new_points() {
    let (x, y, data) = curve(12);
    let text = "y ~ multi_normal(m, K), K <- cov_GPL2(dist(x), 0.8, 0.5, 0.1), m ~ dnorm(0, 1)";
    let cv = Cv::folds(3).method(quadratic);
    let score = cv.run(&parse(text, &data), &data, 1).unwrap();
    // The prior of `m` adds 1 to every covariance.
    let joint = |rows: &[usize]| {
        let covariance = |i: usize, j: usize| {
            1.0 + 0.8 * (-0.5 * (x[rows[i]] - x[rows[j]]).powi(2)).exp() + 0.1 * f64::from(i == j)
        };
        ln_density(covariance, &each(rows.len(), |k| y[rows[k]]))
    };
    for fold in cv.held_out_rows(&data, 1).unwrap() {
        let kept: Vec<usize> = (0..12).filter(|row| !fold.contains(row)).collect();
        for row in fold {
            let expected = joint(&[&kept[..], &[row]].concat()) - joint(&kept);
            assert_near(score.pointwise_elpd()[row], expected, 0.02);
        }
    }
}

#[test]
fn flat_priors_have_no_sway_whatever_is_written_out_behind_them() {
    let mut x = normals(12, 1);
    x[3] = f64::NAN;
    let k = each(12, |i| (i % 5 % 3 + 1) as f64);
    let data =
        table([("x", &x), ("t", &each(12, |i| i as f64)), ("y", &normals(12, 2)), ("k", &k)]);
    for text in [
        "k ~ dcategorical(p), simplex[3]: p ~ dirichlet(c(1, 1, 1))",
        "y ~ dnorm(b * x, 1), x ~ dnorm(m, 1), c(b, m) ~ dunif(-9, 9)",
        "y ~ dnorm(f[i], 1), vector[12]: f ~ multi_normal(0, cov_GPL2(dist(t), e, 1, 0.01)), e ~ dunif(0, 5)",
    ] {
        let post =
            Nuts::new().draws(100).persist(false).run(&parse(text, &data), &data, 1).unwrap();
        for row in sensitivity(&post, &data).unwrap().rows() {
            assert_near(row.prior(), 0.0, 1e-5);
        }
    }
}

/// With `b` at 2 and `x` standard Normal, `y` has the variance 5 where `x` is unknown.
#[test]
fn a_held_out_row_is_averaged_over_its_gaps() {
    let y = [1.0, -2.0, 0.5, 3.0];
    let text = "y ~ dnorm(b * x, 1), x ~ dnorm(0, 1), b ~ dnorm(2, 1e-8)";
    for last in [1.0, f64::NAN] {
        let data = table([("x", &[0.3, f64::NAN, 0.1, last]), ("y", &y)]);
        let cv = Cv::leave_one_out().outcome("y").method(quadratic);
        let score = cv.run(&parse(text, &data), &data, 1).unwrap();
        assert_near(score.pointwise_elpd()[0], -0.08 - TAU.ln() / 2.0, 1e-6);
        assert_near(score.pointwise_elpd()[1], -0.4 - (5.0 * TAU).ln() / 2.0, Z * 0.01);
    }
}

#[test]
fn scores_of_other_rows_or_columns_are_not_compared() {
    let data = table([
        ("w", &normals(10, 1)),
        ("e", &normals(10, 2)),
        ("k", &each(10, |i| (i % 2) as f64)),
    ]);
    let score = |text: &str| {
        let model = parse(&format!("{text}, m ~ dnorm(0, 1e-8)"), &data);
        Cv::folds(2).method(quadratic).run(&model, &data, 1).unwrap()
    };
    let plain = score("w ~ dnorm(m, 1)");
    let joint = score("c(w, e) ~ multi_normal(c(m, m), diag_matrix(c(1, 1)))");
    let both = plain.elpd().value + score("e ~ dnorm(m, 1)").elpd().value;
    assert_near(joint.elpd().value, both, 1e-6);
    for (other, words) in
        [(joint, "same columns"), (score("w | k == 1 ~ dnorm(m, 1)"), "condition")]
    {
        let error = compare([("plain", &plain), ("other", &other)]).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn a_fact_about_groups_is_scored_and_simulated_once_for_each() {
    let soil = table([("g", &[1.0, 2.0]), ("u", &[0.5, -1.0])]);
    let data = table([("g", &[1.0, 1.0, 1.0, 2.0])]).with_groups("g", &soil).unwrap();
    let model = parse("u ~ dnorm(m, 1), m ~ dnorm(0, 1e-8)", &data);
    let post = quadratic(&model, &data, 1).unwrap();
    let score = log_lik(&post, "u", &data).unwrap().psis().unwrap();
    assert_near(score.pointwise_elpd().sum(), -(0.25 + 1.0) / 2.0 - TAU.ln(), 1e-6);

    let new = sim(&post, "u", &data, 1).unwrap().matrix().unwrap();
    assert_eq!(new.column(0), new.column(2));
    assert_ne!(new.column(0), new.column(3));
    let error = Cv::leave_one_out().method(quadratic).run(&model, &data, 1).unwrap_err();
    assert!(error.to_string().contains("hold those out whole"), "{error}");
}

#[test]
fn calibration_leaves_out_rows_of_no_weight_and_refuses_unequal_ones() {
    let chances = |w: [f64; 3]| {
        let data = table([("y", &[0.0, 9.0, 1.0]), ("w", &w)]);
        let model = parse("y ~ dnorm(m, 1), weights(y) <- w, m ~ dnorm(0, 1e-8)", &data);
        log_lik(&quadratic(&model, &data, 1)?, "y", &data)?.loo_pit(1)
    };
    let found = chances([1.0, 0.0, 1.0]).unwrap();
    assert_eq!(found.len(), 2);
    assert_near(found[1], 0.8413, 0.015);
    assert!(chances([1.0, 2.0, 1.0]).unwrap_err().to_string().contains("unequal weights"));
}

#[test]
fn a_definition_of_columns_is_scored_as_an_outcome() {
    let data = table([("u", &[1.0, 4.0]), ("v", &[0.5, 2.0])]);
    let model = parse("d <<- u - v, d ~ dnorm(m, 1), m ~ dnorm(0, 1e-8)", &data);
    let score = log_lik(&quadratic(&model, &data, 1).unwrap(), "d", &data).unwrap().psis().unwrap();
    assert_near(score.pointwise_elpd()[1], -2.0 - TAU.ln() / 2.0, 1e-6);
}

#[test]
fn the_top_of_an_interval_is_read_by_the_outcome_s_levels() {
    let data = table([("y", &[1.0, 0.0]), ("top", &[2.0, 1.0]), ("c", &[2.0, 2.0])]);
    let text = "y ~ dordlogit(m, c(-1, 1)), levels(y) <- c(0, 1, 2), censored(y, top) <- c
        m ~ dnorm(0, 1e-8)";
    let post = quadratic(&parse(text, &data), &data, 1).unwrap();
    let found = log_lik(&post, "y", &data).unwrap().matrix().unwrap();
    // Each interval lacks one end category, whose chance is the logistic of -1.
    let expected = -(1.0 + (-1f64).exp()).ln();
    (0..2).for_each(|row| assert_near(found[[0, row]], expected, 1e-6));
}

#[test]
fn an_uncut_tail_as_heavy_as_a_cauchy_s_has_no_mean() {
    let data = table([("y", &[0.5, 0.7])]);
    let mean = |dist: &str| {
        let model = parse(&format!("y ~ {dist}, m ~ dnorm(0, 1e-8)"), &data);
        expected(&quadratic(&model, &data, 1)?, "y", &data)?.mean()
    };
    for dist in ["dcauchy(m, 1) T[0, ]", "dstudent(1, m, 1) T[0, ]"] {
        assert!(mean(dist).unwrap_err().to_string().contains("no mean"), "{dist}");
    }
    assert_near(mean("dcauchy(m, 1) T[0, 1]").unwrap()[0], 4.0 * 2f64.ln() / TAU, 0.01);
}
