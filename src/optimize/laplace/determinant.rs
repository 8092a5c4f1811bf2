//! The gradient of `-ln det H / 2` in the top-level parameters, with the effects following them.

use super::inner::InnerMode;
use super::plan::Plan;
use crate::engine::{Evaluator, Trace};
use crate::optimize::joint::JointDensity;
use crate::optimize::objective::Objective;

/// By the compiled term `h`: the gradient is `h_t + f_tu H^-1 h_u`.
pub(super) fn by_trace(
    plan: &Plan,
    trace: &Trace,
    evaluator: &mut Evaluator<'_>,
    mode: &InnerMode,
) -> Vec<f64> {
    let mut slots = mode.point.position.clone();
    slots.resize(trace.first_slot, 0.0);
    slots.extend(mode.curvature.inverse());
    let gradient = &evaluator.at(&slots)[1..];
    let mut pull = plan.partition.inner_part(gradient);
    if pull.iter().any(|&x| x != 0.0) {
        mode.curvature.factor.solve(&mut pull);
    }
    let followed = plan.partition.couple_back(&mode.point.curvature, &pull);
    plan.partition
        .outer
        .iter()
        .zip(followed)
        .map(|(&at, followed)| gradient[at] - followed)
        .collect()
}

/// As `-trace(H^-1 dH) / 2`, with `dH` from the exact Hessian a little to each side. This serves
/// any model, at the cost of two Hessians for each parameter. `slopes` are the transform's.
pub(super) fn by_differences(
    plan: &Plan,
    joint: &mut JointDensity<'_>,
    mode: &InnerMode,
    slopes: &[f64],
) -> Option<Vec<f64>> {
    /// In sds, or in the log of a distance to a bound. It balances rounding against the
    /// truncation of a central difference, at about 1e-10 of each term.
    const STEP: f64 = 1e-5;
    let partition = &plan.partition;
    let scales = mode.point.scales();
    let inverse = mode.curvature.inverse();
    let mut derivative = |k: usize| {
        let is_bounded = plan.transform.bounded.contains(&k);
        let step =
            STEP * if is_bounded { slopes[k].abs() } else { scales[partition.outer[k]].powf(-0.5) };
        let mut change = vec![0.0; partition.outer.len()];
        change[k] = step;
        let direction = partition.joined(&change, &mode.following(plan, &change));
        let mut block = |side: f64| {
            let there = joint.point(mode.point.moved(&direction, side))?;
            Some(partition.inner_block(&there.curvature).values)
        };
        let (above, below) = (block(1.0)?, block(-1.0)?);
        let product = |(slot, [i, j]): (usize, [u32; 2])| {
            let count = if i == j { 1.0 } else { 2.0 };
            count * inverse[slot] * (above[slot] - below[slot])
        };
        let trace: f64 = partition.inner_pattern.entries().enumerate().map(product).sum();
        Some(-trace / (4.0 * step))
    };
    (0..partition.outer.len()).map(&mut derivative).collect()
}
