//! A model's `~` lines on the graph, with their data. What is asked of them here is answered in
//! the model's own terms: its priors, its columns, and what is wrong with it.

use super::analyze::{Structure, check_integrable, steps};
use super::lower::{Lowering, Prior, Statement};
use super::schema::Schema;
use super::transform::Transform;
use crate::data::Data;
use crate::error::{Error, Result};
use crate::graph::{Graph, Interval, Values};

pub(crate) struct LoweredModel<'g, 'a> {
    pub(super) lowering: Lowering<'g, 'a>,
    /// Each after those that it depends on.
    pub(super) statements: Vec<Statement<'g, 'a>>,
}

impl<'g, 'a> LoweredModel<'g, 'a> {
    pub(super) fn new(graph: &'g Graph, schema: &'a Schema, data: &'a Data) -> Result<Self> {
        let mut lowering = Lowering::bound(graph, schema, data);
        let lines = schema.spec().in_order().filter(|line| line.dist().is_some());
        let mut statements =
            lines.map(|line| lowering.statement(line)).collect::<Result<Vec<_>>>()?;
        lowering.sum_out(&mut statements)?;
        Ok(Self { lowering, statements })
    }

    pub(crate) fn schema(&self) -> &'a Schema {
        self.lowering.schema
    }

    pub(super) fn transform(&self) -> Transform {
        let schema = self.schema();
        Transform::new(reachable(schema, &self.statements), schema.design.ordered.clone())
    }

    /// The priors, each after those that it depends on, giving their arguments.
    pub(crate) fn priors(&self) -> Vec<Prior> {
        let priors = self.statements.iter().filter(|statement| !statement.line.is_outcome());
        priors.map(|prior| Prior::new(&self.lowering, prior, &prior.args)).collect()
    }

    /// Refuses effects that Laplace's method cannot integrate out soundly.
    pub(crate) fn check_integrable(&self, structure: &Structure) -> Result<()> {
        check_integrable(self.schema(), &self.statements, &structure.effects, &structure.roles)
    }

    /// The columns of the data that the model reads.
    pub(crate) fn columns(&self) -> Vec<Values> {
        self.lowering
            .sources
            .iter()
            .map(|&(_, first)| self.lowering.store.columns[first].clone())
            .collect()
    }

    /// Refuses a parameter that places a step, for a `method` that follows the gradient.
    pub(crate) fn check_smooth(&self, method: &str) -> Result<()> {
        self.lowering.check_rates(method)?;
        steps::check_smooth(self.schema(), &self.statements, &self.lowering.store, method)
    }

    /// The error for an ODE that cannot be solved at `point`, if there is one.
    pub(crate) fn unsolved(&self, point: &[f64]) -> Option<Error> {
        self.lowering.unsolved(point)
    }

    /// Why the density is not finite at `point`.
    pub(crate) fn fault(&self, point: &[f64]) -> Option<Error> {
        self.statements.iter().find_map(|statement| self.lowering.fault(statement, point))
    }
}

/// The support, less what the outcomes rule out: in `y ~ dunif(0, b)`, `b` is at least every `y`.
fn reachable(schema: &Schema, statements: &[Statement<'_, '_>]) -> Vec<Interval> {
    let mut support = schema.design.support.clone();
    for outcome in statements.iter().filter(|statement| statement.line.is_outcome()) {
        let seen = outcome.variate.range();
        let [lo, hi] = outcome.family.support(outcome.variate, &outcome.args);
        for (end, allowed) in [
            (lo, Interval::new(f64::NEG_INFINITY, seen.lo)),
            (hi, Interval::new(seen.hi, f64::INFINITY)),
        ] {
            if let Some(at) = end.as_param() {
                let left = support[at].meet(allowed);
                // If nothing is left, the search fails and names the row.
                if left.lo < left.hi {
                    support[at] = left;
                }
            }
        }
    }
    support
}
