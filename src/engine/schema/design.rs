//! What the fitted data decide about a model.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::fingerprint::{Fingerprint, RowHashes};
use super::spline;
use crate::data::{Data, one_for_each_group};
use crate::error::{Result, err};
use crate::expr::{Basis, Element, Token};
use crate::graph::Interval;
use crate::model::{Line, Shape, Spec};
use crate::warning::{Warning, warning};

/// For each column that has one value in every group, those values as labels. A group with no
/// rows has none.
pub(crate) type GroupPredictors = BTreeMap<String, Vec<Option<String>>>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Design {
    /// The labels of each column that parameters are grouped by, or that is compared with one.
    pub(crate) levels: BTreeMap<String, Vec<String>>,
    /// The length of each numbered vector.
    pub(crate) lengths: BTreeMap<String, usize>,
    /// The knots of each spline, by its printed form.
    pub(crate) knots: BTreeMap<String, Vec<f64>>,
    /// For each grouping, the columns that the priors of its effects read.
    pub(crate) group_predictors: BTreeMap<String, GroupPredictors>,
    /// Each `mean(..)` and `sd(..)`, by its printed form.
    pub(crate) statistics: BTreeMap<String, f64>,
    /// The support of each parameter.
    pub(crate) support: Vec<Interval>,
    /// The parameters that must rise in turn, as cutpoints do.
    pub(crate) ordered: Vec<Vec<usize>>,
    /// The fitted rows, if further ones follow on from them.
    pub(crate) history: Option<Data>,
    /// What stands for the columns of the history that were not saved.
    pub(crate) unsaved: Option<RowHashes>,
    /// Version 1 of the saved format has none.
    pub(crate) fitted: Option<Fingerprint>,
}

impl Design {
    /// What can be read off the data with no arithmetic: all but statistics, supports and order.
    /// Some `levels` are known already.
    pub(in crate::engine) fn read(
        spec: &Spec,
        levels: BTreeMap<String, Vec<String>>,
        data: &Data,
    ) -> Result<Self> {
        let mut design = Self { levels, ..Self::default() };
        for column in spec.labelled_columns() {
            design.read_levels(spec, column, data)?;
        }
        for line in &spec.lines {
            // Only now is a vector of probabilities spread out, so that they can be counted.
            spec.check_categories(line)?;
            design.read_groups(spec, line, data);
            design.read_cutpoints(spec, line, data)?;
            design.read_bases(spec, line, data)?;
        }
        design.size_by_subscripts(spec);
        Ok(design)
    }

    /// A filter that leaves nothing looks just like a service that starts cold.
    pub(crate) fn warning(&self) -> Option<Warning> {
        let has_no_rows = self.fitted.as_ref().is_some_and(|fitted| fitted.rows == 0);
        has_no_rows.then(|| warning!(NoRows, "The data have no rows, so this is the prior."))
    }

    fn read_levels(&mut self, spec: &Spec, groups: &str, data: &Data) -> Result<()> {
        if !self.levels.contains_key(groups) {
            let labels = match spec.levels_of(groups) {
                Some(declared) => declared.to_vec(),
                None if data.rows() == 0 => {
                    let error = err!(
                        Shape,
                        "the data have no rows to show the groups of `{groups}`; declare them with \
                         `levels`"
                    );
                    return Err(error.naming([groups]));
                }
                None => data.factor(groups)?.labels.clone(),
            };
            self.levels.insert(groups.to_owned(), labels);
        }
        Ok(())
    }

    fn read_groups(&mut self, spec: &Spec, line: &Line, data: &Data) {
        let Some(groups) = line.group() else { return };
        for token in spec.tokens_behind(line) {
            let in_matrix = token.matrix().map(|name| {
                (1..=data.matrix_width(name).unwrap_or(0)).map(move |k| format!("{name}.{k}"))
            });
            let columns = in_matrix.into_iter().flatten().chain(token.column().map(str::to_owned));
            for column in columns.filter(|column| column != groups) {
                if let Some(values) = value_by_group(data, &column, groups, &self.levels[groups]) {
                    let predictors = self.group_predictors.entry(groups.to_owned()).or_default();
                    predictors.insert(column, values);
                }
            }
        }
    }

    fn read_cutpoints(&mut self, spec: &Spec, line: &Line, data: &Data) -> Result<()> {
        let Some(cutpoints) = line.dist().and_then(|dist| spec.cutpoint_vector(dist)) else {
            return Ok(());
        };
        let name = &line.name;
        let categories = match spec.levels_of(name) {
            Some(declared) => declared.len(),
            None if data.find(name).is_none() => {
                let error = err!(
                    UnknownName,
                    "no column is named `{name}`, and the number of cutpoints comes from it \
                     unless its levels are declared"
                );
                return Err(error.naming([name]));
            }
            None => spec.numbers(name, data)?.max.ceil() as usize,
        };
        if categories < 2 {
            let error = err!(InvalidValue, "`{name}` needs at least 2 categories, numbered from 1");
            return Err(error.naming([name]));
        }
        self.set_length(cutpoints, categories - 1)
    }

    fn read_bases(&mut self, spec: &Spec, line: &Line, data: &Data) -> Result<()> {
        for token in line.tokens() {
            let (basis, vector) = match token {
                Token::Product(basis, vector) => (basis, Some(vector)),
                Token::Element(element) if let Element::Basis { basis, .. } = &**element => {
                    (basis, None)
                }
                _ => continue,
            };
            let width = match &**basis {
                Basis::Columns(name) => data.matrix_width(name)?,
                Basis::Spline { column, knots, degree } => {
                    let knots = spline::place(knots, column, data)?;
                    let width = spline::width(&knots, *degree);
                    self.knots.insert(basis.text(), knots);
                    width
                }
            };
            if let Some(vector) = vector {
                self.set_length(spec.line(*vector)?, width)?;
            }
        }
        Ok(())
    }

    /// A vector that nothing else sizes is as long as its greatest subscript.
    fn size_by_subscripts(&mut self, spec: &Spec) {
        let mut greatest = BTreeMap::new();
        for token in spec.lines.iter().flat_map(Line::tokens) {
            if let Token::Entry(vector, label) = token
                && spec.lines[vector.line].shape() == Some(&Shape::Vector)
                && spec.lines[vector.line].declared.ty.is_none()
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
            Some(other) if other != length => {
                let error = err!(
                    Shape,
                    "`{name}` needs {other} entries in one place and {length} in another"
                );
                Err(error.naming([name]))
            }
            _ => Ok(()),
        }
    }
}

/// The value of `column` in each of the `levels` of `groups`, if no group has two.
fn value_by_group(
    data: &Data,
    column: &str,
    groups: &str,
    levels: &[String],
) -> Option<Vec<Option<String>>> {
    let values = data.factor(column).ok()?;
    let groups = data.factor(groups).ok()?;
    let codes = one_for_each_group(&values.codes, &groups.codes, groups.labels.len()).ok()?;
    let by_label: FxHashMap<&String, Option<u32>> = groups.labels.iter().zip(codes).collect();
    let value = |level| Some(values.labels[(*by_label.get(level)?)? as usize].clone());
    Some(levels.iter().map(value).collect())
}
