//! Results are shared between threads.

use std::fmt::Debug;
use std::sync::Barrier;

use rethinking::prelude::*;
use rethinking::{Result, compare, data, expr, summary};

macro_rules! shareable {
    ($($Type:ty),+ $(,)?) => {
        const fn shareable<T: Send + Sync + Clone + Debug + 'static>() {}
        $(const _: () = shareable::<$Type>();)+
    };
}

shareable! {
    Data, data::Column, data::Decimal, Model, rethinking::ModelBuilder, rethinking::LinearBuilder,
    Expr, expr::Col<'static>, expr::Defined, expr::Entry, expr::Matrix, expr::Param, expr::Vector,
    Map, Fit, rethinking::Rival, rethinking::Approximation, Mvn, Grid, rethinking::GridFit,
    Metropolis, Nuts, rethinking::Progress, Draws, Link, Sim, rethinking::Predictor,
    rethinking::Prediction, rethinking::Band, rethinking::LogLik, rethinking::Error,
    rethinking::ErrorKind, summary::Convergence, summary::Interval, summary::Precis, summary::Row,
    compare::Comparison, compare::Criterion, compare::Standing, compare::Estimate, compare::Score,
    Bernoulli, Beta, BetaBinomial, BetaMean, Binomial, Cauchy, Custom, Exponential, Flat, Gamma,
    GammaMean, GammaPoisson, HalfCauchy, HalfNormal, LogNormal, Normal, OrderedLogit, Poisson,
    StudentT, Uniform, ZeroInflatedPoisson,
}

#[test]
fn one_fit_and_one_predictor_serve_several_threads() -> Result<()> {
    const THREADS: u64 = 6;
    let each = |f: fn(i32) -> i32| (0..600).map(f).collect::<Vec<_>>();
    let data = Data::from_columns([("g", each(|k| k % 30)), ("y", each(|k| k % 7))])?;
    let model = Model::parse("y ~ dpois(exp(a[g])), a[g] ~ dnorm(0, 1)", &data)?;
    let prepare = || {
        let fit = map(&model, &data)?;
        Sim::new().prepare(&sample_mvn(&fit, 1000, 0)?, "y", 0).map(|predictor| (fit, predictor))
    };
    let serve = |(fit, predictor): &(Fit, rethinking::Predictor), seed: u64| {
        let (rows, draws) = (data.sample_rows(300, seed)?, sample_mvn(fit, 4000, seed)?);
        let band = predictor.predict(&rows)?.hpdi(0.89)?;
        Ok((band.to_string(), draws.to_string(), fit.approximation(), waic(&draws, &rows)?))
    };
    // This one is new, so the threads race for whatever is worked out when first asked for.
    let (shared, start) = (prepare()?, Barrier::new(THREADS as usize));
    let answers: Vec<Result<_>> = std::thread::scope(|scope| {
        let (shared, start, serve) = (&shared, &start, &serve);
        let spawn = |seed| {
            scope.spawn(move || {
                start.wait();
                serve(shared, seed)
            })
        };
        let threads: Vec<_> = (0..THREADS).map(spawn).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let alone = prepare()?;
    for (seed, answer) in (0..).zip(answers) {
        assert_eq!(answer?, serve(&alone, seed)?);
    }
    Ok(())
}
