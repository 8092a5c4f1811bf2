//! What one outcome says of the latent parameters `y`: `w (g' d - d' T d / 2)`.
//!
//! The outcome sees `e = F (y - origin)`, and `d` is how far that is from where `T` and `g` were
//! found. The weight `w` follows the outcome's sd, and `F` the factors that multiply the parameters.
//! Each entry of `e` has the number of a parameter, which it is unless a factor multiplies that.

use std::collections::BTreeMap;

use super::block::Inverted;
use super::gaussian::Gaussian;
use super::quadratic::Quadratic;
use crate::engine::{Block, Outcome, Value};
use crate::numeric::{CircuitBuilder, Sum, Wire, dot};

/// The rounding in a correlation within a block, which the inverse of `F` magnifies by the square of
/// its condition number; and the most that is put down to that.
const ROUNDING: f64 = 1e-14;
const MOST_NOISE: f64 = 1e-3;

/// The rows of a sparse matrix.
type Rows = Vec<Vec<(usize, f64)>>;

/// An entry of `F`.
#[derive(Clone, Copy)]
struct Factor {
    param: usize,
    value: Value,
    /// `y - origin` at the point of expansion.
    lever: f64,
}

#[derive(Clone)]
pub(super) struct DataSummary {
    /// `T` and `g`.
    pub(super) quadratic: Quadratic,
    weight: Value,
    /// The rows of `F`.
    factors: Vec<Vec<Factor>>,
}

/// The point of expansion.
#[derive(Clone, Copy)]
pub(super) struct At<'a> {
    pub(super) latent: &'a [usize],
    pub(super) position: &'a [f64],
    pub(super) slots: &'a [f64],
}

impl At<'_> {
    pub(super) fn number(self, param: usize) -> usize {
        self.latent.binary_search(&param).expect("a level has slopes and factors for its own alone")
    }
}

/// `value` on a `circuit` whose first inputs are the level's slots.
pub(super) fn wire(circuit: &CircuitBuilder, value: Value) -> Wire {
    match value {
        Value::Constant(constant) => Wire::ONE.times(constant),
        Value::Slot(at) => circuit.input(at),
    }
}

impl DataSummary {
    /// `quadratic` is in the parameters themselves.
    pub(super) fn new(outcome: &Outcome, quadratic: Quadratic, at: At<'_>) -> Self {
        let count = at.latent.len();
        let plain = |param| vec![Factor { param, value: Value::Constant(1.0), lever: 0.0 }];
        let factors = (0..count).map(plain).collect();
        let mut summary = Self { quadratic, weight: outcome.weight, factors };
        if outcome.blocks.is_empty() {
            return summary;
        }
        let mut inverse: Rows = (0..count).map(|param| vec![(param, 1.0)]).collect();
        let mut blocks = vec![None; count];
        let mut noise = Vec::new();
        for (k, block) in outcome.blocks.iter().enumerate() {
            let condition = summary.follow(block, at, &mut inverse);
            noise.push(MOST_NOISE.min(ROUNDING * condition * condition));
            block.params.iter().for_each(|&param| blocks[at.number(param)] = Some(k));
        }
        summary.quadratic = substituted(&summary.quadratic, &inverse);

        let precision = &mut summary.quadratic.precision;
        let mut diagonal = vec![0.0; count];
        precision.iter().filter(|([i, j], _)| i == j).for_each(|&([i, _], own)| diagonal[i] = own);
        precision.retain(|&([i, j], value)| {
            let shared = blocks[i].filter(|_| blocks[i] == blocks[j]);
            shared
                .is_none_or(|k| value.abs() >= noise[k] * (diagonal[i] * diagonal[j]).abs().sqrt())
        });
        summary
    }

    /// Fills in the rows of `F` and of its `inverse` for `block`, and returns its condition number.
    fn follow(&mut self, block: &Block<Value>, at: At<'_>, inverse: &mut Rows) -> f64 {
        let number = |column: usize| at.number(block.params[column]);
        let now = |value: &Option<Value>| value.map_or(0.0, |value| value.among(at.slots));
        let matrix: Vec<Vec<f64>> =
            block.rows.iter().map(|row| row.iter().map(now).collect()).collect();
        let part = Inverted::new(&matrix);
        // A factor of 0 has hidden what the data would say.
        if part.rows.is_empty() {
            return 1.0;
        }
        let numbers: Vec<usize> = part.columns.iter().map(|&column| number(column)).collect();
        for column in 0..block.params.len() {
            self.factors[number(column)].clear();
            inverse[number(column)].clear();
        }
        for (k, &row) in part.rows.iter().enumerate() {
            // What is 0 here is taken to stay so, as the upper half of a lower factor does.
            let columns = (0..block.params.len()).filter(|&column| matrix[row][column] != 0.0);
            let factor = |column: usize| {
                let lever = at.position[block.params[column]] - block.origins[column];
                Some(Factor { param: number(column), value: block.rows[row][column]?, lever })
            };
            self.factors[numbers[k]] = columns.filter_map(factor).collect();
            let entries = numbers.iter().copied().zip(part.inverse[k].iter().copied());
            inverse[numbers[k]] = entries.filter(|&(_, entry)| entry != 0.0).collect();
        }
        let norm = |rows: &[Vec<f64>]| rows.iter().map(|row| dot(row, row)).sum::<f64>().sqrt();
        norm(&matrix) * norm(&part.inverse)
    }

    pub(super) fn diagonal(&self) -> Self {
        Self { quadratic: self.quadratic.diagonal(), factors: self.factors.clone(), ..*self }
    }

    /// The parameters that have a factor.
    pub(super) fn multiplied(&self) -> impl Iterator<Item = usize> {
        let factors = self.factors.iter().flatten();
        factors.filter(|factor| matches!(factor.value, Value::Slot(_))).map(|factor| factor.param)
    }

    /// About how many products `F' T F` takes.
    pub(super) fn products(&self) -> usize {
        let each = |&([i, j], _): &([usize; 2], f64)| {
            let all = self.factors[i].len() * self.factors[j].len();
            if i == j { all.div_ceil(2) } else { all }
        };
        self.quadratic.precision.iter().map(each).sum()
    }

    /// Visits each product in the lower triangle of `F' T F`.
    fn for_each_product(&self, mut visit: impl FnMut(f64, [&Factor; 2])) {
        for &([i, j], value) in &self.quadratic.precision {
            for a in &self.factors[i] {
                for b in self.factors[j].iter().filter(|b| i != j || b.param <= a.param) {
                    let times = if i != j && a.param == b.param { 2.0 } else { 1.0 };
                    visit(times * value, [a, b]);
                }
            }
        }
    }

    /// Adds the pairs of parameters that this ties together.
    pub(super) fn add_pairs(&self, pairs: &mut Vec<[u32; 2]>) {
        self.for_each_product(|_, both| pairs.push(both.map(|factor| factor.param as u32)));
    }

    /// Adds the precision `w F' T F`, and the slope `w F' (g - T d)` at the point of expansion.
    pub(super) fn add_to(&self, gaussian: &mut Gaussian<'_>, circuit: &mut CircuitBuilder) {
        let weight = wire(circuit, self.weight);
        let weight = weight.times(circuit.value(weight).recip());
        let slot = |factor: &Factor| match factor.value {
            Value::Slot(at) => Some((at, Sum::product(weight, circuit.input(at)))),
            Value::Constant(_) => None,
        };
        let products: BTreeMap<usize, Sum> =
            self.factors.iter().flatten().filter_map(slot).collect();
        let products: BTreeMap<usize, Wire> =
            products.keys().copied().zip(circuit.sums(products.values().cloned())).collect();
        let weighted = |factor: &Factor| match factor.value {
            Value::Constant(constant) => weight.times(constant),
            Value::Slot(at) => products[&at],
        };
        self.for_each_product(|value, [a, b]| {
            let sum = gaussian.precision(a.param, b.param);
            sum.add(wire(circuit, a.value).times(value), weighted(b));
        });

        let distance = |factors: &Vec<Factor>| {
            let mut sum = Sum::default();
            for factor in factors {
                let moved = wire(circuit, factor.value).times(factor.lever);
                sum.add(moved, Wire::ONE);
                sum.add_constant(-circuit.value(moved));
            }
            sum
        };
        let distances: Vec<Sum> = self.factors.iter().map(distance).collect();
        let distances = circuit.sums(distances);
        let mut slopes = vec![Sum::default(); distances.len()];
        slopes.iter_mut().zip(&self.quadratic.slope).for_each(|(sum, &g)| sum.add_constant(g));
        for &([i, j], value) in &self.quadratic.precision {
            slopes[i].add(distances[j].times(-value), Wire::ONE);
            if i != j {
                slopes[j].add(distances[i].times(-value), Wire::ONE);
            }
        }
        for (factors, slope) in self.factors.iter().zip(circuit.sums(slopes)) {
            factors
                .iter()
                .for_each(|factor| gaussian.slope(factor.param).add(weighted(factor), slope));
        }
    }
}

/// `quadratic` in `e`, where its own variables are `inverse e`.
fn substituted(quadratic: &Quadratic, inverse: &Rows) -> Quadratic {
    let mut matrix: Rows = vec![Vec::new(); inverse.len()];
    for &([i, j], value) in &quadratic.precision {
        matrix[i].push((j, value));
        if i != j {
            matrix[j].push((i, value));
        }
    }
    let whole = transposed_product(&transposed_product(&matrix, inverse), inverse);
    let mut precision = Vec::new();
    for (i, row) in whole.into_iter().enumerate() {
        let lower = row.into_iter().filter(|&(j, value)| j <= i && value != 0.0);
        precision.extend(lower.map(|(j, value)| ([i, j], value)));
    }
    let mut slope = vec![0.0; inverse.len()];
    for (row, given) in inverse.iter().zip(&quadratic.slope) {
        row.iter().for_each(|&(at, entry)| slope[at] += entry * given);
    }
    Quadratic { precision, slope }
}

/// `(left right)'`, for square matrices.
fn transposed_product(left: &Rows, right: &Rows) -> Rows {
    let mut product: Rows = vec![Vec::new(); left.len()];
    for (i, row) in left.iter().enumerate() {
        for &(k, a) in row {
            for &(j, b) in &right[k] {
                match product[j].last_mut() {
                    Some((last, sum)) if *last == i => *sum += a * b,
                    _ => product[j].push((i, a * b)),
                }
            }
        }
    }
    product
}
