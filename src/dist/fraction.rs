//! The distributions of the single numbers that make up a simplex or a correlation matrix.

use super::basic::{Basic, Centre, Edge, each};
use super::dist::Dist;
use super::domain::{Arg, ArgRole, Domain};
use super::{beta, variate};
use crate::expr::Expr;
use crate::graph::Sym;

/// How far from 1 the total of observed shares may be. It allows for a few rounded to four places.
const ROUNDING: f64 = 1e-3;

/// A Beta with these `shapes`, stretched between two `ends`. The Jacobian of the array that it is
/// part of has the distance from each end to these `powers`.
pub(crate) fn between(shapes: [Expr; 2], ends: [Expr; 2], powers: [f64; 2]) -> Dist {
    let args = shapes.into_iter().chain(ends).chain(powers.map(Expr::from));
    Dist::new(&STRETCHED, args.collect())
}

/// The last share of a whole, which is what the others have `left`.
pub(crate) fn remainder(left: Expr) -> Dist {
    Dist::new(&REMAINDER, vec![left])
}

/// The part of the log density of `x` that is the Jacobian of its array.
pub(crate) fn ln_jacobian<'g>(x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
    args[4].xlogy(x - args[2]) + args[5].xlogy(args[3] - x)
}

pub(crate) static STRETCHED: Basic = Basic {
    names: &["stretched_beta"],
    args: &[
        Arg::new(&["shape1"], Domain::Positive, ArgRole::Rate),
        Arg::new(&["shape2"], Domain::Positive, ArgRole::Rate),
        Arg::new(&["lower"], Domain::Real, ArgRole::Rate),
        Arg::new(&["upper"], Domain::Real, ArgRole::Rate),
        Arg::new(&["power"], Domain::Real, ArgRole::Rate),
    ],
    domain: Domain::Real,
    edges: [Edge::Arg(2), Edge::Arg(3)],
    log_density: |x, args| {
        let width = args[3] - args[2];
        beta::log_density((x - args[2]) / width, args[0], args[1], args[0] + args[1]) - width.ln()
    },
    tails: None,
    centre: Centre::Mean(|args| args[2] + (args[3] - args[2]) * args[0] / (args[0] + args[1])),
    typical: Some(|args| {
        let (mean, sd) = beta::typical(args[0] / (args[0] + args[1]), args[0] + args[1]);
        let width = args[3] - args[2];
        (args[2] + width * mean, width * sd)
    }),
    draw: Some(|rng, args, out| {
        each(args, out, |[a, b, lower, upper]| {
            let x = lower + (upper - lower) * variate::beta(rng, a, b);
            x.max(lower.next_up()).min(upper.next_down())
        })
    }),
};

static REMAINDER: Basic = Basic {
    names: &["last share"],
    args: &[Arg::new(&["remainder"], Domain::Real, ArgRole::Rate)],
    domain: Domain::Fraction,
    edges: [Edge::Open; 2],
    log_density: |x, args| x.guard(args[0] - ROUNDING, args[0] + ROUNDING),
    tails: None,
    centre: Centre::Mean(|args| args[0]),
    typical: None,
    draw: Some(|_, args, out| each(args, out, |[left]| variate::fraction(left))),
};
