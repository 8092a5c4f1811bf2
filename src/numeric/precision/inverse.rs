//! The entries of an inverse that lie on the pattern of the Cholesky factor, by the recurrence of
//! Takahashi, Fagan and Chin (1973).
//!
//! Take a supernode's columns, with the square `D` on the diagonal and the rows `B` below it, and
//! let `S` be the inverse among those rows, which later supernodes have given. With `U = B D^-1`,
//! the inverse is `-S U` below the supernode and `(D D')^-1 + U' S U` on its diagonal.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::inverse::{inverse, inverse_scratch};
use faer::linalg::matmul::matmul;
use faer::linalg::triangular_solve::solve_upper_triangular_in_place;
use faer::{Accum, MatMut, MatRef, Par};

use super::symbolic::{Supernode, Symbolic};

/// Columns up to which a supernode is quicker one column at a time than as matrices.
const NARROW: usize = 16;

/// The inverse, laid out as the `factor` is.
pub(super) fn on_factor(symbolic: &Symbolic, factor: &[f64]) -> Vec<f64> {
    let mut inverse = vec![0.0; factor.len()];
    // The inverse among the rows `gathered`, as a full square. Levels of one group often have the
    // same rows below them, and then share it.
    let mut square = Vec::new();
    let mut gathered: &[u32] = &[];
    for node in symbolic.supernodes.iter().rev() {
        let rows = &symbolic.rows[node.below.clone()];
        if rows != gathered {
            gather(symbolic, &inverse, rows, &mut square);
            gathered = rows;
        }
        let (own, out) = (&factor[node.block()], &mut inverse[node.block()]);
        if node.width <= NARROW {
            by_columns(node, own, &square, out);
        } else {
            by_matrices(node, own, &square, out);
        }
    }
    inverse
}

fn gather(symbolic: &Symbolic, inverse: &[f64], rows: &[u32], square: &mut Vec<f64>) {
    let n = rows.len();
    square.resize(n * n, 0.0);
    for (j, &column) in rows.iter().enumerate() {
        let node = &symbolic.supernodes[symbolic.owners[column as usize] as usize];
        let values = &inverse[node.offset + (column as usize - node.start) * node.height()..];
        let below = &symbolic.rows[node.below.clone()];
        let mut passed = 0;
        for (i, &row) in rows.iter().enumerate().skip(j) {
            let mut down = row as usize - node.start;
            if down >= node.width {
                if below[passed] != row {
                    passed += below[passed..].partition_point(|&own| own < row);
                }
                down = node.width + passed;
                passed += 1;
            }
            square[j * n + i] = values[down];
            square[i * n + j] = values[down];
        }
    }
}

/// The recurrence with each column as a supernode of its own.
fn by_columns(node: &Supernode, factor: &[f64], square: &[f64], out: &mut [f64]) {
    let (width, height) = (node.width, node.height());
    for k in (0..width).rev() {
        let column = &factor[k * height..][..height];
        let (own, later) = out[k * height..].split_at_mut(height);
        // `own` gathers the product of the inverse so far with the column.
        for (known, &entry) in square.chunks_exact((height - width).max(1)).zip(&column[width..]) {
            own[width..].iter_mut().zip(known).for_each(|(sum, known)| *sum += entry * known);
        }
        for (j, known) in (k + 1..width).zip(later.chunks_exact(height)) {
            own[j] += known[j] * column[j];
            for i in j + 1..height {
                own[i] += known[i] * column[j];
                own[j] += known[i] * column[i];
            }
        }
        let reciprocal = column[k].recip();
        let mut quadratic = 1.0;
        for (sum, entry) in own[k + 1..].iter_mut().zip(&column[k + 1..]) {
            quadratic += *sum * entry;
            *sum *= -reciprocal;
        }
        own[k] = quadratic * reciprocal * reciprocal;
    }
}

fn by_matrices(node: &Supernode, factor: &[f64], square: &[f64], out: &mut [f64]) {
    let (width, height, rows) = (node.width, node.height(), node.below.len());
    let (d, b) = MatRef::from_column_major_slice(factor, height, width).split_at_row(width);
    let (mut top, mut bottom) =
        MatMut::from_column_major_slice_mut(out, height, width).split_at_row_mut(width);
    let mut space = MemBuffer::new(inverse_scratch::<f64>(width, Par::Seq));
    inverse(top.as_mut(), d, Par::Seq, MemStack::new(&mut space));

    let mut u = b.to_owned();
    solve_upper_triangular_in_place(d.transpose(), u.as_mut().transpose_mut(), Par::Seq);
    let s = MatRef::from_column_major_slice(&square[..rows * rows], rows, rows);
    matmul(bottom.as_mut(), Accum::Replace, s, &u, -1.0, Par::Seq);
    matmul(top, Accum::Add, u.transpose(), bottom.as_ref(), -1.0, Par::Seq);
}
