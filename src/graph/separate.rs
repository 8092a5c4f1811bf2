//! Separates what depends on the parameters from what depends on the columns.

use super::{Op, Sym, View};

impl Sym<'_> {
    /// This as a sum of products, each of a factor that reads no column and a rest. The rest is
    /// data alone where opening sums makes it so, as far as the `most` products allow.
    pub(crate) fn separated(self, most: usize) -> Vec<[Self; 2]> {
        let one = self.constant(1.0);
        let mut waiting = vec![[one, self]];
        let mut found = Vec::new();
        while let Some([factor, node]) = waiting.pop() {
            let (shared, rest) = node.factors();
            let factor = factor * shared;
            match rest.view() {
                _ if !rest.has_column() => found.push([factor * rest, one]),
                View::Op(op @ (Op::Add | Op::Sub), [a, b, _])
                    if rest.has_param() && waiting.len() + found.len() < most =>
                {
                    let signed = if op == Op::Sub { -factor } else { factor };
                    waiting.extend([[signed, b], [factor, a]]);
                }
                _ => found.push([factor, rest]),
            }
        }
        found
    }
}
