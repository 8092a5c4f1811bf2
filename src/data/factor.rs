//! A column seen as groups.

use std::borrow::Cow;
use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::numbers::Numbers;
use super::texts::Texts;

/// The distinct values of a column, in order, and each row's place among them.
#[derive(Debug)]
pub(crate) struct Factor {
    pub labels: Vec<String>,
    pub codes: Vec<u32>,
    /// The decimals that a file gave to every number.
    decimals: Option<usize>,
}

/// The name of the group that a row stands for, in a column of `values` or else of `texts`.
pub(super) fn label<'a>(values: Option<&[f64]>, texts: &'a Texts, row: usize) -> Cow<'a, str> {
    match (texts.get(row), values) {
        // Adding zero turns -0 into 0.
        ("", Some(values)) => (values[row] + 0.0).to_string().into(),
        (text, _) => text.into(),
    }
}

/// `label` with so many `decimals`, if it is a fraction that has fewer.
pub(super) fn with_zeros(label: &str, decimals: usize) -> Option<String> {
    let (whole, fraction) = label.split_once('.')?;
    (fraction.len() < decimals).then(|| format!("{whole}.{fraction:0<decimals$}"))
}

impl Factor {
    /// Groups a complete column of `numbers`, or else of `texts`.
    pub(super) fn new(
        rows: usize,
        numbers: Option<&Numbers>,
        texts: &Texts,
        decimals: Option<usize>,
    ) -> Self {
        let Some(numbers) = numbers else {
            return Self::hashed(rows, None, texts, |row| texts.get(row));
        };
        let values = Some(&numbers.values[..]);
        let bits = |row: usize| (numbers.values[row] + 0.0).to_bits();
        let span = numbers.max - numbers.min;
        let is_short_range = (0.0..(2 * rows) as f64).contains(&span) && span < f64::from(i32::MAX);
        let factor = if !texts.is_empty() {
            Self::hashed(rows, values, texts, |row| (bits(row), texts.get(row)))
        } else if numbers.integer && is_short_range {
            Self::counted(numbers, span as usize)
        } else {
            Self::hashed(rows, values, texts, bits)
        };
        Self { decimals, ..factor }
    }

    /// What `search` finds for group number `code` among the groups of another column.
    ///
    /// A file whose only plot is `1.10` cannot show whether the zero matters. The other column does,
    /// by having a group that is spelled so.
    pub(crate) fn find<T>(&self, code: usize, search: impl Fn(&str) -> Option<T>) -> Option<T> {
        let label = &self.labels[code];
        let as_written = self.decimals.and_then(|decimals| with_zeros(label, decimals));
        as_written.and_then(|spelt| search(&spelt)).or_else(|| search(label))
    }

    /// Groups integers from a short range through a table with a slot for each.
    fn counted(numbers: &Numbers, span: usize) -> Self {
        let mut slots = vec![0; span + 1];
        let mut codes: Vec<u32> =
            numbers.values.iter().map(|value| offset(value - numbers.min)).collect();
        codes.iter().for_each(|&code| slots[code as usize] = 1);
        let mut labels = Vec::new();
        for (offset, slot) in slots.iter_mut().enumerate().filter(|(_, slot)| **slot == 1) {
            *slot = labels.len() as u32;
            labels.push((numbers.min + offset as f64).to_string());
        }
        if labels.len() < slots.len() {
            codes.iter_mut().for_each(|code| *code = slots[*code as usize]);
        }
        Self { labels, codes, decimals: None }
    }

    /// Groups rows by `key`, then sorts the groups.
    fn hashed<K: Hash + Eq>(
        rows: usize,
        values: Option<&[f64]>,
        texts: &Texts,
        key: impl Fn(usize) -> K,
    ) -> Self {
        let mut seen = FxHashMap::default();
        let mut groups = Vec::new();
        let mut code = |row| {
            *seen.entry(key(row)).or_insert_with(|| {
                let value = values.map_or(0.0, |all| all[row] + 0.0);
                let label = label(values, texts, row);
                // Long ids may round to one float, and their digits then give the order.
                let digits = values.and_then(|_| label.parse::<i128>().ok());
                groups.push((value, (digits, label), groups.len()));
                groups.len() as u32 - 1
            })
        };
        let mut codes: Vec<u32> = (0..rows).map(&mut code).collect();

        groups.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.cmp(&b.1)));
        let mut ranks = vec![0; groups.len()];
        let mut labels: Vec<String> = Vec::with_capacity(groups.len());
        for (_, (_, label), code) in groups {
            // `1e18` and the same number in full have two keys but one label.
            if labels.last().is_none_or(|last| *last != label) {
                labels.push(label.into_owned());
            }
            ranks[code] = labels.len() as u32 - 1;
        }
        codes.iter_mut().for_each(|code| *code = ranks[*code as usize]);
        Self { labels, codes, decimals: None }
    }
}

/// A small whole number as an integer. Adding 2^52 leaves it in the low bits, and unlike a cast
/// this vectorises.
fn offset(whole: f64) -> u32 {
    (whole + (1_u64 << 52) as f64).to_bits() as u32
}

/// The one of `values` that each of the `groups` has in all its rows, or none for a group with no
/// rows. `codes` are the rows' groups. The error is the first row that differs from its group.
pub(crate) fn one_for_each_group<T: Copy + PartialEq>(
    values: &[T],
    codes: &[u32],
    groups: usize,
) -> Result<Vec<Option<T>>, usize> {
    let mut found = vec![None; groups];
    for (row, (&value, &code)) in values.iter().zip(codes).enumerate() {
        if *found[code as usize].get_or_insert(value) != value {
            return Err(row);
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use crate::data::{Column, Data};

    fn groups(data: &Data) -> (String, Vec<u32>) {
        let factor = data.factor("g").unwrap();
        (factor.labels.join(" "), factor.codes.clone())
    }

    fn of(column: impl Into<Column>) -> (String, Vec<u32>) {
        groups(&Data::from_columns([("g", column)]).unwrap())
    }

    #[test]
    fn numbers_are_in_numeric_order_and_text_in_lexicographic() {
        assert_eq!(of([2, 1, 3, 1]), ("1 2 3".into(), vec![1, 0, 2, 0]));
        assert_eq!(of([2.0, -0.0, -2.0, 0.0]), ("-2 0 2".into(), vec![2, 1, 0, 1]));
        assert_eq!(of([-0.0, 1.0]), ("0 1".into(), vec![0, 1]));
        assert_eq!(of([100.0, 2.5, -0.0, 0.0]), ("0 2.5 100".into(), vec![2, 1, 0, 0]));
        assert_eq!(of(["2", "10", "2"]), ("10 2".into(), vec![1, 0, 1]));
        assert_eq!(of(Vec::<f64>::new()), (String::new(), vec![]));
    }

    #[test]
    fn ids_that_share_a_float_stay_apart_and_in_order() {
        assert_eq!(of([i64::MIN + 1, 5, i64::MIN, i64::MAX, i64::MAX - 1]).1, [1, 2, 0, 4, 3]);
        let file = Data::from_csv("g\n1e18\n1000000000000000000\n007\n7\n".as_bytes()).unwrap();
        assert_eq!(groups(&file), ("007 7 1000000000000000000".into(), vec![2, 2, 0, 1]));
    }

    #[test]
    fn a_filter_leaves_no_empty_group() {
        let data = Data::from_columns([("g", ["oak", "ash", "elm"])]).unwrap();
        let kept = data.filter_labels("g", |tree| tree != "ash").unwrap();
        assert_eq!(groups(&kept), ("elm oak".into(), vec![1, 0]));
    }
}
