//! What stands left of `%*%`.

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Basis {
    /// The columns `X.1`, `X.2`, ...
    Columns(String),
    Spline {
        column: String,
        knots: Knots,
        degree: usize,
    },
}

/// The knots of a spline, with the two at its ends.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Knots {
    /// This many, at evenly spaced quantiles of the fitted data.
    Count(usize),
    At(Vec<f64>),
}
