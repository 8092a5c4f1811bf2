//! Reasons to doubt a result, which the result carries and prints.

use std::fmt;

/// What a [`Warning`] is about, for a program to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum WarningKind {
    /// It was loaded from version 1 of the saved format, which kept only the words.
    Unrecorded,
    /// The chains did not converge.
    NotConverged,
    /// The chains converged, but some of NUTS's trajectories diverged.
    Divergences,
    /// Some of NUTS's trajectories reached the limit on tree depth.
    TreeDepth,
    /// The posterior is far from the Gaussian that stands for it.
    PoorApproximation,
    /// The mode of a multilevel model has a scale or a correlation at a bound.
    AtBound,
    /// The posterior has other modes with real mass.
    OtherModes,
    /// Components of a mixture can swap labels.
    LabelSwitching,
    /// A notable share of the Gaussian was outside the support, and was drawn again.
    Redrawn,
    /// Importance sampling is unreliable, going by its Pareto k.
    ParetoK,
    /// The data had no rows, so the result is the prior.
    NoRows,
    /// WAIC or PSIS was asked of rows that the model was not fitted to.
    NotFitted,
    /// The priors and the data pull some quantities different ways.
    PriorConflict,
    /// The priors decide some quantities, on which the data say little.
    WeakLikelihood,
}

/// A reason to doubt a result. It prints as its message.
///
/// ```
/// use rethinking::{WarningKind, prelude::*};
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?;
/// let warnings = Nuts::new().draws(10).run(&model, &data, 42)?.typed_warnings();
/// assert_eq!(warnings[0].kind(), WarningKind::NotConverged);
/// assert_eq!(warnings[0].names(), ["p"]);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Warning {
    kind: WarningKind,
    message: String,
    names: Vec<String>,
}

impl Warning {
    pub(crate) fn new(kind: WarningKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), names: Vec::new() }
    }

    /// Records the parameters in doubt.
    pub(crate) fn naming<S: AsRef<str>>(mut self, names: impl IntoIterator<Item = S>) -> Self {
        self.names.extend(names.into_iter().map(|name| name.as_ref().to_owned()));
        self
    }

    /// Says first where it arose, such as in which of several models.
    pub(crate) fn within(self, place: &str) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    /// What it is about.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    /// What is wrong and what to do, in plain words.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The parameters in doubt, if the warning is about some and not others.
    pub fn names(&self) -> &[String] {
        &self.names
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

/// The message of each warning.
pub(crate) fn messages(warnings: &[Warning]) -> Vec<String> {
    warnings.iter().map(Warning::to_string).collect()
}

/// Builds a [`Warning`] from a kind and a format string.
macro_rules! warning {
    ($kind:ident, $($message:tt)+) => {
        $crate::warning::Warning::new($crate::warning::WarningKind::$kind, format!($($message)+))
    };
}
pub(crate) use warning;
