//! Whole analyses on each instruction set. faer and nuts-rs choose their own, and so use the widest.

use approx::assert_abs_diff_eq;

use crate::compare::{Criterion, Score};
use crate::numeric::on_each_instruction_set;
use crate::prelude::*;
use crate::{Result, with_threads};

/// Runs `analysis` with all its work on one thread, where the choice of instruction set holds.
fn on_each(analysis: impl Fn() -> Result<Vec<f64>> + Sync) -> Vec<Vec<f64>> {
    let each = || {
        let mut results = Vec::new();
        on_each_instruction_set(|| results.push(analysis().unwrap()));
        Ok(results)
    };
    with_threads(1, each).unwrap()
}

fn simulated() -> Result<Data> {
    const ROWS: usize = 300;
    let x = Normal::new(0, 1).sample(ROWS, 1)?;
    let time = Uniform::new(0, 5000).sample(ROWS, 2)?;
    let noise = Normal::new(0, 0.5).sample(ROWS, 3)?;
    let y = 1.0 + 0.5 * &x + time.sin() + noise;
    Data::from_columns([
        ("size", y.exp()),
        ("count", y.exp().floor()),
        ("hit", y.mapv(|y| f64::from(y > 1.0))),
        ("g", (0..ROWS).map(|row| (row % 7) as f64).collect()),
        ("time", time),
        ("x", x),
        ("y", y),
    ])
}

/// The first set has one lane, and takes its elementary functions from `std`.
#[test]
fn fits_predictions_and_scores_agree_with_those_of_plain_arithmetic() -> Result<()> {
    let data = simulated()?;
    for text in [
        "y ~ dnorm(mu, s), mu <- a + b * x + sin(time), s ~ dexp(1)",
        "y ~ dstudent(4, mu, s), mu <- a + b * tanh(x) + sin(time + shift), s ~ dexp(1), shift ~ dnorm(0, 0.1)",
        "hit ~ dbern(mu), logit(mu) <- a + b * x + u[g], u[g] ~ dnorm(0, 1)",
        "hit ~ dbern(mu), probit(mu) <- a + b * x",
        "count ~ dgampois(mu, s), log(mu) <- a + b * x, s ~ dexp(1)",
        "size ~ dgamma2(mu, s), mu <- exp(a) * (1 + x^2)^b, s ~ dexp(1)",
    ] {
        let model = Model::parse(&format!("{text}, c(a, b) ~ dnorm(0, 2)"), &data)?;
        let outcome = model.outcomes().next().unwrap();
        let results = on_each(|| {
            let fit = map(&model, &data)?;
            let post = sample_mvn(&fit, 256, 1)?;
            let band = link(&post, "mu", &data.sample_rows(5, 1)?)?.hpdi(0.89)?;
            let pointwise = log_lik(&post, outcome, &data)?.matrix()?;
            let score = |criterion| Score::from_log_lik(criterion, &pointwise);
            let scores =
                [score(Criterion::Waic)?, score(Criterion::Psis)?].map(|own| own.elpd().value);
            let mut all = fit.mode().to_vec();
            all.extend(fit.vcov().diag().sqrt());
            all.extend(band.lower());
            all.extend([fit.log_lik(), scores[0], scores[1]]);
            Ok(all)
        });
        for other in &results[1..] {
            assert_abs_diff_eq!(other[..], results[0], epsilon = 1e-7);
        }
    }
    Ok(())
}

/// With a flat prior on its log, the rate is Gamma(total count, total exposure).
#[test]
fn samplers_find_a_closed_form() -> Result<()> {
    let data = simulated()?.sample_rows(50, 1)?;
    let model = Model::parse("count ~ dpois(exp(a + sin(time))), a ~ dflat()", &data)?;
    let total = data.numbers("count")?.sum();
    let exposure = data.numbers("time")?.sin().exp().sum();
    let sd = total.sqrt() / exposure;
    for sampler in [nuts, metropolis] {
        let moments = || {
            let post = sampler(&model, &data, 1)?;
            assert!(post.is_converged());
            let rate = post.get("a")?.exp();
            Ok(vec![rate.sum() / rate.len() as f64, rate.std(1.0)])
        };
        for found in on_each(moments) {
            // Five standard errors of 1,000 effective draws.
            assert_abs_diff_eq!(found[..], [total / exposure, sd], epsilon = 0.16 * sd);
        }
    }
    Ok(())
}
