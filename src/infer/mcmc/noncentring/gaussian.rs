//! A draw from a Gaussian whose precision and slope are sums on a circuit.
//!
//! The slope `g` is kept as one more row of the precision, so that factorising leaves `L^-1 g` there.

use std::ops::Range;

use crate::numeric::{CircuitBuilder, Elimination, Sum, Wire};

pub(super) struct Gaussian<'a> {
    elimination: &'a Elimination,
    /// Each has its diagonal, its rows below that, and its slope.
    columns: Vec<Vec<Sum>>,
}

/// A column of `L`.
struct Column {
    /// One over its diagonal.
    reciprocal: Wire,
    /// Its rows below that, and its entry of `L^-1 g`.
    entries: Vec<Wire>,
}

impl<'a> Gaussian<'a> {
    pub(super) fn new(elimination: &'a Elimination) -> Self {
        let columns = elimination.below.iter().map(|rows| vec![Sum::default(); rows.len() + 2]);
        Self { elimination, columns: columns.collect() }
    }

    /// The entry for two indices, which the elimination must have.
    pub(super) fn precision(&mut self, i: usize, j: usize) -> &mut Sum {
        let [p, q] = [i, j].map(|index| self.elimination.positions[index]);
        self.entry(p.max(q), p.min(q))
    }

    pub(super) fn slope(&mut self, index: usize) -> &mut Sum {
        self.entry(usize::MAX, self.elimination.positions[index])
    }

    fn entry(&mut self, row: usize, column: usize) -> &mut Sum {
        let above = self.elimination.below[column].partition_point(|&own| own < row);
        &mut self.columns[column][if row == column { 0 } else { 1 + above }]
    }

    /// `L'^-1 (L^-1 g + z)` by position, with `z` shifted so that this is 0 where `noise` is and the
    /// circuit was built. `z` is the `noise`, or if that `is_scaled`, the `L'` of there times it.
    pub(super) fn draw(
        mut self,
        circuit: &mut CircuitBuilder,
        noise: &[Wire],
        is_scaled: bool,
    ) -> Vec<Wire> {
        let Elimination { below, batches, .. } = self.elimination;
        let factor: Vec<Column> =
            batches.iter().flat_map(|batch| self.eliminate(circuit, batch.clone())).collect();
        let mut draw = vec![Wire::ONE; factor.len()];
        for batch in batches.iter().rev() {
            let rest = |at: usize| {
                let Column { reciprocal, entries } = &factor[at];
                let centre = entries[below[at].len()];
                let mut sum = Sum::product(centre, Wire::ONE);
                sum.add_constant(-circuit.value(centre));
                let pivot = if is_scaled { circuit.value(*reciprocal).recip() } else { 1.0 };
                sum.add(noise[at].times(pivot), Wire::ONE);
                for (&row, &entry) in below[at].iter().zip(entries) {
                    sum.add(entry.times(-1.0), draw[row]);
                    if is_scaled {
                        sum.add(noise[row].times(circuit.value(entry)), Wire::ONE);
                    }
                }
                sum
            };
            let rests: Vec<Sum> = batch.clone().map(rest).collect();
            let rests = circuit.sums(rests).into_iter().zip(&factor[batch.clone()]);
            let divided = rests.map(|(rest, column)| Sum::product(rest, column.reciprocal));
            draw[batch.clone()].copy_from_slice(&circuit.sums(divided));
        }
        draw
    }

    /// The columns of `L` for a `batch`, whose outer products it takes from the later columns.
    fn eliminate(&mut self, circuit: &mut CircuitBuilder, batch: Range<usize>) -> Vec<Column> {
        let own = &mut self.columns[batch.clone()];
        let reciprocals =
            circuit.inverse_roots(own.iter_mut().map(|sums| std::mem::take(&mut sums[0])));
        // Neighbours on the circuit run along whichever way is longer.
        let height = own[0].len() - 1;
        let mut places: Vec<[usize; 2]> =
            (0..own.len()).flat_map(|column| (0..height).map(move |k| [column, k])).collect();
        if own.len() >= height {
            places.sort_by_key(|&[_, k]| k);
        }
        let sums =
            circuit.sums(places.iter().map(|&[column, k]| std::mem::take(&mut own[column][1 + k])));
        let divided = places
            .iter()
            .zip(sums)
            .map(|(&[column, _], sum)| Sum::product(sum, reciprocals[column]));
        let entries = circuit.sums(divided);
        let new = |&reciprocal: &Wire| Column { reciprocal, entries: Vec::new() };
        let mut columns: Vec<Column> = reciprocals.iter().map(new).collect();
        places
            .iter()
            .zip(entries)
            .for_each(|(&[column, _], entry)| columns[column].entries.push(entry));

        for (rows, column) in self.elimination.below[batch].iter().zip(&columns) {
            for (k, &later) in rows.iter().enumerate() {
                let negated = column.entries[k].times(-1.0);
                for (&row, &entry) in
                    rows[k..].iter().chain(&[usize::MAX]).zip(&column.entries[k..])
                {
                    self.entry(row, later).add(negated, entry);
                }
            }
        }
        columns
    }
}
