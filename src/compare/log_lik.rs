//! The log likelihood of each row at each draw, and the scores made from it.

use ndarray::{Array1, Array2};

use super::outcome::{Outcome, only_outcome, scored_lines};
use super::point::{Criterion, Point, Scorer};
use super::score::Score;
use crate::data::Data;
use crate::draws::Draws;
use crate::engine::{Generate, Lowering, Schema};
use crate::error::{Error, ErrorKind, Result, err, list};
use crate::graph::Graph;
use crate::predict::{Prediction, Predictor, Randomness};
use crate::warning::warning;

/// The widely applicable information criterion of a model with one outcome, on the rows of `data`.
///
/// A point is a row. For rows that the model was not fitted to, use [`LogLik::held_out`].
/// With several outcomes, name one in [`log_lik`].
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]), ("y", [2.1, 2.9, 4.2, 4.8, 6.1, 7.0])])?;
/// let score = |text| waic(&nuts(&Model::parse(text, &data)?, &data, 42)?, &data);
/// let flat = score("y ~ dnorm(a, 1), a ~ dnorm(0, 10)")?;
/// let sloped = score("y ~ dnorm(a + b * x, 1), c(a, b) ~ dnorm(0, 10)")?;
/// assert_eq!(compare([("flat", &flat), ("sloped", &sloped)])?.best().name(), "sloped");
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The model has several outcomes, or as for [`log_lik`] and [`LogLik::waic`].
pub fn waic(draws: &Draws, data: &Data) -> Result<Score> {
    log_lik(draws, only_outcome(draws.schema()?, "`log_lik`")?, data)?.waic()
}

/// Leave-one-out cross-validation by Pareto-smoothed importance sampling, for a model with one
/// outcome. A point is a row. With several outcomes, name one in [`log_lik`].
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("y", [0.1, -0.4, 0.3, 0.6, -0.2, 0.0, 0.2, -0.3, 0.4, 9.0])])?;
/// let model = Model::parse("y ~ dnorm(mu, sigma), mu ~ dnorm(0, 1), sigma ~ dexp(1)", &data)?;
/// let score = psis(&nuts(&model, &data, 42)?, &data)?;
/// assert!(score.pareto_k()[9] > 0.7); // the outlier
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// As for [`waic`].
pub fn psis(draws: &Draws, data: &Data) -> Result<Score> {
    log_lik(draws, only_outcome(draws.schema()?, "`log_lik`")?, data)?.psis()
}

/// The log likelihood of one `outcome` at each row of `data` and for each draw, with all constants.
///
/// Where effects are pooled, a group that was not fitted gets one value from their prior for each
/// draw, so that [`LogLik::held_out`] scores new groups too. A row in which the outcome was imputed or
/// summed out has 0, and counts for nothing in a score. An outcome whose rows are jointly Normal is
/// scored in each row given the other fitted ones.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("M", [0.9, 1.2, 1.0]), ("D", [2.0, 2.3, 1.9])])?;
/// let model = Model::parse("D ~ dnorm(b * M, 1), M ~ dnorm(a, 1), c(a, b) ~ dnorm(0, 1)", &data)?;
/// let pointwise = log_lik(&nuts(&model, &data, 42)?, "D", &data)?;
/// assert_eq!(pointwise.matrix()?.dim(), (4000, 3));
/// println!("{}", pointwise.psis()?);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The name is not an outcome; `data` has no rows, lacks a column, has a missing or impossible value
/// or a new group whose effects are not pooled; or the job is past the [`limits`](crate::limits).
pub fn log_lik(draws: &Draws, outcome: &str, data: &Data) -> Result<LogLik> {
    LogLik::allowing(draws, outcome, data, Generate::default(), Schema::pooled_lines)
}

/// Pointwise log likelihoods, from [`log_lik`]. They are worked out a row at a time, so a score's
/// memory does not grow as draws times rows.
#[derive(Clone, Debug)]
pub struct LogLik {
    pub(super) values: Prediction,
    pub(super) outcome: Outcome,
    pub(super) draws: Draws,
    pub(super) data: Data,
    /// Why these cannot be the fitted rows, if they have a group that was not fitted.
    unseen: Option<Error>,
}

impl LogLik {
    /// For rows that were held out of a fit, which may be of any group and at any extreme. They have
    /// gaps in the outcomes on the `unknown` lines, which are drawn.
    pub(super) fn of_fold(
        draws: &Draws,
        outcome: &str,
        data: &Data,
        unknown: Vec<usize>,
        seed: u64,
    ) -> Result<Self> {
        let every_effect = |schema: &Schema| {
            let effects = schema
                .spec()
                .params()
                .filter(|line| line.group().is_some() || schema.is_by_row(line));
            Ok(effects.map(|line| line.handle.line).collect())
        };
        let generate = Generate { outcomes: unknown, extrapolates: true, ..Generate::default() };
        Self::allowing(draws, outcome, data, generate, every_effect).map(|own| own.with_seed(seed))
    }

    /// Opens the lines of `effects` to new groups, if `data` has any.
    fn allowing(
        draws: &Draws,
        outcome: &str,
        data: &Data,
        generate: Generate,
        effects: impl FnOnce(&Schema) -> Result<Vec<usize>>,
    ) -> Result<Self> {
        match Self::new(draws, outcome, data, generate.clone()) {
            Err(unseen) if unseen.kind() == ErrorKind::UnseenLabel => {
                let effects = effects(draws.schema()?)?;
                Ok(Self {
                    unseen: Some(unseen),
                    ..Self::new(draws, outcome, data, Generate { effects, ..generate })?
                })
            }
            result => result,
        }
    }

    fn new(draws: &Draws, outcome: &str, data: &Data, generate: Generate) -> Result<Self> {
        let is_fold = generate.extrapolates;
        let schema = draws.schema()?;
        let spec = schema.spec();
        let lines = scored_lines(spec, outcome)?;
        let line = lines[0];
        if data.rows() == 0 {
            return Err(err!(Shape, "the data to score have no rows"));
        }
        let graph = Graph::new();
        let mut lowering = Lowering::unbound(&graph, schema, generate.clone()).on(data);
        let mut density = match lowering.joint_at_new_rows(line)? {
            Some(density) => density,
            None => {
                let statement = lowering.statement(line)?;
                lowering.pointwise(&statement)?
            }
        };
        for other in &lines[1..] {
            density = density + lowering.statement(other)?.log_density();
        }
        let unbound = Graph::new();
        if schema.spec().has_history() {
            // That has checked the table, but the fitted rows need not keep to its ranges.
            lowering = Lowering::unbound(&unbound, schema, generate);
            density = lowering.one_step_ahead(line)?;
        }
        let name = format!("log_lik({})", line.name);
        let predictor = Predictor::new(draws, &mut lowering, density, name, Randomness::Simulated)?;
        Ok(Self {
            values: predictor.predict_placed(data, is_fold)?,
            outcome: Outcome::of(schema, outcome, data)?,
            draws: draws.clone(),
            data: data.clone(),
            unseen: None,
        })
    }

    /// Sets the seed with which the effects of new groups are drawn. The default is 0.
    #[must_use]
    pub fn with_seed(self, seed: u64) -> Self {
        Self { values: self.values.with_seed(seed), ..self }
    }

    /// The widely applicable information criterion (Watanabe, 2010).
    ///
    /// # Errors
    ///
    /// There is only one draw; a log likelihood is not finite, and the error names its row; or the
    /// outcome is a series whose later rows read its earlier ones.
    pub fn waic(&self) -> Result<Score> {
        self.score(Criterion::Waic)
    }

    /// Leave-one-out cross-validation by Pareto-smoothed importance sampling (Vehtari and others, 2024).
    ///
    /// # Errors
    ///
    /// As for [`waic`](Self::waic).
    pub fn psis(&self) -> Result<Score> {
        self.score(Criterion::Psis)
    }

    /// The plain score of rows that the model was not fitted to: their log predictive density. Rows
    /// of a series follow the fitted ones, and each is scored given the outcomes before it.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let train = Data::from_columns([("W", [6]), ("N", [9])])?;
    /// let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &train)?;
    /// let post = sample_grid(&grid(&model, &train)?, 10_000, 42)?;
    ///
    /// let test = Data::from_columns([("W", [1]), ("N", [1])])?;
    /// let score = log_lik(&post, "W", &test)?.held_out()?;
    /// assert!((score.elpd().value.exp() - 7.0 / 11.0).abs() < 0.01);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Every draw rules some row out; the error names it.
    pub fn held_out(&self) -> Result<Score> {
        let points = self.points(Criterion::HeldOut)?;
        Ok(self.gather(Criterion::HeldOut, points))
    }

    /// Every value, with a row for each draw and a column for each row of the data.
    ///
    /// # Errors
    ///
    /// The matrix is past the [`limits`](crate::limits); a log likelihood is not finite; or it is in
    /// doubt whether these are fitted rows of a series or further ones.
    pub fn matrix(&self) -> Result<Array2<f64>> {
        self.values.check_placed()?;
        self.values.matrix()
    }

    /// For each draw, the log likelihood of all the rows.
    pub(super) fn total(&self) -> Result<Array1<f64>> {
        self.check_groups()?;
        self.values.check_placed()?;
        self.values.total()
    }

    /// Refuses rows that cannot be left out of the fit one at a time.
    pub(super) fn check_left_out(&self) -> Result<()> {
        self.check_groups()?;
        let spec = self.draws.schema()?.spec();
        let name = &self.outcome.name;
        let lines = scored_lines(spec, name)?;
        let fault = if lines.iter().any(|line| spec.is_fed_back(line)) {
            "later rows read each of its values, so leaving one out would leak it"
        } else if self.values.has_further_rows() {
            self.values.check_placed()?;
            "these rows follow the fitted ones"
        } else {
            return Ok(());
        };
        let error = err!(
            Setting,
            "`{name}` has no leave-one-out score: {fault}; score one step ahead, with `Cv::ahead` \
             or with `log_lik(..)?.held_out()` on further rows"
        );
        Err(error.naming([name]))
    }

    /// Refuses rows of a new group, which cannot be left out of a fit that never had them.
    fn check_groups(&self) -> Result<()> {
        let Some(unseen) = &self.unseen else { return Ok(()) };
        let row = unseen.row().unwrap_or(1);
        let error = err!(
            UnseenLabel,
            "row {row} has a group of {} that was not fitted; score new rows with \
             `log_lik(..)?.held_out()`",
            list(unseen.names())
        );
        Err(error.naming(unseen.names()).at_index(row - 1))
    }

    fn score(&self, criterion: Criterion) -> Result<Score> {
        self.check_left_out()?;
        if self.draws.count() < 2 {
            return Err(err!(Shape, "a score needs at least 2 draws"));
        }
        let score = self.gather(criterion, self.points(criterion)?);
        let fitted = self.draws.schema()?.design.fitted.as_ref();
        let warning = fitted.filter(|fitted| !fitted.matches(&self.data)).map(|fitted| {
            warning!(
                NotFitted,
                "These are not the {} rows that the model was fitted to, and {criterion} holds only \
                 for those. Score new rows with `log_lik(..)?.held_out()`.",
                fitted.rows
            )
        });
        Ok(score.with_warnings(warning))
    }

    pub(super) fn points(&self, criterion: Criterion) -> Result<Vec<Point>> {
        let mut values = self.values.clone();
        if !criterion.is_in_sample() {
            values = values.allowing_log_zero();
        }
        values.each_row(|scorer: &mut Scorer, row, log_lik| {
            scorer.point(criterion, log_lik, self.draws.chains(), row)
        })
    }

    fn gather(&self, criterion: Criterion, points: Vec<Point>) -> Score {
        Score::new(criterion, points, self.draws.count(), Some(self.outcome.clone()))
            .with_warnings(self.draws.typed_warnings())
    }
}
