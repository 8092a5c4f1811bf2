use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{beta, variate};

distribution! {
    /// The beta distribution by its mean: `dbeta2(prob, theta)` in formulas.
    ///
    /// The mean `prob` is strictly between 0 and 1, and the concentration `theta` is positive. It is
    /// [`Beta`](super::Beta) with shapes `prob * theta` and `(1 - prob) * theta`.
    BetaMean(prob, theta): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dbeta2", "beta_proportion"],
    args: &[
        Arg { names: &["prob", "p", "mu"], domain: Domain::Fraction, role: ArgRole::Rate },
        Arg { names: &["theta", "kappa"], domain: Domain::Positive, role: ArgRole::Shape },
    ],
    domain: Domain::Fraction,
    edges: [Edge::Open; 2],
    log_density: |x, args| {
        let prob = args[0];
        let theta = args[1];
        beta::log_density(x, prob * theta, (1.0 - prob) * theta, theta)
    },
    tails: Some(|x, args| {
        (x.ln() - x.ln_1m()).ln_beta_tails(args[0] * args[1], (1.0 - args[0]) * args[1])
    }),
    centre: Centre::Mean(|args| args[0]),
    typical: Some(|args| beta::typical(args[0], args[1])),
    draw: Some(|rng, args, out| {
        each(args, out, |[prob, theta]| {
            variate::fraction(variate::beta(rng, prob * theta, (1.0 - prob) * theta))
        })
    }),
};
