//! Scans along parameters such as a period or a change point, whose mode can be a narrow peak that
//! no start leads to.

use std::f64::consts::PI;

use super::newton::{Stop, maximise};
use super::objective::Objective;
use super::starts::Starts;
use crate::arrange::Arrange;
use crate::engine::{Roles, Turns};
use crate::numeric::dot;

/// The highest points of a scan, and the highest of its local maxima, that are followed to a mode.
const FOLLOWED: usize = 4;

/// Values in a scan that only guards against a missed mode, and in one that expects many.
pub(super) const COARSE: usize = 24;
pub(super) const FINE: usize = 3000;

/// Values that are spent on the short periods which only uneven times can show: a second or less.
const MOST_IF_UNEVEN: usize = 100_000;

/// The values that a scan tries for one parameter.
pub(super) struct Grid {
    pub(super) values: Vec<f64>,
    /// Whether they are too few to be sure of finding a cycle.
    pub(super) has_gaps: bool,
}

/// Values of the parameter `at`, which is inside a sine, so close that no row's phase turns by more
/// than a quarter of a cycle between two of them. There are at most about `most`.
pub(super) fn cycle_grid(
    roles: &Roles,
    starts: &Starts,
    params: &[f64],
    at: usize,
    most: usize,
) -> Grid {
    let mut knots = starts.along(at, params[at], 4 * COARSE);
    knots.sort_unstable_by(f64::total_cmp);
    let Turns { turns, rows, ticks } = roles.phase_turns(&starts.with_effects(params), at, &knots);
    // Evenly spaced times can tell only about as many frequencies apart as they have steps, so the
    // fastest turning stretches, where the period nears 0, are aliases. Uneven ones have no aliases.
    let least = PI * (4 * rows).max(FINE) as f64;
    let wanted = least.max(2.0 * PI * ticks);
    let affordable = least.max(PI / 2.0 * most.min(MOST_IF_UNEVEN) as f64);
    let mut stretches: Vec<usize> = (0..turns.len()).filter(|&k| turns[k].is_finite()).collect();
    stretches.arrange_by(|&a, &b| turns[a].total_cmp(&turns[b]));
    let mut total = 0.0;
    stretches.retain(|&k| {
        total += turns[k];
        total <= wanted.min(affordable)
    });
    let is_cut_short = total.min(wanted) > affordable;
    let total: f64 = stretches.iter().map(|&k| turns[k]).sum();
    let spacing = (total / most as f64).max(PI / 2.0);

    let mut values = knots.clone();
    for k in stretches {
        let count = (turns[k] / spacing).ceil();
        let between = (1..count as usize).map(|step| step as f64 / count);
        values.extend(between.map(|share| knots[k] + share * (knots[k + 1] - knots[k])));
    }
    Grid { values, has_gaps: spacing > PI || is_cut_short }
}

/// The most promising starts with the parameter `at` at one of `values`, and the others refitted
/// from `params`.
pub(super) fn scan(
    objective: &mut dyn Objective,
    roles: &Roles,
    params: &[f64],
    at: usize,
    mut values: Vec<f64>,
) -> Vec<Vec<f64>> {
    /// Operations in a step from which the gain of the first is taken on trust.
    const DEAR: usize = 1_000_000;
    let mut free: Vec<bool> = roles.spreads.iter().map(|&own| own == roles.spreads[at]).collect();
    roles.nonlinear.iter().chain(&roles.scales).for_each(|&other| free[other] = false);

    // The amplitudes that go with a value take one Newton step if they are linear, or a few.
    let refit = |objective: &mut dyn Objective, value: f64| {
        let mut params = params.to_vec();
        params[at] = value;
        let start = objective.transform().unconstrain(&params);
        let steps = if objective.work() < DEAR { 4 } else { 0 };
        let ascent = maximise(objective, start, Stop { steps, ..Stop::roughly(&free) })?;
        let height = ascent.point.value + dot(&ascent.point.gradient, &ascent.step) / 2.0;
        Some((height, ascent.point.moved(&ascent.step, 1.0)))
    };
    values.sort_unstable_by(f64::total_cmp);
    let height = |&value: &f64| refit(objective, value).map_or(f64::NEG_INFINITY, |fit| fit.0);
    let heights: Vec<f64> = values.iter().map(height).collect();

    let mut ranked: Vec<usize> = (0..heights.len()).collect();
    ranked.arrange_by(|&a, &b| heights[b].total_cmp(&heights[a]));
    let is_maximum = |&k: &usize| {
        let neighbours = &heights[k.saturating_sub(1)..heights.len().min(k + 2)];
        neighbours.iter().all(|&other| other <= heights[k])
    };
    let (highest, rest) = ranked.split_at(FOLLOWED.min(ranked.len()));
    let maxima = rest.iter().filter(|k| is_maximum(k)).take(FOLLOWED - 1);
    let followed = highest.iter().chain(maxima);
    followed.filter_map(|&k| refit(objective, values[k])).map(|fit| fit.1).collect()
}
