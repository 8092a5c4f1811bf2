//! A density that differs by kind of row, as under censoring or conditions, becomes one term for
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
    let Some(kinds) = kinds(term.density) else { return vec![term] };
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
