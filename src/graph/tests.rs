//! Seeded property tests: the graph against the same mathematics in plain numbers.

mod expressions;
mod families;
mod operations;
mod plain;

use super::{Role, Sym, Tape, View};

/// Each of `roots` in each row of `columns`, by one tape.
fn run(roots: &[Sym<'_>], params: &[f64], columns: &[&[f64]]) -> Vec<Vec<f64>> {
    let rows = columns[0].len();
    let mut looked_up: Vec<Vec<f64>> = Vec::new();
    let tape = Tape::compile(roots[0].graph(), roots, &[], |node| match node.view() {
        View::Param(index) => Role::Number(index),
        View::Column(index) => Role::Lanes(index),
        View::Lookup { first, index, .. } => {
            let index = index.evaluate(columns, rows);
            looked_up.push(index.iter().map(|&at| params[first + at as usize]).collect());
            Role::Lanes(columns.len() + looked_up.len() - 1)
        }
        _ => Role::Computed,
    });
    let inputs: Vec<_> =
        columns.iter().copied().chain(looked_up.iter().map(Vec::as_slice)).collect();
    let (mut scratch, mut out) = (tape.scratch(), vec![0.0; roots.len() * rows]);
    tape.start(&mut scratch, params);
    tape.fill(&mut scratch, &inputs, rows, &mut out);
    out.chunks(rows).map(<[f64]>::to_vec).collect()
}

/// The derivative with respect to parameter `k`, read directly or through look-ups.
fn derivative(of: Sym<'_>, k: usize) -> Sym<'_> {
    of.graph().sum(of.gradient().into_iter().filter_map(|(leaf, slope)| match leaf.view() {
        View::Lookup { first, index, .. } => {
            Some((index + first as f64 - k as f64).select(of.constant(0.0), slope))
        }
        View::Param(index) if index == k => Some(slope),
        _ => None,
    }))
}

/// Whether `got` is within `tolerance` of a finite `want`, or is the same infinity, or both are NaN.
fn agrees(got: f64, want: f64, tolerance: f64) -> bool {
    if want.is_finite() {
        return (got - want).abs() <= tolerance;
    }
    got == want || (got.is_nan() && want.is_nan())
}
