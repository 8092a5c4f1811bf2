//! The nodes that a walk has yet to visit.

use std::collections::BinaryHeap;

use super::Id;

/// A set of nodes that gives up its last first. Related nodes lie close together, so most steps
/// stay within one word of bits, and a walk costs nothing for the parts of a graph that it skips.
#[derive(Default)]
pub(super) struct Frontier {
    words: Vec<u64>,
    /// The positions of the words that are not 0.
    occupied: BinaryHeap<u32>,
}

impl Frontier {
    #[inline]
    pub(super) fn insert(&mut self, id: Id) {
        let at = id / u64::BITS;
        if self.words.len() <= at as usize {
            self.words.resize(at as usize + 1, 0);
        }
        let word = &mut self.words[at as usize];
        if *word == 0 {
            self.occupied.push(at);
        }
        *word |= 1 << (id % u64::BITS);
    }

    #[inline]
    pub(super) fn pop_last(&mut self) -> Option<Id> {
        let at = *self.occupied.peek()?;
        let word = &mut self.words[at as usize];
        let bit = word.ilog2();
        *word ^= 1 << bit;
        if *word == 0 {
            self.occupied.pop();
        }
        Some(at * u64::BITS + bit)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use rand::RngExt;

    use super::*;
    use crate::random::stream;

    #[test]
    fn agrees_with_an_ordered_set() {
        let mut rng = stream(1, "frontier", 0);
        let mut frontier = Frontier::default();
        let mut plain = BTreeSet::new();
        for _ in 0..5000 {
            if rng.random_ratio(1, 2) {
                let id = rng.random_range(0..400);
                frontier.insert(id);
                plain.insert(id);
            } else {
                assert_eq!(frontier.pop_last(), plain.pop_last());
            }
        }
    }
}
