//! The Gaussian of all the parameters at a mode of the marginal.
//!
//! The top-level parameters have the marginal's curvature `P`. Given them, the effects have the
//! precision `H`, about a mode that follows them linearly. So an effect's variance includes the
//! uncertainty of the rest (Kass and Steffey, 1989), and the whole has the precision of the joint
//! density, with `P + C' H^-1 C` in its top-level block.

use super::inner::InnerMode;
use super::marginal::Marginal;
use crate::numeric::{Factor, Precision};
use crate::optimize::modes::Mode;

/// Effects are on their unconstrained scale, and the rest on their own.
pub(crate) struct Gaussian {
    pub(crate) centre: Vec<f64>,
    /// The same with each collapsed scale just short of its bound, where the density is finite.
    pub(crate) interior: Vec<f64>,
    pub(crate) variances: Vec<f64>,
    pub(crate) precision: Precision,
    /// `P`.
    pub(crate) top_precision: Precision,
    /// The positions of the scales that are at a bound. In both precisions they stand apart.
    pub(crate) at_bound: Vec<usize>,
    /// The log marginal likelihood.
    pub(crate) log_marginal: f64,
}

impl Marginal<'_> {
    /// The scales that are at a bound at `mode`, by their number among the top-level parameters.
    fn bounds_at(&mut self, mode: &Mode) -> Option<Vec<(usize, f64)>> {
        if !mode.point.gradient.contains(&0.0) {
            return Some(Vec::new());
        }
        self.collapsed_at(&mode.point.position)
    }

    /// All but the first of `modes`, less those that differ from it only in how near a bound they
    /// stopped.
    pub(crate) fn other_modes<'m>(&mut self, modes: &'m [Mode]) -> Vec<&'m Mode> {
        /// Two such agree in log density to far better than this.
        const SAME: f64 = 1e-3;
        let bounds = self.bounds_at(&modes[0]).filter(|bounds| !bounds.is_empty());
        let mut is_copy = |other: &Mode| {
            bounds.is_some()
                && (other.point.value - modes[0].point.value).abs() < SAME
                && self.bounds_at(other) == bounds
        };
        modes[1..].iter().filter(|other| !is_copy(other)).collect()
    }

    pub(crate) fn gaussian(&mut self, mode: &Mode) -> Option<Gaussian> {
        let plan = self.plan;
        let partition = &self.plan.partition;
        let bounds = self.bounds_at(mode)?;
        let mut free = vec![true; partition.outer.len()];
        bounds.iter().for_each(|&(at, _)| free[at] = false);

        let place = self.place(&mode.position)?;
        // The curvatures are from one tiny step before the mode, where the inverse is at hand.
        let before = self.place(&mode.point.position)?;
        let mut top_precision = mode.point.curvature.clone();
        plan.transform.push_forward_curvature(&before.constrained, &[], &mut top_precision);
        top_precision.restrict(&free);
        let factor = top_precision.factor(&[])?;
        let interior = place.mode.point.position.clone();
        let mut centre = interior.clone();
        let mut variances = self.variances(&before.mode, &factor, &free);
        if !bounds.is_empty() {
            self.take_to_bounds(mode, &bounds, &factor, &mut centre, &mut variances)?;
        }

        let joint = &before.mode.point.curvature;
        let mut extra = partition.complement(joint, &before.mode.curvature.factor);
        extra.values.iter_mut().zip(&top_precision.values).for_each(|(own, all)| *own = all - *own);
        let mut precision = partition.with_outer(joint, &extra);
        let at_bound: Vec<usize> = bounds.iter().map(|&(at, _)| partition.outer[at]).collect();
        if !at_bound.is_empty() {
            precision
                .restrict(&(0..centre.len()).map(|at| !at_bound.contains(&at)).collect::<Vec<_>>());
        }
        // The determinant is sensitive to the inner step that was left, so that is taken too.
        let effects = partition.inner_part(&interior);
        let stepped = effects.iter().zip(&place.mode.step).map(|(effect, step)| effect + step);
        let exact = self.inner.mode(&place.constrained.params, Some(stepped.collect()))?;
        let log_marginal = exact.marginal - self.prior(&mode.position)?.value;
        Some(Gaussian {
            centre,
            interior,
            variances,
            precision,
            top_precision,
            at_bound,
            log_marginal,
        })
    }

    /// `factor` is that of `P`.
    fn variances(&self, mode: &InnerMode, factor: &Factor, free: &[bool]) -> Vec<f64> {
        let pattern = &self.plan.partition.inner_pattern;
        let diagonal = (0..pattern.len()).filter_map(|at| pattern.slot(at, at));
        let mut effects: Vec<f64> = diagonal.map(|slot| mode.curvature.inverse()[slot]).collect();
        let mut top = vec![0.0; free.len()];
        let add_squares = |sums: &mut [f64], moves: &[f64]| {
            sums.iter_mut().zip(moves).for_each(|(sum, x)| *sum += x * x);
        };
        // Each independent direction of the top-level parameters adds its square.
        for at in (0..free.len()).filter(|&at| free[at]) {
            let mut direction = vec![0.0; free.len()];
            direction[at] = 1.0;
            factor.unwhiten(&mut direction);
            add_squares(&mut top, &direction);
            add_squares(&mut effects, &mode.following(self.plan, &direction));
        }
        self.plan.partition.joined(&top, &effects)
    }

    /// Puts each collapsed scale on its bound, and zeroes what vanishes with it. That shows by
    /// shrinking several times over as the scales go nearer still.
    fn take_to_bounds(
        &mut self,
        mode: &Mode,
        bounds: &[(usize, f64)],
        factor: &Factor,
        centre: &mut [f64],
        variances: &mut [f64],
    ) -> Option<()> {
        /// In the log of the distance to a bound. What is in proportion to that falls to 0.14.
        const NEARER: f64 = 2.0;
        const VANISHING: f64 = 0.25;
        let partition = &self.plan.partition;
        let mut position = mode.position.clone();
        let mut free = vec![true; position.len()];
        for &(at, bound) in bounds {
            let ends = self.plan.transform.bounds[at];
            position[at] += if bound == ends.hi && ends.lo.is_finite() { NEARER } else { -NEARER };
            free[at] = false;
            centre[partition.outer[at]] = bound;
        }
        let nearer = &self.place(&position)?.mode;
        let nearer_variances = self.variances(nearer, factor, &free);
        let limit =
            |far: f64, near: f64| if near.abs() < VANISHING * far.abs() { 0.0 } else { near };
        for &at in &partition.inner {
            centre[at] = limit(centre[at], nearer.point.position[at]);
            variances[at] = limit(variances[at], nearer_variances[at]);
        }
        Some(())
    }
}
