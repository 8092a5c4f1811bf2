//! What an optimiser sees: a log density in unconstrained coordinates.

use crate::engine::{Constrained, Transform, Weights};
use crate::numeric::{Partition, Precision};

/// Called before each evaluation. If it returns false, every
/// evaluation from then on fails, which ends the search.
pub(crate) type Monitor<'a> = &'a (dyn Fn() -> bool + Sync);

pub(crate) trait Objective {
    fn transform(&self) -> &Transform;

    /// Roughly the operations in one Newton step.
    fn work(&self) -> usize;

    fn weigh(&mut self, weights: Weights);

    /// The log density, or minus infinity where it is not finite.
    fn value(&mut self, position: &[f64]) -> f64;

    /// Whether a search may start at `position`.
    fn is_feasible(&mut self, position: &[f64]) -> bool {
        self.value(position).is_finite()
    }

    /// The log density with its derivatives, if they are all finite. The curvature may be an
    /// estimate, which draws on the points since the last [`restart`](Self::restart).
    fn point(&mut self, position: Vec<f64>) -> Option<Point>;

    /// `point` with its exact curvature.
    fn refine(&mut self, point: Point) -> Option<Point> {
        Some(point)
    }

    fn restart(&mut self) {}

    /// `start` moved toward the data, if there is a way to do that for less than a step costs.
    fn first_guess(&mut self, start: Vec<f64>) -> Vec<f64> {
        start
    }

    /// `start` with the spreads about as wide as its other coordinates call for.
    fn fit_spreads(&mut self, start: Vec<f64>) -> Vec<f64> {
        start
    }

    /// The parameters at `position`, with the slope of each one's transform.
    fn constrained(&self, position: &[f64]) -> Constrained {
        self.transform().at(position)
    }
}

#[derive(Clone)]
pub(crate) struct Point {
    pub(crate) position: Vec<f64>,
    pub(crate) value: f64,
    pub(crate) gradient: Vec<f64>,
    /// Minus the Hessian.
    pub(crate) curvature: Precision,
    /// Whether the curvature is the Hessian's, and not an estimate.
    pub(crate) exact: bool,
}

impl Point {
    /// A point of a log density that is 0 everywhere.
    pub(super) fn level(position: Vec<f64>, curvature: Precision) -> Self {
        Self { gradient: vec![0.0; position.len()], position, value: 0.0, curvature, exact: true }
    }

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

    pub(crate) fn is_finite(&self) -> bool {
        let numbers = self.gradient.iter().chain(&self.curvature.values);
        numbers.fold(self.value.is_finite(), |all, x| all & x.is_finite())
    }

    /// Cuts the coordinates that are not `free` out of the problem.
    pub(crate) fn restricted(mut self, free: Option<&[bool]>) -> Self {
        let Some(free) = free else { return self };
        for (slope, _) in self.gradient.iter_mut().zip(free).filter(|(_, free)| !**free) {
            *slope = 0.0;
        }
        self.curvature.restrict(free);
        self
    }

    /// This point, whose derivatives are in the parameters, with them in the coordinates instead.
    pub(super) fn pulled_back(
        mut self,
        transform: &Transform,
        at: &Constrained,
        jacobian: bool,
    ) -> Self {
        transform.pull_back_gradient(at, &mut self.gradient, jacobian);
        transform.pull_back_curvature(at, &self.gradient, &mut self.curvature, jacobian);
        self
    }

    /// The derivatives in the outer rows of `partition` alone, as a point at `position`.
    pub(super) fn outer_part(&self, partition: &Partition, position: Vec<f64>) -> Self {
        let gradient = partition.outer_part(&self.gradient);
        let curvature = partition.outer_block(&self.curvature);
        Self { position, value: self.value, gradient, curvature, exact: self.exact }
    }
}
