use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{binomial, count, variate};
use crate::graph::Sym;

distribution! {
    /// The beta-binomial distribution: `dbetabinom(size, prob, theta)` in formulas.
    ///
    /// A binomial count out of `size`, whose probability is [`BetaMean`](super::BetaMean) with mean
    /// `prob` and the positive concentration `theta`. A large `theta` gives the binomial.
    BetaBinomial(size, prob, theta)
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dbetabinom"],
    args: &[
        Arg { names: &["size", "n", "N"], domain: Domain::Count, role: ArgRole::Rate },
        Arg { names: &["prob", "p"], domain: Domain::Probability, role: ArgRole::Rate },
        Arg { names: &["theta"], domain: Domain::Positive, role: ArgRole::Shape },
    ],
    domain: Domain::Count,
    edges: [Edge::Open, Edge::Arg(0)],
    log_density,
    tails: None,
    centre: Centre::Mean(|args| args[0] * args[1]),
    typical: None,
    draw: Some(|rng, args, out| {
        each(args, out, |[size, prob, theta]| {
            let prob = variate::beta(rng, prob * theta, (1.0 - prob) * theta);
            count::binomial(rng, size, prob)
        })
    }),
};

fn log_density<'g>(x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
    let size = args[0];
    let prob = args[1];
    let theta = args[2];
    // A product of no factors is 1 wherever it starts, so there a shape of 0 is moved off its pole.
    let rising =
        |share: Sym<'g>, n: Sym<'g>| (share * theta + n.less(x.constant(1.0))).ln_rising(n);
    rising(prob, x) + rising(1.0 - prob, size - x) - theta.ln_rising(size)
        + binomial::ln_choose(size, x)
}
