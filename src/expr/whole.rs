//! Vectors and matrices as the builder writes them.

use std::ops;

use super::{
    ArrayFunc, Basis, Col, Defined, Entry, Expr, Func, Handle, Matrix, Param, Token, Vector,
};

/// A vector or matrix that has a name in a model, as from
/// [`ModelBuilder::param_array`](crate::ModelBuilder::param_array).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NamedArray(pub(crate) Handle);

/// An expression of whole vectors and matrices. It takes part in a row's arithmetic only through
/// its entries. Its own `+`, `-` and `/` go entry by entry, and a number goes with every entry.
///
/// ```
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let steps = m.simplex("steps", 3, Dirichlet::new(2));
/// let dose = ArrayExpr::from(0).append(steps).sum_to("level");
/// m.observe("y", Normal::new(dose, 1));
/// assert!(m.build()?.to_string().contains("sum(append_row(0, steps)[1:level])"));
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ArrayExpr(pub(crate) Expr);

/// A position along one axis: a number from 1, or the name of a column that gives each row's.
#[derive(Clone, Debug)]
pub struct Subscript(Expr);

impl From<usize> for Subscript {
    fn from(position: usize) -> Self {
        Self((position as f64).into())
    }
}

impl From<&str> for Subscript {
    fn from(column: &str) -> Self {
        Self(Expr::leaf(Token::Column(column.into())))
    }
}

/// The Euclidean distances between the rows, or between the groups of a process over groups, that
/// these columns place: `dist(x, y)` in formulas. A process on them predicts at new points.
pub fn distances(columns: impl IntoIterator<Item = impl Into<Expr>>) -> ArrayExpr {
    call(ArrayFunc::Distances, columns.into_iter().map(Into::into))
}

pub(crate) fn call(func: ArrayFunc, operands: impl IntoIterator<Item = Expr>) -> ArrayExpr {
    let operands: Vec<Expr> = operands.into_iter().collect();
    ArrayExpr(Expr::apply(Token::Array(func, operands.len()), operands))
}

macro_rules! conversions {
    ($($from:ty => |$value:ident| $expr:expr,)*) => {$(
        impl From<$from> for ArrayExpr {
            fn from($value: $from) -> Self {
                Self($expr)
            }
        }
    )*};
}

conversions! {
    NamedArray => |array| Expr::leaf(Token::Name(array.0)),
    Vector => |vector| Expr::leaf(Token::Name(vector.0)),
    &ArrayExpr => |array| array.0.clone(),
    Expr => |value| value,
    f64 => |value| value.into(),
    i32 => |value| value.into(),
    Param => |value| value.into(),
    Defined => |value| value.into(),
    Entry => |value| value.into(),
    Col<'_> => |value| value.into(),
    Matrix => |matrix| match &*matrix.0 {
        Basis::Columns(name) => Expr::leaf(Token::Column(name[..].into())),
        // The model's check says that a spline needs its weights.
        Basis::Spline { .. } => Expr::leaf(Token::Array(ArrayFunc::All, 0)),
    },
}

/// The vector of these entries: `c(a, b)` in formulas.
impl<T: Into<Expr>, const N: usize> From<[T; N]> for ArrayExpr {
    fn from(entries: [T; N]) -> Self {
        entries.into_iter().collect()
    }
}

impl<T: Into<Expr>> FromIterator<T> for ArrayExpr {
    fn from_iter<I: IntoIterator<Item = T>>(entries: I) -> Self {
        call(ArrayFunc::List, entries.into_iter().map(Into::into))
    }
}

macro_rules! methods {
    ($($Type:ty),*) => {$(
        impl $Type {
            fn with<const N: usize>(&self, func: ArrayFunc, others: [Expr; N]) -> ArrayExpr {
                call(func, [self.each()].into_iter().chain(others))
            }

            /// This as the argument of a prior on as many entries, which takes them one by one.
            pub fn each(&self) -> Expr {
                ArrayExpr::from(self.to_owned()).0
            }

            /// An entry of a vector: `v[2]` or `v[column]` in formulas.
            pub fn at(&self, position: impl Into<Subscript>) -> Expr {
                self.with(ArrayFunc::Subscript, [position.into().0]).0
            }

            /// An entry of a matrix: `m[column, 2]` in formulas.
            pub fn cell(&self, row: impl Into<Subscript>, column: impl Into<Subscript>) -> Expr {
                self.with(ArrayFunc::Subscript, [row.into().0, column.into().0]).0
            }

            /// Each row's own entry of a vector that is as long as the table: `v[i]` in formulas.
            pub fn by_row(&self) -> Expr {
                self.with(ArrayFunc::Subscript, [call(ArrayFunc::Row, []).0]).0
            }

            /// The total of the entries.
            pub fn sum(&self) -> Expr {
                self.with(ArrayFunc::Sum, []).0
            }

            /// The total of as many of the first entries as each row's value in `column` says:
            /// `sum(v[1:column])` in formulas.
            pub fn sum_to(&self, column: &str) -> Expr {
                let range = call(ArrayFunc::Range, [1.into(), Subscript::from(column).0]);
                self.with(ArrayFunc::Subscript, [range.0]).sum()
            }

            /// The matrix product: `%*%` in formulas.
            pub fn dot(&self, other: impl Into<ArrayExpr>) -> ArrayExpr {
                self.with(ArrayFunc::Product, [other.into().0])
            }

            /// Each entry times a number.
            pub fn times(&self, factor: impl Into<Expr>) -> ArrayExpr {
                ArrayExpr(self.each() * factor)
            }

            /// `function` of each entry.
            pub fn map(&self, function: impl FnOnce(Expr) -> Expr) -> ArrayExpr {
                ArrayExpr(function(self.each()))
            }

            /// The transpose.
            pub fn t(&self) -> ArrayExpr {
                self.with(ArrayFunc::Transpose, [])
            }

            /// This and then the entries or rows of `other`: `append_row` in formulas.
            pub fn append(&self, other: impl Into<ArrayExpr>) -> ArrayExpr {
                self.with(ArrayFunc::AppendRow, [other.into().0])
            }

            /// This and then the columns of `other`: `append_col` in formulas.
            pub fn append_columns(&self, other: impl Into<ArrayExpr>) -> ArrayExpr {
                self.with(ArrayFunc::AppendCol, [other.into().0])
            }

            /// The running totals of a vector.
            pub fn cumulative_sum(&self) -> ArrayExpr {
                self.with(ArrayFunc::CumulativeSum, [])
            }

            /// The simplex whose entries are proportional to `exp` of these.
            pub fn softmax(&self) -> ArrayExpr {
                self.with(ArrayFunc::Softmax, [])
            }

            /// The square matrix with this vector on its diagonal: `diag_matrix` in formulas.
            pub fn diagonal_matrix(&self) -> ArrayExpr {
                self.with(ArrayFunc::DiagMatrix, [])
            }

            /// Each row times its entry of `scales`: `diag_pre_multiply(scales, m)` in formulas.
            pub fn scale_rows(&self, scales: impl Into<ArrayExpr>) -> ArrayExpr {
                call(ArrayFunc::DiagPreMultiply, [scales.into().0, self.each()])
            }

            /// The lower factor of a covariance: `cholesky_decompose` in formulas.
            pub fn cholesky(&self) -> ArrayExpr {
                self.with(ArrayFunc::Cholesky, [])
            }

            /// This factor times its transpose: `Chol_to_Corr` in formulas.
            pub fn tcrossprod(&self) -> ArrayExpr {
                self.with(ArrayFunc::CholToCorr, [])
            }
        }

        methods!(@operators $Type: Add add, Sub sub, Div div);
    )*};
    (@operators $Type:ty: $($Trait:ident $method:ident),*) => {$(
        impl<R: Into<ArrayExpr>> ops::$Trait<R> for $Type {
            type Output = ArrayExpr;
            fn $method(self, other: R) -> ArrayExpr {
                ArrayExpr(self.each().binary(Func::$Trait, other.into().0))
            }
        }
    )*};
}

methods!(NamedArray, ArrayExpr);
