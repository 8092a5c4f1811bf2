//! Tables from anything that serde can serialise.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::ser::{self, Serialize};

use super::convert::{GrowingColumn, Value};
use super::table::Data;
use crate::error::{Error, Result, err};
use crate::limits;

impl Data {
    /// A table with a row for each struct or map, and a column for each field. Needs the feature
    /// `serde`.
    ///
    /// | A field that is | Gives |
    /// | --- | --- |
    /// | A number, `bool` or string | A column of that name |
    /// | An enum variant with no data | Its name, as a label |
    /// | `None`, or skipped | A missing value |
    /// | A struct or map `a` | The columns `a.x`, `a.y`, ... |
    /// | An array, `Vec` or tuple `X` | The columns `X.1`, `X.2`, ..., which are the matrix `X` |
    ///
    /// With no rows there are no fields to see, so the table has whichever columns a model reads.
    /// Fitting it gives the prior.
    ///
    /// ```
    /// #[derive(serde::Serialize)]
    /// struct Visit {
    ///     arm: &'static str,
    ///     bought: bool,
    /// }
    ///
    /// let visits = [Visit { arm: "A", bought: false }, Visit { arm: "B", bought: true }];
    /// let data = rethinking::data::Data::from_rows(&visits)?;
    /// assert_eq!(data.numbers("bought")?.to_vec(), [0.0, 1.0]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a row is not a struct or a map; or a field is an enum variant with data, is there twice,
    /// or is a number in one row and text in another.
    pub fn from_rows(rows: impl IntoIterator<Item = impl Serialize>) -> Result<Self> {
        let mut table = Table::default();
        for row in rows {
            if let Err(Fault(error)) = row.serialize(&mut table) {
                return Err(error.within(format!("row {}", table.row + 1)).at_index(table.row));
            }
            table.row += 1;
            limits::check_rows(table.row)?;
        }
        table.finish()
    }
}

/// The columns so far, and the place that serde has come to.
#[derive(Default)]
struct Table {
    columns: Vec<(String, GrowingColumn)>,
    positions: FxHashMap<String, usize>,
    row: usize,
    /// The name of the current field, with those of the fields that it is in.
    path: String,
    /// The entries so far of each array that the field is in.
    entries: Vec<usize>,
    /// A map's key, until its value comes.
    key: String,
}

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Fault(Error);

impl ser::Error for Fault {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self(err!(InvalidValue, "{message}"))
    }
}

type Step = Result<(), Fault>;

impl Table {
    fn column(&mut self) -> Result<&mut GrowingColumn, Fault> {
        if self.path.is_empty() {
            return Err(self.not_a_row());
        }
        let position = match self.positions.get(&self.path) {
            Some(&position) => position,
            None => {
                limits::check(
                    "fields",
                    &[self.columns.len() + 1],
                    limits::CSV_COLUMNS,
                    "use fewer",
                )
                .map_err(Fault)?;
                self.positions.insert(self.path.clone(), self.columns.len());
                self.columns.push((self.path.clone(), GrowingColumn::default()));
                self.columns.len() - 1
            }
        };
        Ok(&mut self.columns[position].1)
    }

    fn cell(&mut self, value: impl Value) -> Step {
        let row = self.row;
        self.column()?.set(row, value).map_err(|problem| self.refuse(problem))
    }

    fn field(&mut self, name: impl fmt::Display, value: &(impl Serialize + ?Sized)) -> Step {
        use fmt::Write;

        let outer = self.path.len();
        let dot = if outer == 0 { "" } else { "." };
        write!(self.path, "{dot}{name}").expect("a string takes any text");
        value.serialize(&mut *self)?;
        self.path.truncate(outer);
        Ok(())
    }

    fn start_array(&mut self) -> Result<&mut Self, Fault> {
        if self.path.is_empty() {
            return Err(self.not_a_row());
        }
        self.entries.push(0);
        Ok(self)
    }

    fn entry(&mut self, value: &(impl Serialize + ?Sized)) -> Step {
        let count = self.entries.last_mut().expect("an entry is in an array");
        *count += 1;
        let number = *count;
        self.field(number, value)
    }

    fn not_a_row(&self) -> Fault {
        Fault(err!(Shape, "it has no named fields; give structs or maps"))
    }

    fn refuse(&self, problem: &str) -> Fault {
        Fault(err!(InvalidValue, "the field `{}` {problem}", self.path).naming([&self.path]))
    }

    fn variant_with_data(&self, variant: &str) -> Fault {
        self.refuse(&format!(
            "is the variant `{variant}`, which holds data; give the enum a `#[serde(tag = ..)]`"
        ))
    }

    fn finish(self) -> Result<Data> {
        let mut data = Data::with_rows(self.row);
        Arc::make_mut(&mut data.beside).awaits_rows = self.row == 0;
        // A struct that is `None` in some row is met there as one missing cell.
        let is_outer = |name: &str| {
            let prefix = format!("{name}.");
            self.positions.keys().any(|other| other.starts_with(&prefix))
        };
        for (name, column) in self.columns {
            if column.has_values() || !is_outer(&name) {
                data.put(&name, column.finish(self.row))?;
            }
        }
        Ok(data)
    }
}

macro_rules! cells {
    ($($method:ident($type:ty),)+) => {$(
        fn $method(self, value: $type) -> Step {
            self.cell(value)
        }
    )+};
}

impl ser::Serializer for &mut Table {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = ser::Impossible<(), Fault>;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = ser::Impossible<(), Fault>;

    cells! {
        serialize_bool(bool),
        serialize_i8(i8),
        serialize_i16(i16),
        serialize_i32(i32),
        serialize_i64(i64),
        serialize_i128(i128),
        serialize_u8(u8),
        serialize_u16(u16),
        serialize_u32(u32),
        serialize_u64(u64),
        serialize_u128(u128),
        serialize_f32(f32),
        serialize_f64(f64),
        serialize_str(&str),
    }

    fn serialize_char(self, value: char) -> Step {
        self.cell(value.to_string())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Step {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Step {
        self.column().map(drop)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Step {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Step {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Step {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Step {
        self.cell(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Step {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T>(self, _: &str, _: u32, variant: &str, _: &T) -> Step
    where
        T: Serialize + ?Sized,
    {
        Err(self.variant_with_data(variant))
    }

    fn serialize_seq(self, _: Option<usize>) -> Result<Self, Fault> {
        self.start_array()
    }

    fn serialize_tuple(self, _: usize) -> Result<Self, Fault> {
        self.start_array()
    }

    fn serialize_tuple_struct(self, _: &str, _: usize) -> Result<Self, Fault> {
        self.start_array()
    }

    fn serialize_tuple_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Self::SerializeTupleVariant, Fault> {
        Err(self.variant_with_data(variant))
    }

    fn serialize_map(self, _: Option<usize>) -> Result<Self, Fault> {
        Ok(self)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Result<Self, Fault> {
        Ok(self)
    }

    fn serialize_struct_variant(
        self,
        _: &str,
        _: u32,
        variant: &str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant, Fault> {
        Err(self.variant_with_data(variant))
    }
}

macro_rules! arrays {
    ($($Trait:ident::$method:ident),+) => {$(
        impl ser::$Trait for &mut Table {
            type Ok = ();
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Step {
                self.entry(value)
            }

            fn end(self) -> Step {
                self.entries.pop();
                Ok(())
            }
        }
    )+};
}
arrays!(
    SerializeSeq::serialize_element,
    SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field
);

impl ser::SerializeStruct for &mut Table {
    type Ok = ();
    type Error = Fault;

    fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Step {
        // With its feature `arbitrary_precision`, serde_json writes a number as this struct.
        if name == "$serde_json::private::Number" {
            let digits = text_of(value)?;
            return match digits.parse::<i128>() {
                Ok(integer) => self.cell(integer),
                Err(_) => self.cell(digits.parse::<f64>().map_err(<Fault as ser::Error>::custom)?),
            };
        }
        self.field(name, value)
    }

    fn end(self) -> Step {
        Ok(())
    }
}

impl ser::SerializeMap for &mut Table {
    type Ok = ();
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Step {
        self.key = text_of(key)?;
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Step {
        let key = std::mem::take(&mut self.key);
        self.field(key, value)
    }

    fn end(self) -> Step {
        Ok(())
    }
}

fn text_of(value: &(impl Serialize + ?Sized)) -> Result<String, Fault> {
    match serde_json::to_value(value).map_err(<Fault as ser::Error>::custom)? {
        serde_json::Value::String(text) => Ok(text),
        other => Ok(other.to_string()),
    }
}
