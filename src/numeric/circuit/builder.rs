//! Builds a circuit in batches of independent values.

use std::ops::Range;

use super::pass::{PADDING, Pass, Product, SHORTEST_RUN};
use super::run::Circuit;

/// The place in memory that always holds 1.
const ONE: u32 = 0;

/// A constant times the value in one place.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Wire {
    place: u32,
    scale: f64,
}

impl Wire {
    pub(crate) const ONE: Self = Self { place: ONE, scale: 1.0 };

    pub(crate) fn times(self, factor: f64) -> Self {
        Self { scale: self.scale * factor, ..self }
    }
}

/// A sum of products of two wires.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sum {
    constant: f64,
    /// Two places, the greater first, and a weight.
    terms: Vec<([u32; 2], f64)>,
}

impl Sum {
    pub(crate) fn product(a: Wire, b: Wire) -> Self {
        let mut sum = Self::default();
        sum.add(a, b);
        sum
    }

    pub(crate) fn add(&mut self, a: Wire, b: Wire) {
        let places = [a.place.max(b.place), a.place.min(b.place)];
        let weight = a.scale * b.scale;
        if places == [ONE; 2] {
            self.constant += weight;
        } else if weight != 0.0 {
            self.terms.push((places, weight));
        }
    }

    pub(crate) fn add_constant(&mut self, constant: f64) {
        self.constant += constant;
    }

    fn merge_like_terms(&mut self) {
        self.terms.sort_by_key(|&(places, _)| places);
        self.terms.dedup_by(|later, first| {
            let is_like = later.0 == first.0;
            if is_like {
                first.1 += later.1;
            }
            is_like
        });
    }

    /// Divides a lone product by its weight, and returns that.
    fn take_weight(&mut self) -> f64 {
        match &mut self.terms[..] {
            [(_, weight)] if self.constant == 0.0 => std::mem::replace(weight, 1.0),
            _ => 1.0,
        }
    }
}

/// Values that do not depend on each other.
struct Batch {
    products: Vec<Product>,
    /// The places whose inverse square roots are then taken.
    roots: Range<usize>,
}

pub(crate) struct CircuitBuilder {
    inputs: usize,
    /// What each place holds before anything is added to it.
    constants: Vec<f64>,
    /// The value of each place, for the inputs that the builder was given.
    values: Vec<f64>,
    batches: Vec<Batch>,
}

impl CircuitBuilder {
    /// A circuit with an input for each of `values`.
    pub(crate) fn new(values: &[f64]) -> Self {
        let values = [&[1.0], values].concat();
        Self { inputs: values.len() - 1, constants: values.clone(), values, batches: Vec::new() }
    }

    pub(crate) fn input(&self, at: usize) -> Wire {
        Wire { place: 1 + at as u32, scale: 1.0 }
    }

    /// The value of `wire` for the inputs that the builder was given.
    pub(crate) fn value(&self, wire: Wire) -> f64 {
        wire.scale * self.values[wire.place as usize]
    }

    /// A wire for each of the `sums`. Give like sums in the order of what they read.
    pub(crate) fn sums(&mut self, sums: impl IntoIterator<Item = Sum>) -> Vec<Wire> {
        let sums = sums.into_iter();
        let count = sums.size_hint().0;
        self.align_for(count);
        let mut products = Vec::new();
        let mut wires = Vec::new();
        let mut last = (Sum::default(), ONE);
        for mut sum in sums {
            sum.merge_like_terms();
            let scale = sum.take_weight();
            wires.push(match sum.terms[..] {
                [] => Wire::ONE.times(sum.constant),
                [([place, ONE], _)] if sum.constant == 0.0 => Wire { place, scale },
                _ if sum == last.0 => Wire { place: last.1, scale },
                _ => {
                    let place = self.place(&sum, &mut products);
                    last = (sum, place);
                    Wire { place, scale }
                }
            });
        }
        self.batches.push(Batch { products, roots: 0..0 });
        self.align_for(count);
        wires
    }

    /// A wire for one over the square root of each of the `sums`.
    pub(crate) fn inverse_roots(&mut self, sums: impl IntoIterator<Item = Sum>) -> Vec<Wire> {
        let sums = sums.into_iter();
        let count = sums.size_hint().0;
        self.align_for(count);
        let first = self.values.len();
        let mut products = Vec::new();
        let mut wires = Vec::new();
        for mut sum in sums {
            sum.merge_like_terms();
            wires.push(if sum.terms.is_empty() {
                Wire::ONE.times(sum.constant.sqrt().recip())
            } else {
                Wire { place: self.place(&sum, &mut products), scale: 1.0 }
            });
        }
        self.values[first..].iter_mut().for_each(|value| *value = value.sqrt().recip());
        self.batches.push(Batch { products, roots: first..self.values.len() });
        self.align_for(count);
        wires
    }

    /// Gives a batch of so many values whole vectors of its own. A processor must wait to read a
    /// vector that overlaps two that it has just written.
    fn align_for(&mut self, count: usize) {
        if count >= SHORTEST_RUN {
            let len = self.values.len().next_multiple_of(PADDING);
            self.values.resize(len, 0.0);
            self.constants.resize(len, 0.0);
        }
    }

    /// A new place for `sum`, with the `products` that add up to it.
    fn place(&mut self, sum: &Sum, products: &mut Vec<Product>) -> u32 {
        let to = self.values.len() as u32;
        let mut value = sum.constant;
        for &([a, b], weight) in &sum.terms {
            value += weight * self.values[a as usize] * self.values[b as usize];
            products.push(Product { places: [to, a, b], weight });
        }
        self.constants.push(sum.constant);
        self.values.push(value);
        to
    }

    pub(crate) fn finish(mut self, outputs: Vec<Wire>) -> Circuit {
        self.constants.resize(self.constants.len().next_multiple_of(PADDING) + PADDING, 0.0);
        let adjoints = self.constants.len();
        let mut reverse = Pass::default();
        for batch in self.batches.iter().rev() {
            reverse.reverse_roots(batch.roots.clone(), adjoints);
            reverse.add(reversed(&batch.products, adjoints as u32));
        }
        let mut forward = Pass::default();
        let mut roots = Vec::new();
        for batch in self.batches {
            forward.add(batch.products);
            forward.take_roots(batch.roots.clone());
            roots.extend(batch.roots.map(|place| place as u32));
        }
        let outputs = outputs.iter().map(|wire| (wire.place, wire.scale)).collect();
        Circuit { inputs: self.inputs, constants: self.constants, forward, reverse, roots, outputs }
    }
}

/// The reverse rule of `products`, where each place has its adjoint this `offset` further on.
fn reversed(products: &[Product], offset: u32) -> Vec<Product> {
    let mut reversed = Vec::with_capacity(2 * products.len());
    for &Product { places: [to, a, b], weight } in products {
        let times = if a == b { 2.0 } else { 1.0 };
        reversed.push(Product { places: [a + offset, to + offset, b], weight: times * weight });
        if a != b && b != ONE {
            reversed.push(Product { places: [b + offset, to + offset, a], weight });
        }
    }
    reversed
}
