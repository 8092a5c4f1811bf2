use std::f64::consts::{LN_2, SQRT_2};

use rand::RngExt;
use rand_distr::Exp1;

use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};

distribution! {
    /// The Laplace, or double exponential, distribution: `dlaplace(location, scale)` in formulas.
    ///
    /// `scale` is positive. The density is `exp(-abs(x - location) / scale) / (2 * scale)`, for any
    /// `x`. It has a kink at the location.
    Laplace(location, scale): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dlaplace", "double_exponential"],
    args: &[
        Arg::new(&["location", "mu"], Domain::Real, ArgRole::Location),
        Arg::new(&["scale", "sigma", "lambda"], Domain::Positive, ArgRole::Scale),
    ],
    domain: Domain::Real,
    edges: [Edge::Open; 2],
    log_density: |x, args| -(x - args[0]).abs() / args[1] - (args[1].ln() + LN_2),
    tails: Some(|x, args| {
        let z = (x - args[0]) / args[1];
        let on_left = z.less(x.constant(0.0));
        let near = on_left.select(z, -z) - LN_2;
        let far = near.ln_1m_exp();
        [on_left.select(near, far), on_left.select(far, near)]
    }),
    centre: Centre::Mean(|args| args[0]),
    typical: Some(|args| (args[0], SQRT_2 * args[1])),
    draw: Some(|rng, args, out| {
        each(args, out, |[location, scale]| {
            let size = scale * rng.sample::<f64, _>(Exp1);
            if rng.random() { location + size } else { location - size }
        })
    }),
};
