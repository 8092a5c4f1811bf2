//! The text of a column's cells, in one buffer.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

/// A text for each row. Rows that were never set are empty.
#[derive(Clone, Default)]
pub(super) struct Texts {
    buffer: String,
    ends: Vec<usize>,
}

impl Texts {
    /// Sets the text of a `row` that lies past all those set so far.
    pub fn set(&mut self, row: usize, text: &str) {
        if text.is_empty() {
            return;
        }
        self.ends.resize(row, self.buffer.len());
        if text.is_ascii() {
            self.buffer.push_str(text);
        } else {
            // An accent may be stored with its letter or after it; both must name one group.
            self.buffer.extend(text.nfc());
        }
        self.ends.push(self.buffer.len());
    }

    pub fn get(&self, row: usize) -> &str {
        let Some(&end) = self.ends.get(row) else { return "" };
        let start = if row == 0 { 0 } else { self.ends[row - 1] };
        &self.buffer[start..end]
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The rows that have text, with it.
    pub fn filled(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        (0..self.ends.len()).map(|row| (row, self.get(row))).filter(|(_, text)| !text.is_empty())
    }

    pub fn take(&self, rows: &[usize]) -> Self {
        let mut taken = Self::default();
        if !self.is_empty() {
            rows.iter().enumerate().for_each(|(to, &from)| taken.set(to, self.get(from)));
        }
        taken
    }
}

/// A user's text on one line, cut to fit in a message or a printed table.
pub(super) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 40;
    let mut chars = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut shown: String = chars.by_ref().take(SHOWN).collect();
    if chars.next().is_some() {
        shown.push_str("...");
    }
    shown
}

/// `text` with an apostrophe wherever a spreadsheet might see a formula, number or date.
pub(super) fn protected(text: &str) -> String {
    let start = text.strip_prefix(['.', '(']).unwrap_or(text);
    let is_word = start.starts_with(|first: char| first.is_alphabetic() || "_[".contains(first));
    let is_truth =
        ["true", "false", "inf", "infinity"].iter().any(|w| text.eq_ignore_ascii_case(w));
    let mut safe = String::from(if is_word && !is_truth { "" } else { "'" });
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
