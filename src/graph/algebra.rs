//! Linear algebra on derived arrays, on faer.
//!
//! Matrices lie row after row. A symmetric one is given by its diagonal and what lies above it, row
//! after row, which is also its lower triangle column after column. The reverse rules are those of
//! Giles (2008) and, for the Cholesky factor, Murray (2016).

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{
    LltRegularization, cholesky_in_place, cholesky_in_place_scratch,
};
use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, MatRef, Par};

use super::operation::{Operation, tangents_by_differences};
use crate::numeric::math::LN_SQRT_2PI;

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

    fn forward(&self, input: &[f64], output: &mut [f64], kept: &mut Vec<f64>) {
        match *self {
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
    ) -> (Vec<f64>, Vec<f64>) {
        match *self {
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
            _ => tangents_by_differences(self, input, output, adjoint, direction),
        }
    }
}

/// Takes the standard Normals in `rest` to the last entries of a centred Normal vector, given its
/// first, which are `known`. Its covariance has this `triangle`, and may be singular.
pub(crate) fn continue_normal(
    triangle: &[f64],
    known: &[f64],
    rest: &mut [f64],
    memory: &mut Vec<f64>,
) {
    /// The share of a variance below which what is left of it is rounding.
    const ROUNDING: f64 = 1e-13;
    let given = known.len();
    let side = given + rest.len();
    memory.resize(side * side, 0.0);
    let mut factor = square(memory, side);
    if !factorise(triangle, factor.rb_mut(), ROUNDING * triangle[0]) {
        return rest.fill(f64::NAN);
    }
    let mut standard = [known, rest].concat();
    let top = factor.rb().submatrix(0, 0, given, given);
    solve_lower_triangular_in_place(top, column(&mut standard[..given]), Par::Seq);
    multiply(column(rest), factor.rb().subrows(given, side - given), column(&mut standard).rb());
}

fn by_rows(values: &[f64], rows: usize) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(values, rows, values.len() / rows)
}

/// A matrix at the start of `memory`, laid column after column as faer works fastest.
fn square(memory: &mut [f64], side: usize) -> MatMut<'_, f64> {
    MatMut::from_column_major_slice_mut(&mut memory[..side * side], side, side)
}

fn column(values: &mut [f64]) -> MatMut<'_, f64> {
    let len = values.len();
    MatMut::from_column_major_slice_mut(values, len, 1)
}

/// Each column of a lower `triangle`, from the diagonal down.
fn triangle_columns(mut triangle: &mut [f64], side: usize) -> impl Iterator<Item = &mut [f64]> {
    (0..side).filter_map(move |k| triangle.split_off_mut(..side - k))
}

fn multiply(product: MatMut<'_, f64>, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    matmul(product, Accum::Replace, left, right, 1.0, Par::Seq);
}

/// Writes the lower factor of the matrix with this `triangle`, and says whether it has one. If
/// `least` is positive, any pivot below it is raised to it.
fn factorise(mut triangle: &[f64], mut factor: MatMut<'_, f64>, least: f64) -> bool {
    let n = factor.nrows();
    for k in 0..n {
        let (own, rest) = triangle.split_at(n - k);
        let to = factor.rb_mut().col_mut(k).try_as_col_major_mut().expect("it lies by columns");
        to.as_slice_mut()[k..].copy_from_slice(own);
        triangle = rest;
    }
    let mut memory =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(n, Par::Seq, Default::default()));
    let stack = MemStack::new(&mut memory);
    let raise = LltRegularization {
        dynamic_regularization_delta: least,
        dynamic_regularization_epsilon: least,
    };
    let done = cholesky_in_place(factor.rb_mut(), raise, Par::Seq, stack, Default::default());
    for k in 1..n {
        factor.rb_mut().col_mut(k).subrows_mut(0, k).fill(0.0);
    }
    done.is_ok()
}

/// The log density of `residuals`. It leaves the precision times them in `weights`.
fn density(residuals: &[f64], factor: MatRef<'_, f64>, weights: &mut [f64]) -> f64 {
    weights.copy_from_slice(residuals);
    solve_lower_triangular_in_place(factor, column(weights), Par::Seq);
    let term = |(k, z): (usize, &f64)| -0.5 * z * z - factor[(k, k)].ln() - LN_SQRT_2PI;
    let total = weights.iter().enumerate().map(term).sum();
    solve_upper_triangular_in_place(factor.transpose(), column(weights), Par::Seq);
    total
}

/// Writes the lower triangle of the `inverse` of the matrix with this `factor`.
fn invert(factor: MatRef<'_, f64>, mut half: MatMut<'_, f64>, inverse: MatMut<'_, f64>) {
    use BlockStructure::{TriangularLower, TriangularUpper};
    invert_lower_triangular(half.rb_mut(), factor, Par::Seq);
    triangular::matmul(
        inverse,
        TriangularLower,
        Accum::Replace,
        half.rb().transpose(),
        TriangularUpper,
        half.rb(),
        TriangularLower,
        1.0,
        Par::Seq,
    );
}

/// With `P` the symmetric matrix whose lower triangle is that of `L' adjoint`, the adjoint of the
/// matrix is `L^-T P L^-1 / 2`. An entry off the diagonal stands for two.
fn cholesky_reverse(
    factor: MatRef<'_, f64>,
    adjoint: MatRef<'_, f64>,
    mut work: MatMut<'_, f64>,
    to: &mut [f64],
) {
    use BlockStructure::{TriangularLower, TriangularUpper};
    triangular::matmul(
        work.rb_mut(),
        TriangularLower,
        Accum::Replace,
        factor.transpose(),
        TriangularUpper,
        adjoint,
        TriangularLower,
        1.0,
        Par::Seq,
    );
    pull_back(factor, work, to);
}

/// Writes the triangle of `L^-T P L^-1 / 2`, given the lower triangle of the symmetric `P`.
fn pull_back(factor: MatRef<'_, f64>, mut work: MatMut<'_, f64>, to: &mut [f64]) {
    let n = factor.nrows();
    for (row, column) in (0..n).flat_map(|column| (0..column).map(move |row| (row, column))) {
        work[(row, column)] = work[(column, row)];
    }
    solve_upper_triangular_in_place(factor.transpose(), work.rb_mut(), Par::Seq);
    solve_upper_triangular_in_place(factor.transpose(), work.rb_mut().transpose_mut(), Par::Seq);
    for (k, column) in triangle_columns(to, n).enumerate() {
        column.iter_mut().zip(k..).for_each(|(to, row)| *to = work[(row, k)]);
        column[0] /= 2.0;
    }
}

/// As the matrix moves by `dS`, its factor moves by `L M`, where `M` is the lower triangle of
/// `L^-1 dS L^-T` with its diagonal halved. In the reverse rule, `P` gives way to `dP - M'P - PM`.
fn cholesky_tangents(
    factor: MatRef<'_, f64>,
    adjoint: MatRef<'_, f64>,
    direction: &[f64],
) -> (Vec<f64>, Vec<f64>) {
    let n = factor.nrows();
    let symmetric = |lower: Mat<f64>| Mat::from_fn(n, n, |i, j| lower[(i.max(j), i.min(j))]);
    let place = |i: usize, j: usize| j * (2 * n - j + 1) / 2 + (i - j);
    let mut moved = Mat::from_fn(n, n, |i, j| direction[place(i.max(j), i.min(j))]);
    solve_lower_triangular_in_place(factor, moved.rb_mut(), Par::Seq);
    solve_lower_triangular_in_place(factor, moved.rb_mut().transpose_mut(), Par::Seq);
    let share = |i: usize, j: usize| if i == j { 0.5 } else { f64::from(i > j) };
    let m = Mat::from_fn(n, n, |i, j| share(i, j) * moved[(i, j)]);
    let change = factor * &m;

    let pm = symmetric(factor.transpose() * adjoint) * &m;
    let mut work = symmetric(change.transpose() * adjoint) - &pm - pm.transpose();
    let mut of_adjoint = vec![0.0; direction.len()];
    pull_back(factor, work.rb_mut(), &mut of_adjoint);
    ((0..n * n).map(|at| change[(at / n, at % n)]).collect(), of_adjoint)
}
