//! The one error type, and the pieces that messages are made of.

use std::fmt;
use std::ops::Deref;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for a program to match on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file could not be read or written.
    Io,
    /// A file of data or a saved fit is malformed or ambiguous.
    Format,
    /// Sizes do not fit together: columns of unequal length, no rows, an empty sample.
    Shape,
    /// No column, parameter or quantity has that name.
    UnknownName,
    /// A group label was not in the fitted data.
    UnseenLabel,
    /// A value that is needed is missing.
    Missing,
    /// A value is impossible where it stands, such as a count of 1.5 or an sd of 0.
    InvalidValue,
    /// A formula could not be read.
    Syntax,
    /// The model does not make sense as written.
    Model,
    /// An argument or a setting is outside its range.
    Setting,
    /// The posterior is highest on a bound of a parameter's support.
    Bound,
    /// The posterior is flat in some direction.
    Flat,
    /// The posterior has no maximum.
    NoMaximum,
    /// The search for the mode did not converge.
    NotConverged,
    /// The model is multilevel, and its effects cannot be integrated out.
    Multilevel,
    /// An approximation puts real mass outside the support, or leaves real mass out.
    Support,
    /// The job is past one of the [`limits`](crate::limits).
    Limit,
    /// The progress callback asked to stop.
    Cancelled,
}

/// An error that names the thing at fault, its value and the way out.
///
/// `Debug` prints the message too, so that `?` in `main` gives something to read. Where a file
/// could not be read or written, `source()` gives the error of the system.
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error(transparent)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
struct Details {
    kind: ErrorKind,
    message: String,
    names: Vec<String>,
    row: Option<usize>,
    source: Option<Cause>,
}

/// Another library's error, shared so that an [`Error`] can be cloned. It is only ever read, so a
/// panic cannot leave it half changed.
#[derive(Clone, Debug)]
struct Cause(Arc<AssertUnwindSafe<Box<dyn std::error::Error + Send + Sync>>>);

impl Deref for Cause {
    type Target = dyn std::error::Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.0.0
    }
}

impl PartialEq for Cause {
    fn eq(&self, other: &Self) -> bool {
        self.to_string() == other.to_string()
    }
}

impl Eq for Cause {}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(Details { kind, message, names: Vec::new(), row: None, source: None }))
    }

    /// Records the error of another library that led to this one.
    pub(crate) fn caused_by(
        mut self,
        cause: impl std::error::Error + Send + Sync + 'static,
    ) -> Self {
        self.0.source = Some(Cause(Arc::new(AssertUnwindSafe(Box::new(cause)))));
        self
    }

    /// Says where the error arose, such as in which file, ahead of its message.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        self.reworded(|message| format!("{place}: {message}"))
    }

    /// Records the columns or parameters at fault.
    pub(crate) fn naming<S: AsRef<str>>(mut self, names: impl IntoIterator<Item = S>) -> Self {
        self.0.names.extend(names.into_iter().map(|name| name.as_ref().to_owned()));
        self
    }

    /// Puts `name` first among those at fault.
    pub(crate) fn about(mut self, name: &str) -> Self {
        self.0.names.retain(|other| other != name);
        self.0.names.insert(0, name.to_owned());
        self
    }

    /// Records the row at fault, given as an index from 0.
    pub(crate) fn at_index(mut self, index: usize) -> Self {
        self.0.row = Some(index + 1);
        self
    }

    /// Rewrites the message and keeps the rest.
    pub(crate) fn reworded(mut self, reword: impl FnOnce(&str) -> String) -> Self {
        self.0.message = reword(&self.0.message);
        self
    }

    /// The error for a `name` that is not among the `known` ones. `what` is a noun such as "column".
    pub(crate) fn unknown<S: AsRef<str>>(what: &str, name: &str, known: &[S]) -> Self {
        let hint = match nearest(name, known) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known.is_empty() => "there are none".to_owned(),
            None => format!("the choices are {}", list(known)),
        };
        Self::new(ErrorKind::UnknownName, format!("no {what} is named `{name}`: {hint}"))
            .naming([name])
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The columns or parameters at fault, if the error is about any.
    pub fn names(&self) -> &[String] {
        &self.0.names
    }

    /// The row at fault, counted from 1, if the error is about one.
    pub fn row(&self) -> Option<usize> {
        self.0.row
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)
    }
}

/// Builds an [`Error`] from a kind and a format string.
macro_rules! err {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}
pub(crate) use err;

/// The known name that `name` is most likely a slip for, if any is close.
pub(crate) fn nearest<'a, S: AsRef<str>>(name: &str, known: &'a [S]) -> Option<&'a str> {
    let name = name.to_lowercase();
    let length = name.chars().count();
    // Edit distance is quadratic, and no one mistypes a name this long by hand.
    if length > 100 {
        return None;
    }
    let allowed = length / 3;
    known
        .iter()
        .map(AsRef::as_ref)
        .filter(|other| other.chars().count().abs_diff(length) <= allowed)
        .map(|other| (strsim::osa_distance(&name, &other.to_lowercase()), other))
        .filter(|&(distance, _)| distance <= allowed)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, other)| other)
}

/// Names in backticks, as "`a`, `b` and `c`", cut short after a dozen.
pub(crate) fn list<S: AsRef<str>>(names: &[S]) -> String {
    const SHOWN: usize = 12;
    let mut items: Vec<_> = names.iter().take(SHOWN).map(|n| format!("`{}`", n.as_ref())).collect();
    if names.len() > SHOWN {
        items.push(format!("{} more", names.len() - SHOWN));
    }
    match items.pop() {
        Some(last) if !items.is_empty() => format!("{} and {last}", items.join(", ")),
        last => last.unwrap_or_default(),
    }
}

/// The first `most` characters, with a space for any that would move a terminal's cursor.
pub(crate) fn head(text: &str, most: usize) -> String {
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let head: String = chars.by_ref().take(most).collect();
    if chars.next().is_some() { head + "..." } else { head }
}
