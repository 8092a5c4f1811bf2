use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::variate;
use crate::graph::{Op, Sym};
use crate::numeric::math::LN_SQRT_2PI;

distribution! {
    /// The beta distribution: `dbeta(shape1, shape2)` in formulas.
    ///
    /// Both shapes are positive, and the mean is `shape1 / (shape1 + shape2)`. The density is
    /// proportional to `x^(shape1 - 1) * (1 - x)^(shape2 - 1)`, for `x` strictly between 0 and 1.
    Beta(shape1, shape2): Continuous
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dbeta", "beta"],
    args: &[
        Arg { names: &["shape1", "alpha"], domain: Domain::Positive, role: ArgRole::Rate },
        Arg { names: &["shape2", "beta"], domain: Domain::Positive, role: ArgRole::Rate },
    ],
    domain: Domain::Fraction,
    edges: [Edge::Open; 2],
    log_density: |x, args| log_density(x, args[0], args[1], args[0] + args[1]),
    tails: Some(|x, args| (x.ln() - x.ln_1m()).ln_beta_tails(args[0], args[1])),
    centre: Centre::Mean(|args| args[0] / (args[0] + args[1])),
    typical: Some(|args| typical(args[0] / (args[0] + args[1]), args[0] + args[1])),
    draw: Some(|rng, args, out| {
        each(args, out, |[a, b]| variate::fraction(variate::beta(rng, a, b)))
    }),
};

/// `total` is `a + b`, which the caller may have in a form that every row shares.
pub(super) fn log_density<'g>(x: Sym<'g>, a: Sym<'g>, b: Sym<'g>, total: Sym<'g>) -> Sym<'g> {
    // Stirling's formula for the beta function, so that a large shape does not swamp a small one.
    let part = |own: Sym<'g>, other: Sym<'g>| {
        (own - 0.5) * (other / own).ln_1p() - own.unary(Op::Stirling)
    };
    let whole = 0.5 * total.ln() + total.unary(Op::Stirling) - LN_SQRT_2PI;
    (a - 1.0).xlogy(x) + (b - 1.0).xlog1my(x) + (part(a, b) + part(b, a) + whole)
}

pub(super) fn typical(mean: f64, total: f64) -> (f64, f64) {
    (mean, (mean * (1.0 - mean) / (total + 1.0)).sqrt())
}
