//! The joint posterior as an objective.

use super::modes::Mode;
use super::newton::{Stop, improve};
use super::objective::{Monitor, Objective, Point};
use crate::engine::{Constrained, Evaluator, Order, Posterior, Program, Transform, Weights};
use crate::numeric::Precision;

/// The programs that a search needs.
#[derive(Clone)]
pub(crate) struct Programs {
    pub(crate) value: Program,
    pub(crate) hessian: Program,
}

impl Programs {
    pub(crate) fn new(posterior: &mut Posterior<'_, '_>) -> Self {
        Self { value: posterior.compile(Order::Value), hessian: posterior.compile(Order::Hessian) }
    }
}

pub(crate) struct JointDensity<'p> {
    transform: &'p Transform,
    /// Whether this is the density of the coordinates, as samplers need, or of the parameters.
    jacobian: bool,
    spreads: &'p [bool],
    monitor: Monitor<'p>,
    value: Evaluator<'p>,
    hessian: Evaluator<'p>,
    constrained: Constrained,
}

impl<'p> JointDensity<'p> {
    pub(crate) fn new(programs: &'p Programs, transform: &'p Transform, jacobian: bool) -> Self {
        Self {
            transform,
            jacobian,
            spreads: &[],
            monitor: &|| true,
            value: programs.value.evaluator(),
            hessian: programs.hessian.evaluator(),
            constrained: transform.constrained(),
        }
    }

    pub(crate) fn monitored(self, monitor: Monitor<'p>) -> Self {
        Self { monitor, ..self }
    }

    /// Lets a search fit these `spreads` by themselves.
    pub(super) fn with_spreads(self, spreads: &'p [bool]) -> Self {
        Self { spreads, ..self }
    }

    /// Minus the Hessian in the parameters themselves, at a `mode` of this density with no Jacobian.
    pub(crate) fn precision_at(&mut self, mode: &Mode) -> Precision {
        let constrained = self.constrained(&mode.position);
        if !self.transform.bounded.is_empty() && mode.position != mode.point.position {
            return derivatives(&mut self.hessian, &constrained.params).2;
        }
        let mut precision = mode.point.curvature.clone();
        self.transform.push_forward_curvature(&constrained, &mode.point.gradient, &mut precision);
        precision
    }

    /// The point of the terms with these `weights`, with or without the `jacobian`.
    pub(super) fn part(
        &mut self,
        weights: Weights,
        position: Vec<f64>,
        jacobian: bool,
    ) -> Option<Point> {
        let usual_weights = std::mem::replace(&mut self.hessian.weights, weights);
        let has_jacobian = std::mem::replace(&mut self.jacobian, jacobian);
        let point = self.point(position);
        self.hessian.weights = usual_weights;
        self.jacobian = has_jacobian;
        point
    }

    /// Constrains `position`, and returns what that adds to the log density if it is allowed.
    fn enter(&mut self, position: &[f64]) -> Option<f64> {
        let ln_jacobian = self.transform.constrain(position, &mut self.constrained);
        let allowed = ln_jacobian.is_finite() && (self.monitor)();
        allowed.then_some(if self.jacobian { ln_jacobian } else { 0.0 })
    }
}

impl Objective for JointDensity<'_> {
    fn transform(&self) -> &Transform {
        self.transform
    }

    fn work(&self) -> usize {
        self.hessian.program.newton_work()
    }

    fn weigh(&mut self, weights: Weights) {
        self.value.weights = weights;
        self.hessian.weights = weights;
    }

    fn value(&mut self, position: &[f64]) -> f64 {
        let Some(extra) = self.enter(position) else { return f64::NEG_INFINITY };
        let value = extra + self.value.at(&self.constrained.params)[0];
        if value.is_finite() { value } else { f64::NEG_INFINITY }
    }

    fn point(&mut self, position: Vec<f64>) -> Option<Point> {
        let extra = self.enter(&position)?;
        let (value, gradient, curvature) = derivatives(&mut self.hessian, &self.constrained.params);
        let natural = Point { position, value: value + extra, gradient, curvature, exact: true };
        let point = natural.pulled_back(self.transform, &self.constrained, self.jacobian);
        point.is_finite().then_some(point)
    }

    fn fit_spreads(&mut self, start: Vec<f64>) -> Vec<f64> {
        let spreads = self.spreads;
        improve(self, start, Stop::roughly(spreads))
    }
}

fn derivatives(hessian: &mut Evaluator<'_>, params: &[f64]) -> (f64, Vec<f64>, Precision) {
    let pattern = hessian.program.pattern.clone().expect("a Hessian program has a pattern");
    let (first, values) = hessian.at(params).split_at(1 + params.len());
    (first[0], first[1..].to_vec(), Precision { pattern, values: values.to_vec() })
}
