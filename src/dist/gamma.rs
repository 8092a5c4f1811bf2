use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::variate;
use crate::graph::Sym;

distribution! {
    /// The gamma distribution: `dgamma(shape, rate)` in formulas.
    ///
    /// Both arguments are positive, and the mean is `shape / rate`. The density is
    /// `rate^shape * x^(shape - 1) * exp(-rate * x) / gamma(shape)`, for positive `x`.
    Gamma(shape, rate): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dgamma", "gamma"],
    args: &[
        Arg { names: &["shape", "alpha"], domain: Domain::Positive, role: ArgRole::Rate },
        Arg { names: &["rate", "beta"], domain: Domain::Positive, role: ArgRole::Rate },
    ],
    domain: Domain::Positive,
    edges: [Edge::Open; 2],
    log_density: |x, args| log_density(x, args[0], args[1], args[1].ln()),
    tails: Some(|x, args| (args[1] * x).ln_gamma_tails(args[0])),
    centre: Centre::Mean(|args| args[0] / args[1]),
    typical: Some(|args| (args[0] / args[1], args[0].sqrt() / args[1])),
    draw: Some(|rng, args, out| {
        each(args, out, |[shape, rate]| variate::positive(variate::gamma(rng, shape) / rate))
    }),
};

pub(super) fn log_density<'g>(
    x: Sym<'g>,
    shape: Sym<'g>,
    rate: Sym<'g>,
    ln_rate: Sym<'g>,
) -> Sym<'g> {
    (shape - 1.0).xlogy(x) - rate * x + (shape * ln_rate - shape.ln_gamma())
}
