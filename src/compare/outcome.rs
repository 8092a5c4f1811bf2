//! What a score is of: one outcome, or columns that are one draw in each row.

use std::sync::Arc;

use crate::arrange::Arrange;
use crate::data::Data;
use crate::dist::Dist;
use crate::engine::{Recording, Schema};
use crate::error::{Result, err, list};
use crate::model::{Line, Spec};
use crate::predict::find_outcome;

/// The model's one outcome, or its columns that are one draw. If it has several, the error advises
/// naming one with `call`.
pub(super) fn only_outcome<'a>(schema: &'a Schema, call: &str) -> Result<&'a str> {
    let spec = schema.spec();
    let names: Vec<&str> = schema.model.outcomes().collect();
    match (&spec.joint[..], &names[..]) {
        ([(name, lines)], _) if lines.len() == spec.outcomes().count() => Ok(name),
        (_, [only]) => Ok(only),
        _ => Err(err!(
            Setting,
            "the model has the outcomes {}; name the one to score, with {call}",
            list(&names)
        )
        .naming(names)),
    }
}

/// The line of an outcome, or the lines of the columns that are drawn together under that name.
pub(super) fn scored_lines<'a>(spec: &'a Spec, outcome: &str) -> Result<Vec<&'a Line>> {
    let unspaced = |name: &str| name.replace(", ", ",");
    match spec.joint.iter().find(|(name, _)| unspaced(name) == unspaced(outcome)) {
        Some((_, lines)) => Ok(lines.iter().map(|&at| &spec.lines[at]).collect()),
        None => Ok(vec![find_outcome(spec, outcome)?]),
    }
}

/// What was scored, so that scores of different things are not compared.
#[derive(Clone, Debug)]
pub(super) struct Outcome {
    pub(super) name: String,
    /// NaN in the rows that hold none of its values, which are not scored.
    pub(super) values: Arc<Vec<f64>>,
    /// A digest of each further column that is drawn with those, in order of name.
    pub(super) others: Vec<u32>,
    pub(super) discrete: bool,
    /// Whether some rows may lack a lag or fail a condition, and so count for nothing.
    pub(super) skips_rows: bool,
    /// None for a `custom` density, which may censor or weight its rows unseen.
    pub(super) recording: Option<Recording>,
}

impl Outcome {
    pub(super) fn of(schema: &Schema, name: &str, data: &Data) -> Result<Self> {
        let mut lines = scored_lines(schema.spec(), name)?;
        lines.arrange_by(|a, b| a.name.cmp(&b.name));
        let line = lines[0];
        let others = lines[1..].iter().filter_map(|line| Some(data.find(&line.name)?.digest()));
        let rows = Recording::rows(schema, line, data)?;
        let is_whole = rows.len() == data.rows();
        let own = if is_whole { data.clone() } else { data.take(&rows) };
        let recording = Recording::of(schema, line, &own)?;
        let mut values = recording.values.clone();
        if !is_whole {
            let mut spread = vec![f64::NAN; data.rows()];
            rows.iter().zip(values.iter()).for_each(|(&row, &x)| spread[row] = x);
            values = Arc::new(spread);
        }
        let is_custom = line.dist().is_some_and(|dist| dist.family.has_custom());
        Ok(Self {
            name: if lines.len() > 1 { name } else { &line.name }.to_owned(),
            values,
            others: others.collect(),
            discrete: line.dist().is_some_and(|dist| dist.family.is_discrete()),
            skips_rows: schema.spec().has_history()
                || line.dist().is_some_and(Dist::has_conditions),
            recording: (!is_custom).then_some(recording),
        })
    }

    /// Whether `row` has a value.
    pub(super) fn has(&self, row: usize) -> bool {
        !self.values[row].is_nan()
    }

    /// The first row in which the two have different values, or just one has a gap.
    pub(super) fn first_difference(&self, other: &Self) -> Option<usize> {
        let differs = |(x, y): (&f64, &f64)| x != y && !(x.is_nan() && y.is_nan());
        self.values.iter().zip(other.values.iter()).position(differs)
    }
}

impl PartialEq for Outcome {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
            && self.values.len() == other.values.len()
            && self.first_difference(other).is_none()
            && self.discrete == other.discrete
            && self.others == other.others
            && self.skips_rows == other.skips_rows
            && self.recording == other.recording
    }
}
