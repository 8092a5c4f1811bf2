//! Working space that each thread keeps, so that hot calls do not allocate.

use std::cell::Cell;

/// The numbers in a cache line, which is also the widest register.
pub(crate) const LINE: usize = 8;

thread_local! {
    static SPACE: Cell<Vec<f64>> = const { Cell::new(Vec::new()) };
}

/// Lends `len` numbers of no particular value, starting on a cache line.
#[inline]
pub(super) fn with_scratch<T>(len: usize, body: impl FnOnce(&mut [f64]) -> T) -> T {
    let mut space = SPACE.take();
    if space.len() < len + LINE {
        space.resize(len + LINE, 0.0);
    }
    let result = body(&mut aligned(&mut space)[..len]);
    SPACE.set(space);
    result
}

/// How many of `values` come before the first that starts a cache line.
#[inline]
pub(super) fn to_next_line(values: &[f64]) -> usize {
    (values.as_ptr().addr() / size_of::<f64>()).wrapping_neg() % LINE
}

/// `memory` from its first whole cache line on. It must have [`LINE`] numbers to spare.
#[inline(always)]
pub(crate) fn aligned(memory: &mut [f64]) -> &mut [f64] {
    let start = to_next_line(memory);
    &mut memory[start..]
}
