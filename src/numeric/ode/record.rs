//! The steps that a solution took, end to end in one vector.

use super::tableau::STAGES;

const HEADER: usize = 3;

/// The numbers that record one step of a system with these `states`.
pub(crate) fn step_len(states: usize) -> usize {
    HEADER + STAGES * (1 + states)
}

#[derive(Clone, Copy)]
pub(crate) struct Step<'a> {
    pub(super) size: f64,
    pub(super) is_implicit: bool,
    /// Whether it ends at one of the times that were asked for.
    pub(crate) arrives: bool,
    /// For each stage, its time and then its states.
    pub(crate) points: &'a [f64],
}

impl<'a> Step<'a> {
    pub(crate) fn read(record: &'a [f64]) -> Self {
        Self {
            size: record[0],
            is_implicit: record[1] != 0.0,
            arrives: record[2] != 0.0,
            points: &record[HEADER..],
        }
    }

    pub(super) fn write(self, record: &mut Vec<f64>) {
        record.extend([self.size, f64::from(self.is_implicit), f64::from(self.arrives)]);
        record.extend_from_slice(self.points);
    }
}
