//! A hidden Markov chain, summed out by the forward algorithm (Rabiner, 1989).
//!
//! With `f` the chances of the states given the rows so far, the next row has the chances
//! `p = f T`, the density `c = sum of p e` under its emissions `e`, and then `f = p e / c`.

use super::inputs::Place;
use super::steps::Steps;
use crate::graph::{Array, Graph, Operation, Sym, Values};

pub(crate) struct Chain<'g> {
    /// The chance of each state in a first row, and then after each state in turn.
    pub(crate) chances: Vec<Sym<'g>>,
    /// The log density of a row's outcomes in each state.
    pub(crate) emissions: Vec<Sym<'g>>,
    pub(crate) steps: Steps,
}

impl<'g> Chain<'g> {
    /// The log density of all the rows of `columns`, and the array of each state's emissions. The
    /// derivative of the first in an emission is the chance of that state in that row, given them all.
    pub(crate) fn summed(
        self,
        graph: &'g Graph,
        columns: &[Values],
    ) -> (Array<'g>, Vec<Array<'g>>) {
        let rows = self.steps.rows();
        let emissions = graph.map(&self.emissions, rows, columns);
        let (mut inputs, chances) = graph.inputs(&self.chances, rows, columns);
        let first_emission = inputs.iter().map(|input| input.slots().len()).sum();
        inputs.extend(&emissions);
        let forward =
            Forward { states: emissions.len(), steps: self.steps, chances, first_emission };
        (graph.operate(forward, &inputs), emissions)
    }
}

#[derive(Debug)]
struct Forward {
    states: usize,
    steps: Steps,
    chances: Vec<Place>,
    first_emission: usize,
}

impl Forward {
    #[inline(always)]
    fn emission(&self, state: usize, row: usize) -> usize {
        self.first_emission + state * self.steps.rows() + row
    }

    /// The chances of each state after each of those of the row before, or in a first row.
    fn transitions(&self) -> (&[Place], std::slice::Chunks<'_, Place>) {
        let (first, later) = self.chances.split_at(self.states);
        (first, later.chunks(self.states))
    }
}

impl Operation for Forward {
    fn len(&self) -> usize {
        1
    }

    fn work(&self) -> usize {
        16 * self.steps.rows() * self.states * (self.states + 8)
    }

    /// Keeps `f` and `e / c` for each row, with room for the derivative in `f`.
    fn forward(&self, input: &[f64], output: &mut [f64], kept: &mut Vec<f64>) {
        /// A product of densities is logged once it is this small, well before it can underflow.
        const SMALL: f64 = 1e-100;
        let n = self.states;
        let rows = self.steps.rows();
        kept.resize(3 * n * rows, 0.0);
        let (filtered, ratios) = kept.split_at_mut(n * rows);
        let mut total = 0.0;
        let mut product = 1.0;
        for (row, ratios) in ratios.chunks_mut(n).enumerate().take(rows) {
            let (earlier, own) = filtered.split_at_mut(row * n);
            let own = &mut own[..n];
            let (first, later) = self.transitions();
            match self.steps.from(row) {
                None => own.iter_mut().zip(first).for_each(|(p, place)| *p = input[place.at(row)]),
                Some(from) => {
                    own.fill(0.0);
                    for (f, places) in earlier[from * n..].iter().zip(later) {
                        own.iter_mut()
                            .zip(places)
                            .for_each(|(p, place)| *p += f * input[place.at(row)]);
                    }
                }
            }
            // Scaled by the best of the states that can be reached, the density cannot underflow.
            let emission = |state: usize| input[self.emission(state, row)];
            let reached = (0..n).filter(|&state| own[state] > 0.0);
            let best = reached.map(emission).fold(f64::NEG_INFINITY, f64::max);
            let mut density = 0.0;
            for (state, (ratio, p)) in ratios.iter_mut().zip(&*own).enumerate() {
                let gap = emission(state) - best;
                *ratio = if gap >= 0.0 { 1.0 } else { gap.exp() };
                density += p * *ratio;
            }
            let scale = density.recip();
            for (ratio, f) in ratios.iter_mut().zip(own) {
                *ratio *= scale;
                *f *= *ratio;
            }
            total += best;
            if density < SMALL || product < SMALL {
                total += density.ln() + f64::ln(product);
                product = 1.0;
            } else {
                product *= density;
            }
        }
        output[0] = total + product.ln();
    }

    fn reverse(
        &self,
        input: &[f64],
        _: &[f64],
        kept: &mut Vec<f64>,
        adjoint: &[f64],
        input_adjoint: &mut [f64],
    ) {
        let n = self.states;
        let rows = self.steps.rows();
        let (filtered, rest) = kept.split_at_mut(n * rows);
        // The derivatives in `f` are Rabiner's scaled backward variables.
        let (ratios, backward) = rest.split_at_mut(n * rows);
        backward.fill(adjoint[0]);
        for row in (0..rows).rev() {
            let (earlier, own) = backward.split_at_mut(row * n);
            let of_chances = &mut own[..n];
            for (state, of_chance) in of_chances.iter_mut().enumerate() {
                input_adjoint[self.emission(state, row)] = *of_chance * filtered[row * n + state];
                *of_chance *= ratios[row * n + state];
            }
            let (first, later) = self.transitions();
            let Some(from) = self.steps.from(row) else {
                first
                    .iter()
                    .zip(of_chances)
                    .for_each(|(place, of)| input_adjoint[place.at(row)] += *of);
                continue;
            };
            for (state, places) in later.enumerate() {
                let mut sum = 0.0;
                for (place, of_chance) in places.iter().zip(&*of_chances) {
                    input_adjoint[place.at(row)] += filtered[from * n + state] * of_chance;
                    sum += input[place.at(row)] * of_chance;
                }
                earlier[from * n + state] = sum;
            }
        }
    }
}
