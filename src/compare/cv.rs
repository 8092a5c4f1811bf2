//! Cross-validation by refitting.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::log_lik::LogLik;
use super::outcome::{Outcome, only_outcome};
use super::point::{Criterion, Point};
use super::score::{Clusters, Score};
use crate::arrange::Arrange;
use crate::data::Data;
use crate::draws::Draws;
use crate::engine::Schema;
use crate::error::{Result, err};
use crate::infer::{Progress, log_density, nuts};
use crate::model::Model;
use crate::random;
use crate::warning::{Warning, WarningKind};

type Method = dyn Fn(&Model, &Data, u64) -> Result<Draws> + Send + Sync;
type Report = dyn Fn(Progress) -> ControlFlow<()> + Send + Sync;

/// Cross-validation: each row is scored by a fit that did not see it.
///
/// Centring, knots and groups are learned again in each fold. A group that a fold's fit has not
/// seen is drawn from its prior. Folds run in parallel, and the same seed gives the same folds for
/// every model, so that their scores pair up in [`compare`](crate::compare::compare).
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), ("y", [2.1, 2.9, 4.2, 4.8, 6.1, 7.0])])?;
/// let cv = Cv::folds(3).method(|model, data, seed| sample_mvn(&map(model, data)?, 4000, seed));
/// let score = |text| cv.run(&Model::parse(text, &data)?, &data, 42);
/// let flat = score("y ~ dnorm(a, 0.5), a ~ dnorm(0, 10)")?;
/// let sloped = score("y ~ dnorm(a + b * x, 0.5), c(a, b) ~ dnorm(0, 10)")?;
/// assert_eq!(compare([("flat", &flat), ("sloped", &sloped)])?.best().name(), "sloped");
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Cv {
    /// `None` gives each row or group a fold of its own.
    folds: Option<usize>,
    /// The rows that are never scored and the rows for each refit, if only the past is fitted.
    ahead: Option<(usize, usize)>,
    by: Option<String>,
    outcome: Option<String>,
    method: Arc<Method>,
    progress: Option<Arc<Report>>,
}

/// What one refit found.
struct Fold {
    points: Vec<Point>,
    warnings: Vec<Warning>,
}

impl Cv {
    /// Deals the rows at random into `count` folds of nearly equal size.
    pub fn folds(count: usize) -> Self {
        Self { folds: Some(count), ..Self::leave_one_out() }
    }

    /// Refits once for each row or, with [`by`](Self::by), for each group.
    pub fn leave_one_out() -> Self {
        Self {
            folds: None,
            ahead: None,
            by: None,
            outcome: None,
            method: Arc::new(nuts),
            progress: None,
        }
    }

    /// Scores a series without seeing its future. The `first` rows are only fitted. Each `block` of
    /// rows after them is scored by a fit to all the rows before that block.
    ///
    /// Lags and hidden states read the outcomes up to the row before, so the score is one step
    /// ahead. A latent series or an ODE learns nothing within a block, so use a block of 1 for that.
    /// The score's points are the rows after the `first`.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("y", (0..40).map(|t| (t as f64 / 5.0).sin()).collect::<Vec<_>>())])?;
    /// let cv = Cv::ahead(20, 10).method(|model, data, seed| sample_mvn(&map(model, data)?, 1000, seed));
    /// let score = |text| cv.run(&Model::parse(text, &data)?, &data, 42);
    /// let flat = score("y ~ dnorm(a, 0.3), a ~ dnorm(0, 1)")?;
    /// let lagged = score("y ~ dnorm(b * lag(y, 1), 0.3), b ~ dnorm(0, 1)")?;
    /// assert_eq!(compare([("flat", &flat), ("lagged", &lagged)])?.best().name(), "lagged");
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    pub fn ahead(first: usize, block: usize) -> Self {
        Self { ahead: Some((first, block)), ..Self::leave_one_out() }
    }

    /// Holds out whole groups of `column`, to ask how well the model predicts a new group.
    /// Standard errors are then from the spread of the groups.
    pub fn by(mut self, column: &str) -> Self {
        self.by = Some(column.to_owned());
        self
    }

    /// Names the outcome to score, where the model has several.
    pub fn outcome(mut self, outcome: &str) -> Self {
        self.outcome = Some(outcome.to_owned());
        self
    }

    /// Sets how each fold is fitted, given the model, its rows and a seed. The default is [`nuts`].
    pub fn method(
        mut self,
        method: impl Fn(&Model, &Data, u64) -> Result<Draws> + Send + Sync + 'static,
    ) -> Self {
        self.method = Arc::new(method);
        self
    }

    /// Calls `report` with the count of folds, at the start and as each ends. If that returns
    /// `Break`, the run ends with a [`Cancelled`](crate::ErrorKind::Cancelled) error.
    pub fn progress(
        mut self,
        report: impl Fn(Progress) -> ControlFlow<()> + Send + Sync + 'static,
    ) -> Self {
        self.progress = Some(Arc::new(report));
        self
    }

    /// The rows, counted from 0, that each fold holds out.
    ///
    /// # Errors
    ///
    /// There are fewer than 2 folds, or more than there are rows or groups; or the column of groups
    /// is absent or has a gap.
    pub fn held_out_rows(&self, data: &Data, seed: u64) -> Result<Vec<Vec<usize>>> {
        if let Some((first, block)) = self.ahead {
            return self.blocks(first, block, data.rows());
        }
        let clusters = self.clusters(data)?;
        let (units, noun) =
            clusters.as_ref().map_or((data.rows(), "rows"), |by| (by.count, "groups"));
        let count = self.folds.unwrap_or(units);
        if !(2..=units).contains(&count) {
            return Err(err!(
                Setting,
                "cannot make {count} folds of {units} {noun}: cross-validation needs at least 2 \
                 folds, and no more than there are {noun}"
            ));
        }
        let mut fold_of: Vec<usize> = (0..units).map(|unit| unit % count).collect();
        if count < units {
            fold_of.shuffle(&mut random::stream(seed, "folds", 0));
        }
        let mut folds = vec![Vec::new(); count];
        for row in 0..data.rows() {
            let unit = clusters.as_ref().map_or(row, |by| by.codes[row] as usize);
            folds[fold_of[unit]].push(row);
        }
        Ok(folds)
    }

    /// Scores the model.
    ///
    /// # Errors
    ///
    /// Those of [`held_out_rows`](Self::held_out_rows); the model has several outcomes and none is
    /// named; or a fold cannot be fitted or scored, and the error says which.
    pub fn run(&self, model: &Model, data: &Data, seed: u64) -> Result<Score> {
        let rows = self.held_out_rows(data, seed)?;
        let schema = Schema::fit(model, data)?;
        let outcome = match &self.outcome {
            Some(name) => name,
            None => only_outcome(&schema, "`Cv::outcome`")?,
        };
        if let Some(key) = data.key_of(outcome).filter(|&key| self.by.as_deref() != Some(key)) {
            let error = err!(
                Setting,
                "`{outcome}` has one value for each group of `{key}`, so hold those out whole, with `by`"
            );
            return Err(error.naming([outcome, key]));
        }
        let first = self.ahead.map_or(0, |(first, _)| first);
        let mut outcome = Outcome::of(&schema, outcome, data)?;
        outcome.values = Arc::new(outcome.values[first..].to_vec());
        let folds = self.fit_each(model, data, &outcome.name, &rows, seed)?;
        let mut points = vec![Point::held_out(0.0); data.rows()];
        for (rows, fold) in rows.iter().zip(&folds) {
            rows.iter().zip(&fold.points).for_each(|(&row, &point)| points[row] = point);
        }
        points.drain(..first);
        let mut score = Score::new(Criterion::CrossValidation, points, usize::MAX, Some(outcome));
        score.clusters = self.clusters(data)?;
        Ok(score.with_warnings(summarised(&folds)))
    }

    /// A PSIS score in which each of the [unreliable rows](Score::unreliable_rows) is scored
    /// exactly, by a fit to all the others. `model` and `data` are those that gave the score.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("y", [0.1, -0.4, 0.3, 0.6, -0.2, 0.0, 0.2, -0.3, 0.4, 9.0])])?;
    /// let model = Model::parse("y ~ dnorm(mu, sigma), mu ~ dnorm(0, 1), sigma ~ dexp(1)", &data)?;
    /// let score = psis(&nuts(&model, &data, 42)?, &data)?;
    /// let exact = Cv::leave_one_out().refit(&score, &model, &data, 42)?;
    /// assert!(exact.unreliable_rows().is_empty() && exact.elpd().value < score.elpd().value);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// These settings are not [`leave_one_out`](Self::leave_one_out) by rows; the score is not from
    /// [`psis`](crate::psis) on these data; or a refit fails.
    pub fn refit(&self, score: &Score, model: &Model, data: &Data, seed: u64) -> Result<Score> {
        if self.folds.is_some() || self.ahead.is_some() || self.by.is_some() {
            return Err(err!(Setting, "PSIS leaves out one row; refit with `Cv::leave_one_out()`"));
        }
        let outcome = score.outcome.as_ref().filter(|_| score.criterion() == Criterion::Psis);
        let outcome =
            outcome.ok_or_else(|| err!(Setting, "only a score from `psis` can be refitted"))?;
        if *outcome != Outcome::of(&Schema::fit(model, data)?, &outcome.name, data)? {
            let name = &outcome.name;
            let error = err!(InvalidValue, "the score is of other values of `{name}` than these");
            return Err(error.naming([name]));
        }
        let rows: Vec<Vec<usize>> =
            score.unreliable_rows().into_iter().map(|row| vec![row]).collect();
        let folds = self.fit_each(model, data, &outcome.name, &rows, seed)?;
        let mut points = score.points();
        for (rows, fold) in rows.iter().zip(&folds) {
            let point = &mut points[rows[0]];
            let lppd = point.elpd + point.penalty;
            *point = Point { penalty: lppd - fold.points[0].elpd, ..fold.points[0] };
        }
        let standing = score.typed_warnings().iter().filter(|w| w.kind() != WarningKind::ParetoK);
        Ok(Score::new(Criterion::Psis, points, score.draws, Some(outcome.clone()))
            .with_warnings(standing.cloned().chain(summarised(&folds))))
    }

    fn blocks(&self, first: usize, block: usize, rows: usize) -> Result<Vec<Vec<usize>>> {
        if self.by.is_some() {
            return Err(err!(
                Setting,
                "`Cv::ahead` goes by the order of the rows, and takes no `by`"
            ));
        }
        if !(1..rows).contains(&first) || block == 0 {
            return Err(err!(
                Setting,
                "cannot score blocks of {block} after the first {first} of {rows} rows: there must \
                 be a row to fit, and one to score"
            ));
        }
        Ok(Vec::from_iter(first..rows).chunks(block).map(Vec::from).collect())
    }

    fn clusters(&self, data: &Data) -> Result<Option<Clusters>> {
        let Some(column) = self.by.clone() else { return Ok(None) };
        let factor = data.factor(&column)?;
        Ok(Some(Clusters { column, count: factor.labels.len(), codes: factor.codes.clone() }))
    }

    /// Fits without each set of `rows` in turn. An error is that of the first fold at fault.
    fn fit_each(
        &self,
        model: &Model,
        data: &Data,
        outcome: &str,
        rows: &[Vec<usize>],
        seed: u64,
    ) -> Result<Vec<Fold>> {
        if self.ahead.is_none() && !model.0.is_apart_by(self.by.as_deref()) {
            return Err(err!(
                Setting,
                "the rows of this model depend on those before them, so none can be left out of the \
                 middle; use `Cv::ahead`, or hold out whole series with `by`"
            ));
        }
        // A fold may lack a rare label that the model compares a column with.
        let model = &model.with_compared_levels(data)?;
        let total = rows.len();
        let report = |done: usize| match &self.progress {
            Some(report) if report(Progress { done, total }).is_break() => {
                Err(err!(Cancelled, "cross-validation was cancelled by its progress callback"))
            }
            _ => Ok(()),
        };
        report(0)?;
        let [next, done] = [0, 0].map(AtomicUsize::new);
        let failed = AtomicBool::new(false);
        // Each thread takes one fold at a time, so only that many fits are in memory at once.
        let work = |_| {
            let mut results = Vec::new();
            while !failed.load(Relaxed) {
                let index = next.fetch_add(1, Relaxed);
                let Some(rows) = rows.get(index) else { break };
                let seed = random::key(seed, &format!("fold {index}"));
                let fold = self.fit_without(model, data, outcome, rows, seed);
                let fold = fold.map_err(|error| {
                    // A fault in the data is told by its row in the whole table.
                    let counted = if error.row().is_some() { ", among its own rows" } else { "" };
                    let place = format!("in fold {} of {total}{counted}", index + 1);
                    log_density(model, data).err().unwrap_or_else(|| error.within(place))
                });
                let fold =
                    fold.and_then(|fold| report(done.fetch_add(1, Relaxed) + 1).map(|()| fold));
                failed.fetch_or(fold.is_err(), Relaxed);
                results.push((index, fold));
            }
            results
        };
        let threads = 0..rayon::current_num_threads();
        let mut results: Vec<_> =
            threads.into_par_iter().with_max_len(1).flat_map_iter(work).collect();
        results.arrange_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, fold)| fold).collect()
    }

    /// Fits to all but the rising `rows`, and scores those.
    fn fit_without(
        &self,
        model: &Model,
        data: &Data,
        outcome: &str,
        rows: &[usize],
        seed: u64,
    ) -> Result<Fold> {
        let end = if self.ahead.is_some() { rows[0] } else { data.rows() };
        let kept: Vec<usize> = (0..end).filter(|row| rows.binary_search(row).is_err()).collect();
        let draws = (self.method)(model, &data.take(&kept), seed)?;
        let spec = draws.schema()?.spec();
        let is_gap =
            |name: &str, row: usize| data.find(name).is_some_and(|own| own.is_missing(row));
        // The places among `rows`, by the lines whose gaps must be drawn. The fit sums out its own.
        let mut by_gaps = BTreeMap::<Vec<usize>, Vec<usize>>::new();
        for (place, &row) in rows.iter().enumerate() {
            // A gap has no score, but in a series it still holds its place.
            if spec.has_history() {
                by_gaps.entry(Vec::new()).or_default().push(place);
            } else if !is_gap(outcome, row) {
                let unknown = spec
                    .outcomes()
                    .filter(|line| line.states().is_none() && is_gap(&line.name, row));
                by_gaps
                    .entry(unknown.map(|line| line.handle.line).collect())
                    .or_default()
                    .push(place);
            }
        }
        let mut points = vec![Point::held_out(0.0); rows.len()];
        for (unknown, places) in by_gaps {
            let table = data.take(&Vec::from_iter(places.iter().map(|&place| rows[place])));
            let log_lik = LogLik::of_fold(&draws, outcome, &table, unknown, seed)?;
            places
                .iter()
                .zip(log_lik.points(Criterion::HeldOut)?)
                .for_each(|(&at, own)| points[at] = own);
        }
        Ok(Fold { points, warnings: draws.typed_warnings() })
    }
}

/// One warning of each kind, with the number of folds that gave it.
fn summarised(folds: &[Fold]) -> Vec<Warning> {
    let mut summary: Vec<Warning> = Vec::new();
    for warning in folds.iter().flat_map(|fold| &fold.warnings) {
        let kind = warning.kind();
        if summary.iter().all(|other| other.kind() != kind) {
            let gave = |fold: &&Fold| fold.warnings.iter().any(|other| other.kind() == kind);
            let place =
                format!("In {} of {} refits", folds.iter().filter(gave).count(), folds.len());
            summary.push(warning.clone().within(&place));
        }
    }
    summary
}

impl fmt::Debug for Cv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cv")
            .field("folds", &self.folds)
            .field("ahead", &self.ahead)
            .field("by", &self.by)
            .field("outcome", &self.outcome)
            .finish_non_exhaustive()
    }
}
