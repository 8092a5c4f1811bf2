//! A distribution together with how its outcome was recorded.

use super::censoring::Censoring;
use super::dist::Dist;
use super::distribution::Distribution;
use crate::expr::Expr;

/// A fact about how an outcome was recorded. In a model it is a definition with a name of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Remark {
    /// The code of each row's censoring.
    Censored,
    /// The upper end of an interval.
    Upper,
    Weights,
}

impl Remark {
    pub(crate) const ALL: [Self; 3] = [Self::Censored, Self::Upper, Self::Weights];

    fn word(self) -> &'static str {
        match self {
            Self::Censored => "censored",
            Self::Upper => "upper",
            Self::Weights => "weights",
        }
    }

    /// Its value in a row of which nothing is said. An upper end has none, as only intervals read it.
    pub(crate) fn usual(self) -> Option<f64> {
        match self {
            Self::Censored => Some(Censoring::EXACT),
            Self::Weights => Some(1.0),
            Self::Upper => None,
        }
    }

    /// The name of the definition that holds this for `outcome`.
    pub(crate) fn line_name(self, outcome: &str) -> String {
        format!("{}({outcome})", self.word())
    }

    /// The inverse of [`line_name`](Self::line_name).
    pub(crate) fn of_line(name: &str) -> Option<(Self, &str)> {
        let (word, outcome) = name.strip_suffix(')')?.split_once('(')?;
        Some((Self::ALL.into_iter().find(|remark| remark.word() == word)?, outcome))
    }
}

/// A distribution with censoring, weights or a condition, from the methods of [`Likelihood`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Observed {
    pub(crate) dist: Dist,
    pub(crate) test: Option<Expr>,
    pub(crate) remarks: Vec<(Remark, Expr)>,
}

pub(crate) mod sealed {
    pub trait Sealed {
        fn observed(self) -> super::Observed;
    }
}

impl<D: Distribution> sealed::Sealed for D {
    fn observed(self) -> Observed {
        Observed { dist: self.dist().clone(), test: None, remarks: Vec::new() }
    }
}

impl sealed::Sealed for Observed {
    fn observed(self) -> Observed {
        self
    }
}

impl<D: Distribution> Likelihood for D {}
impl Likelihood for Observed {}

/// What [`observe`](crate::ModelBuilder::observe) takes: any [`Distribution`], perhaps with how the
/// outcome was recorded. The expressions here are of data alone.
///
/// ```
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let [shape, scale] = ["shape", "scale"].map(|name| m.param(name, Exponential::new(0.1)));
/// m.observe("days", Weibull::new(shape, scale).right_censored(col("adopted").equals(0)));
/// assert!(m.build()?.to_string().contains("censored(days) <- adopted == 0"));
/// # Ok::<(), rethinking::Error>(())
/// ```
pub trait Likelihood: sealed::Sealed + Sized {
    /// Where `code` is 0 the value is exact. Where it is 1 the true value is at least that
    /// recorded, and where it is -1 at most: `censored(y) <- code` in formulas.
    ///
    /// [`sim`](crate::sim) and [`expected`](crate::expected) are of the true value.
    fn censored(self, code: impl Into<Expr>) -> Observed {
        self.observed().with(Remark::Censored, code.into())
    }

    /// Where `test` is 1 the true value is at least that recorded, and where it is 0 it is exact.
    fn right_censored(self, test: impl Into<Expr>) -> Observed {
        self.censored(test)
    }

    /// Where `test` is 1 the true value is at most that recorded, and where it is 0 it is exact.
    fn left_censored(self, test: impl Into<Expr>) -> Observed {
        self.censored(-test.into())
    }

    /// As [`censored`](Self::censored), and where `code` is 2 the true value is from that recorded
    /// to `upper`: `censored(y, upper) <- code` in formulas.
    fn interval_censored(self, code: impl Into<Expr>, upper: impl Into<Expr>) -> Observed {
        self.censored(code).with(Remark::Upper, upper.into())
    }

    /// Multiplies each row's log likelihood by its weight, which is not rescaled:
    /// `weights(y) <- w` in formulas.
    ///
    /// For WAIC, PSIS and cross-validation a point is a row with its whole weight.
    fn weighted(self, weights: impl Into<Expr>) -> Observed {
        self.observed().with(Remark::Weights, weights.into())
    }

    /// Counts only the rows where `test` is not 0: `y | test ~` in formulas. An outcome may be
    /// observed several times with tests, and all that match a row add up. Censoring and weights
    /// that come with a test hold in the rows that pass it.
    fn when(self, test: impl Into<Expr>) -> Observed {
        let mut observed = self.observed();
        observed.test = Some(match observed.test {
            Some(earlier) => earlier.and(test),
            None => test.into(),
        });
        observed
    }
}

impl Observed {
    fn with(mut self, remark: Remark, value: Expr) -> Self {
        self.remarks.push((remark, value));
        self
    }
}
