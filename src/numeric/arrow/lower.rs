//! Lower triangular matrices of an arrow's shape, laid out for products with a vector.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::Shape;
use crate::numeric::block::{as_registers, dot_each};
use crate::numeric::dispatch;
use crate::numeric::lanes::Lanes;
use crate::numeric::scratch::{LINE, with_scratch};

/// How many rows of the border are multiplied together.
const GROUP: usize = 4;
/// Up to this size, a dense product is done before vectors could be set up.
const TINY: usize = 8;

/// A lower triangular matrix, by position. Padding with zeros leaves only whole registers.
#[derive(Clone, Debug)]
pub(super) struct Lower {
    /// The blocks by diagonal, so that one loop serves them all: `bands[d][p]` is the entry
    /// `(p + d, p)`. As the largest blocks come first, each band stops after the last that has it.
    bands: Vec<Vec<f64>>,
    /// The rows of the border, `stride` apart, in whole groups.
    rows: Vec<f64>,
    stride: usize,
    border: Range<usize>,
}

impl Lower {
    pub(super) fn zeros(shape: &Shape) -> Self {
        let Shape { blocks, .. } = shape;
        let band = |d| {
            let last = &blocks[blocks.partition_point(|block| block.len() > d) - 1];
            vec![0.0; last.end.next_multiple_of(LINE)]
        };
        let (border, stride) = (shape.border(), shape.len().next_multiple_of(LINE));
        Self {
            bands: (0..blocks.first().map_or(0, Range::len)).map(band).collect(),
            rows: vec![0.0; border.len().next_multiple_of(GROUP) * stride],
            stride,
            border,
        }
    }

    /// Sets the diagonal block at `positions` to the lower triangle of `square`.
    pub(super) fn set_block(&mut self, positions: &Range<usize>, square: &[f64]) {
        for (i, row) in square.chunks_exact(positions.len()).enumerate() {
            for (j, &value) in row[..=i].iter().enumerate() {
                self.bands[i - j][positions.start + j] = value;
            }
        }
    }

    /// Row `i` of the border, as far as the diagonal.
    pub(super) fn row(&self, i: usize) -> &[f64] {
        &self.rows[i * self.stride..][..=self.border.start + i]
    }

    pub(super) fn row_mut(&mut self, i: usize) -> &mut [f64] {
        &mut self.rows[i * self.stride..][..=self.border.start + i]
    }

    pub(super) fn diagonal(&self, position: usize) -> f64 {
        match position.checked_sub(self.border.start) {
            Some(i) => self.row(i)[position],
            None => self.bands[0][position],
        }
    }

    /// Multiplies `x`, which is by index, by this matrix or its transpose.
    #[inline]
    pub(super) fn multiply<const TRANSPOSED: bool>(&self, shape: &Shape, x: &mut [f64]) {
        if self.bands.is_empty() && x.len() <= TINY {
            return self.multiply_tiny::<TRANSPOSED>(x);
        }
        let len = self.stride + (self.bands.len() + GROUP).next_multiple_of(LINE);
        with_scratch(2 * len, |space| {
            let (input, output) = space.split_at_mut(len);
            output.fill(0.0);
            input[x.len()..].fill(0.0);
            input.iter_mut().zip(&shape.order).for_each(|(input, &i)| *input = x[i]);
            dispatch(Product::<TRANSPOSED> { matrix: self, input, output });
            output.iter().zip(&shape.order).for_each(|(&output, &i)| x[i] = output);
        });
    }

    /// With no blocks, positions are indices. Each entry is replaced once no other needs it.
    #[inline]
    fn multiply_tiny<const TRANSPOSED: bool>(&self, x: &mut [f64]) {
        let rows = &self.rows.as_chunks::<TINY>().0[..x.len()];
        if TRANSPOSED {
            for j in 0..x.len() {
                x[j] = (j..x.len()).map(|i| rows[i][j] * x[i]).sum();
            }
        } else {
            for i in (0..x.len()).rev() {
                x[i] = rows[i].iter().zip(&x[..=i]).map(|(entry, x)| entry * x).sum();
            }
        }
    }
}

/// `output += matrix input`, by position.
struct Product<'a, const TRANSPOSED: bool> {
    matrix: &'a Lower,
    input: &'a [f64],
    output: &'a mut [f64],
}

impl<const TRANSPOSED: bool> WithSimd for Product<'_, TRANSPOSED> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { matrix: Lower { bands, rows, stride, border }, input, output } = self;
        for (d, band) in bands.iter().enumerate() {
            let (from, to) = if TRANSPOSED { (d, 0) } else { (0, d) };
            let terms = S::as_simd_f64s(band).0.iter().zip(S::as_simd_f64s(&input[from..]).0);
            for (sum, (&entry, &x)) in
                S::as_mut_simd_f64s(&mut output[to..]).0.iter_mut().zip(terms)
            {
                *sum = simd.mul_add_e_f64s(entry, x, *sum);
            }
        }
        for (count, group) in rows.chunks_exact(GROUP * stride).enumerate() {
            let group = [group, &group[*stride..], &group[2 * stride..], &group[3 * stride..]];
            let first = border.start + count * GROUP;
            let len = border.end.min(first + GROUP).next_multiple_of(LINE);
            if TRANSPOSED {
                let (sums, x) =
                    (S::as_mut_simd_f64s(&mut output[..len]).0, &input[first..][..GROUP]);
                let [a, b, c, d] = as_registers::<S, GROUP>(group, sums.len());
                for (at, sum) in sums.iter_mut().enumerate() {
                    let ab = Lanes(simd, a[at]).mul_add(x[0], Lanes(simd, b[at]) * x[1]);
                    let cd = Lanes(simd, c[at]).mul_add(x[2], Lanes(simd, d[at]) * x[3]);
                    *sum = (Lanes(simd, *sum) + (ab + cd)).1;
                }
            } else {
                let sums = dot_each::<S, GROUP, 1>(simd, &input[..len], group);
                output[first..][..GROUP].copy_from_slice(&sums);
            }
        }
    }
}
