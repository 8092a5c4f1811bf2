//! Simulated outcomes at new rows.

use super::groups::Groups;
use super::plan::Randomness;
use super::prediction::Prediction;
use super::predictor::Predictor;
use super::target::{find_outcome, simulated_outcomes, unknown_states};
use crate::data::Data;
use crate::draws::Draws;
use crate::engine::{GroupChoice, Lowering};
use crate::error::Result;
use crate::graph::Graph;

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
/// The name is not an outcome, or as for [`link`](crate::link).
pub fn sim(draws: &Draws, outcome: &str, data: &Data, seed: u64) -> Result<Prediction> {
    Sim::new().prepare(draws, outcome, seed)?.predict(data)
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
    groups: Groups,
    shared_noise: bool,
    from_start: bool,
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

    /// Allows groups that were not fitted, as [`Link::new_groups`](crate::Link::new_groups) does.
    pub fn new_groups(mut self) -> Self {
        self.groups.choice = Some(GroupChoice::New);
        self
    }

    /// Simulates within the average group, as [`Link::average_group`](crate::Link::average_group)
    /// predicts for it.
    pub fn average_group(mut self) -> Self {
        self.groups.choice = Some(GroupChoice::Average);
        self
    }

    /// Simulates each row in a new group of its own, which gives the outcome's distribution over
    /// the population of groups. The table needs no column of groups.
    pub fn average_over_groups(mut self) -> Self {
        self.groups.choice = Some(GroupChoice::Population);
        self
    }

    /// Names a column of groups, as [`Link::grouping`](crate::Link::grouping) does.
    pub fn grouping(mut self, column: &str) -> Self {
        self.groups.groupings.push(column.to_owned());
        self
    }

    /// Gives each row the same noise whatever its values, so that two tables simulated with one
    /// seed are the same individuals under two treatments.
    pub fn shared_noise(mut self) -> Self {
        self.shared_noise = true;
        self
    }

    /// Takes a table as a series of its own, and not as rows that follow the fitted ones. So it is
    /// simulated from its start, as a check of the prior or of the fit needs. Rows that lack a lag
    /// keep the table's outcome.
    pub fn new_series(mut self) -> Self {
        self.from_start = true;
        self
    }

    /// Simulates `outcome` alone, with any other outcomes read from the table unless `data` leave
    /// them [unknown](unknown_states).
    pub(crate) fn alone(draws: &Draws, outcome: &str, data: &Data, seed: u64) -> Result<Predictor> {
        let spec = draws.schema()?.spec();
        let mut drawn = unknown_states(spec, data);
        drawn.push(find_outcome(spec, outcome)?.handle.line);
        let others = spec.outcomes().filter(|line| !drawn.contains(&line.handle.line));
        others.fold(Self::new(), |sim, line| sim.given(&line.name)).prepare(draws, outcome, seed)
    }

    /// Compiles the simulation once, for any number of tables. A row's noise depends on the seed,
    /// its position in its table, and its values in the columns that the outcome reads.
    ///
    /// # Errors
    ///
    /// A name is not an outcome, or the outcome to simulate is itself given.
    pub fn prepare(&self, draws: &Draws, outcome: &str, seed: u64) -> Result<Predictor> {
        let schema = draws.schema()?;
        let line = find_outcome(schema.spec(), outcome)?;
        let outcomes = simulated_outcomes(schema.spec(), line, &self.given)?;
        let graph = Graph::new();
        let mut lowering =
            Lowering::unbound(&graph, schema, self.groups.generate(schema, outcomes)?);
        let root = lowering.value(line)?;
        let predictor =
            Predictor::new(draws, &mut lowering, root, line.name.clone(), Randomness::Simulated)?;
        let mut predictor = predictor.with_seed(seed);
        predictor.history.take_if(|_| self.from_start);
        Ok(if self.shared_noise { predictor.sharing_noise() } else { predictor })
    }
}
