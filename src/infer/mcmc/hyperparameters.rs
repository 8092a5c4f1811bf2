//! The posterior of the hyperparameters, as the non-centred density has it where the latent
//! coordinates are 0. If the map is complete, that is Laplace's marginal.

use std::sync::Arc;

use super::copula::{Copula, FLATTEST};
use super::metric;
use super::preconditioner::{Preconditioner, Target};
use super::whitened::Whitened;
use crate::engine::{Transform, Weights};
use crate::numeric::{Pattern, Precision};
use crate::optimize::{Objective, Point};
use crate::random;

/// The step of a difference of gradients, in sds given all the other parameters.
const STEP: f64 = 0.02;

/// Past so many hyperparameters, only the diagonal of their curvature is found, from as many
/// differences as [`GROUPS`]. Each of those moves several at once, up or down at random so that
/// their cross terms tend to cancel.
const MOST_DENSE: usize = 64;
const GROUPS: usize = 16;

/// More than this get no maps to their own quantiles, each of which costs some 40 evaluations.
const MOST_MAPPED: usize = 200;

pub(super) struct Hyperparameters<'a> {
    density: Whitened<'a>,
    transform: Transform,
    work: usize,
    centre: Vec<f64>,
    /// The sd of each, given all the other parameters.
    sds: Vec<f64>,
    pattern: Arc<Pattern>,
}

impl<'a> Hyperparameters<'a> {
    /// The `preconditioner` must only shift them. `joint` is the density at its centre.
    pub(super) fn new(
        target: &'a Target,
        preconditioner: &'a Preconditioner,
        joint: &Point,
    ) -> Self {
        let params = &preconditioner.direct;
        let scales = joint.scales();
        let pattern = if params.len() <= MOST_DENSE { Pattern::dense } else { Pattern::diagonal };
        let least = |at: usize| {
            if target.transform.bounded.binary_search(&at).is_ok() { FLATTEST } else { 0.0 }
        };
        Self {
            density: Whitened::new(target, preconditioner, true),
            transform: target.transform.subset(params),
            work: target.program.work(),
            centre: params.iter().map(|&at| preconditioner.centre[at]).collect(),
            sds: params.iter().map(|&at| scales[at].max(least(at)).sqrt().recip()).collect(),
            pattern: Arc::new(pattern(params.len())),
        }
    }

    pub(super) fn centre(&self) -> Vec<f64> {
        self.centre.clone()
    }

    fn coordinates(&self, position: &[f64]) -> Vec<f64> {
        let mut x: Vec<f64> =
            position.iter().zip(&self.centre).map(|(x, centre)| x - centre).collect();
        x.resize(self.density.len(), 0.0);
        x
    }

    /// The position of all the parameters, with the latent ones at their centre given these.
    pub(super) fn whole_position(&mut self, position: &[f64]) -> Vec<f64> {
        let x = self.coordinates(position);
        self.density.position(&x).to_vec()
    }

    fn gradient(&mut self, position: &[f64]) -> Option<(f64, Vec<f64>)> {
        let x = self.coordinates(position);
        let mut gradient = vec![0.0; x.len()];
        let value = self.density.gradient(&x, &mut gradient).ok()?;
        gradient.truncate(position.len());
        Some((value, gradient))
    }

    /// Whether the density, from `point`, fails to fall away as the log at `at` grows.
    pub(super) fn levels_off(&mut self, point: &Point, at: usize) -> bool {
        /// In the log: 50 and 3,000 times further out. Between them a proper tail falls by 4 or more.
        const FAR: [f64; 2] = [4.0, 8.0];
        const LEAST_FALL: f64 = 1.0;
        /// A level so far down holds no mass that numbers can reach.
        const UNREACHED: f64 = 20.0;
        let [far, further] = FAR.map(|by| {
            let mut position = point.position.clone();
            position[at] += by;
            self.value(&position)
        });
        further > far - LEAST_FALL && further > point.value - UNREACHED
    }

    pub(super) fn copula(&mut self, point: &Point) -> Copula {
        if point.position.len() > MOST_MAPPED {
            let scales: Vec<f64> = point.scales().iter().map(|own| own.max(FLATTEST)).collect();
            return Copula::gaussian(metric::diagonal(&scales));
        }
        let bounded = self.transform.bounded.clone();
        Copula::fit(point, &bounded, self.work, |position| self.value(position))
    }
}

impl Objective for Hyperparameters<'_> {
    fn transform(&self) -> &Transform {
        &self.transform
    }

    fn work(&self) -> usize {
        self.work * (1 + self.centre.len())
    }

    fn weigh(&mut self, _: Weights) {}

    fn value(&mut self, position: &[f64]) -> f64 {
        let x = self.coordinates(position);
        self.density.value(&x)
    }

    /// The curvature is from differences of the gradient.
    fn point(&mut self, position: Vec<f64>) -> Option<Point> {
        let (value, gradient) = self.gradient(&position)?;
        let mut curvature = Precision::zeros(self.pattern.clone());
        let count = position.len();
        let groups = if count <= MOST_DENSE { count } else { GROUPS };
        let step = |sd: f64, i: usize| {
            STEP * if random::mix(i as u64).is_multiple_of(2) { sd } else { -sd }
        };
        for first in 0..groups {
            let mut moved = position.clone();
            (first..count).step_by(groups).for_each(|i| moved[i] += step(self.sds[i], i));
            let (_, there) = self.gradient(&moved)?;
            for i in (first..count).step_by(groups) {
                for j in if groups == count { 0..count } else { i..i + 1 } {
                    let share = if i == j { 1.0 } else { 0.5 };
                    curvature.values[self.pattern.slot(i, j)?] +=
                        share * (gradient[j] - there[j]) / step(self.sds[i], i);
                }
            }
        }
        Some(Point { position, value, gradient, curvature, exact: true })
    }
}
