//! The record of a model, and of what its data decided.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::fields::Extended;
use super::history::SavedHistory;
use super::inputs::SavedInputs;
use crate::engine::{Design, Fingerprint, Schema};
use crate::error::{Result, err};
use crate::graph::Interval;
use crate::model::Model;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct SavedModel {
    formula: String,
    columns: Vec<String>,
    levels: BTreeMap<String, Vec<String>>,
    lengths: BTreeMap<String, usize>,
    knots: BTreeMap<String, Vec<f64>>,
    statistics: BTreeMap<String, f64>,
    support: Vec<[Extended; 2]>,
    ordered: Vec<Vec<usize>>,
    // The rest are from version 2.
    #[serde(default)]
    group_predictors: BTreeMap<String, BTreeMap<String, Vec<Option<String>>>>,
    fitted: Option<Fingerprint>,
    history: Option<SavedHistory>,
    inputs: Option<SavedInputs>,
}

/// The model of version 1, for a format that does not name its fields.
#[derive(Deserialize)]
#[serde(rename = "SavedModel")]
pub(super) struct FirstModel {
    formula: String,
    columns: Vec<String>,
    levels: BTreeMap<String, Vec<String>>,
    lengths: BTreeMap<String, usize>,
    knots: BTreeMap<String, Vec<f64>>,
    statistics: BTreeMap<String, f64>,
    support: Vec<[Extended; 2]>,
    ordered: Vec<Vec<usize>>,
}

impl From<FirstModel> for SavedModel {
    fn from(first: FirstModel) -> Self {
        Self {
            formula: first.formula,
            columns: first.columns,
            levels: first.levels,
            lengths: first.lengths,
            knots: first.knots,
            statistics: first.statistics,
            support: first.support,
            ordered: first.ordered,
            group_predictors: BTreeMap::new(),
            fitted: None,
            history: None,
            inputs: None,
        }
    }
}

impl SavedModel {
    pub(super) fn of(schema: &Schema) -> Result<Self> {
        let Design {
            levels,
            lengths,
            knots,
            group_predictors,
            statistics,
            support,
            ordered,
            fitted,
            history,
            unsaved,
        } = schema.design.clone();
        let saved = Self {
            formula: schema.model.to_string(),
            columns: schema.model.columns(),
            levels,
            lengths,
            knots,
            group_predictors,
            statistics,
            support: support.iter().map(|range| [range.lo, range.hi].map(Extended)).collect(),
            ordered,
            fitted,
            history: history.map(|data| SavedHistory::of(&schema.model, &data, unsaved)),
            inputs: schema.expansion.as_ref().map(|expansion| SavedInputs::of(&expansion.inputs)),
        };
        // The time to learn that a model cannot be loaded is while its data are still at hand.
        saved.clone().restore(&schema.names.all).map_err(|error| {
            error.reworded(|cause| format!("the model cannot be saved so as to load: {cause}"))
        })?;
        Ok(saved)
    }

    /// `names` are those that the rest of the record gives its parameters.
    pub(super) fn restore(self, names: &[String]) -> Result<Schema> {
        let Self {
            formula,
            columns,
            levels,
            lengths,
            knots,
            group_predictors,
            statistics,
            support,
            ordered,
            fitted,
            history,
            inputs,
        } = self;
        let inputs = inputs.map(SavedInputs::restore).transpose()?;
        let support = support.iter().map(|[lo, hi]| Interval { lo: lo.0, hi: hi.0 }).collect();
        let model = Model::parse_among(&formula, &columns, inputs.as_ref())
            .map_err(|error| error.reworded(|cause| format!("in the formula, {cause}")))?;
        let (history, unsaved) = history.map(SavedHistory::restore).transpose()?.unzip();
        let design = Design {
            levels,
            lengths,
            knots,
            group_predictors,
            statistics,
            support,
            ordered,
            fitted,
            history,
            unsaved: unsaved.flatten(),
        };
        let schema = Schema::restore(model, inputs, design)?;
        let own = &schema.names.all;
        if let Some((name, own)) = names.iter().zip(own).find(|(name, own)| name != own) {
            let error = err!(Format, "a parameter is named `{name}` where the model has `{own}`");
            return Err(error.naming([name]));
        }
        check_count("names", names.len(), own.len())?;
        Ok(schema)
    }
}

/// Refuses a list that does not have one of `what` for each parameter.
pub(super) fn check_count(what: &str, found: usize, parameters: usize) -> Result<()> {
    if found != parameters {
        return Err(err!(Format, "there are {found} {what} for {parameters} parameters"));
    }
    Ok(())
}
