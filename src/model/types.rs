//! What a line declares besides its role: `transpars> matrix[actor,4]: alpha <<- ...`.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use crate::expr::{Dense, Expr, Process, symbol};

/// The name of the row.
pub(crate) const ROW: &str = "i";

#[derive(Clone, Debug, Default)]
pub(crate) struct Declaration {
    pub(crate) ty: Option<Type>,
    pub(crate) prefix: Option<Prefix>,
    /// Whether a definition was written with `<<-`.
    pub(crate) whole: bool,
    /// The lines, this among them, that are one draw from a multivariate distribution.
    pub(crate) together: Option<Range<usize>>,
    /// What stands left of `~`, if that is not a column: a definition, or an array in the data.
    pub(crate) variate: Option<Expr>,
    pub(crate) origin: Origin,
}

/// How expansion came to write a line.
#[derive(Clone, Debug, Default)]
pub(crate) enum Origin {
    #[default]
    User,
    /// A step in working out an array.
    Hidden,
    /// One row or column of a matrix, with the place in its name where an entry's label goes.
    Slice { label_at: usize },
    /// Standard Normals, of which a process is a linear function.
    Noise,
    /// The values in the gaps of this column.
    Imputed(String),
    /// An outcome whose rows are jointly Normal. Its distribution is that of each row given all the
    /// others.
    Joint {
        /// Each row's share of the joint log density.
        density: Expr,
        mean: Expr,
        /// The covariance is `sd^2 L L'` for this lower `factor` `L`.
        sd: Expr,
        factor: Arc<Dense>,
        process: Arc<Process>,
    },
    /// An outcome with this many values, which are not the table's rows.
    Beside(usize),
    /// An outcome that has one value for each group of this column.
    Keyed(String),
    /// A discrete outcome that is summed over these states wherever it is unknown.
    Summed(Vec<f64>),
}

impl Declaration {
    pub(crate) fn is_plain(&self) -> bool {
        self.ty.is_none() && self.prefix.is_none() && !self.whole && self.variate.is_none()
    }
}

/// What is done with a definition's values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Prefix {
    /// They are reported with the draws.
    Reported,
    /// They are reported, and no density may use them.
    Generated,
    /// They depend on data alone.
    Data,
}

impl Prefix {
    pub(crate) const NAMES: [(&str, Self); 4] = [
        ("transpars", Self::Reported),
        ("save", Self::Reported),
        ("gq", Self::Generated),
        ("transdata", Self::Data),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES.iter().find(|known| known.1 == self).map_or("", |known| known.0)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Type {
    pub(crate) kind: Kind,
    pub(crate) dims: Vec<Dim>,
    /// The subscripts after the name: there is one value of the type for each of their positions.
    pub(crate) each: Vec<Dim>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Real,
    Vector,
    Matrix,
    Simplex,
    Ordered,
    Correlation,
    CorrelationFactor,
}

impl Kind {
    /// Each with its name in formulas and its number of dimensions.
    pub(crate) const NAMES: [(&str, Self, usize); 9] = [
        ("real", Self::Real, 0),
        ("int", Self::Real, 0),
        ("vector", Self::Vector, 1),
        ("row_vector", Self::Vector, 1),
        ("matrix", Self::Matrix, 2),
        ("simplex", Self::Simplex, 1),
        ("ordered", Self::Ordered, 1),
        ("corr_matrix", Self::Correlation, 1),
        ("cholesky_factor_corr", Self::CorrelationFactor, 1),
    ];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES.iter().find(|known| known.1 == self).map_or("", |known| known.0)
    }

    /// Whether its one size is of both its axes.
    pub(crate) fn is_square(self) -> bool {
        matches!(self, Self::Correlation | Self::CorrelationFactor)
    }
}

/// The length of one axis of a vector or matrix: a number, or a name. A name is a scalar of the
/// data; a column, whose groups then label the axis; or `i`, for the rows.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Dim {
    /// This many entries, numbered from 1.
    Count(usize),
    /// A scalar or a column.
    Name(String),
}

impl Dim {
    /// One entry for each row of the table: `i` in formulas.
    pub fn rows() -> Self {
        ROW.into()
    }
}

impl From<usize> for Dim {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl From<&str> for Dim {
    fn from(name: &str) -> Self {
        Self::Name(name.to_owned())
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Name(name) => f.write_str(&symbol(name)),
        }
    }
}

impl Type {
    pub(crate) fn new(kind: Kind, dims: impl IntoIterator<Item = Dim>) -> Self {
        Self { kind, dims: dims.into_iter().collect(), each: Vec::new() }
    }

    /// One number for each row: `x[i]`.
    pub(crate) fn per_row() -> Self {
        Self { each: vec![ROW.into()], ..Self::new(Kind::Real, []) }
    }

    /// The names among its sizes.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.each.iter().chain(&self.dims).filter_map(|dim| match dim {
            Dim::Name(name) => Some(&name[..]),
            Dim::Count(_) => None,
        })
    }

    /// The declaration of `name`, which is as printed, as in `vector[2]: v[g]`.
    pub(crate) fn text(&self, name: &str) -> String {
        let brackets = |dims: &[Dim]| match dims {
            [] => String::new(),
            _ => format!("[{}]", dims.iter().map(Dim::to_string).collect::<Vec<_>>().join(", ")),
        };
        let declared = format!("{name}{}", brackets(&self.each));
        // A lone number with no type would read as one entry.
        if self.kind == Kind::Real && !matches!(self.each[..], [] | [Dim::Count(_)]) {
            return declared;
        }
        format!("{}{}: {declared}", self.kind.name(), brackets(&self.dims))
    }
}
