//! A family that is written out in full, as opposed to one that wraps others.

use super::domain::{Arg, ArgRole, Domain};
use super::family::{Family, Tie};
use crate::error::{Result, err};
use crate::graph::{Interval, Sym};
use crate::random::Rng;

/// The most probabilities that are added up for a CDF, each of which is written out on the graph.
const MOST_SUMMED: f64 = 32.0;

/// An end of the support, where it is narrower than the family's domain.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Edge {
    Open,
    At(f64),
    Arg(usize),
    /// The number of arguments, which is the number of categories. The last argument is a list.
    ArgCount,
}

/// The value that a regression figure draws as its line.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Centre {
    Mean(for<'g> fn(args: &[Sym<'g>]) -> Sym<'g>),
    /// For a family that may have no mean.
    Median(for<'g> fn(args: &[Sym<'g>]) -> Sym<'g>),
    Unknown,
}

/// Fills `out` with one draw for each position of the argument arrays, which are in their domains.
/// A draw is NaN where the arguments do not go together, or it is too large for a number.
pub(crate) type Draw = fn(rng: &mut Rng, args: &[&[f64]], out: &mut [f64]);

type Typical = fn(args: &[f64]) -> (f64, f64);

/// `ln P(X <= x)` and `ln P(X > x)`. They need only be right inside the support, short of its top.
type Tails = for<'g> fn(x: Sym<'g>, args: &[Sym<'g>]) -> [Sym<'g>; 2];

#[derive(Clone, Copy, Debug)]
pub(crate) struct Basic {
    /// The book's name first, then Stan's, then others that formulas may use.
    pub(crate) names: &'static [&'static str],
    /// Values past the last argument are more of it, as cutpoints are.
    pub(crate) args: &'static [Arg],
    pub(crate) domain: Domain,
    pub(crate) edges: [Edge; 2],
    /// With all constants. It need only be right inside the support and the arguments' domains.
    pub(crate) log_density: for<'g> fn(x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g>,
    pub(crate) tails: Option<Tails>,
    pub(crate) centre: Centre,
    /// A middling value and a rough spread, for starts. Families that are never priors have none.
    pub(crate) typical: Option<Typical>,
    pub(crate) draw: Option<Draw>,
}

impl Basic {
    /// The position of the argument that is a list, as cutpoints are.
    pub(crate) fn list_position(&self) -> Option<usize> {
        matches!(self.edges[1], Edge::ArgCount).then(|| self.args.len() - 1)
    }

    /// The tails at an `x` inside the support. Near its bottom, a count's are a short sum, which
    /// has an exact derivative in every argument.
    fn tails_inside<'g>(&self, x: Sym<'g>, lo: Sym<'g>, args: &[Sym<'g>]) -> Result<[Sym<'g>; 2]> {
        let closed = self.tails.map(|tails| tails(x, args));
        let usable = closed.filter(|[lower, _]| x != lo && !lower.estimates_a_cdf_shape());
        if usable.is_none()
            && self.domain == Domain::Count
            && !self.args[0].is_log_density()
            && let (Some(first), Some(last)) = (lo.as_const(), x.as_const())
            && last - first < MOST_SUMMED
        {
            let family: &dyn Family = self;
            let mass = |k: u32| family.ln_density_anywhere(x.constant(first + f64::from(k)), args);
            let lower = (1..=(last - first) as u32).map(mass).fold(mass(0), Sym::ln_add_exp);
            return Ok([lower, lower.ln_1m_exp()]);
        }
        closed.ok_or_else(|| {
            let name = self.names[0];
            err!(Model, "`{name}` has no CDF here, so it cannot be censored or truncated")
        })
    }
}

impl Family for Basic {
    fn name(&self) -> &'static str {
        self.names[0]
    }

    fn own_arg(&self, position: usize) -> &'static Arg {
        &self.args[position.min(self.args.len() - 1)]
    }

    fn position_of(&self, role: ArgRole) -> Option<usize> {
        self.args.iter().position(|arg| arg.role == role)
    }

    fn domain(&self) -> Domain {
        self.domain
    }

    fn support<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> [Sym<'g>; 2] {
        let Interval { lo, hi } = self.domain.range();
        [(self.edges[0], lo), (self.edges[1], hi)].map(|(edge, open)| match edge {
            Edge::Open => x.constant(open),
            Edge::At(value) => x.constant(value),
            Edge::Arg(k) => args[k],
            Edge::ArgCount => x.constant(args.len() as f64),
        })
    }

    fn log_density<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
        (self.log_density)(x, args)
    }

    fn ln_tails<'g>(&self, x: Sym<'g>, tie: Tie, args: &[Sym<'g>]) -> Result<[Sym<'g>; 2]> {
        let family: &dyn Family = self;
        let [lo, hi] = self.support(x, args);
        let (x, started) = if family.is_discrete() {
            if x.has_param() {
                let name = self.name();
                return Err(err!(Model, "`{name}` is discrete, so its limits cannot be estimated"));
            }
            let last = if tie == Tie::Lower { x.floor() } else { -(-x).floor() - 1.0 };
            (last, last.below(lo).not())
        } else {
            (x, lo.below(x))
        };
        let unfinished = x.below(hi);
        let none = x.constant(f64::NEG_INFINITY);
        let all = x.constant(0.0);
        let [lower, upper] = if started.is(0.0) || unfinished.is(0.0) {
            [none; 2]
        } else {
            let inside = (started * unfinished).select(x, family.stand_in(lo));
            self.tails_inside(inside, lo, args)?
        };
        Ok([
            started.select(unfinished.select(lower, all), none),
            started.select(unfinished.select(upper, none), all),
        ])
    }

    fn centre<'g>(&self, args: &[Sym<'g>]) -> Option<Sym<'g>> {
        match self.centre {
            Centre::Mean(centre) | Centre::Median(centre) => Some(centre(args)),
            Centre::Unknown => None,
        }
    }

    fn has_mean(&self) -> bool {
        !matches!(self.centre, Centre::Median(_))
    }

    fn typical(&self, args: &[f64]) -> Option<(f64, f64)> {
        self.typical.map(|typical| typical(args))
    }

    fn can_draw(&self) -> bool {
        self.draw.is_some()
    }

    fn draw(&self, rng: &mut Rng, args: &[&[f64]], out: &mut [f64]) {
        match self.draw {
            Some(draw) => draw(rng, args, out),
            None => out.fill(f64::NAN),
        }
    }

    fn text(&self, args: &[String]) -> String {
        let name = self.name();
        match self.list_position() {
            Some(at) if args.len() > at => {
                let list = format!("c({})", args[at..].join(", "));
                format!("{name}({})", [&args[..at], &[list]].concat().join(", "))
            }
            _ if name == "custom" && args[1..] == ["-Inf", "Inf"] => format!("custom({})", args[0]),
            _ => format!("{name}({})", args.join(", ")),
        }
    }
}

/// Fills `out` with `draw` of the `N` arguments at each position.
#[inline(always)]
pub(super) fn each<const N: usize>(
    args: &[&[f64]],
    out: &mut [f64],
    mut draw: impl FnMut([f64; N]) -> f64,
) {
    let args: [&[f64]; N] = std::array::from_fn(|k| &args[k][..out.len()]);
    for (at, out) in out.iter_mut().enumerate() {
        *out = finite_or_nan(draw(args.map(|arg| arg[at])));
    }
}

#[inline(always)]
pub(super) fn finite_or_nan(draw: f64) -> f64 {
    if draw.is_finite() { draw } else { f64::NAN }
}
