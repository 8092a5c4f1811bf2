//! How far Laplace's method has moved the mode, by the next term of its expansion.
//!
//! For one effect with the conditional sd `s`, the log of the true integral exceeds Laplace's by
//! about `f4 s^4 / 8 + 5 f3^2 s^6 / 24`, where `f3` and `f4` are the third and fourth derivatives
//! (Shun and McCullagh, 1995). The slope of the sum of these moves the mode. It is large where an
//! effect rests on a few binary outcomes or small counts.

use super::marginal::Marginal;
use crate::arrange::Arrange;
use crate::numeric::Factor;
use crate::optimize::objective::Objective;

impl Marginal<'_> {
    /// The greatest move of a parameter, in its sds. The mode is at the top-level `params`, with a
    /// curvature of this `factor`, and those that are not `free` are held at a bound.
    pub(crate) fn bias(&mut self, params: &[f64], factor: &Factor, free: &[bool]) -> f64 {
        /// Parameters to look at, scales first, since it is those that the bias falls on.
        const MOST: usize = 8;
        /// In sds.
        const STEP: f64 = 0.25;
        let position = self.transform().unconstrain(params);
        self.anchor_at(&position);
        let Some(here) = self.next_term(&position).filter(|&term| term != 0.0) else { return 0.0 };
        let mut order: Vec<usize> = (0..params.len()).filter(|&at| free[at]).collect();
        order.arrange_by_key(|at| !self.plan.roles.scales.contains(at));
        let mut moved = |at: usize| {
            let covariances = factor.inverse_column(at);
            let sd = covariances[at].sqrt();
            [STEP, -STEP].into_iter().find_map(|step| {
                let there = params.iter().zip(&covariances).map(|(x, along)| x + step * along / sd);
                let position = self.transform().unconstrain(&there.collect::<Vec<_>>());
                Some(((self.next_term(&position)? - here) / step).abs())
            })
        };
        order.into_iter().take(MOST).filter_map(&mut moved).fold(0.0, f64::max)
    }

    /// The derivatives come from `H`'s diagonal a little to each side, for a whole line of effects
    /// at once. They are taken over the width that holds the mass, not just at the mode.
    fn next_term(&mut self, position: &[f64]) -> Option<f64> {
        /// In conditional sds: the outer nodes of the three-point Gauss-Hermite rule.
        const REACH: f64 = 1.732;
        let place = self.place(position)?;
        let here = &place.mode.point;
        let mut total = 0.0;
        for line in &self.plan.effects.lines {
            let mut step = vec![0.0; here.position.len()];
            line.span.clone().for_each(|at| step[at] = REACH / here.curvature.get(at, at).sqrt());
            let above = self.inner.joint.point(here.moved(&step, 1.0))?.curvature;
            let below = self.inner.joint.point(here.moved(&step, -1.0))?.curvature;
            for at in line.span.clone() {
                let own = here.curvature.get(at, at);
                // A log keeps a curvature that grows exponentially, as a count's does, in bounds.
                let [up, down] =
                    [&above, &below].map(|there| (there.get(at, at) / own).max(0.01).ln());
                let third = (up - down) / (2.0 * REACH);
                let fourth = -((up + down) / (REACH * REACH) + third * third);
                total += fourth / 8.0 + 5.0 * third * third / 24.0;
            }
        }
        Some(total)
    }
}
