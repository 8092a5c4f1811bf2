//! The log likelihood of each row at each draw, and the scores made from it.

use ndarray::Array2;

use super::point::{Criterion, Scorer};
use super::score::{Outcome, Score};
use crate::data::Data;
use crate::draws::Draws;
use crate::engine::Lowering;
use crate::error::{Result, err, list};
use crate::graph::Graph;
use crate::predict::{Prediction, Predictor, find_outcome};

/// The widely applicable information criterion of a model with one outcome, on the rows of `data`.
///
/// A point is a row. On rows that the model was not fitted to, `elpd + penalty` is their log
/// predictive density. With several outcomes, name one in [`log_lik`].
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
    log_lik(draws, only_outcome(draws)?, data)?.waic()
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
    log_lik(draws, only_outcome(draws)?, data)?.psis()
}

fn only_outcome(draws: &Draws) -> Result<&str> {
    match draws.schema()?.model.outcomes().collect::<Vec<_>>()[..] {
        [only] => Ok(only),
        ref names => Err(err!(
            Setting,
            "the model has the outcomes {}; name the one to score, with `log_lik`",
            list(names)
        )
        .naming(names)),
    }
}

/// The log likelihood of one `outcome` at each row of `data` and for each draw, with all constants.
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
/// or a group that was not fitted; or the job is past the [`limits`](crate::limits).
pub fn log_lik(draws: &Draws, outcome: &str, data: &Data) -> Result<LogLik> {
    let (schema, graph) = (draws.schema()?, Graph::new());
    let line = find_outcome(schema.spec(), outcome)?;
    if data.rows() == 0 {
        return Err(err!(Shape, "the data to score have no rows"));
    }
    let mut lowering = Lowering::bound(&graph, schema, data);
    let statement = lowering.statement(line)?;
    let predictor = Predictor::new(
        draws,
        &lowering,
        statement.log_density(),
        format!("log_lik({})", line.name),
        0,
    )?;
    let outcome = Outcome {
        name: line.name.clone(),
        values: data.numeric(&line.name)?.values,
        discrete: statement.family.is_discrete(),
    };
    Ok(LogLik { values: predictor.predict(data)?, outcome })
}

/// Pointwise log likelihoods, from [`log_lik`]. They are worked out a row at a time, so a score's
/// memory does not grow as draws times rows.
#[derive(Clone, Debug)]
pub struct LogLik {
    values: Prediction,
    outcome: Outcome,
}

impl LogLik {
    /// The widely applicable information criterion (Watanabe, 2010).
    ///
    /// # Errors
    ///
    /// There is only one draw, or a log likelihood is not finite; the error names its row.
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

    /// Every value, with a row for each draw and a column for each row of the data.
    ///
    /// # Errors
    ///
    /// The matrix is past the [`limits`](crate::limits), or a log likelihood is not finite.
    pub fn matrix(&self) -> Result<Array2<f64>> {
        self.values.matrix()
    }

    fn score(&self, criterion: Criterion) -> Result<Score> {
        if self.values.draws() < 2 {
            return Err(err!(Shape, "a score needs at least 2 draws"));
        }
        let points = self.values.each_row(|scorer: &mut Scorer, row, values| {
            scorer.checked_point(criterion, values, row)
        })?;
        Ok(self
            .values
            .warnings()
            .into_iter()
            .fold(Score::new(criterion, points, Some(self.outcome.clone())), Score::with_note))
    }
}
