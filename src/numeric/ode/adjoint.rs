//! Carries a derivative back through recorded steps (Sandu, 2006).

use super::lu::Lu;
use super::record::Step;
use super::tableau::{EXPLICIT, IMPLICIT, STAGES, Tableau};

/// A derivative of one rate in one variable, which is a state or a constant.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slope {
    pub(crate) rate: usize,
    pub(crate) variable: usize,
}

/// A number for each stage of a step.
pub(crate) type Stages = [f64; STAGES];

pub(crate) struct Adjoint<'a> {
    /// The entries of the Jacobian that are not always 0.
    slopes: &'a [Slope],
    /// The derivative in each state at the current time.
    pub(crate) of_states: Vec<f64>,
    /// For each state, the derivative in its rate at each stage of the latest step. A constant's
    /// derivative is the sum of these times the rates' slopes in it.
    pub(crate) of_rates: Vec<Stages>,
    /// Working memory, with a number for each state.
    work: Vec<f64>,
    transposed: Vec<f64>,
    lu: Lu,
}

impl<'a> Adjoint<'a> {
    pub(crate) fn new(states: usize, slopes: &'a [Slope]) -> Self {
        Self {
            slopes,
            of_states: vec![0.0; states],
            of_rates: vec![[0.0; STAGES]; states],
            work: vec![0.0; states],
            transposed: Vec::new(),
            lu: Lu::new(states),
        }
    }

    /// Adds derivatives in the states at the current time.
    pub(crate) fn add(&mut self, states: &[f64]) {
        self.of_states.iter_mut().zip(states).for_each(|(sum, more)| *sum += more);
    }

    /// Goes from the end of `step` to its start. `values` has each of the slopes at its stages.
    pub(crate) fn step_back(&mut self, step: Step<'_>, values: &[Stages]) {
        if step.is_implicit {
            self.through(&IMPLICIT, step.size, values);
        } else {
            self.through(&EXPLICIT, step.size, values);
        }
    }

    #[inline(always)]
    fn through(&mut self, tableau: &Tableau, h: f64, values: &[Stages]) {
        for (of_rates, of_end) in self.of_rates.iter_mut().zip(&self.of_states) {
            for (of_rate, b) in of_rates.iter_mut().zip(&tableau.b) {
                *of_rate = h * b * of_end;
            }
        }
        for stage in (0..STAGES).rev() {
            if tableau.diagonal != 0.0 && stage > 0 {
                self.through_own_rates(stage, h * tableau.diagonal, values);
            }
            for (slope, value) in self.slopes.iter().zip(values) {
                self.work[slope.variable] += self.of_rates[slope.rate][stage] * value[stage];
            }
            let states = self.work.iter_mut().zip(&mut self.of_states).zip(&mut self.of_rates);
            for ((of_point, of_state), of_rates) in states {
                let of_point = std::mem::take(of_point);
                *of_state += of_point;
                for (of_rate, a) in of_rates.iter_mut().zip(&tableau.a[stage]).take(stage) {
                    *of_rate += h * a * of_point;
                }
            }
        }
    }

    /// An implicit stage's rates move its point, and so themselves.
    fn through_own_rates(&mut self, stage: usize, own: f64, values: &[Stages]) {
        let n = self.work.len();
        self.transposed.clear();
        self.transposed.resize(n * n, 0.0);
        for (slope, value) in self.slopes.iter().zip(values) {
            self.transposed[slope.variable * n + slope.rate] = value[stage];
        }
        self.lu.factor(&self.transposed, own);
        self.work.iter_mut().zip(&self.of_rates).for_each(|(work, own)| *work = own[stage]);
        self.lu.solve(&mut self.work);
        for (work, own) in self.work.iter_mut().zip(&mut self.of_rates) {
            own[stage] = std::mem::take(work);
        }
    }
}
