//! Fits and draws are the same after loading, and a damaged file is an error.
#![cfg(feature = "serde")]

#[path = "save/damage.rs"]
mod damage;
#[path = "save/files.rs"]
mod files;
#[path = "save/unnamed.rs"]
mod unnamed;

use rethinking::ndarray::{Array2, array};
use rethinking::prelude::*;
use rethinking::{ErrorKind, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Between them, these have everything that a fit freezes.
const FORMULAS: [&str; 14] = [
    "y ~ dnorm(mu, sigma), mu <- a + b * standardize(x) + c * center(x^2), c(a, b, c) ~ dnorm(0, 5), sigma ~ dcauchy(0, 1)",
    "y ~ dnorm(mu, 1), mu <- a[id] + b[id] * x + c, a[id] ~ dnorm(0, 2), b[id] ~ dnorm(0, 1), c ~ dnorm(0, 1)",
    "y ~ dnorm(mu, s[g]), mu <- a[g] - a['oak'] / 2, a[g] ~ dnorm(mean(x), 2), s[g] ~ dlnorm(0, 0.3), levels(g) <- c('oak', 'ash', '007', 'elm')",
    "y ~ dstudent(4, mu, 1), mu <- bs(x, knots = 4) %*% w + bs(x, knots = c(-1, 1, 9), degree = 1) %*% v, w ~ dnorm(0, 3), v ~ dnorm(0, 1)",
    "rank ~ dordlogit(mu, cuts), mu <- b * x, cuts ~ dnorm(0, 1.5), b ~ dnorm(0, 0.5)",
    "count ~ dpois(mu), log(mu) <- X %*% b, b ~ dnorm(0, 1)",
    "y ~ dnorm(mu, 1), mu <- b * x, x ~ dnorm(m, 2), c(b, m) ~ dnorm(0, 5)",
    "count ~ dbinom(10, mu), mu <- p * x / 8, p ~ dunif(0, 5)",
    "y ~ dnorm(mu, 1), mu <- b^2 * x, b ~ dnorm(0.1, 2)",
    "x ~ dnorm(mu, s), mu <- a + u[id], u[id] ~ dnorm(0, tau), a ~ dnorm(0, 5), s ~ dexp(1), tau ~ dgamma(20, 20)",
    "count ~ dpois(mu), mu <- r[id], r[id] ~ dgamma(k, 1), k ~ dgamma(20, 10)",
    "x ~ dweibull(k, mu) T[0.5, ], censored(x, x + 1) <- 2 * (count == 0), weights(x) <- rank / mean(rank), c(k, mu) ~ dlnorm(1, 1)",
    "count | x > 0 ~ hurdle(0.2, mixture(0.3, dpois(mu), dpois(1))), mu ~ dgamma(2, 1) T[0.1, 9]",
    "rank ~ dcategorical(softmax(0, mu, b, 0)), mu <- b * x, b ~ dnorm(0, 1), levels(rank) <- c(1, 2, 3, 4)",
];

/// Simulated rows with no randomness.
fn table() -> Data {
    let each = |f: fn(f64) -> f64| (0..60).map(|k| f(f64::from(k))).collect::<Vec<_>>();
    let columns = [
        ("x", each(|k| 1.0 + k / 10.0)),
        ("y", each(|k| 1.0 + k / 20.0 + (k * 2.3).sin())),
        ("rank", each(|k| 1.0 + k % 4.0)),
        ("count", each(|k| k % 5.0)),
        ("id", each(|k| k % 15.0)),
        ("X.1", each(|_| 1.0)),
        ("X.2", each(f64::cos)),
    ];
    Data::from_columns(columns).unwrap().with_column("g", ["elm", "007", "oak"].repeat(20)).unwrap()
}

fn fit_of(formula: &str) -> Fit {
    map(&Model::parse(formula, &table()).unwrap(), &table()).unwrap()
}

/// Through JSON, which names the fields. Postcard, which does not, must give the same.
fn reloaded<T: Serialize + DeserializeOwned>(value: &T) -> T {
    let text = serde_json::to_string(value).unwrap();
    let loaded = serde_json::from_str(&text).unwrap();
    assert_eq!(serde_json::to_string(&loaded).unwrap(), text);
    let unnamed: T = unnamed::read(&postcard::to_allocvec(value).unwrap());
    assert_eq!(serde_json::to_string(&unnamed).unwrap(), text);
    loaded
}

/// Every kind of prediction, of which those for new groups are on rows unlike the fitted ones.
fn predictions(draws: &Draws) -> Result<Vec<Array2<f64>>> {
    let (data, outcome) = (table(), draws.model().and_then(|model| model.outcomes().next()));
    let (outcome, few) = (outcome.unwrap_or("y"), data.sample_rows(3, 1)?);
    let new = few.with_column("g", ["oak", "fir", "yew"])?.with_column("id", [3, 99, 99])?;
    let scored = log_lik(draws, outcome, &data)?;
    let is_grouping =
        |column: &&str| Link::new().new_groups(0).grouping(column).prepare(draws, "mu").is_ok();
    let groupings = ["g", "id"].into_iter().filter(is_grouping);
    let open_link = groupings.clone().fold(Link::new().new_groups(3), Link::grouping);
    let open_sim = groupings.fold(Sim::new().new_groups(), Sim::grouping);
    Ok(vec![
        link(draws, "mu", &few)?.matrix()?,
        sim(draws, outcome, &few, 2)?.matrix()?,
        open_link.prepare(draws, "mu")?.predict(&new)?.matrix()?,
        open_sim.prepare(draws, outcome, 4)?.predict(&new)?.matrix()?,
        array![[scored.waic()?.elpd().value, scored.psis()?.elpd().value]],
    ])
}

fn assert_same(draws: &Draws, loaded: &Draws) {
    assert_eq!(loaded.matrix(), draws.matrix());
    assert_eq!((loaded.model(), loaded.to_string()), (draws.model(), draws.to_string()));
    let figures = |d: &Draws| {
        let chains = (d.chains(), d.divergences(), d.tree_depth(), d.acceptance_rate());
        (d.warnings(), d.is_converged(), d.redrawn(), chains)
    };
    assert_eq!(figures(loaded), figures(draws));
    assert_eq!(predictions(loaded).unwrap(), predictions(draws).unwrap());
}

#[test]
fn a_loaded_fit_is_still_at_its_bound() {
    let fit = fit_of("count ~ dnorm(u[g], s), u[g] ~ dnorm(a, tau), c(a, s, tau) ~ dflat()");
    let loaded = reloaded(&fit);
    assert_eq!(loaded.at_bound(), ["tau"]);
    assert_eq!(loaded.to_string(), fit.to_string());
    assert_eq!(sample_mvn(&loaded, 10, 1).unwrap_err().kind(), ErrorKind::Bound);
}

#[test]
fn a_loaded_fit_is_identical() -> Result<()> {
    for formula in FORMULAS {
        let fit = fit_of(formula);
        let loaded = reloaded(&fit);
        assert_eq!((loaded.mode(), loaded.vcov()), (fit.mode(), fit.vcov()));
        assert_eq!((loaded.log_lik(), loaded.rivals()), (fit.log_lik(), fit.rivals()));
        assert_eq!(loaded.approximation(), fit.approximation());
        assert_eq!(loaded.to_string(), fit.to_string());
        assert_same(&sample_mvn(&fit, 200, 1)?, &sample_mvn(&loaded, 200, 1)?);
    }
    let grouped = fit_of(FORMULAS[1]);
    let sparse_rows = &serde_json::to_value(&grouped).unwrap()["precision"]["pattern"];
    assert_eq!(sparse_rows.as_array().unwrap().len(), grouped.names().len());
    assert_eq!(fit_of(FORMULAS[8]).rivals().len(), 1);
    Ok(())
}

#[test]
fn loaded_draws_are_identical() -> Result<()> {
    let data = table();
    for formula in FORMULAS {
        let fit = fit_of(formula);
        let mut all = vec![
            sample_mvn(&fit, 100, 1)?,
            sample_importance(&fit, 100, 1)?,
            sample_prior(fit.model(), &data, 100, 1)?,
            Nuts::new().chains(2).draws(50).run(fit.model(), &data, 1)?,
            Metropolis::new().chains(3).draws(51).warmup(100).run(fit.model(), &data, 1)?,
        ];
        if fit.names().len() == 1 {
            all.push(sample_grid(&grid(fit.model(), &data)?, 100, 1)?);
        }
        for draws in all {
            let draws = draws.derive("twice", 2 * col(&fit.names()[0]))?;
            assert_same(&draws, &reloaded(&draws));
        }
    }
    let bare = sample_mvn(&Mvn::new(["a", "b"], &[1.0, 2.0], &Array2::eye(2))?, 10, 1)?;
    let loaded = reloaded(&bare);
    assert_eq!((loaded.matrix(), loaded.model()), (bare.matrix(), None));
    Ok(())
}

#[test]
fn a_multilevel_model_still_draws_new_groups() -> Result<()> {
    let text = "y ~ dnorm(mu, 1), mu <- a[id], a[id] ~ dnorm(m, s), m ~ dnorm(0, 5), s ~ dexp(1)";
    let draws = Nuts::new().draws(100).run(&Model::parse(text, &table())?, &table(), 1)?;
    assert_same(&draws, &reloaded(&draws));
    Ok(())
}

#[test]
fn a_built_model_loads_but_its_handles_do_not_carry_over() -> Result<()> {
    let mut m = Model::builder();
    let slope = m.param("the slope", Normal::new(-2, 10));
    let a = m.param_by("a", "g", Normal::new(0, 3));
    let sigma = m.param("sigma", Uniform::new(0, 50));
    let shift = m.define("shift", -1.5);
    let mu = m.define("mu", a.by("g") + (slope * (col("x") * -2).center() + (shift + slope / 3)));
    m.observe("y", Normal::new(mu, sigma));
    let fit = map(&m.build()?, &table())?;
    let loaded = reloaded(&fit);
    assert_same(&sample_mvn(&fit, 100, 1)?, &sample_mvn(&loaded, 100, 1)?);
    assert_eq!(loaded.coef("the slope")?, fit.coef(slope)?);
    assert!(loaded.coef(slope).unwrap_err().to_string().contains("another model"));
    assert_eq!(sample_importance(&loaded, 100, 1).unwrap_err().kind(), ErrorKind::Setting);
    Ok(())
}

#[test]
fn doubts_survive() -> Result<()> {
    let data = Data::from_columns([("y", [4.1, 5.2, 4.7, 5.6])])?;
    let ridge = Model::parse("y ~ dnorm(a * b, 0.01), c(a, b) ~ dlnorm(0, 1)", &data)?;
    let fit = map(&ridge, &data)?;
    let warned = |draws: &Draws, words: &str| draws.warnings().concat().contains(words);
    assert!(warned(&sample_mvn(&reloaded(&fit), 100, 1)?, "approximation is poor"));
    assert!(warned(&reloaded(&sample_mvn(&fit, 100, 1)?), "approximation is poor"));
    let short = Metropolis::new().draws(10).run(&ridge, &data, 1)?;
    assert!(warned(&reloaded(&short), "did not converge"));

    let mut record = serde_json::to_value(&fit).unwrap();
    record["approximation"]["pareto_k"] = "Inf".into();
    let hopeless: Fit = serde_json::from_value(record).unwrap();
    assert_eq!(reloaded(&hopeless).approximation().pareto_k(), f64::INFINITY);
    Ok(())
}

#[test]
fn no_row_is_saved() -> Result<()> {
    let size = |rows: i32| {
        let data = Data::from_columns([("y", (0..rows).map(|k| k % 7).collect::<Vec<_>>())])?;
        let fit = map(&Model::parse("y ~ dpois(exp(a)), a ~ dnorm(0, 1)", &data)?, &data)?;
        Ok::<_, rethinking::Error>(serde_json::to_string(&fit).unwrap().len())
    };
    assert!(size(10)?.abs_diff(size(10_000)?) < 50);
    Ok(())
}

#[test]
fn labels_of_outcomes_and_comparisons_are_kept() -> Result<()> {
    let data = table().with_column("said", ["no", "yes", "yes", "no", "yes"].repeat(12))?;
    let text =
        "said ~ dbern(Phi(a * (g == 'oak'))), a ~ dnorm(0, 1), levels(said) <- c('no', 'yes')";
    let draws = sample_mvn(&map(&Model::parse(text, &data)?, &data)?, 50, 1)?;
    let chances = |draws: &Draws| probability(draws, "said", "yes", &data)?.matrix();
    assert_eq!(chances(&reloaded(&draws))?, chances(&draws)?);
    Ok(())
}

#[test]
fn numbers_that_keep_their_spelling_are_saved_as_numbers() -> Result<()> {
    let read = |text: &str| Data::from_csv(text.as_bytes());
    let data = read("x,y,g\n1.50,0.10,007\n2,1,007\n3.25,2.50,7\n4,2,7")?;
    assert_eq!(serde_json::to_value(&data).unwrap()[0]["x"].as_f64(), Some(1.5));
    for text in [
        "y ~ dnorm(m, 1), m <- b * lag(y + x, 1, 0, by = g), b ~ dnorm(0, 1)",
        "y ~ dnorm(m, s), m <- f[i], s ~ dlnorm(0, 0.1)
         vector[4]: f ~ multi_normal(0, cov_GPL2(dist(x), 1, 1, 0.01))",
    ] {
        let draws = sample_mvn(&map(&Model::parse(text, &data)?, &data)?, 10, 1)?;
        let further = read("x,g\n2.5,007")?;
        let paths = |draws: &Draws| sim(draws, "y", &further, 1)?.matrix();
        assert_eq!(paths(&reloaded(&draws))?, paths(&draws)?);
    }
    Ok(())
}
