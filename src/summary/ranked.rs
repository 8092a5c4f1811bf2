//! A sample that is sorted only where it is looked at.
//!
//! This is a quicksort that remembers its splits and leaves alone any block that holds no wanted rank.
//! A quantile then costs little more than one pass, and later ones reuse the work.

use std::ops::Range;

use pulp::Arch;

#[cfg(target_arch = "x86_64")]
use super::lanes::{Outside, Partition, SortShort};

/// Blocks up to this long are sorted outright.
const SHORT: usize = 128;

/// Pivots have been unlucky past this depth, so the standard sort takes over and bounds the time.
const DEEPEST: usize = 64;

/// What is known about a run of ranks.
#[derive(Clone, Copy, Debug)]
enum Block {
    Unsorted,
    Sorted,
    /// Split before the rank `at`, into the blocks numbered `first` and `first + 1`.
    Split {
        at: usize,
        first: usize,
    },
}

/// The order statistics of a sample with no NaN. The buffers are kept from one sample to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ranked {
    values: Vec<f64>,
    blocks: Vec<Block>,
    /// The values in the middle that were left out.
    dropped: usize,
    arch: Arch,
}

impl Ranked {
    /// Starts on a new sample.
    pub(crate) fn load(&mut self, values: impl IntoIterator<Item = f64>) -> &mut Self {
        self.values.clear();
        self.values.extend(values);
        self.blocks.clear();
        self.blocks.push(Block::Unsorted);
        self.dropped = 0;
        self
    }

    /// Starts on a sample of which only so many ranks at each end are `needed`. It may leave out
    /// values between those, and returns how many: the upper ranks are then that much lower.
    pub(crate) fn load_ends(&mut self, values: &[f64], needed: usize) -> usize {
        /// A shorter sample does not pay for the choice of cuts.
        const LONG: usize = 2048;
        /// The sds by which the cuts lie past where they are expected. One in 50 samples is then
        /// loaded again.
        const MARGIN: f64 = 2.5;
        let expected = (needed * SHORT) as f64 / values.len() as f64;
        let past = (expected + MARGIN * expected.sqrt() + 1.0) as usize;
        if values.len() >= LONG && past < SHORT / 4 {
            let mut sample = [0.0; SHORT];
            fill_sorted_sample(self.arch, values, &mut sample);
            let cuts = [sample[past], sample[SHORT - 1 - past]];
            self.load([]);
            outside(self.arch, values, cuts, &mut self.values);
            let kept = self.values.len();
            if kept > SHORT {
                let at = partition(self.arch, &mut self.values, cuts[0].next_up());
                if at >= needed && kept - at >= needed {
                    self.blocks[0] = Block::Split { at, first: 1 };
                    self.blocks.extend([Block::Unsorted; 2]);
                    self.dropped = values.len() - kept;
                    return self.dropped;
                }
            }
        }
        self.load(values.iter().copied());
        0
    }

    /// The sample, in which the values at `ranks` are those that a full sort would put there.
    /// Ranks that were settled before stay settled.
    pub(crate) fn settle(&mut self, ranks: Range<usize>) -> &[f64] {
        self.descend(0, 0..self.values.len(), &ranks, 0);
        &self.values
    }

    /// The value of a `rank`, counted from 0.
    pub(crate) fn at(&mut self, rank: usize) -> f64 {
        self.settle(rank..rank + 1)[rank]
    }

    /// The quantile of type 7 in Hyndman and Fan (1996), which is R's default.
    pub(crate) fn quantile(&mut self, prob: f64) -> f64 {
        let last = self.values.len() + self.dropped - 1;
        let position = last as f64 * prob;
        let (below, above) = (position as usize, last.min(position as usize + 1));
        let share = position - below as f64;
        let skipped = if prob > 0.5 { self.dropped } else { 0 };
        let [below, above] = [below - skipped, above - skipped];
        let values = self.settle(below..above + 1);
        // Unlike a difference, a weighted mean cannot overflow. The clamp keeps ties exact.
        ((1.0 - share) * values[below] + share * values[above]).clamp(values[below], values[above])
    }

    fn descend(&mut self, block: usize, span: Range<usize>, wanted: &Range<usize>, depth: usize) {
        if wanted.end <= span.start || span.end <= wanted.start {
            return;
        }
        if let Block::Unsorted = self.blocks[block] {
            self.blocks[block] = self.divide(span.clone(), wanted, depth);
        }
        if let Block::Split { at, first } = self.blocks[block] {
            self.descend(first, span.start..at, wanted, depth + 1);
            self.descend(first + 1, at..span.end, wanted, depth + 1);
        }
    }

    /// Sorts a block or splits it in two.
    fn divide(&mut self, span: Range<usize>, wanted: &Range<usize>, depth: usize) -> Block {
        let values = &mut self.values[span.clone()];
        if values.len() <= SHORT || depth == DEEPEST {
            sort(self.arch, values);
            return Block::Sorted;
        }
        let pivot = pivot(
            self.arch,
            values,
            wanted.start.saturating_sub(span.start)..wanted.end - span.start,
        );
        let (below, left) = match partition(self.arch, values, pivot) {
            // The pivot is the least value: split off its ties, which need no sorting.
            0 => (partition(self.arch, values, pivot.next_up()), Block::Sorted),
            below => (below, Block::Unsorted),
        };
        self.blocks.extend([left, Block::Unsorted]);
        Block::Split { at: span.start + below, first: self.blocks.len() - 2 }
    }
}

/// A value near the median or, when the `wanted` ranks are all to one side, just past them
/// (Floyd and Rivest, 1975).
fn pivot(arch: Arch, values: &[f64], wanted: Range<usize>) -> f64 {
    let length = values.len();
    let one_sided = wanted.end < length / 3 || wanted.start > length - length / 3;
    let size = if length > 2048 {
        64
    } else if one_sided {
        32
    } else {
        16
    };
    let mut sample = [0.0; 64];
    let sample = &mut sample[..size];
    fill_sorted_sample(arch, values, sample);
    let past = |ranks: usize| {
        let expected = (ranks * size) as f32 / length as f32;
        ((expected + 1.5 * expected.sqrt() + 1.0) as usize).min(size / 2)
    };
    if !one_sided {
        sample[size / 2]
    } else if wanted.end < length / 2 {
        sample[past(wanted.end)]
    } else {
        sample[size - 1 - past(length - wanted.start)]
    }
}

fn fill_sorted_sample(arch: Arch, values: &[f64], sample: &mut [f64]) {
    // Steps of the golden ratio cover the block evenly and fall in with no period in the data.
    let mut phase = 0_u64;
    for value in sample.iter_mut() {
        phase = phase.wrapping_add(0x9e37_79b9_7f4a_7c15);
        *value = values[((u128::from(phase) * values.len() as u128) >> 64) as usize];
    }
    sort(arch, sample);
}

/// Adds to `kept` the values that are not strictly between the `cuts`.
fn outside(arch: Arch, values: &[f64], cuts: [f64; 2], kept: &mut Vec<f64>) {
    match arch {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(simd) => simd.vectorize(Outside(simd, values, cuts, kept)),
        #[cfg(target_arch = "x86_64")]
        Arch::V3(simd) => simd.vectorize(Outside(simd, values, cuts, kept)),
        _ => kept.extend(values.iter().filter(|&&value| value <= cuts[0] || cuts[1] <= value)),
    }
}

fn sort(arch: Arch, values: &mut [f64]) {
    match arch {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(simd) if values.len() <= SHORT => simd.vectorize(SortShort(simd, values)),
        #[cfg(target_arch = "x86_64")]
        Arch::V3(simd) if values.len() <= SHORT => simd.vectorize(SortShort(simd, values)),
        _ => values.sort_unstable_by(f64::total_cmp),
    }
}

/// Moves the values below `pivot` to the front, and counts them.
fn partition(arch: Arch, values: &mut [f64], pivot: f64) -> usize {
    match arch {
        #[cfg(target_arch = "x86_64")]
        Arch::V4(simd) => simd.vectorize(Partition(simd, values, pivot)),
        #[cfg(target_arch = "x86_64")]
        Arch::V3(simd) => simd.vectorize(Partition(simd, values, pivot)),
        _ => (0..values.len()).fold(0, |below, index| {
            let value = values[index];
            values.swap(below, index);
            below + usize::from(value < pivot)
        }),
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::random::stream;

    #[test]
    fn agrees_with_a_full_sort_on_every_instruction_set() {
        let mut rng = stream(1, "ranked", 0);
        let mut sets = vec![Arch::Scalar, Arch::new()];
        #[cfg(target_arch = "x86_64")]
        sets.extend(pulp::x86::V3::try_new().map(Arch::V3));
        for length in (1..400).chain([2049, 5000, 30_011]) {
            for levels in [1, 2, 17, 1 << 30] {
                let mut values: Vec<_> =
                    (0..length).map(|_| f64::from(rng.random_range(0..levels) - 5)).collect();
                values[rng.random_range(0..length)] = f64::NEG_INFINITY;
                let mut sorted = values.clone();
                sorted.sort_by(f64::total_cmp);
                for &arch in &sets {
                    let mut ranked = Ranked { arch, ..Ranked::default() };
                    ranked.load(values.iter().copied());
                    for _ in 0..3 {
                        let rank = rng.random_range(0..length);
                        assert_eq!(ranked.at(rank), sorted[rank], "{arch:?}, {length} values");
                    }
                    assert_eq!(ranked.settle(0..length), sorted, "{arch:?}, {length} values");

                    let needed = length / 20;
                    let kept = length - ranked.load_ends(&values, needed);
                    let ends = ranked.settle(0..kept);
                    assert_eq!(ends[..needed], sorted[..needed], "{arch:?}, {length} values");
                    assert_eq!(ends[kept - needed..], sorted[length - needed..], "{arch:?}");
                }
            }
        }
    }
}
