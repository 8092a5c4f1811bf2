//! The horizontal axis of a regression figure: a range of numbers, or some groups.

use std::sync::Arc;

use super::axis::Extent;
use super::held::Predictors;
use super::mark::Values;
use super::profile::{Colours, Layers, Step};
use super::source::{drawable, variable};
use crate::data::{Column, Data};
use crate::error::Result;
use crate::limits;

/// The values of the predictor at which the model is worked out. An even number misses the middle
/// of a symmetric range, where an sd such as `abs(x)` is 0.
const STEPS: usize = 100;

const MOST_GROUPS: usize = 100;

/// The share of the room for a group that its boxes fill.
const GROUP_WIDTH: f64 = 0.7;

/// The predictor on the horizontal axis.
pub(super) struct Along<'a> {
    pub name: &'a str,
    /// Each position at which the model is worked out, with the predictor's value there.
    pub steps: Vec<(f64, Column)>,
    /// The position of each row of the data.
    rows: Values,
    /// Where the predictor is groups, the label at each of 0, 1, 2 and so on.
    pub labels: Option<Vec<String>>,
}

impl<'a> Along<'a> {
    pub fn new(predictors: &Predictors<'_>, data: &Data, name: &'a str) -> Result<Self> {
        if predictors.is_number(name)? {
            let rows = variable(data, name, 0)?.1;
            let values = Extent::of(rows.iter().copied()).widened().spaced(STEPS);
            let steps = values.map(|at| (at, Column::from([at]))).collect();
            return Ok(Self { name, steps, rows, labels: None });
        }
        let groups = data.factor(name)?;
        limits::check("groups along an axis", &[groups.labels.len()], MOST_GROUPS, "use `forest`")?;
        let rows: Vec<f64> = groups.codes.iter().map(|&code| code.into()).collect();
        drawable(name, &rows)?;
        let step = |code: usize| Ok((code as f64, row_of_group(data, name, code)?));
        let steps = (0..groups.labels.len()).map(step).collect::<Result<_>>()?;
        Ok(Self { name, steps, rows: Arc::new(rows), labels: Some(groups.labels.clone()) })
    }

    /// The steps rounded to whole numbers, if the data have no others.
    pub fn whole_steps(&self) -> Option<Vec<(f64, Column)>> {
        if self.labels.is_some() || self.rows.iter().any(|value| value.fract() != 0.0) {
            return None;
        }
        let mut whole: Vec<f64> = self.steps.iter().map(|(at, _)| at.round()).collect();
        whole.dedup();
        Some(whole.into_iter().map(|at| (at, Column::from([at]))).collect())
    }

    pub fn label(&self, at: f64) -> String {
        self.labels.as_ref().map_or_else(|| at.to_string(), |labels| labels[at as usize].clone())
    }

    /// Draws the `steps` of one series of `count`. Along groups, the series stand side by side.
    pub fn draw(
        &self,
        layers: &mut Layers,
        steps: Vec<Step>,
        (series, count): (usize, usize),
        colours: Colours,
    ) {
        if self.labels.is_none() {
            return layers.curves(&steps, colours);
        }
        for mut step in steps {
            step.at += offset(series as f64 + 0.5, count);
            layers.boxes(&step, 0.45 * GROUP_WIDTH / count as f64, colours);
        }
    }

    /// Where each row is drawn. The rows of a group are spread over the box of their `series`.
    pub fn positions(&self, series: impl Fn(usize) -> usize, count: usize) -> Values {
        if self.labels.is_none() {
            return self.rows.clone();
        }
        let spread = |(row, at): (usize, &f64)| {
            let jitter = crate::random::mix(row as u64) as f64 / u64::MAX as f64;
            at + offset(series(row) as f64 + 0.15 + 0.7 * jitter, count)
        };
        Arc::new(self.rows.iter().enumerate().map(spread).collect())
    }
}

/// From the middle of a group to a `place` among its `count` boxes, which runs from 0 to `count`.
fn offset(place: f64, count: usize) -> f64 {
    GROUP_WIDTH * (place / count as f64 - 0.5)
}

/// The column `name` at the first row of one of its groups, so that it has the column's own type.
pub(super) fn row_of_group(data: &Data, name: &str, code: usize) -> Result<Column> {
    let first = data.factor(name)?.codes.iter().position(|&own| own as usize == code);
    Ok(data.take(first.as_slice()).column(name)?.clone())
}
