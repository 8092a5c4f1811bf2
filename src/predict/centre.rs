//! The centre of an outcome's distribution, which a regression figure draws as its line.

use std::f64::consts::FRAC_2_PI;

use super::{Predictor, find_outcome};
use crate::draws::Draws;
use crate::engine::{Generate, Lowering, Source};
use crate::error::{Result, err};
use crate::graph::{Graph, Sym};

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
        let known = known.and_then(|(stage, dist)| centre(dist.family.name(), &stage.args));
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

fn centre<'g>(family: &str, args: &[Sym<'g>]) -> Option<(Sym<'g>, &'static str)> {
    let mean = match (family, args) {
        ("dcauchy" | "dhalfcauchy", &[median, ..]) | ("dstudent", &[_, median, _]) => {
            return Some((median, "median"));
        }
        ("dnorm" | "dbern" | "dpois" | "dgampois" | "dgamma2" | "dbeta2", &[mean, ..]) => mean,
        ("dbinom" | "dbetabinom", &[size, prob, ..]) => size * prob,
        ("dzipois", &[prob, lambda]) => (1.0 - prob) * lambda,
        ("dlnorm", &[meanlog, sdlog]) => (meanlog + sdlog * sdlog / 2.0).exp(),
        ("dexp", &[rate]) => 1.0 / rate,
        ("dgamma", &[shape, rate]) => shape / rate,
        ("dbeta", &[shape1, shape2]) => shape1 / (shape1 + shape2),
        ("dunif", &[min, max]) => (min + max) / 2.0,
        ("dhalfnorm", &[sd]) => sd * FRAC_2_PI.sqrt(),
        // The sum over k from 0 of P(y > k).
        ("dordlogit", &[phi, ref cutpoints @ ..]) => {
            1.0 + phi.graph().sum(cutpoints.iter().map(|&cut| (-(cut - phi).softplus()).exp()))
        }
        _ => return None,
    };
    Some((mean, "mean"))
}
