//! What the engine knows of a distribution.
//!
//! A family may wrap others. Its arguments are then one flat list, with a stretch for each [`Part`].

use std::fmt::Debug;
use std::ops::Range;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use super::domain::{Arg, ArgRole, Domain};
use crate::error::{Error, Result, err};
use crate::expr::number;
use crate::graph::{Interval, Sym};
use crate::random::Rng;

/// The tail that holds a value's own probability.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Tie {
    Lower,
    Upper,
}

/// A family inside another, and which of the outer one's arguments are its own.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) family: Arc<dyn Family>,
    pub(crate) args: Range<usize>,
}

impl Part {
    pub(crate) fn own<'a, T>(&self, args: &'a [T]) -> &'a [T] {
        &args[self.args.clone()]
    }
}

/// A family with its arguments, which holds in the rows where `test` is not 0.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a, 'g> {
    pub(crate) test: Sym<'g>,
    pub(crate) family: &'a dyn Family,
    pub(crate) args: &'a [Sym<'g>],
}

pub(crate) trait Family: Debug + Send + Sync + UnwindSafe + RefUnwindSafe {
    fn name(&self) -> &'static str;

    /// What a message calls it.
    fn title(&self) -> String {
        format!("`{}`", self.name())
    }

    fn parts(&self) -> &[Part] {
        &[]
    }

    /// The same wrapper around other `parts`. There is none for a family that has no parts.
    fn around(&self, _parts: Vec<Part>) -> Option<Arc<dyn Family>> {
        None
    }

    /// The argument at a position that belongs to no part.
    fn own_arg(&self, position: usize) -> &'static Arg;

    /// The argument that has this role for the whole distribution.
    fn position_of(&self, _role: ArgRole) -> Option<usize> {
        None
    }

    /// The position of the test for part `k`, if it holds only in some rows.
    fn test_of(&self, _k: usize) -> Option<usize> {
        None
    }

    fn domain(&self) -> Domain;

    /// How many states it has, if it is a Markov chain.
    fn chain_states(&self) -> Option<usize> {
        None
    }

    /// The ends of the support, as nodes of the graph that `x` is in.
    fn support<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> [Sym<'g>; 2];

    /// Refuses parts that do not go together.
    fn check_own_parts(&self) -> Result<()> {
        Ok(())
    }

    /// Refuses arguments for which the density cannot be written.
    fn check_own(&self, _args: &[Sym<'_>]) -> Result<()> {
        Ok(())
    }

    /// With all constants. It need only be right inside the support and the arguments' domains.
    fn log_density<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g>;

    /// The logs of the probabilities below and above any `x`, even an infinite one.
    fn ln_tails<'g>(&self, x: Sym<'g>, tie: Tie, args: &[Sym<'g>]) -> Result<[Sym<'g>; 2]>;

    /// The log probability from `lower` to `upper`, both included.
    fn ln_mass<'g>(&self, [lower, upper]: [Sym<'g>; 2], args: &[Sym<'g>]) -> Result<Sym<'g>> {
        let [before, from] = self.ln_tails(lower, Tie::Upper, args)?;
        let [to, past] = self.ln_tails(upper, Tie::Lower, args)?;
        if past.is(f64::NEG_INFINITY) {
            return Ok(from);
        }
        if before.is(f64::NEG_INFINITY) {
            return Ok(to);
        }
        // A difference of two tails, taken on the side where they are small and keep their digits.
        let on_left = to.less(from);
        let whole = on_left.select(to, from);
        let cut = on_left.select(before, past);
        Ok(whole + (cut - whole).ln_1m_exp())
    }

    /// The mean, or else the median, if there is a formula for it.
    fn centre<'g>(&self, args: &[Sym<'g>]) -> Option<Sym<'g>>;

    /// False if the family may have no mean, so that its centre is its median.
    fn has_mean(&self) -> bool {
        true
    }

    /// A middling value and a rough spread, for starts.
    fn typical(&self, _args: &[f64]) -> Option<(f64, f64)> {
        None
    }

    fn can_draw(&self) -> bool {
        self.parts().iter().all(|part| part.family.can_draw())
    }

    /// Fills `out` with one draw for each position of the argument arrays, which are in their
    /// domains. A draw is NaN where the arguments do not go together, or it is too large.
    fn draw(&self, rng: &mut Rng, args: &[&[f64]], out: &mut [f64]);

    /// As a formula has it, given the text of each argument.
    fn text(&self, args: &[String]) -> String;
}

impl<'f> dyn Family + 'f {
    pub(crate) fn is(&self, other: &dyn Family) -> bool {
        self.name() == other.name()
            && self.parts().len() == other.parts().len()
            && self.parts().iter().zip(other.parts()).all(|(a, b)| a.family.is(&*b.family))
    }

    /// Whether this, or a family at any depth inside it, passes `test`.
    pub(crate) fn any(&self, test: &impl Fn(&dyn Family) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.family.any(test))
    }

    pub(crate) fn is_discrete(&self) -> bool {
        self.domain() == Domain::Count
    }

    /// Whether any one value has a probability, as a count or an extra zero has.
    pub(crate) fn has_point_mass(&self) -> bool {
        self.is_discrete()
            || self.any(&|family| ["zero_inflated", "hurdle"].contains(&family.name()))
    }

    /// Whether it is, or holds, a density that the user wrote.
    pub(crate) fn has_custom(&self) -> bool {
        self.any(&|family| family.name().starts_with("custom"))
    }

    /// The families at any depth that have no parts, each with its own among `args`.
    pub(crate) fn innermost<'a, T>(&'a self, args: &'a [T]) -> Vec<(&'a dyn Family, &'a [T])> {
        match self.parts() {
            [] => vec![(self, args)],
            parts => parts.iter().flat_map(|part| part.family.innermost(part.own(args))).collect(),
        }
    }

    /// The innermost family that argument `position` belongs to, and its position there.
    pub(crate) fn owner(&self, position: usize) -> (&dyn Family, usize) {
        match self.parts().iter().find(|part| part.args.contains(&position)) {
            Some(part) => part.family.owner(position - part.args.start),
            None => (self, position),
        }
    }

    pub(crate) fn arg(&self, position: usize) -> &'static Arg {
        let (owner, position) = self.owner(position);
        owner.own_arg(position)
    }

    /// The one among `args` that has this `role`.
    pub(crate) fn arg_with<'g>(&self, role: ArgRole, args: &[Sym<'g>]) -> Option<Sym<'g>> {
        self.position_of(role).map(|k| args[k])
    }

    /// The error for argument `position` being `value`, at the `place` described.
    pub(crate) fn bad_arg(&self, position: usize, value: f64, place: &str) -> Error {
        let Arg { names, domain, .. } = self.arg(position);
        err!(
            InvalidValue,
            "{place}: the `{}` of {} is {}, which is not {}",
            names[0],
            self.owner(position).0.title(),
            number(value),
            domain.description()
        )
    }

    pub(crate) fn check_parts(&self) -> Result<()> {
        self.parts().iter().try_for_each(|part| part.family.check_parts())?;
        self.check_own_parts()
    }

    pub(crate) fn check(&self, args: &[Sym<'_>]) -> Result<()> {
        self.parts().iter().try_for_each(|part| part.family.check(part.own(args)))?;
        self.check_own(args)
    }

    pub(crate) fn check_can_draw(&self) -> Result<()> {
        if self.can_draw() {
            return Ok(());
        }
        self.parts().iter().try_for_each(|part| part.family.check_can_draw())?;
        let title = self.title();
        Err(err!(Model, "{title} cannot be drawn from; use a proper, built-in distribution"))
    }

    pub(crate) fn text_of_numbers(&self, args: &[f64]) -> String {
        self.text(&args.iter().map(|&x| number(x)).collect::<Vec<_>>())
    }

    /// One case for each line with a condition, or else one for all the rows of `x`.
    pub(crate) fn cases<'a, 'g>(&'a self, x: Sym<'g>, args: &'a [Sym<'g>]) -> Vec<Case<'a, 'g>> {
        let case = |(k, part): (usize, &'a Part)| {
            Some(Case { test: args[self.test_of(k)?], family: &*part.family, args: part.own(args) })
        };
        let cases: Vec<_> = self.parts().iter().enumerate().filter_map(case).collect();
        if cases.is_empty() {
            vec![Case { test: x.constant(1.0), family: self, args }]
        } else {
            cases
        }
    }

    /// The log density, made minus infinity where parameters take it out of its domains.
    /// What depends on data alone is not guarded here: it is checked once, with a message.
    pub(crate) fn guarded<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
        let [lo, hi] = self.support(x, args);
        let is_estimated = [x, lo, hi].iter().any(|node| node.has_param());
        let in_support = if is_estimated { x.guard(lo, hi) } else { x.constant(0.0) };
        self.log_density(x, args) + (self.guard_args(x, args) + in_support)
    }

    /// Minus infinity where parameters take an argument out of its domain, and else 0.
    pub(crate) fn guard_args<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
        let guards = |Case { test, family, args }: Case<'_, 'g>| {
            let estimated = args.iter().enumerate().filter(|(_, arg)| arg.has_param());
            let each = estimated.map(|(k, arg)| {
                let Interval { lo, hi } = family.arg(k).domain.range();
                arg.guard(x.constant(lo), x.constant(hi))
            });
            test.select(x.graph().sum(each), x.constant(0.0))
        };
        x.graph().sum(self.cases(x, args).into_iter().map(guards))
    }

    /// The log density at an `x` that may lie outside the support.
    pub(crate) fn ln_density_anywhere<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
        let [lo, hi] = self.support(x, args);
        let from = match self.domain() {
            Domain::Positive | Domain::Fraction if lo.is(0.0) => lo.below(x),
            _ => x.below(lo).not(),
        };
        let to = match self.domain() {
            Domain::Fraction if hi.is(1.0) => x.below(hi),
            _ => hi.below(x).not(),
        };
        let inside = from * to;
        let density = self.log_density(inside.select(x, self.stand_in(lo)), args);
        inside.select(density, x.constant(f64::NEG_INFINITY))
    }

    /// A value for the rows whose result is not used, so that no NaN reaches a derivative.
    /// `lo` is the bottom of the support.
    pub(super) fn stand_in<'g>(&self, lo: Sym<'g>) -> Sym<'g> {
        if self.is_discrete() { lo } else { lo.constant(0.5) }
    }

    /// [`ln_mass`](Family::ln_mass) as a part of a mixture, which may have none of the interval.
    pub(super) fn ln_mass_of_part<'g>(
        &self,
        ends: [Sym<'g>; 2],
        args: &[Sym<'g>],
    ) -> Result<Sym<'g>> {
        let mass = self.ln_mass(ends, args)?;
        let none = mass.constant(f64::NEG_INFINITY);
        Ok(none.less(mass).select(mass, none))
    }
}

/// Each argument at just these `positions`.
pub(super) fn gather(args: &[&[f64]], positions: &[usize]) -> Vec<Vec<f64>> {
    args.iter().map(|arg| positions.iter().map(|&at| arg[at]).collect()).collect()
}

/// Draws from `family` at just these `positions` of `out`.
pub(super) fn draw_at(
    family: &dyn Family,
    rng: &mut Rng,
    args: &[&[f64]],
    positions: &[usize],
    out: &mut [f64],
) {
    let args = gather(args, positions);
    let mut draws = vec![0.0; positions.len()];
    family.draw(rng, &args.iter().map(Vec::as_slice).collect::<Vec<_>>(), &mut draws);
    positions.iter().zip(draws).for_each(|(&at, draw)| out[at] = draw);
}

/// The narrowest domain that holds those of all the `parts`.
pub(super) fn joint_domain(parts: &[Part]) -> Domain {
    let join = |a: Domain, b: Domain| match a.range().hull(b.range()) {
        _ if a == b => a,
        range if range.lo < 0.0 => Domain::Real,
        _ => Domain::NonNegative,
    };
    parts.iter().map(|part| part.family.domain()).reduce(join).unwrap_or(Domain::Real)
}

/// The ends of the smallest interval that holds the supports of all the `parts`.
pub(super) fn joint_support<'g>(parts: &[Part], x: Sym<'g>, args: &[Sym<'g>]) -> [Sym<'g>; 2] {
    let none = [f64::INFINITY, f64::NEG_INFINITY].map(|end| x.constant(end));
    let ends = parts.iter().map(|part| part.family.support(x, part.own(args)));
    ends.fold(none, |[lo, hi], [own_lo, own_hi]| [lo.at_most(own_lo), hi.at_least(own_hi)])
}
