//! A model with everything that the fitted data decide, so that it can predict without them.

mod design;
mod fingerprint;
mod names;
mod source;
pub(super) mod spline;

pub(crate) use design::Design;
pub(crate) use fingerprint::Fingerprint;
pub(crate) use names::Names;
pub(crate) use source::{Source, Unseen};

use std::collections::BTreeMap;
use std::ops;
use std::sync::Arc;

use crate::error::{Result, err};
use crate::graph::{DrawTape, Interval, Points};
use crate::limits;
use crate::model::{Key, Line, Model, Shape, Spec};

#[derive(Debug)]
pub(crate) struct Schema {
    pub(crate) model: Model,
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
    pub(in crate::engine) fn unbounded(model: Model, mut design: Design) -> Result<Self> {
        let mut names = Vec::new();
        let mut spans = Vec::new();
        let mut ungrouped = 0_usize;
        for line in &model.0.lines {
            let name = &line.name;
            let first = names.len();
            let lacking =
                || err!(Format, "the entries of `{name}` are not recorded").naming([name]);
            match line.shape() {
                Some(Shape::Group(column)) => {
                    let labels = design.levels.get(column).filter(|labels| !labels.is_empty());
                    let labels = labels.ok_or_else(lacking)?;
                    let count = first + labels.len();
                    limits::check("parameters", &[count], limits::PARAMETERS, "use fewer groups")?;
                    names.extend(labels.iter().map(|label| [name, "[", label, "]"].concat()));
                }
                Some(Shape::Vector) => {
                    let len = design.lengths.get(name).filter(|&&len| len > 0);
                    let len = *len.ok_or_else(lacking)?;
                    ungrouped = ungrouped.saturating_add(len);
                    check_ungrouped(ungrouped)?;
                    names.extend((1..=len).map(|k| format!("{name}[{k}]")));
                }
                Some(Shape::Scalar) => {
                    ungrouped += 1;
                    check_ungrouped(ungrouped)?;
                    names.push(name.clone());
                }
                None => {}
            }
            spans.push(first..names.len());
        }
        let names = Names::new(names);
        // Only a name that itself holds a bracket can collide with an entry.
        if model.0.params().any(|line| line.name.contains('['))
            && let Some(name) = names.repeated()
        {
            let error =
                err!(Model, "`{name}` is declared twice, alone and as an entry of a vector");
            return Err(error.naming([name]));
        }
        let labels = design
            .levels
            .iter()
            .map(|(column, labels)| (column.clone(), Names::new(labels.clone())))
            .collect();
        design.support = vec![Interval::ALL; names.len()];
        let names = Arc::new(names);
        Ok(Self { model, design, names, labels, spans, estimated_bounds: Vec::new() })
    }

    pub(crate) fn spec(&self) -> &Spec {
        &self.model.0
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
    pub(crate) fn allows(&self, point: &[f64]) -> bool {
        let Design { support, ordered, .. } = &self.design;
        support.iter().zip(point).all(|(range, &x)| range.surrounds(x))
            && ordered.iter().all(|chain| chain.is_sorted_by(|&a, &b| point[a] < point[b]))
            && self.estimated_bounds.iter().all(|bounds| bounds.surround(point))
    }
}

fn check_ungrouped(count: usize) -> Result<()> {
    let advice = "index by a group column instead";
    limits::check("parameters outside groups", &[count], limits::UNGROUPED_PARAMETERS, advice)
}
