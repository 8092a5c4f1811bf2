//! The density that is sampled, and the coordinates in which it is about standard Normal.

use super::copula::Copula;
use super::drift::Drift;
use super::metric;
use super::noncentring::NonCentring;
use super::ridge::Ridge;
use crate::engine::{NaturalValues, Program, Transform};
use crate::numeric::Factor;
use crate::optimize::Point;

pub(super) struct Target {
    pub(super) program: Program,
    pub(super) transform: Transform,
    pub(super) natural: Option<NaturalValues>,
    /// Whether the density may be 0 somewhere inside the supports of the parameters.
    pub(super) has_walls: bool,
}

/// The coordinates about one mode.
pub(super) struct Preconditioner {
    /// An unconstrained position.
    pub(super) centre: Vec<f64>,
    /// The parameters that the `copula` gives. They come first among the sampler's coordinates, and
    /// any others are non-centred.
    pub(super) direct: Vec<usize>,
    pub(super) copula: Copula,
    /// What the copula's distances are then bent along.
    pub(super) ridge: Option<Ridge>,
    /// Each depends on the direct parameters, and on those of the maps before it.
    pub(super) noncentrings: Vec<NonCentring>,
    /// What is added to their coordinates first.
    pub(super) drift: Drift,
}

/// How far the Gaussian approximation can be trusted, which sets the length and care of the warm-up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Geometry {
    Gaussian,
    /// Skewed, heavy-tailed or multilevel, but about as wide as the approximation says.
    Skewed,
    Unknown,
}

impl Preconditioner {
    /// One in which the `copula` gives every parameter.
    pub(super) fn of_copula(centre: Vec<f64>, copula: Copula) -> Self {
        let direct = (0..centre.len()).collect();
        Self {
            centre,
            direct,
            copula,
            ridge: None,
            noncentrings: Vec::new(),
            drift: Drift::default(),
        }
    }

    pub(super) fn linear(centre: Vec<f64>, factor: Factor) -> Self {
        Self::of_copula(centre, Copula::gaussian(factor))
    }

    /// One that only shifts the `direct` parameters. Any that are neither those nor non-centred are
    /// held at the `centre`.
    pub(super) fn shifting(
        centre: Vec<f64>,
        direct: Vec<usize>,
        noncentrings: Vec<NonCentring>,
    ) -> Self {
        let copula = Copula::gaussian(metric::diagonal(&vec![1.0; direct.len()]));
        Self { direct, noncentrings, ..Self::of_copula(centre, copula) }
    }

    /// By the curvature at `point`, or else by its diagonal. `work` is that of the density.
    pub(super) fn at(point: &Point, work: usize) -> Self {
        let whole = metric::whole(&point.curvature, work);
        Self::linear(
            point.position.clone(),
            whole.unwrap_or_else(|| metric::diagonal(&point.scales())),
        )
    }
}
