//! Rows that would pass for observations: units under the header, and totals at the end.

use super::cell::is_number;
use crate::data::column::{Column, Flaw};
use crate::data::table::Data;
use crate::data::wording::excerpt;
use crate::error::{Result, err};

/// A total may have been taken before the cells were rounded for saving, which moves it by less
/// than this share.
const TOTAL_TOLERANCE: f64 = 0.005;

/// If the first row has words where the rest have numbers, makes every column say so when that row
/// stops its use. Whether the words are units or labels cannot be known, so the row stays.
pub(super) fn explain_units(columns: &mut [(String, Column)], line: u64) {
    fn first(column: &Column) -> &str {
        column.texts().get(0)
    }
    let has_number = |column: &Column| {
        (column.is_numeric() && !column.is_missing(0)) || is_number(first(column))
    };
    let is_word_above_numbers = |column: &Column| {
        let mut below = column.texts().filled().skip(1).peekable();
        below.peek().is_some() && below.all(|(_, text)| is_number(text))
    };
    if columns.iter().any(|(_, column)| has_number(column)) {
        return;
    }
    let Some(unit) = columns
        .iter()
        .find(|(_, column)| !first(column).is_empty() && is_word_above_numbers(column))
        .map(|(_, column)| excerpt(first(column)))
    else {
        return;
    };
    for (_, column) in columns {
        if column.is_missing(0) || is_word_above_numbers(column) {
            let word = if column.is_missing(0) { unit.clone() } else { excerpt(first(column)) };
            let message = format!(
                "`{word}` is not a number, and nor is any cell of this line; if it holds units or \
                 notes, remove it from the file or start it with `# `"
            );
            *column = column.with_flaw(Flaw { index: Some(0), line, message });
        }
    }
}

/// Refuses a last row that is labelled as a total and holds the sum of a column.
pub(super) fn check_totals(data: &Data, last_line: u64) -> Result<()> {
    let last = data.rows() - 1;
    let mut last_texts = data.columns().map(|(_, column)| column.texts().get(last));
    if let Some(label) = last_texts.find(|text| says_total(text))
        && let Some((name, _)) = data.columns().find(|(_, column)| ends_with_sum(column))
    {
        let error = err!(
            Format,
            "line {last_line} is a row of totals, not of data: it is labelled `{}` and holds the \
             sum of `{name}`; remove it from the file",
            excerpt(label)
        );
        return Err(error.naming([name]).at_index(last));
    }
    Ok(())
}

fn says_total(text: &str) -> bool {
    const WORDS: [&str; 8] =
        ["total", "totals", "totale", "totaal", "sum", "summe", "gesamt", "合計"];
    text.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| WORDS.contains(&word))
}

fn ends_with_sum(column: &Column) -> bool {
    let Some((&last, above)) = column.values().and_then(<[f64]>::split_last) else { return false };
    let terms = above.iter().filter(|value| value.abs() > 0.0);
    terms.clone().count() > 1 && (terms.sum::<f64>() - last).abs() < TOTAL_TOLERANCE * last.abs()
}
