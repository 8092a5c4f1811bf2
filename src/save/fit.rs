//! The record of a fit.

use std::borrow::Cow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fields::{Extended, Format, Version};
use super::model::{SavedModel, check_count};
use super::precision::SavedPrecision;
use crate::engine::Schema;
use crate::error::{Result, err};
use crate::infer::{Approximation, DensitySource, Fit, Rival};
use crate::limits;

#[derive(Serialize, Deserialize)]
#[serde(rename = "Fit", expecting = "a saved fit")]
pub(super) struct SavedFit<'a> {
    format: Format<false>,
    version: Version,
    model: SavedModel,
    names: Cow<'a, [String]>,
    mode: Vec<f64>,
    precision: SavedPrecision<'a>,
    rivals: Vec<SavedRival>,
    log_lik: f64,
    approximation: SavedApproximation,
}

#[derive(Serialize, Deserialize)]
struct SavedRival {
    mode: Vec<f64>,
    relative_mass: f64,
}

#[derive(Serialize, Deserialize)]
struct SavedApproximation {
    pareto_k: Extended,
    efficiency: f64,
}

impl<'a> SavedFit<'a> {
    pub(super) fn of(fit: &'a Fit) -> Result<Self> {
        let Approximation { pareto_k, efficiency } = fit.approximation();
        let rival = |rival: &Rival| SavedRival {
            mode: rival.mode().to_vec(),
            relative_mass: rival.relative_mass(),
        };
        Ok(Self {
            format: Format,
            version: Version::CURRENT,
            model: SavedModel::of(&fit.0.schema)?,
            names: fit.names().into(),
            mode: fit.0.mode.clone(),
            precision: SavedPrecision::of(&fit.0.precision),
            rivals: fit.rivals().iter().map(rival).collect(),
            log_lik: fit.log_lik(),
            approximation: SavedApproximation { pareto_k: Extended(pareto_k), efficiency },
        })
    }

    pub(super) fn restore(self) -> Result<Fit> {
        let (n, log_lik) = (self.names.len(), self.log_lik);
        limits::check("parameters in a fit", &[n], limits::MAP_PARAMETERS, "save draws instead")?;
        let schema = self.model.restore(&self.names)?;
        check_mode(&schema, &self.mode, "the mode")?;
        if !log_lik.is_finite() {
            return Err(err!(Format, "the log likelihood is {log_lik}"));
        }
        let facts = DensitySource::Stored { log_lik, approximation: self.approximation.restore()? };
        let rivals = self.rivals.into_iter().map(|rival| rival.restore(&schema));
        let (rivals, precision) =
            (rivals.collect::<Result<_>>()?, self.precision.restore(n, self.version.0)?);
        Fit::new(Arc::new(schema), self.mode, precision, rivals, facts).map_err(|_| {
            err!(Format, "the precision is not positive definite, with a finite inverse")
        })
    }
}

impl SavedRival {
    fn restore(self, schema: &Schema) -> Result<Rival> {
        check_mode(schema, &self.mode, "a rival mode")?;
        match self.relative_mass {
            mass @ 0.0.. => Ok(Rival::new(self.mode, mass)),
            mass => Err(err!(Format, "a rival mode has the mass {mass}")),
        }
    }
}

impl SavedApproximation {
    fn restore(self) -> Result<Approximation> {
        let Self { pareto_k: Extended(pareto_k), efficiency } = self;
        if pareto_k.is_nan() || !(0.0..=1.0).contains(&efficiency) {
            return Err(err!(
                Format,
                "the approximation cannot have Pareto k {pareto_k} and efficiency {efficiency}"
            ));
        }
        Ok(Approximation { pareto_k, efficiency })
    }
}

fn check_mode(schema: &Schema, mode: &[f64], place: &str) -> Result<()> {
    check_count("values", mode.len(), schema.len())
        .and_then(|()| mode.iter().enumerate().try_for_each(|(at, &x)| schema.check_value(at, x)))
        .and_then(|()| schema.check_order(|at| mode[at]))
        .map_err(|error| error.reworded(|cause| format!("in {place}, {cause}")))
}
