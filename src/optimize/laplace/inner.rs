//! The mode of the effects, given the top-level parameters.

use std::cell::OnceCell;
use std::rc::Rc;

use super::plan::Plan;
use crate::numeric::math::LN_SQRT_2PI;
use crate::numeric::{Factor, Precision, dot};
use crate::optimize::joint::JointDensity;
use crate::optimize::objective::{Objective, Point};

/// A squared distance to the mode, in sds. The determinant is off by about its root.
const ARRIVED: f64 = 1e-12;

/// The same where rounding keeps it from falling further.
const ARRIVED_ROUGHLY: f64 = 1e-6;

/// Steps for one mode. From a cold start on the side of an exponential, each gains a factor of e.
const MOST_STEPS: usize = 100;

/// Steps for one mode that may fail to gain. Each that fails is cut to a quarter, so these span any
/// length twice over. More are a sign that rounding hides the way, as it does far from the data.
const MOST_SETBACKS: usize = 40;

/// `H` and what follows from it. In a Gaussian model many points share one.
pub(super) struct Curvature {
    block: Precision,
    pub(super) factor: Factor,
    ln_det: f64,
    inverse: OnceCell<Vec<f64>>,
}

impl Curvature {
    /// `H^-1` in the slots of `H`.
    pub(super) fn inverse(&self) -> &[f64] {
        self.inverse.get_or_init(|| self.factor.selected_inverse(&self.block.pattern))
    }
}

pub(super) struct InnerMode {
    /// The joint density there, with the top-level parameters on their own scale.
    pub(super) point: Point,
    pub(super) curvature: Rc<Curvature>,
    /// The Newton step that is left, `H^-1 f_u`.
    pub(super) step: Vec<f64>,
    /// Laplace's approximation to the marginal log density.
    pub(super) marginal: f64,
}

impl InnerMode {
    /// How far the mode of the effects follows a small `change` in the top-level parameters.
    pub(super) fn following(&self, plan: &Plan, change: &[f64]) -> Vec<f64> {
        let mut shift = plan.partition.couple(&self.point.curvature, change);
        self.curvature.factor.solve(&mut shift);
        shift.iter_mut().for_each(|x| *x = -*x);
        shift
    }
}

pub(super) struct Inner<'p> {
    plan: &'p Plan,
    pub(super) joint: JointDensity<'p>,
    /// The last two, and one that is likely to be come back to.
    recent: [Option<Rc<Curvature>>; 2],
    kept: Option<Rc<Curvature>>,
}

impl<'p> Inner<'p> {
    pub(super) fn new(plan: &'p Plan, joint: JointDensity<'p>) -> Self {
        Self { plan, joint, recent: [None, None], kept: None }
    }

    pub(super) fn keep(&mut self, mode: &InnerMode) {
        self.kept = Some(mode.curvature.clone());
    }

    /// The mode given the parameters `top`, from a `guess` at the effects if that is any good.
    pub(super) fn mode(&mut self, top: &[f64], guess: Option<Vec<f64>>) -> Option<InnerMode> {
        let warm =
            guess.and_then(|guess| self.joint.point(self.plan.partition.joined(top, &guess)));
        if let Some(point) = warm
            && (self.is_near(&point) || point.value > self.joint.value(&self.plan.cold_start(top)))
            && let Some(mode) = self.maximise(point)
        {
            return Some(mode);
        }
        let cold = self.joint.point(self.plan.cold_start(top))?;
        self.maximise(cold)
    }

    /// Whether the typical effect is within an sd of its mode, going by the diagonal.
    fn is_near(&self, point: &Point) -> bool {
        let effects = &self.plan.partition.inner;
        let distance = |&at: &usize| point.gradient[at].powi(2) / point.curvature.get(at, at).abs();
        effects.iter().map(distance).sum::<f64>() < effects.len() as f64
    }

    fn maximise(&mut self, mut point: Point) -> Option<InnerMode> {
        let partition = &self.plan.partition;
        let mut before = f64::INFINITY;
        let mut setbacks = 0;
        for _ in 0..MOST_STEPS {
            let gradient = partition.inner_part(&point.gradient);
            let mut step = gradient.clone();
            let curvature = self.factorise(partition.inner_block(&point.curvature));
            match &curvature {
                Ok(curvature) => curvature.factor.solve(&mut step),
                Err(indefinite) => damped(indefinite)?.solve(&mut step),
            }
            let distance = dot(&gradient, &step);
            if distance < ARRIVED || (distance < ARRIVED_ROUGHLY && distance > before / 2.0) {
                let curvature = curvature.ok()?;
                let volume = step.len() as f64 * LN_SQRT_2PI - curvature.ln_det / 2.0;
                let marginal = point.value + distance / 2.0 + volume;
                return Some(InnerMode { point, curvature, step, marginal });
            }
            before = distance;
            point = self.advance(&point, &step, distance, &mut setbacks)?;
        }
        None
    }

    /// The factor of `block`, or the block itself if it is not positive definite.
    fn factorise(&mut self, block: Precision) -> Result<Rc<Curvature>, Precision> {
        let mut known = self.recent.iter().flatten().chain(&self.kept);
        if let Some(same) = known.find(|known| known.block.values == block.values) {
            return Ok(same.clone());
        }
        let Some(factor) = block.factor(&[]) else { return Err(block) };
        let curvature =
            Curvature { ln_det: factor.ln_det(), block, factor, inverse: OnceCell::new() };
        self.recent.swap(0, 1);
        Ok(self.recent[0].insert(Rc::new(curvature)).clone())
    }

    /// The first of ever shorter steps that does not lower the density.
    fn advance(
        &mut self,
        point: &Point,
        step: &[f64],
        distance: f64,
        setbacks: &mut usize,
    ) -> Option<Point> {
        /// A promised gain that rounding may hide, so that the step is taken on trust.
        const UNCHECKABLE: f64 = 1e-4;
        let mut times = 1.0;
        while *setbacks < MOST_SETBACKS {
            let mut position = point.position.clone();
            for (&at, step) in self.plan.partition.inner.iter().zip(step) {
                position[at] += times * step;
            }
            let next = self.joint.point(position);
            if next.as_ref().is_some_and(|next| distance < UNCHECKABLE || next.value > point.value)
            {
                return next;
            }
            times /= 4.0;
            *setbacks += 1;
        }
        None
    }
}

/// The factor of `block` with its diagonal made positive, and then as much greater as it takes.
fn damped(block: &Precision) -> Option<Factor> {
    [0.01, 0.1, 1.0, 10.0, 1e3, 1e6].into_iter().find_map(|damping| {
        let extra = |at: usize| {
            let own = block.get(at, at);
            (1.0 + damping) * if own == 0.0 { 1.0 } else { own.abs() } - own
        };
        block.factor(&(0..block.len()).map(extra).collect::<Vec<_>>())
    })
}
