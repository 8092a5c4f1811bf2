//! WAIC, PSIS and the comparison of models, from matrices of log likelihoods.

mod reference;

use approx::{assert_abs_diff_eq, assert_relative_eq};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use reference::assert_matches;
use rethinking::ErrorKind;
use rethinking::compare::Criterion::{Psis, Waic};
use rethinking::compare::{Criterion, Score, compare};
use rethinking::data::Data;
use rethinking::ndarray::{Array2, Axis, array, stack};
use serde_json::Value;

fn score(criterion: Criterion, log_lik: &Array2<f64>) -> Score {
    Score::from_log_lik(criterion, log_lik).unwrap()
}

fn log_normal(value: f64, mean: f64, variance: f64) -> f64 {
    -0.5 * ((value - mean).powi(2) / variance + (std::f64::consts::TAU * variance).ln())
}

/// The log likelihood of `y ~ Normal(mu, 1)` at exact posterior draws, under a flat prior.
fn normal_model(y: &[f64], draws: usize) -> Array2<f64> {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let count = y.len() as f64;
    let centre = y.iter().sum::<f64>() / count;
    let mu: Vec<_> =
        (0..draws).map(|_| centre + rng.sample::<f64, _>(StandardNormal) / count.sqrt()).collect();
    Array2::from_shape_fn((draws, y.len()), |(draw, row)| log_normal(y[row], mu[draw], 1.0))
}

fn waves(rows: u32) -> Vec<f64> {
    (0..rows).map(|row| 1.5 * f64::from(row).sin()).collect()
}

#[test]
fn scores_match_loo() {
    assert_scores(reference::simulated("log-lik"));
}

#[test]
#[ignore = "needs ../shared/reference"]
fn shared_scores_match_loo() {
    assert_scores(reference::shared("log-lik"));
}

fn assert_scores((data, answers): (Data, Value)) {
    let k = |row: usize| answers["pareto_k"][row].as_f64().unwrap();
    let unreliable: Vec<usize> = (0..12).filter(|&row| k(row) > 2.0 / 3.0).collect();
    let warning = format!(
        "Pareto k is above 0.67 in {} of 12 rows (highest in row 12, at {:.2})",
        unreliable.len(),
        k(11)
    );
    let columns: Vec<_> = data.names().iter().map(|name| data.numbers(name).unwrap()).collect();
    let log_lik = stack(Axis(1), &columns).unwrap();
    for (criterion, keys) in
        [(Waic, ["waic", "elpd_waic", "p_waic"]), (Psis, ["looic", "elpd_loo", "p_loo"])]
    {
        let score = score(criterion, &log_lik);
        for (key, estimate) in
            keys.into_iter().zip([score.deviance(), score.elpd(), score.penalty()])
        {
            assert_matches(&answers, key, &[estimate.value, estimate.se]);
        }
        assert_matches(&answers, "pareto_k", &score.pareto_k().to_vec());
        assert_eq!(score.unreliable_rows(), unreliable);
        assert!(score.to_string().contains(&warning));
    }
    assert_matches(
        &answers,
        "pointwise_elpd_loo",
        &score(Psis, &log_lik).pointwise_elpd().to_vec(),
    );
}

#[test]
fn psis_agrees_with_exact_leave_one_out() {
    let (y, draws) = (waves(30), 20_000);
    let score = score(Psis, &normal_model(&y, draws));
    for (row, &value) in y.iter().enumerate() {
        let exact = log_normal(value, (y.iter().sum::<f64>() - value) / 29.0, 1.0 + 1.0 / 29.0);
        // The log likelihood of a row has an sd of at most 0.3 over the draws.
        assert_abs_diff_eq!(
            score.pointwise_elpd()[row],
            exact,
            epsilon = 5.0 * 0.3 / (draws as f64).sqrt()
        );
    }
    assert!(score.unreliable_rows().is_empty() && score.notes().is_empty());
}

#[test]
fn very_low_log_likelihoods_do_not_underflow() {
    let log_lik = normal_model(&waves(10), 1001);
    for criterion in [Waic, Psis] {
        let (plain, low) = (score(criterion, &log_lik), score(criterion, &(&log_lik - 1000.0)));
        assert_abs_diff_eq!(low.elpd().value, plain.elpd().value - 10_000.0, epsilon = 1e-9);
        assert_abs_diff_eq!(low.penalty().value, plain.penalty().value, epsilon = 1e-9);
    }
    // Likelihoods of 1 and exp(-2000) have mean 1/2, harmonic mean 2 exp(-2000), and logs of variance 2e6.
    let wide = array![[0.0], [-2000.0]];
    assert_relative_eq!(score(Waic, &wide).elpd().value, 0.5_f64.ln() - 2e6, max_relative = 1e-14);
    assert_relative_eq!(score(Psis, &wide).elpd().value, 2_f64.ln() - 2000.0, max_relative = 1e-14);
    assert_eq!(score(Psis, &wide).unreliable_rows(), [0]);
}

#[test]
fn a_constant_log_likelihood_has_no_penalty_and_no_warning() {
    for (criterion, draws) in [(Waic, 2), (Psis, 2), (Waic, 1000), (Psis, 1000)] {
        let score = score(criterion, &Array2::from_elem((draws, 1), -1000.1));
        assert_eq!(
            (score.elpd().value, score.elpd().se, score.penalty().value),
            (-1000.1, 0.0, 0.0)
        );
        assert!(score.unreliable_rows().is_empty());
    }
}

#[test]
fn layout_and_threads_do_not_change_a_score() {
    let log_lik = normal_model(&waves(300), 1003);
    let whole = score(Psis, &log_lik);
    let transposed = log_lik.t().as_standard_layout().into_owned().reversed_axes();
    assert_eq!(score(Psis, &transposed), whole);
    for row in [0, 31, 32, 299] {
        let alone = Score::from_log_lik(Psis, log_lik.column(row).insert_axis(Axis(1))).unwrap();
        assert_eq!(alone.pointwise_elpd()[0], whole.pointwise_elpd()[row]);
    }
}

#[test]
fn bad_log_likelihoods_are_refused_by_row() {
    for bad in [f64::NAN, f64::NEG_INFINITY, f64::INFINITY, -1e300] {
        let mut log_lik = normal_model(&waves(300), 1000);
        (log_lik[[4, 70]], log_lik[[0, 250]]) = (bad, bad);
        let error = Score::from_log_lik(Waic, &log_lik).unwrap_err();
        assert_eq!((error.kind(), error.row()), (ErrorKind::InvalidValue, Some(71)));
        assert!(error.to_string().starts_with("row 71, draw 5"), "{error}");
    }
    for shape in [(1, 5), (100, 0)] {
        assert_eq!(
            Score::from_log_lik(Psis, &Array2::zeros(shape)).unwrap_err().kind(),
            ErrorKind::Shape
        );
    }
}

#[test]
fn any_spread_and_any_ties_give_a_finite_score() {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(2);
    for _ in 0..3000 {
        let scale = [1e-300, 1e-12, 1e-7, 1.0, 30.0, 300.0, 3000.0, 1e100][rng.random_range(0..8)];
        let (levels, power) = (2_f64.powi(rng.random_range(0..20)), rng.random_range(1..4));
        let log_lik = Array2::from_shape_simple_fn((rng.random_range(2..400), 1), || {
            -scale * ((rng.sample::<f64, _>(StandardNormal) * levels).round() / levels).powi(power)
        });
        for criterion in [Waic, Psis] {
            let score = score(criterion, &log_lik);
            assert!(
                score.deviance().value.is_finite() && !score.pareto_k()[0].is_nan(),
                "{log_lik}"
            );
        }
    }
}

#[test]
fn a_comparison_ranks_and_weighs() {
    let model = |p: [f64; 2]| score(Waic, &Array2::from_shape_fn((100, 2), |(_, row)| p[row].ln()));
    let (worse, better, hopeless) = (model([0.5, 0.125]), model([0.5, 0.5]), model([1e-3, 1e-3]));
    let table = compare([("worse", &worse), ("hopeless", &hopeless), ("better", &better)]).unwrap();
    // The rows differ by 0 and 2 ln 4, so the sum and its standard error are both 2 ln 4.
    let entry = table.entry("worse").unwrap();
    assert_relative_eq!(entry.difference().value, 2.0 * 4_f64.ln(), max_relative = 1e-14);
    assert_relative_eq!(entry.difference().se, 2.0 * 4_f64.ln(), max_relative = 1e-14);
    assert_relative_eq!(entry.weight(), 0.0625 / (0.25 + 0.0625 + 1e-6), max_relative = 1e-14);
    let lines = [
        "           WAIC    se   diff  diff_se  penalty  weight",
        "better     2.77  0.00   0.00     0.00     0.00    0.80",
        "worse      5.55  2.77   2.77     2.77     0.00    0.20",
        "hopeless  27.63  0.00  24.86     0.00     0.00   <0.01",
    ];
    assert_eq!(table.to_string(), lines.join("\n"));
}

#[test]
fn a_comparison_carries_warnings() {
    let outlier = score(Psis, &normal_model(&[0.0, 0.1, 12.0], 4000));
    assert!(outlier.unreliable_rows().contains(&2));
    assert!(
        compare([("normal", &outlier)])
            .unwrap()
            .to_string()
            .contains("`normal`: Pareto k is above 0.70")
    );
}

#[test]
fn unlike_scores_are_refused() {
    let of = |criterion, rows| score(criterion, &Array2::zeros((10, rows)));
    let refusal =
        |name, other| compare([("a", &of(Waic, 3)), (name, &other)]).unwrap_err().to_string();
    assert!(refusal("b", of(Psis, 3)).starts_with("`a` is scored by WAIC and `b` by PSIS"));
    assert!(refusal("b", of(Waic, 4)).starts_with("`a` is scored on 3 rows and `b` on 4"));
    assert!(refusal("a", of(Waic, 3)).starts_with("two scores are named `a`"));
    assert_eq!(compare(Vec::<(&str, &Score)>::new()).unwrap_err().kind(), ErrorKind::Shape);
}

/// The answers are from `loo(log_lik, r_eff = relative_eff(..))` in R's loo 2.9.0. With `r_eff = 1`
/// it flags no row.
#[test]
fn psis_of_slow_chains_matches_loo() {
    // Park and Miller's generator, which R can repeat exactly.
    let mut state = 1_u64;
    let mut uniform = || {
        state = state * 16_807 % 2_147_483_647;
        state as f64 / 2_147_483_647.0
    };
    let mut mu = 0.0;
    let step = |_| {
        mu = 0.95 * mu + 0.25 * (uniform() + uniform() + uniform() - 1.5);
        mu
    };
    let chains: Vec<f64> = (0..8000).map(step).collect();
    let y = [0.0, 1.0, -2.5, 4.0, 7.0];
    let log_lik = Array2::from_shape_fn((8000, 5), |(k, row)| log_normal(y[row], chains[k], 1.0));
    let score = Score::from_chains(Psis, &log_lik, 4).unwrap();
    let k = [0.118_079_441, 0.121_124_225, 0.470_874_104, 0.581_868_626, 1.067_033_826];
    let elpd = [-1.005_129_875, -1.609_047_194, -4.692_036_949, -10.421_845_808, -29.381_180_084];
    for row in 0..5 {
        assert_abs_diff_eq!(score.pareto_k()[row], k[row], epsilon = 1e-7);
        assert_abs_diff_eq!(score.pointwise_elpd()[row], elpd[row], epsilon = 1e-7);
    }
    assert_eq!(score.unreliable_rows(), [4]);
    assert_eq!(Score::from_chains(Psis, &log_lik, 3).unwrap_err().kind(), ErrorKind::Shape);
}

/// The answers are from `stacking_weights` in R's loo 2.9.0, whose search stops at about 1e-5.
#[test]
fn stacking_weights_match_loo() {
    let y = |row: usize| 2.0 * (row as f64).sin() + (7.0 * row as f64).cos().powi(3);
    let model = |mean: f64, sd: f64| {
        let density = |(_, row): (usize, usize)| log_normal(y(row + 1), mean, sd * sd);
        score(Criterion::HeldOut, &Array2::from_shape_fn((2, 60), density))
    };
    let models = [model(-1.0, 1.0), model(1.5, 0.8), model(0.0, 1.2), model(6.0, 1.0)];
    let names = ["left", "right", "middle", "far"];
    let table = compare(names.into_iter().zip(&models)).unwrap().stacked();
    for (name, weight) in names.into_iter().zip([0.569_673, 0.430_327, 0.0, 0.0]) {
        assert_abs_diff_eq!(table.entry(name).unwrap().weight(), weight, epsilon = 1e-5);
    }
    assert!(table.best().name() == "middle" && table.to_string().contains("stacking"));

    let twins = compare([("a", &models[0]), ("b", &models[0]), ("c", &models[1])]).unwrap();
    assert_abs_diff_eq!(
        twins.stacked().entry("b").unwrap().weight(),
        0.569_673 / 2.0,
        epsilon = 1e-4
    );
}
