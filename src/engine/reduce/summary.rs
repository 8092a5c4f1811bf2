//! One pass over the rows that keeps, for each cell, a triangular factor and some totals.

use rayon::prelude::*;

use super::{Classes, Store};
use crate::graph::{BLOCK, Span, Sym, Tape, View, blocks};
use crate::numeric::block::Ahead;
use crate::numeric::slices::sum;
use crate::numeric::{LINE, Triangle, aligned};

/// Rows that one task factors. Fixed, so that results do not depend on the number of threads.
const TASK_ROWS: usize = 128 * BLOCK;

/// What is kept of some rows: the factor of the first columns, and the totals of the others.
pub(super) struct Summary {
    pub(super) triangle: Triangle,
    pub(super) totals: Vec<f64>,
}

/// Streams columns of data a block at a time, without storing those that are derived.
pub(super) struct Reader<'s> {
    inputs: Vec<&'s [f64]>,
    /// For each column: where it is stored, or its constant, or its output of the tape.
    origins: Vec<Origin>,
    tape: Tape,
    width: usize,
}

enum Origin {
    Stored(usize),
    Constant(f64),
    Derived(usize),
}

impl<'s> Reader<'s> {
    pub(super) fn new<'g>(data: &[Sym<'g>], width: usize, store: &'s Store<'g>) -> Self {
        let mut derived = Vec::new();
        let origin = |&node: &Sym<'g>| match node.view() {
            View::Column(index) => Origin::Stored(index),
            View::Const(value) => Origin::Constant(value),
            _ => Origin::Derived(crate::graph::push(&mut derived, node)),
        };
        let origins = data.iter().map(origin).collect();
        Self {
            inputs: store.slices(),
            origins,
            tape: Tape::over_columns(data[0].graph(), &derived),
            width,
        }
    }

    /// One summary for each cell, or for all the rows.
    pub(super) fn summarise(&self, cells: Option<&Classes>, rows: usize) -> Vec<Summary> {
        let sizes = cells.map_or(vec![rows], Classes::sizes);
        let mut next: Vec<usize> =
            sizes.iter().scan(0, |end, size| Some(std::mem::replace(end, *end + size))).collect();
        let runs = next.iter().zip(&sizes).map(|(&start, size)| start..start + size).enumerate();
        let tasks: Vec<_> = runs
            .flat_map(|(cell, run)| {
                run.clone()
                    .step_by(TASK_ROWS)
                    .map(move |at| (cell, at..run.end.min(at + TASK_ROWS)))
            })
            .collect();
        let order = cells.map(|cells| {
            let mut order = vec![0; rows];
            for (row, &cell) in cells.of.iter().enumerate() {
                order[next[cell as usize]] = row as u32;
                next[cell as usize] += 1;
            }
            order
        });

        let stored = |origin: &Origin| {
            if let Origin::Stored(index) = *origin { Some(self.inputs[index]) } else { None }
        };
        let streamed: Vec<&[f64]> =
            self.origins.iter().filter_map(stored).filter(|_| order.is_none()).collect();
        let stride = BLOCK.min(rows.next_multiple_of(8));
        let start =
            || (self.tape.scratch_for(rows), vec![0.0; 2 * self.origins.len() * stride + LINE]);
        let work = |(scratch, buffer): &mut (_, Vec<f64>),
                    (_, run): &(usize, std::ops::Range<usize>)| {
            let mut summary = Summary {
                triangle: Triangle::new(self.width),
                totals: vec![0.0; self.origins.len() - self.width],
            };
            let (block, derived) = aligned(buffer).split_at_mut(self.origins.len() * stride);
            for run in blocks(run.clone()) {
                let end = run.end;
                let len = run.len();
                let span = order
                    .as_ref()
                    .map_or(Span::Run(run.clone()), |order| Span::Picked(&order[run]));
                self.tape.block(scratch, &self.inputs, span.clone(), derived, stride);
                for (origin, to) in self.origins.iter().zip(block.chunks_mut(stride)) {
                    match *origin {
                        Origin::Stored(index) => span.copy(self.inputs[index], &mut to[..len]),
                        Origin::Constant(value) => to[..len].fill(value),
                        Origin::Derived(output) => {
                            to[..len].copy_from_slice(&derived[output * stride..][..len])
                        }
                    }
                }
                // The block after the next, since one block's work is too short to wait for memory.
                let ahead = Ahead { columns: &streamed, start: end + BLOCK };
                let (factored, summed) = block.split_at_mut(self.width * stride);
                summary.triangle.absorb(factored, stride, len, ahead);
                summary
                    .totals
                    .iter_mut()
                    .zip(summed.chunks(stride))
                    .for_each(|(total, values)| *total += sum(&values[..len]));
            }
            summary
        };
        let parts: Vec<Summary> = if rows >= 2 * TASK_ROWS {
            tasks.par_iter().map_init(start, work).collect()
        } else {
            tasks.iter().scan(start(), |state, task| Some(work(state, task))).collect()
        };
        let mut summaries: Vec<Summary> = Vec::with_capacity(sizes.len());
        for (part, (cell, _)) in parts.into_iter().zip(&tasks) {
            match summaries.get_mut(*cell) {
                Some(summary) => {
                    summary.triangle.merge(&part.triangle);
                    summary
                        .totals
                        .iter_mut()
                        .zip(part.totals)
                        .for_each(|(total, part)| *total += part);
                }
                None => summaries.push(part),
            }
        }
        summaries
    }
}
