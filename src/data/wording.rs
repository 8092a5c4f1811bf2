//! How messages speak of data.

use crate::error::head;

/// A user's text on one line, cut to fit in a message or a printed table.
pub(super) fn excerpt(text: &str) -> String {
    head(text, 40)
}

/// "1 row", "2 rows".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// "a scalar", "a vector of 3", "a 2 x 3 matrix".
pub(super) fn describe(shape: &[usize]) -> String {
    let sizes: Vec<_> = shape.iter().map(usize::to_string).collect();
    match shape.len() {
        0 => "a scalar".to_owned(),
        1 => format!("a vector of {}", sizes[0]),
        2 => format!("a {} matrix", sizes.join(" x ")),
        _ => format!("a {} array", sizes.join(" x ")),
    }
}
