use std::f64::consts::LN_2;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{cauchy, variate};

distribution! {
    /// The half-Cauchy distribution: `dhalfcauchy(scale)` in formulas.
    ///
    /// `scale` is positive, and is the median. The density is
    /// `2 / (pi * scale * (1 + (x / scale)^2))`, for `x` from 0 up.
    HalfCauchy(scale): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dhalfcauchy", "half_cauchy"],
    args: &[Arg { names: &["scale", "sigma"], domain: Domain::Positive, role: ArgRole::Scale }],
    domain: Domain::NonNegative,
    edges: [Edge::Open; 2],
    log_density: |x, args| cauchy::log_density(x, x.constant(0.0), args[0]) + LN_2,
    tails: Some(|x, args| {
        (2.0 * (x / args[0]).ln()).ln_beta_tails(x.constant(0.5), x.constant(0.5))
    }),
    centre: Centre::Median(|args| args[0]),
    typical: Some(|args| (args[0], args[0])),
    draw: Some(|rng, args, out| each(args, out, |[scale]| scale * variate::cauchy(rng).abs())),
};
