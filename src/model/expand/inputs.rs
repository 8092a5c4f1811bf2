//! What expansion reads of the data. It is kept, so that a saved model expands the same way.

use std::collections::BTreeMap;

use crate::data::{Array, Data};
use crate::error::{Result, err};

#[derive(Clone, Debug)]
pub(crate) struct Inputs {
    pub(crate) rows: usize,
    /// The labels of each column that is an axis.
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    /// The width of each matrix whose rows are the table's.
    pub(crate) widths: BTreeMap<String, usize>,
    /// The scalars, vectors and matrices that are read whole.
    pub(crate) arrays: BTreeMap<String, Array>,
    /// The fitted columns that predictions or reported quantities need, such as the points of a
    /// Gaussian process.
    pub(crate) table: Data,
    /// The rows in which each column that is imputed or summed out has no value.
    pub(crate) gaps: BTreeMap<String, Vec<usize>>,
    /// The grouping of each outcome that is from a table of groups.
    pub(crate) keys: BTreeMap<String, String>,
    /// Whether the draws are from the prior, so that no prediction conditions on an outcome.
    pub(crate) is_prior: bool,
    /// A digest of each fitted column, by which to know the fitted rows again.
    pub(crate) digests: BTreeMap<String, u32>,
}

impl Default for Inputs {
    fn default() -> Self {
        Self::of_rows(0)
    }
}

impl Inputs {
    pub(crate) fn of_rows(rows: usize) -> Self {
        Self {
            rows,
            levels: BTreeMap::new(),
            widths: BTreeMap::new(),
            arrays: BTreeMap::new(),
            table: Data::with_rows(rows),
            gaps: BTreeMap::new(),
            keys: BTreeMap::new(),
            is_prior: false,
            digests: BTreeMap::new(),
        }
    }

    /// Whether `data` has the fitted rows, in their order, going by the columns that it has.
    pub(crate) fn is_fitted(&self, data: &Data) -> bool {
        let is_same = |(name, digest): (&String, &u32)| {
            data.find(name).is_none_or(|column| column.digest() == *digest)
        };
        data.rows() == self.rows && self.digests.iter().all(is_same)
    }
}

/// What a name in the data stands for.
pub(super) enum Datum {
    Column,
    /// The columns `name.1` to `name.width`.
    Columns(usize),
    /// An array beside the table, with its shape.
    Array(Vec<usize>),
}

/// Reads from the data, or with no data from what was kept.
pub(super) struct Reader {
    data: Option<Data>,
    pub(super) kept: Inputs,
}

impl Reader {
    pub(super) fn new(data: Option<&Data>, kept: Inputs) -> Self {
        Self { data: data.cloned(), kept }
    }

    pub(super) fn has_column(&self, name: &str) -> bool {
        match &self.data {
            Some(data) => data.find(name).is_some(),
            None => self.kept.digests.contains_key(name),
        }
    }

    pub(super) fn datum(&mut self, name: &str) -> Result<Datum> {
        if self.has_column(name) {
            return Ok(Datum::Column);
        }
        if let Some(data) = &self.data {
            if data.find(&format!("{name}.1")).is_some() {
                self.kept.widths.insert(name.to_owned(), data.matrix_width(name)?);
            } else if data.has(name) {
                self.array(name)?;
            }
        }
        Ok(match (self.kept.widths.get(name), self.kept.arrays.get(name)) {
            (Some(&width), _) => Datum::Columns(width),
            (None, Some(array)) => Datum::Array(array.shape.clone()),
            (None, None) => Datum::Column,
        })
    }

    pub(super) fn array(&mut self, name: &str) -> Result<&Array> {
        if !self.kept.arrays.contains_key(name) {
            let array = self.data(name)?.find_array(name)?;
            if array.values.is_empty() {
                return Err(err!(Shape, "`{name}` has no entries").naming([name]));
            }
            self.kept.arrays.insert(name.to_owned(), array);
        }
        Ok(&self.kept.arrays[name])
    }

    pub(super) fn levels(
        &mut self,
        column: &str,
        declared: Option<&[String]>,
    ) -> Result<&[String]> {
        if !self.kept.levels.contains_key(column) {
            let labels = match declared {
                Some(labels) => labels.to_vec(),
                None => self.data(column)?.factor(column)?.labels.clone(),
            };
            self.kept.levels.insert(column.to_owned(), labels);
        }
        Ok(&self.kept.levels[column])
    }

    /// Keeps the column `name`, if the data have it. Those for a prior may lack an outcome.
    pub(super) fn keep_column(&mut self, name: &str) -> Result<()> {
        if let Some(column) = self.data.as_ref().and_then(|data| data.find(name)) {
            self.kept.table = self.kept.table.with_column(name, column.clone())?;
        }
        Ok(())
    }

    pub(super) fn keep_matrix(&mut self, name: &str) -> Result<()> {
        let Datum::Columns(width) = self.datum(name)? else { return Ok(()) };
        (1..=width).try_for_each(|k| self.keep_column(&format!("{name}.{k}")))
    }

    /// The rows in which `name` has no value: all of them, if there is no such column.
    pub(super) fn gaps(&mut self, name: &str) -> &[usize] {
        if let Some(data) = &self.data {
            let gaps = data.find(name).map_or((0..data.rows()).collect(), |column| column.gaps());
            if !gaps.is_empty() {
                self.kept.gaps.insert(name.to_owned(), gaps);
            }
        }
        self.kept.gaps.get(name).map_or(&[], Vec::as_slice)
    }

    /// The column whose groups `name` describes, if it is from a table of groups.
    pub(super) fn key_of(&mut self, name: &str) -> Option<String> {
        if let Some(key) = self.data.as_ref().and_then(|data| data.key_of(name)) {
            self.kept.keys.insert(name.to_owned(), key.to_owned());
        }
        self.kept.keys.get(name).cloned()
    }

    /// Notes the digest of each of `columns` that the data have.
    pub(super) fn digest<'c>(&mut self, columns: impl IntoIterator<Item = &'c str>) {
        let Some(data) = &self.data else { return };
        let digest = |name: &str| Some((name.to_owned(), data.find(name)?.digest()));
        self.kept.digests.extend(columns.into_iter().filter_map(digest));
    }

    fn data(&self, wanted: &str) -> Result<&Data> {
        let lacking = || err!(Format, "the values of `{wanted}` are not recorded").naming([wanted]);
        self.data.as_ref().ok_or_else(lacking)
    }
}
