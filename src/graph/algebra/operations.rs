//! The operations on whole arrays, each with its reverse rule.

use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, Par};

use super::matrices::{
    by_rows, cholesky_reverse, cholesky_tangents, column, density, factorise, invert, multiply,
    square, triangle_columns,
};
use super::small;
use crate::graph::operation::{Operation, Tangents, tangents_by_differences};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Algebra {
    Product {
        rows: usize,
        inner: usize,
        columns: usize,
    },
    /// The lower factor of a symmetric matrix of this side.
    Cholesky(usize),
    /// The log density of this many Normal residuals, which their covariance follows.
    Density(usize),
    /// The same, where its lower factor follows.
    DensityByFactor(usize),
    /// From the same, each residual less its mean given all the others, and then each one's sd
    /// given the others. It has no derivatives.
    LeaveOneOut(usize),
}

impl Operation for Algebra {
    fn len(&self) -> usize {
        match *self {
            Self::Product { rows, columns, .. } => rows * columns,
            Self::Cholesky(n) => n * n,
            Self::Density(_) | Self::DensityByFactor(_) => 1,
            Self::LeaveOneOut(n) => 2 * n,
        }
    }

    fn work(&self) -> usize {
        match *self {
            Self::Product { rows, inner, columns } => rows * inner * columns,
            Self::DensityByFactor(n) => n * n,
            Self::Cholesky(n) | Self::Density(n) | Self::LeaveOneOut(n) => n * n * (n / 8 + 4),
        }
    }

    fn is_matrix_times_vector(&self) -> bool {
        matches!(self, Self::Product { columns: 1, .. })
    }

    fn forward(&self, input: &[f64], output: &mut [f64], kept: &mut Vec<f64>) {
        match *self {
            Self::Product { rows, inner: inner @ ..=small::SIDE, columns: 1 } => {
                let (matrix, vector) = input.split_at(rows * inner);
                small::times_vector(matrix, vector, output);
            }
            Self::Cholesky(n @ ..=small::SIDE) => small::cholesky(input, n, output),
            Self::Product { rows, inner, columns } => {
                let (left, right) = input.split_at(rows * inner);
                let product = MatMut::from_row_major_slice_mut(output, rows, columns);
                multiply(product, by_rows(left, rows), by_rows(right, inner));
            }
            Self::Cholesky(n) => {
                kept.resize(3 * n * n, 0.0);
                let mut factor = square(kept, n);
                if !factorise(input, factor.rb_mut(), 0.0) {
                    return output.fill(f64::NAN);
                }
                MatMut::from_row_major_slice_mut(output, n, n).copy_from(factor);
            }
            Self::Density(n) => {
                kept.resize(3 * n * n + n, 0.0);
                let (weights, rest) = kept.split_at_mut(n);
                let mut factor = square(rest, n);
                output[0] = if factorise(&input[n..], factor.rb_mut(), 0.0) {
                    density(&input[..n], factor.rb(), weights)
                } else {
                    f64::NAN
                };
            }
            Self::DensityByFactor(n) => {
                kept.resize(n, 0.0);
                output[0] = density(&input[..n], by_rows(&input[n..], n), kept);
            }
            Self::LeaveOneOut(n) => {
                let factor = by_rows(&input[n..], n);
                let (errors, sds) = output.split_at_mut(n);
                density(&input[..n], factor, errors);
                kept.resize(n * n, 0.0);
                let mut inverse = square(kept, n);
                invert_lower_triangular(inverse.rb_mut(), factor, Par::Seq);
                for k in 0..n {
                    let precision = inverse.rb().col(k).subrows(k, n - k).squared_norm_l2();
                    errors[k] /= precision;
                    sds[k] = precision.sqrt().recip();
                }
            }
        }
    }

    fn reverse(
        &self,
        input: &[f64],
        output: &[f64],
        kept: &mut Vec<f64>,
        adjoint: &[f64],
        to: &mut [f64],
    ) {
        match *self {
            Self::Product { rows, inner: inner @ ..=small::SIDE, columns: 1 } => {
                let (matrix, vector) = input.split_at(rows * inner);
                small::times_vector_reverse(matrix, vector, adjoint, to);
            }
            Self::Product { rows, inner, columns } => {
                let (left, right) = input.split_at(rows * inner);
                let (to_left, to_right) = to.split_at_mut(rows * inner);
                let adjoint = by_rows(adjoint, rows);
                let to_left = MatMut::from_row_major_slice_mut(to_left, rows, inner);
                multiply(to_left, adjoint, by_rows(right, inner).transpose());
                let to_right = MatMut::from_row_major_slice_mut(to_right, inner, columns);
                multiply(to_right, by_rows(left, rows).transpose(), adjoint);
            }
            _ if output[0].is_nan() => to.fill(f64::NAN),
            Self::Cholesky(n @ ..=small::SIDE) => {
                adjoint.clone_into(kept);
                small::cholesky_reverse(output, n, kept, to);
            }
            Self::Cholesky(n) => {
                let (factor, rest) = kept.split_at_mut(n * n);
                cholesky_reverse(square(factor, n).rb(), by_rows(adjoint, n), square(rest, n), to);
            }
            Self::Density(n) => {
                let (weights, rest) = kept.split_at_mut(n);
                let (factor, rest) = rest.split_at_mut(n * n);
                let (half, rest) = rest.split_at_mut(n * n);
                let mut precision = square(rest, n);
                invert(square(factor, n).rb(), square(half, n), precision.rb_mut());
                let (to_residuals, to_covariance) = to.split_at_mut(n);
                to_residuals.iter_mut().zip(&*weights).for_each(|(to, w)| *to = -adjoint[0] * w);
                for (k, column) in triangle_columns(to_covariance, n).enumerate() {
                    let own = weights[k..].iter().zip(&rest[k * n + k..]);
                    for (to, (weight, precision)) in column.iter_mut().zip(own) {
                        *to = adjoint[0] * (weights[k] * weight - precision);
                    }
                    column[0] /= 2.0;
                }
            }
            Self::DensityByFactor(n) => {
                let factor = by_rows(&input[n..], n);
                let mut standard = input[..n].to_vec();
                solve_lower_triangular_in_place(factor, column(&mut standard), Par::Seq);
                let (to_residuals, to_factor) = to.split_at_mut(n);
                for (k, row) in to_factor.chunks_mut(n).enumerate() {
                    let weight = adjoint[0] * kept[k];
                    to_residuals[k] = -weight;
                    row[..=k].iter_mut().zip(&standard).for_each(|(to, z)| *to = weight * z);
                    row[k] -= adjoint[0] / factor[(k, k)];
                }
            }
            Self::LeaveOneOut(_) => to.fill(f64::NAN),
        }
    }

    fn tangents(
        &self,
        input: &[f64],
        output: &[f64],
        adjoint: &[f64],
        direction: &[f64],
        found: &mut Tangents,
    ) {
        (found.of_output, found.of_adjoint) = match *self {
            // Differences would lose all their digits on a matrix that is nearly singular.
            Self::Cholesky(n) => {
                cholesky_tangents(by_rows(output, n), by_rows(adjoint, n), direction)
            }
            Self::Product { rows, inner, columns } => {
                let (left, right) = input.split_at(rows * inner);
                let (of_left, of_right) = direction.split_at(rows * inner);
                let change = by_rows(of_left, rows) * by_rows(right, inner)
                    + by_rows(left, rows) * by_rows(of_right, inner);
                // The reverse rule is linear in the input.
                let mut of_adjoint = vec![0.0; input.len()];
                self.reverse(direction, output, &mut Vec::new(), adjoint, &mut of_adjoint);
                (
                    (0..rows * columns).map(|at| change[(at / columns, at % columns)]).collect(),
                    of_adjoint,
                )
            }
            _ => return tangents_by_differences(self, input, output, adjoint, direction, found),
        };
    }
}
