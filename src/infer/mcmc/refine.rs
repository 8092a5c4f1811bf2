//! Bends the coordinates about a lone mode, in each way that makes the posterior more Gaussian.

use super::copula::Copula;
use super::preconditioner::{Preconditioner, Target};
use super::ridge::Ridge;
use super::softplus;
use super::whitened::{GAUSSIAN, SKEWED, Whitened};
use crate::optimize::{End, JointDensity, Monitor, Objective, Point, Programs, Stop, maximise};

/// An error that costs a sampler less than mending it would.
const NEGLIGIBLE: f64 = 0.05;

/// A parameter's quantiles cost some 40 evaluations, and among more parameters than this the error
/// lies mostly in their dependence.
const MOST_PARAMETERS: usize = 32;

/// The parameters that are tried as the leader of a ridge, each of which costs some hundred searches.
const MOST_LEADERS: usize = 3;

pub(super) struct Refiner<'a> {
    pub(super) target: &'a mut Target,
    pub(super) programs: &'a Programs,
    pub(super) monitor: Monitor<'a>,
    /// For each parameter, whether it only sets the spread of an outcome.
    pub(super) spreads: &'a [bool],
}

impl Refiner<'_> {
    /// Improves `preconditioner`, whose approximation has this `error`, and returns what is left.
    pub(super) fn refine(&mut self, preconditioner: &mut Preconditioner, mut error: f64) -> f64 {
        if error > GAUSSIAN {
            error = self.try_softplus(preconditioner, error);
        }
        let transform = &self.target.transform;
        if error <= NEGLIGIBLE || transform.len() > MOST_PARAMETERS {
            return error;
        }
        let mut joint = JointDensity::new(self.programs, transform, true).monitored(self.monitor);
        let Some(mode) = joint.point(preconditioner.centre.clone()) else { return error };
        // What has more to work out at each step must halve the error.
        let mut keep_if_better = |candidate: Preconditioner, error: &mut f64| {
            let left = Whitened::new(self.target, &candidate, true).approximation_error();
            if left < *error / 2.0 {
                *error = left;
                *preconditioner = candidate;
            }
        };
        keep_if_better(self.with_quantiles(&mut joint, &mode, None), &mut error);
        if error <= SKEWED {
            return error;
        }
        for (leader, sd) in leaders(&mode) {
            if let Some(ridge) = Ridge::trace(&mut joint, &mode, leader, sd) {
                keep_if_better(self.with_quantiles(&mut joint, &mode, Some(ridge)), &mut error);
            }
        }
        error
    }

    fn try_softplus(&mut self, preconditioner: &mut Preconditioner, error: f64) -> f64 {
        let is_allowed: Vec<bool> = self.spreads.iter().map(|is_spread| !is_spread).collect();
        let refit = |target: &Target, start| {
            let mut joint =
                JointDensity::new(self.programs, &target.transform, true).monitored(self.monitor);
            let ascent = maximise(&mut joint, start, Stop { within: 1e-4, ..Stop::after(30) })?;
            let is_mode = matches!(ascent.end, End::Mode(_));
            is_mode.then(|| Preconditioner::at(&ascent.point, target.program.work()))
        };
        softplus::try_each(self.target, preconditioner, error, &is_allowed, refit)
    }

    /// Coordinates that give each parameter its own quantiles, once any `ridge` is straight.
    fn with_quantiles(
        &self,
        joint: &mut JointDensity<'_>,
        mode: &Point,
        ridge: Option<Ridge>,
    ) -> Preconditioner {
        let point = ridge.as_ref().map_or_else(|| mode.clone(), |ridge| ridge.straightened(mode));
        let mut slopes = mode.position.clone();
        let density = |position: &[f64]| {
            let mut distances: Vec<f64> =
                position.iter().zip(&mode.position).map(|(x, centre)| x - centre).collect();
            ridge.iter().for_each(|ridge| ridge.bend(&mut distances, &mut slopes));
            joint.value(&mode.moved(&distances, 1.0))
        };
        let copula = Copula::fit(
            &point,
            &self.target.transform.bounded,
            self.target.program.work(),
            density,
        );
        Preconditioner { ridge, ..Preconditioner::of_copula(mode.position.clone(), copula) }
    }
}

/// The parameters whose variance most exceeds their variance given the others, each with its sd.
fn leaders(mode: &Point) -> Vec<(usize, f64)> {
    let Some(factor) = mode.curvature.factor(&[]) else { return Vec::new() };
    let sd = |at: usize| (at, factor.inverse_column(at)[at].sqrt());
    let mut leaders: Vec<(usize, f64)> = (0..mode.position.len()).map(sd).collect();
    let inflation = |&(at, sd): &(usize, f64)| sd * sd * mode.curvature.get(at, at);
    leaders.sort_by(|a, b| inflation(b).total_cmp(&inflation(a)));
    leaders.truncate(MOST_LEADERS);
    leaders
}
