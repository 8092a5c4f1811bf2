//! Which rows of a table are the fitted ones.

use rethinking::prelude::*;

use crate::common::*;

const AR: &str = "y ~ dnorm(m, 1), m <- b * lag(y, 1, 0), b ~ dnorm(0, 1)";

fn pick(values: &[f64], rows: &[usize]) -> Vec<f64> {
    rows.iter().map(|&row| values[row]).collect()
}

/// Holds `m` in each row of `table` to `b` times the outcome that should come `before` it.
#[track_caller]
fn assert_lags(draws: &Draws, table: &Data, before: &[f64]) {
    let b = draws.get("b").unwrap().mean().unwrap();
    let found = link(draws, "m", table).unwrap().mean().unwrap();
    assert_eq!(found.len(), before.len());
    found.iter().zip(before).for_each(|(&found, y)| assert_near(found, b * y, 1e-10));
}

#[track_caller]
fn assert_in_doubt(draws: &Draws, table: &Data, words: &str) {
    let errors = [
        link(draws, "m", table).unwrap_err(),
        sim(draws, "y", table, 1).unwrap_err(),
        log_lik(draws, "y", table).unwrap().matrix().unwrap_err(),
    ];
    errors.iter().for_each(|error| assert!(error.to_string().contains(words), "{error}"));
}

#[test]
fn fitted_rows_keep_their_place_in_any_order() {
    let y = autoregression(30, 0.8, 1);
    let draws = post(AR, &table([("y", &y)]));
    let reversed: Vec<usize> = (1..30).rev().collect();
    for rows in [&[7][..], &[3, 20, 9], &[1, 2, 3], &reversed] {
        let before: Vec<f64> = rows.iter().map(|row| y[row - 1]).collect();
        assert_lags(&draws, &table([("y", &pick(&y, rows))]), &before);
    }
    assert_lags(&draws, &table([("y", &[y[4], y[29], 0.5, 0.25])]), &[y[3], y[28], y[29], 0.5]);

    assert_in_doubt(&draws, &table([("y", &[0.5, y[4]])]), "row 2 was fitted, but row 1 was not");
    assert_in_doubt(&draws, &table([("y", &[y[4], y[4]])]), "row 2 gives a fitted row again");
}

#[test]
fn scores_do_not_depend_on_the_order_of_the_fitted_rows() {
    let (x, y) = (normals(30, 2), normals(30, 3));
    let data = table([("x", &x), ("y", &y)]);
    let draws = post("y ~ dnorm(m, 1), m <- b * lag(x, 1), b ~ dnorm(0, 1)", &data);
    let rows: Vec<usize> = (0..30).map(|row| row * 7 % 30).collect();
    let shuffled = table([("x", &pick(&x, &rows)), ("y", &pick(&y, &rows))]);
    let [plain, found] = [&data, &shuffled].map(|data| psis(&draws, data).unwrap());
    assert_eq!(found.pointwise_elpd().to_vec(), pick(&plain.pointwise_elpd().to_vec(), &rows));

    assert_in_doubt(&draws, &table([("x", &y), ("y", &y)]), "other values of their predictors");
}

#[test]
fn counts_are_placed_by_another_column_or_are_in_doubt() {
    let y: Vec<f64> = normals(40, 4).iter().map(|z| (2.0 * z).abs().floor()).collect();
    let t: Vec<f64> = (0..40).map(f64::from).collect();
    let rows = |rows: &[usize]| table([("t", &pick(&t, rows)), ("y", &pick(&y, rows))]);
    let draws = post(AR, &rows(&Vec::from_iter(0..36)));
    assert_lags(&draws, &rows(&[20, 5, 11]), &pick(&y, &[19, 4, 10]));
    assert_lags(&draws, &rows(&[36, 37, 38]), &pick(&y, &[35, 36, 37]));

    let bare = table([("y", &pick(&y, &[20, 5]))]);
    assert_in_doubt(&draws, &bare, "as further rows might");
    let score = log_lik(&draws, "y", &bare).unwrap().held_out().unwrap();
    let chances = draws.get("b").unwrap().mapv(|b| ln_normal(y[5], b * y[20], 1.0).exp());
    assert_near(score.pointwise_elpd()[1], chances.mean().unwrap().ln(), 1e-10);
}

#[cfg(feature = "serde")]
#[test]
fn saved_draws_still_place_counts_by_the_columns_that_they_leave_out() {
    let y: Vec<f64> = normals(40, 4).iter().map(|z| (2.0 * z).abs().floor()).collect();
    let t: Vec<f64> = (0..40).map(|day| f64::from(20_240_100 + day)).collect();
    let rows = |rows: &[usize]| {
        let (t, y) = (pick(&t, rows), pick(&y, rows));
        table([("t", &t), ("site", &vec![7.0; rows.len()]), ("y", &y)])
    };
    let mut draws = post(AR, &rows(&Vec::from_iter(0..36)));
    for _ in 0..2 {
        let text = serde_json::to_string(&draws).unwrap();
        assert!(!text.contains("20240105"));
        draws = serde_json::from_str(&text).unwrap();
        assert_lags(&draws, &rows(&[20, 5, 11]), &pick(&y, &[19, 4, 10]));
        assert_lags(&draws, &rows(&[36, 37, 38]), &pick(&y, &[35, 36, 37]));
    }
    let some = table([("t", &[t[20], t[36]]), ("y", &[y[20], 99.0])]);
    assert_in_doubt(&draws, &some, "`t` and `site` together");
}

#[test]
fn a_row_that_equals_two_fitted_ones_is_in_doubt() {
    let mut y = autoregression(30, 0.8, 5);
    y[22] = y[2];
    let draws = post(AR, &table([("y", &y)]));
    y.reverse();
    assert_in_doubt(&draws, &table([("y", &y)]), "row 8 equals the fitted rows 3 and 23");
}

#[test]
fn cross_validation_carries_on_a_series_that_repeats() {
    let y: Vec<f64> = (0..20).map(|t| f64::from(t % 10 + 1)).collect();
    let data = table([("y", &y)]);
    let model = parse("y ~ dnorm(b * lag(y, 1, 0), 1), b ~ dnorm(0.5, 1e-9)", &data);
    let cv = Cv::ahead(10, 10).method(|model, data, seed| sample_mvn(&map(model, data)?, 50, seed));
    assert_near(
        cv.run(&model, &data, 1).unwrap().pointwise_elpd()[0],
        ln_normal(1.0, 5.0, 1.0),
        1e-5,
    );
}

#[test]
fn a_discrete_value_is_summed_out_beside_a_lag() {
    let y = autoregression(20, 0.5, 6);
    let data = table([("y", &y)]);
    let draws = post("y ~ dnorm(b * lag(y, 1) + z, 1), z ~ dbern(0.3), b ~ dnorm(0, 1)", &data);
    let b = draws.get("b").unwrap()[0];
    let given = |z: f64| ln_normal(y[9], b * y[8] + z, 1.0).exp();
    let found = log_lik(&draws, "y", &data).unwrap().matrix().unwrap();
    assert_near(found[[0, 9]], (0.7 * given(0.0) + 0.3 * given(1.0)).ln(), 1e-10);
    assert_near(found[[0, 0]], 0.0, 1e-12);
}
