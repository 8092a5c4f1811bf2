//! A prediction that is prepared, and waiting for its rows.

use std::fmt;
use std::sync::Arc;

use super::averaging::Averaging;
use super::plan::{Plan, Randomness, columns_of};
use super::prediction::Prediction;
use super::process::NewValues;
use super::request::{Noise, Request};
use super::rows::Rows;
use super::series::{Carry, Forecast};
use crate::arrange::Arrange;
use crate::data::Data;
use crate::draws::Draws;
use crate::engine::{AtNewPoints, Lowering, Source};
use crate::error::{Result, err};
use crate::graph::{Sym, Values};
use crate::limits;

/// Simulations behind an average that has no rule. They leave a noise of 2% of the sd of what is
/// averaged, which hardly widens the interval of a mean that rests on a few hundred rows.
const REPLICATES: usize = 2500;

const NOISE: Noise = Noise { seed: 0, shared: false, replicates: REPLICATES };

/// A [`link`](crate::link) or [`sim`](crate::sim) that is prepared once and then answers any number
/// of tables, from any number of threads. Cloning is cheap.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0]), ("y", [2.1, 3.9, 6.2, 7.8])])?;
/// let model = Model::parse("y ~ dnorm(a + b * x, 0.2), c(a, b) ~ dnorm(0, 10)", &data)?;
/// let post = sample_mvn(&map(&model, &data)?, 1000, 42)?;
///
/// let predictor = Sim::new().prepare(&post, "y", 42)?;
/// for x in [1.5, 2.5] {
///     let answer = predictor.predict(&Data::from_columns([("x", [x])])?)?.pi(0.89)?;
///     assert!(answer.lower()[0] < 2.0 * x && 2.0 * x < answer.upper()[0]);
/// }
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone)]
pub struct Predictor {
    plan: Arc<Plan>,
    noise: Noise,
    /// What rows hand on to each other, if they are a series.
    carry: Option<Arc<Carry>>,
    /// The rows that a table follows on from.
    pub(super) history: Option<Data>,
}

/// A column that a predictor reads, and how.
pub(crate) struct ColumnUse {
    pub(crate) name: String,
    pub(crate) as_numbers: bool,
    pub(crate) as_groups: bool,
}

impl Predictor {
    /// Compiles `root`, which is called `name` in messages.
    pub(crate) fn new<'g>(
        draws: &Draws,
        lowering: &mut Lowering<'g, '_>,
        root: Sym<'g>,
        name: String,
        randomness: Randomness,
    ) -> Result<Self> {
        let (root, mut stepping) = lowering.step_along(root)?;
        if let Some(stepping) = stepping.as_mut().filter(|_| randomness == Randomness::Averaged) {
            // A mean is one step ahead of the outcomes that the table has.
            stepping.outcomes.iter_mut().for_each(|outcome| outcome.is_simulated = false);
        }
        let carry =
            stepping.map(|own| Carry::new(draws, lowering, own, root, randomness)).transpose()?;
        let randomness = if carry.is_some() { Randomness::Simulated } else { randomness };
        Ok(Self {
            plan: Arc::new(Plan::new(draws, lowering, root, name, randomness)?),
            noise: NOISE,
            carry: carry.map(Arc::new),
            history: lowering.schema.design.history.clone(),
        })
    }

    /// Compiles `root`, of a lowering that has the whole table, and so carries nothing along it.
    pub(crate) fn of_whole_table<'g>(
        draws: &Draws,
        lowering: &Lowering<'g, '_>,
        root: Sym<'g>,
        name: String,
    ) -> Result<Self> {
        let plan = Arc::new(Plan::new(draws, lowering, root, name, Randomness::Simulated)?);
        Ok(Self { plan, noise: NOISE, carry: None, history: None })
    }

    /// This predictor with another seed, at no cost. Give each request its own where requests with
    /// equal rows are to have independent noise.
    #[must_use]
    pub fn with_seed(&self, seed: u64) -> Self {
        Self { noise: Noise { seed, ..self.noise }, ..self.clone() }
    }

    /// Gives a row the same noise in every table.
    pub(crate) fn sharing_noise(mut self) -> Self {
        self.noise.shared = true;
        self
    }

    /// Has an error put a NaN down to the conditions of an outcome.
    pub(super) fn conditional(mut self, is_conditional: bool) -> Self {
        Arc::get_mut(&mut self.plan).expect("it was just made").is_conditional = is_conditional;
        self
    }

    /// Whether this averages over simulations, and so is not smooth in the predictors.
    pub(super) fn is_noisy(&self) -> bool {
        matches!(self.plan.averaging, Averaging::Replicates)
    }

    /// Refuses a series, for a use that varies one predictor and takes each row by itself.
    pub(crate) fn check_rows_stand_alone(&self) -> Result<()> {
        if self.carry.as_ref().is_none_or(|carry| !carry.has_lags()) {
            return Ok(());
        }
        let name = &self.plan.name;
        let error = err!(
            Model,
            "`{name}` depends on earlier rows, so no predictor can be varied with all else held; \
             forecast each case with `sim`, or draw one with `plot::forecast`"
        );
        Err(error.naming([name]))
    }

    /// The Gaussian process, if any, in which the `column` places each row.
    pub(crate) fn process_along(&self, column: &str) -> Option<&str> {
        let mut processes = self.plan.stages.iter().filter_map(|stage| stage.process.as_ref());
        let is_along = |at: &&AtNewPoints| {
            at.process.groups.is_none()
                && at.process.coordinates.iter().flatten().any(|own| own == column)
        };
        processes.find(is_along).map(|at| &at.process.name[..])
    }

    /// The columns that this reads from a table, each once and in order of name.
    pub(crate) fn columns(&self) -> Vec<ColumnUse> {
        let mut uses = Vec::new();
        for (source, _) in &self.plan.sources {
            uses.extend(columns_of(source).into_iter().map(|name| ColumnUse {
                name,
                as_numbers: !matches!(source, Source::Level { .. }),
                as_groups: source.is_index(),
            }));
        }
        let series = self.carry.iter().flat_map(|carry| carry.series_columns());
        uses.extend(series.map(|name| ColumnUse {
            name: name.clone(),
            as_numbers: false,
            as_groups: true,
        }));
        uses.arrange_by(|a, b| a.name.cmp(&b.name));
        uses.dedup_by(|later, first| {
            let same = later.name == first.name;
            if same {
                first.as_numbers |= later.as_numbers;
                first.as_groups |= later.as_groups;
            }
            same
        });
        uses
    }

    /// The prediction at each row of `data`.
    ///
    /// # Errors
    ///
    /// `data` has no rows, lacks a column, has a missing value or a group that was not fitted; its
    /// values leave it in doubt whether it has fitted rows of a series or further ones; or the job is
    /// past the [`limits`].
    pub fn predict(&self, data: &Data) -> Result<Prediction> {
        let prediction = self.predict_placed(data, false)?;
        prediction.check_placed()?;
        Ok(prediction)
    }

    /// The same, but the rows of a series follow the fitted ones if that is in doubt, or if the
    /// table is known to be `is_further`.
    pub(crate) fn predict_placed(&self, data: &Data, is_further: bool) -> Result<Prediction> {
        let plan = &self.plan;
        let rows = data.rows();
        if rows == 0 {
            return Err(err!(Shape, "the table to predict `{}` for has no rows", plan.name));
        }
        limits::check(
            "rows to predict",
            &[rows],
            limits::STORED_VALUES / 4,
            "predict them in parts",
        )?;
        limits::check(
            "draws times rows",
            &[plan.draws.count(), rows],
            limits::DRAWS_TIMES_ROWS,
            "use fewer draws, or predict the rows in parts",
        )?;
        if let Some(carry) = &self.carry {
            let forecast =
                Forecast::new(plan, carry, self.noise, data, self.history.as_ref(), is_further)?;
            return Ok(Prediction::new(Rows::Series(forecast), rows).at(data));
        }
        let mut columns = Vec::new();
        for (source, first) in &plan.sources {
            let fetched = source.fetch(plan.draws.schema()?, data)?;
            columns.resize(*first, Values::default());
            columns.extend(fetched.into_iter().map(|numbers| numbers.values));
        }
        let mut processes = Vec::new();
        for (k, stage) in plan.stages.iter().enumerate() {
            if let Some((process, codes)) = stage.process.as_ref().zip(stage.code) {
                let seed = self.noise.seed;
                processes
                    .push((k, NewValues::new(&plan.draws, process, data, &columns[codes], seed)?));
            }
        }
        let request = Request {
            plan: plan.clone(),
            columns,
            noise: self.noise,
            processes: Arc::new(processes),
        };
        Ok(Prediction::new(Rows::Single(request), rows).at(data))
    }

    /// The prediction for the graph's own columns.
    pub(crate) fn predict_columns(&self, columns: Vec<Values>, rows: usize) -> Prediction {
        let request = Request {
            plan: self.plan.clone(),
            columns,
            noise: self.noise,
            processes: Arc::default(),
        };
        Prediction::new(Rows::Single(request), rows)
    }
}

impl fmt::Debug for Predictor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Predictor")
            .field("name", &self.plan.name)
            .field("draws", &self.plan.draws)
            .finish_non_exhaustive()
    }
}
