//! Carries a derivative back through recorded steps (Sandu, 2006).

use super::lu::Lu;
use super::record::Step;
use super::tableau::{EXPLICIT, IMPLICIT, STAGES, Stages, Tableau};

pub(crate) struct Adjoint<'a> {
    /// For each state, the rates that it moves, each with the position of that slope.
    moved: &'a [Vec<[usize; 2]>],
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
    pub(crate) fn new(moved: &'a [Vec<[usize; 2]>]) -> Self {
        let states = moved.len();
        Self {
            moved,
            of_states: vec![0.0; states],
            of_rates: vec![[0.0; STAGES]; states],
            work: Vec::new(),
            transposed: Vec::new(),
            lu: Lu::new(states),
        }
    }

    /// Adds derivatives in the states at the current time.
    pub(crate) fn add(&mut self, states: &[f64]) {
        self.of_states.iter_mut().zip(states).for_each(|(sum, more)| *sum += more);
    }

    /// Goes from the end of `step` to its start. `slopes` has each slope at its stages, `stride` apart.
    #[inline(always)]
    pub(crate) fn step_back(&mut self, step: Step<'_>, slopes: &[Stages], stride: usize) {
        if step.is_implicit {
            self.through(&IMPLICIT, step.size, |k| &slopes[k * stride]);
        } else {
            self.through(&EXPLICIT, step.size, |k| &slopes[k * stride]);
        }
    }

    #[inline(always)]
    fn through<'s>(&mut self, tableau: &Tableau, h: f64, slope: impl Fn(usize) -> &'s Stages) {
        for (of_rates, of_end) in self.of_rates.iter_mut().zip(&self.of_states) {
            *of_rates = tableau.b.map(|b| h * b * of_end);
        }
        self.through_stage::<5>(tableau, h, &slope);
        self.through_stage::<4>(tableau, h, &slope);
        self.through_stage::<3>(tableau, h, &slope);
        self.through_stage::<2>(tableau, h, &slope);
        self.through_stage::<1>(tableau, h, &slope);
        self.through_stage::<0>(tableau, h, &slope);
    }

    /// The stage is a constant so that its weights are.
    #[inline(always)]
    fn through_stage<'s, const STAGE: usize>(
        &mut self,
        tableau: &Tableau,
        h: f64,
        slope: &impl Fn(usize) -> &'s Stages,
    ) {
        if tableau.diagonal != 0.0 && STAGE > 0 {
            self.through_own_rates(STAGE, h * tableau.diagonal, slope);
        }
        let weights = tableau.a[STAGE].map(|a| h * a);
        for (state, (moved, of_state)) in self.moved.iter().zip(&mut self.of_states).enumerate() {
            let mut of_point = 0.0;
            for &[rate, k] in moved {
                of_point += self.of_rates[rate][STAGE] * slope(k)[STAGE];
            }
            *of_state += of_point;
            for (of_rate, weight) in self.of_rates[state][..STAGE].iter_mut().zip(weights) {
                *of_rate += weight * of_point;
            }
        }
    }

    /// An implicit stage's rates move its point, and so themselves.
    #[inline(never)]
    fn through_own_rates<'s>(
        &mut self,
        stage: usize,
        own: f64,
        slope: &impl Fn(usize) -> &'s Stages,
    ) {
        let n = self.moved.len();
        self.transposed.clear();
        self.transposed.resize(n * n, 0.0);
        for (row, moved) in self.transposed.chunks_mut(n).zip(self.moved) {
            moved.iter().for_each(|&[rate, k]| row[rate] = slope(k)[stage]);
        }
        self.lu.factor(&self.transposed, own);
        self.work.clear();
        self.work.extend(self.of_rates.iter().map(|own| own[stage]));
        self.lu.solve(&mut self.work);
        self.of_rates.iter_mut().zip(&self.work).for_each(|(own, &work)| own[stage] = work);
    }
}
