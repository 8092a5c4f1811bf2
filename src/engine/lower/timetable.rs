//! The rows of a system of ODEs, sorted into series and times.

use super::carried::OdeRule;
use crate::error::{Result, err};
use crate::expr::number;
use crate::graph::Values;

pub(crate) struct Timetable {
    /// For each series, its first row and its distinct times in rising order.
    pub(crate) series: Vec<(usize, Vec<f64>)>,
    /// For each row, its series and the position of its time.
    pub(crate) places: Vec<(usize, usize)>,
}

impl Timetable {
    /// For rows at `times`, each of which is in one of the series that `codes` number from 0.
    pub(crate) fn new(
        rule: &OdeRule,
        times: &[f64],
        codes: &[u32],
        columns: &[Values],
    ) -> Result<Self> {
        let OdeRule { name, time, .. } = rule;
        if let Some(row) = times.iter().position(|&time| time < 0.0) {
            let error = err!(
                InvalidValue,
                "column `{time}`, row {}: the time {} is negative, but `{name}` starts at time 0; \
                 count time from the start",
                row + 1,
                number(times[row])
            );
            return Err(error.naming([time]).at_index(row));
        }
        let mut order: Vec<usize> = (0..times.len()).collect();
        order.sort_by(|&a, &b| codes[a].cmp(&codes[b]).then(times[a].total_cmp(&times[b])));
        let mut table = Self { series: Vec::new(), places: vec![(0, 0); times.len()] };
        for rows in order.chunk_by(|&a, &b| codes[a] == codes[b]) {
            let mut own = Vec::new();
            for &row in rows {
                if own.last() != Some(&times[row]) {
                    own.push(times[row]);
                }
                table.places[row] = (table.series.len(), own.len() - 1);
            }
            table.series.push((rows.iter().copied().fold(rows[0], usize::min), own));
        }
        for (column, used) in &rule.fixed {
            let values = &columns[*column];
            let first = |row: usize| table.series[table.places[row].0].0;
            if let Some(row) = (0..times.len()).find(|&row| values[row] != values[first(row)]) {
                let error = err!(
                    InvalidValue,
                    "column `{used}`, row {}: it differs from row {}, but in the `ode` of `{name}` \
                     only `{time}` may change within a series; give each series its own solution \
                     with `by`, or write the change as a function of `{time}`",
                    row + 1,
                    first(row) + 1
                );
                return Err(error.naming([used]).at_index(row));
            }
        }
        Ok(table)
    }
}
