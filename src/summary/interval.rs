//! Intervals that hold a given share of a sample.

use std::borrow::Cow;
use std::fmt;

use ndarray::{ArrayView1, AsArray};

use super::moments::first_not_finite;
use super::ranked::Ranked;
use super::table::{Digits, percent};
use crate::error::{Result, err};

/// A range of values that holds the share `prob` of a distribution.
///
/// It prints as `153.94 to 155.26 (89%)`. A precision, as in `{:.1}`, sets the decimals.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Interval {
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
    /// The share of the distribution that was asked for.
    pub prob: f64,
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = Digits::for_interval(self.lower, self.upper, None).or_fixed(f.precision());
        let [lower, upper] = [self.lower, self.upper].map(|end| digits.format(end));
        write!(f, "{lower} to {upper} ({})", percent(self.prob))
    }
}

/// The highest posterior density interval: the narrowest that holds the share `prob` of a sample.
///
/// Among the `n` sorted values it is the first shortest window that spans `round(n * prob)` gaps,
/// with ties rounded to even and the count kept within 1 to `n - 1`, as in R's coda.
///
/// ```
/// use rethinking::summary::hpdi;
///
/// let interval = hpdi(&[1.0, 2.0, 2.5, 3.0, 40.0], 0.6)?;
/// assert_eq!((interval.lower, interval.upper), (1.0, 3.0));
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The sample is empty, a value is NaN or infinite, or `prob` is not strictly between 0 and 1.
pub fn hpdi<'a>(sample: impl AsArray<'a, f64>, prob: f64) -> Result<Interval> {
    Rule::Hpdi.checked(sample.into(), prob)
}

/// The percentile interval, which leaves out the share `(1 - prob) / 2` of a sample on each side.
///
/// Its ends are interpolated between values, as by R's and NumPy's default quantile (type 7).
///
/// ```
/// use rethinking::summary::pi;
///
/// let interval = pi(&[1.0, 2.0, 2.5, 3.0, 40.0], 0.5)?;
/// assert_eq!(interval.to_string(), "2.00 to 3.00 (50%)");
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The sample is empty, a value is NaN or infinite, or `prob` is not strictly between 0 and 1.
pub fn pi<'a>(sample: impl AsArray<'a, f64>, prob: f64) -> Result<Interval> {
    Rule::Pi.checked(sample.into(), prob)
}

/// Refuses a `prob` that no interval can hold.
pub(crate) fn check_prob(prob: f64) -> Result<()> {
    if prob > 0.0 && prob < 1.0 {
        return Ok(());
    }
    Err(err!(
        Setting,
        "`prob` is {prob:?}: it must be strictly between 0 and 1, such as 0.89 for an 89% interval"
    ))
}

/// Working memory for intervals, kept from one sample to the next.
pub(crate) type Scratch = Ranked;

/// How an interval is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Rule {
    Hpdi,
    Pi,
}

impl Rule {
    /// The interval of one or more finite `values`.
    pub(crate) fn interval(self, values: &[f64], prob: f64, scratch: &mut Scratch) -> Interval {
        let length = values.len();
        let (lower, upper) = match self {
            Self::Hpdi => {
                let gaps =
                    ((length as f64 * prob).round_ties_even() as usize).max(1).min(length - 1);
                let dropped = scratch.load_ends(values, length - gaps);
                shortest(scratch, length - dropped, gaps - dropped)
            }
            Self::Pi => {
                let tail = (1.0 - prob) / 2.0;
                // A quantile reads two ranks, and rounding may move it by one.
                scratch.load_ends(values, (length as f64 * tail) as usize + 3);
                (scratch.quantile(tail), scratch.quantile(1.0 - tail))
            }
        };
        Interval { lower, upper, prob }
    }

    fn checked(self, sample: ArrayView1<'_, f64>, prob: f64) -> Result<Interval> {
        check_prob(prob)?;
        let values = sample.as_slice().map_or_else(|| Cow::Owned(sample.to_vec()), Cow::Borrowed);
        if values.is_empty() {
            return Err(err!(Shape, "the sample is empty: an interval needs at least one value"));
        }
        if let Some(index) = first_not_finite(&values) {
            let place = index + 1;
            let value = values[index];
            let error = err!(
                InvalidValue,
                "value {place} of the sample is {value}: an interval needs finite values"
            );
            return Err(error.at_index(index));
        }
        Ok(self.interval(&values, prob, &mut Scratch::default()))
    }
}

fn shortest(ranked: &mut Ranked, length: usize, gaps: usize) -> (f64, f64) {
    let last = length - 1 - gaps;
    // Halving is needed only where a width could overflow, and would round the least values.
    let scale =
        if (ranked.at(gaps + last / 2) - ranked.at(last / 2)).is_finite() { 1.0 } else { 0.5 };
    let mut search = Search { ranked, gaps, scale, best: (f64::INFINITY, 0) };
    search.among(0, last);
    let start = search.best.1;
    (ranked.at(start), ranked.at(start + gaps))
}

/// Branch and bound over the start of the window, so that ranks which cannot win are never sorted.
struct Search<'a> {
    ranked: &'a mut Ranked,
    gaps: usize,
    scale: f64,
    /// The least width so far, and the first start that has it.
    best: (f64, usize),
}

impl Search<'_> {
    /// So few starts are quicker to try than to bound.
    const FEW: usize = 256;

    fn among(&mut self, first: usize, last: usize) {
        if last - first < Self::FEW {
            return self.try_each(first, last);
        }
        let middle = first.midpoint(last);
        let mut halves =
            [(first, middle), (middle, last)].map(|(from, to)| (self.bound(from, to), from, to));
        if halves[1].0 < halves[0].0 {
            halves.reverse();
        }
        for (bound, from, to) in halves {
            if (bound, from) < self.best {
                self.among(from, to);
            }
        }
    }

    /// No window that starts from `first` to `last` is narrower than this.
    fn bound(&mut self, first: usize, last: usize) -> f64 {
        (self.scale * self.ranked.at(first + self.gaps) - self.scale * self.ranked.at(last))
            .max(0.0)
    }

    fn try_each(&mut self, first: usize, last: usize) {
        let starts = first..last + 1;
        let ends = first + self.gaps..last + self.gaps + 1;
        self.ranked.settle(starts.clone());
        let values = self.ranked.settle(ends.clone());
        for (start, (lower, upper)) in (first..).zip(values[starts].iter().zip(&values[ends])) {
            let width = self.scale * upper - self.scale * lower;
            if width <= self.best.0 && (width, start) < self.best {
                self.best = (width, start);
            }
        }
    }
}
