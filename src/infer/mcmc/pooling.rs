//! Coordinates that follow a block of group effects as its scale changes.
//!
//! Say that the data give an effect the precision `t` about the value `b / t`, and its prior is
//! centred on `m` with scale `s`. Given those, it has about the variance `v = 1 / (1 / s^2 + t)` and
//! the mean `m + v (b - t m)`. The sampler moves the effect as if `s` stayed at its mode, and the
//! map here carries it to the same z-score under the current `s`. With no data this is the
//! non-centred form, and with much data the centred one. It is a change of variables with its
//! Jacobian, so the approximation affects only the speed.
//!
//! Where the model is written `z * s`, the same map is applied to that product.

use crate::engine::EffectBlock;
use crate::optimize::Point;

#[derive(Clone)]
pub(super) struct Pooling {
    block: EffectBlock,
    levels: Vec<Level>,
    /// The effect that one unit of a parameter stands for, at the mode of the scale.
    unit: f64,
}

#[derive(Clone, Copy)]
struct Level {
    /// `t` and `b`.
    precision: f64,
    pull: f64,
    /// `v` at the mode of the scale, and its reciprocal.
    variance: f64,
    tightness: f64,
    /// From the last [`Pooling::apply`]: the effect's derivatives in the sampler's coordinate, in
    /// `m` and in `ln s`, and the derivative of the log Jacobian in `ln s`.
    slopes: [f64; 4],
}

impl EffectBlock {
    /// The effect that one unit of a parameter stands for, and the scale of the effects.
    fn units(&self, params: &[f64]) -> (f64, f64) {
        let stretch = if self.power == 1.0 {
            params[self.stretch]
        } else {
            params[self.stretch].powf(self.power)
        };
        self.own_scale.map_or((1.0, stretch), |own| (stretch, own * stretch))
    }
}

impl Pooling {
    /// The map at the mode `params`, where `data` is the likelihood alone.
    pub(super) fn new(block: EffectBlock, params: &[f64], data: &Point) -> Self {
        let (unit, sd) = block.units(params);
        let level = |at: usize| {
            let precision = data.curvature.get(at, at).max(0.0) / (unit * unit);
            let tightness = sd.powi(-2) + precision;
            let pull = precision * params[at] * unit + data.gradient[at] / unit;
            Level { precision, pull, variance: 1.0 / tightness, tightness, slopes: [0.0; 4] }
        };
        Self { levels: block.span.clone().map(level).collect(), block, unit }
    }

    /// Moves the effects in `params`, and returns the log Jacobian.
    pub(super) fn apply(&mut self, params: &mut [f64]) -> f64 {
        let (m, (unit, sd)) = (
            self.block.shift.map_or(self.block.fixed_shift, |at| params[at]),
            self.block.units(params),
        );
        let (s2, per_unit, multiplied) =
            (sd * sd, 1.0 / unit, f64::from(self.block.own_scale.is_some()));
        for (param, level) in params[self.block.span.clone()].iter_mut().zip(&mut self.levels) {
            let share = 1.0 / (1.0 + s2 * level.precision);
            let (variance, pull) = (s2 * share, level.pull - level.precision * m);
            let ratio = (variance * level.tightness).sqrt();
            let deviation = ratio * (*param * self.unit - m - level.variance * pull);
            *param = (m + variance * pull + deviation) * per_unit;
            level.slopes = [
                ratio * self.unit * per_unit,
                share - ratio * (1.0 - level.variance * level.precision),
                share * (2.0 * variance * pull + deviation) * per_unit - multiplied * *param,
                share - multiplied,
            ];
        }
        // A product of a few ratios cannot overflow anywhere that a chain goes, and saves their logs.
        self.levels
            .chunks(16)
            .map(|few| few.iter().map(|level| level.slopes[0]).product::<f64>().ln())
            .sum()
    }

    /// Turns the gradient in the moved effects into the sampler's, with the Jacobian's part.
    pub(super) fn pull_back_gradient(&self, params: &[f64], gradient: &mut [f64]) {
        let (mut in_shift, mut in_scale) = (0.0, 0.0);
        for (slope, Level { slopes, .. }) in
            gradient[self.block.span.clone()].iter_mut().zip(&self.levels)
        {
            in_shift += *slope * slopes[1];
            in_scale += *slope * slopes[2] + slopes[3];
            *slope *= slopes[0];
        }
        gradient[self.block.stretch] += self.block.power * in_scale / params[self.block.stretch];
        if let Some(at) = self.block.shift {
            gradient[at] += in_shift;
        }
    }
}
