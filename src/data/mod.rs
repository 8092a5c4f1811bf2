//! Tables of named columns.
//!
//! A [`Data`] comes from a CSV or JSON file, or from vectors, an array or structs. It never changes: each
//! operation returns a new table, which shares the columns that it can.
//!
//! ```
//! use rethinking::data::Data;
//!
//! let file = "height;age;village\n151,8;63;Dobe\n121,9;12;Dobe\n163,8;35;Kangwa\n";
//! let adults = Data::from_csv(file.as_bytes())?.filter("age", |age| age >= 18.0)?;
//! assert_eq!(adults.numbers("height")?.to_vec(), [151.8, 163.8]);
//! assert_eq!(adults.labels("village")?, ["Dobe", "Kangwa"]);
//! # Ok::<(), rethinking::Error>(())
//! ```

mod append;
mod arrays;
mod column;
mod convert;
mod csv;
mod display;
mod escape;
mod factor;
mod gaps;
mod groups;
mod json;
mod matrix;
mod named;
mod numbers;
#[cfg(feature = "serde")]
mod rows;
mod select;
mod table;
mod texts;
mod wording;
mod write;

pub use self::csv::{Csv, Decimal};
pub(crate) use arrays::Array;
#[cfg(feature = "serde")]
pub(crate) use column::Cell;
pub use column::Column;
pub use convert::Value;
pub(crate) use factor::one_for_each_group;
pub(crate) use numbers::Numbers;
pub use table::Data;
pub(crate) use write::CsvWriter;
