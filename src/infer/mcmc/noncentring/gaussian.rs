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
        let new = |&reciprocal: &Wire| Column { reciprocal, entries: Vec::new() };
        let mut columns: Vec<Column> = reciprocals.iter().map(new).collect();
        // Vectors run across the columns or down them, whichever way is longer.
        let width = own.len();
        let height = own[0].len() - 1;
        let lines: Vec<Vec<[usize; 2]>> = if width >= height {
            (0..height).map(|k| (0..width).map(|column| [column, k]).collect()).collect()
        } else {
            (0..width).map(|column| (0..height).map(|k| [column, k]).collect()).collect()
        };
        let mut take = |&[column, k]: &[usize; 2]| std::mem::take(&mut own[column][1 + k]);
        let sums: Vec<Vec<Wire>> =
            lines.iter().map(|line| circuit.sums(line.iter().map(&mut take))).collect();
        for (line, sums) in lines.iter().zip(sums) {
            let divided = line
                .iter()
                .zip(sums)
                .map(|(&[column, _], sum)| Sum::product(sum, reciprocals[column]));
            for (&[column, _], entry) in line.iter().zip(circuit.sums(divided)) {
                columns[column].entries.push(entry);
            }
        }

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
