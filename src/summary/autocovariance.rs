//! Autocovariances averaged over chains: lag by lag while few are needed, and by FFT once many are.

use std::f64::consts::PI;

use pulp::{Simd, WithSimd, c64};

use crate::numeric::{block, dispatch};

/// The transform costs about as much as this many lags.
const DIRECT_LAGS: usize = 128;

/// The autocovariances of one series of centred chains.
#[derive(Default)]
pub(super) struct Autocovariance {
    /// The sum of products at every lag, or nothing before the transform is needed.
    products: Vec<f64>,
    roots: Vec<c64>,
    points: Vec<Point>,
}

/// One value of each of four complex series, which are transformed side by side.
type Point = [[f64; 2]; 4];

impl Autocovariance {
    /// Forgets the series.
    pub(super) fn clear(&mut self) {
        self.products.clear();
    }

    /// The mean autocovariance, with divisor `length`, of centred `chains` that lie end to end.
    pub(super) fn at(&mut self, lag: usize, chains: &[f64], length: usize) -> f64 {
        let direct = |lag| {
            chains
                .chunks(length)
                .map(|chain| dot(&chain[..length - lag], &chain[lag..]))
                .sum::<f64>()
        };
        // A series that is still this correlated early on will need more lags than the transform costs.
        if self.products.is_empty()
            && (lag >= DIRECT_LAGS || lag == 16 && direct(lag) > 0.6 * direct(0))
        {
            self.all_lags(chains, length);
        }
        self.products.get(lag).copied().unwrap_or_else(|| direct(lag)) / chains.len() as f64
    }

    /// The transform of the power spectrum (Wiener and Khinchin). Two chains share a complex series,
    /// as the real part of its autocovariance is the sum of theirs.
    fn all_lags(&mut self, chains: &[f64], length: usize) {
        let size = (2 * length).next_power_of_two();
        let reversed = |index: usize| index.reverse_bits() >> (usize::BITS - size.ilog2());
        self.extend_roots(size / 2);
        let mut power = vec![0.0; size];
        for group in chains.chunks(8 * length) {
            self.transform(size, |points| {
                for (time, point) in points[..length].iter_mut().enumerate() {
                    for (part, chain) in
                        point.as_flattened_mut().iter_mut().zip(group.chunks(length))
                    {
                        *part = chain[time];
                    }
                }
            });
            for (power, point) in power.iter_mut().zip(&self.points) {
                *power += point.as_flattened().iter().map(|part| part * part).sum::<f64>();
            }
        }
        // Each of the four series takes every fourth frequency, and Horner's rule joins them.
        self.transform(size / 4, |points| {
            for (index, part) in points.as_flattened_mut().iter_mut().enumerate() {
                part[0] = power[reversed(index)];
            }
        });
        self.products.extend((0..length).map(reversed).map(|index| {
            let join =
                |sum: c64, &[re, im]: &[f64; 2]| sum * self.roots[index / 2] + c64::new(re, im);
            self.points[index / 4].iter().rev().fold(c64::default(), join).re / size as f64
        }));
    }

    /// The roots of unity in bit-reversed order, in which one table serves every size.
    fn extend_roots(&mut self, count: usize) {
        if self.roots.is_empty() {
            self.roots.push(c64::new(1.0, 0.0));
        }
        while self.roots.len() < count {
            let known = self.roots.len();
            let (sin, cos) = (PI / (2 * known) as f64).sin_cos();
            self.roots.extend_from_within(..);
            self.roots[known..].iter_mut().for_each(|root| *root *= c64::new(cos, sin));
        }
    }

    /// Transforms what `fill` writes over `size` zeros. The result is in bit-reversed order.
    fn transform(&mut self, size: usize, fill: impl FnOnce(&mut [Point])) {
        self.points.clear();
        self.points.resize(size, Point::default());
        fill(&mut self.points);
        dispatch(Fourier { points: &mut self.points, roots: &self.roots });
    }
}

/// Cooley and Tukey's radix-2 transform, depth first so that blocks stay in the cache.
struct Fourier<'a> {
    points: &'a mut [Point],
    roots: &'a [c64],
}

impl WithSimd for Fourier<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let size = self.points.len();
        for start in (0..size).step_by(2) {
            for level in (1..=(start | size).trailing_zeros()).rev() {
                let root = simd.splat_c64s(self.roots[start >> level]);
                let block = bytemuck::cast_slice_mut(&mut self.points[start..start + (1 << level)]);
                let block = S::as_mut_simd_c64s(block).0;
                let (low, high) = block.split_at_mut(block.len() / 2);
                for (low, high) in low.iter_mut().zip(high) {
                    let turned = simd.mul_e_c64s(root, *high);
                    (*low, *high) = (simd.add_c64s(*low, turned), simd.sub_c64s(*low, turned));
                }
            }
        }
    }
}

/// The sum of products of two slices of one length.
pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    dispatch(Dot(a, b))
}

struct Dot<'a>(&'a [f64], &'a [f64]);

impl WithSimd for Dot<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        block::dot(simd, self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;
    use rand::RngExt;

    use super::*;
    use crate::random::stream;

    #[test]
    fn every_lag_agrees_with_a_plain_sum() {
        let mut rng = stream(1, "autocovariance", 0);
        for (count, length) in [(2, 300), (8, 512), (10, 777)] {
            let chains: Vec<_> = (0..count * length).map(|_| rng.random_range(-1.0..1.0)).collect();
            let mut autocovariance = Autocovariance::default();
            for lag in 0..length {
                let pairs = chains.chunks(length).flat_map(|chain| chain.iter().zip(&chain[lag..]));
                let expected = pairs.map(|(a, b)| a * b).sum::<f64>() / chains.len() as f64;
                assert_abs_diff_eq!(
                    autocovariance.at(lag, &chains, length),
                    expected,
                    epsilon = 1e-14
                );
            }
        }
    }
}
