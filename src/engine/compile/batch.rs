//! The log density at many points, for grids and importance ratios.

use rayon::prelude::*;

use super::evaluate::Weights;
use super::program::Program;
use crate::graph::{Points, Sym, Tape};

/// Operations that make a run of points worth a thread.
const TASK_WORK: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Batch {
    program: Program,
    /// Where the density has no rows left, a tape with the points as its lanes, and its parameters.
    lanes: Option<(Tape, Vec<usize>)>,
}

impl Batch {
    pub(in crate::engine) fn new(program: Program, rowless: Option<Sym<'_>>) -> Self {
        let rowless = rowless.filter(|_| program.arrays.is_none());
        Self {
            program,
            lanes: rowless.map(|density| Tape::over_slots(density.graph(), &[density])),
        }
    }

    /// Roughly the operations for each point.
    pub(crate) fn work(&self) -> usize {
        self.lanes.as_ref().map_or(self.program.work(), |(tape, _)| tape.lane_steps()).max(1)
    }

    pub(crate) fn log_likelihood(&self, point: &[f64]) -> f64 {
        let mut evaluator = self.program.evaluator();
        evaluator.weights = Weights::LIKELIHOOD;
        evaluator.at(point)[0]
    }

    /// Writes the log density at each point, which must be inside the support to mean anything.
    pub(crate) fn fill(&self, points: Points<'_>, out: &mut [f64]) {
        let size = (TASK_WORK / self.work()).max(16);
        let task = |(k, out): (usize, &mut [f64])| match &self.lanes {
            Some((tape, params)) => {
                let inputs: Vec<&[f64]> =
                    params.iter().map(|&at| &points.param(at)[k * size..]).collect();
                tape.fill(&mut tape.scratch(), &inputs, out.len(), out);
            }
            None => {
                let mut evaluator = self.program.evaluator();
                let mut point = vec![0.0; self.program.params];
                evaluator.parallel = false;
                for (index, out) in (k * size..).zip(out) {
                    point
                        .iter_mut()
                        .enumerate()
                        .for_each(|(at, value)| *value = points.param(at)[index]);
                    *out = evaluator.at(&point)[0];
                }
            }
        };
        if out.len() > 2 * size {
            out.par_chunks_mut(size).enumerate().for_each(task);
        } else {
            out.chunks_mut(size).enumerate().for_each(task);
        }
    }
}
