//! The text of a column's cells, in one buffer.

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
