//! Some entries of a Normal vector, given the others.

use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, Par};

use super::matrices::{by_rows, column, factorise, multiply, square};

/// Takes the standard Normals in `rest` to the last entries of a centred Normal vector, given its
/// first, which are `known`. Its covariance has this `triangle`, and may be singular.
pub(crate) fn continue_normal(
    triangle: &[f64],
    known: &[f64],
    rest: &mut [f64],
    memory: &mut Vec<f64>,
) {
    let given = known.len();
    let side = given + rest.len();
    let Some(factor) = nearly_singular_factor(triangle, side, memory) else {
        return rest.fill(f64::NAN);
    };
    let mut standard = [known, rest].concat();
    let top = factor.rb().submatrix(0, 0, given, given);
    solve_lower_triangular_in_place(top, column(&mut standard[..given]), Par::Seq);
    multiply(column(rest), factor.rb().subrows(given, side - given), column(&mut standard).rb());
}

/// The sd of each of the last entries of such a vector, `given` only so many of its first.
pub(crate) fn conditional_sds(
    triangle: &[f64],
    given: usize,
    sds: &mut [f64],
    memory: &mut Vec<f64>,
) {
    let Some(factor) = nearly_singular_factor(triangle, given + sds.len(), memory) else {
        return sds.fill(f64::NAN);
    };
    for (k, sd) in sds.iter_mut().enumerate() {
        *sd = factor.rb().row(given + k).subcols(given, k + 1).norm_l2();
    }
}

fn nearly_singular_factor<'m>(
    triangle: &[f64],
    side: usize,
    memory: &'m mut Vec<f64>,
) -> Option<MatMut<'m, f64>> {
    /// Bounds how far rounding can lower an eigenvalue, for each row, as a share of the largest variance.
    const ROUNDING: f64 = 1e-14;
    let jitter = ROUNDING * side as f64 * triangle.iter().copied().fold(0.0, f64::max);
    memory.resize(side * side, 0.0);
    let mut factor = square(memory, side);
    factorise(triangle, factor.rb_mut(), jitter).then_some(factor)
}

/// `values = L^-1 values`, for the lower `factor` `L` of their covariance.
pub(crate) fn decorrelate(factor: &[f64], values: &mut [f64]) {
    solve_lower_triangular_in_place(by_rows(factor, values.len()), column(values), Par::Seq);
}
