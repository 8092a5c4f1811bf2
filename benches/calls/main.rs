//! Every public call at a small size, a large one and ten times that: `cargo bench --bench calls`.

#[path = "../cases/mod.rs"]
mod cases;
mod kinds;
mod questions;
mod tables;

use std::time::Duration;

use cases::{LINE, LINEAR, LOGISTIC, MULTILEVEL, posterior, table};
use criterion::{
    BenchmarkId, Criterion, SamplingMode, Throughput, criterion_group, criterion_main,
};
use rethinking::Result;
use rethinking::prelude::*;
use rethinking::summary::convergence;

const ROWS: [usize; 3] = [352, 100_000, 1_000_000];

/// Times `call` on what `prepare` makes for each size. Only cases that are run are prepared.
fn sizes<I, O>(
    c: &mut Criterion,
    name: &str,
    sizes: &[usize],
    prepare: impl Fn(usize) -> Result<I>,
    call: impl Fn(&I) -> Result<O>,
) {
    let mut group = c.benchmark_group(name);
    group.sampling_mode(SamplingMode::Flat);
    for &size in sizes {
        let input = std::cell::LazyCell::new(|| prepare(size).expect("the case is valid"));
        group.throughput(Throughput::Elements(size as u64));
        group.bench_function(BenchmarkId::from_parameter(size), |b| {
            let input = &*input;
            b.iter(|| call(input).expect("the call succeeds"));
        });
    }
}

fn parsed(text: &str, data: &Data) -> Result<Fit> {
    map(&Model::parse(text, data)?, data)
}

fn fits(c: &mut Criterion) {
    let typed = |data: &Data| {
        let vague = || Normal::new(0, 10);
        map(
            &Model::linear("y")
                .intercept("a", vague())
                .term("b", col("x"), vague())
                .sigma(Uniform::new(0, 50))
                .build()?,
            data,
        )
    };
    sizes(c, "map/line, typed", &ROWS, |rows| table(rows, 1, 1), typed);
    sizes(c, "map/line, parsed", &ROWS, |rows| table(rows, 1, 1), |data| parsed(LINE, data));
    sizes(c, "map/linear x 10", &ROWS, |rows| table(rows, 10, 1), |data| parsed(LINEAR, data));
    sizes(c, "map/logistic x 20", &ROWS, |rows| table(rows, 20, 1), |data| parsed(LOGISTIC, data));
    sizes(
        c,
        "map/predictors in 10,000 rows",
        &[5, 50, 500],
        |width| table(10_000, width, 1),
        |data| parsed(LINEAR, data),
    );
    for (name, likelihood) in [
        ("Normal", "y ~ dnorm(eta, sigma), sigma ~ dexp(1)"),
        ("logistic", "event ~ dbern(inv_logit(eta))"),
    ] {
        let text =
            format!("{likelihood}, eta <- a[g] + b * x, a[g] ~ dnorm(0, 2), b ~ dnorm(0, 1)");
        sizes(
            c,
            &format!("map/{name}, a group to 1,000 rows"),
            &[10_000, 100_000, 1_000_000],
            |rows| table(rows, 1, rows / 1000),
            |data| parsed(&text, data),
        );
    }
    let spline =
        "y ~ dnorm(bs(x, knots = 15, degree = 3) %*% w, sigma), w ~ dnorm(0, 10), sigma ~ dexp(1)";
    sizes(c, "map/spline", &ROWS, |rows| table(rows, 1, 1), |data| parsed(spline, data));

    let with_model = |text, data: Data| Ok((Model::parse(text, &data)?, data));
    let grid_of = |points: usize| {
        let side = points.isqrt();
        Ok((
            Grid::new().axis("mu", 0.0, 1.0, side).axis("sigma", 1.0, 1.7, side),
            with_model(
                "y ~ dnorm(mu, sigma), mu ~ dnorm(0, 20), sigma ~ dunif(0, 50)",
                table(352, 1, 1)?,
            )?,
        ))
    };
    sizes(c, "grid", &[2500, 250_000, 2_500_000], grid_of, |(grid, (model, data))| {
        grid.run(model, data)
    });
    sizes(
        c,
        "metropolis/line",
        &ROWS,
        |rows| with_model(LINE, table(rows, 1, 1)?),
        |(model, data)| metropolis(model, data, 1),
    );
    sizes(
        c,
        "nuts/line",
        &ROWS,
        |rows| with_model(LINE, table(rows, 1, 1)?),
        |(model, data)| nuts(model, data, 1),
    );
    sizes(
        c,
        "nuts/logistic x 10",
        &[100, 1000, 10_000],
        |rows| with_model(LOGISTIC, table(rows, 10, 1)?),
        |(model, data)| nuts(model, data, 1),
    );
    sizes(
        c,
        "nuts/groups of 10 rows",
        &[5, 20, 200],
        |groups| with_model(MULTILEVEL, table(10 * groups, 1, groups)?),
        |(model, data)| nuts(model, data, 1),
    );
}

/// Each family as a likelihood whose first argument has a linear predictor `eta`.
fn families(c: &mut Criterion) {
    let likelihoods = [
        "dnorm(eta, exp(k * x))",
        "dlnorm(eta, k)",
        "dexp(exp(eta))",
        "dcauchy(eta, k)",
        "dhalfcauchy(exp(eta))",
        "dhalfnorm(exp(eta))",
        "dstudent(4 * k, eta, 1)",
        "dbeta(exp(eta), 3 * k)",
        "dbeta2(inv_logit(eta), 9 * k)",
        "dgamma(3 * k, exp(eta))",
        "dgamma2(exp(eta), k)",
        "dbern(inv_logit(eta))",
        "dbinom(20, inv_logit(eta))",
        "dpois(exp(eta))",
        "dgampois(exp(eta + 2), 3 * k)",
        "dbetabinom(20, inv_logit(eta), 9 * k)",
        "dzipois(k / (2 + k), exp(eta + 1))",
        "dordlogit(eta, c(-k, 0, k))",
    ];
    for likelihood in likelihoods {
        let k = if likelihood.contains('k') { ", k ~ dlnorm(-0.3, 0.2)" } else { "" };
        let text = format!("z ~ {likelihood}, eta <- a + b * x, c(a, b) ~ dnorm(0.3, 0.2){k}");
        let simulated = |rows| {
            let data = table(rows, 1, 1)?;
            let model = Model::parse(&text, &data)?;
            let z = sim(&sample_prior(&model, &data, 1, 1)?, "z", &data, 1)?.mean()?;
            Ok((model, data.with_column("z", z)?))
        };
        let family = likelihood.split('(').next().unwrap_or_default();
        sizes(c, &format!("family/map/{family}"), &ROWS, simulated, |(model, data)| {
            map(model, data)
        });
        let drawn = |_| {
            simulated(100)
                .and_then(|(model, data)| Ok((sample_prior(&model, &data, 1000, 1)?, data)))
        };
        sizes(c, &format!("family/sim/{family}"), &[100_000], drawn, |(draws, data)| {
            sim(draws, "z", data, 1)?.mean()
        });
    }
}

fn draws(c: &mut Criterion) {
    const DRAWS: [usize; 3] = [1000, 100_000, 1_000_000];
    let line = |_| parsed(LINE, &table(352, 1, 1)?);
    sizes(
        c,
        "sample_mvn",
        &DRAWS,
        |draws| Ok((line(0)?, draws)),
        |(fit, draws)| sample_mvn(fit, *draws, 1),
    );
    sizes(
        c,
        "sample_importance",
        &DRAWS[..2],
        |draws| Ok((line(0)?, draws)),
        |(fit, draws)| sample_importance(fit, *draws, 1),
    );
    sizes(
        c,
        "sample_prior",
        &DRAWS,
        |draws| Ok((line(0)?, table(1, 1, 1)?, draws)),
        |(fit, data, draws)| sample_prior(fit.model(), data, *draws, 1),
    );
    sizes(
        c,
        "precis",
        &DRAWS,
        |draws| sample_mvn(&line(0)?, draws, 1),
        |draws| precis(draws, 0.89),
    );
    let sample = |draws| Normal::new(0, 1).sample(draws, 1);
    sizes(c, "hpdi", &DRAWS, sample, |values| hpdi(values, 0.89));
    sizes(c, "pi", &DRAWS, sample, |values| pi(values, 0.89));
    // The crate keeps a vector quicksort of its own only while `pi` clearly beats this.
    sizes(c, "pi by std", &DRAWS, sample, |values| {
        let mut values = values.to_vec();
        let tail = values.len() * 55 / 1000;
        let (_, &mut lower, above) = values.select_nth_unstable_by(tail, f64::total_cmp);
        Ok((lower, *above.select_nth_unstable_by(above.len() - tail, f64::total_cmp).1))
    });
    sizes(
        c,
        "convergence",
        &DRAWS,
        |draws| Ok(sample(draws)?.into_shape_with_order((4, draws / 4)).expect("four chains")),
        |chains| convergence(chains),
    );

    let rows = |rows| Ok((posterior(LINE, &table(352, 1, 1)?, 1000)?, table(rows, 1, 1)?));
    let new_rows = [100, 10_000, 100_000];
    sizes(c, "link, 1,000 draws", &new_rows, rows, |(draws, data)| {
        link(draws, "mu", data)?.hpdi(0.89)
    });
    sizes(c, "sim, 1,000 draws", &new_rows, rows, |(draws, data)| {
        sim(draws, "y", data, 1)?.pi(0.89)
    });
    sizes(c, "waic, 1,000 draws", &new_rows, rows, |(draws, data)| waic(draws, data));
    sizes(c, "psis, 1,000 draws", &new_rows, rows, |(draws, data)| psis(draws, data));
    let service = |_| Sim::new().prepare(&rows(1)?.0, "y", 1);
    sizes(c, "one row from a prepared predictor", &[1000], service, |predictor| {
        predictor.predict(&Data::from_columns([("x", [0.3])])?)?.hpdi(0.89)
    });
}

fn reading(c: &mut Criterion) {
    let formula = |terms: usize| {
        let sum: Vec<String> = (1..=terms).map(|k| format!("b{k} * x^{k}")).collect();
        let priors: String = (1..=terms).map(|k| format!("\nb{k} ~ dnorm(0, 1)")).collect();
        Ok((format!("y ~ dnorm({}, 1){priors}", sum.join(" + ")), table(1, 1, 1)?))
    };
    sizes(c, "parse", &[3, 300, 3000], formula, |(text, data)| Model::parse(text, data));
    let csv = |rows| {
        let mut bytes = Vec::new();
        posterior(LINEAR, &table(352, 8, 1)?, rows)?.write_csv(&mut bytes).map(|()| bytes)
    };
    sizes(c, "read_csv x 10", &ROWS, csv, |bytes| Data::from_csv(&bytes[..]));
}

/// Needs `--features plot`.
fn figures(_c: &mut Criterion) {
    #[cfg(feature = "plot")]
    {
        use rethinking::plot;

        let fitted =
            |rows| table(rows, 1, 1).and_then(|data| Ok((posterior(LINE, &data, 1000)?, data)));
        sizes(_c, "plot/histogram", &ROWS, fitted, |(_, data)| {
            plot::histogram(data, "y")?.to_svg()
        });
        sizes(_c, "plot/density", &ROWS, fitted, |(_, data)| plot::density(data, "y")?.to_svg());
        sizes(_c, "plot/scatter", &ROWS, fitted, |(_, data)| {
            plot::scatter(data, "x", "y")?.to_svg()
        });
        sizes(_c, "plot/regression", &ROWS, fitted, |(draws, data)| {
            plot::regression(draws, data, "x", "y")?.to_svg()
        });
        sizes(_c, "plot/check", &ROWS, fitted, |(draws, data)| {
            plot::predictive_check(draws, data, "y", 1)?.to_svg()
        });
    }
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100)).measurement_time(Duration::from_millis(400)).nresamples(2000);
    targets = fits, families, draws, reading, figures, kinds::kinds, questions::predictions, questions::judgements, questions::figures, tables::tables
}
criterion_main!(benches);
