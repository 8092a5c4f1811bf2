//! Defined quantities at new rows.

use super::groups::{Groups, group_setters};
use super::plan::Randomness;
use super::prediction::Prediction;
use super::predictor::Predictor;
use super::target::find_defined;
use crate::data::Data;
use crate::draws::Draws;
use crate::engine::Lowering;
use crate::error::Result;
use crate::graph::Graph;
use crate::model::Key;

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
/// let mu = Link::new().new_groups(42).grouping("tree").prepare(&post, "mu")?.predict(&ash)?;
/// assert!((mu.mean()?[0] - 2.0).abs() < 0.05);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Link {
    groups: Groups,
    seed: u64,
}

impl Link {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    group_setters!();

    /// Compiles the quantity once, for any number of tables.
    ///
    /// # Errors
    ///
    /// The name is not a defined quantity or a scalar parameter.
    pub fn prepare(&self, draws: &Draws, quantity: impl Key) -> Result<Predictor> {
        let schema = draws.schema()?;
        let line = find_defined(schema.spec(), &draws.name_of(quantity)?)?;
        let graph = Graph::new();
        let mut lowering =
            Lowering::unbound(&graph, schema, self.groups.generate(schema, Vec::new())?);
        let root = lowering.value(line)?;
        let predictor =
            Predictor::new(draws, &mut lowering, root, line.name.clone(), Randomness::Averaged)?;
        Ok(predictor.with_seed(self.seed))
    }
}
