//! Everything that is worked out before the chains run: where they start, and in what coordinates.

use std::sync::Arc;

use super::multilevel;
use super::pooling::Pooling;
use super::skew::Skew;
use super::whitened::Whitened;
use crate::data::Data;
use crate::engine::{Order, Posterior, Prior, Program, Schema, Space};
use crate::error::{ErrorKind, Result};
use crate::graph::Graph;
use crate::infer::mvn::noise;
use crate::infer::search::{Point, Programs, Starts, dot, search};
use crate::model::Wanted;
use crate::numeric::{Arrow, Factor, Shape};
use crate::random;

pub(super) struct Launch {
    pub(super) program: Program,
    pub(super) space: Space,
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
    Multilevel,
    Unknown,
}

impl Base {
    /// The approximation with the curvature at `point`, or only its diagonal if the whole is not
    /// positive definite, or would cost more to apply than the density of `work` operations.
    pub(super) fn at(point: &Point, work: usize) -> Self {
        let (n, affordable) = (point.position.len(), point.curvature.shape.storage() <= 4 * work);
        let factor = affordable.then(|| point.curvature.factor(&vec![0.0; n])).flatten();
        Self {
            centre: point.position.clone(),
            value: point.value,
            factor: factor.unwrap_or_else(|| diagonal(&point.scales())),
        }
    }
}

fn diagonal(precisions: &[f64]) -> Factor {
    let zeros = Arrow::zeros(Arc::new(Shape::diagonal(precisions.len())));
    zeros.factor(precisions).expect("scales are positive and finite")
}

impl Launch {
    pub(super) fn new(
        schema: &Schema,
        data: &Data,
        wanted: &[(Wanted, f64)],
        order: Order,
    ) -> Result<Self> {
        let graph = Graph::new();
        let mut posterior = Posterior::new(&graph, schema, data, &[])?;
        let (starts, programs) = (Starts::new(&posterior, wanted)?, Programs::new(&mut posterior));
        if !posterior.structure.scales.is_empty() {
            return multilevel::launch(&mut posterior, &programs, &starts, data, order);
        }
        let program = posterior.compile(order);
        let bases = match search(&mut posterior, &programs, &starts, true)? {
            Ok(peaks) => peaks.iter().map(|peak| Base::at(&peak.point, program.work())).collect(),
            Err(failure) => {
                // This density has its Jacobian, so it must fall off everywhere to have finite mass.
                let flat = |name: &String| {
                    schema.names.position(name).is_some_and(|at| posterior.structure.flat[at])
                };
                let kind = failure.error.kind();
                if matches!(kind, ErrorKind::NoMaximum)
                    || (kind == ErrorKind::Flat && failure.error.names().iter().all(flat))
                {
                    let cause = |cause: &str| {
                        format!(
                            "the posterior is improper, so it cannot be sampled: {}",
                            cause.replace(", or sample with `nuts`", "")
                        )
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
            space: posterior.space.clone(),
            bases,
            terrain: Terrain::Unknown,
            skews: Vec::new(),
            poolings: Vec::new(),
            naturals: Vec::new(),
        };
        if (0..launch.bases.len()).all(|base| launch.is_gaussian(base)) {
            launch.terrain = Terrain::Gaussian;
        }
        Ok(launch)
    }

    /// Whether the density, at a few draws from an approximation, is about what that says.
    fn is_gaussian(&self, base: usize) -> bool {
        const PROBES: usize = 16;
        let (mut density, mut rng) =
            (Whitened::new(self, base, true), random::stream(0, "probe", 0));
        let mut x = vec![0.0; density.len()];
        let errors = (0..PROBES).map(|_| {
            noise(&mut rng, &mut x);
            (density.value(&x) - self.bases[base].value + dot(&x, &x) / 2.0).powi(2)
        });
        errors.sum::<f64>() / PROBES as f64 <= 0.25
    }
}
