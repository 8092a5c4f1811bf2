//! Numbers, columns and notes as text, for everything that prints a table.

use std::fmt;

use unicode_width::UnicodeWidthStr;

/// How finely to print numbers that belong together, such as a mean, its sd and its interval.
///
/// Ordinary values get two decimals. Nothing but zero prints as zero, and values that are huge or
/// tiny are in scientific notation. The default suits a number that stands alone.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Digits {
    /// The power of ten of the least difference that must show.
    finest: Option<i32>,
    /// Whether the numbers are so small, as rates are, that two decimals would leave one digit.
    are_small: bool,
    /// The decimals that the user asked for.
    fixed: Option<usize>,
}

impl Digits {
    /// Enough digits to show each of the `spreads`, such as an sd and the width of an interval.
    pub(crate) fn resolving(spreads: impl IntoIterator<Item = f64>) -> Self {
        Self {
            finest: spreads
                .into_iter()
                .filter(|spread| spread.is_finite() && *spread > 0.0)
                .map(magnitude)
                .min(),
            ..Self::default()
        }
    }

    /// Enough digits for an interval, the values in it, and any `other` spread.
    pub(crate) fn for_interval(lower: f64, upper: f64, other: Option<f64>) -> Self {
        let are_small = (lower / 2.0 + upper / 2.0).abs().max(upper - lower) < 0.1;
        Self { are_small, ..Self::resolving(other.into_iter().chain([upper - lower])) }
    }

    /// These digits, unless the user asked for some `decimals`, as with `{:.4}`.
    pub(crate) fn or_fixed(self, decimals: Option<usize>) -> Self {
        Self { fixed: decimals, ..self }
    }

    pub(crate) fn format(self, value: f64) -> String {
        if let Some(decimals) = self.fixed {
            return format!("{:.decimals$}", value + 0.0);
        }
        if value == 0.0 || !value.is_finite() {
            return format!("{:.2}", value + 0.0);
        }
        let own = magnitude(value);
        if !(-5..9).contains(&own) {
            let decimals = self.finest.map_or(2, |finest| own - finest + 1).clamp(2, 16) as usize;
            return format!("{value:.decimals$e}");
        }
        let is_fine = |&finest: &i32| finest < -2 || self.are_small;
        let mut decimals = self.finest.filter(is_fine).map_or(2, |finest| 1 - finest).min(16 - own);
        if own < -decimals {
            decimals = 1 - own;
        }
        format!("{value:.*}", decimals as usize)
    }
}

/// The power of ten of the leading digit.
fn magnitude(value: f64) -> i32 {
    value.abs().log10().floor() as i32
}

/// A share as a percentage, such as `5.5%`, without the noise of binary fractions.
pub(crate) fn percent(share: f64) -> String {
    let digits = format!("{:.12}", 100.0 * share);
    format!("{}%", digits.trim_end_matches('0').trim_end_matches('.'))
}

/// Aligned columns under a line of headings. A column whose cells are all empty is left out.
#[derive(Debug, Default)]
pub(crate) struct Table {
    /// Each column's heading and cells, padded to one width.
    columns: Vec<Vec<String>>,
}

impl Table {
    /// Adds a column of text, flush left.
    pub(crate) fn text(
        self,
        heading: &str,
        cells: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        self.column(
            heading,
            cells.into_iter().map(|cell| printable(cell.as_ref())).collect(),
            |cell, pad| cell + &pad,
        )
    }

    /// Adds a column of formatted numbers, flush right and lined up on their decimal points.
    pub(crate) fn numbers(self, heading: &str, cells: impl IntoIterator<Item = String>) -> Self {
        let fraction = |cell: &String| cell.find('.').map(|point| cell.len() - point);
        let mut cells: Vec<_> = cells.into_iter().collect();
        let longest = cells.iter().filter_map(fraction).max().unwrap_or(0);
        for cell in &mut cells {
            *cell += &" ".repeat(longest - fraction(cell).unwrap_or(longest));
        }
        self.column(heading, cells, |cell, pad| pad + &cell)
    }

    fn column(
        mut self,
        heading: &str,
        mut cells: Vec<String>,
        join: fn(String, String) -> String,
    ) -> Self {
        if cells.iter().any(|cell| !cell.is_empty()) {
            cells.insert(0, printable(heading));
            let width = cells.iter().map(|cell| cell.width()).max().unwrap_or(0);
            let padded = cells.into_iter().map(|cell| {
                let pad = " ".repeat(width - cell.width());
                join(cell, pad)
            });
            self.columns.push(padded.collect());
        }
        self
    }

    /// Writes the table, and under it each of the `notes` as a wrapped paragraph, with no final newline.
    pub(crate) fn write(
        &self,
        f: &mut fmt::Formatter<'_>,
        notes: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> fmt::Result {
        let length = self.columns.iter().map(Vec::len).min().unwrap_or(0);
        let rows = (0..length).map(|row| {
            let cells: Vec<_> = self.columns.iter().map(|column| column[row].as_str()).collect();
            cells.join("  ").trim_end().to_owned()
        });
        let mut paragraphs = vec![rows.collect::<Vec<_>>().join("\n")];
        paragraphs.extend(notes.into_iter().map(|note| wrap(note.as_ref())));
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        f.write_str(&paragraphs.join("\n\n"))
    }
}

/// Breaks text into lines of at most 80 columns, between words.
fn wrap(text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace().map(printable) {
        match lines.last_mut() {
            Some(line) if line.width() + word.width() < 80 => *line += &format!(" {word}"),
            _ => lines.push(word),
        }
    }
    lines.join("\n")
}

/// Names come from users' files, and a control character in one would break the layout.
fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_follow_the_spread() {
        for (value, spread, text) in [
            (154.597, 0.41, "154.60"),
            (0.9912, 0.04, "0.99"),
            (0.0, 0.04, "0.00"),
            (-0.0012, 1.0, "-0.0012"),
            (1.000_52, 0.000_3, "1.00052"),
            (2.57e-9, 1e-9, "2.57e-9"),
            (1.234_56e12, 3e8, "1.23456e12"),
            (1e300, 0.0, "1.00e300"),
        ] {
            assert_eq!(Digits::resolving([spread]).format(value), text);
        }
    }

    #[test]
    fn percentages_are_short() {
        assert_eq!([(1.0 - 0.89) / 2.0, 0.5, 0.9995].map(percent), ["5.5%", "50%", "99.95%"]);
    }
}
