//! Gaussian processes, against plain Gaussian elimination.

use rethinking::ErrorKind;
use rethinking::ndarray::Array2;
use rethinking::prelude::*;

use crate::*;

const POINTS: usize = 15;

pub fn curve(points: usize) -> (Vec<f64>, Vec<f64>, Data) {
    let x = each(points, |i| 5.0 * i as f64 / points as f64);
    let noise = normals(points, 1);
    let y = each(points, |i| 1.0 + x[i].sin() + 0.3 * noise[i]);
    let data = table([("x", &x), ("y", &y)]);
    (x, y, data)
}

/// The solution of `matrix * x = rhs`, and the log determinant.
fn solve(matrix: impl Fn(usize, usize) -> f64, rhs: &[f64]) -> (Vec<f64>, f64) {
    let n = rhs.len();
    let mut a =
        Array2::from_shape_fn((n, n + 1), |(i, j)| if j < n { matrix(i, j) } else { rhs[i] });
    for (k, i) in (0..n).flat_map(|k| (0..n).filter(move |&i| i != k).map(move |i| (k, i))) {
        let step = &a.row(k) * (a[[i, k]] / a[[k, k]]);
        a.row_mut(i).zip_mut_with(&step, |x, step| *x -= step);
    }
    (each(n, |i| a[[i, n]] / a[[i, i]]), (0..n).map(|i| a[[i, i]].ln()).sum())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub fn ln_density(covariance: impl Fn(usize, usize) -> f64, residuals: &[f64]) -> f64 {
    let (weights, ln_det) = solve(covariance, residuals);
    -(dot(&weights, residuals) + ln_det + residuals.len() as f64 * std::f64::consts::TAU.ln()) / 2.0
}

type Correlation = fn(f64) -> f64;

#[test]
fn each_kernel_has_its_mode_where_the_plain_density_is_level() {
    // A factor is written out, found by plain loops, or found by faer.
    [11, 15, 30].into_iter().for_each(assert_level_modes);
}

fn assert_level_modes(points: usize) {
    let (x, y, data) = curve(points);
    let kernels: [(&str, Correlation); 4] = [
        ("cov_GPL1", |s| (-s).exp()),
        ("cov_Matern32", |s| (1.0 + 3f64.sqrt() * s) * (-(3f64.sqrt()) * s).exp()),
        ("cov_Matern52", |s| {
            (1.0 + 5f64.sqrt() * s + 5.0 * s * s / 3.0) * (-(5f64.sqrt()) * s).exp()
        }),
        ("cov_GPL2", |s| (-s * s).exp()),
    ];
    for (kernel, correlation) in kernels {
        let rate = if kernel == "cov_GPL2" { "r^2" } else { "r" };
        let plain = |[m, v, r]: [f64; 3]| {
            let entry = |i: usize, j: usize| {
                v * correlation(r * (x[i] - x[j]).abs()) + 0.1 * f64::from(i == j)
            };
            ln_density(entry, &each(points, |i| y[i] - m))
        };
        for outcome in ["multi_normal(m, K)", "multi_normal_cholesky(m, cholesky_decompose(K))"] {
            let text = format!(
                "y ~ {outcome}, K <- {kernel}(dist(x), v, {rate}, 0.1), m ~ dflat(), c(v, r) ~ dunif(0, 20)"
            );
            let fit = fit(&text, &data);
            let mode = ["m", "v", "r"].map(|name| fit.coef(name).unwrap());
            assert_near(fit.log_lik(), plain(mode), 1e-9);
            for k in 0..3 {
                let moved =
                    |by: f64| plain(std::array::from_fn(|j| mode[j] + by * f64::from(j == k)));
                assert_near((moved(1e-5) - moved(-1e-5)) / 2e-5, 0.0, 1e-4);
            }
        }
    }
}

#[test]
fn a_fixed_matrix_times_a_variance_is_generalised_least_squares() {
    let (x, y, data) = curve(POINTS);
    let entry = |i: usize, j: usize| (-(x[i] - x[j]).abs()).exp();
    let data = data
        .with_array("R", &Array2::from_shape_fn((POINTS, POINTS), |(i, j)| entry(i, j)))
        .unwrap();
    let fit = fit("y ~ multi_normal(m, R * v), c(m, v) ~ dflat()", &data);
    let ones = [1.0; POINTS];
    let weights = solve(entry, &ones).0;
    let mean = dot(&weights, &y) / dot(&weights, &ones);
    let residuals = each(POINTS, |i| y[i] - mean);
    assert_near(fit.coef("m").unwrap(), mean, 1e-7);
    assert_near(
        fit.coef("v").unwrap(),
        dot(&solve(entry, &residuals).0, &residuals) / POINTS as f64,
        1e-7,
    );

    // Each row is scored given all the others.
    let post = reloaded(&sample_mvn(&fit, 3, 1).unwrap());
    let [m, v] = ["m", "v"].map(|name| post.get(name).unwrap()[2]);
    let all = each(POINTS, |i| y[i] - m);
    let given = ln_density(|i, j| v * entry(i, j), &all)
        - ln_density(|i, j| v * entry(i + 1, j + 1), &all[1..]);
    assert_near(log_lik(&post, "y", &data).unwrap().matrix().unwrap()[[2, 0]], given, 1e-9);
    assert_eq!(sim(&post, "y", &data, 1).unwrap().matrix().unwrap().dim(), (3, POINTS));
    assert_eq!(sim(&post, "y", &Data::with_rows(2), 1).unwrap_err().kind(), ErrorKind::UnseenLabel);
}

#[test]
fn known_correlations_give_the_plain_density_whether_or_not_the_mean_is_linear() {
    let (x, y, data) = curve(POINTS);
    let entry = |i: usize, j: usize| (-(x[i] - x[j]).abs()).exp();
    let matrix = Array2::from_shape_fn((POINTS, POINTS), |(i, j)| entry(i, j));
    let data = data.with_array("R", &matrix).unwrap();
    let means: [(&str, Correlation); 2] =
        [("0.5 - 0.5 * (2 - b * x)", |x| 0.25 * x - 0.5), ("exp(b * x)", |x| (0.5 * x).exp())];
    for (mean, plain) in means {
        let text = format!("y ~ multi_normal({mean}, R * 3 * b), b ~ dunif(0, 1)");
        let density = rethinking::log_density(&Model::parse(&text, &data).unwrap(), &data).unwrap();
        let residuals = each(POINTS, |i| y[i] - plain(x[i]));
        let expected = ln_density(|i, j| 1.5 * entry(i, j), &residuals);
        assert_near(density.value(&[0.5]).unwrap(), expected, 1e-9);
    }
}

#[test]
fn new_points_are_conditioned_on_the_fitted_ones() {
    let (x, y, data) = curve(POINTS);
    let kernel = |a: f64, b: f64| (-0.5 * (a - b).powi(2)).exp();
    let covariance = |i: usize, j: usize| kernel(x[i], x[j]) + 0.09 * f64::from(i == j);
    let at = [1.1, 1.1001, 6.0];
    let new = table([("x", &at)]);
    let latent = "y ~ dnorm(f, 0.3), f[i] ~ multi_normal(m, cov_GPL2(dist(x), 1, 0.5, 1e-10))
                  m ~ dnorm(1, 1e-4), curve <- f";
    let observed = "y ~ multi_normal(m, cov_GPL2(dist(x), 1, 0.5, 0.09)), m ~ dnorm(1, 1e-4)";
    for text in [latent, observed] {
        let post = reloaded(&sample(text, &data));
        let simulated = sim(&post, "y", &new, 1).unwrap();
        for (k, &point) in at.iter().enumerate() {
            let across = each(POINTS, |i| kernel(point, x[i]));
            let weights = solve(covariance, &across).0;
            let mean = 1.0 + dot(&weights, &each(POINTS, |i| y[i] - 1.0));
            let sd = (1.09 - dot(&weights, &across)).sqrt();
            assert_near(simulated.mean().unwrap()[k], mean, Z * sd / 1000f64.sqrt());
            assert_near(simulated.sd().unwrap()[k], sd, Z * sd / 1000f64.sqrt());
        }
        if text == latent {
            // One draw is one smooth curve.
            let curves = link(&post, "curve", &new).unwrap().matrix().unwrap();
            assert!(curves.rows().into_iter().all(|curve| (curve[0] - curve[1]).abs() < 0.01));
        }
    }
    let prior = sample_prior(&parse(observed, &data), &data, 4000, 1).unwrap();
    assert_near(sim(&prior, "y", &new, 1).unwrap().sd().unwrap()[0], 1.09f64.sqrt(), 0.06);
}

#[test]
fn a_nearly_singular_latent_process_has_the_posterior_of_its_marginal() {
    [POINTS, 30].into_iter().for_each(assert_like_marginal);
}

fn assert_like_marginal(points: usize) {
    let (.., data) = curve(points);
    let priors = "m ~ dnorm(0, 2), v ~ dlnorm(0, 0.5), r ~ dlnorm(-1, 0.5)";
    let latent = "y ~ dnorm(f, 0.3), f[i] ~ multi_normal(m, cov_GPL2(dist(x), v, r, 1e-10))";
    let latent = format!("{latent}, {priors}");
    let marginal = format!("y ~ multi_normal(m, cov_GPL2(dist(x), v, r, 0.09)), {priors}");
    let modes = [fit(&latent, &data), fit(&marginal, &data)];
    for name in ["m", "v", "r"] {
        let sd = modes[1].sd(name).unwrap();
        assert_near(modes[0].coef(name).unwrap(), modes[1].coef(name).unwrap(), 0.01 * sd);
        assert_near(modes[0].sd(name).unwrap(), sd, 0.02 * sd);
    }
    if points > POINTS {
        // Sampling so many takes half a minute.
        return;
    }
    let latent = sample(&latent, &data);
    let marginal = Nuts::new().draws(5000).run(&parse(&marginal, &data), &data, 1).unwrap();
    for name in ["m", "v", "r"] {
        assert_mean(&latent, name, marginal.get(name).unwrap().mean().unwrap());
    }
}

#[test]
fn a_process_over_groups_predicts_for_a_new_group_by_its_place() {
    let data = table([
        ("y", &[2.0, 2.0, -2.0, -2.0]),
        ("site", &[1.0, 1.0, 2.0, 2.0]),
        ("x", &[0.0, 0.0, 9.0, 9.0]),
    ]);
    let text =
        "y ~ dnorm(mu, 0.1), mu <- k[site], k[site] ~ multi_normal(0, cov_GPL1(dist(x), 4, 1, 0))";
    let post = reloaded(&sample(text, &data));
    let new = table([("site", &[2.0, 3.0]), ("x", &[9.0, 0.5])]);
    let means = link(&post, "mu", &new).unwrap().mean().unwrap();
    assert_near(means[0], -2.0, 0.02);
    assert_near(means[1], 2.0 * (-0.5f64).exp(), Z * 1.6 / 4000f64.sqrt());
}

#[test]
fn an_outcome_that_is_a_process_has_its_conditional_means_and_quantiles() {
    let (x, y, data) = curve(POINTS);
    let text = "y ~ multi_normal(m, cov_GPL2(dist(x), 1, 1, 0.1)), m ~ dnorm(3, 1e-8)";
    let post = sample_mvn(&fit(text, &data), 4000, 1).unwrap();
    let kernel = |a: f64, b: f64| (-(a - b).powi(2)).exp();
    let covariance = |i: usize, j: usize| kernel(x[i], x[j]) + 0.1 * f64::from(i == j);
    let (weights, _) = solve(covariance, &each(POINTS, |i| y[i] - 3.0));
    let across = each(POINTS, |i| kernel(2.5, x[i]));
    let sd = (1.0 - dot(&across, &solve(covariance, &across).0)).sqrt();
    let curve = expected(&post, "y", &table([("x", &[2.5])])).unwrap().row(0).unwrap();
    assert_near(curve.mean().unwrap(), 3.0 + dot(&across, &weights), Z * sd / 4000f64.sqrt());
    assert_near(curve.std(1.0), sd, Z * sd / 8000f64.sqrt());

    // A row's standard score given the others is its weight over the root of its precision.
    let chances = log_lik(&post, "y", &data).unwrap().loo_pit(1).unwrap();
    for row in 0..POINTS {
        let precision = solve(covariance, &each(POINTS, |i| f64::from(i == row))).0[row];
        let score = weights[row] / precision.sqrt();
        assert_near(chances[row], libm::erfc(-score / 2f64.sqrt()) / 2.0, 1e-6);
    }

    let error = Effect::between("x", 1, 2).run(&post, "y", &data).unwrap_err();
    assert!(error.to_string().contains("`difference`"), "{error}");
}

#[test]
fn a_curve_through_many_close_points_keeps_its_variance() {
    let data = table([("x", &[0.0, 0.5, 40.0]), ("y", &[0.0; 3])]);
    let text = "y ~ multi_normal(m, cov_GPL2(dist(x), 1, 0.1, 0.01)), m ~ dnorm(0, 1e-8)";
    let post = sample_mvn(&fit(text, &data), 400, 1).unwrap();
    let far = table([("x", &each(300, |k| 15.0 + k as f64 / 30.0))]);
    for row in expected(&post, "y", &far).unwrap().matrix().unwrap().columns() {
        assert_near(row.std(1.0), 1.0, Z / 800f64.sqrt());
    }
}
