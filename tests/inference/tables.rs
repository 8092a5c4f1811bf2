//! What goes into a model and comes out of it, as a service meets them.

use rethinking::prelude::*;
use rethinking::{Result, WarningKind};

use crate::common::*;

#[test]
fn no_rows_give_the_prior() -> Result<()> {
    let none = line(10).filter("y", |_| false)?;
    let text = "y ~ dnorm(mu, s), mu <- a[g] + b * x, a[g] ~ dnorm(1, 2), b ~ dnorm(0, 3)
        s ~ dgamma(50, 10), levels(g) <- c(0, 1)";
    let model = parse(text, &none);
    let fit = map(&model, &none)?;
    near(fit.coef("a[1]")?, 1.0, 1e-6);
    near(fit.sd("b")?, 3.0, 1e-6);
    near(fit.coef("s")?, 4.9, 1e-6);
    assert_eq!(fit.log_lik(), 0.0);
    for sampler in SAMPLERS {
        let post = sampler(&model, &none, 1)?;
        assert_chain_moments(&post, "s", 5.0, 0.5f64.sqrt());
        assert_eq!(post.typed_warnings()[0].kind(), WarningKind::NoRows);
        let new = table([("x", &[0.0]), ("g", &[1.0])]);
        near(sim(&post, "y", &new, 1)?.sd()?[0], 29.5f64.sqrt(), 0.4);
    }
    let (model, tosses) = globe(6, 9);
    let prior = precis(&grid(&model, &tosses.filter("N", |_| false)?)?, 0.89)?;
    near(prior.row("p")?.sd(), 12f64.sqrt().recip(), 1e-3);

    let unlisted = parse("y ~ dnorm(a[g], 1), a[g] ~ dnorm(0, 1)", &none);
    refused(map(&unlisted, &none), rethinking::ErrorKind::Shape, &["`g`", "levels"]);
    Ok(())
}

#[cfg(feature = "serde")]
#[test]
fn a_service_starts_cold_from_no_structs() -> Result<()> {
    let mut m = Model::builder();
    let a = m.param_by("a", "arm", Normal::new(0, 1));
    let s = m.param("s", Normal::new(0, 1));
    m.levels("arm", ["A", "B"]);
    m.observe("spend", Normal::new(a.by("arm") + col("visits"), s));
    let post = nuts(&m.build()?, &Data::from_rows(Vec::<serde_json::Value>::new())?, 1)?;
    assert_eq!(post.names(), ["a[A]", "a[B]", "s"]);
    // An sd is positive, so its prior is half-Normal.
    let mean = (2.0 / std::f64::consts::PI).sqrt();
    assert_chain_moments(&post, "s", mean, (1.0 - mean * mean).sqrt());
    Ok(())
}

#[test]
fn scores_of_the_fitted_rows_say_when_they_are_given_others() -> Result<()> {
    let all = line(80).derive("hit", col("y").above(1))?;
    let (train, test) = (all.filter("g", |g| g < 2.0)?, all.filter("g", |g| g > 2.0)?);
    for outcome in ["y ~ dnorm(b * x, 2)", "hit ~ dbern(inv_logit(b * x))"] {
        let post = post(&format!("{outcome}, b ~ dnorm(0, 1)"), &train)?;
        #[cfg(feature = "serde")]
        let post: Draws = serde_json::from_str(&serde_json::to_string(&post).unwrap()).unwrap();
        for score in [psis, waic] {
            let is_warned = |rows: &Data| -> Result<bool> {
                let score = score(&post, rows)?;
                Ok(score.typed_warnings().iter().any(|w| w.kind() == WarningKind::NotFitted))
            };
            assert!(!is_warned(&train.sample_rows(train.rows(), 1)?)?);
            assert!(test.rows() == train.rows() && is_warned(&test)? && is_warned(&all)?);
        }
    }
    Ok(())
}

#[test]
fn tables_take_a_precision_and_show_small_rates() -> Result<()> {
    let (model, data) = globe(30, 1000);
    let post = sample_grid(&grid(&model, &data)?, 100_000, 1)?;
    // Beta(31, 971) has the mean 0.0309, and 0.0226 to 0.0401 hold 89% of it.
    let band = link(&post, "p", &data)?.pi(0.89)?;
    assert!(band.to_string().ends_with("0.031  0.023  0.040"), "{band}");
    assert!(format!("{band:.1}").ends_with("0.0    0.0    0.0"), "{band:.1}");
    let rows = link(&post, "p", &Data::with_rows(50))?.pi(0.89)?;
    assert_eq!(
        [format!("{rows:#}"), format!("{rows:.40}")].map(|text| text.lines().count()),
        [52, 44]
    );

    let estimates = precis(&table([("x", &[1.0, 2.0, 4.0])]), 0.5)?;
    assert!(format!("{estimates:.4}").contains("2.3333  1.5275  1.5000  3.0000"));
    let score = log_lik(&post, "W", &data)?.held_out()?;
    let deviance = format!("{:.5} ", score.deviance().value);
    assert!(format!("{score:.5}").contains(&deviance));
    assert!(format!("{:.5}", compare([("only", &score)])?).contains(&deviance));
    Ok(())
}

#[test]
fn results_become_tables() -> Result<()> {
    let data = line(30);
    let post = nuts(&parse("y ~ dnorm(a + b * x, 1), c(a, b) ~ dnorm(0, 5)", &data), &data, 1)?;
    let estimates = precis(&post, 0.9)?;
    let row = estimates.row("b")?;
    assert_eq!(estimates.to_data().labels("name")?, ["a", "b"]);
    assert_eq!(estimates.to_data().numbers("upper")?[1], row.interval().upper);
    assert_eq!(Some(estimates.to_data().numbers("rhat")?[1]), row.convergence().unwrap().rhat());

    let band =
        expected(&post, "y", &table([("x", &[0.0, 1.0]), ("mean", &[7.0, 8.0])]))?.hpdi(0.5)?;
    assert_eq!(band.to_data().names(), ["x", "mean", "mean_", "lower", "upper"]);
    assert_eq!(band.to_data().numbers("mean_")?, band.mean());

    let score = psis(&post, &data)?;
    assert_eq!(score.to_data().numbers("pareto_k")?, score.pareto_k());
    let ranking = compare([("line", &score)])?;
    assert_eq!(ranking.to_data().numbers("deviance")?[0], score.deviance().value);

    #[cfg(feature = "serde")]
    {
        let json = serde_json::json!([estimates, band, score, ranking]);
        assert_eq!(json[0]["rows"][1]["sd"], row.sd());
        assert_eq!((&json[1]["interval"], &json[1]["rows"][1]["x"]), (&"HPDI".into(), &1.into()));
        assert_eq!(json[2]["elpd"]["se"], score.elpd().se);
        assert_eq!(json[3]["rows"][0]["model"], "line");
    }
    Ok(())
}

#[test]
fn a_model_can_be_put_together_at_run_time() -> Result<()> {
    let long = "long".repeat(40);
    let columns: Vec<_> = ["x", &long].iter().map(|name| col(&format!("{name}1"))).collect();
    let priors: [Box<dyn Continuous>; 2] =
        [Box::new(Normal::new(0, 1)), Box::new(Exponential::new(2))];
    let mut m = Model::builder();
    let mut mu = Expr::from(3);
    for (k, (prior, column)) in priors.iter().zip(columns).enumerate() {
        mu += m.param(&format!("b{k}"), prior) * column;
    }
    mu /= 2;
    let likelihood: Box<dyn Distribution> = Box::new(Normal::new(mu, 1));
    m.observe("y", likelihood);
    let text =
        format!("y ~ dnorm((3 + b0 * x1 + b1 * {long}1) / 2, 1)\nb0 ~ dnorm(0, 1)\nb1 ~ dexp(2)");
    assert_eq!(m.build()?.to_string(), text);
    Ok(())
}

#[test]
fn a_file_with_only_the_plot_1_10_does_not_predict_for_1_1() -> Result<()> {
    let read = |text: &str| Data::from_csv(text.as_bytes());
    let post =
        post("y ~ dnorm(a[plot], 0.01), a[plot] ~ dnorm(0, 99)", &read("plot,y\n1.1,3\n1.10,8")?)?;
    near(expected(&post, "y", &read("plot\n1.10")?)?.mean()?[0], 8.0, 0.01);
    near(expected(&post, "y", &read("plot\n1.1")?)?.mean()?[0], 3.0, 0.01);
    Ok(())
}

#[test]
fn tied_knots_are_blamed_on_the_ties() {
    let data = table([("x", &each(40, |i| (i as f64 - 29.0).max(0.0))), ("y", &normals(40, 1))]);
    let tied = fit("y ~ dnorm(bs(x, knots = 4) %*% w, 1), w ~ dnorm(0, 1)", &data);
    refused(
        tied,
        rethinking::ErrorKind::InvalidValue,
        &["is 0 in 30 of its 40 rows", "knots = c("],
    );
}
