use super::basic::{Basic, Centre, Edge, each};
use super::count;
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use crate::graph::Sym;

distribution! {
    /// The Poisson distribution: `dpois(lambda)` in formulas.
    ///
    /// The mean `lambda` is from 0 up. The probability of the count `x` is
    /// `lambda^x * exp(-lambda) / x!`.
    Poisson(lambda)
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dpois", "poisson"],
    args: &[Arg { names: &["lambda", "rate"], domain: Domain::NonNegative, role: ArgRole::Rate }],
    domain: Domain::Count,
    edges: [Edge::Open; 2],
    log_density: |x, args| ln_series_term(x, args[0]) - args[0],
    tails: Some(|x, args| tails(x, args[0])),
    centre: Centre::Mean(|args| args[0]),
    typical: None,
    draw: Some(|rng, args, out| each(args, out, |[lambda]| count::poisson(rng, lambda))),
};

/// `ln(lambda^x / x!)`, which is 0 wherever `x` is.
pub(super) fn ln_series_term<'g>(x: Sym<'g>, lambda: Sym<'g>) -> Sym<'g> {
    x.xlogy(lambda) - (x + 1.0).ln_gamma()
}

/// A count is at most `x` if the wait for event `x + 1` is longer than `lambda`.
pub(super) fn tails<'g>(x: Sym<'g>, lambda: Sym<'g>) -> [Sym<'g>; 2] {
    let [sooner, later] = lambda.ln_gamma_tails(x + 1.0);
    [later, sooner]
}
