//! Runs a circuit forward and in reverse.

use std::ops::Range;

use super::pass::{PADDING, Pass};
use crate::numeric::aligned;

/// Its memory is the caller's: a value for each place, and then an adjoint for each.
pub(crate) struct Circuit {
    pub(super) inputs: usize,
    pub(super) constants: Vec<f64>,
    pub(super) forward: Pass,
    pub(super) reverse: Pass,
    /// The places of the inverse square roots.
    pub(super) roots: Vec<u32>,
    /// The place of each, and what its value is multiplied by.
    pub(super) outputs: Vec<(u32, f64)>,
}

impl Circuit {
    pub(crate) fn memory(&self) -> Vec<f64> {
        let mut memory = vec![0.0; 2 * self.constants.len() + PADDING];
        aligned(&mut memory)[..self.constants.len()].copy_from_slice(&self.constants);
        memory
    }

    pub(crate) fn inputs<'m>(&self, memory: &'m mut [f64]) -> &'m mut [f64] {
        &mut aligned(memory)[1..=self.inputs]
    }

    /// Works out every place from the inputs, and returns the sum of the logs of the inverse square
    /// roots, up to a constant. That is not finite unless each was of a positive number.
    pub(crate) fn forward(&self, memory: &mut [f64]) -> f64 {
        /// A product in this range can take one more factor that is at all plausible.
        const SAFE: Range<f64> = 1e-100..1e100;
        let memory = aligned(memory);
        let rest = self.inputs + 1..self.constants.len();
        memory[rest.clone()].copy_from_slice(&self.constants[rest]);
        self.forward.run(memory);
        let mut sum_of_logs = 0.0;
        let mut product = 1.0;
        for &place in &self.roots {
            product *= memory[place as usize];
            if !SAFE.contains(&product) {
                sum_of_logs += std::mem::replace(&mut product, 1.0).ln();
            }
        }
        sum_of_logs + product.ln()
    }

    pub(crate) fn outputs(&self, memory: &mut [f64]) -> impl Iterator<Item = f64> {
        let memory = &*aligned(memory);
        self.outputs.iter().map(|&(place, scale)| scale * memory[place as usize])
    }

    /// The derivative in each input of that sum of logs plus a function of the outputs, whose
    /// derivatives are `slopes`.
    pub(crate) fn reverse<'m>(
        &self,
        memory: &'m mut [f64],
        slopes: impl Iterator<Item = f64>,
    ) -> &'m [f64] {
        let memory = aligned(memory);
        let adjoints = &mut memory[self.constants.len()..];
        adjoints.fill(0.0);
        for (&(place, scale), slope) in self.outputs.iter().zip(slopes) {
            adjoints[place as usize] += scale * slope;
        }
        self.reverse.run(memory);
        &memory[self.constants.len()..][1..=self.inputs]
    }
}
