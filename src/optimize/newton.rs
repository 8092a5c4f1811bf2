//! Newton's method, or where the objective estimates its curvature, a quasi-Newton method.

use super::convergence::{Convergence, Iteration, Verdict};
use super::objective::{Objective, Point};
use super::trust_region::{QuadraticModel, Step};
use crate::numeric::{Factor, dot};

/// Ever shorter steps to try from one point. Each is a quarter of the last, so these span any radius.
const TRIES: usize = 60;

/// The same where the curvature is an estimate, which is then the likelier fault.
const TRIES_ON_AN_ESTIMATE: usize = 3;

/// Steps after which an estimate of the curvature is replaced by the exact one.
const STEPS_ON_AN_ESTIMATE: usize = 15;

/// When to stop.
#[derive(Clone, Copy)]
pub(crate) struct Stop<'a> {
    /// The coordinates that may move; `None` for all.
    pub(crate) free: Option<&'a [bool]>,
    /// A squared distance to the mode, in sds, that is close enough; 0 for the mode itself.
    pub(crate) within: f64,
    pub(crate) steps: usize,
    /// Whether a position is on the slopes of a mode that is known already.
    pub(crate) is_known: &'a dyn Fn(&[f64]) -> bool,
}

impl<'a> Stop<'a> {
    /// At the mode itself, or after so many `steps`.
    pub(crate) fn after(steps: usize) -> Self {
        Self { free: None, within: 0.0, steps, is_known: &|_| false }
    }

    /// Near the mode of the `free` coordinates, as is good enough for a start.
    pub(crate) fn roughly(free: &'a [bool]) -> Self {
        Self { free: Some(free), within: 0.1, ..Self::after(30) }
    }
}

pub(crate) struct Ascent {
    pub(crate) point: Point,
    /// The step that would have come next.
    pub(crate) step: Vec<f64>,
    pub(crate) end: End,
}

pub(crate) enum End {
    /// No slope is left, and the curvature, whose factor this is, has settled.
    Mode(Factor),
    /// No slope is left, but the curvature is singular or keeps changing.
    Level,
    /// No step helps, although there is a slope.
    Stuck,
    OutOfSteps,
}

/// Maximises from `start`, unless the density or its derivatives are not finite there.
pub(crate) fn maximise(
    objective: &mut dyn Objective,
    start: Vec<f64>,
    stop: Stop<'_>,
) -> Option<Ascent> {
    objective.restart();
    let point = objective.point(start)?;
    Some(maximise_from(objective, point, stop))
}

/// The same from the last `point` that the objective gave, or any if its curvature is exact.
pub(super) fn maximise_from(objective: &mut dyn Objective, point: Point, stop: Stop<'_>) -> Ascent {
    let bounded = objective.transform().bounded.clone();
    let mut point = point.restricted(stop.free);
    let mut convergence = Convergence::new(stop.within, !point.exact);
    let mut radius = f64::INFINITY;
    let mut taken = 0;
    // The verdict that an estimate of the curvature gave at this point, before it was refined.
    let mut provisional = None;
    loop {
        let model = QuadraticModel::new(&point, &bounded);
        let Some(newton) = model.least_damped() else {
            return Ascent { step: point.gradient.clone(), point, end: End::Stuck };
        };
        let now = iteration(&point, &model, &newton, &bounded);
        let verdict = match provisional.take() {
            None => convergence.judge(&now),
            Some(Verdict::Arrived) if !Convergence::confirms(&now) => Verdict::Going,
            Some(verdict) => verdict,
        };
        let is_mode = verdict == Verdict::Arrived && newton.damping == 0.0 && !model.curves_up;
        let is_level = !is_mode && convergence.is_level(now.distance);
        let is_out = taken == stop.steps || (stop.is_known)(&point.position);
        let step = newton.step.clone();

        // The answer, and any diagnosis, must rest on the exact curvature.
        let needs_exact = !point.exact && stop.within == 0.0;
        let is_due =
            is_mode || is_level || taken % STEPS_ON_AN_ESTIMATE == STEPS_ON_AN_ESTIMATE - 1;
        let end = if needs_exact && is_due {
            None
        } else if is_mode {
            Some(End::Mode(newton.factor))
        } else if is_level {
            Some(End::Level)
        } else if is_out {
            Some(End::OutOfSteps)
        } else {
            let tries = if needs_exact { TRIES_ON_AN_ESTIMATE } else { TRIES };
            if let Some(next) = model.advance(objective, newton, &mut radius, tries) {
                point = next.restricted(stop.free);
                taken += 1;
                continue;
            }
            let end = if convergence.stalls > 0 { End::Level } else { End::Stuck };
            (!needs_exact).then_some(end)
        };
        if let Some(end) = end {
            return Ascent { point, step, end };
        }
        match objective.refine(point.clone()) {
            Some(exact) => point = exact.restricted(stop.free),
            None => return Ascent { point, step, end: End::Stuck },
        }
        provisional = Some(verdict);
        radius = f64::INFINITY;
    }
}

/// `start` after a few steps toward `stop`, or as it was if the density is not finite there.
pub(crate) fn improve(objective: &mut dyn Objective, start: Vec<f64>, stop: Stop<'_>) -> Vec<f64> {
    if stop.free.is_some_and(|free| !free.contains(&true)) {
        return start;
    }
    maximise(objective, start.clone(), stop).map_or(start, |ascent| ascent.point.position)
}

fn iteration<'a>(
    point: &Point,
    model: &'a QuadraticModel<'_>,
    newton: &Step,
    bounded: &[usize],
) -> Iteration<'a> {
    Iteration {
        distance: dot(&point.gradient, &newton.step),
        ln_det: newton.factor.ln_det(),
        scales: &model.scales,
        curves_up: model.curves_up,
        bounded_step: bounded.iter().map(|&at| newton.step[at].abs()).fold(0.0, f64::max),
    }
}
