//! A model with everything that the fitted data decide, so that it can predict without them.

mod names;
mod source;
pub(super) mod spline;

pub(crate) use names::Names;
pub(crate) use source::Source;

use std::collections::BTreeMap;
use std::ops;
use std::sync::{Arc, OnceLock};

use crate::data::Data;
use crate::engine::analyze::support;
use crate::engine::analyze::support::MovingEnds;
use crate::engine::lower::Lowering;
use crate::error::{Result, err};
use crate::expr::{Basis, Token};
use crate::graph::{Graph, Interval};
use crate::limits;
use crate::model::{Key, Line, Model, Shape, Spec};

/// What the fitted data decide.
#[derive(Clone, Debug, Default)]
pub(crate) struct Design {
    /// The labels of each column that parameters are grouped by.
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    /// The length of each numbered vector.
    pub(crate) lengths: BTreeMap<String, usize>,
    /// The knots of each spline, by its printed form.
    pub(crate) knots: BTreeMap<String, Vec<f64>>,
    /// Each `mean(..)` and `sd(..)`, by its printed form.
    pub(crate) statistics: BTreeMap<String, f64>,
    /// The support of each parameter.
    pub(crate) support: Vec<Interval>,
    /// The parameters that must rise in turn, as cutpoints do.
    pub(crate) ordered: Vec<Vec<usize>>,
}

#[derive(Debug)]
pub(crate) struct Schema {
    pub(crate) model: Model,
    pub(crate) design: Design,
    /// One name for each parameter, with each entry of a vector counted.
    pub(crate) names: Arc<Names>,
    pub(in crate::engine) labels: BTreeMap<String, Names>,
    /// For each line, its place among the parameters.
    spans: Vec<ops::Range<usize>>,
    moving: OnceLock<Vec<MovingEnds>>,
}

impl Schema {
    /// Needs no outcome columns, unless the model's shape depends on them.
    pub(crate) fn fit(model: &Model, data: &Data) -> Result<Self> {
        if data.rows() == 0 {
            return Err(err!(Shape, "the data have no rows"));
        }
        limits::check_rows(data.rows())?;
        let spec = &*model.0;
        let mut design = Design::default();
        for line in &spec.lines {
            design.learn(spec, line, data)?;
        }
        design.learn_subscripts(spec);
        let mut schema = Self::new(model.clone(), design)?;
        schema.design.support = vec![Interval::ALL; schema.len()];
        let graph = Graph::new();
        let mut lowering = Lowering::learning(&graph, &schema, data);
        let (support, ordered) = support::find(&mut lowering)?;
        let statistics = lowering.into_statistics();
        schema.design = Design { support, ordered, statistics, ..schema.design };
        Ok(schema)
    }

    /// Lays the parameters out.
    pub(crate) fn new(model: Model, design: Design) -> Result<Self> {
        let (mut names, mut spans, mut ungrouped) = (Vec::new(), Vec::new(), 0usize);
        for line in &model.0.lines {
            let (name, first) = (&line.name, names.len());
            let lacking =
                || err!(Format, "the entries of `{name}` are not recorded").naming([name]);
            match line.shape() {
                Some(Shape::Group(column)) => {
                    let labels = design
                        .levels
                        .get(column)
                        .filter(|labels| !labels.is_empty())
                        .ok_or_else(lacking)?;
                    limits::check(
                        "parameters",
                        &[first + labels.len()],
                        limits::PARAMETERS,
                        "use fewer groups",
                    )?;
                    names.extend(labels.iter().map(|label| [name, "[", label, "]"].concat()));
                }
                Some(shape) => {
                    let len = if *shape == Shape::Scalar {
                        1
                    } else {
                        *design.lengths.get(name).filter(|&&len| len > 0).ok_or_else(lacking)?
                    };
                    ungrouped = ungrouped.saturating_add(len);
                    limits::check(
                        "parameters outside groups",
                        &[ungrouped],
                        limits::UNGROUPED_PARAMETERS,
                        "index by a group column instead",
                    )?;
                    names.extend((1..=len).map(|k| {
                        if *shape == Shape::Scalar { name.clone() } else { format!("{name}[{k}]") }
                    }));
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
            return Err(err!(
                Model,
                "`{name}` is declared twice, alone and as an entry of a vector"
            )
            .naming([name]));
        }
        let labels = design
            .levels
            .iter()
            .map(|(column, labels)| (column.clone(), Names::new(labels.clone())))
            .collect();
        Ok(Self { model, design, names: Arc::new(names), labels, spans, moving: OnceLock::new() })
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
            && self
                .moving
                .get_or_init(|| MovingEnds::all(self))
                .iter()
                .all(|ends| ends.surround(point))
    }
}

impl Design {
    /// Records the levels, knots and lengths that `line` calls for.
    fn learn(&mut self, spec: &Spec, line: &Line, data: &Data) -> Result<()> {
        if let Some(Shape::Group(column)) = line.shape()
            && !self.levels.contains_key(column)
        {
            let labels = match spec.levels_of(column) {
                Some(declared) => declared.to_vec(),
                None => data.factor(column)?.labels.clone(),
            };
            self.levels.insert(column.clone(), labels);
        }
        if let Some(cutpoints) = line.dist().and_then(|dist| spec.cutpoint_vector(dist)) {
            let name = &line.name;
            let categories = match spec.levels_of(name) {
                Some(declared) => declared.len(),
                None => {
                    let why = |message: &str| {
                        format!(
                            "{message} (the number of cutpoints comes from `{name}`, unless its levels are declared)"
                        )
                    };
                    data.numeric(name).map_err(|error| error.reworded(why))?.max.ceil() as usize
                }
            };
            if categories < 2 {
                return Err(err!(
                    InvalidValue,
                    "`{name}` needs at least 2 categories, numbered from 1"
                )
                .naming([name]));
            }
            self.set_length(cutpoints, categories - 1)?;
        }
        for token in line.tokens() {
            if let Token::Product(basis, vector) = token {
                let width = match &**basis {
                    Basis::Columns(name) => data.matrix_width(name)?,
                    Basis::Spline { column, knots, degree } => {
                        let knots = spline::place(knots, column, data)?;
                        let width = spline::width(&knots, *degree);
                        self.knots.insert(basis.text(), knots);
                        width
                    }
                };
                self.set_length(spec.line(*vector)?, width)?;
            }
        }
        Ok(())
    }

    /// A vector that nothing else sizes is as long as its greatest subscript.
    fn learn_subscripts(&mut self, spec: &Spec) {
        let mut greatest = BTreeMap::new();
        for token in spec.lines.iter().flat_map(Line::tokens) {
            if let Token::Entry(vector, label) = token
                && spec.lines[vector.line].shape() == Some(&Shape::Vector)
            {
                let length = greatest.entry(&spec.lines[vector.line].name).or_insert(1);
                *length = label.parse().unwrap_or(1).max(*length);
            }
        }
        for (name, length) in greatest {
            self.lengths.entry(name.clone()).or_insert(length);
        }
    }

    fn set_length(&mut self, vector: &Line, length: usize) -> Result<()> {
        let name = &vector.name;
        match self.lengths.insert(name.clone(), length) {
            Some(other) if other != length => Err(err!(
                Shape,
                "`{name}` needs {other} entries in one place and {length} in another"
            )
            .naming([name])),
            _ => Ok(()),
        }
    }
}
