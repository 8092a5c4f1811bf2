//! Finds the linear predictors in a density, and leaves a small function of them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Interval, Op, Sym, View, node_map, push};

/// `scale * source * column`, where the source is a parameter or a look-up.
#[derive(Clone, Copy)]
pub(super) struct LinearTerm<'g> {
    pub(super) source: Sym<'g>,
    pub(super) scale: f64,
    /// Data alone; the constant 1 if there is no column.
    pub(super) column: Sym<'g>,
}

impl<'g> LinearTerm<'g> {
    pub(super) fn plain(source: Sym<'g>) -> Self {
        Self { source, scale: 1.0, column: source.constant(1.0) }
    }

    /// The first slot that the source can be.
    pub(super) fn first(self) -> usize {
        self.source.as_slots().map_or(0, |at| at.start)
    }

    /// How many slots the source can be.
    pub(super) fn levels(self) -> usize {
        self.source.as_slots().map_or(1, |at| at.len())
    }

    /// The index, if the source is a look-up.
    pub(super) fn index(self) -> Option<Sym<'g>> {
        self.source.args().next()
    }

    /// Whether this is a scalar parameter times a column.
    pub(super) fn is_slope(self) -> bool {
        !self.source.varies() && self.column.varies()
    }

    pub(super) fn varies(self) -> bool {
        self.source.varies() || self.column.varies()
    }
}

/// The linear predictors of a density. Predictor `k` is the graph's input `k`.
#[derive(Default)]
pub(super) struct Predictors<'g>(Vec<Vec<LinearTerm<'g>>>);

impl<'g> Predictors<'g> {
    /// `density` with each linear predictor replaced by an input.
    /// A parameter that is not linear stays as it is: products are never expanded.
    pub(super) fn split(density: Sym<'g>) -> (Sym<'g>, Self) {
        let nodes = density.graph().walk(&[density], is_row_work);
        let mut split = Split {
            predictors: Self::default(),
            pieces: pieces(&nodes),
            steep: steep_products(&nodes),
            terms: node_map(&nodes),
            done: node_map(&nodes),
        };
        for node in nodes {
            split.visit(node);
        }
        (split.done[&density], split.predictors)
    }

    /// The input that stands for the sum of `terms`, of which there is at least one.
    pub(super) fn add(&mut self, terms: Vec<LinearTerm<'g>>, range: Interval) -> Sym<'g> {
        let graph = terms[0].source.graph();
        graph.input(push(&mut self.0, terms), range)
    }

    /// The terms of a leaf of the small function. A parameter is a predictor with one term.
    pub(super) fn terms(&self, leaf: Sym<'g>) -> Vec<LinearTerm<'g>> {
        match leaf.view() {
            View::Input(at) => self.0[at].clone(),
            _ => vec![LinearTerm::plain(leaf)],
        }
    }
}

/// Whether `node` is an operation that is done for each row and each parameter vector.
fn is_row_work(node: Sym<'_>) -> bool {
    node.varies() && node.has_param() && node.as_slots().is_none()
}

fn is_sum(node: Sym<'_>) -> bool {
    is_row_work(node) && matches!(node.view(), View::Op(Op::Add | Op::Sub, _))
}

/// For each sum, whether only one other sum uses it, so that it is merely a piece of that one.
fn pieces<'g>(nodes: &[Sym<'g>]) -> FxHashMap<Sym<'g>, bool> {
    let mut pieces = node_map(nodes);
    for &node in nodes.iter().filter(|&&node| is_row_work(node)) {
        for arg in node.args().filter(|&arg| is_sum(arg)) {
            pieces.entry(arg).and_modify(|piece| *piece = false).or_insert(is_sum(node));
        }
    }
    pieces
}

/// The products under a root or power that the data may make 0, as in `sqrt(b * time)`. The slope
/// is infinite there, and only the chain rule on the graph takes 0 times that to be 0.
fn steep_products<'g>(nodes: &[Sym<'g>]) -> FxHashSet<Sym<'g>> {
    if !nodes.iter().any(|node| matches!(node.view(), View::Op(Op::Sqrt | Op::Pow, _))) {
        return FxHashSet::default();
    }
    let mut vanishing = FxHashSet::default();
    let mut bases = Vec::new();
    for &node in nodes {
        let vanishes = |arg: Sym<'g>| {
            vanishing.contains(&arg) || (!arg.has_param() && arg.range().contains(0.0))
        };
        let is_vanishing = match node.view() {
            View::Op(Op::Mul, [a, b, _]) => vanishes(a) || vanishes(b),
            View::Op(Op::Add | Op::Sub, [a, b, _]) => vanishes(a) && vanishes(b),
            View::Op(Op::Sqrt | Op::Pow, [base, ..]) => {
                bases.extend(vanishing.get(&base).copied());
                false
            }
            _ => false,
        };
        vanishing.extend(is_vanishing.then_some(node));
    }
    let Some(first) = bases.first() else { return FxHashSet::default() };
    let below = first.graph().walk(&bases, |node| vanishing.contains(&node));
    below.into_iter().filter(|node| vanishing.contains(node)).collect()
}

struct Split<'g> {
    predictors: Predictors<'g>,
    pieces: FxHashMap<Sym<'g>, bool>,
    steep: FxHashSet<Sym<'g>>,
    /// The nodes so far that are linear terms.
    terms: FxHashMap<Sym<'g>, LinearTerm<'g>>,
    /// What each node so far has become.
    done: FxHashMap<Sym<'g>, Sym<'g>>,
}

impl<'g> Split<'g> {
    fn is_piece(&self, node: Sym<'g>) -> bool {
        self.pieces.get(&node) == Some(&true)
    }

    fn visit(&mut self, node: Sym<'g>) {
        if self.is_piece(node) {
            return;
        }
        let term = self.as_term(node);
        self.terms.extend(term.map(|term| (node, term)));
        let new = match term {
            Some(term) if term.varies() => self.predictors.add(vec![term], node.range()),
            _ if is_sum(node) => self.sum(node),
            _ if is_row_work(node) => node.rebuilt(|arg| self.done[&arg]),
            _ => node,
        };
        self.done.insert(node, new);
    }

    /// A sum as one predictor, plus whatever of it is not linear.
    fn sum(&mut self, node: Sym<'g>) -> Sym<'g> {
        let mut linear = Vec::new();
        let mut rest = node.constant(0.0);
        let mut waiting = vec![(node, 1.0)];
        while let Some((summand, sign)) = waiting.pop() {
            match (summand.view(), self.terms.get(&summand)) {
                (View::Op(op, [a, b, _]), _) if summand == node || self.is_piece(summand) => {
                    waiting.push((b, if op == Op::Sub { -sign } else { sign }));
                    waiting.push((a, sign));
                }
                (_, Some(&term)) => linear.push(LinearTerm { scale: sign * term.scale, ..term }),
                _ => rest = rest + sign * self.done[&summand],
            }
        }
        if !linear.iter().any(|term| term.varies()) {
            return rest + node.graph().sum(linear.iter().map(|term| term.scale * term.source));
        }
        let range = if rest.is(0.0) { node.range() } else { Interval::ALL };
        rest + self.predictors.add(linear, range)
    }

    fn as_term(&self, node: Sym<'g>) -> Option<LinearTerm<'g>> {
        let plain = |node: Sym<'g>| node.as_slots().map(|_| LinearTerm::plain(node));
        let View::Op(Op::Mul, [a, b, _]) = node.view() else { return plain(node) };
        let (factor, rest) = if a.has_param() { (b, a) } else { (a, b) };
        // An infinite column, such as the log of a dose of 0, would meet a 0 in `X'g`.
        if factor.has_param() || !factor.is_finite() || self.steep.contains(&node) {
            return None;
        }
        let term = plain(rest).or_else(|| self.terms.get(&rest).copied())?;
        Some(match factor.as_const() {
            Some(value) => LinearTerm { scale: term.scale * value, ..term },
            None => LinearTerm { column: term.column * factor, ..term },
        })
    }
}
