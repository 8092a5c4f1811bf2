//! What the engine knows of a distribution, and the macro that declares one.

use crate::error::{Error, err};
use crate::expr::{Expr, number};
use crate::graph::{Interval, Sym};
use crate::random::Rng;
use crate::summary::{extremes, first_not_finite};

/// The values that an argument or an outcome may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Domain {
    Real,
    Positive,
    NonNegative,
    /// 0 to 1, with the ends.
    Probability,
    /// 0 to 1, without the ends.
    Fraction,
    Count,
    /// Any number, and the infinities.
    Extended,
}

impl Domain {
    /// The domain with its ends included.
    pub(crate) fn range(self) -> Interval {
        match self {
            Self::Real | Self::Extended => Interval::ALL,
            Self::Positive | Self::NonNegative | Self::Count => Interval::POSITIVE,
            Self::Probability | Self::Fraction => Interval::new(0.0, 1.0),
        }
    }

    /// The least and greatest numbers in the domain.
    pub(crate) fn ends(self) -> Interval {
        let least = f64::from_bits(1);
        match self {
            Self::Extended => Interval::ALL,
            Self::Positive => Interval::new(least, f64::MAX),
            Self::Fraction => Interval::new(least, 1f64.next_down()),
            _ => self.range().meet(Interval::new(f64::MIN, f64::MAX)),
        }
    }

    /// The position of the first of `values` that is outside the domain.
    pub(crate) fn first_outside(self, values: &[f64]) -> Option<usize> {
        let Interval { lo, hi } = self.ends();
        let whole = |x: f64| self != Self::Count || x.fract() == 0.0;
        let inside = |&x: &f64| (lo <= x) & (x <= hi) & whole(x);
        let plainly = self != Self::Count && all_within(values, self.ends());
        if plainly { None } else { values.iter().position(|x| !inside(x)) }
    }

    /// Ends the sentence "1.5 is not ...".
    pub(crate) fn description(self) -> &'static str {
        match self {
            Self::Real => "a finite number",
            Self::Extended => "a number",
            Self::Positive => "a positive number",
            Self::NonNegative => "a number from 0 up",
            Self::Probability => "a probability, from 0 to 1",
            Self::Fraction => "strictly between 0 and 1",
            Self::Count => "a count",
        }
    }
}

/// Whether there are `values`, all finite and in `range`, by one or two vectorised passes.
pub(crate) fn all_within(values: &[f64], range: Interval) -> bool {
    let bounded = |(least, greatest)| range.lo <= least && greatest <= range.hi;
    !values.is_empty()
        && first_not_finite(values).is_none()
        && (bounded((f64::MIN, f64::MAX)) || bounded(extremes(values)))
}

/// What an argument does to the distribution.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ArgRole {
    /// Slides it along.
    Location,
    /// Stretches it about the location, or about 0.
    Scale,
    /// Sets where it lies in some other way, as a rate or a probability does.
    Rate,
    /// Sets its spread or shape in some other way.
    Shape,
}

#[derive(Debug)]
pub(crate) struct Arg {
    /// R's name first, then others that formulas may use.
    pub(crate) names: &'static [&'static str],
    pub(crate) domain: Domain,
    pub(crate) role: ArgRole,
}

/// An end of the support, where it is narrower than the family's domain.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Edge {
    Open,
    At(f64),
    Arg(usize),
    /// The number of arguments, which for the ordered logit is the number of categories.
    ArgCount,
}

/// The value that a regression figure draws as its line.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "plot"), expect(dead_code, reason = "only figures read it"))]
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

#[derive(Debug)]
pub(crate) struct Family {
    /// The book's name first, then others that formulas may use.
    pub(crate) names: &'static [&'static str],
    /// Values past the last argument are more of it, as cutpoints are.
    pub(crate) args: &'static [Arg],
    pub(crate) domain: Domain,
    pub(crate) edges: [Edge; 2],
    /// With all constants. It need only be right inside the support and the arguments' domains.
    pub(crate) log_density: for<'g> fn(x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g>,
    #[cfg_attr(not(feature = "plot"), expect(dead_code, reason = "only figures read it"))]
    pub(crate) centre: Centre,
    /// A middling value and a rough spread, for starts. Families that are never priors have none.
    pub(crate) typical: Option<Typical>,
    pub(crate) draw: Option<Draw>,
}

impl Family {
    pub(crate) fn name(&self) -> &'static str {
        self.names[0]
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        self.name() == other.name()
    }

    pub(crate) fn is_discrete(&self) -> bool {
        self.domain == Domain::Count
    }

    pub(crate) fn arg(&self, position: usize) -> &'static Arg {
        &self.args[position.min(self.args.len() - 1)]
    }

    pub(crate) fn position_of(&self, role: ArgRole) -> Option<usize> {
        self.args.iter().position(|arg| arg.role == role)
    }

    /// The one among `args` that has this `role`.
    pub(crate) fn arg_with<'g>(&self, role: ArgRole, args: &[Sym<'g>]) -> Option<Sym<'g>> {
        self.position_of(role).map(|k| args[k])
    }

    /// The error for argument `position` being `value`, at the `place` described.
    pub(crate) fn bad_arg(&self, position: usize, value: f64, place: &str) -> Error {
        let (Arg { names, domain, .. }, value) = (self.arg(position), number(value));
        err!(
            InvalidValue,
            "{place}: the `{}` of `{}` is {value}, which is not {}",
            names[0],
            self.name(),
            domain.description()
        )
    }

    /// The ends of the support, as nodes of the graph that `x` is in.
    pub(crate) fn support<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> [Sym<'g>; 2] {
        let Interval { lo, hi } = self.domain.range();
        [(self.edges[0], lo), (self.edges[1], hi)].map(|(edge, open)| match edge {
            Edge::Open => x.constant(open),
            Edge::At(value) => x.constant(value),
            Edge::Arg(k) => args[k],
            Edge::ArgCount => x.constant(args.len() as f64),
        })
    }

    /// The log density, made minus infinity where parameters take it out of its domains.
    /// What depends on data alone is not guarded here: it is checked once, with a message.
    pub(crate) fn guarded<'g>(&self, x: Sym<'g>, args: &[Sym<'g>]) -> Sym<'g> {
        let [lo, hi] = self.support(x, args);
        let domains = args.iter().enumerate().map(|(k, &arg)| {
            let Interval { lo, hi } = self.arg(k).domain.range();
            [arg, x.constant(lo), x.constant(hi)]
        });
        let estimated =
            domains.chain([[x, lo, hi]]).filter(|nodes| nodes.iter().any(|node| node.has_param()));
        (self.log_density)(x, args)
            + x.graph().sum(estimated.map(|[value, lo, hi]| value.guard(lo, hi)))
    }
}

/// A family with an expression for each argument.
#[derive(Clone)]
pub struct Dist {
    pub(crate) family: &'static Family,
    pub(crate) args: Vec<Expr>,
}

impl std::fmt::Debug for Dist {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple(self.family.name()).field(&self.args).finish()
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

/// Declares the public type for the `FAMILY` of the file, with a `new` that takes these arguments.
macro_rules! distribution {
    ($(#[$doc:meta])* $Type:ident($($arg:ident),*) $(: $Marker:ident)?) => {
        distribution!($(#[$doc])* $Type $(: $Marker)?);

        impl $Type {
            #[doc = concat!("The distribution with these arguments, each a number or an expression.")]
            pub fn new($($arg: impl Into<$crate::expr::Expr>),*) -> Self {
                Self($crate::dist::Dist { family: &FAMILY, args: vec![$($arg.into()),*] })
            }
        }
    };
    ($(#[$doc:meta])* $Type:ident $(: $Marker:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $Type($crate::dist::Dist);

        impl $crate::dist::sealed::Sealed for $Type {
            fn dist(&self) -> &$crate::dist::Dist {
                &self.0
            }
        }

        impl $crate::dist::Distribution for $Type {}
        $(impl $crate::dist::$Marker for $Type {})?
    };
}
pub(super) use distribution;
