//! The search of the marginal posterior: that of any model, and then a look at each scale's bound.

use super::marginal::Marginal;
use crate::graph::Interval;
use crate::optimize::modes::Searched;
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
        Some(Searched { found: search.modes.answer()?, unscanned: search.unscanned })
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
