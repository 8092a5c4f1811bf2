//! One direction of a circuit, with its products gathered into runs that vectors can do.

use std::ops::Range;

use pulp::{Simd, WithSimd};

use crate::numeric::dispatch;
use crate::numeric::lanes::Lanes;

/// The widest vector. A run's weights are padded to it with zeros, so the run may reach this far
/// past its end and change nothing.
pub(super) const PADDING: usize = crate::numeric::LINE;

/// Fewer products than this are quicker one at a time.
pub(super) const SHORTEST_RUN: usize = 3;

/// Whether each of a product's three places moves along a run, in the order tried.
const STRIDES: [[u32; 3]; 7] =
    [[1, 1, 1], [1, 1, 0], [1, 0, 1], [1, 0, 0], [0, 1, 1], [0, 1, 0], [0, 0, 1]];

/// For the places `[to, a, b]`, it adds `weight * a * b` to `to`.
#[derive(Clone, Copy)]
pub(super) struct Product {
    pub(super) places: [u32; 3],
    pub(super) weight: f64,
}

enum Step {
    /// If only one factor moves, it is the first.
    Run {
        moves: [bool; 3],
        places: [u32; 3],
        weights: Range<usize>,
    },
    Singles(Range<usize>),
    Roots(Range<usize>),
    /// The places of the roots, and the offset of their adjoints.
    ReverseRoots(Range<usize>, usize),
}

#[derive(Default)]
pub(super) struct Pass {
    steps: Vec<Step>,
    weights: Vec<f64>,
    singles: Vec<Product>,
}

impl Pass {
    /// Adds `products`, none of which reads a place that another writes.
    pub(super) fn add(&mut self, mut products: Vec<Product>) {
        for strides in STRIDES {
            if products.len() >= SHORTEST_RUN {
                products = self.take_runs(products, strides);
            }
        }
        let mut added = self.singles.len()..self.singles.len() + products.len();
        self.singles.extend(products);
        if let Some(Step::Singles(before)) =
            self.steps.pop_if(|step| matches!(step, Step::Singles(_)))
        {
            added.start = before.start;
        }
        self.steps.extend((!added.is_empty()).then_some(Step::Singles(added)));
    }

    /// Adds the runs with these `strides`, and returns the other products.
    fn take_runs(&mut self, mut products: Vec<Product>, strides: [u32; 3]) -> Vec<Product> {
        let lead = strides.iter().position(|&stride| stride == 1).expect("some place moves");
        // The products of a run differ only in how far along it they are.
        products.sort_unstable_by_key(|Product { places, .. }| {
            let start = |k: usize| u128::from(places[k].wrapping_sub(strides[k] * places[lead]));
            start(0) << 96 | start(1) << 64 | start(2) << 32 | u128::from(places[lead])
        });
        let follows =
            |a: &Product, b: &Product| (0..3).all(|k| a.places[k] + strides[k] == b.places[k]);
        let mut others = Vec::new();
        for run in products.chunk_by(follows) {
            if run.len() < SHORTEST_RUN {
                others.extend(run);
                continue;
            }
            let first = self.weights.len();
            self.weights.extend(run.iter().map(|product| product.weight));
            self.weights.resize(first + run.len().next_multiple_of(PADDING), 0.0);
            let order = if strides[1] < strides[2] { [0, 2, 1] } else { [0, 1, 2] };
            self.steps.push(Step::Run {
                moves: order.map(|k| strides[k] == 1),
                places: order.map(|k| run[0].places[k]),
                weights: first..self.weights.len(),
            });
        }
        others
    }

    /// Replaces the value in each of the `places` by one over its square root.
    pub(super) fn take_roots(&mut self, places: Range<usize>) {
        self.steps.extend((!places.is_empty()).then_some(Step::Roots(places)));
    }

    /// The reverse rule of that, and of the logs of the results.
    pub(super) fn reverse_roots(&mut self, places: Range<usize>, adjoints: usize) {
        self.steps.extend((!places.is_empty()).then_some(Step::ReverseRoots(places, adjoints)));
    }

    pub(super) fn run(&self, memory: &mut [f64]) {
        dispatch(AllSteps { pass: self, memory });
    }
}

struct AllSteps<'a> {
    pass: &'a Pass,
    memory: &'a mut [f64],
}

impl WithSimd for AllSteps<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { pass, memory } = self;
        for step in &pass.steps {
            match step {
                Step::Run { moves, places, weights } => {
                    let weights = &pass.weights[weights.clone()];
                    match moves {
                        [true, true, true] => run(simd, memory, [true; 3], *places, weights),
                        [true, true, _] => run(simd, memory, [true, true, false], *places, weights),
                        [true, _, _] => run(simd, memory, [true, false, false], *places, weights),
                        [_, _, true] => run(simd, memory, [false, true, true], *places, weights),
                        _ => run(simd, memory, [false, true, false], *places, weights),
                    }
                }
                Step::Singles(products) => {
                    add_singly(memory, &pass.singles[products.clone()]);
                }
                Step::Roots(places) => {
                    for value in &mut memory[places.clone()] {
                        *value = value.sqrt().recip();
                    }
                }
                Step::ReverseRoots(places, offset) => {
                    let (values, adjoints) = memory.split_at_mut(*offset);
                    let roots = &values[places.clone()];
                    for (adjoint, root) in adjoints[places.clone()].iter_mut().zip(roots) {
                        *adjoint = -0.5 * root * root * (1.0 + root * *adjoint);
                    }
                }
            }
        }
    }
}

/// Products that go to one place in turn are summed first, so that none waits for the last's store.
#[inline(always)]
fn add_singly(memory: &mut [f64], products: &[Product]) {
    for alike in products.chunk_by(|a, b| a.places[0] == b.places[0]) {
        let to = alike[0].places[0] as usize;
        let mut sum = memory[to];
        for &Product { places: [_, a, b], weight } in alike {
            sum += weight * memory[a as usize] * memory[b as usize];
        }
        memory[to] = sum;
    }
}

/// Each caller gives `moves` as constants, so that the loop has no branch.
#[inline(always)]
fn run<S: Simd>(simd: S, memory: &mut [f64], moves: [bool; 3], places: [u32; 3], weights: &[f64]) {
    let [to, a, b] = [places[0] as usize, places[1] as usize, places[2] as usize];
    let mut left = Lanes::splat(simd, if moves[1] { 0.0 } else { memory[a] });
    let mut right = Lanes::splat(simd, if moves[2] { 0.0 } else { memory[b] });
    let mut total = Lanes::splat(simd, 0.0);
    for (k, &weight) in S::as_simd_f64s(weights).0.iter().enumerate() {
        let along = k * S::F64_LANES;
        if moves[1] {
            left.1 = *vector::<S>(memory, a + along);
        }
        if moves[2] {
            right.1 = *vector::<S>(memory, b + along);
        }
        if moves[0] {
            let sum = vector::<S>(memory, to + along);
            *sum = (Lanes(simd, weight) * left).mul_add(right, Lanes(simd, *sum)).1;
        } else {
            total = (Lanes(simd, weight) * left).mul_add(right, total);
        }
    }
    if !moves[0] {
        memory[to] += total.sum();
    }
}

#[inline(always)]
fn vector<S: Simd>(memory: &mut [f64], first: usize) -> &mut S::f64s {
    &mut S::as_mut_simd_f64s(&mut memory[first..first + S::F64_LANES]).0[0]
}
