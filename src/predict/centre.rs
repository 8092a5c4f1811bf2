//! The centre of an outcome's distribution, which a regression figure draws as its line.

use super::{Predictor, find_outcome};
use crate::dist::Centre;
use crate::draws::Draws;
use crate::engine::{Generate, Lowering, Source};
use crate::error::{Result, err};
use crate::graph::Graph;

impl Predictor {
    /// The mean of `outcome` given the parameters, with any other outcomes read from the table, and
    /// the word for it: "median" where the distribution may have no mean.
    pub(crate) fn of_centre(draws: &Draws, outcome: &str) -> Result<(Self, &'static str)> {
        let (graph, schema) = (Graph::new(), draws.schema()?);
        let line = find_outcome(schema.spec(), outcome)?;
        let generate = Generate { outcomes: vec![line.handle.line], new_groups: false };
        let mut lowering = Lowering::unbound(&graph, schema, generate);
        lowering.value(line)?;
        let known = lowering.stages.pop().zip(line.dist());
        let known = known.and_then(|(stage, dist)| match dist.family.centre {
            Centre::Mean(mean) => Some((mean(&stage.args), "mean")),
            Centre::Median(median) => Some((median(&stage.args), "median")),
            Centre::Unknown => None,
        });
        let (root, word) = known.ok_or_else(|| {
            err!(Model, "the distribution of `{outcome}` has no known mean; use a built-in one")
                .naming([outcome])
        })?;
        Ok((Self::new(draws, &lowering, root, line.name.clone(), 0)?, word))
    }

    /// What this reads from a table.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &Source> {
        self.0.sources.iter().map(|(source, _)| source)
    }
}
