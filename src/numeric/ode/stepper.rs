//! One step of either method, with an estimate of its error.

use super::lu::Lu;
use super::record;
use super::tableau::{EXPLICIT, IMPLICIT, STAGES, Stages, Tableau};

/// The error allowed in one step, as a share of each state. It is a tenth of Stan's default.
const TOLERANCE: f64 = 1e-7;

/// A state below this share of the greatest that any has been is held to no relative error. So the
/// tolerance needs no units, and a state that dies away is not followed until it underflows.
const NEGLIGIBLE: f64 = 1e-10;

/// Newton's method has found a stage when its correction is this share of the tolerance.
const NEWTON_SHARE: f64 = 0.01;
const NEWTON_ITERATIONS: usize = 8;

pub(crate) trait Rates {
    /// The point to evaluate at, which starts with the time and the states; and the latest rates.
    fn values(&mut self) -> (&mut [f64], &[f64]);

    fn evaluate(&mut self);

    /// The derivative of each rate in each state at the point, row after row.
    fn jacobian(&mut self) -> &[f64];
}

/// One state, through the step that is being tried.
#[derive(Clone, Copy, Default)]
struct Track {
    /// At each stage, of which the first is the step's start.
    points: Stages,
    end: f64,
    /// Its rate at each stage, and at the end.
    k: [f64; STAGES + 1],
}

pub(super) struct Stepper<S> {
    system: S,
    tracks: Vec<Track>,
    now: f64,
    /// The end of the step that is being tried.
    then: f64,
    span: f64,
    greatest: f64,
    is_implicit: bool,
    lu: Lu,
    /// A number for each state.
    work: Vec<f64>,
}

impl<S: Rates> Stepper<S> {
    pub(super) fn new(system: S, start: &[f64], span: f64) -> Self {
        let track = |&value: &f64| Track { points: [value; STAGES], ..Track::default() };
        let mut stepper = Self {
            system,
            tracks: start.iter().map(track).collect(),
            now: 0.0,
            then: 0.0,
            span,
            greatest: start.iter().fold(0.0, |most, y| y.abs().max(most)),
            is_implicit: false,
            lu: Lu::new(start.len()),
            work: Vec::new(),
        };
        stepper.skip_to(0.0);
        stepper
    }

    pub(super) fn now(&self) -> f64 {
        self.now
    }

    pub(super) fn states(&self) -> impl Iterator<Item = f64> {
        self.tracks.iter().map(|track| track.points[0])
    }

    /// Moves on to `time` with the same states, and takes their rates anew.
    pub(super) fn skip_to(&mut self, time: f64) {
        self.now = self.now.max(time);
        self.load(0, self.now);
        self.system.evaluate();
        self.tracks.iter_mut().zip(self.system.values().1).for_each(|(own, &rate)| own.k[0] = rate);
    }

    /// Tries a step of `h`, to `time`. It returns the error as a share of what is allowed, or NaN.
    #[inline(always)]
    pub(super) fn attempt(&mut self, h: f64, time: f64) -> f64 {
        self.then = time;
        if self.is_implicit { self.try_implicit(h) } else { self.try_explicit(h) }
    }

    /// What to multiply a step with this `error` by: the usual `0.9 / error^(1 / order)`. The bits of
    /// a number are near enough its logarithm, and a power would be a tenth of the step's time.
    #[inline(always)]
    pub(super) fn growth(&self, error: f64) -> f64 {
        /// The root is up to 6% too large.
        const SAFETY: f64 = 0.87;
        const LEAST: f64 = 0.1;
        if !error.is_finite() {
            return LEAST;
        }
        let one = 1_f64.to_bits().cast_signed();
        let log = error.to_bits().cast_signed() - one;
        let root =
            if self.is_implicit { log / IMPLICIT.error_order } else { log / EXPLICIT.error_order };
        (SAFETY * f64::from_bits((one - root).cast_unsigned())).max(LEAST)
    }

    /// Adds the step that was tried to a `record`.
    #[inline(always)]
    pub(super) fn record(&self, h: f64, record: &mut Vec<f64>) {
        let shares = if self.is_implicit { IMPLICIT.c } else { EXPLICIT.c };
        record::start_step(record, h, self.is_implicit, shares.map(|c| self.now + c * h));
        self.tracks.iter().for_each(|track| record.extend_from_slice(&track.points));
    }

    /// Moves to the end of the step that was tried, and sets the method of the next.
    #[inline(always)]
    pub(super) fn accept(&mut self, is_implicit: bool) {
        self.now = self.then;
        self.is_implicit = is_implicit;
        for track in &mut self.tracks {
            track.points[0] = track.end;
            track.k[0] = track.k[STAGES];
            self.greatest = greater(track.end.abs(), self.greatest);
        }
    }

    /// Roughly the Jacobian's greatest eigenvalue, from the two points at an explicit step's end.
    pub(super) fn fastest_rate(&self) -> f64 {
        let tracks = || self.tracks.iter();
        let apart: f64 = tracks().map(|own| (own.end - own.points[STAGES - 1]).abs()).sum();
        tracks().map(|own| (own.k[STAGES] - own.k[STAGES - 1]).abs()).sum::<f64>() / apart
    }

    /// Gives the system the point of a stage.
    fn load(&mut self, stage: usize, time: f64) {
        let (point, _) = self.system.values();
        point[0] = time;
        point[1..].iter_mut().zip(&self.tracks).for_each(|(to, own)| *to = own.points[stage]);
    }

    #[inline(always)]
    fn try_explicit(&mut self, h: f64) -> f64 {
        self.take_stage::<1>(h);
        self.take_stage::<2>(h);
        self.take_stage::<3>(h);
        self.take_stage::<4>(h);
        self.take_stage::<5>(h);
        self.take_stage::<STAGES>(h);
        let rates = self.system.values().1;
        self.tracks.iter_mut().zip(rates).for_each(|(own, &rate)| own.k[STAGES] = rate);
        self.worst(h, self.tracks.iter().map(|own| (own.end, own.error(&EXPLICIT, h))))
    }

    /// Evaluates the rates at a stage, or with `STAGES` at the step's end. The stage is a constant so
    /// that its weights are.
    #[inline(always)]
    fn take_stage<const STAGE: usize>(&mut self, h: f64) {
        let weights = EXPLICIT.a.get(STAGE).unwrap_or(&EXPLICIT.b);
        let last = STAGE - 1;
        let (point, rates) = self.system.values();
        point[0] = EXPLICIT.c.get(STAGE).map_or(self.then, |c| self.now + c * h);
        for ((own, to), &rate) in self.tracks.iter_mut().zip(&mut point[1..]).zip(rates) {
            if STAGE > 1 {
                own.k[last] = rate;
            }
            // The latest rate comes last, so that the rest need not wait for it.
            *to =
                own.points[0] + h * dot(&weights[..last], &own.k) + h * weights[last] * own.k[last];
            *own.points.get_mut(STAGE).unwrap_or(&mut own.end) = *to;
        }
        self.system.evaluate();
    }

    #[inline(never)]
    fn try_implicit(&mut self, h: f64) -> f64 {
        self.load(0, self.now);
        self.lu.factor(self.system.jacobian(), h * IMPLICIT.diagonal);
        if !(1..STAGES).all(|stage| self.find_stage(stage, h)) {
            return f64::NAN;
        }
        self.work.clear();
        for own in &mut self.tracks {
            own.end = own.points[0] + h * dot(&IMPLICIT.b, &own.k);
            own.k[STAGES] = own.k[STAGES - 1];
            self.work.push(own.error(&IMPLICIT, h));
        }
        // The next step damps an error in a stiff direction, as this does.
        self.lu.solve(&mut self.work);
        self.worst(h, self.tracks.iter().zip(&self.work).map(|(own, &error)| (own.end, error)))
    }

    /// Solves `point = known + share * rates(point)` by Newton's method with a fixed Jacobian.
    fn find_stage(&mut self, stage: usize, h: f64) -> bool {
        let share = h * IMPLICIT.diagonal;
        // Until the stage is found, `end` holds what is known of it.
        for own in &mut self.tracks {
            own.end = own.points[0] + h * dot(&IMPLICIT.a[stage][..stage], &own.k);
            own.points[stage] = own.end + share * own.k[stage - 1];
        }
        for _ in 0..NEWTON_ITERATIONS {
            self.load(stage, self.now + IMPLICIT.c[stage] * h);
            self.system.evaluate();
            let residual = |(own, rate): (&Track, &f64)| own.end + share * rate - own.points[stage];
            self.work.clear();
            self.work.extend(self.tracks.iter().zip(self.system.values().1).map(residual));
            self.lu.solve(&mut self.work);
            self.tracks.iter_mut().zip(&self.work).for_each(|(own, by)| own.points[stage] += by);
            let moves =
                self.tracks.iter().zip(&self.work).map(|(own, &by)| (own.points[stage], by));
            if self.worst(h, moves) <= NEWTON_SHARE {
                // Evaluating the rates instead would multiply what error is left by the stiffness.
                for own in &mut self.tracks {
                    own.k[stage] = (own.points[stage] - own.end) / share;
                }
                return true;
            }
        }
        false
    }

    /// Of each state's new value and its error, the worst error as a share of what is allowed, or NaN
    /// if any is not finite.
    #[inline(always)]
    fn worst(&self, h: f64, ends: impl Iterator<Item = (f64, f64)>) -> f64 {
        let mut worst = 0.0;
        for (old, (new, error)) in self.states().zip(ends) {
            if !(error + new).is_finite() {
                return f64::NAN;
            }
            // No step is accurate relative to a state that leaves 0 at a jump in its rate.
            if old == 0.0 && h <= NEGLIGIBLE * self.span {
                continue;
            }
            let size = greater(greater(old.abs(), new.abs()), NEGLIGIBLE * self.greatest);
            worst = greater(error.abs() / (TOLERANCE * size), worst);
        }
        worst
    }
}

impl Track {
    #[inline(always)]
    fn error(&self, tableau: &Tableau, h: f64) -> f64 {
        let weight = |k: usize| tableau.b.get(k).unwrap_or(&0.0) - tableau.embedded[k];
        h * dot(&std::array::from_fn::<_, { STAGES + 1 }, _>(weight), &self.k)
    }
}

/// `b`, unless `a` is greater. It is one instruction, where `max` is several.
#[inline(always)]
fn greater(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

#[inline(always)]
fn dot(weights: &[f64], rates: &[f64]) -> f64 {
    // Unlike 0, this adds nothing to any number, and so costs nothing.
    let mut sum = -0.0;
    for (weight, rate) in weights.iter().zip(rates) {
        sum += weight * rate;
    }
    sum
}
