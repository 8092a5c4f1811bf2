//! Random streams. Each use of a seed gets its own, so that no two share noise.

use rand::SeedableRng;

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

/// One step of SplitMix64 (Steele, Lea and Flood, 2014).
fn mix(state: u64) -> u64 {
    let z = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}
