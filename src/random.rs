//! Random streams. Each use of a seed gets its own, so that no two share noise.

use pulp::{Simd, WithSimd};
use rand::{Rng as _, RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::numeric::{dispatch, math};

/// The generator behind every draw. Its output is the same on every platform.
pub(crate) type Rng = rand::rngs::Xoshiro256PlusPlus;

/// The stream for a `seed`, what it is used for, and the block, row or chain.
pub(crate) fn stream(seed: u64, purpose: &str, part: u64) -> Rng {
    Rng::seed_from_u64(mix(key(seed, purpose) ^ part))
}

/// A seed of its own for each `purpose`.
pub(crate) fn key(seed: u64, purpose: &str) -> u64 {
    purpose.bytes().fold(mix(seed), |state, byte| mix(state ^ u64::from(byte)))
}

/// Mixes one more value into each of the `hashes`.
pub(crate) fn absorb(hashes: &mut [u64], values: impl IntoIterator<Item = u64>) {
    for (hash, value) in hashes.iter_mut().zip(values) {
        *hash = mix(mix(*hash).wrapping_add(1) ^ value);
    }
}

/// One step of SplitMix64 (Steele, Lea and Flood, 2014).
pub(crate) fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// Fills `out` with standard Normal draws, by Box and Muller's transform on whole vectors.
pub(crate) fn fill_normal(rng: &mut Rng, out: &mut [f64]) {
    /// A multiple of every vector's width, so that the pairs are the same on every processor.
    const PAIRS: usize = 64;

    struct Fill<'a>(&'a mut Rng, &'a mut [f64]);

    impl WithSimd for Fill<'_> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let mut rng = self.0.clone();
            let (chunks, rest) = self.1.as_chunks_mut::<{ 2 * PAIRS }>();
            for chunk in chunks {
                // Uniform on [1, 2), from 52 random bits.
                chunk
                    .iter_mut()
                    .for_each(|x| *x = f64::from_bits(rng.next_u64() >> 12 | 1f64.to_bits()));
                let (radii, angles) = chunk.split_at_mut(PAIRS);
                for (x, y) in
                    S::as_mut_simd_f64s(radii).0.iter_mut().zip(S::as_mut_simd_f64s(angles).0)
                {
                    let ln = math::ln(simd, simd.sub_f64s(simd.splat_f64s(2.0), *x));
                    let radius = math::sqrt(simd, simd.mul_f64s(simd.splat_f64s(-2.0), ln));
                    let angle = simd.mul_f64s(simd.splat_f64s(std::f64::consts::TAU), *y);
                    *x = simd.mul_f64s(radius, math::cos(simd, angle));
                    *y = simd.mul_f64s(radius, math::sin(simd, angle));
                }
            }
            rest.iter_mut().for_each(|x| *x = rng.sample(StandardNormal));
            *self.0 = rng;
        }
    }
    dispatch(Fill(rng, out));
}

/// Fills `point` with standard Normal draws.
pub(crate) fn noise(rng: &mut Rng, point: &mut [f64]) {
    point.iter_mut().for_each(|x| *x = rand::RngExt::sample(rng, rand_distr::StandardNormal));
}
