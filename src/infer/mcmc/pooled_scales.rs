//! Non-centres scales that are themselves pooled. With the effects integrated out, they are the
//! effects of a smaller model, whose likelihood is what is left of its density without their priors.

use std::sync::Arc;

use super::hyperparameters::Hyperparameters;
use super::noncentring::{Expansion, NonCentring};
use super::preconditioner::{Preconditioner, Target};
use crate::engine::Level;
use crate::numeric::{Pattern, Precision};
use crate::optimize::{Point, Stop, maximise};

/// `preconditioner` with a map for the scales of `level` ahead of its own, about their mode given
/// the parameters above them; and the mean squared distance in sds that they moved to get there.
/// `joint` is the density at its centre.
pub(super) fn add(
    target: &Target,
    preconditioner: Preconditioner,
    level: &Arc<Level>,
    joint: &Point,
) -> Option<(Preconditioner, f64)> {
    let Preconditioner { centre, direct, noncentrings, .. } = preconditioner;
    let of_scales = Preconditioner::shifting(centre, level.latent.clone(), noncentrings);
    let mut marginal = Hyperparameters::new(target, &of_scales, joint);
    let start = marginal.centre();
    let mode =
        maximise(&mut marginal, start.clone(), Stop { within: 0.01, ..Stop::after(15) })?.point;
    let position = marginal.whole_position(&mode.position);
    let curvatures = mode.scales();
    let moved = |k: usize| curvatures[k] * (mode.position[k] - start[k]).powi(2);
    let distance = (0..start.len()).map(moved).sum::<f64>() / start.len() as f64;

    let expansion = expand(target, level, position.clone(), &mode);
    let map = NonCentring::new(level, &expansion, target.program.work())?;
    let maps = [map].into_iter().chain(of_scales.noncentrings).collect();
    Some((Preconditioner::shifting(position, direct, maps), distance))
}

/// Each scale by itself, from their marginal density at its `mode`, which is at `position`.
fn expand(target: &Target, level: &Level, position: Vec<f64>, mode: &Point) -> Expansion {
    let params = target.transform.at(&position).params;
    let slots = level.values(&level.given(&params, &position));
    let mut joint = Point {
        gradient: vec![0.0; position.len()],
        curvature: Precision::zeros(Arc::new(Pattern::diagonal(position.len()))),
        position,
        ..*mode
    };
    for ((&at, slope), curvature) in level.latent.iter().zip(&mode.gradient).zip(mode.scales()) {
        joint.gradient[at] = *slope;
        joint.curvature.values[at] = curvature;
    }
    let mut rest = joint.clone();
    for row in &level.rows {
        for &(at, slope) in &row.slopes {
            let slope = slope.among(&slots);
            rest.gradient[at] += slope * row.residual.among(&slots);
            rest.curvature.values[at] = (rest.curvature.values[at] - slope * slope).max(0.0);
        }
    }
    Expansion { params, joint, outcomes: Vec::new(), rest }
}
