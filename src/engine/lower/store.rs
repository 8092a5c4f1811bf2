//! The values behind the graph's columns, and behind whatever depends on data alone.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::data::Numbers;
use crate::graph::{BLOCK, Graph, Interval, Span, Sym, Tape, Values, View, blocks};
use crate::numeric::slices::sum;

pub(crate) struct Store<'g> {
    pub(super) graph: &'g Graph,
    /// Empty for a column that is not bound to data.
    pub(crate) columns: Vec<Values>,
    integer: Vec<bool>,
    values: FxHashMap<(Sym<'g>, usize), Values>,
    codes: FxHashMap<Sym<'g>, Arc<Vec<u32>>>,
    totals: FxHashMap<(Sym<'g>, usize), f64>,
}

impl<'g> Store<'g> {
    pub(in crate::engine) fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            columns: Vec::new(),
            integer: Vec::new(),
            values: FxHashMap::default(),
            codes: FxHashMap::default(),
            totals: FxHashMap::default(),
        }
    }

    pub(in crate::engine) fn add(&mut self, numbers: Numbers) -> Sym<'g> {
        // With no values, nothing is known of the range.
        let is_empty = numbers.values.is_empty();
        let range = if is_empty { Interval::ALL } else { Interval::new(numbers.min, numbers.max) };
        self.columns.push(numbers.values);
        self.integer.push(numbers.integer);
        self.graph.column(self.columns.len() - 1, range)
    }

    pub(in crate::engine) fn add_values(&mut self, values: Vec<f64>) -> Sym<'g> {
        self.add(Numbers::new(values))
    }

    /// A column whose values are not known yet.
    pub(in crate::engine) fn add_unbound(&mut self) -> Sym<'g> {
        self.add(Numbers { integer: false, ..Numbers::new(Vec::new()) })
    }

    pub(in crate::engine) fn slices(&self) -> Vec<&[f64]> {
        self.columns.iter().map(|column| &column[..]).collect()
    }

    /// The columns that `node` reads, each with its index.
    pub(in crate::engine) fn read_by(node: Sym<'g>) -> Vec<(Sym<'g>, usize)> {
        let column = |node: Sym<'g>| {
            if let View::Column(index) = node.view() { Some((node, index)) } else { None }
        };
        node.graph().walk(&[node], Sym::varies).into_iter().filter_map(column).collect()
    }

    /// A column that `node` reads and that has no values.
    pub(super) fn unbound_in(&self, node: Sym<'g>) -> Option<usize> {
        Self::read_by(node).into_iter().map(|(_, at)| at).find(|&at| self.columns[at].is_empty())
    }

    /// Whether `node` is a column known to hold only whole numbers.
    pub(in crate::engine) fn is_integer(&self, node: Sym<'g>) -> bool {
        matches!(node.view(), View::Column(index) if self.integer[index])
    }

    /// The values of a node that depends on data alone.
    pub(crate) fn values(&mut self, node: Sym<'g>, rows: usize) -> Values {
        if let View::Column(index) = node.view() {
            return self.columns[index].clone();
        }
        if !self.values.contains_key(&(node, rows)) {
            self.values.insert((node, rows), Arc::new(node.evaluate(&self.slices(), rows)));
        }
        self.values[&(node, rows)].clone()
    }

    /// The values of the index of a look-up.
    pub(in crate::engine) fn codes(&mut self, index: Sym<'g>, rows: usize) -> Arc<Vec<u32>> {
        if !self.codes.contains_key(&index) {
            let codes = self.values(index, rows).iter().map(|&code| code as u32).collect();
            self.codes.insert(index, Arc::new(codes));
        }
        self.codes[&index].clone()
    }

    /// The sum over the rows of a node that depends on data alone.
    pub(in crate::engine) fn total(&mut self, node: Sym<'g>, rows: usize) -> f64 {
        if let Some(value) = node.as_const() {
            return value * rows as f64;
        }
        if !self.totals.contains_key(&(node, rows)) {
            let tape = Tape::over_columns(self.graph, &[node]);
            let columns = self.slices();
            let mut scratch = tape.scratch_for(rows);
            let mut block = [0.0; BLOCK];
            let sums = blocks(0..rows).map(|run| {
                let block = &mut block[..run.len()];
                tape.block(&mut scratch, &columns, Span::Run(run), block, 0);
                sum(block)
            });
            self.totals.insert((node, rows), sums.sum());
        }
        self.totals[&(node, rows)]
    }

    /// `node` on a table of just these `rows`.
    pub(in crate::engine) fn take(&mut self, node: Sym<'g>, rows: &[u32]) -> Sym<'g> {
        node.substitute(|leaf| match leaf.view() {
            View::Column(index) => {
                Some(self.add_values(
                    rows.iter().map(|&row| self.columns[index][row as usize]).collect(),
                ))
            }
            _ => None,
        })
    }
}
