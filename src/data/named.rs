//! Columns in order, found by name.
//!
//! A table never changes, so adding a column to one must not copy the others, or building a table a
//! column at a time would be quadratic. The columns are held in runs that tables share, each less
//! than half as long as the one before it (Bentley and Saxe, 1980). So there are few runs, and a
//! column is copied only as often as its run doubles.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::column::Column;

#[derive(Default)]
pub(super) struct NamedColumns {
    runs: Vec<Arc<Run>>,
    /// The names of all the runs, once they are asked for.
    names: OnceLock<Vec<String>>,
}

#[derive(Clone, Default)]
struct Run {
    header: Arc<Header>,
    columns: Vec<Column>,
}

#[derive(Clone, Default)]
struct Header {
    names: Vec<String>,
    by_lower_case: FxHashMap<String, Vec<usize>>,
}

/// A run, and a position in it.
type Place = (usize, usize);

impl Clone for NamedColumns {
    fn clone(&self) -> Self {
        Self { runs: self.runs.clone(), names: OnceLock::new() }
    }
}

impl Run {
    fn push(&mut self, name: &str, column: Column) {
        let header = Arc::make_mut(&mut self.header);
        header.by_lower_case.entry(name.to_lowercase()).or_default().push(self.columns.len());
        header.names.push(name.to_owned());
        self.columns.push(column);
    }

    fn iter(&self) -> impl Iterator<Item = (&str, &Column)> {
        self.header.names.iter().map(String::as_str).zip(&self.columns)
    }
}

impl NamedColumns {
    pub fn len(&self) -> usize {
        self.runs.iter().map(|run| run.columns.len()).sum()
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Column)> {
        self.runs.iter().flat_map(|run| run.iter())
    }

    pub fn names(&self) -> &[String] {
        match &self.runs[..] {
            [only] => &only.header.names,
            _ => self.names.get_or_init(|| self.iter().map(|(name, _)| name.to_owned()).collect()),
        }
    }

    /// Whether a column has exactly this name.
    pub fn contains(&self, name: &str) -> bool {
        self.search(name).is_ok()
    }

    /// The column of exactly this name, or else the only one that differs from it in letter case.
    pub fn find(&self, name: &str) -> Option<&Column> {
        // Short names are symbols, and `a` is not `A`.
        let is_word = || name.chars().filter(|c| c.is_alphabetic()).count() >= 3;
        let (run, at) = match self.search(name) {
            Ok(place) => place,
            Err(alike) if alike.len() == 1 && is_word() => alike[0],
            Err(_) => return None,
        };
        Some(&self.runs[run].columns[at])
    }

    /// Replaces the column of exactly this name, or else adds one.
    pub fn put(&mut self, name: &str, column: Column) {
        if let Ok((run, at)) = self.search(name) {
            Arc::make_mut(&mut self.runs[run]).columns[at] = column;
            return;
        }
        self.names.take();
        if let Some(last) = self.runs.last_mut().and_then(Arc::get_mut) {
            last.push(name, column);
        } else {
            let mut run = Run::default();
            run.push(name, column);
            self.runs.push(Arc::new(run));
        }
        while let [.., earlier, last] = &mut self.runs[..]
            && 2 * last.columns.len() >= earlier.columns.len()
        {
            let merged = Arc::make_mut(earlier);
            last.iter().for_each(|(name, column)| merged.push(name, column.clone()));
            self.runs.pop();
        }
    }

    /// The same names, each with what `change` makes of its column.
    pub fn map(&self, change: impl Fn(&Column) -> Column) -> Self {
        let changed = |run: &Arc<Run>| {
            let columns = run.columns.iter().map(&change).collect();
            Arc::new(Run { header: run.header.clone(), columns })
        };
        Self { runs: self.runs.iter().map(changed).collect(), names: OnceLock::new() }
    }

    /// The place of exactly this name, or else those of the names that differ only in case.
    fn search(&self, name: &str) -> Result<Place, Vec<Place>> {
        let is_lower_case = name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase());
        let lower_case: Cow<'_, str> =
            if is_lower_case { name.into() } else { name.to_lowercase().into() };
        let mut alike = Vec::new();
        for (index, run) in self.runs.iter().enumerate() {
            for &at in run.header.by_lower_case.get(&*lower_case).into_iter().flatten() {
                if run.header.names[at] == name {
                    return Ok((index, at));
                }
                alike.push((index, at));
            }
        }
        Err(alike)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_that_grow_from_one_another_share_most_of_their_columns() {
        let mut tables = vec![NamedColumns::default()];
        let mut copied = 0;
        for k in 0..1000 {
            let mut next = tables[k].clone();
            next.put(&format!("Col{k}"), Column::from([k]));
            copied += next.runs.last().unwrap().columns.len();
            assert!(next.runs.len() <= 10);
            tables.push(next);
        }
        assert!(copied < 20 * 1000, "{copied}");
        for (count, table) in tables.iter().enumerate().step_by(37) {
            assert_eq!(table.names(), Vec::from_iter((0..count).map(|k| format!("Col{k}"))));
            for k in 0..=count {
                let value = table.find(&format!("col{k}")).map(|own| own.values().unwrap()[0]);
                assert_eq!(value, (k < count).then_some(k as f64));
            }
        }
    }
}
