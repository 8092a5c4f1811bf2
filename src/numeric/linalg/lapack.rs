//! Large factorisations by the system's LAPACK.

use ndarray::Array2;
use ndarray_linalg::{
    CholeskyFactorized, CholeskyInto, Diag, InverseCInto, SolveTriangularInto, UPLO,
};

pub(super) fn cholesky(a: &mut [f64], n: usize) -> bool {
    let Ok(l) = lower(a, n).cholesky_into(UPLO::Lower) else { return false };
    for ((i, j), &value) in l.indexed_iter().filter(|((i, j), _)| j <= i) {
        a[i * n + j] = value;
    }
    true
}

pub(super) fn cholesky_inverse(l: &[f64], n: usize) -> Vec<f64> {
    entries(CholeskyFactorized { factor: lower(l, n), uplo: UPLO::Lower }.invc_into().ok(), n)
}

pub(super) fn lower_inverse(l: &[f64], n: usize) -> Vec<f64> {
    entries(lower(l, n).solve_triangular_into(UPLO::Lower, Diag::NonUnit, Array2::eye(n)).ok(), n)
}

fn lower(a: &[f64], n: usize) -> Array2<f64> {
    Array2::from_shape_fn((n, n), |(i, j)| if j <= i { a[i * n + j] } else { 0.0 })
}

/// LAPACK refuses only a zero on the diagonal, which no Cholesky factor has.
fn entries(inverse: Option<Array2<f64>>, n: usize) -> Vec<f64> {
    inverse.map_or_else(|| vec![f64::NAN; n * n], |inverse| inverse.iter().copied().collect())
}
