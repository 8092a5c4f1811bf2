//! Builds the kernel of one term: each sum over its rows, by the cheapest reduction that gives it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::predictors::{LinearTerm, Predictors};
use super::program::{Entry, Kernel, Load, Lookup, Reduction};
use crate::engine::lower::Store;
use crate::engine::reduce::Classes;
use crate::engine::term::Term;
use crate::graph::{Op, Role, Sym, Tape, View, push};

/// What tells reductions of the same lanes apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum ReductionKey<'g> {
    Sum,
    Dots(usize),
    Gram(usize, usize),
    Scatter([Option<Sym<'g>>; 2]),
}

/// The combinations of levels that two linear terms look up.
#[derive(Clone)]
pub(super) struct Cells {
    /// The cell of each row.
    pub(super) codes: Arc<Vec<u32>>,
    /// The end of each run of rows in one cell, if those are long.
    runs: Option<Arc<Vec<u32>>>,
    /// For each cell, the level of each term. That of a scalar parameter is 0.
    pub(super) levels: Arc<Vec<[u32; 2]>>,
}

pub(super) struct KernelBuilder<'g, 's> {
    pub(super) term: Term<'g>,
    pub(super) store: &'s mut Store<'g>,
    pub(super) predictors: Predictors<'g>,
    kernel: Kernel,
    /// The outputs of the tape: one for each reduction, and the factors that all rows share.
    lanes: Vec<Sym<'g>>,
    numbers: Vec<Sym<'g>>,
    reductions: FxHashMap<(Sym<'g>, ReductionKey<'g>), usize>,
    designs: FxHashMap<Sym<'g>, usize>,
    cells: FxHashMap<[Option<Sym<'g>>; 2], Cells>,
}

impl<'g, 's> KernelBuilder<'g, 's> {
    /// The builder's own `term` has its linear predictors split off.
    pub(super) fn new(term: Term<'g>, store: &'s mut Store<'g>) -> Self {
        let (density, predictors) = Predictors::split(term.density);
        let kernel = Kernel {
            tape: Tape::default(),
            rows: term.rows,
            kind: term.kind,
            loads: Vec::new(),
            reductions: Vec::new(),
            designs: Vec::new(),
            totals: 1,
            constants: Vec::new(),
            entries: Vec::new(),
            places: Vec::new(),
        };
        Self {
            term: Term { density, ..term },
            store,
            predictors,
            kernel,
            lanes: Vec::new(),
            numbers: Vec::new(),
            reductions: FxHashMap::default(),
            designs: FxHashMap::default(),
            cells: FxHashMap::default(),
        }
    }

    /// The position of a factor that all rows share.
    pub(super) fn number(&mut self, shared: Sym<'g>) -> usize {
        push(&mut self.numbers, shared)
    }

    /// The total that is the sum of `lanes`.
    pub(super) fn sum(&mut self, lanes: Sym<'g>) -> usize {
        self.reduce(lanes, ReductionKey::Sum, 1, Reduction::Sum)
    }

    /// The total that is `X'g` in one `column` of the design matrix of `leaf`.
    pub(super) fn dot(&mut self, g: Sym<'g>, leaf: Sym<'g>, column: usize) -> usize {
        let design = self.design(leaf);
        let width = self.kernel.designs[design].len();
        self.reduce(g, ReductionKey::Dots(design), width, Reduction::Dots(design)) + column
    }

    /// The total that is `X'WY` in one pair of `columns` of the design matrices of two `leaves`.
    pub(super) fn gram(&mut self, w: Sym<'g>, leaves: [Sym<'g>; 2], columns: [usize; 2]) -> usize {
        let [x, y] = leaves.map(|leaf| self.design(leaf));
        let [height, width] = [x, y].map(|design| self.kernel.designs[design].len());
        let first = self.reduce(w, ReductionKey::Gram(x, y), height * width, Reduction::Gram(x, y));
        first + columns[0] * width + columns[1]
    }

    /// The first of the totals of `lanes` in each of the cells of two `terms`, and those cells.
    pub(super) fn scatter(&mut self, lanes: Sym<'g>, terms: [LinearTerm<'g>; 2]) -> (usize, Cells) {
        let cells = self.cells(terms);
        let key = ReductionKey::Scatter(terms.map(LinearTerm::index));
        let reduction = if is_by_row(&cells.codes) {
            Reduction::Rows
        } else {
            Reduction::Scatter(cells.codes.clone(), cells.runs.clone())
        };
        (self.reduce(lanes, key, cells.levels.len(), reduction), cells)
    }

    /// The weighted sum over rows of `node`, as pairs of a number and a total to multiply and add.
    /// What rows share, and what depends on data alone, is taken out of the work for each row.
    pub(super) fn factored_sum(&mut self, node: Sym<'g>) -> Vec<(usize, usize)> {
        let Term { weight, rows, .. } = self.term;
        let graph = node.graph();
        // Summands by their node, each with its factor. The last is taken first, so that a summand
        // that is reached along several paths has them all by then.
        let mut waiting = BTreeMap::from([(node.id(), node.constant(1.0))]);
        let mut products = Vec::new();
        let mut rowless = node.constant(0.0);
        while let Some((id, factor)) = waiting.pop_last() {
            let mut queue = |node: Sym<'g>, factor| {
                waiting.entry(node.id()).and_modify(|sum| *sum = *sum + factor).or_insert(factor);
            };
            let node = graph.sym(id);
            let (shared, rest) = node.factors();
            if !rest.has_param() {
                rowless = rowless + factor * shared * self.store.total(rest * weight, rows);
            } else if rest != node {
                queue(rest, factor * shared);
            } else if let View::Op(op @ (Op::Add | Op::Sub), [a, b, _]) = node.view() {
                queue(a, factor);
                queue(b, if op == Op::Sub { -factor } else { factor });
            } else {
                let (shared, rest) = (node * weight).factors();
                products.push((self.number(factor * shared), self.sum(rest)));
            }
        }
        if !rowless.is(0.0) {
            products.push((self.number(rowless), 0));
        }
        products
    }

    /// The position of the first of the `len` totals of a reduction.
    fn reduce(
        &mut self,
        lanes: Sym<'g>,
        key: ReductionKey<'g>,
        len: usize,
        how: Reduction,
    ) -> usize {
        *self.reductions.entry((lanes, key)).or_insert_with(|| {
            let first = self.kernel.totals;
            self.lanes.push(lanes);
            self.kernel.reductions.push((how, first));
            self.kernel.totals += len;
            first
        })
    }

    /// The position of the design matrix of a predictor: the columns of its slopes.
    fn design(&mut self, leaf: Sym<'g>) -> usize {
        *self.designs.entry(leaf).or_insert_with(|| {
            let slopes = self.predictors.terms(leaf).into_iter().filter(|term| term.is_slope());
            let columns = slopes.map(|slope| self.store.values(slope.column, self.term.rows));
            push(&mut self.kernel.designs, columns.collect())
        })
    }

    pub(super) fn cells(&mut self, terms: [LinearTerm<'g>; 2]) -> Cells {
        let rows = self.term.rows;
        let indices = terms.map(LinearTerm::index);
        let cells = self.cells.entry(indices).or_insert_with(|| {
            match indices.map(|index| index.map(|index| self.store.codes(index, rows))) {
                [Some(a), Some(b)] if indices[0] != indices[1] => {
                    Cells::crossed([&a, &b], terms.map(LinearTerm::levels))
                }
                [a, b] => {
                    Cells::single(a.or(b).unwrap_or_default(), indices.map(|at| at.is_some()))
                }
            }
        });
        cells.clone()
    }

    fn load(&mut self, node: Sym<'g>) -> Load {
        let rows = self.term.rows;
        if !node.has_param() {
            return Load::Column(self.store.values(node, rows));
        }
        let mut intercept = Vec::new();
        let mut slopes = Vec::new();
        let mut lookups = Vec::new();
        for term in self.predictors.terms(node) {
            match term.index() {
                Some(index) => lookups.push(Lookup {
                    first: term.first(),
                    scale: term.scale,
                    codes: self.store.codes(index, rows),
                    is_by_row: is_by_row(&self.store.codes(index, rows)),
                    column: term.column.varies().then(|| self.store.values(term.column, rows)),
                }),
                None if term.is_slope() => slopes.push((term.first(), term.scale)),
                None => intercept.push((term.first(), term.scale)),
            }
        }
        Load::Linear { intercept, slopes, design: self.design(node), lookups }
    }

    pub(super) fn finish(mut self, entries: Vec<Entry>) -> Kernel {
        /// Rows from which it pays to compile a second tape.
        const MANY_ROWS: usize = 256;
        let lanes = std::mem::take(&mut self.lanes);
        let sums = lanes.into_iter().zip(std::mem::take(&mut self.kernel.reductions));
        // Such as all of `X'X` and the counts of pairs of groups, in the Hessian of a Normal model.
        let (constant, varying): (Vec<_>, Vec<_>) =
            sums.partition(|(lanes, _)| !lanes.has_param() && self.term.rows >= MANY_ROWS);
        if !constant.is_empty() {
            self.write_tape(constant, &[]);
            self.kernel.constants = self.kernel.totals_of_data();
        }
        let numbers = std::mem::take(&mut self.numbers);
        self.write_tape(varying, &numbers);
        Kernel { entries, ..self.kernel }
    }

    /// Gives the kernel the tape, loads and reductions for these `sums` of lanes.
    fn write_tape(&mut self, sums: Vec<(Sym<'g>, (Reduction, usize))>, numbers: &[Sym<'g>]) {
        let (lanes, reductions): (Vec<_>, Vec<_>) = sums.into_iter().unzip();
        let mut loads = Vec::new();
        let graph = self.term.density.graph();
        self.kernel.tape = Tape::compile(graph, &lanes, numbers, |node| match node.view() {
            View::Param(at) => Role::Number(at),
            View::Op(..) if node.has_param() => Role::Computed,
            _ => Role::Lanes(push(&mut loads, self.load(node))),
        });
        self.kernel.loads = loads;
        self.kernel.reductions = reductions;
    }
}

fn is_by_row(codes: &[u32]) -> bool {
    codes.iter().zip(0..).all(|(&code, row)| code == row)
}

impl Cells {
    fn new(codes: Arc<Vec<u32>>, levels: Vec<[u32; 2]>) -> Self {
        /// Additions to one total wait for each other. In shorter runs the processor hides that by
        /// going on to the next run.
        const LONG_RUN: usize = 16;
        let rows = codes.len();
        let ends = (1..=rows).filter(|&end| codes.get(end) != Some(&codes[end - 1]));
        let ends: Vec<u32> = ends.take(rows / LONG_RUN + 1).map(|end| end as u32).collect();
        let runs = (ends.len() <= rows / LONG_RUN).then(|| Arc::new(ends));
        Self { codes, runs, levels: Arc::new(levels) }
    }

    /// One cell for each code. `indexed` says which of the two terms look the codes up.
    fn single(codes: Arc<Vec<u32>>, indexed: [bool; 2]) -> Self {
        let count = codes.iter().max().map_or(0, |last| last + 1);
        let levels = (0..count).map(|code| indexed.map(|indexed| if indexed { code } else { 0 }));
        Self::new(codes, levels.collect())
    }

    /// One cell for each pair of codes that occurs.
    fn crossed(codes: [&[u32]; 2], levels: [usize; 2]) -> Self {
        let rows = codes[0].len();
        let mut pairs = Classes::new(rows);
        for (codes, levels) in codes.into_iter().zip(levels) {
            let split = pairs.split(|row| codes[row].into(), Some(levels), rows);
            pairs = split.expect("there are no more classes than rows");
        }
        let levels = pairs.firsts.iter().map(|&row| codes.map(|codes| codes[row as usize]));
        Self::new(Arc::new(pairs.of), levels.collect())
    }
}
