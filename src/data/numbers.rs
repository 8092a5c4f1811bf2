//! A shared vector of numbers, with the facts that make later checks free.

use std::sync::Arc;

/// Every integer below this size is a distinct `f64`.
pub(super) const EXACT_INTEGERS: u64 = 1 << f64::MANTISSA_DIGITS;

/// Numbers and their range.
///
/// With a NaN among the values, `min` and `max` are NaN, so that every range check fails.
/// With no values they are infinity and minus infinity.
#[derive(Clone, Debug)]
pub(crate) struct Numbers {
    pub values: Arc<Vec<f64>>,
    pub min: f64,
    pub max: f64,
    /// Whether every value is finite and whole.
    pub integer: bool,
    /// A sum of the values' bits, which does not depend on their order.
    pub checksum: u64,
}

impl Numbers {
    pub(crate) fn new(values: Vec<f64>) -> Self {
        let (min, max, integer, checksum) = pulp::Arch::new().dispatch(
            #[inline(always)]
            || survey(&values),
        );
        Self { values: Arc::new(values), min, max, integer, checksum }
    }

    /// The index of the first value that is NaN or infinite.
    pub(super) fn first_not_finite(&self) -> Option<usize> {
        if self.min.is_finite() && self.max.is_finite() {
            return None;
        }
        self.values.iter().position(|value| !value.is_finite())
    }
}

/// The least value, the greatest, whether all are whole, and the checksum.
#[inline(always)]
fn survey(values: &[f64]) -> (f64, f64, bool, u64) {
    // Adding 2^52 rounds any smaller size to a whole number, and any greater size is whole already.
    const ROUND: f64 = (EXACT_INTEGERS / 2) as f64;
    // The compiler vectorises the minimum of integers but not of floats. Flipping the bits of
    // negative floats gives integers in the same order, with NaNs at either end, and undoes itself.
    let flip = |bits: i64| bits ^ ((bits >> 63) & i64::MAX);
    let key = |value: f64| flip(value.to_bits() as i64);

    let (mut min, mut max) = (key(f64::INFINITY), key(f64::NEG_INFINITY));
    let mut fractions = 0;
    let mut checksum = 0_u64;
    for &value in values {
        min = min.min(key(value));
        max = max.max(key(value));
        // Small whole numbers differ only in their top bits, which a plain sum would carry away.
        checksum = checksum.wrapping_add(value.to_bits() ^ (value.to_bits() >> 32));
        let size = value.abs();
        fractions |= u64::from((size < ROUND) & (size + ROUND - ROUND != size));
    }
    let [min, max] = [min, max].map(|key| f64::from_bits(flip(key) as u64));
    if min.is_nan() || max.is_nan() {
        return (f64::NAN, f64::NAN, false, checksum);
    }
    (min, max, fractions == 0 && min > f64::NEG_INFINITY && max < f64::INFINITY, checksum)
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;

    use super::*;

    #[test]
    fn facts_agree_with_plain_loops() {
        let inf = f64::INFINITY;
        let nan = f64::NAN;
        let whole = [0.0, -0.0, 3.0, -7.0, 4503599627370497.0, -1e300];
        let odd = [1.0, 0.5, -2.25, 4503599627370495.5, 5e-324, inf, -inf, nan, -nan];
        let mut rng = crate::random::stream(1, "facts", 0);
        for (length, odd) in (0..70).flat_map(|length| odd.map(|odd| (length, odd))) {
            let mut values: Vec<f64> =
                whole.choose_iter(&mut rng).unwrap().take(length).copied().collect();
            values.insert(length * 2 / 3, odd);
            let facts = Numbers::new(values.clone());
            assert_eq!(facts.integer, values.iter().all(|value| value.fract() == 0.0));
            assert_eq!(facts.first_not_finite(), (!odd.is_finite()).then_some(length * 2 / 3));
            if odd.is_nan() {
                assert!(facts.min.is_nan() && facts.max.is_nan());
            } else {
                assert_eq!(facts.min, values.iter().copied().fold(inf, f64::min));
                assert_eq!(facts.max, values.iter().copied().fold(-inf, f64::max));
            }
        }
    }
}
