//! Means and standard deviations that survive offsets and extreme scales.

use pulp::{Simd, WithSimd};

use crate::error::{Result, err};
use crate::numeric::dispatch;

/// The square of an sd in this range, summed over any number of values, is far from overflow and
/// from underflow.
const SAFE_SDS: std::ops::Range<f64> = 1e-140..1e140;

/// The mean of one or more values. It is finite if they all are.
pub(crate) fn mean(values: &[f64]) -> f64 {
    let mean = rough_mean(values, 1.0);
    if mean.is_finite() { mean } else { mean_sd(values).0 }
}

/// The mean and sample standard deviation of one or more values. One value has an sd of 0.
pub(crate) fn mean_sd(values: &[f64]) -> (f64, f64) {
    let (mean, sd) = scaled_mean_sd(values, 1.0);
    if SAFE_SDS.contains(&sd) {
        return (mean, sd);
    }
    // The squares may have overflowed or underflowed.
    let scale = unit_scale(values);
    let (mean, sd) = scaled_mean_sd(values, scale);
    (mean / scale, sd / scale)
}

/// Refuses an `sd` that overflowed, as that of finite values near both ends of the range does.
pub(crate) fn finite_sd(name: &str, sd: f64) -> Result<f64> {
    if sd.is_finite() {
        return Ok(sd);
    }
    Err(err!(InvalidValue, "the sd of `{name}` is too large to hold; rescale it").naming([name]))
}

/// The index of the first value that is NaN or infinite.
pub(crate) fn first_not_finite(values: &[f64]) -> Option<usize> {
    if values.is_empty() || rough_mean(values, 1.0).is_finite() {
        None
    } else {
        values.iter().position(|value| !value.is_finite())
    }
}

/// A power of two, so an exact factor, that brings the largest magnitude near 1.
pub(super) fn unit_scale(values: &[f64]) -> f64 {
    let (least, greatest) = extremes(values);
    libm::ldexp(1.0, -libm::frexp(greatest.max(-least)).1.clamp(-1000, 1000))
}

/// The least and the greatest of one or more values.
pub(crate) fn extremes(values: &[f64]) -> (f64, f64) {
    dispatch(Extremes(values))
}

/// Measuring from the first value makes the mean of a constant exact.
fn rough_mean(values: &[f64], scale: f64) -> f64 {
    let centre = scale * values[0];
    centre + dispatch(Deviations { values, scale, centre }).0 / values.len() as f64
}

/// The corrected two-pass algorithm (Chan, Golub and LeVeque, 1983).
fn scaled_mean_sd(values: &[f64], scale: f64) -> (f64, f64) {
    let count = values.len() as f64;
    let centre = rough_mean(values, scale);
    let (sum, squares) = dispatch(Deviations { values, scale, centre });
    let variance = (squares - sum * sum / count) / (count - 1.0).max(1.0);
    (centre + sum / count, variance.abs().sqrt())
}

/// The sum of `scale * value - centre`, and the sum of its squares.
struct Deviations<'a> {
    values: &'a [f64],
    scale: f64,
    centre: f64,
}

impl WithSimd for Deviations<'_> {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
        let scale = simd.splat_f64s(self.scale);
        let shift = simd.splat_f64s(-self.centre);
        let (groups, _) = S::as_simd_f64s(self.values).0.as_chunks::<4>();
        let mut totals = [(simd.splat_f64s(0.0), simd.splat_f64s(0.0)); 4];
        for group in groups {
            for (&value, (sum, squares)) in group.iter().zip(&mut totals) {
                let deviation = simd.mul_add_e_f64s(value, scale, shift);
                *sum = simd.add_f64s(*sum, deviation);
                *squares = simd.mul_add_e_f64s(deviation, deviation, *squares);
            }
        }
        let mut sum = 0.0;
        let mut squares = 0.0;
        for total in totals {
            sum += simd.reduce_sum_f64s(total.0);
            squares += simd.reduce_sum_f64s(total.1);
        }
        for value in &self.values[groups.len() * 4 * S::F64_LANES..] {
            let deviation = self.scale * value - self.centre;
            sum += deviation;
            squares += deviation * deviation;
        }
        (sum, squares)
    }
}

struct Extremes<'a>(&'a [f64]);

impl WithSimd for Extremes<'_> {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
        let (vectors, rest) = S::as_simd_f64s(self.0);
        let (mut least, mut greatest) = (simd.splat_f64s(self.0[0]), simd.splat_f64s(self.0[0]));
        for &vector in vectors {
            least = simd.min_f64s(least, vector);
            greatest = simd.max_f64s(greatest, vector);
        }
        let found = (simd.reduce_min_f64s(least), simd.reduce_max_f64s(greatest));
        rest.iter().fold(found, |(least, greatest), &value| (least.min(value), greatest.max(value)))
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn moments_of_a_ramp_hold_at_any_offset_and_scale() {
        // The numbers 0 to 100 have mean 50 and sample variance 101 * 102 / 12.
        for (offset, scale) in [(0.0, 1.0), (1e15, 1.0), (-50.0, 3e306), (0.0, 1e-300)] {
            let values: Vec<_> = (0..=100).map(|step| (offset + f64::from(step)) * scale).collect();
            let (centre, sd) = mean_sd(&values);
            for found in [centre, mean(&values)] {
                assert_relative_eq!(
                    found / scale,
                    offset + 50.0,
                    epsilon = 1e-12,
                    max_relative = 1e-15
                );
            }
            assert_relative_eq!(sd / scale, 858.5_f64.sqrt(), max_relative = 1e-14);
        }
    }

    #[test]
    fn a_constant_is_exact() {
        for value in [0.0, 0.1, -f64::MAX, 5e-324] {
            assert_eq!(mean_sd(&[value]), (value, 0.0));
            assert_eq!(mean_sd(&[value; 77]), (value, 0.0));
        }
    }
}
