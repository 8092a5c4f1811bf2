//! A sum with its standard error.

use std::fmt;

use crate::summary::mean_sd;
use crate::summary::table::Digits;

/// A sum over rows, with its standard error.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Estimate {
    /// The sum.
    pub value: f64,
    /// The standard error, from the spread of the rows. It is 0 when there is only one row.
    pub se: f64,
}

impl Estimate {
    pub(super) fn of_sum(terms: impl IntoIterator<Item = f64>) -> Self {
        let terms: Vec<_> = terms.into_iter().collect();
        let count = terms.len() as f64;
        let (mean, sd) = mean_sd(&terms);
        Self { value: count * mean, se: count.sqrt() * sd }
    }

    /// The value and the standard error as text.
    pub(super) fn cells(self, decimals: Option<usize>) -> [String; 2] {
        [self.value, self.se].map(|number| Digits::default().or_fixed(decimals).format(number))
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [value, se] = self.cells(f.precision());
        write!(f, "{value} (se {se})")
    }
}
