//! From the mode of a subsample toward that of all the rows, for one pass over them.
//!
//! Newton's step misses the mode by what the third derivatives add to the gradient. The subsample
//! has about the same ones, so it can say how much that is, and the miss is then several times less.

use super::objective::{Objective, Point};
use crate::numeric::dot;

/// The most that the correction's squared length may be, as a share of the step's. Past that the
/// density is too far from quadratic to trust a step that has not been checked.
const SMALL_CORRECTION: f64 = 0.05;

/// A better start for `whole` than `mode`, which is a mode of `subsample`, if there is one.
pub(super) fn corrected_start(
    whole: &mut dyn Objective,
    subsample: &mut dyn Objective,
    mode: &Point,
) -> Option<Vec<f64>> {
    let here = whole.point(mode.position.clone())?;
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
