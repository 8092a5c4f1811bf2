//! Expressions of the columns of a table, with no model.

use std::collections::BTreeMap;

use super::{Expr, Handle, Leaves, Names, Statistic, Token};
use crate::data::Data;
use crate::error::{Result, err};
use crate::graph::{Graph, Interval, Sym};
use crate::limits;

struct Table<'g, 'a, F> {
    graph: &'g Graph,
    rows: usize,
    find: F,
    columns: Vec<&'a [f64]>,
}

impl<F> Names for Table<'_, '_, F> {
    fn name(&self, _: Handle) -> &str {
        "parameter"
    }

    fn this(&self) -> String {
        "x".to_owned()
    }
}

impl<'g, 'a, F: FnMut(&Token) -> Result<&'a [f64]>> Leaves<'g> for Table<'g, 'a, F> {
    fn leaf(&mut self, token: &Token) -> Result<Sym<'g>> {
        let values = (self.find)(token)?;
        // One node for each column, so that rewrites see where it recurs.
        let known =
            self.columns.iter().rev().take(16).position(|&other| std::ptr::eq(other, values));
        if known.is_none() {
            self.columns.push(values);
        }
        Ok(self.graph.column(self.columns.len() - 1 - known.unwrap_or(0), Interval::ALL))
    }

    fn statistic(&mut self, statistic: Statistic, of: Sym<'g>, text: String) -> Result<f64> {
        statistic.of(&of.evaluate(&self.columns, self.rows), &text)
    }
}

impl Expr {
    /// The value in each of `rows` rows, where `find` gives the values of each name.
    pub(crate) fn evaluate<'a>(
        &self,
        rows: usize,
        find: impl FnMut(&Token) -> Result<&'a [f64]>,
    ) -> Result<Vec<f64>> {
        limits::check_rows(rows)?;
        let graph = Graph::new();
        let mut table = Table { graph: &graph, rows, find, columns: Vec::new() };
        Ok(self.lower(&graph, &mut table)?.evaluate(&table.columns, rows))
    }
}

impl Data {
    /// The table with a column `name` computed from the others.
    ///
    /// A `center` or `standardize` here is worked out now, from these rows. Write it in the model
    /// instead if predictions should take the raw column.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("weight", vec![40.0, 45.0, 50.0])])?;
    /// let data = data.derive("weight_s", col("weight").standardize())?;
    /// assert_eq!(data.numbers("weight_s")?.to_vec(), [-1.0, 0.0, 1.0]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// A column that is unknown, text or incomplete; a parameter; a result that is not finite.
    pub fn derive(&self, name: &str, value: impl Into<Expr>) -> Result<Self> {
        let value = value.into();
        let mut marks = BTreeMap::new();
        for token in &value.tokens {
            if let Token::Is(column, label) = token {
                let factor = self.factor(column)?;
                let has_label = |&code: &u32| f64::from(*factor.labels[code as usize] == **label);
                marks.insert(
                    (column.clone(), label.clone()),
                    Vec::from_iter(factor.codes.iter().map(has_label)),
                );
            }
        }
        let values = value.evaluate(self.rows(), |token| match token {
            Token::Is(column, label) => Ok(&marks[&(column.clone(), label.clone())][..]),
            Token::Column(column) => Ok(self.numbers(column)?.to_slice().unwrap_or_default()),
            _ => Err(err!(
                Model,
                "column `{name}` can be derived only from columns and numbers, not parameters"
            )),
        })?;
        if let Some(at) = values.iter().position(|x| !x.is_finite()) {
            let error = err!(
                InvalidValue,
                "column `{name}`, row {}: the expression gives {}",
                at + 1,
                values[at]
            );
            return Err(error.naming([name]).at_index(at));
        }
        self.with_column(name, values)
    }
}
