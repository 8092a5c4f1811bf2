//! A Gaussian process at new points, given its values at the fitted ones.
//!
//! With `L` the lower factor of the covariance of the fitted points and then the new, the fitted
//! values fix the first entries of `z` in `L z`. Drawing the rest gives the new values jointly.

use std::sync::Arc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::data::Data;
use crate::draws::Draws;
use crate::engine::{AtNewPoints, Conditional, Generate, Lowering, Schema};
use crate::error::{Result, err};
use crate::expr::Process;
use crate::graph::{Array, ArrayPlan, Graph, Order, conditional_sds, continue_normal, place};
use crate::{limits, random};

/// The most new points that are drawn together. Runs of this many are independent of each other
/// given the fitted points, so that the time is linear in their number.
const JOINT_POINTS: usize = 500;

/// The process in each row of a table that needs it.
pub(super) struct NewValues {
    /// For each row, the new point that it is at.
    points: Vec<Option<usize>>,
    /// All the draws at each point in turn.
    values: Vec<f64>,
}

impl NewValues {
    /// `codes` are negative in the rows at new points, and equal where those are the same.
    pub(super) fn new(
        draws: &Draws,
        at: &AtNewPoints,
        data: &Data,
        codes: &[f64],
        seed: u64,
    ) -> Result<Self> {
        let process = &at.process;
        let mut rows = Vec::new();
        let mut known = FxHashMap::default();
        let mut point = |(row, &code): (usize, &f64)| {
            let is_new = code < 0.0 || process.is_observed;
            is_new.then(|| {
                *known.entry(code.to_bits()).or_insert_with(|| crate::graph::push(&mut rows, row))
            })
        };
        let points = codes.iter().enumerate().map(&mut point).collect();
        let what = "draws times new points";
        limits::check(
            what,
            &[draws.count(), rows.len()],
            limits::STORED_VALUES,
            "predict them in parts",
        )?;

        let schema = draws.schema()?;
        let seed = random::key(random::key(seed, "process"), &process.name);
        let Some(coordinates) = &process.coordinates else {
            if codes.iter().any(|&code| code < 0.0) {
                let name = &process.name;
                let error = err!(
                    UnseenLabel,
                    "the covariance of `{name}` is of the {} fitted rows, in their order, and these \
                     are other rows; for new points, write its distances as `dist(x)`",
                    process.len
                );
                return Err(error.naming([name]));
            }
            let covariance =
                Planned::new(schema, None, |lowering| lowering.dense(&process.covariance))?;
            let run = Run { covariance, twins: None, new: rows.len(), seed };
            return Ok(Self { points, values: continued(draws, at, &run, None)? });
        };
        let is_given = !(process.is_observed && schema.inputs().is_prior);
        let deviations =
            || Planned::new(schema, None, |lowering| lowering.dense(&process.deviations));
        let given = is_given.then(deviations).transpose()?;
        let fitted = if is_given { fitted_rows(schema, process)? } else { Vec::new() };
        let mut values = Vec::new();
        for (run, rows) in rows.chunks(JOINT_POINTS).enumerate() {
            let among = |fitted: &[usize], rows: &[usize]| {
                let mut table = Data::with_rows(fitted.len() + rows.len());
                for name in coordinates {
                    let old = schema.inputs().table.numeric(name)?.values;
                    let new = data.numeric(name)?.values;
                    let both =
                        fitted.iter().map(|&row| old[row]).chain(rows.iter().map(|&row| new[row]));
                    table = table.with_column(name, both.collect::<Vec<f64>>())?;
                }
                Planned::new(schema, Some(&table), |own| own.among_rows(&process.covariance))
            };
            let twins = (at.wanted == Conditional::Curve).then(|| among(&[], &rows.repeat(2)));
            let run = Run {
                covariance: among(&fitted, rows)?,
                twins: twins.transpose()?,
                new: rows.len(),
                seed: seed.wrapping_add(random::mix(run as u64)),
            };
            values.extend(continued(draws, at, &run, given.as_ref())?);
        }
        Ok(Self { points, values })
    }

    /// The `count` draws in this `row`, unless it is at a fitted point.
    pub(super) fn row(&self, row: usize, count: usize) -> Option<&[f64]> {
        Some(&self.values[self.points[row]? * count..][..count])
    }
}

/// A row of the fitted table for each point of `process`.
fn fitted_rows(schema: &Schema, process: &Process) -> Result<Vec<usize>> {
    let inputs = schema.inputs();
    let Some(groups) = &process.groups else { return Ok((0..inputs.rows).collect()) };
    let labels = inputs.table.labels(groups)?;
    let rows: FxHashMap<&str, usize> = labels.iter().map(|label| &label[..]).zip(0..).collect();
    let lacking = || err!(Format, "the places of the groups of `{groups}` are not recorded");
    inputs.levels[&**groups]
        .iter()
        .map(|label| rows.get(&label[..]).copied().ok_or_else(lacking))
        .collect()
}

/// An array, ready to be worked out at any draw.
struct Planned {
    plan: Option<Arc<ArrayPlan>>,
    slots: std::ops::Range<usize>,
}

impl Planned {
    fn new(
        schema: &Schema,
        table: Option<&Data>,
        lower: impl for<'g> FnOnce(&mut Lowering<'g, '_>) -> Result<Array<'g>>,
    ) -> Result<Self> {
        let graph = Graph::new();
        let mut lowering = Lowering::unbound(&graph, schema, Generate::default());
        if let Some(table) = table {
            lowering = lowering.on(table);
        }
        let slots = lower(&mut lowering)?.slots();
        let plan = ArrayPlan::of_slots(&graph, std::slice::from_ref(&slots), Order::Value);
        Ok(Self { plan: plan.map(Arc::new), slots })
    }

    /// A function from a point to the array there, with memory of its own.
    fn evaluator(&self) -> impl FnMut(&[f64], &mut Vec<f64>) {
        let mut state = self.plan.as_deref().map(ArrayPlan::state);
        move |point, values| {
            let slots = state.as_mut().map_or(point, |state| state.forward(point));
            values.clear();
            values.extend_from_slice(&slots[self.slots.clone()]);
        }
    }
}

/// New points that are drawn together.
struct Run {
    /// Of the fitted points and then the `new` ones.
    covariance: Planned,
    /// Of the new points, twice over. What two rows at one point share is the curve's variance there.
    twins: Option<Planned>,
    new: usize,
    seed: u64,
}

/// The draws at each new point of `run`, where the fitted ones have the `given` values.
fn continued(
    draws: &Draws,
    at: &AtNewPoints,
    run: &Run,
    given: Option<&Planned>,
) -> Result<Vec<f64>> {
    /// Draws that share working memory.
    const TASK_DRAWS: usize = 64;
    let &Run { new, seed, .. } = run;
    let count = draws.count();
    let points = draws.points();
    let mut by_draw = vec![0.0; count * new];
    by_draw.par_chunks_mut(TASK_DRAWS * new).enumerate().for_each(|(task, outs)| {
        let mut rng = random::stream(seed, "task", task as u64);
        let mut covariance = run.covariance.evaluator();
        let mut twins = run.twins.as_ref().map(Planned::evaluator);
        let mut given = given.map(Planned::evaluator);
        let [mut triangle, mut shared, mut known, mut memory] = [const { Vec::new() }; 4];
        for (draw, out) in (task * TASK_DRAWS..).zip(outs.chunks_mut(new)) {
            let point: Vec<f64> = points.values[draw..].iter().step_by(count).copied().collect();
            covariance(&point, &mut triangle);
            given.iter_mut().for_each(|given| given(&point, &mut known));
            if let Some(twins) = &mut twins {
                twins(&point, &mut shared);
                let side = known.len() + new;
                for (k, own) in (known.len()..side).enumerate() {
                    triangle[place(side, own, own)] = shared[place(2 * new, new + k, k)];
                }
            }
            if at.wanted == Conditional::Draw || twins.is_some() {
                random::fill_normal(&mut rng, out);
            }
            match at.wanted {
                Conditional::Sd => conditional_sds(&triangle, known.len(), out, &mut memory),
                _ => continue_normal(&triangle, &known, out, &mut memory),
            }
        }
    });
    if let Some(first) = crate::summary::first_not_finite(&by_draw) {
        let name = &at.process.name;
        let draw = first / new + 1;
        let error =
            err!(InvalidValue, "`{name}`, draw {draw}: its covariance is not positive definite");
        return Err(error.naming([name]));
    }
    Ok((0..new).flat_map(|point| by_draw[point..].iter().step_by(new).copied()).collect())
}
