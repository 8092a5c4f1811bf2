//! Runs a program at one point, with no allocation.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::program::{Kernel, Load, Program, Reduction};
use crate::engine::term::TermKind;
use crate::graph::{ArrayState, BLOCK, Io, Scratch, blocks};
use crate::numeric::{block, dispatch, slices};

/// Operations that make a chunk of the rows worth a thread: some tens of microseconds.
const CHUNK_WORK: usize = 200_000;

const MOST_CHUNKS: usize = 64;

/// What each [`TermKind`] is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Weights {
    pub(crate) prior: f64,
    pub(crate) effects: f64,
    pub(crate) likelihood: f64,
}

impl Weights {
    pub(crate) const POSTERIOR: Self = Self { prior: 1.0, effects: 1.0, likelihood: 1.0 };
    pub(crate) const PRIOR: Self = Self { prior: 1.0, effects: 0.0, likelihood: 0.0 };
    pub(crate) const EFFECTS: Self = Self { prior: 0.0, effects: 1.0, likelihood: 0.0 };
    pub(crate) const LIKELIHOOD: Self = Self { prior: 0.0, effects: 0.0, likelihood: 1.0 };

    fn of(self, kind: TermKind) -> f64 {
        match kind {
            TermKind::Prior => self.prior,
            TermKind::Effects => self.effects,
            TermKind::Likelihood => self.likelihood,
        }
    }
}

/// A program with one caller's working memory.
pub(crate) struct Evaluator<'p> {
    pub(crate) program: &'p Program,
    pub(crate) weights: Weights,
    /// Whether large tables go to several threads. The result is the same either way.
    pub(crate) parallel: bool,
    states: Vec<State<'p>>,
    arrays: Option<ArrayState<'p>>,
    output: Vec<f64>,
}

struct State<'p> {
    designs: Vec<Vec<&'p [f64]>>,
    chunks: Vec<Chunk>,
}

/// A run of rows with its own totals. The runs depend on the table alone, not on the threads.
struct Chunk {
    rows: Range<usize>,
    scratch: Scratch,
    totals: Vec<f64>,
    slopes: Vec<f64>,
}

impl Program {
    pub(crate) fn evaluator(&self) -> Evaluator<'_> {
        let states = self.kernels.iter().map(State::new).collect();
        let for_arrays = self.arrays.as_ref().map_or(0, |arrays| arrays.adjoints() + arrays.pairs);
        Evaluator {
            program: self,
            weights: Weights::POSTERIOR,
            parallel: true,
            states,
            arrays: self.arrays.as_ref().map(|arrays| arrays.plan.state()),
            output: vec![0.0; self.outputs + for_arrays],
        }
    }
}

impl Kernel {
    /// The totals, if the tape reads no parameter.
    pub(super) fn totals_of_data(&self) -> Vec<f64> {
        let State { designs, chunks } = State::new(self);
        let mut totals = vec![0.0; self.totals];
        for mut chunk in chunks {
            chunk.run(self, &designs, &[]);
            totals.iter_mut().zip(chunk.totals).skip(1).for_each(|(total, part)| *total += part);
        }
        totals
    }
}

impl Chunk {
    #[inline]
    fn run(&mut self, kernel: &Kernel, designs: &[Vec<&[f64]>], params: &[f64]) {
        kernel.tape.start(&mut self.scratch, params);
        if self.rows.start == 0 && !kernel.constants.is_empty() {
            self.totals[1..].copy_from_slice(&kernel.constants[1..]);
        } else if self.totals.len() > 1 {
            self.totals[1..].fill(0.0);
        }
        if !kernel.reductions.is_empty() {
            dispatch(Run { kernel, designs, params, chunk: self });
        }
    }
}

impl<'p> State<'p> {
    fn new(kernel: &'p Kernel) -> Self {
        // Chunks cost a little even on one thread, so past the second they come more slowly.
        let wanted = (kernel.work() / CHUNK_WORK).min(2).max(kernel.work() / (5 * CHUNK_WORK));
        let count = wanted.min(kernel.rows / kernel.totals.max(BLOCK)).clamp(1, MOST_CHUNKS);
        // A power of two divides evenly among the usual numbers of cores.
        let size = kernel.rows.div_ceil(1 << count.ilog2()).next_multiple_of(BLOCK);
        let chunk = |start: usize| Chunk {
            rows: start..kernel.rows.min(start + size),
            scratch: kernel.tape.scratch_for(kernel.rows),
            totals: vec![1.0; kernel.totals],
            slopes: Vec::new(),
        };
        let designs = kernel
            .designs
            .iter()
            .map(|design| design.iter().map(|column| &column[..]).collect())
            .collect();
        Self { designs, chunks: (0..kernel.rows).step_by(size).map(chunk).collect() }
    }
}

impl Evaluator<'_> {
    /// The value, then the gradient, then minus the Hessian, as far as the program goes.
    /// Any run-time constants follow the `params`, at their slots.
    pub(crate) fn at(&mut self, params: &[f64]) -> &[f64] {
        let params = self.arrays.as_mut().map_or(params, |arrays| arrays.forward(params));
        self.output.fill(0.0);
        for (kernel, State { designs, chunks }) in self.program.kernels.iter().zip(&mut self.states)
        {
            let weight = self.weights.of(kernel.kind);
            if weight == 0.0 {
                continue;
            }
            let run = |chunk: &mut Chunk| chunk.run(kernel, designs, params);
            match &mut chunks[..] {
                [only] => run(only),
                chunks if self.parallel && rayon::current_num_threads() > 1 => {
                    chunks.par_iter_mut().for_each(run)
                }
                chunks => chunks.iter_mut().for_each(run),
            }
            let Some((first, others)) = chunks.split_first_mut() else { continue };
            for other in others {
                first
                    .totals
                    .iter_mut()
                    .zip(&other.totals)
                    .skip(1)
                    .for_each(|(total, part)| *total += part);
            }
            let output = &mut self.output[..];
            let mut left = &kernel.places[..];
            for entry in &kernel.entries {
                let number = kernel.tape.number(&first.scratch, entry.number as usize);
                let times = weight * entry.scale * number;
                let totals = &first.totals[entry.first as usize..][..entry.len as usize];
                let (places, later) = left.split_at(totals.len());
                left = later;
                if entry.is_stretch {
                    let sums = &mut output[places[0] as usize..][..totals.len()];
                    slices::add_products(sums, &[times], totals);
                    continue;
                }
                for (total, &place) in totals.iter().zip(places) {
                    output[place as usize] += times * total;
                }
            }
        }
        let (output, found) = self.output.split_at_mut(self.program.outputs);
        if let Some((arrays, state)) = self.program.arrays.as_ref().zip(self.arrays.as_mut()) {
            arrays.pull_back(state, found, output);
        }
        output
    }
}

struct Run<'a> {
    kernel: &'a Kernel,
    designs: &'a [Vec<&'a [f64]>],
    params: &'a [f64],
    chunk: &'a mut Chunk,
}

impl WithSimd for Run<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { kernel, designs, params, chunk: Chunk { rows, scratch, totals, slopes } } = self;
        for rows in blocks(rows.clone()) {
            kernel.tape.run(
                simd,
                scratch,
                rows.len(),
                &mut Rows { kernel, designs, params, rows, totals, slopes },
            );
        }
    }
}

/// One block of rows, as the tape sees it.
struct Rows<'a> {
    kernel: &'a Kernel,
    designs: &'a [Vec<&'a [f64]>],
    params: &'a [f64],
    rows: Range<usize>,
    totals: &'a mut [f64],
    slopes: &'a mut Vec<f64>,
}

impl Io for Rows<'_> {
    #[inline(always)]
    fn load<S: Simd>(&mut self, simd: S, input: usize, lanes: &mut [f64]) {
        let rows = self.rows.clone();
        let params = self.params;
        let (intercept, slopes, design, lookups) = match &self.kernel.loads[input] {
            Load::Column(column) => return lanes.copy_from_slice(&column[rows]),
            Load::Linear { intercept, slopes, design, lookups } => {
                (intercept, slopes, design, lookups)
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
            &self.designs[*design],
            rows.clone(),
        );
        for lookup in lookups {
            let entries = &params[lookup.first..];
            if lookup.is_by_row {
                let entries = &entries[rows.clone()];
                match &lookup.column {
                    Some(column) => {
                        for ((lane, entry), x) in
                            lanes.iter_mut().zip(entries).zip(&column[rows.clone()])
                        {
                            *lane += lookup.scale * entry * x;
                        }
                    }
                    None => {
                        for (lane, entry) in lanes.iter_mut().zip(entries) {
                            *lane += lookup.scale * entry;
                        }
                    }
                }
                continue;
            }
            let each = lanes.iter_mut().zip(&lookup.codes[rows.clone()]);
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
        let (reduction, first) = &self.kernel.reductions[output];
        let rows = self.rows.clone();
        let totals = &mut self.totals[*first..];
        match *reduction {
            Reduction::Sum => totals[0] += block::sum(simd, lanes),
            Reduction::Dots(design) => block::dots(
                simd,
                &mut totals[..self.designs[design].len()],
                lanes,
                &self.designs[design],
                rows,
            ),
            Reduction::Gram(left, right) => {
                let totals = &mut totals[..self.designs[left].len() * self.designs[right].len()];
                block::gram(
                    simd,
                    totals,
                    lanes,
                    &self.designs[left],
                    (left != right).then(|| &self.designs[right][..]),
                    rows,
                );
            }
            Reduction::Rows => totals[rows].copy_from_slice(lanes),
            Reduction::Scatter(ref codes, Some(ref ends)) => {
                let mut run = ends.partition_point(|&end| end as usize <= rows.start);
                let mut start = rows.start;
                while start < rows.end {
                    let end = rows.end.min(ends[run] as usize);
                    let own = &lanes[start - rows.start..end - rows.start];
                    totals[codes[start] as usize] += block::sum(simd, own);
                    start = end;
                    run += 1;
                }
            }
            Reduction::Scatter(ref codes, None) => {
                for (&code, lane) in codes[rows].iter().zip(lanes) {
                    totals[code as usize] += lane;
                }
            }
        }
    }
}
