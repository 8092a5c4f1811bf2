//! Rows sorted into classes that agree on some keys.

use rustc_hash::FxHashMap;

pub(crate) struct Classes {
    /// The class of each row.
    pub(crate) of: Vec<u32>,
    /// The first row of each class.
    pub(crate) firsts: Vec<u32>,
}

impl Classes {
    /// All of one or more rows in one class.
    pub(crate) fn new(rows: usize) -> Self {
        Self { of: vec![0; rows], firsts: vec![0] }
    }

    /// Splits the classes by a `key` of each row, which is below `span` if that is given.
    /// Gives up once there are more than `most`.
    pub(crate) fn split(
        mut self,
        key: impl Fn(usize) -> u64,
        span: Option<usize>,
        most: usize,
    ) -> Option<Self> {
        const NEW: u32 = u32::MAX;
        let direct =
            span.filter(|span| span.saturating_mul(self.firsts.len()) <= 2 * self.of.len());
        let mut table = vec![NEW; direct.unwrap_or(0) * self.firsts.len()];
        let mut hashed = FxHashMap::default();
        self.firsts.clear();
        for (row, class) in self.of.iter_mut().enumerate() {
            let key = key(row);
            let found = match direct {
                Some(span) => &mut table[*class as usize * span + key as usize],
                // The low bits of a short decimal are zeros, and the hasher needs those to vary.
                None => hashed.entry((*class, key ^ (key >> 32))).or_insert(NEW),
            };
            if *found == NEW {
                if self.firsts.len() >= most {
                    return None;
                }
                *found = self.firsts.len() as u32;
                self.firsts.push(row as u32);
            }
            *class = *found;
        }
        Some(self)
    }

    pub(super) fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.firsts.len()];
        self.of.iter().for_each(|&class| sizes[class as usize] += 1);
        sizes
    }
}
