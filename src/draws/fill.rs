//! Makes independent draws in blocks, each with a stream of its own.

use rayon::prelude::*;

use crate::random::{self, Rng};

const BLOCK_DRAWS: usize = 512;

/// Draws that are made before they are written out together, to fill a cache line of each parameter.
const TILE: usize = 8;

/// Values from which threads pay.
const PARALLEL_VALUES: usize = 100_000;

/// `draws` points of `params` values, stored by parameter. `draw` writes one and returns how many
/// attempts it threw away, or `None` to give up. Returns the values, and the total thrown away.
pub(crate) fn fill_draws(
    params: usize,
    draws: usize,
    seed: u64,
    draw: impl Fn(&mut Rng, &mut [f64]) -> Option<usize> + Sync,
) -> (Vec<f64>, Option<usize>) {
    let mut values = vec![0.0; params * draws];
    let mut blocks: Vec<Vec<&mut [f64]>> =
        (0..draws.div_ceil(BLOCK_DRAWS)).map(|_| Vec::with_capacity(params)).collect();
    for param in values.chunks_mut(draws) {
        for (block, part) in blocks.iter_mut().zip(param.chunks_mut(BLOCK_DRAWS)) {
            block.push(part);
        }
    }
    let fill = |(index, mut block): (usize, Vec<&mut [f64]>)| {
        let mut rng = random::stream(seed, "block", index as u64);
        let mut tile = vec![0.0; TILE * params];
        let mut misses = 0;
        for start in (0..block[0].len()).step_by(TILE) {
            let count = TILE.min(block[0].len() - start);
            for point in tile.chunks_mut(params).take(count) {
                misses += draw(&mut rng, point)?;
            }
            for (at, part) in block.iter_mut().enumerate() {
                for (k, value) in part[start..start + count].iter_mut().enumerate() {
                    *value = tile[k * params + at];
                }
            }
        }
        Some(misses)
    };
    let misses = if params * draws >= PARALLEL_VALUES {
        blocks.into_par_iter().enumerate().map(fill).sum()
    } else {
        blocks.into_iter().enumerate().map(fill).sum()
    };
    (values, misses)
}
