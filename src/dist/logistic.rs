use rand::RngExt;
use rand::distr::Open01;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};

distribution! {
    /// The logistic distribution: `dlogis(location, scale)` in formulas.
    ///
    /// `scale` is positive. The CDF is `inv_logit((x - location) / scale)`, for any `x`.
    Logistic(location, scale): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dlogis", "logistic"],
    args: &[
        Arg::new(&["location", "mu"], Domain::Real, ArgRole::Location),
        Arg::new(&["scale", "sigma"], Domain::Positive, ArgRole::Scale),
    ],
    domain: Domain::Real,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let z = (x - args[0]) / args[1];
        -z.softplus() - (-z).softplus() - args[1].ln()
    },
    tails: Some(|x, args| {
        let z = (x - args[0]) / args[1];
        [-(-z).softplus(), -z.softplus()]
    }),
    centre: Centre::Mean(|args| args[0]),
    typical: Some(|args| (args[0], 1.8 * args[1])),
    draw: Some(|rng, args, out| {
        each(args, out, |[location, scale]| {
            let u: f64 = rng.sample(Open01);
            location + scale * (u / (1.0 - u)).ln()
        })
    }),
};
