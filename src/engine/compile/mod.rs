//! A log density compiled with its derivatives, as tapes over blocks of rows.
//!
//! Row-wise work splits into linear predictors and a small function of them. That function is
//! differentiated symbolically; the gradient is then `X'g` and the Hessian `X'WX`, with
//! scatter-adds for groups.

mod assemble;
mod batch;
mod evaluate;
mod layout;
mod predictors;

use std::sync::Arc;

pub(super) use assemble::compile;
pub(crate) use batch::Batch;
pub(crate) use evaluate::{Evaluator, Weights};

use crate::graph::{Tape, Values};
use crate::numeric::Shape;

/// How many derivatives a program gives.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum Order {
    Value,
    Gradient,
    Hessian,
}

/// Its output is the value, then the gradient, then the slots of minus the Hessian.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub(crate) params: usize,
    /// How the Hessian is stored.
    pub(crate) shape: Option<Arc<Shape>>,
    outputs: usize,
    kernels: Vec<Kernel>,
}

impl Program {
    /// Roughly the vector operations on single numbers in one evaluation.
    pub(crate) fn work(&self) -> usize {
        self.kernels
            .iter()
            .map(|kernel| kernel.work() + 16 * (kernel.tape.number_steps() + kernel.entries.len()))
            .sum()
    }
}

/// One term. Its sinks add rows into totals, and its entries add totals into the output.
#[derive(Clone, Debug)]
struct Kernel {
    tape: Tape,
    rows: usize,
    likelihood: bool,
    loads: Vec<Load>,
    /// Each with the position of its first total.
    sinks: Vec<(Sink, usize)>,
    /// Lists of columns that loads and sinks read together.
    panels: Vec<Vec<Values>>,
    /// How many totals there are. The first is always 1.
    totals: usize,
    entries: Vec<Entry>,
}

impl Kernel {
    fn work(&self) -> usize {
        let width = |panel: usize| self.panels[panel].len();
        let sinks = self.sinks.iter().map(|(sink, _)| match *sink {
            Sink::Sum => 0,
            Sink::Dots(panel) => 2 * width(panel),
            Sink::Gram(left, right) => width(left) * width(right) / 4,
            Sink::Scatter(_) => 16,
        });
        self.rows
            * (self.tape.lane_steps()
                + self.panels.first().map_or(0, Vec::len)
                + sinks.sum::<usize>())
    }
}

/// A parameter times a constant.
type Coefficient = (usize, f64);

#[derive(Clone, Debug)]
enum Load {
    Column(Values),
    Linear {
        intercept: Vec<Coefficient>,
        slopes: Vec<Coefficient>,
        panel: usize,
        lookups: Vec<Lookup>,
    },
}

/// `scale * params[first + codes] * column`
#[derive(Clone, Debug)]
struct Lookup {
    first: usize,
    scale: f64,
    codes: Arc<Vec<u32>>,
    column: Option<Values>,
}

#[derive(Clone, Debug)]
enum Sink {
    Sum,
    /// One total for each column of the panel.
    Dots(usize),
    /// One total for each pair of columns of two panels.
    Gram(usize, usize),
    /// One total for each code.
    Scatter(Arc<Vec<u32>>),
}

/// `output[to] += scale * (the tape's number) * totals[total]`
#[derive(Clone, Copy, Debug)]
struct Entry {
    to: u32,
    number: u32,
    total: u32,
    scale: f64,
}
