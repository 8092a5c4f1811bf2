//! The estimates of several models side by side.

use std::fmt;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Result, err};
use crate::summary::table::Table;
use crate::summary::{Precis, Row};

/// Lines up the estimates of named models, with a column for each: the book's `coeftab`.
///
/// It has the rows that each [`precis`](crate::summary::precis) prints.
///
/// ```
/// use rethinking::{compare::coeftab, prelude::*};
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0]), ("y", [2.1, 3.9, 6.2])])?;
/// let estimates = |text| precis(&map(&Model::parse(text, &data)?, &data)?, 0.89);
/// let flat = estimates("y ~ dnorm(a, 1), a ~ dnorm(0, 10)")?;
/// let sloped = estimates("y ~ dnorm(a + b * x, 1), c(a, b) ~ dnorm(0, 10)")?;
///
/// let table = coeftab([("flat", &flat), ("sloped", &sloped)])?;
/// assert!(table.row("flat", "b").is_none() && table.row("sloped", "b").is_some());
/// println!("{table}");
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// There is no table, or a name is used twice.
pub fn coeftab<'a>(
    tables: impl IntoIterator<Item = (impl Into<String>, &'a Precis)>,
) -> Result<Coeftab> {
    let mut table = Coeftab::default();
    let mut seen = FxHashSet::default();
    for (name, precis) in tables {
        let name: String = name.into();
        if table.models.contains(&name) {
            let error = err!(Setting, "two models are named `{name}`: give each its own name");
            return Err(error.naming([name]));
        }
        let (rows, hidden) = precis.shown();
        let fresh = rows.iter().map(|row| row.name()).filter(|&parameter| seen.insert(parameter));
        table.parameters.extend(fresh.map(str::to_owned));
        table.rows.push(rows.into_iter().map(|row| (row.name().to_owned(), row.clone())).collect());
        let notes = hidden.iter().chain(precis.notes());
        table.notes.extend(notes.map(|note| format!("`{name}`: {note}")));
        table.models.push(name);
    }
    if table.models.is_empty() {
        return Err(err!(Shape, "there are no estimates to line up: give at least one table"));
    }
    Ok(table)
}

/// The table made by [`coeftab`]. It prints each mean with its sd.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Coeftab {
    models: Vec<String>,
    parameters: Vec<String>,
    /// For each model, its rows by name.
    rows: Vec<FxHashMap<String, Row>>,
    notes: Vec<String>,
}

impl Coeftab {
    /// The names of the models, as given.
    pub fn models(&self) -> &[String] {
        &self.models
    }

    /// The parameters of all the models, in order of first appearance.
    pub fn parameters(&self) -> &[String] {
        &self.parameters
    }

    /// A model's estimate of a parameter, if it has one.
    pub fn row(&self, model: &str, parameter: &str) -> Option<&Row> {
        self.rows[self.models.iter().position(|name| name == model)?].get(parameter)
    }

    /// The notes of the tables, each after the name of its model.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }
}

impl fmt::Display for Coeftab {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let decimals = f.precision();
        let mut table = Table::default().text("", &self.parameters);
        for (model, rows) in self.models.iter().zip(&self.rows) {
            let cells = |pick: fn(&Row) -> f64| {
                self.parameters.iter().map(move |parameter| {
                    let Some(row) = rows.get(parameter) else { return String::new() };
                    row.digits().or_fixed(decimals).format(pick(row))
                })
            };
            table = table.numbers(model, cells(Row::mean)).numbers("sd", cells(Row::sd));
        }
        table.write(f, &self.notes)
    }
}
