//! The width of a change point, of which the curvature knows nothing between two steps.

use crate::engine::Roles;
use crate::optimize::{Objective, Point};

/// The fall of a Normal log density at 2 sds.
const FALL: f64 = 2.0;

/// Halvings of a width, which take it to a trillionth.
const HALVINGS: usize = 40;

/// Raises the curvature at `point` along each change point in which the `density` falls far sooner
/// than that curvature says.
pub(super) fn narrow(point: &mut Point, roles: &Roles, density: &mut dyn Objective) {
    let scales = point.scales();
    let mut position = point.position.clone();
    for &at in roles.nonlinear.iter().filter(|at| roles.kinked.contains(at)) {
        let mut has_fallen = |distance: &f64| {
            [-distance, *distance].into_iter().all(|by| {
                position[at] = point.position[at] + by;
                density.value(&position) < point.value - FALL
            })
        };
        let distances = (0..HALVINGS).map(|k| scales[at].sqrt().recip() / 2f64.powi(k as i32));
        let two_sds = distances.take_while(&mut has_fallen).last();
        position[at] = point.position[at];
        if let Some(two_sds) = two_sds {
            let narrowed = (2.0 / two_sds).powi(2);
            point.curvature.for_each_mut(|i, j, value| {
                if i == at && j == at {
                    *value = narrowed;
                }
            });
        }
    }
}
