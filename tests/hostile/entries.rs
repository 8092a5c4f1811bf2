//! Every entry point in turn, on one model and its data.

use std::fmt::{Debug, Display};

use rethinking::Result;
use rethinking::compare::Score;
use rethinking::prelude::*;
use rethinking::summary::{Interval, Summarize};

use super::case::Dice;
use super::share_answered;

#[test]
fn models_give_finite_numbers_or_an_error() {
    assert!(share_answered(300, |seed| methods(&mut Dice::new(seed), seed)) > 0.3);
}

#[test]
fn the_same_models_with_ordinary_numbers_are_all_answered() {
    assert_eq!(share_answered(100, |seed| methods(&mut Dice::tame(seed), seed)), 1.0);
}

#[test]
fn summaries_refuse_just_what_has_no_answer() {
    assert!(share_answered(2000, summaries) > 0.3);
}

/// Shows a case if it fails.
struct Witness(String);

impl Drop for Witness {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.0);
        }
    }
}

#[track_caller]
fn finite<'a>(values: impl IntoIterator<Item = &'a f64>) {
    assert_eq!(values.into_iter().find(|value| !value.is_finite()), None);
}

#[track_caller]
fn prints(value: &(impl Display + Debug)) {
    let text = format!("{value}\n{value:?}");
    assert!(!text.contains("NaN"), "{text}");
}

#[track_caller]
fn rises(interval: Interval) {
    finite(&[interval.lower, interval.upper]);
    assert!(interval.lower <= interval.upper, "{interval:?}");
    prints(&interval);
}

fn methods(dice: &mut Dice, seed: u64) -> bool {
    let (text, data) = (dice.formula(), dice.table());
    let _witness = Witness(format!("{text}\n{data}"));
    let Some(model) = dice.allow(Model::parse(&text, &data)) else { return false };
    prints(&model);

    let (mut mode, mut axes) = (Map::new(), Grid::new().axis("a", -9.0, 9.0, 0));
    let (draws, warmup) = (dice.count(20), dice.count(20));
    let mut walk = Metropolis::new().chains(dice.count(2)).draws(draws).warmup(warmup);
    let mut glide = Nuts::new().chains(dice.count(2)).draws(draws).warmup(warmup).max_depth(5);
    if dice.mischief(0.25) {
        let start = dice.hostile();
        (mode, walk) = (mode.start("a", start), walk.start("a", start));
        glide = glide.start("a", start).target_accept(dice.number(0.8));
    }
    let prior = sample_prior(&model, &data, dice.count(30), seed);
    let fit = mode.run(&model, &data);
    let names = prior.iter().flat_map(Draws::names).collect::<Vec<_>>();
    if dice.chance(0.02) || names.len() == 1 && dice.chance(0.7) {
        axes = Grid::new();
    } else if (1..=3).contains(&names.len()) {
        axes = names.iter().fold(Grid::new(), |axes, name| {
            axes.axis(name, dice.number(-9.0), dice.number(9.0), dice.count(30))
        });
    }

    let mut samples = vec![walk.run(&model, &data, seed), glide.run(&model, &data, seed)];
    let answered = fit.is_ok() || samples.iter().any(Result::is_ok);
    samples.retain(|draws| dice.allow(draws.clone()).is_some());
    if let Ok(fit) = fit {
        finite(fit.mode().iter().chain(fit.vcov()).chain(&[fit.log_lik()]));
        prints(&fit);
        prints(&fit.approximation());
        summarise(&fit, dice);
        #[cfg(feature = "serde")]
        assert_eq!(reloaded(&fit).vcov(), fit.vcov());
        samples.push(sample_mvn(&fit, dice.count(30), seed));
        samples.push(sample_importance(&fit, dice.count(30), seed));
    }
    if let Ok(fit) = axes.run(&model, &data) {
        finite(fit.density());
        finite(&fit.marginal(&fit.names()[0]).unwrap());
        summarise(&fit, dice);
        samples.push(sample_grid(&fit, dice.count(30), seed));
    }
    let new = if dice.chance(0.5) { dice.table() } else { data.clone() };
    let samples = samples.iter().chain([&prior]).flatten();
    let scores: Vec<_> = samples.map(|draws| predict(draws, &new, dice)).collect();
    for criterion in 0..2 {
        let scores = scores.iter().filter_map(|scores| scores[criterion].as_ref().ok());
        if let Ok(table) = compare(scores.enumerate().map(|(k, score)| (k.to_string(), score))) {
            prints(&table);
            for entry in table.entries() {
                finite(&[entry.weight(), entry.difference().value, entry.difference().se]);
            }
        }
    }
    answered
}

#[cfg(feature = "serde")]
fn reloaded<T: serde::Serialize + serde::de::DeserializeOwned>(value: &T) -> T {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).unwrap()
}

fn summarise(source: &impl Summarize, dice: &mut Dice) {
    let prob = dice.number(0.89);
    let Some(table) = dice.allow(precis(source, prob)) else { return };
    prints(&table);
    for row in table.rows() {
        finite(&[row.mean(), row.sd()]);
        rises(row.interval());
    }
}

fn predict(draws: &Draws, data: &Data, dice: &mut Dice) -> [Result<Score>; 2] {
    finite(&draws.matrix());
    prints(draws);
    summarise(draws, dice);
    #[cfg(feature = "serde")]
    assert_eq!(reloaded(draws).matrix(), draws.matrix());
    let first = col(draws.names()[0]);
    if let Ok(derived) = draws.derive("new", (first * dice.hostile()).exp() / first) {
        finite(derived.get("new").unwrap());
        summarise(&derived, dice);
    }

    let outcome = draws.model().unwrap().outcomes().next().unwrap();
    let predictions = [
        link(draws, "mu", data),
        sim(draws, outcome, data, 1),
        Sim::new().new_groups().prepare(draws, outcome, 1).and_then(|sim| sim.predict(data)),
    ];
    for prediction in predictions.into_iter().flatten() {
        let weights = dice.spoil(vec![1.0; data.rows()]);
        let vectors = [
            prediction.mean(),
            prediction.sd(),
            prediction.total(),
            prediction.weighted_total(&weights),
            prediction.difference(dice.count(0), 1),
        ];
        finite(vectors.iter().flatten().flatten());
        finite(prediction.matrix().iter().flatten());
        for band in [prediction.hpdi(dice.number(0.5)), prediction.pi(dice.number(0.9))] {
            let Ok(band) = band else { continue };
            finite(band.mean().iter().chain(band.lower()).chain(band.upper()));
            prints(&band);
        }
    }
    finite(log_lik(draws, outcome, data).and_then(|each| each.matrix()).iter().flatten());
    let scores = [waic(draws, data), psis(draws, data)];
    for score in scores.iter().flatten() {
        let estimates = [score.elpd(), score.penalty(), score.deviance()];
        finite(estimates.iter().flat_map(|estimate| [&estimate.value, &estimate.se]));
        prints(score);
    }
    scores
}

fn summaries(seed: u64) -> bool {
    let dice = &mut Dice::new(seed);
    let sample = (0..dice.pick(&[0, 1, 2, 3, 10, 200])).map(|_| dice.between(-1.0, 1.0)).collect();
    let (sample, prob) = (dice.spoil(sample), dice.number(0.89));
    let _witness = Witness(format!("{prob:?} of {sample:?}"));
    let intervals = [hpdi(&sample, prob), pi(&sample, prob)];
    for &interval in intervals.iter().flatten() {
        rises(interval);
        assert!(sample.iter().any(|&x| x <= interval.lower));
        assert!(sample.iter().any(|&x| x >= interval.upper));
    }
    let data = Data::from_columns([("x", &sample)]).unwrap();
    summarise(&data, dice);
    if let Ok(derived) = data.derive("z", col("x").standardize() * dice.number(1.0)) {
        finite(derived.numbers("z").unwrap());
    }
    let [mean, variance, covariance] = [0.0, 1.0, 0.5].map(|usual| dice.number(usual));
    let matrix = rethinking::ndarray::array![[variance, covariance], [covariance, variance]];
    if let Ok(draws) =
        Mvn::new(["a", "b"], &[mean, 0.0], &matrix).and_then(|mvn| sample_mvn(&mvn, 9, 1))
    {
        finite(&draws.matrix());
        prints(&draws);
    }
    let has_answer =
        !sample.is_empty() && sample.iter().all(|x| x.is_finite()) && 0.0 < prob && prob < 1.0;
    assert_eq!(intervals.map(|interval| interval.is_ok()), [has_answer; 2]);
    has_answer
}
