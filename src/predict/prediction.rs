//! A lazy matrix of draws by rows, summarised a row at a time.

use std::fmt;

use ndarray::{Array1, Array2, AsArray};
use rayon::prelude::*;

use super::rows::{Reader, Rows};
use crate::data::Data;
use crate::draws::check_quantile;
use crate::error::{Result, err};
use crate::limits;
use crate::summary::{Scratch, finite_sd, first_not_finite, mean, mean_sd};
use crate::warning::{Warning, messages};

/// Operations that make a run of rows worth a thread.
const TASK_WORK: usize = 2_000_000;

const MOST_TASKS: usize = 64;

/// Numbers that the tasks' partial sums may hold between them: 80 MB.
const PARTIAL_SUMS: usize = 10_000_000;

/// A quantity at each row of a table, for each draw, from [`link`](crate::link) or [`sim`](crate::sim).
///
/// It is worked out a row at a time whenever it is summarised, so a band over many rows takes
/// little memory. Each summary fails if a draw makes the quantity, or an argument of its
/// distribution, invalid; the error names the draw and the row.
#[derive(Clone)]
pub struct Prediction {
    pub(super) source: Rows,
    /// The table that is predicted for.
    pub(super) table: Data,
    rows: usize,
    /// Whether minus infinity is a value like any other, as the log of a probability of 0.
    is_log: bool,
}

impl Prediction {
    pub(super) fn new(source: Rows, rows: usize) -> Self {
        Self { source, table: Data::with_rows(rows), rows, is_log: false }
    }

    pub(super) fn at(self, table: &Data) -> Self {
        Self { table: table.clone(), ..self }
    }

    /// Lets [`each_row`](Self::each_row) pass on values of minus infinity.
    pub(crate) fn allowing_log_zero(self) -> Self {
        Self { is_log: true, ..self }
    }

    pub(crate) fn with_seed(mut self, seed: u64) -> Self {
        match &mut self.source {
            Rows::Single(request) => request.noise.seed = seed,
            Rows::Series(forecast) => forecast.reseed(seed),
            Rows::Mixture(_) => {}
        }
        self
    }

    /// Whether any rows follow on from those of a fitted series.
    pub(crate) fn has_further_rows(&self) -> bool {
        matches!(&self.source, Rows::Series(forecast) if forecast.has_further_rows())
    }

    /// Refuses rows that were taken to follow a fitted series, but may be some of its own.
    pub(crate) fn check_placed(&self) -> Result<()> {
        match &self.source {
            Rows::Series(forecast) => forecast.check_placed(),
            _ => Ok(()),
        }
    }

    /// Simulates each row less often, since `rows` of them will be averaged in turn.
    pub(super) fn for_average_of(&self, rows: usize) -> Self {
        let mut prediction = self.clone();
        if let Rows::Single(request) = &mut prediction.source {
            request.noise.replicates = request.noise.replicates.div_ceil(rows);
        }
        prediction
    }

    pub(super) fn name(&self) -> &str {
        &self.source.first().plan.name
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of draws.
    pub fn draws(&self) -> usize {
        self.source.draws()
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
        self.each_row(|(), row, values| {
            finite_sd(self.name(), mean_sd(values).1).map_err(|error| error.at_index(row))
        })
        .map(Array1::from)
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
        Ok(self.read(&mut self.source.reader(), index)?.to_vec().into())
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
        self.weighted_sum(self.rows, |row| (row, 1.0))
    }

    /// For each draw, the mean over all rows.
    ///
    /// # Errors
    ///
    /// A draw is invalid.
    pub fn average(&self) -> Result<Array1<f64>> {
        Ok(self.total()? / self.rows as f64)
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
        self.weighted_sum(self.rows, |row| (row, weights[row]))
    }

    /// Every value, with a row for each draw and a column for each row of the table.
    ///
    /// # Errors
    ///
    /// The matrix is past the [`limits`], or a draw is invalid.
    pub fn matrix(&self) -> Result<Array2<f64>> {
        let count = self.draws();
        limits::check(
            "draws times rows",
            &[count, self.rows],
            limits::STORED_VALUES,
            "take a band or a total, which need no matrix",
        )?;
        let mut matrix = vec![0.0; self.rows * count];
        let size = self.task_size(self.rows);
        let fill = |(task, part): (usize, &mut [f64])| {
            let mut reader = self.source.reader();
            for (row, out) in (task * size..).zip(part.chunks_mut(count)) {
                out.copy_from_slice(self.read(&mut reader, row)?);
            }
            Ok(())
        };
        let parts: Vec<Result<()>> =
            matrix.par_chunks_mut(size * count).enumerate().map(fill).collect();
        parts.into_iter().collect::<Result<()>>()?;
        let matrix = Array2::from_shape_vec((self.rows, count), matrix);
        Ok(matrix.expect("each row has every draw").reversed_axes())
    }

    /// Every reason to doubt the draws behind this, as [`Draws::warnings`](crate::Draws::warnings).
    pub fn warnings(&self) -> Vec<String> {
        messages(&self.typed_warnings())
    }

    /// The [`warnings`](Self::warnings) with their kinds, for a program to match on.
    pub fn typed_warnings(&self) -> Vec<Warning> {
        self.source.warnings()
    }

    /// For each draw, a sum of `terms` rows. `term` gives each one's row and weight.
    pub(super) fn weighted_sum(
        &self,
        terms: usize,
        term: impl Fn(usize) -> (usize, f64) + Sync,
    ) -> Result<Array1<f64>> {
        let zeros = || Array1::zeros(self.draws());
        let parts = self.tasks(terms, zeros, |sum, (), reader, k| {
            let (row, weight) = term(k);
            sum.scaled_add(weight, &ndarray::aview1(self.read(reader, row)?));
            Ok(())
        })?;
        finite(parts.into_iter().fold(zeros(), |sum, part| sum + part))
    }

    /// What `summarise` makes of each row, with scratch of its own.
    pub(crate) fn each_row<S: Default + Send, T: Send>(
        &self,
        summarise: impl Fn(&mut S, usize, &[f64]) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let parts = self.tasks(self.rows, Vec::new, |results, scratch, reader, row| {
            results.push(summarise(scratch, row, self.read(reader, row)?)?);
            Ok(())
        })?;
        Ok(parts.into_iter().flatten().collect())
    }

    /// The values at a row, which are finite.
    fn read<'r>(&self, reader: &'r mut Reader<'_>, row: usize) -> Result<&'r [f64]> {
        let values = reader.row(row)?;
        let mut invalid = first_not_finite(values);
        if invalid.is_some() && self.is_log {
            invalid = values.iter().position(|&value| value.is_nan() || value == f64::INFINITY);
        }
        let Some(draw) = invalid else { return Ok(values) };
        let cause = if self.source.first().plan.is_conditional && values[draw].is_nan() {
            "exactly one of the outcome's conditions must hold in each row"
        } else {
            "the model does not hold for this row at that draw"
        };
        let error = err!(
            InvalidValue,
            "`{}`, row {}, draw {}: the value is {}; {cause}",
            self.name(),
            row + 1,
            draw + 1,
            values[draw]
        );
        Err(error.naming([self.name()]).at_index(row))
    }

    /// The rows in a task. It depends on the job alone, so results do not depend on the threads.
    fn task_size(&self, rows: usize) -> usize {
        let tasks = (PARTIAL_SUMS / self.draws()).clamp(2, MOST_TASKS);
        TASK_WORK.div_ceil(self.source.work()).max(rows.div_ceil(tasks))
    }

    /// Folds runs of `0..count`, each into a state of its own. An error is that of the first at fault.
    /// Tasks that run in turn share their scratch and their reader.
    fn tasks<T: Send, S: Default>(
        &self,
        count: usize,
        start: impl Fn() -> T + Sync,
        visit: impl Fn(&mut T, &mut S, &mut Reader<'_>, usize) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        let size = self.task_size(count);
        let memory = || (S::default(), self.source.reader());
        let task = |(scratch, reader): &mut (S, Reader<'_>), first: usize| {
            let mut state = start();
            for k in first..count.min(first + size) {
                visit(&mut state, scratch, reader, k)?;
            }
            Ok(state)
        };
        if count <= size {
            return Ok(vec![task(&mut memory(), 0)?]);
        }
        let states: Vec<Result<T>> =
            (0..count).into_par_iter().step_by(size).map_init(memory, task).collect();
        states.into_iter().collect()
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
            .field("name", &self.name())
            .field("draws", &self.source.first().plan.draws)
            .field("rows", &self.rows)
            .finish_non_exhaustive()
    }
}
