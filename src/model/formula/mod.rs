//! Reading a model in the book's notation.
//!
//! The text is cut into lexemes and read as statements, whose expressions are already in postfix
//! order. Once every line is known, each name gets its role, and the lines go through the same check
//! as those of the typed builder.

mod arguments;
mod clash;
mod columns;
mod compound;
mod constraints;
mod cursor;
mod distribution;
mod expression;
mod fault;
mod foreign;
mod lex;
mod lower;
mod roles;
#[cfg(feature = "serde")]
mod saved;
mod scope;
mod series;
mod settle;
mod statement;
mod step;
mod subscripts;
mod wrapper;

use super::Model;
use super::size::check_bytes;
use crate::data::Data;
use crate::error::Result;

impl Model {
    /// Reads a model in the book's notation, with or without the `alist( )` around it.
    ///
    /// The names in `data` are read, and for a model with arrays their sizes. Left of `~`, a column, or a name that no
    /// other line uses, is an outcome; any other name is a parameter. The file `docs/formulas.md`
    /// describes the whole language.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("height", [151.8, 139.7]), ("weight", [47.8, 36.5])])?;
    /// let model = Model::parse(
    ///     "height ~ dnorm(mu, exp(log_sigma))
    ///      mu <- a + b * center(weight)
    ///      a ~ dnorm(178, 20)
    ///      c(b, log_sigma) ~ dnorm(0, 10)",
    ///     &data,
    /// )?;
    /// assert!(model.outcomes().eq(["height"]));
    /// assert_eq!(Model::parse(&model.to_string(), &data)?, model);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Text that is not a formula, a name that is neither declared nor a column, a parameter named
    /// as a column is, text past the [`limits`](crate::limits), or any error of
    /// [`ModelBuilder::build`](super::ModelBuilder::build). The message shows the line and points at
    /// the place.
    pub fn parse(text: &str, data: &Data) -> Result<Self> {
        read(text, data, &[])
    }

    /// Like [`parse`](Self::parse), with named numbers for the formula to use, such as the book's
    /// `xbar`. Each one that it uses becomes a line of the model, and comes before a column of the
    /// same name.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("height", [151.8, 139.7]), ("weight", [47.8, 36.5])])?;
    /// let text = "height ~ dnorm(a + b * (weight - xbar), 5), c(a, b) ~ dnorm(0, 100)";
    /// let model = Model::parse_with(text, &data, [("xbar", 42.15)])?;
    /// assert!(model.to_string().contains("xbar <- 42.15"));
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Those of [`parse`](Self::parse), and a constant that is given twice, has a line of its own in
    /// the formula, or is used and not finite.
    pub fn parse_with(
        text: &str,
        data: &Data,
        constants: impl IntoIterator<Item = (impl AsRef<str>, f64)>,
    ) -> Result<Self> {
        let owned: Vec<_> = constants.into_iter().collect();
        let constants: Vec<_> = owned.iter().map(|(name, x)| (name.as_ref(), *x)).collect();
        read(text, data, &constants)
    }
}

fn read(text: &str, data: &Data, constants: &[(&str, f64)]) -> Result<Model> {
    check_bytes(text.len())?;
    let lexemes = lex::lexemes(text).map_err(|fault| fault.shown_in(text))?;
    wrapper::formula(&lexemes)
        .and_then(|mut statements| {
            settle::settle(&mut statements, data, constants)?;
            lower::model(&statements, data, constants)
        })
        // No small repair helps a model that needs what the language lacks, so that comes first.
        .map_err(|fault| foreign::find(&lexemes).unwrap_or(fault).shown_in(text))
}
