//! A vector register with operators, so that kernels read as their formulas do.

use std::any::TypeId;
use std::ops::{Add, Div, Mul, Sub};

use bytemuck::cast;
use pulp::Simd;

/// One register of `f64` lanes.
#[derive(Clone, Copy)]
pub(super) struct Lanes<S: Simd>(pub(super) S, pub(super) S::f64s);

/// A register, or a number that stands for itself in every lane.
pub(super) trait Operand<S: Simd>: Copy {
    fn register(self, simd: S) -> S::f64s;
}

impl<S: Simd> Operand<S> for f64 {
    #[inline(always)]
    fn register(self, simd: S) -> S::f64s {
        simd.splat_f64s(self)
    }
}

impl<S: Simd> Operand<S> for Lanes<S> {
    #[inline(always)]
    fn register(self, _: S) -> S::f64s {
        self.1
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $pulp:ident),*) => {$(
        impl<S: Simd, T: Operand<S>> $trait<T> for Lanes<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                Self(self.0, self.0.$pulp(self.1, other.register(self.0)))
            }
        }
    )*};
}

operators!(Add add add_f64s, Sub sub sub_f64s, Mul mul mul_f64s, Div div div_f64s);

/// WebAssembly's vectors have no fused multiply-add, and pulp would make one in software. In tests,
/// `Scalar256b` stands for such vectors.
#[inline(always)]
fn fuses<S: Simd>() -> bool {
    let stands_in = cfg!(test) && TypeId::of::<S>() == TypeId::of::<pulp::Scalar256b>();
    !(cfg!(target_family = "wasm") || stands_in)
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub(super) fn splat(simd: S, value: f64) -> Self {
        Self(simd, simd.splat_f64s(value))
    }

    #[inline(always)]
    pub(super) fn sum(self) -> f64 {
        self.0.reduce_sum_f64s(self.1)
    }

    /// `self * factor + term`, fused where that is quick. No kernel may rely on it.
    #[inline(always)]
    pub(super) fn mul_add(self, factor: impl Operand<S>, term: impl Operand<S>) -> Self {
        if !fuses::<S>() {
            return self * factor + term;
        }
        let Self(simd, x) = self;
        Self(simd, simd.mul_add_e_f64s(x, factor.register(simd), term.register(simd)))
    }

    /// `term - self * factor`, fused likewise.
    #[inline(always)]
    pub(super) fn neg_mul_add(self, factor: impl Operand<S>, term: impl Operand<S>) -> Self {
        let Self(simd, x) = self;
        if !fuses::<S>() {
            return Self(simd, term.register(simd)) - self * factor;
        }
        Self(simd, simd.negate_mul_add_e_f64s(x, factor.register(simd), term.register(simd)))
    }

    #[inline(always)]
    pub(super) fn abs(self) -> Self {
        Self(self.0, self.0.abs_f64s(self.1))
    }

    #[inline(always)]
    pub(super) fn recip(self) -> Self {
        Self::splat(self.0, 1.0) / self
    }

    #[inline(always)]
    pub(super) fn below(self, bound: f64) -> S::m64s {
        self.0.less_than_f64s(self.1, bound.register(self.0))
    }

    #[inline(always)]
    pub(super) fn above(self, bound: f64) -> S::m64s {
        self.0.less_than_f64s(bound.register(self.0), self.1)
    }

    #[inline(always)]
    pub(super) fn equals(self, value: f64) -> S::m64s {
        self.0.equal_f64s(self.1, value.register(self.0))
    }

    /// `self`, except for `other` in the lanes of `mask`.
    #[inline(always)]
    pub(super) fn unless(self, mask: S::m64s, other: impl Operand<S>) -> Self {
        Self(self.0, self.0.select_f64s(mask, other.register(self.0), self.1))
    }

    /// Keeps NaN, on which the processors' own minimum and maximum disagree.
    #[inline(always)]
    pub(super) fn clamp(self, low: f64, high: f64) -> Self {
        let raised = self.unless(self.below(low), low);
        raised.unless(raised.above(high), high)
    }

    /// The polynomial with these coefficients, lowest power first. Even and odd powers are summed
    /// apart, which halves the chain of dependent operations.
    #[inline(always)]
    pub(super) fn polynomial<const N: usize>(self, coefs: &[f64; N]) -> Self {
        let square = self * self;
        let mut sums = [Self::splat(self.0, coefs[N - 1]), Self::splat(self.0, coefs[N - 2])];
        for power in (0..N - 2).rev() {
            sums = [sums[1], sums[0].mul_add(square, coefs[power])];
        }
        sums[0].mul_add(self, sums[1])
    }

    #[inline(always)]
    pub(super) fn bits(self) -> S::u64s {
        cast(self.1)
    }
}
