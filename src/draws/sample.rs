//! The type that holds draws.

use std::sync::Arc;

use super::origin::Origin;
use crate::engine::{Names, Schema};
use crate::error::{Result, err};
use crate::graph::{Points, Values};
use crate::model::Model;
use crate::summary::first_not_finite;

/// Draws of a model's parameters, and of any quantities derived from them.
///
/// Every method gives this one type, and [`link`](crate::link), [`sim`](crate::sim),
/// [`precis`](crate::summary::precis), the scores and the plots all take it. It carries its own
/// [`warnings`](Self::warnings), and prints them wherever it is summarised. Cloning is cheap.
///
/// ```
/// use rethinking::prelude::*;
///
/// let data = Data::from_columns([("y", [1.0, 1.2, 3.1, 2.9])])?.with_column("g", ["elm", "elm", "oak", "oak"])?;
/// let mut m = Model::builder();
/// let a = m.param_by("a", "g", Normal::new(0, 10));
/// m.observe("y", Normal::new(a.by("g"), 0.5));
///
/// let post = sample_mvn(&map(&m.build()?, &data)?, 10_000, 42)?;
/// let post = post.derive("contrast", a.entry("oak") - a.entry("elm"))?;
/// assert!(post.prob_above("contrast", 0.0)? > 0.99);
/// assert!((precis(&post, 0.89)?.row("contrast")?.mean() - 1.9).abs() < 0.05);
/// # Ok::<(), rethinking::Error>(())
/// ```
#[derive(Clone)]
pub struct Draws {
    pub(crate) sample: Arc<Sample>,
    pub(crate) derived: Vec<(String, Values)>,
}

pub(crate) struct Sample {
    /// None for draws from a bare Gaussian.
    pub(crate) schema: Option<Arc<Schema>>,
    pub(crate) names: Arc<Names>,
    /// All the draws of each parameter in turn; within those, each chain in turn.
    pub(crate) values: Vec<f64>,
    pub(crate) count: usize,
    pub(crate) origin: Origin,
}

impl Draws {
    pub(crate) fn new(schema: Arc<Schema>, values: Vec<f64>, count: usize, origin: Origin) -> Self {
        let names = schema.names.clone();
        let sample = Sample { schema: Some(schema), names, values, count, origin };
        Self { sample: Arc::new(sample), derived: Vec::new() }
    }

    /// Draws with no model.
    pub(crate) fn bare(names: Arc<Names>, values: Vec<f64>, count: usize) -> Result<Self> {
        if let Some(at) = first_not_finite(&values) {
            let name = &names.all[at / count];
            let draw = at % count + 1;
            let error = err!(InvalidValue, "`{name}`, draw {draw}: the value is not finite");
            return Err(error.naming([name]));
        }
        let origin = Origin::independent(Vec::new());
        let sample = Sample { schema: None, names, values, count, origin };
        Ok(Self { sample: Arc::new(sample), derived: Vec::new() })
    }

    pub(crate) fn points(&self) -> Points<'_> {
        Points { values: &self.sample.values, count: self.sample.count }
    }

    /// The schema, which predictions need.
    pub(crate) fn schema(&self) -> Result<&Arc<Schema>> {
        self.sample.schema.as_ref().ok_or_else(|| {
            err!(
                Model,
                "these draws come from a bare Gaussian, with no model to predict from; draw from \
                 a fit"
            )
        })
    }

    /// Each quantity with its draws: the parameters, then those derived.
    pub(crate) fn quantities(&self) -> impl Iterator<Item = (&str, &[f64])> {
        let params = self.sample.names.all.iter().zip(self.sample.values.chunks(self.count()));
        let derived = self.derived.iter().map(|(name, values)| (name, &values[..]));
        params.chain(derived).map(|(name, values)| (&name[..], values))
    }

    /// The model, unless the draws come from a bare [`Mvn`](crate::Mvn).
    pub fn model(&self) -> Option<&Model> {
        self.sample.schema.as_ref().map(|schema| &schema.model)
    }

    /// The number of draws, over all chains.
    pub fn count(&self) -> usize {
        self.sample.count
    }

    /// The names of the parameters, and then of the derived quantities.
    pub fn names(&self) -> Vec<&str> {
        self.quantities().map(|(name, _)| name).collect()
    }
}
