//! Adding the rows of one table to another.

use std::sync::Arc;

use super::table::Data;
use crate::error::{Result, err};

impl Data {
    /// This table's rows, and then those of `more`, which has the same columns in any order.
    ///
    /// A column that has numbers in one table and text in the other is text, as it would be from one
    /// file. A table with no rows need not have the columns. What lies beside this table is kept.
    ///
    /// ```
    /// use rethinking::data::Data;
    ///
    /// let monday = Data::from_csv("arm,sales\nA,3\nB,5".as_bytes())?;
    /// let tuesday = Data::from_csv("sales,arm\n4,A".as_bytes())?;
    /// assert_eq!(monday.append(&tuesday)?.labels("arm")?, ["A", "B", "A"]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    /// If one table has a column that the other lacks, their tables of groups disagree, or the rows are past
    /// [`limits::ROWS`](crate::limits::ROWS).
    pub fn append(&self, more: &Self) -> Result<Self> {
        if more.rows == 0 {
            return Ok(self.clone());
        }
        let mut more = more.clone();
        if self.rows == 0 && self.columns.is_empty() {
            Arc::make_mut(&mut more.beside).arrays.extend(self.beside.arrays.clone());
            return Ok(more);
        }
        for (name, groups) in &self.beside.keyed {
            if more.find(name).is_none() {
                more = more.join(&groups.table, &groups.key)?;
            }
        }
        let lacks = |which: &str, name: &str| {
            let error = err!(
                Shape,
                "the {which} table has no column `{name}`; tables to append need the same columns"
            );
            error.naming([name])
        };
        if let Some(name) = more.names().iter().find(|name| self.find(name).is_none()) {
            return Err(lacks("first", name));
        }
        let mut data = Self::with_rows(self.rows.saturating_add(more.rows));
        crate::limits::check_rows(data.rows)?;
        for (name, column) in self.columns() {
            let below = more.find(name).ok_or_else(|| lacks("second", name))?;
            data.put(name, column.followed_by(below))?;
        }
        Self { beside: self.beside.clone(), ..data }.with_groups_of(&more)
    }
}
