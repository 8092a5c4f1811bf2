//! Random circuits, held against plain arithmetic and differences.

use rand::RngExt;

use super::{CircuitBuilder, Sum, Wire};
use crate::numeric::on_each_instruction_set;
use crate::random::{Rng, stream};

const INPUTS: usize = 30;

/// A weight, and the positions of two values.
type Product = (f64, [usize; 2]);

/// Each value of a batch is a constant plus products of two earlier values.
struct Batch {
    sums: Vec<(f64, Vec<Product>)>,
    takes_roots: bool,
}

/// Its products lie along runs with any strides, or none.
fn any_batch(rng: &mut Rng, known: usize) -> Batch {
    let takes_roots = rng.random_bool(0.3);
    let constant = if takes_roots { 9.0 } else { f64::from(rng.random_range(0..2)) };
    let mut sums = vec![(constant, Vec::new()); rng.random_range(1..20)];
    for _ in 0..rng.random_range(0..5) {
        let len = rng.random_range(1..=sums.len());
        let [to, a, b] = [(); 3].map(|()| rng.random_range(0..2_usize));
        let [first, second] = [(); 2].map(|()| rng.random_range(0..known - len));
        let second = if rng.random_bool(0.2) { first } else { second };
        for k in 0..len {
            sums[to * k].1.push((rng.random_range(-0.1..0.1), [first + a * k, second + b * k]));
        }
    }
    Batch { sums, takes_roots }
}

/// Every value, the first being 1, and the sum of the logs of the roots.
fn plain(batches: &[Batch], inputs: &[f64]) -> (Vec<f64>, f64) {
    let mut values = [&[1.0], inputs].concat();
    let mut logs = 0.0;
    for Batch { sums, takes_roots } in batches {
        for (constant, terms) in sums {
            let products = terms.iter().map(|&(weight, [a, b])| weight * values[a] * values[b]);
            let sum = constant + products.sum::<f64>();
            values.push(if *takes_roots { sum.powf(-0.5) } else { sum });
            logs -= if *takes_roots { sum.ln() / 2.0 } else { 0.0 };
        }
    }
    (values, logs)
}

#[test]
fn a_circuit_gives_its_sums_and_their_derivatives() {
    for seed in 0..100 {
        let mut rng = stream(seed, "circuit", 0);
        let [built_at, inputs] =
            [(); 2].map(|()| (0..INPUTS).map(|_| rng.random_range(-1.0..1.0)).collect::<Vec<_>>());
        let mut builder = CircuitBuilder::new(&built_at);
        let mut wires = vec![Wire::ONE];
        wires.extend((0..INPUTS).map(|at| builder.input(at)));
        let mut batches = Vec::new();
        for _ in 0..8 {
            let batch = any_batch(&mut rng, wires.len());
            let sums = batch.sums.iter().map(|(constant, terms)| {
                let mut sum = Sum::default();
                sum.add_constant(*constant);
                terms.iter().for_each(|&(by, [a, b])| sum.add(wires[a].times(by), wires[b]));
                sum
            });
            let new =
                if batch.takes_roots { builder.inverse_roots(sums) } else { builder.sums(sums) };
            wires.extend(new);
            batches.push(batch);
        }
        let (first_values, first_logs) = plain(&batches, &built_at);
        for (&wire, expected) in wires.iter().zip(first_values) {
            assert!((builder.value(wire) - expected).abs() < 1e-12, "seed {seed}");
        }

        let circuit = builder.finish(wires);
        let (values, logs) = plain(&batches, &inputs);
        on_each_instruction_set(|| {
            let mut memory = circuit.memory();
            let before = circuit.forward(&mut memory);
            circuit.inputs(&mut memory).copy_from_slice(&inputs);
            let gain = circuit.forward(&mut memory) - before;
            assert!((gain - (logs - first_logs)).abs() < 1e-10, "seed {seed}");
            for (found, expected) in circuit.outputs(&mut memory).zip(&values) {
                assert!((found - expected).abs() < 1e-12, "seed {seed}");
            }
            let slopes = circuit.reverse(&mut memory, values.iter().map(|value| value.cos()));
            for (at, slope) in slopes.iter().enumerate() {
                let [down, up] = [-1e-5, 1e-5].map(|by| {
                    let mut moved = inputs.clone();
                    moved[at] += by;
                    let (values, logs) = plain(&batches, &moved);
                    logs + values.iter().map(|value| value.sin()).sum::<f64>()
                });
                assert!((slope - (up - down) / 2e-5).abs() < 1e-6, "seed {seed}, input {at}");
            }
        });
    }
}
