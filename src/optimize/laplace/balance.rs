//! Starts for the spreads and scales, whatever their units, with no factor of `H`.
//!
//! The outcome's spreads are fitted with the effects in the middle of their priors. Each block's
//! scales then go where the data count for a few times as much as the prior does. Much lower, the
//! marginal is flat in the log of a scale; much higher, it is straight.

use super::plan::Plan;
use crate::engine::{EffectLine, Transform, Weights};
use crate::numeric::Precision;
use crate::optimize::joint::JointDensity;
use crate::optimize::newton::{Stop, improve};
use crate::optimize::objective::{Objective, Point};

/// The ratio of the data's precision to the prior's at which the profile's curvature is nearest to
/// the marginal's without leaving the bend between those two stretches.
const RATIO: f64 = 3.0;

/// Scales in one block past which they are loadings, which have no common direction.
const MOST_SCALES: usize = 12;

/// `start` with the locations fitted as if there were no effects.
pub(super) fn fit_unpooled(plan: &Plan, joint: &mut JointDensity<'_>, start: Vec<f64>) -> Vec<f64> {
    let free: Vec<bool> = (0..start.len()).map(|at| !plan.roles.is_width(at)).collect();
    improve(&mut EffectsHeld { plan, joint, last: None }, start, Stop::roughly(&free))
}

pub(super) fn balance(plan: &Plan, joint: &mut JointDensity<'_>, start: Vec<f64>) -> Vec<f64> {
    let mut free = plan.roles.spreads.clone();
    plan.roles.scales.iter().for_each(|&at| free[at] = false);
    let mut unpooled = EffectsHeld { plan, joint, last: None };
    let mut position = improve(&mut unpooled, start, Stop::roughly(&free));
    let mut taken = Vec::new();
    for block in &plan.effects.lines {
        let top = block.scales.iter().filter_map(|at| plan.partition.outer.binary_search(at).ok());
        let scales: Vec<usize> = top.filter(|at| !taken.contains(at)).collect();
        if (1..=MOST_SCALES).contains(&scales.len()) {
            unpooled.balance(block, &scales, &mut position);
            taken.extend(scales);
        }
    }
    position
}

/// The joint density in the top-level parameters, with the effects in the middle of their priors.
struct EffectsHeld<'a, 'p> {
    plan: &'a Plan,
    joint: &'a mut JointDensity<'p>,
    last: Option<Precisions>,
}

/// The curvature of the likelihood and of the effects' priors at a position.
struct Precisions {
    position: Vec<f64>,
    data: Precision,
    prior: Precision,
}

impl EffectsHeld<'_, '_> {
    /// Moves the `scales` of `block` together until its ratio is about right.
    fn balance(
        &mut self,
        block: &EffectLine,
        scales: &[usize],
        position: &mut [f64],
    ) -> Option<()> {
        /// A slope of the log ratio below which a parameter, such as a correlation near 0, is no scale.
        const LEAST_SLOPE: f64 = 0.05;
        /// How far off the log ratio may be, and the longest step toward it.
        const NEAR: f64 = 0.5;
        const LONGEST: f64 = 15.0;
        let mut gap = self.ln_ratio(block, position)? - RATIO.ln();
        if gap.abs() < NEAR {
            return Some(());
        }
        let mut direction = Vec::new();
        let mut slope = 0.0;
        for &at in scales {
            const NUDGE: f64 = 0.01;
            let mut nudged = position.to_vec();
            nudged[at] += NUDGE;
            let own = (self.ln_ratio(block, &nudged)? - RATIO.ln() - gap) / NUDGE;
            if own.abs() > LEAST_SLOPE {
                direction.push((at, own.signum()));
                slope += own.abs();
            }
        }
        for _ in 0..if direction.is_empty() { 0 } else { 4 } {
            let step = (-gap / slope).clamp(-LONGEST, LONGEST);
            let mut moved = position.to_vec();
            direction.iter().for_each(|&(at, sign)| moved[at] += sign * step);
            let next = self.ln_ratio(block, &moved)? - RATIO.ln();
            slope = (next - gap) / step;
            // A scale that a uniform prior caps can go no further.
            if next.abs() >= gap.abs() || slope < 5.0 * LEAST_SLOPE {
                break;
            }
            position.copy_from_slice(&moved);
            gap = next;
            if gap.abs() < NEAR {
                break;
            }
        }
        Some(())
    }

    /// The log of the precision that the data give `block` over that which its prior does.
    fn ln_ratio(&mut self, block: &EffectLine, position: &[f64]) -> Option<f64> {
        let known = self.last.take().filter(|last| last.position == position);
        let precisions = known.or_else(|| self.precisions(position))?;
        let total =
            |own: &Precision| block.span.clone().map(|at| own.get(at, at).abs()).sum::<f64>();
        let ratio = total(&precisions.data) / total(&precisions.prior);
        self.last = Some(precisions);
        ratio.is_normal().then(|| ratio.ln())
    }

    fn precisions(&mut self, position: &[f64]) -> Option<Precisions> {
        let whole = self.plan.cold_start(&self.constrained(position).params);
        let data = self.joint.part(Weights::LIKELIHOOD, whole.clone(), true)?.curvature;
        let prior = self.joint.part(Weights::EFFECTS, whole, true)?.curvature;
        Some(Precisions { position: position.to_vec(), data, prior })
    }
}

impl Objective for EffectsHeld<'_, '_> {
    fn transform(&self) -> &Transform {
        &self.plan.transform
    }

    fn work(&self) -> usize {
        self.plan.programs.hessian.work()
    }

    fn weigh(&mut self, weights: Weights) {
        self.joint.weigh(weights);
    }

    fn value(&mut self, position: &[f64]) -> f64 {
        self.joint.value(&self.plan.cold_start(&self.constrained(position).params))
    }

    fn point(&mut self, position: Vec<f64>) -> Option<Point> {
        let constrained = self.constrained(&position);
        let joint = self.joint.point(self.plan.cold_start(&constrained.params))?;
        let natural = joint.outer_part(&self.plan.partition, position);
        Some(natural.pulled_back(&self.plan.transform, &constrained, false))
    }
}
