//! A finite mixture of any families.

use std::sync::Arc;

use rand::RngExt;

use super::domain::{Arg, ArgRole, Domain};
use super::family::{Family, Part, Tie, draw_at, joint_domain, joint_support};
use crate::error::{Result, err};
use crate::graph::Sym;
use crate::random::Rng;

static SHARE: Arg = Arg::new(&["share"], Domain::Probability, ArgRole::Rate);

/// The arguments are the shares, and then each part's. Two parts may have just the first's share.
#[derive(Debug)]
pub(super) struct Mixture(pub(super) Vec<Part>);

impl Mixture {
    fn shares<'a, T>(&self, args: &'a [T]) -> &'a [T] {
        &args[..self.0.first().map_or(0, |part| part.args.start)]
    }

    fn ln_shares<'g>(&self, args: &[Sym<'g>]) -> Vec<Sym<'g>> {
        match *self.shares(args) {
            [first] => vec![first.ln(), first.ln_1m()],
            ref shares => {
                let ln_total = args[0].graph().sum(shares.iter().copied()).ln();
                shares.iter().map(|share| share.ln() - ln_total).collect()
            }
        }
    }

    /// The log of the weighted sum of one value for each part, which are given as logs.
    fn mix<'g>(&self, args: &[Sym<'g>], values: impl Iterator<Item = Sym<'g>>) -> Sym<'g> {
        let terms =
            self.ln_shares(args).into_iter().zip(values).map(|(share, value)| share + value);
        terms.reduce(Sym::ln_add_exp).expect("a checked mixture has components")
    }
}

impl Family for Mixture {
    fn name(&self) -> &'static str {
        "mixture"
    }

    fn parts(&self) -> &[Part] {
        &self.0
    }

    fn around(&self, parts: Vec<Part>) -> Option<Arc<dyn Family>> {
        Some(Arc::new(Self(parts)))
    }

    fn own_arg(&self, _: usize) -> &'static Arg {
        &SHARE
    }

    fn domain(&self) -> Domain {
        joint_domain(&self.0)
    }

    fn support<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> [Sym<'g>; 2] {
        joint_support(&self.0, x, args)
    }

    fn check_own_parts(&self) -> Result<()> {
        let [first, _, ..] = &self.0[..] else {
            return Err(err!(Model, "a mixture needs at least 2 components"));
        };
        let kind = |part: &Part| (part.family.is_discrete(), part.family.has_point_mass());
        if let Some(other) = self.0.iter().find(|part| kind(part) != kind(first)) {
            return Err(err!(
                Model,
                "a mixture cannot add a probability to a density, as of {} and {}; for extra zeros, \
                 put `hurdle(p, ...)` around the whole",
                first.family.title(),
                other.family.title()
            ));
        }
        if self.0.iter().any(|part| part.family.any(&|family| family.name() == "dflat")) {
            return Err(err!(Model, "`dflat` has no total, so it cannot be part of a mixture"));
        }
        Ok(())
    }

    fn check_own(&self, args: &[Sym<'_>]) -> Result<()> {
        let count = self.0.len();
        if count > 2 && self.shares(args).len() != count {
            return Err(err!(Shape, "a mixture of {count} components needs {count} shares"));
        }
        Ok(())
    }

    fn log_density<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
        self.mix(args, self.0.iter().map(|part| part.family.ln_density_anywhere(x, part.own(args))))
    }

    fn ln_tails<'g>(&self, x: Sym<'g>, tie: Tie, args: &[Sym<'g>]) -> Result<[Sym<'g>; 2]> {
        let tails = self.0.iter().map(|part| part.family.ln_tails(x, tie, part.own(args)));
        let tails = tails.collect::<Result<Vec<_>>>()?;
        Ok([0, 1].map(|side| match tails[0][side] {
            // Where the parts agree, as past an end, the sum would only add rounding.
            first if tails.iter().all(|own| own[side] == first) => first,
            _ => self.mix(args, tails.iter().map(|own| own[side])),
        }))
    }

    /// Part by part, as a difference of the whole's tails cancels between two distant parts.
    fn ln_mass<'g>(&self, ends: [Sym<'g>; 2], args: &[Sym<'g>]) -> Result<Sym<'g>> {
        let masses = self.0.iter().map(|part| part.family.ln_mass_of_part(ends, part.own(args)));
        Ok(self.mix(args, masses.collect::<Result<Vec<_>>>()?.into_iter()))
    }

    fn centre<'g>(&self, args: &[Sym<'g>]) -> Option<Sym<'g>> {
        let term = |(part, ln_share): (&Part, Sym<'g>)| {
            Some(ln_share.exp() * part.family.centre(part.own(args))?)
        };
        self.0.iter().zip(self.ln_shares(args)).map(term).reduce(|sum, term| Some(sum? + term?))?
    }

    fn typical(&self, args: &[f64]) -> Option<(f64, f64)> {
        let each = self.0.iter().map(|part| part.family.typical(part.own(args)));
        each.reduce(|first, other| {
            let (centre, spread) = first?;
            let (other, other_spread) = other?;
            Some((centre, spread.max(other_spread).max((other - centre).abs())))
        })?
    }

    fn draw(&self, rng: &mut Rng, args: &[&[f64]], out: &mut [f64]) {
        let shares = self.shares(args);
        let mut chosen = vec![Vec::new(); self.0.len()];
        for at in 0..out.len() {
            let part = match shares {
                [first] => Some(usize::from(rng.random::<f64>() >= first[at])),
                _ => choose(rng, shares.iter().map(|share| share[at])),
            };
            part.into_iter().for_each(|part| chosen[part].push(at));
        }
        out.fill(f64::NAN);
        for (part, positions) in self.0.iter().zip(chosen) {
            draw_at(&*part.family, rng, part.own(args), &positions, out);
        }
    }

    fn text(&self, args: &[String]) -> String {
        let shares = match self.shares(args) {
            [first] => first.clone(),
            shares => format!("c({})", shares.join(", ")),
        };
        let parts: Vec<_> = self.0.iter().map(|part| part.family.text(part.own(args))).collect();
        format!("mixture({shares}, {})", parts.join(", "))
    }
}

/// A position drawn in proportion to `weights`, unless they have no finite, positive total.
pub(super) fn choose(rng: &mut Rng, weights: impl Iterator<Item = f64> + Clone) -> Option<usize> {
    let total: f64 = weights.clone().sum();
    let target = rng.random::<f64>() * total;
    let mut so_far = 0.0;
    weights.into_iter().position(|weight| {
        so_far += weight;
        target < so_far
    })
}
