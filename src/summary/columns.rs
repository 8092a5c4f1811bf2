//! The summary of a table of data.

use super::interval::Scratch;
use super::moments::first_not_finite;
use super::precis::{Precis, Row, Summarize};
use super::sealed::Sealed;
use crate::data::Data;
use crate::error::{Result, list};

impl Summarize for Data {}

impl Sealed for Data {
    fn precis(&self, prob: f64) -> Result<Precis> {
        let mut scratch = Scratch::default();
        let mut rows = Vec::new();
        let mut missing = Vec::new();
        let mut text = Vec::new();
        let mut empty = Vec::new();
        let mut infinite = Vec::new();
        for (name, column) in self.columns() {
            if column.missing() > 0 {
                missing.push(format!("{} in `{name}`", column.missing()));
            }
            match column.present() {
                None => text.push(name),
                Some(values) if values.is_empty() => empty.push(name),
                Some(values) if first_not_finite(&values).is_some() => infinite.push(name),
                Some(values) => rows.push(Row::of_sample(name, &values, prob, &mut scratch)),
            }
        }
        let mut table = Precis::new(rows, prob);
        if !missing.is_empty() {
            let total = self.rows();
            let counts = missing.join(", ");
            table = table
                .with_note(format!("Missing values, of {total} rows, are left out: {counts}."));
        }
        for (names, what) in [(text, "text"), (empty, "no values"), (infinite, "an infinite value")]
        {
            if !names.is_empty() {
                table = table.with_note(format!(
                    "Columns with {what} are not summarised: {}.",
                    list(&names)
                ));
            }
        }
        Ok(table)
    }
}
