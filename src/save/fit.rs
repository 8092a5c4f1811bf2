//! The record of a fit.

use std::borrow::Cow;
use std::sync::Arc;

use serde::de::SeqAccess;
use serde::{Deserialize, Deserializer, Serialize};

use super::fields::{Extended, Format, Version};
use super::model::{FirstModel, SavedModel, check_count};
use super::precision::SavedPrecision;
use super::record::{self, InOrder, Record};
use crate::engine::Schema;
use crate::error::{Result, err};
use crate::infer::{Approximation, DensitySource, Fit, Integrated, Quadratic, Rival};
use crate::limits;
use crate::warning::Warning;

#[derive(Serialize)]
#[serde(transparent)]
pub(super) struct SavedFit<'a>(Fields<'a>);

#[derive(Serialize, Deserialize)]
#[serde(rename = "Fit")]
struct Fields<'a> {
    format: Format<false>,
    version: Version,
    model: SavedModel,
    names: Cow<'a, [String]>,
    mode: Vec<f64>,
    precision: SavedPrecision<'a>,
    rivals: Vec<SavedRival>,
    log_lik: f64,
    approximation: SavedApproximation,
    /// From version 2.
    #[serde(default)]
    findings: Option<Findings<'a>>,
}

#[derive(Serialize, Deserialize)]
struct Findings<'a> {
    // Spelled out, because serde would otherwise take a lost field for `None`.
    #[serde(deserialize_with = "Option::deserialize")]
    doubt: Option<Warning>,
    unscanned: Vec<usize>,
    #[serde(deserialize_with = "Option::deserialize")]
    integrated: Option<SavedIntegrated<'a>>,
}

#[derive(Serialize, Deserialize)]
struct SavedIntegrated<'a> {
    effects: Cow<'a, [usize]>,
    at_bound: Cow<'a, [usize]>,
    log_marginal: f64,
    laplace_bias: f64,
    variances: Cow<'a, [f64]>,
    top_precision: SavedPrecision<'a>,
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
        let Approximation { pareto_k, efficiency, bias } = fit.approximation();
        let gaussian = &fit.0.gaussian;
        let integrated = gaussian.integrated.as_ref().map(|own| SavedIntegrated {
            effects: own.effects[..].into(),
            at_bound: own.at_bound[..].into(),
            log_marginal: own.log_marginal,
            laplace_bias: bias,
            variances: gaussian.variances[..].into(),
            top_precision: SavedPrecision::of(&own.top_precision),
        });
        let findings =
            Findings { doubt: fit.doubt(), unscanned: fit.0.unscanned.clone(), integrated };
        let rival = |rival: &Rival| SavedRival {
            mode: rival.mode().to_vec(),
            relative_mass: rival.relative_mass(),
        };
        Ok(Self(Fields {
            format: Format,
            version: Version::CURRENT,
            model: SavedModel::of(&gaussian.schema)?,
            names: fit.names().into(),
            mode: gaussian.mode.clone(),
            precision: SavedPrecision::of(&gaussian.precision),
            rivals: fit.rivals().iter().map(rival).collect(),
            log_lik: fit.log_lik(),
            approximation: SavedApproximation { pareto_k: Extended(pareto_k), efficiency },
            findings: Some(findings),
        }))
    }

    pub(super) fn restore(self) -> Result<Fit> {
        let Fields {
            version,
            model,
            names,
            mode,
            precision,
            rivals,
            log_lik,
            approximation,
            findings,
            ..
        } = self.0;
        let mut approximation = approximation.restore()?;
        let Findings { doubt, unscanned, integrated } = match findings {
            Some(findings) => findings,
            None if version.0 == 1 => {
                Findings { doubt: approximation.warning(), unscanned: Vec::new(), integrated: None }
            }
            None => return Err(err!(Format, "the field `findings` is missing")),
        };
        let n = names.len();
        let top_level = n.saturating_sub(integrated.as_ref().map_or(0, |own| own.effects.len()));
        limits::check(
            "parameters in a fit",
            &[top_level],
            limits::MAP_PARAMETERS,
            "save draws instead",
        )?;
        let schema = Arc::new(model.restore(&names)?);
        check_mode(&schema, &mode, "the mode")?;
        check_positions("unscanned", &unscanned, n)?;
        if !log_lik.is_finite() {
            return Err(err!(Format, "the log likelihood is {log_lik}"));
        }
        let rivals =
            rivals.into_iter().map(|rival| rival.restore(&schema)).collect::<Result<_>>()?;
        let precision = precision.restore(n, version.0)?;
        let gaussian = match integrated {
            None => Quadratic::new(schema, mode, precision),
            Some(saved) => {
                approximation.bias = saved.laplace_bias;
                let (variances, integrated) = saved.restore(n)?;
                Quadratic::integrated(schema, mode, variances, precision, integrated)
            }
        };
        let gaussian = gaussian.map_err(|_| {
            err!(Format, "the precision is not positive definite, with a finite inverse")
        })?;
        Ok(Fit::new(
            gaussian,
            rivals,
            unscanned,
            DensitySource::Stored { log_lik, approximation, doubt },
        ))
    }
}

impl<'de> Deserialize<'de> for SavedFit<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        record::read(deserializer).map(Self)
    }
}

impl<'de> Record<'de> for Fields<'_> {
    const NAME: &'static str = "Fit";
    const EXPECTED: &'static str = "a saved fit";
    const FIELDS: &'static [&'static str] = &[
        "format",
        "version",
        "model",
        "names",
        "mode",
        "precision",
        "rivals",
        "log_lik",
        "approximation",
        "findings",
    ];

    fn in_order<A: SeqAccess<'de>>(mut fields: InOrder<A>) -> Result<Self, A::Error> {
        let format = fields.next("format")?;
        let version: Version = fields.next("version")?;
        let model = match version.0 {
            1 => fields.next::<FirstModel>("model")?.into(),
            _ => fields.next("model")?,
        };
        Ok(Self {
            format,
            model,
            names: fields.next("names")?,
            mode: fields.next("mode")?,
            precision: fields.next("precision")?,
            rivals: fields.next("rivals")?,
            log_lik: fields.next("log_lik")?,
            approximation: fields.next("approximation")?,
            findings: if version.0 == 1 { None } else { fields.next("findings")? },
            version,
        })
    }
}

impl SavedIntegrated<'_> {
    /// The variances of all `n` parameters, and the rest.
    fn restore(self, n: usize) -> Result<(Vec<f64>, Integrated)> {
        check_positions("effects", &self.effects, n)?;
        check_positions("at_bound", &self.at_bound, n)?;
        check_count("variances", self.variances.len(), n)?;
        if !(self.log_marginal.is_finite() && self.laplace_bias >= 0.0) {
            return Err(err!(
                Format,
                "the log marginal likelihood or its bias is not a proper number"
            ));
        }
        let integrated = Integrated {
            top_precision: self
                .top_precision
                .restore(n - self.effects.len(), Version::CURRENT.0)?,
            effects: self.effects.into_owned(),
            at_bound: self.at_bound.into_owned(),
            log_marginal: self.log_marginal,
        };
        Ok((self.variances.into_owned(), integrated))
    }
}

fn check_positions(field: &str, positions: &[usize], n: usize) -> Result<()> {
    if positions.is_sorted_by(|a, b| a < b) && positions.iter().all(|&at| at < n) {
        return Ok(());
    }
    Err(err!(Format, "`{field}` must hold rising positions among the {n} parameters"))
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
        Ok(Approximation { pareto_k, efficiency, bias: 0.0 })
    }
}

fn check_mode(schema: &Schema, mode: &[f64], place: &str) -> Result<()> {
    check_count("values", mode.len(), schema.len())
        .and_then(|()| mode.iter().enumerate().try_for_each(|(at, &x)| schema.check_value(at, x)))
        .and_then(|()| schema.check_order(|at| mode[at]))
        .map_err(|error| error.reworded(|cause| format!("in {place}, {cause}")))
}
