//! From a model and its data to a schema.

use super::{report, scales, support};
use crate::data::Data;
use crate::engine::lower::Lowering;
use crate::engine::schema::{Design, Fingerprint, Schema};
use crate::error::{Result, err};
use crate::expr::Token;
use crate::graph::Graph;
use crate::limits;
use crate::model::{Inputs, Model, expand, is_needed};

impl Schema {
    /// Needs no outcome columns, unless the model's shape depends on them.
    pub(crate) fn fit(model: &Model, data: &Data) -> Result<Self> {
        limits::check_rows(data.rows())?;
        let is_series = |token: &Token| matches!(token, Token::Call(func) if func.is_series());
        if data.rows() == 0 && model.0.lines.iter().flat_map(|line| line.tokens()).any(is_series) {
            return Err(err!(
                Shape,
                "the data have no rows, and a model over time needs a first one"
            ));
        }
        let model = model.spelt_for(data)?;
        let expanded = || expand(&model.0, Some(data), Inputs::of_rows(data.rows()));
        let expansion = is_needed(&model.0, data).then(expanded).transpose()?;
        let design = match &expansion {
            Some(own) => Design::read(&own.spec, own.inputs.levels.clone(), data)?,
            None => Design::read(&model.0, Default::default(), data)?,
        };
        let mut schema = Self::unbounded(model, expansion, design)?;

        let graph = Graph::new();
        let mut lowering = Lowering::learning(&graph, &schema, data);
        let lines = lowering.distributions()?;
        let mut supports = support::find(&mut lowering, &lines)?;
        scales::make_positive(&schema, &lines, &mut supports);
        let ordered = support::cutpoints(&schema, &lines)?;
        let estimated_bounds = support::estimated_bounds(&schema, &lines);

        schema.design.statistics = lowering.into_statistics();
        schema.design.support = supports;
        schema.design.ordered = ordered;
        schema.design.fitted = Some(Fingerprint::of(&schema.model, data));
        if schema.spec().has_history() && schema.spec().is_observed_in(data) && data.rows() > 0 {
            schema.design.history = Some(data.clone());
        }
        schema.estimated_bounds = estimated_bounds;
        schema.report = report::compile(&schema)?;
        Ok(schema)
    }
}
