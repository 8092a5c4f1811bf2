//! One step of a series, as a small function of its states and of what can be worked out first.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::graph::{Interval, Sym, View, push};

/// Where the inputs that stand for a step's variables start, apart from any that others number.
const FIRST_VARIABLE: usize = 1 << 28;

/// The nodes under `roots` that depend on any of the `states`.
pub(super) fn moved_by<'g>(roots: &[Sym<'g>], states: &[Sym<'g>]) -> Vec<Sym<'g>> {
    let mut moved: FxHashSet<Sym<'g>> = states.iter().copied().collect();
    let mut nodes = roots[0].graph().walk(roots, Sym::varies);
    nodes.retain(|&node| {
        let is_moved = moved.contains(&node) || node.args().any(|arg| moved.contains(&arg));
        moved.extend(is_moved.then_some(node));
        is_moved
    });
    nodes
}

/// The variables are the states, then the nodes `outside`, and then any that the caller adds.
pub(super) struct Step<'g> {
    /// The results, in terms of the variables.
    pub(super) results: Vec<Sym<'g>>,
    /// The greatest parts of the results that no state moves, other than constants.
    pub(super) outside: Vec<Sym<'g>>,
}

impl<'g> Step<'g> {
    pub(super) fn new(roots: &[Sym<'g>], states: &[Sym<'g>]) -> Self {
        let variable = |k: usize| variable(roots[0], k);
        let mut done: FxHashMap<Sym<'g>, Sym<'g>> =
            states.iter().enumerate().map(|(k, &state)| (state, variable(k))).collect();
        let mut outside = Vec::new();
        let mut inside = |node: Sym<'g>, done: &mut FxHashMap<Sym<'g>, Sym<'g>>| {
            *done.entry(node).or_insert_with(|| match node.as_const() {
                Some(_) => node,
                None => variable(states.len() + push(&mut outside, node)),
            })
        };
        for node in moved_by(roots, states) {
            if !done.contains_key(&node) {
                let new = node.rebuilt(|arg| inside(arg, &mut done));
                done.insert(node, new);
            }
        }
        let results = roots.iter().map(|&root| inside(root, &mut done)).collect();
        Self { results, outside }
    }
}

/// Variable `k`, in the graph of `any` node.
pub(super) fn variable(any: Sym<'_>, k: usize) -> Sym<'_> {
    any.graph().input(FIRST_VARIABLE + k, Interval::ALL)
}

/// Which variable `node` is.
pub(super) fn position(node: Sym<'_>) -> Option<usize> {
    match node.view() {
        View::Input(at) => Some(at - FIRST_VARIABLE),
        _ => None,
    }
}
