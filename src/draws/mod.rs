//! Draws from a posterior or a prior, whichever method made them.

mod chains;
mod fill;
mod report;

use std::sync::Arc;

pub(crate) use chains::{Chains, SamplerStats};
pub(crate) use fill::fill_draws;
use ndarray::{Array2, ArrayView1};

use crate::data::write_csv;
use crate::engine::{Names, Schema};
use crate::error::{Error, ErrorKind, Result, err};
use crate::expr::{Entry, Expr, Token};
use crate::file::Destination;
use crate::graph::{Points, Values};
use crate::infer::Fit;
use crate::model::{Key, Model};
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

pub(crate) enum Origin {
    /// Independent draws, about which all is already known.
    Noted {
        warnings: Vec<String>,
        redrawn: f64,
    },
    Gaussian {
        fit: Fit,
        redrawn: f64,
    },
    Chains(Chains),
}

impl Origin {
    pub(crate) fn noted(warnings: Vec<String>) -> Self {
        Self::Noted { warnings, redrawn: 0.0 }
    }
}

impl Draws {
    pub(crate) fn new(schema: Arc<Schema>, values: Vec<f64>, count: usize, origin: Origin) -> Self {
        let names = schema.names.clone();
        Self {
            sample: Arc::new(Sample { schema: Some(schema), names, values, count, origin }),
            derived: Vec::new(),
        }
    }

    /// Draws with no model.
    pub(crate) fn bare(names: Arc<Names>, values: Vec<f64>, count: usize) -> Result<Self> {
        if let Some(at) = first_not_finite(&values) {
            let name = &names.all[at / count];
            return Err(err!(
                InvalidValue,
                "`{name}`, draw {}: the value is not finite",
                at % count + 1
            )
            .naming([name]));
        }
        let sample =
            Sample { schema: None, names, values, count, origin: Origin::noted(Vec::new()) };
        Ok(Self { sample: Arc::new(sample), derived: Vec::new() })
    }

    pub(crate) fn points(&self) -> Points<'_> {
        Points { values: &self.sample.values, count: self.sample.count }
    }

    /// The schema, which predictions need.
    pub(crate) fn schema(&self) -> Result<&Arc<Schema>> {
        self.sample.schema.as_ref().ok_or_else(|| err!(Model, "these draws come from a bare Gaussian, with no model to predict from; draw from a fit"))
    }

    /// Each quantity with its draws: the parameters, then those derived.
    pub(crate) fn quantities(&self) -> impl Iterator<Item = (&str, &[f64])> {
        let params = self.sample.names.all.iter().zip(self.sample.values.chunks(self.count()));
        params
            .chain(self.derived.iter().map(|(name, values)| (name, &values[..])))
            .map(|(name, values)| (&name[..], values))
    }

    /// The name that `key` stands for.
    pub(crate) fn name_of(&self, key: impl Key) -> Result<String> {
        key.owned_key().name(self.model())
    }

    pub(crate) fn named(&self, name: &str) -> Result<&[f64]> {
        if let Some((_, values)) = self.derived.iter().find(|(other, _)| other == name) {
            return Ok(values);
        }
        let names = &self.sample.names;
        names.find(name).map(|at| self.points().param(at)).map_err(|error| {
            match self
                .model()
                .and_then(|model| model.0.find(name))
                .filter(|line| line.shape().is_none())
            {
                Some(line) => {
                    let call = if line.is_outcome() { "sim" } else { "link" };
                    Error::new(
                        ErrorKind::UnknownName,
                        format!("`{name}` is not a parameter; predict it with `{call}`"),
                    )
                    .naming([name])
                }
                None if names.entries(name.split('[').next().unwrap_or(name)).is_empty() => {
                    Error::unknown("quantity", name, &self.names())
                }
                None => error,
            }
        })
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

    /// The draws of one quantity, with any chains end to end.
    ///
    /// # Errors
    ///
    /// The name is unknown or is a whole vector, or the handle is from another model.
    pub fn get(&self, quantity: impl Key) -> Result<ArrayView1<'_, f64>> {
        self.named(&self.name_of(quantity)?).map(ArrayView1::from)
    }

    /// The labels of a vector parameter's entries: `a[oak]` has the label `oak`.
    ///
    /// # Errors
    ///
    /// There is no such vector.
    pub fn labels(&self, vector: impl Key) -> Result<Vec<&str>> {
        let (name, names) = (self.name_of(vector)?, &self.sample.names);
        let label =
            |entry: &'_ str| name.len() + 1..entry.len() - usize::from(entry.ends_with(']'));
        let labels: Vec<&str> = names
            .pick(names.entries(&name))
            .into_iter()
            .map(|entry| &entry[label(entry)])
            .collect();
        if labels.is_empty() {
            return Err(err!(UnknownName, "`{name}` is not a vector parameter").naming([name]));
        }
        Ok(labels)
    }

    /// Everything, with a row for each draw and a column for each of the [`names`](Self::names).
    pub fn matrix(&self) -> Array2<f64> {
        let columns: Vec<&[f64]> = self.quantities().map(|(_, values)| values).collect();
        Array2::from_shape_vec((columns.len(), self.count()), columns.concat())
            .expect("each quantity has every draw")
            .reversed_axes()
    }

    /// These draws and one more quantity, worked out from each draw. In `value`, handles stand for
    /// their parameters, and `col("a[oak]")` for the quantity of that name.
    ///
    /// # Errors
    ///
    /// The name is taken; `value` uses something that is not among the draws, such as a column of
    /// data; or it is not finite at some draw.
    pub fn derive(&self, name: &str, value: impl Into<Expr>) -> Result<Self> {
        if name.is_empty() || self.named(name).is_ok() {
            return Err(err!(
                Setting,
                "a derived quantity needs a name of its own, and `{name}` will not do"
            )
            .naming([name]));
        }
        let values = value.into().evaluate(self.count(), |token| match token {
            Token::Column(name) => self.named(name),
            Token::Name(handle) => self.named(&self.name_of(crate::expr::Param(*handle))?),
            Token::Entry(handle, label) => self.named(&self.name_of(Entry(*handle, label.clone()))?),
            _ => Err(err!(Model, "`{name}` depends on rows of data, so it is not one number for each draw; predict it with `link`")),
        })?;
        if let Some(at) = first_not_finite(&values) {
            return Err(err!(
                InvalidValue,
                "`{name}`, draw {}: the expression gives {}",
                at + 1,
                values[at]
            )
            .naming([name]));
        }
        let mut draws = self.clone();
        draws.derived.push((name.to_owned(), Arc::new(values)));
        Ok(draws)
    }

    /// The share of draws in which a quantity is above `threshold`.
    ///
    /// # Errors
    ///
    /// As for [`get`](Self::get), or the threshold is NaN.
    pub fn prob_above(&self, quantity: impl Key, threshold: f64) -> Result<f64> {
        if threshold.is_nan() {
            return Err(err!(Setting, "the threshold is NaN"));
        }
        Ok(self.get(quantity)?.iter().filter(|&&x| x > threshold).count() as f64
            / self.count() as f64)
    }

    /// Writes CSV that R and pandas read: a column for each quantity, and for Markov chains first
    /// `.chain` and `.iteration`, counted from 1. It goes to a path, where it never leaves half a
    /// file, or to `&mut` any writer.
    ///
    /// ```
    /// use rethinking::prelude::*;
    ///
    /// let data = Data::from_columns([("W", [6]), ("N", [9])])?;
    /// let post = nuts(&Model::parse("W ~ dbinom(N, p), p ~ dunif(0, 1)", &data)?, &data, 42)?;
    /// let mut csv = Vec::new();
    /// post.write_csv(&mut csv)?;
    /// assert_eq!(Data::from_csv(&csv[..])?.names(), [".chain", ".iteration", "p"]);
    /// # Ok::<(), rethinking::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// The file cannot be written, or the writer fails.
    pub fn write_csv(&self, destination: impl Destination) -> Result<()> {
        let length = self.count() / self.chains().unwrap_or(1);
        let counter = |place: fn(usize, usize) -> usize| {
            (0..self.count()).map(|k| (place(k, length) + 1) as f64).collect::<Vec<_>>()
        };
        let counters = self.chains().map(|_| {
            [
                (".chain", counter(|k, length| k / length)),
                (".iteration", counter(|k, length| k % length)),
            ]
        });
        let counters = counters.iter().flatten().map(|(name, values)| (*name, &values[..]));
        let (names, columns): (Vec<_>, Vec<_>) = counters.chain(self.quantities()).unzip();
        destination.receive(|writer| write_csv(writer, &names, &columns))
    }
}
