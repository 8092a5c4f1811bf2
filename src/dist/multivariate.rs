//! The multivariate distributions as the builder writes them.

use super::dist::Dist;
use super::joint::Joint;
use crate::expr::{ArrayExpr, ArrayFunc, Expr, Kernel, array_call};

/// The multivariate Normal distribution: `multi_normal` in formulas.
///
/// It is the prior of [correlated effects](crate::ModelBuilder::params_by) and of a
/// [Gaussian process](crate::ModelBuilder::param_over), and the likelihood of outcomes that are
/// [observed jointly](crate::ModelBuilder::observe_jointly).
#[derive(Clone, Debug)]
pub struct MultiNormal(pub(crate) Dist);

impl MultiNormal {
    /// The distribution with this `mean`: a list such as `[a, b]`, a vector, or one expression for
    /// every entry.
    pub fn new(mean: impl Into<ArrayExpr>, covariance: Covariance) -> Self {
        let Covariance { joint, matrix, sds } = covariance;
        let matrix = match matrix {
            Shape::Given(matrix) => matrix,
            Shape::Kernel(kernel, operands) => {
                array_call(ArrayFunc::Covariance(kernel), operands).0
            }
        };
        Self(joint.of([mean.into().0, matrix].into_iter().chain(sds)))
    }

    /// The distribution with a mean of 0.
    pub fn centered(covariance: Covariance) -> Self {
        Self::new(0, covariance)
    }
}

/// The covariance of a [`MultiNormal`].
///
/// Each kernel takes [`distances`](crate::expr::distances) or a [`matrix`](crate::expr::matrix) of
/// them, the variance `etasq`, and the `rate` at which the correlation falls with the distance `d`.
#[derive(Clone, Debug)]
#[must_use]
pub struct Covariance {
    joint: Joint,
    matrix: Shape,
    sds: Option<Expr>,
}

#[derive(Clone, Debug)]
enum Shape {
    Given(Expr),
    /// With the distances, the variance, the rate and the jitter.
    Kernel(Kernel, [Expr; 4]),
}

macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident => $Kernel:ident,)*) => {$(
        $(#[$doc])*
        pub fn $name(
            distances: impl Into<ArrayExpr>,
            etasq: impl Into<Expr>,
            rate: impl Into<Expr>,
        ) -> Self {
            let operands = [distances.into().0, etasq.into(), rate.into(), 0.into()];
            Self { joint: Joint::Normal, matrix: Shape::Kernel(Kernel::$Kernel, operands), sds: None }
        }
    )*};
}

impl Covariance {
    /// This covariance matrix.
    pub fn new(matrix: impl Into<ArrayExpr>) -> Self {
        Self { joint: Joint::Normal, matrix: Shape::Given(matrix.into().0), sds: None }
    }

    /// The covariance with this `correlation` matrix and these standard deviations.
    pub fn scaled(correlation: impl Into<ArrayExpr>, sds: impl Into<ArrayExpr>) -> Self {
        Self { sds: Some(sds.into().0), ..Self::new(correlation) }
    }

    /// The covariance with this lower Cholesky factor: `multi_normal_cholesky` in formulas.
    pub fn from_factor(factor: impl Into<ArrayExpr>) -> Self {
        Self { joint: Joint::NormalCholesky, ..Self::new(factor) }
    }

    kernels! {
        /// `etasq * exp(-rate * d^2)`: `cov_GPL2` in formulas.
        squared_exponential => SquaredExponential,
        /// `etasq * exp(-rate * d)`: `cov_GPL1` in formulas.
        exponential => Exponential,
        /// `etasq * (1 + s) * exp(-s)` with `s = sqrt(3) * rate * d`: `cov_Matern32` in formulas.
        matern_32 => Matern32,
        /// `etasq * (1 + s + s^2 / 3) * exp(-s)` with `s = sqrt(5) * rate * d`: `cov_Matern52` in
        /// formulas.
        matern_52 => Matern52,
    }

    /// A kernel with this `variance` added on its diagonal: the noise of an outcome, or a little to
    /// keep a latent process positive definite. It does nothing to a matrix that was given.
    pub fn jitter(mut self, variance: impl Into<Expr>) -> Self {
        if let Shape::Kernel(_, operands) = &mut self.matrix {
            operands[3] = variance.into();
        }
        self
    }
}

/// The LKJ distribution of correlation matrices: `lkj_corr(eta)` in formulas.
///
/// The density is proportional to `det(R)^(eta - 1)`. It is flat for an `eta` of 1, and above that
/// is wary of strong correlations (Lewandowski, Kurowicka and Joe, 2009).
#[derive(Clone, Debug)]
pub struct Lkj(pub(crate) Expr);

impl Lkj {
    /// The distribution with this positive `eta`.
    pub fn new(eta: impl Into<Expr>) -> Self {
        Self(eta.into())
    }
}

/// The Dirichlet distribution of shares that sum to 1: `dirichlet(alpha)` in formulas.
///
/// The density is proportional to the product of `p[k]^(alpha[k] - 1)`.
#[derive(Clone, Debug)]
pub struct Dirichlet(pub(crate) Dist);

impl Dirichlet {
    /// The distribution with a positive `alpha` for each share, or one for them all.
    pub fn new(alpha: impl Into<ArrayExpr>) -> Self {
        Self(Joint::Dirichlet.of([alpha.into().0]))
    }
}

/// A distribution of several numbers at once: [`MultiNormal`] or [`Dirichlet`].
pub trait Multivariate: sealed::Sealed {}

pub(crate) mod sealed {
    pub trait Sealed {
        fn into_dist(self) -> crate::dist::Dist;
    }
}

macro_rules! multivariate {
    ($($Type:ty),*) => {$(
        impl Multivariate for $Type {}

        impl sealed::Sealed for $Type {
            fn into_dist(self) -> Dist {
                self.0
            }
        }
    )*};
}

multivariate!(MultiNormal, Dirichlet);
