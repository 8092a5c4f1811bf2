//! The No-U-Turn sampler (Hoffman and Gelman, 2014), from nuts-rs.

use std::collections::HashMap;
use std::fmt;

use nuts_rs::{
    Chain as _, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, KineticEnergyKind,
    LogpError, Settings as _,
};

use super::chains::{Chain, Sampler, Settings, setters};
use super::launch::{Launch, Terrain};
use super::whitened::Whitened;
use crate::data::Data;
use crate::draws::{Draws, SamplerStats};
use crate::engine::Order;
use crate::error::{Result, err};
use crate::model::Model;

const DEEPEST: u32 = 20;

/// The longest step of the exact integrator: a third of a period.
const LONGEST_STEP: f64 = 2.1;

/// Samples by Hamiltonian Monte Carlo: 4 chains of 1,000 draws, in parallel. The book's `ulam`.
///
/// Write multilevel models in their natural form: each group effect is non-centred for you as far as
/// its data call for, and the draws come back on your scale. [`Nuts`] has the settings.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([
///     ("y", [28, 8, -3, 7, -1, 1, 18, 12]),
///     ("se", [15, 10, 16, 11, 9, 11, 10, 18]),
///     ("school", [1, 2, 3, 4, 5, 6, 7, 8]),
/// ])?;
/// let model = Model::parse(
///     "y ~ dnorm(theta[school], se)
///      theta[school] ~ dnorm(mu, tau)
///      mu ~ dnorm(0, 5)
///      tau ~ dcauchy(0, 5)",
///     &data,
/// )?;
/// let post = nuts(&model, &data, 42)?;
/// assert!(post.is_converged());
/// println!("{}", precis(&post, 0.89)?);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Data that the model cannot use, or a posterior that is plainly improper. A run that did not
/// converge is no error: see [`Draws::is_converged`].
pub fn nuts(model: &Model, data: &Data, seed: u64) -> Result<Draws> {
    Nuts::new().run(model, data, seed)
}

/// The settings of [`nuts`].
///
/// ```
/// use std::ops::ControlFlow;
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?;
/// let sampler = Nuts::new().draws(2000).target_accept(0.95).progress(|progress| {
///     eprintln!("{} of {}", progress.done, progress.total);
///     ControlFlow::Continue(())
/// });
/// assert_eq!(sampler.run(&model, &data, 42)?.count(), 8000);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Nuts {
    settings: Settings,
    target_accept: Option<f64>,
    max_depth: u32,
}

impl Default for Nuts {
    fn default() -> Self {
        Self { settings: Settings::new(1000), target_accept: None, max_depth: 10 }
    }
}

impl Nuts {
    setters!();

    /// Sets the acceptance rate that the step size is tuned for: Stan's `adapt_delta`. Raise it if
    /// there are divergences. The default is 0.8 where the posterior is close to Gaussian,
    /// and 0.9 or 0.98 elsewhere.
    pub fn target_accept(mut self, rate: f64) -> Self {
        self.target_accept = Some(rate);
        self
    }

    /// Sets how many times a trajectory may double. The default is 10.
    pub fn max_depth(mut self, depth: u32) -> Self {
        self.max_depth = depth;
        self
    }

    /// Runs the chains.
    ///
    /// # Errors
    ///
    /// Those of [`nuts`]; a setting out of range or past the [`limits`](crate::limits); or the run
    /// was cancelled.
    pub fn run(&self, model: &Model, data: &Data, seed: u64) -> Result<Draws> {
        match (self.target_accept.unwrap_or(0.5), self.max_depth) {
            (rate, _) if !(0.0 < rate && rate < 1.0) => {
                Err(err!(Setting, "`target_accept` is {rate}; it must be strictly between 0 and 1"))
            }
            (_, 1..=DEEPEST) => self.settings.run(self, model, data, seed),
            (_, depth) => {
                Err(err!(Setting, "`max_depth` is {depth}; it must be from 1 to {DEEPEST}"))
            }
        }
    }
}

impl Sampler for Nuts {
    const ORDER: Order = Order::Gradient;

    fn warmup(&self, terrain: Terrain, _: usize) -> usize {
        match terrain {
            Terrain::Gaussian => 100,
            Terrain::Skewed | Terrain::Multilevel => 300,
            Terrain::Unknown => 1000,
        }
    }

    fn sample(&self, launch: &Launch, chain: &mut Chain<'_>) -> Result<SamplerStats> {
        let mut settings = DiagNutsSettings {
            num_tune: chain.warmup as u64,
            maxdepth: self.max_depth.into(),
            ..Default::default()
        };
        let adapt = &mut settings.adapt_options;
        adapt.step_size_settings.target_accept =
            self.target_accept.unwrap_or(match launch.terrain {
                Terrain::Gaussian => 0.8,
                Terrain::Skewed | Terrain::Multilevel => 0.9,
                Terrain::Unknown => 0.98,
            });
        if launch.terrain == Terrain::Unknown {
            // Across a curved ridge, gradients make the posterior seem narrower than it is.
            adapt.mass_matrix_options.use_grad_based_estimate = false;
        } else {
            // The coordinates make the posterior nearly a standard Normal, and this integrator follows
            // that part exactly. A step near half its period would only flip the signs of the draws.
            adapt.step_size_settings.adapt_options.dual_average.max_step_size = LONGEST_STEP;
            settings.trajectory_kind = KineticEnergyKind::ExactNormal;
        }

        let mut density = chain.density(launch);
        let sampler =
            settings.new_chain(0, CpuMath::new(Density(chain.density(launch))), &mut chain.rng);
        let mut sampler =
            sampler.map_err(|error| err!(Setting, "the sampler refused its settings: {error}"))?;
        let started = density
            .starts(&mut chain.rng)
            .any(|x| density.is_plausible(&x) && sampler.set_position(&x).is_ok());
        started.then_some(()).ok_or_else(|| chain.cannot_start())?;

        let mut stats = SamplerStats::default();
        for iteration in 0..chain.warmup + chain.draws {
            let (x, step) = sampler.draw().map_err(|error| {
                err!(
                    NotConverged,
                    "the sampler broke down ({error}); the posterior may be improper"
                )
            })?;
            if iteration >= chain.warmup {
                let depth = (step.num_steps + 1).ilog2();
                stats.divergences += usize::from(step.diverging);
                stats.saturated += usize::from(depth >= self.max_depth);
                stats.deepest = stats.deepest.max(depth);

                chain.keep(density.params(&x));
            }
            chain.tick()?;
        }
        Ok(stats)
    }
}

struct Density<'a>(Whitened<'a>);

/// A point where the density or its gradient is not finite, which ends a trajectory as a divergence.
#[derive(Debug)]
struct NotFinite;

impl fmt::Display for NotFinite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the log density is not finite")
    }
}

impl std::error::Error for NotFinite {}

impl LogpError for NotFinite {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl HasDims for Density<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".to_owned(), self.0.len() as u64)])
    }
}

impl CpuLogpFunc for Density<'_> {
    type LogpError = NotFinite;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.0.len()
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, NotFinite> {
        self.0.gradient(position, gradient).ok_or(NotFinite)
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}
