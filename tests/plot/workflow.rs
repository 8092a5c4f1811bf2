//! Figures of groups, scores and chains, and what users add to them.

use approx::assert_abs_diff_eq;
use rethinking::compare::{Criterion, Score};
use rethinking::ndarray::{Array1, Array2, array};
use rethinking::plot::{self, Regression};
use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};

use super::svg::Svg;
use super::{DENSITY_LINE, INK_LINE, MEAN_EDGES, fitted, kind, normal};

const BLUE: &str = "#0072b2";
const ORANGE: &str = "#e69f00";

#[track_caller]
fn assert_points(found: &[(f64, f64)], expected: &[(f64, f64)], epsilon: f64) {
    let flat = |points: &[(f64, f64)]| Vec::from_iter(points.iter().flat_map(|&(x, y)| [x, y]));
    assert_abs_diff_eq!(flat(found)[..], flat(expected), epsilon = epsilon);
}

/// With these priors the line is `1 + x` for elms and `5 - x` for oaks, and `a` has an sd of 0.5.
fn trees() -> Result<(Draws, Data)> {
    let data = Data::from_columns([("x", [-1, 1, 0, 0]), ("y", [0, 2, 1, 1])])?;
    let oaks = data.with_column("y", [6, 4, 5, 5])?.with_column("tree", ["oak"; 4])?;
    let data = data.with_column("tree", ["elm"; 4])?.append(&oaks)?;
    let text = "y ~ dnorm(mu, 1), mu <- a[tree] + b[tree] * x, twice <- 2 * mu
        a[tree] ~ dnorm(0, 1000), b[tree] ~ dnorm(0, 1000)";
    Ok((fitted(text, &data)?, data))
}

#[test]
fn a_text_predictor_has_a_box_for_each_group() -> Result<()> {
    let (post, data) = trees()?;
    let svg = Svg::with_names(&plot::regression(&post, &data, "tree", "y")?, &["elm", "oak"]);
    for (k, mean) in [1.0, 5.0].into_iter().enumerate() {
        let level = |y: f64| [(k as f64 - 0.315, y), (k as f64 + 0.315, y)];
        assert_points(&svg.paths(INK_LINE)[1 + k][0], &level(mean), 0.04);
        assert_points(&svg.paths(MEAN_EDGES)[k][1], &level(mean + 1.598 * 0.5), 0.06);
    }
    let points = svg.points_in(BLUE);
    assert!(points.len() == 8 && points.iter().all(|&(x, y)| (x - f64::from(y > 3.0)).abs() < 0.3));
    Ok(())
}

#[test]
fn a_defined_quantity_is_drawn_without_data() -> Result<()> {
    let (post, data) = trees()?;
    let svg = Svg::of(&Regression::new().hold("tree", "oak").draw(&post, &data, "x", "twice")?);
    assert_points(&svg.paths(INK_LINE)[1][0], &[(-1.0, 12.0), (1.0, 8.0)], 0.1);
    assert!(svg.points().is_empty() && !svg.texts().concat().contains("prediction"));

    // The curve runs along the outcome itself. Under Gamma(4, 8), its mean is (8 / (8 + days))^4.
    let waits = Data::from_columns([("days", [0.5, 2.5, 4.0])])?;
    let text = "days ~ dexp(rate), rate ~ dexp(1), waiting <- exp(-rate * days)";
    let post = sample_grid(&grid(&Model::parse(text, &waits)?, &waits)?, 20_000, 1)?;
    let svg = Svg::of(&plot::regression(&post, &waits, "days", "waiting")?);
    for &(days, share) in &svg.paths(INK_LINE)[1][0] {
        assert_abs_diff_eq!(share, (8.0 / (8.0 + days)).powi(4), epsilon = 0.01);
    }
    Ok(())
}

#[test]
fn each_group_has_a_line_and_points_of_its_own_colour() -> Result<()> {
    let (post, data) = trees()?;
    let svg = Svg::of(&Regression::new().by("tree").draw(&post, &data, "x", "y")?);
    for (colour, ends) in [(BLUE, [0.0, 2.0]), (ORANGE, [6.0, 4.0])] {
        let line = &svg.paths(&format!(r#"stroke="{colour}" stroke-width="1.8""#))[0][0];
        assert_points(line, &[(-1.0, ends[0]), (1.0, ends[1])], 0.06);
        assert_points(&svg.points_in(colour)[..2], line, 0.08);
    }
    assert!(svg.texts().contains(&"tree = oak".to_owned()));
    assert_eq!(kind(Regression::new().by("x").draw(&post, &data, "x", "y")), ErrorKind::Setting);
    assert_eq!(
        kind(Regression::new().by("y").draw(&post, &data, "x", "y")),
        ErrorKind::UnknownName
    );
    Ok(())
}

#[test]
fn a_figure_takes_points_bands_and_colours() -> Result<()> {
    let scatter = || plot::scatter(&(&[1.0, 2.0, 3.0], &[1.0, 4.0, 9.0]), "x", "y");
    let svg = Svg::of(&scatter()?.color_by(["b", "a", "b"]).points("mine", &[5.0], &[0.0]));
    assert_points(&svg.points_in(BLUE), &[(2.0, 4.0)], 0.05);
    assert_points(&svg.points_in(ORANGE), &[(1.0, 1.0), (3.0, 9.0)], 0.05);
    assert_points(&svg.points_in("#009e73"), &[(5.0, 0.0)], 0.05);

    let svg = Svg::of(&scatter()?.band("mine", &[3.0, 1.0], &[7.0, 0.0], &[12.0, 2.0]));
    let outline = [(1.0, 0.0), (3.0, 7.0), (3.0, 12.0), (1.0, 2.0)];
    assert_points(&svg.paths(r##"fill="#faeccc""##)[1][0], &outline, 0.05);

    assert_eq!(kind(Ok(scatter()?.color_by(["a", "b"]))), ErrorKind::Shape);
    assert_eq!(kind(Ok(scatter()?.color_by(Vec::from_iter(0..8)))), ErrorKind::Limit);
    assert_eq!(kind(Ok(plot::density(&[1.0], "x")?.color_by(["a"]))), ErrorKind::Setting);
    assert_eq!(
        kind(Ok(scatter()?.band("b", &[1.0], &[f64::NAN], &[1.0]))),
        ErrorKind::InvalidValue
    );
    Ok(())
}

#[test]
fn a_comparison_shows_both_standard_errors() -> Result<()> {
    let score = |a, b| Score::from_log_lik(Criterion::HeldOut, &array![[a, b], [a, b]]);
    let table = compare([("worse", &score(-2.0, -5.0)?), ("best", &score(-1.0, -3.0)?)])?;
    let svg = Svg::with_names(&plot::comparison(&table)?, &["best", "worse"]);
    assert_points(&svg.paths(DENSITY_LINE)[1][0], &[(4.0, 0.0), (12.0, 0.0)], 0.05);
    assert_points(&svg.paths(DENSITY_LINE)[2][0], &[(8.0, 1.0), (20.0, 1.0)], 0.05);
    assert_points(&svg.paths(MEAN_EDGES)[1][0], &[(12.0, 0.75), (16.0, 0.75)], 0.05);
    assert_eq!(kind(plot::pareto_k(&score(-1.0, -1.0)?)), ErrorKind::Setting);
    Ok(())
}

#[test]
fn a_row_with_a_high_pareto_k_is_marked_and_named() -> Result<()> {
    // The ratio u^-k, for a uniform u, has a tail of shape k.
    let uniform = |draw: usize| (draw as f64 + 0.5) / 4000.0;
    let shapes = [0.2, 1.0, 0.4];
    let log_lik = Array2::from_shape_fn((4000, 3), |(draw, row)| shapes[row] * uniform(draw).ln());
    let svg = Svg::of(&plot::pareto_k(&Score::from_log_lik(Criterion::Psis, &log_lik)?)?);
    assert_points(&svg.points_in(BLUE), &[(1.0, 0.2), (3.0, 0.4)], 0.05);
    assert_points(&svg.points_in("#d55e00"), &[(2.0, 1.0)], 0.05);
    assert!(svg.texts().concat().contains("Highest: row 2."));
    Ok(())
}

#[test]
fn calibration_leaves_its_band_when_predictions_are_too_narrow() -> Result<()> {
    let data = Data::from_columns([("y", normal(1000, 1))])?;
    let figure = |sd: f64| {
        let post = fitted(&format!("y ~ dnorm(a, {sd}), a ~ dnorm(0, 1)"), &data)?;
        plot::calibration(&log_lik(&post, "y", &data)?, 1).map(|figure| Svg::of(&figure))
    };
    let highest = |svg: &Svg, style| svg.paths(style)[1][0].iter().map(|p| p.1).fold(0.0, f64::max);
    let right = figure(1.0)?;
    // A band of 1.96 standard errors holds at one point, and Bonferroni's 3.48 at any 99.
    let reach = highest(&right, r##"fill="#e4e4e4""##) / (0.25_f64 / 1000.0).sqrt();
    assert!((2.7..3.48).contains(&reach), "{reach}");
    assert!(highest(&right, DENSITY_LINE) < 0.05);
    // Phi(z / 2) - Phi(z) is at most 0.161.
    assert_abs_diff_eq!(highest(&figure(0.5)?, DENSITY_LINE), 0.161, epsilon = 0.05);
    Ok(())
}

#[test]
fn shrinkage_joins_each_group_s_two_estimates() -> Result<()> {
    let (unpooled, data) = trees()?;
    // The data give `a` a precision of 4 and `b` of 2, so these priors move each half way.
    let text = "y ~ dnorm(a[tree] + b[tree] * x, 1), a[tree] ~ dnorm(3, 0.5), b[tree] ~ dnorm(0, sqrt(0.5))";
    let pooled = fitted(text, &data)?;
    let raw = (&[1.0, 5.0], &[1.0, -1.0]);
    for figure in
        [plot::shrinkage(&pooled, &unpooled, "a", "b")?, plot::shrinkage(&pooled, &raw, "a", "b")?]
    {
        let svg = Svg::of(&figure);
        assert_points(&svg.points_in(BLUE), &[(1.0, 1.0), (5.0, -1.0)], 0.04);
        assert_points(&svg.points_in(ORANGE), &[(2.0, 0.5), (4.0, -0.5)], 0.04);
        // Over groups and draws, `a` has the variance 1.125 and its covariance with `b` is -0.5.
        let rightmost = svg.paths(r##"stroke="#c8c8c8""##)[1][2][0];
        let radius = (2.0 * 2_f64.ln() / 1.125).sqrt();
        assert_points(&[rightmost], &[(3.0 + 1.125 * radius, -0.5 * radius)], 0.05);
    }
    assert_eq!(kind(plot::shrinkage(&pooled, &(&[1.0], &[1.0]), "a", "b")), ErrorKind::Shape);
    assert_eq!(kind(plot::shrinkage(&pooled, &raw, "a", "c")), ErrorKind::UnknownName);
    Ok(())
}

#[test]
fn ranks_show_a_chain_that_is_apart_and_share_out_ties() -> Result<()> {
    let data = Data::from_columns([("W", [6]), ("N", [9])])?;
    let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?;
    let post = Nuts::new().chains(2).run(&model, &data, 1)?;
    // The first chain has the lowest 500 draws, and half of the 1,000 ties above them.
    let values = Array1::from_iter((0..2000).map(|k| f64::from((k + 500) / 1000)));
    let svg = Svg::of(&plot::trace_rank(&post.with_quantity("apart", &values)?, ["apart"])?);
    let steps = [(0, 100), (500, 100), (500, 50), (1500, 50), (1500, 0), (2000, 0)];
    let outline = &svg.paths(r##"stroke="#0072b2" stroke-width="1.5""##)[0][0];
    assert_points(outline, &steps.map(|(x, y)| (f64::from(x), f64::from(y))), 4.0);
    assert_eq!(kind(plot::trace_rank(&trees()?.0, ["a[oak]"])), ErrorKind::Shape);
    Ok(())
}

#[test]
fn a_line_runs_along_a_count_and_past_imputed_rows() -> Result<()> {
    let tosses = Data::from_columns([("W", [1, 5]), ("N", [2, 10])])?;
    let post = fitted("W ~ dbinom(N, p), p ~ dunif(0, 1)", &tosses)?;
    let line = &Svg::of(&plot::regression(&post, &tosses, "N", "W")?).paths(INK_LINE)[1][0];
    assert_points(line, &[(2.0, 1.0), (10.0, 5.0)], 0.1);

    let data = Data::from_csv("x,y\n0,0\nNA,1\n2,4".as_bytes())?;
    let text = "y ~ dnorm(b * x, 0.1), x ~ dnorm(m, 1), c(b, m) ~ dnorm(0, 10)";
    let post = nuts(&Model::parse(text, &data)?, &data, 1)?;
    let svg = Svg::of(&plot::regression(&post, &data, "x", "y")?);
    assert_points(&svg.points_in(BLUE), &[(0.0, 0.0), (2.0, 4.0)], 0.05);
    assert!(svg.texts().concat().contains("not drawn: 1."));
    assert!(plot::predictive_check(&post, &data, "x", 1)?.to_svg()?.contains("replicates"));
    // Vague priors beside such data decide nothing.
    let table = rethinking::compare::sensitivity(&post, &data)?;
    assert!(table.row("b")?.prior() < 0.01 && table.row("b")?.likelihood() > 0.05, "{table}");
    Ok(())
}

#[test]
fn the_prior_of_a_censored_model_is_drawn_from_no_rows() -> Result<()> {
    let none = Data::from_columns([("t", [0.0; 0]), ("c", [])])?;
    let post = fitted("t ~ dnorm(a, 1), censored(t) <- c, a ~ dnorm(3, 1)", &none)?;
    assert_abs_diff_eq!(post.median("a")?, 3.0, epsilon = 0.06);
    assert!(plot::density(&post, "a")?.to_svg()?.contains("no rows"));
    let series = fitted("t ~ dnorm(v, 1), v <- lag(a * v, 1, 1), a ~ dnorm(0, 1)", &none);
    assert_eq!(series.unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn gaps_in_a_column_that_the_line_does_not_read_cost_no_points() -> Result<()> {
    let data = Data::from_columns([
        ("x", [1.0, 2.0, 3.0, 4.0]),
        ("y", [1.0, 2.0, 3.0, 4.0]),
        ("u", [0.3, f64::NAN, 0.1, 0.2]),
        ("v", [0.1, 0.5, 0.3, 0.2]),
    ])?;
    let text = "y ~ dnorm(b * x, 1), v ~ dnorm(b * u, 1), u ~ dnorm(m, 1), c(b, m) ~ dnorm(0, 5)";
    let post = fitted(text, &data)?;
    assert_eq!(Svg::of(&plot::regression(&post, &data, "x", "y")?).points_in(BLUE).len(), 4);
    Ok(())
}

#[test]
fn a_line_of_a_gaussian_process_is_one_smooth_curve() -> Result<()> {
    let data = Data::from_columns([("x", [0.0, 0.5, 10.0]), ("y", [0.0; 3])])?;
    let text = "y ~ multi_normal(m, cov_GPL2(dist(x), 1, 0.1, 0.01)), m ~ dnorm(0, 1e-8)";
    let figure = plot::lines(&fitted(text, &data)?, &data, "x", "y", 5)?;
    let paths = Svg::of(&figure).paths("stroke");
    let curves: Vec<_> = paths.iter().flatten().filter(|curve| curve.len() > 20).collect();
    assert!(curves.len() >= 5);
    // The slope has a variance of twice 0.1, and the curve one of nearly 1 midway.
    let slope = |ends: &[(f64, f64)]| (ends[1].1 - ends[0].1) / (ends[1].0 - ends[0].0);
    assert!(curves.iter().flat_map(|own| own.windows(2)).all(|ends| slope(ends).abs() < 2.5));
    assert!(curves.iter().copied().flatten().any(|point| point.1.abs() > 0.5));
    Ok(())
}
