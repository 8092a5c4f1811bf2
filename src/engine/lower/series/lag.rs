//! Lags on the whole table.

use std::sync::Arc;

use crate::arrange::Arrange;
use crate::data::{Numbers, one_for_each_group};
use crate::engine::lower::lowering::Lowering;
use crate::engine::lower::store::Store;
use crate::engine::lower::table::source_of;
use crate::engine::schema::{Source, Unseen};
use crate::error::{Result, err};
use crate::expr::{Expr, Index, SeriesCall, Token};
use crate::graph::{Array, Interval, State, Steps, Sym, Values};
use crate::model::Line;

/// Where the inputs that stand for states start, past those of any stage.
const FIRST_PLACEHOLDER: usize = 1 << 29;

/// What a lag runs along.
enum Axis<'g, 'a> {
    Rows,
    /// The entries of a parameter. If it has groups, these are their column and each row's code.
    Entries(&'a Line, Option<(Sym<'g>, Arc<Vec<u32>>)>),
}

impl<'g, 'a> Lowering<'g, 'a> {
    /// The value of a call of `lag` or `ode` on `line`.
    pub(in crate::engine::lower) fn series_call(
        &mut self,
        line: &'a Line,
        call: &SeriesCall<'_>,
    ) -> Result<Sym<'g>> {
        let key = self.key(line, call);
        if !self.over_time.calls.contains_key(&key) {
            if !call.is_lag {
                self.system(call)?;
            } else if !self.over_time.is_whole {
                let value = self.carried_lag(line, call)?;
                self.over_time.calls.insert(key.clone(), value);
            } else if self.over_time.cycles.is_recursive(self.schema.spec(), line, call) {
                self.recursion(line)?;
            } else {
                let value = self.shifted(line, call)?;
                self.over_time.calls.insert(key.clone(), value);
            }
        }
        Ok(self.over_time.calls[&key])
    }

    pub(super) fn key(&self, line: &Line, call: &SeriesCall<'_>) -> (Option<usize>, String) {
        let along = self.over_time.cycles.along[line.handle.line].filter(|_| call.is_lag);
        (along, call.text(&self.schema.spec().scope(line)))
    }

    /// The value of a line that is referred to from inside its own cycle.
    pub(in crate::engine::lower) fn named(&mut self, name: &str) -> Result<Sym<'g>> {
        let line = self.schema.spec().find(name).ok_or_else(|| {
            err!(Model, "`{name}` is in a cycle, so it needs one number for each row")
                .naming([name])
        })?;
        match line.group() {
            Some(column) => self.indexed(line, &column.into()),
            None if self.schema.is_by_row(line) => self.param_at(line, &Index::Row),
            None if line.shape().is_some() => self.variate(line),
            None => self.value(line),
        }
    }

    pub(super) fn part(&mut self, line: &'a Line, tokens: &[Token]) -> Result<Sym<'g>> {
        self.expr(line, &Expr { tokens: tokens.to_vec() })
    }

    pub(super) fn placeholder(&mut self) -> Sym<'g> {
        self.over_time.placeholders += 1;
        self.graph.input(FIRST_PLACEHOLDER + self.over_time.placeholders, Interval::ALL)
    }

    /// Puts each value in the place of its placeholder, wherever that has been used.
    pub(super) fn settle(&mut self, values: &[(Sym<'g>, Sym<'g>)]) {
        self.revise(|node| replaced(node, values));
    }

    /// The columns that are 0 in the rows where any of `nodes` lacks a lag.
    pub(super) fn presences(&self, nodes: &[Sym<'g>]) -> Vec<Sym<'g>> {
        if self.over_time.present.is_empty() {
            return Vec::new();
        }
        let under = self.graph.walk(nodes, Sym::varies);
        let mut columns: Vec<Sym<'g>> =
            under.iter().filter_map(|node| self.over_time.present.get(node)).copied().collect();
        columns.arrange_by_key(|column| column.id());
        columns.dedup();
        columns
    }

    /// 1 in the rows where `nodes` have all their lags, else 0.
    fn counted(&self, nodes: &[Sym<'g>]) -> Sym<'g> {
        self.presences(nodes).into_iter().fold(self.graph.constant(1.0), |all, own| all * own)
    }

    /// 1 in the rows where the `args` of a `~` line have all their lags, else 0.
    pub(in crate::engine::lower) fn counted_rows(
        &mut self,
        line: &Line,
        args: &[Sym<'g>],
    ) -> Result<Sym<'g>> {
        let counted = self.counted(args);
        let rows = self.table.rows();
        let is_checked =
            self.over_time.is_whole && line.is_outcome() && counted.varies() && rows > 0;
        if is_checked && self.store.total(counted, rows) == 0.0 {
            let name = &line.name;
            let error = err!(
                Shape,
                "no row of `{name}` has all its lags, so there is nothing to fit; use shorter lags or longer series"
            );
            return Err(error.naming([name]));
        }
        Ok(counted)
    }

    /// The values of a node of data alone, in the rows that have its lags and are `wanted`.
    pub(in crate::engine::lower) fn counted_values(
        &mut self,
        node: Sym<'g>,
        wanted: Sym<'g>,
    ) -> Values {
        let values = self.store.values(node, self.table.rows());
        let counted = self.counted(&[node]) * wanted;
        if counted.is(1.0) {
            return values;
        }
        let counted = self.store.values(counted, values.len());
        Arc::new(
            values
                .iter()
                .zip(counted.iter())
                .filter(|pair| *pair.1 != 0.0)
                .map(|pair| *pair.0)
                .collect(),
        )
    }

    /// A lag that is no recursion: its subject, read from shifted columns.
    fn shifted(&mut self, line: &'a Line, call: &SeriesCall<'_>) -> Result<Sym<'g>> {
        let subject = self.part(line, call.subject)?;
        self.check_known(line, &[subject])?;
        let axis = self.axis(line)?;
        let steps = self.steps(&axis, call, subject)?;
        let present = self.add_along(&axis, steps.present());
        let mut moved = Vec::new();
        for (column, _) in Store::read_by(subject) {
            let values = steps.shift(&self.along(&axis, column)?);
            moved.push((column, self.add_along(&axis, values)));
        }
        let earlier = replaced(subject, &moved);
        match call.initial {
            Some(before) => Ok(present.select(earlier, self.part(line, before)?)),
            None if moved.is_empty() => {
                let value = present.select(subject, subject.constant(0.0));
                self.over_time.present.insert(value, present);
                Ok(value)
            }
            None => {
                self.over_time.present.extend(moved.iter().map(|&(_, column)| (column, present)));
                Ok(earlier)
            }
        }
    }

    /// Works out every lag of the recursion that `member` is in.
    fn recursion(&mut self, member: &'a Line) -> Result<()> {
        let spec = self.schema.spec();
        let cycles = &self.over_time.cycles;
        let is_member = |line: &&Line| {
            cycles.recursion[line.handle.line] == cycles.recursion[member.handle.line]
        };
        let calls = spec
            .lines
            .iter()
            .filter(is_member)
            .flat_map(|line| line.series_calls().map(move |call| (line, call)));
        let calls: Vec<_> =
            calls.filter(|(line, call)| cycles.is_recursive(spec, line, call)).collect();
        let mut lags = Vec::new();
        for (line, call) in calls {
            let key = self.key(line, &call);
            if !self.over_time.calls.contains_key(&key) {
                let value = self.placeholder();
                self.over_time.calls.insert(key, value);
                lags.push((line, call, value));
            }
        }
        let axis = self.axis(member)?;
        if let Axis::Entries(param, _) = &axis {
            let (name, param) = (&member.name, &param.name);
            let error = err!(
                Model,
                "the recursion of `{name}` runs along the rows, so `{param}` needs one entry for each"
            );
            return Err(error.naming([name, param]));
        }

        // Each lag is its state, which is 0 in a first row, plus `before` in just those rows.
        let mut states = Vec::new();
        let mut values = Vec::new();
        for (line, call, value) in &lags {
            let next = self.part(line, call.subject)?;
            let before = self.part(line, call.initial.expect("a recursion has a start"))?;
            self.check_known(line, &[next, before])?;
            let steps = self.steps(&axis, call, next)?;
            let present = self.store.add_values(steps.present());
            let node = self.placeholder();
            values.push((*value, node + present.select(node.constant(0.0), before)));
            states.push(State { node, next, steps });
        }
        // A `before` may use another lag, though never in a circle.
        for k in 0..values.len() {
            let own = [values[k]];
            values.iter_mut().for_each(|(_, value)| *value = replaced(*value, &own));
        }
        states.iter_mut().for_each(|state| state.next = replaced(state.next, &values));
        let nodes: Vec<Sym<'g>> = states.iter().map(|state| state.node).collect();
        let arrays = self.graph.recursion(states, &self.store.columns);
        let rows = self.store.add_values((0..self.table.rows()).map(|row| row as f64).collect());
        let found: Vec<_> = nodes
            .into_iter()
            .zip(arrays)
            .map(|(node, array)| (node, self.read(array, rows)))
            .collect();
        values.iter_mut().for_each(|(_, value)| *value = replaced(*value, &found));
        self.settle(&values);
        Ok(())
    }

    /// `array` at each row's `index`, as a column if no parameter moves it.
    fn read(&mut self, array: Array<'g>, index: Sym<'g>) -> Sym<'g> {
        match array.data() {
            Some(values) => self.store.add_values(values),
            None => array.lookup(index),
        }
    }

    fn axis(&mut self, line: &Line) -> Result<Axis<'g, 'a>> {
        let Some(at) = self.over_time.cycles.along[line.handle.line] else { return Ok(Axis::Rows) };
        let param = &self.schema.spec().lines[at];
        if self.schema.is_by_row(param) {
            return Ok(Axis::Rows);
        }
        let Some(column) = param.group() else { return Ok(Axis::Entries(param, None)) };
        let index = self.level(column.into(), column, Unseen::Refused)?;
        let codes = self.store.codes(index, self.table.rows());
        // Text is sorted by letter, which is seldom the order of time.
        let is_ordered = self.schema.spec().levels_of(column).is_some()
            || self.schema.labels[column].all.iter().all(|label| label.parse::<f64>().is_ok());
        let mut met = 0;
        let comes_in_turn = |&code: &u32| {
            met += u32::from(code == met);
            code < met
        };
        if !is_ordered && !codes.iter().all(comes_in_turn) {
            let name = &param.name;
            let error = err!(
                Model,
                "the prior of `{name}` lags along the groups of `{column}`, whose sorted order is \
                 not that of the rows; declare their order with `levels`, or number them"
            );
            return Err(error.naming([name, column]));
        }
        Ok(Axis::Entries(param, Some((index, codes))))
    }

    /// The steps of `call` to where its `subject` has a value.
    fn steps(
        &mut self,
        axis: &Axis<'g, 'a>,
        call: &SeriesCall<'_>,
        subject: Sym<'g>,
    ) -> Result<Steps> {
        let series = match (call.groups(), axis) {
            (Some(column), _) => {
                let codes =
                    self.series_codes(Some(column))?.iter().map(|&code| code.into()).collect();
                self.on_axis(axis, Arc::new(codes), column)?
                    .iter()
                    .map(|&code| code as u32)
                    .collect()
            }
            (None, Axis::Rows) => self.series_codes(None)?,
            (None, Axis::Entries(param, _)) => vec![0; self.schema.span(param).len()],
        };
        let rows = self.schema.spec().rows_back(call).expect("the model's check has seen it");
        let mut steps = Steps::back(rows, &series);
        for column in self.presences(&[subject]) {
            let present = self.along(axis, column)?;
            steps = steps.only_to(|row| present[row] != 0.0);
        }
        Ok(steps)
    }

    /// The series of each row, numbered from 0.
    pub(super) fn series_codes(&self, by: Option<&str>) -> Result<Vec<u32>> {
        match by.zip(self.table.data) {
            Some((column, data)) => Ok(data.factor(column)?.codes.clone()),
            None => Ok(vec![0; self.table.rows()]),
        }
    }

    /// The values of one of the graph's columns at each position of `axis`.
    fn along(&self, axis: &Axis<'g, 'a>, column: Sym<'g>) -> Result<Values> {
        let at = Store::read_by(column)[0].1;
        match (axis, self.over_time.by_entry.get(&at)) {
            (Axis::Entries(_, Some(_)), Some(values)) => Ok(Arc::new(values.clone())),
            (Axis::Entries(param, Some((index, _))), _) if *index == column => {
                Ok(Arc::new((0..self.schema.span(param).len()).map(|k| k as f64).collect()))
            }
            _ => {
                let name = source_of(&self.sources, at).map_or("", Source::column);
                self.on_axis(axis, self.store.columns[at].clone(), name)
            }
        }
    }

    /// The `values` of the rows at each position of `axis`. They are of the column `used`.
    fn on_axis(&self, axis: &Axis<'g, 'a>, values: Values, used: &str) -> Result<Values> {
        let Axis::Entries(param, groups) = axis else { return Ok(values) };
        let entries = self.schema.span(param).len();
        let fault = || {
            let name = &param.name;
            err!(Shape, "a lag in the prior of `{name}` uses the column `{used}`, which does not have one value for each entry")
                .naming([name, used])
        };
        let Some((_, codes)) = groups else {
            return if values.len() == entries { Ok(values) } else { Err(fault()) };
        };
        let found = one_for_each_group(&values, codes, entries).map_err(|_| fault())?;
        found.into_iter().collect::<Option<_>>().map(Arc::new).ok_or_else(fault)
    }

    /// A column with these `values` at each position of `axis`.
    fn add_along(&mut self, axis: &Axis<'g, 'a>, values: Vec<f64>) -> Sym<'g> {
        let Axis::Entries(_, groups) = axis else { return self.store.add_values(values) };
        let mut numbers = Numbers::new(values.clone());
        if let Some((_, codes)) = groups {
            numbers.values = Arc::new(codes.iter().map(|&code| values[code as usize]).collect());
        }
        self.over_time.by_entry.insert(self.store.columns.len(), values);
        self.store.add(numbers)
    }
}

/// `node` with the first of each pair replaced by the second.
pub(super) fn replaced<'g>(node: Sym<'g>, pairs: &[(Sym<'g>, Sym<'g>)]) -> Sym<'g> {
    node.substitute(|leaf| pairs.iter().find(|(old, _)| *old == leaf).map(|&(_, new)| new))
}
