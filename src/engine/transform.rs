//! The map from unconstrained coordinates to parameters, and its chain rule.
//!
//! Each coordinate is first taken into its own interval. Cutpoints after the first are positive
//! steps, which are then summed.

use crate::graph::Interval;
use crate::numeric::Precision;

#[derive(Clone, Debug)]
pub(crate) struct Transform {
    /// The support of each parameter.
    pub(crate) support: Vec<Interval>,
    /// The interval of each coordinate: the support, or for a step the positive numbers.
    pub(crate) bounds: Vec<Interval>,
    /// The coordinates with a finite bound.
    pub(crate) bounded: Vec<usize>,
    pub(crate) ordered: Vec<Vec<usize>>,
    /// For a coordinate with one bound, the distance from it past which the map turns from
    /// exponential to straight. It is infinite unless a sampler finds a better one.
    pub(crate) softplus_scales: Vec<f64>,
}

/// The map at one point.
#[derive(Clone, Debug)]
pub(crate) struct Constrained {
    pub(crate) params: Vec<f64>,
    /// The derivative of each coordinate's own map.
    pub(crate) slope: Vec<f64>,
    /// The second derivative over the first, which is also the derivative of the log Jacobian.
    bend: Vec<f64>,
}

impl Transform {
    pub(crate) fn new(support: Vec<Interval>, ordered: Vec<Vec<usize>>) -> Self {
        let mut bounds = support.clone();
        ordered
            .iter()
            .flat_map(|chain| &chain[1..])
            .for_each(|&at| bounds[at] = Interval::POSITIVE);
        let bounded = (0..bounds.len()).filter(|&at| bounds[at] != Interval::ALL).collect();
        Self {
            softplus_scales: vec![f64::INFINITY; bounds.len()],
            support,
            bounds,
            bounded,
            ordered,
        }
    }

    /// The transform of just the parameters at `positions`, which rise, numbered among themselves.
    pub(crate) fn subset(&self, positions: &[usize]) -> Self {
        let among =
            |chain: &Vec<usize>| chain.iter().map(|at| positions.binary_search(at).ok()).collect();
        let support = positions.iter().map(|&at| self.support[at]).collect();
        Self::new(support, self.ordered.iter().filter_map(among).collect())
    }

    /// The transform of the parameters at `positions`, which rise, that leaves the others as they are.
    pub(crate) fn only(&self, positions: &[usize]) -> Self {
        let mut support = vec![Interval::ALL; self.len()];
        positions.iter().for_each(|&at| support[at] = self.support[at]);
        let is_among =
            |chain: &&Vec<usize>| chain.iter().all(|at| positions.binary_search(at).is_ok());
        Self::new(support, self.ordered.iter().filter(is_among).cloned().collect())
    }

    pub(crate) fn len(&self) -> usize {
        self.bounds.len()
    }

    /// The interval of every parameter at `span`, if it is the same for all and none is a cutpoint.
    pub(super) fn shared_bounds(&self, span: std::ops::Range<usize>) -> Option<Interval> {
        let (&first, others) = self.bounds[span.clone()].split_first()?;
        let has_cutpoint = self.ordered.iter().flatten().any(|at| span.contains(at));
        (!has_cutpoint && others.iter().all(|&own| own == first)).then_some(first)
    }

    pub(crate) fn constrained(&self) -> Constrained {
        Constrained {
            params: vec![0.0; self.len()],
            slope: vec![1.0; self.len()],
            bend: vec![0.0; self.len()],
        }
    }

    /// The map at `position`.
    pub(crate) fn at(&self, position: &[f64]) -> Constrained {
        let mut constrained = self.constrained();
        self.constrain(position, &mut constrained);
        constrained
    }

    /// Moves `constrained` to `position`, and returns the log Jacobian. That is minus infinity if the
    /// parameters leave their support, by rounding or as a sum of steps.
    #[inline]
    pub(crate) fn constrain(&self, position: &[f64], constrained: &mut Constrained) -> f64 {
        constrained.params.copy_from_slice(position);
        let mut ln_jacobian = 0.0;
        for &at in &self.bounded {
            let u = position[at];
            let Interval { lo, hi } = self.bounds[at];
            let (value, slope, bend, ln_slope) = if lo.is_finite() && hi.is_finite() {
                let half = hi / 2.0 - lo / 2.0;
                let decay = (-u.abs()).exp();
                // The share of half the width that lies between the value and the nearer end.
                let near = 2.0 * decay / (1.0 + decay);
                // Each form keeps the digits that matter where it is used.
                let value = match u {
                    -0.01..0.01 => lo / 2.0 + hi / 2.0 + half * (u / 2.0).tanh(),
                    ..0.0 => lo + half * near,
                    _ => hi - half * near,
                };
                let slope = half * near * (1.0 - near / 2.0);
                (value, slope, (1.0 - near).copysign(-u), slope.ln())
            } else {
                let (step, slope, bend, ln_slope) = match self.softplus_scales[at] {
                    f64::INFINITY => (u.exp(), u.exp(), 1.0, u),
                    softplus_scale => {
                        let softplus = u.max(0.0) + (-u.abs()).exp().ln_1p();
                        (
                            softplus_scale * softplus,
                            softplus_scale * (u - softplus).exp(),
                            (-softplus).exp(),
                            softplus_scale.ln() + u - softplus,
                        )
                    }
                };
                if lo.is_finite() {
                    (lo + step, slope, bend, ln_slope)
                } else {
                    (hi - step, -slope, bend, ln_slope)
                }
            };
            (constrained.params[at], constrained.slope[at], constrained.bend[at]) =
                (value, slope, bend);
            ln_jacobian +=
                if self.bounds[at].surrounds(value) { ln_slope } else { f64::NEG_INFINITY };
        }
        for pair in self.ordered.iter().flat_map(|chain| chain.windows(2)) {
            constrained.params[pair[1]] += constrained.params[pair[0]];
            if !self.support[pair[1]].surrounds(constrained.params[pair[1]]) {
                return f64::NEG_INFINITY;
            }
        }
        ln_jacobian
    }

    /// The position of `params`. It is not finite if they are outside the support.
    pub(crate) fn unconstrain(&self, params: &[f64]) -> Vec<f64> {
        let mut position = params.to_vec();
        for pair in self.ordered.iter().flat_map(|chain| chain.windows(2)) {
            position[pair[1]] -= params[pair[0]];
        }
        for &at in &self.bounded {
            let x = position[at];
            let Interval { lo, hi } = self.bounds[at];
            position[at] = match (lo.is_finite(), hi.is_finite()) {
                (true, true) => match (x - (lo / 2.0 + hi / 2.0)) / (hi / 2.0 - lo / 2.0) {
                    centred @ -0.5..0.5 => 2.0 * centred.atanh(),
                    _ => (x - lo).ln() - (hi - x).ln(),
                },
                (lower, _) => match (if lower { x - lo } else { hi - x }, self.softplus_scales[at])
                {
                    (step, f64::INFINITY) => step.ln(),
                    (step, softplus_scale) => {
                        step / softplus_scale + (-(-step / softplus_scale).exp_m1()).ln()
                    }
                },
            };
        }
        position
    }

    /// Turns a gradient in the parameters into one in the coordinates.
    #[inline]
    pub(crate) fn pull_back_gradient(
        &self,
        constrained: &Constrained,
        gradient: &mut [f64],
        jacobian: bool,
    ) {
        for pair in self.ordered.iter().flat_map(|chain| chain.windows(2).rev()) {
            gradient[pair[0]] += gradient[pair[1]];
        }
        for &at in &self.bounded {
            gradient[at] = gradient[at] * constrained.slope[at]
                + if jacobian { constrained.bend[at] } else { 0.0 };
        }
    }

    /// Turns a curvature in the coordinates into one in the parameters, given the `gradient` in the
    /// coordinates. That may be empty at a mode.
    pub(crate) fn push_forward_curvature(
        &self,
        constrained: &Constrained,
        gradient: &[f64],
        curvature: &mut Precision,
    ) {
        let Constrained { slope, bend, .. } = constrained;
        curvature.for_each_mut(|i, j, value| {
            let bent = gradient.get(i).filter(|_| i == j).map_or(0.0, |own| own * bend[i]);
            *value = (*value + bent) / slope[i] / slope[j];
        });
        for pair in self.ordered.iter().flat_map(|chain| chain.windows(2)) {
            curvature.add_row(pair[0], -1.0, pair[1]);
        }
    }

    /// The same as for the gradient, for minus the Hessian, given the `gradient` in the coordinates.
    pub(crate) fn pull_back_curvature(
        &self,
        constrained: &Constrained,
        gradient: &[f64],
        curvature: &mut Precision,
        jacobian: bool,
    ) {
        let pattern = curvature.pattern.clone();
        for pair in self.ordered.iter().flat_map(|chain| chain.windows(2).rev()) {
            curvature.add_row(pair[0], 1.0, pair[1]);
        }
        if self.bounded.is_empty() {
            return;
        }
        curvature.for_each_mut(|i, j, value| {
            *value = *value * constrained.slope[i] * constrained.slope[j]
        });
        for (&at, slot) in self.bounded.iter().filter_map(|at| Some((at, pattern.slot(*at, *at)?)))
        {
            let bend = constrained.bend[at];
            let Interval { lo, hi } = self.bounds[at];
            let straightening = if lo.is_finite() && hi.is_finite() {
                (1.0 - bend * bend) / 2.0
            } else {
                bend * (1.0 - bend)
            };
            let (own, extra) =
                if jacobian { (gradient[at] - bend, straightening) } else { (gradient[at], 0.0) };
            curvature.values[slot] += extra - own * bend;
        }
    }
}
