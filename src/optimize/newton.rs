//! Trust-region Newton (Moré and Sorensen, 1983), scaled by the curvature so that units do not matter.

use super::Peak;
use super::surface::{Point, Surface};
use crate::numeric::Factor;

/// The least damping. A Hessian that needs it is singular to working precision.
pub(super) const SINGULAR: f64 = 1e-12;

/// The longest Newton step in the log or logit of a bounded parameter.
const LONGEST_STEP: f64 = 4.0;

/// Squared distances to the mode, in posterior sds, at which a search is near it and at it.
const NEAR: f64 = 1e-7;
const ARRIVED: f64 = 1e-10;

#[derive(Clone, Copy)]
pub(crate) struct Goal<'a> {
    /// The coordinates that may move; `None` for all.
    pub(crate) free: Option<&'a [bool]>,
    /// A squared distance to the mode, in sds, that is close enough; 0 for the mode itself.
    pub(crate) within: f64,
    pub(crate) steps: usize,
    /// Peaks already found. A climb that comes close to one stops.
    pub(crate) known: &'a [Peak],
}

pub(crate) struct Climb {
    pub(crate) point: Point,
    /// The step that would have come next.
    pub(crate) step: Vec<f64>,
    pub(crate) end: End,
}

pub(crate) enum End {
    /// No slope is left, and the curvature, whose factor this is, has settled.
    Peak(Factor),
    /// No slope is left, but the curvature is singular or keeps changing.
    Level,
    /// No step helps, although there is a slope.
    Stuck,
    OutOfSteps,
}

/// Climbs from `start`, unless the density or its derivatives are not finite there.
pub(crate) fn climb(surface: &mut Surface<'_>, start: Vec<f64>, goal: Goal<'_>) -> Option<Climb> {
    let mut point = surface.point(start)?.hold(goal.free);
    let (mut radius, mut calm) = (f64::INFINITY, 0);
    let (mut last_ln_det, mut last_distance, mut last_scales) = (f64::NAN, f64::NAN, Vec::new());
    for taken in 0.. {
        let model = Quadratic::new(&point, &surface.transform.bounded);
        let Some(newton) = model.least_damped() else {
            return Some(Climb { step: point.gradient.clone(), point, end: End::Stuck });
        };
        let (distance, ln_det) = (dot(&point.gradient, &newton.step), newton.factor.ln_det());
        // Backing away from a bound, the slope starts out tiny too, but it grows.
        let escaping = model.flipped && distance > 2.0 * last_distance;
        calm = if distance < NEAR && !escaping { calm + 1 } else { 0 };
        // Toward a bound or an asymptote the slope vanishes too, but the curvature goes with it.
        let change = (ln_det - std::mem::replace(&mut last_ln_det, ln_det)).abs();
        // If the last Newton step changed the curvature by the share `r`, the next changes it by
        // about `r^2`. That saves a pass over the data.
        let steady = |(new, old): (&f64, &f64)| (new / old - 1.0).abs() < 5e-3;
        let sure = distance < 1e-3
            && distance < 1e-4 * last_distance
            && change < 3e-3 * model.scales.len() as f64
            && model.scales.iter().zip(&last_scales).all(steady);
        last_distance = distance;
        last_scales.clone_from(&model.scales);
        let arrived = distance < goal.within
            || sure
            || (distance < ARRIVED && change < 1e-3)
            || (calm > 5 && change < 1e-2);
        let end = match () {
            _ if arrived && newton.damping == 0.0 && !model.flipped => End::Peak(newton.factor),
            _ if calm > 12 || (distance < goal.within && calm > 1) => End::Level,
            _ if taken == goal.steps
                || goal.known.iter().any(|peak| peak.is_near(&point.position)) =>
            {
                End::OutOfSteps
            }
            _ => {
                let step = newton.step.clone();
                if let Some(next) = advance(surface, &model, newton, &mut radius, goal.free) {
                    point = next;
                    continue;
                }
                return Some(Climb {
                    point,
                    step,
                    end: if calm > 0 { End::Level } else { End::Stuck },
                });
            }
        };
        return Some(Climb { point, step: newton.step, end });
    }
    None
}

/// The next point, by ever shorter steps until one helps.
fn advance(
    surface: &mut Surface<'_>,
    model: &Quadratic<'_>,
    mut step: Step,
    radius: &mut f64,
    free: Option<&[bool]>,
) -> Option<Point> {
    let point = model.point;
    if step.damping > SINGULAR && radius.is_infinite() {
        *radius = point
            .gradient
            .iter()
            .zip(&model.scales)
            .map(|(g, scale)| g * g / scale)
            .sum::<f64>()
            .sqrt()
            .max(1.0);
    }
    for _ in 0..60 {
        step = model.within(step, *radius)?;
        let (length, promised) = (model.length(&step.step), model.gain(&step));
        let next = surface.point(point.moved(&step.step, 1.0));
        let gained = next.as_ref().map_or(f64::NEG_INFINITY, |next| next.value - point.value);
        // The last Newton steps gain less than the rounding of the value, and are taken on trust.
        let tiny = step.damping <= SINGULAR
            && promised < 1e-5
            && gained > -1e-4 - 1e-12 * point.value.abs();
        match gained / promised {
            _ if tiny => {}
            0.75.. => *radius = radius.max(2.0 * length),
            0.25.. => {}
            _ => *radius = length / 4.0,
        }
        if let Some(next) = next.filter(|_| tiny || gained > 1e-4 * promised) {
            let (mut times, mut best) = (1.0, next.value);
            // Down the side of an exponential, Newton's steps are all the same short length.
            while gained > 1.2 * promised && promised > 1.0 && times < 1e3 {
                match surface.value(&point.moved(&step.step, 2.0 * times)) {
                    value if value > best + 1.0 => (times, best) = (2.0 * times, value),
                    _ => break,
                }
            }
            let further =
                if times > 1.0 { surface.point(point.moved(&step.step, times)) } else { None };
            return Some(further.unwrap_or(next).hold(free));
        }
        (*radius > 1e-9).then_some(())?;
    }
    None
}

/// The quadratic model at a point.
pub(super) struct Quadratic<'a> {
    point: &'a Point,
    scales: Vec<f64>,
    /// Curvature added to bounded coordinates. Near a bound the density is nearly straight in them,
    /// or curves up, and that should not slow the others. At a mode it is 0.
    brake: Vec<f64>,
    /// Whether one of them curves up, so that this is no mode.
    flipped: bool,
}

pub(super) struct Step {
    step: Vec<f64>,
    pub(super) damping: f64,
    pub(super) factor: Factor,
}

impl<'a> Quadratic<'a> {
    pub(super) fn new(point: &'a Point, bounded: &[usize]) -> Self {
        let (mut scales, mut brake) = (point.scales(), vec![0.0; point.position.len()]);
        let mut flipped = false;
        for &at in bounded {
            let own = point.curvature.get(at, at);
            let wanted = own.abs().max(point.gradient[at].abs() / LONGEST_STEP);
            (brake[at], flipped) = (wanted - own, flipped || own < 0.0);
            scales[at] = Some(wanted).filter(|x| x.is_normal()).unwrap_or(1.0);
        }
        Self { point, scales, brake, flipped }
    }

    fn ridge(&self, damping: f64) -> impl Iterator<Item = f64> {
        self.brake.iter().zip(&self.scales).map(move |(brake, scale)| brake + damping * scale)
    }

    fn damped(&self, damping: f64) -> Option<Step> {
        let mut step: Vec<f64> = self.ridge(damping).collect();
        let factor = self.point.curvature.factor(&step)?;
        step.copy_from_slice(&self.point.gradient);
        factor.solve(&mut step);
        step.iter().all(|x| x.is_finite()).then_some(Step { step, damping, factor })
    }

    /// The step with about the least damping that makes the curvature positive.
    pub(super) fn least_damped(&self) -> Option<Step> {
        let small = [0.0, SINGULAR, 1e-9, 1e-6, 1e-4, 1e-2, 0.1, 0.5];
        let large = std::iter::successors(Some(1.5), |damping: &f64| {
            Some(damping * damping.max(3.0)).filter(|x| x.is_finite())
        });
        // None of the small ones can make up for a negative diagonal.
        let hopeless = self
            .ridge(0.5)
            .enumerate()
            .any(|(at, ridge)| self.point.curvature.get(at, at) + ridge < 0.0);
        let least = small
            .into_iter()
            .filter(|_| !hopeless)
            .chain(large)
            .find_map(|damping| self.damped(damping))?;
        // Barely enough damping would send the step far along a direction of negative curvature.
        if least.damping > SINGULAR { self.damped(3.0 * least.damping) } else { Some(least) }
    }

    /// `step`, damped further until it is about as short as `radius`.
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

pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
