//! Censoring, truncation, mixtures, weights, categories and conditions.

use rethinking::ErrorKind::{InvalidValue, Model as BadModel, UnknownName, UnseenLabel};
use rethinking::prelude::*;
use rethinking::{Result, WarningKind, log_density};
use statrs::distribution::{ContinuousCDF, Normal as Gaussian};

use crate::common::*;

const INF: f64 = f64::INFINITY;

/// Three events and two censored waits, which total 15.
fn waits() -> Data {
    table([("t", &[1.0, 2.0, 3.0, 4.0, 5.0]), ("c", &[0.0, 1.0, 0.0, 1.0, 0.0])])
}

#[track_caller]
fn assert_same_fit(a: &Fit, b: &Fit) {
    near(a.log_lik(), b.log_lik(), 1e-6);
    for name in a.names() {
        assert_coef(a, name, b.coef(name).unwrap(), b.sd(name).unwrap());
    }
}

#[test]
fn censored_waits_have_their_gamma_posterior_however_written() -> Result<()> {
    let data = waits();
    let mut m = Model::builder();
    let rate = m.param("r", Gamma::new(2, 1));
    m.observe("t", Exponential::new(rate).right_censored(col("c")));
    let built = m.build()?;
    let mut m = Model::builder();
    let wait = Exponential::new(m.param("r", Gamma::new(2, 1)));
    m.observe("t", wait.clone().when(!col("c")));
    m.observe("t", Custom::new(|t| wait.lccdf(t)).when(col("c")));
    let written = [
        "t ~ dweibull(1, 1 / r), censored(t) <- c",
        "t ~ dgamma(1, r), censored(t) <- c",
        "t | c == 0 ~ dexp(r), t | c == 1 ~ custom(exponential_lccdf(!Y | r))",
    ];
    let parsed = written.map(|text| parse(&format!("{text}, r ~ dgamma(2, 1)"), &data));
    // The posterior is Gamma(5, 16).
    for model in parsed.iter().chain([&built, &m.build()?]) {
        assert_coef(&map(model, &data)?, "r", 4.0 / 16.0, 2.0 / 16.0);
    }
    let (mean, sd) = (5.0 / 16.0, 5f64.sqrt() / 16.0);
    for sampler in SAMPLERS {
        assert_chain_moments(&sampler(&built, &data, 1)?, "r", mean, sd);
    }
    let post = sample_grid(&grid(&built, &data)?, 40_000, 1)?;
    assert_moments(post.get("r")?, mean, sd);

    // A simulated wait is not censored, and needs no codes: it is Lomax, of mean 4 and variance 80 / 3.
    let simulated = sim(&post, "t", &Data::with_rows(1), 1)?.matrix()?;
    assert_moments(simulated.column(0), 4.0, (80.0f64 / 3.0).sqrt());
    let pointwise = log_lik(&post, "t", &data)?;
    near(pointwise.matrix()?[[0, 1]], -2.0 * post.get("r")?[0], 1e-12);
    refused(pointwise.loo_pit(1), BadModel, &["censored"]);
    assert_eq!(sample_prior(&built, &Data::with_rows(1), 10, 1)?.count(), 10);

    let ignoring =
        sample_grid(&grid(&parse("t ~ dexp(r), r ~ dgamma(2, 1)", &data), &data)?, 100, 1)?;
    let scores = [waic(&post, &data)?, waic(&ignoring, &data)?];
    refused(compare([("a", &scores[0]), ("b", &scores[1])]), InvalidValue, &["censor"]);
    Ok(())
}

#[test]
fn each_kind_of_limit_has_its_probability() -> Result<()> {
    let data = table([("y", &[0.5, 1.0, -1.0, 0.0]), ("c", &[0.0, 1.0, -1.0, 2.0])])
        .with_column("to", [f64::NAN, INF, f64::NAN, 2.0])?;
    let model = parse("y ~ dnorm(m, 1), censored(y, to) <- c, m ~ dflat()", &data);
    let cdf = |z: f64| Gaussian::standard().cdf(z);
    let exact = ln_normal(0.5, 0.3, 1.0) + (cdf(-0.7) * cdf(-1.3) * (cdf(1.7) - cdf(-0.3))).ln();
    let fit = map(&model, &data)?;
    let post = sample_mvn(&fit, 2, 1)?;
    let m = post.get("m")?[0];
    near(log_lik(&post, "y", &data)?.matrix()?[[0, 3]], (cdf(2.0 - m) - cdf(-m)).ln(), 1e-9);
    near(log_density(&model, &data)?.value(&[0.3])?, exact, 1e-9);

    // A count that is recorded as "2 or more" may be 2.
    let counts = table([("y", &[0.0, 2.0]), ("c", &[0.0, 1.0])]);
    let model = parse("y ~ dpois(exp(a)), censored(y) <- c, a ~ dflat()", &counts);
    near(log_density(&model, &counts)?.value(&[0.0])?, -1.0 + (1.0 - 2.0 / 1f64.exp()).ln(), 1e-12);
    Ok(())
}

#[test]
fn whole_weights_are_repeated_rows() -> Result<()> {
    let data =
        line(40).with_column("w", each(40, |i| (i % 4) as f64))?.derive("k", col("y").above(1))?;
    let mut repeated = data.filter("w", |w| w >= 1.0)?;
    for copy in [2.0, 3.0] {
        repeated = repeated.append(&data.filter("w", |w| w >= copy)?)?;
    }
    for (outcome, line) in [
        ("y", "y ~ dnorm(a[g] + b * x, s), s ~ dexp(1)"),
        ("y", "y ~ dlogis(a[g] + b * x, s), s ~ dexp(1), censored(y) <- x > 1"),
        ("k", "k ~ dbern(Phi(a[g] + b * x))"),
    ] {
        let text = format!("{line}, a[g] ~ dnorm(0, 2), b ~ dnorm(0, 2)");
        let weighted = fit(&format!("{text}, weights({outcome}) <- w"), &data)?;
        assert_same_fit(&weighted, &fit(&text, &repeated)?);
    }
    Ok(())
}

#[test]
fn a_truncated_prior_is_renormalised() -> Result<()> {
    // With no news from the data, `m` keeps its prior only if the share that is cut is put back.
    let data = table([("y", &[0.0])]);
    let model = parse("y ~ dnorm(a, 1e6), a ~ dnorm(m, 1) T[0, ], m ~ dnorm(0, 1)", &data);
    assert_chain_moments(&LONG_NUTS(&model, &data, 1)?, "m", 0.0, 1.0);
    let prior = sample_prior(&model, &data, 20_000, 1)?;
    assert_moments(prior.get("m")?, 0.0, 1.0);
    assert!(prior.get("a")?.iter().all(|&a| a >= 0.0));
    Ok(())
}

#[test]
fn a_hurdle_is_a_bernoulli_and_a_truncated_count() -> Result<()> {
    let y = GammaPoisson::new(3, 2).hurdle(0.3).sample(300, 1)?;
    let data = Data::from_columns([("y", y)])?.derive("none", col("y").equals(0))?;
    let priors = "p ~ dbeta(1, 1), c(m, phi) ~ dexp(0.1)";
    let whole = fit(&format!("y ~ hurdle(p, dgampois(m, phi)), {priors}"), &data)?;
    let parts = format!("none ~ dbern(p), y | y > 0 ~ dgampois(m, phi) T[1, ], {priors}");
    assert_same_fit(&whole, &fit(&parts, &data)?);
    let one = Data::with_rows(1);
    refused(sim(&post(&parts, &data)?, "y", &data, 1), BadModel, &["depend on `y` itself"]);

    let post = sample_mvn(&whole, 10, 1)?;
    let [p, m, phi] = ["p", "m", "phi"].map(|name| post.get(name).unwrap()[0]);
    let mean = (1.0 - p) * m / (1.0 - (phi / (phi + m)).powf(phi));
    near(expected(&post, "y", &one)?.matrix()?[[0, 0]], mean, 1e-12);
    near(probability(&post, "y", 0, &one)?.matrix()?[[0, 0]], p, 1e-12);
    Ok(())
}

#[test]
fn text_outcomes_follow_their_levels() -> Result<()> {
    let trips = ["car", "bus", "car", "walk", "car", "bus", "walk", "car"];
    let data = Data::from_columns([("trip", trips)])?;
    let levels = r#"levels(trip) <- c("walk", "bus", "car")"#;
    let choice = "trip ~ dcategorical(softmax(0, a, b)), c(a, b) ~ dflat()";
    refused(fit(choice, &data), InvalidValue, &[r#"`levels(trip) <- c("bus", "car", "walk")`"#]);
    let fitted = fit(&format!("{choice}, {levels}"), &data)?;
    assert_coef(&fitted, "a", 0.0, 1.0);
    assert_coef(&fitted, "b", 2f64.ln(), 0.75f64.sqrt());

    let post = sample_mvn(&fitted, 10, 1)?;
    let [a, b] = ["a", "b"].map(|name| post.get(name).unwrap()[0].exp());
    let one = Data::with_rows(1);
    near(probability(&post, "trip", "car", &one)?.matrix()?[[0, 0]], b / (1.0 + a + b), 1e-12);
    near(log_lik(&post, "trip", &data)?.matrix()?[[0, 1]], (a / (1.0 + a + b)).ln(), 1e-12);
    refused(probability(&post, "trip", "cart", &one), UnknownName, &["cart", "`car`"]);
    let typo = Data::from_columns([("trip", ["bus", "tram"])])?;
    refused(log_lik(&post, "trip", &typo), InvalidValue, &["`trip`", "row 2", "`tram`"]);

    let ordered = fit(&format!("trip ~ dordlogit(0, cuts), cuts ~ dflat(), {levels}"), &data)?;
    near(inv_logit(ordered.coef("cuts[1]")?), 0.25, 1e-6);
    near(inv_logit(ordered.coef("cuts[2]")?), 0.5, 1e-6);

    let answers = Data::from_columns([("said", ["yes", "no", "yes", "yes"])])?;
    let text = r#"said ~ dbern(p), p ~ dunif(0, 1), levels(said) <- c("no", "yes")"#;
    near(fit(text, &answers)?.coef("p")?, 0.75, 1e-6);
    Ok(())
}

#[test]
fn a_column_is_compared_with_a_label() -> Result<()> {
    let data =
        table([("y", &[1.0, 3.0, 7.0, 2.0])]).with_column("tree", ["ash", "elm", "oak", "ash"])?;
    let text = r#"y ~ dnorm(mu, 1), mu <- a + b * (tree == "oak"), c(a, b) ~ dnorm(0, 1e6)"#;
    let fitted = fit(text, &data)?;
    assert_coef(&fitted, "b", 5.0, (4.0f64 / 3.0).sqrt());
    assert_eq!(&parse(&fitted.model().to_string(), &data), fitted.model());
    assert_eq!(data.derive("is_ash", col("tree").is("ash"))?.numbers("is_ash")?.sum(), 2.0);
    let post = sample_mvn(&fitted, 10, 1)?;
    let elm = link(&post, "mu", &Data::from_columns([("tree", ["elm"])])?)?;
    assert_eq!(elm.matrix()?[[0, 0]], post.get("a")?[0]);
    refused(link(&post, "mu", &Data::from_columns([("tree", ["Oak"])])?), UnseenLabel, &["`Oak`"]);
    refused(fit(&text.replace("oak", "oka"), &data), UnseenLabel, &["`oka`", "`oak`"]);
    // One fold has no oak.
    assert!(Cv::leave_one_out().run(fitted.model(), &data, 1)?.elpd().value < 0.0);
    Ok(())
}

#[test]
fn bad_records_name_their_column_row_and_value() {
    let data = table([("y", &[1.0, 2.0, 0.5]), ("c", &[0.0, 3.0, 2.0]), ("w", &[1.0, 1.0, -2.0])]);
    let refuses = |lines: &str, kind, words: &[&str]| {
        refused(fit(&format!("{lines}, a ~ dexp(1)"), &data), kind, words);
    };
    refuses("y ~ dexp(a), censored(y) <- c", InvalidValue, &["`c`", "row 2", "3 is not a code"]);
    refuses("y ~ dexp(a), weights(y) <- w", InvalidValue, &["`w`", "row 3", "-2"]);
    refuses("y ~ dexp(a) T[0.75, ]", InvalidValue, &["`y`", "row 3", "0.5 is below 0.75"]);
    refuses("y ~ dexp(a), censored(y, w) <- 2 * (c == 2)", InvalidValue, &["row 3", "0.5 to -2"]);
    refuses("y | c > 0 ~ dpois(a)", InvalidValue, &["row 3", "0.5 is not a count"]);
    refuses("y ~ custom_discrete(-a * y)", InvalidValue, &["row 3", "0.5 is not a count"]);
    refuses("y ~ dexp(1 + a), weights(y) <- a", BadModel, &["`weights(y)`", "data alone"]);
    refuses("y | y > a ~ dexp(a)", BadModel, &["condition", "data alone"]);
    refuses("y ~ dskewnorm(a, 1, 1) T[0, ]", BadModel, &["`dskewnorm` has no CDF"]);
    refuses("y ~ dbeta(a, 1) T[0.1, ]", InvalidValue, &["row 1", "strictly between"]);
}

/// The expected values are from R's `pgamma`, `pnbinom`, `pt` and `pbeta`.
#[test]
fn the_shape_of_a_censored_or_truncated_family_is_estimated() -> Result<()> {
    let data = table([
        ("y", &[1.2, 3.0, 0.4, 2.2, 5.0, 5.0, 0.9, 1.7]),
        ("share", &[1.2, 3.0, 0.4, 2.2, 5.0, 5.0, 0.9, 1.7].map(|y| y / 6.0)),
        ("count", &[1.0, 4.0, 2.0, 7.0, 40.0, 40.0, 3.0, 12.0]),
        ("code", &[0.0, 0.0, 0.0, 0.0, 1.0, 1.0, -1.0, 0.0]),
    ]);
    let gamma = fit("y ~ dgamma(a, b), censored(y) <- code, c(a, b) ~ dflat()", &data)?;
    for (name, mode, sd) in [("a", 1.0040966, 0.5795318), ("b", 0.3185601, 0.2585091)] {
        near(gamma.coef(name)?, mode, 1e-6);
        near(gamma.sd(name)?, sd, 1e-5);
    }
    for (lines, point, slopes) in [
        ("count ~ dgampois(a, b), censored(count) <- code", [9.0, 1.5], [0.76941775, -3.84525429]),
        ("y ~ dstudent(a, b, 1), censored(y) <- code", [3.0, 1.5], [-0.88508163, 1.22401638]),
        ("share ~ dbeta(a, b) T[, 0.9]", [2.0, 1.5], [-3.69638447, 1.77927073]),
    ] {
        let model = parse(&format!("{lines}, c(a, b) ~ dflat()"), &data);
        let gradient = rethinking::log_density(&model, &data)?.gradient(&point)?;
        gradient.iter().zip(slopes).for_each(|(&got, want)| near(got, want, 1e-7));
    }
    Ok(())
}

#[test]
fn a_step_is_refused_where_a_gradient_is_needed_and_a_hinge_is_not() -> Result<()> {
    let (x, noise) = (each(60, |i| i as f64 / 6.0), normals(60, 1));
    let y = each(60, |i| 3.0 * (x[i] - 4.05).max(0.0) + 0.1 * noise[i]);
    let data = table([("x", &x), ("y", &y)]);
    let text = |mean: &str| format!("y ~ dnorm({mean}, 0.1), b ~ dnorm(0, 5), k ~ dunif(0, 10)");
    let hinge = fit(&text("b * max(x - k, 0)"), &data)?;
    near(hinge.coef("k")?, 4.05, Z * hinge.sd("k")?);
    for spelling in ["b * (x > k) * (x - k)", "ifelse(x - k <= 0, 0, b * x - b * k)"] {
        assert_same_fit(&fit(&text(spelling), &data)?, &hinge);
    }

    // The jump is so plain that its place is uniform between the two rows that it parts.
    let data = data.with_column("y", each(60, |i| f64::from(i >= 30) * 2.0 + 0.1 * noise[i]))?;
    let step = parse(&text("ifelse(x > k, b, 0)"), &data);
    refused(map(&step, &data), BadModel, &["`k`", "step", "`metropolis`"]);
    refused(nuts(&step, &data, 1), BadModel, &["`k`", "step"]);
    let (mean, sd) = (29.5 / 6.0, 1.0 / 6.0 / 12f64.sqrt());
    assert_chain_moments(&metropolis(&step, &data, 1)?, "k", mean, sd);
    let summary = precis(&grid(&step, &data)?, 0.89)?;
    near(summary.row("k")?.mean(), mean, 0.2 * sd);
    near(summary.row("k")?.sd(), sd, 0.1 * sd);
    Ok(())
}

#[test]
fn components_that_can_swap_labels_are_reported() -> Result<()> {
    let y = Mixture::new([(0.4, Normal::new(-2, 1)), (0.6, Normal::new(3, 1))]).sample(200, 1)?;
    let data = Data::from_columns([("y", y)])?;
    let mixture = "y ~ mixture(w, dnorm(m1, s), dnorm(m2, s)), w ~ dbeta(2, 2), s ~ dexp(1)";
    let swaps = |priors: &str| -> Result<[Option<Vec<String>>; 2]> {
        let model = parse(&format!("{mixture}, {priors}"), &data);
        let both = [map(&model, &data)?.typed_warnings(), nuts(&model, &data, 1)?.typed_warnings()];
        Ok(both.map(|warnings| {
            let found = warnings.iter().find(|own| own.kind() == WarningKind::LabelSwitching);
            found.map(|warning| warning.names().to_vec())
        }))
    };
    let means = Some(vec!["m1".to_owned(), "m2".to_owned()]);
    assert_eq!(swaps("c(m1, m2) ~ dnorm(0, 5)")?, [means.clone(), means]);
    assert_eq!(swaps("m1 ~ dnorm(-3, 1), m2 ~ dnorm(3, 1)")?, [None, None]);
    Ok(())
}

#[test]
fn a_row_at_a_limit_counts_as_that_limit() -> Result<()> {
    let (dose, noise) = (each(24, |i| (i % 6) as f64), normals(24, 1));
    let y = each(24, |i| 2.0 * dose[i] / (2.0 + dose[i]) + 0.1 * noise[i]);
    let dead = each(24, |i| dose[i] * f64::from(i % 4 > 0));
    let data = table([("dose", &dose), ("y", &y), ("dead", &dead)]);
    let dosed = data.filter("dose", |dose| dose > 0.0)?;
    // A dose of 0 gives a mean of 0, or a certain count, whatever the parameters are.
    for line in [
        "y ~ dnorm(a / (1 + (2 / dose)^b), 0.1)",
        "y ~ dnorm((a * dose)^b, 0.1)",
        "y ~ dnorm(sqrt(a * dose + b * dose^2), 0.1)",
        "y ~ dnorm(2 * inv_logit(b * log(dose) - a), 0.1)",
        "dead ~ dbinom(6, inv_logit(b * log(dose) - a))",
        "dead ~ dpois(exp(b * log(dose) - a))",
    ] {
        let text = format!("{line}, c(a, b) ~ dlnorm(-0.5, 0.5)");
        let (all, rest) = (fit(&text, &data)?, fit(&text, &dosed)?);
        for name in ["a", "b"] {
            assert_coef(&all, name, rest.coef(name)?, rest.sd(name)?);
        }
    }
    // Far past the rise, the inner `exp` overflows and the curve is flat at 1.
    let far = table([("x", &[-1.0, 0.0, 1.0, 5000.0]), ("y", &[0.3, 0.6, 0.9, 1.0])]);
    let text = "y ~ dnorm(1 - exp(-exp(b * x)), 0.1), b ~ dlnorm(0, 1)";
    let rest = fit(text, &far.filter("x", |x| x < 2.0)?)?;
    assert_coef(&fit(text, &far)?, "b", rest.coef("b")?, rest.sd("b")?);
    Ok(())
}

#[test]
fn a_list_of_probabilities_may_have_a_name() -> Result<()> {
    let data = table([("y", &[1.0, 2.0, 2.0, 3.0, 3.0, 3.0, 3.0])]);
    let fitted = fit("y ~ dcategorical(p), p <- softmax(0, a, b), c(a, b) ~ dflat()", &data)?;
    assert_coef(&fitted, "b", 4f64.ln(), 1.25f64.sqrt());
    Ok(())
}

#[test]
fn a_noisy_change_point_is_sampled() -> Result<()> {
    let (x, noise) = (each(200, |i| i as f64 / 100.0), normals(200, 3));
    let y = each(200, |i| f64::from(i >= 120) * 2.0 + noise[i]);
    let data = table([("x", &x), ("y", &y)]);
    let model =
        parse("y ~ dnorm(ifelse(x > k, a, b), 1), c(a, b) ~ dflat(), k ~ dunif(0.2, 1.8)", &data);
    // With the two means integrated out, each gap between rows has a weight in closed form.
    let side = |y: &[f64]| {
        y.iter().sum::<f64>().powi(2) / y.len() as f64 / 2.0 - (y.len() as f64).ln() / 2.0
    };
    let gaps = (21..=180).map(|i| (x[i] - 0.005, (side(&y[..i]) + side(&y[i..])).exp()));
    let moment = |power| gaps.clone().map(|(k, weight)| k.powi(power) * weight).sum::<f64>();
    let mean = moment(1) / moment(0);
    let sd = (moment(2) / moment(0) - mean * mean + 0.01f64.powi(2) / 12.0).sqrt();
    let post = metropolis(&model, &data, 1)?;
    assert!(post.is_converged(), "{post}");
    assert_chain_moments(&post, "k", mean, sd);
    Ok(())
}
