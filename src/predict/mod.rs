//! Predictions: a quantity at each row of a table, for each draw.

mod band;
#[cfg(feature = "plot")]
mod centre;
mod prediction;
mod predictor;

pub use band::Band;
pub use prediction::Prediction;
pub use predictor::Predictor;

use crate::data::Data;
use crate::draws::Draws;
use crate::engine::Generate;
use crate::error::{Error, Result, err};
use crate::model::{Key, Line, Shape, Spec};

/// The value of a defined quantity, such as `mu`, at each row of `data` and for each draw.
///
/// `data` needs only the columns that the quantity uses. The result is lazy: nothing is worked out
/// until it is summarised. [`Link`] has the settings, and prepares a [`Predictor`] for many tables.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("x", [1.0, 2.0, 3.0, 4.0]), ("y", [2.1, 3.9, 6.2, 7.8])])?;
/// let model = Model::parse("y ~ dnorm(mu, 0.2), mu <- a + b * x, c(a, b) ~ dnorm(0, 10)", &data)?;
/// let post = sample_mvn(&map(&model, &data)?, 10_000, 42)?;
///
/// let band = link(&post, "mu", &Data::from_columns([("x", [2.5])])?)?.hpdi(0.89)?;
/// assert!(band.lower()[0] < 5.0 && 5.0 < band.upper()[0]);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The name is not a defined quantity or a scalar parameter; `data` has no rows, lacks a column, has
/// a missing value or a group that was not fitted; or the job is past the [`limits`](crate::limits).
pub fn link(draws: &Draws, quantity: impl Key, data: &Data) -> Result<Prediction> {
    Link::new().prepare(draws, quantity)?.predict(data)
}

/// A simulated `outcome` at each row of `data` and for each draw.
///
/// The outcome's own column is ignored, and any outcomes that it depends on are simulated first,
/// unless [`Sim::given`] sets them. The result is lazy, and gives the same values each time it is
/// summarised.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
/// let model = Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?;
/// let post = sample_grid(&grid(&model, &data)?, 10_000, 42)?;
///
/// let tosses = sim(&post, "W", &Data::from_columns([("N", [110])])?, 42)?;
/// assert!((tosses.mean()?[0] - 70.0).abs() < 1.0);
/// # Ok::<(), rethinking::Error>(())
/// ```
///
/// # Errors
///
/// The name is not an outcome, or as for [`link`].
pub fn sim(draws: &Draws, outcome: &str, data: &Data, seed: u64) -> Result<Prediction> {
    Sim::new().prepare(draws, outcome, seed)?.predict(data)
}

/// The settings of [`link`].
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("y", [1.0, 3.0])])?.with_column("tree", ["elm", "oak"])?;
/// let model = Model::parse("y ~ dnorm(mu, 0.1), mu <- a[tree], a[tree] ~ dnorm(2, 1)", &data)?;
/// let post = sample_mvn(&map(&model, &data)?, 10_000, 42)?;
///
/// let ash = Data::from_columns([("tree", ["ash"])])?;
/// assert!(link(&post, "mu", &ash).is_err());
/// let mu = Link::new().new_groups(42).prepare(&post, "mu")?.predict(&ash)?;
/// assert!((mu.mean()?[0] - 2.0).abs() < 0.05);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Link {
    new_groups: Option<u64>,
}

impl Link {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Allows groups that were not fitted. For each draw, each new label gets one value from the
    /// group's prior, which all its rows share.
    pub fn new_groups(mut self, seed: u64) -> Self {
        self.new_groups = Some(seed);
        self
    }

    /// Compiles the quantity once, for any number of tables.
    ///
    /// # Errors
    ///
    /// The name is not a defined quantity or a scalar parameter.
    pub fn prepare(&self, draws: &Draws, quantity: impl Key) -> Result<Predictor> {
        let (spec, name) = (draws.schema()?.spec(), draws.name_of(quantity)?);
        let linked = |line: &&Line| {
            !line.is_outcome() && line.shape().is_none_or(|shape| *shape == Shape::Scalar)
        };
        let line = match spec.find(&name) {
            Some(line) if linked(&line) => line,
            Some(line) if line.is_outcome() => {
                return Err(err!(UnknownName, "`{name}` is an outcome; simulate it with `sim`")
                    .naming([name]));
            }
            _ => {
                return Err(Error::unknown(
                    "defined quantity",
                    &name,
                    &spec.lines.iter().filter(linked).map(|line| &line.name).collect::<Vec<_>>(),
                ));
            }
        };
        let generate = Generate { outcomes: Vec::new(), new_groups: self.new_groups.is_some() };
        Predictor::of_line(draws, line, generate, self.new_groups.unwrap_or(0))
    }
}

/// The settings of [`sim`].
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("A", [-1.0, 0.0, 1.0]), ("M", [-2.0, 0.5, 2.0]), ("D", [-6.0, 1.5, 6.0])])?;
/// let text = "D ~ dnorm(bM * M, 0.1), M ~ dnorm(bA * A, 0.5), c(bM, bA) ~ dnorm(0, 10)";
/// let post = sample_mvn(&map(&Model::parse(text, &data)?, &data)?, 10_000, 42)?;
///
/// // Setting A moves D through M. Setting M as well cuts that path.
/// let new = Data::from_columns([("A", [1.0]), ("M", [0.0])])?;
/// assert!((sim(&post, "D", &new, 42)?.mean()?[0] - 6.0).abs() < 0.1);
/// let held = Sim::new().given("M").prepare(&post, "D", 42)?.predict(&new)?;
/// assert!(held.mean()?[0].abs() < 0.01);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Sim {
    given: Vec<String>,
    new_groups: bool,
}

impl Sim {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads another `outcome` from the table instead of simulating it, as an intervention on it.
    pub fn given(mut self, outcome: &str) -> Self {
        self.given.push(outcome.to_owned());
        self
    }

    /// Allows groups that were not fitted, as [`Link::new_groups`] does.
    pub fn new_groups(mut self) -> Self {
        self.new_groups = true;
        self
    }

    /// Compiles the simulation once, for any number of tables. A row's noise depends on the seed
    /// and its position in its table.
    ///
    /// # Errors
    ///
    /// A name is not an outcome, or the outcome to simulate is itself given.
    pub fn prepare(&self, draws: &Draws, outcome: &str, seed: u64) -> Result<Predictor> {
        let spec = draws.schema()?.spec();
        let target = find_outcome(spec, outcome)?;
        let given = self
            .given
            .iter()
            .map(|name| Ok(find_outcome(spec, name)?.handle.line))
            .collect::<Result<Vec<_>>>()?;
        if given.contains(&target.handle.line) {
            return Err(
                err!(Setting, "`{outcome}` cannot be both given and simulated").naming([outcome])
            );
        }
        let outcomes = spec
            .outcomes()
            .map(|line| line.handle.line)
            .filter(|line| !given.contains(line))
            .collect();
        Predictor::of_line(draws, target, Generate { outcomes, new_groups: self.new_groups }, seed)
    }
}

pub(crate) fn find_outcome<'a>(spec: &'a Spec, name: &str) -> Result<&'a Line> {
    spec.outcome_called(name).ok_or_else(|| {
        Error::unknown("outcome", name, &spec.outcomes().map(|line| &line.name).collect::<Vec<_>>())
    })
}
