//! Reads nodes as linear forms in some of their leaves.

use rustc_hash::FxHashMap;

use super::step::moved_by;
use crate::graph::{Op, Sym, View};

/// Each of `roots` as a coefficient for each of the `states` and then a constant, if it is linear.
pub(super) fn coefficients<'g>(roots: &[Sym<'g>], states: &[Sym<'g>]) -> Option<Vec<Vec<Sym<'g>>>> {
    let zero = roots[0].constant(0.0);
    let only = |k: usize, value: Sym<'g>| {
        let mut form = vec![zero; states.len() + 1];
        form[k] = value;
        form
    };
    let mut forms: FxHashMap<Sym<'g>, Vec<Sym<'g>>> =
        states.iter().enumerate().map(|(k, &state)| (state, only(k, zero + 1.0))).collect();
    let form_of = |node: Sym<'g>, forms: &FxHashMap<Sym<'g>, Vec<Sym<'g>>>| {
        forms.get(&node).cloned().unwrap_or_else(|| only(states.len(), node))
    };
    for node in moved_by(roots, states) {
        let View::Op(op, [a, b, c]) = node.view() else { continue };
        let pairs = |x, y| form_of(x, &forms).into_iter().zip(form_of(y, &forms));
        let is_fixed = |node| !forms.contains_key(&node);
        let form = match op {
            Op::Add => pairs(a, b).map(|(x, y)| x + y).collect(),
            Op::Sub => pairs(a, b).map(|(x, y)| x - y).collect(),
            Op::Mul if is_fixed(a) => forms[&b].iter().map(|&x| scaled(x, a)).collect(),
            Op::Mul if is_fixed(b) => forms[&a].iter().map(|&x| scaled(x, b)).collect(),
            Op::Div if is_fixed(b) => forms[&a].iter().map(|&x| scaled(x, 1.0 / b)).collect(),
            Op::Select if is_fixed(a) => pairs(b, c).map(|(x, y)| a.select(x, y)).collect(),
            _ => return None,
        };
        forms.insert(node, form);
    }
    Some(roots.iter().map(|&root| form_of(root, &forms)).collect())
}

fn scaled<'g>(coefficient: Sym<'g>, factor: Sym<'g>) -> Sym<'g> {
    if coefficient.is(0.0) { coefficient } else { coefficient * factor }
}
