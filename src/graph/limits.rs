//! Limits at zero and infinity.
//!
//! A finite value may pass through an infinite one: `inv_logit(b * log(dose))` does at a dose of 0,
//! and `exp(-exp(x))` does for a large `x`. Or it may pass through an infinite slope, as
//! `sqrt(b * time)` does at time 0. In each case some factor of the chain rule is exactly 0, because
//! the value does not move with the parameter. So in a derivative 0 times anything is 0.
//!
//! In a value it stays NaN, as `x * (1 / x)` has no one limit, except where a density says
//! otherwise through [`Sym::mul_no_nan`].

use super::{Op, Sym};

impl<'g> Sym<'g> {
    /// Whether this is sure to be a finite number in every row.
    pub(crate) fn is_finite(self) -> bool {
        self.graph().node(self.id()).finite
    }

    /// `self * other`, and 0 where either is 0 whatever the other is.
    pub(crate) fn mul_no_nan(self, other: Self) -> Self {
        if self.is(0.0) || other.is(0.0) {
            return self.constant(0.0);
        }
        if self.is(1.0) || other.is(1.0) {
            return self * other;
        }
        let at_risk = |a: Self, b: Self| a.range().contains(0.0) && !b.is_finite();
        if at_risk(self, other) || at_risk(other, self) {
            let (a, b) = if self.id() <= other.id() { (self, other) } else { (other, self) };
            return a.binary(Op::MulNoNan, b);
        }
        self * other
    }

    /// The product of two factors of the chain rule. What every row shares moves outward, as it
    /// does in any product.
    pub(crate) fn chained(self, other: Self) -> Self {
        if self.is(1.0) || other.is(1.0) || !(self.varies() || other.varies()) {
            return self.mul_no_nan(other);
        }
        let (shared, rest) = self.factors();
        let (other_shared, other_rest) = other.factors();
        shared.mul_no_nan(other_shared) * rest.mul_no_nan(other_rest)
    }

    /// `self * ln(y)`, and 0 where `self` is 0.
    pub(crate) fn xlogy(self, y: Self) -> Self {
        self.mul_no_nan(y.ln())
    }

    /// `self * ln(1 - y)`, and 0 where `self` is 0.
    pub(crate) fn xlog1my(self, y: Self) -> Self {
        self.mul_no_nan(y.ln_1m())
    }
}
