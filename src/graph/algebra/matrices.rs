//! Factors, solves and their derivatives, on faer.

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

use super::small::place;
use crate::numeric::math::LN_SQRT_2PI;

pub(super) fn by_rows(values: &[f64], rows: usize) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(values, rows, values.len() / rows)
}

/// A matrix at the start of `memory`, laid column after column as faer works fastest.
pub(super) fn square(memory: &mut [f64], side: usize) -> MatMut<'_, f64> {
    MatMut::from_column_major_slice_mut(&mut memory[..side * side], side, side)
}

pub(super) fn column(values: &mut [f64]) -> MatMut<'_, f64> {
    let len = values.len();
    MatMut::from_column_major_slice_mut(values, len, 1)
}

/// Each column of a lower `triangle`, from the diagonal down.
pub(super) fn triangle_columns(
    mut triangle: &mut [f64],
    side: usize,
) -> impl Iterator<Item = &mut [f64]> {
    (0..side).filter_map(move |k| triangle.split_off_mut(..side - k))
}

pub(super) fn multiply(product: MatMut<'_, f64>, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    matmul(product, Accum::Replace, left, right, 1.0, Par::Seq);
}

/// Writes the lower factor of the matrix with this `triangle` and `jitter` added to its diagonal,
/// and says whether it has one.
pub(super) fn factorise(mut triangle: &[f64], mut factor: MatMut<'_, f64>, jitter: f64) -> bool {
    let n = factor.nrows();
    for k in 0..n {
        let (own, rest) = triangle.split_at(n - k);
        let to = factor.rb_mut().col_mut(k).try_as_col_major_mut().expect("it lies by columns");
        to.as_slice_mut()[k..].copy_from_slice(own);
        factor[(k, k)] += jitter;
        triangle = rest;
    }
    let mut memory =
        MemBuffer::new(cholesky_in_place_scratch::<f64>(n, Par::Seq, Default::default()));
    let stack = MemStack::new(&mut memory);
    let unchanged = LltRegularization::default();
    let done = cholesky_in_place(factor.rb_mut(), unchanged, Par::Seq, stack, Default::default());
    for k in 1..n {
        factor.rb_mut().col_mut(k).subrows_mut(0, k).fill(0.0);
    }
    done.is_ok()
}

/// The log density of `residuals`. It leaves the precision times them in `weights`.
pub(super) fn density(residuals: &[f64], factor: MatRef<'_, f64>, weights: &mut [f64]) -> f64 {
    weights.copy_from_slice(residuals);
    solve_lower_triangular_in_place(factor, column(weights), Par::Seq);
    let term = |(k, z): (usize, &f64)| -0.5 * z * z - factor[(k, k)].ln() - LN_SQRT_2PI;
    let total = weights.iter().enumerate().map(term).sum();
    solve_upper_triangular_in_place(factor.transpose(), column(weights), Par::Seq);
    total
}

/// Writes the lower triangle of the `inverse` of the matrix with this `factor`.
pub(super) fn invert(factor: MatRef<'_, f64>, mut half: MatMut<'_, f64>, inverse: MatMut<'_, f64>) {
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
pub(super) fn cholesky_reverse(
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
pub(super) fn cholesky_tangents(
    factor: MatRef<'_, f64>,
    adjoint: MatRef<'_, f64>,
    direction: &[f64],
) -> (Vec<f64>, Vec<f64>) {
    let n = factor.nrows();
    let symmetric = |lower: Mat<f64>| Mat::from_fn(n, n, |i, j| lower[(i.max(j), i.min(j))]);
    let mut moved = Mat::from_fn(n, n, |i, j| direction[place(n, i.max(j), i.min(j))]);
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
