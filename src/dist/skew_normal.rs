use std::f64::consts::{FRAC_2_PI, LN_2};

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{normal, variate};

distribution! {
    /// The skew-Normal distribution: `dskewnorm(xi, omega, alpha)` in formulas.
    ///
    /// The scale `omega` is positive. The density is that of a Normal with mean `xi` and sd `omega`,
    /// times `2 * Phi(alpha * (x - xi) / omega)`. A positive `alpha` gives a longer right tail.
    SkewNormal(xi, omega, alpha): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dskewnorm", "skew_normal"],
    args: &[
        Arg::new(&["xi", "location"], Domain::Real, ArgRole::Location),
        Arg::new(&["omega", "scale"], Domain::Positive, ArgRole::Scale),
        Arg::new(&["alpha", "shape"], Domain::Real, ArgRole::Shape),
    ],
    domain: Domain::Real,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let xi = args[0];
        let omega = args[1];
        let alpha = args[2];
        normal::log_density(x, xi, omega) + (alpha * ((x - xi) / omega)).normal_cdf().ln() + LN_2
    },
    tails: None,
    centre: Centre::Mean(|args| {
        args[0] + args[1] * FRAC_2_PI.sqrt() * args[2] / (1.0 + args[2].square()).sqrt()
    }),
    typical: Some(|args| {
        (args[0] + args[1] * FRAC_2_PI.sqrt() * args[2] / args[2].hypot(1.0), args[1])
    }),
    // A draw is kept with the chance `Phi(alpha * z)`, and otherwise mirrored.
    draw: Some(|rng, args, out| {
        each(args, out, |[xi, omega, alpha]| {
            let z = variate::normal(rng);
            xi + omega * if variate::normal(rng) < alpha * z { z } else { -z }
        })
    }),
};
