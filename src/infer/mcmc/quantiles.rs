//! A map from a standard Normal to one parameter, which matches their quantiles.
//!
//! The log of a weakly known scale has a long tail toward 0 and a steep wall above, and no one step
//! size suits both. Seen through this map it is close to Normal. The map is a rational quadratic
//! spline (Gregory and Delbourgo, 1982), which rises whatever its knots are, and is straight beyond
//! them. So a poor fit affects only the speed.

use crate::numeric::math::LN_SQRT_2PI;

/// The Normal's probability below 0, -1, .. -4, which with their mirror images are the knots.
const TAILS: [f64; 5] = [0.5, 0.158_655_25, 0.022_750_13, 0.001_349_898, 3.167_124e-5];
const REACH: usize = TAILS.len() - 1;

/// The least slope, as a share of that at the median. The density is fitted with the other
/// parameters held, and may reach further when they move.
const LEAST_SLOPE: f64 = 0.3;

/// The log density is tabulated until it has fallen by this, which for a Normal is past 5 sds.
const FALL: f64 = 14.0;

/// The step between the points of that table, in the Normal's sds that give the same fall.
const SPACING: f64 = 0.3;

/// Evaluations on each side, after which a density that has not fallen so far is given no map.
const MOST_EVALUATIONS: usize = 60;

#[derive(Clone, Debug)]
pub(super) struct QuantileMap {
    /// The distance from the mode, and the slope, at each knot.
    values: [f64; 2 * REACH + 1],
    slopes: [f64; 2 * REACH + 1],
}

/// A map at one point.
#[derive(Clone, Copy, Default)]
pub(super) struct Mapped {
    pub(super) value: f64,
    pub(super) slope: f64,
    pub(super) slope_of_ln_slope: f64,
}

/// A stretch over which the log density is taken to be straight. It runs inward from `start`.
#[derive(Clone, Copy)]
struct Cell {
    start: f64,
    width: f64,
    density: f64,
    /// The rise of the log density across it.
    rise: f64,
}

impl QuantileMap {
    /// The map for a density whose log has this `fall` at a distance from its mode. `sd` is a guess.
    /// There is none if the density rises again, meets a wall, or does not fall away.
    pub(super) fn fit(sd: f64, mut fall: impl FnMut(f64) -> f64) -> Option<Self> {
        let below = tabulate(-sd, &mut fall)?;
        let above = tabulate(sd, &mut fall)?;
        let points: Vec<[f64; 2]> =
            below.into_iter().rev().chain([[0.0; 2]]).chain(above).collect();
        let upward: Vec<Cell> = points.windows(2).map(|pair| Cell::new(pair[0], pair[1])).collect();
        let downward: Vec<Cell> =
            points.windows(2).rev().map(|pair| Cell::new(pair[1], pair[0])).collect();
        let mass: f64 = upward.iter().map(Cell::mass).sum();

        let mut map = Self { values: [0.0; 2 * REACH + 1], slopes: [0.0; 2 * REACH + 1] };
        for knot in 0..=2 * REACH {
            let z = knot.abs_diff(REACH);
            let (value, density) =
                quantile(if knot < REACH { &upward } else { &downward }, TAILS[z] * mass)?;
            map.values[knot] = value;
            map.slopes[knot] = (-0.5 * (z * z) as f64 - LN_SQRT_2PI).exp() * mass / density;
        }
        let least = LEAST_SLOPE * map.slopes[REACH];
        map.slopes.iter_mut().for_each(|slope| *slope = slope.max(least));
        for z in 1..=REACH {
            map.values[REACH + z] = map.values[REACH + z].max(map.values[REACH + z - 1] + least);
            map.values[REACH - z] = map.values[REACH - z].min(map.values[REACH - z + 1] - least);
        }
        map.values.iter().chain(&map.slopes).all(|x| x.is_finite()).then_some(map)
    }

    #[inline]
    pub(super) fn at(&self, z: f64) -> Mapped {
        let along = z + REACH as f64;
        if z.abs() >= REACH as f64 {
            let end = if z < 0.0 { 0 } else { 2 * REACH };
            let slope = self.slopes[end];
            let value = self.values[end] + slope * (along - end as f64);
            return Mapped { value, slope, slope_of_ln_slope: 0.0 };
        }
        let knot = (along as usize).min(2 * REACH - 1);
        let t = along - knot as f64;
        let s = 1.0 - t;
        let rise = self.values[knot + 1] - self.values[knot];
        let [first, last] = [self.slopes[knot], self.slopes[knot + 1]];
        let excess = first + last - 2.0 * rise;
        let reciprocal = 1.0 / (rise + excess * t * s);
        let blend = last * t * t + 2.0 * rise * t * s + first * s * s;
        let blend_slope = 2.0 * (last * t + rise * (s - t) - first * s);
        Mapped {
            value: self.values[knot] + rise * t * (rise * t + first * s) * reciprocal,
            slope: (rise * reciprocal).powi(2) * blend,
            slope_of_ln_slope: blend_slope / blend - 2.0 * excess * (s - t) * reciprocal,
        }
    }
}

/// Distances on the side of `sd`, each with the fall there, going outward.
fn tabulate(sd: f64, fall: &mut impl FnMut(f64) -> f64) -> Option<Vec<[f64; 2]>> {
    /// A rise that is no mere rounding, or a mode that was found only roughly.
    const RISE: f64 = 0.05;
    let in_sds = |fall: f64| (2.0 * fall.max(0.0)).sqrt();
    let mut points = Vec::new();
    let mut last = [0.0; 2];
    let mut step = SPACING * sd;
    for _ in 0..MOST_EVALUATIONS {
        let next = [last[0] + step, fall(last[0] + step)];
        let gain = in_sds(next[1]) - in_sds(last[1]);
        if next[1] < last[1] - RISE {
            return None;
        }
        step *= (SPACING / gain.max(0.0)).clamp(0.25, 2.0);
        if gain < 2.0 * SPACING {
            points.push(next);
            last = next;
        }
        if last[1] > FALL {
            return Some(points);
        }
    }
    None
}

impl Cell {
    fn new([start, start_fall]: [f64; 2], [end, end_fall]: [f64; 2]) -> Self {
        /// Keeps the formulas clear of 0 / 0.
        const LEVEL: f64 = 1e-9;
        let rise = start_fall - end_fall;
        let rise = if rise.abs() < LEVEL { LEVEL } else { rise };
        Self { start, width: end - start, density: (-start_fall).exp(), rise }
    }

    fn mass(&self) -> f64 {
        self.width.abs() * self.density * self.rise.exp_m1() / self.rise
    }
}

/// The point that has this `mass` before it, and the density there.
fn quantile(cells: &[Cell], mut mass: f64) -> Option<(f64, f64)> {
    for cell in cells {
        if mass < cell.mass() {
            let growth = mass / cell.mass() * cell.rise.exp_m1();
            let value = cell.start + cell.width * growth.ln_1p() / cell.rise;
            return Some((value, cell.density * (1.0 + growth)));
        }
        mass -= cell.mass();
    }
    None
}

#[cfg(test)]
mod tests {
    use statrs::distribution::{ContinuousCDF, Normal};

    use super::*;

    #[test]
    fn the_log_of_an_exponential_gets_its_quantiles() {
        let map = QuantileMap::fit(1.0, |y| y.exp() - y - 1.0).unwrap();
        for z in (-35..=25).map(|tenths| f64::from(tenths) / 10.0) {
            let exact = (-(-Normal::standard().cdf(z)).ln_1p()).ln();
            let Mapped { value, slope, .. } = map.at(z);
            assert!((value - exact).abs() < 0.04 * slope, "{z}: {value} is not {exact}");
        }
    }

    #[test]
    fn a_density_with_a_wall_a_second_mode_or_no_end_gets_no_map() {
        assert!(QuantileMap::fit(1.0, |y| if y < 1.0 { y * y } else { f64::INFINITY }).is_none());
        assert!(QuantileMap::fit(1.0, |y| (y * (y - 3.0)).powi(2)).is_none());
        assert!(QuantileMap::fit(1.0, |y| y.tanh().powi(2)).is_none());
    }
}
