//! Carries a derivative back through recorded steps (Sandu, 2006).

use super::lu::Lu;
use super::record::Step;
use super::tableau::{EXPLICIT, IMPLICIT, STAGES};

/// A derivative of one rate that is not always 0. The variables are the states, and then whatever
/// else the rates depend on.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slope {
    pub(crate) rate: usize,
    pub(crate) variable: usize,
}

pub(crate) struct Adjoint<'a> {
    slopes: &'a [Slope],
    /// The derivative in each variable, where the states are those at the current time.
    variables: &'a mut [f64],
    /// For each state, the derivative in its rate at each stage.
    of_rates: Vec<[f64; STAGES]>,
    /// The derivatives in the rates and in the states of one stage.
    weights: Vec<f64>,
    of_point: Vec<f64>,
    transposed: Vec<f64>,
    lu: Lu,
}

impl<'a> Adjoint<'a> {
    pub(crate) fn new(states: usize, slopes: &'a [Slope], variables: &'a mut [f64]) -> Self {
        Self {
            slopes,
            variables,
            of_rates: vec![[0.0; STAGES]; states],
            weights: vec![0.0; states],
            of_point: vec![0.0; states],
            transposed: Vec::new(),
            lu: Lu::new(states),
        }
    }

    /// Adds derivatives in the states at the current time.
    pub(crate) fn add(&mut self, states: &[f64]) {
        self.variables.iter_mut().zip(states).for_each(|(sum, more)| *sum += more);
    }

    /// Goes from the end of `step` to its start. `values[stride * m + i]` is slope `m` at stage `i`.
    pub(crate) fn step_back(&mut self, step: Step<'_>, values: &[f64], stride: usize) {
        let n = self.weights.len();
        let tableau = if step.is_implicit { &IMPLICIT } else { &EXPLICIT };
        for (of_rates, of_end) in self.of_rates.iter_mut().zip(&*self.variables) {
            *of_rates = tableau.b.map(|b| step.size * b * of_end);
        }
        for stage in (0..STAGES).rev() {
            let slopes = self.slopes.iter().enumerate();
            let slopes = slopes.map(|(m, slope)| (slope, values[stride * m + stage]));
            self.weights.iter_mut().zip(&self.of_rates).for_each(|(to, own)| *to = own[stage]);
            if step.is_implicit && stage > 0 {
                self.transposed.clear();
                self.transposed.resize(n * n, 0.0);
                for (slope, value) in slopes.clone().filter(|(slope, _)| slope.variable < n) {
                    self.transposed[slope.variable * n + slope.rate] = value;
                }
                self.lu.factor(&self.transposed, step.size * tableau.diagonal);
                self.lu.solve(&mut self.weights);
            }
            self.of_point.fill(0.0);
            // An infinite slope, as of a root at 0, is of a state that nothing has moved yet.
            for (slope, value) in slopes.filter(|(_, value)| value.is_finite()) {
                let share = self.weights[slope.rate] * value;
                self.variables[slope.variable] += share;
                if let Some(of_state) = self.of_point.get_mut(slope.variable) {
                    *of_state += share;
                }
            }
            for (of_rates, of_state) in self.of_rates.iter_mut().zip(&self.of_point) {
                for (of_rate, a) in of_rates.iter_mut().zip(tableau.a[stage]) {
                    *of_rate += step.size * a * of_state;
                }
            }
        }
    }
}
