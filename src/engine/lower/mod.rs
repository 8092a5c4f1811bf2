//! Gives a model's names their meaning on the graph.

mod prior;
mod statement;
mod store;

pub(crate) use prior::{Prior, draw_within};
pub(super) use statement::Statement;
pub(super) use store::{Store, sum};

use std::collections::BTreeMap;
use std::ops;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::data::Data;
use crate::dist::ArgRole;
use crate::engine::schema::{Schema, Source};
use crate::error::{Result, err};
use crate::expr::{Expr, Handle, Leaves, Names, Statistic, Token};
use crate::graph::{Graph, Interval, Sym, View};
use crate::model::{Line, Role, Shape};

/// What a prediction draws at random, where a fit reads the data.
#[derive(Clone, Debug, Default)]
pub(crate) struct Generate {
    /// The lines of the outcomes to simulate.
    pub(crate) outcomes: Vec<usize>,
    /// Whether a group that was not fitted is drawn from its prior.
    pub(crate) new_groups: bool,
}

/// A random quantity, which is the graph's input with the same position as the stage.
pub(crate) struct Stage<'g, 'a> {
    pub(crate) line: &'a Line,
    pub(crate) args: Vec<Sym<'g>>,
    /// For a new group, the column that is negative in the rows that need it.
    pub(crate) code: Option<usize>,
}

pub(crate) struct Lowering<'g, 'a> {
    pub(crate) graph: &'g Graph,
    pub(crate) schema: &'a Schema,
    pub(in crate::engine) data: Option<&'a Data>,
    pub(crate) store: Store<'g>,
    /// Where the columns come from, in order, each with the index of its first.
    pub(crate) sources: Vec<(Source, usize)>,
    pub(crate) stages: Vec<Stage<'g, 'a>>,
    /// The lines whose parameters stand for `(value - shift) / stretch`.
    pub(in crate::engine) noncentred: Vec<usize>,
    generate: Generate,
    /// The statistics so far, while the schema is being fitted.
    learned: Option<BTreeMap<String, f64>>,
    /// The lines being lowered, innermost last.
    open: Vec<&'a Line>,
    columns: FxHashMap<Source, usize>,
    /// Definitions, outcomes and look-ups, by line and by the outcome that reads its own column.
    done: FxHashMap<(usize, Option<Sym<'g>>, Option<usize>), Sym<'g>>,
}

impl<'g, 'a> Lowering<'g, 'a> {
    /// With columns bound to `data` as they are met.
    pub(crate) fn bound(graph: &'g Graph, schema: &'a Schema, data: &'a Data) -> Self {
        Self { data: Some(data), ..Self::unbound(graph, schema, Generate::default()) }
    }

    /// With columns left for any table to supply.
    pub(crate) fn unbound(graph: &'g Graph, schema: &'a Schema, generate: Generate) -> Self {
        Self {
            graph,
            schema,
            data: None,
            store: Store::new(graph),
            sources: Vec::new(),
            stages: Vec::new(),
            noncentred: Vec::new(),
            generate,
            learned: None,
            open: Vec::new(),
            columns: FxHashMap::default(),
            done: FxHashMap::default(),
        }
    }

    /// Works out statistics from `data`, which may lack the outcomes.
    pub(in crate::engine) fn learning(
        graph: &'g Graph,
        schema: &'a Schema,
        data: &'a Data,
    ) -> Self {
        Self { learned: Some(BTreeMap::new()), ..Self::bound(graph, schema, data) }
    }

    pub(in crate::engine) fn into_statistics(self) -> BTreeMap<String, f64> {
        self.learned.unwrap_or_default()
    }

    /// The arguments of the distribution on `line`, with a vector of cutpoints spread out.
    pub(crate) fn args(&mut self, line: &'a Line) -> Result<Vec<Sym<'g>>> {
        match line.dist().and_then(|dist| self.schema.spec().cutpoint_vector(dist)) {
            Some(cutpoints) => {
                let phi = self.expr(line, &line.exprs()[0])?;
                Ok([phi]
                    .into_iter()
                    .chain(self.schema.span(cutpoints).map(|at| self.param(at)))
                    .collect())
            }
            None => line.exprs().iter().map(|arg| self.expr(line, arg)).collect(),
        }
    }

    /// The value of a scalar parameter, a definition or an outcome.
    pub(crate) fn value(&mut self, line: &'a Line) -> Result<Sym<'g>> {
        self.once(line, None, |this| match &line.role {
            Role::Define(expr) => this.expr(line, expr),
            Role::Param(..) => this.natural(line, this.param(this.schema.span(line).start)),
            Role::Outcome(_) if this.generate.outcomes.contains(&line.handle.line) => {
                this.stage(line, None)
            }
            Role::Outcome(_) => this.column(Source::Numbers(line.name[..].into())),
        })
    }

    /// What the distribution on `line` is of: a column, or a parameter as the sampler sees it.
    pub(in crate::engine) fn variate(&mut self, line: &'a Line) -> Result<Sym<'g>> {
        let span = self.schema.span(line);
        match line.shape() {
            None => self.column(Source::Numbers(line.name[..].into())),
            Some(Shape::Scalar) => Ok(self.param(span.start)),
            Some(Shape::Group(column)) => {
                self.level(column[..].into(), column).map(|code| self.lookup(span, code))
            }
            Some(Shape::Vector) => self.once(line, None, |this| {
                let positions = this.store.add_values((0..span.len()).map(|k| k as f64).collect());
                Ok(this.lookup(span, positions))
            }),
        }
    }

    /// The value on the user's scale of `raw`, which is one of the parameters of `line`.
    pub(in crate::engine) fn natural(&mut self, line: &'a Line, raw: Sym<'g>) -> Result<Sym<'g>> {
        let Some(dist) = line.dist().filter(|_| self.noncentred.contains(&line.handle.line)) else {
            return Ok(raw);
        };
        let args = self.args(line)?;
        let arg =
            |effect, absent| dist.family.arg_with(effect, &args).unwrap_or(raw.constant(absent));
        Ok(arg(ArgRole::Location, 0.0) + arg(ArgRole::Scale, 1.0) * raw)
    }

    fn expr(&mut self, line: &'a Line, expr: &Expr) -> Result<Sym<'g>> {
        self.open.push(line);
        let node = expr.lower(self.graph, self);
        self.open.pop();
        node
    }

    fn once(
        &mut self,
        line: &Line,
        index: Option<Sym<'g>>,
        lower: impl FnOnce(&mut Self) -> Result<Sym<'g>>,
    ) -> Result<Sym<'g>> {
        // A definition may mean one thing to an outcome that it names, and another elsewhere.
        let reader =
            self.reader().filter(|_| line.dist().is_none() && !self.generate.outcomes.is_empty());
        let key = (line.handle.line, index, reader.map(|outcome| outcome.handle.line));
        if let Some(&node) = self.done.get(&key) {
            return Ok(node);
        }
        let node = lower(self)?;
        self.done.insert(key, node);
        Ok(node)
    }

    /// The outcome whose distribution is being lowered.
    fn reader(&self) -> Option<&'a Line> {
        self.open.iter().rev().copied().find(|line| line.is_outcome())
    }

    fn param(&self, at: usize) -> Sym<'g> {
        self.graph.param(at, self.schema.design.support[at])
    }

    fn lookup(&self, span: ops::Range<usize>, index: Sym<'g>) -> Sym<'g> {
        self.graph.lookup(span.start, span.len(), index, self.schema.hull(span))
    }

    /// The graph's columns for `source`.
    fn columns(&mut self, source: Source) -> Result<impl Iterator<Item = Sym<'g>> + use<'g>> {
        let (graph, width, next) = (self.graph, source.width(), self.store.columns.len());
        let first = *self.columns.entry(source.clone()).or_insert(next);
        if first == next {
            let name = source.column();
            let awaited = |data: &&Data| {
                self.learned.is_some()
                    && data.find(name).is_none()
                    && self.schema.spec().outcome_called(name).is_some()
            };
            match self.data.filter(|data| !awaited(data)) {
                Some(data) => source
                    .fetch(self.schema, data)?
                    .into_iter()
                    .for_each(|numbers| _ = self.store.add(numbers)),
                None => (0..width).for_each(|_| _ = self.store.add_unbound()),
            }
            self.sources.push((source, first));
        }
        Ok((first..first + width).map(move |index| graph.column(index, Interval::ALL)))
    }

    fn column(&mut self, source: Source) -> Result<Sym<'g>> {
        Ok(self.graph.sum(self.columns(source)?))
    }

    fn level(&mut self, column: Arc<str>, groups: &str) -> Result<Sym<'g>> {
        self.column(Source::Level { column, groups: groups.into(), open: self.generate.new_groups })
    }

    /// The entry of `vector` that each row's label in `column` names.
    fn indexed(&mut self, vector: &'a Line, column: &Arc<str>) -> Result<Sym<'g>> {
        let Some(Shape::Group(groups)) = vector.shape() else {
            unreachable!("the model's check allows only groups an index")
        };
        let (code, span) = (self.level(column.clone(), groups)?, self.schema.span(vector));
        self.once(vector, Some(code), |this| match code.view() {
            View::Column(index) if this.generate.new_groups => {
                let (zero, drawn) = (code.constant(0.0), this.stage(vector, Some(index))?);
                if **column != **groups && this.stages[this.stages.len() - 1].args.iter().any(|arg| arg.varies()) {
                    let name = &vector.name;
                    return Err(err!(Model, "the prior of `{name}` differs by group, so new groups can be drawn only through `{groups}`").naming([name]));
                }
                let unseen = code.less(zero);
                Ok(unseen.select(drawn, this.lookup(span, unseen.select(zero, code))))
            }
            _ => this.natural(vector, this.lookup(span, code)),
        })
    }

    fn stage(&mut self, line: &'a Line, code: Option<usize>) -> Result<Sym<'g>> {
        let args = match line.dist().is_some_and(|dist| dist.family.draw.is_some()) {
            true => self.args(line)?,
            false => Vec::new(),
        };
        self.stages.push(Stage { line, args, code });
        Ok(self.graph.input(self.stages.len() - 1, Interval::ALL))
    }

    fn line(&self, handle: Handle) -> &'a Line {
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
                self.natural(
                    vector,
                    self.param(self.schema.names.find(&format!("{}[{label}]", vector.name))?),
                )
            }
            Token::Product(basis, handle) => {
                let (vector, mut sum) = (self.line(*handle), self.graph.constant(0.0));
                let span = self.schema.span(vector);
                for (column, at) in self.columns(Source::of_basis(basis, span.len()))?.zip(span) {
                    sum = sum + self.natural(vector, self.param(at))? * column;
                }
                Ok(sum)
            }
            Token::Column(name) => {
                let outcome = self
                    .schema
                    .spec()
                    .outcome_called(name)
                    .filter(|_| !self.generate.outcomes.is_empty());
                match outcome
                    .filter(|outcome| !self.open.iter().any(|line| line.handle == outcome.handle))
                {
                    Some(outcome) => self.value(outcome),
                    None => self.column(Source::Numbers(name.clone())),
                }
            }
            _ => self.variate(self.open[self.open.len() - 1]),
        }
    }

    fn recorded(&self, text: &str) -> Option<f64> {
        self.schema.design.statistics.get(text).copied()
    }

    fn statistic(&mut self, statistic: Statistic, of: Sym<'g>, text: String) -> Result<f64> {
        let (Some(learned), Some(data)) = (&mut self.learned, self.data) else {
            return self
                .recorded(&text)
                .ok_or_else(|| err!(Format, "the value of `{text}` is not recorded"));
        };
        if of.has_param() {
            return Err(err!(
                Model,
                "`{text}` depends on a parameter, but `mean` and `sd` are of data alone"
            ));
        }
        let absent = |index: usize| {
            self.store.columns[index].is_empty()
                && Store::read_by(of).iter().any(|read| read.1 == index)
        };
        if let Some((source, _)) = self.sources.iter().find(|(_, index)| absent(*index)) {
            data.column(source.column())?;
        }
        let value = statistic.of(&self.store.values(of, data.rows()), &text)?;
        learned.insert(text, value);
        Ok(value)
    }
}
