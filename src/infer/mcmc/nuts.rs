//! The No-U-Turn sampler (Hoffman and Gelman, 2014), from nuts-rs.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use nuts_rs::{
    Chain as _, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, KineticEnergyKind,
    LogpError, Settings as _, WalnutsOptions,
};

use super::chain::{Chain, Sampler, Schedule};
use super::preconditioner::Geometry;
use super::run::run;
use super::settings::{Settings, setters};
use super::visited::Visited;
use super::whitened::{Outside, Whitened};
use crate::data::Data;
use crate::draws::{Draws, Transition};
use crate::engine::Order;
use crate::error::{Result, err};
use crate::model::Model;

const DEEPEST: u32 = 20;

/// How long a step may be, and the error in energy past which it is split (Bou-Rabee, Carpenter,
/// Kleppe and Liu, 2025).
struct Stride {
    longest: f64,
    split_error: f64,
}

/// A fifth of a Normal's period. Three such steps make a U-turn and end far from their start, where
/// longer ones would come round again. One that is split had about one chance in twenty.
const STRIDE: Stride = Stride { longest: 1.25, split_error: 3.0 };

/// Among [`FEW_PARAMETERS`] one step often makes a U-turn, so it had better be long. One near half a
/// period would only flip the signs of the draws. It is split sooner, to reach the tails.
const LONG_STRIDE: Stride = Stride { longest: 2.3, split_error: 1.0 };
const FEW_PARAMETERS: usize = 4;

/// A step that 64 parts cannot follow has diverged.
const MOST_HALVINGS: u64 = 6;

/// What each attempt that diverges divides the rate of rejection by. That shortens the steps by
/// about 40%.
const CAUTION: f64 = 3.0;

/// The force where the density is level, as a share of a standard Normal's.
const FAINT_PULL: f64 = 0.01;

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
    /// and 0.85 or 0.98 elsewhere.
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
        if let Some(rate) = self.target_accept.filter(|&rate| !(0.0 < rate && rate < 1.0)) {
            return Err(err!(
                Setting,
                "`target_accept` is {rate}; it must be strictly between 0 and 1"
            ));
        }
        let depth = self.max_depth;
        if !(1..=DEEPEST).contains(&depth) {
            return Err(err!(Setting, "`max_depth` is {depth}; it must be from 1 to {DEEPEST}"));
        }
        run(self, &self.settings, model, data, seed)
    }

    fn tuning(&self, geometry: Geometry, params: usize, schedule: Schedule) -> DiagNutsSettings {
        let mut settings = DiagNutsSettings {
            num_tune: schedule.warmup as u64,
            maxdepth: self.max_depth.into(),
            ..Default::default()
        };
        let adapt = &mut settings.adapt_options;
        let rejected = match geometry {
            Geometry::Gaussian => 0.2,
            Geometry::Skewed => 0.15,
            Geometry::Unknown => 0.02,
        };
        let rejected = rejected / CAUTION.powi(schedule.caution as i32);
        adapt.step_size_settings.target_accept = self.target_accept.unwrap_or(1.0 - rejected);
        if geometry == Geometry::Unknown {
            // Across a curved ridge, gradients make the posterior seem narrower than it is.
            adapt.mass_matrix_options.use_grad_based_estimate = false;
        }
        // This integrator follows a standard Normal exactly, and so takes long steps. They would
        // keep it out of any heavier tail, unless they were split there.
        let is_plain = geometry == Geometry::Gaussian && schedule.attempt == 0;
        let stride = if is_plain && params <= FEW_PARAMETERS { LONG_STRIDE } else { STRIDE };
        settings.trajectory_kind = KineticEnergyKind::ExactNormal;
        adapt.step_size_settings.adapt_options.dual_average.max_step_size = stride.longest;
        settings.walnuts = Some(WalnutsOptions {
            max_error: stride.split_error,
            max_step_halvings: MOST_HALVINGS,
            ..Default::default()
        });
        settings
    }
}

impl Sampler for Nuts {
    const ORDER: Order = Order::Gradient;

    fn warmup(&self, geometry: Geometry, _: usize) -> usize {
        match geometry {
            Geometry::Gaussian => 100,
            Geometry::Skewed => 150,
            Geometry::Unknown => 1000,
        }
    }

    fn sample(&self, chain: &mut Chain<'_>) -> Result<()> {
        let schedule = chain.schedule;
        let mut density = chain.density();
        let outside = Cell::new(None);
        let visited = RefCell::new(Visited::default());
        let math = CpuMath::new(Density {
            whitened: chain.density(),
            outside: &outside,
            visited: &visited,
        });
        let mut sampler = self
            .tuning(chain.setup.geometry, density.len(), schedule)
            .new_chain(0, math, &mut chain.rng)
            .map_err(|error| err!(Setting, "the sampler refused its settings: {error}"))?;
        chain.start(&mut density, |x| sampler.set_position(x).is_ok())?;

        let broke_down = |error| {
            err!(NotConverged, "the sampler broke down ({error}); the posterior may be improper")
        };
        for _ in 0..schedule.warmup {
            sampler.draw().map_err(broke_down)?;
            chain.counter.tick()?;
        }
        for iteration in schedule.warmup..schedule.iterations() {
            let (x, _, stats, step) = sampler.expanded_draw().map_err(broke_down)?;
            let hit_wall = step.diverging && outside.get() == Some(Outside::Wall);
            let transition = Transition {
                log_density: stats.point.logp,
                acceptance: stats.adapt.step_size.mean_tree_accept,
                step_size: step.step_size,
                tree_depth: stats.depth as u32,
                leapfrog_steps: step.num_gradients,
                divergent: step.diverging && !hit_wall,
                energy: stats.point.energy,
            };
            let counts = &mut chain.trace.stats;
            counts.divergences += usize::from(transition.divergent);
            counts.rejections += usize::from(hit_wall);
            counts.saturated += usize::from(stats.maxdepth_reached);
            counts.deepest = counts.deepest.max(transition.tree_depth);
            if schedule.is_draw(iteration) {
                chain.keep(visited.borrow().params(&x).unwrap_or_else(|| density.params(&x)));
                chain.trace.transitions.push(transition);
                chain.trace.end = Some(x.into());
            }
            chain.counter.tick()?;
        }
        Ok(())
    }
}

struct Density<'a> {
    whitened: Whitened<'a>,
    /// Why the last point had no gradient, if it had none.
    outside: &'a Cell<Option<Outside>>,
    visited: &'a RefCell<Visited>,
}

/// A point where the density or its gradient is not finite, which ends a trajectory.
#[derive(Debug, thiserror::Error)]
#[error("the log density is not finite")]
struct NotFinite;

impl LogpError for NotFinite {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl HasDims for Density<'_> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".to_owned(), self.whitened.len() as u64)])
    }
}

impl CpuLogpFunc for Density<'_> {
    type LogpError = NotFinite;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.whitened.len()
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, NotFinite> {
        let value = self.whitened.gradient(position, gradient);
        self.outside.set(value.err());
        if value.is_ok() {
            self.visited.borrow_mut().add(position, self.whitened.last_params());
        }
        // nuts-rs will not start where a slope is 0, as on a flat top. Any force keeps the draws
        // right, since they are weighed by the density itself.
        for (slope, x) in gradient.iter_mut().zip(position).filter(|(slope, _)| **slope == 0.0) {
            *slope = -FAINT_PULL * x;
        }
        value.map_err(|_| NotFinite)
    }

    fn expand_vector<R: rand::Rng + ?Sized>(
        &mut self,
        _: &mut R,
        _: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(Vec::new())
    }
}
