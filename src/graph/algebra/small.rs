//! Textbook loops, for sizes at which calling faer costs more than the arithmetic.

use crate::numeric::dot;

/// The greatest side of a matrix that is small.
pub(super) const SIDE: usize = 24;

/// The place in a triangle of the entry at `row` and `column`, on or below the diagonal.
pub(crate) fn place(side: usize, row: usize, column: usize) -> usize {
    column * (2 * side - column + 1) / 2 + (row - column)
}

pub(super) fn times_vector(matrix: &[f64], vector: &[f64], product: &mut [f64]) {
    let rows = matrix.chunks_exact(vector.len());
    product.iter_mut().zip(rows).for_each(|(entry, row)| *entry = dot(row, vector));
}

/// `to` is as long as the matrix and the vector end to end, and comes as zeros.
pub(super) fn times_vector_reverse(
    matrix: &[f64],
    vector: &[f64],
    adjoint: &[f64],
    to: &mut [f64],
) {
    let (to_matrix, to_vector) = to.split_at_mut(matrix.len());
    let rows = matrix.chunks_exact(vector.len()).zip(to_matrix.chunks_exact_mut(vector.len()));
    for ((row, to_row), &weight) in rows.zip(adjoint) {
        to_row.iter_mut().zip(vector).for_each(|(to, x)| *to = weight * x);
        to_vector.iter_mut().zip(row).for_each(|(to, x)| *to += weight * x);
    }
}

/// Writes the lower `factor`, or NaN if there is none.
pub(super) fn cholesky(triangle: &[f64], side: usize, factor: &mut [f64]) {
    factor.fill(0.0);
    for column in 0..side {
        let (above, below) = factor.split_at_mut((column + 1) * side);
        let own = &mut above[column * side..];
        let given = &triangle[place(side, column, column)..];
        let rest = given[0] - dot(&own[..column], &own[..column]);
        if rest.is_nan() || rest <= 0.0 {
            return factor.fill(f64::NAN);
        }
        own[column] = rest.sqrt();
        let inverse = own[column].recip();
        for (row, entry) in below.chunks_exact_mut(side).zip(&given[1..]) {
            row[column] = (entry - dot(&row[..column], &own[..column])) * inverse;
        }
    }
}

/// Runs [`cholesky`] backwards, using up the `adjoint` of the factor.
pub(super) fn cholesky_reverse(factor: &[f64], side: usize, adjoint: &mut [f64], to: &mut [f64]) {
    for column in (0..side).rev() {
        let own = &factor[column * side..][..=column];
        let inverse = own[column].recip();
        let (above, below) = adjoint.split_at_mut((column + 1) * side);
        let of_own = &mut above[column * side..][..=column];
        let to = &mut to[place(side, column, column)..];
        let rows =
            factor[(column + 1) * side..].chunks_exact(side).zip(below.chunks_exact_mut(side));
        for ((row, of_row), to) in rows.zip(&mut to[1..]) {
            *to = of_row[column] * inverse;
            of_own.iter_mut().zip(row).for_each(|(sum, x)| *sum -= *to * x);
            of_row.iter_mut().zip(&own[..column]).for_each(|(sum, x)| *sum -= *to * x);
        }
        let twice = of_own[column] * inverse;
        to[0] = twice / 2.0;
        of_own.iter_mut().zip(own).for_each(|(sum, x)| *sum -= twice * x);
    }
}
