//! A hash-consed expression graph. Densities are written on it once; their derivatives and the
//! tapes that evaluate them are derived.

mod algebra;
mod apply;
mod array;
mod curvature;
mod derive;
mod draw_tape;
mod interval;
mod limits;
mod node;
mod op;
mod operation;
mod registry;
mod rewrite;
mod series;
mod special;
mod sym;
mod tape;
#[cfg(test)]
mod tests;
mod values;

use std::cell::RefCell;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

pub(crate) use algebra::{Algebra, conditional_sds, continue_normal};
pub(crate) use apply::{Span, blocks};
pub(crate) use array::{Array, ArrayPlan, ArrayState, ChainRule, Copies, Order};
pub(crate) use draw_tape::{DrawScratch, DrawTape, Points};
pub(crate) use interval::Interval;
pub(crate) use node::Id;
use node::{Kind, Node, depends};
pub(crate) use op::Op;
pub(crate) use operation::Operation;
pub(crate) use series::{Chain, Solution, State, Steps, System};
pub(crate) use tape::{BLOCK, Io, Role, Scratch, Tape};
pub(crate) use values::{Values, push};

/// The arena. Equal expressions are one node.
pub(crate) struct Graph {
    nodes: RefCell<Vec<Node>>,
    known: RefCell<FxHashMap<Kind, Id>>,
    arrays: RefCell<registry::Registry>,
}

/// A node of a graph, as a value that ordinary arithmetic works on.
#[derive(Clone, Copy)]
pub(crate) struct Sym<'g> {
    graph: &'g Graph,
    id: Id,
}

/// What a node is, to match on.
#[derive(Clone, Copy)]
pub(crate) enum View<'g> {
    Const(f64),
    Param(usize),
    Column(usize),
    Input(usize),
    Lookup { first: usize, len: usize, index: Sym<'g> },
    Op(Op, [Sym<'g>; 3]),
}

impl Graph {
    pub(crate) fn new() -> Self {
        let graph = Self {
            nodes: RefCell::new(Vec::with_capacity(256)),
            known: RefCell::new(FxHashMap::with_capacity_and_hasher(256, Default::default())),
            arrays: RefCell::default(),
        };
        // Node 0 fills the unused operands of every operation.
        graph.constant(0.0);
        graph
    }

    pub(crate) fn constant(&self, value: f64) -> Sym<'_> {
        let value = value + 0.0;
        self.intern(Kind::Const(value.to_bits()), || (0, Interval::new(value, value)))
    }

    /// The parameter or other slot at `index`, known to lie in `range`.
    pub(crate) fn param(&self, index: usize, range: Interval) -> Sym<'_> {
        self.intern(Kind::Param(index), || (depends::PARAM, range))
    }

    pub(crate) fn column(&self, index: usize, range: Interval) -> Sym<'_> {
        self.intern(Kind::Column(index), || (depends::COLUMN, range))
    }

    /// A value that the caller supplies for each row and parameter vector.
    pub(crate) fn input(&self, index: usize, range: Interval) -> Sym<'_> {
        self.intern(Kind::Input(index), || (depends::PARAM | depends::COLUMN, range))
    }

    /// Slot `first + index`, where `index` is data in `0..len`.
    pub(crate) fn lookup<'g>(
        &'g self,
        first: usize,
        len: usize,
        index: Sym<'g>,
        range: Interval,
    ) -> Sym<'g> {
        if let Some(at) = index.as_const() {
            return self.param(first + at as usize, range);
        }
        let kind = Kind::Lookup { first: first as u32, len: len as u32, index: index.id() };
        self.intern(kind, || (depends::PARAM | depends::LOOKUP, range))
    }

    pub(crate) fn sum<'g>(&'g self, terms: impl IntoIterator<Item = Sym<'g>>) -> Sym<'g> {
        terms.into_iter().fold(self.constant(0.0), |sum, term| sum + term)
    }

    /// The operation exactly as given, or its value if every operand is a constant.
    fn raw<'g>(&'g self, op: Op, operands: &[Sym<'g>]) -> Sym<'g> {
        let (mut ids, mut ranges, mut depends) = ([0; 3], [Interval::new(0.0, 0.0); 3], 0);
        for (k, operand) in operands.iter().enumerate() {
            let node = self.node(operand.id());
            (ids[k], ranges[k]) = (operand.id(), node.range);
            depends |= node.depends;
        }
        if depends == 0 {
            let values = ids.map(|id| self.sym(id).as_const().unwrap_or(f64::NAN));
            return self.constant(op.on_numbers(values));
        }
        self.intern(Kind::Op(op, ids), || (depends, Interval::of(op, ranges)))
    }

    fn intern(&self, kind: Kind, facts: impl FnOnce() -> (u8, Interval)) -> Sym<'_> {
        let id = *self.known.borrow_mut().entry(kind).or_insert_with(|| {
            let (depends, range) = facts();
            let mut nodes = self.nodes.borrow_mut();
            let finite = node::is_finite(kind, range, &nodes);
            nodes.push(Node { kind, depends, range, finite });
            (nodes.len() - 1) as Id
        });
        self.sym(id)
    }

    fn node(&self, id: Id) -> Node {
        self.nodes.borrow()[id as usize]
    }

    /// The nodes that `roots` reach through `children`, operands first.
    fn reach<'g, I: Iterator<Item = Sym<'g>>>(
        &'g self,
        roots: &[Sym<'g>],
        mut children: impl FnMut(Sym<'g>) -> I,
    ) -> Vec<Sym<'g>> {
        let mut waiting = BinaryHeap::with_capacity(32);
        waiting.extend(roots.iter().map(|root| root.id()));
        let mut found: Vec<Sym<'g>> = Vec::with_capacity(32);
        while let Some(id) = waiting.pop() {
            if found.last().is_none_or(|last| last.id() != id) {
                found.push(self.sym(id));
                waiting.extend(children(self.sym(id)).map(Sym::id));
            }
        }
        found.reverse();
        found
    }

    /// The nodes under `roots`, arguments first, going below a node only where `open` says so.
    pub(crate) fn walk<'g>(
        &'g self,
        roots: &[Sym<'g>],
        open: impl Fn(Sym<'g>) -> bool,
    ) -> Vec<Sym<'g>> {
        self.reach(roots, |node| node.args().take(if open(node) { 3 } else { 0 }))
    }
}

impl<'g> Sym<'g> {
    /// Every node under this one, arguments first.
    #[cfg(test)]
    pub(crate) fn nodes(self) -> Vec<Sym<'g>> {
        self.graph().walk(&[self], |_| true)
    }

    /// The positions of the parameters that this may read, directly or through arrays, in order.
    pub(crate) fn params(self) -> Vec<usize> {
        let nodes = self.graph().walk(&[self], Sym::has_param);
        let slots: Vec<_> = nodes.into_iter().filter_map(Sym::as_slots).collect();
        self.graph().arrays.borrow().params_under(&slots)
    }

    /// This expression with each slot or look-up for which `replace` has a value replaced by it.
    pub(crate) fn substitute_slots(
        self,
        mut replace: impl FnMut(Sym<'g>) -> Option<Sym<'g>>,
    ) -> Sym<'g> {
        let mut done: FxHashMap<Sym<'g>, Sym<'g>> = FxHashMap::default();
        for node in self.graph().walk(&[self], Sym::has_param) {
            let new = match node.view() {
                View::Param(_) | View::Lookup { .. } => replace(node).unwrap_or(node),
                View::Op(..) if node.has_param() && node.args().any(|arg| done[&arg] != arg) => {
                    node.rebuilt(|arg| done[&arg])
                }
                _ => node,
            };
            done.insert(node, new);
        }
        done[&self]
    }

    /// This expression with each column for which `replace` has a value replaced by it.
    pub(crate) fn substitute(self, mut replace: impl FnMut(Sym<'g>) -> Option<Sym<'g>>) -> Sym<'g> {
        let mut done: FxHashMap<Sym<'g>, Sym<'g>> = FxHashMap::default();
        for node in self.graph().walk(&[self], Sym::varies) {
            let new = if node.varies() {
                replace(node).unwrap_or_else(|| node.rebuilt(|arg| done[&arg]))
            } else {
                node
            };
            done.insert(node, new);
        }
        done[&self]
    }
}
