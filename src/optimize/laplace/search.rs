//! The search of the marginal posterior: that of any model, and then a look at each scale's bound.

use super::marginal::Marginal;
use crate::graph::Interval;
use crate::optimize::diagnose::{Cause, Failure, fits_exactly, flat_direction, leading, too_sharp};
use crate::optimize::modes::{Mode, Searched};
use crate::optimize::newton::{Stop, maximise};
use crate::optimize::search::{Search, TRIAL_STEPS};

impl Marginal<'_> {
    /// Positions are of the top-level parameters. There is none if no start had a finite density.
    pub(crate) fn search(&mut self) -> Option<Searched> {
        let plan = self.plan;
        let mut search = Search::new(self, &plan.roles, &plan.names, &plan.starts);
        if plan.starts.given().any(|given| given) {
            search.follow_given();
        }
        if search.modes.proper.is_empty() {
            search.explore();
            plan.roles.scales.iter().for_each(|&at| look_along(&mut search, at));
        }
        let unscanned = search.unscanned;
        let found = search.modes.answer()?.and_then(|modes| {
            let failure = self.exact_fit(&modes[0]).or_else(|| self.ridge(&modes[0]));
            failure.map(Box::new).map_or(Ok(modes), Err)
        });
        Some(Searched { found, unscanned })
    }

    /// Where the effects fit every row, the rounding of the residuals can pass for a spread.
    fn exact_fit(&mut self, mode: &Mode) -> Option<Failure> {
        let spreads = &self.plan.roles.spreads;
        let names = self.plan.names.pick((0..spreads.len()).filter(|&at| spreads[at]));
        if names.is_empty() {
            return None;
        }
        let inner = &self.place(&mode.position)?.mode;
        let sharp = too_sharp(&self.inner.joint, &inner.point);
        let failure = || Failure {
            cause: Cause::Spike,
            error: fits_exactly(&names),
            point: mode.point.clone(),
        };
        sharp.iter().any(|&at| self.plan.effects.contains(at)).then(failure)
    }

    /// A curvature that comes from differences is never quite singular, so a flat ridge among the
    /// scales can pass for a mode, as with one row in each group. This follows any likely one.
    fn ridge(&mut self, mode: &Mode) -> Option<Failure> {
        /// How many times its variance given the rest a scale's variance must be to be suspect.
        const INFLATED: f64 = 100.0;
        /// A variance, in the log of a scale, that is suspect in any case. Where a scale has little
        /// share in a ridge, the error of the differences is most of its curvature.
        const VAGUE: f64 = 2.0;
        /// A step in the log of a scale, and a fall over it that is as good as none.
        const STEP: f64 = 0.3;
        const LEVEL: f64 = 1e-6;
        /// The most that the search may have left to gain at the last point.
        const LEFT_TO_GAIN: f64 = 1e-5;
        let roles = &self.plan.roles;
        let len = mode.position.len();
        let scales = mode.point.scales();
        for at in (0..len).filter(|&at| roles.is_width(at)) {
            let covariances = mode.factor.inverse_column(at);
            let variance = covariances[at];
            let is_inflated = variance * scales[at] > INFLATED && variance > STEP * STEP;
            if !is_inflated && variance < VAGUE {
                continue;
            }
            let others: Vec<bool> = (0..len).map(|other| other != at).collect();
            let stop = Stop { free: Some(&others), within: LEVEL / 100.0, ..Stop::after(30) };
            let is_level = [-STEP, STEP].into_iter().any(|step| {
                let mut start = mode.position.clone();
                start[at] += step;
                let ascent = maximise(self, start, stop);
                let rise = ascent.map(|ascent| ascent.point.value - mode.point.value);
                rise.is_some_and(|rise| -LEVEL < rise && rise < LEFT_TO_GAIN)
            });
            if is_level {
                let error = flat_direction(&self.plan.names.pick(leading(&covariances, &scales)));
                return Some(Failure { cause: Cause::Flat, error, point: mode.point.clone() });
            }
        }
        None
    }
}

/// In the log of a scale the density is flat near the bound, so a search can stall there although
/// the slope points inward. And where few groups bear on a scale, the bound can be a second mode.
fn look_along(search: &mut Search<'_>, at: usize) {
    /// Curvatures in the log of a scale: of one that has stalled, and of one known to 20%, whose
    /// bound is far below the mode.
    const STALLED: f64 = 1e-2;
    const WELL_KNOWN: f64 = 25.0;
    /// How far below the best the bound may be, with nothing refitted, and still be worth a try.
    const WITHIN_REACH: f64 = 3.0;
    /// A gain that is more than what is left to a scale that has collapsed.
    const REAL_GAIN: f64 = 1e-5;
    let Some(best) = search.modes.highest().cloned() else { return };
    let curvature = best.curvature.get(at, at).abs();
    let bounds = search.objective.transform().bounds[at];
    if curvature > WELL_KNOWN || bounds == Interval::ALL {
        return;
    }
    let here = best.position[at];
    let is_upper = bounds.lo.is_finite() && bounds.hi.is_finite() && here > 0.0;
    let outward = if is_upper { 1.0 } else { -1.0 };
    let is_held = best.gradient[at] == 0.0;
    let (places, least) = if is_held || curvature < STALLED {
        // From the balanced value, or the middle for a correlation, toward the bound.
        let balanced = search.objective.fit_spreads(best.position.clone())[at];
        let inside = if (balanced - here).abs() > 1.0 { balanced } else { 0.0 };
        ([0.0, 1.0, 2.5, 4.0].map(|by| inside + outward * by).to_vec(), best.value + REAL_GAIN)
    } else {
        (vec![here + 4.0 * outward], best.value - WITHIN_REACH)
    };
    let start = places.into_iter().find_map(|place| {
        let mut position = best.position.clone();
        position[at] = place;
        (search.objective.value(&position) > least).then_some(position)
    });
    if let Some(start) = start {
        search.finish(start, TRIAL_STEPS);
    }
}
