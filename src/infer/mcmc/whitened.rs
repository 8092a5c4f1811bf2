//! The sampler's density, in coordinates where its Gaussian approximation is standard.

use super::launch::{Base, Launch};
use super::pooling::Pooling;
use super::skew::Skew;
use crate::engine::{Constrained, Evaluator, Transform};

pub(super) struct Whitened<'a> {
    base: &'a Base,
    transform: &'a Transform,
    skews: Vec<Skew>,
    poolings: Vec<Pooling>,
    evaluator: Evaluator<'a>,
    constrained: Constrained,
    position: Vec<f64>,
}

impl<'a> Whitened<'a> {
    pub(super) fn new(launch: &'a Launch, chain: usize, parallel: bool) -> Self {
        let (base, transform, mut evaluator) = (
            &launch.bases[chain % launch.bases.len()],
            &launch.transform,
            launch.program.evaluator(),
        );
        evaluator.parallel = parallel;
        Self {
            base,
            transform,
            skews: launch.skews.clone(),
            poolings: launch.poolings.clone(),
            evaluator,
            constrained: transform.constrained(),
            position: vec![0.0; transform.len()],
        }
    }

    pub(super) fn len(&self) -> usize {
        self.position.len()
    }

    #[inline]
    fn enter(&mut self, x: &[f64]) -> f64 {
        self.position.copy_from_slice(x);
        self.base.factor.unwhiten(&mut self.position);
        let skewed: f64 = self.skews.iter_mut().map(|skew| skew.apply(&mut self.position)).sum();
        self.position
            .iter_mut()
            .zip(&self.base.centre)
            .for_each(|(position, centre)| *position += centre);
        let ln_jacobian = skewed + self.transform.constrain(&self.position, &mut self.constrained);
        self.poolings
            .iter_mut()
            .fold(ln_jacobian, |sum, pooling| sum + pooling.apply(&mut self.constrained.params))
    }

    /// The parameters at `x`.
    pub(super) fn params(&mut self, x: &[f64]) -> &[f64] {
        self.enter(x);
        &self.constrained.params
    }

    /// The parameters where the density was last evaluated.
    pub(super) fn last_params(&self) -> &[f64] {
        &self.constrained.params
    }

    /// The log density, or minus infinity where it is not finite.
    #[inline]
    pub(super) fn value(&mut self, x: &[f64]) -> f64 {
        let value = self.enter(x) + self.evaluator.at(&self.constrained.params)[0];
        if value.is_finite() { value } else { f64::NEG_INFINITY }
    }

    /// The log density, if it and its `gradient` are finite.
    #[inline]
    pub(super) fn gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> Option<f64> {
        let ln_jacobian = self.enter(x);
        let output = self.evaluator.at(&self.constrained.params);
        let value = output[0] + ln_jacobian;
        gradient.copy_from_slice(&output[1..]);
        self.poolings
            .iter()
            .for_each(|pooling| pooling.pull_back_gradient(&self.constrained.params, gradient));
        self.transform.pull_back_gradient(&self.constrained, gradient, true);
        self.skews.iter().for_each(|skew| skew.pull_back_gradient(gradient));
        self.base.factor.whiten_gradient(gradient);
        gradient.iter().fold(value.is_finite(), |all, x| all & x.is_finite()).then_some(value)
    }

    /// Whether a `start` is no less likely than a draw from heavy tails would be. One far below
    /// that is on a cliff, where a chain would spend its whole warm-up.
    pub(super) fn is_plausible(&mut self, start: &[f64]) -> bool {
        let expected = crate::optimize::dot(start, start) / 2.0;
        self.value(start) > self.base.value - 4.0 * expected - 20.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Data;
    use crate::engine::{Order, Schema};
    use crate::model::Model;
    use crate::random::noise;

    /// Covers the maps that only samplers use: pooling, skew, and the straightened log.
    #[test]
    fn the_gradient_is_that_of_the_value() -> crate::Result<()> {
        let data = Data::from_columns([
            ("y", [13, 22, 24, 43, 33, 19, 40, 28, 55, 71]),
            ("x", [11, 15, 36, 48, 74, 80, 92, 130, 175, 2750]),
            ("g", [1, 1, 1, 2, 2, 2, 3, 3, 4, 4]),
        ])?;
        let pooled =
            "y ~ dnorm(a[g], s), a[g] ~ dnorm(m, tau), m ~ dnorm(30, 20), c(s, tau) ~ dexp(0.1)";
        let bent =
            "y ~ dpois(exp(a[g]) * x^b[g] / k), a[g] ~ dnorm(1, 1), b[g] ~ dexp(1), k ~ dexp(1)";
        let product = "y ~ dnorm(m + z[g] * tau, s), z[g] ~ dnorm(0, 2), m ~ dnorm(30, 20), c(s, tau) ~ dexp(0.1)";
        let precision = pooled.replace("(m, tau)", "(m, 1 / sqrt(tau))");
        for text in [pooled, &precision, product, bent] {
            let schema = Schema::fit(&Model::parse(text, &data)?, &data)?;
            let launch = Launch::new(&schema, &data, &[], Order::Gradient)?;
            let straightened = launch
                .transform
                .softplus_scales
                .iter()
                .any(|softplus_scale| softplus_scale.is_finite());
            assert!(straightened || (launch.poolings.len(), launch.skews.len()) == (1, 2));
            let mut density = Whitened::new(&launch, 0, false);
            let (mut x, mut gradient) = (vec![0.0; density.len()], vec![0.0; density.len()]);
            noise(&mut crate::random::stream(1, text, 0), &mut x);
            density.gradient(&x, &mut gradient).expect("the density is finite");
            for (at, slope) in gradient.into_iter().enumerate() {
                let mut moved = |by: f64| {
                    let mut x = x.clone();
                    x[at] += by;
                    density.value(&x)
                };
                let difference = (moved(1e-5) - moved(-1e-5)) / 2e-5;
                assert!(
                    (slope - difference).abs() < 1e-6 * (1.0 + slope.abs()),
                    "{text}: {slope}, {difference}"
                );
            }
        }
        Ok(())
    }
}
