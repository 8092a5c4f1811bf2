//! Outcomes whose values are labels, and columns that are compared with a label.

use std::sync::Arc;

use super::{Line, Model, Spec};
use crate::data::{Data, Numbers};
use crate::dist::{Dist, categorical, ordered_logit};
use crate::error::{Error, Result, err, list};
use crate::expr::{Token, quoted};

/// The declared levels of an outcome, which stand for the numbers from `first` up.
#[derive(Clone, Copy)]
pub(crate) struct Categories<'a> {
    labels: &'a [String],
    first: usize,
}

impl Categories<'_> {
    fn code(self, label: &str) -> Option<f64> {
        self.labels.iter().position(|own| own == label).map(|at| (self.first + at) as f64)
    }
}

/// The number of the first category, if the values of `dist` are categories.
fn first_category(dist: &Dist) -> Option<usize> {
    let mut firsts = dist.split_cases().into_iter().map(|(_, dist)| {
        let is_one = |token: &Token| matches!(token, Token::Number(1.0));
        let is_one_trial =
            dist.family.name() == "dbinom" && dist.args[0].as_leaf().is_some_and(is_one);
        let numbered = [&ordered_logit::FAMILY, &categorical::FAMILY, &categorical::LOGIT];
        if is_one_trial || dist.family.any(&|family| family.name() == "dbern") {
            Some(0)
        } else {
            dist.family.any(&|family| numbered.iter().any(|&own| family.is(own))).then_some(1)
        }
    });
    firsts.find_map(|first| first)
}

impl Spec {
    /// The categories of the outcome `name`, unless its values stand for themselves. They do if no
    /// levels are declared, or if the levels are just the family's own numbers.
    pub(crate) fn categories(&self, name: &str) -> Option<Categories<'_>> {
        let labels = self.levels_of(name)?;
        let first = first_category(self.outcome(name)?.dist()?)?;
        let is_own_number = |label: &String| {
            label.parse::<usize>().is_ok_and(|code| code >= first && code < first + labels.len())
        };
        (!labels.iter().all(is_own_number)).then_some(Categories { labels, first })
    }

    /// The number that the model knows a `label` of the column `name` by.
    pub(crate) fn code_of(&self, name: &str, label: &str) -> Option<f64> {
        match self.categories(name) {
            Some(categories) => categories.code(label),
            None => label.parse().ok(),
        }
    }

    /// The column `name` as the model reads it: its numbers, or those of its categories.
    pub(crate) fn numbers(&self, name: &str, data: &Data) -> Result<Numbers> {
        let is_numeric = data.column(name)?.is_numeric();
        let Some(categories) = self.categories(name) else {
            if !is_numeric {
                self.advise_levels(name, data)?;
            }
            return data.numeric(name);
        };
        // Simulated outcomes are numbers, and may be fitted again.
        if is_numeric && categories.labels.iter().all(|label| label.parse::<f64>().is_err()) {
            return data.numeric(name);
        }
        let factor = data.factor(name)?;
        let codes: Vec<_> = (0..factor.labels.len())
            .map(|at| factor.find(at, |label| categories.code(label)))
            .collect();
        if let Some(row) = factor.codes.iter().position(|&at| codes[at as usize].is_none()) {
            let error = err!(
                InvalidValue,
                "column `{name}`, row {}: `{}` is not among the declared levels, which are {}",
                row + 1,
                factor.labels[factor.codes[row] as usize],
                list(categories.labels)
            );
            return Err(error.naming([name]).at_index(row));
        }
        let codes: Vec<f64> = codes.into_iter().flatten().collect();
        let values = factor.codes.iter().map(|&at| codes[at as usize]).collect();
        Ok(Numbers { values: Arc::new(values), ..Numbers::new(codes) })
    }

    /// The column `name`, which may have gaps, read as the values of `outcome` are.
    pub(crate) fn optional_numbers_as(
        &self,
        outcome: &str,
        name: &str,
        data: &Data,
    ) -> Result<Vec<Option<f64>>> {
        if self.categories(outcome).is_none() {
            return data.optional_numbers(name);
        }
        let column = data.column(name)?;
        let rows: Vec<usize> = (0..data.rows()).filter(|&row| !column.is_missing(row)).collect();
        let mut values = vec![None; data.rows()];
        if !rows.is_empty() {
            let alike = Data::from_columns([(outcome, column)])?.take(&rows);
            let within = |error: Error| error.within(format!("among the values of `{name}`"));
            let codes = self.numbers(outcome, &alike).map_err(within)?.values;
            rows.iter().zip(codes.iter()).for_each(|(&row, &code)| values[row] = Some(code));
        }
        Ok(values)
    }

    /// Refuses a text outcome that lacks only the order of its categories.
    fn advise_levels(&self, name: &str, data: &Data) -> Result<()> {
        /// Labels past these many would bury the advice.
        const SHOWN: usize = 10;
        let Some(first) = self.outcome(name).and_then(Line::dist).and_then(first_category) else {
            return Ok(());
        };
        let factor = data.factor(name)?;
        // A column of numbers with a typo in it has a better message of its own.
        if factor.labels.iter().any(|label| label.parse::<f64>().is_ok()) {
            return Ok(());
        }
        let labels: Vec<String> = factor.labels.iter().take(SHOWN).map(|own| quoted(own)).collect();
        let order =
            if first == 0 { "the failure and then the success" } else { "its categories in order" };
        let error = err!(
            InvalidValue,
            "the outcome `{name}` is text, so declare {order}, as in `levels({name}) <- c({})`",
            labels.join(", ")
        );
        Err(error.naming([name]))
    }

    /// Refuses declared levels that are not as many as the outcome's categories.
    pub(crate) fn check_categories(&self, line: &Line) -> Result<()> {
        let (Some(dist), Some(labels)) = (line.dist(), self.levels_of(&line.name)) else {
            return Ok(());
        };
        let needed = match first_category(dist) {
            Some(0) if self.categories(&line.name).is_some() => 2,
            Some(1) if dist.family.parts().is_empty() && self.cutpoint_vector(dist).is_none() => {
                dist.args.len()
            }
            _ => return Ok(()),
        };
        // One argument may be a whole vector, whose length is not known yet.
        if labels.len() == needed || needed == 1 || self.categories(&line.name).is_none() {
            return Ok(());
        }
        let name = &line.name;
        let title = dist.family.title();
        let found = labels.len();
        Err(err!(Model, "`{name}` has {found} levels, but its {title} has {needed} categories"))
    }

    fn compared_columns(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().flat_map(Line::tokens).filter_map(|token| match token {
            Token::Is(column, _) => Some(&**column),
            _ => None,
        })
    }

    /// The columns whose labels the model uses: its groupings, and those compared with a label.
    pub(crate) fn labelled_columns(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().filter_map(Line::group).chain(self.compared_columns())
    }
}

impl Model {
    /// The model with the levels in `data` declared, for each column that it compares with a label.
    pub(crate) fn with_compared_levels(&self, data: &Data) -> Result<Self> {
        let mut model = self.clone();
        for column in self.0.compared_columns() {
            if model.0.levels_of(column).is_none() && model.0.outcome(column).is_none() {
                let labels = data.factor(column)?.labels.clone();
                Arc::make_mut(&mut model.0).levels.push((column.to_owned(), labels));
            }
        }
        Ok(model)
    }
}
