//! The record of draws.

use std::borrow::Cow;
use std::num::NonZeroUsize;
use std::sync::Arc;

use serde::de::SeqAccess;
use serde::{Deserialize, Deserializer, Serialize};

use super::fields::{Format, Version};
use super::model::{FirstModel, SavedModel};
use super::record::{self, InOrder, Record};
use crate::draws::{Chains, Draws, Origin, SamplerStats, Transition};
use crate::engine::{Names, Schema};
use crate::error::{Error, Result, err};
use crate::limits;
use crate::summary::first_not_finite;
use crate::warning::{Warning, warning};

#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct SavedDraws<'a>(Fields<'a>);

#[derive(Serialize, Deserialize)]
#[serde(rename = "Draws")]
struct Fields<'a> {
    format: Format<true>,
    version: Version,
    // Spelled out, because serde would otherwise take a lost field for `None`.
    #[serde(deserialize_with = "Option::deserialize")]
    model: Option<SavedModel>,
    origin: SavedOrigin,
    parameters: Vec<Quantity<'a>>,
    derived: Vec<Quantity<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Quantity<'a> {
    name: Cow<'a, str>,
    values: Cow<'a, [f64]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedOrigin {
    /// As version 1 has it, with only the words of the warnings.
    Independent {
        warnings: Vec<String>,
        redrawn: f64,
    },
    /// Their warnings follow from these counts and the values.
    Chains(SavedChains),
    Warned {
        warnings: Vec<Warning>,
        redrawn: f64,
    },
    Run(SavedRun),
}

#[derive(Serialize, Deserialize)]
struct SavedChains {
    count: usize,
    modes: usize,
    divergences: usize,
    saturated: usize,
    tree_depth: u32,
    #[serde(deserialize_with = "Option::deserialize")]
    accepted: Option<usize>,
}

/// Chains as version 2 has them.
#[derive(Serialize, Deserialize)]
struct SavedRun {
    chains: SavedChains,
    rejections: usize,
    attempts: NonZeroUsize,
    thinning: NonZeroUsize,
    transitions: Vec<Transition>,
}

impl<'a> SavedDraws<'a> {
    pub(super) fn of(draws: &'a Draws) -> Result<Self> {
        let quantity = |(name, values): (&'a String, &'a [f64])| Quantity {
            name: name.into(),
            values: values.into(),
        };
        let parameters =
            draws.sample.names.all.iter().zip(draws.sample.values.chunks(draws.count()));
        let origin = match draws.run() {
            Some(run) => SavedOrigin::Run(SavedRun::of(run)),
            None => {
                SavedOrigin::Warned { warnings: draws.typed_warnings(), redrawn: draws.redrawn() }
            }
        };
        Ok(Self(Fields {
            format: Format,
            version: Version::CURRENT,
            model: draws.sample.schema.as_deref().map(SavedModel::of).transpose()?,
            origin,
            parameters: parameters.map(quantity).collect(),
            derived: draws.derived.iter().map(|(name, values)| quantity((name, values))).collect(),
        }))
    }

    pub(super) fn restore(self) -> Result<Draws> {
        let Fields { model, origin, parameters, derived, .. } = self.0;
        let count = match parameters.first().map(|first| first.values.len()) {
            None | Some(0) => return Err(err!(Format, "there are no draws")),
            Some(count) => count,
        };
        limits::check_draws(count, parameters.len())?;
        let all = || parameters.iter().chain(&derived);
        all().try_for_each(|quantity| quantity.check(count))?;
        let mut names = Names::new(all().map(|quantity| quantity.name.to_string()).collect());
        if let Some(name) = names.repeated() {
            return Err(err!(Format, "two quantities are named `{name}`").naming([name]));
        }
        names.all.truncate(parameters.len());
        let schema = model.map(|model| model.restore(&names.all)).transpose()?;
        schema.iter().try_for_each(|schema| check_support(schema, &parameters, count))?;

        let names = Arc::new(Names::new(names.all));
        let origin = origin.restore(count)?;
        let mut values = Vec::with_capacity(count * parameters.len());
        parameters.into_iter().for_each(|param| values.extend_from_slice(&param.values));
        let owned = |Quantity { name, values }| (name.into_owned(), Arc::new(values.into_owned()));
        let draws = match schema {
            Some(schema) => Draws::new(Arc::new(schema), values, count, origin)?,
            None => Draws::bare(names, values, count, origin)?,
        };
        Ok(Draws { derived: derived.into_iter().map(owned).collect(), ..draws })
    }
}

impl<'de> Deserialize<'de> for SavedDraws<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        record::read(deserializer).map(Self)
    }
}

impl<'de> Record<'de> for Fields<'_> {
    const NAME: &'static str = "Draws";
    const EXPECTED: &'static str = "saved draws";
    const FIELDS: &'static [&'static str] =
        &["format", "version", "model", "origin", "parameters", "derived"];

    fn in_order<A: SeqAccess<'de>>(mut fields: InOrder<A>) -> Result<Self, A::Error> {
        let format = fields.next("format")?;
        let version: Version = fields.next("version")?;
        let model = match version.0 {
            1 => fields.next::<Option<FirstModel>>("model")?.map(SavedModel::from),
            _ => fields.next("model")?,
        };
        Ok(Self {
            format,
            version,
            model,
            origin: fields.next("origin")?,
            parameters: fields.next("parameters")?,
            derived: fields.next("derived")?,
        })
    }
}

impl Quantity<'_> {
    fn check(&self, count: usize) -> Result<()> {
        let Self { name, values } = self;
        let error = match first_not_finite(values) {
            Some(at) => err!(Format, "`{name}` is {} in draw {}", values[at], at + 1),
            None if values.len() == count => return Ok(()),
            None => err!(Format, "`{name}` has {} draws, where others have {count}", values.len()),
        };
        Err(error.naming([name]))
    }
}

fn check_support(schema: &Schema, parameters: &[Quantity<'_>], count: usize) -> Result<()> {
    let in_draw = |k: usize| {
        move |error: Error| error.reworded(|cause| format!("in draw {}, {cause}", k + 1))
    };
    for (at, param) in parameters.iter().enumerate() {
        for (k, &value) in param.values.iter().enumerate() {
            schema.check_value(at, value).map_err(in_draw(k))?;
        }
    }
    (0..count)
        .try_for_each(|k| schema.check_order(|at| parameters[at].values[k]).map_err(in_draw(k)))
}

impl SavedOrigin {
    fn restore(self, draws: usize) -> Result<Origin> {
        let (warnings, redrawn) = match self {
            Self::Chains(chains) => {
                return SavedRun::first(chains).restore(draws).map(Origin::Chains);
            }
            Self::Run(run) => return run.restore(draws).map(Origin::Chains),
            Self::Warned { warnings, redrawn } => (warnings, redrawn),
            Self::Independent { warnings, redrawn } => {
                (warnings.iter().map(|words| warning!(Unrecorded, "{words}")).collect(), redrawn)
            }
        };
        if !(0.0..1.0).contains(&redrawn) {
            return Err(err!(Format, "the share redrawn is {redrawn}"));
        }
        Ok(Origin::Independent { warnings: Box::new(move || warnings.clone()), redrawn })
    }
}

impl SavedRun {
    /// A run that took one attempt, and whose transitions were not kept.
    fn first(chains: SavedChains) -> Self {
        let one = NonZeroUsize::MIN;
        Self { chains, rejections: 0, attempts: one, thinning: one, transitions: Vec::new() }
    }

    fn of(run: &Chains) -> Self {
        let chains = SavedChains {
            count: run.count,
            modes: run.modes,
            divergences: run.stats.divergences,
            saturated: run.stats.saturated,
            tree_depth: run.stats.deepest,
            accepted: run.stats.accepted,
        };
        Self {
            chains,
            rejections: run.stats.rejections,
            attempts: NonZeroUsize::new(run.attempts).unwrap_or(NonZeroUsize::MIN),
            thinning: NonZeroUsize::new(run.thinning).unwrap_or(NonZeroUsize::MIN),
            transitions: run.transitions.clone(),
        }
    }

    fn restore(self, draws: usize) -> Result<Chains> {
        let SavedChains { count, modes, divergences, saturated, tree_depth, accepted } =
            self.chains;
        let rejections = self.rejections;
        if !draws.is_multiple_of(count) || draws / count < 4 {
            return Err(err!(
                Format,
                "{draws} draws do not divide into {count} equal chains of at least 4"
            ));
        }
        let transitions = self.transitions.len();
        if transitions != 0 && transitions != draws {
            return Err(err!(Format, "there are {transitions} transitions for {draws} draws"));
        }
        let thinning = self.thinning.get();
        let iterations = draws.saturating_mul(thinning);
        let counts = [
            ("divergences", divergences),
            ("rejections", rejections),
            ("saturated", saturated),
            ("accepted", accepted.unwrap_or(0)),
        ];
        if let Some((what, found)) = counts.into_iter().find(|&(_, found)| found > iterations) {
            return Err(err!(Format, "`{what}` is {found}, but there are only {iterations} draws"));
        }
        let stats =
            SamplerStats { divergences, rejections, saturated, deepest: tree_depth, accepted };
        let mut chains = Chains::new(count, stats, modes);
        chains.attempts = self.attempts.get();
        chains.thinning = thinning;
        chains.transitions = self.transitions;
        Ok(chains)
    }
}
