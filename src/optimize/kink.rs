//! Tells whether a search has ended on a kink or a flat top, such as `abs` and `max` make.

use super::objective::{Objective, Point};

/// A fall in the log density that is plainly more than rounding, and one past which no mass is left.
const NOTICEABLE: f64 = 1e-4;
const NEGLIGIBLE_MASS: f64 = 20.0;

/// The `candidates` along which `point` is a maximum that its curvature does not describe.
pub(super) fn kinks(
    objective: &mut dyn Objective,
    point: &Point,
    candidates: &[usize],
) -> Vec<usize> {
    let mut is_kink = |&at: &usize| {
        let sides = [-1.0, 1.0].map(|side| first_fall(objective, point, at, side));
        let [Some(below), Some(above)] = sides else { return false };
        // Over the same distances a parabola with this curvature would fall by this share as much.
        let share = |(distance, fall): (f64, f64)| {
            point.curvature.get(at, at) * distance * distance / (2.0 * fall)
        };
        share(below).max(share(above)) < 0.5
    };
    candidates.iter().copied().filter(|at| is_kink(at)).collect()
}

/// The first distance along one coordinate at which the density has fallen, and by how much. There
/// is none if it rises before that, or never falls far.
fn first_fall(
    objective: &mut dyn Objective,
    point: &Point,
    at: usize,
    side: f64,
) -> Option<(f64, f64)> {
    let mut position = point.position.clone();
    let mut first = None;
    let mut distance = 1e-10 * point.position[at].abs().max(1e-6);
    for _ in 0..60 {
        position[at] = point.position[at] + side * distance;
        let fall = point.value - objective.value(&position);
        if first.is_none() && fall.abs() > NOTICEABLE {
            if fall < 0.0 {
                return None;
            }
            first = Some((distance, fall));
        }
        if fall > NEGLIGIBLE_MASS {
            return first;
        }
        distance *= 3.0;
    }
    None
}
