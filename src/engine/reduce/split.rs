//! A density that differs by kind of row, as under censoring, conditions or gaps, becomes one term for
//! each kind. Each then does only its own work, and may reduce further.

use crate::engine::lower::Store;
use crate::engine::term::Term;
use crate::graph::{Op, Sym, View};

/// Each kind costs a pass over the table, and the overhead of a term.
const MOST_KINDS: usize = 16;

/// A density, and a node that is 1 in the rows that have it.
struct Kind<'g> {
    rows: Sym<'g>,
    density: Sym<'g>,
}

pub(super) fn by_kind<'g>(term: Term<'g>, store: &mut Store<'g>) -> Vec<Term<'g>> {
    kinds(term.density).map_or(vec![term], |kinds| terms_of(term, kinds, store))
}

/// The complete rows apart from those in which a parameter stands in for data, as in a gap.
pub(super) fn by_gaps<'g>(term: Term<'g>, store: &mut Store<'g>) -> Vec<Term<'g>> {
    /// Rows below which a second term costs more than the first saves.
    const FEWEST_ROWS: usize = 128;
    if term.rows < FEWEST_ROWS {
        return vec![term];
    }
    // What a node is in a complete row, and a node that is 0 there.
    let filled = |node: Sym<'g>| match node.view() {
        View::Op(Op::Select, [test, gap, data]) if !test.has_param() && !data.has_param() => {
            gap.as_params().map(|_| (data, test))
        }
        _ => None,
    };
    let nodes = term.density.graph().walk(&[term.density], Sym::has_param);
    let tests = nodes.into_iter().filter_map(filled).map(|(_, test)| test.not());
    let Some(complete) = tests.reduce(|all, test| all * test) else { return vec![term] };
    if store.total(complete, term.rows) < term.rows as f64 / 2.0 {
        return vec![term];
    }
    let plain = term.density.substitute(|node| filled(node).map(|(data, _)| data));
    let kinds = vec![
        Kind { rows: complete, density: plain },
        Kind { rows: complete.not(), density: term.density },
    ];
    terms_of(term, kinds, store)
}

fn terms_of<'g>(term: Term<'g>, kinds: Vec<Kind<'g>>, store: &mut Store<'g>) -> Vec<Term<'g>> {
    let mut terms = Vec::new();
    for Kind { rows, density } in kinds {
        let marks = store.values(rows, term.rows);
        let own: Vec<u32> =
            (0..term.rows as u32).filter(|&row| marks[row as usize] != 0.0).collect();
        if own.len() == term.rows {
            terms.push(Term { density, ..term });
        } else if !own.is_empty() {
            let [density, weight] = [density, term.weight].map(|node| store.take(node, &own));
            terms.push(Term { density, weight, rows: own.len(), ..term });
        }
    }
    terms
}

/// The kinds of row, if `density` is a choice by the data or a sum of such choices.
fn kinds(density: Sym<'_>) -> Option<Vec<Kind<'_>>> {
    let is_choice = |node: Sym<'_>| node.inside(Op::Select).is_some_and(|test| !test.has_param());
    let mut waiting = vec![Kind { rows: density.constant(1.0), density }];
    let mut kinds = Vec::new();
    while let Some(Kind { rows, density }) = waiting.pop() {
        match density.view() {
            View::Op(Op::Select, [test, yes, no]) if is_choice(density) => waiting.extend([
                Kind { rows: rows * test.not(), density: no },
                Kind { rows: rows * test.truth(), density: yes },
            ]),
            View::Op(Op::Add, [earlier, last, _])
                if last.args().nth(2).is_some_and(|no| no.is(0.0)) && is_choice(last) =>
            {
                waiting.extend([last, earlier].map(|density| Kind { rows, density }))
            }
            View::Const(0.0) => {}
            _ => kinds.push(Kind { rows, density }),
        }
        if kinds.len() + waiting.len() > MOST_KINDS {
            return None;
        }
    }
    kinds.iter().any(|kind| !kind.rows.is(1.0)).then_some(kinds)
}
