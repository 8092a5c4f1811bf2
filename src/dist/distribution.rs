//! The public traits of distributions, and the macro that declares a type for a family.

use std::marker::PhantomData;

use ndarray::{Array1, AsArray};

use super::dist::Dist;
use super::zeros::Zero;
use crate::error::Result;
use crate::expr::Expr;

pub(crate) mod sealed {
    pub trait Sealed {
        fn dist(&self) -> &super::Dist;
    }
}

/// A distribution that an outcome can follow.
pub trait Distribution: sealed::Sealed {
    /// The log density at each of `x`, or for a discrete distribution the log probability.
    ///
    /// It is minus infinity outside the support. At an end of the support it is the limit there.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let log_prob = Binomial::new(9, 0.5).log_density(&[6.0, 10.0])?;
    /// assert!((log_prob[0].exp() - 84.0 / 512.0).abs() < 1e-12);
    /// assert_eq!(log_prob[1], f64::NEG_INFINITY);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An argument that uses a parameter or a column, or is outside its range; a NaN in `x`.
    fn log_density<'a>(&self, x: impl AsArray<'a, f64>) -> Result<Array1<f64>>
    where
        Self: Sized,
    {
        let x = x.into();
        self.dist()
            .log_density(x.as_standard_layout().as_slice().unwrap_or_default())
            .map(Array1::from)
    }

    /// Independent draws. The same `seed` gives the same draws.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let waits = Exponential::new(4).sample(10_000, 42)?;
    /// assert!((waits.sum() / 10_000.0 - 0.25).abs() < 0.02);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// An argument that uses a parameter or a column, or is outside its range; no draws, or more
    /// than [`limits::DRAWS`](crate::limits::DRAWS); a draw too large for an `f64`; [`Flat`](super::Flat) and
    /// [`Custom`](super::Custom), which cannot be drawn from.
    fn sample(&self, draws: usize, seed: u64) -> Result<Array1<f64>> {
        self.dist().sample(draws, seed).map(Array1::from)
    }

    /// `ln P(X <= x)` at each of `x`, accurate far into both tails.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// assert!((Normal::new(0, 1).log_cdf(&[-100.0])?[0] + 5005.524).abs() < 1e-3);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As for [`log_density`](Self::log_density), or the family has no CDF here.
    fn log_cdf<'a>(&self, x: impl AsArray<'a, f64>) -> Result<Array1<f64>>
    where
        Self: Sized,
    {
        self.dist().ln_tails(&x.into().to_vec()).map(|[lower, _]| lower.into())
    }

    /// `ln P(X > x)` at each of `x`, accurate far into both tails.
    ///
    /// # Errors
    ///
    /// As for [`log_cdf`](Self::log_cdf).
    fn log_survival<'a>(&self, x: impl AsArray<'a, f64>) -> Result<Array1<f64>>
    where
        Self: Sized,
    {
        self.dist().ln_tails(&x.into().to_vec()).map(|[_, upper]| upper.into())
    }

    /// This distribution cut to the values from `lower` to `upper`, both included, and scaled to a
    /// total of 1: `T[lower, upper]` in formulas. Either may be infinite.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let counts = Poisson::new(0.1).truncated(1, f64::INFINITY);
    /// assert!(counts.sample(1000, 42)?.iter().all(|&count| count >= 1.0));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    fn truncated(self, lower: impl Into<Expr>, upper: impl Into<Expr>) -> Truncated<Self>
    where
        Self: Sized,
    {
        Truncated(self.dist().clone().truncated(lower.into(), upper.into()), PhantomData)
    }

    /// 0 with probability `p`, and otherwise a draw from this distribution, which may be 0 too:
    /// `zero_inflated(p, d)` in formulas.
    fn zero_inflated(self, p: impl Into<Expr>) -> ExtraZeros
    where
        Self: Sized,
    {
        ExtraZeros(self.dist().clone().with_zeros(Zero::Inflated, p.into()))
    }

    /// 0 with probability `p`, and otherwise a draw from this distribution that is not 0:
    /// `hurdle(p, d)` in formulas.
    fn hurdle(self, p: impl Into<Expr>) -> ExtraZeros
    where
        Self: Sized,
    {
        ExtraZeros(self.dist().clone().with_zeros(Zero::Hurdle, p.into()))
    }
}

/// A distribution that can be a prior. A discrete one cannot:
///
/// ```compile_fail
/// use rethinking::prelude::*;
///
/// Model::builder().param("p", Bernoulli::new(0.5));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a continuous distribution, as a prior must be"
)]
pub trait Continuous: Distribution {}

/// A distribution between two bounds, from [`Distribution::truncated`].
#[derive(Clone, Debug)]
pub struct Truncated<D>(Dist, PhantomData<D>);

impl<D> sealed::Sealed for Truncated<D> {
    fn dist(&self) -> &Dist {
        &self.0
    }
}

impl<D> Distribution for Truncated<D> {}
impl<D: Continuous> Continuous for Truncated<D> {}

/// A draw from one of several distributions, picked at random: `mixture(w, d1, d2)` in formulas.
///
/// The components are all discrete or all continuous. The shares are divided by their total.
///
/// ```
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let outliers = m.param("outliers", Beta::new(1, 9));
/// let mu = m.param("mu", Normal::new(0, 10));
/// let errors = Mixture::new([(1 - outliers, Normal::new(mu, 1))]).and(outliers, Cauchy::new(mu, 5));
/// m.observe("y", errors);
/// assert!(m.build()?.to_string().starts_with("y ~ mixture(c(1 - outliers, outliers), dnorm("));
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Mixture<D> {
    whole: Dist,
    shares: Vec<Expr>,
    components: Vec<Dist>,
    kind: PhantomData<D>,
}

impl<D: Distribution> Mixture<D> {
    /// The mixture of these components, each after its share.
    pub fn new(components: impl IntoIterator<Item = (impl Into<Expr>, D)>) -> Self {
        let parts = components.into_iter().map(|(share, own)| (share.into(), own.dist().clone()));
        let (shares, components) = parts.unzip();
        Self::of(shares, components)
    }

    /// The same with one more component, which may be of another family.
    #[must_use]
    pub fn and(mut self, share: impl Into<Expr>, component: impl Distribution) -> Self {
        self.shares.push(share.into());
        self.components.push(component.dist().clone());
        Self::of(self.shares, self.components)
    }

    fn of(shares: Vec<Expr>, components: Vec<Dist>) -> Self {
        let whole = Dist::mixture(shares.clone(), components.clone());
        Self { whole, shares, components, kind: PhantomData }
    }
}

impl<D> sealed::Sealed for Mixture<D> {
    fn dist(&self) -> &Dist {
        &self.whole
    }
}

impl<D> Distribution for Mixture<D> {}
impl<D: Continuous> Continuous for Mixture<D> {}

/// Declares the public type for the `FAMILY` of the file, with a `new` that takes these arguments.
macro_rules! distribution {
    ($(#[$doc:meta])* $Type:ident($($arg:ident),*) $(: $Marker:ident)?) => {
        distribution!($(#[$doc])* $Type $(: $Marker)?);

        impl $Type {
            #[doc = concat!("The distribution with these arguments, each a number or an expression.")]
            pub fn new($($arg: impl Into<$crate::expr::Expr>),*) -> Self {
                Self($crate::dist::Dist::new(&FAMILY, vec![$($arg.into()),*]))
            }

            /// The log density or log probability at `x`, with all constants: Stan's `_lpdf` or `_lpmf`.
            pub fn lpdf(&self, x: impl Into<$crate::expr::Expr>) -> $crate::expr::Expr {
                FAMILY.call($crate::expr::Measure::Density, x.into(), &self.0.args)
            }

            /// `ln P(X <= x)`: Stan's `_lcdf`.
            pub fn lcdf(&self, x: impl Into<$crate::expr::Expr>) -> $crate::expr::Expr {
                FAMILY.call($crate::expr::Measure::Cdf, x.into(), &self.0.args)
            }

            /// `ln P(X > x)`, the log of a survival curve: Stan's `_lccdf`.
            pub fn lccdf(&self, x: impl Into<$crate::expr::Expr>) -> $crate::expr::Expr {
                FAMILY.call($crate::expr::Measure::Survival, x.into(), &self.0.args)
            }
        }
    };
    ($(#[$doc:meta])* $Type:ident $(: $Marker:ident)?) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $Type($crate::dist::Dist);

        impl $crate::dist::distribution::sealed::Sealed for $Type {
            fn dist(&self) -> &$crate::dist::Dist {
                &self.0
            }
        }

        impl $crate::dist::distribution::Distribution for $Type {}
        $(impl $crate::dist::distribution::$Marker for $Type {})?
    };
}
pub(super) use distribution;

distribution! {
    /// A distribution with a chance of 0 of its own, from [`Distribution::zero_inflated`] or
    /// [`Distribution::hurdle`].
    ExtraZeros
}
