//! Factors of each kind of pattern against plain dense arithmetic.

use std::sync::Arc;

use rand::RngExt;

use super::{Pattern, Precision};
use crate::numeric::on_each_instruction_set;
use crate::numeric::testing::{assert_close, identity, noise, plain_dot, products};
use crate::random::stream;

/// `I + Z'WZ`, where each row of `Z` has a random level of each factor, with `width` columns.
fn simulated(levels: &[usize], width: usize, rows: usize, dense: bool) -> Precision {
    let mut rng = stream(1, "precision", rows as u64);
    let n = width * levels.iter().sum::<usize>();
    let mut entries = Vec::new();
    for _ in 0..rows {
        let firsts = levels.iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count)));
        let chosen = firsts.zip(levels).map(|(first, &n)| first + rng.random_range(0..n));
        let row: Vec<u32> =
            chosen.flat_map(|at| at * width..(at + 1) * width).map(|at| at as u32).collect();
        let weight: f64 = rng.random();
        for (k, &i) in row.iter().enumerate() {
            entries.extend(row[..=k].iter().map(|&j| ([j, i], weight)));
        }
    }
    let places = entries.iter().map(|&(place, _)| place);
    let pattern = if dense { Pattern::dense(n) } else { Pattern::sparse(n, places) };
    let mut matrix = Precision::zeros(Arc::new(pattern));
    matrix.for_each_mut(|i, j, value| *value = f64::from(i == j));
    for ([i, j], weight) in entries {
        matrix.values[matrix.pattern.slot(i as usize, j as usize).unwrap()] += weight;
    }
    matrix
}

/// Tiny and large dense matrices, a diagonal, an arrow, and crossed factors, some of them of vectors.
fn cases() -> Vec<Precision> {
    vec![
        simulated(&[1], 1, 3, true),
        simulated(&[3, 2], 1, 9, true),
        simulated(&[30, 12], 1, 90, true),
        simulated(&[40], 1, 60, false),
        simulated(&[9, 5], 1, 12, false),
        simulated(&[50, 1, 1], 1, 100, false),
        simulated(&[60, 40, 3], 1, 110, false),
        simulated(&[150, 90, 4], 1, 1200, false),
        simulated(&[8, 4], 20, 14, false),
        simulated(&[30, 12], 3, 90, false),
        // faer makes supernodes only where a factor takes 40 operations for each entry.
        simulated(&[3, 1], 64, 12, false),
        simulated(&[100, 90], 2, 1500, false),
    ]
}

fn whole(matrix: &Precision) -> Vec<f64> {
    let n = matrix.len();
    (0..n * n).map(|at| matrix.get(at / n, at % n)).collect()
}

#[test]
fn solves_undo_the_matrix_and_whitening_gives_its_quadratic_form() {
    for matrix in cases() {
        let (n, a) = (matrix.len(), whole(&matrix));
        let x = noise(&mut stream(2, "x", 0), n);
        let ax = products(a.chunks(n), [&x[..]].into_iter());
        on_each_instruction_set(|| {
            let factor = matrix.factor(&[]).unwrap();
            let mut solved = ax.clone();
            factor.solve(&mut solved);
            assert_close(&solved, &x, 1e-10);

            let mut white = x.clone();
            factor.whiten(&mut white);
            assert_close(&[plain_dot(&white, &white)], &[plain_dot(&x, &ax)], 1e-9);
            let mut pulled = ax.clone();
            factor.whiten_gradient(&mut pulled);
            assert_close(&pulled, &white, 1e-10);
            factor.unwhiten(&mut white);
            assert_close(&white, &x, 1e-10);
        });
    }
}

#[test]
fn the_selected_inverse_is_part_of_the_inverse() {
    let mut widths = Vec::new();
    for matrix in cases() {
        let (n, factor) = (matrix.len(), matrix.factor(&[]).unwrap());
        let inverse = factor.inverse();
        assert_close(&products(inverse.chunks(n), whole(&matrix).chunks(n)), &identity(n), 1e-10);
        let part: Vec<f64> =
            matrix.pattern.entries().map(|[i, j]| inverse[i as usize * n + j as usize]).collect();
        assert_close(&factor.selected_inverse(&matrix.pattern), &part, 1e-12);
        let inner =
            matrix.pattern.symbolic().supernodes.iter().filter(|node| !node.below.is_empty());
        widths.extend(inner.map(|node| node.width));
    }
    assert!([1..2, 2..17, 17..1000].iter().all(|kind| widths.iter().any(|w| kind.contains(w))));
}

#[test]
fn the_determinant_and_the_ridge_match_a_dense_factor() {
    for matrix in cases() {
        let n = matrix.len();
        let ridge: Vec<f64> = (0..n).map(|at| at as f64 / 10.0).collect();
        let mut a = whole(&matrix);
        (0..n).for_each(|at| a[at * n + at] += ridge[at]);
        assert!(crate::numeric::linalg::cholesky(&mut a, n));
        let ln_det: f64 = (0..n).map(|at| 2.0 * a[at * n + at].ln()).sum();
        assert_close(&[matrix.factor(&ridge).unwrap().ln_det()], &[ln_det], 1e-9);
    }
}

#[test]
fn a_matrix_that_is_indefinite_or_not_finite_has_no_factor() {
    for matrix in cases() {
        assert!(matrix.factor(&vec![-1e6; matrix.len()]).is_none());
        for bad in [f64::NAN, f64::INFINITY] {
            let mut spoilt = matrix.clone();
            let middle = spoilt.values.len() / 2;
            spoilt.values[middle] = bad;
            assert!(spoilt.factor(&[]).is_none());
        }
    }
}

#[test]
fn a_factor_whitens_the_same_written_out_and_for_several_vectors_at_once() {
    let small = [2, 8, 9, 17, 48].map(|n| simulated(&[n - 1, 1], 1, 3 * n, true));
    for matrix in cases().into_iter().chain(small) {
        let n = matrix.len();
        let plain = matrix.factor(&[]).unwrap();
        let ready = plain.clone().for_many_vectors();
        let vectors: Vec<f64> = (0..3 * n).map(|k| (k as f64).sin()).collect();
        let each = |apply: &dyn Fn(&mut [f64])| {
            let mut vectors = vectors.clone();
            vectors.chunks_mut(n).for_each(apply);
            vectors
        };
        let whitened = each(&|x| plain.whiten_gradient(x));
        assert_close(&each(&|x| ready.whiten_gradient(x)), &whitened, 1e-12);
        assert_close(&each(&|x| ready.unwhiten(x)), &each(&|x| plain.unwhiten(x)), 1e-12);
        let mut together = vectors.clone();
        plain.whiten_gradients(&mut together);
        assert_close(&together, &whitened, 1e-12);
    }
}
