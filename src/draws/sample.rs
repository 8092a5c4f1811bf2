//! The type that holds draws.

use std::sync::Arc;

use super::origin::Origin;
use crate::engine::{Names, Place, Report, Schema};
use crate::error::{Error, Result, err};
use crate::graph::{Points, Values};
use crate::limits;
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
    /// The same for the entries of arrays that are worked out from the parameters.
    worked_out: Vec<f64>,
    pub(crate) count: usize,
    pub(crate) origin: Origin,
}

impl Draws {
    pub(crate) fn new(
        schema: Arc<Schema>,
        values: Vec<f64>,
        count: usize,
        origin: Origin,
    ) -> Result<Self> {
        let mut worked_out = Vec::new();
        if let Some(report) = &schema.report {
            limits::check_draws(count, report.worked_len())?;
            worked_out = report.values(Points { values: &values, count });
            if let Some(at) = first_not_finite(&worked_out) {
                let place = report.places.iter().position(|&own| own == Place::Worked(at / count));
                return Err(not_finite(&report.names.all[place.unwrap_or(0)], at % count));
            }
        }
        let names = schema.names.clone();
        let sample = Sample { schema: Some(schema), names, values, worked_out, count, origin };
        Ok(Self { sample: Arc::new(sample), derived: Vec::new() })
    }

    /// Draws with no model.
    pub(crate) fn bare(
        names: Arc<Names>,
        values: Vec<f64>,
        count: usize,
        origin: Origin,
    ) -> Result<Self> {
        if let Some(at) = first_not_finite(&values) {
            return Err(not_finite(&names.all[at / count], at % count));
        }
        let sample = Sample { schema: None, names, values, worked_out: Vec::new(), count, origin };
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

    pub(crate) fn report(&self) -> Option<&Report> {
        self.sample.schema.as_ref()?.report.as_ref()
    }

    /// The names of what the model reports. With no arrays, those are its parameters.
    pub(crate) fn reported(&self) -> &Names {
        self.report().map_or(&self.sample.names, |report| &report.names)
    }

    pub(super) fn place(&self, reported: usize) -> Place {
        self.report().map_or(Place::Param(reported), |report| report.places[reported])
    }

    /// The draws of the entry at this position among the [`reported`](Self::reported).
    pub(crate) fn values_of(&self, reported: usize) -> &[f64] {
        match self.place(reported) {
            Place::Param(at) => self.points().param(at),
            Place::Worked(at) => &self.sample.worked_out[at * self.count()..][..self.count()],
        }
    }

    /// Each quantity with its draws: those that the model reports, then those derived.
    pub(crate) fn quantities(&self) -> impl Iterator<Item = (&str, &[f64])> {
        let names = self.reported().all.iter().enumerate();
        let params = names.map(|(at, name)| (name, self.values_of(at)));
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

    /// The names of the parameters and of what else the model reports, and then of the derived quantities.
    pub fn names(&self) -> Vec<&str> {
        self.quantities().map(|(name, _)| name).collect()
    }
}

fn not_finite(name: &str, draw: usize) -> Error {
    err!(InvalidValue, "`{name}`, draw {}: the value is not finite", draw + 1).naming([name])
}
