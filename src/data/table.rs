//! The table, and finding its columns by name.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use ndarray::ArrayView1;

use super::column::Column;
use super::factor::Factor;
use super::named::NamedColumns;
use super::numbers::Numbers;
use super::wording::{counted, describe};
use crate::error::{Error, Result, err};
use crate::limits;

/// A table of named columns of equal length, and any scalars, arrays and tables of groups beside it.
/// Clones share their storage.
///
/// A name finds the column of exactly that name or, if it has three or more letters, the one column
/// that differs from it only in letter case.
///
/// ```
/// use rethinking::data::Data;
///
/// let trees = Data::from_columns([("height", [18.5, 22.0]), ("girth", [1.2, 1.9])])?
///     .with_column("species", ["ash", "oak"])?;
/// assert_eq!(trees.names(), ["height", "girth", "species"]);
/// assert_eq!(trees.numbers("Height")?[1], 22.0);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone)]
pub struct Data {
    pub(super) rows: usize,
    pub(super) columns: Arc<NamedColumns>,
    pub(super) beside: Arc<Beside>,
}

/// What is kept beside the table, and so stays the same when rows are chosen.
#[derive(Clone, Default)]
pub(super) struct Beside {
    pub arrays: BTreeMap<String, Shaped>,
    /// The columns that were looked up in a table of groups, each with that table.
    pub keyed: BTreeMap<String, Arc<Groups>>,
    /// The data of which this table is a part.
    pub whole: Option<Data>,
    /// Whether the columns are unknown, because there has been no row to show them.
    pub awaits_rows: bool,
}

/// The entries of an array, with the last index moving fastest.
#[derive(Clone)]
pub(super) struct Shaped {
    pub shape: Vec<usize>,
    pub entries: Column,
}

/// A table with a row for each group of the column `key`.
pub(super) struct Groups {
    pub key: String,
    pub table: Data,
}

impl Data {
    /// A table from pairs of a name and a column. Add columns of other types with
    /// [`with_column`](Self::with_column).
    ///
    /// # Errors
    /// If the columns differ in length or are longer than [`limits::ROWS`], or a name is empty
    /// or repeated.
    pub fn from_columns<N: AsRef<str>, C: Into<Column>>(
        columns: impl IntoIterator<Item = (N, C)>,
    ) -> Result<Self> {
        let mut columns =
            columns.into_iter().map(|(name, column)| (name, column.into())).peekable();
        let mut data =
            Self::with_rows(columns.peek().map_or(0, |(_, column): &(N, Column)| column.len()));
        for (name, column) in columns {
            let name = name.as_ref();
            if data.columns.contains(name) {
                return Err(
                    err!(Shape, "two columns are named `{name}`; rename one").naming([name])
                );
            }
            data.put(name, column)?;
        }
        Ok(data)
    }

    /// A table of results, whose columns are of one length and have names of their own.
    pub(crate) fn of_results<'a>(columns: impl IntoIterator<Item = (&'a str, Column)>) -> Self {
        Self::from_columns(columns).expect("the columns of a result make a table")
    }

    /// A table of `rows` rows and no columns, for predicting from a model with no predictors.
    ///
    /// ```
    /// assert_eq!(rethinking::data::Data::with_rows(100).rows(), 100);
    /// ```
    pub fn with_rows(rows: usize) -> Self {
        Self { rows, columns: Arc::default(), beside: Arc::default() }
    }

    /// This table with one more column, which replaces any of exactly that name.
    ///
    /// # Errors
    /// If the column's length is not the table's, or the name is empty. If it is the key of a table
    /// of [groups](Self::with_groups), those errors too.
    pub fn with_column(&self, name: &str, column: impl Into<Column>) -> Result<Self> {
        let mut data = self.clone();
        data.put(name, column.into())?;
        data.look_up_again(name)?;
        Ok(data)
    }

    pub(super) fn put(&mut self, name: &str, column: Column) -> Result<()> {
        let length = column.len();
        let rows = self.rows;
        limits::check_rows(length).map_err(|error| error.naming([name]))?;
        if name.trim().is_empty() {
            return Err(err!(
                Shape,
                "column {} has an empty name; give it one",
                self.columns.len() + 1
            ));
        }
        if length != rows {
            let other =
                self.names().first().map_or("the table".into(), |first| format!("`{first}`"));
            let error = err!(
                Shape,
                "column `{name}` has length {length}, but {other} has length {rows}; \
                 every column needs one value for each row"
            );
            return Err(error.naming([name]));
        }
        if self.beside.arrays.contains_key(name) || self.beside.keyed.contains_key(name) {
            let beside = Arc::make_mut(&mut self.beside);
            beside.arrays.remove(name);
            beside.keyed.remove(name);
        }
        Arc::make_mut(&mut self.columns).put(name, column);
        Ok(())
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The names of the columns, in order.
    pub fn names(&self) -> &[String] {
        self.columns.names()
    }

    /// Each column with its name, in order.
    pub(crate) fn columns(&self) -> impl Iterator<Item = (&str, &Column)> {
        self.columns.iter()
    }

    /// This table with only the columns whose names pass `keep`.
    pub(super) fn retain_columns(&self, keep: impl Fn(&str) -> bool) -> Result<Self> {
        let mut data = Self::with_rows(self.rows);
        let mut beside = Beside::clone(&self.beside);
        beside.keyed.retain(|name, _| keep(name));
        for (name, column) in self.columns().filter(|(name, _)| keep(name)) {
            data.put(name, column.clone())?;
        }
        Ok(Self { beside: Arc::new(beside), ..data })
    }

    /// The column that `name` finds.
    ///
    /// # Errors
    /// If there is none. The message suggests the nearest name.
    pub fn column(&self, name: &str) -> Result<&Column> {
        static EMPTY: LazyLock<Column> = LazyLock::new(|| Vec::<f64>::new().into());
        let awaited = || self.beside.awaits_rows.then(|| &*EMPTY);
        self.find(name).or_else(awaited).ok_or_else(|| match self.beside.arrays.get(name) {
            Some(array) => err!(
                Shape,
                "`{name}` is {}, but a column is needed here, with a value for each of {}",
                describe(&array.shape),
                counted(self.rows, "row")
            )
            .naming([name]),
            None => Error::unknown("column", name, self.names()),
        })
    }

    /// A column's values, all present and finite.
    ///
    /// # Errors
    /// If there is no such column, or it holds text or a missing or infinite value. The message
    /// names the row.
    pub fn numbers(&self, name: &str) -> Result<ArrayView1<'_, f64>> {
        Ok(self.column(name)?.numbers(name)?.values.as_slice().into())
    }

    /// Each row's label: the name of its group when the column indexes a parameter.
    ///
    /// A number has its shortest form, so that 1.0 and `true` are both `1`. What a file's spelling
    /// may tell apart is kept: leading zeros, the digits of long integers, and `1.10` beside `1.9`.
    ///
    /// ```
    /// let data = rethinking::data::Data::from_csv("site\n007\n2.0\n2\n".as_bytes())?;
    /// assert_eq!(data.labels("site")?, ["007", "2", "2"]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If there is no such column, or it holds a missing or infinite value.
    pub fn labels(&self, name: &str) -> Result<Vec<&str>> {
        let Factor { labels, codes, .. } = &**self.column(name)?.factor(name)?;
        Ok(codes.iter().map(|&code| labels[code as usize].as_str()).collect())
    }

    /// The column that `name` finds, if any.
    pub(crate) fn find(&self, name: &str) -> Option<&Column> {
        self.columns.find(name)
    }

    /// The table's own name for the column that `name` finds.
    pub(crate) fn spelling_of(&self, name: &str) -> Option<&str> {
        let found = self.find(name)?;
        self.columns().find(|(_, column)| std::ptr::eq(*column, found)).map(|(name, _)| name)
    }

    /// Whether both names find one column.
    pub(crate) fn is_same_column(&self, a: &str, b: &str) -> bool {
        self.find(a).zip(self.find(b)).is_some_and(|(a, b)| std::ptr::eq(a, b))
    }

    /// A column's finite values and their range, in constant time.
    pub(crate) fn numeric(&self, name: &str) -> Result<Numbers> {
        self.column(name)?.numbers(name).cloned()
    }

    /// A column's groups, worked out when first asked for.
    pub(crate) fn factor(&self, name: &str) -> Result<Arc<Factor>> {
        self.column(name)?.factor(name).cloned()
    }
}
