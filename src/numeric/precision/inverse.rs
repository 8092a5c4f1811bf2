//! The entries of an inverse that lie on the pattern of the Cholesky factor, by the recurrence of
//! Takahashi, Fagan and Chin (1973).
//!
//! Take a supernode's columns, with the square `D` on the diagonal and the rows `B` below it, and
//! let `S` be the inverse among those rows, which later supernodes have given. With `U = B D^-1`,
//! the inverse is `-S U` below the supernode and `(D D')^-1 + U' S U` on its diagonal.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::inverse::{inverse, inverse_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Accum, MatMut, MatRef, Par};
use pulp::{Simd, WithSimd};

use super::symbolic::{Supernode, Symbolic};
use crate::numeric::{block, dispatch};

/// Columns up to which a supernode is quicker one column at a time than as matrices.
const NARROW: usize = 16;

/// Rows below it up to which their square stays in the first cache from one column to the next.
const FEW_ROWS: usize = 96;

/// The inverse, laid out as the `factor` is.
pub(super) fn on_factor(symbolic: &Symbolic, factor: &[f64]) -> Vec<f64> {
    dispatch(Recurrence { symbolic, factor })
}

struct Recurrence<'a> {
    symbolic: &'a Symbolic,
    factor: &'a [f64],
}

impl WithSimd for Recurrence<'_> {
    type Output = Vec<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> Vec<f64> {
        let Self { symbolic, factor } = self;
        let mut inverse = vec![0.0; factor.len()];
        let mut known = Known::default();
        for node in symbolic.supernodes.iter().rev() {
            known.gather(symbolic, &inverse, &symbolic.rows[node.below.clone()]);
            let own = &factor[node.block()];
            let out = &mut inverse[node.block()];
            if node.width <= NARROW && (node.width <= 2 || node.below.len() <= FEW_ROWS) {
                by_columns(simd, node, own, &known.square, out);
            } else {
                by_matrices(node, own, &known.square, out);
            }
        }
        inverse
    }
}

/// The inverse among some rows, in the lower half of a column-major square.
#[derive(Default)]
struct Known<'a> {
    rows: &'a [u32],
    square: Vec<f64>,
    /// How far down each row is in the columns of one supernode.
    downs: Vec<usize>,
}

impl<'a> Known<'a> {
    #[inline(always)]
    fn gather(&mut self, symbolic: &Symbolic, inverse: &[f64], rows: &'a [u32]) {
        // Levels of one group often have the same rows below them.
        if std::mem::replace(&mut self.rows, rows) == rows {
            return;
        }
        let n = rows.len();
        self.square.resize(self.square.len().max(n * n), 0.0);
        self.downs.resize(n, 0);
        let mut owner = None;
        for (j, &column) in rows.iter().enumerate() {
            let own = symbolic.owners[column as usize];
            let node = &symbolic.supernodes[own as usize];
            if owner.replace(own) != Some(own) {
                locate(node, &symbolic.rows[node.below.clone()], &rows[j..], &mut self.downs[j..]);
            }
            let values = &inverse[node.offset + (column as usize - node.start) * node.height()..];
            for (entry, &down) in self.square[j * n..][j..n].iter_mut().zip(&self.downs[j..]) {
                *entry = values[down];
            }
        }
    }
}

/// Finds how far down the columns of `node`, which has the rows `below` it, each of `rows` is.
fn locate(node: &Supernode, below: &[u32], rows: &[u32], downs: &mut [usize]) {
    let mut passed = 0;
    for (&row, down) in rows.iter().zip(downs) {
        *down = row as usize - node.start;
        if *down >= node.width {
            if below[passed] != row {
                passed += below[passed..].partition_point(|&own| own < row);
            }
            *down = node.width + passed;
            passed += 1;
        }
    }
}

/// The recurrence with each column as a supernode of its own.
#[inline(always)]
fn by_columns<S: Simd>(simd: S, node: &Supernode, factor: &[f64], square: &[f64], out: &mut [f64]) {
    let width = node.width;
    let height = node.height();
    let rows = node.below.len();
    for k in (0..width).rev() {
        let column = &factor[k * height..][..height];
        let (own, later) = out[k * height..].split_at_mut(height);
        // `own` gathers the product of the inverse so far with the column.
        for j in k + 1..height {
            let known = match j.checked_sub(width) {
                None => &later[(j - k - 1) * height..][j..height],
                Some(row) => &square[row * rows..][row..rows],
            };
            let on_diagonal = column[j];
            let under = &column[j..];
            for (sum, entry) in own[j + 1..].iter_mut().zip(&known[1..]) {
                *sum += entry * on_diagonal;
            }
            own[j] += block::dot(simd, known, under);
        }
        let reciprocal = column[k].recip();
        let quadratic = 1.0 + block::dot(simd, &own[k + 1..], &column[k + 1..]);
        own[k + 1..].iter_mut().for_each(|sum| *sum *= -reciprocal);
        own[k] = quadratic * reciprocal * reciprocal;
    }
}

fn by_matrices(node: &Supernode, factor: &[f64], square: &[f64], out: &mut [f64]) {
    let width = node.width;
    let height = node.height();
    let rows = node.below.len();
    let (d, b) = MatRef::from_column_major_slice(factor, height, width).split_at_row(width);
    let (mut top, mut bottom) =
        MatMut::from_column_major_slice_mut(out, height, width).split_at_row_mut(width);
    let mut space = MemBuffer::new(inverse_scratch::<f64>(width, Par::Seq));
    inverse(top.as_mut(), d, Par::Seq, MemStack::new(&mut space));

    let mut u = b.to_owned();
    solve_upper_triangular_in_place(d.transpose(), u.as_mut().transpose_mut(), Par::Seq);
    let s = MatRef::from_column_major_slice(&square[..rows * rows], rows, rows);
    let halves = [
        (Accum::Replace, s, BlockStructure::TriangularLower),
        (Accum::Add, s.transpose(), BlockStructure::StrictTriangularUpper),
    ];
    for (accumulate, half, shape) in halves {
        let full = BlockStructure::Rectangular;
        triangular::matmul(
            bottom.as_mut(),
            full,
            accumulate,
            half,
            shape,
            &u,
            full,
            -1.0,
            Par::Seq,
        );
    }
    matmul(top, Accum::Add, u.transpose(), bottom.as_ref(), -1.0, Par::Seq);
}
