//! Functions that CDFs are written with, made from the primitive operations.

use super::op::Op;
use super::{Sym, View};
use crate::numeric::math::ROUNDER;

impl<'g> Sym<'g> {
    /// [`less`](Self::less), as a constant wherever the ranges settle it.
    pub(crate) fn below(self, other: Self) -> Self {
        let is_number = |x: Self| x.is_finite() || x.has_param();
        let is_sure = self.range().hi < other.range().lo
            || (self.is(f64::NEG_INFINITY) && is_number(other))
            || (other.is(f64::INFINITY) && is_number(self));
        if is_sure {
            self.constant(1.0)
        } else if self.range().lo >= other.range().hi {
            self.constant(0.0)
        } else {
            self.less(other)
        }
    }

    /// [`max`](Self::max), as one of the two wherever the ranges settle it.
    pub(crate) fn at_least(self, other: Self) -> Self {
        if self == other || self.range().lo >= other.range().hi {
            self
        } else if other.range().lo >= self.range().hi {
            other
        } else {
            self.max(other)
        }
    }

    /// [`min`](Self::min), likewise.
    pub(crate) fn at_most(self, other: Self) -> Self {
        if self == other || self.range().hi <= other.range().lo {
            self
        } else if other.range().hi <= self.range().lo {
            other
        } else {
            self.min(other)
        }
    }

    /// The greatest whole number that is not above this, which is data.
    pub(crate) fn floor(self) -> Self {
        let nearest = self + ROUNDER - ROUNDER;
        nearest - self.below(nearest)
    }

    /// The inverse hyperbolic sine, with its derivatives right at 0 too.
    pub(crate) fn asinh(self) -> Self {
        let sign = 1.0 - 2.0 * self.less(self.constant(0.0));
        sign * (sign * self + (1.0 + self.square()).sqrt()).ln()
    }

    /// The logs of the lower and upper tails at this value of a gamma distribution of rate 1.
    pub(crate) fn ln_gamma_tails(self, shape: Self) -> [Self; 2] {
        [Op::LnGammaLower, Op::LnGammaUpper].map(|op| shape.binary(op, self))
    }

    /// The logs of the lower and upper tails of a beta distribution, at these log odds.
    pub(crate) fn ln_beta_tails(self, a: Self, b: Self) -> [Self; 2] {
        [[a, b, self], [b, a, -self]].map(|args| self.graph().raw(Op::LnBetaLower, &args))
    }

    /// Whether this has a gamma or beta CDF with an estimated shape, in which its derivatives are
    /// slow differences.
    pub(crate) fn estimates_a_cdf_shape(self) -> bool {
        self.graph().walk(&[self], Sym::has_param).into_iter().any(|node| match node.view() {
            View::Op(Op::LnGammaLower | Op::LnGammaUpper, [shape, ..]) => shape.has_param(),
            View::Op(Op::LnBetaLower, [a, b, _]) => a.has_param() || b.has_param(),
            _ => false,
        })
    }
}
