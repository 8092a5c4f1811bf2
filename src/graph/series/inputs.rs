//! Nodes as the inputs of an operation that goes along the rows.

use std::ops::Range;

use crate::graph::{Array, Graph, Sym, Values};

/// Where a node's values lie in an operation's input.
#[derive(Clone, Copy, Debug)]
pub(super) struct Place {
    first: usize,
    /// 0 if the rows share one value, else 1.
    stride: usize,
}

impl Place {
    #[inline(always)]
    pub(super) fn at(self, row: usize) -> usize {
        self.first + self.stride * row
    }

    pub(super) fn is_shared(self) -> bool {
        self.stride == 0
    }

    /// The positions of the values of `rows`: one, if they share it.
    pub(super) fn of_rows(self, rows: &Range<usize>) -> Range<usize> {
        self.at(rows.start)..self.at(rows.end - 1) + 1
    }
}

impl Graph {
    /// Arrays that hold `nodes` on the `rows` of `columns`, and the place of each node among them.
    pub(super) fn inputs<'g>(
        &'g self,
        nodes: &[Sym<'g>],
        rows: usize,
        columns: &[Values],
    ) -> (Vec<Array<'g>>, Vec<Place>) {
        let mut arrays = Vec::new();
        let mut places = vec![Place { first: 0, stride: 0 }; nodes.len()];
        let mut first = 0;
        for (varies, has_param) in [(false, true), (false, false), (true, true), (true, false)] {
            let is_such =
                |&k: &usize| nodes[k].varies() == varies && nodes[k].has_param() == has_param;
            let positions: Vec<usize> = (0..nodes.len()).filter(is_such).collect();
            let such: Vec<Sym<'g>> = positions.iter().map(|&k| nodes[k]).collect();
            if such.is_empty() {
                continue;
            }
            arrays.extend(if varies {
                self.map(&such, rows, columns)
            } else {
                vec![self.stack(&such)]
            });
            for k in positions {
                places[k] = Place { first, stride: usize::from(varies) };
                first += if varies { rows } else { 1 };
            }
        }
        (arrays, places)
    }
}
