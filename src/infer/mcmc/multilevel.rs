//! The coordinates of a multilevel model, whose joint mode is far from its mass.

use std::sync::Arc;

use super::copula::Copula;
use super::hyperparameters::Hyperparameters;
use super::metric;
use super::noncentring::{Expansion, NonCentring};
use super::preconditioner::{Preconditioner, Target};
use crate::engine::{Hierarchy, Posterior, Weights};
use crate::optimize::{
    End, JointDensity, Monitor, Objective, Programs, Stop, dot, improve, maximise,
};

/// How often the data may be summarised afresh as the hyperparameters move to their mode.
const MOST_ROUNDS: usize = 6;

/// A squared distance in sds that the hyperparameters may move without that.
const SETTLED: f64 = 0.1;

/// More hyperparameters than this get no search, and a unit metric for the warm-up to adapt.
const MOST_SEARCHED: usize = 200;

pub(super) struct Multilevel<'a> {
    target: &'a Target,
    programs: &'a Programs,
    monitor: Monitor<'a>,
    hierarchy: Arc<Hierarchy>,
    other_priors: Programs,
    /// For each parameter, whether its prior is flat.
    flat: Vec<bool>,
}

pub(super) struct Centred {
    pub(super) preconditioner: Preconditioner,
    /// Whether the search for the hyperparameters ended at a mode.
    pub(super) is_mode: bool,
    /// A scale with a flat prior, if the posterior does not fall away as it grows.
    pub(super) unbounded: Option<usize>,
}

impl<'a> Multilevel<'a> {
    /// The `target` must have a gradient. A model with no latent parameter is not multilevel.
    pub(super) fn new(
        posterior: &mut Posterior<'_, '_>,
        target: &'a Target,
        programs: &'a Programs,
        monitor: Monitor<'a>,
    ) -> Option<Self> {
        let (hierarchy, [value, hessian]) = posterior.hierarchy();
        if !hierarchy.is_hyper.contains(&true) || !hierarchy.is_hyper.contains(&false) {
            return None;
        }
        let other_priors = Programs { value, hessian };
        Some(Self {
            target,
            programs,
            monitor,
            hierarchy: Arc::new(hierarchy),
            other_priors,
            flat: posterior.structure.flat.clone(),
        })
    }

    /// The coordinates about the mode that `position` leads to. If it `is_mode` by Laplace's method,
    /// it is left only for a better one, with the intercepts and slopes integrated out too.
    pub(super) fn precondition(&self, mut position: Vec<f64>, is_mode: bool) -> Option<Centred> {
        let hyper: Vec<usize> =
            (0..position.len()).filter(|&at| self.hierarchy.is_hyper[at]).collect();
        let mut round = 1;
        loop {
            let expansion = self.expand(position)?;
            let map = NonCentring::new(&self.hierarchy, &expansion, self.target.program.work())?;
            let is_complete = map.is_complete;
            let steps = if is_mode && !is_complete { 0 } else { 30 };
            let mut preconditioner = Preconditioner {
                centre: expansion.joint.position.clone(),
                direct: hyper.clone(),
                copula: Copula::gaussian(metric::diagonal(&vec![1.0; hyper.len()])),
                noncentring: Some(map),
            };
            if hyper.len() > MOST_SEARCHED {
                return Some(Centred { preconditioner, is_mode, unbounded: None });
            }
            let mut marginal = Hyperparameters::new(self.target, &preconditioner, &expansion.joint);
            let start = marginal.centre();
            let stop = Stop { within: SETTLED / 10.0, ..Stop::after(steps) };
            let Some(ascent) = maximise(&mut marginal, start.clone(), stop) else {
                return Some(Centred { preconditioner, is_mode, unbounded: None });
            };
            position = marginal.whole_position(&ascent.point.position);
            let mut moved: Vec<f64> =
                ascent.point.position.iter().zip(start).map(|(a, b)| a - b).collect();
            let is_settled = match &ascent.end {
                End::Mode(factor) => {
                    factor.whiten(&mut moved);
                    dot(&moved, &moved) < SETTLED
                }
                _ => true,
            };
            if is_settled || round == MOST_ROUNDS {
                let is_open = |at: usize| {
                    let bounds = self.target.transform.bounds[at];
                    is_complete && self.flat[at] && bounds.lo.is_finite() != bounds.hi.is_finite()
                };
                let unbounded = (0..hyper.len())
                    .find(|&k| is_open(hyper[k]) && marginal.levels_off(&ascent.point, k))
                    .map(|k| hyper[k]);
                preconditioner.copula = marginal.copula(&ascent.point);
                preconditioner.centre = position;
                return Some(Centred {
                    preconditioner,
                    is_mode: matches!(ascent.end, End::Mode(_)),
                    unbounded,
                });
            }
            round += 1;
        }
    }

    /// The density about the mode of the latent parameters, given the others in `start`.
    fn expand(&self, start: Vec<f64>) -> Option<Expansion<'a>> {
        let transform = &self.target.transform;
        let latent: Vec<bool> = self.hierarchy.is_hyper.iter().map(|is_hyper| !is_hyper).collect();
        let mut joint = JointDensity::new(self.programs, transform, true).monitored(self.monitor);
        let position = improve(
            &mut joint,
            start,
            Stop { free: Some(&latent), within: 1e-4, ..Stop::after(50) },
        );
        let mut likelihood = JointDensity::new(self.programs, transform, false);
        likelihood.weigh(Weights::LIKELIHOOD);
        Some(Expansion {
            transform,
            likelihood: likelihood.point(position.clone())?,
            other_priors: JointDensity::new(&self.other_priors, transform, true)
                .point(position.clone())?,
            joint: joint.point(position)?,
        })
    }
}
