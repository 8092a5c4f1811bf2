//! Tables and results for other programs to read. They go one way: nothing loads them back.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::fields::Extended;
use crate::compare::{Coeftab, Comparison, Score, Sensitivity};
use crate::data::{Cell, Data};
use crate::predict::Band;
use crate::summary::Precis;
use crate::warning::messages;

/// A list of rows, each a map from the names of the columns. A missing value is `None`, and in
/// text an infinite one is `"Inf"` or `"-Inf"`.
impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..self.rows()).map(|row| Row(self, row)))
    }
}

struct Row<'a>(&'a Data, usize);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let &Self(data, row) = self;
        let mut map = serializer.serialize_map(Some(data.names().len()))?;
        for (name, column) in data.columns() {
            match column.cell(row) {
                Cell::Missing => map.serialize_entry(name, &None::<f64>)?,
                Cell::Integer(value) => map.serialize_entry(name, &value)?,
                Cell::Number(value) => map.serialize_entry(name, &Extended(value))?,
                Cell::Text(text) => map.serialize_entry(name, text)?,
            }
        }
        map.end()
    }
}

/// Writes each type as a struct of these fields, and then the `rows` of its `to_data`.
macro_rules! results {
    ($($Type:ident($own:ident) { $($field:ident: $value:expr),* })+) => {$(
        #[doc = concat!("The fields ", $("`", stringify!($field), "`, ",)* "and the `rows` of `to_data`.")]
        impl Serialize for $Type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeStruct;

                let $own = self;
                let count = [$(stringify!($field),)* "rows"].len();
                let mut fields = serializer.serialize_struct(stringify!($Type), count)?;
                $(fields.serialize_field(stringify!($field), &$value)?;)*
                fields.serialize_field("rows", &self.to_data())?;
                fields.end()
            }
        }
    )+};
}

results! {
    Precis(table) { prob: table.prob(), warnings: table.notes() }
    Band(band) {
        name: band.name(),
        interval: band.rule_name(),
        prob: band.prob(),
        warnings: band.warnings()
    }
    Score(score) {
        criterion: score.criterion().to_string(),
        deviance: score.deviance(),
        elpd: score.elpd(),
        penalty: score.penalty(),
        warnings: score.notes()
    }
    Comparison(table) { criterion: table.criterion().to_string(), warnings: table.notes() }
    Coeftab(table) { warnings: table.notes() }
    Sensitivity(table) { warnings: messages(table.typed_warnings()) }
}
