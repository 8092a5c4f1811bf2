//! A lazy matrix of draws by rows, summarised a row at a time.

use std::fmt;
use std::ops::Range;

use ndarray::{Array1, Array2, AsArray};
use rayon::prelude::*;

use super::{Band, Predictor};
use crate::draws::check_quantile;
use crate::error::{Result, err};
use crate::graph::Values;
use crate::limits;
use crate::summary::{Rule, Scratch, check_prob, finite_sd, first_not_finite, mean, mean_sd};

/// Operations that make a run of rows worth a thread.
const TASK_WORK: usize = 2_000_000;

const MOST_TASKS: usize = 64;

/// A quantity at each row of a table, for each draw, from [`link`](crate::link) or [`sim`](crate::sim).
///
/// It is worked out a row at a time whenever it is summarised, so a band over many rows takes
/// little memory. Each summary fails if a draw makes the quantity, or an argument of its
/// distribution, invalid; the error names the draw and the row.
#[derive(Clone)]
pub struct Prediction {
    pub(super) predictor: Predictor,
    pub(super) columns: Vec<Values>,
    pub(super) rows: usize,
}

impl Prediction {
    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of draws.
    pub fn draws(&self) -> usize {
        self.predictor.0.draws.count()
    }

    /// The mean at each row.
    ///
    /// # Errors
    ///
    /// A draw is invalid.
    pub fn mean(&self) -> Result<Array1<f64>> {
        self.each_row(|(), _, values| Ok(mean(values))).map(Array1::from)
    }

    /// The median at each row.
    ///
    /// # Errors
    ///
    /// A draw is invalid.
    pub fn median(&self) -> Result<Array1<f64>> {
        self.quantile(0.5)
    }

    /// At each row, the value below which a share `prob` of the draws lie: R's type 7 quantile.
    ///
    /// # Errors
    ///
    /// `prob` is not from 0 to 1, or a draw is invalid.
    pub fn quantile(&self, prob: f64) -> Result<Array1<f64>> {
        check_quantile(prob)?;
        let quantiles = self.each_row(|scratch: &mut Scratch, _, values| {
            Ok(scratch.load(values.iter().copied()).quantile(prob))
        });
        quantiles.map(Array1::from)
    }

    /// The standard deviation at each row.
    ///
    /// # Errors
    ///
    /// A draw is invalid, or an sd overflows.
    pub fn sd(&self) -> Result<Array1<f64>> {
        let name = &self.predictor.0.name;
        self.each_row(|(), row, values| {
            finite_sd(name, mean_sd(values).1).map_err(|error| error.at_index(row))
        })
        .map(Array1::from)
    }

    /// The mean and the narrowest interval that holds `prob`, at each row.
    ///
    /// # Errors
    ///
    /// `prob` is not strictly between 0 and 1, or a draw is invalid.
    pub fn hpdi(&self, prob: f64) -> Result<Band> {
        self.band(Rule::Hpdi, prob)
    }

    /// The mean and the central interval that holds `prob`, at each row.
    ///
    /// # Errors
    ///
    /// `prob` is not strictly between 0 and 1, or a draw is invalid.
    pub fn pi(&self, prob: f64) -> Result<Band> {
        self.band(Rule::Pi, prob)
    }

    /// The draws at one row, counted from 0.
    ///
    /// # Errors
    ///
    /// There is no such row, or a draw is invalid.
    pub fn row(&self, index: usize) -> Result<Array1<f64>> {
        if index >= self.rows {
            return Err(err!(
                Shape,
                "there is no row at index {index}: the prediction has {} rows, counted from 0",
                self.rows
            ));
        }
        let plan = &self.predictor.0;
        Ok(plan.row(&mut plan.workspace(), &self.columns, index)?.to_vec().into())
    }

    /// For each draw, the value at the row `index` less the value at the row `baseline`.
    ///
    /// # Errors
    ///
    /// As for [`row`](Self::row).
    pub fn difference(&self, index: usize, baseline: usize) -> Result<Array1<f64>> {
        finite(self.row(index)? - self.row(baseline)?)
    }

    /// For each draw, the sum over all rows. The interval of a total is not a total of intervals.
    ///
    /// # Errors
    ///
    /// A draw is invalid.
    pub fn total(&self) -> Result<Array1<f64>> {
        self.summed(|_| 1.0)
    }

    /// For each draw, the sum over all rows with a weight for each, as for an average or a contrast.
    ///
    /// # Errors
    ///
    /// The weights are not one finite number for each row, or a draw is invalid.
    pub fn weighted_total<'a>(&self, weights: impl AsArray<'a, f64>) -> Result<Array1<f64>> {
        let weights = weights.into();
        if weights.len() != self.rows {
            return Err(err!(Shape, "there are {} weights for {} rows", weights.len(), self.rows));
        }
        if let Some(at) = weights.iter().position(|weight| !weight.is_finite()) {
            return Err(
                err!(InvalidValue, "the weight of row {} is {}", at + 1, weights[at]).at_index(at)
            );
        }
        self.summed(|row| weights[row])
    }

    /// Every value, with a row for each draw and a column for each row of the table.
    ///
    /// # Errors
    ///
    /// The matrix is past the [`limits`], or a draw is invalid.
    pub fn matrix(&self) -> Result<Array2<f64>> {
        let (plan, count) = (&self.predictor.0, self.predictor.0.draws.count());
        limits::check(
            "draws times rows",
            &[count, self.rows],
            limits::STORED_VALUES,
            "take a band or a total, which need no matrix",
        )?;
        let mut matrix = Array2::zeros((self.rows, count));
        let size = self.task_size();
        let parts =
            matrix.as_slice_mut().unwrap_or_default().par_chunks_mut(size * count).enumerate().map(
                |(task, part)| {
                    let mut workspace = plan.workspace();
                    (task * size..).zip(part.chunks_mut(count)).try_for_each(|(row, out)| {
                        plan.row(&mut workspace, &self.columns, row)
                            .map(|values| out.copy_from_slice(values))
                    })
                },
            );
        parts.collect::<Vec<_>>().into_iter().collect::<Result<()>>()?;
        Ok(matrix.reversed_axes())
    }

    /// Every reason to doubt the draws behind this, as [`Draws::warnings`](crate::Draws::warnings).
    pub fn warnings(&self) -> Vec<String> {
        self.predictor.0.draws.warnings()
    }

    fn band(&self, rule: Rule, prob: f64) -> Result<Band> {
        check_prob(prob)?;
        let rows = self.each_row(|scratch: &mut Scratch, _, values| {
            Ok((mean(values), rule.interval(values, prob, scratch)))
        })?;
        Ok(Band::new(self.clone(), rule, prob, &rows))
    }

    fn summed(&self, weight: impl Fn(usize) -> f64 + Sync) -> Result<Array1<f64>> {
        let zeros = || Array1::zeros(self.predictor.0.draws.count());
        let parts = self.tasks(zeros, |sum, row, values| {
            sum.scaled_add(weight(row), &ndarray::aview1(values));
            Ok(())
        })?;
        finite(parts.into_iter().fold(zeros(), |sum, part| sum + part))
    }

    /// What `summarise` makes of each row, with scratch of its own.
    pub(crate) fn each_row<S: Default + Send, T: Send>(
        &self,
        summarise: impl Fn(&mut S, usize, &[f64]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let parts = self.tasks(<(S, Vec<T>)>::default, |(scratch, results), row, values| {
            summarise(scratch, row, values).map(|result| results.push(result))
        })?;
        Ok(parts.into_iter().flat_map(|(_, results)| results).collect())
    }

    /// The rows in a task. It depends on the job alone, so results do not depend on the threads.
    fn task_size(&self) -> usize {
        let by_memory =
            (limits::STORED_VALUES / 50 / self.predictor.0.draws.count()).clamp(2, MOST_TASKS);
        TASK_WORK.div_ceil(self.predictor.0.work()).max(self.rows.div_ceil(by_memory))
    }

    /// Folds runs of rows, each into a state of its own. An error is that of the first row at fault.
    fn tasks<T: Send>(
        &self,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, usize, &[f64]) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let (plan, size) = (&self.predictor.0, self.task_size());
        let task = |mut rows: Range<usize>| {
            let (mut state, mut workspace) = (start(), plan.workspace());
            rows.try_for_each(|row| {
                visit(&mut state, row, plan.row(&mut workspace, &self.columns, row)?)
            })
            .map(|()| state)
        };
        if self.rows <= size {
            return Ok(vec![task(0..self.rows)?]);
        }
        let starts = (0..self.rows).into_par_iter().step_by(size);
        starts
            .map(|start| task(start..self.rows.min(start + size)))
            .collect::<Vec<_>>()
            .into_iter()
            .collect()
    }
}

fn finite(sums: Array1<f64>) -> Result<Array1<f64>> {
    match sums.as_slice().and_then(first_not_finite) {
        Some(draw) => Err(err!(InvalidValue, "draw {}: the sum of the rows overflows", draw + 1)),
        None => Ok(sums),
    }
}

impl fmt::Debug for Prediction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prediction")
            .field("of", &self.predictor)
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}
