//! Steps from time 0 to each time in turn.

use super::lu::Lu;
use super::record::Step;
use super::tableau::{EXPLICIT, IMPLICIT, STAGES, Tableau};

/// The error allowed in one step, as a share of each state. It is a tenth of Stan's default.
const TOLERANCE: f64 = 1e-7;

/// A state below this share of the greatest that any has been is held to no relative error. So the
/// tolerance needs no units, and a state that dies away is not followed until it underflows.
const NEGLIGIBLE: f64 = 1e-10;

/// No step is longer than this share of the whole span, so that a late change of rate is met.
const LONGEST_STEP: f64 = 1.0 / 16.0;

/// A step below this share of the time has too few digits to go on with.
const SHORTEST_STEP: f64 = 1e-14;

/// The attempts allowed in all, and for each time that is asked for. Smooth systems take tens for
/// each oscillation, so these allow thousands of oscillations.
const ATTEMPTS: usize = 100_000;
const ATTEMPTS_FOR_A_TIME: usize = 100;

/// Accurate steps are shorter than the fastest time scale. Once this many have been longer, it is
/// stability that limits them (Hairer and Wanner, 1996, section IV.2).
const STIFF_STEPS: usize = 15;

/// Explicit steps are so much cheaper that they finish the job if no more than these remain.
const FEW_STEPS: f64 = 500.0;

/// Newton's method has found a stage when its correction is this share of the tolerance.
const NEWTON_SHARE: f64 = 0.01;
const NEWTON_ITERATIONS: usize = 8;

pub(crate) trait Rates {
    /// Writes the rate of each state at `point`, which is the time and then the states.
    fn rates(&mut self, point: &[f64], rates: &mut [f64]);

    /// Writes the derivative of each rate in each state, row after row.
    fn jacobian(&mut self, point: &[f64], jacobian: &mut [f64]);
}

/// Writes the states at each of `times`, which rise from 0 or more, and adds the steps to `record`.
/// If that fails, the error is the time reached, and the later states are NaN.
pub(crate) fn solve(
    system: &mut impl Rates,
    start: &[f64],
    times: &[f64],
    states: &mut [f64],
    record: &mut Vec<f64>,
) -> Result<(), f64> {
    states.fill(f64::NAN);
    let mut solver = Solver::new(system, start, times);
    for (&time, states) in times.iter().zip(states.chunks_mut(start.len())) {
        solver.advance(time, record)?;
        states.copy_from_slice(&solver.here[1..]);
    }
    Ok(())
}

struct Solver<'a, S> {
    system: &'a mut S,
    /// The time and then the states, now and at the end of the step being tried.
    here: Vec<f64>,
    there: Vec<f64>,
    /// The same for each stage.
    points: Vec<f64>,
    /// For each state, its rate at each stage and at the step's end.
    k: Vec<[f64; STAGES + 1]>,
    /// The step to try next.
    step: f64,
    end: f64,
    greatest: f64,
    attempts_left: usize,
    stiff_steps: usize,
    is_implicit: bool,
    jacobian: Vec<f64>,
    lu: Lu,
    /// Working memory, with a number for each state.
    work: Vec<f64>,
    known: Vec<f64>,
}

impl<'a, S: Rates> Solver<'a, S> {
    fn new(system: &'a mut S, start: &[f64], times: &[f64]) -> Self {
        let n = start.len();
        let here = [&[0.0], start].concat();
        let mut work = vec![0.0; n];
        system.rates(&here, &mut work);
        Self {
            system,
            there: here.clone(),
            points: here.repeat(STAGES),
            here,
            k: work.iter().map(|&rate| [rate; STAGES + 1]).collect(),
            step: f64::INFINITY,
            end: times.last().copied().unwrap_or(0.0),
            greatest: start.iter().fold(0.0, |most, y| y.abs().max(most)),
            attempts_left: ATTEMPTS + ATTEMPTS_FOR_A_TIME * times.len(),
            stiff_steps: 0,
            is_implicit: false,
            jacobian: Vec::new(),
            lu: Lu::new(n),
            work,
            known: vec![0.0; n],
        }
    }

    fn advance(&mut self, time: f64, record: &mut Vec<f64>) -> Result<(), f64> {
        while self.here[0] < time {
            let now = self.here[0];
            if self.attempts_left == 0 || self.step <= SHORTEST_STEP * now {
                return Err(now);
            }
            self.attempts_left -= 1;
            // Equal parts of the way stay the same as the parameters move a little. So the solution
            // is smooth in them, and can be differenced.
            let parts = ((time - now) / self.step.min(LONGEST_STEP * self.end)).ceil();
            let arrives = parts <= 1.0;
            let h = (time - now) / parts.max(1.0);
            self.there[0] = if arrives { time } else { now + h };
            let error = if self.is_implicit { self.try_implicit(h) } else { self.try_explicit(h) };
            let order = if self.is_implicit { IMPLICIT.error_order } else { EXPLICIT.error_order };
            // The usual controller. `max` also turns the NaN of a failed step into its bound.
            let growth = (0.9 * error.powf(-1.0 / order)).max(0.1);
            if error <= 1.0 {
                Step { size: h, is_implicit: self.is_implicit, arrives, points: &self.points }
                    .write(record);
                self.accept(h);
            }
            // A step that was cut short to arrive says nothing against a longer one.
            self.step = (h * growth).min(self.step.max(5.0 * h));
            if error <= 1.0 && arrives {
                self.step = self.step.max(h);
            }
        }
        Ok(())
    }

    fn accept(&mut self, h: f64) {
        if !self.is_implicit && self.end - self.there[0] > FEW_STEPS * h {
            self.stiff_steps = match h * self.fastest_rate() {
                1.0.. => self.stiff_steps + 2,
                _ => self.stiff_steps.saturating_sub(1),
            };
            self.is_implicit = self.stiff_steps >= 2 * STIFF_STEPS;
        }
        self.here.copy_from_slice(&self.there);
        self.k.iter_mut().for_each(|k| k[0] = k[STAGES]);
        self.greatest = self.here[1..].iter().fold(self.greatest, |most, y| y.abs().max(most));
    }

    /// Roughly the Jacobian's greatest eigenvalue, from the two points at an explicit step's end.
    fn fastest_rate(&self) -> f64 {
        let last = &self.points[(STAGES - 1) * self.here.len()..];
        let apart: f64 = last.iter().zip(&self.there).skip(1).map(|(a, b)| (a - b).abs()).sum();
        self.k.iter().map(|k| (k[STAGES] - k[STAGES - 1]).abs()).sum::<f64>() / apart
    }

    /// Sets a stage's point from the stages before it.
    #[inline(always)]
    fn place(&mut self, tableau: &Tableau, stage: usize, h: f64) {
        let len = self.here.len();
        let point = &mut self.points[stage * len..][..len];
        point[0] = self.here[0] + tableau.c[stage] * h;
        for ((point, y), k) in point[1..].iter_mut().zip(&self.here[1..]).zip(&self.k) {
            *point = y + h * dot(&tableau.a[stage][..stage], k);
        }
    }

    /// Tries a step, and returns its error as a share of what is allowed.
    fn try_explicit(&mut self, h: f64) -> f64 {
        let len = self.here.len();
        self.points[..len].copy_from_slice(&self.here);
        self.take_stage::<1>(h);
        self.take_stage::<2>(h);
        self.take_stage::<3>(h);
        self.take_stage::<4>(h);
        self.take_stage::<5>(h);
        self.finish(&EXPLICIT, h);
        self.system.rates(&self.there, &mut self.work);
        self.k.iter_mut().zip(&self.work).for_each(|(k, &rate)| k[STAGES] = rate);
        self.estimate_errors(&EXPLICIT, h);
        self.share_of_tolerance(&self.there, h)
    }

    /// The stage is a constant so that its weights are.
    #[inline(always)]
    fn take_stage<const STAGE: usize>(&mut self, h: f64) {
        let len = self.here.len();
        self.place(&EXPLICIT, STAGE, h);
        self.system.rates(&self.points[STAGE * len..][..len], &mut self.work);
        self.k.iter_mut().zip(&self.work).for_each(|(k, &rate)| k[STAGE] = rate);
    }

    fn try_implicit(&mut self, h: f64) -> f64 {
        let len = self.here.len();
        self.points[..len].copy_from_slice(&self.here);
        self.jacobian.resize(self.k.len().pow(2), 0.0);
        self.system.jacobian(&self.here, &mut self.jacobian);
        self.lu.factor(&self.jacobian, h * IMPLICIT.diagonal);
        if !(1..STAGES).all(|stage| self.find_stage(stage, h)) {
            return f64::NAN;
        }
        self.finish(&IMPLICIT, h);
        self.k.iter_mut().for_each(|k| k[STAGES] = k[STAGES - 1]);
        self.estimate_errors(&IMPLICIT, h);
        // The next step damps an error in a stiff direction, as this does.
        self.lu.solve(&mut self.work);
        self.share_of_tolerance(&self.there, h)
    }

    /// Solves `point = known + own * rates(point)` by Newton's method with a fixed Jacobian.
    fn find_stage(&mut self, stage: usize, h: f64) -> bool {
        let own = h * IMPLICIT.diagonal;
        let at = stage * self.here.len()..(stage + 1) * self.here.len();
        self.place(&IMPLICIT, stage, h);
        let guess = &mut self.points[at.clone()][1..];
        self.known.copy_from_slice(guess);
        guess.iter_mut().zip(&self.k).for_each(|(y, k)| *y += own * k[stage - 1]);
        for _ in 0..NEWTON_ITERATIONS {
            let point = &mut self.points[at.clone()];
            self.system.rates(point, &mut self.work);
            for ((residual, known), y) in self.work.iter_mut().zip(&self.known).zip(&point[1..]) {
                *residual = known + own * *residual - y;
            }
            self.lu.solve(&mut self.work);
            point[1..].iter_mut().zip(&self.work).for_each(|(y, correction)| *y += correction);
            let point = &self.points[at.clone()];
            if self.share_of_tolerance(point, h) <= NEWTON_SHARE {
                // Evaluating the rates instead would multiply what error is left by the stiffness.
                for ((k, known), y) in self.k.iter_mut().zip(&self.known).zip(&point[1..]) {
                    k[stage] = (y - known) / own;
                }
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn finish(&mut self, tableau: &Tableau, h: f64) {
        for ((there, y), k) in self.there[1..].iter_mut().zip(&self.here[1..]).zip(&self.k) {
            *there = y + h * dot(&tableau.b, k);
        }
    }

    #[inline(always)]
    fn estimate_errors(&mut self, tableau: &Tableau, h: f64) {
        for (error, k) in self.work.iter_mut().zip(&self.k) {
            *error = h * (dot(&tableau.b, k) - dot(&tableau.embedded, k));
        }
    }

    /// The worst of the errors in `work` on the way to `point`, or NaN if any is not finite.
    fn share_of_tolerance(&self, point: &[f64], h: f64) -> f64 {
        let mut worst = 0.0_f64;
        for ((error, y), new) in self.work.iter().zip(&self.here[1..]).zip(&point[1..]) {
            if !(error + new).is_finite() {
                return f64::NAN;
            }
            // No step is accurate relative to a state that leaves 0 at a jump in its rate.
            if *y == 0.0 && h <= NEGLIGIBLE * self.end {
                continue;
            }
            let size = y.abs().max(new.abs()).max(NEGLIGIBLE * self.greatest);
            worst = worst.max(error.abs() / (TOLERANCE * size));
        }
        worst
    }
}

#[inline(always)]
fn dot(weights: &[f64], rates: &[f64]) -> f64 {
    weights.iter().zip(rates).map(|(weight, rate)| weight * rate).sum()
}
