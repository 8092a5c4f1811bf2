//! Measurement error, imputation, and discrete values that are summed out.

use rethinking::ErrorKind;
use rethinking::prelude::*;

use crate::*;

fn gappy() -> Data {
    let x = [0.5, f64::NAN, -1.0, 1.5, f64::NAN, 0.2];
    table([("x", &x), ("y", &[1.2, 3.0, -2.1, 2.8, -1.0, 0.3])])
}

#[test]
fn an_imputed_value_has_its_conditional_mean() {
    let text =
        "y ~ dnorm(mu, 1), mu <- b * x, x ~ dnorm(m, 1), b ~ dnorm(2, 0.001), m ~ dnorm(0, 0.001)";
    let post = reloaded(&sample(text, &gappy()));
    // x | y is Normal(2 y / 5, 1 / 5).
    assert_mean(&post, "x_impute[1]", 1.2);
    assert_mean(&post, "x_impute[2]", -0.4);
    assert_eq!(post.imputed()[0].rows(), [2, 5]);
    assert!(post.to_string().contains("2 values of `x`, in rows 2, 5"));
    assert_near(link(&post, "mu", &gappy()).unwrap().mean().unwrap()[1], 2.4, 0.1);
    let other = table([("x", &[f64::NAN, 1.0])]);
    assert_eq!(link(&post, "mu", &other).unwrap_err().kind(), ErrorKind::Missing);
}

#[test]
fn map_integrates_imputed_values_out() {
    let imputed = fit("y ~ dnorm(b * x, 1), x ~ dnorm(m, 1), c(b, m) ~ dflat()", &gappy());
    let filled = gappy().with_column("x", [0.5, 0.0, -1.0, 1.5, 0.0, 0.2]).unwrap();
    let seen = filled.with_column("seen", [1, 0, 1, 1, 0, 1]).unwrap();
    let by_hand = "y | seen ~ dnorm(b * x, 1), y | !seen ~ dnorm(b * m, sqrt(1 + b^2))
                   x | seen ~ dnorm(m, 1), c(b, m) ~ dflat()";
    let by_hand = fit(by_hand, &seen);
    for name in ["b", "m"] {
        assert_near(imputed.coef(name).unwrap(), by_hand.coef(name).unwrap(), 1e-5);
    }
}

#[test]
fn a_gap_that_no_line_uses_is_an_error() {
    let error =
        map(&parse("x ~ dnorm(a + y, 1), a ~ dnorm(0, 1)", &gappy()), &gappy()).unwrap_err();
    assert_eq!((error.kind(), error.row()), (ErrorKind::Missing, Some(2)));
}

#[test]
fn a_true_value_behind_each_row_adds_its_variance() {
    let (y, se) = (normals(20, 1), each(20, |i| 0.1 + i as f64 / 50.0));
    let data = table([("y", &y), ("se", &se)]);
    let text =
        "y ~ dnorm(truth, se), truth[i] ~ dnorm(m, s), c(m, s) ~ dflat(), twice <- 2 * truth";
    let latent = fit(text, &data);
    let marginal = fit("y ~ dnorm(m, sqrt(se^2 + s^2)), c(m, s) ~ dflat()", &data);
    for name in ["m", "s"] {
        assert_near(latent.coef(name).unwrap(), marginal.coef(name).unwrap(), 1e-5);
    }

    // Other rows do not borrow the fitted rows' values.
    let post = sample_mvn(&latent, 4000, 1).unwrap();
    let other = table([("se", &[0.01; 20])]);
    assert_eq!(link(&post, "twice", &other).unwrap_err().kind(), ErrorKind::UnseenLabel);
    let drawn = Link::new().new_groups(1).prepare(&post, "twice").unwrap().predict(&other).unwrap();
    assert!(drawn.sd().unwrap()[0] > 1.0);
    assert!(sim(&post, "y", &other, 1).unwrap().sd().unwrap()[0] > 0.5);
    assert_eq!(link(&post, "twice", &table([("truth", &[4.0])])).unwrap().mean().unwrap()[0], 8.0);
}

#[test]
fn a_discrete_value_that_was_never_seen_makes_a_mixture() {
    let noise = normals(40, 2);
    let y = each(40, |i| noise[i] + if i % 4 == 0 { 4.0 } else { 0.0 });
    let data = table([("y", &y)]);
    let priors = "a ~ dnorm(0, 1), b ~ dnorm(4, 1), p ~ dbeta(2, 2)";
    let mixture = fit(&format!("y ~ mixture(p, dnorm(b, 1), dnorm(a, 1)), {priors}"), &data);
    let [a, b, p] = ["a", "b", "p"].map(|name| mixture.coef(name).unwrap());
    let odds = p / (1.0 - p) * (((y[1] - a).powi(2) - (y[1] - b).powi(2)) / 2.0).exp();
    for (text, chance) in [
        ("y ~ dnorm(a + (b - a) * z, 1), z ~ dbern(p)", "z_prob[2]"),
        ("y ~ dnorm(c(a, b)[z], 1), z ~ dcategorical(c(1 - p, p))", "z_prob[2,2]"),
    ] {
        let summed = fit(&format!("{text}, {priors}"), &data);
        assert_near(summed.log_lik(), mixture.log_lik(), 1e-6);
        assert_near(summed.coef(chance).unwrap(), odds / (1.0 + odds), 1e-6);
        let scores = [&summed, &mixture].map(|fit| {
            let post = reloaded(&sample_mvn(fit, 100, 1).unwrap());
            log_lik(&post, "y", &data).unwrap().matrix().unwrap().sum()
        });
        assert_near(scores[0], scores[1], 1e-2);
    }
}

#[test]
fn a_discrete_column_is_summed_out_only_in_its_gaps() {
    let z = [1.0, 0.0, f64::NAN, 1.0, f64::NAN, 0.0];
    let data = table([("z", &z), ("y", &[2.0, 0.1, 1.7, 2.4, -0.5, 0.4])]);
    let summed =
        fit("y ~ dnorm(a[z], 1), z ~ dbern(p), a[z] ~ dnorm(0, 3), p ~ dbeta(2, 2)", &data);
    let data = data.with_column("z", [1, 0, -1, 1, -1, 0]).unwrap();
    let by_hand = "y | z >= 0 ~ dnorm(a0 + (a1 - a0) * z, 1), z | z >= 0 ~ dbern(p)
                   y | z < 0 ~ mixture(p, dnorm(a1, 1), dnorm(a0, 1))
                   c(a0, a1) ~ dnorm(0, 3), p ~ dbeta(2, 2)";
    let by_hand = fit(by_hand, &data);
    assert_near(summed.coef("a[1]").unwrap(), by_hand.coef("a1").unwrap(), 1e-6);
    assert_near(summed.log_lik(), by_hand.log_lik(), 1e-6);
    assert_eq!(summed.imputed()[0].rows(), [3, 5]);
}

#[test]
fn a_weight_counts_rows_that_each_have_their_own_discrete_value() {
    let columns = [("y", [1, 1, 0, 0]), ("x", [1, 0, 1, 0]), ("count", [5, 2, 1, 6])];
    let counted = Data::from_columns(columns).unwrap();
    let repeat = |values: [i32; 4]| -> Vec<i32> {
        values.iter().zip(columns[2].1).flat_map(|(&x, count)| vec![x; count as usize]).collect()
    };
    let repeated = Data::from_columns(columns.map(|(name, own)| (name, repeat(own)))).unwrap();
    let text = "y ~ dbern(0.1 + 0.8 * z), x ~ dbern(0.2 + 0.7 * z), z ~ dbern(p), p ~ dbeta(2, 2)";
    let weighted = fit(&format!("{text}, weights(y) <- count, weights(x) <- count"), &counted);
    let plain = fit(text, &repeated);
    for name in ["p", "z_prob[1]"] {
        assert_near(weighted.coef(name).unwrap(), plain.coef(name).unwrap(), 1e-8);
    }
    let first_row = |fit, data| {
        let post = reloaded(&sample_mvn(fit, 10, 1).unwrap());
        log_lik(&post, "y", data).unwrap().matrix().unwrap()[[0, 0]]
    };
    assert_near(first_row(&weighted, &counted), 5.0 * first_row(&plain, &repeated), 1e-6);

    let uneven = parse(&format!("{text}, weights(y) <- count"), &counted);
    assert!(map(&uneven, &counted).unwrap_err().to_string().contains("the same weights"));
}

#[test]
fn a_series_with_gaps_can_be_drawn_from_its_prior() {
    let data = table([("y", &[1.0, 2.0, f64::NAN, 1.5])]);
    let model = parse("y ~ dnorm(b * lag(y, 1), 0.1), b ~ dnorm(0.5, 0.001)", &data);
    assert_mean(&sample_prior(&model, &data, 1000, 1).unwrap(), "y_impute[1]", 1.0);
}

#[test]
fn many_rows_with_gaps_in_two_columns_have_the_density_of_plain_arithmetic()
-> rethinking::Result<()> {
    let rows = 600;
    let column = |seed| Normal::new(0, 1).sample(rows, seed);
    let (x, w, y) = (column(1)?, column(2)?, column(3)?);
    let with_gaps = |values: &[f64], every: usize| -> Vec<Option<f64>> {
        (0..rows).map(|row| (row % every > 0).then_some(values[row])).collect()
    };
    let (x, w) = (with_gaps(&x.to_vec(), 7), with_gaps(&w.to_vec(), 10));
    let data =
        Data::from_columns([("x", x.clone()), ("w", w.clone())])?.with_column("y", y.clone())?;
    let text =
        "y ~ dnorm(a + b * x * w + x, s), x ~ dnorm(a, 2), w ~ dnorm(0, 1), c(a, b, s) ~ dflat()";
    let density = rethinking::log_density(&Model::parse(text, &data)?, &data)?;
    let point = Uniform::new(0.5, 1.5).sample(density.names().len(), 4)?;
    let value = |name: &str| point[density.names().iter().position(|own| own == name).unwrap()];
    let filled = |name: &str, column: &[Option<f64>]| -> Vec<f64> {
        let mut gaps = (1..).map(|gap| value(&format!("{name}_impute[{gap}]")));
        column.iter().map(|own| own.or_else(|| gaps.next()).unwrap()).collect()
    };
    let (x, w) = (filled("x", &x), filled("w", &w));
    let ln_normal = |x: f64, mean: f64, sd: f64| {
        -((x - mean) / sd).powi(2) / 2.0 - (sd * std::f64::consts::TAU.sqrt()).ln()
    };
    let [a, b, s] = ["a", "b", "s"].map(value);
    let of_row = |i: usize| {
        ln_normal(y[i], a + b * x[i] * w[i] + x[i], s)
            + ln_normal(x[i], a, 2.0)
            + ln_normal(w[i], 0.0, 1.0)
    };
    let expected: f64 = (0..rows).map(of_row).sum();
    assert!((density.value(&point)? - expected).abs() < 1e-8);
    Ok(())
}

#[test]
fn map_refuses_gaps_whose_prior_has_several_peaks() {
    let text = "y ~ dnorm(b * x, 1), x ~ mixture(q, dnorm(-1, s), dnorm(1, s))
        b ~ dnorm(0, 1), q ~ dbeta(2, 2), s ~ dexp(1)";
    let error = map(&Model::parse(text, &gappy()).unwrap(), &gappy()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Multilevel);
    assert!(error.to_string().contains("mixture"), "{error}");
}
