use std::f64::consts::PI;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{student_t, variate};
use crate::graph::Sym;

distribution! {
    /// The Cauchy distribution: `dcauchy(location, scale)` in formulas.
    ///
    /// `scale` is positive. The density is `1 / (pi * scale * (1 + z^2))` with
    /// `z = (x - location) / scale`, for any `x`. It has no mean.
    Cauchy(location, scale): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dcauchy", "cauchy"],
    args: &[
        Arg { names: &["location", "mu"], domain: Domain::Real, role: ArgRole::Location },
        Arg { names: &["scale", "sigma"], domain: Domain::Positive, role: ArgRole::Scale },
    ],
    domain: Domain::Real,
    edges: [Edge::Open; 2],
    log_density: |x, args| log_density(x, args[0], args[1]),
    tails: Some(|x, args| student_t::tails((x - args[0]) / args[1], x.constant(1.0))),
    centre: Centre::Median(|args| args[0]),
    typical: Some(|args| (args[0], args[1])),
    draw: Some(|rng, args, out| {
        each(args, out, |[location, scale]| location + scale * variate::cauchy(rng))
    }),
};

pub(super) fn log_density<'g>(x: Sym<'g>, location: Sym<'g>, scale: Sym<'g>) -> Sym<'g> {
    -((x - location) / scale).square().ln_1p() - (scale.ln() + PI.ln())
}
