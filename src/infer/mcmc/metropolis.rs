//! Random-walk Metropolis, with its proposal adapted in the warm-up only
//! (Haario, Saksman and Tamminen, 2001).

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use super::chain::{Chain, Sampler};
use super::preconditioner::Geometry;
use super::run::run;
use super::settings::{Settings, setters};
use crate::data::Data;
use crate::draws::Draws;
use crate::engine::Order;
use crate::error::Result;
use crate::model::Model;
use crate::numeric::{dot, linalg};
use crate::random::{Rng, noise};

/// Parameters past which a random walk sees too little to estimate a covariance. The proposal then
/// keeps the shape of the curvature at the mode.
const MOST_ADAPTED: usize = 50;

/// Samples by a random walk: 4 chains of 10,000 draws, started near the mode.
///
/// It suits a handful of parameters; [`nuts`](crate::nuts) is better for more. [`Metropolis`] has
/// the settings.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let post = metropolis(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data, 42)?;
/// assert!(post.is_converged());
/// assert!((post.get("p")?.mean().unwrap() - 7.0 / 11.0).abs() < 0.01);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// Data that the model cannot use, or a posterior that is plainly improper. A run that did not
/// converge is no error: see [`Draws::is_converged`].
pub fn metropolis(model: &Model, data: &Data, seed: u64) -> Result<Draws> {
    Metropolis::new().run(model, data, seed)
}

/// The settings of [`metropolis`].
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?;
/// assert_eq!(Metropolis::new().chains(1).draws(11_000).run(&model, &data, 42)?.count(), 11_000);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Metropolis {
    settings: Settings,
}

impl Default for Metropolis {
    fn default() -> Self {
        Self { settings: Settings::new(10_000) }
    }
}

impl Metropolis {
    setters!();

    /// Runs the chains.
    ///
    /// # Errors
    ///
    /// Those of [`metropolis`]; a setting out of range or past the [`limits`](crate::limits); or the
    /// run was cancelled.
    pub fn run(&self, model: &Model, data: &Data, seed: u64) -> Result<Draws> {
        run(self, &self.settings, model, data, seed)
    }
}

impl Sampler for Metropolis {
    const ORDER: Order = Order::Value;

    fn warmup(&self, geometry: Geometry, params: usize) -> usize {
        (params.min(MOST_ADAPTED) + 1) * if geometry == Geometry::Gaussian { 150 } else { 1000 }
    }

    fn sample(&self, chain: &mut Chain<'_>) -> Result<()> {
        let schedule = chain.schedule;
        let mut density = chain.density();
        let mut x = chain.start(&mut density, |_| true)?;
        let mut value = density.value(&x);
        let mut params = density.last_params().to_vec();
        let mut step = vec![0.0; x.len()];
        let mut proposed = step.clone();
        let trust = if chain.setup.geometry == Geometry::Gaussian { 200.0 } else { 10.0 };
        let mut proposal = Proposal::new(x.len(), trust);
        let mut accepted = 0;
        for iteration in 0..schedule.iterations() {
            random_step(&mut chain.rng, &mut step);
            proposal.apply(&x, &step, &mut proposed);
            let candidate = density.value(&proposed);
            let accept = candidate - value > -chain.rng.sample::<f64, _>(Exp1);
            if accept {
                std::mem::swap(&mut x, &mut proposed);
                params.copy_from_slice(density.last_params());
                value = candidate;
            }
            if iteration < schedule.warmup {
                proposal.adapt(&x, accept, iteration, schedule.warmup);
            } else {
                accepted += usize::from(accept);
            }
            if schedule.is_draw(iteration) {
                chain.keep(&params);
            }
            chain.counter.tick()?;
        }
        chain.trace.stats.accepted = Some(accepted);
        chain.trace.end = Some(x);
        Ok(())
    }
}

/// A step in any direction with about unit variance, which is seldom short. A short step is likely
/// to be accepted, but gains little (Yang and Rodríguez, 2013).
#[inline]
fn random_step(rng: &mut Rng, step: &mut [f64]) {
    /// The mean and sd of the length in one dimension, whose squares add up to 1.
    const LENGTH: f64 = 0.95;
    const SPREAD: f64 = 0.31;
    noise(rng, step);
    let spread = SPREAD * rng.sample::<f64, _>(StandardNormal);
    let length = LENGTH * (step.len() as f64).sqrt() + spread;
    let stretch = length / dot(step, step).sqrt();
    step.iter_mut().for_each(|x| *x *= stretch);
}

struct Proposal {
    n: usize,
    scale: f64,
    /// The lower Cholesky factor of the covariance, by rows; empty for the identity.
    root: Vec<f64>,
    /// How many draws for each parameter the identity counts as, beside those seen.
    trust: f64,
    seen: f64,
    sums: Vec<f64>,
    products: Vec<f64>,
}

impl Proposal {
    fn new(n: usize, trust: f64) -> Self {
        let adapted = if n <= MOST_ADAPTED { n } else { 0 };
        // The best scale for a Gaussian (Gelman, Roberts and Gilks, 1996).
        let scale = 2.38 / (n as f64).sqrt();
        Self {
            n,
            scale,
            root: Vec::new(),
            trust,
            seen: 0.0,
            sums: vec![0.0; adapted],
            products: vec![0.0; adapted * adapted],
        }
    }

    #[inline]
    fn apply(&self, from: &[f64], noise: &[f64], to: &mut [f64]) {
        for (i, (to, from)) in to.iter_mut().zip(from).enumerate() {
            *to = from
                + self.scale
                    * if self.root.is_empty() {
                        noise[i]
                    } else {
                        dot(&self.root[i * self.n..][..=i], noise)
                    };
        }
    }

    fn adapt(&mut self, x: &[f64], accepted: bool, iteration: usize, warmup: usize) {
        // Robbins-Monro steps toward the best acceptance rate, which falls from 0.3 to 0.234.
        let best = 0.234 + 0.066 / self.n as f64;
        let gain = (iteration as f64 + self.trust).powf(-0.75);
        self.scale *= (gain * (f64::from(accepted) - best)).exp();
        let n = self.sums.len();
        if n == 0 || iteration < warmup / 8 {
            return;
        }
        self.seen += 1.0;
        for (i, &a) in x.iter().enumerate() {
            self.sums[i] += a;
            self.products[i * n..][..=i]
                .iter_mut()
                .zip(x)
                .for_each(|(product, b)| *product += a * b);
        }
        if [2, 4, 6].into_iter().any(|eighths| iteration == warmup * eighths / 8) {
            let prior = self.trust * n as f64;
            let entry = |i: usize, j: usize| {
                (self.products[i * n + j] - self.sums[i] * self.sums[j] / self.seen
                    + prior * f64::from(i == j))
                    / (self.seen + prior)
            };
            let mut root: Vec<f64> = (0..n * n)
                .map(|k| if k % n <= k / n { entry(k / n, k % n) } else { 0.0 })
                .collect();
            if linalg::cholesky(&mut root, n) {
                self.root = root;
            }
        }
    }
}
