//! The part of a tape that works on plain numbers.
//!
//! A jump on each operation costs more than its arithmetic. So sums, differences and products all
//! take the one form `a * b + c`, and a product that only feeds a sum shares its step. The product is
//! rounded as it would be alone.

use super::Op;

/// The slots that every prelude starts with. Adding -0 changes nothing, not even a sign.
pub(super) const NOTHING: u32 = 0;
const ONE: u32 = 1;
const MINUS_ONE: u32 = 2;
pub(super) const FIRST_SLOTS: [f64; 3] = [-0.0, 1.0, -1.0];

/// If `op` is a product, it is of the first two operands, and the third is added.
#[derive(Clone, Copy, Debug)]
struct Step {
    op: Op,
    operands: [u32; 3],
    to: u32,
}

impl Step {
    #[inline(always)]
    fn is_product(&self) -> bool {
        matches!(self.op, Op::Mul | Op::MulNoNan)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Prelude(Vec<Step>);

impl Prelude {
    pub(super) fn with_capacity(steps: usize) -> Self {
        Self(Vec::with_capacity(steps))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Each step writes a later slot than the last. Operands that `op` lacks are [`NOTHING`].
    pub(super) fn push(&mut self, op: Op, [a, b, c]: [u32; 3], to: u32) {
        let (op, operands) = match op {
            Op::Add => (Op::Mul, [a, ONE, b]),
            Op::Sub => (Op::Mul, [b, MINUS_ONE, a]),
            Op::Square => (Op::Mul, [a, a, NOTHING]),
            _ => (op, [a, b, c]),
        };
        self.0.push(Step { op, operands, to });
    }

    /// Moves each product into the sum that alone reads it. Of so many `slots`, those that are
    /// `wanted` are read afterward.
    pub(super) fn fuse(&mut self, slots: usize, wanted: impl Iterator<Item = u32>) {
        let mut reads = vec![0_u32; slots];
        let operands = self.0.iter().flat_map(|step| step.operands);
        operands.chain(wanted).for_each(|slot| reads[slot as usize] += 1);
        // For each slot, the step that writes it, if that is such a product.
        let mut products = vec![None; slots];
        for at in 0..self.0.len() {
            let step = self.0[at];
            match step.operands {
                _ if !step.is_product() => {}
                [_, _, NOTHING] if reads[step.to as usize] == 1 => {
                    products[step.to as usize] = Some(at as u32);
                }
                [a, ONE, b] => {
                    let with = |own: u32, other: u32| Some((products[own as usize]?, other));
                    let Some((product, other)) = with(b, a).or(with(a, b)) else { continue };
                    let Step { op, operands: [x, y, _], to } = self.0[product as usize];
                    self.0[at] = Step { op, operands: [x, y, other], to: step.to };
                    reads[to as usize] = 0;
                }
                _ => {}
            }
        }
        self.0.retain(|step| reads[step.to as usize] > 0);
    }

    #[inline(always)]
    pub(super) fn run(&self, slots: &mut [f64]) {
        for step in &self.0 {
            let [a, b, c] = step.operands;
            let [a, b, c] = [slots[a as usize], slots[b as usize], slots[c as usize]];
            let sum = a * b + c;
            slots[step.to as usize] =
                if step.is_product() && !sum.is_nan() { sum } else { in_full(step, a, b, c) };
        }
    }
}

#[inline(never)]
fn in_full(step: &Step, a: f64, b: f64, c: f64) -> f64 {
    let value = step.op.on_numbers([a, b, c]);
    if step.is_product() { value + c } else { value }
}
