//! Straightens a curved ridge, such as the data leave when they pin `k * p^2`.
//!
//! One parameter leads. The others are measured from their mode given it, which is traced once and
//! joined up by cubics. Such a shear has no Jacobian, so a poor trace affects only the speed.

use crate::numeric::dot;
use crate::optimize::{End, Objective, Point, Stop, maximise};

/// The distance between knots, in sds of the leading parameter, or units of its log or logit.
const SPACING: f64 = 0.25;

/// The ridge is traced until the log density has fallen by this, or for so many knots on a side.
const FALL: f64 = 16.0;
const MOST_KNOTS: usize = 80;

/// Distances are from a mode.
pub(super) struct Ridge {
    leader: usize,
    spacing: f64,
    /// The position of the mode among the knots.
    middle: usize,
    knots: Vec<Knot>,
}

/// The others' distances and their slopes in the leader, whose own are 0.
struct Knot {
    distances: Vec<f64>,
    slopes: Vec<f64>,
}

impl Ridge {
    /// The ridge through `mode` along the parameter `leader`, whose sd is about `sd`.
    pub(super) fn trace(
        density: &mut dyn Objective,
        mode: &Point,
        leader: usize,
        sd: f64,
    ) -> Option<Self> {
        let is_bounded = density.transform().bounded.contains(&leader);
        let spacing = SPACING * if is_bounded { sd.min(1.0) } else { sd };
        let mut knots = walk(density, mode, leader, -spacing);
        let middle = knots.len().checked_sub(1)?;
        knots.reverse();
        knots.extend(walk(density, mode, leader, spacing).into_iter().skip(1));
        (knots.len() > 1).then_some(Self { leader, spacing, middle, knots })
    }

    /// The density at `mode` with the ridge made straight.
    pub(super) fn straightened(&self, mode: &Point) -> Point {
        let leader = self.leader;
        let slopes = self.knots[self.middle].slopes.iter().enumerate();
        let eased: f64 = slopes.map(|(at, slope)| slope * mode.curvature.get(at, leader)).sum();
        let mut point = mode.clone();
        point.curvature.for_each_mut(|i, j, value| {
            if i == leader || j == leader {
                *value = if i == j { *value + eased } else { 0.0 };
            }
        });
        point
    }

    /// Bends `distances` from the straight ridge into those from the mode, and writes each one's
    /// slope in the leader. Past the last knots it goes straight on.
    pub(super) fn bend(&self, distances: &mut [f64], slopes: &mut [f64]) {
        let along = distances[self.leader] / self.spacing + self.middle as f64;
        let first = (along.max(0.0) as usize).min(self.knots.len() - 2);
        let t = (along - first as f64).clamp(0.0, 1.0);
        let beyond = along - first as f64 - t;
        let [from, to] = [&self.knots[first], &self.knots[first + 1]];
        for (at, (distance, slope)) in distances.iter_mut().zip(slopes).enumerate() {
            // Hermite's cubic, in powers of t.
            let rise = to.distances[at] - from.distances[at];
            let [start, end] = [from.slopes[at], to.slopes[at]].map(|slope| slope * self.spacing);
            let [square, cube] = [3.0 * rise - 2.0 * start - end, start + end - 2.0 * rise];
            let per_knot = start + t * (2.0 * square + 3.0 * t * cube);
            *distance +=
                from.distances[at] + t * (start + t * (square + t * cube)) + beyond * per_knot;
            *slope = per_knot / self.spacing;
        }
    }

    /// Turns a `gradient` in the bent distances, which have these `slopes`, into one in the straight.
    pub(super) fn reverse(&self, gradient: &mut [f64], slopes: &[f64]) {
        gradient[self.leader] += dot(gradient, slopes);
    }
}

/// The knots from the `mode` on, a `step` apart in the `leader`, as far as they can be found.
fn walk(density: &mut dyn Objective, mode: &Point, leader: usize, step: f64) -> Vec<Knot> {
    let others: Vec<bool> = (0..mode.position.len()).map(|at| at != leader).collect();
    let stop = Stop { free: Some(&others), within: 1e-4, ..Stop::after(20) };
    let mut knots = Vec::new();
    let mut start = mode.position.clone();
    while knots.len() <= MOST_KNOTS
        && let Some(ascent) = maximise(density, start, stop)
        && let End::Mode(factor) = &ascent.end
        && let Some(point) = density.point(ascent.point.moved(&ascent.step, 1.0))
    {
        let pull = |at: usize| if others[at] { -point.curvature.get(at, leader) } else { 0.0 };
        let mut slopes: Vec<f64> = (0..others.len()).map(pull).collect();
        factor.solve(&mut slopes);
        let mut distances: Vec<f64> = point.moved(&mode.position, -1.0);
        distances[leader] = 0.0;
        start = point.moved(&slopes, step);
        start[leader] += step;
        knots.push(Knot { distances, slopes });
        if point.value < mode.value - FALL {
            break;
        }
    }
    knots
}
