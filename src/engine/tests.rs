//! Compiled densities against plain arithmetic, and against themselves by other routes.

mod cases;

use std::collections::BTreeMap;

use cases::{Case, inv_logit};

use super::term::TermKind;
use super::{Order, Posterior, Program, Transform};
use crate::graph::{Graph, Interval, Points};
use crate::numeric::{Precision, on_each_instruction_set};
use crate::with_threads;

const ORDERS: [Order; 3] = [Order::Value, Order::Gradient, Order::Hessian];

/// The value, the gradient and the dense Hessian, as far as `program` goes, in the coordinates.
fn evaluate(
    program: &Program,
    transform: &Transform,
    position: &[f64],
    jacobian: bool,
) -> Vec<f64> {
    let (mut constrained, n) = (transform.constrained(), transform.len());
    let ln_jacobian = transform.constrain(position, &mut constrained);
    let mut output = program.evaluator().at(&constrained.params).to_vec();
    output[0] += if jacobian { ln_jacobian } else { 0.0 };
    if output.len() > 1 {
        transform.pull_back_gradient(&constrained, &mut output[1..=n], jacobian);
    }
    if let Some(pattern) = program.pattern.clone() {
        let mut curvature = Precision { pattern, values: output.split_off(1 + n) };
        transform.pull_back_curvature(&constrained, &output[1..], &mut curvature, jacobian);
        output.extend((0..n * n).map(|at| -curvature.get(at / n, at % n)));
    }
    output
}

/// The parameters at `position` and the log Jacobian, by the textbook formulas.
fn constrain(transform: &Transform, position: &[f64]) -> (Vec<f64>, f64) {
    let (mut params, mut ln_jacobian) = (Vec::<f64>::new(), 0.0);
    for (at, (&u, &Interval { lo, hi })) in position.iter().zip(&transform.support).enumerate() {
        let (value, slope) = match (lo.is_finite(), hi.is_finite()) {
            _ if transform.ordered.iter().any(|chain| chain[1..].contains(&at)) => {
                (params[at - 1] + u.exp(), u.exp())
            }
            (true, true) => {
                (lo + (hi - lo) * inv_logit(u), (hi - lo) * inv_logit(u) * inv_logit(-u))
            }
            (true, false) => (lo + u.exp(), u.exp()),
            (false, true) => (hi - u.exp(), u.exp()),
            (false, false) => (u, 1.0),
        };
        params.push(value);
        ln_jacobian += slope.ln();
    }
    (params, ln_jacobian)
}

/// The derivative of `f` along `direction`, by five-point differences.
fn differenced(f: impl Fn(&[f64]) -> Vec<f64>, at: &[f64], direction: &[f64]) -> Vec<f64> {
    const STEP: f64 = 1e-3;
    let [a, b, c, d] = [-2.0, -1.0, 1.0, 2.0].map(|steps| {
        f(&at.iter().zip(direction).map(|(x, v)| x + steps * STEP * v).collect::<Vec<_>>())
    });
    (0..a.len()).map(|k| (a[k] - 8.0 * b[k] + 8.0 * c[k] - d[k]) / (12.0 * STEP)).collect()
}

/// Asserts agreement to a share of the largest entry.
#[track_caller]
fn assert_agree(got: &[f64], want: &[f64], share: f64, what: &str) {
    assert_eq!(got.len(), want.len(), "{what}");
    let size = want.iter().fold(1.0, |size: f64, x| size.max(x.abs()));
    for (at, (got, want)) in got.iter().zip(want).enumerate() {
        assert!((got - want).abs() <= share * size, "entry {at}: {got} is not {want} in {what}");
    }
}

#[test]
fn value_gradient_and_hessian_match_plain_arithmetic() {
    let mut sparse_cases = 0;
    for seed in 0..300 {
        let mut case = Case::new(seed);
        let (position, direction) = (case.noise(), case.noise());
        let along = |row: &[f64]| row.iter().zip(&direction).map(|(a, b)| a * b).sum::<f64>();
        for jacobian in [false, true] {
            let what = format!("case {seed}, Jacobian {jacobian}:\n{}", case.text);
            let graph = Graph::new();
            let mut posterior = Posterior::new(&graph, &case.schema, &case.data).unwrap();
            let [value, gradient, hessian] = ORDERS.map(|order| posterior.compile(order));
            let (transform, n) = (&posterior.transform, position.len());
            let plain = |position: &[f64]| {
                let (params, ln_jacobian) = constrain(transform, position);
                let density = case.log_density(&params);
                vec![density + if jacobian { ln_jacobian } else { 0.0 }]
            };
            let first = |position: &[f64]| evaluate(&gradient, transform, position, jacobian);
            let all = evaluate(&hessian, transform, &position, jacobian);

            assert_agree(&all[..1], &plain(&position), 1e-10, &what);
            assert_agree(
                &evaluate(&value, transform, &position, jacobian),
                &all[..1],
                1e-11,
                &what,
            );
            assert_agree(&first(&position), &all[..=n], 1e-11, &what);
            // A wrong entry shows along a random direction.
            let slope = differenced(plain, &position, &direction);
            assert_agree(&[along(&all[1..=n])], &slope, 1e-6, &what);
            let bends: Vec<f64> = all[1 + n..].chunks(n).map(along).collect();
            assert_agree(&bends, &differenced(first, &position, &direction)[1..], 1e-7, &what);

            sparse_cases += usize::from(hessian.pattern.unwrap().slots() < n * (n + 1) / 2);
        }
    }
    assert!(sparse_cases > 20, "{sparse_cases}");
}

#[test]
fn a_position_is_recovered_from_its_parameters() {
    for seed in 0..60 {
        let (mut case, graph) = (Case::new(seed), Graph::new());
        let position = case.noise();
        let transform = Posterior::new(&graph, &case.schema, &case.data).unwrap().transform;
        let params = constrain(&transform, &position).0;
        assert_agree(&transform.unconstrain(&params), &position, 1e-13, &case.text);
    }
}

/// How the likelihood of `case` was made smaller.
fn shrinkage(case: &Case, posterior: &Posterior<'_, '_>) -> &'static str {
    let term = posterior.terms.iter().find(|term| term.kind == TermKind::Likelihood).unwrap();
    let normal = case.text.starts_with("y ~ dnorm") || case.text.starts_with("y ~ dlnorm");
    let grouped = case.text.contains("[g") || case.text.contains("[h]");
    match () {
        _ if term.rows == case.data.rows() => "not reduced",
        _ if case.data.rows() <= 8 && term.rows == 1 => "unrolled",
        _ if term.weight.varies() => "merged",
        _ if normal && grouped => "a triangle in each cell",
        _ if normal => "one triangle",
        _ => "totals",
    }
}

#[test]
fn shrunk_data_give_the_density_of_the_whole() {
    let mut seen = BTreeMap::new();
    for seed in 1000..1600 {
        let mut case = Case::new(seed);
        let position = case.noise();
        let graphs = [Graph::new(), Graph::new()];
        let reduced = Posterior::new(&graphs[0], &case.schema, &case.data).unwrap();
        let whole = Posterior::unreduced(&graphs[1], &case.schema, &case.data).unwrap();
        assert_eq!(shrinkage(&case, &whole), "not reduced");
        let kind = shrinkage(&case, &reduced);
        *seen.entry(kind).or_insert(0) += 1;
        let [got, want] = [reduced, whole].map(|mut posterior| {
            evaluate(&posterior.compile(Order::Hessian), &posterior.transform, &position, true)
        });
        assert_agree(&got, &want, 1e-11, &format!("case {seed}, {kind}:\n{}", case.text));
    }
    assert!(seen.len() == 6 && seen.values().all(|&count| count >= 3), "{seen:?}");
}

#[test]
fn a_batch_of_points_matches_plain_arithmetic() {
    for seed in 2000..2090 {
        let (mut case, graph) = (Case::new(seed), Graph::new());
        let positions: Vec<Vec<f64>> = (0..11).map(|_| case.noise()).collect();
        let mut posterior = Posterior::new(&graph, &case.schema, &case.data).unwrap();
        let points: Vec<_> =
            positions.iter().map(|at| constrain(&posterior.transform, at).0).collect();
        let values: Vec<f64> =
            (0..case.schema.len()).flat_map(|at| points.iter().map(move |p| p[at])).collect();
        let (program, mut got) = (posterior.compile(Order::Value), vec![0.0; points.len()]);
        posterior.batch(program).fill(Points { values: &values, count: points.len() }, &mut got);
        let want: Vec<f64> = points.iter().map(|point| case.log_density(point)).collect();
        assert_agree(&got, &want, 1e-10, &case.text);
    }
}

/// Everything at one point, from the data on.
fn from_scratch(case: &Case, position: &[f64]) -> (Vec<f64>, usize, &'static str) {
    let graph = Graph::new();
    let mut posterior = Posterior::new(&graph, &case.schema, &case.data).unwrap();
    let program = posterior.compile(Order::Hessian);
    let output = evaluate(&program, &posterior.transform, position, true);
    (output, program.work(), shrinkage(case, &posterior))
}

#[test]
fn every_instruction_set_gives_the_same_density() {
    for seed in 3000..3120 {
        let mut case = Case::new(seed);
        let position = case.noise();
        let want = from_scratch(&case, &position).0;
        on_each_instruction_set(|| {
            assert_agree(&from_scratch(&case, &position).0, &want, 1e-11, &case.text);
        });
    }
}

#[test]
fn one_thread_and_two_agree_to_the_bit() {
    let (mut split_evaluations, mut split_summaries) = (0, 0);
    for seed in 4000..4024 {
        // Summaries are split from 65,536 rows, and evaluations from a million operations.
        let mut case = Case::with_rows(seed, 70_001);
        let position = case.noise();
        let [one, two] = [1, 2]
            .map(|threads| with_threads(threads, || Ok(from_scratch(&case, &position))).unwrap());
        assert_eq!(one, two, "{}", case.text);
        let transform =
            Transform::new(case.schema.design.support.clone(), case.schema.design.ordered.clone());
        let (params, ln_jacobian) = constrain(&transform, &position);
        let plain = case.log_density(&params) + ln_jacobian;
        assert_agree(&two.0[..1], &[plain], 1e-10, &case.text);
        split_evaluations += usize::from(two.1 > 2_000_000);
        split_summaries += usize::from(two.2.contains("triangle"));
    }
    assert!(
        split_evaluations >= 3 && split_summaries >= 2,
        "{split_evaluations}, {split_summaries}"
    );
}
