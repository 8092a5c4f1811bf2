//! Where the graph's columns come from in a table.

use std::sync::Arc;

use crate::data::{Data, Numbers};
use crate::engine::schema::{Derived, Schema, spline};
use crate::error::{Result, err, list};
use crate::expr::Basis;
use crate::random;

/// The relative gap within which a group's predictor is the fitted one. It allows for a number
/// that was printed to ten digits or so, and read back.
const SAME_VALUE: f64 = 1e-9;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Numbers(Arc<str>),
    /// The tops of censored intervals, which are infinite where the column has a gap.
    UpperEnds {
        column: Arc<str>,
        outcome: Arc<str>,
    },
    Derived(Derived),
    /// The position of each row's label in `column` among the levels of the column `groups`.
    Level {
        column: Arc<str>,
        groups: Arc<str>,
        unseen: Unseen,
    },
    /// The columns `name.1` to `name.width`.
    Matrix {
        name: String,
        width: usize,
    },
    /// The basis of the spline that prints as `text`.
    Spline {
        text: String,
        column: String,
        degree: usize,
        width: usize,
        /// Whether the outer pieces carry on past the knots.
        extrapolates: bool,
    },
}

/// What becomes of a label that is not among the levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Unseen {
    /// It is an error.
    Refused,
    /// It is an error, which says that a setting of the prediction would allow it.
    NotAllowed,
    /// It gets a negative number of its own.
    Allowed,
}

impl Source {
    pub(in crate::engine) fn of_basis(basis: &Basis, width: usize, extrapolates: bool) -> Self {
        match basis {
            Basis::Columns(name) => Self::Matrix { name: name.clone(), width },
            Basis::Spline { column, degree, .. } => Self::Spline {
                text: basis.text(),
                column: column.clone(),
                degree: *degree,
                width,
                extrapolates,
            },
        }
    }

    /// How many of the graph's columns this gives.
    pub(in crate::engine) fn width(&self) -> usize {
        match self {
            Self::Matrix { width, .. } | Self::Spline { width, .. } => *width,
            Self::Derived(derived) => derived.width(),
            _ => 1,
        }
    }

    /// Whether the column picks entries of an array, and so has no values between its own.
    pub(crate) fn is_index(&self) -> bool {
        matches!(self, Self::Level { .. } | Self::Derived(Derived::Position(_)))
    }

    /// The column that it reads. That is empty if it reads only the place of each row.
    pub(crate) fn column(&self) -> &str {
        match self {
            Self::Derived(derived) => derived.column().unwrap_or(""),
            Self::Numbers(column) | Self::UpperEnds { column, .. } | Self::Level { column, .. } => {
                column
            }
            Self::Matrix { name: column, .. } | Self::Spline { column, .. } => column,
        }
    }

    pub(crate) fn fetch(&self, schema: &Schema, data: &Data) -> Result<Vec<Numbers>> {
        check_spelling(schema, data, self.column())?;
        match self {
            Self::Numbers(column) => Ok(vec![schema.spec().numbers(column, data)?]),
            Self::UpperEnds { column, outcome } => {
                let ends = schema.spec().optional_numbers_as(outcome, column, data)?.into_iter();
                Ok(vec![Numbers::new(ends.map(|end| end.unwrap_or(f64::INFINITY)).collect())])
            }
            Self::Level { column, groups, unseen } => {
                Ok(vec![levels(schema, data, column, groups, *unseen)?])
            }
            Self::Derived(derived) => derived.fetch(schema, data, &|column, groups| {
                levels(schema, data, column, groups, Unseen::Refused)
            }),
            Self::Matrix { name, width } => match data.matrix_width(name)? {
                found if found == *width => {
                    (1..=found).map(|k| data.numeric(&format!("{name}.{k}"))).collect()
                }
                found => Err(err!(
                    Shape,
                    "the matrix `{name}` has {found} columns, but was fitted with {width}"
                )
                .naming([name])),
            },
            Self::Spline { text, column, degree, width, extrapolates } => {
                let knots = schema
                    .design
                    .knots
                    .get(text)
                    .filter(|knots| spline::width(knots, *degree) == *width);
                let knots =
                    knots.ok_or_else(|| err!(Format, "the knots of `{text}` are not recorded"))?;
                let values = data.numeric(column)?.values;
                if !extrapolates {
                    spline::check_within(knots, column, &values)?;
                }
                let basis = spline::basis(knots, *degree, &values)?;
                Ok(basis.into_iter().map(Numbers::new).collect())
            }
        }
    }
}

/// Refuses to read, for `name`, a column that the model knows apart from it by letter case.
fn check_spelling(schema: &Schema, data: &Data, name: &str) -> Result<()> {
    match schema
        .spec()
        .outcomes()
        .find(|line| line.name != name && data.is_same_column(name, &line.name))
    {
        Some(outcome) if !data.names().iter().any(|own| own == name) => {
            let error = err!(
                UnknownName,
                "no column is named `{name}`; `{}` is the outcome, which was another column",
                outcome.name
            );
            Err(error.naming([name]))
        }
        _ => Ok(()),
    }
}

fn levels(
    schema: &Schema,
    data: &Data,
    column: &str,
    groups: &str,
    unseen: Unseen,
) -> Result<Numbers> {
    let factor = data.factor(column)?;
    let known = &schema.labels[groups];
    let same_levels = factor.labels == known.all;
    let mut positions = Vec::with_capacity(factor.labels.len());
    for (code, label) in factor.labels.iter().enumerate() {
        let position =
            if same_levels { Some(code) } else { factor.find(code, |label| known.position(label)) };
        positions.push(match position {
            Some(position) => position as f64,
            None if unseen == Unseen::Allowed => -1.0 - (random::key(0, label) >> 12) as f64,
            None => {
                let row = factor.codes.iter().position(|&own| own as usize == code).unwrap_or(0);
                let advice = match unseen {
                    Unseen::NotAllowed => format!(
                        "check the index, declare the group with `levels`, or predict with \
                         `new_groups`, and also `grouping(\"{groups}\")` if its effects are not pooled"
                    ),
                    _ => "check the index, or declare the group with `levels`".to_owned(),
                };
                let error = err!(
                    UnseenLabel,
                    "column `{column}`, row {}: the group `{label}` is not among the levels of \
                     `{groups}`, which are {}; {advice}",
                    row + 1,
                    list(&known.all)
                );
                return Err(error.naming([column]).at_index(row));
            }
        });
    }
    let values: Vec<f64> = factor.codes.iter().map(|&code| positions[code as usize]).collect();
    if column == groups {
        check_group_predictors(schema, data, groups, &values)?;
    }
    Ok(Numbers { values: Arc::new(values), ..Numbers::new(positions) })
}

/// Refuses a table that gives a fitted group another value of a predictor in its effects' prior.
/// Those effects are already estimated, so the change would do nothing.
fn check_group_predictors(schema: &Schema, data: &Data, groups: &str, codes: &[f64]) -> Result<()> {
    for (column, fitted) in schema.design.group_predictors.get(groups).into_iter().flatten() {
        // Fitted groups do not need the column at all.
        let Ok(given) = data.factor(column) else { continue };
        for (row, &code) in codes.iter().enumerate().filter(|(_, code)| **code >= 0.0) {
            let value = &given.labels[given.codes[row] as usize];
            let Some(fitted) = &fitted[code as usize] else { continue };
            if !is_same_value(value, fitted) {
                let group = &schema.labels[groups].all[code as usize];
                let error = err!(
                    InvalidValue,
                    "column `{column}`, row {}: the group `{group}` of `{groups}` was fitted with \
                     {fitted}, not {value}. Its effect is already estimated, so the change would \
                     do nothing; give the row a new label, and predict with `new_groups`",
                    row + 1
                );
                return Err(error.naming([column, groups]).at_index(row));
            }
        }
    }
    Ok(())
}

fn is_same_value(a: &str, b: &str) -> bool {
    a == b
        || matches!((a.parse::<f64>(), b.parse::<f64>()), (Ok(a), Ok(b))
            if (a - b).abs() <= SAME_VALUE * b.abs() && b.fract() != 0.0)
}
