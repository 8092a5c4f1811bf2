//! The coordinates of a multilevel model, whose joint mode is far from its mass.

use std::sync::Arc;

use super::hyperparameters::Hyperparameters;
use super::noncentring::{Expansion, NonCentring};
use super::pooled_scales;
use super::preconditioner::{Preconditioner, Target};
use crate::engine::{Level, Posterior};
use crate::numeric::dot;
use crate::optimize::{End, JointDensity, Monitor, Objective, Programs, Stop, improve, maximise};

/// How often the data may be summarised afresh as the hyperparameters move to their mode.
const MOST_ROUNDS: usize = 6;

/// A squared distance in sds that the hyperparameters may move without that.
const SETTLED: f64 = 0.1;

pub(super) struct Multilevel<'a> {
    programs: &'a Programs,
    monitor: Monitor<'a>,
    effects: Arc<Level>,
    pooled_scales: Option<Arc<Level>>,
    /// The parameters that are in neither.
    top: Vec<usize>,
    outcomes: Vec<Programs>,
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
    /// A model with no latent parameter is not multilevel.
    pub(super) fn new(
        posterior: &mut Posterior<'_, '_>,
        programs: &'a Programs,
        monitor: Monitor<'a>,
    ) -> Option<Self> {
        let hierarchy = posterior.hierarchy()?;
        let parts = posterior.parts(&hierarchy).into_iter();
        let mut outcomes: Vec<_> =
            parts.map(|[value, hessian]| Programs { value, hessian }).collect();
        let other_priors = outcomes.pop()?;
        let levels = || hierarchy.pooled_scales.iter().chain([&hierarchy.effects]);
        let is_top = |at: &usize| levels().all(|level| level.latent.binary_search(at).is_err());
        Some(Self {
            programs,
            monitor,
            top: (0..posterior.transform.len()).filter(is_top).collect(),
            effects: Arc::new(hierarchy.effects),
            pooled_scales: hierarchy.pooled_scales.map(Arc::new),
            outcomes,
            other_priors,
            flat: posterior.structure.flat.clone(),
        })
    }

    pub(super) fn has_pooled_scales(&self) -> bool {
        self.pooled_scales.is_some()
    }

    /// For each parameter, whether the coordinates hold whatever its transform is.
    pub(super) fn allow_any_transform(&self) -> Vec<bool> {
        let mut is_allowed = vec![false; self.flat.len()];
        self.effects.latent.iter().for_each(|&at| is_allowed[at] = true);
        let slopes = self.effects.rows.iter().flat_map(|row| &row.slopes);
        slopes.for_each(|&(at, _)| is_allowed[at] = false);
        is_allowed
    }

    /// The coordinates about the mode that `position` leads to. If it `is_mode` by Laplace's method,
    /// it is left only for a better one, with the intercepts and slopes integrated out too. The
    /// `target` must have a gradient.
    pub(super) fn precondition(
        &self,
        target: &Target,
        mut position: Vec<f64>,
        is_mode: bool,
    ) -> Option<Centred> {
        let mut round = 1;
        loop {
            let expansion = self.expand(target, position)?;
            let map = NonCentring::new(&self.effects, &expansion, target.program.work())?;
            let is_complete = map.is_complete;
            let mut preconditioner = Preconditioner::shifting(
                expansion.joint.position.clone(),
                self.top.clone(),
                vec![map],
            );
            let mut distance = 0.0;
            if let Some(level) = &self.pooled_scales {
                (preconditioner, distance) =
                    pooled_scales::add(target, preconditioner, level, &expansion.joint)?;
            }
            let mut marginal = Hyperparameters::new(target, &preconditioner, &expansion.joint);
            let start = marginal.centre();
            let steps = if is_mode && !is_complete { 0 } else { 30 };
            let stop = Stop { within: SETTLED / 10.0, ..Stop::after(steps) };
            let Some(ascent) = maximise(&mut marginal, start.clone(), stop) else {
                return Some(Centred { preconditioner, is_mode, unbounded: None });
            };
            position = marginal.whole_position(&ascent.point.position);
            if let End::Mode(factor) = &ascent.end {
                let mut moved: Vec<f64> =
                    ascent.point.position.iter().zip(start).map(|(a, b)| a - b).collect();
                factor.whiten(&mut moved);
                distance += dot(&moved, &moved);
            }
            if distance < SETTLED || round == MOST_ROUNDS {
                let is_open = |at: usize| {
                    let bounds = target.transform.bounds[at];
                    is_complete && self.flat[at] && bounds.lo.is_finite() != bounds.hi.is_finite()
                };
                let unbounded = (0..self.top.len())
                    .find(|&k| is_open(self.top[k]) && marginal.levels_off(&ascent.point, k))
                    .map(|k| self.top[k]);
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
    fn expand(&self, target: &Target, start: Vec<f64>) -> Option<Expansion> {
        let transform = &target.transform;
        let mut latent = vec![false; start.len()];
        self.effects.latent.iter().for_each(|&at| latent[at] = true);
        let mut joint = JointDensity::new(self.programs, transform, true).monitored(self.monitor);
        let stop = Stop { free: Some(&latent), within: 1e-4, ..Stop::after(50) };
        let position = improve(&mut joint, start, stop);
        let outcome =
            |programs| JointDensity::new(programs, transform, false).point(position.clone());

        // A row has the Jacobian of its effect, and no other prior bears on that.
        let mut rest =
            JointDensity::new(&self.other_priors, transform, true).point(position.clone())?;
        for row in &self.effects.rows {
            if transform.bounded.binary_search(&row.effect).is_ok() {
                rest.gradient[row.effect] = 0.0;
                latent[row.effect] = false;
            }
        }
        rest.curvature.for_each_mut(|i, j, value| *value *= f64::from(latent[i] && latent[j]));
        Some(Expansion {
            params: joint.constrained(&position).params,
            outcomes: self.outcomes.iter().map(outcome).collect::<Option<_>>()?,
            rest,
            joint: joint.point(position)?,
        })
    }
}
