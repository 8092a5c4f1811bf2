//! From the mode of a subsample toward that of all the rows.
//!
//! Newton's step misses the mode by what the third derivatives add to the gradient. The subsample
//! has about the same ones, so it can say how much that is, and the miss is then several times less.

use super::objective::{Objective, Point};
use crate::numeric::dot;

/// The most that the correction's squared length may be, as a share of the step's. Past that the
/// density is far from quadratic, and the step is left to a trust region.
const SMALL_CORRECTION: f64 = 0.05;

/// The point from which to search `whole`, given a `mode` of its `subsample`.
pub(super) fn first_point(
    whole: &mut dyn Objective,
    subsample: &mut dyn Objective,
    mode: &Point,
) -> Option<Point> {
    let here = whole.point(mode.position.clone())?;
    let next = corrected_step(&here, subsample, mode).and_then(|position| whole.point(position));
    Some(next.filter(|next| next.value > here.value).unwrap_or(here))
}

/// The position after Newton's step from `here`, which is where the `subsample` has its `mode`.
fn corrected_step(here: &Point, subsample: &mut dyn Objective, mode: &Point) -> Option<Vec<f64>> {
    let factor = here.curvature.factor(&[])?;
    let mut step = here.gradient.clone();
    factor.solve(&mut step);

    // What the subsample's gradient is after the step, less what its curvature foretells.
    let there = subsample.point(mode.moved(&step, 1.0))?;
    let mut remainder = mode.curvature.times(&step);
    for ((sum, after), before) in remainder.iter_mut().zip(&there.gradient).zip(&mode.gradient) {
        *sum += after - before;
    }
    let mut correction = remainder.clone();
    factor.solve(&mut correction);
    let is_small = dot(&correction, &remainder) < SMALL_CORRECTION * dot(&step, &here.gradient);
    is_small.then(|| there.moved(&correction, 1.0))
}
