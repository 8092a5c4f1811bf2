use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{gamma, variate};

distribution! {
    /// The gamma distribution by its mean: `dgamma2(mu, scale)` in formulas.
    ///
    /// Both arguments are positive, and the variance is `mu * scale`. It is [`Gamma`](super::Gamma)
    /// with shape `mu / scale` and rate `1 / scale`.
    GammaMean(mu, scale): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dgamma2"],
    args: &[
        Arg { names: &["mu", "mean"], domain: Domain::Positive, role: ArgRole::Rate },
        Arg { names: &["scale"], domain: Domain::Positive, role: ArgRole::Shape },
    ],
    domain: Domain::Positive,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let mu = args[0];
        let scale = args[1];
        gamma::log_density(x, mu / scale, 1.0 / scale, -scale.ln())
    },
    tails: Some(|x, args| (x / args[1]).ln_gamma_tails(args[0] / args[1])),
    centre: Centre::Mean(|args| args[0]),
    typical: Some(|args| (args[0], args[0].sqrt() * args[1].sqrt())),
    draw: Some(|rng, args, out| {
        each(args, out, |[mu, scale]| variate::positive(variate::gamma(rng, mu / scale) * scale))
    }),
};
