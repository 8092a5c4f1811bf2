//! What a compiled density is made of.

use std::sync::Arc;

use super::arrays::Arrays;
use crate::engine::term::TermKind;
use crate::graph::{Tape, Values};
use crate::numeric::Pattern;

/// Its output is the value, then the gradient, then the slots of minus the Hessian.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    /// The parameters that derivatives are taken in. The slots past these hold arrays,
    /// and constants that are set at run time.
    pub(crate) params: usize,
    /// How the Hessian is stored.
    pub(crate) pattern: Option<Arc<Pattern>>,
    pub(super) outputs: usize,
    pub(super) kernels: Vec<Kernel>,
    pub(super) arrays: Option<Arrays>,
}

/// An operation on one number costs about this many on the lanes of a vector.
const SCALAR_COST: usize = 16;

impl Program {
    /// Whether it reads arrays that are derived from the parameters.
    pub(crate) fn has_arrays(&self) -> bool {
        self.arrays.is_some()
    }

    /// Roughly the operations in an evaluation and a factorisation of its Hessian.
    pub(crate) fn newton_work(&self) -> usize {
        /// What a step costs however small the problem, in allocation and bookkeeping.
        const OVERHEAD: usize = 2000;
        let factor = self.pattern.as_ref().map_or(0, |pattern| pattern.factor_work());
        self.work() + factor + OVERHEAD
    }

    /// Roughly the vector operations on single numbers in one evaluation.
    pub(crate) fn work(&self) -> usize {
        let scalar = |kernel: &Kernel| kernel.tape.number_steps() + kernel.places.len();
        let kernels =
            self.kernels.iter().map(|kernel| kernel.work() + SCALAR_COST * scalar(kernel));
        kernels.sum::<usize>() + self.arrays.as_ref().map_or(0, Arrays::work)
    }
}

/// One term. Its reductions add rows into totals, and its entries add totals into the output.
#[derive(Clone, Debug)]
pub(super) struct Kernel {
    pub(super) tape: Tape,
    pub(super) rows: usize,
    pub(super) kind: TermKind,
    /// One for each lane input of the tape.
    pub(super) loads: Vec<Load>,
    /// One for each lane output of the tape, with the position of its first total.
    pub(super) reductions: Vec<(Reduction, usize)>,
    /// Design matrices: columns that loads and reductions read together.
    pub(super) designs: Vec<Vec<Values>>,
    /// How many totals there are. The first is always 1.
    pub(super) totals: usize,
    /// The totals of reductions that read data alone, in their places, or empty if there are none.
    pub(super) constants: Vec<f64>,
    pub(super) entries: Vec<Entry>,
    /// Where in the output each total of each entry goes, in turn.
    pub(super) places: Vec<u32>,
}

impl Kernel {
    pub(super) fn mark_stretches(&mut self) {
        /// Fewer totals do not pay for a call of a vector loop.
        const LONG: usize = 32;
        let mut left = &self.places[..];
        for entry in &mut self.entries {
            let (places, later) = left.split_at(entry.len as usize);
            entry.is_stretch = places.len() >= LONG && places.is_sorted_by(|a, b| a + 1 == *b);
            left = later;
        }
    }

    pub(super) fn work(&self) -> usize {
        let width = |design: usize| self.designs[design].len();
        let reductions = self.reductions.iter().map(|(reduction, _)| match *reduction {
            Reduction::Sum | Reduction::Rows => 0,
            Reduction::Dots(design) => 2 * width(design),
            Reduction::Gram(left, right) => width(left) * width(right) / 4,
            Reduction::Scatter(..) => SCALAR_COST,
        });
        let slopes = self.designs.first().map_or(0, Vec::len);
        self.rows * (self.tape.lane_steps() + slopes + reductions.sum::<usize>())
    }
}

/// A parameter's position, and a constant that multiplies it.
pub(super) type Coefficient = (usize, f64);

#[derive(Clone, Debug)]
pub(super) enum Load {
    Column(Values),
    /// A linear predictor.
    Linear {
        intercept: Vec<Coefficient>,
        /// One for each column of the design matrix.
        slopes: Vec<Coefficient>,
        design: usize,
        lookups: Vec<Lookup>,
    },
}

/// `scale * params[first + codes] * column`
#[derive(Clone, Debug)]
pub(super) struct Lookup {
    pub(super) first: usize,
    pub(super) scale: f64,
    pub(super) codes: Arc<Vec<u32>>,
    /// Whether each row's code is its own position, as in a series.
    pub(super) is_by_row: bool,
    pub(super) column: Option<Values>,
}

#[derive(Clone, Debug)]
pub(super) enum Reduction {
    Sum,
    /// One total for each column of a design matrix.
    Dots(usize),
    /// One total for each pair of columns of two design matrices.
    Gram(usize, usize),
    /// One total for each code. If rows come in long runs of one code, it has the end of each run.
    Scatter(Arc<Vec<u32>>, Option<Arc<Vec<u32>>>),
    /// One total for each row.
    Rows,
}

/// Adds `scale * (the tape's number) * totals[total]` to the output, for `len` totals from `first`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub(super) number: u32,
    pub(super) first: u32,
    pub(super) len: u32,
    /// Whether their places are many, and follow each other.
    pub(super) is_stretch: bool,
    pub(super) scale: f64,
}

impl Entry {
    pub(super) fn is_continued_by(&self, next: &Self) -> bool {
        self.number == next.number
            && self.scale == next.scale
            && self.first + self.len == next.first
    }
}
