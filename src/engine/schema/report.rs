//! What a fit reports, where that is not just its free parameters.

use std::ops::Range;

use rayon::prelude::*;

use super::names::Names;
use crate::graph::{ArrayPlan, Interval, Points};

/// Draws that one task works through, so that making its memory costs little.
const TASK_DRAWS: usize = 256;

#[derive(Debug, Default)]
pub(crate) struct Report {
    /// One for each entry.
    pub(crate) names: Names,
    pub(crate) places: Vec<Place>,
    pub(crate) arrays: Vec<Layout>,
    pub(in crate::engine) worked_out: Vec<Worked>,
    /// Bounds on each of those.
    pub(in crate::engine) ranges: Vec<Interval>,
    pub(in crate::engine) plan: Option<ArrayPlan>,
}

/// Where an entry's value is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Param(usize),
    /// Among those that are worked out.
    Worked(usize),
}

#[derive(Clone, Copy, Debug)]
pub(in crate::engine) enum Worked {
    Constant(f64),
    Slot(usize),
}

/// A vector or matrix, whose entries lie together with the last axis changing fastest.
#[derive(Debug)]
pub(crate) struct Layout {
    pub(crate) name: String,
    /// The labels along each axis.
    pub(crate) labels: Vec<Vec<String>>,
    pub(crate) entries: Range<usize>,
}

impl Report {
    /// How many entries are worked out from the parameters.
    pub(crate) fn worked_len(&self) -> usize {
        self.worked_out.len()
    }

    pub(crate) fn range(&self, worked: usize) -> Interval {
        self.ranges[worked]
    }

    pub(crate) fn layout(&self, name: &str) -> Option<&Layout> {
        self.arrays.iter().find(|array| array.name == name)
    }

    /// For each entry, the number of axes of its array.
    pub(crate) fn ranks(&self) -> Vec<usize> {
        let mut ranks = vec![0; self.places.len()];
        self.arrays.iter().for_each(|array| ranks[array.entries.clone()].fill(array.labels.len()));
        ranks
    }

    /// Each entry that is worked out, in turn, at all the `points`.
    pub(crate) fn values(&self, points: Points<'_>) -> Vec<f64> {
        let count = points.count;
        let mut values = vec![0.0; self.worked_len() * count];
        let mut tasks: Vec<Vec<&mut [f64]>> =
            (0..count.div_ceil(TASK_DRAWS)).map(|_| Vec::new()).collect();
        for entry in values.chunks_mut(count) {
            tasks
                .iter_mut()
                .zip(entry.chunks_mut(TASK_DRAWS))
                .for_each(|(task, part)| task.push(part));
        }
        tasks.into_par_iter().enumerate().for_each(|(task, mut entries)| {
            let mut state = self.plan.as_ref().map(ArrayPlan::state);
            let mut point = vec![0.0; points.values.len() / count];
            for (k, draw) in (task * TASK_DRAWS..count).take(TASK_DRAWS).enumerate() {
                point.iter_mut().enumerate().for_each(|(at, x)| *x = points.param(at)[draw]);
                let slots = state.as_mut().map_or(&point[..], |state| state.forward(&point));
                for (entry, worked) in entries.iter_mut().zip(&self.worked_out) {
                    entry[k] = match *worked {
                        Worked::Constant(value) => value,
                        Worked::Slot(slot) => slots[slot],
                    };
                }
            }
        });
        values
    }

    /// Calls `each` with the value of each of the `wanted` entries that are worked out, and its
    /// gradient in the parameters at `point`.
    pub(crate) fn linearise(
        &self,
        point: &[f64],
        wanted: impl IntoIterator<Item = usize>,
        mut each: impl FnMut(f64, &[f64]),
    ) {
        let mut state = self.plan.as_ref().map(ArrayPlan::state);
        let slots = state.as_mut().map_or(point, |state| state.forward(point)).to_vec();
        for at in wanted {
            match (self.worked_out[at], &mut state) {
                (Worked::Slot(slot), Some(state)) => {
                    state.adjoints().fill(0.0);
                    state.adjoints()[slot] = 1.0;
                    state.reverse();
                    each(slots[slot], &state.adjoints()[..point.len()]);
                }
                (Worked::Constant(value), _) => each(value, &vec![0.0; point.len()]),
                (Worked::Slot(_), None) => unreachable!("a slot is of the plan"),
            }
        }
    }
}
