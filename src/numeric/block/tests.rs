use pulp::WithSimd;

use super::*;
use crate::numeric::testing::{assert_close, noise, plain_dot, products};
use crate::numeric::{dispatch, on_each_instruction_set};
use crate::random::stream;

const TOLERANCE: f64 = 1e-12;

/// Checks every kernel against plain loops, on a block of this size.
struct Check {
    len: usize,
    width: usize,
}

impl WithSimd for Check {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { len, width } = self;
        let rng = &mut stream(len as u64, "block", width as u64);
        let rows = width % 5..width % 5 + len;
        let table: Vec<_> = (0..width).map(|_| noise(rng, rows.end + 3)).collect();
        let columns: Vec<_> = table.iter().map(Vec::as_slice).collect();
        let parts = columns.iter().map(|column| &column[rows.clone()]);
        let (w, other, coefs) = (noise(rng, len), noise(rng, len), noise(rng, width));
        let plus_one = |values: Vec<f64>| values.iter().map(|x| x + 1.0).collect::<Vec<_>>();

        let sums = [sum(simd, &w), dot(simd, &w, &other)];
        assert_close(&sums, &[w.iter().sum(), plain_dot(&w, &other)], TOLERANCE);

        let mut out = vec![f64::NAN; len];
        combine(simd, &mut out, 1.0, &coefs, &columns, rows.clone());
        let row = |at: usize| columns.iter().zip(&coefs).map(|(x, coef)| x[at] * coef).sum();
        assert_close(&out, &plus_one(rows.clone().map(row).collect()), TOLERANCE);

        let mut acc = vec![1.0; width];
        dots(simd, &mut acc, &w, &columns, rows.clone());
        assert_close(&acc, &plus_one(parts.clone().map(|x| plain_dot(x, &w)).collect()), TOLERANCE);

        let weigh = |x: &[f64]| x.iter().zip(&w).map(|(x, w)| x * w).collect();
        let weighted: Vec<Vec<f64>> = parts.clone().map(weigh).collect();
        for right in [None, Some(&columns[width / 3..])] {
            let n = right.map_or(width, <[_]>::len);
            let mut acc = vec![1.0; width * n];
            gram(simd, &mut acc, &w, &columns, right, rows.clone());
            let left = weighted.iter().map(Vec::as_slice);
            let want = plus_one(products(left, parts.clone().skip(width - n)));
            for i in 0..width {
                let kept = i * n..i * n + if right.is_some() { n } else { i + 1 };
                assert_close(&acc[kept.clone()], &want[kept], TOLERANCE);
            }
        }
    }
}

#[test]
fn kernels_match_plain_loops() {
    for len in (0..20).chain([31, 32, 33, 63, 64, 65, 127, 256, 301]) {
        for width in (0..12).chain([23]) {
            on_each_instruction_set(|| dispatch(Check { len, width }));
            Check { len, width }.with_simd(pulp::Scalar128b);
        }
    }
}
