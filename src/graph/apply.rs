//! Expressions of whole arrays, evaluated element by element.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use super::{BLOCK, Io, Role, Scratch, Sym, Tape, View};
use crate::numeric::dispatch;

/// Which elements of the inputs a block reads.
#[derive(Clone, Debug)]
pub(crate) enum Span<'a> {
    Run(Range<usize>),
    Picked(&'a [u32]),
}

impl Span<'_> {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Run(run) => run.len(),
            Self::Picked(at) => at.len(),
        }
    }

    #[inline(always)]
    pub(crate) fn copy(&self, from: &[f64], to: &mut [f64]) {
        match self {
            Self::Run(run) => to.copy_from_slice(&from[run.clone()]),
            Self::Picked(at) => {
                to.iter_mut().zip(*at).for_each(|(to, &at)| *to = from[at as usize])
            }
        }
    }
}

/// `run` cut into blocks.
pub(crate) fn blocks(run: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    run.clone().step_by(BLOCK).map(move |start| start..run.end.min(start + BLOCK))
}

impl Tape {
    /// A tape for `roots` whose lane inputs are the graph's columns, by their own indices.
    pub(crate) fn over_columns<'g>(graph: &'g super::Graph, roots: &[Sym<'g>]) -> Self {
        Self::compile(graph, roots, &[], |node| match node.view() {
            View::Column(index) => Role::Lanes(index),
            _ => Role::Computed,
        })
    }

    /// Runs one block of `inputs`, and writes output `k` to `out` from `k * stride` on.
    pub(crate) fn block(
        &self,
        scratch: &mut Scratch,
        inputs: &[&[f64]],
        span: Span<'_>,
        out: &mut [f64],
        stride: usize,
    ) {
        dispatch(Block { tape: self, scratch, arrays: Arrays { inputs, span, out, stride } });
    }

    /// Runs over all `len` elements of `inputs`, and writes the outputs end to end.
    pub(crate) fn fill(
        &self,
        scratch: &mut Scratch,
        inputs: &[&[f64]],
        len: usize,
        out: &mut [f64],
    ) {
        for run in blocks(0..len) {
            let out = out.get_mut(run.start..).unwrap_or_default();
            self.block(scratch, inputs, Span::Run(run), out, len);
        }
    }
}

impl Sym<'_> {
    /// The values of an expression of `columns`, each `len` long.
    pub(crate) fn evaluate(self, columns: &[&[f64]], len: usize) -> Vec<f64> {
        let tape = Tape::over_columns(self.graph(), &[self]);
        let mut values = vec![0.0; len];
        tape.fill(&mut tape.scratch_for(len), columns, len, &mut values);
        values
    }
}

struct Arrays<'a> {
    inputs: &'a [&'a [f64]],
    span: Span<'a>,
    out: &'a mut [f64],
    stride: usize,
}

impl Io for Arrays<'_> {
    #[inline(always)]
    fn load<S: Simd>(&mut self, _: S, input: usize, lanes: &mut [f64]) {
        self.span.copy(self.inputs[input], lanes);
    }

    #[inline(always)]
    fn emit<S: Simd>(&mut self, _: S, output: usize, lanes: &[f64]) {
        self.out[output * self.stride..][..lanes.len()].copy_from_slice(lanes);
    }
}

struct Block<'a> {
    tape: &'a Tape,
    scratch: &'a mut Scratch,
    arrays: Arrays<'a>,
}

impl WithSimd for Block<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        self.tape.run(simd, self.scratch, self.arrays.span.len(), &mut self.arrays);
    }
}
