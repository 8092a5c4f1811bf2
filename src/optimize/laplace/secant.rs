//! An estimate of a function's curvature from its gradients, by symmetric rank-one updates (Nocedal
//! and Wright, 2006, section 6.2). Unlike BFGS, they suit a curvature that is not positive.

use std::sync::Arc;

use crate::numeric::{Pattern, Precision, dot};

pub(super) struct Secant {
    /// Minus the Hessian.
    pub(super) curvature: Precision,
    /// The last position, and the gradient there.
    last: Option<(Vec<f64>, Vec<f64>)>,
}

impl Secant {
    pub(super) fn new(len: usize) -> Self {
        Self { curvature: Precision::zeros(Arc::new(Pattern::dense(len))), last: None }
    }

    pub(super) fn last_position(&self) -> Option<&[f64]> {
        self.last.as_ref().map(|(position, _)| &position[..])
    }

    /// Forgets the gradients so far, and starts from this `diagonal`.
    pub(super) fn start_from(&mut self, diagonal: &[f64]) {
        self.last = None;
        self.curvature.for_each_mut(|i, j, value| *value = if i == j { diagonal[i] } else { 0.0 });
    }

    /// `scales` are curvatures that the coordinates are measured by.
    pub(super) fn update(&mut self, position: &[f64], gradient: &[f64], scales: &[f64]) {
        /// The least cosine between a step and its error. Nearer a right angle the update blows up.
        const LEAST_COSINE: f64 = 1e-2;
        /// The shortest step, in sds, whose change of gradient is more than rounding.
        const SHORTEST: f64 = 1e-6;
        let Some((from, before)) = self.last.replace((position.to_vec(), gradient.to_vec())) else {
            return;
        };
        let step: Vec<f64> = position.iter().zip(from).map(|(to, from)| to - from).collect();
        let mut error = self.curvature.times(&step);
        for ((error, old), new) in error.iter_mut().zip(before).zip(gradient) {
            *error = old - new - *error;
        }
        let length = step.iter().zip(scales).map(|(x, scale)| x * scale * x).sum::<f64>().sqrt();
        let size = error.iter().zip(scales).map(|(x, scale)| x / scale * x).sum::<f64>().sqrt();
        let along = dot(&error, &step);
        if length > SHORTEST && along.abs() > LEAST_COSINE * length * size {
            self.curvature.for_each_mut(|i, j, value| *value += error[i] * error[j] / along);
        }
    }
}
