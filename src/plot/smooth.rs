//! A sample as bins or as a smooth density.

use super::axis::{Extent, LARGEST};
use super::canvas::Point;
use super::mark::Values;
use crate::error::{Result, err};
use crate::expr::number;
use crate::summary::{Rule, Scratch, extremes, mean_sd};

const MOST_BINS: f64 = 5_000.0;

/// The points at which a density is worked out.
const KNOTS: usize = 512;

/// One or more finite values, with what it takes to bin or smooth them.
#[derive(Clone)]
pub(super) struct Sample {
    values: Values,
    pub extent: Extent,
    /// Whether the values are all whole numbers, and small enough for that to mean something.
    pub whole: bool,
    /// Silverman's robust scale: the lesser of the sd and the interquartile range over 1.34.
    scale: f64,
}

/// Bins of one width, side by side.
pub(super) struct Bins {
    first: f64,
    pub width: f64,
    count: usize,
}

impl Sample {
    pub fn new(values: Values) -> Self {
        let (lo, hi) = extremes(&values);
        let sd = mean_sd(&values).1;
        let middle = Rule::Pi.interval(&values, 0.5, &mut Scratch::default());
        let robust = (middle.upper - middle.lower) / 1.34;
        let whole = values.iter().all(|&x| f64::from(x as i32) == x);
        Self {
            values,
            extent: Extent { lo, hi },
            whole,
            scale: if robust > 0.0 { robust.min(sd) } else { sd },
        }
    }

    /// Bins over `range`, of the given `width` or else a round one near Freedman and Diaconis's.
    pub fn bins(&self, range: Extent, width: Option<f64>) -> Result<Bins> {
        let wide = range.widened();
        let width = width.unwrap_or_else(|| {
            let ideal = 2.68 * self.scale / (self.values.len() as f64).cbrt();
            let width = wide.step((wide.span() / ideal).clamp(8.0, 60.0) as usize);
            if !self.whole {
                width
            } else if range.span() <= 40.0 {
                1.0
            } else {
                width.floor().max(1.0)
            }
        });
        let fine = Extent { lo: range.hi, hi: range.hi + 1e3 * width }.is_wide();
        if !(range.span() / width <= MOST_BINS && fine && width <= LARGEST) {
            let width = number(width);
            let span = number(range.span());
            return Err(err!(
                Setting,
                "the bin width is {width}, for values that span {span}; give a positive width that makes at most {MOST_BINS} bins"
            ));
        }
        // A whole number belongs in the middle of a bin, and not on an edge.
        let shift = if self.whole && width.fract() == 0.0 { 0.5 } else { 0.0 };
        let first = if self.extent.is_wide() {
            ((range.lo + shift) / width).floor() * width - shift
        } else {
            range.lo - width / 2.0
        };
        Ok(Bins { first, width, count: (((range.hi - first) / width).ceil() as usize).max(1) })
    }

    /// A Gaussian kernel estimate over `shown`, with Silverman's bandwidth. It is reflected at the
    /// sample's ends, so that a quantity with a bound gets no mass beyond it.
    pub fn density(&self, shown: Extent) -> Vec<Point> {
        let total = self.values.len() as f64;
        let bandwidth = 0.9 * self.scale * total.powf(-0.2);
        let range = shown.grown(4.0 * bandwidth).meet(self.extent);
        if !range.is_wide() {
            return Vec::new();
        }
        let last = KNOTS - 1;
        let mut masses = [0.0; KNOTS];
        for &x in self.values.iter().filter(|&&x| range.contains(x)) {
            let place = range.share(x) * last as f64;
            let below = (place as usize).min(last - 1);
            masses[below] += (below + 1) as f64 - place;
            masses[below + 1] += place - below as f64;
        }
        // An end is its own mirror image.
        masses[0] *= 2.0;
        masses[last] *= 2.0;
        let step = range.span() / last as f64;
        let sd = (bandwidth / step).clamp(0.7, last as f64);
        let reach = (4.0 * sd) as isize + 1;
        let kernel: Vec<f64> =
            (-reach..=reach).map(|k| (-0.5 * (k as f64 / sd).powi(2)).exp()).collect();
        let weight = kernel.iter().sum::<f64>() * total;
        let mirrored =
            |at: isize| last - (at.rem_euclid(2 * last as isize) as usize).abs_diff(last);
        let height = |at: isize| {
            (at - reach..).zip(&kernel).map(|(other, k)| k * masses[mirrored(other)]).sum::<f64>()
                / weight
                / step
        };
        range.spaced(KNOTS).zip((0..).map(height)).collect()
    }

    /// The share of the values in each of the `bins`.
    pub fn shares(&self, bins: &Bins) -> Vec<f64> {
        let mut counts = vec![0usize; bins.count];
        for x in self.values.iter() {
            // The slack keeps a value such as 0.3 from falling short of the edge 3 * 0.1.
            let place = (x - bins.first) / bins.width + 1e-9;
            if (0.0..bins.count as f64 + 1e-6).contains(&place) {
                counts[(place as usize).min(bins.count - 1)] += 1;
            }
        }
        counts.into_iter().map(|count| count as f64 / self.values.len() as f64).collect()
    }
}

impl Bins {
    pub fn each(&self) -> impl Iterator<Item = Extent> {
        let edge = |k: usize| self.first + k as f64 * self.width;
        (0..self.count).map(move |k| Extent { lo: edge(k), hi: edge(k + 1) })
    }
}
