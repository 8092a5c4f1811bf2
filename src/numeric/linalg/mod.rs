//! Dense factorisations, on one thread. Matrices are square and row-major.
//!
//! Small ones take plain loops. The rest go to faer, or to LAPACK under the feature `lapack`.

#[cfg_attr(feature = "lapack", path = "lapack.rs")]
#[cfg_attr(not(feature = "lapack"), path = "faer.rs")]
mod backend;

/// Up to this size, a library's set-up costs more than it saves.
const SMALL: usize = 24;

/// The sum of `a b`, in order, for vectors too short to gain from [`block::dot`](super::block::dot).
#[inline(always)]
pub(crate) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Replaces the lower triangle of `a` by the `L` with `L L' = a`, and leaves the rest alone.
///
/// Returns false, with that triangle spoilt, unless `a` is positive definite and finite.
pub(crate) fn cholesky(a: &mut [f64], n: usize) -> bool {
    if n > SMALL {
        // Any entry that is not finite reaches the diagonal of its row.
        return backend::cholesky(a, n) && (0..n).all(|i| a[i * n + i].is_finite());
    }
    for i in 0..n {
        let (above, row) = a.split_at_mut(i * n);
        solve_lower(above, n, &mut row[..i]);
        let square = row[..i].iter().fold(row[i], |rest, l| rest - l * l);
        if !(square > 0.0 && square.is_finite()) {
            return false;
        }
        row[i] = square.sqrt();
    }
    true
}

/// The whole of the symmetric inverse of `L L'`, from the lower triangle of `l`.
pub(crate) fn cholesky_inverse(l: &[f64], n: usize) -> Vec<f64> {
    let mut inverse = if n > SMALL {
        backend::cholesky_inverse(l, n)
    } else {
        let m = lower_inverse(l, n);
        let entry = |i, j| (i..n).map(|k| m[k * n + i] * m[k * n + j]).sum();
        (0..n * n).map(|at| entry(at / n, at % n)).collect()
    };
    mirror_lower(&mut inverse, n);
    inverse
}

/// The inverse of the lower triangle of `l`, with zeros above the diagonal.
pub(super) fn lower_inverse(l: &[f64], n: usize) -> Vec<f64> {
    if n > SMALL {
        return backend::lower_inverse(l, n);
    }
    let mut inverse = vec![0.0; n * n];
    for i in 0..n {
        let reciprocal = l[i * n + i].recip();
        inverse[i * n + i] = reciprocal;
        for j in 0..i {
            let sum: f64 = (j..i).map(|k| l[i * n + k] * inverse[k * n + j]).sum();
            inverse[i * n + j] = -sum * reciprocal;
        }
    }
    inverse
}

/// `x = L^-1 x`, for as many leading rows of `l` as `x` is long.
#[inline]
pub(super) fn solve_lower(l: &[f64], n: usize, x: &mut [f64]) {
    for i in 0..x.len() {
        let row = &l[i * n..][..=i];
        x[i] = row.iter().zip(&x[..i]).fold(x[i], |rest, (l, x)| rest - l * x) / row[i];
    }
}

/// Copies the lower triangle over the upper.
pub(super) fn mirror_lower(a: &mut [f64], n: usize) {
    for i in 0..n {
        for j in 0..i {
            a[j * n + i] = a[i * n + j];
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::testing::{assert_close, identity, noise, products};
    use crate::random::stream;

    const SIZES: [usize; 7] = [1, 2, 3, SMALL, SMALL + 1, 70, 150];

    /// A lower triangle `L`, and `L L'`.
    fn simulated(n: usize) -> (Vec<f64>, Vec<f64>) {
        let mut l = noise(&mut stream(1, "linalg", n as u64), n * n);
        for (i, row) in l.chunks_mut(n).enumerate() {
            row[i] += 2.0 + (n as f64).sqrt();
            row[i + 1..].fill(0.0);
        }
        let a = products(l.chunks(n), l.chunks(n));
        (l, a)
    }

    #[test]
    fn factors_and_inverts_from_the_lower_triangle_alone() {
        for n in SIZES {
            let (l, a) = simulated(n);
            let mut factor = a.clone();
            factor.chunks_mut(n).enumerate().for_each(|(i, row)| row[i + 1..].fill(f64::NAN));
            assert!(cholesky(&mut factor, n));
            for i in 0..n {
                assert_close(&factor[i * n..][..=i], &l[i * n..][..=i], 1e-12);
                assert!(factor[i * n..][i + 1..n].iter().all(|x| x.is_nan()));
            }
            let inverse = cholesky_inverse(&factor, n);
            assert_close(&products(inverse.chunks(n), a.chunks(n)), &identity(n), 1e-12);
            let inverse = lower_inverse(&factor, n);
            let transposed: Vec<_> = (0..n * n).map(|at| l[at % n * n + at / n]).collect();
            assert_close(&products(inverse.chunks(n), transposed.chunks(n)), &identity(n), 1e-12);
        }
        assert!(cholesky(&mut [], 0) && cholesky_inverse(&[], 0).is_empty());
    }

    #[test]
    fn refuses_what_is_not_positive_definite_or_finite() {
        for n in SIZES {
            let (_, good) = simulated(n);
            for at in [0, (n - 1) * n, n * n - 1] {
                for bad in [-1e6, f64::NAN, f64::INFINITY] {
                    let mut a = good.clone();
                    a[at] = bad;
                    assert!(!cholesky(&mut a, n), "{bad} at {at} of size {n}");
                }
            }
            assert!(!cholesky(&mut vec![0.0; n * n], n));
        }
    }
}
