//! What is asked of a fitted model, from 1,000 draws: averages, forecasts and judgements.

use criterion::Criterion;
use rethinking::compare::{coeftab, ensemble, sensitivity};
use rethinking::prelude::*;
use rethinking::{Result, log_density};

use crate::kinds::{data, model};
use crate::sizes;

const ROWS: &[usize] = &[352, 2000, 20_000];

fn approximate(model: &Model, data: &Data, seed: u64) -> Result<Draws> {
    sample_mvn(&map(model, data)?, 1000, seed)
}

/// Makes the draws of one kind of model, with its data, for any number of rows.
fn fitted(kind: &str) -> impl Fn(usize) -> Result<(Draws, Data)> {
    move |rows| {
        let data = data(rows)?;
        Ok((approximate(&model(kind)?, &data, 1)?, data))
    }
}

/// Times one `call` on the draws of a `kind` of model.
fn ask<T>(c: &mut Criterion, name: &str, kind: &str, call: impl Fn(&Draws, &Data) -> Result<T>) {
    sizes(c, &format!("ask/{name}"), ROWS, fitted(kind), |(draws, data)| call(draws, data));
}

pub fn predictions(c: &mut Criterion) {
    const POOLED: &str = "varying intercepts, logistic";
    ask(c, "expected", POOLED, |draws, data| expected(draws, "event", data)?.mean());
    ask(c, "average_over_groups", POOLED, |draws, data| {
        Expected::new().average_over_groups().prepare(draws, "event")?.predict(data)?.mean()
    });
    ask(c, "median", POOLED, |draws, data| expected(draws, "event", data)?.median());
    ask(c, "probability", "categories", |draws, data| probability(draws, "k", 2, data)?.mean());
    ask(c, "Effect::slope", POOLED, |draws, data| Effect::slope("x").run(draws, "event", data));
    ask(c, "Effect::between", POOLED, |draws, data| {
        Effect::between("x", 0, 1).run(draws, "event", data)
    });
    for (kind, outcome) in [
        ("correlated slopes", "y"),
        ("truncation", "wait"),
        ("mixture", "twin"),
        ("extra zeros", "count"),
        ("categories", "k"),
        ("moving average", "y"),
        ("hidden states", "twin"),
        ("ODE", "y"),
    ] {
        ask(c, &format!("sim, {kind}"), kind, |draws, data| sim(draws, outcome, data, 1)?.mean());
    }
    ask(c, "state_probabilities", "hidden states", |draws, _| state_probabilities(draws, "z"));
    let at_new_points = |rows| Ok((fitted("Gaussian process")(50)?.0, data(rows)?));
    sizes(c, "ask/sim, Gaussian process", &[20, 100, 1000], at_new_points, |(draws, data)| {
        sim(draws, "y", data, 1)?.mean()
    });
    ask(c, "Draws::array", POOLED, |draws, _| draws.array("u"));
    ask(c, "precis, correlated slopes", "correlated slopes", |draws, _| precis(draws, 0.89));
    ask(c, "sample_mvn, correlated slopes", "correlated slopes", |_, data| {
        approximate(&model("correlated slopes")?, data, 1)
    });
}

pub fn judgements(c: &mut Criterion) {
    const PLAIN: &str = "weights";
    ask(c, "psis, censoring", "censoring", psis);
    for (kind, outcome) in [("moving average", "y"), ("hidden states", "twin")] {
        ask(c, &format!("log_lik, {kind}"), kind, |draws, data| {
            log_lik(draws, outcome, data)?.held_out()
        });
    }
    ask(c, "loo_pit", "truncation", |draws, data| log_lik(draws, "wait", data)?.loo_pit(1));
    ask(c, "held_out", PLAIN, |draws, data| log_lik(draws, "y", data)?.held_out());
    ask(c, "sensitivity", PLAIN, sensitivity);
    ask(c, "Cv::folds", PLAIN, |_, data| {
        Cv::folds(10).method(approximate).run(&model(PLAIN)?, data, 1)
    });
    ask(c, "Cv::ahead", "autoregression", |_, data| {
        let tenth = data.rows() / 10;
        Cv::ahead(tenth, tenth).method(approximate).run(&model("autoregression")?, data, 1)
    });
    ask(c, "log_density", "mixture", |draws, data| {
        log_density(&model("mixture")?, data)?.gradient(draws.matrix().row(0))
    });

    let rivals = |rows| {
        let (first, data) = fitted("varying intercepts")(rows)?;
        let (second, _) = fitted("correlated slopes")(rows)?;
        Ok((psis(&first, &data)?, psis(&second, &data)?, first, second, data))
    };
    sizes(c, "ask/stacked", ROWS, rivals, |(first, second, ..)| {
        Ok(compare([("first", first), ("second", second)])?.stacked())
    });
    sizes(c, "ask/ensemble", ROWS, rivals, |(one, other, first, second, data)| {
        let table = compare([("first", one), ("second", other)])?;
        let (first, second) = (sim(first, "y", data, 1)?, sim(second, "y", data, 1)?);
        ensemble(&table, [("first", &first), ("second", &second)])?.mean()
    });
    sizes(c, "ask/coeftab", ROWS, rivals, |(_, _, first, second, _)| {
        coeftab([("first", &precis(first, 0.89)?), ("second", &precis(second, 0.89)?)])
    });
}

#[cfg(feature = "plot")]
pub fn figures(c: &mut Criterion) {
    use rethinking::plot;

    ask(c, "plot::calibration", "truncation", |draws, data| {
        plot::calibration(&log_lik(draws, "wait", data)?, 1)?.to_svg()
    });
    ask(c, "plot::pareto_k", "censoring", |draws, data| {
        plot::pareto_k(&psis(draws, data)?)?.to_svg()
    });
    ask(c, "plot::predictive_check, censored", "censoring", |draws, data| {
        plot::predictive_check(draws, data, "wait", 1)?.to_svg()
    });
    ask(c, "plot::shrinkage", "correlated slopes", |draws, _| {
        plot::shrinkage(draws, draws, "u", "v")?.to_svg()
    });
    ask(c, "plot::forecast", "autoregression", |draws, past| {
        let future = Data::from_columns([("t", [10.5, 11.0]), ("x", [0.0, 0.0])])?;
        plot::forecast(draws, past, &future, "t", "y", 1)?.to_svg()
    });
    let chains = |draws| Nuts::new().draws(draws).run(&model("weights")?, &data(352)?, 1);
    sizes(c, "plot/trace_rank", &[1000, 10_000, 100_000], chains, |draws| {
        plot::trace_rank(draws, ["a", "b"])?.to_svg()
    });
}

#[cfg(not(feature = "plot"))]
pub fn figures(_: &mut Criterion) {}
