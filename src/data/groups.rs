//! Joining a second table on a key.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::table::{Data, Groups};
use crate::error::{Result, err};

impl Data {
    /// This table with the columns of `other`, which has one row for each label of the column `key`
    /// that both have. Each row gets the values of its label, and no row is dropped or repeated.
    ///
    /// ```
    /// use rethinking::data::Data;
    ///
    /// let orders = Data::from_csv("item,count\ntea,2\nbun,1\ntea,5".as_bytes())?;
    /// let prices = Data::from_csv("item,price\nbun,1.5\ntea,2.5".as_bytes())?;
    /// assert_eq!(orders.join(&prices, "item")?.numbers("price")?.to_vec(), [2.5, 1.5, 2.5]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If either table lacks `key` or has a gap in it, `other` has a label twice or lacks one of
    /// this table's, or both have another column of the same name.
    pub fn join(&self, other: &Self, key: &str) -> Result<Self> {
        if let Some(name) = other.names_beside(key)?.find(|name| self.columns.contains(name)) {
            let error = err!(Shape, "both tables have a column `{name}`; rename one");
            return Err(error.naming([name]));
        }
        let rows = self.rows_in(other, key)?;
        let mut data = self.clone();
        for name in other.names_beside(key)? {
            data.put(name, other.column(name)?.take(&rows))?;
        }
        Ok(data)
    }

    /// These data with a second table, which has one row for each group of the column `key`.
    ///
    /// As after [`join`](Self::join), each row can read its group's values. But they stay facts about
    /// groups: as an outcome, a column of `groups` counts once for each group and not for each row.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let homes = Data::from_csv("county,radon\nLake,0.2\nPine,1.4\nLake,0.5".as_bytes())?;
    /// let counties = Data::from_csv("county,uranium\nLake,-0.3\nPine,0.4".as_bytes())?;
    /// let data = homes.with_groups("county", &counties)?;
    /// let model = Model::parse(
    ///     "radon ~ dnorm(a[county], 0.5)
    ///      a[county] ~ dnorm(b * uranium, 0.2)
    ///      b ~ dnorm(0, 1)",
    ///     &data,
    /// )?;
    /// assert!(map(&model, &data).is_ok());
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// As for [`join`](Self::join).
    pub fn with_groups(&self, key: &str, groups: &Self) -> Result<Self> {
        let mut data = self.join(groups, key)?;
        let table = Arc::new(Groups { key: key.to_owned(), table: groups.clone() });
        let keyed = &mut Arc::make_mut(&mut data.beside).keyed;
        keyed.extend(groups.names_beside(key)?.map(|name| (name.to_owned(), Arc::clone(&table))));
        Ok(data)
    }

    /// The column whose groups `name` describes, if it comes from a table of groups.
    pub(crate) fn key_of(&self, name: &str) -> Option<&str> {
        Some(&self.beside.keyed.get(name)?.key)
    }

    /// Brings the columns of groups up to date after the column `key` has been replaced.
    pub(super) fn look_up_again(&mut self, key: &str) -> Result<()> {
        let beside = Arc::clone(&self.beside);
        for (name, groups) in &beside.keyed {
            if !self.is_same_column(&groups.key, key) {
                continue;
            }
            let rows = self.rows_in(&groups.table, &groups.key)?;
            self.put(name, groups.table.column(name)?.take(&rows))?;
        }
        self.beside = beside;
        Ok(())
    }

    /// These data with the groups that only the tables of `more` have, added to their own.
    pub(super) fn with_groups_of(mut self, more: &Self) -> Result<Self> {
        for (name, groups) in &mut Arc::make_mut(&mut self.beside).keyed {
            let Groups { key, table } = &**groups;
            if more.key_of(name) != Some(key) {
                continue;
            }
            let other = &more.beside.keyed[name].table;
            let known: FxHashMap<&str, u64> =
                table.labels(key)?.into_iter().zip(table.column(name)?.keys()).collect();
            let mut new = Vec::new();
            let values = other.labels(key)?.into_iter().zip(other.column(name)?.keys());
            for (row, (label, value)) in values.enumerate() {
                match known.get(label) {
                    None => new.push(row),
                    Some(&own) if own == value => {}
                    Some(_) => {
                        let error = err!(
                            InvalidValue,
                            "the tables of groups disagree on `{name}` for `{label}` of `{key}`"
                        );
                        return Err(error.naming([name, key]));
                    }
                }
            }
            let both = |name: &str| -> Result<_> {
                let below = other.column(name)?.take(&new);
                Ok((name.to_owned(), table.column(name)?.followed_by(&below)))
            };
            let table = Self::from_columns([both(key)?, both(name)?])?;
            *groups = Arc::new(Groups { key: key.clone(), table });
        }
        Ok(self)
    }

    /// The names of all columns but the one that `key` finds.
    fn names_beside(&self, key: &str) -> Result<impl Iterator<Item = &str>> {
        let key = self.column(key)?;
        let others = self.columns().filter(move |(_, column)| !std::ptr::eq(*column, key));
        Ok(others.map(|(name, _)| name))
    }

    /// For each row, the row of `other` that has its label in the column `key`.
    fn rows_in(&self, other: &Self, key: &str) -> Result<Vec<usize>> {
        let mut rows = FxHashMap::default();
        for (row, label) in other.labels(key)?.into_iter().enumerate() {
            if let Some(first) = rows.insert(label, row) {
                let error = err!(
                    Shape,
                    "the second table has `{label}` in rows {} and {} of `{key}`; \
                     it needs one row for each",
                    first + 1,
                    row + 1
                );
                return Err(error.naming([key]).at_index(row));
            }
        }
        let column = other.column(key)?;
        let spelt: FxHashMap<String, usize> =
            (0..other.rows).filter_map(|row| Some((column.with_zeros(row)?, row))).collect();
        let row_of = |label: &str| rows.get(label).or_else(|| spelt.get(label));
        let own = self.factor(key)?;
        let by_code: Vec<_> = (0..own.labels.len()).map(|code| own.find(code, row_of)).collect();
        let find = |(row, &code): (usize, &u32)| {
            by_code[code as usize].copied().ok_or_else(|| {
                let error = err!(
                    UnseenLabel,
                    "column `{key}`, row {}: the second table has no row for `{}`; \
                     add one, or filter this one out",
                    row + 1,
                    own.labels[code as usize]
                );
                error.naming([key]).at_index(row)
            })
        };
        own.codes.iter().enumerate().map(find).collect()
    }
}
