//! Exact ways to make a term's table smaller, each tried only where a cheap estimate says it pays.

mod classes;
mod hoist;
mod merge;
mod split;
mod sufficient;
mod summary;

pub(super) use classes::Classes;
use rand::RngExt;

use crate::engine::lower::Store;
use crate::engine::term::{Term, TermKind};
use crate::graph::{Sym, View};
use crate::random;

/// Rows and operations up to which writing out every row beats the overhead of a block.
const UNROLLED_ROWS: usize = 8;
const UNROLLED_STEPS: usize = 64;

/// Terms with the same sum as `term`.
pub(super) fn reduce<'g>(term: Term<'g>, store: &mut Store<'g>) -> Vec<Term<'g>> {
    let is_likelihood = term.kind == TermKind::Likelihood;
    let kinds = if is_likelihood { split::by_kind(term, store) } else { vec![term] };
    let parts: Vec<_> = kinds.into_iter().flat_map(|kind| split::by_gaps(kind, store)).collect();
    parts.into_iter().map(|term| shrink(term, store)).collect()
}

/// The `reduced` terms of `whole`, with their long sums hoisted. Rows that then look up the
/// same entries may reduce further.
pub(super) fn hoisted<'g>(
    whole: Term<'g>,
    reduced: &[Term<'g>],
    store: &mut Store<'g>,
) -> Vec<Term<'g>> {
    let after: Vec<Term<'g>> = reduced.iter().map(|&term| hoist::hoist(term, store)).collect();
    if after.iter().zip(reduced).all(|(new, old)| new.density == old.density) {
        return after;
    }
    let before = reduce(hoist::hoist(whole, store), store);
    let rows = |terms: &[Term<'g>]| terms.iter().map(|term| term.rows).sum::<usize>();
    if rows(&before) < rows(&after) { before } else { after }
}

fn shrink<'g>(mut term: Term<'g>, store: &mut Store<'g>) -> Term<'g> {
    if !term.density.varies() {
        return term;
    }
    if term.kind == TermKind::Likelihood {
        let smaller = sufficient::statistics(term, store).or_else(|| merge::merge(term, store));
        term = smaller.unwrap_or(term);
    }
    unroll(term, store).unwrap_or(term)
}

/// A handful of rows as one expression of the parameters.
fn unroll<'g>(term: Term<'g>, store: &Store<'g>) -> Option<Term<'g>> {
    let each = term.density * term.weight;
    let graph = term.density.graph();
    let steps = || {
        graph
            .walk(&[each], Sym::varies)
            .iter()
            .filter(|node| node.varies() && node.has_param())
            .count()
    };
    if term.rows > UNROLLED_ROWS || term.rows * steps() > UNROLLED_STEPS {
        return None;
    }
    let at = |row: usize| {
        each.substitute(|leaf| match leaf.view() {
            View::Column(index) => Some(graph.constant(store.columns[index][row])),
            _ => None,
        })
    };
    Some(Term {
        density: graph.sum((0..term.rows).map(at)),
        weight: graph.constant(1.0),
        rows: 1,
        reduced: true,
        ..term
    })
}

/// About the same term from `kept` of its rows: one at random from each stretch of the table.
/// This alone is not exact, and serves only to find starts.
pub(super) fn subsample<'g>(term: Term<'g>, kept: usize, store: &mut Store<'g>) -> Term<'g> {
    let mut rng = random::stream(0, "subsample", 0);
    let rows: Vec<u32> = (0..kept)
        .map(|k| rng.random_range(k * term.rows / kept..(k + 1) * term.rows / kept) as u32)
        .collect();
    let weight = store.take(term.weight, &rows) * (term.rows as f64 / kept as f64);
    Term { density: store.take(term.density, &rows), weight, rows: kept, ..term }
}
