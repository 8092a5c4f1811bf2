//! Chooses the steps from time 0 to each time in turn.

use super::record;
use super::stepper::{Rates, Stepper};

/// No step is longer than this share of the whole span, so that a late change of rate is met.
const LONGEST_STEP: f64 = 1.0 / 16.0;

/// A step below this share of the time has too few digits to go on with.
const SHORTEST_STEP: f64 = 1e-14;

/// The share of the time that is skipped on each side of a switch. It is far above the rounding in
/// where that lies, so each rate is taken on the right side, and far below the tolerance.
const AROUND_A_SWITCH: f64 = 1e-13;

/// The attempts allowed in all, and for each time or switch. Smooth systems take tens for each
/// oscillation, so these allow thousands of oscillations.
const ATTEMPTS: usize = 100_000;
const ATTEMPTS_FOR_A_TIME: usize = 100;

/// Accurate steps are shorter than the fastest time scale. Once this many have been longer, it is
/// stability that limits them (Hairer and Wanner, 1996, section IV.2).
const STIFF_STEPS: usize = 15;

/// Explicit steps are so much cheaper that they finish the job if no more than these remain.
const FEW_STEPS: f64 = 500.0;

/// Writes the states at each of `times`, and the steps to `record`. No step spans one of the
/// `switches`. Both lists rise from 0 or more. If that fails, the error is the time reached, and the
/// later states are NaN.
pub(crate) fn solve(
    system: impl Rates,
    start: &[f64],
    times: &[f64],
    switches: &[f64],
    states: &mut [f64],
    record: &mut Vec<f64>,
) -> Result<(), f64> {
    states.fill(f64::NAN);
    record.clear();
    let end = times.last().copied().unwrap_or(0.0);
    let mut solver = Solver {
        stepper: Stepper::new(system, start, end),
        step: f64::INFINITY,
        end,
        attempts_left: ATTEMPTS + ATTEMPTS_FOR_A_TIME * (times.len() + switches.len()),
        stiff_steps: 0,
    };
    let mut switches = switches.iter().peekable();
    let just_before = |switch: f64| switch * (1.0 - AROUND_A_SWITCH);
    for (&time, states) in times.iter().zip(states.chunks_mut(start.len())) {
        while let Some(&switch) = switches.next_if(|&&switch| just_before(switch) < time) {
            solver.advance(just_before(switch), record)?;
            // The root keeps a square of the time from underflowing, for a switch at 0.
            solver.stepper.skip_to(switch * (1.0 + AROUND_A_SWITCH) + f64::MIN_POSITIVE.sqrt());
        }
        solver.advance(time, record)?;
        record::mark_arrival(record, start.len());
        states.iter_mut().zip(solver.stepper.states()).for_each(|(to, state)| *to = state);
    }
    Ok(())
}

struct Solver<S> {
    stepper: Stepper<S>,
    /// The step to try next.
    step: f64,
    end: f64,
    attempts_left: usize,
    stiff_steps: usize,
}

impl<S: Rates> Solver<S> {
    fn advance(&mut self, time: f64, record: &mut Vec<f64>) -> Result<(), f64> {
        while self.stepper.now() < time {
            let now = self.stepper.now();
            if self.attempts_left == 0 || self.step <= SHORTEST_STEP * now {
                return Err(now);
            }
            self.attempts_left -= 1;
            // Equal parts of the way stay the same as the parameters move a little. So the solution
            // is smooth in them, and can be differenced.
            let fitting = (time - now) / self.step.min(LONGEST_STEP * self.end);
            let arrives = fitting <= 1.0;
            let h = if arrives { time - now } else { (time - now) / rounded_up(fitting) };
            let error = self.stepper.attempt(h, if arrives { time } else { now + h });
            let mut next = (h * self.stepper.growth(error)).min(self.step.max(5.0 * h));
            if error <= 1.0 {
                self.stepper.record(h, record);
                let is_stiff = self.is_stiff(h);
                self.stepper.accept(is_stiff);
                // A step that was cut short to arrive says nothing against a longer one.
                if arrives {
                    next =
                        next.max(if 100.0 * h < self.step.min(self.end) { self.step } else { h });
                }
            }
            self.step = next;
        }
        Ok(())
    }

    /// Judges by the step that was just tried. A system that was found stiff stays so.
    fn is_stiff(&mut self, h: f64) -> bool {
        if self.stiff_steps < 2 * STIFF_STEPS && self.end - self.stepper.now() > FEW_STEPS * h {
            self.stiff_steps = match h * self.stepper.fastest_rate() {
                1.0.. => self.stiff_steps + 2,
                _ => self.stiff_steps.saturating_sub(1),
            };
        }
        self.stiff_steps >= 2 * STIFF_STEPS
    }
}

/// The next whole number. `ceil` is a call of the system's library on many targets.
fn rounded_up(positive: f64) -> f64 {
    /// The least number that has no bits for a fraction.
    const WHOLE: f64 = (1_u64 << 52) as f64;
    (positive + 0.5 + WHOLE) - WHOLE
}
