//! Arrays give what the same arithmetic gives when it is written out on scalars.

use std::sync::Arc;

use rand::RngExt;

use super::{ArrayPlan, ChainRule, Order};
use crate::graph::Operation;
use crate::graph::{DrawTape, Graph, Interval, Points, Sym, Values};
use crate::random::{self, Rng};

const PARAMS: usize = 9;

/// `y[k] = sin(x[0]) + .. + sin(x[k])`
#[derive(Debug)]
struct RunningSines(usize);

impl Operation for RunningSines {
    fn len(&self) -> usize {
        self.0
    }

    fn work(&self) -> usize {
        self.0
    }

    fn forward(&self, input: &[f64], output: &mut [f64], _: &mut Vec<f64>) {
        let mut sum = 0.0;
        for (y, x) in output.iter_mut().zip(input) {
            sum += x.sin();
            *y = sum;
        }
    }

    fn reverse(&self, input: &[f64], _: &[f64], _: &mut Vec<f64>, adjoint: &[f64], to: &mut [f64]) {
        for (k, x) in input.iter().enumerate() {
            to[k] = x.cos() * adjoint[k..].iter().sum::<f64>();
        }
    }
}

/// An array, and its entries written out in the parameters.
type Pair<'g> = (super::Array<'g>, Vec<Sym<'g>>);

fn mix<'g>(form: usize, [a, b, c]: [Sym<'g>; 3]) -> Sym<'g> {
    match form {
        0 => a * b + c,
        1 => (a - c).inv_logit() * b,
        _ => (a.square() + 1.0).sqrt() - b * c.inv_logit(),
    }
}

/// One entry of one of the `arrays`, both ways.
fn any_entry<'g>(arrays: &[Pair<'g>], rng: &mut Rng) -> [Sym<'g>; 2] {
    let (array, plain) = &arrays[rng.random_range(0..arrays.len())];
    let at = rng.random_range(0..array.len());
    [array.entry(at), plain[at]]
}

/// A function of three entries, both ways.
fn any_scalar<'g>(arrays: &[Pair<'g>], rng: &mut Rng) -> [Sym<'g>; 2] {
    let form = rng.random_range(0..3);
    let entries = [(); 3].map(|()| any_entry(arrays, rng));
    [0, 1].map(|way| mix(form, entries.map(|entry| entry[way])))
}

/// The parameters, some data, and then arrays of every kind, each made from those before it.
fn any_arrays<'g>(graph: &'g Graph, columns: &mut Vec<Values>, rng: &mut Rng) -> Vec<Pair<'g>> {
    graph.set_params(PARAMS);
    let params = graph.param_array(0..PARAMS, Interval::ALL);
    let given = [params, graph.data_array(vec![0.3, -1.2, 2.0])];
    let mut arrays: Vec<Pair<'g>> = given.map(|array| (array, array.entries())).into();
    for _ in 0..4 {
        let len = rng.random_range(1..7);
        let (source, plain) = arrays[rng.random_range(0..arrays.len())].clone();
        match rng.random_range(0..3) {
            0 => {
                let scalars = (0..len).map(|_| any_scalar(&arrays, rng).into());
                let (nodes, plain): (Vec<_>, Vec<_>) = scalars.unzip::<Sym<'g>, Sym<'g>, _, _>();
                arrays.push((graph.stack(&nodes), plain));
            }
            1 => {
                let codes: Vec<usize> =
                    (0..len).map(|_| rng.random_range(0..source.len())).collect();
                let x: Vec<f64> = (0..len).map(|_| rng.random_range(-1.0..1.0)).collect();
                let [code, column] = [codes.iter().map(|&code| code as f64).collect(), x.clone()]
                    .map(|values| crate::graph::push(columns, Arc::new(values)))
                    .map(|at| graph.column(at, Interval::ALL));
                let [shared, plain_shared] = any_entry(&arrays, rng);
                let nodes = [0, 1, 2].map(|form| mix(form, [source.lookup(code), shared, column]));
                for (form, array) in graph.map(&nodes, len, columns).into_iter().enumerate() {
                    let row = |row: usize| {
                        mix(form, [plain[codes[row]], plain_shared, graph.constant(x[row])])
                    };
                    arrays.push((array, (0..len).map(row).collect()));
                }
            }
            _ => {
                let sines = plain.iter().map(|x| x.unary(crate::graph::Op::Sin));
                let sums = (1..=plain.len()).map(|count| graph.sum(sines.clone().take(count)));
                arrays.push((graph.operate(RunningSines(plain.len()), &[source]), sums.collect()));
            }
        }
    }
    arrays
}

fn value(node: Sym<'_>, slots: &[f64]) -> f64 {
    let (tape, read) = crate::graph::Tape::over_slots(node.graph(), &[node]);
    let inputs: Vec<&[f64]> = read.iter().map(|&at| &slots[at..=at]).collect();
    let mut out = [0.0];
    tape.fill(&mut tape.scratch(), &inputs, 1, &mut out);
    out[0]
}

fn slopes(node: Sym<'_>) -> impl Iterator<Item = (usize, Sym<'_>)> {
    node.gradient().into_iter().map(|(leaf, slope)| (leaf.as_slot().unwrap(), slope))
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let close = |(a, b): (&f64, &f64)| (a - b).abs() <= tolerance * (1.0 + b.abs());
    assert!(found.iter().zip(expected).all(close), "{found:?}\n{expected:?}");
}

#[test]
fn values_gradients_and_hessians_are_those_of_plain_arithmetic() {
    for seed in 0..300 {
        let (graph, mut rng) = (Graph::new(), random::stream(seed, "arrays", 0));
        let arrays = any_arrays(&graph, &mut Vec::new(), &mut rng);
        let (last, plain_last) = &arrays[arrays.len() - 1];
        let [scalar, plain_scalar] = any_scalar(&arrays, &mut rng);
        let root = scalar * last.entry(0);
        let plain = plain_scalar * plain_last[0];
        let params: Vec<f64> = (0..PARAMS).map(|_| rng.random_range(-1.5..1.5)).collect();
        let read: Vec<_> = arrays.iter().map(|(array, _)| array.slots()).collect();
        let plan = ArrayPlan::of_slots(&graph, &read, Order::Hessian).unwrap();
        let mut state = plan.state();
        let slots = state.forward(&params).to_vec();
        assert_close(&[value(root, &slots)], &[value(plain, &params)], 1e-12);

        let mut hessian = [0.0; PARAMS * PARAMS];
        let (mut pairs, mut seconds) = (Vec::new(), Vec::new());
        for (i, slope) in slopes(root) {
            state.adjoints()[i] = value(slope, &slots);
            for (j, second) in slopes(slope).filter(|&(j, _)| j <= i) {
                if i < PARAMS {
                    hessian[i * PARAMS + j] = value(second, &slots);
                } else {
                    pairs.push([i as u32, j as u32]);
                    seconds.push(value(second, &slots));
                }
            }
        }
        state.reverse();
        let gradient = state.adjoints()[..PARAMS].to_vec();
        let rule = ChainRule::new(&plan, pairs);
        for ([i, j], entry) in rule.entries().zip(rule.apply(&mut state, &seconds)) {
            hessian[i.max(j) as usize * PARAMS + i.min(j) as usize] += entry;
        }

        let mut plain_gradient = [0.0; PARAMS];
        let mut plain_hessian = [0.0; PARAMS * PARAMS];
        for (i, slope) in slopes(plain) {
            plain_gradient[i] = value(slope, &params);
            for (j, second) in slopes(slope).filter(|&(j, _)| j <= i) {
                plain_hessian[i * PARAMS + j] = value(second, &params);
            }
        }
        assert_close(&gradient, &plain_gradient, 1e-12);
        // An operation's second derivatives are differences.
        assert_close(&hessian, &plain_hessian, 1e-6);
    }
}

#[test]
fn draws_read_arrays_as_plain_arithmetic() {
    for seed in 0..100 {
        let (graph, mut rng) = (Graph::new(), random::stream(seed, "arrays", 1));
        let mut columns = Vec::new();
        let arrays = any_arrays(&graph, &mut columns, &mut rng);
        let (last, plain_last) = &arrays[arrays.len() - 1];
        let [scalar, plain_scalar] = any_scalar(&arrays, &mut rng);
        let code = rng.random_range(0..last.len());
        let index = crate::graph::push(&mut columns, Arc::new(vec![code as f64]));
        let looked_up = last.lookup(graph.column(index, Interval::ALL));
        let values: Vec<f64> = (0..3 * PARAMS).map(|_| rng.random_range(-1.5..1.5)).collect();
        let points = Points { values: &values, count: 3 };
        let run = |root| {
            let tape = DrawTape::compile(&graph, &[root]);
            let mut out = [0.0; 3];
            tape.run(
                &mut tape.scratch(),
                points,
                &tape.hoist(points),
                (&columns, 0),
                &[],
                &mut out,
            );
            out
        };
        let plain = plain_last[code] * plain_scalar + plain_last[0];
        assert_close(&run(looked_up * scalar + last.entry(0)), &run(plain), 1e-12);
    }
}

#[test]
fn independent_entries_keep_a_hessian_sparse() {
    let (graph, levels) = (Graph::new(), 1000);
    graph.set_params(levels + 1);
    let columns = [Arc::new((0..levels).map(|level| level as f64).collect())];
    let z = graph.lookup(1, levels, graph.column(0, Interval::ALL), Interval::ALL);
    let effects = graph.map(&[z * graph.param(0, Interval::ALL).exp()], levels, &columns)[0];
    let plan = ArrayPlan::of_slots(&graph, &[effects.slots()], Order::Hessian).unwrap();
    let pairs = effects.slots().map(|slot| [slot as u32; 2]).collect();
    let rule = ChainRule::new(&plan, pairs);
    assert_eq!(rule.entries().count(), 2 * levels + 1);
    assert_eq!(rule.work(&plan), 2 * (2 * plan.work() + 16 + 2 * levels));
}
