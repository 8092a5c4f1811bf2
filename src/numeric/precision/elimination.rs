//! The columns of a sparse Cholesky factor, in batches that can be eliminated side by side.

use std::ops::Range;

use super::pattern::Pattern;
use super::symbolic::Method;

/// The order gives no more fill than the pattern's own. Within that, columns that are alike are
/// neighbours, and keep the order of their indices.
#[derive(Debug)]
pub(crate) struct Elimination {
    /// The index at each position, and the position of each index.
    pub(crate) order: Vec<usize>,
    pub(crate) positions: Vec<usize>,
    /// For each column, the positions of its rows below the diagonal, rising.
    pub(crate) below: Vec<Vec<usize>>,
    /// Runs of columns that are equally long, and need nothing of each other.
    pub(crate) batches: Vec<Range<usize>>,
}

impl Elimination {
    pub(crate) fn new(pattern: &Pattern) -> Self {
        let symbolic = pattern.symbolic();
        let mut ranks = symbolic.positions.clone();
        // A small matrix is factorised as if it were dense, and so has been given no good order. Here
        // the columns with the fewest neighbours go first.
        if matches!(symbolic.method, Method::Dense) {
            ranks.fill(0);
            pattern.entries().flatten().for_each(|index| ranks[index as usize] += 1);
        }
        let mut order: Vec<usize> = (0..pattern.len()).collect();
        order.sort_unstable_by_key(|&index| (ranks[index], index));
        let Self { mut order, positions, below, .. } = Self::in_order(pattern, order);

        // Columns that form one dense triangle can go in any order.
        let continues = |&index: &usize, &next: &usize| {
            let [own, next] = [positions[index], positions[next]];
            below[own].first() == Some(&next) && below[own].len() == below[next].len() + 1
        };
        order.chunk_by_mut(continues).for_each(<[usize]>::sort_unstable);
        let Self { mut order, positions, below, .. } = Self::in_order(pattern, order);

        // So can any that keep each column after its children in the elimination tree.
        let mut heights = vec![0; below.len()];
        for (column, rows) in below.iter().enumerate() {
            if let Some(&parent) = rows.first() {
                heights[parent] = heights[parent].max(heights[column] + 1);
            }
        }
        let shape = |index: usize| (heights[positions[index]], below[positions[index]].len());
        order.sort_unstable_by_key(|&index| (shape(index), index));
        let mut batches: Vec<Range<usize>> = Vec::new();
        for batch in order.chunk_by(|&a, &b| shape(a) == shape(b)) {
            let start = batches.last().map_or(0, |last| last.end);
            batches.push(start..start + batch.len());
        }
        Self { batches, ..Self::in_order(pattern, order) }
    }

    /// With no batches.
    fn in_order(pattern: &Pattern, order: Vec<usize>) -> Self {
        let mut positions = vec![0; order.len()];
        order.iter().enumerate().for_each(|(position, &index)| positions[index] = position);
        let mut below = vec![Vec::new(); order.len()];
        for [i, j] in pattern.entries().filter(|[i, j]| i != j) {
            let [p, q] = [positions[i as usize], positions[j as usize]];
            below[p.min(q)].push(p.max(q));
        }
        // Eliminating a column hands its other rows to the first of them.
        for column in 0..order.len() {
            let (done, later) = below.split_at_mut(column + 1);
            let rows = &mut done[column];
            rows.sort_unstable();
            rows.dedup();
            if let Some((parent, others)) = rows.split_first() {
                later[parent - column - 1].extend(others);
            }
        }
        Self { order, positions, below, batches: Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn effects_that_share_an_intercept_go_before_it_however_few_they_are() {
        for n in [4, 15, 100] {
            let pattern = Pattern::sparse(n, (1..n as u32).map(|effect| [effect, 0]));
            let below = Elimination::new(&pattern).below;
            assert_eq!(below.iter().map(Vec::len).sum::<usize>(), n - 1);
        }
    }
}
