//! The vector loops of the scores.

use pulp::{Simd, WithSimd};

pub(crate) use crate::numeric::slices::{exp, exp_m1, ln, ln_1p};
use crate::numeric::{dispatch, math};
use crate::summary::extremes;

/// `ln(sum(exp(value)))` of one or more finite values.
pub(crate) fn log_sum_exp(values: &[f64]) -> f64 {
    let greatest = extremes(values).1;
    greatest + exp_sums(values, greatest).0.ln()
}

/// The sums of `exp(value - shift)` and of its reciprocal, which costs far less than a second `exp`.
pub(crate) fn exp_sums(values: &[f64], shift: f64) -> (f64, f64) {
    dispatch(ExpSums { values, shift })
}

struct ExpSums<'a> {
    values: &'a [f64],
    shift: f64,
}

impl WithSimd for ExpSums<'_> {
    type Output = (f64, f64);

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> (f64, f64) {
        let (vectors, rest) = S::as_simd_f64s(self.values);
        let zero = simd.splat_f64s(0.0);
        let one = simd.splat_f64s(1.0);
        let shift = simd.splat_f64s(self.shift);
        let filled = simd.mask_between_m64s(0, rest.len() as u64).mask();
        let last = math::exp(
            simd,
            simd.sub_f64s(simd.select_f64s(filled, simd.partial_load_f64s(rest), shift), shift),
        );
        let mut sum = simd.select_f64s(filled, last, zero);
        let mut reciprocals = simd.select_f64s(filled, simd.div_f64s(one, last), zero);
        for &vector in vectors {
            let term = math::exp(simd, simd.sub_f64s(vector, shift));
            sum = simd.add_f64s(sum, term);
            reciprocals = simd.add_f64s(reciprocals, simd.div_f64s(one, term));
        }
        (simd.reduce_sum_f64s(sum), simd.reduce_sum_f64s(reciprocals))
    }
}

/// The sum of `ln(1 + slope * value)` over positive `values` in rising order, where no factor is
/// below 1e-9.
pub(crate) fn sum_ln_1p(values: &[f64], slope: f64) -> f64 {
    dispatch(SumLn1p { values, slope })
}

struct SumLn1p<'a> {
    values: &'a [f64],
    slope: f64,
}

impl WithSimd for SumLn1p<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let (vectors, rest) = S::as_simd_f64s(self.values);
        let one = simd.splat_f64s(1.0);
        let slope = simd.splat_f64s(self.slope);
        let rest = simd.mul_f64s(slope, simd.partial_load_f64s(rest));
        // One logarithm serves for a product of 33 factors, unless that could overflow, or the
        // factors are so near 1 that rounding them would lose the answer.
        if !(1e-4..1e9).contains(&(self.slope * self.values[self.values.len() - 1]).abs()) {
            let mut sum = math::ln_1p(simd, rest);
            for &vector in vectors {
                sum = simd.add_f64s(sum, math::ln_1p(simd, simd.mul_f64s(slope, vector)));
            }
            return simd.reduce_sum_f64s(sum);
        }
        let mut sum = simd.splat_f64s(0.0);
        let mut product = simd.add_f64s(one, rest);
        let mut left = vectors;
        loop {
            let (run, later) = left.split_at(left.len().min(32));
            for &vector in run {
                product = simd.mul_f64s(product, simd.mul_add_e_f64s(slope, vector, one));
            }
            sum = simd.add_f64s(sum, math::ln(simd, product));
            if later.is_empty() {
                return simd.reduce_sum_f64s(sum);
            }
            (product, left) = (one, later);
        }
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;
    use crate::numeric::on_each_instruction_set;

    #[test]
    fn sums_agree_with_plain_loops() {
        on_each_instruction_set(|| {
            for length in [1, 7, 8, 190, 1001] {
                let values: Vec<_> =
                    (1..=length).map(|step| f64::from(step) / f64::from(length)).collect();
                let total = |term: &dyn Fn(f64) -> f64| {
                    values.iter().map(|&value| term(value)).sum::<f64>()
                };
                let (sum, reciprocals) = exp_sums(&values, 3.0);
                assert_relative_eq!(sum, total(&|value| (value - 3.0).exp()), max_relative = 1e-13);
                assert_relative_eq!(
                    reciprocals,
                    total(&|value| (3.0 - value).exp()),
                    max_relative = 1e-13
                );
                for slope in [-0.999, -1e-12, 0.0, 2e-4, 3.0, 9e8, 1e200] {
                    let expected = total(&|value| (slope * value).ln_1p());
                    assert_relative_eq!(
                        sum_ln_1p(&values, slope),
                        expected,
                        epsilon = 0.0,
                        max_relative = 1e-11
                    );
                }
            }
        });
    }
}
