//! Whole vectors and matrices in an expression, and positions in them.

use std::sync::Arc;

/// An operation on whole arrays. None reaches the graph: expansion turns each into entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ArrayFunc {
    /// `c(a, b)`
    List,
    /// `m[g, 2]`: the array, and then its subscripts.
    Subscript,
    /// `1:E` as a subscript.
    Range,
    /// A subscript that is left empty.
    All,
    /// `i`
    Row,
    /// `%*%`
    Product,
    AppendRow,
    AppendCol,
    Repeat,
    Sum,
    CumulativeSum,
    DotProduct,
    Softmax,
    Transpose,
    DiagMatrix,
    DiagPreMultiply,
    DiagPostMultiply,
    QuadFormDiag,
    ComposeNoncentered,
    CholToCorr,
    Cholesky,
    Distances,
    Covariance(Kernel),
    MergeMissing,
}

/// How a covariance falls with distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kernel {
    SquaredExponential,
    Exponential,
    Matern32,
    Matern52,
}

impl ArrayFunc {
    /// Each that is written as a call, with its names and its number of arguments if that is fixed.
    pub(crate) const CALLS: &[(Self, &[&str], Option<usize>)] = &[
        (Self::List, &["c"], None),
        (Self::AppendRow, &["append_row", "rbind"], Some(2)),
        (Self::AppendCol, &["append_col", "cbind"], Some(2)),
        (Self::Repeat, &["rep_vector", "rep"], Some(2)),
        (Self::Sum, &["sum"], Some(1)),
        (Self::CumulativeSum, &["cumulative_sum", "cumsum"], Some(1)),
        (Self::DotProduct, &["dot_product"], Some(2)),
        (Self::Softmax, &["softmax"], None),
        (Self::Transpose, &["t", "transpose"], Some(1)),
        (Self::DiagMatrix, &["diag_matrix"], Some(1)),
        (Self::DiagPreMultiply, &["diag_pre_multiply"], Some(2)),
        (Self::DiagPostMultiply, &["diag_post_multiply"], Some(2)),
        (Self::QuadFormDiag, &["quad_form_diag"], Some(2)),
        (Self::ComposeNoncentered, &["compose_noncentered"], Some(3)),
        (Self::CholToCorr, &["Chol_to_Corr", "multiply_lower_tri_self_transpose"], Some(1)),
        (Self::Cholesky, &["cholesky_decompose"], Some(1)),
        (Self::Distances, &["dist"], None),
        (Self::Covariance(Kernel::SquaredExponential), &["cov_GPL2"], Some(4)),
        (Self::Covariance(Kernel::Exponential), &["cov_GPL1"], Some(4)),
        (Self::Covariance(Kernel::Matern32), &["cov_Matern32"], Some(4)),
        (Self::Covariance(Kernel::Matern52), &["cov_Matern52"], Some(4)),
        (Self::MergeMissing, &["merge_missing"], Some(2)),
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Subscript => "[",
            Self::Range => ":",
            Self::All => "",
            Self::Row => "i",
            Self::Product => "%*%",
            _ => Self::CALLS.iter().find(|call| call.0 == self).map_or("", |call| call.1[0]),
        }
    }
}

/// A position along an axis, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Index {
    At(usize),
    /// That of each row's label in `column` among the levels of `groups`.
    Level {
        column: Arc<str>,
        groups: Arc<str>,
    },
    /// Each row's value in `column`, which runs from 1 to `len`.
    Number {
        column: Arc<str>,
        len: usize,
    },
    /// The row's own, in the fitted table.
    Row,
    /// Each point's own along one axis of a grid.
    Grid(Grid, usize),
    /// The value at a position of a vector in the data. It is a label among the levels of `groups`,
    /// or else runs from 1 to `len`.
    Listed {
        vector: Arc<str>,
        at: Box<Index>,
        groups: Option<Arc<str>>,
        len: usize,
    },
}

/// The positions of an array, as the rows of a table of its own. The last axis changes fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Grid {
    Line(usize),
    Rectangle(usize, usize),
    /// The diagonal of a square matrix and what lies above it.
    Triangle(usize),
}

impl Grid {
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Line(len) => len,
            Self::Rectangle(rows, columns) => rows * columns,
            Self::Triangle(side) => side * (side + 1) / 2,
        }
    }

    /// Each point's position along `axis`.
    pub(crate) fn positions(self, axis: usize) -> Vec<usize> {
        let along = move |row| move |column| [row, column][axis];
        match self {
            Self::Line(len) => (0..len).collect(),
            Self::Rectangle(rows, columns) => {
                (0..rows).flat_map(|row| (0..columns).map(along(row))).collect()
            }
            Self::Triangle(side) => (0..side).flat_map(|row| (row..side).map(along(row))).collect(),
        }
    }
}

impl Index {
    /// Each entry's own position in a vector of `len`.
    pub(crate) fn own(len: usize) -> Self {
        Self::Grid(Grid::Line(len), 0)
    }

    /// The column of the table that gives the position.
    pub(crate) fn column(&self) -> Option<&str> {
        match self {
            Self::Level { column, .. } | Self::Number { column, .. } => Some(column),
            Self::Listed { at, .. } => at.column(),
            _ => None,
        }
    }

    /// Whether it is found from the rows of a table.
    pub(crate) fn reads_table(&self) -> bool {
        match self {
            Self::At(_) | Self::Grid(..) => false,
            Self::Listed { at, .. } => at.reads_table(),
            _ => true,
        }
    }
}
