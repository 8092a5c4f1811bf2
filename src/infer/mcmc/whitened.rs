//! The sampler's density, in coordinates where its Gaussian approximation is standard.

use super::noncentring::NonCentred;
use super::preconditioner::{Preconditioner, Target};
use super::quantiles::Mapped;
use crate::engine::{Constrained, Evaluator};
use crate::graph::ArrayState;
use crate::numeric::dot;
use crate::random;
use crate::random::noise;

/// The sds from the centre within which a density of 0 is taken for a wall. A trajectory that has
/// blown up lands further out.
const WALL_WITHIN: f64 = 30.0;

/// The greatest errors of the approximation to a posterior that is close to Gaussian, and to one
/// that is merely skewed.
pub(super) const GAUSSIAN: f64 = 1.0;
pub(super) const SKEWED: f64 = 30.0;

/// The points at which the approximation is tried.
const PROBES: usize = 32;

pub(super) struct Whitened<'a> {
    target: &'a Target,
    preconditioner: &'a Preconditioner,
    mapped: Vec<Mapped>,
    noncentred: Vec<NonCentred<'a>>,
    /// Whether the parameters of the last of those are their own coordinates.
    last_are_free: bool,
    natural: Option<ArrayState<'a>>,
    evaluator: Evaluator<'a>,
    constrained: Constrained,
    /// The direct parameters' distances from the centre.
    offsets: Vec<f64>,
    /// Their slopes along the ridge.
    along_ridge: Vec<f64>,
    /// The other coordinates, with their drift.
    latent: Vec<f64>,
    position: Vec<f64>,
    /// The gradient in the position.
    slopes: Vec<f64>,
}

/// Why a point has no gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Outside {
    /// The model gives it a density of 0.
    Wall,
    Overflow,
}

impl<'a> Whitened<'a> {
    /// With `parallel`, large tables go to several threads.
    pub(super) fn new(
        target: &'a Target,
        preconditioner: &'a Preconditioner,
        parallel: bool,
    ) -> Self {
        let mut evaluator = target.program.evaluator();
        evaluator.parallel = parallel;
        let noncentred: Vec<_> =
            preconditioner.noncentrings.iter().map(|map| map.state()).collect();
        let transform = &target.transform;
        let is_free = |at: &usize| {
            transform.ordered.is_empty() && transform.bounded.binary_search(at).is_err()
        };
        Self {
            target,
            preconditioner,
            mapped: vec![Mapped::default(); preconditioner.copula.maps.len()],
            last_are_free: noncentred.last().is_some_and(|last| last.params().iter().all(is_free)),
            noncentred,
            natural: target.natural.as_ref().map(|natural| natural.state()),
            evaluator,
            constrained: target.transform.constrained(),
            offsets: vec![0.0; preconditioner.direct.len()],
            along_ridge: vec![0.0; preconditioner.direct.len()],
            latent: Vec::new(),
            position: preconditioner.centre.clone(),
            slopes: vec![0.0; target.transform.len()],
        }
    }

    pub(super) fn len(&self) -> usize {
        self.offsets.len() + self.noncentred.iter().map(NonCentred::len).sum::<usize>()
    }

    /// Moves to `x`, and returns the log Jacobian.
    #[inline]
    fn enter(&mut self, x: &[f64]) -> f64 {
        let Preconditioner { centre, direct, copula, ridge, drift, .. } = self.preconditioner;
        let transform = &self.target.transform;
        let (own, latent) = x.split_at(direct.len());
        self.offsets.copy_from_slice(own);
        let mut ln_jacobian = copula.forward(&mut self.offsets, &mut self.mapped);
        if let Some(ridge) = ridge {
            ridge.bend(&mut self.offsets, &mut self.along_ridge);
        }
        if !self.noncentred.is_empty() {
            self.position.copy_from_slice(centre);
            latent.clone_into(&mut self.latent);
            drift.forward(own, &mut self.latent);
        }
        for (&at, offset) in direct.iter().zip(&self.offsets) {
            self.position[at] = centre[at] + offset;
        }
        let mut latent = &self.latent[..];
        let mut of_transform = 0.0;
        for noncentred in &mut self.noncentred {
            let own;
            (own, latent) = latent.split_at(noncentred.len());
            of_transform = transform.constrain(&self.position, &mut self.constrained);
            ln_jacobian += noncentred.forward(&self.constrained.params, own, &mut self.position);
        }
        if let Some(last) = self.noncentred.last().filter(|_| self.last_are_free) {
            last.params().iter().for_each(|&at| self.constrained.params[at] = self.position[at]);
            return of_transform + ln_jacobian;
        }
        transform.constrain(&self.position, &mut self.constrained) + ln_jacobian
    }

    /// The unconstrained position at `x`.
    pub(super) fn position(&mut self, x: &[f64]) -> &[f64] {
        self.enter(x);
        &self.position
    }

    /// The model's parameters at `x`.
    pub(super) fn params(&mut self, x: &[f64]) -> &[f64] {
        self.enter(x);
        self.last_params()
    }

    /// The same where the density was last evaluated. Ask only once for each evaluation.
    pub(super) fn last_params(&mut self) -> &[f64] {
        if let Some((natural, state)) = self.target.natural.as_ref().zip(self.natural.as_mut()) {
            natural.restore(state, &mut self.constrained.params);
        }
        &self.constrained.params
    }

    /// The log density, or minus infinity where it is not finite.
    #[inline]
    pub(super) fn value(&mut self, x: &[f64]) -> f64 {
        let mut value = self.enter(x);
        if value.is_finite() {
            value += self.evaluator.at(&self.constrained.params)[0];
        }
        if value.is_finite() { value } else { f64::NEG_INFINITY }
    }

    /// The log density, if it and its `gradient` are finite.
    #[inline]
    pub(super) fn gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Result<f64, Outside> {
        let ln_jacobian = self.enter(x);
        if !ln_jacobian.is_finite() {
            return Err(Outside::Overflow);
        }
        let output = self.evaluator.at(&self.constrained.params);
        if !output[0].is_finite() {
            let is_wall = self.target.has_walls && x.iter().all(|x| x.abs() < WALL_WITHIN);
            return Err(if is_wall { Outside::Wall } else { Outside::Overflow });
        }
        let Preconditioner { direct, copula, ridge, drift, .. } = self.preconditioner;
        let transform = &self.target.transform;
        self.slopes.copy_from_slice(&output[1..]);
        transform.pull_back_gradient(&self.constrained, &mut self.slopes, true);
        let (own, all_latent) = gradient.split_at_mut(direct.len());
        let mut latent = &mut *all_latent;
        for noncentred in self.noncentred.iter_mut().rev() {
            let last;
            (latent, last) = latent.split_at_mut(latent.len() - noncentred.len());
            let through_map = noncentred.reverse(&self.slopes, last);
            transform.pull_back_gradient(&self.constrained, through_map, false);
            self.slopes.iter_mut().zip(through_map).for_each(|(slope, more)| *slope += *more);
        }
        own.iter_mut().zip(direct).for_each(|(slope, &at)| *slope = self.slopes[at]);
        if let Some(ridge) = ridge {
            ridge.reverse(own, &self.along_ridge);
        }
        copula.reverse(own, &self.mapped);
        drift.reverse(own, all_latent);
        let is_finite = gradient.iter().fold(true, |all, x| all & x.is_finite());
        if is_finite { Ok(output[0] + ln_jacobian) } else { Err(Outside::Overflow) }
    }

    pub(super) fn value_at_centre(&mut self) -> f64 {
        self.value(&vec![0.0; self.len()])
    }

    pub(super) fn is_smooth_at_centre(&mut self) -> bool {
        let centre = vec![0.0; self.len()];
        self.gradient(&centre, &mut centre.clone()).is_ok()
    }

    /// About the sd of the coordinate `at`, as the approximation has it.
    pub(super) fn sd(&mut self, at: usize) -> f64 {
        let mut rng = random::stream(0, "probe", 0);
        let mut x = vec![0.0; self.len()];
        let squares = (0..PROBES).map(|_| {
            noise(&mut rng, &mut x);
            (self.position(&x)[at] - self.preconditioner.centre[at]).powi(2)
        });
        (squares.sum::<f64>() / PROBES as f64).sqrt()
    }

    /// The mean squared gap between the log density and a standard Normal's, at a few points drawn
    /// half as wide again, to feel the tails.
    pub(super) fn approximation_error(&mut self) -> f64 {
        let centre = self.value_at_centre();
        let mut rng = random::stream(0, "probe", 0);
        let mut x = vec![0.0; self.len()];
        let gaps = (0..PROBES).map(|_| {
            noise(&mut rng, &mut x);
            x.iter_mut().for_each(|x| *x *= 1.5);
            (self.value(&x) - centre + dot(&x, &x) / 2.0).powi(2)
        });
        let error = gaps.sum::<f64>() / PROBES as f64;
        if error.is_nan() { f64::INFINITY } else { error }
    }
}
