//! Tells the caller how far a run has come, and lets the caller cancel it.

use std::fmt;
use std::ops::ControlFlow;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use web_time::Instant;

use crate::error::{Error, Result, err};

/// How often each chain reports: about as often as a screen is redrawn.
const REPORT_EVERY: Duration = Duration::from_millis(20);

/// How far a run has come: a sampler's iterations over all its chains, with the warm-up counted, or
/// the evaluations of the density in a search for the mode.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The iterations finished.
    pub done: usize,
    /// The iterations planned so far. They grow once the warm-up is chosen, and if the run tries
    /// again.
    pub total: usize,
}

#[derive(Clone)]
pub(super) struct Callback(pub(super) Arc<dyn Fn(Progress) -> ControlFlow<()> + Send + Sync>);

// Settings never change once made, so a panic cannot leave them broken.
impl UnwindSafe for Callback {}
impl RefUnwindSafe for Callback {}

impl fmt::Debug for Callback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Callback")
    }
}

/// The count that the chains of a run share.
pub(super) struct Monitor<'a> {
    callback: Option<&'a Callback>,
    pub(super) total: usize,
    done: AtomicUsize,
    cancelled: AtomicBool,
}

impl<'a> Monitor<'a> {
    pub(super) fn new(callback: Option<&'a Callback>, total: usize) -> Self {
        Self { callback, total, done: 0.into(), cancelled: false.into() }
    }

    /// Reports `finished` more iterations. It is an error if the run has been cancelled.
    pub(super) fn report(&self, finished: usize) -> Result<()> {
        let Some(Callback(callback)) = self.callback else { return Ok(()) };
        let done = self.done.fetch_add(finished, Relaxed) + finished;
        if self.cancelled.load(Relaxed) || callback(Progress { done, total: self.total }).is_break()
        {
            self.cancelled.store(true, Relaxed);
            return Err(cancelled());
        }
        Ok(())
    }
}

fn cancelled() -> Error {
    err!(Cancelled, "the run was cancelled by its progress callback")
}

/// The count of a search for the mode, whose length is not known beforehand.
pub(super) struct Evaluations<'a> {
    callback: Option<&'a Callback>,
    done: AtomicUsize,
    cancelled: AtomicBool,
}

impl<'a> Evaluations<'a> {
    /// About as many as a multilevel fit takes.
    const TYPICAL: usize = 64;

    pub(super) fn new(callback: Option<&'a Callback>) -> Self {
        Self { callback, done: 0.into(), cancelled: false.into() }
    }

    /// Reports that one more is about to start, and returns whether it may.
    pub(super) fn count(&self) -> bool {
        let Some(Callback(callback)) = self.callback else { return true };
        let done = self.done.fetch_add(1, Relaxed);
        let total = (done + 1).next_power_of_two().max(Self::TYPICAL);
        let stops = self.cancelled.load(Relaxed) || callback(Progress { done, total }).is_break();
        self.cancelled.store(stops, Relaxed);
        !stops
    }

    /// It is an error if the search was cancelled.
    pub(super) fn check(&self) -> Result<()> {
        if self.cancelled.load(Relaxed) { Err(cancelled()) } else { Ok(()) }
    }
}

/// One chain's iterations that are not yet reported.
pub(super) struct Counter<'a> {
    monitor: &'a Monitor<'a>,
    unreported: usize,
    /// The clock is read only for a callback, since WebAssembly may have none.
    reported: Option<Instant>,
}

impl<'a> Counter<'a> {
    pub(super) fn new(monitor: &'a Monitor<'a>) -> Self {
        Self { monitor, unreported: 0, reported: None }
    }

    /// Counts an iteration. It is an error if the run has been cancelled.
    #[inline]
    pub(super) fn tick(&mut self) -> Result<()> {
        self.unreported += 1;
        let is_due = || self.reported.is_none_or(|reported| reported.elapsed() >= REPORT_EVERY);
        if self.monitor.callback.is_some() && is_due() {
            self.report()?;
        }
        Ok(())
    }

    pub(super) fn report(&mut self) -> Result<()> {
        self.reported = self.monitor.callback.is_some().then(Instant::now);
        self.monitor.report(std::mem::take(&mut self.unreported))
    }
}
