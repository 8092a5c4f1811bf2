//! Expected values, choices of groups, noise, and average effects.

use rethinking::ErrorKind::{self, Setting, UnknownName, UnseenLabel};
use rethinking::Result;
use rethinking::ndarray::{Array1, ArrayView1};
use rethinking::prelude::*;

use crate::common::*;

fn prior(text: &str, data: &Data, draws: usize) -> Result<Draws> {
    sample_prior(&parse(text, data), data, draws, 1)
}

#[track_caller]
fn assert_each(got: ArrayView1<'_, f64>, want: Array1<f64>, within: f64) {
    assert_eq!(got.len(), want.len());
    got.iter().zip(want).for_each(|(&got, want)| near(got, want, within * want.abs().max(1.0)));
}

#[test]
fn an_outcome_s_mean_needs_no_definition() -> Result<()> {
    let data = table([("x", &[2.0]), ("y", &[1.0])]);
    let mean = |dist: &str| {
        let post = prior(&format!("y ~ {dist}, p ~ dbeta(2, 2)"), &data, 50)?;
        Ok((expected(&post, "y", &table([("x", &[6.0])]))?.row(0)?, post.get("p")?.to_owned()))
    };
    let (got, p) = mean("dbinom(x, p)")?;
    assert_each(got.view(), p * 6.0, 1e-12);
    let (got, p) = mean("dlnorm(x, p)")?;
    assert_each(got.view(), p.mapv(|p| (6.0 + p * p / 2.0).exp()), 1e-12);
    let (got, p) = mean("dzipois(p, x)")?;
    assert_each(got.view(), (1.0 - p) * 6.0, 1e-12);
    refused(mean("custom(-p * y^2)"), ErrorKind::Model, &["no known mean"]);
    Ok(())
}

#[test]
fn separate_tables_have_independent_noise() -> Result<()> {
    let data = table([("male", &[0.0, 1.0]), ("w", &[0.0, 0.0])]);
    let post = prior("w ~ dnorm(gap * male, 1), gap ~ dnorm(1, 1e-9)", &data, 20_000)?;
    let [woman, man] = [0.0, 1.0].map(|male| table([("male", &[male])]));
    let gap = |sim: Sim| {
        let predictor = sim.prepare(&post, "w", 1)?;
        Ok::<_, rethinking::Error>(
            predictor.predict(&man)?.row(0)? - predictor.predict(&woman)?.row(0)?,
        )
    };
    assert_moments(gap(Sim::new())?.view(), 1.0, 2f64.sqrt());
    assert_each(gap(Sim::new().shared_noise())?.view(), Array1::ones(20_000), 1e-6);

    let predictor = Sim::new().prepare(&post, "w", 1)?;
    let request = |seed| predictor.with_seed(seed).predict(&man)?.row(0);
    assert_eq!(request(1)?, sim(&post, "w", &man, 1)?.row(0)?);
    assert_moments((request(2)? - request(3)?).view(), 0.0, 2f64.sqrt());
    Ok(())
}

fn trial() -> Data {
    let data = table([("site", &[1.0, 2.0]), ("y", &[0.0, 1.0])]);
    data.with_column("arm", ["control", "drug"]).unwrap()
}

/// One model of counts with pooled sites and fixed arms, in several spellings.
const SPELLINGS: [&str; 4] = [
    "mu <- exp(a[site] + b[arm]), a[site] ~ dnorm(m, tau)",
    "mu <- exp(m + z[site] * tau + b[arm]), z[site] ~ dnorm(0, 1)",
    "mu <- exp(m + z[site] * exp(log(tau)) + b[arm]), z[site] ~ dnorm(0, 1)",
    "mu <- r[site] * exp(b[arm]), r[site] ~ dlnorm(m, tau)",
];

fn trial_draws(spelling: &str) -> Result<Draws> {
    let rest = "y ~ dpois(mu), b[arm] ~ dnorm(0, 1), m ~ dnorm(0, 1), tau ~ dunif(0.5, 2)";
    prior(&format!("{spelling}, {rest}"), &trial(), 100)
}

#[test]
fn only_pooled_effects_are_open_to_new_groups_unless_a_grouping_is_named() -> Result<()> {
    for spelling in SPELLINGS {
        let post = trial_draws(spelling)?;
        let predict = |link: Link, site: f64, arm: &str| {
            let row = table([("site", &[site])]).with_column("arm", [arm])?;
            link.prepare(&post, "mu")?.predict(&row)?.row(0)
        };
        let open = || Link::new().new_groups(1);
        assert_ne!(predict(open(), 9.0, "drug")?, predict(open(), 1.0, "drug")?);
        refused(predict(open(), 1.0, "durg"), UnseenLabel, &["`durg`", "grouping(\"arm\")"]);
        assert_eq!(predict(open().grouping("arm"), 1.0, "placebo")?.len(), 100);
        refused(predict(open().grouping("arm"), 9.0, "drug"), UnseenLabel, &["`9`"]);
        refused(predict(open().grouping("arms"), 1.0, "drug"), UnknownName, &["`arm`"]);
        refused(predict(Link::new().grouping("arm"), 1.0, "drug"), Setting, &["`new_groups`"]);
    }
    Ok(())
}

#[test]
fn the_average_group_and_the_population_have_their_closed_forms() -> Result<()> {
    let drug = Data::from_columns([("arm", ["drug"])])?;
    for spelling in SPELLINGS {
        let post = trial_draws(spelling)?;
        let middle = (&post.get("m")? + &post.get("b[drug]")?).mapv(f64::exp);
        let population = &middle * post.get("tau")?.mapv(|tau| (tau * tau / 2.0).exp());
        let mean = |settings: Expected| settings.prepare(&post, "y")?.predict(&drug)?.row(0);
        assert_each(mean(Expected::new().average_group())?.view(), middle, 1e-12);
        assert_each(mean(Expected::new().average_over_groups())?.view(), population, 1e-9);
    }
    Ok(())
}

#[test]
fn crossed_correlated_and_skewed_effects_are_averaged_over() -> Result<()> {
    let data = table([("g", &[1.0]), ("h", &[1.0]), ("y", &[0.0])]);
    let averaged = |text: &str| {
        let post = prior(&format!("y ~ dpois(mu), s ~ dunif(0.5, 1), {text}"), &data, 50)?;
        let link = Link::new().average_over_groups().prepare(&post, "mu")?;
        Ok::<_, rethinking::Error>((
            link.predict(&Data::with_rows(1))?.row(0)?,
            post.get("s")?.to_owned(),
        ))
    };
    let (got, s) = averaged("mu <- exp(u[g] + v[h]), u[g] ~ dnorm(0, s), v[h] ~ dnorm(0, 2 * s)")?;
    assert_each(got.view(), s.mapv(|s| (2.5 * s * s).exp()), 1e-8);
    let (got, s) = averaged("mu <- exp(u[g] + v[g]), u[g] ~ dnorm(0, s), v[g] ~ dnorm(u[g], s)")?;
    assert_each(got.view(), s.mapv(|s| (2.5 * s * s).exp()), 1e-8);
    // This one is simulated 2,500 times, and its sd is at most 1.
    let (got, s) = averaged("mu <- u[g], u[g] ~ dexp(1 / s)")?;
    assert_each(got.view(), s, Z / 50.0);
    Ok(())
}

#[test]
fn effects_and_slopes_are_averaged_over_the_rows_and_by_group() -> Result<()> {
    let data = line(20).with_column("t", each(20, |i| (i % 2) as f64))?;
    let data = data.with_column("y", each(20, |i| (i % 3 % 2) as f64))?;
    let post = prior("y ~ dbern(p), logit(p) <- b * x + c * t, c(b, c) ~ dnorm(0, 1)", &data, 50)?;
    let (b, c) = (post.get("b")?, post.get("c")?);
    let (x, t) = (data.numbers("x")?, data.numbers("t")?);
    let over = |rows: Vec<usize>, of: &dyn Fn(f64, f64, usize) -> f64| {
        let mean = |k| rows.iter().map(|&i| of(b[k], c[k], i)).sum::<f64>() / rows.len() as f64;
        Array1::from(each(50, mean))
    };
    let effect = |b: f64, c: f64, i: usize| inv_logit(b * x[i] + c) - inv_logit(b * x[i]);
    let slope = |b: f64, c: f64, i: usize| {
        let p = inv_logit(b * x[i] + c * t[i]);
        b * p * (1.0 - p)
    };
    let found = Effect::between("t", 0, 1).run(&post, "y", &data)?;
    let found = Effect::between("t", false, true).by("g").named("own").run(&found, "p", &data)?;
    let found = Effect::slope("x").named("slope").run(&found, "y", &data)?;
    assert_each(found.get("effect")?, over((0..20).collect(), &effect), 1e-12);
    assert_each(found.get("own[3]")?, over(vec![3, 8, 13, 18], &effect), 1e-12);
    assert_each(found.get("slope")?, over((0..20).collect(), &slope), 1e-6);
    refused(Effect::slope("g").run(&post, "y", &data), UnknownName, &["does not depend on `g`"]);
    Ok(())
}

#[test]
fn an_effect_may_be_between_labels_and_a_slope_stays_where_the_model_holds() -> Result<()> {
    let data = trial().with_column("dose", [1e-6, 1e3])?;
    let text = "y ~ dnorm(b[arm] + c * log(dose), 1), b[arm] ~ dnorm(0, 1), c ~ dnorm(0, 1)";
    let post = prior(text, &data, 50)?;
    let found = Effect::between("arm", "control", "drug").run(&post, "y", &data)?;
    assert_each(found.get("effect")?, &post.get("b[drug]")? - &post.get("b[control]")?, 1e-12);
    let found = Effect::slope("dose").run(&post, "y", &data)?;
    assert_each(found.get("effect")?, &post.get("c")? * (1e6 + 1e-3) / 2.0, 1e-5);
    refused(Effect::slope("arm").run(&post, "y", &data), ErrorKind::Model, &["`Effect::between`"]);
    refused(
        Effect::between("arm", "control", "durg").run(&post, "y", &data),
        UnseenLabel,
        &["`durg`"],
    );
    Ok(())
}

#[test]
fn effects_pass_through_upstream_outcomes() -> Result<()> {
    let data = table([("A", &[0.5, 0.5]), ("M", &[1.0, 1.0]), ("D", &[0.0, 0.0])]);
    let check = |lines: &str, effect: Effect, want: &dyn Fn(f64, f64) -> f64, within: f64| {
        let post = prior(&format!("{lines}, c(a, b) ~ dunif(0.5, 1)"), &data, 50)?;
        let (a, b) = (post.get("a")?, post.get("b")?);
        let want = Array1::from(each(50, |k| want(a[k], b[k])));
        assert_each(effect.run(&post, "D", &data)?.get("effect")?, want, within);
        Ok::<_, rethinking::Error>(())
    };
    let between = || Effect::between("A", 0, 1);
    let linear = "D ~ dnorm(b * M + A, 1), M ~ dnorm(a * A, 1)";
    check(linear, between(), &|a, b| a * b + 1.0, 1e-12)?;
    check(linear, between().given("M"), &|_, _| 1.0, 1e-12)?;
    check(linear, Effect::between("M", 0, 2), &|_, b| 2.0 * b, 1e-12)?;

    let curved = "D ~ dpois(exp(b * M)), M ~ dnorm(a * A, 1)";
    check(curved, between(), &|a, b| (b * b / 2.0).exp() * (a * b).exp_m1(), 1e-10)?;
    check(curved, Effect::slope("A"), &|a, b| a * b * (a * b / 2.0 + b * b / 2.0).exp(), 1e-8)?;

    let binary = "D ~ dnorm(b * M, 1), M ~ dbern(inv_logit(a * A))";
    check(binary, between(), &|a, b| b * (inv_logit(a) - 0.5), 1e-12)?;
    let bend = |a: f64| inv_logit(a / 2.0) * inv_logit(-a / 2.0);
    check(binary, Effect::slope("A"), &|a, b| a * b * bend(a), 1e-8)?;

    // Counts are simulated 2,500 times, and the difference of two has an sd of at most 2.
    let counts = "D ~ dnorm(b * M, 1), M ~ dpois(exp(a * A))";
    check(counts, between(), &|a, b| b * a.exp_m1(), Z * 2.0 / 50.0)
}

#[test]
fn an_effect_that_two_columns_index_is_drawn_for_each() -> Result<()> {
    let data = table([("h", &[1.0, 2.0]), ("w", &[2.0, 1.0]), ("y", &[0.0; 2])]);
    let text = "y ~ dnorm(s[h] - s[w], 1), s[h] ~ dnorm(0, tau), tau ~ dlnorm(0, 1e-6)";
    let simulator = Sim::new().average_over_groups().prepare(&prior(text, &data, 4000)?, "y", 1)?;
    assert_moments(simulator.predict(&Data::with_rows(1))?.row(0)?.view(), 0.0, 3f64.sqrt());
    Ok(())
}

#[test]
fn averages_follow_a_step_and_any_number_of_effects() -> Result<()> {
    let data = table([("A", &[0.0]), ("M", &[0.0]), ("D", &[0.0]), ("g", &[1.0])]);
    let text = "D ~ dnorm(b * (M > 0), 1), M ~ dnorm(A, 1), b ~ dnorm(1, 1e-6)";
    let post = Effect::between("A", 0.0, 0.25).run(&prior(text, &data, 200)?, "D", &data)?;
    // Phi(0.25) - Phi(0)
    near(post.get("effect")?.mean().unwrap(), 0.098_706, 0.003);

    // With four more effects of no size, the mean is still Phi(2 / sqrt(1 + 16)).
    let text = "D ~ dbern(p), p <- Phi(2 + a[g] + u[g] + v[g] + w[g] + z[g])
        a[g] ~ dnorm(0, 4 * one), c(u, v, w, z)[g] ~ dnorm(0, 1e-3 * one), one ~ dlnorm(0, 1e-6)";
    let averaged = Link::new().average_over_groups().prepare(&prior(text, &data, 200)?, "p")?;
    near(averaged.predict(&Data::with_rows(1))?.mean()?[0], 0.686_187, 0.003);
    Ok(())
}

#[test]
fn an_average_effect_counts_each_row_by_its_weight() -> Result<()> {
    let data = table([("x", &[0.0; 2]), ("z", &[1.0, 5.0]), ("n", &[3.0, 1.0]), ("y", &[0.0; 2])]);
    let post = prior("y ~ dnorm(b * x * z, 1), weights(y) <- n, b ~ dnorm(0, 1)", &data, 10)?;
    let bare = table([("x", &[0.0; 2]), ("z", &[1.0, 5.0])]);
    for (table, times) in [(&data, 2.0), (&bare, 3.0)] {
        let effect = Effect::between("x", 0, 1).run(&post, "y", table)?;
        assert_each(effect.get("effect")?, times * &post.get("b")?, 1e-12);
    }
    Ok(())
}

#[test]
fn a_truncated_outcome_has_its_exact_mean_or_none() -> Result<()> {
    let data = table([("y", &[2.0])]);
    let mean = |dist: &str| {
        expected(&prior(&format!("y ~ {dist}, m ~ dnorm(0, 1e-9)"), &data, 5)?, "y", &data)?.row(0)
    };
    // exp(2) Phi(2) / Phi(0)
    assert_each(mean("dlnorm(m, 2) T[1, ]")?.view(), Array1::from_elem(5, 14.441_908), 1e-6);
    refused(mean("dcauchy(m, 1) T[0, ]"), ErrorKind::Model, &["no mean"]);
    Ok(())
}
