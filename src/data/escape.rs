//! Keeps text as text in a file that a spreadsheet may open.

use std::borrow::Cow;

/// `text` with an apostrophe wherever a spreadsheet might see a formula, number, date or gap.
pub(super) fn protected(text: &str) -> String {
    let start = text.strip_prefix(['.', '(']).unwrap_or(text);
    let is_word = start.starts_with(|first: char| first.is_alphabetic() || "_[".contains(first));
    let values = ["true", "false", "inf", "infinity", "n/a"];
    let is_value = values.iter().any(|word| text.eq_ignore_ascii_case(word));
    let mut safe = String::from(if is_word && !is_value { "" } else { "'" });
    // Where the list separator is a semicolon or a tab, a spreadsheet starts a cell after it.
    let mut starts_cell = false;
    for c in text.chars() {
        if starts_cell && "=+-@'".contains(c) {
            safe.push('\'');
        }
        starts_cell = next_starts_cell(starts_cell, c);
        safe.push(c);
    }
    safe
}

fn next_starts_cell(starts_cell: bool, c: char) -> bool {
    ";\t\r\n".contains(c) || (starts_cell && " \"".contains(c))
}

/// The text that [`protected`] turns into `cell`, or `cell` itself if there is none.
pub(super) fn unprotected(cell: &str) -> Cow<'_, str> {
    if !cell.contains('\'') {
        return cell.into();
    }
    let mut text = String::with_capacity(cell.len());
    let mut starts_cell = false;
    for c in cell.strip_prefix('\'').unwrap_or(cell).chars() {
        if !(starts_cell && c == '\'') {
            text.push(c);
        }
        starts_cell = next_starts_cell(starts_cell, c);
    }
    if !text.is_empty() && protected(&text) == cell { text.into() } else { cell.into() }
}
