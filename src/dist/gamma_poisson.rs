use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{count, poisson, variate};
use crate::graph::Op;

distribution! {
    /// The gamma-Poisson, or negative binomial, distribution: `dgampois(mean, phi)` in formulas.
    ///
    /// A Poisson count whose rate is gamma with shape `phi`. `mean` is from 0 up and `phi` is
    /// positive. The variance is `mean + mean^2 / phi`, so a large `phi` gives the Poisson.
    GammaPoisson(mean, phi)
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dgampois", "neg_binomial_2"],
    args: &[
        Arg { names: &["mean", "mu", "lambda"], domain: Domain::NonNegative, role: ArgRole::Rate },
        Arg { names: &["phi"], domain: Domain::Positive, role: ArgRole::Shape },
    ],
    domain: Domain::Count,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let mean = args[0];
        let phi = args[1];
        let ln_1p_ratio = match mean.inside(Op::Exp) {
            Some(ln_mean) => (ln_mean - phi.ln()).softplus(),
            None => (mean / phi).ln_1p(),
        };
        poisson::ln_series_term(x, mean) - (x + phi) * ln_1p_ratio
            + (phi.ln_rising(x) - x * phi.ln())
    },
    tails: Some(|x, args| (args[1].ln() - args[0].ln()).ln_beta_tails(args[1], x + 1.0)),
    centre: Centre::Mean(|args| args[0]),
    typical: None,
    draw: Some(|rng, args, out| {
        each(args, out, |[mean, phi]| {
            let rate = mean * (variate::gamma(rng, phi) / phi);
            count::poisson(rng, rate)
        })
    }),
};
