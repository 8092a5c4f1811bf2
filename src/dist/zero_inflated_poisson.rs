use rand::RngExt;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{count, poisson};

distribution! {
    /// The zero-inflated Poisson distribution: `dzipois(p, lambda)` in formulas.
    ///
    /// The count is 0 with probability `p`, and otherwise Poisson with mean `lambda`, from 0 up. So
    /// the probability of 0 is `p + (1 - p) * exp(-lambda)`.
    ZeroInflatedPoisson(p, lambda)
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dzipois"],
    args: &[
        Arg { names: &["p", "prob"], domain: Domain::Probability, role: ArgRole::Rate },
        Arg { names: &["lambda", "rate"], domain: Domain::NonNegative, role: ArgRole::Rate },
    ],
    domain: Domain::Count,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let p = args[0];
        let lambda = args[1];
        let poisson_zero = (1.0 - p).ln() - lambda;
        x.select(poisson_zero, p.ln().ln_add_exp(poisson_zero)) + poisson::ln_series_term(x, lambda)
    },
    tails: Some(|x, args| {
        let [lower, upper] = poisson::tails(x, args[1]);
        [args[0].ln_mix(x.constant(0.0), lower), args[0].ln_1m() + upper]
    }),
    centre: Centre::Mean(|args| (1.0 - args[0]) * args[1]),
    typical: None,
    draw: Some(|rng, args, out| {
        each(
            args,
            out,
            |[p, lambda]| if rng.random::<f64>() < p { 0.0 } else { count::poisson(rng, lambda) },
        )
    }),
};
