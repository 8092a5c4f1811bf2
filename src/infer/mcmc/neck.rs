//! A search that has ended in the neck of a funnel.
//!
//! Where locations can fit some rows exactly, as with one row in a group that has its own sd, the
//! density is highest as that sd vanishes. But the locations' room vanishes with it, so the neck may
//! hold no mass. Laplace's method on the other parameters says whether it does.

use crate::arrange::Arrange;
use crate::optimize::{End, Objective, Point, Stop, improve, maximise};

/// In the log of a spread: how far below its prior's centre one has vanished.
const VANISHED: f64 = 5.0;

/// The best point with each vanished spread back at the `centre` of its prior, if `end` is in a neck
/// that holds no mass.
pub(super) fn empty_neck_mouth(
    objective: &mut dyn Objective,
    spreads: &[bool],
    end: &[f64],
    centre: &[f64],
) -> Option<Point> {
    let mut neck = Neck::find(objective, spreads, end, centre)?;
    if neck.is_empty() { neck.mouth() } else { None }
}

struct Neck<'a> {
    objective: &'a mut dyn Objective,
    /// Where the search ended.
    end: &'a [f64],
    /// The same with the spreads that vanished in the middle of their priors.
    mouth: Vec<f64>,
    /// The other coordinates.
    free: Vec<bool>,
}

impl<'a> Neck<'a> {
    /// There is none unless one of the `spreads` is far less at the `end` than at the `centre`.
    fn find(
        objective: &'a mut dyn Objective,
        spreads: &[bool],
        end: &'a [f64],
        centre: &[f64],
    ) -> Option<Self> {
        let mut free = vec![true; end.len()];
        let mut mouth = end.to_vec();
        for &at in &objective.transform().bounded {
            if spreads[at] && end[at] < centre[at] - VANISHED {
                free[at] = false;
                mouth[at] = centre[at];
            }
        }
        free.contains(&false).then_some(Self { objective, end, mouth, free })
    }

    /// Whether the mass falls away as each spread vanishes, so that the posterior is proper there.
    fn is_empty(&mut self) -> bool {
        /// In the log of a spread: a step, and the furthest out that rounding hides nothing.
        const STEP: f64 = 3.0;
        const FURTHEST: f64 = 20.0;
        /// The least fall in the log of the mass, over that step, that is no rounding.
        const FALL: f64 = 0.01;
        /// Spreads to look at. The more rows are fitted exactly, the steeper the slope toward 0, and
        /// so the steepest are the ones that can be improper.
        const MOST: usize = 8;
        let mut vanished: Vec<usize> = (0..self.free.len()).filter(|&at| !self.free[at]).collect();
        if let Some(Point { gradient, .. }) = self.objective.point(self.end.to_vec()) {
            vanished.arrange_by(|&a, &b| gradient[a].total_cmp(&gradient[b]));
        }
        vanished.into_iter().take(MOST).all(|at| {
            let inner = (self.end[at] + STEP).max(self.mouth[at] - FURTHEST);
            let masses = self.ln_mass(at, inner + STEP).zip(self.ln_mass(at, inner));
            masses.is_some_and(|(wider, narrower)| narrower < wider - FALL)
        })
    }

    /// The log of the mass where the spread `at` has this `value`, up to a constant.
    fn ln_mass(&mut self, at: usize, value: f64) -> Option<f64> {
        let mut start = self.mouth.clone();
        start[at] = value;
        let stop = Stop { within: 1e-4, ..Stop::roughly(&self.free) };
        let ascent = maximise(self.objective, start, stop)?;
        let End::Mode(factor) = ascent.end else { return None };
        Some(ascent.point.value - factor.ln_det() / 2.0)
    }

    fn mouth(self) -> Option<Point> {
        let position = improve(self.objective, self.mouth, Stop::roughly(&self.free));
        self.objective.point(position)
    }
}
