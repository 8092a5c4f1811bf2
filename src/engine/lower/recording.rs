//! How an outcome was recorded in a table: its values, censoring and weights.

use super::lowering::Lowering;
use crate::data::Data;
use crate::dist::Remark;
use crate::engine::schema::Schema;
use crate::error::{Result, err};
use crate::graph::{Graph, Values};
use crate::model::{Line, Origin};

/// Each has a value for each row.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Recording {
    pub(crate) values: Values,
    /// None if every row is exact.
    pub(crate) codes: Option<Values>,
    pub(crate) upper: Option<Values>,
    /// None if every weight is 1.
    pub(crate) weights: Option<Values>,
}

impl Recording {
    pub(crate) fn of(schema: &Schema, outcome: &Line, data: &Data) -> Result<Self> {
        let read = |remark, usual| remark_values(schema, outcome, data, remark, usual);
        Ok(Self {
            values: values(schema, outcome, data)?,
            codes: read(Remark::Censored, 0.0)?,
            upper: read(Remark::Upper, f64::INFINITY)?,
            weights: Self::weights(schema, outcome, data)?,
        })
    }

    /// The rows that hold the outcome's values: not the gaps that the model fills, and of a fact about
    /// groups only each group's first.
    pub(crate) fn rows(schema: &Schema, outcome: &Line, data: &Data) -> Result<Vec<usize>> {
        let mut rows = Vec::from_iter(0..data.rows());
        if schema.inputs().gaps.contains_key(&outcome.name) {
            let column = data.column(&outcome.name)?;
            rows.retain(|&row| !column.is_missing(row));
        }
        if let Origin::Keyed(key) = &outcome.declared.origin {
            let groups = data.factor(key)?;
            let mut is_new = vec![true; groups.labels.len()];
            rows.retain(|&row| std::mem::take(&mut is_new[groups.codes[row] as usize]));
        }
        Ok(rows)
    }

    /// The weights alone, for which `data` need not have the outcome.
    pub(crate) fn weights(schema: &Schema, outcome: &Line, data: &Data) -> Result<Option<Values>> {
        remark_values(schema, outcome, data, Remark::Weights, 1.0)
    }
}

/// The outcome's column, or the values of the definition that stands in its place.
fn values(schema: &Schema, outcome: &Line, data: &Data) -> Result<Values> {
    let name = &outcome.name;
    if outcome.declared.variate.is_none() {
        return Ok(schema.spec().numbers(name, data)?.values);
    }
    let graph = Graph::new();
    let mut lowering = Lowering::bound(&graph, schema, data);
    let variate = lowering.variate(outcome)?;
    if variate.has_param() || matches!(outcome.declared.origin, Origin::Beside(_)) {
        let error = err!(Model, "`{name}` does not have one observed value for each row");
        return Err(error.naming([name]));
    }
    Ok(lowering.store.values(variate, data.rows()))
}

/// The value of a `remark` in each row, unless it is the `usual` one in all.
fn remark_values(
    schema: &Schema,
    outcome: &Line,
    data: &Data,
    remark: Remark,
    usual: f64,
) -> Result<Option<Values>> {
    let graph = Graph::new();
    let mut lowering = Lowering::bound(&graph, schema, data);
    let node = lowering.remark(remark, outcome)?;
    let values = node.map(|node| lowering.store.values(node, data.rows()));
    Ok(values.filter(|values| values.iter().any(|&value| value != usual)))
}
