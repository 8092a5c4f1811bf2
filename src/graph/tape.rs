//! A graph flattened for evaluation: a part on plain numbers, run once, and a part on lanes, run
//! over blocks with no allocation. The lanes are rows when fitting and draws when predicting.

use std::cell::Cell;

use pulp::{Simd, WithSimd};

use super::op::Loop;
use super::prelude::{FIRST_SLOTS, NOTHING, Prelude};
use super::{Follow, Graph, Op, Sym, View, node_map};
use crate::numeric::{LINE, aligned};

/// Lanes in a block: enough to hide the cost of a step, few enough to stay in the first cache.
pub(crate) const BLOCK: usize = 256;

/// How the caller supplies a node.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    /// As one number, with this index into the slice given to [`Tape::start`].
    Number(usize),
    /// As a value for each lane, through [`Io::load`] with this index.
    Lanes(usize),
    /// Not at all: the tape computes it.
    Computed,
}

/// Where a block's lanes come from and go to.
pub(crate) trait Io {
    fn load<S: Simd>(&mut self, simd: S, input: usize, lanes: &mut [f64]);
    fn emit<S: Simd>(&mut self, simd: S, output: usize, lanes: &[f64]);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Slot(u32),
    Register(u32),
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Load { input: u32, to: u32 },
    Splat { slot: u32, to: u32 },
    Apply { op: Op, operands: [Place; 3], to: u32 },
    Emit { output: u32, from: u32 },
}

impl Step {
    /// The slots that it reads.
    fn slots(&self) -> impl Iterator<Item = u32> {
        let places = match *self {
            Self::Splat { slot, .. } => [Place::Slot(slot); 3],
            Self::Apply { operands, .. } => operands,
            Self::Load { .. } | Self::Emit { .. } => [Place::Slot(NOTHING); 3],
        };
        places.into_iter().map(|place| if let Place::Slot(slot) = place { slot } else { NOTHING })
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Tape {
    /// The slots before any step: constants are in place.
    slots: Vec<f64>,
    /// (index into the caller's numbers, slot)
    numbers: Vec<(u32, u32)>,
    prelude: Prelude,
    number_outputs: Vec<u32>,
    steps: Vec<Step>,
    registers: usize,
}

/// One thread's working memory for one tape.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scratch {
    slots: Vec<f64>,
    registers: Vec<f64>,
    /// The lanes in each register.
    stride: usize,
}

impl Tape {
    /// A tape that emits each of `lanes` and leaves each of `numbers` in a slot.
    /// `role` is asked once about each node that they reach.
    pub(crate) fn compile<'g>(
        graph: &'g Graph,
        lanes: &[Sym<'g>],
        numbers: &[Sym<'g>],
        mut role: impl FnMut(Sym<'g>) -> Role,
    ) -> Self {
        let mut roles = Vec::with_capacity(32);
        let order = graph.reach(&[lanes, numbers].concat(), &mut |node| {
            let role = if node.as_const().is_some() { Role::Computed } else { role(node) };
            roles.push(role);
            if role == Role::Computed { Follow::Operands } else { Follow::Nothing }
        });
        roles.reverse();
        Self::of_nodes(order, roles, lanes, numbers)
    }

    /// The nodes in `order` have these `roles`.
    fn of_nodes<'g>(
        order: Vec<Sym<'g>>,
        roles: Vec<Role>,
        lanes: &[Sym<'g>],
        numbers: &[Sym<'g>],
    ) -> Self {
        // Each output with its node, in the order of the nodes.
        let mut outputs: Vec<_> = lanes.iter().zip(0..).map(|(node, k)| [node.id(), k]).collect();
        outputs.sort_unstable();
        let mut outputs = outputs.into_iter().peekable();

        let mut tape = Self { prelude: Prelude::with_capacity(order.len()), ..Self::default() };
        tape.slots.reserve(FIRST_SLOTS.len() + order.len());
        tape.slots.extend(FIRST_SLOTS);
        tape.steps.reserve(if lanes.is_empty() { 0 } else { order.len() + lanes.len() });
        let mut places = node_map(&order);
        // Until `allocate`, each lane value has a register of its own, and is loaded at first use.
        let mut unloaded: Vec<Option<u32>> = Vec::with_capacity(order.len());
        for (node, role) in order.into_iter().zip(roles) {
            let place = match (role, node.view()) {
                (Role::Lanes(input), _) => {
                    unloaded.push(Some(input as u32));
                    Place::Register(unloaded.len() as u32 - 1)
                }
                (Role::Number(index), _) => {
                    tape.numbers.push((index as u32, tape.slots.len() as u32));
                    tape.slot(0.0)
                }
                (_, View::Op(op, operands)) => {
                    let place = |k: usize| {
                        if k < op.operands() { places[&operands[k]] } else { Place::Slot(NOTHING) }
                    };
                    tape.apply(op, std::array::from_fn(place), &mut unloaded)
                }
                _ => tape.slot(node.as_const().expect("a leaf is a constant or is supplied")),
            };
            places.insert(node, place);
            while let Some([_, output]) = outputs.next_if(|&[id, _]| id == node.id()) {
                let from = tape.in_register(place, &mut unloaded);
                tape.steps.push(Step::Emit { output, from });
            }
        }
        let slot = |node| match places[node] {
            Place::Slot(slot) => slot,
            Place::Register(_) => unreachable!("a number output depends on no lanes"),
        };
        tape.number_outputs = numbers.iter().map(slot).collect();
        let wanted = tape.steps.iter().flat_map(Step::slots).chain(tape.number_outputs.clone());
        tape.prelude.fuse(tape.slots.len(), wanted);
        tape.allocate(unloaded.len());
        tape
    }

    fn slot(&mut self, value: f64) -> Place {
        self.slots.push(value);
        Place::Slot(self.slots.len() as u32 - 1)
    }

    fn apply(
        &mut self,
        op: Op,
        mut operands: [Place; 3],
        unloaded: &mut Vec<Option<u32>>,
    ) -> Place {
        if let [Place::Slot(a), Place::Slot(b), Place::Slot(c)] = operands {
            self.prelude.push(op, [a, b, c], self.slots.len() as u32);
            return self.slot(0.0);
        }
        for (k, place) in operands.iter_mut().enumerate().take(op.operands()) {
            if matches!(place, Place::Register(_)) || !reads_slot(op, k) {
                *place = Place::Register(self.in_register(*place, unloaded));
            }
        }
        let to = unloaded.len() as u32;
        unloaded.push(None);
        self.steps.push(Step::Apply { op, operands, to });
        Place::Register(to)
    }

    fn in_register(&mut self, place: Place, unloaded: &mut Vec<Option<u32>>) -> u32 {
        match place {
            Place::Register(to) => {
                self.steps
                    .extend(unloaded[to as usize].take().map(|input| Step::Load { input, to }));
                to
            }
            Place::Slot(slot) => {
                let to = unloaded.len() as u32;
                unloaded.push(None);
                self.steps.push(Step::Splat { slot, to });
                to
            }
        }
    }

    /// Lets values share a register when their lives do not overlap, by a scan from the end.
    fn allocate(&mut self, values: usize) {
        let mut assigned = vec![None; values];
        let mut free = Vec::new();
        for step in self.steps.iter_mut().rev() {
            if let Step::Load { to, .. } | Step::Splat { to, .. } | Step::Apply { to, .. } = step {
                *to = assigned[*to as usize].expect("every value is read");
                free.push(*to);
            }
            let mut read = |value: &mut u32| {
                *value = *assigned[*value as usize].get_or_insert_with(|| {
                    free.pop().unwrap_or_else(|| {
                        self.registers += 1;
                        self.registers as u32 - 1
                    })
                });
            };
            match step {
                Step::Emit { from, .. } => read(from),
                Step::Apply { operands, .. } => operands.iter_mut().for_each(|place| {
                    if let Place::Register(value) = place {
                        read(value);
                    }
                }),
                _ => {}
            }
        }
    }

    /// The operations for each lane.
    pub(crate) fn lane_steps(&self) -> usize {
        self.steps.len()
    }

    /// The operations on plain numbers.
    pub(crate) fn number_steps(&self) -> usize {
        self.prelude.len()
    }

    pub(crate) fn scratch(&self) -> Scratch {
        self.scratch_for(BLOCK)
    }

    /// Enough for blocks of up to `len` lanes.
    pub(crate) fn scratch_for(&self, len: usize) -> Scratch {
        let stride = len.next_multiple_of(LINE).min(BLOCK);
        let padding = if self.registers > 0 { LINE } else { 0 };
        let registers = vec![0.0; self.registers * stride + padding];
        Scratch { slots: self.slots.clone(), registers, stride }
    }

    /// Runs the part on plain numbers.
    #[inline]
    pub(crate) fn start(&self, scratch: &mut Scratch, numbers: &[f64]) {
        let slots = &mut scratch.slots[..];
        for &(index, slot) in &self.numbers {
            slots[slot as usize] = numbers[index as usize];
        }
        self.prelude.run(slots);
    }

    /// One of the `numbers` that the tape was compiled for, after [`Tape::start`].
    #[inline]
    pub(crate) fn number(&self, scratch: &Scratch, output: usize) -> f64 {
        scratch.slots[self.number_outputs[output] as usize]
    }

    /// Runs the part on lanes, for a block of `len`.
    #[inline(always)]
    pub(crate) fn run<S: Simd>(
        &self,
        simd: S,
        scratch: &mut Scratch,
        len: usize,
        io: &mut impl Io,
    ) {
        if scratch.registers.is_empty() {
            return;
        }
        let memory = aligned(&mut scratch.registers);
        let stride = scratch.stride;
        assert!(len <= stride, "the scratch was made for shorter blocks");
        let register = |at: u32| at as usize * stride..at as usize * stride + len;
        for step in &self.steps {
            match *step {
                Step::Load { input, to } => {
                    io.load(simd, input as usize, &mut memory[register(to)])
                }
                Step::Splat { slot, to } => memory[register(to)].fill(scratch.slots[slot as usize]),
                Step::Emit { output, from } => {
                    io.emit(simd, output as usize, &memory[register(from)])
                }
                Step::Apply { op, operands, to } => {
                    let vectors = Cell::from_mut(S::as_mut_simd_f64s(memory).0).as_slice_of_cells();
                    let count = len.div_ceil(S::F64_LANES);
                    let stride = stride / S::F64_LANES;
                    let slots = &scratch.slots;
                    apply(simd, op, &Pass { vectors, stride, slots, operands, to, count });
                }
            }
        }
    }
}

/// Whether `op` has a loop for when operand `k` is one number. Others are copied to every lane.
#[inline(always)]
fn reads_slot(op: Op, k: usize) -> bool {
    matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Div)
        || (k == 1 && matches!(op, Op::LnAddExp | Op::Max))
}

/// One operation over one block. The result may share a register with an operand.
struct Pass<'a, S: Simd> {
    vectors: &'a [Cell<S::f64s>],
    /// The vectors in each register.
    stride: usize,
    slots: &'a [f64],
    operands: [Place; 3],
    to: u32,
    count: usize,
}

/// Kept out of line, so that the loops are compiled once for each instruction set, not each caller.
#[inline(never)]
fn apply<S: Simd>(simd: S, op: Op, pass: &Pass<'_, S>) {
    // A closure would not be inlined into the function that enables the instructions.
    struct Apply<'a, S: Simd>(S, Op, &'a Pass<'a, S>);

    impl<S: Simd> WithSimd for Apply<'_, S> {
        type Output = ();

        #[inline(always)]
        fn with_simd<Same: Simd>(self, _: Same) {
            self.1.on_vectors(self.0, self.2);
        }
    }
    simd.vectorize(Apply(simd, op, pass));
}

/// Writes plain products, four vectors at a time, and returns how many before any may be NaN.
/// One test for the four takes half as long as looking for zeros in each operand.
#[inline(always)]
fn products_until_nan<S: Simd>(
    simd: S,
    out: &[Cell<S::f64s>],
    a: &[Cell<S::f64s>],
    b: &[Cell<S::f64s>],
) -> usize {
    let [out, a, b] = [out.as_chunks::<4>().0, a.as_chunks().0, b.as_chunks().0];
    let mut done = 0;
    for ((out, a), b) in out.iter().zip(a).zip(b) {
        let mut products = [simd.splat_f64s(0.0); 4];
        for k in 0..4 {
            products[k] = simd.mul_f64s(a[k].get(), b[k].get());
        }
        let [first, second, third, fourth] = products;
        let sum = simd.add_f64s(simd.add_f64s(first, second), simd.add_f64s(third, fourth));
        if simd.first_true_m64s(simd.not_m64s(simd.equal_f64s(sum, sum))) < S::F64_LANES {
            break;
        }
        for k in 0..4 {
            out[k].set(products[k]);
        }
        done += 4;
    }
    done
}

impl<S: Simd> Loop<S> for &Pass<'_, S> {
    #[inline(always)]
    fn run(self, simd: S, op: Op, value: impl Fn(S::f64s, S::f64s, S::f64s) -> S::f64s) {
        let register = |at: u32| &self.vectors[at as usize * self.stride..][..self.count];
        let out = register(self.to);
        let lanes = |place| match place {
            Place::Register(at) => register(at),
            Place::Slot(_) => out,
        };
        let [a, b, c] = self.operands;
        if op == Op::MulNoNan {
            let (a, b) = (lanes(a), lanes(b));
            for at in products_until_nan(simd, out, a, b)..out.len() {
                out[at].set(value(a[at].get(), b[at].get(), b[at].get()));
            }
            return;
        }
        let all = out.iter().zip(lanes(a)).zip(lanes(b)).zip(lanes(c));
        match (a, b) {
            (Place::Slot(slot), _) if reads_slot(op, 0) => {
                let a = simd.splat_f64s(self.slots[slot as usize]);
                for (((out, _), b), c) in all {
                    out.set(value(a, b.get(), c.get()));
                }
            }
            (_, Place::Slot(slot)) if reads_slot(op, 1) => {
                let b = simd.splat_f64s(self.slots[slot as usize]);
                for (((out, a), _), c) in all {
                    out.set(value(a.get(), b, c.get()));
                }
            }
            _ => {
                for (((out, a), b), c) in all {
                    out.set(value(a.get(), b.get(), c.get()));
                }
            }
        }
    }
}
