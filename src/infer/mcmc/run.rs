//! Runs the chains in parallel, until they converge or more work cannot help.

use std::sync::Arc;

use rayon::prelude::*;

use super::chain::{Chain, Sampler, Schedule, Trace};
use super::persist;
use super::settings::Settings;
use super::setup::Setup;
use crate::data::Data;
use crate::draws::{Chains, Draws, Origin, SamplerStats};
use crate::engine::Schema;
use crate::error::{Result, err};
use crate::infer::progress::{Counter, Monitor};
use crate::model::Model;
use crate::summary::{extremes, first_not_finite};
use crate::{limits, random};

pub(super) fn run<S: Sampler>(
    sampler: &S,
    settings: &Settings,
    model: &Model,
    data: &Data,
    seed: u64,
) -> Result<Draws> {
    settings.check()?;
    let schema = Arc::new(Schema::fit(&model.to_sample(data)?, data)?);
    limits::check_draws(settings.count(), schema.len())?;
    let known_iterations = settings.chains * (settings.warmup.unwrap_or(0) + settings.draws);
    let monitor = Monitor::new(settings.progress.as_ref(), known_iterations);
    monitor.report(0)?;
    let setup =
        Setup::new(&schema, data, &settings.starts, S::ORDER, &|| monitor.report(0).is_ok());
    // A search that was cancelled has failed for no other reason.
    monitor.report(0)?;
    let setup = setup?;

    let mut schedules = vec![Schedule {
        attempt: 0,
        warmup: settings.warmup.unwrap_or_else(|| sampler.warmup(setup.geometry, schema.len())),
        draws: settings.draws,
        thinning: 1,
        caution: 0,
    }];
    let ends = vec![None; settings.chains];
    let mut run = Run { sampler, schema, setup, seed, monitor, ends };
    loop {
        run.monitor.total =
            settings.chains * schedules.iter().map(Schedule::iterations).sum::<usize>();
        let draws = run.attempt(schedules[schedules.len() - 1])?;
        match persist::next(settings, &schedules, &draws) {
            Some(next) => schedules.push(next),
            None => return Ok(draws),
        }
    }
}

/// What lasts from one attempt to the next.
struct Run<'a, S> {
    sampler: &'a S,
    schema: Arc<Schema>,
    setup: Setup,
    seed: u64,
    monitor: Monitor<'a>,
    /// Where each chain stands, once it has run.
    ends: Vec<Option<Vec<f64>>>,
}

impl<S: Sampler> Run<'_, S> {
    fn attempt(&mut self, schedule: Schedule) -> Result<Draws> {
        let chains = self.ends.len();
        let count = chains * schedule.draws;
        let mut values = vec![0.0; count * self.schema.len()];
        let mut places: Vec<Vec<_>> = (0..chains).map(|_| Vec::new()).collect();
        for (k, part) in values.chunks_mut(schedule.draws).enumerate() {
            places[k % chains].push(part.iter_mut());
        }
        let sample = |(index, draws)| {
            let mut chain = Chain {
                setup: &self.setup,
                index,
                alone: chains == 1,
                schedule,
                rng: random::stream(self.seed, "chain", (schedule.attempt * chains + index) as u64),
                resume: Option::clone(&self.ends[index]),
                draws,
                counter: Counter::new(&self.monitor),
                trace: Trace::default(),
            };
            chain.counter.report()?;
            self.sampler.sample(&mut chain)?;
            chain.counter.report().map(|()| chain.trace)
        };
        // Every chain's result is kept, so that the error does not depend on the threads.
        let traces: Vec<Result<Trace>> =
            places.into_par_iter().enumerate().with_max_len(1).map(sample).collect();

        let mut record =
            Chains::new(chains, SamplerStats::default(), self.setup.preconditioners.len());
        record.attempts = schedule.attempt + 1;
        record.thinning = schedule.thinning;
        for (trace, end) in traces.into_iter().zip(&mut self.ends) {
            let trace = trace?;
            record.stats = record.stats.plus(trace.stats);
            record.transitions.extend(trace.transitions);
            *end = trace.end;
        }
        if let Some(at) = values.chunks(count).position(runs_off) {
            let name = &self.schema.names.all[at];
            let error = err!(
                NoMaximum,
                "the chains ran off to infinity in `{name}`, so the posterior is probably \
                 improper; use proper priors"
            );
            return Err(error.naming([name]));
        }
        Draws::new(self.schema.clone(), values, count, Origin::Chains(record))
    }
}

/// Whether one parameter's `draws` have gone as far toward infinity as numbers let them.
fn runs_off(draws: &[f64]) -> bool {
    /// No proper posterior spans this factor above 1.
    const VAST: f64 = 1e100;
    let (least, greatest) = extremes(draws);
    let largest = greatest.max(-least);
    let spans_all = || draws.iter().any(|x| VAST * x.abs().max(1.0) < largest);
    first_not_finite(draws).is_some() || (largest > VAST && spans_all())
}
