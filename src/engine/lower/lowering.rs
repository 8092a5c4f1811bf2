//! Gives a model's names their meaning on the graph.

use std::collections::BTreeMap;
use std::ops;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::array_cache::Arrays;
use super::carried::OverTime;
use super::stage::{Conditional, Generate, GroupChoice, Need, Stage};
use super::store::Store;
use super::table::{Table, source_of};
use crate::data::Data;
use crate::dist::Remark;
use crate::engine::schema::{Schema, Source, Unseen, spline};
use crate::error::{Result, err, list};
use crate::expr::{Basis, Element, Expr, Handle, Leaves, Names, SeriesCall, Statistic, Token};
use crate::graph::{Graph, Interval, Sym, Values, View};
use crate::model::{Line, Origin, Role, Shape};

pub(crate) struct Lowering<'g, 'a> {
    pub(crate) graph: &'g Graph,
    pub(crate) schema: &'a Schema,
    pub(super) table: Table<'a>,
    pub(crate) store: Store<'g>,
    /// Where the columns come from, in order, each with the index of its first.
    pub(crate) sources: Vec<(Source, usize)>,
    pub(super) generate: Generate,
    /// The random quantities, each after those that it depends on.
    pub(crate) stages: Vec<Stage<'g, 'a>>,
    /// The statistics so far, while the schema is being fitted.
    learned: Option<BTreeMap<String, f64>>,
    /// The lines being lowered, innermost last.
    open: Vec<&'a Line>,
    pub(super) done: FxHashMap<Use<'g>, Sym<'g>>,
    pub(super) arrays: Arrays<'g>,
    pub(super) over_time: OverTime<'g, 'a>,
}

/// A use of a line that has one meaning.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Use<'g> {
    line: usize,
    index: Option<Sym<'g>>,
    /// A definition may mean one thing to an outcome that it names, and another elsewhere.
    outcome: Option<usize>,
}

impl<'g, 'a> Lowering<'g, 'a> {
    /// With columns bound to `data` as they are met.
    pub(crate) fn bound(graph: &'g Graph, schema: &'a Schema, data: &'a Data) -> Self {
        let mut lowering = Self::unbound(graph, schema, Generate::default()).on(data);
        lowering.over_time.is_whole = true;
        lowering
    }

    /// Binds columns to `data` from here on.
    pub(crate) fn on(self, data: &'a Data) -> Self {
        Self { table: Table::of(data), ..self }
    }

    /// With columns left for any table to supply.
    pub(crate) fn unbound(graph: &'g Graph, schema: &'a Schema, generate: Generate) -> Self {
        graph.set_params(schema.len());
        Self {
            graph,
            schema,
            table: Table::default(),
            store: Store::new(graph),
            sources: Vec::new(),
            generate,
            stages: Vec::new(),
            learned: None,
            open: Vec::new(),
            done: FxHashMap::default(),
            over_time: OverTime::of(schema.spec()),
            arrays: Arrays::default(),
        }
    }

    /// Works out statistics from `data`, which may lack the outcomes.
    pub(in crate::engine) fn learning(
        graph: &'g Graph,
        schema: &'a Schema,
        data: &'a Data,
    ) -> Self {
        let mut lowering = Self::bound(graph, schema, data);
        lowering.table.may_lack_outcomes = true;
        lowering.over_time.is_whole = schema.spec().is_observed_in(data);
        lowering.learned = Some(BTreeMap::new());
        lowering
    }

    pub(in crate::engine) fn into_statistics(self) -> BTreeMap<String, f64> {
        self.learned.unwrap_or_default()
    }

    pub(in crate::engine) fn has_data(&self) -> bool {
        self.table.data.is_some()
    }

    /// The value in each row of a node that depends on data alone, if its columns are at hand.
    pub(in crate::engine) fn known_values(&mut self, node: Sym<'g>) -> Option<Values> {
        let known = self.has_data() && self.store.unbound_in(node).is_none();
        // A vector's prior may be over its own entries, and not the table's rows.
        let first = Store::read_by(node).first().map(|&(_, at)| self.store.columns[at].len());
        known.then(|| self.store.values(node, first.unwrap_or(self.table.rows())))
    }

    /// The arguments of the distribution on `line`, with a vector of cutpoints spread out.
    pub(crate) fn args(&mut self, line: &'a Line) -> Result<Vec<Sym<'g>>> {
        // A prediction needs only the mean of an outcome that is one draw.
        if !self.has_data()
            && let Some(mean) = self.joint_outcome(line, Conditional::Mean)?
        {
            return Ok(vec![mean, mean.constant(1.0)]);
        }
        match line.dist().and_then(|dist| self.schema.spec().cutpoint_vector(dist)) {
            Some(cutpoints) => {
                let mut args = vec![self.expr(line, &line.exprs()[0])?];
                args.extend(self.schema.span(cutpoints).map(|at| self.param(at)));
                Ok(args)
            }
            None => line.exprs().iter().map(|arg| self.expr(line, arg)).collect(),
        }
    }

    /// The value of a scalar parameter, a definition or an outcome.
    pub(crate) fn value(&mut self, line: &'a Line) -> Result<Sym<'g>> {
        self.once(line, None, |this| match &line.role {
            Role::Define(expr)
                if let (Some((Remark::Upper, outcome)), Some(Token::Column(name))) =
                    (line.remark(), expr.as_leaf()) =>
            {
                this.column(Source::UpperEnds { column: name.clone(), outcome: outcome.into() })
            }
            Role::Define(expr) => this.expr(line, expr),
            Role::Param(..) => Ok(this.param(this.schema.span(line).start)),
            Role::Outcome(_) if this.is_drawn(line) => this
                .joint_outcome(line, Conditional::Draw)?
                .map_or_else(|| this.stage(line, None), Ok),
            Role::Outcome(_) => this.filled(&line.name),
        })
    }

    /// What the distribution on `line` is of: a column, or a parameter.
    pub(in crate::engine) fn variate(&mut self, line: &'a Line) -> Result<Sym<'g>> {
        let span = self.schema.span(line);
        match line.shape() {
            None => match &line.declared.variate {
                Some(value) => self.expr(line, value),
                None => self.observed(&line.name),
            },
            Some(Shape::Scalar) => Ok(self.param(span.start)),
            Some(Shape::Group(column)) if self.summed(column).is_some() => {
                self.own_position(line).map(|at| self.lookup(span, at))
            }
            Some(Shape::Group(column)) => self
                .level(column[..].into(), column, Unseen::Refused)
                .map(|code| self.lookup(span, code)),
            Some(Shape::Vector) => self.own_position(line).map(|at| self.lookup(span, at)),
        }
    }

    pub(super) fn expr(&mut self, line: &'a Line, expr: &Expr) -> Result<Sym<'g>> {
        self.open.push(line);
        let node = expr.lower(self.graph, self);
        self.open.pop();
        node
    }

    pub(super) fn once(
        &mut self,
        line: &Line,
        index: Option<Sym<'g>>,
        lower: impl FnOnce(&mut Self) -> Result<Sym<'g>>,
    ) -> Result<Sym<'g>> {
        let outcome = self.open.iter().rev().find(|line| line.is_outcome());
        let outcome =
            outcome.filter(|_| line.dist().is_none() && !self.generate.outcomes.is_empty());
        let key =
            Use { line: line.handle.line, index, outcome: outcome.map(|line| line.handle.line) };
        if let Some(&node) = self.done.get(&key) {
            return Ok(node);
        }
        let node = lower(self)?;
        self.done.insert(key, node);
        Ok(node)
    }

    /// Changes each value that has been lowered so far.
    pub(super) fn revise(&mut self, new: impl Fn(Sym<'g>) -> Sym<'g>) {
        self.done
            .values_mut()
            .chain(self.over_time.calls.values_mut())
            .for_each(|node| *node = new(*node));
    }

    /// Has some lines lowered anew at their next use.
    pub(super) fn forget(&mut self, is_stale: impl Fn(&Line) -> bool) {
        self.done.retain(|key, _| !is_stale(&self.schema.spec().lines[key.line]));
    }

    pub(super) fn param(&self, at: usize) -> Sym<'g> {
        self.graph.param(at, self.schema.design.support[at])
    }

    pub(super) fn lookup(&self, span: ops::Range<usize>, index: Sym<'g>) -> Sym<'g> {
        self.graph.lookup(span.start, span.len(), index, self.schema.hull(span))
    }

    pub(super) fn columns(&mut self, source: Source) -> Result<Vec<Sym<'g>>> {
        self.table.columns(source, self.schema, &mut self.store, &mut self.sources)
    }

    pub(super) fn column(&mut self, source: Source) -> Result<Sym<'g>> {
        Ok(self.columns(source)?[0])
    }

    pub(super) fn level(
        &mut self,
        column: Arc<str>,
        groups: &str,
        unseen: Unseen,
    ) -> Result<Sym<'g>> {
        self.column(Source::Level { column, groups: groups.into(), unseen })
    }

    /// The outcome `name`, if it is to be simulated here. In its own distribution it is data.
    pub(super) fn simulated(&self, name: &str) -> Option<&'a Line> {
        if self.generate.outcomes.is_empty() && !self.over_time.has_chains {
            return None;
        }
        let outcome = self.schema.spec().outcome(name)?;
        let is_open = self.open.iter().any(|line| line.handle == outcome.handle);
        (!is_open && self.is_drawn(outcome)).then_some(outcome)
    }

    /// A prediction always draws a hidden state.
    fn is_drawn(&self, outcome: &Line) -> bool {
        self.generate.outcomes.contains(&outcome.handle.line)
            || !self.over_time.is_whole && outcome.chain_states().is_some()
    }

    /// The column `name`, or its simulated values. Every use of a column as numbers comes here.
    pub(super) fn numbers(&mut self, name: &str) -> Result<Sym<'g>> {
        match self.simulated(name) {
            Some(outcome) => self.value(outcome),
            None => self.filled(name),
        }
    }

    /// 1 in the rows where `column` has this `label`, and else 0.
    fn has_label(&mut self, column: &Arc<str>, label: &str) -> Result<Sym<'g>> {
        let known = &self.schema.labels[&**column];
        let Some(position) = known.position(label) else {
            let error = err!(
                UnseenLabel,
                "`{column}` is compared with `{label}`, which is not among its labels, {}; correct \
                 it, or declare it with `levels`",
                list(&known.all)
            );
            return Err(error.naming([&**column]));
        };
        if self.simulated(column).or(self.summed(column)).is_some() {
            let code = self.schema.spec().code_of(column, label).unwrap_or(f64::NAN);
            return Ok(self.numbers(column)?.equals(self.graph.constant(code)));
        }
        let level = self.level(column.clone(), column, Unseen::Refused)?;
        Ok(level.equals(level.constant(position as f64)))
    }

    /// The simulated values of `outcome`, which must meet `need`.
    pub(super) fn simulate(&mut self, outcome: &'a Line, need: Need) -> Result<Sym<'g>> {
        let value = self.value(outcome)?;
        if let View::Input(stage) = value.view() {
            self.stages[stage].needs.push(need);
        }
        Ok(value)
    }

    pub(super) fn stage(&mut self, line: &'a Line, code: Option<usize>) -> Result<Sym<'g>> {
        let can_draw = line.dist().is_some_and(|dist| dist.family.can_draw());
        let args = if can_draw { self.args(line)? } else { Vec::new() };
        self.check_conditions(line, &args)?;
        let args = self.predicted(line, args);
        let group = match &line.declared.origin {
            Origin::Keyed(key) if self.generate.groups == GroupChoice::New => {
                let codes = self.level(key[..].into(), key, Unseen::Allowed)?;
                Some(Store::read_by(codes)[0].1)
            }
            _ => None,
        };
        self.stages.push(Stage { line, args, code, group, needs: Vec::new(), process: None });
        Ok(self.graph.input(self.stages.len() - 1, Interval::ALL))
    }

    /// The columns of a matrix or a spline, which has `width` of them.
    pub(super) fn basis(&mut self, basis: &Basis, width: usize) -> Result<Vec<Sym<'g>>> {
        match basis {
            Basis::Columns(matrix) if !self.generate.outcomes.is_empty() => {
                let names: Vec<String> = (1..=width).map(|k| format!("{matrix}.{k}")).collect();
                if names.iter().any(|name| self.simulated(name).is_some()) {
                    return names.iter().map(|name| self.numbers(name)).collect();
                }
            }
            Basis::Columns(_) => {}
            Basis::Spline { column, degree, .. } => {
                if let Some(outcome) = self.simulated(column) {
                    let knots = &self.schema.design.knots[&basis.text()];
                    let need = Need::Knots([knots[0], knots[knots.len() - 1]]);
                    return Ok(spline::basis_of(knots, *degree, self.simulate(outcome, need)?));
                }
            }
        }
        self.columns(Source::of_basis(basis, width, self.generate.extrapolates))
    }

    pub(super) fn line(&self, handle: Handle) -> &'a Line {
        &self.schema.spec().lines[handle.line]
    }
}

impl Names for Lowering<'_, '_> {
    fn name(&self, handle: Handle) -> &str {
        &self.line(handle).name
    }

    fn this(&self) -> String {
        self.open.last().map(|line| self.schema.spec().scope(line).this()).unwrap_or_default()
    }
}

impl<'g> Leaves<'g> for Lowering<'g, '_> {
    fn leaf(&mut self, token: &Token) -> Result<Sym<'g>> {
        match token {
            Token::Name(handle) => self.value(self.line(*handle)),
            Token::Index(handle, column) => self.indexed(self.line(*handle), column),
            Token::Entry(handle, label) => {
                let vector = self.line(*handle);
                let at = self.schema.names.find(&vector.entry_name(label))?;
                Ok(self.param(at))
            }
            Token::Product(basis, handle) => {
                let vector = self.line(*handle);
                let span = self.schema.span(vector);
                let mut sum = self.graph.constant(0.0);
                for (column, at) in self.basis(basis, span.len())?.into_iter().zip(span) {
                    sum = sum + self.param(at) * column;
                }
                Ok(sum)
            }
            Token::Column(name) => self.numbers(name),
            Token::Named(name) => self.named(name),
            Token::Is(column, label) => self.has_label(column, label),
            _ => self.variate(self.open[self.open.len() - 1]),
        }
    }

    fn series(&mut self, call: &SeriesCall<'_>) -> Result<Sym<'g>> {
        let line = self.open.last().copied().or(self.over_time.fed);
        self.series_call(line.expect("an expression is on a line"), call)
    }

    fn element(&mut self, element: &Element, operands: &[Sym<'g>]) -> Result<Sym<'g>> {
        self.entry(element, operands)
    }

    fn recorded(&self, text: &str) -> Option<f64> {
        self.schema.design.statistics.get(text).copied()
    }

    fn statistic(&mut self, statistic: Statistic, of: Sym<'g>, text: String) -> Result<f64> {
        let (Some(_), Some(data)) = (&self.learned, self.table.data) else {
            let recorded = self.recorded(&text);
            return recorded.ok_or_else(|| err!(Format, "the value of `{text}` is not recorded"));
        };
        let (of, is_known) = self.outside_gaps(of)?;
        if of.has_param() {
            return Err(err!(
                Model,
                "`{text}` depends on a parameter, but `mean` and `sd` are of data alone"
            ));
        }
        if let Some(source) = self.store.unbound_in(of).and_then(|at| source_of(&self.sources, at))
        {
            data.column(source.column())?;
        }
        let value = statistic.of(&self.counted_values(of, is_known), &text)?;
        self.learned.get_or_insert_default().insert(text, value);
        Ok(value)
    }
}
