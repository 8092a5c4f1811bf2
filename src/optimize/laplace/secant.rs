//! An estimate of a function's curvature from its gradients, by symmetric rank-one updates (Nocedal
//! and Wright, 2006, section 6.2). Unlike BFGS, they suit a curvature that is not positive.

use std::sync::Arc;

use crate::numeric::{Pattern, Precision};
use crate::optimize::objective::dot;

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

    pub(super) fn is_new(&self) -> bool {
        self.last.is_none()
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
        let mut error: Vec<f64> = before.iter().zip(gradient).map(|(old, new)| old - new).collect();
        for (i, error) in error.iter_mut().enumerate() {
            *error -=
                step.iter().enumerate().map(|(j, x)| self.curvature.get(i, j) * x).sum::<f64>();
        }
        let length = step.iter().zip(scales).map(|(x, scale)| x * scale * x).sum::<f64>().sqrt();
        let size = error.iter().zip(scales).map(|(x, scale)| x / scale * x).sum::<f64>().sqrt();
        let along = dot(&error, &step);
        if length > SHORTEST && along.abs() > LEAST_COSINE * length * size {
            self.curvature.for_each_mut(|i, j, value| *value += error[i] * error[j] / along);
        }
    }
}
