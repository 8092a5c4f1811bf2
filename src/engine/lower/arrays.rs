//! Puts the entries of arrays on the graph.

use std::sync::Arc;

use super::carried::OverTime;
use super::lowering::Lowering;
use super::store::Store;
use super::table::{Table, source_of};
use crate::data::{Data, one_for_each_group};
use crate::engine::schema::{Derived, Source, Unseen};
use crate::error::{Result, err};
use crate::expr::{Dense, Element, Expr, Grid, Index, Token};
use crate::graph::{Array, Interval, Sym, View};
use crate::model::{Line, Origin, Role};

/// The most choices that each row weighs in turn. More are put in an array and looked up.
const FEW_CHOICES: usize = 12;

impl<'g, 'a> Lowering<'g, 'a> {
    /// The triangle of a process's `covariance` among any points, which are the table's rows.
    pub(crate) fn among_rows(&mut self, covariance: &Arc<Dense>) -> Result<Array<'g>> {
        self.arrays.is_of_points = true;
        self.dense(covariance)
    }

    /// An expression that belongs to no line.
    pub(crate) fn node(&mut self, expr: &Expr) -> Result<Sym<'g>> {
        expr.lower(self.graph, self)
    }

    pub(super) fn entry(&mut self, element: &Element, operands: &[Sym<'g>]) -> Result<Sym<'g>> {
        match element {
            Element::Position(index) => self.position(index),
            Element::Param(handle, index) => self.param_at(self.line(*handle), index),
            Element::Choice(index, _) => self.position(index).map(|at| choose(at, operands)),
            Element::Datum(name, indexes) => self.datum(name, indexes),
            Element::Dense(dense, indexes) => self.dense_entry(dense, indexes),
            Element::Process(process, index) => self.process(process, index),
            Element::Basis { basis, column, width } => Ok(self.basis(basis, *width)?[*column]),
            Element::Chance(handle, state) => self.chance(self.line(*handle), *state),
        }
    }

    /// Whether the table is known to hold the fitted rows.
    pub(super) fn is_on_fitted(&mut self) -> bool {
        let inputs = self.schema.inputs();
        let data = self.table.data;
        *self.table.is_fitted.get_or_insert_with(|| data.is_some_and(|data| inputs.is_fitted(data)))
    }

    /// The position of each entry of a vector of parameters, in its prior.
    pub(super) fn own_position(&mut self, vector: &Line) -> Result<Sym<'g>> {
        match &vector.declared.origin {
            Origin::Imputed(column) => Ok(self.gaps(column)?.place),
            _ if self.schema.is_by_row(vector) => self.position(&Index::Row),
            _ => self.position(&Index::own(self.schema.span(vector).len())),
        }
    }

    fn position(&mut self, index: &Index) -> Result<Sym<'g>> {
        match index {
            Index::At(position) => Ok(self.graph.constant(*position as f64)),
            Index::Grid(Grid::Triangle(_), axis) if self.arrays.is_of_points => {
                let grid = Grid::Triangle(self.table.rows());
                self.on_grid(Derived::Position(Index::Grid(grid, *axis)))
            }
            Index::Number { column, .. } if self.is_unknown(column) => {
                Ok(self.numbers(column)? - 1.0)
            }
            Index::Level { column, groups } => self.code(column, groups),
            _ if index.reads_table() => {
                self.column(Source::Derived(Derived::Position(index.clone())))
            }
            _ => self.on_grid(Derived::Position(index.clone())),
        }
    }

    /// The position of each row's label in `column` among the levels of `groups`.
    pub(super) fn code(&mut self, column: &Arc<str>, groups: &str) -> Result<Sym<'g>> {
        if !self.is_unknown(column) {
            return self.level(column.clone(), groups, Unseen::Refused);
        }
        let value = self.numbers(column)?;
        if let Some(states) = self.schema.spec().outcome(column).and_then(Line::states) {
            return Ok(value - states[0]);
        }
        let labels = self.schema.labels[groups].all.iter().zip(0..);
        let numbers =
            labels.filter_map(|(label, at)| Some((label.parse::<f64>().ok()?, f64::from(at))));
        let choose =
            |others, (label, at): (f64, f64)| (value - label).select(others, value.constant(at));
        Ok(numbers.fold(value.constant(f64::NAN), choose))
    }

    /// Whether the values of `column` are simulated or summed over, and not read.
    fn is_unknown(&self, column: &str) -> bool {
        self.simulated(column).is_some() || self.summed(column).is_some()
    }

    /// A column of a grid, which is the same whatever the table.
    fn on_grid(&mut self, derived: Derived) -> Result<Sym<'g>> {
        if let Some(&column) = self.arrays.columns.get(&derived) {
            return Ok(column);
        }
        let mut values =
            Source::Derived(derived.clone()).fetch(self.schema, &Data::with_rows(0))?;
        let column = self.store.add(values.remove(0));
        self.arrays.columns.insert(derived, column);
        self.arrays.of_grids.insert(column);
        Ok(column)
    }

    fn datum(&mut self, name: &Arc<str>, indexes: &[Index]) -> Result<Sym<'g>> {
        let derived = Derived::Datum(name.clone(), indexes.to_vec());
        if indexes.iter().filter_map(Index::column).any(|column| self.is_unknown(column)) {
            let array = &self.schema.inputs().arrays[&**name];
            let indexes: Vec<_> = indexes.iter().cloned().zip(array.shape.clone()).collect();
            let entries: Vec<_> = array.values.iter().map(|&x| self.graph.constant(x)).collect();
            return Ok(weigh(self.offset(&indexes)?, &entries));
        }
        if indexes.iter().any(Index::reads_table) {
            return self.column(Source::Derived(derived));
        }
        self.on_grid(derived)
    }

    pub(super) fn param_at(&mut self, vector: &'a Line, index: &Index) -> Result<Sym<'g>> {
        if *index == Index::Row && self.schema.is_by_row(vector) && self.is_continued(vector) {
            return self.continued_by_row(vector);
        }
        if *index == Index::Row && self.schema.is_by_row(vector) && !self.is_on_fitted() {
            return self.latent(vector);
        }
        let span = self.schema.span(vector);
        let at = self.position(index)?;
        if at.has_param() {
            return Ok(weigh(at, &span.map(|at| self.param(at)).collect::<Vec<_>>()));
        }
        Ok(self.lookup(span, at))
    }

    /// A parameter of each row, on a table that may have other rows. The table may give it, and a
    /// simulation draws it for new rows.
    fn latent(&mut self, vector: &'a Line) -> Result<Sym<'g>> {
        let open = !self.generate.outcomes.is_empty()
            || self.generate.effects.contains(&vector.handle.line);
        let source = Source::Derived(Derived::Latent { name: vector.name[..].into(), open });
        let &[code, is_given, given] = &self.columns(source)?[..] else {
            unreachable!("it has three")
        };
        self.once(vector, Some(code), |this| {
            let zero = code.constant(0.0);
            let is_new = code.less(zero);
            let mut value = this.lookup(this.schema.span(vector), is_new.select(zero, code));
            if open && let View::Column(codes) = code.view() {
                value = is_new.select(this.stage(vector, Some(codes))?, value);
            }
            Ok(is_given.select(given, value))
        })
    }

    /// The place of an entry among all those of its array.
    fn offset(&mut self, indexes: &[(Index, usize)]) -> Result<Sym<'g>> {
        let mut offset = self.graph.constant(0.0);
        for (index, len) in indexes {
            offset = offset * *len as f64 + self.position(index)?;
        }
        Ok(offset)
    }

    pub(super) fn dense_entry(
        &mut self,
        dense: &Arc<Dense>,
        indexes: &[(Index, usize)],
    ) -> Result<Sym<'g>> {
        let array = self.dense(dense)?;
        let at = self.offset(indexes)?;
        if at.has_param() {
            return Ok(weigh(at, &array.entries()));
        }
        // Data stay data, so that whatever is made of them is worked out once.
        if !indexes.iter().any(|(index, _)| index.reads_table())
            && let Some(&(_, column)) = Store::read_by(at).first()
            && let Some(values) = array.data()
        {
            let places = at.evaluate(&self.store.slices(), self.store.columns[column].len());
            let column =
                self.store.add_values(places.iter().map(|&at| values[at as usize]).collect());
            self.arrays.of_grids.insert(column);
            return Ok(column);
        }
        Ok(array.lookup(at))
    }

    pub(crate) fn dense(&mut self, dense: &Arc<Dense>) -> Result<Array<'g>> {
        if let Some(&(_, array)) = self.arrays.dense.get(&Arc::as_ptr(dense)) {
            return Ok(array);
        }
        let array = match &**dense {
            Dense::Map(entry, grid) => {
                let entry = self.node(entry)?;
                let is_stretched = self.arrays.is_of_points && matches!(grid, Grid::Triangle(_));
                let grid = if is_stretched { Grid::Triangle(self.table.rows()) } else { *grid };
                self.mapped(entry, grid.len())
            }
            Dense::Rows { value, .. } if self.arrays.is_of_points => {
                let value = self.node(value)?;
                self.mapped(value, self.table.rows())
            }
            Dense::Rows { value, groups } => {
                self.on_fitted(value, |this| this.by_row(value, groups.as_ref()))?
            }
            Dense::Apply(algebra, operands) => {
                let operands: Vec<_> =
                    operands.iter().map(|own| self.dense(own)).collect::<Result<_>>()?;
                self.graph.operate(*algebra, &operands)
            }
        };
        self.arrays.dense.insert(Arc::as_ptr(dense), (dense.clone(), array));
        Ok(array)
    }

    fn mapped(&mut self, node: Sym<'g>, len: usize) -> Array<'g> {
        // Prior simulation has no outcome, and never works out what depends on one.
        if self.store.unbound_in(node).is_some() {
            return self.graph.runtime_constants(len);
        }
        if let Some(params) = node.as_params().filter(|params| params.len() == len)
            && let Some(index) = node.args().next()
            && self.store.codes(index, len).iter().copied().eq(0..len as u32)
        {
            return self.graph.param_array(params, node.range());
        }
        self.graph.map(&[node], len, &self.store.columns)[0]
    }

    /// `value` in each row of the table, or in each of its `groups`.
    fn by_row(&mut self, value: &Expr, groups: Option<&Arc<str>>) -> Result<Array<'g>> {
        let node = self.node(value)?;
        // The chance of a state has every value summed out, and leaves out what lacks a lag.
        let is_chance = matches!(value.as_leaf(), Some(Token::Element(own)) if matches!(**own, Element::Chance(..)));
        if !is_chance {
            self.check_not_summed(node)?;
            self.check_reportable(node)?;
        }
        let Some(groups) = groups else { return Ok(self.mapped(node, self.table.rows())) };
        let rows = self.row_of_each(groups, &[node])?;
        let node = self.store.take(node, &rows);
        Ok(self.mapped(node, rows.len()))
    }

    /// One row of each of the levels of `groups`, throughout which the `nodes` must be the same.
    pub(super) fn row_of_each(&mut self, groups: &Arc<str>, nodes: &[Sym<'g>]) -> Result<Vec<u32>> {
        let code = self.code(groups, groups)?;
        let codes = self.store.codes(code, self.table.rows());
        let labels = &self.schema.labels[&**groups].all;
        let mut rows = vec![None; labels.len()];
        for (row, &code) in codes.iter().enumerate() {
            rows[code as usize].get_or_insert(row as u32);
        }
        let rows: Vec<u32> = rows.into_iter().collect::<Option<_>>().ok_or_else(|| {
            err!(Shape, "a group of `{groups}` has no rows, so its columns have no value")
                .naming([groups])
        })?;
        for (_, at) in nodes.iter().flat_map(|&node| Store::read_by(node)) {
            if let Err(row) = one_for_each_group(&self.store.columns[at], &codes, labels.len()) {
                let column = source_of(&self.sources, at).map_or("", Source::column);
                let group = &labels[codes[row] as usize];
                let error = err!(
                    Model,
                    "the column `{column}` is used for each group of `{groups}`, but does not have \
                     one value in the group `{group}`"
                );
                return Err(error.naming([column, groups]).at_index(row));
            }
        }
        Ok(rows)
    }

    /// Runs `lower` on the fitted rows, as they were kept for `value`, with nothing simulated.
    fn on_fitted<T>(
        &mut self,
        value: &Expr,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let spec = self.schema.spec();
        if self.is_on_fitted()
            && (self.over_time.is_whole || !spec.is_over_time())
            && self.generate.outcomes.is_empty()
            && self.generate.effects.is_empty()
        {
            return lower(self);
        }
        let mut kept = Table::of(&self.schema.inputs().table);
        kept.may_lack_outcomes = true;
        kept.is_fitted = Some(true);
        let table = std::mem::replace(&mut self.table, kept);
        let generate = std::mem::take(&mut self.generate);
        let sources = std::mem::take(&mut self.sources);
        let done = std::mem::take(&mut self.done);
        let over_time = std::mem::replace(&mut self.over_time, OverTime::of(spec));
        self.over_time.is_whole = spec.is_over_time() && self.has_outcomes_behind(value);
        let result = lower(self);
        self.over_time = over_time;
        self.table = table;
        self.generate = generate;
        self.sources = sources;
        self.done = done;
        result
    }

    /// Whether the kept table has each outcome that `value` reads, as it may not for a prior.
    fn has_outcomes_behind(&self, value: &Expr) -> bool {
        let spec = self.schema.spec();
        let line = Line::new("", Role::Define(value.clone()));
        let columns = spec.tokens_behind(&line).into_iter().filter_map(Token::column);
        let mut outcomes = columns.filter_map(|name| spec.outcome(name));
        outcomes.all(|own| own.states().is_some() || self.schema.inputs().table.has(&own.name))
    }
}

/// The one of `choices` at each row's position.
fn choose<'g>(at: Sym<'g>, choices: &[Sym<'g>]) -> Sym<'g> {
    let graph = at.graph();
    if let Some(at) = at.as_const() {
        return choices[at as usize];
    }
    if at.has_param() {
        return weigh(at, choices);
    }
    // Vectors that lie end to end, and share an index, are one longer vector.
    if let Some(first) = choices[0].as_params()
        && let index = choices[0].args().next()
        && choices.iter().enumerate().all(|(k, choice)| {
            let start = first.start + k * first.len();
            choice.as_params() == Some(start..start + first.len()) && choice.args().next() == index
        })
    {
        let range = choices.iter().map(|choice| choice.range()).reduce(Interval::hull);
        let place = at * first.len() as f64 + index.unwrap_or(at.constant(0.0));
        return graph.lookup(
            first.start,
            choices.len() * first.len(),
            place,
            range.unwrap_or(Interval::ALL),
        );
    }
    let is_stack = choices.len() > FEW_CHOICES
        && choices.iter().any(|choice| choice.has_param())
        && !choices.iter().any(|choice| choice.varies());
    if is_stack { graph.stack(choices).lookup(at) } else { weigh(at, choices) }
}

/// The same by a test of each position, which any `at` allows.
fn weigh<'g>(at: Sym<'g>, choices: &[Sym<'g>]) -> Sym<'g> {
    let term = |(k, &choice): (usize, &Sym<'g>)| {
        let is_chosen = at.equals(at.constant(k as f64));
        // A choice that differs by row need be finite only where it is chosen.
        if choice.has_param() && !choice.varies() {
            is_chosen * choice
        } else {
            is_chosen.mul_no_nan(choice)
        }
    };
    at.graph().sum(choices.iter().enumerate().map(term))
}
