//! Interval arithmetic, which proves signs and lets domain checks be dropped.

use super::Op;

/// A closed interval, possibly infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Interval {
    pub(crate) lo: f64,
    pub(crate) hi: f64,
}

impl Interval {
    pub(crate) const ALL: Self = Self { lo: f64::NEG_INFINITY, hi: f64::INFINITY };
    pub(crate) const POSITIVE: Self = Self { lo: 0.0, hi: f64::INFINITY };

    /// An end that is NaN is unknown, and so infinite.
    pub(crate) fn new(lo: f64, hi: f64) -> Self {
        Self { lo: lo.max(f64::NEG_INFINITY), hi: hi.min(f64::INFINITY) }
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        Self { lo: self.lo.min(other.lo), hi: self.hi.max(other.hi) }
    }

    pub(crate) fn meet(self, other: Self) -> Self {
        Self { lo: self.lo.max(other.lo), hi: self.hi.min(other.hi) }
    }

    /// Whether `x` is strictly between the ends.
    pub(crate) fn surrounds(self, x: f64) -> bool {
        self.lo < x && x < self.hi
    }

    pub(crate) fn contains(self, x: f64) -> bool {
        self.lo <= x && x <= self.hi
    }

    fn rising(self, f: fn(f64) -> f64) -> Self {
        Self::new(f(self.lo), f(self.hi))
    }

    fn times(self, other: Self) -> Self {
        let product = |a: f64, b: f64| if a == 0.0 || b == 0.0 { 0.0 } else { a * b };
        let corners = [self.lo, self.hi].map(|a| [other.lo, other.hi].map(|b| product(a, b)));
        let corners = corners.as_flattened().iter().copied();
        Self::new(
            corners.clone().fold(f64::INFINITY, f64::min),
            corners.fold(f64::NEG_INFINITY, f64::max),
        )
    }

    fn abs(self) -> Self {
        Self::new(self.lo.max(-self.hi).max(0.0), self.hi.max(-self.lo))
    }

    pub(super) fn of(op: Op, [a, b, c]: [Self; 3]) -> Self {
        match op {
            Op::Add => Self::new(a.lo + b.lo, a.hi + b.hi),
            Op::Sub => Self::new(a.lo - b.hi, a.hi - b.lo),
            Op::Mul | Op::MulNoNan => a.times(b),
            Op::Div if b.lo >= 0.0 => a.times(Self::new(1.0 / b.hi, 1.0 / b.lo.abs())),
            Op::Div if b.hi < 0.0 => a.times(Self::new(1.0 / b.hi, 1.0 / b.lo)),
            Op::Pow if a.lo >= 0.0 => Self::POSITIVE,
            Op::Select => b.hull(c),
            Op::Abs => a.abs(),
            Op::Square => a.abs().rising(|x| x * x),
            Op::Sqrt => a.meet(Self::POSITIVE).rising(f64::sqrt),
            Op::Exp => a.rising(f64::exp),
            Op::ExpM1 => a.rising(f64::exp_m1),
            Op::Ln => a.rising(f64::ln),
            Op::Ln1p => a.rising(f64::ln_1p),
            Op::Sin | Op::Cos | Op::Tanh => Self::new(-1.0, 1.0),
            Op::Max => Self::new(a.lo.max(b.lo), a.hi.max(b.hi)),
            Op::InverseMills => Self::POSITIVE,
            Op::Less | Op::Equal | Op::NormalCdf => Self::new(0.0, 1.0),
            Op::ExpNegAbs | Op::Ln1pUnit | Op::InvLogit => Self::new(0.0, 1.0),
            Op::LnAddExp => Self::new(a.lo.max(b.lo), f64::INFINITY),
            _ => Self::ALL,
        }
    }
}
