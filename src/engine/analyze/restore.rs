//! A schema from what was saved of it, which nothing may rely on until it is checked.

use std::collections::{BTreeMap, BTreeSet};

use crate::engine::analyze::support::{self, ends};
use crate::engine::lower::{Generate, Lowering};
use crate::engine::schema::{Design, Schema, spline};
use crate::error::{Result, err};
use crate::expr::{Basis, Element, Knots, Token, number};
use crate::graph::{Graph, Interval};
use crate::model::{Inputs, Line, Model, Shape, expand};

impl Schema {
    /// Refuses anything that [`fit`](Self::fit) could not have given for this model.
    pub(crate) fn restore(
        model: Model,
        inputs: Option<Inputs>,
        mut design: Design,
    ) -> Result<Self> {
        let support = std::mem::take(&mut design.support);
        let expansion = inputs.map(|inputs| expand(&model.0, None, inputs)).transpose()?;
        if expansion.is_none() && model.0.has_arrays() {
            return Err(err!(Format, "what the formula's arrays need of the data is not recorded"));
        }
        let mut schema = Self::unbounded(model, expansion, design)?;
        schema.check_levels()?;
        schema.check_group_predictors()?;
        schema.check_lengths()?;
        schema.check_splines()?;
        schema.check_statistics()?;
        schema.check_support(support)?;
        schema.report = super::report::compile(&schema)?;
        Ok(schema)
    }

    /// Refuses a `value` that parameter `at` cannot take. A grid or a prior may draw the very end.
    pub(crate) fn check_value(&self, at: usize, value: f64) -> Result<()> {
        let name = &self.names.all[at];
        let range = self.design.support[at];
        if value.is_finite() && range.lo <= value && value <= range.hi {
            return Ok(());
        }
        let error =
            err!(Format, "`{name}` is {}, outside its support of {}", number(value), ends(range));
        Err(error.naming([name]))
    }

    /// Refuses cutpoints that fall. `value` gives the parameter at each position.
    pub(crate) fn check_order(&self, value: impl Fn(usize) -> f64) -> Result<()> {
        let mut pairs = self.design.ordered.iter().flat_map(|chain| chain.windows(2));
        let Some(pair) = pairs.find(|pair| value(pair[0]) > value(pair[1])) else { return Ok(()) };
        let names = self.names.pick(pair.iter().copied());
        Err(err!(Format, "the cutpoint `{}` is above `{}`", names[0], names[1]).naming(names))
    }

    fn check_levels(&self) -> Result<()> {
        let axes = self.inputs().levels.keys().cloned();
        let groups = self.spec().labelled_columns().map(str::to_owned).chain(axes).collect();
        none_spare("levels", &self.labels, &groups)?;
        if let Some(column) = groups.iter().find(|&column| !self.labels.contains_key(column)) {
            return Err(err!(Format, "the levels of `{column}` are not recorded").naming([column]));
        }
        for (column, labels) in &self.labels {
            let fault = match labels.repeated() {
                Some(label) => format!("list `{label}` twice"),
                None if self.spec().levels_of(column).is_some_and(|own| own != labels.all) => {
                    "are not those that the formula declares".to_owned()
                }
                None => continue,
            };
            return Err(err!(Format, "the levels of `{column}` {fault}").naming([column]));
        }
        Ok(())
    }

    fn check_group_predictors(&self) -> Result<()> {
        for (groups, predictors) in &self.design.group_predictors {
            let count = self.labels.get(groups).map(|labels| labels.len());
            if predictors.values().any(|values| Some(values.len()) != count) {
                let error = err!(Format, "the predictors of `{groups}` do not match its levels");
                return Err(error.naming([groups]));
            }
        }
        Ok(())
    }

    fn check_lengths(&self) -> Result<()> {
        let spec = self.spec();
        let vectors = spec.params().filter(|line| line.shape() == Some(&Shape::Vector));
        let vectors = vectors
            .filter(|line| line.declared.ty.is_none())
            .map(|line| line.name.clone())
            .collect();
        none_spare("length", &self.design.lengths, &vectors)?;
        for line in spec.outcomes() {
            if let Some(cutpoints) = line.dist().and_then(|dist| spec.cutpoint_vector(dist))
                && let Some(categories) = spec.levels_of(&line.name)
            {
                self.check_length(cutpoints, categories.len() - 1)?;
            }
        }
        Ok(())
    }

    fn check_length(&self, vector: &Line, needed: usize) -> Result<()> {
        let name = &vector.name;
        let length = self.span(vector).len();
        if length == needed {
            return Ok(());
        }
        Err(err!(Format, "`{name}` has {length} entries, but needs {needed}").naming([name]))
    }

    fn check_splines(&self) -> Result<()> {
        let mut splines = BTreeSet::new();
        for token in self.spec().lines.iter().flat_map(Line::tokens) {
            let (basis, vector) = match token {
                Token::Product(basis, vector) => (basis, Some(self.spec().line(*vector)?)),
                Token::Element(element) if let Element::Basis { basis, .. } = &**element => {
                    (basis, None)
                }
                _ => continue,
            };
            let Basis::Spline { knots: asked, degree, .. } = &**basis else { continue };
            let text = basis.text();
            let as_asked = |knots: &[f64]| match asked {
                Knots::Count(count) => knots.len() == *count,
                Knots::At(at) => knots == at,
            };
            let rising = |knots: &[f64]| {
                knots.iter().all(|knot| knot.is_finite()) && knots.is_sorted_by(|a, b| a < b)
            };
            let fault = match self.design.knots.get(&text) {
                None => "are not recorded",
                Some(knots) if !rising(knots) => "are not finite and in rising order",
                Some(knots) if !as_asked(knots) => "are not those that the formula asks for",
                Some(knots) => {
                    let width = spline::width(knots, *degree);
                    vector.into_iter().try_for_each(|vector| self.check_length(vector, width))?;
                    splines.insert(text);
                    continue;
                }
            };
            return Err(err!(Format, "the knots of `{text}` {fault}"));
        }
        none_spare("knots", &self.design.knots, &splines)
    }

    fn check_statistics(&self) -> Result<()> {
        let impossible = |(text, value): &(&String, &f64)| {
            !value.is_finite() || (text.starts_with("sd(") && **value < 0.0)
        };
        match self.design.statistics.iter().find(impossible) {
            Some((text, &value)) => Err(err!(Format, "`{text}` cannot be {}", number(value))),
            None => Ok(()),
        }
    }

    /// Sets the support, as it was saved. Data and the rule for scales can only narrow the one that
    /// the formula's distributions give. Finding that one lowers every line, which meets any
    /// statistic or entry that is not recorded.
    fn check_support(&mut self, support: Vec<Interval>) -> Result<()> {
        if support.len() != self.len() {
            let found = support.len();
            let needed = self.len();
            return Err(err!(Format, "there are {found} supports for {needed} parameters"));
        }
        let graph = Graph::new();
        let mut lowering = Lowering::unbound(&graph, self, Generate::default());
        let lines = lowering.distributions()?;
        let widest = support::find(&mut lowering, &lines)?;
        if support::cutpoints(self, &lines)? != self.design.ordered {
            return Err(err!(Format, "the ordered parameters are not the formula's cutpoints"));
        }
        for ((&own, widest), name) in support.iter().zip(widest).zip(&self.names.all) {
            if !(widest.lo <= own.lo && own.lo < own.hi && own.hi <= widest.hi) {
                let own = ends(own);
                let widest = ends(widest);
                let error =
                    err!(Format, "the support of `{name}` is {own}, not a part of {widest}");
                return Err(error.naming([name]));
            }
        }
        self.estimated_bounds = support::estimated_bounds(self, &lines);
        self.design.support = support;
        Ok(())
    }
}

/// Refuses an entry of `recorded` that the model has no use for.
fn none_spare<T>(
    what: &str,
    recorded: &BTreeMap<String, T>,
    used: &BTreeSet<String>,
) -> Result<()> {
    match recorded.keys().find(|key| !used.contains(*key)) {
        Some(key) => Err(err!(Format, "the formula has no use for the {what} of `{key}`")),
        None => Ok(()),
    }
}
