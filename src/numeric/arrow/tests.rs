use rand::RngExt;

use super::*;
use crate::numeric::on_each_instruction_set;
use crate::numeric::testing::{assert_close, identity, noise, products};
use crate::random::stream;

/// Matrices of many shapes, with indices shuffled and a dominant diagonal, and their blocks.
fn simulated() -> impl Iterator<Item = (Arrow, Vec<Vec<usize>>)> {
    let dense = [0, 1, 3, 8, 9, 25, 50].map(|border| (vec![], border));
    let sizes = [vec![1], vec![2; 20], vec![1, 4, 0, 2, 3, 1], vec![1, 30, 2]];
    let bordered = sizes.into_iter().flat_map(|sizes| [0, 1, 4, 7, 27].map(|b| (sizes.clone(), b)));
    dense.into_iter().chain(bordered).chain([(vec![1; 261], 2)]).map(|(sizes, border)| {
        let n = sizes.iter().sum::<usize>() + border;
        let rng = &mut stream(n as u64, "arrow", border as u64);
        let mut free: Vec<_> = (0..n).collect();
        let mut pick = || free.swap_remove(rng.random_range(0..free.len()));
        let blocks: Vec<Vec<_>> =
            sizes.iter().map(|&size| (0..size).map(|_| pick()).collect()).collect();
        let mut a = Arrow::zeros(Arc::new(Shape::new(n, &blocks)));
        a.for_each_mut(|i, j, x| {
            *x = rng.random_range(-1.0..1.0) + f64::from(i == j) * (n + 1) as f64
        });
        (a, blocks)
    })
}

/// The images of the unit vectors, which are the columns of `map`.
fn columns(n: usize, map: impl Fn(&mut [f64])) -> Vec<f64> {
    let mut all = identity(n);
    all.chunks_mut(n.max(1)).for_each(map);
    all
}

#[test]
fn each_entry_outside_the_zero_blocks_has_a_slot_of_its_own() {
    for (mut a, blocks) in simulated() {
        let shape = Arc::clone(&a.shape);
        let block_of: Vec<_> =
            (0..shape.len()).map(|i| blocks.iter().position(|b| b.contains(&i))).collect();
        let mut slots = Vec::new();
        a.for_each_mut(|i, j, x| *x = (i.max(j) * 1_000 + i.min(j) + 1) as f64);
        for (i, j) in (0..shape.len()).flat_map(|i| (0..=i).map(move |j| (i, j))) {
            let apart = block_of[i].zip(block_of[j]).is_some_and(|(a, b)| a != b);
            assert_eq!(shape.slot(i, j), shape.slot(j, i));
            assert_eq!(a.get(i, j), if apart { 0.0 } else { (i * 1_000 + j + 1) as f64 });
            slots.extend(shape.slot(i, j));
        }
        slots.sort_unstable();
        assert!(slots.into_iter().eq(0..shape.storage()));
    }
}

#[test]
fn the_factor_agrees_with_dense_algebra() {
    for (a, _) in simulated() {
        let n = a.shape.len();
        let ridge = noise(&mut stream(2, "ridge", 0), n);
        let entry = |i, j| a.get(i, j) + f64::from(i == j) * ridge[i];
        let dense: Vec<_> = (0..n * n).map(|at| entry(at / n, at % n)).collect();
        let times_transpose =
            |x: &[f64], y: &[f64]| products(x.chunks(n.max(1)), y.chunks(n.max(1)));
        on_each_instruction_set(|| {
            let factor = a.factor(&ridge).unwrap();
            // The columns of L' are the rows of L.
            let l = columns(n, |x| factor.whiten(x));
            assert_close(&times_transpose(&l, &l), &dense, 1e-11);
            let positions = &a.shape.positions;
            assert!((0..n * n).all(|at| positions[at % n] <= positions[at / n] || l[at] == 0.0));
            assert!((0..n).all(|i| factor.pivot(i) == l[i * n + i]));
            let ln_det = (0..n).map(|i| l[i * n + i].powi(2).ln()).sum();
            assert_close(&[factor.ln_det()], &[ln_det], 1e-10);

            let transposed = columns(n, |x| factor.whiten_gradient(x));
            assert_close(&times_transpose(&l, &transposed), &identity(n), 1e-13);
            let transposed: Vec<_> = (0..n * n).map(|at| transposed[at % n * n + at / n]).collect();
            assert_close(&columns(n, |x| factor.unwhiten(x)), &transposed, 1e-15);

            let inverse = factor.inverse();
            assert_close(&times_transpose(&inverse, &dense), &identity(n), 1e-13);
            assert_close(&columns(n, |x| factor.solve(x)), &inverse, 1e-15);
        });
    }
}

#[test]
fn a_bad_entry_anywhere_leaves_no_factor() {
    for (a, _) in simulated() {
        let ridge = vec![0.0; a.shape.len()];
        for slot in (0..a.values.len()).step_by(1 + a.values.len() / 20) {
            for bad in [-1e6, f64::NAN, f64::INFINITY] {
                let mut a = a.clone();
                a.values[slot] = bad;
                assert!(a.factor(&ridge).is_none(), "{bad} in slot {slot}");
            }
        }
    }
}

#[test]
fn a_vector_of_nan_does_not_spoil_the_next() {
    let factor_of =
        |(a, _): (Arrow, _)| a.factor(&vec![0.0; a.shape.len()]).map(|f| (f, a.shape.len()));
    let factors: Vec<_> = simulated().map(|case| factor_of(case).unwrap()).collect();
    let (largest, len) = factors.last().unwrap();
    for (factor, n) in &factors {
        largest.solve(&mut vec![f64::NAN; *len]);
        let mut x = vec![1.0; *n];
        factor.solve(&mut x);
        assert!(x.iter().all(|x| x.is_finite()));
    }
}
