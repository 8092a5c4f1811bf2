//! Matrix terms: columns of a table, or a B-spline basis, times a vector parameter.

use std::sync::Arc;

use super::{Basis, Expr, Knots, Token, Vector};

/// A matrix with one row for each row of the data, from [`matrix`], [`bspline`] or [`bspline_at`].
#[derive(Clone, Debug)]
pub struct Matrix(pub(super) Arc<Basis>);

/// The matrix whose columns are `name.1`, `name.2`, and so on.
///
/// ```
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let b = m.param_vector("b", Normal::new(0, 1));
/// m.observe("y", Normal::new(matrix("X").dot(b), 1));
/// assert!(m.build()?.to_string().contains("X %*% b"));
/// # Ok::<(), rethinking::Error>(())
/// ```
pub fn matrix(name: &str) -> Matrix {
    Matrix(Arc::new(Basis::Columns(name.to_owned())))
}

/// The B-spline basis of `column`, with `knots` knots at evenly spaced quantiles of the fitted data,
/// from its least value to its greatest. It has `knots + degree - 1` columns, which sum to 1.
///
/// A fit keeps its knots, and a prediction outside them is an error.
///
/// ```
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let w = m.param_vector("w", Normal::new(100, 10));
/// m.observe("day", Normal::new(bspline("year", 15, 3).dot(w), 6));
/// assert!(m.build()?.to_string().contains("bs(year, knots = 15, degree = 3) %*% w"));
/// # Ok::<(), rethinking::Error>(())
/// ```
pub fn bspline(column: &str, knots: usize, degree: usize) -> Matrix {
    Matrix(Arc::new(Basis::Spline {
        column: column.to_owned(),
        knots: Knots::Count(knots),
        degree,
    }))
}

/// Like [`bspline`], with the knots given in rising order, the two ends included.
pub fn bspline_at(column: &str, knots: impl IntoIterator<Item = f64>, degree: usize) -> Matrix {
    let knots = Knots::At(knots.into_iter().collect());
    Matrix(Arc::new(Basis::Spline { column: column.to_owned(), knots, degree }))
}

impl Matrix {
    /// The product with a vector of coefficients: the book's `X %*% b`.
    pub fn dot(&self, coefficients: Vector) -> Expr {
        Expr::leaf(Token::Product(self.0.clone(), coefficients.0))
    }
}
