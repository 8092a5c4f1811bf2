use rand::RngExt;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use crate::graph::{Op, View};

distribution! {
    /// The Bernoulli distribution: `dbern(prob)` in formulas.
    ///
    /// The outcome is 1 with probability `prob`, and otherwise 0.
    Bernoulli(prob)
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dbern", "bernoulli"],
    args: &[Arg {
        names: &["prob", "p", "theta"],
        domain: Domain::Probability,
        role: ArgRole::Rate,
    }],
    domain: Domain::Count,
    edges: [Edge::Open, Edge::At(1.0)],
    log_density: |x, args| match args[0].view() {
        // These links have `1 - f(z) = f(-z)`, so one term serves both outcomes.
        View::Op(Op::InvLogit, [z, ..]) => -((1.0 - 2.0 * x) * z).softplus(),
        View::Op(Op::NormalCdf, [z, ..]) => ((2.0 * x - 1.0) * z).normal_cdf().ln(),
        _ => x.xlogy(args[0]) + (1.0 - x).abs().xlog1my(args[0]),
    },
    tails: Some(|_, args| [args[0].ln_1m(), args[0].ln()]),
    centre: Centre::Mean(|args| args[0]),
    typical: None,
    draw: Some(|rng, args, out| each(args, out, |[prob]| f64::from(rng.random::<f64>() < prob))),
};
