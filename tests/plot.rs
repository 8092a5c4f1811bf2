//! Figures, read back from their SVG through their own tick labels.
#![cfg(feature = "plot")]

#[path = "plot/svg.rs"]
mod svg;
#[path = "plot/workflow.rs"]
mod workflow;

use approx::assert_abs_diff_eq;
use rethinking::ndarray::Array1;
use rethinking::plot::{self, Cover, Figure, Regression};
use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};
use svg::{Svg, area};

const INK_LINE: &str = r##"stroke="#222222" stroke-width="1.8""##;
const DENSITY_LINE: &str = r##"stroke="#0072b2" stroke-width="2""##;
const MEAN_EDGES: &str = r##"stroke="#e69f00""##;
const PREDICTION_EDGES: &str = r##"stroke="#c8c8c8""##;

fn normal(count: usize, seed: u64) -> Array1<f64> {
    Normal::new(0, 1).sample(count, seed).unwrap()
}

fn fitted(text: &str, data: &Data) -> Result<Draws> {
    sample_mvn(&map(&Model::parse(text, data)?, data)?, 10_000, 42)
}

fn kind(figure: Result<Figure>) -> ErrorKind {
    figure.and_then(|figure| figure.to_svg()).unwrap_err().kind()
}

#[test]
fn points_are_where_the_axes_say() -> Result<()> {
    for (offset, scale) in [(0.0, 1.0), (1e9, 1e-2), (0.0, 1e300), (0.0, 1e-200), (-5e4, 7e3)] {
        let [x, y] =
            [[1.0, 2.5, 4.0], [3.0, -1.0, 0.5]].map(|each| each.map(|v| offset + scale * v));
        let svg = Svg::of(&plot::scatter(&(&x, &y), "x", "y")?);
        assert_eq!(svg.points().len(), 3);
        for (k, point) in svg.points().into_iter().enumerate() {
            assert_abs_diff_eq!(point.0, x[k], epsilon = 0.02 * scale);
            assert_abs_diff_eq!(point.1, y[k], epsilon = 0.02 * scale);
        }
    }
    Ok(())
}

#[test]
fn a_histogram_has_the_counted_heights() -> Result<()> {
    let svg = Svg::of(&plot::histogram(&[0.1, 0.2, 0.3, 0.7, 1.6], "x")?.bin_width(0.5));
    let bars = &svg.paths(r##"stroke="#0072b2""##)[0];
    assert_eq!(bars.len(), 3);
    for (bar, (left, height)) in bars.iter().zip([(0.0, 1.2), (0.5, 0.4), (1.5, 0.4)]) {
        assert_abs_diff_eq!(
            [bar[1].0, bar[1].1, bar[2].0][..],
            [left, height, left + 0.5],
            epsilon = 0.01
        );
    }
    Ok(())
}

#[test]
fn a_density_has_area_one_and_stops_at_a_bound() -> Result<()> {
    let svg = Svg::of(&plot::density(&Uniform::new(2, 4).sample(100_000, 1)?, "x")?);
    let curve = &svg.paths(DENSITY_LINE)[0][0];
    assert_abs_diff_eq!(area(curve), 1.0, epsilon = 0.01);
    // At an end the estimate has variance f / (n h sqrt(pi)), with h = 0.052: an sd of 0.0074.
    assert!(curve.iter().all(|&(x, y)| (1.99..4.01).contains(&x) && (y - 0.5).abs() < 0.035));
    Ok(())
}

#[test]
fn curves_and_marginals_match_closed_forms() -> Result<()> {
    let data = Data::from_columns([("W", [6]), ("N", [9])])?;
    let fit = grid(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data)?;
    for figure in [plot::marginal(&fit, "p")?, plot::curve(&Beta::new(7, 4), "p", 0.0, 1.0)?] {
        let curve = &Svg::of(&figure).paths(DENSITY_LINE)[0][0];
        assert!(curve.len() > 100);
        for &(p, height) in curve {
            assert_abs_diff_eq!(height, 840.0 * p.powi(6) * (1.0 - p).powi(3), epsilon = 0.03);
        }
    }
    Ok(())
}

#[test]
fn contours_of_a_gaussian_are_its_circles() -> Result<()> {
    let data = Data::from_columns([("u", [1.0]), ("v", [-2.0])])?;
    let model = Model::parse("u ~ dnorm(a, 1), v ~ dnorm(b, 2), c(a, b) ~ dnorm(0, 1000)", &data)?;
    let fit =
        Grid::new().axis("a", -9.0, 9.0, 300).axis("b", -20.0, 20.0, 300).run(&model, &data)?;
    let contours = Svg::of(&plot::contour(&fit, "a", "b")?).paths(r#"stroke-width="2""#);
    // The legend's four lines come first.
    assert_eq!(contours.len(), 8);
    for (contour, mass) in contours[4..].iter().zip([0.5f64, 0.8, 0.95, 0.99]) {
        assert!(contour.len() > 20);
        for &(a, b) in contour.iter().flatten() {
            assert_abs_diff_eq!(
                (a - 1.0).hypot((b + 2.0) / 2.0),
                (-2.0 * (1.0 - mass).ln()).sqrt(),
                epsilon = 0.03
            );
        }
    }
    Ok(())
}

#[test]
fn regression_bands_match_the_conjugate_model() -> Result<()> {
    // With a flat prior and a known sd of 1, b is Normal(2, 1 / sqrt(14)).
    let data = Data::from_columns([("x", [1.0, 2.0, 3.0]), ("y", [2.0, 4.0, 6.0])])?;
    let post = fitted("y ~ dnorm(b * x, 1), b ~ dnorm(0, 1000)", &data)?;
    let settings = Regression::new().mean_band(Cover::Pi(0.95)).prediction_bands([Cover::Pi(0.95)]);
    let svg = Svg::of(&settings.draw(&post, &data, "x", "y")?);
    for (edges, noise) in [(MEAN_EDGES, 0.0), (PREDICTION_EDGES, 1.0)] {
        let edges = &svg.paths(edges)[0];
        assert_eq!(edges.len(), 2);
        for (edge, z) in edges.iter().zip([-1.96, 1.96]) {
            for &(x, y) in edge {
                // This quantile of 10,000 draws has a standard error of 0.027 sds.
                let sd = (x * x / 14.0 + noise).sqrt();
                assert_abs_diff_eq!(y, 2.0 * x + z * sd, epsilon = 0.02 + 4.5 * 0.027 * sd);
            }
        }
    }
    Ok(())
}

#[test]
fn the_line_is_the_mean_of_each_family() -> Result<()> {
    let data = Data::from_columns([("x", [1.0, 2.0]), ("y", [1.0, 1.0])])?;
    let logistic = |x: f64| 1.0 / (1.0 + (-x).exp());
    // m is b * x, and b is all but fixed at 0.25, so m ends at 0.5.
    for (family, mean) in [
        ("dnorm(m, 1)", 0.5),
        ("dstudent(3, m, 1)", 0.5),
        ("dcauchy(m, 1)", 0.5),
        ("dhalfcauchy(m)", 0.5),
        ("dhalfnorm(m)", 0.398_94),
        ("dlnorm(m, 1)", std::f64::consts::E),
        ("dexp(m)", 2.0),
        ("dunif(m, 3)", 1.75),
        ("dgamma(3, m)", 6.0),
        ("dgamma2(m, 3)", 0.5),
        ("dbeta(m, 2)", 0.2),
        ("dbeta2(m, 3)", 0.5),
        ("dbern(m)", 0.5),
        ("dbinom(6, m)", 3.0),
        ("dbetabinom(6, m, 2)", 3.0),
        ("dpois(m)", 0.5),
        ("dgampois(m, 2)", 0.5),
        ("dzipois(0.2, m)", 0.4),
        ("dordlogit(m, c(0, 2))", 1.0 + logistic(0.5) + logistic(-1.5)),
    ] {
        let model =
            Model::parse(&format!("y ~ {family}, m <- b * x, b ~ dunif(0.25, 0.250001)"), &data)?;
        let svg = Svg::of(&plot::lines(&sample_prior(&model, &data, 10, 1)?, &data, "x", "y", 0)?);
        let end = *svg.paths(INK_LINE)[1][0].last().unwrap();
        assert!((end.1 / mean - 1.0).abs() < 0.02, "{family}: {end:?}");
    }
    Ok(())
}

#[test]
fn a_yes_or_no_has_no_prediction_bands_unless_asked() -> Result<()> {
    let data = Data::from_columns([("x", [-2, -1, 1, 2]), ("y", [0, 1, 0, 1])])?;
    let post = fitted("y ~ dbern(p), logit(p) <- b * x, b ~ dnorm(0, 1)", &data)?;
    let asked = Regression::new().prediction_bands([Cover::Hpdi(0.5)]);
    assert!(!plot::regression(&post, &data, "x", "y")?.to_svg()?.contains("prediction"));
    assert!(asked.draw(&post, &data, "x", "y")?.to_svg()?.contains("prediction: 50% HPDI"));
    Ok(())
}

#[test]
fn a_predictive_check_shows_observed_and_expected_shares() -> Result<()> {
    let data = Data::from_columns([("y", [[0, 0, 0, 1]; 25].concat())])?;
    let model = Model::parse("y ~ dbern(p), p ~ dunif(0.9, 0.900001)", &data)?;
    let prior = sample_prior(&model, &data, 1000, 1)?;
    let svg = Svg::of(&plot::predictive_check(&prior, &data, "y", 1)?);
    let (bars, means) = (&svg.paths(r##"stroke="#0072b2""##)[1], svg.points());
    for (k, (observed, expected)) in [(0.75, 0.1), (0.25, 0.9)].into_iter().enumerate() {
        assert_abs_diff_eq!(bars[k][1].1, observed, epsilon = 0.005);
        // 500 replicates of 100 rows give the share a standard error of 0.0013.
        assert_abs_diff_eq!(means[k].1, expected, epsilon = 0.005 + 4.5 * 0.0013);
    }
    Ok(())
}

#[test]
fn other_predictors_are_held_and_named() -> Result<()> {
    let data = Data::from_columns([
        ("x", [0, 1, 2, 3, 4]),
        ("z", [9, 1, 2, 0, 5]),
        ("y", [18, 13, 6, 13, 24]),
    ])?
    .with_column("tree", ["elm", "oak", "elm", "oak", "oak"])?;
    let text = "y ~ dnorm(a[tree] + b * x + g * z, 0.01), a[tree] ~ dnorm(0, 100), c(b, g) ~ dnorm(0, 100)";
    // y is exactly x + 2 z, and 10 more for an oak.
    let post = fitted(text, &data)?;
    let chosen = Regression::new().hold("z", 4).hold("tree", "elm");
    for (settings, caption, start) in
        [(Regression::new(), "tree = oak, z = 2", 14.0), (chosen, "tree = elm, z = 4", 8.0)]
    {
        let svg = Svg::of(&settings.draw(&post, &data, "x", "y")?);
        assert!(svg.texts().iter().any(|text| text.contains(caption)), "{:?}", svg.texts());
        assert_abs_diff_eq!(svg.paths(INK_LINE)[1][0][0].1, start, epsilon = 0.1);
    }
    assert_eq!(kind(plot::regression(&post, &data, "y", "y")), ErrorKind::UnknownName);
    let draw = |settings: Regression| kind(settings.draw(&post, &data, "x", "y"));
    assert_eq!(draw(Regression::new().hold("w", 1)), ErrorKind::UnknownName);
    assert_eq!(draw(Regression::new().hold("z", "high")), ErrorKind::Setting);
    assert_eq!(draw(Regression::new().hold("tree", "ash")), ErrorKind::UnseenLabel);
    assert_eq!(draw(Regression::new().mean_band(Cover::Hpdi(93.0))), ErrorKind::Setting);
    assert_eq!(draw(Regression::new().lines(5000)), ErrorKind::Limit);
    Ok(())
}

#[test]
fn doubtful_draws_put_a_warning_on_every_figure() -> Result<()> {
    let data = Data::from_columns([("x", normal(30, 1)), ("y", normal(30, 2))])?;
    let model = Model::parse("y ~ dnorm(a + b * x, 1), c(a, b) ~ dnorm(0, 1)", &data)?;
    let short = Metropolis::new().draws(20).run(&model, &data, 1)?;
    for (post, warned) in [(short, true), (sample_mvn(&map(&model, &data)?, 1000, 1)?, false)] {
        for figure in [
            plot::histogram(&post, "a")?,
            plot::density(&post, "a")?,
            plot::scatter(&post, "a", "b")?,
            plot::pairs(&post, ["a", "b"])?,
            plot::trace(&post, post.names())?,
            plot::forest(&precis(&post, 0.89)?)?,
            plot::regression(&post, &data, "x", "y")?,
            plot::lines(&post, &data, "x", "y", 5)?,
            plot::predictive_check(&post, &data, "y", 1)?,
        ] {
            assert_eq!(figure.to_svg()?.contains("Warning: The chains did not converge"), warned);
        }
    }
    Ok(())
}

#[test]
fn names_stay_text() -> Result<()> {
    for name in [
        "<script>a & 'b' \"c\"</script>",
        r"$\alpha$ to $x^2$",
        r"\$5 **b** `c`",
        "]]><!--",
        "身長",
    ] {
        let figure = plot::scatter(&(&[1.0], &[2.0]), name, name)?.title(name).caption(name).line(
            name,
            &[1.0],
            &[2.0],
        );
        assert_eq!(
            Svg::of(&figure).texts().iter().filter(|text| *text == name).count(),
            5,
            "{name}"
        );
        assert!(!figure.to_svg()?.contains("<script"));
    }
    let svg = Svg::of(&plot::histogram(&[1.0, 2.0], "a\0b\u{1b}c\u{ffff}d\ne")?);
    assert!(svg.texts().contains(&"a b c d e".to_owned()));
    Ok(())
}

#[test]
fn a_million_points_are_small_and_keep_their_outlier() -> Result<()> {
    let (mut x, mut y) = (normal(1_000_000, 1), normal(1_000_000, 2));
    (x[123_456], y[123_456]) = (9.0, -8.0);
    let scatter = plot::scatter(&(&x, &y), "x", "y")?;
    let near = |point: &(f64, f64)| (point.0 - 9.0).abs() < 0.15 && (point.1 + 8.0).abs() < 0.15;
    assert!(Svg::of(&scatter).paths(r#"stroke="none""#).concat().concat().iter().any(near));

    let order = Array1::range(0.0, 1e6, 1.0);
    let line = plot::scatter(&(&[0.0], &[0.0]), "draw", "x")?.line("x", &order, &x);
    assert!(
        Svg::of(&line).paths(MEAN_EDGES)[1][0].iter().any(|point| (point.1 - 9.0).abs() < 0.05)
    );
    for figure in [scatter, line, plot::histogram(&x, "x")?, plot::density(&x, "x")?] {
        assert!(figure.to_svg()?.len() < 200_000);
    }
    Ok(())
}

#[test]
fn extreme_samples_give_a_figure() -> Result<()> {
    let file = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("extreme.png");
    let samples: [&[f64]; 9] = [
        &[0.0],
        &[3.5; 4],
        &[1e300; 2],
        &[-1e305, 1e305],
        &[0.0, 5e-324],
        &[1e-299, 3e-299],
        &[1.0, 1.0 + f64::EPSILON],
        &[1.0, 1.0 + 1e-12],
        &[0.1, 0.2, 0.3, 0.4, 0.5, 1e300],
    ];
    for x in samples {
        for figure in
            [plot::histogram(x, "x")?, plot::density(x, "x")?, plot::pairs(&(x, x), ["x", "y"])?]
        {
            for figure in [figure.clone(), figure.x_limits(0.25, 0.250_001).y_limits(0.0, 1e-9)] {
                let svg = figure.to_svg()?;
                assert!(
                    !svg.contains("NaN") && !svg.contains("inf") && svg.len() < 100_000,
                    "{x:?}"
                );
                figure.save(&file)?;
            }
        }
    }
    Ok(())
}

#[test]
fn bad_input_is_an_error() -> Result<()> {
    let error = plot::density(&[1.0, f64::NAN], "x").unwrap_err();
    assert_eq!((error.kind(), error.row()), (ErrorKind::InvalidValue, Some(2)));
    assert_eq!(kind(plot::histogram(&[f64::MAX], "x")), ErrorKind::InvalidValue);
    assert_eq!(kind(plot::histogram(&Vec::new(), "x")), ErrorKind::Shape);
    assert_eq!(kind(plot::scatter(&(&[1.0], &[1.0, 2.0]), "x", "y")), ErrorKind::Shape);
    assert_eq!(kind(plot::scatter(&[1.0], "x", "y")), ErrorKind::Shape);
    assert_eq!(kind(plot::curve(&Normal::new(0, 1), "x", 1.0, 1.0)), ErrorKind::Setting);
    let data = Data::from_columns([("x", [1.0, 2.5])])?;
    assert_eq!(kind(plot::pairs(&data, std::iter::repeat("x"))), ErrorKind::Limit);

    let good = || plot::histogram(&data, "x").unwrap();
    for figure in [
        good().x_limits(2.0, 1.0),
        good().y_limits(0.0, f64::NAN),
        good().vline(f64::INFINITY),
        good().shade(f64::NAN..1.0),
        good().bin_width(0.0),
        good().bin_width(-1.0),
        good().bin_width(1e-9),
        good().size(0, 0),
        good().size(90, 400).title("a title"),
    ] {
        assert_eq!(kind(Ok(figure)), ErrorKind::Setting);
    }
    assert_eq!(kind(Ok(good().size(u32::MAX, u32::MAX))), ErrorKind::Limit);
    assert_eq!(kind(Ok(good().line("l", &[1.0], &[1.0, 2.0]))), ErrorKind::Shape);
    Ok(())
}

#[test]
fn the_extension_chooses_the_format() -> Result<()> {
    fn shareable(_: &(impl Send + Sync + Clone + std::fmt::Debug)) {}
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    let figure = plot::histogram(&[1.0, 2.0], "x")?.size(300, 200);
    shareable(&figure);
    let saved = |name: &str| {
        figure.save(folder.join(name)).map(|()| std::fs::read(folder.join(name)).unwrap())
    };
    assert_eq!(saved("figure.svg")?, figure.to_svg()?.into_bytes());
    let png = saved("figure.PNG")?;
    assert_eq!(png[..4], *b"\x89PNG");
    assert_eq!(png[16..24], [600u32.to_be_bytes(), 400u32.to_be_bytes()].concat());
    assert_eq!(saved("figure.pdf").unwrap_err().kind(), ErrorKind::Setting);
    assert_eq!(saved("absent/figure.svg").unwrap_err().kind(), ErrorKind::Io);
    Ok(())
}
