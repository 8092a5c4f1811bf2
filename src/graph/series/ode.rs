//! A system of differential equations whose rates are nodes.

use std::sync::{Arc, OnceLock};

use super::routine::{Call, Routine};
use super::step::{Step, position};
use super::switches::Switches;
use crate::graph::{Array, BLOCK, Graph, Operation, Role, Sym, Tape, push};
use crate::numeric::ode::{self, Adjoint, Rates, STAGES, Stages};
use crate::numeric::slices;

/// The rates and their derivatives. Its input is the states at time 0, and then its constants.
#[derive(Debug)]
pub(crate) struct System {
    states: usize,
    /// Each reads the time, the states and the constants.
    rates: Routine,
    jacobian: Routine,
    fixed_switches: Switches,
    moving_switches: Switches,
    /// Gives the slopes that are not always 0, at many times and states.
    slopes: Tape,
    /// For each entry of the input, the rates that it moves, each with the position of that slope.
    moved: Vec<Vec<[usize; 2]>>,
}

impl System {
    /// The system in which each of the `states` changes at one of the `rates`, and its constants:
    /// the parts of the rates that neither the `time` nor a state moves.
    pub(crate) fn new<'g>(
        time: Sym<'g>,
        states: &[Sym<'g>],
        rates: &[Sym<'g>],
    ) -> (Self, Vec<Sym<'g>>) {
        let n = states.len();
        let step = Step::new(rates, &[&[time], states].concat());
        let mut jacobian = vec![time.constant(0.0); n * n];
        let mut slopes = Vec::new();
        let mut moved = vec![Vec::new(); n + step.outside.len()];
        for (rate, result) in step.results.iter().enumerate() {
            for (leaf, value) in result.gradient() {
                let Some(variable) = position(leaf).and_then(|k| k.checked_sub(1)) else {
                    continue;
                };
                // An infinite slope, as of a root at 0, is of a state that nothing has moved yet.
                let finite = if value.is_finite() {
                    value
                } else {
                    value.abs().less(time.constant(f64::INFINITY)).select(value, time.constant(0.0))
                };
                if variable < n {
                    jacobian[rate * n + variable] = finite;
                }
                if variable < n || step.outside[variable - n].has_param() {
                    moved[variable].push([rate, push(&mut slopes, finite)]);
                }
            }
        }
        let [fixed_switches, moving_switches] = Switches::of(&step, n);
        let role = |node| match position(node) {
            Some(k) if k <= n => Role::Lanes(k),
            Some(k) => Role::Number(k - 1),
            None => Role::Computed,
        };
        let system = Self {
            states: n,
            rates: Routine::new(1 + moved.len(), &step.results),
            jacobian: Routine::new(1 + moved.len(), &jacobian),
            fixed_switches,
            moving_switches,
            slopes: Tape::compile(time.graph(), &slopes, &[], role),
            moved,
        };
        (system, step.outside)
    }

    pub(crate) fn states(&self) -> usize {
        self.states
    }
}

struct Running<'a> {
    rates: Call<'a>,
    jacobian: Call<'a>,
}

impl Rates for Running<'_> {
    #[inline(always)]
    fn values(&mut self) -> (&mut [f64], &[f64]) {
        self.rates.values()
    }

    #[inline(always)]
    fn evaluate(&mut self) {
        self.rates.run();
    }

    fn jacobian(&mut self) -> &[f64] {
        self.jacobian.values().0.copy_from_slice(self.rates.values().0);
        self.jacobian.run();
        self.jacobian.values().1
    }
}

impl Graph {
    /// The states at each of the rising `times` in turn, with NaN from where the solver fails.
    pub(crate) fn solution<'g>(
        &'g self,
        system: &Arc<System>,
        input: Array<'g>,
        times: Vec<f64>,
    ) -> Array<'g> {
        self.operate(Solution::new(system, times), &[input])
    }
}

/// One series of a system, whose inputs differ only in what parameters move.
#[derive(Debug)]
pub(crate) struct Solution {
    system: Arc<System>,
    times: Vec<f64>,
    fixed_switches: OnceLock<Vec<f64>>,
}

impl Solution {
    pub(crate) fn new(system: &Arc<System>, times: Vec<f64>) -> Self {
        Self { system: system.clone(), times, fixed_switches: OnceLock::new() }
    }

    /// Writes the states at each of the rising times in turn, and the steps to `record`. If that
    /// fails, the error is the time reached.
    pub(crate) fn solve(
        &self,
        input: &[f64],
        output: &mut [f64],
        record: &mut Vec<f64>,
    ) -> Result<(), f64> {
        let system = &*self.system;
        let end = self.times.last().copied().unwrap_or(0.0);
        let fixed = self.fixed_switches.get_or_init(|| system.fixed_switches.find(input, end));
        let mut switches = system.moving_switches.find(input, end);
        switches.extend(fixed);
        switches.sort_unstable_by(f64::total_cmp);
        let mut rates = system.rates.start();
        rates.values().0[1..].copy_from_slice(input);
        let running = Running { rates, jacobian: system.jacobian.start() };
        ode::solve(running, &input[..system.states], &self.times, &switches, output, record)
    }
}

impl Operation for Solution {
    fn len(&self) -> usize {
        self.system.states * self.times.len()
    }

    fn work(&self) -> usize {
        /// About what a smooth solution takes.
        const STEPS: usize = 100;
        let stage = self.system.rates.operations() + STAGES * self.system.states;
        16 * (STEPS + self.times.len()) * STAGES * stage
    }

    fn forward(&self, input: &[f64], output: &mut [f64], record: &mut Vec<f64>) {
        if self.solve(input, output, record).is_err() {
            record.clear();
        }
    }

    fn reverse(
        &self,
        input: &[f64],
        _: &[f64],
        record: &mut Vec<f64>,
        adjoint: &[f64],
        input_adjoint: &mut [f64],
    ) {
        /// The steps whose slopes are worked out together.
        const RUN: usize = BLOCK / STAGES;
        let System { states: n, slopes: tape, moved, .. } = &*self.system;
        let (by_states, by_constants) = moved.split_at(*n);
        let step_len = ode::step_len(*n);
        let mut scratch = tape.scratch();
        tape.start(&mut scratch, input);
        let mut points = vec![[[0.0; STAGES]; RUN]; 1 + n];
        let mut slopes = vec![[0.0; STAGES]; RUN * moved.iter().map(Vec::len).sum::<usize>()];
        let mut of_rates: Vec<[Stages; RUN]> = vec![[[0.0; STAGES]; RUN]; *n];
        let mut of_times = adjoint.chunks(*n).rev();
        let mut back = Adjoint::new(by_states);
        for run in record.rchunks(RUN * step_len) {
            let steps = run.chunks_exact(step_len).map(ode::Step::read);
            let count = steps.len();
            for (k, step) in steps.clone().enumerate() {
                points.iter_mut().zip(step.points).for_each(|(lanes, &own)| lanes[k] = own);
            }
            let lanes: Vec<&[f64]> = points.iter().map(|own| own.as_flattened()).collect();
            tape.fill(&mut scratch, &lanes, count * STAGES, slopes.as_flattened_mut());
            for (k, step) in steps.enumerate().rev() {
                of_times.by_ref().take(step.arrivals).for_each(|own| back.add(own));
                back.step_back(step, slopes.get(k..).unwrap_or_default(), count);
                of_rates.iter_mut().zip(&back.of_rates).for_each(|(lanes, &own)| lanes[k] = own);
            }
            for (sum, moved) in input_adjoint[*n..].iter_mut().zip(by_constants) {
                for &[rate, k] in moved {
                    let slope = slopes[k * count..][..count].as_flattened();
                    *sum += slices::dot(of_rates[rate][..count].as_flattened(), slope);
                }
            }
        }
        // These times are reached by no step.
        of_times.for_each(|own| back.add(own));
        input_adjoint[..*n].copy_from_slice(&back.of_states);
    }
}
