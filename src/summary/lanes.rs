//! The vector kernels of a quicksort, for x86-64 (Bramas, 2017).
//!
//! A band spends most of its time finding intervals, and with these that takes about half as long as
//! with `select_nth_unstable`. `benches/calls` times the two.

use pulp::x86::{V3, V4};
use pulp::{NullaryFnOnce, Simd, cast};

/// The moves between lanes that [`Simd`] lacks.
pub(super) trait Lanes: Simd {
    /// Moves the `chosen` lanes to the front, and counts them.
    fn pack(self, values: Self::f64s, chosen: Self::m64s) -> (Self::f64s, usize);
    /// Gives lane `i` the value of lane `i ^ partner`.
    fn exchange(self, values: Self::f64s, partner: usize) -> Self::f64s;
    /// Takes `high` in the lanes whose index has `bit` set, and `low` in the others.
    fn blend(self, bit: usize, low: Self::f64s, high: Self::f64s) -> Self::f64s;
}

/// For each mask of eight lanes, the lanes that are set and then the rest.
static PACKED: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut mask = 0_usize;
    while mask < 256 {
        let mut lane = 0;
        let mut set = 0;
        let mut clear = mask.count_ones() as usize;
        while lane < 8 {
            let next = if mask >> lane & 1 == 1 { &mut set } else { &mut clear };
            table[mask][*next] = lane;
            *next += 1;
            lane += 1;
        }
        mask += 1;
    }
    table
};

impl Lanes for V4 {
    #[inline(always)]
    fn pack(self, values: Self::f64s, chosen: Self::m64s) -> (Self::f64s, usize) {
        let mask = chosen.0;
        let order = self.avx512f._mm512_cvtepu8_epi64(cast([PACKED[usize::from(mask)], [0; 8]]));
        (cast(self.avx512f._mm512_permutexvar_pd(order, cast(values))), mask.count_ones() as usize)
    }

    #[inline(always)]
    fn exchange(self, values: Self::f64s, partner: usize) -> Self::f64s {
        let order =
            self.xor_u64s(cast([0_u64, 1, 2, 3, 4, 5, 6, 7]), self.splat_u64s(partner as u64));
        cast(self.avx512f._mm512_permutexvar_pd(cast(order), cast(values)))
    }

    #[inline(always)]
    fn blend(self, bit: usize, low: Self::f64s, high: Self::f64s) -> Self::f64s {
        self.select_f64s(pulp::b8([0xaa, 0xcc, 0xf0][bit / 2]), high, low)
    }
}

/// AVX2 permutes only 32-bit lanes, so each value moves as two halves.
impl Lanes for V3 {
    #[inline(always)]
    fn pack(self, values: Self::f64s, chosen: Self::m64s) -> (Self::f64s, usize) {
        let mask = self.avx._mm256_movemask_ps(cast(chosen)) as u8;
        let order = self.avx2._mm256_cvtepu8_epi32(cast([PACKED[usize::from(mask)], [0; 8]]));
        (
            cast(self.avx2._mm256_permutevar8x32_ps(cast(values), order)),
            mask.count_ones() as usize / 2,
        )
    }

    #[inline(always)]
    fn exchange(self, values: Self::f64s, partner: usize) -> Self::f64s {
        let order =
            self.xor_u32s(cast([0_u32, 1, 2, 3, 4, 5, 6, 7]), self.splat_u32s(2 * partner as u32));
        cast(self.avx2._mm256_permutevar8x32_ps(cast(values), cast(order)))
    }

    #[inline(always)]
    fn blend(self, bit: usize, low: Self::f64s, high: Self::f64s) -> Self::f64s {
        cast(match bit {
            1 => self.avx._mm256_blend_pd::<0b1010>(cast(low), cast(high)),
            _ => self.avx._mm256_blend_pd::<0b1100>(cast(low), cast(high)),
        })
    }
}

/// Moves the values below a pivot to the front, and counts them. There are at least 64 values.
pub(super) struct Partition<'a, S>(pub(super) S, pub(super) &'a mut [f64], pub(super) f64);

impl<S: Lanes> NullaryFnOnce for Partition<'_, S> {
    type Output = usize;

    #[inline(always)]
    fn call(self) -> usize {
        partition(self.0, self.1, self.2)
    }
}

/// Values are set aside at both ends to open two gaps. Each vector read is packed and written to both
/// gaps, of which each keeps its part. Reading beside the smaller gap keeps both wide enough.
#[inline(always)]
fn partition<S: Lanes>(simd: S, values: &mut [f64], pivot: f64) -> usize {
    const STEP: usize = 32;
    let (mut low, mut high) = (0, values.len());
    let (mut start, mut end) = (STEP, high - STEP);
    let mut aside = [0.0; 3 * STEP];
    aside[..STEP].copy_from_slice(&values[..start]);
    aside[STEP..2 * STEP].copy_from_slice(&values[end..]);
    while end - start >= STEP {
        let from = if start - low <= high - end {
            start += STEP;
            start - STEP
        } else {
            end -= STEP;
            end
        };
        let mut block = [0.0; STEP];
        block.copy_from_slice(&values[from..from + STEP]);
        deal(simd, &block, pivot, values, &mut low, &mut high);
    }
    // A copy of fixed length is quicker, and what it takes past `end` is not used.
    aside[2 * STEP..].copy_from_slice(&values[start..start + STEP]);
    let left = high - low;
    let (vectors, odd) = aside[..left].split_at(left - left % S::F64_LANES);
    for &value in odd {
        (values[low], values[high - 1]) = (value, value);
        low += usize::from(value < pivot);
        high -= usize::from(value >= pivot);
    }
    deal(simd, vectors, pivot, values, &mut low, &mut high);
    low
}

/// Writes the values of `block` that are below `pivot` upward from `low`, and the rest downward from `high`.
#[inline(always)]
fn deal<S: Lanes>(
    simd: S,
    block: &[f64],
    pivot: f64,
    values: &mut [f64],
    low: &mut usize,
    high: &mut usize,
) {
    for &vector in S::as_simd_f64s(block).0 {
        let (packed, below) =
            simd.pack(vector, simd.less_than_f64s(vector, simd.splat_f64s(pivot)));
        let packed: &[f64] = bytemuck::cast_slice(std::slice::from_ref(&packed));
        values[*low..*low + S::F64_LANES].copy_from_slice(packed);
        values[*high - S::F64_LANES..*high].copy_from_slice(packed);
        *low += below;
        *high -= S::F64_LANES - below;
    }
}

/// Adds to a list the values that are not strictly between two others.
pub(super) struct Outside<'a, S>(
    pub(super) S,
    pub(super) &'a [f64],
    pub(super) [f64; 2],
    pub(super) &'a mut Vec<f64>,
);

impl<S: Lanes> NullaryFnOnce for Outside<'_, S> {
    type Output = ();

    #[inline(always)]
    fn call(self) {
        const BLOCK: usize = 512;
        let Self(simd, values, [low, high], kept) = self;
        let mut block = [0.0; BLOCK];
        for part in values.chunks(BLOCK) {
            let (vectors, rest) = S::as_simd_f64s(part);
            let mut count = 0;
            for &vector in vectors {
                let is_low = simd.less_than_or_equal_f64s(vector, simd.splat_f64s(low));
                let is_high = simd.less_than_or_equal_f64s(simd.splat_f64s(high), vector);
                let (packed, chosen) = simd.pack(vector, simd.or_m64s(is_low, is_high));
                let packed: &[f64] = bytemuck::cast_slice(std::slice::from_ref(&packed));
                block[count..count + S::F64_LANES].copy_from_slice(packed);
                count += chosen;
            }
            kept.extend_from_slice(&block[..count]);
            kept.extend(rest.iter().filter(|&&value| value <= low || high <= value));
        }
    }
}

/// Sorts at most 128 values.
pub(super) struct SortShort<'a, S>(pub(super) S, pub(super) &'a mut [f64]);

impl<S: Lanes> NullaryFnOnce for SortShort<'_, S> {
    type Output = ();

    #[inline(always)]
    fn call(self) {
        let Self(simd, values) = self;
        match values.len().div_ceil(S::F64_LANES) {
            ..=2 => bitonic::<S, 2>(simd, values),
            3..=4 => bitonic::<S, 4>(simd, values),
            5..=8 => bitonic::<S, 8>(simd, values),
            vectors if vectors <= 16 || S::F64_LANES == 8 => bitonic::<S, 16>(simd, values),
            _ => bitonic::<S, 32>(simd, values),
        }
    }
}

/// Batcher's bitonic network over `N` vectors, padded with infinity.
#[inline(always)]
fn bitonic<S: Lanes, const N: usize>(simd: S, values: &mut [f64]) {
    let length = values.len();
    let mut padded = [simd.splat_f64s(f64::INFINITY); N];
    bytemuck::cast_slice_mut(&mut padded)[..length].copy_from_slice(values);
    // A copy whose address is never taken can live in registers.
    let mut vectors = padded;
    // The stages are spelled out so that every shuffle is a constant.
    macro_rules! merge {
        ($size:literal: $($partner:literal)+) => {
            if const { N * S::F64_LANES >= $size } {
                $(stage::<S, N, $partner>(simd, &mut vectors);)+
            }
        };
    }
    merge!(2: 1);
    merge!(4: 3 1);
    merge!(8: 7 2 1);
    merge!(16: 15 4 2 1);
    merge!(32: 31 8 4 2 1);
    merge!(64: 63 16 8 4 2 1);
    merge!(128: 127 32 16 8 4 2 1);
    padded = vectors;
    values.copy_from_slice(&bytemuck::cast_slice(&padded)[..length]);
}

/// Orders each value `i` with value `i ^ PARTNER`.
#[inline(always)]
fn stage<S: Lanes, const N: usize, const PARTNER: usize>(simd: S, vectors: &mut [S::f64s; N]) {
    let across = PARTNER / S::F64_LANES;
    let within = PARTNER % S::F64_LANES;
    let top = 1 << PARTNER.ilog2();
    if across == 0 {
        for vector in vectors {
            let other = simd.exchange(*vector, within);
            *vector = simd.blend(top, simd.min_f64s(*vector, other), simd.max_f64s(*vector, other));
        }
        return;
    }
    for pair in 0..N / 2 {
        // The indices whose bit for `top` is clear.
        let index = 2 * pair - pair % (top / S::F64_LANES);
        let (a, b) = (vectors[index], simd.exchange(vectors[index ^ across], within));
        vectors[index] = simd.min_f64s(a, b);
        vectors[index ^ across] = simd.exchange(simd.max_f64s(a, b), within);
    }
}
