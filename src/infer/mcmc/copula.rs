//! A Gaussian copula: correlated Normals, each of which may then be mapped to its own quantiles.

use super::metric;
use super::quantiles::{Mapped, QuantileMap};
use crate::numeric::Factor;
use crate::optimize::Point;

/// How many times its variance given the others a parameter's own variance may be, if it is to have
/// a map. Past that it lies along a ridge, which a map would bend.
const MOST_INFLATION: f64 = 2.0;

/// The least curvature that is believed of a log or a logit. One that is flatter has no mode to
/// speak of.
pub(super) const FLATTEST: f64 = 0.25;

/// Gives distances from a mode.
pub(super) struct Copula {
    pub(super) factor: Factor,
    /// Each with the position of its parameter.
    pub(super) maps: Vec<(usize, QuantileMap)>,
}

impl Copula {
    pub(super) fn gaussian(factor: Factor) -> Self {
        Self { factor, maps: Vec::new() }
    }

    /// The copula for a `density` of so much `work` about `point`, less any slope that it has there.
    /// The `bounded` coordinates are logs or logits.
    pub(super) fn fit(
        point: &Point,
        bounded: &[usize],
        work: usize,
        mut density: impl FnMut(&[f64]) -> f64,
    ) -> Self {
        let mut scales = point.scales();
        let n = scales.len();
        let covariance = point.curvature.factor(&[]).map(|factor| factor.inverse());
        let is_on_ridge = |at: usize| {
            covariance.as_ref().is_some_and(|all| all[at * n + at] * scales[at] > MOST_INFLATION)
        };
        let free: Vec<usize> = (0..n).filter(|&at| !is_on_ridge(at)).collect();
        bounded.iter().for_each(|&at| scales[at] = scales[at].max(FLATTEST));

        let mut maps = Vec::new();
        // What a unit of each Normal stands for.
        let mut units = vec![1.0; n];
        let mut position = point.position.clone();
        for at in free {
            let sd = scales[at].sqrt().recip();
            let map = QuantileMap::fit(sd, |by| {
                position[at] = point.position[at] + by;
                point.value + by * point.gradient[at] - density(&position)
            });
            position[at] = point.position[at];
            if let Some(map) = map {
                maps.push((at, map));
                units[at] = sd;
            }
        }
        let diagonal: Vec<f64> =
            scales.iter().zip(&units).map(|(scale, unit)| scale * unit * unit).collect();
        let mut precision = point.curvature.clone();
        precision.for_each_mut(|i, j, value| {
            *value = if i == j { diagonal[i] } else { *value * units[i] * units[j] };
        });
        let factor = metric::whole(&precision, work).unwrap_or_else(|| metric::diagonal(&diagonal));
        Self { factor, maps }
    }

    /// Turns standard Normal `x` into distances, and returns the log Jacobian up to a constant.
    /// `mapped` has room for each map.
    #[inline]
    pub(super) fn forward(&self, x: &mut [f64], mapped: &mut [Mapped]) -> f64 {
        self.factor.unwhiten(x);
        let mut ln_jacobian = 0.0;
        for ((at, map), mapped) in self.maps.iter().zip(mapped) {
            *mapped = map.at(x[*at]);
            x[*at] = mapped.value;
            ln_jacobian += mapped.slope.ln();
        }
        ln_jacobian
    }

    /// Turns a `gradient` in the distances into one in `x`, with the Jacobian's part.
    #[inline]
    pub(super) fn reverse(&self, gradient: &mut [f64], mapped: &[Mapped]) {
        for ((at, _), mapped) in self.maps.iter().zip(mapped) {
            gradient[*at] = gradient[*at] * mapped.slope + mapped.slope_of_ln_slope;
        }
        self.factor.whiten_gradient(gradient);
    }
}
