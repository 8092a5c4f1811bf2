//! States that each take, on every row, a value that was worked out on an earlier one.

use super::form::coefficients;
use super::inputs::Place;
use super::linear::{Linear, LinearState};
use super::routine::Routine;
use super::step::{Step, position, variable};
use super::steps::Steps;
use crate::graph::{Array, Graph, Operation, Sym, Values, push};

pub(crate) struct State<'g> {
    /// The input that stands for it.
    pub(crate) node: Sym<'g>,
    /// What a row hands on, in terms of its own states.
    pub(crate) next: Sym<'g>,
    /// It is 0 in a row that has no earlier one.
    pub(crate) steps: Steps,
}

impl Graph {
    /// The values of each of the `states` on the rows of `columns`.
    pub(crate) fn recursion<'g>(
        &'g self,
        states: Vec<State<'g>>,
        columns: &[Values],
    ) -> Vec<Array<'g>> {
        let rows = states[0].steps.rows();
        let nodes: Vec<Sym<'g>> = states.iter().map(|state| state.node).collect();
        let next: Vec<Sym<'g>> = states.iter().map(|state| state.next).collect();
        let steps = states.into_iter().map(|state| state.steps).collect();
        let all = match coefficients(&next, &nodes) {
            Some(forms) => self.linear(&forms, steps, columns),
            None => self.looped(Step::new(&next, &nodes), steps, columns),
        };
        (0..nodes.len()).map(|k| all.slice(k * rows..(k + 1) * rows)).collect()
    }

    fn linear<'g>(
        &'g self,
        forms: &[Vec<Sym<'g>>],
        steps: Vec<Steps>,
        columns: &[Values],
    ) -> Array<'g> {
        let rows = steps[0].rows();
        let mut nodes = Vec::new();
        let mut positions = Vec::new();
        for form in forms {
            let constant = push(&mut nodes, form[forms.len()]);
            let used = (0..forms.len()).filter(|&other| !form[other].is(0.0));
            let terms: Vec<_> = used.map(|other| (other, push(&mut nodes, form[other]))).collect();
            positions.push((constant, terms));
        }
        let (inputs, places) = self.inputs(&nodes, rows, columns);
        let states =
            positions.into_iter().zip(steps).map(|((constant, terms), steps)| LinearState {
                runs: steps.runs(),
                steps,
                constant: places[constant],
                terms: terms.into_iter().map(|(other, at)| (other, places[at])).collect(),
            });
        self.operate(Linear::new(states.collect()), &inputs)
    }

    fn looped<'g>(&'g self, step: Step<'g>, steps: Vec<Steps>, columns: &[Values]) -> Array<'g> {
        let any = step.results[0];
        let rows = steps[0].rows();
        let (inputs, places) = self.inputs(&step.outside, rows, columns);
        let variables = steps.len() + places.len();
        let weighted =
            step.results.iter().zip(variables..).map(|(&next, k)| variable(any, k) * next);
        let mut slopes = vec![self.constant(0.0); variables];
        for (leaf, slope) in self.sum(weighted).gradient() {
            if let Some(k) = position(leaf).filter(|&k| k < variables) {
                slopes[k] = slope;
            }
        }
        let forward = Routine::new(variables, &step.results);
        let reverse = Routine::new(variables + steps.len(), &slopes);
        self.operate(Looped { steps, rows, places, forward, reverse }, &inputs)
    }
}

/// One step's routine, run for each row. The output has each state's rows in turn.
#[derive(Debug)]
struct Looped {
    steps: Vec<Steps>,
    rows: usize,
    places: Vec<Place>,
    /// Gives what a row hands on, from its states and inputs.
    forward: Routine,
    /// Gives the derivatives in those, from them and the derivatives in what it hands on.
    reverse: Routine,
}

impl Looped {
    #[inline(always)]
    fn load(&self, row: usize, input: &[f64], output: &[f64], variables: &mut [f64]) {
        let (states, others) = variables.split_at_mut(self.steps.len());
        states.iter_mut().enumerate().for_each(|(k, to)| *to = output[k * self.rows + row]);
        others.iter_mut().zip(&self.places).for_each(|(to, place)| *to = input[place.at(row)]);
    }
}

impl Operation for Looped {
    fn len(&self) -> usize {
        self.steps.len() * self.rows
    }

    fn work(&self) -> usize {
        16 * self.rows * (self.forward.operations() + self.places.len())
    }

    fn forward(&self, input: &[f64], output: &mut [f64], handed: &mut Vec<f64>) {
        let n = self.steps.len();
        let mut call = self.forward.start();
        handed.resize(n * self.rows, 0.0);
        for row in 0..self.rows {
            for (k, steps) in self.steps.iter().enumerate() {
                output[k * self.rows + row] =
                    steps.from(row).map_or(0.0, |from| handed[from * n + k]);
            }
            self.load(row, input, output, call.values().0);
            call.run();
            handed[row * n..].iter_mut().zip(call.values().1).for_each(|(to, &next)| *to = next);
        }
    }

    fn reverse(
        &self,
        input: &[f64],
        output: &[f64],
        of_handed: &mut Vec<f64>,
        adjoint: &[f64],
        input_adjoint: &mut [f64],
    ) {
        let n = self.steps.len();
        let mut call = self.reverse.start();
        of_handed.fill(0.0);
        for row in (0..self.rows).rev() {
            let (variables, weights) = call.values().0.split_at_mut(n + self.places.len());
            self.load(row, input, output, variables);
            weights.iter_mut().zip(&of_handed[row * n..]).for_each(|(to, &own)| *to = own);
            call.run();
            let slopes = call.values().1;
            for (k, steps) in self.steps.iter().enumerate() {
                if let Some(from) = steps.from(row) {
                    of_handed[from * n + k] += adjoint[k * self.rows + row] + slopes[k];
                }
            }
            for (k, place) in self.places.iter().enumerate() {
                input_adjoint[place.at(row)] += slopes[n + k];
            }
        }
    }
}
