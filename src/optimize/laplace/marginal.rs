//! The marginal posterior as an objective.
//!
//! It is the sum of the *profile*, `f` at the inner mode, and `-ln det H / 2`. Both gradients are
//! exact, and so is the profile's curvature, a Schur complement. The determinant's curvature is
//! estimated along the way, and at the end taken from differences of its gradient.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::rc::Rc;

use super::balance::{balance, fit_unpooled};
use super::determinant::{by_differences, by_trace};
use super::inner::{Inner, InnerMode};
use super::plan::Plan;
use super::secant::Secant;
use crate::engine::{Constrained, Evaluator, Transform, Weights};
use crate::optimize::diagnose::pressing;
use crate::optimize::joint::JointDensity;
use crate::optimize::objective::{Monitor, Objective, Point};

/// A search comes back to the mode after a look along each of a few scales.
const REMEMBERED: usize = 4;

pub(crate) struct Marginal<'p> {
    pub(super) plan: &'p Plan,
    pub(super) inner: Inner<'p>,
    trace: Option<Evaluator<'p>>,
    /// Whether this is the density of the coordinates, as samplers need, or of the parameters.
    jacobian: bool,
    weights: Weights,
    /// The last place at which derivatives were taken. Guesses at the effects start from it.
    anchor: Option<Rc<Place>>,
    /// The last few places, the latest first.
    recent: VecDeque<Rc<Place>>,
    secant: Secant,
}

/// A position with its inner mode.
pub(super) struct Place {
    position: Vec<f64>,
    weights: Weights,
    pub(super) constrained: Constrained,
    pub(super) mode: InnerMode,
    value: f64,
    /// The profile and the determinant's gradient, once they are asked for.
    parts: OnceCell<(Point, Vec<f64>)>,
}

impl<'p> Marginal<'p> {
    pub(crate) fn new(plan: &'p Plan, jacobian: bool, monitor: Monitor<'p>) -> Self {
        let joint = JointDensity::new(&plan.programs, &plan.effects_transform, true);
        Self {
            plan,
            inner: Inner::new(plan, joint.monitored(monitor)),
            trace: plan.trace.as_ref().map(|trace| trace.program.evaluator()),
            jacobian,
            weights: Weights::POSTERIOR,
            anchor: None,
            recent: VecDeque::new(),
            secant: Secant::new(plan.transform.len()),
        }
    }

    /// The coordinates of all the parameters, with the effects at their mode given `position`.
    pub(crate) fn whole_position(&mut self, position: &[f64]) -> Option<Vec<f64>> {
        let effects = self.plan.partition.inner_part(&self.place(position)?.mode.point.position);
        Some(self.plan.partition.joined(position, &effects))
    }

    /// Starts later guesses at the effects from their mode at `position`.
    pub(crate) fn anchor_at(&mut self, position: &[f64]) {
        self.anchor = self.place(position);
    }

    pub(super) fn place(&mut self, position: &[f64]) -> Option<Rc<Place>> {
        let is_same = |own: &&Rc<Place>| own.position == position && own.weights == self.weights;
        if let Some(known) = self.anchor.iter().chain(&self.recent).find(is_same) {
            return Some(known.clone());
        }
        self.recent.truncate(REMEMBERED - 1);
        let place = Rc::new(self.new_place(position)?);
        self.recent.push_front(place.clone());
        Some(place)
    }

    fn new_place(&mut self, position: &[f64]) -> Option<Place> {
        let mut constrained = self.plan.transform.constrained();
        let ln_jacobian = self.plan.transform.constrain(position, &mut constrained);
        if !ln_jacobian.is_finite() {
            return None;
        }
        let guess = self.anchor.as_ref().map(|anchor| self.guess(anchor, position, &constrained));
        let mode = self.inner.mode(&constrained.params, guess)?;
        let value = mode.marginal + if self.jacobian { ln_jacobian } else { 0.0 };
        value.is_finite().then(|| Place {
            position: position.to_vec(),
            weights: self.weights,
            constrained,
            mode,
            value,
            parts: OnceCell::new(),
        })
    }

    /// The effects' mode at `position`, to first order from the `anchor`.
    fn guess(&self, anchor: &Place, position: &[f64], constrained: &Constrained) -> Vec<f64> {
        let from = &anchor.constrained;
        let mut change: Vec<f64> =
            constrained.params.iter().zip(&from.params).map(|(to, from)| to - from).collect();
        // The effects level off as a scale grows, so a large step in one is not followed far.
        for &at in &self.plan.roles.scales {
            change[at] = from.slope[at] * (position[at] - anchor.position[at]).clamp(-1.0, 1.0);
        }
        let effects = self.plan.partition.inner_part(&anchor.mode.point.position);
        let shift = anchor.mode.following(self.plan, &change);
        effects.iter().zip(shift).map(|(effect, shift)| effect + shift).collect()
    }

    /// The profile at `place`, with the marginal's value.
    fn profile(&self, place: &Place) -> Point {
        let partition = &self.plan.partition;
        let mode = &place.mode;
        let joint = &mode.point;
        let mut gradient = partition.outer_part(&joint.gradient);
        let unsettled = partition.couple_back(&joint.curvature, &mode.step);
        gradient.iter_mut().zip(unsettled).for_each(|(slope, unsettled)| *slope -= unsettled);
        let curvature = partition.complement(&joint.curvature, &mode.curvature.factor);
        let position = place.position.clone();
        let natural = Point { position, value: place.value, gradient, curvature, exact: false };
        natural.pulled_back(&self.plan.transform, &place.constrained, self.jacobian)
    }

    pub(super) fn determinant_gradient(&mut self, place: &Place) -> Option<Vec<f64>> {
        let plan = self.plan;
        let mut gradient = match plan.trace.as_ref().zip(self.trace.as_mut()) {
            Some((trace, evaluator)) => by_trace(plan, trace, evaluator, &place.mode),
            None => {
                by_differences(plan, &mut self.inner.joint, &place.mode, &place.constrained.slope)?
            }
        };
        plan.transform.pull_back_gradient(&place.constrained, &mut gradient, false);
        gradient.iter().all(|x| x.is_finite()).then_some(gradient)
    }

    /// The profile and the determinant's gradient at `position`, which becomes the anchor.
    fn parts(&mut self, position: &[f64]) -> Option<(Point, Vec<f64>)> {
        let place = self.place(position)?;
        let parts = match place.parts.get() {
            Some(known) => known.clone(),
            None => {
                let new = (self.profile(&place), self.determinant_gradient(&place)?);
                place.parts.get_or_init(|| new).clone()
            }
        };
        self.inner.keep(&place.mode);
        self.anchor = Some(place);
        Some(parts)
    }

    /// Whether there is no estimate of the determinant's curvature yet, or a scale has moved so far
    /// that a fresh guess is better than what the gradients on the way would teach.
    fn has_left_estimate(&self, position: &[f64]) -> bool {
        /// In the log of a scale. The data's share of an effect's precision may change by 0.15.
        const FAR: f64 = 0.3;
        let Some(last) = self.secant.last_position() else { return true };
        self.bounded_scales().any(|at| (position[at] - last[at]).abs() > FAR)
    }

    fn bounded_scales(&self) -> impl Iterator<Item = usize> {
        let plan = self.plan;
        plan.roles.scales.iter().copied().filter(|at| plan.transform.bounded.contains(at))
    }

    /// A first estimate of the determinant's curvature. If a share `r` of an effect's precision is
    /// the data's, it adds `2 r (1 - r)` in the log of its scale, and to the slope `1 - r`, or `-r`
    /// if it is non-centred.
    fn guess_curvature(&mut self, determinant: &[f64]) {
        let plan = self.plan;
        let mut guesses = vec![0.0; determinant.len()];
        for at in self.bounded_scales() {
            let scaled = plan
                .effects
                .lines
                .iter()
                .filter(|line| line.scales.contains(&plan.partition.outer[at]));
            let count = scaled.map(|line| line.span.len()).sum::<usize>() as f64;
            let share = (determinant[at].abs() / count).min(1.0);
            guesses[at] = 2.0 * count * share * (1.0 - share);
        }
        self.secant.start_from(&guesses);
    }

    /// The sum of the parts, with each scale that has collapsed held where it is.
    fn sum(&mut self, mut point: Point, determinant: &[f64]) -> Option<Point> {
        point.gradient.iter_mut().zip(determinant).for_each(|(slope, part)| *slope += part);
        let mut free = vec![true; determinant.len()];
        self.collapsed(&point).into_iter().for_each(|(at, _)| free[at] = false);
        let estimate = &self.secant.curvature.values;
        point.curvature.values.iter_mut().zip(estimate).for_each(|(own, part)| *own += part);
        Some(point.restricted(Some(&free))).filter(Point::is_finite)
    }

    /// The scales at `position` that have as good as reached a bound, each with that bound.
    pub(super) fn collapsed_at(&mut self, position: &[f64]) -> Option<Vec<(usize, f64)>> {
        let (mut point, determinant) = self.parts(position)?;
        point.gradient.iter_mut().zip(determinant).for_each(|(slope, part)| *slope += part);
        Some(self.collapsed(&point))
    }

    /// A scale has collapsed if the slope points at its bound, and the likelihood no longer tells it
    /// from that bound. Following it further would only lose digits. `point` has the marginal's
    /// gradient and the profile's curvature.
    fn collapsed(&mut self, point: &Point) -> Vec<(usize, f64)> {
        /// In the log of the distance to a bound, the slope is about what is left to gain, and the
        /// curvature about how many effects the data still inform. These limits are for the whole
        /// posterior, and for the likelihood's slope and curvature.
        const POSTERIOR: f64 = 1e-2;
        const SLOPE: f64 = 1e-6;
        const CURVATURE: f64 = 1e-4;
        /// What rounding adds to them for each effect.
        const ROUNDING: f64 = 1e-9;
        let plan = self.plan;
        let left = |point: &Point, at: usize| [point.gradient[at], point.curvature.get(at, at)];
        let mut found = pressing(&plan.transform, point);
        found.retain(|&(at, _)| {
            plan.roles.is_width(at) && left(point, at).iter().all(|x| x.abs() < POSTERIOR)
        });
        if found.is_empty() {
            return found;
        }
        let Some(prior) = self.prior(&point.position) else { return Vec::new() };
        let rounding = ROUNDING * plan.partition.inner.len() as f64;
        found.retain(|&(at, _)| {
            let ([slope, curvature], of_prior) = (left(point, at), left(&prior, at));
            (slope - of_prior[0]).abs() < SLOPE + rounding
                && (curvature - of_prior[1]).abs() < CURVATURE + rounding
        });
        found
    }

    /// The top-level parameters' prior alone, as weighted.
    pub(super) fn prior(&mut self, position: &[f64]) -> Option<Point> {
        let plan = self.plan;
        if plan.is_flat {
            return Some(Point::level(position.to_vec(), plan.partition.outer_zeros()));
        }
        let constrained = self.constrained(position);
        let weights = Weights { prior: self.weights.prior, ..Weights::PRIOR };
        let joint = self.inner.joint.part(weights, plan.cold_start(&constrained.params), false)?;
        let natural = joint.outer_part(&plan.partition, position.to_vec());
        Some(natural.pulled_back(&plan.transform, &constrained, false))
    }
}

impl Objective for Marginal<'_> {
    fn transform(&self) -> &Transform {
        &self.plan.transform
    }

    fn work(&self) -> usize {
        let partition = &self.plan.partition;
        let top = partition.outer.len();
        let differences = if self.trace.is_some() { 0 } else { 2 * top };
        let complement =
            partition.inner_pattern.factor_size() + top * (partition.inner.len() + top) / 4;
        2 * self.plan.value_work()
            + differences * self.plan.programs.hessian.work()
            + top * complement
    }

    fn weigh(&mut self, weights: Weights) {
        // Flat priors are the same at any weight, and so are the places that are known.
        let weights = if self.plan.is_flat { Weights { prior: 1.0, ..weights } } else { weights };
        self.weights = weights;
        self.inner.joint.weigh(weights);
    }

    fn value(&mut self, position: &[f64]) -> f64 {
        let value = if self.weights.likelihood == 0.0 {
            self.prior(position).map(|prior| prior.value)
        } else {
            self.place(position).map(|place| place.value)
        };
        value.unwrap_or(f64::NEG_INFINITY)
    }

    fn is_feasible(&mut self, position: &[f64]) -> bool {
        let whole = self.plan.cold_start(&self.constrained(position).params);
        self.inner.joint.is_feasible(&whole)
    }

    fn point(&mut self, position: Vec<f64>) -> Option<Point> {
        let (profile, determinant) = self.parts(&position)?;
        if self.has_left_estimate(&position) {
            self.guess_curvature(&determinant);
        }
        self.secant.update(&position, &determinant, &profile.scales());
        self.sum(profile, &determinant)
    }

    fn refine(&mut self, point: Point) -> Option<Point> {
        /// In sds given the other parameters, or in the log of a distance to a bound if that is less.
        const STEP: f64 = 1e-3;
        let (profile, determinant) = self.parts(&point.position)?;
        let mut columns = vec![vec![0.0; determinant.len()]; determinant.len()];
        for (at, scale) in point.scales().into_iter().enumerate() {
            // In a Gaussian model, the determinant does not depend on the coefficients.
            if determinant[at] == 0.0 {
                continue;
            }
            let is_logged = self.plan.transform.bounded.contains(&at);
            let step = STEP / if is_logged { scale.max(1.0) } else { scale }.sqrt();
            let mut position = point.position.clone();
            position[at] += step;
            let place = self.place(&position)?;
            let changes = self.determinant_gradient(&place)?.into_iter().zip(&determinant);
            columns[at] = changes.map(|(there, here)| (here - there) / step).collect();
        }
        self.secant
            .curvature
            .for_each_mut(|i, j, value| *value = (columns[i][j] + columns[j][i]) / 2.0);
        self.sum(Point { exact: true, ..profile }, &determinant)
    }

    fn restart(&mut self) {
        self.secant = Secant::new(self.plan.transform.len());
    }

    fn first_guess(&mut self, start: Vec<f64>) -> Vec<f64> {
        let unpooled = fit_unpooled(self.plan, &mut self.inner.joint, start);
        self.fit_spreads(unpooled)
    }

    fn fit_spreads(&mut self, start: Vec<f64>) -> Vec<f64> {
        balance(self.plan, &mut self.inner.joint, start)
    }
}
