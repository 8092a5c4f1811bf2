//! Identical rows become one row with a weight.

use rand::RngExt;

use super::{Classes, Store, Term};
use crate::random;

/// Fewer rows than this cost less to sort into classes than to sample first.
const SAMPLED_FROM: usize = 2048;

/// Repeats in the sample that make a merge worth trying: more than chance gives.
const TELLING_REPEATS: usize = 18;

pub(super) fn merge<'g>(term: Term<'g>, store: &mut Store<'g>) -> Option<Term<'g>> {
    let columns = Store::read_by(term.density);
    let rows = term.rows;
    let most = term.rows * 2 / 3;
    // By the birthday bound, 4 sqrt(rows) rows picked at random hold 8 repeats if all the rows
    // differ, and at least 24 if a third of them are distinct.
    if rows > SAMPLED_FROM {
        let mut rng = random::stream(0, "merge", 0);
        let picked: Vec<usize> = (0..4 * rows.isqrt()).map(|_| rng.random_range(0..rows)).collect();
        columns.iter().try_fold(Classes::new(picked.len()), |classes, &(_, at)| {
            classes.split(
                |k| store.columns[at][picked[k]].to_bits(),
                None,
                picked.len() - TELLING_REPEATS,
            )
        })?;
    }
    let classes = columns.iter().try_fold(Classes::new(rows), |classes, &(column, at)| {
        let values = &store.columns[at];
        let range = column.range();
        let span = range.hi - range.lo;
        if store.is_integer(column) && span < rows as f64 {
            classes.split(|row| (values[row] - range.lo) as u64, Some(span as usize + 1), most)
        } else {
            classes.split(|row| values[row].to_bits(), None, most)
        }
    })?;
    let weight = store.add_values(classes.sizes().into_iter().map(|size| size as f64).collect());
    Some(Term {
        density: store.take(term.density, &classes.firsts),
        weight,
        rows: classes.firsts.len(),
        ..term
    })
}
