//! A Cholesky factor, and solves with it.

use std::sync::Arc;

use pulp::{Simd, WithSimd};

use super::explicit::{self, Explicit};
use super::inverse;
use super::pattern::Pattern;
use super::symbolic::{Method, Symbolic};
use crate::numeric::scratch::with_scratch;
use crate::numeric::{block, dispatch, linalg};

/// Up to this size, a dense solve is done before vectors could be set up.
const TINY: usize = 8;

/// The `L` in `A = L L'`, triangular in the order of elimination. Vectors are in index order.
#[derive(Clone, Debug)]
pub(crate) struct Factor {
    symbolic: Arc<Symbolic>,
    values: Vec<f64>,
    /// One over the diagonal entry at each position.
    reciprocals: Vec<f64>,
    /// `L^-1` and its transpose, if they have been written out.
    inverses: Option<Box<[Explicit; 2]>>,
}

#[derive(Clone, Copy)]
enum Operation {
    Solve,
    SolveTransposed,
    MultiplyTransposed,
}

impl Factor {
    pub(super) fn new(pattern: &Pattern, matrix: &[f64]) -> Option<Self> {
        let symbolic = pattern.symbolic();
        let values = symbolic.factorise(pattern.rows(), matrix)?;
        let mut reciprocals = vec![0.0; pattern.len()];
        for node in &symbolic.supernodes {
            for k in 0..node.width {
                reciprocals[node.start + k] = values[node.offset + k * (node.height() + 1)].recip();
            }
        }
        // Any entry that is not finite reaches the diagonal of its row.
        let finite = reciprocals.iter().all(|&x| x > 0.0 && x.is_finite());
        finite.then(|| Self { symbolic: symbolic.clone(), values, reciprocals, inverses: None })
    }

    /// The same factor, made ready to whiten and unwhiten thousands of vectors.
    pub(crate) fn for_many_vectors(mut self) -> Self {
        let n = self.reciprocals.len();
        if (2..=explicit::MOST_ROWS).contains(&n) && matches!(self.symbolic.method, Method::Dense) {
            let operations = [Operation::Solve, Operation::SolveTransposed];
            let inverses = operations.map(|own| Explicit::of(n, |x| self.apply(&[own], x)));
            self.inverses = Some(Box::new(inverses));
        }
        self
    }

    /// `x = A^-1 x`.
    pub(crate) fn solve(&self, x: &mut [f64]) {
        self.apply(&[Operation::Solve, Operation::SolveTransposed], x);
    }

    /// `x = L'^-1 x`, which turns white noise into a draw with covariance `A^-1`.
    #[inline]
    pub(crate) fn unwhiten(&self, x: &mut [f64]) {
        match self.inverses.as_deref() {
            Some([_, transposed]) => transposed.multiply(x),
            None => self.apply(&[Operation::SolveTransposed], x),
        }
    }

    /// `x = L^-1 x`, the transpose of [`Self::unwhiten`].
    #[inline]
    pub(crate) fn whiten_gradient(&self, x: &mut [f64]) {
        match self.inverses.as_deref() {
            Some([inverse, _]) => inverse.multiply(x),
            None => self.apply(&[Operation::Solve], x),
        }
    }

    /// The same for vectors that lie end to end, in one pass over the factor.
    pub(super) fn whiten_gradients(&self, vectors: &mut [f64]) {
        self.apply(&[Operation::Solve], vectors);
    }

    /// `x = L' x`, the inverse of [`Self::unwhiten`].
    pub(crate) fn whiten(&self, x: &mut [f64]) {
        self.apply(&[Operation::MultiplyTransposed], x);
    }

    /// Column `i` of `A^-1`.
    pub(crate) fn inverse_column(&self, i: usize) -> Vec<f64> {
        let mut column = vec![0.0; self.reciprocals.len()];
        column[i] = 1.0;
        self.solve(&mut column);
        column
    }

    /// The diagonal entry of `L` for index `i`.
    pub(crate) fn pivot(&self, i: usize) -> f64 {
        self.reciprocals[self.symbolic.positions[i] as usize].recip()
    }

    /// The logarithm of the determinant of `A`.
    pub(crate) fn ln_det(&self) -> f64 {
        -2.0 * self.reciprocals.iter().map(|x| x.ln()).sum::<f64>()
    }

    /// The whole of `A^-1`, exactly symmetric.
    pub(crate) fn inverse(&self) -> Vec<f64> {
        let n = self.reciprocals.len();
        if matches!(self.symbolic.method, Method::Dense) {
            // A dense factor is stored with its mirror image, so it reads by rows too.
            return linalg::cholesky_inverse(&self.values, n);
        }
        let mut dense = vec![0.0; n * n];
        for (i, row) in dense.chunks_exact_mut(n).enumerate() {
            row[i] = 1.0;
            self.solve(row);
        }
        linalg::mirror_lower(&mut dense, n);
        dense
    }

    /// The entries of `A^-1` in the slots of `pattern`, which is that of `A`.
    pub(crate) fn selected_inverse(&self, pattern: &Pattern) -> Vec<f64> {
        if matches!(self.symbolic.method, Method::Diagonal) {
            return self.reciprocals.iter().map(|x| x * x).collect();
        }
        let inverse = inverse::on_factor(&self.symbolic, &self.values);
        pattern.places().iter().map(|&place| inverse[place as usize]).collect()
    }

    #[inline]
    fn apply(&self, operations: &[Operation], x: &mut [f64]) {
        match self.symbolic.method {
            Method::Dense if x.len() <= TINY => {
                Apply { factor: self, operations, x }.with_simd(pulp::Scalar)
            }
            Method::Dense => self.apply_in_order(operations, x),
            Method::Diagonal => self.scale(operations, x),
            Method::Sparse(_) => self.apply_permuted(operations, x),
        }
    }

    #[inline(never)]
    fn apply_in_order(&self, operations: &[Operation], x: &mut [f64]) {
        dispatch(Apply { factor: self, operations, x });
    }

    fn apply_permuted(&self, operations: &[Operation], x: &mut [f64]) {
        let positions = &self.symbolic.positions;
        with_scratch(x.len(), |ordered| {
            let n = positions.len();
            for (ordered, x) in ordered.chunks_exact_mut(n).zip(x.chunks_exact(n)) {
                positions.iter().zip(x).for_each(|(&at, &value)| ordered[at as usize] = value);
            }
            self.apply_in_order(operations, ordered);
            for (ordered, x) in ordered.chunks_exact(n).zip(x.chunks_exact_mut(n)) {
                positions.iter().zip(x).for_each(|(&at, value)| *value = ordered[at as usize]);
            }
        });
    }

    fn scale(&self, operations: &[Operation], x: &mut [f64]) {
        for operation in operations {
            let factors = match operation {
                Operation::Solve | Operation::SolveTransposed => &self.reciprocals,
                Operation::MultiplyTransposed => &self.values,
            };
            for x in x.chunks_exact_mut(factors.len()) {
                x.iter_mut().zip(factors).for_each(|(x, factor)| *x *= factor);
            }
        }
    }
}

/// Operations in turn on a vector in the order of elimination. `Solve` takes several, end to end.
struct Apply<'a> {
    factor: &'a Factor,
    operations: &'a [Operation],
    x: &'a mut [f64],
}

impl WithSimd for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { factor, operations, x } = self;
        let reciprocals = &factor.reciprocals;
        for operation in operations {
            match operation {
                Operation::Solve => {
                    for (at, reciprocal) in reciprocals.iter().enumerate() {
                        let column = factor.column(at);
                        let mut rest = &mut *x;
                        while let Some((x, others)) = rest.split_at_mut_checked(reciprocals.len()) {
                            rest = others;
                            x[at] *= reciprocal;
                            column.subtract_from(x, at);
                        }
                    }
                }
                Operation::SolveTransposed => {
                    for (at, reciprocal) in reciprocals.iter().enumerate().rev() {
                        x[at] = (x[at] - factor.column(at).dot(simd, x, at)) * reciprocal;
                    }
                }
                Operation::MultiplyTransposed => {
                    for (at, reciprocal) in reciprocals.iter().enumerate() {
                        x[at] = x[at] / reciprocal + factor.column(at).dot(simd, x, at);
                    }
                }
            }
        }
    }
}

/// What a column of the factor has below its diagonal.
struct Column<'a> {
    /// In the rows that follow at once.
    next: &'a [f64],
    /// In the rows at the positions `rows`.
    further: &'a [f64],
    rows: &'a [u32],
}

impl Factor {
    #[inline(always)]
    fn column(&self, at: usize) -> Column<'_> {
        let symbolic = &*self.symbolic;
        let node = &symbolic.supernodes[symbolic.owners[at] as usize];
        let k = at - node.start;
        let own = &self.values[node.offset + k * node.height()..][..node.height()];
        let (next, further) = own.split_at(node.width);
        Column { next: &next[k + 1..], further, rows: &symbolic.rows[node.below.clone()] }
    }
}

impl Column<'_> {
    /// Takes `x[at]` times this column, which is the one at `at`, from `x`.
    #[inline(always)]
    fn subtract_from(&self, x: &mut [f64], at: usize) {
        let times = x[at];
        for (value, entry) in x[at + 1..].iter_mut().zip(self.next) {
            *value -= times * entry;
        }
        for (&row, entry) in self.rows.iter().zip(self.further) {
            x[row as usize] -= times * entry;
        }
    }

    #[inline(always)]
    fn dot<S: Simd>(&self, simd: S, x: &[f64], at: usize) -> f64 {
        let mut sum = 0.0;
        if self.next.len() > TINY {
            sum = block::dot(simd, self.next, &x[at + 1..][..self.next.len()]);
        } else {
            for (value, entry) in x[at + 1..].iter().zip(self.next) {
                sum += value * entry;
            }
        }
        for (&row, entry) in self.rows.iter().zip(self.further) {
            sum += x[row as usize] * entry;
        }
        sum
    }
}
