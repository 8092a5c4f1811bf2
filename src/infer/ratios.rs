//! The ratios of a posterior to its Gaussian: of all the parameters, or of the top-level ones.

use std::ops::Range;
use std::sync::OnceLock;

use super::approximation::Ratios;
use super::quadratic::Sampler;
use crate::engine::{Batch, Schema};
use crate::graph::Points;
use crate::numeric::{Precision, dot};
use crate::optimize::Objective;
use crate::optimize::laplace::{Marginal, Plan};
use crate::random::{self, Rng, noise};
use crate::threads::cached;

/// Values of proposals that are held at once: 32 MB.
const CHUNK_VALUES: usize = 1 << 22;

/// Proposal `index` has a stream of its own, so that those kept can be made again and none is stored.
pub(super) fn stream(seed: u64, index: usize) -> Rng {
    random::stream(seed, "proposal", index as u64)
}

pub(super) struct JointRatios<'a> {
    pub(super) schema: &'a Schema,
    pub(super) sampler: Sampler,
    pub(super) density: &'a Batch,
    pub(super) seed: u64,
}

impl Ratios for JointRatios<'_> {
    fn work(&self) -> usize {
        self.density.work()
    }

    fn log_ratios(&self, draws: Range<usize>, width: f64) -> Vec<f64> {
        let params = self.schema.len();
        let size = (CHUNK_VALUES / params.max(1)).clamp(1, 4096);
        let mut ratios = vec![0.0; draws.len()];
        let mut point = vec![0.0; params];
        let mut values = Vec::new();
        for (first, ratios) in draws.step_by(size).zip(ratios.chunks_mut(size)) {
            let count = ratios.len();
            values.resize(count * params, 0.0);
            let propose = |k: usize| {
                let ln_density =
                    self.sampler.draw(&mut stream(self.seed, first + k), width, &mut point);
                point.iter().enumerate().for_each(|(at, &x)| values[at * count + k] = x);
                if self.schema.allows(&point) { ln_density } else { f64::NAN }
            };
            let gaussian: Vec<f64> = (0..count).map(propose).collect();
            self.density.fill(Points { values: &values, count }, ratios);
            for (ratio, gaussian) in ratios.iter_mut().zip(gaussian) {
                *ratio -= gaussian;
                if !ratio.is_finite() {
                    *ratio = f64::NEG_INFINITY;
                }
            }
        }
        ratios
    }
}

/// The marginal posterior of a fit whose effects were integrated out.
pub(crate) struct MarginalRatios {
    plan: Plan,
    /// The top-level parameters at the mode, their precision, and whether each is off its bounds.
    centre: Vec<f64>,
    precision: Precision,
    free: Vec<bool>,
    bias: OnceLock<f64>,
}

impl MarginalRatios {
    pub(super) fn new(plan: Plan, centre: Vec<f64>, precision: Precision, free: Vec<bool>) -> Self {
        Self { plan, centre, precision, free, bias: OnceLock::new() }
    }

    fn marginal(&self) -> Marginal<'_> {
        Marginal::new(&self.plan, false, &|| true)
    }
}

impl Ratios for MarginalRatios {
    fn work(&self) -> usize {
        self.plan.value_work()
    }

    fn log_ratios(&self, draws: Range<usize>, width: f64) -> Vec<f64> {
        let factor = self.precision.factor(&[]).expect("the fit has factorised it");
        let mut marginal = self.marginal();
        marginal.anchor_at(&marginal.transform().unconstrain(&self.centre));
        let mut point = vec![0.0; self.centre.len()];
        let ratio = |index: usize| {
            noise(&mut stream(0, index), &mut point);
            point
                .iter_mut()
                .zip(&self.free)
                .for_each(|(x, &free)| *x *= if free { width } else { 0.0 });
            let ln_density = -dot(&point, &point) / 2.0;
            factor.unwhiten(&mut point);
            point.iter_mut().zip(&self.centre).for_each(|(x, centre)| *x += centre);
            marginal.value(&marginal.transform().unconstrain(&point)) - ln_density
        };
        draws.map(ratio).collect()
    }

    fn bias(&self) -> f64 {
        *cached(&self.bias, || {
            let factor = self.precision.factor(&[]).expect("the fit has factorised it");
            self.marginal().bias(&self.centre, &factor, &self.free)
        })
    }
}
