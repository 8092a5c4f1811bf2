//! The steps that a solution took, end to end in one vector.

use super::tableau::{STAGES, Stages};

/// A step's size, its method and its arrivals come before its points.
const HEADER: usize = 3;

/// The numbers that record one step of a system with these `states`.
pub(crate) fn step_len(states: usize) -> usize {
    HEADER + STAGES * (1 + states)
}

#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(super) size: f64,
    pub(super) is_implicit: bool,
    /// How many of the times that were asked for have the states at its end.
    pub(crate) arrivals: usize,
    /// The time, and then each state.
    pub(crate) points: &'a [Stages],
}

impl<'a> Step<'a> {
    pub(crate) fn read(record: &'a [f64]) -> Self {
        Self {
            size: record[0],
            is_implicit: record[1] != 0.0,
            arrivals: record[2] as usize,
            points: record[HEADER..].as_chunks().0,
        }
    }
}

/// Adds a step to `record`, as far as the `times` of its stages.
#[inline(always)]
pub(super) fn start_step(record: &mut Vec<f64>, size: f64, is_implicit: bool, times: Stages) {
    record.extend([size, f64::from(is_implicit), 0.0]);
    record.extend(times);
}

/// Counts an arrival for the last step, if there is one.
pub(super) fn mark_arrival(record: &mut [f64], states: usize) {
    if let Some(step) = record.len().checked_sub(step_len(states)) {
        record[step + 2] += 1.0;
    }
}
