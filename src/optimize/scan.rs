//! Scans along parameters such as a period or a change point, whose mode can be a narrow peak that
//! no start leads to.

use super::{Goal, Search, Starts, climb};
use crate::engine::Weights;

/// Operations to spend on the scan of one parameter.
const SCAN_WORK: usize = 1_000_000_000;

/// The best points of a scan that are climbed from.
const FOLLOWED: usize = 4;

impl Search<'_> {
    /// Scans each nonlinear parameter from the highest point so far, and again while that helps.
    pub(super) fn scan(&mut self, starts: &Starts) {
        for _ in 0..3 {
            let Some(before) = self.highest().map(|point| point.value) else { return };
            for &at in &self.structure.nonlinear {
                self.scan_along(at, starts);
            }
            if self.highest().is_none_or(|point| point.value < before + 1.0) {
                return;
            }
        }
    }

    fn scan_along(&mut self, at: usize, starts: &Starts) {
        let Some(base) = self.highest().map(|point| point.position.clone()) else { return };
        let params = self.surface.constrained(&base).params.clone();
        // Many peaks already are the sign of a comb of them, which only a fine scan sorts out.
        let count =
            if self.peaks.len() > 3 { 3000 } else { 24 }.min(SCAN_WORK / self.surface.work());
        let held = |other: usize| {
            self.structure.spreads[other] || self.structure.nonlinear.contains(&other)
        };
        let free: Vec<bool> = (0..base.len()).map(|other| !held(other)).collect();
        let mut tried = Vec::new();
        for value in starts.along(at, params[at], count) {
            let mut params = params.clone();
            params[at] = value;
            // One Newton step is enough to fit the amplitudes that go with this value.
            let goal = Goal { free: Some(&free), within: 0.0, steps: 0, known: &[] };
            let start = self.surface.transform.unconstrain(&params);
            if let Some(climbed) = climb(&mut self.surface, start, goal) {
                let stepped = climbed.point.moved(&climbed.step, 1.0);
                tried.push((self.surface.value(&stepped), stepped));
                tried.push((climbed.point.value, climbed.point.position));
            }
        }
        tried.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (_, start) in tried.into_iter().take(FOLLOWED) {
            let start = self.rough(start, &self.structure.spreads, Weights::POSTERIOR);
            self.finish(start, 100);
        }
    }
}
