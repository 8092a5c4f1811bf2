//! Identical rows become one row with a weight.

use rand::RngExt;

use super::{Classes, Store, Term};
use crate::random;

pub(super) fn merge<'g>(term: Term<'g>, store: &mut Store<'g>) -> Option<Term<'g>> {
    let columns = Store::read_by(term.density);
    let (rows, most) = (term.rows, term.rows * 2 / 3);
    // By the birthday bound, 4 sqrt(rows) rows picked at random hold 8 repeats if all the rows
    // differ, and at least 24 if a third of them are distinct.
    if rows > 2048 {
        let mut rng = random::stream(0, "merge", 0);
        let picked: Vec<usize> = (0..4 * rows.isqrt()).map(|_| rng.random_range(0..rows)).collect();
        columns.iter().try_fold(Classes::new(picked.len()), |classes, &(_, at)| {
            classes.split(|k| store.columns[at][picked[k]].to_bits(), None, picked.len() - 18)
        })?;
    }
    let classes = columns.iter().try_fold(Classes::new(rows), |classes, &(column, at)| {
        let (values, range) = (&store.columns[at], column.range());
        match store.is_integer(column) && range.hi - range.lo < rows as f64 {
            true => classes.split(
                |row| (values[row] - range.lo) as u64,
                Some((range.hi - range.lo) as usize + 1),
                most,
            ),
            false => classes.split(|row| values[row].to_bits(), None, most),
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
