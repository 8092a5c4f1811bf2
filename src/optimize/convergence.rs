//! When Newton's method has arrived.
//!
//! The slope vanishes at a mode, but also toward a bound or an asymptote. There the curvature
//! vanishes with it, by a steady factor at each step. So a mode is where the slope is gone and the
//! log determinant of the curvature has stopped changing. A *distance* here is Newton's decrement:
//! the squared distance to the mode, in posterior sds.

/// Within 1e-5 sd, and the step that is then added takes that to the last digits.
const ARRIVED: f64 = 1e-10;

/// The same where the curvature is an estimate and each step is dear. The step that is added, with
/// the exact curvature, leaves about 1e-6 sd.
const ARRIVED_ROUGHLY: f64 = 1e-6;

/// Below this, steps gain nothing that matters, and a search that goes on has stalled.
const NEAR: f64 = 1e-7;

/// A change in the log determinant that moves the sds by under 0.05%.
const SETTLED: f64 = 1e-3;

/// The same where rounding or estimation keeps the curvature from settling further. Toward a bound
/// or an asymptote the change is about 1.
const SETTLED_ROUGHLY: f64 = 1e-2;
const SETTLED_ESTIMATE: f64 = 0.4;

/// Stalled steps after which rounding is taken to be the limit, and after which a search gives up.
const STALLED: usize = 5;
const GIVEN_UP: usize = 12;

/// A step in the log or logit of a bounded parameter that shows it to be settled. Toward a bound
/// the steps are at least 1/2.
const SETTLED_STEP: f64 = 1e-2;

/// What one iteration shows.
pub(super) struct Iteration<'a> {
    pub(super) distance: f64,
    pub(super) ln_det: f64,
    /// The diagonal of the curvature.
    pub(super) scales: &'a [f64],
    pub(super) curves_up: bool,
    /// The longest step in a bounded coordinate.
    pub(super) bounded_step: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Going,
    Arrived,
    /// No slope is left, but the curvature keeps changing.
    Level,
}

pub(super) struct Convergence {
    /// A distance that is close enough whatever the curvature does.
    within: f64,
    estimated: bool,
    pub(super) stalls: usize,
    last_distance: f64,
    last_ln_det: f64,
    last_scales: Vec<f64>,
}

impl Convergence {
    pub(super) fn new(within: f64, estimated: bool) -> Self {
        Self {
            within,
            estimated,
            stalls: 0,
            last_distance: f64::NAN,
            last_ln_det: f64::NAN,
            last_scales: Vec::new(),
        }
    }

    pub(super) fn judge(&mut self, now: &Iteration<'_>) -> Verdict {
        // Backing away from a bound, the slope starts out tiny too, but it grows.
        let escaping = now.curves_up && now.distance > 2.0 * self.last_distance;
        self.stalls = if now.distance < NEAR && !escaping { self.stalls + 1 } else { 0 };
        let arrived = now.distance < self.within || self.has_settled(now);
        self.last_distance = now.distance;
        self.last_ln_det = now.ln_det;
        now.scales.clone_into(&mut self.last_scales);
        if arrived {
            Verdict::Arrived
        } else if self.is_level(now.distance) {
            Verdict::Level
        } else {
            Verdict::Going
        }
    }

    /// Whether a search that arrived by an estimate of the curvature has by the exact one too.
    pub(super) fn confirms(now: &Iteration<'_>) -> bool {
        now.distance < 10.0 * ARRIVED_ROUGHLY && now.bounded_step < SETTLED_STEP
    }

    /// Whether the search has stalled for long enough to stop, even at no mode.
    pub(super) fn is_level(&self, distance: f64) -> bool {
        self.stalls > GIVEN_UP || (distance < self.within && self.stalls > 1)
    }

    fn has_settled(&self, now: &Iteration<'_>) -> bool {
        let change = (now.ln_det - self.last_ln_det).abs();
        if self.estimated {
            return now.distance < ARRIVED_ROUGHLY
                && now.bounded_step < SETTLED_STEP
                && change < SETTLED_ESTIMATE;
        }
        (now.distance < ARRIVED && change < SETTLED)
            || (self.stalls > STALLED && change < SETTLED_ROUGHLY)
            || self.is_about_to_settle(now, change)
    }

    /// If the last Newton step changed the curvature by the share `r`, the next changes it by about
    /// `r^2`. Seeing that coming saves a pass over the data.
    fn is_about_to_settle(&self, now: &Iteration<'_>, change: f64) -> bool {
        /// The greatest `r`, on average and in any one coordinate: it leaves the sds right to 1e-6.
        const MEAN_SHARE: f64 = 1e-3;
        const SHARE: f64 = 1.5e-3;
        /// A fall in the distance that only quadratic convergence gives, and where it must land.
        const QUADRATIC: f64 = 1e-4;
        const CLOSE: f64 = 1e-3;
        let is_steady = |(new, old): (&f64, &f64)| (new / old - 1.0).abs() < SHARE;
        now.distance < CLOSE
            && now.distance < QUADRATIC * self.last_distance
            && change < MEAN_SHARE * now.scales.len() as f64
            && now.scales.iter().zip(&self.last_scales).all(is_steady)
    }
}
