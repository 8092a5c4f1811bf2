//! The values at which a regression figure holds the predictors that it does not vary.

use crate::data::{Column, Data};
use crate::error::{Error, Result, err, list};
use crate::expr::number;
use crate::predict::Predictor;
use crate::summary::table::Digits;

/// A table of one row with every other predictor, and "name = value" for each.
/// `chosen` are the user's own values.
pub(super) fn hold(
    predictor: &Predictor,
    data: &Data,
    x: &str,
    chosen: &[(String, String)],
) -> Result<(Data, Vec<String>)> {
    // Each column, and whether the model reads it as numbers and not only as groups.
    let columns = predictor.columns().into_iter().map(|column| (column.name, column.as_numbers));

    // Two spellings may name one column.
    let same =
        |a: &str, b: &str| data.find(a).zip(data.find(b)).is_some_and(|(a, b)| std::ptr::eq(a, b));
    let (varied, others): (Vec<_>, Vec<_>) = columns.partition(|(name, _)| same(name, x));
    let names: Vec<_> = others.iter().map(|(name, _)| name).collect();
    match varied.first() {
        Some((_, true)) => {}
        Some(_) => {
            return Err(err!(
                Model,
                "the model uses `{x}` as groups, so there is no line to draw over it; use `forest`"
            )
            .naming([x]));
        }
        None => {
            let has = if names.is_empty() { "none".to_owned() } else { list(&names) };
            return Err(err!(
                UnknownName,
                "`{x}` is not a predictor of this outcome, which has {has}"
            )
            .naming([x]));
        }
    }
    if let Some((name, _)) =
        chosen.iter().find(|(name, _)| !names.iter().any(|other| same(name, other)))
    {
        return Err(Error::unknown("other predictor", name, &names));
    }

    let (mut row, mut notes) = (Data::with_rows(1), Vec::new());
    for (name, numeric) in &others {
        let given = chosen.iter().rfind(|(other, _)| same(name, other)).map(|(_, value)| value);
        let (column, shown) = if *numeric {
            let value = given.map_or_else(
                || median(data, name),
                |text| {
                    text.parse().map_err(|_| {
                        err!(Setting, "`{name}` is held at `{text}`, but the model needs a number")
                            .naming([name])
                    })
                },
            )?;
            let exact = Some(number(value)).filter(|text| text.len() <= 8);
            (Column::from([value]), exact.unwrap_or_else(|| Digits::default().format(value)))
        } else {
            let label = given.map_or_else(|| commonest(data, name), |label| Ok(label.clone()))?;
            (Column::from([label.as_str()]), label)
        };
        row = row.with_column(name, column)?;
        notes.push(format!("{name} = {shown}"));
    }
    Ok((row, notes))
}

/// The lower median, which is one of the values, so a count stays a count.
fn median(data: &Data, name: &str) -> Result<f64> {
    let mut values = data.numbers(name)?.to_vec();
    Ok(*values.select_nth_unstable_by((data.rows() - 1) / 2, f64::total_cmp).1)
}

/// The label with the most rows, or the first of those that tie.
fn commonest(data: &Data, name: &str) -> Result<String> {
    let factor = data.factor(name)?;
    let mut counts = vec![0usize; factor.labels.len()];
    factor.codes.iter().for_each(|&code| counts[code as usize] += 1);
    let best = (0..counts.len()).rev().max_by_key(|&code| counts[code]).unwrap_or(0);
    Ok(factor.labels[best].clone())
}
