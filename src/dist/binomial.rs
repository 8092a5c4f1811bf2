use super::basic::{Basic, Centre, Edge, each};
use super::distribution::distribution;
use super::domain::{Arg, ArgRole, Domain};
use super::{bernoulli, count};
use crate::graph::{Op, Sym};

distribution! {
    /// The binomial distribution: `dbinom(size, prob)` in formulas.
    ///
    /// The count of successes in `size` trials, each with probability `prob`. The probability of `x`
    /// is `choose(size, x) * prob^x * (1 - prob)^(size - x)`, for `x` from 0 to `size`.
    Binomial(size, prob)
}

pub(crate) static FAMILY: Basic = Basic {
    names: &["dbinom", "binomial"],
    args: &[
        Arg { names: &["size", "n", "N"], domain: Domain::Count, role: ArgRole::Rate },
        Arg { names: &["prob", "p", "theta"], domain: Domain::Probability, role: ArgRole::Rate },
    ],
    domain: Domain::Count,
    edges: [Edge::Open, Edge::Arg(0)],
    log_density,
    tails: Some(|x, args| (args[1].ln_1m() - args[1].ln()).ln_beta_tails(args[0] - x, x + 1.0)),
    centre: Centre::Mean(|args| args[0] * args[1]),
    typical: None,
    draw: Some(|rng, args, out| each(args, out, |[size, prob]| count::binomial(rng, size, prob))),
};

fn log_density<'g>(x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
    let size = args[0];
    let prob = args[1];
    if size.is(1.0) {
        return (bernoulli::FAMILY.log_density)(x, &[prob]);
    }
    let trials = match prob.inside(Op::InvLogit) {
        // In the log odds of the rarer outcome one softplus serves, and nothing cancels.
        Some(z) => {
            let log_odds = (1.0 - 2.0 * (size - x).less(x)) * z;
            rarer(size, x).mul_no_nan(log_odds) - size.mul_no_nan(log_odds.softplus())
        }
        // `abs` changes nothing in the support, and shows the sign to the proof of concavity.
        None => x.xlogy(prob) + (size - x).abs().xlog1my(prob),
    };
    trials + ln_choose(size, x)
}

/// The lesser of the successes and the failures.
fn rarer<'g>(size: Sym<'g>, x: Sym<'g>) -> Sym<'g> {
    (size - x).less(x).select(size - x, x)
}

pub(super) fn ln_choose<'g>(size: Sym<'g>, x: Sym<'g>) -> Sym<'g> {
    let k = rarer(size, x);
    (size - k + 1.0).ln_rising(k) - (k + 1.0).ln_gamma()
}
