//! A model with everything that the fitted data decide, so that it can predict without them.

mod derived;
mod design;
mod fingerprint;
mod imputed;
mod names;
mod report;
mod source;
pub(super) mod spline;

pub(crate) use derived::Derived;
pub(crate) use design::Design;
pub(crate) use fingerprint::{Fingerprint, RowHashes};
pub use imputed::Imputed;
pub(crate) use names::Names;
pub(in crate::engine) use report::Worked;
pub(crate) use report::{Layout, Place, Report};
pub(crate) use source::{Source, Unseen};

use std::collections::BTreeMap;
use std::ops;
use std::sync::{Arc, LazyLock};

use crate::error::{Result, err};
use crate::graph::{DrawTape, Interval, Points};
use crate::limits;
use crate::model::{Expansion, Inputs, Key, Line, Model, Origin, Shape, Spec};

#[derive(Debug)]
pub(crate) struct Schema {
    pub(crate) model: Model,
    /// The model with its arrays written out, if it has any.
    pub(crate) expansion: Option<Expansion>,
    /// What such a model reports.
    pub(crate) report: Option<Report>,
    pub(crate) design: Design,
    /// One name for each parameter, with each entry of a vector counted.
    pub(crate) names: Arc<Names>,
    pub(in crate::engine) labels: BTreeMap<String, Names>,
    /// For each line, its place among the parameters.
    spans: Vec<ops::Range<usize>>,
    pub(in crate::engine) estimated_bounds: Vec<EstimatedBounds>,
}

/// The ends of a prior that depend on other parameters, as in `low ~ dunif(0, high)`.
#[derive(Debug)]
pub(in crate::engine) struct EstimatedBounds {
    pub(in crate::engine) span: ops::Range<usize>,
    pub(in crate::engine) ends: DrawTape,
}

impl EstimatedBounds {
    fn surround(&self, point: &[f64]) -> bool {
        let points = Points::one(point);
        let hoisted = self.ends.hoist(points);
        let mut ends = [0.0; 2];
        self.ends.run(&mut self.ends.scratch(), points, &hoisted, (&[], 0), &[], &mut ends);
        point[self.span.clone()].iter().all(|&x| ends[0] < x && x < ends[1])
    }
}

impl Schema {
    /// Lays the parameters out, with no bounds on them yet.
    pub(in crate::engine) fn unbounded(
        model: Model,
        expansion: Option<Expansion>,
        mut design: Design,
    ) -> Result<Self> {
        let spec = expansion.as_ref().map_or(&*model.0, |expansion| &expansion.spec);
        let layout: Vec<&Line> = match &expansion {
            Some(expansion) => expansion.layout.iter().map(|&at| &spec.lines[at]).collect(),
            None => spec.params().collect(),
        };
        let lens = lengths(&layout, &design)?;
        let mut names = Vec::with_capacity(lens.iter().sum());
        let mut spans = vec![0..0; spec.lines.len()];
        for (line, len) in layout.into_iter().zip(lens) {
            spans[line.handle.line] = names.len()..names.len() + len;
            match line.shape() {
                Some(Shape::Group(column)) => {
                    names.extend(design.levels[column].iter().map(|label| line.entry_name(label)));
                }
                Some(Shape::Vector) => {
                    names.extend((1..=len).map(|k| line.entry_name(&k.to_string())));
                }
                Some(Shape::Scalar) => names.push(line.name.clone()),
                None => {}
            }
        }
        let names = Names::new(names);
        // Only a name that itself holds a bracket can collide with an entry.
        if spec.params().any(|line| line.name.contains('['))
            && let Some(name) = names.repeated()
        {
            let error =
                err!(Model, "`{name}` is declared twice, alone and as an entry of a vector");
            return Err(error.naming([name]));
        }
        let labels = design
            .levels
            .iter()
            .chain(expansion.iter().flat_map(|expansion| &expansion.inputs.levels))
            .map(|(column, labels)| (column.clone(), Names::new(labels.clone())))
            .collect();
        design.support = vec![Interval::ALL; names.len()];
        let names = Arc::new(names);
        Ok(Self {
            model,
            expansion,
            report: None,
            design,
            names,
            labels,
            spans,
            estimated_bounds: Vec::new(),
        })
    }

    /// The plain lines that the engine works on.
    pub(crate) fn spec(&self) -> &Spec {
        self.expansion.as_ref().map_or(&self.model.0, |expansion| &expansion.spec)
    }

    /// What was kept of the data for the model's arrays.
    pub(crate) fn inputs(&self) -> &Inputs {
        static NONE: LazyLock<Inputs> = LazyLock::new(Inputs::default);
        self.expansion.as_ref().map_or(&NONE, |expansion| &expansion.inputs)
    }

    pub(crate) fn imputed(&self) -> Vec<Imputed> {
        Imputed::all(self.spec(), self.inputs())
    }

    /// This for draws from the prior, whose predictions must not condition on an outcome.
    pub(crate) fn of_prior(mut self) -> Self {
        self.expansion.iter_mut().for_each(|expansion| expansion.inputs.is_prior = true);
        self
    }

    /// Whether `vector` has a parameter for each fitted row.
    pub(crate) fn is_by_row(&self, vector: &Line) -> bool {
        vector.declared_len() == Some(self.inputs().rows)
            && vector.shape() == Some(&Shape::Vector)
            && !matches!(vector.declared.origin, Origin::Imputed(_))
    }

    /// Whether `line` is, or is an entry of, a [further prior](Spec::is_further_prior).
    pub(crate) fn is_further_prior(&self, line: &Line) -> bool {
        let stem = line.name.split('[').next().unwrap_or_default();
        let written = &self.model.0;
        line.declared.variate.is_some()
            && written.outcomes().any(|own| own.name == stem && written.is_further_prior(own))
    }

    /// The number of parameters.
    pub(crate) fn len(&self) -> usize {
        self.names.len()
    }

    pub(crate) fn span(&self, line: &Line) -> ops::Range<usize> {
        self.spans[line.handle.line].clone()
    }

    /// The smallest interval that holds the support of each of `params`.
    pub(crate) fn hull(&self, params: ops::Range<usize>) -> Interval {
        self.design.support[params].iter().copied().reduce(Interval::hull).unwrap_or(Interval::ALL)
    }

    /// Whether any of `params` is a cutpoint, and so is kept in order.
    pub(crate) fn has_cutpoint(&self, params: &ops::Range<usize>) -> bool {
        self.design.ordered.iter().flatten().any(|at| params.contains(at))
    }

    /// The position of the parameter that `key` names.
    pub(crate) fn position(&self, key: impl Key) -> Result<usize> {
        self.names.find(&key.owned_key().name(Some(&self.model))?)
    }

    /// Whether `point` is inside the support, with its cutpoints in order.
    #[inline]
    pub(crate) fn allows(&self, point: &[f64]) -> bool {
        let Design { support, ordered, .. } = &self.design;
        support.iter().zip(point).all(|(range, &x)| range.surrounds(x))
            && ordered.iter().all(|chain| chain.is_sorted_by(|&a, &b| point[a] < point[b]))
            && self.estimated_bounds.iter().all(|bounds| bounds.surround(point))
    }
}

/// The number of parameters of each line, if together they are within the limits.
fn lengths(layout: &[&Line], design: &Design) -> Result<Vec<usize>> {
    let mut lens = Vec::with_capacity(layout.len());
    let mut ungrouped = 0_usize;
    for line in layout {
        let name = &line.name;
        let len = match line.shape() {
            Some(Shape::Group(column)) => {
                design.levels.get(column).map(Vec::len).filter(|&len| len > 0)
            }
            Some(Shape::Vector) => {
                let recorded = design.lengths.get(name).copied().filter(|&len| len > 0);
                ungrouped = ungrouped.saturating_add(recorded.unwrap_or(0));
                line.declared_len().or(recorded)
            }
            Some(Shape::Scalar) => {
                ungrouped = ungrouped.saturating_add(1);
                Some(1)
            }
            None => Some(0),
        };
        let lacking = || err!(Format, "the entries of `{name}` are not recorded").naming([name]);
        lens.push(len.ok_or_else(lacking)?);
    }
    let advice = "index by a group column instead";
    limits::check("parameters outside groups", &[ungrouped], limits::UNGROUPED_PARAMETERS, advice)?;
    let total = lens.iter().copied().fold(0, usize::saturating_add);
    limits::check("parameters", &[total], limits::PARAMETERS, "use fewer groups or entries")?;
    Ok(lens)
}
