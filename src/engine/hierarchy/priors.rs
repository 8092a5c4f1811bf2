//! A Gaussian for each prior that depends on parameters, on the unconstrained scale of its effects.

use std::ops::Range;

use crate::dist::{ArgRole, normal};
use crate::engine::limits::Limits;
use crate::engine::lower::Statement;
use crate::engine::transform::Transform;
use crate::graph::{Array, Interval, Sym};

pub(super) struct GaussianPrior<'g> {
    pub(super) span: Range<usize>,
    pub(super) rows: usize,
    pub(super) variate: Sym<'g>,
    /// 0 in the rows that add nothing.
    pub(super) counted: Sym<'g>,
    pub(super) mean: Sym<'g>,
    /// One over the sd.
    pub(super) root_precision: Sym<'g>,
}

impl<'g> GaussianPrior<'g> {
    /// `coordinates` has a slot to stand for the unconstrained value of each parameter.
    pub(super) fn of(
        prior: &Statement<'g, '_>,
        limits: &Limits<'g>,
        transform: &Transform,
        coordinates: Array<'g>,
    ) -> Option<Self> {
        if prior.line.is_outcome() || !prior.args.iter().any(|arg| arg.has_param()) {
            return None;
        }
        let span = prior.variate.as_params().filter(|span| !limits.contains(span.start))?;
        let bounds = transform.shared_bounds(span.clone())?;
        let args: Vec<Sym<'g>> = prior.args.iter().map(|&arg| limits.substitute(arg)).collect();
        let [location, scale] =
            [ArgRole::Location, ArgRole::Scale].map(|role| prior.family.arg_with(role, &args));
        let &Statement { rows, variate, counted, .. } = prior;
        let new =
            |mean, root_precision| Self { span, rows, variate, counted, mean, root_precision };
        let y = coordinate(prior.variate, coordinates);
        let at = |node: Sym<'g>, value: Sym<'g>| {
            node.substitute_slots(|leaf| (leaf == y).then_some(value))
        };
        let centre = match location.zip(scale) {
            Some((mean, sd)) if bounds == Interval::ALL && prior.family.is(&normal::FAMILY) => {
                return Some(new(mean, 1.0 / sd));
            }
            // The Normal with the same pull at the effect's distance, so that heavy tails let go of
            // an outlier. That distance is taken to be at least the scale.
            Some((location, scale)) if bounds == Interval::ALL => {
                let distance = ((y - location).square() + scale.square()).sqrt();
                let slope = prior.family.log_density(y, &args).derivative(y);
                let pull = at(slope, location - distance) - at(slope, location + distance);
                return Some(new(location, (pull / (2.0 * distance)).abs().sqrt()));
            }
            // A family that is cut short may have its location at the bound, or past it.
            Some((location, scale)) if bounds.hi == f64::INFINITY => {
                location.max(location.constant(bounds.lo)) + scale
            }
            _ => prior.family.centre(&args)?,
        };

        // One Newton step from the centre, with the Jacobian.
        let density =
            prior.family.log_density(constrain(y, bounds), &args) + ln_jacobian(y, bounds);
        let first = density.derivative(y);
        let centre = unconstrain(centre, bounds);
        let [slope, curvature] = [first, first.derivative(y)].map(|node| at(node, centre));
        if curvature.is(0.0) {
            return None;
        }
        let precision = curvature.abs();
        Some(new(centre + slope / precision, precision.sqrt()))
    }
}

/// The entry of `coordinates` for `leaf`, which is or looks up a parameter.
pub(super) fn coordinate<'g>(leaf: Sym<'g>, coordinates: Array<'g>) -> Sym<'g> {
    let own = coordinates.slice(leaf.as_params().expect("only a parameter has a coordinate"));
    leaf.args().next().map_or_else(|| own.entry(0), |index| own.lookup(index))
}

/// The parameter whose coordinate is `y`, as [`Transform::constrain`] has it.
pub(super) fn constrain(y: Sym<'_>, Interval { lo, hi }: Interval) -> Sym<'_> {
    if lo.is_finite() && hi.is_finite() {
        lo + (hi - lo) * y.inv_logit()
    } else if lo.is_finite() {
        lo + y.exp()
    } else if hi.is_finite() {
        hi - y.exp()
    } else {
        y
    }
}

fn unconstrain(x: Sym<'_>, bounds: Interval) -> Sym<'_> {
    let Interval { lo, hi } = bounds;
    if lo.is_finite() && hi.is_finite() {
        (x - lo).ln() - (hi - x).ln()
    } else if lo.is_finite() {
        (x - lo).ln()
    } else if hi.is_finite() {
        (hi - x).ln()
    } else {
        x
    }
}

/// Up to a constant.
fn ln_jacobian(y: Sym<'_>, bounds: Interval) -> Sym<'_> {
    if bounds.lo.is_finite() && bounds.hi.is_finite() {
        -y.softplus() - (-y).softplus()
    } else if bounds == Interval::ALL {
        y.constant(0.0)
    } else {
        y
    }
}
