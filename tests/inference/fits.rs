//! `map` and `sample_mvn` against closed forms.

use rethinking::ndarray::{Array2, array};
use rethinking::prelude::*;
use rethinking::{ErrorKind, Result, with_threads};

use crate::common::*;

#[track_caller]
fn assert_gaussian(fit: &Fit, (mean, cov): &(Vec<f64>, Vec<Vec<f64>>)) {
    assert_eq!(fit.names().len(), mean.len());
    for ((i, j), &got) in fit.vcov().indexed_iter() {
        near(fit.mode()[i], mean[i], 1e-7 * cov[i][i].sqrt());
        near(got, cov[i][j], 1e-8 * (cov[i][i] * cov[j][j]).sqrt());
    }
}

#[test]
fn a_regression_with_a_known_sd_is_exact() -> Result<()> {
    for rows in [1, 3, 40, 3000] {
        let data = line(rows);
        let (x, y) = (data.numbers("x")?.to_vec(), data.numbers("y")?.to_vec());
        let exact = conjugate(&[vec![1.0; rows], x.clone()], &y, 1.5, 2.0);
        let fit = fit("y ~ dnorm(a + b * x, 1.5), c(a, b) ~ dnorm(0, 2)", &data)?;
        assert_gaussian(&fit, &exact);
        let (mean, cov) = exact;
        near(fit.cov("b", "a")?, cov[0][1], 1e-9);
        near(fit.cor("a", "b")?, cov[0][1] / (cov[0][0] * cov[1][1]).sqrt(), 1e-9);
        let log_lik = (0..rows).map(|i| ln_normal(y[i], mean[0] + mean[1] * x[i], 1.5)).sum();
        near(fit.log_lik(), log_lik, 1e-7);
    }
    Ok(())
}

#[test]
fn the_mode_has_no_jacobian_and_the_curvature_is_on_the_parameters_scale() -> Result<()> {
    // Beta(9, 6), Gamma(12, 5), and the sd of a Normal under a flat prior.
    let tosses = fit("W ~ dbinom(N, p), p ~ dbeta(3, 3)", &globe(6, 9).1)?;
    assert_coef(&tosses, "p", 8.0 / 13.0, (8.0 * 5.0 / 13f64.powi(3)).sqrt());
    let data = table([("y", &[1.0, 4.0, 0.0, 5.0])]);
    assert_coef(
        &fit("y ~ dpois(r), r ~ dgamma(2, 1)", &data)?,
        "r",
        11.0 / 5.0,
        11f64.sqrt() / 5.0,
    );
    let normal = fit("y ~ dnorm(mu, sigma), c(mu, sigma) ~ dflat()", &data)?;
    let sigma = (17.0f64 / 4.0).sqrt();
    assert_coef(&normal, "mu", 2.5, sigma / 2.0);
    assert_coef(&normal, "sigma", sigma, sigma / 8f64.sqrt());
    Ok(())
}

#[test]
fn a_contrast_of_two_group_means_matches_its_closed_form() -> Result<()> {
    let data = table([("y", &[1.0, 2.0, 3.0, 4.0, 6.0])])
        .with_column("tree", ["elm", "elm", "elm", "oak", "oak"])?;
    let mut m = Model::builder();
    let a = m.param_by("a", "tree", Normal::new(0, 1));
    m.observe("y", Normal::new(a.by("tree"), 1));
    let fit = map(&m.build()?, &data)?;
    assert_coef(&fit, "a[elm]", 6.0 / 4.0, 0.5);
    assert_coef(&fit, "a[oak]", 10.0 / 3.0, 3f64.powf(-0.5));

    let post = sample_mvn(&fit, 40_000, 1)?.derive("gap", a.entry("oak") - a.entry("elm"))?;
    let (mean, sd) = (10.0 / 3.0 - 1.5, (7.0f64 / 12.0).sqrt());
    assert_moments(post.get("gap")?, mean, sd);
    near(post.prob_above("gap", mean + sd)?, 0.158655, Z * 0.365 / 200.0);
    near(precis(&post, 0.89)?.row("gap")?.mean(), mean, Z * sd / 200.0);
    assert_eq!(post.labels(a)?, ["elm", "oak"]);
    Ok(())
}

#[test]
fn crossed_groups_with_slopes_and_a_matrix_are_exact() -> Result<()> {
    let rows = 400;
    let (x, z, y) = (normals(rows, 1), normals(rows, 2), normals(rows, 3));
    let (g, h) = (each(rows, |i| (i % 20) as f64), each(rows, |i| (i % 7) as f64));
    let pairs = Array2::from_shape_fn((rows, 2), |(i, j)| [z[i], x[i] * z[i]][j]);
    let data = table([("x", &x), ("y", &y), ("g", &g), ("h", &h)]).with_matrix("X", &pairs)?;
    let text = "y ~ dnorm(a[g] + b[g] * x + c[h] + X %*% v, 0.5)
        a[g] ~ dnorm(0, 2), b[g] ~ dnorm(0, 2), c[h] ~ dnorm(0, 2), v ~ dnorm(0, 2)";
    let mut columns: Vec<_> = (0..20).map(|k| each(rows, |i| f64::from(i % 20 == k))).collect();
    columns.extend((0..20).map(|k| each(rows, |i| f64::from(i % 20 == k) * x[i])));
    columns.extend((0..7).map(|k| each(rows, |i| f64::from(i % 7 == k))));
    columns.extend(pairs.columns().into_iter().map(|column| column.to_vec()));
    assert_gaussian(&fit(text, &data)?, &conjugate(&columns, &y, 0.5, 2.0));
    Ok(())
}

#[test]
fn splines_match_their_closed_forms() -> Result<()> {
    let (x, y) = (each(41, |i| i as f64 / 40.0), normals(41, 1));
    let data = table([("x", &x), ("y", &y)]);
    let spline = |basis| fit(&format!("y ~ dnorm({basis} %*% w, 0.5), w ~ dnorm(0, 3)"), &data);
    // Degree 1 gives hats. With no inner knots, degree 3 gives Bernstein's polynomials.
    let hats: Vec<_> =
        (0..5).map(|k| each(41, |i| (1.0 - (4.0 * x[i] - f64::from(k)).abs()).max(0.0))).collect();
    assert_gaussian(&spline("bs(x, knots = 5, degree = 1)")?, &conjugate(&hats, &y, 0.5, 3.0));
    let cubics = [(0, 1.0), (1, 3.0), (2, 3.0), (3, 1.0)]
        .map(|(k, ways)| each(41, |i| ways * x[i].powi(k) * (1.0 - x[i]).powi(3 - k)));
    assert_gaussian(&spline("bs(x, knots = c(0, 1))")?, &conjugate(&cubics, &y, 0.5, 3.0));

    // A cubic spline holds any cubic that changes its leading term at a knot.
    let curve = |x: f64| 1.0 - x + x.powi(3) - 9.0 * (x - 0.3).max(0.0).powi(3);
    let data = table([("x", &x), ("y", &each(41, |i| curve(x[i])))]);
    let text = "y ~ dnorm(mu, 1e-6), mu <- bs(x, knots = c(0, 0.3, 0.8, 1)) %*% w, w ~ dflat()";
    let at = [0.0, 0.111, 0.3, 0.77, 1.0];
    for (got, x) in link(&post(text, &data)?, "mu", &table([("x", &at)]))?.mean()?.iter().zip(at) {
        near(*got, curve(x), 1e-7);
    }
    Ok(())
}

#[test]
fn rescaled_data_rescale_the_fit() -> Result<()> {
    let data = line(50);
    for family in ["dnorm(", "dstudent(4, "] {
        let scaled = |unit: f64, x_unit: f64| {
            let (x, y) = (&data.numbers("x")? * x_unit, &data.numbers("y")? * unit);
            let text = format!(
                "y ~ {family}a + b * x, s), a ~ dnorm(0, {:e}), b ~ dnorm(0, {:e}), s ~ dexp({:e})",
                3.0 * unit,
                3.0 * unit / x_unit,
                1.0 / unit
            );
            fit(&text, &table([("x", &x.to_vec()), ("y", &y.to_vec())]))
        };
        let plain = scaled(1.0, 1.0)?;
        for (unit, x_unit) in [(1e-8, 1e-8), (1e8, 1e8), (1e-8, 1e8), (1e8, 1e-8), (1e8, 1.0)] {
            let fit = scaled(unit, x_unit)?;
            for (name, unit) in [("a", unit), ("b", unit / x_unit), ("s", unit)] {
                assert_coef(&fit, name, plain.coef(name)? * unit, plain.sd(name)? * unit);
            }
        }
    }
    Ok(())
}

#[test]
fn data_far_from_zero_keep_their_digits() -> Result<()> {
    let (data, text) = (line(500), "y ~ dnorm(a + b * x, s), c(a, b, s) ~ dflat()");
    let plain = fit(text, &data)?;
    for (x_offset, y_offset) in [(0.0, 1e9), (1e4, 0.0), (1e5, 1e8)] {
        let (x, y) = (&data.numbers("x")? + x_offset, &data.numbers("y")? + y_offset);
        let fit = fit(text, &table([("x", &x.to_vec()), ("y", &y.to_vec())]))?;
        for name in ["b", "s"] {
            near(fit.coef(name)?, plain.coef(name)?, 1e-4 * plain.sd(name)?);
            near(fit.sd(name)?, plain.sd(name)?, 1e-4 * plain.sd(name)?);
        }
    }
    Ok(())
}

#[test]
fn a_large_logistic_fit_solves_its_score_equations_on_any_threads() -> Result<()> {
    let rows = 80_000;
    let (x, noise) = (normals(rows, 1), normals(rows, 2));
    let y = each(rows, |i| f64::from(x[i] + 2.0 * noise[i] > 0.5));
    let data = table([("x", &x), ("y", &y)]);
    let text = "y ~ dbern(p), logit(p) <- a + b * x, c(a, b) ~ dflat()";
    let (one, two) = (with_threads(1, || fit(text, &data))?, with_threads(2, || fit(text, &data))?);
    assert_eq!((one.mode(), one.vcov()), (two.mode(), two.vcov()));
    let p = each(rows, |i| inv_logit(one.mode()[0] + one.mode()[1] * x[i]));
    let weight = |k| (0..rows).map(|i| p[i] * (1.0 - p[i]) * x[i].powi(k)).sum::<f64>();
    for k in [0, 1] {
        near((0..rows).map(|i| (y[i] - p[i]) * x[i].powi(k)).sum(), 0.0, 1e-4);
    }
    let sd = (weight(2) - weight(1).powi(2) / weight(0)).powf(-0.5);
    near(one.sd("b")?, sd, 1e-6 * sd);
    Ok(())
}

#[test]
fn the_typed_short_and_parsed_forms_give_one_fit() -> Result<()> {
    let data = line(30);
    let parsed = fit(
        "alist(y ~ dnorm(mu, sigma), mu <- a + b * x, a ~ dnorm(0, 5), b ~ dlnorm(0, 1), sigma ~ dexp(1))",
        &data,
    )?;
    let mut m = Model::builder();
    let (a, b) = (m.param("a", Normal::new(0, 5)), m.param("b", LogNormal::new(0, 1)));
    let sigma = m.param("sigma", Exponential::new(1));
    m.observe("y", Normal::new(a + b * col("x"), sigma));
    let short = Model::linear("y")
        .intercept("a", Normal::new(0, 5))
        .term("b", col("x"), LogNormal::new(0, 1))
        .sigma(Exponential::new(1));
    for model in [m.build()?, short.build()?] {
        let fit = map(&model, &data)?;
        assert_eq!(
            (fit.names(), fit.mode(), fit.vcov()),
            (parsed.names(), parsed.mode(), parsed.vcov())
        );
    }
    Ok(())
}

#[test]
fn a_custom_density_matches_its_closed_form() -> Result<()> {
    let data = table([("speed", &[1.0, 2.0, 3.0, 2.0])]);
    let mut m = Model::builder();
    let s = m.param("s", Custom::new(|_| 0.into()).between(0, f64::INFINITY));
    let rayleigh = Custom::new(|x| (&x / s.pow(2)).log() - (&x / s).pow(2) / 2);
    m.observe("speed", rayleigh.between(0, f64::INFINITY));
    let model = m.build()?;
    // The mode is sqrt(sum(x^2) / 2n), and the sd is that over 2 sqrt(n).
    let fit = map(&model, &data)?;
    assert_coef(&fit, "s", 1.5, 1.5 / 4.0);
    near(fit.log_lik(), (12.0 / 1.5f64.powi(8)).ln() - 4.0, 1e-9);
    refused(
        sim(&sample_mvn(&fit, 10, 1)?, "speed", &data, 1).and_then(|sim| sim.mean()),
        ErrorKind::Model,
        &["`speed`", "cannot be drawn"],
    );
    refused(
        map(&model, &table([("speed", &[1.0, -2.0])])),
        ErrorKind::InvalidValue,
        &["row 2", "-2"],
    );
    Ok(())
}

#[test]
fn cutpoints_as_a_vector_or_a_list_are_the_cumulative_logits() -> Result<()> {
    let y = [vec![1.0; 20], vec![2.0; 30], vec![3.0; 40], vec![4.0; 10]].concat();
    let data = table([("y", &y)]);
    for text in
        ["y ~ dordlogit(0, k), k ~ dflat()", "y ~ dordlogit(0, c(u, v, w)), c(u, v, w) ~ dflat()"]
    {
        let fit = fit(text, &data)?;
        for (name, p) in fit.names().iter().zip([0.2f64, 0.5, 0.9]) {
            assert_coef(&fit, name, (p / (1.0 - p)).ln(), (100.0 * p * (1.0 - p)).powf(-0.5));
        }
        let post = sample_mvn(&fit, 10_000, 1)?;
        assert!(
            post.matrix().rows().into_iter().all(|draw| draw[0] < draw[1] && draw[1] < draw[2])
        );
        let simulated = sim(&post, "y", &Data::with_rows(1), 1)?.row(0)?;
        let expected = post.get(&fit.names()[1])?.mapv(inv_logit).mean().unwrap();
        near(simulated.mapv(|y| f64::from(y <= 2.0)).mean().unwrap(), expected, Z * 0.005);
    }
    Ok(())
}

#[test]
fn a_bare_gaussian_has_its_moments_and_is_checked() -> Result<()> {
    let draws = sample_mvn(
        &Mvn::new(["u", "v"], &[1.0, -2.0], &array![[4.0, -3.0], [-3.0, 9.0]])?,
        50_000,
        1,
    )?;
    assert_moments(draws.get("u")?, 1.0, 2.0);
    assert_moments(draws.get("v")?, -2.0, 3.0);
    assert_moments(draws.derive("sum", col("u") + col("v"))?.get("sum")?, -1.0, 7f64.sqrt());
    refused(link(&draws, "u", &Data::with_rows(1)), ErrorKind::Model, &["no model"]);
    let with = |cov| Mvn::new(["u", "v"], &[0.0, 0.0], &cov);
    refused(with(array![[1.0, 1.0], [1.0, 1.0]]), ErrorKind::InvalidValue, &["positive definite"]);
    refused(with(array![[1.0, 0.5], [0.0, 1.0]]), ErrorKind::InvalidValue, &["`v`"]);
    refused(with(array![[1.0]]), ErrorKind::Shape, &["1 by 1"]);
    Ok(())
}
