//! Chooses how a Hessian is stored, so that a block of group effects never becomes dense.

use super::assemble::Target;
use crate::engine::schema::Schema;
use crate::limits;
use crate::model;
use crate::numeric::Shape;

/// Parameters up to which a dense matrix is quicker than blocks.
const DENSE: usize = 24;

/// Slots past which the Hessian is cut down to its diagonal. Whatever `map` accepts fits.
const MOST_SLOTS: usize = limits::MAP_PARAMETERS * limits::MAP_PARAMETERS;

/// A shape with one block for each level of the largest grouping whose levels no entry joins.
pub(super) fn choose<'t>(
    schema: &Schema,
    targets: impl Iterator<Item = &'t Target> + Clone,
) -> Shape {
    let n = schema.len();
    let mut groupings: Vec<Vec<Vec<usize>>> = Vec::new();
    for (column, labels) in schema.design.levels.iter().filter(|_| n > DENSE) {
        let grouped = schema
            .spec()
            .params()
            .filter(|line| matches!(line.shape(), Some(model::Shape::Group(own)) if own == column));

        let firsts: Vec<usize> = grouped
            .map(|line| schema.span(line))
            .filter(|span| !schema.has_cutpoint(span))
            .map(|span| span.start)
            .collect();
        groupings.extend((!firsts.is_empty()).then(|| {
            (0..labels.len())
                .map(|level| firsts.iter().map(|first| first + level).collect())
                .collect()
        }));
    }
    let size = |blocks: &Vec<Vec<usize>>| blocks.len() * blocks[0].len();
    groupings.sort_by_key(|blocks| std::cmp::Reverse(size(blocks)));
    let separate = |blocks: &Vec<Vec<usize>>| {
        let mut level = vec![None; n];
        blocks
            .iter()
            .enumerate()
            .for_each(|(k, block)| block.iter().for_each(|&at| level[at] = Some(k)));
        targets.clone().all(|target| match target.map(|at| at.and_then(|at| level[at as usize])) {
            [Some(a), Some(b)] => a == b,
            _ => true,
        })
    };
    let blocks = groupings.into_iter().find(separate);
    match (n - blocks.as_ref().map_or(0, size)) * n <= MOST_SLOTS {
        true => Shape::new(n, &blocks.unwrap_or_default()),
        false => Shape::diagonal(n),
    }
}

impl Shape {
    pub(crate) fn diagonal(n: usize) -> Self {
        Self::new(n, &(0..n).map(|at| vec![at]).collect::<Vec<_>>())
    }
}
