//! How an outcome was recorded in a table: its values, censoring and weights.

use super::lowering::Lowering;
use crate::data::Data;
use crate::dist::Remark;
use crate::engine::schema::Schema;
use crate::error::Result;
use crate::graph::{Graph, Values};
use crate::model::Line;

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
            values: schema.spec().numbers(&outcome.name, data)?.values,
            codes: read(Remark::Censored, 0.0)?,
            upper: read(Remark::Upper, f64::INFINITY)?,
            weights: Self::weights(schema, outcome, data)?,
        })
    }

    /// The weights alone, for which `data` need not have the outcome.
    pub(crate) fn weights(schema: &Schema, outcome: &Line, data: &Data) -> Result<Option<Values>> {
        remark_values(schema, outcome, data, Remark::Weights, 1.0)
    }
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
