//! Tells a mode from the four ways of not having one, and names the parameters at fault.

use super::newton::{Climb, End, Quadratic, SINGULAR};
use super::surface::{Point, Surface};
use crate::engine::Names;
use crate::error::{Error, err, list};
use crate::expr::number;
use crate::numeric::Factor;

/// A proper local maximum.
#[derive(Clone)]
pub(crate) struct Peak {
    pub(crate) position: Vec<f64>,
    /// The last point evaluated, within a tiny fraction of an sd of the position.
    pub(crate) point: Point,
    pub(crate) factor: Factor,
}

/// Where a search ended without one.
pub(crate) struct Failure {
    pub(crate) error: Error,
    pub(crate) point: Point,
    /// Whether the density runs off to infinity here, in a spike that need hold no mass.
    pub(crate) spike: bool,
}

pub(super) fn diagnose(
    surface: &mut Surface<'_>,
    climb: Climb,
    names: &Names,
) -> Result<Peak, Box<Failure>> {
    let Climb { point, step, end } = climb;
    let at_peak = matches!(end, End::Peak(_));
    let fail = |error, point, spike| Err(Box::new(Failure { error, point, spike }));
    if let Some(error) = exact_fit(surface, &point, names)
        .or_else(|| (!at_peak).then(|| spike(surface, &point, names)).flatten())
    {
        return fail(error, point, true);
    }
    let scales = point.scales();
    let error = match end {
        End::Peak(factor)
            if scales
                .iter()
                .enumerate()
                .all(|(at, scale)| factor.pivot(at).powi(2) > SINGULAR * scale) =>
        {
            // The last step is too short to matter, unless it goes over a cliff.
            let last = point.moved(&step, 1.0);
            let safe = surface.value(&last) >= point.value - 1e-3 - 1e-12 * point.value.abs();
            return Ok(Peak {
                position: if safe { last } else { point.position.clone() },
                point,
                factor,
            });
        }
        End::Peak(_) => flat(&point, names).unwrap_or_else(|| not_converged(&point, names)),
        end => on_bound(surface, &point, names)
            .filter(|_| matches!(end, End::Level))
            .or_else(|| runs_off(surface, &point, &step, matches!(end, End::Level), names))
            .or_else(|| matches!(end, End::Level).then(|| flat(&point, names)).flatten())
            .or_else(|| on_bound(surface, &point, names))
            .unwrap_or_else(|| not_converged(&point, names)),
    };
    fail(error, point, false)
}

/// A posterior narrower than the spacing of numbers is the rounding of one with no width at all.
fn exact_fit(surface: &mut Surface<'_>, point: &Point, names: &Names) -> Option<Error> {
    let constrained = surface.constrained(&point.position);
    let sharp = |&at: &usize| {
        constrained.slope[at].abs()
            < 16.0
                * f64::EPSILON
                * constrained.params[at].abs()
                * point.curvature.get(at, at).sqrt()
    };
    let sharp = names.pick((0..names.len()).filter(sharp));
    let vanishing =
        surface.transform.bounded.iter().copied().filter(|&at| point.position[at] < -20.0);
    let names = [names.pick(vanishing), sharp.clone()].concat();
    (!sharp.is_empty()).then(|| {
        err!(
            NoMaximum,
            "the posterior has no maximum: the model fits the data exactly, or to the last digit, so the spread of {} shrinks to nothing; fix the outcome's sd, or give it a prior that keeps it from 0",
            list(&names)
        )
        .naming(names)
    })
}

/// The bounded coordinates whose slope points at their nearer bound, each with that bound.
fn pressing<'a>(surface: &'a Surface<'_>, point: &'a Point) -> impl Iterator<Item = (usize, f64)> {
    surface.transform.bounded.iter().filter_map(|&at| {
        let (bounds, position, slope) =
            (surface.transform.bounds[at], point.position[at], point.gradient[at]);
        match (bounds.lo.is_finite(), bounds.hi.is_finite()) {
            (true, true) => (slope * position > 0.0)
                .then_some((at, if position < 0.0 { bounds.lo } else { bounds.hi })),
            (lower, _) => (slope < 0.0).then_some((at, if lower { bounds.lo } else { bounds.hi })),
        }
    })
}

fn spike(surface: &mut Surface<'_>, point: &Point, names: &Names) -> Option<Error> {
    let slope = surface.constrained(&point.position).slope.clone();
    let rising = |&(at, bound): &(usize, f64)| {
        point.gradient[at].abs() > 1e-3 && slope[at].abs() <= 1e-40f64.max(1e-12 * bound.abs())
    };
    let (at, bound) = pressing(surface, point).find(rising)?;
    let (name, bound) = (&names.all[at], number(bound));
    let error = err!(
        NoMaximum,
        "the posterior has no maximum: it grows without limit as `{name}` nears {bound}; give `{name}` a prior that keeps it from there, or sample with `nuts`"
    );
    Some(error.naming([name]))
}

/// In the log of a distance to a bound, the curvature is about that distance in sds, squared.
fn on_bound(surface: &Surface<'_>, point: &Point, names: &Names) -> Option<Error> {
    let close = |&(at, _): &(usize, f64)| {
        point.curvature.get(at, at).abs() < 1e-5 && point.gradient[at].abs() < 1e-5
    };
    let is_step = |at: usize| surface.transform.bounds[at] != surface.transform.support[at];
    let found: Vec<_> = pressing(surface, point).filter(close).collect();
    let place = |&(at, bound): &(usize, f64)| match is_step(at) {
        true => format!("`{}` meets the cutpoint before it", names.all[at]),
        false => format!("`{}` is {}", names.all[at], number(bound)),
    };
    let places: Vec<String> = found.iter().take(6).map(place).collect();
    (!found.is_empty()).then(|| {
        err!(
            Bound,
            "the mode is on a bound, where {}, so no Gaussian approximates the posterior; widen the prior if it is too narrow, or use `nuts` or `grid`",
            places.join(" and ")
        )
        .naming(names.pick(found.iter().map(|&(at, _)| at)))
    })
}

/// Whether the density keeps rising, or levels off, ahead of the search and falls behind it.
fn runs_off(
    surface: &mut Surface<'_>,
    point: &Point,
    step: &[f64],
    level: bool,
    names: &Names,
) -> Option<Error> {
    let mut change = |times: f64| surface.value(&point.moved(step, times)) - point.value;
    let ahead =
        [2.0, 10.0, 100.0].into_iter().all(|times| change(times) > if level { -1e-3 } else { 0.0 });
    let behind = [-2.0, -10.0, -100.0].into_iter().any(|times| change(times) < -1e-2);
    let params = &surface.constrained(&point.position).params;
    let overflowed: Vec<usize> = (0..names.len())
        .filter(|&at| !level && params[at].abs() > 1e50 && step[at] * point.position[at] > 0.0)
        .collect();
    let names = match () {
        _ if !overflowed.is_empty() => names.pick(overflowed),
        _ if ahead && behind => names.pick(leading(step, &point.scales())),
        _ => return None,
    };
    let error = err!(
        NoMaximum,
        "the posterior has no maximum: it keeps rising toward infinity along {}, because the data set no limit there, as when a predictor separates the outcomes; use proper, more informative priors",
        list(&names)
    );
    Some(error.naming(names))
}

/// Finds the direction of least curvature by inverse iteration. There is none to report at a saddle.
fn flat(point: &Point, names: &Names) -> Option<Error> {
    let (step, scales) = (
        Quadratic::new(point, &[]).least_damped().filter(|step| step.damping < 1e-3)?,
        point.scales(),
    );
    let mut direction: Vec<f64> =
        scales.iter().zip(1..).map(|(scale, k)| f64::from(k).sin() / scale.sqrt()).collect();
    for _ in 0..4 {
        let size = direction
            .iter()
            .zip(&scales)
            .fold(0.0, |size: f64, (x, scale)| size.max(x.abs() * scale.sqrt()));
        direction.iter_mut().zip(&scales).for_each(|(x, scale)| *x *= scale / size);
        step.factor.solve(&mut direction);
    }
    let names = names.pick(leading(&direction, &scales));
    let error = err!(
        Flat,
        "the posterior has a flat direction, along {}: the data and priors do not pin that down; drop a redundant term, centre the predictors, or use more informative priors",
        list(&names)
    );
    Some(error.naming(names))
}

fn not_converged(point: &Point, names: &Names) -> Error {
    let scales = point.scales();
    let uphill: Vec<f64> =
        point.gradient.iter().zip(&scales).map(|(slope, scale)| slope / scale).collect();
    let names = names.pick(leading(&uphill, &scales));
    let error = err!(
        NotConverged,
        "the search for the mode did not converge, mainly in {}; if a probability or a rate is a plain sum, keep it in range with a link such as `logit(p) <-`; otherwise give starts with `Map::start`, or use `nuts`",
        list(&names)
    );
    error.naming(names)
}

/// The coordinates that take a real part in `direction`.
fn leading(direction: &[f64], scales: &[f64]) -> Vec<usize> {
    let size = |at: usize| direction[at].abs() * scales[at].sqrt();
    let greatest = (0..direction.len()).map(size).fold(0.0, f64::max);
    (0..direction.len()).filter(|&at| size(at) >= 0.01 * greatest).collect()
}
