//! Data in and out.

use criterion::Criterion;
use rethinking::prelude::*;
use serde_json::json;

use crate::kinds::data;
use crate::{ROWS, sizes};

pub fn tables(c: &mut Criterion) {
    let with_groups = |rows: usize| {
        let labels: Vec<f64> = (0..rows / 20).map(|group| group as f64).collect();
        Ok((data(rows)?, Data::from_columns([("g", labels.clone()), ("size", labels)])?))
    };
    sizes(c, "data/join", &ROWS, with_groups, |(rows, groups)| rows.join(groups, "g"));
    sizes(c, "data/with_groups", &ROWS, with_groups, |(rows, groups)| {
        rows.with_groups("g", groups)
    });
    sizes(c, "data/append", &ROWS, data, |data| data.append(data));
    sizes(c, "data/fill_missing", &ROWS, data, |data| data.fill_missing("gappy", 0.0));
    sizes(c, "data/write_csv x 12", &ROWS, data, |data| data.write_csv(&mut Vec::new()));
    #[cfg(feature = "serde")]
    let records = |rows: usize| {
        let record = |row: usize| json!({ "x": row as f64 / 7.0, "g": format!("g{}", row % 50) });
        Ok((0..rows).map(record).collect::<Vec<_>>())
    };
    #[cfg(feature = "serde")]
    sizes(c, "data/from_rows x 2", &ROWS, records, |records| Data::from_rows(records));
    let text = |rows: usize| {
        let data = data(rows)?;
        let (x, y) = (data.numbers("x")?.to_vec(), data.numbers("y")?.to_vec());
        Ok(json!({ "N": rows, "x": x, "y": y }).to_string())
    };
    sizes(c, "data/from_json x 2", &ROWS, text, |text| Data::from_json(text.as_bytes()));
}
