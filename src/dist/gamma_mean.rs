use super::family::{Arg, ArgRole, Centre, Domain, Edge, Family, distribution, each};
use super::{gamma, variate};

distribution! {
    /// The gamma distribution by its mean: `dgamma2(mu, scale)` in formulas.
    ///
    /// Both arguments are positive, and the variance is `mu * scale`. It is [`Gamma`](super::Gamma)
    /// with shape `mu / scale` and rate `1 / scale`.
    GammaMean(mu, scale): Continuous
}

pub(crate) static FAMILY: Family = Family {
    names: &["dgamma2"],
    args: &[
        Arg { names: &["mu", "mean"], domain: Domain::Positive, role: ArgRole::Rate },
        Arg { names: &["scale"], domain: Domain::Positive, role: ArgRole::Shape },
    ],
    domain: Domain::Positive,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let (mu, scale) = (args[0], args[1]);
        gamma::log_density(x, mu / scale, 1.0 / scale, -scale.ln())
    },
    centre: Centre::Mean(|args| args[0]),
    typical: Some(|args| (args[0], args[0].sqrt() * args[1].sqrt())),
    draw: Some(|rng, args, out| {
        each(args, out, |[mu, scale]| variate::positive(variate::gamma(rng, mu / scale) * scale))
    }),
};
