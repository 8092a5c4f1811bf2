//! Everything that is worked out before the chains run: where they start, and in what coordinates.

use std::sync::Arc;

use super::multilevel;
use super::pooling::Pooling;
use super::skew::Skew;
use super::whitened::Whitened;
use crate::data::Data;
use crate::engine::{Order, Posterior, Prior, Program, Schema, Transform};
use crate::error::{ErrorKind, Result};
use crate::graph::Graph;
use crate::model::OwnedKey;
use crate::numeric::{Factor, Pattern, Precision};
use crate::optimize::{
    Cause, End, JointDensity, Point, Programs, Starts, Stop, dot, maximise, search,
};
use crate::random;
use crate::random::noise;

/// The greatest misfits of a posterior that is close to Gaussian, and of one that is merely skewed.
const GAUSSIAN: f64 = 1.0;
const SKEWED: f64 = 30.0;

pub(super) struct Launch {
    pub(super) program: Program,
    pub(super) transform: Transform,
    /// One for each mode with real mass. The chains take them in turn.
    pub(super) bases: Vec<Base>,
    pub(super) terrain: Terrain,
    pub(super) skews: Vec<Skew>,
    pub(super) poolings: Vec<Pooling>,
    /// What turns non-centred parameters back into the user's.
    pub(super) naturals: Vec<Prior>,
}

/// A Gaussian approximation in the unconstrained coordinates.
pub(super) struct Base {
    pub(super) centre: Vec<f64>,
    /// The log density at the centre.
    pub(super) value: f64,
    pub(super) factor: Factor,
}

/// How far the approximation can be trusted, which sets the length and care of the warm-up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Terrain {
    Gaussian,
    /// Skewed or heavy-tailed, but about as wide as the approximation says.
    Skewed,
    Multilevel,
    Unknown,
}

impl Base {
    /// The approximation with the curvature at `point`, or only its diagonal if the whole is not
    /// positive definite, or would cost more to apply than the density of `work` operations.
    pub(super) fn at(point: &Point, work: usize) -> Self {
        let (n, affordable) =
            (point.position.len(), point.curvature.pattern.factor_size() <= 4 * work);
        let factor = affordable.then(|| point.curvature.factor(&vec![0.0; n])).flatten();
        Self {
            centre: point.position.clone(),
            value: point.value,
            factor: factor.unwrap_or_else(|| diagonal(&point.scales())),
        }
    }
}

fn diagonal(precisions: &[f64]) -> Factor {
    let zeros = Precision::zeros(Arc::new(Pattern::diagonal(precisions.len())));
    zeros.factor(precisions).expect("scales are positive and finite")
}

impl Launch {
    pub(super) fn new(
        schema: &Schema,
        data: &Data,
        wanted: &[(OwnedKey, f64)],
        order: Order,
    ) -> Result<Self> {
        let graph = Graph::new();
        let mut posterior = Posterior::new(&graph, schema, data, &[])?;
        if order == Order::Gradient {
            posterior.check_smooth("nuts")?;
        }
        let (starts, programs) = (Starts::new(&posterior, wanted)?, Programs::new(&mut posterior));
        if !posterior.structure.roles.scales.is_empty() {
            return multilevel::launch(&mut posterior, &programs, &starts, data, order);
        }
        let program = posterior.compile(order);
        let bases = match search(&mut posterior, &programs, &starts, true, &|| true)?.found {
            Ok(peaks) => peaks.iter().map(|peak| Base::at(&peak.point, program.work())).collect(),
            Err(failure) => {
                // With a parameter for every row, the joint density has a spike as the sd vanishes
                // although the posterior is proper. The sd's marginal density tells them apart.
                if failure.cause == Cause::Spike
                    && posterior.structure.roles.spreads.contains(&true)
                {
                    let launch =
                        multilevel::launch(&mut posterior, &programs, &starts, data, order)?;
                    if !launch.is_collapsed() {
                        return Ok(launch);
                    }
                }
                let flat = |name: &String| {
                    schema.names.position(name).is_some_and(|at| posterior.structure.flat[at])
                };
                let kind = failure.error.kind();
                // This density has its Jacobian, so it must fall off everywhere to have finite mass.
                if kind == ErrorKind::NoMaximum
                    || (kind == ErrorKind::Flat && failure.error.names().iter().all(flat))
                {
                    let cause = |cause: &str| {
                        format!("the posterior is improper, so it cannot be sampled: {cause}")
                    };
                    return Err(failure.error.reworded(cause));
                }
                let scales: Vec<f64> = failure
                    .point
                    .scales()
                    .into_iter()
                    .map(|scale| if scale < 1e-6 { 1.0 } else { scale })
                    .collect();
                vec![Base {
                    factor: diagonal(&scales),
                    value: failure.point.value,
                    centre: failure.point.position,
                }]
            }
        };
        let mut launch = Self {
            program,
            transform: posterior.transform.clone(),
            bases,
            terrain: Terrain::Unknown,
            skews: Vec::new(),
            poolings: Vec::new(),
            naturals: Vec::new(),
        };
        let mut misfit = launch.misfit();
        if misfit > GAUSSIAN && launch.bases.len() == 1 {
            misfit = launch.straighten(misfit, &programs, &posterior.structure.roles.spreads);
        }
        launch.terrain = match misfit {
            ..GAUSSIAN => Terrain::Gaussian,
            ..SKEWED => Terrain::Skewed,
            _ => Terrain::Unknown,
        };
        Ok(launch)
    }

    /// Taking the log of a positive slope bends the straight ridge that it makes with an intercept.
    /// This tries a map for each that is straight where the mass is, and keeps those that help.
    fn straighten(&mut self, mut misfit: f64, programs: &Programs, spreads: &[bool]) -> f64 {
        const MOST: usize = 8;
        let one_sided = |at: &usize| {
            !spreads[*at]
                && (self.transform.bounds[*at].hi - self.transform.bounds[*at].lo).is_infinite()
        };
        for at in
            self.transform.bounded.iter().copied().filter(one_sided).take(MOST).collect::<Vec<_>>()
        {
            let (mut transform, mut constrained, base) =
                (self.transform.clone(), self.transform.constrained(), &self.bases[0]);
            transform.constrain(&base.centre, &mut constrained);
            let mut covariance: Vec<f64> =
                (0..transform.len()).map(|other| f64::from(other == at)).collect();
            base.factor.solve(&mut covariance);
            transform.softplus_scales[at] =
                constrained.slope[at].abs() * covariance[at].sqrt() / 2.0;
            let goal = Stop { within: 1e-4, ..Stop::after(30) };
            let climbed = maximise(
                &mut JointDensity::new(programs, &transform, true),
                transform.unconstrain(&constrained.params),
                goal,
            );
            let Some(climbed) = climbed.filter(|climbed| matches!(climbed.end, End::Mode(_)))
            else {
                continue;
            };
            let base = Base::at(&climbed.point, self.program.work());
            let before = (
                std::mem::replace(&mut self.transform, transform),
                std::mem::replace(&mut self.bases[0], base),
            );
            match self.misfit() {
                less if less < misfit => misfit = less,
                _ => (self.transform, self.bases[0]) = before,
            }
        }
        misfit
    }

    /// Whether the approximation has reduced to a point, as far as rounding lets it.
    fn is_collapsed(&self) -> bool {
        let Base { centre, factor, .. } = &self.bases[0];
        centre.iter().enumerate().any(|(at, x)| factor.pivot(at) * x.abs().max(1e-40) > 1e13)
    }

    /// The mean squared gap between the log density and its approximations, at a few points drawn
    /// half as wide again, to feel the tails.
    fn misfit(&self) -> f64 {
        const PROBES: usize = 32;
        let of_base = |(index, base): (usize, &Base)| {
            let (mut density, mut rng) =
                (Whitened::new(self, index, true), random::stream(0, "probe", 0));
            let mut x = vec![0.0; density.len()];
            let gaps = (0..PROBES).map(|_| {
                noise(&mut rng, &mut x);
                x.iter_mut().for_each(|x| *x *= 1.5);
                (density.value(&x) - base.value + dot(&x, &x) / 2.0).powi(2)
            });
            gaps.sum::<f64>() / PROBES as f64
        };
        self.bases.iter().enumerate().map(of_base).fold(0.0, f64::max)
    }
}
