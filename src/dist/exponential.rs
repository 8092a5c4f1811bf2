use rand::RngExt;
use rand_distr::Exp1;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};

distribution! {
    /// The exponential distribution: `dexp(rate)` in formulas.
    ///
    /// `rate` is positive, and the mean is `1 / rate`. The density is `rate * exp(-rate * x)`, for
    /// `x` from 0 up.
    Exponential(rate): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dexp", "exponential"],
    args: &[Arg {
        names: &["rate", "lambda", "beta"],
        domain: Domain::Positive,
        role: ArgRole::Rate,
    }],
    domain: Domain::NonNegative,
    edges: [Edge::Open; 2],
    log_density: |x, args| args[0].ln() - args[0] * x,
    tails: Some(|x, args| [(-(args[0] * x)).ln_1m_exp(), -(args[0] * x)]),
    centre: Centre::Mean(|args| 1.0 / args[0]),
    typical: Some(|args| (1.0 / args[0], 1.0 / args[0])),
    draw: Some(|rng, args, out| each(args, out, |[rate]| rng.sample::<f64, _>(Exp1) / rate)),
};
