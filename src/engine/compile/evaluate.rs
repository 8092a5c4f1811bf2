//! Runs a program at one point, with no allocation.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::{Kernel, Load, Program, Sink};
use crate::graph::{BLOCK, Io, Scratch, blocks};
use crate::numeric::{block, dispatch};

/// Operations that make a share of the rows worth a thread: some tens of microseconds.
const SHARE_WORK: usize = 200_000;

const MOST_SHARES: usize = 64;

/// What the priors and the likelihood are multiplied by.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Weights {
    pub(crate) prior: f64,
    pub(crate) likelihood: f64,
}

impl Weights {
    pub(crate) const POSTERIOR: Self = Self { prior: 1.0, likelihood: 1.0 };
}

/// A program with one caller's working memory.
pub(crate) struct Evaluator<'p> {
    pub(crate) program: &'p Program,
    pub(crate) weights: Weights,
    /// Whether large tables go to several threads. The result is the same either way.
    pub(crate) parallel: bool,
    states: Vec<State<'p>>,
    output: Vec<f64>,
}

struct State<'p> {
    panels: Vec<Vec<&'p [f64]>>,
    shares: Vec<Share>,
}

/// A run of rows with its own totals. The runs depend on the table alone, not on the threads.
struct Share {
    rows: Range<usize>,
    scratch: Scratch,
    totals: Vec<f64>,
    slopes: Vec<f64>,
}

impl Program {
    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        let states = self.kernels.iter().map(State::new).collect();
        Evaluator {
            program: self,
            weights: Weights::POSTERIOR,
            parallel: true,
            states,
            output: vec![0.0; self.outputs],
        }
    }
}

impl<'p> State<'p> {
    fn new(kernel: &'p Kernel) -> Self {
        // Shares cost a little even on one thread, so past the second they come more slowly.
        let wanted = (kernel.work() / SHARE_WORK).min(2).max(kernel.work() / (5 * SHARE_WORK));
        let count = wanted.min(kernel.rows / kernel.totals.max(BLOCK)).clamp(1, MOST_SHARES);
        // A power of two divides evenly among the usual numbers of cores.
        let size = kernel.rows.div_ceil(1 << count.ilog2()).next_multiple_of(BLOCK);
        let share = |start: usize| Share {
            rows: start..kernel.rows.min(start + size),
            scratch: kernel.tape.scratch(),
            totals: vec![1.0; kernel.totals],
            slopes: Vec::new(),
        };
        let panels = kernel
            .panels
            .iter()
            .map(|panel| panel.iter().map(|column| &column[..]).collect())
            .collect();
        Self { panels, shares: (0..kernel.rows).step_by(size).map(share).collect() }
    }
}

impl Evaluator<'_> {
    /// The value, then the gradient, then minus the Hessian, as far as the program goes.
    pub(crate) fn at(&mut self, params: &[f64]) -> &[f64] {
        self.output.fill(0.0);
        for (kernel, State { panels, shares }) in self.program.kernels.iter().zip(&mut self.states)
        {
            let weight =
                if kernel.likelihood { self.weights.likelihood } else { self.weights.prior };
            if weight == 0.0 {
                continue;
            }
            let run = |share: &mut Share| {
                kernel.tape.start(&mut share.scratch, params);
                if !kernel.sinks.is_empty() {
                    dispatch(Run { kernel, panels, params, share });
                }
            };
            match &mut shares[..] {
                [only] => run(only),
                shares if self.parallel && rayon::current_num_threads() > 1 => {
                    shares.par_iter_mut().for_each(run)
                }
                shares => shares.iter_mut().for_each(run),
            }
            let Some((first, others)) = shares.split_first_mut() else { continue };
            for other in others {
                first
                    .totals
                    .iter_mut()
                    .zip(&other.totals)
                    .skip(1)
                    .for_each(|(total, part)| *total += part);
            }
            for entry in &kernel.entries {
                let number = kernel.tape.number(&first.scratch, entry.number as usize);
                self.output[entry.to as usize] +=
                    weight * entry.scale * number * first.totals[entry.total as usize];
            }
        }
        &self.output
    }
}

struct Run<'a> {
    kernel: &'a Kernel,
    panels: &'a [Vec<&'a [f64]>],
    params: &'a [f64],
    share: &'a mut Share,
}

impl WithSimd for Run<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { kernel, panels, params, share: Share { rows, scratch, totals, slopes } } = self;
        totals[1..].fill(0.0);
        for rows in blocks(rows.clone()) {
            kernel.tape.run(
                simd,
                scratch,
                rows.len(),
                &mut Rows { kernel, panels, params, rows, totals, slopes },
            );
        }
    }
}

/// One block of rows, as the tape sees it.
struct Rows<'a> {
    kernel: &'a Kernel,
    panels: &'a [Vec<&'a [f64]>],
    params: &'a [f64],
    rows: Range<usize>,
    totals: &'a mut [f64],
    slopes: &'a mut Vec<f64>,
}

impl Io for Rows<'_> {
    #[inline(always)]
    fn load<S: Simd>(&mut self, simd: S, input: usize, lanes: &mut [f64]) {
        let (rows, params) = (self.rows.clone(), self.params);
        let (intercept, slopes, panel, lookups) = match &self.kernel.loads[input] {
            Load::Column(column) => return lanes.copy_from_slice(&column[rows]),
            Load::Linear { intercept, slopes, panel, lookups } => {
                (intercept, slopes, panel, lookups)
            }
        };
        let value = |&(at, scale): &(usize, f64)| scale * params[at];
        self.slopes.clear();
        self.slopes.extend(slopes.iter().map(value));
        block::combine(
            simd,
            lanes,
            intercept.iter().map(value).sum(),
            self.slopes,
            &self.panels[*panel],
            rows.clone(),
        );
        for lookup in lookups {
            let (entries, each) =
                (&params[lookup.first..], lanes.iter_mut().zip(&lookup.codes[rows.clone()]));
            match &lookup.column {
                Some(column) => {
                    for ((lane, &code), x) in each.zip(&column[rows.clone()]) {
                        *lane += lookup.scale * entries[code as usize] * x;
                    }
                }
                None => {
                    for (lane, &code) in each {
                        *lane += lookup.scale * entries[code as usize];
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn emit<S: Simd>(&mut self, simd: S, output: usize, lanes: &[f64]) {
        let ((sink, first), rows) = (&self.kernel.sinks[output], self.rows.clone());
        let totals = &mut self.totals[*first..];
        match *sink {
            Sink::Sum => totals[0] += block::sum(simd, lanes),
            Sink::Dots(panel) => block::dots(
                simd,
                &mut totals[..self.panels[panel].len()],
                lanes,
                &self.panels[panel],
                rows,
            ),
            Sink::Gram(left, right) => {
                let totals = &mut totals[..self.panels[left].len() * self.panels[right].len()];
                block::gram(
                    simd,
                    totals,
                    lanes,
                    &self.panels[left],
                    (left != right).then(|| &self.panels[right][..]),
                    rows,
                );
            }
            Sink::Scatter(ref codes) => {
                for (&code, lane) in codes[rows].iter().zip(lanes) {
                    totals[code as usize] += lane;
                }
            }
        }
    }
}
