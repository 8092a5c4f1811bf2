//! Systems of differential equations. All the calls that share a time and a `by` are one system.

use std::sync::Arc;

use crate::engine::lower::carried::{Equations, OdeRule};
use crate::engine::lower::lowering::Lowering;
use crate::engine::lower::store::Store;
use crate::engine::lower::table::source_of;
use crate::engine::lower::timetable::Timetable;
use crate::engine::schema::Source;
use crate::error::{Error, Result, err};
use crate::expr::{SeriesCall, number};
use crate::graph::{Array, DrawTape, Interval, Op, Points, Sym, System, View};
use crate::model::Line;

impl<'g, 'a> Lowering<'g, 'a> {
    /// Works out every state of the system that `member` is in.
    pub(super) fn system(&mut self, member: &SeriesCall<'_>) -> Result<()> {
        let column = member.time().expect("the model's check has seen it");
        let mut calls = Vec::new();
        let mut states = Vec::new();
        for line in &self.schema.spec().lines {
            for call in line.series_calls() {
                let key = self.key(line, &call);
                let is_joint = call.time() == member.time() && call.groups() == member.groups();
                if is_joint && !self.over_time.calls.contains_key(&key) {
                    let state = self.placeholder();
                    self.over_time.calls.insert(key, state);
                    states.push(state);
                    calls.push((line, call));
                }
            }
        }
        let mut rates = Vec::new();
        let mut constants = Vec::new();
        for (line, call) in &calls {
            let rate = self.part(line, call.subject)?;
            let nodes = self.graph.walk(&[rate], Sym::has_param);
            if nodes.iter().any(|node| node.has_param() && node.inside(Op::Less).is_some()) {
                self.over_time.switching.push(line);
            }
            rates.push(rate);
            constants.push(self.part(line, call.initial.expect("an `ode` has a start"))?);
        }
        let time = self.column(Source::Numbers(column.into()))?;
        let (system, outside) = System::new(time, &states, &rates);
        constants.extend(outside);
        self.check_known(calls[0].0, &constants)?;

        let named =
            |(_, at)| (at, source_of(&self.sources, at).map_or("", Source::column).to_owned());
        let mut fixed: Vec<_> =
            constants.iter().flat_map(|&node| Store::read_by(node)).map(named).collect();
        fixed.sort_unstable();
        fixed.dedup();
        let line = calls[0].0;
        if let Some((_, used)) = fixed.iter().find(|(_, used)| used.is_empty() || used == column) {
            let name = &line.name;
            let time = column;
            let what = if used.is_empty() {
                "a value that changes from row to row"
            } else {
                "the time in a start, a spline or an index"
            };
            return Err(err!(Model, "the `ode` of `{name}` uses {what}; only arithmetic on `{time}` in a rate can change over time").naming([name]));
        }
        let rule = OdeRule {
            name: line.name.clone(),
            system: Arc::new(system),
            time: column.to_owned(),
            by: member.groups().map(str::to_owned),
            fixed,
        };
        let equations = Equations { states, constants, rule };
        if self.over_time.is_whole && self.table.rows() == 0 {
            self.settle(&equations.states.iter().map(|&state| (state, time)).collect::<Vec<_>>());
            return Ok(());
        }
        if self.over_time.is_whole {
            return self.solve(line, &equations, time);
        }
        self.over_time.stepping.equations.push(equations);
        Ok(())
    }

    /// Makes an array for each series, so that it depends on that series' parameters alone.
    fn solve(&mut self, line: &'a Line, equations: &Equations<'g>, time: Sym<'g>) -> Result<()> {
        let Equations { states, constants, rule } = equations;
        let graph = self.graph;
        let times = self.store.values(time, self.table.rows());
        let codes = self.series_codes(rule.by.as_deref())?;
        let table = Timetable::new(rule, &times, &codes, &self.store.columns)?;
        let input = |&(row, _): &(usize, Vec<f64>)| {
            let in_row = |leaf: Sym<'g>| match leaf.view() {
                View::Column(at) => Some(graph.constant(self.store.columns[at][row])),
                _ => None,
            };
            graph.stack(&constants.iter().map(|node| node.substitute(in_row)).collect::<Vec<_>>())
        };
        let inputs: Vec<Array<'g>> = table.series.iter().map(input).collect();
        // Arrays that are made in turn lie end to end.
        let solution = |(input, (_, times))| graph.solution(&rule.system, input, times).slots();
        let slots: Vec<_> = inputs.into_iter().zip(table.series).map(solution).collect();
        let all = slots[0].start..slots[slots.len() - 1].end;
        let place = |&(series, time): &(usize, usize)| {
            (slots[series].start - all.start + time * states.len()) as f64
        };
        let index = self.store.add_values(table.places.iter().map(place).collect());
        let value = |k: usize| graph.lookup(all.start + k, all.len() - k, index, Interval::ALL);
        let values: Vec<_> =
            states.iter().enumerate().map(|(k, &state)| (state, value(k))).collect();
        self.settle(&values);
        self.over_time.solved.push((line, value(0), time));
        Ok(())
    }

    /// Refuses a rate that switches on a state or a parameter, for a `method` that follows the
    /// gradient. The solution's derivatives leave out how the time of the switch moves.
    pub(in crate::engine) fn check_rates(&self, method: &str) -> Result<()> {
        let Some(line) = self.over_time.switching.first() else { return Ok(()) };
        let name = &line.name;
        let error = err!(
            Model,
            "the rate of `{name}` switches on a state or a parameter, and the gradient that \
             `{method}` follows says nothing of when; use `metropolis`, write a hinge with `max`, \
             or smooth the step, as in `inv_logit((x - k) / width)`"
        );
        Err(error.naming([name]))
    }

    /// The error for a system that cannot be solved at `point`, if there is one.
    pub(in crate::engine) fn unsolved(&self, point: &[f64]) -> Option<Error> {
        self.over_time.solved.iter().find_map(|&(line, state, time)| {
            let tape = DrawTape::compile(self.graph, &[state, time]);
            let points = Points::one(point);
            let hoisted = tape.hoist(points);
            let mut scratch = tape.scratch();
            let failures = (0..self.table.rows()).filter_map(|row| {
                let mut values = [0.0; 2];
                tape.run(
                    &mut scratch,
                    points,
                    &hoisted,
                    (&self.store.columns, row),
                    &[],
                    &mut values,
                );
                values[0].is_nan().then_some((values[1], row))
            });
            let (time, row) = failures.min_by(|a, b| a.0.total_cmp(&b.0))?;
            let name = &line.name;
            let error = err!(
                InvalidValue,
                "`{name}`, row {}: its `ode` cannot be solved as far as time {}; a state or a rate \
                 is not finite, or changes too fast",
                row + 1,
                number(time)
            );
            Some(error.naming([name]).at_index(row))
        })
    }
}
