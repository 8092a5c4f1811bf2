//! Adding quantities to draws.

use std::sync::Arc;

use ndarray::{AsArray, Axis, Dimension};

use super::sample::Draws;
use crate::error::{Result, err};
use crate::expr::{Entry, Expr, Param, Token};
use crate::summary::first_not_finite;

impl Draws {
    /// These draws and one more quantity, worked out from each draw. In `value`, handles stand for
    /// their parameters, and `col("a[oak]")` for the quantity of that name.
    ///
    /// # Errors
    ///
    /// The name is taken; `value` uses something that is not among the draws, such as a column of
    /// data; or it is not finite at some draw.
    pub fn derive(&self, name: &str, value: impl Into<Expr>) -> Result<Self> {
        self.check_unused(name)?;
        let values = value.into().evaluate(self.count(), |token| match token {
            Token::Column(name) => self.named(name),
            Token::Name(handle) => self.named(&self.name_of(Param(*handle))?),
            Token::Entry(handle, label) => {
                self.named(&self.name_of(Entry(*handle, label.clone()))?)
            }
            _ => Err(err!(
                Model,
                "`{name}` depends on rows of data, so it is not one number for each draw; \
                 predict it with `link`"
            )),
        })?;
        let mut draws = self.clone();
        draws.push(name.to_owned(), values, "the expression gives")?;
        Ok(draws)
    }

    /// These draws and one more quantity, given as its value at each draw, in order. It is
    /// summarised, diagnosed, plotted and saved like a parameter.
    ///
    /// An array with a row for each draw becomes the vector `name[1]`, `name[2]` and so on.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
    /// let post = nuts(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data, 42)?;
    /// let loss = post.get("p")?.mapv(|p| (0.7 - p).max(0.0));
    /// assert!(post.with_quantity("loss", &loss)?.convergence("loss")?.is_some());
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The name is taken; the array has more than two axes, or its first is not the draws; or a
    /// value is not finite.
    pub fn with_quantity<'a, D: Dimension>(
        &self,
        name: &str,
        values: impl AsArray<'a, f64, D>,
    ) -> Result<Self> {
        let values = values.into().into_dyn();
        let count = self.count();
        match *values.shape() {
            [draws] if draws == count => {
                self.check_unused(name)?;
                let mut draws = self.clone();
                draws.push(name.to_owned(), values.iter().copied().collect(), "the value is")?;
                Ok(draws)
            }
            [draws, entries] if draws == count && entries > 0 => {
                let columns = values.axis_iter(Axis(1)).zip(1usize..);
                let entries = columns.map(|(column, k)| (k, column.iter().copied().collect()));
                self.with_vector(name, entries)
            }
            ref shape => Err(err!(
                Shape,
                "`{name}` has the shape {shape:?}, but there are {count} draws; give a value or a \
                 row of values for each"
            )
            .naming([name])),
        }
    }

    /// These draws and one more vector, from the label and the draws of each entry.
    pub(crate) fn with_vector(
        &self,
        name: &str,
        entries: impl IntoIterator<Item = (impl std::fmt::Display, Vec<f64>)>,
    ) -> Result<Self> {
        self.check_unused(name)?;
        let mut draws = self.clone();
        for (label, values) in entries {
            draws.push(format!("{name}[{label}]"), values, "the value is")?;
        }
        Ok(draws)
    }

    fn check_unused(&self, name: &str) -> Result<()> {
        let array = name.split_once('[').and_then(|(stem, _)| self.report()?.layout(stem));
        let is_taken = self.named(name).is_ok() || self.labels(name).is_ok() || array.is_some();
        if name.is_empty() || is_taken {
            let error = err!(
                Setting,
                "a derived quantity needs a name of its own, and `{name}` will not do"
            );
            return Err(error.naming([name]));
        }
        Ok(())
    }

    /// `source` introduces a value that is not finite in the error.
    fn push(&mut self, name: String, values: Vec<f64>, source: &str) -> Result<()> {
        if let Some(at) = first_not_finite(&values) {
            let error = err!(InvalidValue, "`{name}`, draw {}: {source} {}", at + 1, values[at]);
            return Err(error.naming([name]));
        }
        self.derived.push((name, Arc::new(values)));
        Ok(())
    }
}
