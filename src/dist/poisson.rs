use super::count;
use super::family::{Arg, ArgRole, Centre, Domain, Edge, Family, distribution, each};
use crate::graph::Sym;

distribution! {
    /// The Poisson distribution: `dpois(lambda)` in formulas.
    ///
    /// The mean `lambda` is from 0 up. The probability of the count `x` is
    /// `lambda^x * exp(-lambda) / x!`.
    Poisson(lambda)
}

pub(crate) static FAMILY: Family = Family {
    names: &["dpois", "poisson"],
    args: &[Arg { names: &["lambda", "rate"], domain: Domain::NonNegative, role: ArgRole::Rate }],
    domain: Domain::Count,
    edges: [Edge::Open; 2],
    log_density: |x, args| ln_series_term(x, args[0]) - args[0],
    centre: Centre::Mean(|args| args[0]),
    typical: None,
    draw: Some(|rng, args, out| each(args, out, |[lambda]| count::poisson(rng, lambda))),
};

/// `ln(lambda^x / x!)`, which is 0 wherever `x` is.
pub(super) fn ln_series_term<'g>(x: Sym<'g>, lambda: Sym<'g>) -> Sym<'g> {
    x.xlogy(lambda) - (x + 1.0).ln_gamma()
}
