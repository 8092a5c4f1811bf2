//! What supports, groups and names mean.

use rethinking::ErrorKind::{self, Support, UnknownName, UnseenLabel};
use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

#[test]
fn a_scale_is_cut_to_its_domain_however_it_gets_there() -> Result<()> {
    let data = line(20).with_column("w", each(20, |i| 1.0 + i as f64))?;
    for (sd, rest, name) in [
        ("s", "s", "s"),
        ("alias", "alias <- other, other <- s, s", "s"),
        ("s[g]", "s[g]", "s[3]"),
        ("s * w", "s", "s"),
        ("2 * abs(x) * s", "s", "s"),
        ("s[g] / sqrt(w)", "s[g]", "s[0]"),
    ] {
        let text = format!("y ~ dnorm(0, {sd}), {rest} ~ dcauchy(0, 1)");
        let prior = sample_prior(&parse(&text, &data), &data, 10_000, 1)?;
        assert_eq!(prior.prob_above(name, 0.0)?, 1.0, "{text}");
        near(prior.prob_above(name, 1.0)?, 0.5, Z * 0.005);
        let half = fit(&text.replace("dcauchy(0, 1)", "dhalfcauchy(1)"), &data)?;
        assert_coef(&fit(&text, &data)?, name, half.coef(name)?, half.sd(name)?);
    }
    // A sum leaves the sign free.
    let model = parse("y ~ dnorm(0, s + 50), s ~ dnorm(0, 1)", &data);
    near(sample_prior(&model, &data, 10_000, 1)?.prob_above("s", 0.0)?, 0.5, Z * 0.005);
    let (_, tosses) = globe(6, 9);
    let prior =
        sample_prior(&parse("W ~ dbinom(N, p), p ~ dunif(-1, 3)", &tosses), &tosses, 10_000, 1)?;
    assert_moments(prior.get("p")?, 0.5, 12f64.powf(-0.5));
    Ok(())
}

#[test]
fn a_cut_that_depends_on_a_parameter_or_leaves_nothing_is_refused() {
    let data = line(20);
    let moving = parse("y ~ dnorm(0, s[g]), s[g] ~ dnorm(m, 1), m ~ dnorm(1, 1)", &data);
    refused(nuts(&moving, &data, 1), ErrorKind::Model, &["`s[0]`", "`m`"]);
    refused(
        fit("y ~ dnorm(0, s), s ~ dunif(-2, -1)", &data),
        ErrorKind::Model,
        &["`s`", "-2 to -1"],
    );
}

#[test]
fn draws_outside_the_support_are_redrawn_and_counted() -> Result<()> {
    let (model, data) = globe(1, 9);
    let fit = map(&model, &data)?;
    let post = sample_mvn(&fit, 40_000, 1)?;
    assert!(post.get("p")?.iter().all(|&p| 0.0 < p && p < 1.0));
    // The mode is sqrt(9 / 8) sds above 0.
    near(post.redrawn(), 0.144422, Z * 0.352 / 200.0);
    assert!(post.to_string().contains("outside the support"));
    let interval = precis(&fit, 0.89)?.row("p")?.interval();
    assert_eq!(interval.lower, 0.0);
    near(interval.upper, 1.0 / 9.0 + 1.598193 * (8.0f64 / 729.0).sqrt(), 1e-6);

    let wide = crate::common::fit("y ~ dnorm(m, 5), m ~ dunif(0, 1)", &table([("y", &[0.5])]))?;
    for draws in [1, 10_000] {
        assert_eq!(refused(sample_mvn(&wide, draws, 1), Support, &["half"]).names(), ["m"]);
    }
    Ok(())
}

#[test]
fn a_bound_that_is_itself_estimated_holds_in_every_draw() -> Result<()> {
    let data = table([("y", &[1.0]), ("z", &[2.0])]);
    let text = "y ~ dnorm(low, 0.4), z ~ dnorm(high, 0.4), low ~ dunif(0, high), high ~ dexp(0.01)";
    let model = parse(text, &data);
    for post in [
        post(text, &data)?,
        nuts(&model, &data, 1)?,
        sample_grid(&grid(&model, &data)?, 10_000, 1)?,
    ] {
        assert_eq!(post.derive("over", col("low") - col("high"))?.prob_above("over", 0.0)?, 0.0);
    }
    Ok(())
}

const BY_GROUP: &str = "y ~ dnorm(mu, 1), mu <- a[id], a[id] ~ dnorm(0, 1)";

#[test]
fn entries_are_named_by_their_exact_labels() -> Result<()> {
    let y = table([("y", &[2.0, 4.0, 6.0])]);
    let big = 9_007_199_254_740_992u64;
    for (data, labels) in [
        (y.with_column("id", ["7", "007", "oak"])?, ["7", "007", "oak"]),
        (y.with_column("id", [10, 0, -2])?, ["10", "0", "-2"]),
        (y.with_column("id", [0.5, 2.0, 1.5])?, ["0.5", "2", "1.5"]),
        (
            y.with_column("id", [big + 1, big, u64::MAX])?,
            ["9007199254740993", "9007199254740992", "18446744073709551615"],
        ),
    ] {
        let fit = fit(BY_GROUP, &data)?;
        assert_eq!(fit.names().len(), 3);
        let post = sample_mvn(&fit, 50, 1)?;
        for (label, mean) in labels.into_iter().zip([1.0, 2.0, 3.0]) {
            let name = format!("a[{label}]");
            assert_coef(&fit, &name, mean, 0.5f64.sqrt());
            let alone = Data::from_columns([("id", [label])])?;
            assert_eq!(link(&post, "mu", &alone)?.row(0)?, post.get(&name)?);
        }
    }
    Ok(())
}

#[test]
fn a_declared_level_keeps_its_prior_and_an_unseen_one_is_an_error() -> Result<()> {
    let data = table([("y", &[2.0, 4.0])]).with_column("id", ["elm", "oak"])?;
    let declared = fit(&format!("{BY_GROUP}, levels(id) <- c(\"oak\", \"ash\", \"elm\")"), &data)?;
    assert_eq!(declared.names(), ["a[oak]", "a[ash]", "a[elm]"]);
    assert_coef(&declared, "a[ash]", 0.0, 1.0);
    assert_coef(&declared, "a[oak]", 2.0, 0.5f64.sqrt());
    let short = fit(&format!("{BY_GROUP}, levels(id) <- c(\"oak\", \"ash\")"), &data);
    refused(short, UnseenLabel, &["`elm`", "row 1"]);

    let new = Data::from_columns([("id", ["oak", "yew"])])?;
    let unseen = link(&post(BY_GROUP, &data)?, "mu", &new);
    assert_eq!(refused(unseen, UnseenLabel, &["`yew`", "`elm` and `oak`"]).row(), Some(2));
    Ok(())
}

#[test]
fn a_name_is_declared_then_exact_then_of_another_case() -> Result<()> {
    let slope = |term: &str, columns: &[(&str, f64)]| {
        let all = columns.iter().chain(&[("y", 12.0)]).map(|&(name, x)| (name, [x]));
        fit(&format!("y ~ dnorm(b * {term}, b ~ dflat()"), &Data::from_columns(all)?)?.coef("b")
    };
    near(slope("age, 1)", &[("Age", 2.0)])?, 6.0, 1e-9);
    near(slope("age, 1)", &[("Age", 2.0), ("age", 3.0)])?, 4.0, 1e-9);
    near(slope("age, 1), age <- 4", &[("Age", 2.0)])?, 3.0, 1e-9);
    refused(slope("age, 1)", &[("Age", 2.0), ("AGE", 3.0)]), UnknownName, &["`age`"]);
    refused(slope("a, 1)", &[("A", 2.0)]), UnknownName, &["`a`"]);
    near(slope("A, 1)", &[("A", 2.0), ("B", 5.0)])?, 6.0, 1e-9);

    let post = post(
        "y ~ dnorm(mu, 1), mu <- b * age, b ~ dflat()",
        &table([("age", &[1.0]), ("y", &[1.0])]),
    )?;
    assert_eq!(link(&post, "mu", &table([("AGE", &[1.0])]))?.row(0)?, post.get("b")?);
    Ok(())
}

#[test]
fn handles_hold_for_every_fit_of_their_model() -> Result<()> {
    let mut m = Model::builder();
    let mu = m.param("mu", Flat::new());
    m.observe("y", Normal::new(mu, 1));
    let model = m.build()?;
    for y in [3.0, -8.0] {
        near(map(&model.clone(), &table([("y", &[y])]))?.coef(mu)?, y, 1e-9);
    }
    Ok(())
}

#[test]
fn a_prior_may_be_centred_on_the_mean_of_the_outcome() -> rethinking::Result<()> {
    let data = Data::from_columns([("y", [1.0, 2.0, 6.0])])?;
    let fit = map(&Model::parse("y ~ dnorm(a, 1), a ~ dnorm(mean(y), 1)", &data)?, &data)?;
    assert!((fit.coef("a")? - 3.0).abs() < 1e-9 && (fit.sd("a")? - 0.5).abs() < 1e-9);
    Ok(())
}

#[test]
fn a_square_root_cuts_the_support_of_a_variance() -> rethinking::Result<()> {
    let none = Data::with_rows(1);
    let model = Model::parse("y ~ dnorm(0, sqrt(v)), v ~ dnorm(0, 5)", &none)?;
    assert_eq!(sample_prior(&model, &none, 1000, 1)?.prob_above("v", 0.0)?, 1.0);
    Ok(())
}

#[test]
fn a_mode_at_the_edge_of_a_cliff_stays_on_top_of_it() -> rethinking::Result<()> {
    let data = Data::from_columns([("count", [0.0]), ("x", [1e18])])?;
    let model = Model::parse("count ~ dpois(exp(a + b * x)), c(a, b) ~ dcauchy(0, 2)", &data)?;
    // At a = b = 0 the log likelihood is -1, and the priors are at their highest.
    assert!(map(&model, &data)?.log_lik() >= -1.0);
    Ok(())
}

#[test]
fn a_parameter_for_every_row_is_proper_but_an_exact_line_is_not() -> rethinking::Result<()> {
    let data = Data::from_columns([("y", [1, 2, 3, 4, 5]), ("g", [1, 2, 3, 4, 5])])?;
    let sample = |text| Nuts::new().draws(5000).run(&Model::parse(text, &data)?, &data, 1);
    // Each y is Normal(0, sqrt(25 + s^2)), which leaves s close to its prior, of mean 1.
    let post = sample("y ~ dnorm(a[g], s), a[g] ~ dnorm(0, 5), s ~ dexp(1)")?;
    assert!(post.prob_above("s", 0.69)? > 0.3 && post.prob_above("s", 0.69)? < 0.7);
    let exact = sample("y ~ dnorm(a + b * g, s), c(a, b) ~ dnorm(0, 5), s ~ dexp(1)");
    assert_eq!(exact.unwrap_err().kind(), rethinking::ErrorKind::NoMaximum);
    Ok(())
}
