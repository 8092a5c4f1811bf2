//! How the hyperparameters scale what the data say of the latent parameters.

use rustc_hash::FxHashMap;

use crate::dist::{ArgRole, log_normal};
use crate::engine::lower::{Statement, Store};
use crate::graph::{Op, Sym, View};

/// A node is seen as `factor * (node - origin)`, up to a factor of data.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Scaling<'g> {
    pub(super) factor: Sym<'g>,
    pub(super) origin: f64,
}

/// For each parameter under `roots`, the function of the hyperparameters that multiplies it there,
/// as `tau` does in `z[g] * tau`. If its uses differ, it is the one with the fewest parameters, which
/// in `L z` is on the diagonal of `L`. `roots` have so many `rows`.
pub(super) fn find<'g>(
    roots: &[Sym<'g>],
    rows: usize,
    is_hyper: &[bool],
    store: &mut Store<'g>,
    found: &mut [Option<Scaling<'g>>],
) {
    let Some(first) = roots.first() else { return };
    let plain = Scaling { factor: first.constant(1.0), origin: 0.0 };
    let nodes = first.graph().walk(roots, Sym::has_param);
    let mut has_latent: FxHashMap<Sym<'g>, bool> = FxHashMap::default();
    for &node in &nodes {
        let own = match node.view() {
            _ if !node.has_param() => false,
            View::Op(..) => node.args().any(|arg| has_latent[&arg]),
            _ => node.params().into_iter().any(|at| !is_hyper[at]),
        };
        has_latent.insert(node, own);
    }
    let is_scale = |node: Sym<'g>| node.has_param() && !node.has_column() && !has_latent[&node];
    let agree = |known: &mut Option<Scaling<'g>>, scaling: Scaling<'g>| {
        let count = |own: Scaling<'g>| own.factor.params().len();
        if known.is_none_or(|known| known != scaling && count(scaling) < count(known)) {
            *known = Some(scaling);
        }
    };

    let mut scalings: FxHashMap<Sym<'g>, Option<Scaling<'g>>> =
        roots.iter().map(|&root| (root, Some(plain))).collect();
    for node in nodes.into_iter().rev().filter(|node| has_latent[node]) {
        let Some(scaling) = scalings.get(&node).copied().flatten() else { continue };
        let Scaling { factor, origin } = scaling;
        let about =
            |origin: f64| if factor.has_param() { Scaling { factor, origin } } else { plain };
        let View::Op(op, [a, b, _]) = node.view() else {
            for (at, factor) in by_entry(node, factor, rows, store) {
                agree(&mut found[at], Scaling { factor, origin });
            }
            continue;
        };
        let passed = match (op, a.as_const(), b.as_const()) {
            (Op::Mul, ..) if is_scale(a) || is_scale(b) => {
                let scale = if is_scale(a) { a } else { b };
                Scaling { factor: without_constant(factor * scale), origin: 0.0 }
            }
            (Op::Mul, Some(k), _) => about(origin / k),
            (Op::Add, Some(k), _) | (Op::Add, _, Some(k)) => about(origin - k),
            (Op::Sub, Some(k), _) => about(k - origin),
            (Op::Sub, _, Some(k)) => about(origin + k),
            (Op::Mul | Op::MulNoNan | Op::Select | Op::Add | Op::Sub, ..) => about(0.0),
            // The data pin down what a curved function is taken of.
            _ => plain,
        };
        node.args().for_each(|arg| agree(scalings.entry(arg).or_default(), passed));
    }
}

fn without_constant(product: Sym<'_>) -> Sym<'_> {
    match product.view() {
        View::Op(Op::Mul, [constant, rest, _]) if constant.as_const().is_some() => rest,
        _ => product,
    }
}

/// Each parameter that `leaf` can be, with `factor` as it is in the first row that reads it.
fn by_entry<'g>(
    leaf: Sym<'g>,
    factor: Sym<'g>,
    rows: usize,
    store: &mut Store<'g>,
) -> Vec<(usize, Sym<'g>)> {
    let Some(span) = leaf.as_params() else { return Vec::new() };
    let Some(index) = leaf.args().next().filter(|_| factor.varies()) else {
        return span.map(|at| (at, factor.factors().0)).collect();
    };
    let mut first_rows = vec![None; span.len()];
    for (row, &code) in store.codes(index, rows).iter().enumerate() {
        first_rows[code as usize].get_or_insert(row);
    }
    let in_row = |row: usize| {
        factor.substitute(|node| match node.view() {
            View::Column(at) => Some(node.constant(store.columns[at][row])),
            _ => None,
        })
    };
    span.zip(first_rows).filter_map(|(at, row)| Some((at, in_row(row?)))).collect()
}

/// The sd that all the rows of `outcome` share, up to a factor of data, if they have one.
pub(super) fn shared_sd<'g>(outcome: &Statement<'g, '_>) -> Option<Sym<'g>> {
    let is_log_normal = outcome.family.is(&log_normal::FAMILY);
    let role = if is_log_normal { ArgRole::Shape } else { ArgRole::Scale };
    let mut sds = (0..outcome.args.len()).filter(|&k| outcome.family.arg(k).role == role);
    let (shared, rest) = outcome.args[sds.next()?].factors();
    let is_shared = sds.next().is_none() && shared.has_param() && !rest.has_param();
    is_shared.then_some(shared)
}
