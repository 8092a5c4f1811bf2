//! Noticing a spreadsheet's row of totals, which would pass for one more observation.

use crate::data::texts::excerpt;
use crate::data::{Column, Data};
use crate::error::{Result, err};

/// Refuses a last row that is labelled as a total and holds the sum of a column.
pub(super) fn check(data: &Data, last_line: u64) -> Result<()> {
    let last = data.rows() - 1;
    let Some(label) =
        data.columns.iter().map(|column| column.texts().get(last)).find(|text| says_total(text))
    else {
        return Ok(());
    };
    match data.names().iter().zip(data.columns.iter()).find(|(_, column)| ends_with_sum(column)) {
        Some((name, _)) => {
            let label = excerpt(label);
            let error = err!(
                Format,
                "line {last_line} is a row of totals, not of data: it is labelled `{label}` and holds the sum of `{name}`; remove it from the file"
            );
            Err(error.naming([name]).at_index(last))
        }
        None => Ok(()),
    }
}

fn says_total(text: &str) -> bool {
    const WORDS: [&str; 8] =
        ["total", "totals", "totale", "totaal", "sum", "summe", "gesamt", "合計"];
    text.to_lowercase().split(|c: char| !c.is_alphabetic()).any(|word| WORDS.contains(&word))
}

fn ends_with_sum(column: &Column) -> bool {
    let Some((&last, above)) = column.values().and_then(<[f64]>::split_last) else { return false };
    let terms = above.iter().filter(|value| value.abs() > 0.0);
    // The total may have been taken before the cells were rounded for saving.
    terms.clone().count() > 1 && (terms.sum::<f64>() - last).abs() < 0.005 * last.abs()
}
