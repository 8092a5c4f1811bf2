//! Bad input is an error that names the thing at fault.

use rethinking::ErrorKind::{self, InvalidValue, Missing, Setting, Shape, UnknownName};
use rethinking::Result;
use rethinking::prelude::*;

use crate::common::*;

fn on(column: &str) -> Model {
    let linear = Model::linear("y").term("b", col(column), Normal::new(0, 1));
    linear.sigma(Exponential::new(1)).build().unwrap()
}

#[test]
fn tables_that_do_not_fit_the_model() -> Result<()> {
    let data = table([("weight", &[1.0, 2.0, 3.0]), ("y", &[1.0, 3.0, 2.0])]);
    let error = refused(map(&on("wieght"), &data), UnknownName, &["did you mean `weight`"]);
    assert_eq!(error.names(), ["wieght"]);
    refused(Data::from_columns([("x", vec![1.0]), ("y", vec![1.0, 2.0])]), Shape, &["`y`"]);
    Ok(())
}

#[test]
fn every_method_names_a_missing_value_until_its_row_is_dropped() -> Result<()> {
    let data = line(4).with_column("gappy", [Some(1.0), Some(2.0), None, Some(0.5)])?;
    let model = on("gappy");
    let results = [
        map(&model, &data).map(drop),
        grid(&model, &data).map(drop),
        nuts(&model, &data, 1).map(drop),
        metropolis(&model, &data, 1).map(drop),
    ];
    for result in results {
        let error = refused(result, Missing, &["`gappy`", "row 3"]);
        assert_eq!((error.names(), error.row()), (&["gappy".to_owned()][..], Some(3)));
    }
    assert_eq!(map(&on("x"), &data)?.mode(), map(&on("x"), &line(4))?.mode());
    let post = sample_mvn(&map(&model, &data.drop_incomplete(["gappy"])?)?, 100, 1)?;
    refused(link(&post, "mu", &data), Missing, &["`gappy`", "row 3"]);
    let labelled = line(3).with_column("site", [Some("a"), None, Some("b")])?;
    refused(
        fit("y ~ dnorm(a[site], 1), a[site] ~ dnorm(0, 1)", &labelled),
        Missing,
        &["`site`", "row 2"],
    );
    Ok(())
}

#[test]
fn an_impossible_value_is_named_with_its_column_and_row() {
    for (text, bad, shown) in [
        ("y ~ dpois(r), r ~ dexp(1)", 1.5, "1.5"),
        ("y ~ dpois(r), r ~ dexp(1)", -1.0, "-1"),
        ("y ~ dbinom(3, r), r ~ dbeta(2, 2)", 4.0, "4"),
        ("y ~ dbern(r), r ~ dbeta(2, 2)", 2.0, "2"),
        ("y ~ dlnorm(r, 1), r ~ dnorm(0, 1)", 0.0, "0"),
        ("y ~ dordlogit(0, r), r ~ dnorm(0, 1)", 0.0, "0"),
        ("y ~ dnorm(r, 1), r ~ dnorm(0, 1)", f64::INFINITY, "inf"),
    ] {
        let last = if text.contains("dordlogit") { 2.0 } else { 1.0 };
        let error =
            refused(fit(text, &table([("y", &[1.0, bad, last])])), InvalidValue, &["`y`", "row 2"]);
        assert!(error.to_string().to_lowercase().contains(shown), "{error}");
        assert_eq!(error.row(), Some(2));
    }
    let data = table([("x", &[1.0, 2.0, -3.0]), ("y", &[1.0, 2.0, 3.0])]);
    for text in ["y ~ dnorm(b * log(x), 1), b ~ dnorm(0, 1)", "y ~ dnorm(b, x), b ~ dnorm(0, 1)"] {
        refused(fit(text, &data), InvalidValue, &["row 3", "`x` is -3"]);
    }
    let zero = table([("x", &[1.0, 0.0, 3.0]), ("y", &[1.0, 2.0, 3.0])]);
    refused(
        fit("y ~ dnorm(0, cv * abs(x)), cv ~ dexp(1)", &zero),
        InvalidValue,
        &["row 2", "`x` is 0"],
    );
}

#[test]
fn models_that_make_no_sense() {
    let build = |write: &dyn Fn(&mut rethinking::ModelBuilder) -> Expr, sd: f64| {
        let mut m = Model::builder();
        let a = m.param("a", Normal::new(0, 1));
        let other = write(&mut m);
        m.observe("y", Normal::new(a + other, sd));
        m.build()
    };
    let twice = build(&|m| m.param("a", Flat::new()).into(), 1.0);
    assert_eq!(refused(twice, ErrorKind::Model, &["twice"]).names(), ["a"]);
    let idle = |m: &mut rethinking::ModelBuilder| {
        m.param("idle", Normal::new(0, 1));
        0.into()
    };
    assert_eq!(refused(build(&idle, 1.0), ErrorKind::Model, &["`idle`"]).names(), ["idle"]);
    let foreign = Model::builder().param("b", Normal::new(0, 1));
    refused(build(&|_| foreign.into(), 1.0), ErrorKind::Model, &["another model"]);
    refused(map(&on("x"), &line(9)).unwrap().coef(foreign), ErrorKind::Model, &["another model"]);
    for sd in [0.0, -2.0] {
        refused(build(&|_| 0.into(), sd), InvalidValue, &["`y`", "sd", &sd.to_string()]);
    }
}

#[test]
fn look_ups_and_settings_say_what_would_do() -> Result<()> {
    let data = line(20);
    let model =
        parse("y ~ dnorm(mu, sigma), mu <- a[g], a[g] ~ dnorm(0, 3), sigma ~ dexp(1)", &data);
    let fit = map(&model, &data)?;
    let post = sample_mvn(&fit, 100, 1)?;
    refused(fit.coef("sigam"), UnknownName, &["`sigma`"]);
    refused(fit.coef("a"), UnknownName, &["`a[0]`"]);
    refused(post.get("mu"), UnknownName, &["`link`"]);
    refused(post.get("y"), UnknownName, &["`sim`"]);
    refused(link(&post, "y", &data), UnknownName, &["`sim`"]);
    refused(sim(&post, "mu", &data, 1), UnknownName, &["`y`"]);
    refused(post.derive("sigma", 1), Setting, &["`sigma`"]);
    refused(post.derive("root", (-col("sigma")).sqrt()), InvalidValue, &["`root`", "draw 1"]);
    refused(link(&post, "mu", &data)?.pi(89.0), Setting, &["89"]);
    refused(sample_mvn(&fit, 0, 1), Setting, &["draws"]);
    refused(Map::new().start("sigma", -1.0).run(&model, &data), Setting, &["`sigma`", "-1"]);
    refused(Nuts::new().chains(0).run(&model, &data, 1), Setting, &["0 chains"]);
    refused(Nuts::new().target_accept(1.0).run(&model, &data, 1), Setting, &["`target_accept`"]);
    refused(rethinking::with_threads(0, || Ok(())), Setting, &["threads"]);
    Ok(())
}
