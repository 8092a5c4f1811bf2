//! A system of differential equations whose rates are nodes.

use std::sync::Arc;

use super::step::{Step, on_numbers, position};
use crate::graph::{Array, BLOCK, Graph, Operation, Role, Scratch, Sym, Tape};
use crate::numeric::ode::{self, Adjoint, Rates, STAGES, Slope, Stages};

/// The rates and their derivatives. Its input is the states at time 0, and then its constants.
#[derive(Debug)]
pub(crate) struct System {
    states: usize,
    /// Each reads the time, the states and the constants.
    rates: Tape,
    jacobian: Tape,
    /// Gives the value of each of the `slopes` at many times and states.
    slopes_at_points: Tape,
    slopes: Vec<Slope>,
    /// How many of those, which come first, are in the states.
    in_states: usize,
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
        let mut of_states = Vec::new();
        let mut of_constants = Vec::new();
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
                    of_states.push((Slope { rate, variable }, finite));
                } else if step.outside[variable - n].has_param() {
                    of_constants.push((Slope { rate, variable }, finite));
                }
            }
        }
        let in_states = of_states.len();
        let (slopes, values): (Vec<_>, Vec<_>) = of_states.into_iter().chain(of_constants).unzip();
        let role = |node| match position(node) {
            Some(k) if k <= n => Role::Lanes(k),
            Some(k) => Role::Number(k - 1),
            None => Role::Computed,
        };
        let system = Self {
            states: n,
            rates: on_numbers(time, &step.results),
            jacobian: on_numbers(time, &jacobian),
            slopes_at_points: Tape::compile(time.graph(), &values, &[], role),
            slopes,
            in_states,
        };
        (system, step.outside)
    }

    pub(crate) fn states(&self) -> usize {
        self.states
    }

    /// Writes the states at each of the rising `times` in turn, and the steps to `record`. If that
    /// fails, the error is the time reached.
    pub(crate) fn solve(
        &self,
        input: &[f64],
        times: &[f64],
        output: &mut [f64],
        record: &mut Vec<f64>,
    ) -> Result<(), f64> {
        let mut rates = Running {
            system: self,
            variables: [&[0.0], input].concat(),
            of_rates: self.rates.scratch(),
            of_jacobian: self.jacobian.scratch(),
        };
        record.clear();
        ode::solve(&mut rates, &input[..self.states], times, output, record)
    }
}

struct Running<'a> {
    system: &'a System,
    variables: Vec<f64>,
    of_rates: Scratch,
    of_jacobian: Scratch,
}

#[inline(always)]
fn run(tape: &Tape, scratch: &mut Scratch, variables: &mut [f64], point: &[f64], out: &mut [f64]) {
    variables.iter_mut().zip(point).for_each(|(variable, &value)| *variable = value);
    tape.start(scratch, variables);
    out.iter_mut().enumerate().for_each(|(k, out)| *out = tape.number(scratch, k));
}

impl Rates for Running<'_> {
    #[inline(always)]
    fn rates(&mut self, point: &[f64], rates: &mut [f64]) {
        run(&self.system.rates, &mut self.of_rates, &mut self.variables, point, rates);
    }

    fn jacobian(&mut self, point: &[f64], jacobian: &mut [f64]) {
        run(&self.system.jacobian, &mut self.of_jacobian, &mut self.variables, point, jacobian);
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
        self.operate(Solution { system: system.clone(), times }, &[input])
    }
}

#[derive(Debug)]
struct Solution {
    system: Arc<System>,
    times: Vec<f64>,
}

impl Operation for Solution {
    fn len(&self) -> usize {
        self.system.states * self.times.len()
    }

    fn work(&self) -> usize {
        /// About what a smooth solution takes.
        const STEPS: usize = 100;
        let stage = self.system.rates.number_steps() + STAGES * self.system.states;
        16 * (STEPS + self.times.len()) * STAGES * stage
    }

    fn forward(&self, input: &[f64], output: &mut [f64], record: &mut Vec<f64>) {
        if self.system.solve(input, &self.times, output, record).is_err() {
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
        let System { states: n, slopes, in_states, slopes_at_points: tape, .. } = &*self.system;
        let step_len = ode::step_len(*n);
        let mut scratch = tape.scratch();
        tape.start(&mut scratch, input);
        let mut points = vec![[0.0; BLOCK]; 1 + n];
        let mut values = vec![0.0; slopes.len() * BLOCK];
        let mut of_step: Vec<Stages> = vec![[0.0; STAGES]; *in_states];
        let mut of_constants: Vec<Stages> = vec![[0.0; STAGES]; slopes.len() - in_states];
        let mut of_times = adjoint.chunks(*n).rev();
        let mut back = Adjoint::new(*n, &slopes[..*in_states]);
        // The slopes at all the stages of a run of steps are worked out together.
        for part in record.rchunks(BLOCK / STAGES * step_len) {
            let steps = part.chunks_exact(step_len).map(ode::Step::read);
            let count = steps.len() * STAGES;
            for (k, step) in steps.clone().enumerate() {
                for (lanes, variable) in points.iter_mut().zip(0..) {
                    for (stage, lane) in lanes[k * STAGES..][..STAGES].iter_mut().enumerate() {
                        *lane = step.points[stage * (1 + n) + variable];
                    }
                }
            }
            let lanes: Vec<&[f64]> = points.iter().map(|lanes| &lanes[..count]).collect();
            tape.fill(&mut scratch, &lanes, count, &mut values);
            for (k, step) in steps.enumerate().rev() {
                let at_stages = |slope: usize| &values[slope * count + k * STAGES..][..STAGES];
                if step.arrives {
                    back.add(of_times.next().unwrap_or_default());
                }
                of_step
                    .iter_mut()
                    .enumerate()
                    .for_each(|(slope, own)| own.copy_from_slice(at_stages(slope)));
                back.step_back(step, &of_step);
                for (sums, slope) in of_constants.iter_mut().zip(*in_states..) {
                    let terms = back.of_rates[slopes[slope].rate].iter().zip(at_stages(slope));
                    sums.iter_mut()
                        .zip(terms)
                        .for_each(|(sum, (of_rate, value))| *sum += of_rate * value);
                }
            }
        }
        // Time 0 is reached by no step.
        back.add(of_times.next().unwrap_or_default());
        input_adjoint[..*n].copy_from_slice(&back.of_states);
        for (slope, sums) in slopes[*in_states..].iter().zip(of_constants) {
            input_adjoint[slope.variable] += sums.iter().sum::<f64>();
        }
    }
}
