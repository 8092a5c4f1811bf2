//! Steps within a trust region (Moré and Sorensen, 1983), which is measured by the curvature so
//! that units do not matter.

use super::objective::{Objective, Point};
use crate::numeric::{Factor, dot};

/// The least damping. A Hessian that needs it is singular to working precision.
pub(super) const SINGULAR: f64 = 1e-12;

/// The longest Newton step in the log or logit of a bounded parameter: a factor of about 50.
const LONGEST_STEP: f64 = 4.0;

/// A gain that may be lost in the rounding of the log density, so that it cannot be checked.
const UNCHECKABLE_GAIN: f64 = 1e-5;

/// The share of its promised gain that a step must bring, as in Armijo's rule.
const SUFFICIENT: f64 = 1e-4;

/// A radius, in sds, below which no step can be told from rounding.
const SMALLEST_RADIUS: f64 = 1e-9;

/// The quadratic model at a point.
pub(super) struct QuadraticModel<'a> {
    point: &'a Point,
    pub(super) scales: Vec<f64>,
    /// Curvature added to bounded coordinates. Near a bound the density is nearly straight in them,
    /// or curves up, and that should not slow the others. At a mode it is 0.
    bound_damping: Vec<f64>,
    /// Whether one of them curves up, so that this is no mode.
    pub(super) curves_up: bool,
}

pub(super) struct Step {
    pub(super) step: Vec<f64>,
    pub(super) damping: f64,
    pub(super) factor: Factor,
}

impl<'a> QuadraticModel<'a> {
    pub(super) fn new(point: &'a Point, bounded: &[usize]) -> Self {
        let mut scales = point.scales();
        let mut bound_damping = vec![0.0; scales.len()];
        let mut curves_up = false;
        for &at in bounded {
            let own = point.curvature.get(at, at);
            let wanted = own.abs().max(point.gradient[at].abs() / LONGEST_STEP);
            bound_damping[at] = wanted - own;
            curves_up |= own < 0.0;
            scales[at] = if wanted.is_normal() { wanted } else { 1.0 };
        }
        let mut model = Self { point, scales, bound_damping, curves_up };
        if !point.exact {
            model.rein_in(bounded);
        }
        model
    }

    /// Damps each bounded coordinate whose step is too long to take on an estimate of the curvature.
    /// A scale that is thrown toward its bound is slow to come back.
    fn rein_in(&mut self, bounded: &[usize]) {
        const LONGEST: f64 = 1.5;
        /// A step against a coordinate's own slope rests on its cross terms alone, which are the
        /// least sure part of the estimate.
        const LONGEST_DOWNHILL: f64 = 0.2;
        const ROUNDS: usize = 4;
        for _ in 0..ROUNDS {
            let Some(Step { step, .. }) = self.least_damped() else { return };
            let mut is_short = true;
            for &at in bounded {
                let is_downhill = step[at] * self.point.gradient[at] < 0.0;
                let excess = step[at].abs() / if is_downhill { LONGEST_DOWNHILL } else { LONGEST };
                if excess > 1.2 {
                    let extra = self.scales[at] * (excess - 1.0);
                    self.bound_damping[at] += extra;
                    self.scales[at] += extra;
                    is_short = false;
                }
            }
            if is_short {
                return;
            }
        }
    }

    /// The step with about the least damping that makes the curvature positive.
    pub(super) fn least_damped(&self) -> Option<Step> {
        let small = [0.0, SINGULAR, 1e-9, 1e-6, 1e-4, 1e-2, 0.1, 0.5];
        let large = std::iter::successors(Some(1.5), |damping: &f64| {
            Some(damping * damping.max(3.0)).filter(|x| x.is_finite())
        });
        // None of the small ones can make up for a negative diagonal.
        let is_negative =
            |(at, ridge): (usize, f64)| self.point.curvature.get(at, at) + ridge < 0.0;
        let hopeless = self.ridge(0.5).enumerate().any(is_negative);
        let mut dampings = small.into_iter().filter(|_| !hopeless).chain(large);
        let least = dampings.find_map(|damping| self.damped(damping))?;
        // Barely enough damping would send the step far along a direction of negative curvature.
        if least.damping > SINGULAR { self.damped(3.0 * least.damping) } else { Some(least) }
    }

    /// The next point, by ever shorter steps until one helps. It gives up after `tries` of them.
    pub(super) fn advance(
        &self,
        objective: &mut dyn Objective,
        mut step: Step,
        radius: &mut f64,
        tries: usize,
    ) -> Option<Point> {
        let point = self.point;
        if step.damping > SINGULAR && radius.is_infinite() {
            let squares = point.gradient.iter().zip(&self.scales).map(|(g, scale)| g * g / scale);
            *radius = squares.sum::<f64>().sqrt().max(1.0);
        }
        for _ in 0..tries {
            step = self.within(step, *radius)?;
            let length = self.length(&step.step);
            let promised = self.gain(&step);
            let next = objective.point(point.moved(&step.step, 1.0));
            let gained = next.as_ref().map_or(f64::NEG_INFINITY, |next| next.value - point.value);
            let rounding = 10.0 * UNCHECKABLE_GAIN + 1e-12 * point.value.abs();
            if step.damping <= SINGULAR && promised < UNCHECKABLE_GAIN && gained > -rounding {
                return next;
            }
            match gained / promised {
                0.75.. => *radius = radius.max(2.0 * length),
                0.25.. => {}
                _ => *radius = length / 4.0,
            }
            if let Some(next) = next.filter(|_| gained > SUFFICIENT * promised) {
                // Down the side of an exponential, Newton's steps are all the same short length,
                // and each gains a quarter more than it promised.
                let is_exponential = gained > 1.2 * promised && promised > 1.0;
                let further = is_exponential.then(|| extend(objective, point, &step, next.value));
                return further.flatten().or(Some(next));
            }
            if *radius <= SMALLEST_RADIUS {
                break;
            }
        }
        None
    }

    fn ridge(&self, damping: f64) -> impl Iterator<Item = f64> {
        self.bound_damping.iter().zip(&self.scales).map(move |(own, scale)| own + damping * scale)
    }

    fn damped(&self, damping: f64) -> Option<Step> {
        let mut step: Vec<f64> = self.ridge(damping).collect();
        let factor = self.point.curvature.factor(&step)?;
        step.copy_from_slice(&self.point.gradient);
        factor.solve(&mut step);
        step.iter().all(|x| x.is_finite()).then_some(Step { step, damping, factor })
    }

    /// `step`, damped further until it is at most a fifth longer than `radius`.
    fn within(&self, mut step: Step, radius: f64) -> Option<Step> {
        for _ in 0..30 {
            let length = self.length(&step.step);
            if length <= 1.2 * radius {
                break;
            }
            let mut scaled: Vec<f64> =
                step.step.iter().zip(&self.scales).map(|(x, scale)| x * scale / length).collect();
            step.factor.whiten_gradient(&mut scaled);
            step = self.damped(step.damping + (length / radius - 1.0) / dot(&scaled, &scaled))?;
        }
        Some(step)
    }

    fn length(&self, step: &[f64]) -> f64 {
        step.iter().zip(&self.scales).map(|(x, scale)| x * scale * x).sum::<f64>().sqrt()
    }

    fn gain(&self, step: &Step) -> f64 {
        let damped: f64 =
            step.step.iter().zip(self.ridge(step.damping)).map(|(x, ridge)| x * ridge * x).sum();
        (dot(&self.point.gradient, &step.step) + damped) / 2.0
    }
}

/// The point after doubling a step, which reached the value `best`, for as long as that gains.
fn extend(
    objective: &mut dyn Objective,
    from: &Point,
    step: &Step,
    mut best: f64,
) -> Option<Point> {
    const MOST_TIMES: f64 = 1e3;
    let mut times = 1.0;
    while times < MOST_TIMES {
        let value = objective.value(&from.moved(&step.step, 2.0 * times));
        if value <= best + 1.0 {
            break;
        }
        best = value;
        times *= 2.0;
    }
    if times > 1.0 { objective.point(from.moved(&step.step, times)) } else { None }
}
