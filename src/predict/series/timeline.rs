//! A table placed after the fitted rows.
//!
//! The columns hold the table's rows and then the fitted ones, so that a row of the table keeps its
//! number in messages and in its noise. A *moment* is a position in the order of time.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::carry::Carry;
use super::placing::{Placing, place};
use crate::arrange::Arrange;
use crate::data::Data;
use crate::engine::{LagRule, Source, Timetable};
use crate::error::{Result, err};
use crate::expr::number;
use crate::graph::{Steps, Values};
use crate::predict::plan::{Plan, columns_of};

pub(super) struct Timeline {
    pub(super) columns: Vec<Values>,
    /// The rows of the table.
    pub(super) rows: usize,
    /// The row at each moment.
    pub(super) order: Vec<usize>,
    /// The first moments, which are the fitted rows.
    pub(super) fitted: usize,
    /// For each lag, the moment that each looks back to.
    pub(super) steps: Vec<Steps>,
    pub(super) timetables: Vec<Timetable>,
    /// Why the table, which is taken for further rows, may be some of the fitted ones.
    pub(super) doubt: Option<String>,
}

impl Timeline {
    /// A table that `is_further` follows the `history`, whatever its values.
    pub(super) fn new(
        plan: &Plan,
        carry: &Carry,
        data: &Data,
        history: Option<&Data>,
        is_further: bool,
    ) -> Result<Self> {
        let rows = data.rows();
        let fitted = history.map_or(0, Data::rows);
        let mut columns = vec![Vec::new(); carry.columns];
        for table in [data].into_iter().chain(history) {
            for (source, first) in &plan.sources {
                let fetched = fetch(plan, source, table, carry.is_optional(*first))?;
                columns[*first..]
                    .iter_mut()
                    .zip(fetched)
                    .for_each(|(all, more)| all.extend_from_slice(&more));
            }
        }
        let series = |by: &Option<String>| series_codes(by.as_deref(), data, history);
        let lag_series =
            carry.lags.iter().map(|lag| series(&lag.rule.by)).collect::<Result<Vec<_>>>()?;

        for (lag, series) in carry.lags.iter().zip(&lag_series) {
            check_new_times(plan, &lag.rule, data, series, &columns)?;
        }

        let mut order: Vec<usize> = (rows..rows + fitted).collect();
        let unsaved = plan.draws.schema()?.design.unsaved.as_ref();
        let placing = history.filter(|_| !is_further).map(|history| {
            let complete = complete_rows(carry, &order, &lag_series, &mut columns);
            let mut read: Vec<String> =
                plan.sources.iter().flat_map(|(source, _)| columns_of(source)).collect();
            read.extend(carry.lags.iter().filter_map(|lag| lag.rule.by.clone()));
            let outcomes: Vec<&str> = carry.outcomes.iter().map(|own| &own.name[..]).collect();
            place(data, history, unsaved, &read, &outcomes, &complete)
        });
        let (known, doubt) = match placing {
            Some(Placing::Known(known)) => (known, None),
            Some(Placing::InDoubt(reason)) if carry.steps_by_row() => (Vec::new(), Some(reason)),
            _ => (Vec::new(), None),
        };
        for (row, &moment) in known.iter().enumerate() {
            order[moment] = row;
            for outcome in &carry.outcomes {
                columns[outcome.column][row] = columns[outcome.column][rows + moment];
            }
        }
        order.extend(known.len()..rows);
        let steps = all_steps(carry, &order, &lag_series, &mut columns);
        let by_moment = |value: &dyn Fn(usize, usize) -> f64| {
            let mut values = vec![0.0; rows + fitted];
            order.iter().enumerate().for_each(|(moment, &row)| values[row] = value(moment, row));
            values
        };
        for outcome in &carry.outcomes {
            let is_read = |moment| moment < fitted || !outcome.is_simulated;
            let is_given = |row: usize| !columns[outcome.column][row].is_nan();
            columns[outcome.is_seen] =
                by_moment(&|moment, row| f64::from(is_read(moment) && is_given(row)));
            if let Some(column) = outcome.is_fitted {
                columns[column] = by_moment(&|moment, _| f64::from(moment < fitted));
            }
        }
        if let Some(column) = carry.positions {
            let entries = plan.draws.schema()?.inputs().rows;
            columns[column] = by_moment(&|moment, _| {
                if moment < entries { moment as f64 } else { -1.0 - moment as f64 }
            });
        }

        let columns: Vec<Values> = columns.into_iter().map(Arc::new).collect();
        let mut timetables = Vec::new();
        for system in &carry.systems {
            let mut times = data.numeric(&system.rule.time)?.values.to_vec();
            if let Some(history) = history {
                times.extend_from_slice(&history.numeric(&system.rule.time)?.values);
            }
            timetables.push(Timetable::new(
                &system.rule,
                &times,
                &series(&system.rule.by)?,
                &columns,
            )?);
        }
        Ok(Self { columns, rows, order, fitted, steps, timetables, doubt })
    }

    /// The first of `columns` that is 0 in `row`.
    pub(super) fn lacking(&self, columns: &[usize], row: usize) -> Option<usize> {
        columns.iter().copied().find(|&column| self.columns[column][row] == 0.0)
    }

    /// For each lag and moment, the last moment that needs what it hands on, or 0 if none does.
    pub(super) fn last_uses(&self, carry: &Carry) -> Vec<Vec<usize>> {
        let mut last = vec![vec![0; self.order.len()]; carry.lags.len()];
        for (moment, &row) in self.order.iter().enumerate().rev() {
            let mut is_read = vec![row < self.rows; carry.lags.len()];
            for (lag, _) in carry.lags.iter().zip(&last).filter(|(_, last)| last[moment] > 0) {
                lag.needs.iter().for_each(|&other| is_read[other] = true);
            }
            for (k, steps) in self.steps.iter().enumerate().filter(|(k, _)| is_read[*k]) {
                if let Some(earlier) = steps.from(moment) {
                    last[k][earlier] = last[k][earlier].max(moment);
                }
            }
        }
        last
    }
}

fn fetch(plan: &Plan, source: &Source, table: &Data, is_optional: bool) -> Result<Vec<Values>> {
    let name = source.column();
    match table.find(name) {
        None if is_optional => Ok(vec![Arc::new(vec![f64::NAN; table.rows()])]),
        Some(column) if is_optional && column.missing() > 0 => {
            let given: Vec<usize> =
                (0..table.rows()).filter(|&row| !column.is_missing(row)).collect();
            let mut values = vec![f64::NAN; table.rows()];
            if !given.is_empty() {
                let found = fetch(plan, source, &table.take(&given), false)?;
                given.iter().zip(found[0].iter()).for_each(|(&row, &value)| values[row] = value);
            }
            Ok(vec![Arc::new(values)])
        }
        _ => Ok(source
            .fetch(plan.draws.schema()?, table)?
            .into_iter()
            .map(|own| own.values)
            .collect()),
    }
}

/// Refuses new groups of a latent series whose numbers do not rise from the last fitted one, since
/// each is taken for the next step.
fn check_new_times(
    plan: &Plan,
    rule: &LagRule,
    data: &Data,
    series: &[u32],
    columns: &[Vec<f64>],
) -> Result<()> {
    let source = plan.sources.iter().find(|(_, first)| Some(*first) == rule.levels);
    let Some((source, codes)) = source else { return Ok(()) };
    let name = source.column();
    let Ok(times) = data.numeric(name).map(|own| own.values) else { return Ok(()) };
    let fitted = plan.draws.schema()?.design.levels.get(name).filter(|_| rule.by.is_none());
    let end = fitted.and_then(|labels| labels.last()?.parse().ok()).unwrap_or(f64::NEG_INFINITY);
    let mut latest = FxHashMap::default();
    let mut met = FxHashSet::default();
    for (row, &time) in times.iter().enumerate() {
        if columns[*codes][row] >= 0.0 || !met.insert(time.to_bits()) {
            continue;
        }
        let last = latest.insert(series[row], time).unwrap_or(end);
        if time < last {
            let error = err!(
                InvalidValue,
                "column `{name}`, row {}: {} was not fitted, and does not follow {}; sort the new \
                 rows, and declare any earlier time with `levels({name})` before the fit",
                row + 1,
                number(time),
                number(last)
            );
            return Err(error.naming([name]).at_index(row));
        }
    }
    Ok(())
}

/// The series of each row of the table and then of each fitted row, numbered from 0.
fn series_codes(by: Option<&str>, data: &Data, history: Option<&Data>) -> Result<Vec<u32>> {
    let Some(by) = by else { return Ok(vec![0; data.rows() + history.map_or(0, Data::rows)]) };
    let given = data.factor(by)?;
    let Some(fitted) = history.map(|history| history.factor(by)).transpose()? else {
        return Ok(given.codes.clone());
    };
    let known: FxHashMap<&str, usize> = fitted.labels.iter().map(String::as_str).zip(0..).collect();
    let joined = |code: usize| {
        given.find(code, |label| known.get(label).copied()).unwrap_or(known.len() + code)
    };
    let joined: Vec<usize> = (0..given.labels.len()).map(joined).collect();
    Ok(given
        .codes
        .iter()
        .map(|&code| joined[code as usize] as u32)
        .chain(fitted.codes.iter().copied())
        .collect())
}

/// Whether each of the fitted rows, which are in `order`, has the lags that the prediction needs.
fn complete_rows(
    carry: &Carry,
    order: &[usize],
    series: &[Vec<u32>],
    columns: &mut [Vec<f64>],
) -> Vec<bool> {
    all_steps(carry, order, series, columns);
    let wanted = carry.lacks[..carry.first_fed].iter().chain(carry.lacks.last()).flatten();
    order.iter().map(|&row| wanted.clone().all(|&column| columns[column][row] != 0.0)).collect()
}

/// The steps of each lag among the rows in `order`. This fills their columns of what is present.
fn all_steps(
    carry: &Carry,
    order: &[usize],
    series: &[Vec<u32>],
    columns: &mut [Vec<f64>],
) -> Vec<Steps> {
    let lags = || carry.lags.iter().map(|lag| &lag.rule);
    let steps: Vec<Steps> =
        lags().zip(series).map(|(rule, series)| steps(rule, order, series, columns)).collect();
    lags().zip(series).for_each(|(rule, series)| columns[rule.present] = vec![0.0; series.len()]);
    for (moment, &row) in order.iter().enumerate() {
        for (rule, steps) in lags().zip(&steps) {
            let has_value = |earlier: usize| {
                rule.lacks.iter().all(|&column| columns[column][order[earlier]] != 0.0)
            };
            columns[rule.present][row] = f64::from(steps.from(moment).is_some_and(has_value));
        }
    }
    let kept = |(rule, steps): (&LagRule, Steps)| {
        let each = steps.iter().zip(order);
        each.map(|(earlier, &row)| earlier.filter(|_| columns[rule.present][row] != 0.0)).collect()
    };
    lags().zip(steps).map(kept).collect()
}

fn steps(rule: &LagRule, order: &[usize], series: &[u32], columns: &[Vec<f64>]) -> Steps {
    let Some(codes) = rule.levels.map(|column| &columns[column]) else {
        return Steps::back(rule.rows, &order.iter().map(|&row| series[row]).collect::<Vec<_>>());
    };
    // The first moment of each group: the fitted groups in their order, and then new ones as they come.
    let code = |moment: usize| codes[order[moment]];
    let mut firsts: Vec<usize> = (0..order.len()).collect();
    firsts.arrange_by(|&a, &b| code(a).total_cmp(&code(b)));
    firsts.dedup_by_key(|moment| code(*moment));
    firsts.arrange_by_key(|&moment| (code(moment) < 0.0).then_some(moment));
    let position: FxHashMap<u64, usize> =
        firsts.iter().map(|&moment| code(moment).to_bits()).zip(0..).collect();
    let back = Steps::back(
        rule.rows,
        &firsts.iter().map(|&moment| series[order[moment]]).collect::<Vec<_>>(),
    );
    let earlier = |moment: usize| {
        Some(firsts[back.from(position[&code(moment).to_bits()])?]).filter(|&first| first < moment)
    };
    (0..order.len()).map(earlier).collect()
}
