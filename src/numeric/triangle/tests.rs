use super::*;
use crate::numeric::on_each_instruction_set;
use crate::numeric::testing::{assert_close, noise, plain_dot, products};
use crate::random::stream;

/// Absorbs `columns` in blocks of `size` rows, `shift` numbers past a cache line, in two merged
/// halves.
fn absorbed(columns: &[Vec<f64>], size: usize, shift: usize) -> Triangle {
    let (width, len, stride) = (columns.len(), columns[0].len(), size + LINE);
    let mut halves = [Triangle::new(width), Triangle::new(width)];
    for (count, start) in (0..len).step_by(size).enumerate() {
        let rows = size.min(len - start);
        let mut space = vec![f64::NAN; width * stride + 2 * LINE];
        let first = to_next_line(&space) + shift;
        let block = &mut space[first..][..(width - 1) * stride + rows];
        for (j, column) in columns.iter().enumerate() {
            block[j * stride..][..rows].copy_from_slice(&column[start..][..rows]);
        }
        halves[count % 2].absorb(block, stride, rows, Ahead::default());
    }
    let [mut all, other] = halves;
    all.merge(&other);
    all
}

/// Checks `R'R = A'A`, relative to the norm of each column, once those are multiplied by `scales`.
fn check(columns: &[Vec<f64>], scales: &[f64]) {
    let n = columns.len();
    let scale = |j: usize| scales[j % scales.len()];
    let scaled: Vec<Vec<_>> =
        (0..n).map(|j| columns[j].iter().map(|x| x * scale(j)).collect()).collect();
    let cosines = |parts: &[Vec<f64>]| {
        let norms: Vec<_> = columns.iter().map(|x| plain_dot(x, x).sqrt().max(1e-100)).collect();
        let all = products(parts.iter().map(Vec::as_slice), parts.iter().map(Vec::as_slice));
        (0..n * n).map(|at| all[at] / norms[at / n] / norms[at % n]).collect::<Vec<_>>()
    };
    let want = cosines(columns);
    on_each_instruction_set(|| {
        for (size, shift) in [(5, 0), (256, 0), (256, 3), (1_024, 0), (2_000, 1)] {
            let r = absorbed(&scaled, size, shift);
            assert!((0..n).all(|i| r.get(i, i) >= 0.0 && (0..i).all(|j| r.get(i, j) == 0.0)));
            let column = |j| (0..n).map(|i| r.get(i, j) / scale(j)).collect();
            assert_close(&cosines(&(0..n).map(column).collect::<Vec<_>>()), &want, 1e-13);
        }
    });
}

fn simulated(rows: usize, width: usize) -> Vec<Vec<f64>> {
    (0..width).map(|j| noise(&mut stream(rows as u64, "triangle", j as u64), rows)).collect()
}

#[test]
fn keeps_the_cross_products_of_any_shape() {
    for width in (1..15).chain([33]) {
        for rows in [0, 1, 2, 7, 8, 41, 1_100] {
            check(&simulated(rows, width), &[1.0]);
        }
    }
}

#[test]
fn copes_with_dependent_columns_at_any_magnitude() {
    let mut columns = simulated(300, 30);
    columns[0].fill(0.0);
    columns[3] = columns[1].clone();
    columns[5].fill(0.0);
    columns[6][..256].fill(0.0);
    // Each of these is left with a rounding error of the one before, until they underflow.
    (8..28).for_each(|j| columns[j].fill(0.1 * j as f64));
    for scales in [&[1.0][..], &[1e100], &[1e-100], &[1e-250, 1e250, 1.0, 1e-29, 1e28]] {
        check(&columns, scales);
        check(&columns[8..], scales);
    }
}

#[test]
fn keeps_the_spread_of_offset_data() {
    let x = (0..10_000).map(|i| 1e9 + [1.0, -1.0][i % 2]).collect();
    let columns = [vec![1.0; 10_000], x];
    on_each_instruction_set(|| {
        let r = absorbed(&columns, 256, 0);
        assert_close(&[r.get(0, 0), r.get(0, 1) / 1e9], &[100.0; 2], 1e-11);
        assert_close(&[r.get(1, 1)], &[100.0], 1e-4);
    });
}

#[test]
fn does_not_hide_a_nan() {
    let mut r = Triangle::new(1);
    r.absorb(&mut [0.0, f64::NAN], 2, 2, Ahead::default());
    assert!(r.get(0, 0).is_nan());
}

#[test]
fn keeps_the_cross_products_when_later_rows_are_unlike_the_first() {
    let mut columns = simulated(3_000, 5);
    check(&columns, &[1e100, 1e-100]);
    columns[2][1_500] = 1e12;
    columns[4][2_000..].iter_mut().for_each(|x| *x += 1e6);
    check(&columns, &[1.0]);
}

/// The columns are `1`, `x = offset + a s` and `x + e t`, where `s` and `t` are orthogonal patterns
/// of signs. All are exact, and the last diagonal entry is `e sqrt(rows)` whatever `a` is.
#[test]
fn a_small_residual_is_as_accurate_as_reflections_leave_it() {
    const ROWS: usize = 1 << 14;
    for (offset, late_spread, bits, shortcut) in [
        (0.0, 1.0, 0, true),
        (1e9, 1.0, 0, true),
        (0.0, 1.0, 4, true),
        (0.0, 1.0, 12, false),
        (0.0, 1.0, 30, false),
        (0.0, 1e8, 0, false),
    ] {
        let e = 0.5f64.powi(bits);
        let spread =
            |i: usize| if i < ROWS / 2 { 1.0 } else { late_spread } * (1 + i / 4 % 7) as f64 / 8.0;
        let x: Vec<_> = (0..ROWS).map(|i| offset + spread(i) * [1.0, -1.0][i % 2]).collect();
        let y: Vec<_> = (0..ROWS).map(|i| x[i] + e * [1.0, -1.0][i / 2 % 2]).collect();
        on_each_instruction_set(|| {
            let mut r = Triangle::new(3);
            r.absorb(&mut [&[1.0; ROWS], &x[..], &y[..]].concat(), ROWS, ROWS, Ahead::default());
            assert_eq!(r.shortcut.is_some(), shortcut);
            let root = (ROWS as f64).sqrt();
            let tolerance = 16.0 * f64::EPSILON * (offset + late_spread) * root;
            assert_close(&[r.get(2, 2)], &[e * root], tolerance);
        });
    }
}

#[test]
fn can_be_read_between_blocks() {
    let mut r = Triangle::new(1);
    for blocks in 1..5 {
        r.absorb(&mut [0.25; 256], 256, 256, Ahead::default());
        assert_close(&[r.get(0, 0)], &[4.0 * f64::from(blocks).sqrt()], 1e-14);
    }
    r.absorb(&mut [f64::NAN], 1, 1, Ahead::default());
    assert!(r.get(0, 0).is_nan());
}
