//! Average effects and slopes of a predictor, for each draw.

use ndarray::Array1;
use rayon::prelude::*;

use super::expected::mean_of;
use super::groups::{Groups, group_setters};
use super::prediction::Prediction;
use super::predictor::{ColumnUse, Predictor};
use super::target::{find_defined, simulated_outcomes};
use crate::data::{Column, Data};
use crate::dist::Remark;
use crate::draws::Draws;
use crate::engine::{Recording, Schema};
use crate::error::{ErrorKind, Result, err};
use crate::graph::Values;
use crate::model::{Key, Line};
use crate::summary::mean_sd;

/// Half the step of a slope, in sds of the predictor. Near the cube root of a number's precision,
/// rounding and curvature each cost a central difference about 1e-10.
const SMOOTH_STEP: f64 = 1e-5;

/// The same where an upstream outcome is simulated, and so moves in jumps. Curvature then costs
/// about 0.2%, and a shorter step would be lost in noise.
const NOISY_STEP: f64 = 0.1;

/// The average effect of a predictor on an outcome's mean, or on a defined quantity.
///
/// The predictor is set in every row of a table, and the other columns keep their values. Outcomes
/// that lie between the two respond to the change, as in the book's counterfactuals, unless they
/// are [`given`](Self::given). The result is the draws with one more quantity, `effect`.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("A", [-1.0, 0.0, 1.0]), ("M", [-2.0, 0.5, 2.0]), ("D", [-7.0, 1.5, 7.0])])?;
/// let text = "D ~ dnorm(bM * M + A, 0.1), M ~ dnorm(bA * A, 0.5), c(bM, bA) ~ dnorm(0, 10)";
/// let post = sample_mvn(&map(&Model::parse(text, &data)?, &data)?, 10_000, 42)?;
///
/// let post = Effect::between("A", 0, 1).run(&post, "D", &data)?;
/// let post = Effect::slope("A").given("M").named("direct").run(&post, "D", &data)?;
/// assert!((post.median("effect")? - 7.0).abs() < 0.1);
/// assert!((post.median("direct")? - 1.0).abs() < 1e-6);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Effect {
    predictor: String,
    /// The value before and the value after. There are none for a slope.
    values: Option<Column>,
    name: String,
    by: Option<String>,
    given: Vec<String>,
    groups: Groups,
    seed: u64,
}

/// The table before and after the change, and how far the predictor moves in each row.
struct Change {
    before: Data,
    after: Data,
    steps: Vec<f64>,
}

impl Effect {
    /// The effect of moving `predictor` from one number or label to another.
    pub fn between<T>(predictor: &str, from: T, to: T) -> Self
    where
        Column: From<[T; 2]>,
    {
        Self { values: Some(Column::from([from, to])), ..Self::slope(predictor) }
    }

    /// The change for each unit of `predictor`, at each row's own value of it.
    pub fn slope(predictor: &str) -> Self {
        Self {
            predictor: predictor.to_owned(),
            values: None,
            name: "effect".to_owned(),
            by: None,
            given: Vec::new(),
            groups: Groups::default(),
            seed: 0,
        }
    }

    /// Averages within each group of `column`, which gives `effect[female]`, `effect[male]` and so on.
    pub fn by(mut self, column: &str) -> Self {
        self.by = Some(column.to_owned());
        self
    }

    /// Holds another `outcome` at its values in the table, which cuts the paths through it.
    pub fn given(mut self, outcome: &str) -> Self {
        self.given.push(outcome.to_owned());
        self
    }

    /// Sets the name of the new quantity. The default is `effect`.
    pub fn named(mut self, name: &str) -> Self {
        name.clone_into(&mut self.name);
        self
    }

    /// Sets the seed for outcomes on the way that have to be simulated: those that are neither
    /// Normal, log-normal nor of a few values. The default is 0.
    pub fn seed(mut self, seed: u64) -> Self {
        self.seed = seed;
        self
    }

    group_setters!();

    /// `draws` with the effect on `target`, averaged over the rows of `data`, with the outcome's weights
    /// if `data` has them.
    ///
    /// # Errors
    ///
    /// `target` is not an outcome or a defined quantity, or does not depend on the predictor; a
    /// slope is asked of groups; the name is taken; or as for [`link`](crate::link).
    pub fn run(&self, draws: &Draws, target: impl Key, data: &Data) -> Result<Draws> {
        if data.rows() == 0 {
            return Err(err!(Shape, "the table to average an effect over has no rows"));
        }
        let target = draws.name_of(target)?;
        let mean = self.mean(draws, &target)?;
        let (labels, groups) = self.rows_by_group(data)?;
        let change = match &self.values {
            Some(values) => self.set(values, &mean, &target, data)?,
            None => self.nudge(&mean, &target, data)?,
        };
        let weights = row_weights(draws.schema()?, &target, data)?;
        let before = mean.predict(&change.before)?;
        let after = mean.predict(&change.after)?;
        let average = |rows: &Vec<usize>| {
            let weight = |row: usize| weights.as_ref().map_or(1.0, |all| all[row]);
            let total: f64 = rows.iter().map(|&row| weight(row)).sum();
            if !total.is_normal() || rows.iter().any(|&row| weight(row) < 0.0) {
                let fault = "are all 0, or one is negative or not finite";
                return Err(err!(InvalidValue, "the weights of the rows to average over {fault}"));
            }
            let term = |k: usize| (rows[k], weight(rows[k]) / (change.steps[rows[k]] * total));
            let sum =
                |side: &Prediction| side.for_average_of(rows.len()).weighted_sum(rows.len(), term);
            Ok(sum(&after)? - sum(&before)?)
        };
        let effects: Vec<Result<Array1<f64>>> = groups.par_iter().map(average).collect();
        let effects = effects.into_iter().collect::<Result<Vec<_>>>()?;
        match self.by {
            None => draws.with_quantity(&self.name, &effects[0]),
            Some(_) => {
                let entries = labels.iter().zip(effects.iter().map(|effect| effect.to_vec()));
                draws.with_vector(&self.name, entries)
            }
        }
    }

    /// The mean of the target, with the same noise before and after the change.
    fn mean(&self, draws: &Draws, target: &str) -> Result<Predictor> {
        let schema = draws.schema()?;
        let spec = schema.spec();
        let line = match spec.outcome_called(target) {
            Some(outcome) => outcome,
            None => find_defined(spec, target)?,
        };
        let mut given = self.given.clone();
        given.extend(spec.outcome_called(&self.predictor).map(|outcome| outcome.name.clone()));
        let generate = self.groups.generate(schema, simulated_outcomes(spec, line, &given)?)?;
        Ok(mean_of(draws, line, generate)?.with_seed(self.seed).sharing_noise())
    }

    /// The labels of the groups to average within, and the rows of each.
    fn rows_by_group(&self, data: &Data) -> Result<(Vec<String>, Vec<Vec<usize>>)> {
        let Some(column) = &self.by else {
            return Ok((Vec::new(), vec![(0..data.rows()).collect()]));
        };
        let factor = data.factor(column)?;
        let mut groups = vec![Vec::new(); factor.labels.len()];
        for (row, &code) in factor.codes.iter().enumerate() {
            groups[code as usize].push(row);
        }
        Ok((factor.labels.clone(), groups))
    }

    /// The predictor under each spelling by which the `mean` of `target` reads it.
    fn uses(&self, mean: &Predictor, target: &str) -> Result<Vec<ColumnUse>> {
        let name = &self.predictor;
        let alone = Data::from_columns([(name, [0.0])])?;
        mean.check_rows_stand_alone()?;
        let mut uses = mean.columns();
        uses.retain(|column| alone.find(&column.name).is_some());
        if uses.is_empty() {
            let error = err!(
                UnknownName,
                "`{target}` does not depend on `{name}` in this model, so it shows no effect; \
                 check the name, and what is given"
            );
            return Err(error.naming([name]));
        }
        // The two tables would each get a curve of their own.
        if let Some(process) = uses.iter().find_map(|column| mean.process_along(&column.name)) {
            let error = err!(
                Model,
                "`{name}` places the rows in the Gaussian process `{process}`, so its effect is not \
                 one of each row; predict both values in one table, and take their `difference`"
            );
            return Err(error.naming([name]));
        }
        Ok(uses)
    }

    fn set(&self, values: &Column, mean: &Predictor, target: &str, data: &Data) -> Result<Change> {
        let uses = self.uses(mean, target)?;
        let values = Data::from_columns([(&self.predictor, values)])?;
        let at = |position: usize| {
            let repeated = values.take(&vec![position; data.rows()]);
            replaced(data, &uses, repeated.column(&self.predictor)?)
        };
        Ok(Change { before: at(0)?, after: at(1)?, steps: vec![1.0; data.rows()] })
    }

    /// A small step to each side, within the range of the column, where the model is known to hold.
    fn nudge(&self, mean: &Predictor, target: &str, data: &Data) -> Result<Change> {
        let name = &self.predictor;
        let uses = self.uses(mean, target)?;
        if uses.iter().any(|column| column.as_groups) {
            let error = err!(
                Model,
                "the model uses `{name}` as groups, which have no slope; use `Effect::between`"
            );
            return Err(error.naming([name]));
        }
        let column = data.numeric(name)?;
        let (scale, lo, hi) = if column.min < column.max {
            (mean_sd(&column.values).1, column.min, column.max)
        } else {
            (column.max.abs().max(1.0), f64::MIN, f64::MAX)
        };
        let share = if mean.is_noisy() { NOISY_STEP } else { SMOOTH_STEP };
        // A positive predictor may act through its logarithm, whose scale is the value itself.
        let reach = |x: f64| share * if column.min > 0.0 { scale.min(x) } else { scale };
        let lower: Vec<f64> = column.values.iter().map(|&x| (x - reach(x)).max(lo)).collect();
        let upper: Vec<f64> = column.values.iter().map(|&x| (x + reach(x)).min(hi)).collect();
        Ok(Change {
            steps: upper.iter().zip(&lower).map(|(upper, lower)| upper - lower).collect(),
            before: replaced(data, &uses, &lower.into())?,
            after: replaced(data, &uses, &upper.into())?,
        })
    }
}

/// The weights of `target`, or for a definition those of the only outcome that has any. There are none
/// if `data` lacks their columns.
fn row_weights(schema: &Schema, target: &str, data: &Data) -> Result<Option<Values>> {
    let spec = schema.spec();
    let is_weighted = |line: &&Line| spec.remark(Remark::Weights, &line.name).is_some();
    let mut weighted = spec.outcomes().filter(is_weighted);
    let only = weighted.next().filter(|_| weighted.next().is_none());
    let Some(outcome) = spec.outcome_called(target).or(only) else { return Ok(None) };
    match Recording::weights(schema, outcome, data) {
        Err(error) if error.kind() == ErrorKind::UnknownName => Ok(None),
        weights => weights,
    }
}

/// `data` with `column` under each name in `uses`.
fn replaced(data: &Data, uses: &[ColumnUse], column: &Column) -> Result<Data> {
    uses.iter().try_fold(data.clone(), |data, used| data.with_column(&used.name, column))
}
