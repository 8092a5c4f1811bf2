//! The values that arguments and outcomes may take, and what an argument does.

use crate::graph::Interval;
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

impl Arg {
    pub(super) const fn new(names: &'static [&'static str], domain: Domain, role: ArgRole) -> Self {
        Self { names, domain, role }
    }

    /// Whether this is the log density of a `custom`, and so an expression of the value.
    pub(crate) fn is_log_density(&self) -> bool {
        self.names[0] == "log_density"
    }
}
