//! Which starts to try.

use super::diagnose::{Cause, diagnose, is_proper_mode};
use super::modes::{Mode, Modes};
use super::newton::{Ascent, End, Stop, improve, maximise, maximise_from};
use super::objective::{Objective, Point};
use super::scan::{self, COARSE, FINE};
use super::starts::Starts;
use crate::engine::{Names, Roles, Weights};
use crate::numeric::dot;

/// Operations to spend on scattered starts, on any one ascent, on the scan of one parameter, and on
/// the scans of all cycles. 10^9 take about a third of a second.
const SCATTER_WORK: usize = 2_000_000_000;
const ASCENT_WORK: usize = 4_000_000_000;
const SCAN_WORK: usize = 1_000_000_000;
const CYCLE_WORK: u64 = 40_000_000_000;

/// Newton steps that a start typically takes, with its first fitting; and that one is allowed
/// unless it is the highest so far.
const TYPICAL_STEPS: usize = 50;
pub(super) const TRIAL_STEPS: usize = 100;

/// The weight of the priors where they only keep the likelihood from being flat.
const FAINT: f64 = 1e-6;

/// A loss, from the last short step, that shows it to have gone over a cliff.
const CLIFF: f64 = 1e-3;

/// The first start, from the middle of the priors outward, at which the density is finite.
pub(crate) fn feasible(objective: &mut dyn Objective, starts: &Starts) -> Option<Vec<f64>> {
    let tries = (SCATTER_WORK / objective.work()).clamp(10, 300);
    let nudged = (0..objective.transform().len().min(tries)).map(|at| starts.nudged(at));
    let scattered = (0..tries).map(|k| starts.scattered(k, true));
    let mut candidates = std::iter::once(starts.centre()).chain(nudged).chain(scattered);
    candidates.find(|start| objective.is_feasible(start))
}

pub(super) struct Search<'a> {
    pub(super) objective: &'a mut dyn Objective,
    roles: &'a Roles,
    names: &'a Names,
    starts: &'a Starts,
    /// The coordinates that are spreads or scales, and the others.
    spreads: Vec<bool>,
    locations: Vec<bool>,
    pub(super) modes: Modes,
    /// The periods whose range was too wide to scan closely.
    pub(super) unscanned: Vec<usize>,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        objective: &'a mut dyn Objective,
        roles: &'a Roles,
        names: &'a Names,
        starts: &'a Starts,
    ) -> Self {
        let spreads: Vec<bool> = (0..roles.spreads.len()).map(|at| roles.is_width(at)).collect();
        let locations = spreads.iter().map(|spread| !spread).collect();
        let modes = Modes::default();
        Self { objective, roles, names, starts, spreads, locations, modes, unscanned: Vec::new() }
    }

    /// Follows the user's starts. It returns false if the density is finite nowhere near them.
    pub(super) fn follow_given(&mut self) -> bool {
        let Some(start) = feasible(self.objective, self.starts) else { return false };
        let open: Vec<bool> = self.starts.given().map(|given| !given).collect();
        let start = improve(self.objective, start, Stop::roughly(&open));
        self.finish(start, usize::MAX);
        true
    }

    pub(super) fn explore(&mut self) {
        let Some(centre) = feasible(self.objective, self.starts) else { return };
        self.follow_extremes(centre);
        // Given one spread, a concave density's best locations move steadily from the data toward
        // the priors as it widens. So every mode lies between those two starts' ends.
        let ends = self.modes.proper.len() + usize::from(self.modes.failure.is_some());
        let outcome_spreads = self.roles.spreads.iter().filter(|&&spread| spread).count();
        let is_concave = self.roles.concave && self.roles.nonlinear.is_empty();
        let has_stalled = !self.roles.scales.is_empty() && self.modes.proper.is_empty();
        if is_concave && outcome_spreads <= 1 && ends == 1 && !has_stalled {
            return;
        }
        self.scatter();
        self.gather_components();
        if outcome_spreads > 1 && self.locations.contains(&true) {
            self.favour_each_spread();
        }
        self.scan();
    }

    /// With the spread estimated, data that conflict with a prior can give two modes: one near the
    /// data, and one near the prior with a spread wide enough to reach them.
    fn follow_extremes(&mut self, centre: Vec<f64>) {
        if !self.spreads.contains(&true) || !self.locations.contains(&true) {
            let has_scales = !self.roles.scales.is_empty();
            let start = if has_scales { self.fit_spreads(centre) } else { centre };
            return self.finish(start, usize::MAX);
        }
        self.objective.weigh(Weights { prior: FAINT, ..Weights::POSTERIOR });
        let mut start = self.objective.first_guess(centre.clone());
        let mut stop = Stop::roughly(&self.locations);
        // Steps on a marginal are dear, and two sds is near enough to tell the modes apart.
        stop.within = if self.roles.scales.is_empty() { stop.within * FAINT } else { 4.0 };
        start = improve(self.objective, start, stop);
        self.objective.weigh(Weights::POSTERIOR);
        start = self.fit_spreads(start);
        self.finish(start, usize::MAX);

        if self.conflicts_with(&centre) {
            // Taking the two kinds in turn narrows the spread from above, to the widest mode.
            let mut start = self.fit_spreads(centre);
            if self.roles.scales.is_empty() {
                for _ in 0..2 {
                    start = self.fit_locations(start);
                    start = self.fit_spreads(start);
                }
            } else {
                // The scales were set by the data's noise, and must reach from the priors to the data.
                start = improve(self.objective, start, Stop::roughly(&self.spreads));
            }
            self.finish(start, usize::MAX);
        }
    }

    /// Whether the priors like the locations at `centre` so much better than those of the mode that
    /// a second mode might lie toward them.
    fn conflicts_with(&mut self, centre: &[f64]) -> bool {
        /// With Normal priors, a second mode needs the data more than two sds from their centre.
        const CONFLICT: f64 = 2.0;
        let [mode] = &self.modes.proper[..] else { return true };
        let mut moved = mode.position.clone();
        (0..moved.len()).filter(|&at| self.locations[at]).for_each(|at| moved[at] = centre[at]);
        self.objective.weigh(Weights::PRIOR);
        let gain = self.objective.value(&moved) - self.objective.value(&mode.position);
        self.objective.weigh(Weights::POSTERIOR);
        gain > CONFLICT || !gain.is_finite()
    }

    fn affordable_starts(&self) -> usize {
        SCATTER_WORK / (TYPICAL_STEPS * self.objective.work())
    }

    fn scatter(&mut self) {
        /// Starts that must have led to the only mode, as three in four of all, to stop early.
        const ENOUGH: usize = 12;
        for k in 0..self.affordable_starts().clamp(3, 48) {
            let repeats = self.modes.repeats;
            if self.modes.proper.len() == 1 && repeats >= ENOUGH && 4 * repeats > 3 * k {
                break;
            }
            let mut start = self.fit_spreads(self.starts.scattered(k, false));
            if k % 2 == 1 {
                start = self.fit_locations(start);
            }
            self.finish(start, TRIAL_STEPS);
        }
    }

    /// A component that is far from all the data explains none, and so nothing draws it nearer. This
    /// starts with all of them close to each in turn, from where they part as the data lead.
    fn gather_components(&mut self) {
        /// What is left of each gap: enough to keep their order, and to break the tie.
        const LEFT: f64 = 0.01;
        let Some(best) = self.best_params() else { return };
        let vectors = &self.roles.components;
        for k in 0..vectors.iter().map(Vec::len).max().unwrap_or(0) {
            let mut params = best.clone();
            for vector in vectors.iter().filter(|vector| k < vector.len()) {
                let centre = best[vector[k]];
                vector.iter().for_each(|&at| params[at] = centre + LEFT * (best[at] - centre));
            }
            let start = self.objective.transform().unconstrain(&params);
            self.finish(start, TRIAL_STEPS);
        }
    }

    /// Where groups with spreads of their own disagree about a location, each has a mode in which it
    /// is believed and the others are wide. This starts with each far narrower than the rest.
    fn favour_each_spread(&mut self) {
        /// In the log of a spread: a thousandfold. A precision goes the other way, so both are tried.
        const FAR: f64 = 7.0;
        const MOST: usize = 400;
        let Some(base) = self.modes.highest().map(|point| point.position.clone()) else { return };
        let spreads = (0..base.len()).filter(|&at| self.roles.spreads[at]);
        let moves: Vec<(usize, f64)> = [-FAR, FAR]
            .into_iter()
            .flat_map(|by| spreads.clone().map(move |at| (at, by)))
            .collect();
        for (at, by) in moves.into_iter().take(self.affordable_starts().clamp(3, MOST)) {
            let mut start = base.clone();
            start[at] += by;
            start = self.fit_locations(start);
            start[at] = base[at];
            start = self.fit_spreads(start);
            self.finish(start, TRIAL_STEPS);
        }
    }

    /// Scans each nonlinear parameter from the highest point so far, and again while that helps.
    pub(super) fn scan(&mut self) {
        let highest = |search: &Self| search.modes.highest().map(|point| point.value);
        for _ in 0..3 {
            let before = highest(self);
            for &at in &self.roles.nonlinear {
                self.scan_along(at);
            }
            // A lone parameter has nothing to learn from a second round.
            let gained = highest(self).zip(before).is_some_and(|(now, before)| now > before + 1.0);
            if !gained || self.roles.nonlinear.len() == 1 {
                break;
            }
        }
        for &at in self.roles.nonlinear.iter().filter(|at| self.roles.kinked.contains(at)) {
            self.scan_closely(at);
        }
    }

    fn best_params(&self) -> Option<Vec<f64>> {
        Some(self.objective.constrained(&self.modes.highest()?.position).params)
    }

    fn scan_along(&mut self, at: usize) {
        let Some(params) = self.best_params() else { return };
        let work = self.objective.work();
        let values = if self.roles.periodic.contains(&at) {
            let most = CYCLE_WORK / (work as u64 * self.roles.periodic.len() as u64);
            let most = usize::try_from(most).unwrap_or(usize::MAX);
            let grid = scan::cycle_grid(self.roles, self.starts, &params, at, most.max(COARSE));
            if grid.has_gaps && !self.unscanned.contains(&at) {
                self.unscanned.push(at);
            }
            grid.values
        } else {
            // Many modes already are the sign of a comb of them, which only a fine scan sorts out.
            let count = if self.modes.proper.len() > 3 {
                FINE
            } else if self.roles.kinked.contains(&at) {
                10 * COARSE
            } else {
                COARSE
            };
            self.starts.along(at, params[at], count.min(SCAN_WORK / work))
        };
        self.follow_scan(&params, at, values);
    }

    /// A hinge has a kink at each row, and may have a mode between any two. This scans the stretch
    /// in which the density is within reach of the best so far.
    fn scan_closely(&mut self, at: usize) {
        /// How far to each side, in the sds that the best point's curvature gives with the other
        /// parameters held, which are several times too narrow.
        const REACH: f64 = 15.0;
        let (Some(point), Some(params)) = (self.modes.highest(), self.best_params()) else {
            return;
        };
        let slope = self.objective.constrained(&point.position).slope[at];
        let reach = REACH * slope.abs() / point.scales()[at].sqrt();
        let count = (SCAN_WORK / self.objective.work()).clamp(COARSE, 10 * COARSE);
        let support = self.objective.transform().support[at];
        let values =
            (0..=count).map(|k| params[at] + reach * (2.0 * k as f64 / count as f64 - 1.0));
        self.follow_scan(&params, at, values.filter(|&value| support.surrounds(value)).collect());
    }

    fn follow_scan(&mut self, params: &[f64], at: usize, values: Vec<f64>) {
        for start in scan::scan(self.objective, self.roles, params, at, values) {
            let start = if self.spreads[at] { start } else { self.fit_spreads(start) };
            self.finish(start, TRIAL_STEPS);
        }
    }

    fn fit_spreads(&mut self, start: Vec<f64>) -> Vec<f64> {
        if self.modes.is_known(&start) { start } else { self.objective.fit_spreads(start) }
    }

    fn fit_locations(&mut self, start: Vec<f64>) -> Vec<f64> {
        if self.modes.is_known(&start) {
            return start;
        }
        improve(self.objective, start, Stop::roughly(&self.locations))
    }

    /// Maximises from `start` to the end. Past `steps` it goes on only if it is the highest so far.
    pub(super) fn finish(&mut self, start: Vec<f64>, steps: usize) {
        self.objective.restart();
        if let Some(point) = self.objective.point(start) {
            self.finish_from(point, steps);
        }
    }

    pub(super) fn finish_from(&mut self, point: Point, steps: usize) {
        let most = (ASCENT_WORK / self.objective.work()).clamp(TRIAL_STEPS, 3000);
        // Between kinks, a higher mode may lie within the slopes of a known one.
        let is_smooth = self.roles.kinked.is_empty();
        let is_known = |position: &[f64]| is_smooth && self.modes.is_known(position);
        let stop = Stop { is_known: &is_known, ..Stop::after(steps.min(most)) };
        let highest = self.modes.highest().map_or(f64::NEG_INFINITY, |point| point.value);
        let mut ascent = Some(maximise_from(self.objective, point, stop));
        let is_promising = |ascent: &mut Ascent| {
            matches!(ascent.end, End::OutOfSteps) && steps < most && ascent.point.value > highest
        };
        if let Some(Ascent { point, .. }) = ascent.take_if(is_promising) {
            ascent = maximise(self.objective, point.position, Stop { steps: most, ..stop });
        }
        if let Some(ascent) = ascent {
            self.record(ascent);
        }
    }

    /// The position after the `step` that is left at a mode, unless it is not worth taking.
    fn last_step(&mut self, point: &Point, step: &[f64]) -> Option<Vec<f64>> {
        /// Operations that take a millisecond or more, and a squared distance of a millionth of an sd.
        const DEAR: usize = 10_000_000;
        const NEGLIGIBLE: f64 = 1e-12;
        if self.objective.work() > DEAR && dot(&point.gradient, step) < NEGLIGIBLE {
            return None;
        }
        let position = point.moved(step, 1.0);
        let least = point.value - CLIFF - 1e-12 * point.value.abs();
        (self.objective.value(&position) >= least).then_some(position)
    }

    fn record(&mut self, ascent: Ascent) {
        let is_between_kinks = !self.roles.kinked.is_empty()
            && self.modes.highest().is_some_and(|best| ascent.point.value > best.value + CLIFF);
        if self.modes.is_known(&ascent.point.position) && !is_between_kinks {
            self.modes.repeats += 1;
            return;
        }
        match ascent {
            Ascent { point, step, end: End::Mode(factor) }
                if is_proper_mode(self.objective, &point, &factor) =>
            {
                let position = self.last_step(&point, &step).unwrap_or(point.position.clone());
                self.modes.add(Mode { position, point, factor });
            }
            _ => {
                let mut failure = diagnose(self.objective, ascent, self.names, &self.roles.kinked);
                if failure.cause == Cause::Kink {
                    // The kink has held the smooth parameters back from their best.
                    let mut smooth = vec![true; self.spreads.len()];
                    self.roles.kinked.iter().for_each(|&at| smooth[at] = false);
                    let stop = Stop { free: Some(&smooth), within: 1e-8, ..Stop::after(30) };
                    let top = improve(self.objective, failure.point.position.clone(), stop);
                    failure.point = self.objective.point(top).unwrap_or(failure.point);
                }
                self.modes.add_failure(failure);
            }
        }
    }
}
