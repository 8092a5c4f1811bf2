//! The change of variables, and its reverse rule.

use std::sync::Arc;

use crate::engine::Level;
use crate::graph::ArrayState;
use crate::numeric::{Circuit, Factor};

/// Vectors are in the order of elimination.
pub(in crate::infer::mcmc) struct NonCentring {
    pub(super) level: Arc<Level>,
    /// From the level's slots and `z` to `y - y0`.
    pub(super) circuit: Circuit,
    /// The parameter at each position.
    pub(super) params: Vec<usize>,
    /// `y0`.
    pub(super) expansion: Vec<f64>,
    /// What the level's plan is given, but for the hyperparameters.
    pub(super) given: Vec<f64>,
    /// Where `L` is rough even at the point of expansion, this is the factor `F` of the true
    /// precision there, and `z` is `L' F'^-1` times the sampler's coordinates. The circuit has the `L'`.
    pub(super) correction: Option<Factor>,
    /// Whether `L` ties together all that the model does, so that its determinant is Laplace's.
    pub(in crate::infer::mcmc) is_complete: bool,
}

/// The map with one chain's working memory.
pub(in crate::infer::mcmc) struct NonCentred<'a> {
    map: &'a NonCentring,
    arrays: ArrayState<'a>,
    given: Vec<f64>,
    memory: Vec<f64>,
}

impl NonCentring {
    pub(in crate::infer::mcmc) fn state(&self) -> NonCentred<'_> {
        NonCentred {
            map: self,
            arrays: self.level.plan.state(),
            given: self.given.clone(),
            memory: self.circuit.memory(),
        }
    }
}

impl NonCentred<'_> {
    /// The parameters that it moves.
    pub(in crate::infer::mcmc) fn params(&self) -> &[usize] {
        &self.map.params
    }

    pub(in crate::infer::mcmc) fn len(&self) -> usize {
        self.map.params.len()
    }

    /// Sets the latent parameters' coordinates in `position`, from the sampler's `x` and the
    /// hyperparameters among `params`. It returns the log Jacobian, up to a constant.
    pub(in crate::infer::mcmc) fn forward(
        &mut self,
        params: &[f64],
        x: &[f64],
        position: &mut [f64],
    ) -> f64 {
        let NonCentring { level, circuit, correction, .. } = self.map;
        self.given[..params.len()].copy_from_slice(params);
        let slots = self.arrays.forward(&self.given);
        let (inputs, noise) = circuit.inputs(&mut self.memory).split_at_mut(level.slots.len());
        inputs.iter_mut().zip(&level.slots).for_each(|(input, &slot)| *input = slots[slot]);
        noise.copy_from_slice(x);
        if let Some(factor) = correction {
            factor.unwhiten(noise);
        }
        let ln_jacobian = circuit.forward(&mut self.memory);
        let places = self.map.params.iter().zip(&self.map.expansion);
        for ((&at, y0), deviation) in places.zip(circuit.outputs(&mut self.memory)) {
            position[at] = y0 + deviation;
        }
        ln_jacobian
    }

    /// Given the `gradient` in the position, writes that in `x` and returns what the map and its
    /// Jacobian add to the gradient in the parameters.
    pub(in crate::infer::mcmc) fn reverse(
        &mut self,
        gradient: &[f64],
        of_x: &mut [f64],
    ) -> &mut [f64] {
        let NonCentring { level, circuit, params, correction, .. } = self.map;
        let slopes = circuit.reverse(&mut self.memory, params.iter().map(|&at| gradient[at]));
        let (of_slots, of_noise) = slopes.split_at(level.slots.len());
        of_x.copy_from_slice(of_noise);
        if let Some(factor) = correction {
            factor.whiten_gradient(of_x);
        }
        let adjoints = self.arrays.adjoints();
        adjoints.fill(0.0);
        level.slots.iter().zip(of_slots).for_each(|(&slot, slope)| adjoints[slot] += slope);
        self.arrays.reverse();
        &mut self.arrays.adjoints()[..gradient.len()]
    }
}
