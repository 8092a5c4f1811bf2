//! The log density in unconstrained coordinates.

use crate::engine::{Constrained, Evaluator, Order, Posterior, Program, Transform, Weights};
use crate::numeric::Precision;

/// The programs that a search needs.
pub(crate) struct Programs {
    pub(crate) value: Program,
    pub(crate) hessian: Program,
}

impl Programs {
    pub(crate) fn new(posterior: &mut Posterior<'_, '_>) -> Self {
        Self { value: posterior.compile(Order::Value), hessian: posterior.compile(Order::Hessian) }
    }
}

pub(crate) struct Surface<'p> {
    pub(crate) transform: &'p Transform,
    /// Whether this is the density of the coordinates, as samplers need, or of the parameters.
    jacobian: bool,
    value: Evaluator<'p>,
    hessian: Evaluator<'p>,
    constrained: Constrained,
}

#[derive(Clone)]
pub(crate) struct Point {
    pub(crate) position: Vec<f64>,
    pub(crate) value: f64,
    pub(crate) gradient: Vec<f64>,
    /// Minus the Hessian.
    pub(crate) curvature: Precision,
}

impl<'p> Surface<'p> {
    pub(crate) fn new(programs: &'p Programs, transform: &'p Transform, jacobian: bool) -> Self {
        Self {
            transform,
            jacobian,
            value: programs.value.evaluator(),
            hessian: programs.hessian.evaluator(),
            constrained: transform.constrained(),
        }
    }

    /// Roughly the operations in one Newton step.
    pub(crate) fn work(&self) -> usize {
        let pattern = self.hessian.program.pattern.as_ref();
        self.hessian.program.work()
            + pattern.map_or(0, |pattern| 16 * pattern.slots() + pattern.factor_work() / 2)
    }

    pub(crate) fn weigh(&mut self, weights: Weights) {
        (self.value.weights, self.hessian.weights) = (weights, weights);
    }

    pub(crate) fn constrained(&mut self, position: &[f64]) -> &Constrained {
        self.transform.constrain(position, &mut self.constrained);
        &self.constrained
    }

    /// Moves the constrained, and returns what the move adds to the log density if it is allowed.
    fn enter(&mut self, position: &[f64]) -> Option<f64> {
        let ln_jacobian = self.transform.constrain(position, &mut self.constrained);
        ln_jacobian.is_finite().then_some(if self.jacobian { ln_jacobian } else { 0.0 })
    }

    /// The log density, or minus infinity where it is not finite.
    pub(crate) fn value(&mut self, position: &[f64]) -> f64 {
        let value =
            self.enter(position).map(|extra| extra + self.value.at(&self.constrained.params)[0]);
        value.filter(|value| value.is_finite()).unwrap_or(f64::NEG_INFINITY)
    }

    /// The log density with its derivatives, if they are all finite.
    pub(crate) fn point(&mut self, position: Vec<f64>) -> Option<Point> {
        let extra = self.enter(&position)?;
        let (value, mut gradient, mut curvature) =
            derivatives(&mut self.hessian, &self.constrained.params);
        self.transform.pull_back_gradient(&self.constrained, &mut gradient, self.jacobian);
        self.transform.pull_back_curvature(
            &self.constrained,
            &gradient,
            &mut curvature,
            self.jacobian,
        );
        let finite = gradient
            .iter()
            .chain(&curvature.values)
            .fold(value.is_finite(), |all, x| all & x.is_finite());
        finite.then_some(Point { position, value: value + extra, gradient, curvature })
    }

    /// Minus the Hessian in the parameters themselves.
    pub(crate) fn precision(&mut self, params: &[f64]) -> Precision {
        derivatives(&mut self.hessian, params).2
    }
}

fn derivatives(hessian: &mut Evaluator<'_>, params: &[f64]) -> (f64, Vec<f64>, Precision) {
    let pattern = hessian.program.pattern.clone().expect("a Hessian program has a pattern");
    let (first, values) = hessian.at(params).split_at(1 + params.len());
    (first[0], first[1..].to_vec(), Precision { pattern, values: values.to_vec() })
}

impl Point {
    /// For each coordinate, a positive curvature to measure its steps by.
    pub(crate) fn scales(&self) -> Vec<f64> {
        let scale = |(at, slope): (usize, &f64)| {
            [self.curvature.get(at, at).abs(), slope * slope].into_iter().find(|x| x.is_normal())
        };
        self.gradient.iter().enumerate().map(|each| scale(each).unwrap_or(1.0)).collect()
    }

    /// The position after `times` a `step`.
    pub(crate) fn moved(&self, step: &[f64], times: f64) -> Vec<f64> {
        self.position.iter().zip(step).map(|(x, step)| x + times * step).collect()
    }

    /// Cuts the coordinates that are not `free` out of the problem.
    pub(crate) fn hold(mut self, free: Option<&[bool]>) -> Self {
        if let Some(free) = free {
            self.gradient
                .iter_mut()
                .zip(free)
                .filter(|(_, free)| !**free)
                .for_each(|(slope, _)| *slope = 0.0);
            self.curvature.for_each_mut(|i, j, value| {
                if !(free[i] && free[j]) {
                    *value = f64::from(i == j);
                }
            });
        }
        self
    }
}
