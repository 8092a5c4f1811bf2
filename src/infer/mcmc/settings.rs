//! The settings that every sampler has.

use crate::error::{Result, err};
use crate::infer::progress::Callback;
use crate::limits;
use crate::model::OwnedKey;

const MOST_CHAINS: usize = 1000;

/// Split R-hat needs two draws in each half of a chain.
const FEWEST_DRAWS: usize = 4;

#[derive(Clone, Debug)]
pub(super) struct Settings {
    pub(super) chains: usize,
    pub(super) draws: usize,
    pub(super) warmup: Option<usize>,
    pub(super) persist: bool,
    pub(super) starts: Vec<(OwnedKey, f64)>,
    pub(super) progress: Option<Callback>,
}

impl Settings {
    pub(super) fn new(draws: usize) -> Self {
        Self { chains: 4, draws, warmup: None, persist: true, starts: Vec::new(), progress: None }
    }

    /// The draws of all the chains.
    pub(super) fn count(&self) -> usize {
        self.chains.saturating_mul(self.draws)
    }

    pub(super) fn check(&self) -> Result<()> {
        let &Self { chains, draws, .. } = self;
        if !(1..=MOST_CHAINS).contains(&chains) || draws < FEWEST_DRAWS {
            return Err(err!(
                Setting,
                "{chains} chains of {draws} draws were asked for; a run needs 1 to {MOST_CHAINS} \
                 chains of at least {FEWEST_DRAWS} draws"
            ));
        }
        let warmup = [chains, self.warmup.unwrap_or(0)];
        limits::check("warm-up iterations", &warmup, limits::DRAWS, "ask for fewer")
    }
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

        /// Sets whether a run that falls short tries again, with up to 16 times the iterations in
        /// all and as many draws as were asked for. By default it does. [`Draws::attempts`] and
        /// [`Draws::thinning`] say what was done.
        pub fn persist(mut self, persist: bool) -> Self {
            self.settings.persist = persist;
            self
        }

        /// Calls `report` while the run is prepared, and then from each chain's thread when it
        /// starts, when it ends, and about every 20 ms between. If that returns `Break`, the run
        /// ends with a [`Cancelled`](crate::ErrorKind::Cancelled) error.
        pub fn progress(
            mut self,
            report: impl Fn($crate::Progress) -> std::ops::ControlFlow<()> + Send + Sync + 'static,
        ) -> Self {
            self.settings.progress =
                Some(crate::infer::progress::Callback(std::sync::Arc::new(report)));
            self
        }
    };
}
pub(super) use setters;
