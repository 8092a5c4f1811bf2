use std::f64::consts::PI;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::variate;
use crate::graph::Sym;

distribution! {
    /// Student's t distribution: `dstudent(nu, mu, sigma)` in formulas.
    ///
    /// The degrees of freedom `nu` and the scale `sigma` are positive. The density is proportional to
    /// `(1 + z^2 / nu)^(-(nu + 1) / 2)` with `z = (x - mu) / sigma`, for any `x`.
    StudentT(nu, mu, sigma): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dstudent", "student_t"],
    args: &[
        Arg { names: &["nu", "df"], domain: Domain::Positive, role: ArgRole::Shape },
        Arg { names: &["mu", "location"], domain: Domain::Real, role: ArgRole::Location },
        Arg { names: &["sigma", "scale"], domain: Domain::Positive, role: ArgRole::Scale },
    ],
    domain: Domain::Real,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let nu = args[0];
        let mu = args[1];
        let sigma = args[2];
        let height = (0.5 * nu).ln_rising(x.constant(0.5)) - 0.5 * (nu.ln() + PI.ln());
        -0.5 * (nu + 1.0) * (((x - mu) / sigma).square() / nu).ln_1p() + (height - sigma.ln())
    },
    tails: Some(|x, args| tails((x - args[1]) / args[2], args[0])),
    centre: Centre::Median(|args| args[1]),
    typical: Some(|args| (args[1], args[2])),
    draw: Some(|rng, args, out| {
        each(args, out, |[nu, mu, sigma]| mu + sigma * variate::student(rng, nu))
    }),
};

/// `2 asinh(t / sqrt(nu))` is the log odds of a beta variate whose shapes are both `nu / 2`. Unlike
/// the usual form in `t^2`, this is smooth at 0.
pub(super) fn tails<'g>(t: Sym<'g>, nu: Sym<'g>) -> [Sym<'g>; 2] {
    (2.0 * (t / nu.sqrt()).asinh()).ln_beta_tails(0.5 * nu, 0.5 * nu)
}
