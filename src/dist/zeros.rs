//! A family with a chance of 0 of its own: zero-inflation and hurdles.

use std::slice;
use std::sync::Arc;

use rand::RngExt;

use super::domain::{Arg, ArgRole, Domain};
use super::family::{Family, Part, Tie, draw_at};
use super::truncated::Truncated;
use crate::error::Result;
use crate::graph::Sym;
use crate::random::Rng;

static CHANCE: Arg = Arg::new(&["p"], Domain::Probability, ArgRole::Rate);

/// The bounds of a count that has passed its hurdle.
const PAST_HURDLE: [f64; 2] = [1.0, f64::INFINITY];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Zero {
    /// The inner family may give zeros too.
    Inflated,
    /// It gives none.
    Hurdle,
}

/// The arguments are the chance of the extra zero, and then the part's.
#[derive(Debug)]
pub(super) struct Zeros {
    kind: Zero,
    inner: Part,
    /// What gives the other values. For a count past a hurdle it is a truncation.
    rest: Arc<dyn Family>,
}

impl Zeros {
    pub(super) fn new(kind: Zero, inner: Part) -> Self {
        let mut rest = inner.family.clone();
        if kind == Zero::Hurdle && rest.is_discrete() {
            rest = Arc::new(Truncated(Part { family: rest, args: 0..inner.args.len() }));
        }
        Self { kind, inner, rest }
    }

    fn is_truncated(&self) -> bool {
        self.kind == Zero::Hurdle && self.rest.is_discrete()
    }

    /// The arguments of `rest`.
    fn rest_args<'g>(&self, args: &[Sym<'g>]) -> Vec<Sym<'g>> {
        let mut own = self.inner.own(args).to_vec();
        if self.is_truncated() {
            own.extend(PAST_HURDLE.map(|end| args[0].constant(end)));
        }
        own
    }
}

impl Family for Zeros {
    fn name(&self) -> &'static str {
        match self.kind {
            Zero::Inflated => "zero_inflated",
            Zero::Hurdle => "hurdle",
        }
    }

    fn title(&self) -> String {
        format!("`{}` of {}", self.name(), self.inner.family.title())
    }

    fn parts(&self) -> &[Part] {
        slice::from_ref(&self.inner)
    }

    fn around(&self, parts: Vec<Part>) -> Option<Arc<dyn Family>> {
        Some(Arc::new(Self::new(self.kind, parts.into_iter().next()?)))
    }

    fn own_arg(&self, _: usize) -> &'static Arg {
        &CHANCE
    }

    fn domain(&self) -> Domain {
        match self.rest.domain() {
            Domain::Positive => Domain::NonNegative,
            Domain::Fraction => Domain::Probability,
            domain => domain,
        }
    }

    fn support<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> [Sym<'g>; 2] {
        let [lo, hi] = self.inner.family.support(x, self.inner.own(args));
        [lo.at_most(x.constant(0.0)), hi.at_least(x.constant(0.0))]
    }

    fn check_own(&self, args: &[Sym<'_>]) -> Result<()> {
        self.rest.check_own(&self.rest_args(args))
    }

    fn log_density<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
        let p = args[0];
        let own = self.rest_args(args);
        let at = |x: Sym<'g>| p.ln_1m() + self.rest.ln_density_anywhere(x, &own);
        let zero = if self.kind == Zero::Inflated && self.rest.is_discrete() {
            p.ln().ln_add_exp(at(x.constant(0.0)))
        } else {
            p.ln()
        };
        x.select(at(x), zero)
    }

    fn ln_tails<'g>(&self, x: Sym<'g>, tie: Tie, args: &[Sym<'g>]) -> Result<[Sym<'g>; 2]> {
        let p = args[0];
        let zero = x.constant(0.0);
        let [lower, upper] = self.rest.ln_tails(x, tie, &self.rest_args(args))?;
        let zero_is_above = if tie == Tie::Lower { x.below(zero) } else { zero.below(x).not() };
        let [with, without] = [
            |p: Sym<'g>, tail| p.ln_mix(p.constant(0.0), tail),
            |p: Sym<'g>, tail| p.ln_1m() + tail,
        ];
        Ok([
            zero_is_above.select(without(p, lower), with(p, lower)),
            zero_is_above.select(with(p, upper), without(p, upper)),
        ])
    }

    /// The rest's own, as a difference of the whole's tails cancels against the extra zeros.
    fn ln_mass<'g>(&self, [lower, upper]: [Sym<'g>; 2], args: &[Sym<'g>]) -> Result<Sym<'g>> {
        let p = args[0];
        let zero = p.constant(0.0);
        let rest = self.rest.ln_mass_of_part([lower, upper], &self.rest_args(args))?;
        let has_zero = zero.below(lower).not() * upper.below(zero).not();
        Ok(has_zero.select(p.ln_mix(zero, rest), p.ln_1m() + rest))
    }

    fn centre<'g>(&self, args: &[Sym<'g>]) -> Option<Sym<'g>> {
        let mean = self.rest.centre(&self.rest_args(args)).filter(|_| self.rest.has_mean())?;
        Some((1.0 - args[0]) * mean)
    }

    fn draw(&self, rng: &mut Rng, args: &[&[f64]], out: &mut [f64]) {
        let others: Vec<usize> =
            (0..out.len()).filter(|&at| rng.random::<f64>() >= args[0][at]).collect();
        let bounds = PAST_HURDLE.map(|end| vec![end; out.len()]);
        let mut own = self.inner.own(args).to_vec();
        if self.is_truncated() {
            own.extend(bounds.iter().map(Vec::as_slice));
        }
        out.fill(0.0);
        draw_at(&*self.rest, rng, &own, &others, out);
    }

    fn text(&self, args: &[String]) -> String {
        format!("{}({}, {})", self.name(), args[0], self.inner.family.text(self.inner.own(args)))
    }
}
