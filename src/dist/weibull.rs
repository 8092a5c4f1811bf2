use rand::RngExt;
use rand_distr::Exp1;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::variate;
use crate::graph::Sym;

distribution! {
    /// The Weibull distribution: `dweibull(shape, scale)` in formulas.
    ///
    /// Both arguments are positive. The chance of surviving past a positive `x` is
    /// `exp(-(x / scale)^shape)`, so the hazard rises with `x` if `shape` is above 1.
    Weibull(shape, scale): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dweibull", "weibull"],
    args: &[
        Arg::new(&["shape", "alpha"], Domain::Positive, ArgRole::Shape),
        Arg::new(&["scale", "sigma"], Domain::Positive, ArgRole::Rate),
    ],
    domain: Domain::Positive,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let z = ln_cumulative_hazard(x, args);
        z - z.exp() + args[0].ln() - x.ln()
    },
    tails: Some(|x, args| {
        let ln_survival = -ln_cumulative_hazard(x, args).exp();
        [ln_survival.ln_1m_exp(), ln_survival]
    }),
    centre: Centre::Mean(|args| args[1] * (1.0 + 1.0 / args[0]).ln_gamma().exp()),
    typical: Some(|args| (args[1], args[1] / args[0].max(1.0))),
    draw: Some(|rng, args, out| {
        each(args, out, |[shape, scale]| {
            variate::positive(scale * rng.sample::<f64, _>(Exp1).powf(1.0 / shape))
        })
    }),
};

fn ln_cumulative_hazard<'g>(x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
    args[0] * (x.ln() - args[1].ln())
}
