//! A hash-consed expression graph. Densities are written on it once; their derivatives and the
//! tapes that evaluate them are derived.

mod algebra;
mod apply;
mod array;
mod curvature;
mod derive;
mod draw_tape;
mod frontier;
mod interval;
mod limits;
mod node;
mod op;
mod operation;
mod prelude;
mod registry;
mod rewrite;
mod separate;
mod series;
mod special;
mod sym;
mod tape;
#[cfg(test)]
mod tests;
mod values;

use std::cell::RefCell;

use rustc_hash::FxHashMap;

pub(crate) use algebra::{Algebra, conditional_sds, continue_normal, decorrelate, place};
pub(crate) use apply::{Span, blocks};
pub(crate) use array::{Array, ArrayPlan, ArrayState, ChainRule, Copies, Order};
pub(crate) use draw_tape::{DrawScratch, DrawTape, Points};
use frontier::Frontier;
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
    /// Empty between walks, and kept for its memory.
    frontier: RefCell<Frontier>,
}

/// The first nodes of every graph, which rewrites ask for all the time. The 0 also fills the unused
/// operands of every operation.
const COMMON_CONSTANTS: [f64; 3] = [0.0, 1.0, -1.0];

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
            frontier: RefCell::default(),
        };
        for value in COMMON_CONSTANTS {
            graph.intern_constant(value);
        }
        graph
    }

    #[inline]
    pub(crate) fn constant(&self, value: f64) -> Sym<'_> {
        common_constant(value).map_or_else(|| self.intern_constant(value), |id| self.sym(id))
    }

    fn intern_constant(&self, value: f64) -> Sym<'_> {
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
        if let Some(&id) = self.known.borrow().get(&kind) {
            return self.sym(id);
        }
        let (depends, range) = facts();
        self.sym(self.append(kind, depends, range))
    }

    fn append(&self, kind: Kind, depends: u8, range: Interval) -> Id {
        let mut nodes = self.nodes.borrow_mut();
        let finite = node::is_finite(kind, range, &nodes);
        let id = push(&mut nodes, Node { kind, depends, range, finite }) as Id;
        self.known.borrow_mut().insert(kind, id);
        id
    }

    #[inline]
    fn node(&self, id: Id) -> Node {
        self.nodes.borrow()[id as usize]
    }

    /// The nodes that `roots` reach, operands first. `follow` is asked about the last first.
    fn reach<'g>(
        &'g self,
        roots: &[Sym<'g>],
        follow: &mut dyn FnMut(Sym<'g>) -> Follow,
    ) -> Vec<Sym<'g>> {
        // `follow` may walk too.
        let mut waiting = self.frontier.take();
        roots.iter().for_each(|root| waiting.insert(root.id()));
        let mut found = Vec::with_capacity(32);
        while let Some(id) = waiting.pop_last() {
            found.push(self.sym(id));
            let (ids, count) = match (follow(self.sym(id)), self.node(id).kind) {
                (Follow::Arguments, Kind::Op(op, ids)) => (ids, op.arity()),
                (Follow::Arguments, Kind::Lookup { index, .. }) => ([index; 3], 1),
                (Follow::Operands, Kind::Op(op, ids)) => (ids, op.operands()),
                _ => continue,
            };
            ids[..count].iter().for_each(|&id| waiting.insert(id));
        }
        self.frontier.replace(waiting);
        found.reverse();
        found
    }

    /// The nodes under `roots`, arguments first, going below a node only where `open` says so.
    pub(crate) fn walk<'g>(
        &'g self,
        roots: &[Sym<'g>],
        open: impl Fn(Sym<'g>) -> bool,
    ) -> Vec<Sym<'g>> {
        self.reach(roots, &mut |node| if open(node) { Follow::Arguments } else { Follow::Nothing })
    }
}

/// Where a walk goes on to from a node.
enum Follow {
    Nothing,
    Arguments,
    /// An operation's arguments, and the work that it shares with others.
    Operands,
}

#[inline]
fn common_constant(value: f64) -> Option<Id> {
    COMMON_CONSTANTS.iter().position(|&common| common == value).map(|at| at as Id)
}

/// An empty map with room for all of `nodes`.
pub(crate) fn node_map<'g, T>(nodes: &[Sym<'g>]) -> FxHashMap<Sym<'g>, T> {
    FxHashMap::with_capacity_and_hasher(nodes.len(), Default::default())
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
        let nodes = self.graph().walk(&[self], Sym::has_param);
        let mut done = node_map::<Sym<'g>>(&nodes);
        for node in nodes {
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
        let nodes = self.graph().walk(&[self], Sym::varies);
        let mut done = node_map::<Sym<'g>>(&nodes);
        for node in nodes {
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
