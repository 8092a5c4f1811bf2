use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::variate;

distribution! {
    /// The inverse gamma distribution: `dinvgamma(shape, scale)` in formulas.
    ///
    /// Both arguments are positive. `1 / x` is [`Gamma`](super::Gamma) with this shape and a rate of
    /// `scale`. The mean is `scale / (shape - 1)`, and is infinite for a shape up to 1.
    InverseGamma(shape, scale): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dinvgamma", "inv_gamma"],
    args: &[
        Arg::new(&["shape", "alpha"], Domain::Positive, ArgRole::Shape),
        Arg::new(&["scale", "beta"], Domain::Positive, ArgRole::Rate),
    ],
    domain: Domain::Positive,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let shape = args[0];
        let scale = args[1];
        shape * scale.ln() - shape.ln_gamma() - (shape + 1.0) * x.ln() - scale / x
    },
    tails: Some(|x, args| {
        let [above, below] = (args[1] / x).ln_gamma_tails(args[0]);
        [below, above]
    }),
    centre: Centre::Mean(|args| args[1] / (args[0] - 1.0).max(args[0].constant(0.0))),
    typical: Some(|args| (args[1] / args[0], args[1] / args[0] / args[0].max(1.0).sqrt())),
    draw: Some(|rng, args, out| {
        each(args, out, |[shape, scale]| variate::positive(scale / variate::gamma(rng, shape)))
    }),
};
