//! Where the graph's columns come from in a table.

use std::sync::Arc;

use crate::data::{Data, Numbers};
use crate::engine::schema::{Schema, spline};
use crate::error::{Result, err, list};
use crate::expr::Basis;
use crate::random;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Numbers(Arc<str>),
    /// The position of each row's label in `column` among the levels of the column `groups`.
    /// If `open`, a label that is not among them gets a negative number of its own.
    Level {
        column: Arc<str>,
        groups: Arc<str>,
        open: bool,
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
    },
}

impl Source {
    pub(in crate::engine) fn of_basis(basis: &Basis, width: usize) -> Self {
        match basis {
            Basis::Columns(name) => Self::Matrix { name: name.clone(), width },
            Basis::Spline { column, degree, .. } => {
                Self::Spline { text: basis.text(), column: column.clone(), degree: *degree, width }
            }
        }
    }

    /// How many of the graph's columns this gives.
    pub(in crate::engine) fn width(&self) -> usize {
        match self {
            Self::Matrix { width, .. } | Self::Spline { width, .. } => *width,
            _ => 1,
        }
    }

    pub(in crate::engine) fn column(&self) -> &str {
        match self {
            Self::Numbers(column) | Self::Level { column, .. } => column,
            Self::Matrix { name: column, .. } | Self::Spline { column, .. } => column,
        }
    }

    pub(crate) fn fetch(&self, schema: &Schema, data: &Data) -> Result<Vec<Numbers>> {
        match self {
            Self::Numbers(column) => Ok(vec![data.numeric(column)?]),
            Self::Level { column, groups, open } => {
                Ok(vec![levels(schema, data, column, groups, *open)?])
            }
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
            Self::Spline { text, column, degree, width } => {
                let knots = schema
                    .design
                    .knots
                    .get(text)
                    .filter(|knots| spline::width(knots, *degree) == *width);
                let knots =
                    knots.ok_or_else(|| err!(Format, "the knots of `{text}` are not recorded"))?;
                let basis = spline::basis(knots, *degree, column, &data.numeric(column)?.values)?;
                Ok(basis.into_iter().map(Numbers::new).collect())
            }
        }
    }
}

fn levels(schema: &Schema, data: &Data, column: &str, groups: &str, open: bool) -> Result<Numbers> {
    let (factor, known) = (data.factor(column)?, &schema.labels[groups]);
    let same = factor.labels == known.all;
    let position = |(code, label): (usize, &String)| match if same {
        Some(code)
    } else {
        known.position(label)
    } {
        Some(position) => Ok(position as f64),
        None if open => Ok(-1.0 - (random::key(0, label) >> 12) as f64),
        None => {
            let row = factor.codes.iter().position(|&other| other as usize == code).unwrap_or(0);
            let error = err!(
                UnseenLabel,
                "column `{column}`, row {}: the group `{label}` is not among the levels of `{groups}`, which are {}; check the index, declare the group with `levels`, or predict with `new_groups`",
                row + 1,
                list(&known.all)
            );
            Err(error.naming([column]).at_index(row))
        }
    };
    let positions = factor.labels.iter().enumerate().map(position).collect::<Result<Vec<f64>>>()?;
    let values = Arc::new(factor.codes.iter().map(|&code| positions[code as usize]).collect());
    Ok(Numbers { values, ..Numbers::new(positions) })
}
