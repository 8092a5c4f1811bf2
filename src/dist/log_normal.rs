use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{normal, variate};

distribution! {
    /// The log-Normal distribution: `dlnorm(meanlog, sdlog)` in formulas.
    ///
    /// `x` is positive, and `log(x)` is Normal with mean `meanlog` and the positive sd `sdlog`.
    LogNormal(meanlog, sdlog): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dlnorm", "lognormal"],
    args: &[
        Arg { names: &["meanlog", "mu"], domain: Domain::Real, role: ArgRole::Rate },
        Arg { names: &["sdlog", "sigma"], domain: Domain::Positive, role: ArgRole::Shape },
    ],
    domain: Domain::Positive,
    edges: [Edge::Open; 2],
    log_density: |x, args| normal::log_density(x.ln(), args[0], args[1]) - x.ln(),
    tails: Some(|x, args| normal::tails((x.ln() - args[0]) / args[1])),
    centre: Centre::Mean(|args| (args[0] + args[1].square() / 2.0).exp()),
    typical: Some(|args| (args[0].exp(), args[0].exp() * args[1])),
    draw: Some(|rng, args, out| {
        each(args, out, |[meanlog, sdlog]| {
            variate::positive((meanlog + sdlog * variate::normal(rng)).exp())
        })
    }),
};
