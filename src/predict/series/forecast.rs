//! Goes along a timeline, with each draw's simulated values fed back to its later rows.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::carry::{CarriedSystem, Carry};
use super::placing;
use super::timeline::Timeline;
use crate::data::Data;
use crate::error::{Error, Result, err};
use crate::expr::number;
use crate::graph::{DrawScratch, Solution};
use crate::limits;
use crate::predict::plan::{Pass, Plan};
use crate::predict::request::{Noise, Request, Workspace};

/// A row needs all those before it, so every value is worked out at once and kept.
#[derive(Clone)]
pub(in crate::predict) struct Forecast {
    pub(in crate::predict) request: Request,
    carry: Arc<Carry>,
    timeline: Arc<Timeline>,
    /// Each row of the table in turn.
    values: Arc<Result<Vec<f64>>>,
}

impl Forecast {
    /// For the rows of `data`, which follow those of any `history`.
    pub(in crate::predict) fn new(
        plan: &Arc<Plan>,
        carry: &Arc<Carry>,
        noise: Noise,
        data: &Data,
        history: Option<&Data>,
        is_further: bool,
    ) -> Result<Self> {
        let size = [plan.draws.count(), data.rows()];
        limits::check(
            "draws times the rows of a series",
            &size,
            limits::STORED_VALUES,
            "use fewer draws",
        )?;
        let timeline = Timeline::new(plan, carry, data, history, is_further)?;
        let request = Request {
            plan: plan.clone(),
            columns: timeline.columns.clone(),
            noise,
            processes: Default::default(),
        };
        let values = Walk::new(&request, carry, &timeline).run()?;
        Ok(Self {
            request,
            carry: carry.clone(),
            timeline: Arc::new(timeline),
            values: Arc::new(Ok(values)),
        })
    }

    pub(in crate::predict) fn reseed(&mut self, seed: u64) {
        if std::mem::replace(&mut self.request.noise.seed, seed) != seed {
            self.values = Arc::new(Walk::new(&self.request, &self.carry, &self.timeline).run());
        }
    }

    pub(in crate::predict) fn has_further_rows(&self) -> bool {
        (1..self.timeline.order.len()).contains(&self.timeline.fitted)
    }

    /// Refuses a table that was taken for further rows, but may be some of the fitted ones.
    pub(in crate::predict) fn check_placed(&self) -> Result<()> {
        let name = &self.request.plan.name;
        self.timeline.doubt.as_ref().map_or(Ok(()), |reason| Err(placing::doubt(name, reason)))
    }

    pub(in crate::predict) fn row(&self, row: usize) -> Result<&[f64]> {
        let count = self.request.plan.draws.count();
        Ok(&Result::as_ref(&self.values).map_err(Error::clone)?[row * count..][..count])
    }
}

struct Walk<'a> {
    request: &'a Request,
    carry: &'a Carry,
    timeline: &'a Timeline,
    /// The draws.
    count: usize,
    space: Workspace,
    /// What each lag and moment has handed on, for as long as it is needed.
    handed: FxHashMap<(usize, usize), Vec<f64>>,
    /// For each system and series, each draw's solution in turn.
    solutions: FxHashMap<(usize, usize), Vec<f64>>,
}

impl<'a> Walk<'a> {
    fn new(request: &'a Request, carry: &'a Carry, timeline: &'a Timeline) -> Self {
        let count = request.plan.draws.count();
        let mut space = request.workspace();
        space.stages.resize(carry.inputs * count, 0.0);
        Self {
            request,
            carry,
            timeline,
            count,
            space,
            handed: FxHashMap::default(),
            solutions: FxHashMap::default(),
        }
    }

    fn run(mut self) -> Result<Vec<f64>> {
        let Self { request, carry, timeline, count, .. } = self;
        let stages = request.plan.stages.len();
        let last_uses = timeline.last_uses(carry);
        let mut values = vec![0.0; timeline.rows * count];
        let mut scratch = [&request.plan.result, &carry.handed].map(|pass| pass.tape.scratch());
        let mut next = vec![0.0; carry.lags.len() * count];
        for (moment, &row) in timeline.order.iter().enumerate() {
            let hands_on = last_uses.iter().any(|last| last[moment] > 0);
            let is_asked = row < timeline.rows;
            if !is_asked && !hands_on {
                continue;
            }
            self.recall(moment, &last_uses);
            for stage in 0..carry.first_fed {
                self.solve_after(stage, row)?;
                let is_drawn = is_asked && !self.is_given_state(stage);
                if is_drawn || !self.take_observed(stage, moment) {
                    self.draw(stage, row)?;
                }
            }
            self.solve_after(carry.first_fed, row)?;
            if is_asked {
                if let Some(column) =
                    timeline.lacking(&carry.lacks[stages], row).filter(|_| !carry.is_density)
                {
                    return Err(self.lacks(column, row));
                }
                let out = &mut values[row * count..][..count];
                match carry.averaged {
                    Some(stage) => self.average(stage, row, out)?,
                    None => self.pass(&request.plan.result, &mut scratch[0], row, out),
                }
            }
            if !hands_on {
                continue;
            }
            for stage in 0..stages {
                if !self.take_observed(stage, moment) && stage >= carry.first_fed {
                    self.draw(stage, row)?;
                }
                if stage >= carry.first_fed {
                    self.solve_after(stage + 1, row)?;
                }
            }
            self.pass(&carry.handed, &mut scratch[1], row, &mut next);
            for (k, next) in
                next.chunks(count).enumerate().filter(|(k, _)| last_uses[*k][moment] > 0)
            {
                self.handed.insert((k, moment), next.to_vec());
            }
        }
        Ok(values)
    }

    fn input(&mut self, at: usize) -> &mut [f64] {
        &mut self.space.stages[at * self.count..][..self.count]
    }

    fn pass(&self, pass: &Pass, scratch: &mut DrawScratch, row: usize, out: &mut [f64]) {
        let points = self.request.plan.draws.points();
        pass.tape.run(
            scratch,
            points,
            &pass.hoisted,
            (&self.timeline.columns, row),
            &self.space.stages,
            out,
        );
    }

    /// Adds the mean of `stage` to `out`. The last of the simulations is the one that is handed on.
    fn average(&mut self, stage: usize, row: usize, out: &mut [f64]) -> Result<()> {
        if let Some(column) = self.timeline.lacking(&self.carry.lacks[stage], row) {
            return Err(self.lacks(column, row));
        }
        let replicates = self.request.noise.replicates;
        for replicate in (0..replicates).rev() {
            self.request.draw(&mut self.space, stage, row, replicate)?;
            let values = self.input(stage).iter();
            out.iter_mut().zip(values).for_each(|(sum, value)| *sum += value / replicates as f64);
        }
        Ok(())
    }

    /// Sets each lag's earlier value.
    fn recall(&mut self, moment: usize, last_uses: &[Vec<usize>]) {
        let first = self.request.plan.stages.len();
        let inputs = self.space.stages.chunks_mut(self.count).skip(first);
        for (k, (steps, input)) in self.timeline.steps.iter().zip(inputs).enumerate() {
            let earlier = steps.from(moment);
            match earlier.and_then(|earlier| self.handed.get(&(k, earlier))) {
                Some(values) => input.copy_from_slice(values),
                None => input.fill(0.0),
            }
            if let Some(earlier) = earlier.filter(|&earlier| last_uses[k][earlier] == moment) {
                self.handed.remove(&(k, earlier));
            }
        }
    }

    /// Whether `stage` is the state of a chain, and is read from the table in the rows that have it.
    fn is_given_state(&self, stage: usize) -> bool {
        self.request.plan.stages[stage].family.chain_states().is_some()
            && self.carry.outcome_of[stage].is_some_and(|at| !self.carry.outcomes[at].is_simulated)
    }

    /// The table's value of `stage`, if that is an outcome and has one.
    fn observed(&self, stage: usize, row: usize) -> Option<f64> {
        let outcome = &self.carry.outcomes[self.carry.outcome_of[stage]?];
        Some(self.timeline.columns[outcome.column][row]).filter(|value| !value.is_nan())
    }

    /// Sets `stage` to its observed value if later rows are to read that, and says whether it did.
    fn take_observed(&mut self, stage: usize, moment: usize) -> bool {
        let Some(at) = self.carry.outcome_of[stage] else { return false };
        let outcome = &self.carry.outcomes[at];
        let Timeline { columns, order, fitted, .. } = self.timeline;
        if columns[outcome.is_seen][order[moment]] != 0.0 {
            self.input(stage).fill(columns[outcome.column][order[moment]]);
            return true;
        }
        let draws = &self.request.plan.draws;
        let imputed = outcome.imputed.filter(|_| moment < *fitted).and_then(|first| {
            let gaps = draws.schema().ok()?.inputs().gaps.get(&outcome.name)?;
            Some(draws.points().param(first + gaps.binary_search(&moment).ok()?))
        });
        imputed.inspect(|values| self.input(stage).copy_from_slice(values)).is_some()
    }

    /// An outcome that lacks a lag is taken as the table has it, as it is in the likelihood.
    fn draw(&mut self, stage: usize, row: usize) -> Result<()> {
        let code = self.request.plan.stages[stage].code;
        if code.is_some_and(|column| self.timeline.columns[column][row] >= 0.0) {
            return Ok(());
        }
        let Some(column) = self.timeline.lacking(&self.carry.lacks[stage], row) else {
            let name = &self.request.plan.stages[stage].name;
            return self
                .request
                .draw(&mut self.space, stage, row, 0)
                .map_err(|error| error.naming([name]).at_index(row));
        };
        let value = self.observed(stage, row).ok_or_else(|| self.lacks(column, row))?;
        self.input(stage).fill(value);
        Ok(())
    }

    fn lacks(&self, column: usize, row: usize) -> Error {
        let lag = self.carry.lags.iter().find(|lag| lag.rule.present == column);
        let name = &self.request.plan.name;
        let error = err!(
            Missing,
            "`{name}`, row {}: there is no earlier row for `{}`; leave out the rows that lack one, \
             or give the lag a value ahead of the first row",
            row + 1,
            lag.map_or("", |lag| &lag.rule.text)
        );
        error.naming([name]).at_index(row)
    }

    /// Sets the states of the systems that need just the first `stages`.
    fn solve_after(&mut self, stages: usize, row: usize) -> Result<()> {
        let systems = self.carry.systems.iter().zip(&self.timeline.timetables).enumerate();
        for (k, (system, timetable)) in systems.filter(|(_, (system, _))| system.after == stages) {
            let (series, time) = timetable.places[row];
            let times = &timetable.series[series].1;
            if !self.solutions.contains_key(&(k, series)) {
                let solutions = self.solve(system, times, row)?;
                self.solutions.insert((k, series), solutions);
            }
            let states = system.rule.system.states();
            let inputs = self.space.stages.chunks_mut(self.count).skip(system.first_input);
            for (state, input) in inputs.take(states).enumerate() {
                let solutions = self.solutions[&(k, series)].chunks(times.len() * states);
                input
                    .iter_mut()
                    .zip(solutions)
                    .for_each(|(value, own)| *value = own[time * states + state]);
            }
        }
        Ok(())
    }

    fn solve(
        &self,
        CarriedSystem { rule, constants, .. }: &CarriedSystem,
        times: &[f64],
        row: usize,
    ) -> Result<Vec<f64>> {
        let size = [self.count, self.timeline.order.len(), rule.system.states()];
        limits::check(
            "draws times rows times states",
            &size,
            limits::STORED_VALUES,
            "use fewer draws",
        )?;
        let mut inputs = vec![0.0; constants.outputs * self.count];
        self.pass(constants, &mut constants.tape.scratch(), row, &mut inputs);
        let count = self.count;
        let len = times.len() * rule.system.states();
        let mut solutions = vec![0.0; len * count];
        let series = Solution::new(&rule.system, times.to_vec());
        let failures = solutions.par_chunks_mut(len).enumerate().map_init(
            Vec::new,
            |record, (draw, solution)| {
                let input: Vec<f64> = inputs[draw..].iter().step_by(count).copied().collect();
                series.solve(&input, solution, record).err().map(|time| (draw, time))
            },
        );
        let Some((draw, time)) = failures.find_map_first(|failure| failure) else {
            return Ok(solutions);
        };
        let name = &rule.name;
        let error = err!(
            InvalidValue,
            "`{name}`, draw {}: its `ode` cannot be solved past time {}; a state or a rate is not \
             finite there, or changes too fast",
            draw + 1,
            number(time)
        );
        Err(error.naming([name]))
    }
}
