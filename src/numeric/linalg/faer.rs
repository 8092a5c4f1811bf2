//! Large factorisations in pure Rust.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::{factor, inverse};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{MatMut, MatRef, Par};

pub(super) fn cholesky(a: &mut [f64], n: usize) -> bool {
    let mut a = MatMut::from_row_major_slice_mut(&mut a[..n * n], n, n);
    // faer's kernels want columns to be contiguous.
    let mut l = a.to_owned();
    let params = Default::default();
    let mut space = MemBuffer::new(factor::cholesky_in_place_scratch::<f64>(n, Par::Seq, params));
    let stack = MemStack::new(&mut space);
    let outcome =
        factor::cholesky_in_place(l.as_mut(), Default::default(), Par::Seq, stack, params);
    a.copy_from_triangular_lower(&l);
    outcome.is_ok()
}

/// Fills the lower triangle.
pub(super) fn cholesky_inverse(l: &[f64], n: usize) -> Vec<f64> {
    let mut space = MemBuffer::new(inverse::inverse_scratch::<f64>(n, Par::Seq));
    derive(l, n, |out, l| inverse::inverse(out, l, Par::Seq, MemStack::new(&mut space)))
}

pub(super) fn lower_inverse(l: &[f64], n: usize) -> Vec<f64> {
    derive(l, n, |out, l| invert_lower_triangular(out, l, Par::Seq))
}

/// What `fill` makes of a matrix of zeros, given `l`.
fn derive(l: &[f64], n: usize, fill: impl FnOnce(MatMut<'_, f64>, MatRef<'_, f64>)) -> Vec<f64> {
    let mut out = vec![0.0; n * n];
    let l = MatRef::from_row_major_slice(&l[..n * n], n, n);
    fill(MatMut::from_row_major_slice_mut(&mut out, n, n), l);
    out
}
