//! What the samplers share: their settings, running chains in parallel, and progress.

use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use super::launch::{Launch, Terrain};
use super::whitened::Whitened;
use crate::data::Data;
use crate::draws::{Chains, Draws, Origin, SamplerStats};
use crate::engine::{Order, Schema};
use crate::error::{Error, Result, err};
use crate::limits;
use crate::model::{Model, OwnedKey};
use crate::random::{self, Rng};

const MOST_CHAINS: usize = 1000;

/// How often each chain reports.
const REPORT_EVERY: Duration = Duration::from_millis(20);

/// How far a run has come, over all its chains and with the warm-up counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The iterations finished.
    pub done: usize,
    /// The iterations in the whole run.
    pub total: usize,
}

#[derive(Clone)]
pub(super) struct Callback(pub(super) Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>);

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Callback")
    }
}

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub(super) chains: usize,
    pub(super) draws: usize,
    pub(super) warmup: Option<usize>,
    pub(super) starts: Vec<(OwnedKey, f64)>,
    pub(super) progress: Option<Callback>,
}

/// Writes the setters that every sampler has, for a type with a `settings` field.
macro_rules! setters {
    () => {
        /// The defaults.
        pub fn new() -> Self {
            Self::default()
        }

        /// Sets the number of chains. The default is 4.
        pub fn chains(mut self, chains: usize) -> Self {
            self.settings.chains = chains;
            self
        }

        /// Sets the draws that each chain keeps, after its warm-up.
        pub fn draws(mut self, draws: usize) -> Self {
            self.settings.draws = draws;
            self
        }

        /// Sets the iterations in which each chain adapts, and keeps nothing. By default they are
        /// few where the posterior is close to Gaussian, and more elsewhere.
        pub fn warmup(mut self, iterations: usize) -> Self {
            self.settings.warmup = Some(iterations);
            self
        }

        /// Starts the search for the mode, around which the chains are dispersed, with a parameter
        /// or every entry of a vector at `value`.
        pub fn start(mut self, param: impl $crate::Key, value: f64) -> Self {
            self.settings.starts.push((param.owned_key(), value));
            self
        }

        /// Calls `report` from each chain's thread when it starts, when it ends, and about every
        /// 20 ms between. If that returns `Break`, the run ends with a
        /// [`Cancelled`](crate::ErrorKind::Cancelled) error.
        pub fn progress(
            mut self,
            report: impl Fn($crate::Progress) -> std::ops::ControlFlow<()> + Send + Sync + 'static,
        ) -> Self {
            self.settings.progress = Some(super::chains::Callback(std::sync::Arc::new(report)));
            self
        }
    };
}
pub(super) use setters;

/// One way of moving a chain.
pub(super) trait Sampler: Sync {
    const ORDER: Order;

    fn warmup(&self, terrain: Terrain, params: usize) -> usize;

    /// Runs the warm-up and the draws, calling [`Chain::tick`] for each and [`Chain::keep`] for the draws.
    fn sample(&self, launch: &Launch, chain: &mut Chain<'_>) -> Result<SamplerStats>;
}

/// What the chains of a run share.
struct Run<'a> {
    progress: Option<&'a Callback>,
    total: usize,
    done: AtomicUsize,
    stopped: AtomicBool,
}

pub(super) struct Chain<'a> {
    pub(super) rng: Rng,
    pub(super) warmup: usize,
    pub(super) draws: usize,
    index: usize,
    /// Whether this is the only chain, and so may spread its rows over the threads.
    alone: bool,
    /// The chain's part of each parameter's draws.
    out: Vec<&'a mut [f64]>,
    kept: usize,
    run: &'a Run<'a>,
    unreported: usize,
    reported: Instant,
}

impl Chain<'_> {
    pub(super) fn density<'l>(&self, launch: &'l Launch) -> Whitened<'l> {
        Whitened::new(launch, self.index, self.alone)
    }

    #[inline]
    pub(super) fn keep(&mut self, params: &[f64]) {
        self.out.iter_mut().zip(params).for_each(|(draws, &value)| draws[self.kept] = value);
        self.kept += 1;
    }

    /// Counts an iteration. It is an error if the run has been cancelled.
    #[inline]
    pub(super) fn tick(&mut self) -> Result<()> {
        self.unreported += 1;
        if self.run.progress.is_some() && self.reported.elapsed() >= REPORT_EVERY {
            self.report()
        } else {
            Ok(())
        }
    }

    fn report(&mut self) -> Result<()> {
        let Run { progress: Some(report), total, done, stopped } = self.run else { return Ok(()) };
        let done = done.fetch_add(self.unreported, Relaxed) + std::mem::take(&mut self.unreported);
        self.reported = Instant::now();
        if stopped.load(Relaxed) || report.0(Progress { done, total: *total }).is_break() {
            stopped.store(true, Relaxed);
            return Err(err!(Cancelled, "the run was cancelled by its progress callback"));
        }
        Ok(())
    }

    pub(super) fn cannot_start(&self) -> Error {
        err!(
            NotConverged,
            "chain {} found no start at which the posterior and its gradient are finite; rescale the data, or give starts",
            self.index + 1
        )
    }
}

impl Settings {
    pub(super) fn new(draws: usize) -> Self {
        Self { chains: 4, draws, warmup: None, starts: Vec::new(), progress: None }
    }

    pub(super) fn run<S: Sampler>(
        &self,
        sampler: &S,
        model: &Model,
        data: &Data,
        seed: u64,
    ) -> Result<Draws> {
        let &Self { chains, draws, .. } = self;
        if !(1..=MOST_CHAINS).contains(&chains) || draws < 4 {
            return Err(err!(
                Setting,
                "{chains} chains of {draws} draws were asked for; a run needs 1 to {MOST_CHAINS} chains of at least 4 draws"
            ));
        }
        let (schema, count) = (Arc::new(Schema::fit(model, data)?), chains.saturating_mul(draws));
        limits::check_draws(count, schema.len())?;
        limits::check(
            "warm-up iterations",
            &[chains, self.warmup.unwrap_or(0)],
            limits::DRAWS,
            "ask for fewer",
        )?;
        let launch = Launch::new(&schema, data, &self.starts, S::ORDER)?;
        let warmup = self.warmup.unwrap_or_else(|| sampler.warmup(launch.terrain, schema.len()));

        let mut values = vec![0.0; count * schema.len()];
        let mut parts: Vec<Vec<&mut [f64]>> =
            (0..chains).map(|_| Vec::with_capacity(schema.len())).collect();
        values.chunks_mut(draws).enumerate().for_each(|(k, part)| parts[k % chains].push(part));
        let run = Run {
            progress: self.progress.as_ref(),
            total: chains * (warmup + draws),
            done: 0.into(),
            stopped: false.into(),
        };
        let one = |(index, out)| {
            let rng = random::stream(seed, "chain", index as u64);
            let mut chain = Chain {
                rng,
                warmup,
                draws,
                index,
                alone: chains == 1,
                out,
                kept: 0,
                run: &run,
                unreported: 0,
                reported: Instant::now(),
            };
            chain.report()?;
            let stats = sampler.sample(&launch, &mut chain)?;
            chain.report().map(|()| stats)
        };
        let tallies: Vec<Result<SamplerStats>> =
            parts.into_par_iter().enumerate().with_max_len(1).map(one).collect();
        let stats = tallies
            .into_iter()
            .try_fold(SamplerStats::default(), |sum, stats| stats.map(|stats| sum.plus(stats)))?;
        for natural in &launch.naturals {
            natural.for_each_entry(&mut values, count, |_, natural, raw| {
                raw.copy_from_slice(natural);
                Ok(())
            })?;
        }
        if let Some(at) = crate::summary::first_not_finite(&values) {
            let name = &schema.names.all[at / count];
            return Err(err!(NoMaximum, "the chains ran off to infinity in `{name}`, so the posterior is probably improper; use proper priors").naming([name]));
        }
        Ok(Draws::new(
            schema,
            values,
            count,
            Origin::Chains(Chains::new(chains, stats, launch.bases.len())),
        ))
    }
}
