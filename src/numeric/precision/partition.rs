//! A symmetric matrix in two sets of rows: a few *outer* ones, and many *inner* ones to eliminate.
//!
//! With the inner block `H`, the outer block `A` and the coupling `C` between them, eliminating the
//! inner rows leaves the Schur complement `A - C' H^-1 C`.

use std::sync::Arc;

use faer::linalg::matmul::triangular::{BlockStructure, matmul};
use faer::{Accum, Mat, MatRef, Par};

use super::factor::Factor;
use super::matrix::Precision;
use super::pattern::Pattern;

#[derive(Clone, Debug)]
pub(crate) struct Partition {
    /// The indices of each set, rising. Vectors of one set are in this order.
    pub(crate) outer: Vec<usize>,
    pub(crate) inner: Vec<usize>,
    pub(crate) inner_pattern: Arc<Pattern>,
    outer_pattern: Arc<Pattern>,
    /// For each index, its number among the inner ones.
    numbers: Vec<Option<u32>>,
    /// Each slot of the whole matrix in a block, with its slot there.
    inner_slots: Vec<[u32; 2]>,
    outer_slots: Vec<[u32; 2]>,
    /// For each column of `C`, the slot and the row of each entry.
    coupling: Vec<Vec<[u32; 2]>>,
}

impl Partition {
    /// For matrices on the pattern `whole`. `inner` must rise.
    pub(crate) fn new(whole: &Pattern, inner: &[usize]) -> Self {
        let mut numbers = vec![None; whole.len()];
        inner.iter().zip(0..).for_each(|(&at, number)| numbers[at] = Some(number));
        let outer: Vec<usize> = (0..whole.len()).filter(|&at| numbers[at].is_none()).collect();
        let outer_number = |at: u32| outer.partition_point(|&own| own < at as usize);
        let among_inner = |[i, j]: [u32; 2]| Some([numbers[i as usize]?, numbers[j as usize]?]);
        let inner_pattern = Pattern::covering(inner.len(), whole.entries().filter_map(among_inner));
        let outer_pattern = Pattern::dense(outer.len());

        let slot_in = |pattern: &Pattern, i, j| pattern.slot(i, j).expect("it is covered") as u32;
        let mut inner_slots = Vec::with_capacity(inner_pattern.slots());
        let mut outer_slots = Vec::with_capacity(outer_pattern.slots());
        let mut coupling = vec![Vec::new(); outer.len()];
        for ([i, j], slot) in whole.entries().zip(0..) {
            match (numbers[i as usize], numbers[j as usize]) {
                (Some(k), Some(l)) => {
                    inner_slots.push([slot, slot_in(&inner_pattern, k as usize, l as usize)]);
                }
                (Some(row), None) => coupling[outer_number(j)].push([slot, row]),
                (None, Some(row)) => coupling[outer_number(i)].push([slot, row]),
                (None, None) => {
                    outer_slots
                        .push([slot, slot_in(&outer_pattern, outer_number(i), outer_number(j))]);
                }
            }
        }
        Self {
            outer,
            inner: inner.to_vec(),
            inner_pattern: Arc::new(inner_pattern),
            outer_pattern: Arc::new(outer_pattern),
            numbers,
            inner_slots,
            outer_slots,
            coupling,
        }
    }

    /// The number of an index among the inner ones, if it is one.
    pub(crate) fn inner_number(&self, index: usize) -> Option<usize> {
        self.numbers.get(index).copied().flatten().map(|number| number as usize)
    }

    pub(crate) fn inner_part(&self, vector: &[f64]) -> Vec<f64> {
        self.inner.iter().map(|&at| vector[at]).collect()
    }

    pub(crate) fn outer_part(&self, vector: &[f64]) -> Vec<f64> {
        self.outer.iter().map(|&at| vector[at]).collect()
    }

    /// The vector with these two parts.
    pub(crate) fn joined(&self, outer: &[f64], inner: &[f64]) -> Vec<f64> {
        let mut whole = vec![0.0; self.numbers.len()];
        self.outer.iter().zip(outer).for_each(|(&at, &value)| whole[at] = value);
        self.inner.iter().zip(inner).for_each(|(&at, &value)| whole[at] = value);
        whole
    }

    /// `H`.
    pub(crate) fn inner_block(&self, matrix: &Precision) -> Precision {
        block(matrix, &self.inner_pattern, &self.inner_slots)
    }

    /// `A`.
    pub(crate) fn outer_block(&self, matrix: &Precision) -> Precision {
        block(matrix, &self.outer_pattern, &self.outer_slots)
    }

    /// Zeros in the shape of `A`.
    pub(crate) fn outer_zeros(&self) -> Precision {
        Precision::zeros(self.outer_pattern.clone())
    }

    /// `C x`.
    pub(crate) fn couple(&self, matrix: &Precision, x: &[f64]) -> Vec<f64> {
        let mut product = vec![0.0; self.inner.len()];
        for (column, &times) in self.coupling.iter().zip(x).filter(|(_, times)| **times != 0.0) {
            for &[slot, row] in column {
                product[row as usize] += times * matrix.values[slot as usize];
            }
        }
        product
    }

    /// `C' y`.
    pub(crate) fn couple_back(&self, matrix: &Precision, y: &[f64]) -> Vec<f64> {
        let product = |&[slot, row]: &[u32; 2]| matrix.values[slot as usize] * y[row as usize];
        self.coupling.iter().map(|column| column.iter().map(product).sum()).collect()
    }

    /// The Schur complement, given the `factor` of `H`.
    pub(crate) fn complement(&self, matrix: &Precision, factor: &Factor) -> Precision {
        let (rows, columns) = (self.inner.len(), self.outer.len());
        let mut whitened = vec![0.0; rows * columns];
        for (own, column) in whitened.chunks_exact_mut(rows).zip(&self.coupling) {
            column.iter().for_each(|&[slot, row]| own[row as usize] = matrix.values[slot as usize]);
        }
        factor.whiten_gradients(&mut whitened);
        let whitened = MatRef::from_column_major_slice(&whitened, rows, columns);
        let mut explained = Mat::zeros(columns, columns);
        let lower = BlockStructure::TriangularLower;
        let full = BlockStructure::Rectangular;
        let transposed = whitened.transpose();
        matmul(
            &mut explained,
            lower,
            Accum::Replace,
            transposed,
            full,
            whitened,
            full,
            1.0,
            Par::Seq,
        );
        let mut complement = self.outer_block(matrix);
        complement.for_each_mut(|i, j, value| *value -= explained[(i, j)]);
        complement
    }

    /// `matrix` with `extra` added to its outer block.
    pub(crate) fn with_outer(&self, matrix: &Precision, extra: &Precision) -> Precision {
        let index = |number: u32| self.outer[number as usize] as u32;
        let added = extra.pattern.entries().map(|pair| pair.map(index));
        let entries = matrix.pattern.entries().chain(added);
        let mut sum = Precision::zeros(Arc::new(Pattern::covering(matrix.len(), entries.clone())));
        for ([i, j], value) in entries.zip(matrix.values.iter().chain(&extra.values)) {
            sum.values[sum.pattern.slot(i as usize, j as usize).expect("it is covered")] += value;
        }
        sum
    }
}

fn block(matrix: &Precision, pattern: &Arc<Pattern>, slots: &[[u32; 2]]) -> Precision {
    let mut block = Precision::zeros(pattern.clone());
    for &[from, to] in slots {
        block.values[to as usize] = matrix.values[from as usize];
    }
    block
}
