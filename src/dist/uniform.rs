use rand::RngExt;
use rand::distr::Open01;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};

distribution! {
    /// The uniform distribution: `dunif(min, max)` in formulas.
    ///
    /// `min` is below `max`, and both are finite. The density is `1 / (max - min)` between them.
    Uniform(min, max): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dunif", "uniform"],
    args: &[
        Arg { names: &["min", "alpha"], domain: Domain::Real, role: ArgRole::Rate },
        Arg { names: &["max", "beta"], domain: Domain::Real, role: ArgRole::Rate },
    ],
    domain: Domain::Real,
    edges: [Edge::Arg(0), Edge::Arg(1)],
    log_density: |x, args| {
        let (min, max) = (args[0], args[1]);
        min.less(max).select(-(max - min).ln(), x.constant(f64::NEG_INFINITY))
    },
    tails: Some(|x, args| [x - args[0], args[1] - x].map(|part| (part / (args[1] - args[0])).ln())),
    centre: Centre::Mean(|args| (args[0] + args[1]) / 2.0),
    typical: Some(|args| (args[0] / 2.0 + args[1] / 2.0, (args[1] - args[0]) / 12f64.sqrt())),
    draw: Some(|rng, args, out| {
        each(args, out, |[min, max]| {
            let u: f64 = rng.sample(Open01);
            // The width itself may overflow.
            if min < max { (min * (1.0 - u) + max * u).clamp(min, max) } else { f64::NAN }
        })
    }),
};
