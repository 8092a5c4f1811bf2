//! Tells apart the ways of not having a mode, and names the parameters at fault.

use super::kink::kinks;
use super::newton::{Ascent, End};
use super::objective::{Objective, Point};
use super::trust_region::{QuadraticModel, SINGULAR};
use crate::engine::{Names, Transform};
use crate::error::{Error, err, list};
use crate::expr::number;
use crate::graph::Interval;
use crate::numeric::Factor;

/// Where a search ended without a mode.
pub(crate) struct Failure {
    pub(crate) cause: Cause,
    pub(crate) error: Error,
    pub(crate) point: Point,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    /// The density runs off to infinity here, in a spike that need hold no mass.
    Spike,
    /// It keeps rising toward infinite values of the parameters.
    RunsOff,
    Flat,
    /// It is highest at a bound.
    Bound,
    /// It is highest at a corner or along a flat top, and falls away on both sides.
    Kink,
    /// It is so far below 0 that rounding hides its shape.
    Swamped,
    NotConverged,
}

/// A log density whose rounding is about a fifth of what one sd changes it by.
const SWAMPED: f64 = 1e15;

/// Why `ascent`, which is no proper mode, ended. `kinked` are the coordinates that may have kinks.
pub(super) fn diagnose(
    objective: &mut dyn Objective,
    ascent: Ascent,
    names: &Names,
    kinked: &[usize],
) -> Failure {
    let Ascent { point, step, end } = ascent;
    let mut case = Diagnosis { objective, point: &point, names };
    let found = case.swamped().or_else(|| case.exact_fit()).or_else(|| match end {
        End::Mode(_) => case.kink(kinked).or_else(|| case.flat()),
        End::Level => (case.spike().or_else(|| case.on_bound()).or_else(|| case.kink(kinked)))
            .or_else(|| case.runs_off(&step, true))
            .or_else(|| case.flat()),
        End::Stuck | End::OutOfSteps => (case.spike().or_else(|| case.kink(kinked)))
            .or_else(|| case.runs_off(&step, false))
            .or_else(|| case.on_bound()),
    });
    let (cause, error) = found.unwrap_or_else(|| case.not_converged(kinked));
    Failure { cause, error, point }
}

/// Whether `point`, where Newton's method arrived with this `factor`, has a Gaussian that numbers
/// can hold.
pub(super) fn is_proper_mode(objective: &dyn Objective, point: &Point, factor: &Factor) -> bool {
    let is_regular = |(at, scale): (usize, &f64)| factor.pivot(at).powi(2) > SINGULAR * scale;
    point.scales().iter().enumerate().all(is_regular) && too_sharp(objective, point).is_empty()
}

/// The coordinates in which the posterior is narrower than the spacing of numbers, which is the
/// rounding of one with no width at all.
pub(crate) fn too_sharp(objective: &dyn Objective, point: &Point) -> Vec<usize> {
    const SPACINGS: f64 = 16.0;
    let constrained = objective.constrained(&point.position);
    let is_sharp = |&at: &usize| {
        let spacing = f64::EPSILON * constrained.params[at].abs();
        constrained.slope[at].abs() < SPACINGS * spacing * point.curvature.get(at, at).sqrt()
    };
    (0..point.position.len()).filter(is_sharp).collect()
}

/// The bounded coordinates whose slope points at their nearer bound, each with that bound.
pub(super) fn pressing(transform: &Transform, point: &Point) -> Vec<(usize, f64)> {
    let pressed = |&at: &usize| {
        let bounds = transform.bounds[at];
        let position = point.position[at];
        let slope = point.gradient[at];
        let (is_pressing, is_lower) = if bounds.lo.is_finite() && bounds.hi.is_finite() {
            (slope * position > 0.0, position < 0.0)
        } else {
            (slope < 0.0, bounds.lo.is_finite())
        };
        is_pressing.then_some((at, if is_lower { bounds.lo } else { bounds.hi }))
    };
    transform.bounded.iter().filter_map(pressed).collect()
}

struct Diagnosis<'a> {
    objective: &'a mut dyn Objective,
    point: &'a Point,
    names: &'a Names,
}

type Finding = Option<(Cause, Error)>;

impl Diagnosis<'_> {
    fn swamped(&self) -> Finding {
        (self.point.value < -SWAMPED).then(|| {
            let error = err!(
                InvalidValue,
                "the log posterior is at best about {:.0e}, which is too far from 0 to find a mode \
                 in: some value is far outside what the priors allow, as a typing slip or a code \
                 for missing would be; correct it, or rescale the data",
                self.point.value
            );
            (Cause::Swamped, error)
        })
    }

    fn exact_fit(&self) -> Finding {
        /// The log of a distance to a bound, 2e-9, at which a spread has as good as vanished.
        const VANISHED: f64 = -20.0;
        let sharp = too_sharp(self.objective, self.point);
        if sharp.is_empty() {
            return None;
        }
        let bounded = self.objective.transform().bounded.iter().copied();
        let vanishing = bounded.filter(|&at| self.point.position[at] < VANISHED);
        let names = self.names.pick(vanishing.chain(sharp));
        Some((Cause::Spike, fits_exactly(&names)))
    }

    /// A slope that has not died away although the bound is as near as numbers allow. On a marginal,
    /// rounding ends the search sooner.
    fn spike(&mut self) -> Finding {
        const STEEP: f64 = 1e-3;
        let slope = self.objective.constrained(&self.point.position).slope;
        let pressed = pressing(self.objective.transform(), self.point);
        let is_rising = |&(at, bound): &(usize, f64)| {
            let nearest = 1e-40f64.max(1e-12 * bound.abs());
            self.point.gradient[at].abs() > STEEP && slope[at].abs() <= nearest
        };
        let (at, bound) = pressed.into_iter().find(is_rising).or_else(|| self.dwindled())?;
        let name = &self.names.all[at];
        let bound = number(bound);
        let error = err!(
            NoMaximum,
            "the posterior has no maximum: it grows without limit as `{name}` nears {bound}; give \
             `{name}` a prior that keeps it from there"
        );
        Some((Cause::Spike, error.naming([name])))
    }

    /// A spread that is a vanishing share of what the data's own size calls for, and still pays to
    /// shrink; and its bound.
    fn dwindled(&mut self) -> Option<(usize, f64)> {
        /// In the log of a spread: a share of 1e-5, and a step back of a hundredfold.
        const VANISHING: f64 = 11.5;
        const BACK: f64 = 4.6;
        let point = self.point;
        let typical = self.objective.fit_spreads(point.position.clone());
        let bounds = self.objective.transform().bounds.clone();
        let is_dwindled = |&at: &usize| {
            let mut back = point.position.clone();
            back[at] += BACK;
            typical[at] - point.position[at] > VANISHING
                && self.objective.value(&back) < point.value - 1.0
        };
        let mut positive = (0..bounds.len()).filter(|&at| bounds[at] == Interval::POSITIVE);
        positive.find(is_dwindled).map(|at| (at, 0.0))
    }

    fn on_bound(&self) -> Finding {
        /// In the log of a distance to a bound, the curvature is about that distance in sds,
        /// squared. So this is within 0.003 sd.
        const AT_BOUND: f64 = 1e-5;
        let point = self.point;
        let transform = self.objective.transform();
        let mut found = pressing(transform, point);
        found.retain(|&(at, _)| {
            point.curvature.get(at, at).abs() < AT_BOUND && point.gradient[at].abs() < AT_BOUND
        });
        if found.is_empty() {
            return None;
        }
        let place = |&(at, bound): &(usize, f64)| {
            let name = &self.names.all[at];
            if transform.bounds[at] == transform.support[at] {
                format!("`{name}` is {}", number(bound))
            } else {
                format!("`{name}` meets the cutpoint before it")
            }
        };
        let places: Vec<String> = found.iter().take(6).map(place).collect();
        let error = err!(
            Bound,
            "the mode is on a bound, where {}, so no Gaussian approximates the posterior; widen \
             the prior if it is too narrow, or use `nuts` or `grid`",
            places.join(" and ")
        );
        let error = error.naming(self.names.pick(found.iter().map(|&(at, _)| at)));
        Some((Cause::Bound, error))
    }

    fn kink(&mut self, kinked: &[usize]) -> Finding {
        let names = self.names.pick(kinks(self.objective, self.point, kinked));
        (!names.is_empty()).then(|| (Cause::Kink, no_curvature(&names)))
    }

    /// Whether the density keeps rising, or if `level` levels off, ahead of the search, and falls
    /// behind it.
    fn runs_off(&mut self, step: &[f64], level: bool) -> Finding {
        /// Changes in the log density that rounding could make, and that it could not.
        const ROUNDING: f64 = 1e-3;
        const REAL: f64 = 1e-2;
        /// A size that only a parameter which is running off reaches.
        const ASTRONOMICAL: f64 = 1e50;
        const TIMES: [f64; 3] = [2.0, 10.0, 100.0];
        let point = self.point;
        let mut change = |times: f64| self.objective.value(&point.moved(step, times)) - point.value;
        let least = if level { -ROUNDING } else { 0.0 };
        let rises_ahead = TIMES.into_iter().all(|times| change(times) > least);
        let falls_behind = TIMES.into_iter().any(|times| change(-times) < -REAL);
        let params = self.objective.constrained(&point.position).params;
        let is_escaping =
            |&at: &usize| params[at].abs() > ASTRONOMICAL && step[at] * point.position[at] > 0.0;
        let mut running: Vec<usize> =
            (0..params.len()).filter(|at| !level && is_escaping(at)).collect();
        if running.is_empty() && rises_ahead && falls_behind {
            running = leading(step, &point.scales());
        }
        let names = self.names.pick(running);
        (!names.is_empty()).then(|| {
            let error = err!(
                NoMaximum,
                "the posterior has no maximum: it keeps rising toward infinity along {}, because \
                 the data set no limit there, as when a predictor separates the outcomes; use \
                 proper, more informative priors",
                list(&names)
            );
            (Cause::RunsOff, error.naming(names))
        })
    }

    /// Finds the direction of least curvature by inverse iteration. There is none at a saddle.
    fn flat(&self) -> Finding {
        /// Damping past which the curvature is negative, and not merely 0.
        const SADDLE: f64 = 1e-3;
        let scales = self.point.scales();
        let step = QuadraticModel::new(self.point, &[]).least_damped()?;
        if step.damping >= SADDLE {
            return None;
        }
        let mut direction: Vec<f64> =
            scales.iter().zip(1..).map(|(scale, k)| f64::from(k).sin() / scale.sqrt()).collect();
        for _ in 0..4 {
            let sizes = direction.iter().zip(&scales).map(|(x, scale)| x.abs() * scale.sqrt());
            let size = sizes.fold(0.0, f64::max);
            direction.iter_mut().zip(&scales).for_each(|(x, scale)| *x *= scale / size);
            step.factor.solve(&mut direction);
        }
        let names = self.names.pick(leading(&direction, &scales));
        Some((Cause::Flat, flat_direction(&names)))
    }

    fn not_converged(&self, kinked: &[usize]) -> (Cause, Error) {
        let scales = self.point.scales();
        let uphill: Vec<f64> =
            self.point.gradient.iter().zip(&scales).map(|(slope, scale)| slope / scale).collect();
        let mut sloping = leading(&uphill, &scales);
        // A crease that runs across the coordinates stops Newton's method short of its top.
        if sloping.iter().any(|at| kinked.contains(at)) {
            sloping.retain(|at| kinked.contains(at));
            return (Cause::Kink, no_curvature(&self.names.pick(sloping)));
        }
        let names = self.names.pick(sloping);
        let error = err!(
            NotConverged,
            "the search for the mode did not converge, mainly in {}; if a probability or a rate is \
             a plain sum, keep it in range with a link such as `logit(p) <-`; otherwise give \
             starts with `Map::start`, or use `nuts`",
            list(&names)
        );
        (Cause::NotConverged, error.naming(names))
    }
}

pub(super) fn flat_direction(names: &[&str]) -> Error {
    let error = err!(
        Flat,
        "the posterior has a flat direction, along {}: the data and priors do not pin that \
             down; drop a redundant term, centre the predictors, or use more informative priors",
        list(names)
    );
    error.naming(names)
}

pub(super) fn fits_exactly(names: &[&str]) -> Error {
    let error = err!(
        NoMaximum,
        "the posterior has no maximum: the model fits the data exactly, or to the last digit, \
             so the spread of {} shrinks to nothing; fix the outcome's sd, or give it a prior that \
             keeps it from 0",
        list(names)
    );
    error.naming(names)
}

fn no_curvature(names: &[&str]) -> Error {
    let error = err!(
        NotConverged,
        "the posterior is highest at a kink or on a flat top in {}, as `abs`, `max` and `min` \
         make, so it has no curvature there for a Gaussian to match; use `nuts` or `grid`",
        list(names)
    );
    error.naming(names)
}

/// The coordinates that take a real part in `direction`: at least 1% of the greatest, in sds.
pub(super) fn leading(direction: &[f64], scales: &[f64]) -> Vec<usize> {
    let size = |at: usize| direction[at].abs() * scales[at].sqrt();
    let greatest = (0..direction.len()).map(size).fold(0.0, f64::max);
    (0..direction.len()).filter(|&at| size(at) >= 0.01 * greatest).collect()
}
