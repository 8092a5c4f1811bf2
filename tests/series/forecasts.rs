//! Predictions and scores of series.

use rethinking::ndarray::Array1;
use rethinking::prelude::*;

use crate::common::*;

const AR: &str = "y ~ dnorm(m, 1), m <- b * lag(y, 1), b ~ dnorm(0, 1)";

fn each_draw(draws: &Draws, name: &str, value: impl Fn(f64) -> f64) -> Array1<f64> {
    draws.get(name).unwrap().mapv(value)
}

/// Holds `values` to being standard Normal.
#[track_caller]
fn assert_standard(values: Array1<f64>) {
    let error = (values.len() as f64).sqrt().recip();
    assert_near(values.mean().unwrap(), 0.0, Z * error);
    assert_near(values.var(1.0), 1.0, Z * error * 2f64.sqrt());
}

#[track_caller]
fn assert_same(found: Array1<f64>, expected: Array1<f64>) {
    found.iter().zip(expected).for_each(|(&found, expected)| assert_near(found, expected, 1e-10));
}

/// An exponential past 1 has the mean `1 + 1 / rate`, and the sd `1 / rate`.
#[test]
fn a_mean_with_no_formula_is_averaged_within_each_draw() {
    let y: Vec<f64> = normals(30, 2).iter().map(|z| 1.0 + z.abs()).collect();
    let data = table([("y", &y)]);
    let model = parse("y ~ dexp(b * lag(y, 1, 1)) T[1, ], b ~ dlnorm(0, 0.2)", &data);
    let draws = sample_mvn(&map(&model, &data).unwrap(), 50, 1).unwrap();
    let found = expected(&draws, "y", &Data::with_rows(1)).unwrap().row(0).unwrap();
    for (found, b) in found.into_iter().zip(draws.get("b").unwrap()) {
        let sd = 1.0 / (b * y[29]);
        assert_near(found, 1.0 + sd, Z * sd / 50.0);
    }
}

#[test]
fn each_draw_feeds_its_own_values_back() {
    let mut y = autoregression(80, 0.8, 1);
    y.push(6.0);
    let draws = post(AR, &table([("y", &y)]));
    let b = draws.get("b").unwrap();
    // The outcome's own column is ignored.
    let paths = sim(&draws, "y", &table([("y", &[50.0; 3])]), 1).unwrap();
    let row = |row| paths.row(row).unwrap();
    assert_standard(row(0) - 6.0 * &b);
    assert_standard(row(1) - row(0) * b);
    assert_standard((row(2) - row(0) * b * b) / b.mapv(|b| (1.0 + b * b).sqrt()));
    let again = sim(&draws, "y", &Data::with_rows(3), 1).unwrap();
    assert_eq!(again.matrix().unwrap(), paths.matrix().unwrap());
}

#[test]
fn a_recursion_carries_on_from_all_the_fitted_rows_of_its_series() {
    let y = autoregression(40, 0.5, 2);
    let g: Vec<f64> = (0..40).map(|t| f64::from(t % 2)).collect();
    let text =
        "y ~ dnorm(level, 1), level <- lag(w * y + (1 - w) * level, 1, 3, by = g), w ~ dbeta(9, 9)";
    let draws = post(text, &table([("g", &g), ("y", &y)]));
    let after = |w: f64, series: usize| {
        y[series..].iter().step_by(2).fold(3.0, |level, y| w * y + (1.0 - w) * level)
    };
    let further = table([("g", &[1.0, 7.0, 0.0, 1.0]), ("y", &[10.0, 0.0, 0.0, 0.0])]);
    let levels = link(&draws, "level", &further).unwrap();
    assert_same(levels.row(0).unwrap(), each_draw(&draws, "w", |w| after(w, 1)));
    assert_same(levels.row(1).unwrap(), each_draw(&draws, "w", |_| 3.0));
    assert_same(levels.row(2).unwrap(), each_draw(&draws, "w", |w| after(w, 0)));
    assert_same(
        levels.row(3).unwrap(),
        each_draw(&draws, "w", |w| w * 10.0 + (1.0 - w) * after(w, 1)),
    );
}

#[test]
fn the_fitted_rows_are_predicted_one_step_ahead() {
    let y = autoregression(30, 0.8, 3);
    let data = table([("y", &y)]);
    let draws = post(AR, &data);
    let b = draws.get("b").unwrap();
    let checks = sim(&draws, "y", &data, 1).unwrap();
    assert_same(checks.row(0).unwrap(), b.mapv(|_| y[0]));
    assert_standard(checks.row(20).unwrap() - y[19] * &b);
    assert!(
        link(&draws, "m", &data)
            .unwrap_err()
            .to_string()
            .contains("row 1: there is no earlier row for `lag(y, 1)`")
    );
    for first in [1, 15] {
        assert_same(
            link(&draws, "m", &table([("y", &y[first..])])).unwrap().row(0).unwrap(),
            y[first - 1] * &b,
        );
    }
    let fresh = Sim::new().new_series().prepare(&draws, "y", 1).unwrap().predict(&data).unwrap();
    assert_standard(fresh.row(20).unwrap() - fresh.row(19).unwrap() * b);
}

#[test]
fn outcomes_that_lag_each_other_are_simulated_together() {
    let (x, y) = (autoregression(30, 0.5, 4), autoregression(30, 0.5, 5));
    let text = "x ~ dnorm(a * lag(y), 1), y ~ dnorm(b * lag(x), 1), c(a, b) ~ dnorm(0.9, 0.01)";
    let draws = post(text, &table([("x", &x), ("y", &y)]));
    let [xs, ys] = ["x", "y"].map(|name| sim(&draws, name, &Data::with_rows(4), 1).unwrap());
    assert_standard(ys.row(3).unwrap() - xs.row(2).unwrap() * draws.get("b").unwrap());
}

#[test]
fn a_latent_series_walks_on_from_its_last_entry() {
    let y = autoregression(12, 1.0, 6);
    let year: Vec<f64> = (1..=12).map(f64::from).collect();
    let text = "y ~ dnorm(level, 1), level <- x[year], x[year] ~ dnorm(lag(x[year], 1), 0.5)";
    let draws = post(text, &table([("year", &year), ("y", &y)]));
    let levels = link(&draws, "level", &table([("year", &[4.0, 13.0, 13.0, 14.0])])).unwrap();
    let row = |row| levels.row(row).unwrap();
    assert_same(row(0), draws.get("x[4]").unwrap().to_owned());
    assert_standard((row(1) - draws.get("x[12]").unwrap()) / 0.5);
    assert_same(row(2), row(1));
    assert_standard((row(3) - row(1)) / 0.5);
}

#[test]
fn scores_are_one_step_ahead_or_refused() {
    let y = autoregression(40, 0.8, 7);
    let (data, past) = (table([("y", &y)]), table([("y", &y[..30])]));
    let draws = post(AR, &past);
    for refused in
        [waic(&draws, &past), psis(&draws, &past), Cv::folds(5).run(&parse(AR, &data), &data, 1)]
    {
        assert!(refused.unwrap_err().to_string().contains("`Cv::ahead`"));
    }

    // With a Normal prior on `b`, each prediction is Normal.
    let predictive = |fitted: usize, row: usize| {
        let precision = 1.0 + y[..fitted - 1].iter().map(|y| y * y).sum::<f64>();
        let b = y[..fitted].windows(2).map(|y| y[0] * y[1]).sum::<f64>() / precision;
        ln_normal(y[row], b * y[row - 1], (1.0 + y[row - 1].powi(2) / precision).sqrt())
    };
    let held_out = log_lik(&draws, "y", &table([("y", &y[30..])])).unwrap().held_out().unwrap();
    let cv =
        Cv::ahead(30, 4).method(|model, data, seed| sample_mvn(&map(model, data)?, 4000, seed));
    let ahead = cv.run(&parse(AR, &data), &data, 1).unwrap();
    assert_eq!(ahead.pointwise_elpd().len(), 10);
    for k in 0..10 {
        assert_near(held_out.pointwise_elpd()[k], predictive(30, 30 + k), 0.04);
        assert_near(ahead.pointwise_elpd()[k], predictive(30 + k / 4 * 4, 30 + k), 0.04);
    }
}

#[test]
fn scores_that_count_different_rows_are_not_compared() {
    let data = table([("x", &normals(30, 8)), ("y", &normals(30, 9))]);
    let score =
        |x| psis(&post(&format!("y ~ dnorm(b * {x}, 1), b ~ dnorm(0, 1)"), &data), &data).unwrap();
    let [now, lagged, filled] = ["x", "lag(x, 2)", "lag(x, 2, 0)"].map(score);
    assert!(
        compare([("now", &now), ("lagged", &lagged)]).unwrap_err().to_string().contains("row 1")
    );
    assert!(compare([("now", &now), ("filled", &filled)]).is_ok());
}

#[cfg(feature = "serde")]
#[test]
fn saved_draws_forecast_the_same() {
    let data = table([("y", &autoregression(20, 0.8, 10))])
        .with_column("g", ["a", "b"].repeat(10))
        .unwrap();
    let draws =
        post("y ~ dnorm(m, 1), m <- lag(b * y + m / 4, 1, 0, by = g), b ~ dnorm(0, 1)", &data);
    let loaded: Draws = serde_json::from_str(&serde_json::to_string(&draws).unwrap()).unwrap();
    let further = Data::from_columns([("g", ["b", "b", "a"])]).unwrap();
    let paths = |draws| sim(draws, "y", &further, 1).unwrap().matrix().unwrap();
    assert_eq!(paths(&loaded), paths(&draws));
}

#[cfg(feature = "plot")]
#[test]
fn a_series_is_drawn_as_a_fan_and_not_as_a_regression() {
    use rethinking::plot;
    let past = table([("t", &[1.0, 2.0, 3.0]), ("y", &[1.0, 0.5, 0.7])]);
    let draws = post(AR, &past);
    let fan = |times: &[f64]| plot::forecast(&draws, &past, &table([("t", times)]), "t", "y", 1);
    assert!(fan(&[4.0]).unwrap().to_svg().unwrap().contains("97% PI"));
    assert_eq!(fan(&[4.0, 5.0, 5.0]).unwrap_err().row(), Some(3));
    assert!(
        plot::regression(&draws, &past, "t", "y")
            .unwrap_err()
            .to_string()
            .contains("plot::forecast")
    );
}

#[test]
fn a_walk_along_the_rows_goes_on_with_them() {
    let data = table([("y", &autoregression(12, 1.0, 11))]);
    let draws = post("y ~ dnorm(level, 1), level <- x + 0, x ~ dnorm(lag(x, 1), 0.5)", &data);
    let levels = link(&draws, "level", &Data::with_rows(12)).unwrap();
    assert_standard((levels.row(0).unwrap() - draws.get("x[12]").unwrap()) / 0.5);
    assert_standard(levels.difference(11, 7).unwrap());
    assert_same(
        link(&draws, "level", &data).unwrap().row(2).unwrap(),
        draws.get("x[3]").unwrap().to_owned(),
    );
}

#[test]
fn a_forecast_reads_the_imputed_values() {
    let data =
        Data::from_columns([("y", [Some(0.5), Some(1.0), Some(0.3), None, Some(-0.4)])]).unwrap();
    let draws =
        post("y ~ dnorm(m, 1), m <- b * (lag(y, 1) + lag(y, 2)), b ~ dnorm(0.4, 0.1)", &data);
    let expected = (&draws.get("y_impute[1]").unwrap() - 0.4) * draws.get("b").unwrap();
    assert_same(link(&draws, "m", &Data::with_rows(1)).unwrap().row(0).unwrap(), expected);
}

#[test]
fn a_condition_may_read_a_lag() {
    let y = autoregression(30, 0.5, 12);
    let text = "y | lag(y, 1, 0) > 0 ~ dnorm(a, 1), y | lag(y, 1, 0) <= 0 ~ dnorm(-a, 1), a ~ dnorm(5, 1e-6)";
    let draws = post(text, &table([("y", &y)]));
    let sign = y[29].signum();
    assert_standard(sim(&draws, "y", &Data::with_rows(1), 1).unwrap().row(0).unwrap() - 5.0 * sign);
    let scores = log_lik(&draws, "y", &table([("y", &[-1.0, 0.5])])).unwrap().held_out().unwrap();
    assert_near(scores.pointwise_elpd()[1], ln_normal(0.5, -5.0, 1.0), 1e-4);
}

#[test]
fn a_mean_is_one_step_ahead_of_the_outcomes_in_further_rows() {
    let post = post(AR, &table([("y", &autoregression(20, 0.8, 1))]));
    let means = expected(&post, "y", &table([("y", &[50.0, -7.0])])).unwrap();
    assert_same(means.row(1).unwrap(), each_draw(&post, "b", |b| 50.0 * b));
}
