//! A family cut to an interval, and scaled to a total of 1.

use std::slice;
use std::sync::Arc;

use rand::RngExt;
use rand::distr::Open01;

use super::domain::{Arg, ArgRole, Domain};
use super::family::{Family, Part, Tie, draw_at, gather};
use crate::error::Result;
use crate::graph::{Graph, Interval, Sym};
use crate::numeric::math::LN_SQRT_2PI;
use crate::random::Rng;

/// Draws that may fall outside the bounds before the CDF is inverted, which costs about as much
/// as a hundred of them.
const REJECTIONS: usize = 32;

/// The most counts that are taken out of a mean one by one.
const MOST_DROPPED: f64 = 8.0;

static BOUNDS: [Arg; 2] = [
    Arg::new(&["lower"], Domain::Extended, ArgRole::Rate),
    Arg::new(&["upper"], Domain::Extended, ArgRole::Rate),
];

/// The arguments are the part's, and then the two bounds.
#[derive(Debug)]
pub(super) struct Truncated(pub(super) Part);

impl Truncated {
    fn bounds<T: Copy>(&self, args: &[T]) -> [T; 2] {
        [args[self.0.args.end], args[self.0.args.end + 1]]
    }

    /// The log of what the bounds leave. A flat prior has no total to scale.
    fn ln_kept<'g>(&self, args: &[Sym<'g>]) -> Result<Sym<'g>> {
        let bounds = self.bounds(args);
        if self.0.family.name() == "dflat" {
            return Ok(bounds[0].constant(0.0));
        }
        self.0.family.ln_mass(bounds, self.0.own(args))
    }

    /// The least values whose CDFs reach uniform draws, by bisection on the bits of a number.
    fn invert(&self, rng: &mut Rng, mut columns: Vec<Vec<f64>>) -> Vec<f64> {
        let graph = Graph::new();
        let count = columns[0].len();
        let column = |k: usize| graph.column(k, Interval::ALL);
        let args: Vec<Sym<'_>> = (0..columns.len()).map(column).collect();
        let x = column(args.len());
        let Ok([ln_cdf, _]) = self.ln_tails(x, Tie::Lower, &args) else {
            return vec![f64::NAN; count];
        };
        let evaluate = |node: Sym<'_>, columns: &[Vec<f64>]| {
            node.evaluate(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), count)
        };
        let [lo, hi] = self.support(x, &args).map(|end| evaluate(end, &columns));
        let targets: Vec<f64> = (0..count).map(|_| rng.sample::<f64, _>(Open01).ln()).collect();
        let mut brackets: Vec<[i64; 2]> =
            lo.iter().zip(&hi).map(|(&a, &b)| [a, b].map(rank)).collect();
        columns.push(vec![0.0; count]);
        for _ in 0..i64::BITS {
            let middle = |&[lo, hi]: &[i64; 2]| (lo >> 1) + (hi >> 1) + (lo & hi & 1);
            columns[args.len()] = brackets.iter().map(|bracket| unrank(middle(bracket))).collect();
            let heights = evaluate(ln_cdf, &columns);
            for ((bracket, height), target) in brackets.iter_mut().zip(heights).zip(&targets) {
                if height < *target {
                    bracket[0] = middle(bracket) + 1;
                } else {
                    bracket[1] = middle(bracket);
                }
            }
        }
        let kept = self.ln_kept(&args).map(|kept| evaluate(kept, &columns)).unwrap_or_default();
        let value = |(bracket, kept): (&[i64; 2], f64)| {
            let x = unrank(bracket[1]) + 0.0;
            if kept.is_finite() && x.is_finite() { x } else { f64::NAN }
        };
        brackets.iter().zip(kept).map(value).collect()
    }
}

/// The place of `x` among all numbers.
fn rank(x: f64) -> i64 {
    let size = x.abs().to_bits() as i64;
    if x < 0.0 { -size } else { size }
}

fn unrank(rank: i64) -> f64 {
    f64::from_bits(rank.unsigned_abs()).copysign(rank as f64)
}

impl Family for Truncated {
    fn name(&self) -> &'static str {
        "truncated"
    }

    fn title(&self) -> String {
        format!("the truncated {}", self.0.family.title().trim_start_matches("the "))
    }

    fn parts(&self) -> &[Part] {
        slice::from_ref(&self.0)
    }

    fn around(&self, parts: Vec<Part>) -> Option<Arc<dyn Family>> {
        Some(Arc::new(Self(parts.into_iter().next()?)))
    }

    fn own_arg(&self, position: usize) -> &'static Arg {
        &BOUNDS[position - self.0.args.end]
    }

    fn domain(&self) -> Domain {
        self.0.family.domain()
    }

    fn support<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> [Sym<'g>; 2] {
        let [lo, hi] = self.0.family.support(x, self.0.own(args));
        let [lower, upper] = self.bounds(args);
        [lower.at_least(lo), upper.at_most(hi)]
    }

    fn check_own(&self, args: &[Sym<'_>]) -> Result<()> {
        self.ln_kept(args).map(drop)
    }

    fn log_density<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
        let kept = self.ln_kept(args).unwrap_or(x.constant(f64::NAN));
        self.0.family.log_density(x, self.0.own(args)) - kept
    }

    fn ln_tails<'g>(&self, x: Sym<'g>, tie: Tie, args: &[Sym<'g>]) -> Result<[Sym<'g>; 2]> {
        let inner = &self.0.family;
        let own = self.0.own(args);
        let [lower, upper] = self.bounds(args);
        let kept = self.ln_kept(args)?;
        let none = x.constant(f64::NEG_INFINITY);
        let all = x.constant(0.0);
        // The last value of the lower tail, and the first of the upper.
        let [last, first] = match tie {
            _ if !inner.is_discrete() => [x, x],
            Tie::Lower => [x.floor(), x.floor() + 1.0],
            Tie::Upper => [-(-x).floor() - 1.0, -(-x).floor()],
        };
        let started = last.below(lower).not();
        let unfinished = upper.below(first).not();
        let below = inner.ln_mass([lower, last], own)? - kept;
        let above = inner.ln_mass([first, upper], own)? - kept;
        let is_top = x.equals(x.constant(f64::INFINITY));
        let is_bottom = x.equals(x.constant(f64::NEG_INFINITY));
        let started = started * is_bottom.not();
        let unfinished = unfinished * is_top.not();
        Ok([
            started.select(unfinished.select(below, all), none),
            started.select(unfinished.select(above, none), all),
        ])
    }

    fn centre<'g>(&self, args: &[Sym<'g>]) -> Option<Sym<'g>> {
        let inner = &self.0.family;
        let own = self.0.own(args);
        let [lower, upper] = self.bounds(args);
        let kept = self.ln_kept(args).ok()?;
        if inner.name() == "dnorm" {
            let (mean, sd) = (own[0], own[1]);
            let height = |end: Sym<'g>| match end.as_const() {
                Some(end) if end.is_infinite() => sd.constant(0.0),
                _ => (-0.5 * ((end - mean) / sd).square() - LN_SQRT_2PI - kept).exp(),
            };
            return Some(mean + sd * (height(lower) - height(upper)));
        }
        if inner.name() == "dlnorm" {
            // `x` times the density is the mean times that of a log-normal further up.
            let further =
                inner.ln_mass([lower, upper], &[own[0] + own[1].square(), own[1]]).ok()?;
            return Some(inner.centre(own)? * (further - kept).exp());
        }
        let first = lower.as_const().filter(|&first| first <= MOST_DROPPED)?;
        if !inner.is_discrete() || !upper.is(f64::INFINITY) {
            return None;
        }
        let dropped = (1..first.ceil() as u32)
            .map(f64::from)
            .map(|count| count * inner.ln_density_anywhere(lower.constant(count), own).exp());
        Some((inner.centre(own)? - lower.graph().sum(dropped)) / kept.exp())
    }

    fn typical(&self, args: &[f64]) -> Option<(f64, f64)> {
        let (centre, spread) = self.0.family.typical(self.0.own(args))?;
        let [lower, upper] = self.bounds(args);
        Some((centre, spread.min(upper - lower)))
    }

    fn draw(&self, rng: &mut Rng, args: &[&[f64]], out: &mut [f64]) {
        let [lower, upper] = self.bounds(args);
        let mut waiting: Vec<usize> = (0..out.len()).collect();
        for _ in 0..REJECTIONS {
            draw_at(&*self.0.family, rng, self.0.own(args), &waiting, out);
            waiting.retain(|&at| !(lower[at]..=upper[at]).contains(&out[at]));
            if waiting.is_empty() {
                return;
            }
        }
        let inverted = self.invert(rng, gather(args, &waiting));
        waiting.iter().zip(inverted).for_each(|(&at, draw)| out[at] = draw);
    }

    fn text(&self, args: &[String]) -> String {
        let inner = self.0.family.text(self.0.own(args));
        let bound = |at: usize, open: &str| {
            let text = &args[self.0.args.end + at];
            if text == open { "" } else { text }
        };
        format!("{inner} T[{}, {}]", bound(0, "-Inf"), bound(1, "Inf"))
    }
}
