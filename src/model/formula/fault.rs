//! An error with its place in the text, and how the place is shown.

use unicode_width::UnicodeWidthStr;
use winnow::stream::Offset;

use crate::error::{Error, head};

/// Characters of the line that are shown on each side of the place, and of the place itself.
const WINDOW: usize = 60;

/// Characters of a message that are kept. Only an absurdly long name makes more.
const MESSAGE: usize = 1000;

pub(super) type Parsed<'a, T> = Result<T, Fault<'a>>;

pub(super) struct Fault<'a> {
    pub(super) error: Error,
    /// A slice of the formula's own text, which is how its position is known.
    pub(super) at: Option<&'a str>,
}

/// Builds a [`Fault`] from a place, a kind and a format string.
macro_rules! fault {
    ($at:expr, $($error:tt)+) => {
        $crate::model::formula::fault::Fault { error: $crate::error::err!($($error)+), at: Some($at) }
    };
}
pub(super) use fault;

impl From<Error> for Fault<'_> {
    fn from(error: Error) -> Self {
        Self { error, at: None }
    }
}

impl Fault<'_> {
    pub(super) fn naming(self, name: &str) -> Self {
        Self { error: self.error.naming([name]), ..self }
    }

    /// The error, with the line's number before it, and the line and a pointer after it.
    pub(super) fn shown_in(self, text: &str) -> Error {
        let Some(at) = self.at else { return self.error };
        let (before, rest) = text.split_at(at.offset_from(&text));
        let number = 1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count();
        let before = before.rsplit(['\n', '\r']).next().unwrap_or_default().trim_start();
        let rest = rest.split(['\n', '\r']).next().unwrap_or_default();
        let (at, after) = rest.split_at(at.len().min(rest.len()));

        let before = match before.char_indices().nth_back(WINDOW) {
            Some((cut, _)) => format!("...{}", head(&before[cut..], usize::MAX)),
            None => head(before, usize::MAX),
        };
        let at = head(at, WINDOW);
        let after = head(after.trim_end(), WINDOW);
        let indent = " ".repeat(before.width());
        let pointer = "^".repeat(at.width().max(1));
        self.error.reworded(|message| {
            let message = head(message, MESSAGE);
            format!("line {number}: {message}\n    {before}{at}{after}\n    {indent}{pointer}")
        })
    }
}
