use std::f64::consts::LN_2;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{normal, variate};

distribution! {
    /// The half-Normal distribution: `dhalfnorm(sd)` in formulas.
    ///
    /// `sd` is positive, and is that of the Normal before it is folded at 0. The density is
    /// `2 * exp(-(x / sd)^2 / 2) / (sd * sqrt(2 * pi))`, for `x` from 0 up.
    HalfNormal(sd): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dhalfnorm", "half_normal"],
    args: &[Arg { names: &["sd", "sigma"], domain: Domain::Positive, role: ArgRole::Scale }],
    domain: Domain::NonNegative,
    edges: [Edge::Open; 2],
    log_density: |x, args| normal::log_density(x, x.constant(0.0), args[0]) + LN_2,
    tails: Some(|x, args| (0.5 * (x / args[0]).square()).ln_gamma_tails(x.constant(0.5))),
    centre: Centre::Mean(|args| args[0] * std::f64::consts::FRAC_2_PI.sqrt()),
    typical: Some(|args| (0.8 * args[0], 0.6 * args[0])),
    draw: Some(|rng, args, out| each(args, out, |[sd]| sd * variate::normal(rng).abs())),
};
