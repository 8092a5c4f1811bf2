//! Where the ascents of a search have ended, and which of those is the answer.

use super::diagnose::{Cause, Failure};
use super::objective::Point;
use crate::arrange::Arrange;
use crate::numeric::{Factor, dot};

/// A later mode wins only by more than this in log density, so that ties go to the first start.
const MARGIN: f64 = 1e-6;

/// The least mass of another mode that is reported, as a share of the highest mode's.
const REAL_MASS: f64 = 0.01;

/// A proper local maximum.
#[derive(Clone)]
pub(crate) struct Mode {
    pub(crate) position: Vec<f64>,
    /// The last point evaluated, within a tiny fraction of an sd of the position.
    pub(crate) point: Point,
    pub(crate) factor: Factor,
}

impl Mode {
    /// The log of the mass of the Gaussian at the mode, up to a constant.
    pub(crate) fn ln_mass(&self) -> f64 {
        self.point.value - self.factor.ln_det() / 2.0
    }

    /// Whether `position` is within half an sd, and so on the slopes of this mode.
    fn is_near(&self, position: &[f64]) -> bool {
        let mut gap: Vec<f64> = position.iter().zip(&self.position).map(|(a, b)| a - b).collect();
        self.factor.whiten(&mut gap);
        dot(&gap, &gap) < 0.25
    }
}

/// The highest mode and then the others with real mass, or where the search ended without one.
pub(crate) type Found = Result<Vec<Mode>, Box<Failure>>;

pub(crate) struct Searched {
    pub(crate) found: Found,
    /// The periods whose range was too wide to scan closely.
    pub(crate) unscanned: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Modes {
    /// Distinct, in the order found.
    pub(super) proper: Vec<Mode>,
    /// The highest end that was no mode.
    pub(super) failure: Option<Box<Failure>>,
    /// How many starts led to a mode that was known.
    pub(super) repeats: usize,
}

impl Modes {
    pub(super) fn is_known(&self, position: &[f64]) -> bool {
        self.proper.iter().any(|mode| mode.is_near(position))
    }

    /// The highest point at which an ascent has ended.
    pub(super) fn highest(&self) -> Option<&Point> {
        let failure = self.failure.iter().map(|failure| &failure.point);
        let ends = self.proper.iter().map(|mode| &mode.point).chain(failure);
        ends.max_by(|a, b| a.value.total_cmp(&b.value))
    }

    /// How far the highest mode is above the next that is not its mirror image.
    pub(super) fn lead(&self) -> f64 {
        /// Mirror images agree to within the accuracy of the search.
        const SAME: f64 = 1e-2;
        let values = self.proper.iter().map(|mode| mode.point.value);
        let best = values.clone().fold(f64::NEG_INFINITY, f64::max);
        values.map(|value| best - value).filter(|&gap| gap > SAME).fold(f64::INFINITY, f64::min)
    }

    /// Adds `mode` in place of any lower ones that it stands beside, as between the kinks of a hinge.
    pub(super) fn add(&mut self, mode: Mode) {
        self.proper.retain(|known| !known.is_near(&mode.position));
        self.proper.push(mode);
    }

    pub(super) fn add_failure(&mut self, failure: Failure) {
        /// How much higher a search that merely stopped must be to outrank a diagnosis.
        const HANDICAP: f64 = 1e-3;
        let rank = |failure: &Failure| {
            let handicap = if failure.cause == Cause::NotConverged { HANDICAP } else { 0.0 };
            failure.point.value - handicap
        };
        if self.failure.as_ref().is_none_or(|known| rank(&failure) > rank(known) + MARGIN) {
            self.failure = Some(Box::new(failure));
        }
    }

    /// Every mode with the winner first, unless the density is higher somewhere that is no mode.
    pub(super) fn ranked(mut self) -> Option<Found> {
        let value = |at: usize| self.proper[at].point.value;
        let higher = |best, at| if value(at) > value(best) + MARGIN { at } else { best };
        let Some(best) = (0..self.proper.len()).reduce(higher) else {
            return self.failure.map(Err);
        };
        let outranks = |failure: &Failure| {
            // Where a flat ridge curves, rounding can make a point on it pass for a mode.
            let is_ridge = failure.cause == Cause::Flat && !self.is_known(&failure.point.position);
            let margin = if is_ridge { -MARGIN } else { MARGIN };
            failure.cause != Cause::Spike && failure.point.value > value(best) + margin
        };
        if self.failure.as_deref().is_some_and(outranks) {
            return self.failure.map(Err);
        }
        self.proper[..=best].rotate_right(1);
        self.proper[1..].arrange_by(|a, b| b.ln_mass().total_cmp(&a.ln_mass()));
        Some(Ok(self.proper))
    }

    /// The same, less the modes with no real mass.
    pub(super) fn answer(self) -> Option<Found> {
        let mut found = self.ranked()?;
        if let Ok(modes) = &mut found {
            let least = modes[0].ln_mass() + REAL_MASS.ln();
            modes.retain(|mode| mode.ln_mass() >= least);
        }
        Some(found)
    }
}
