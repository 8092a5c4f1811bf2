//! Each operation on vectors, against a plain statement of it.

use std::f64::consts::FRAC_PI_2;

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::plain::{phi, stirling};
use super::{agrees, run};
use crate::graph::{Graph, Interval, Op};
use crate::numeric::on_each_instruction_set;
use crate::random::{Rng, stream};

/// The value of `op` of its arguments, and the error allowed.
fn statement(op: Op, [a, b, c]: [f64; 3]) -> (f64, f64) {
    let exactly = |value: f64| (value, 0.0);
    let within = |relative: f64, value: f64| (value, relative * value.abs() + 2e-323);
    let rounded = |value: f64| within(1e-15, value);
    match op {
        Op::Add => exactly(a + b),
        Op::Sub => exactly(a - b),
        Op::Mul => exactly(a * b),
        Op::Div => exactly(a / b),
        Op::MulNoNan => exactly(if a == 0.0 || b == 0.0 { 0.0 } else { a * b }),
        Op::Pow if a.powf(b).fract() == 0.0 => exactly(a.powf(b)),
        Op::Pow => within(1e-14, a.powf(b)),
        Op::Less => exactly(f64::from(a < b)),
        Op::Equal => exactly(f64::from(a == b)),
        Op::Max if a.is_nan() || b.is_nan() => exactly(f64::NAN),
        Op::Max => exactly(a.max(b)),
        Op::Ln1mExp if a < -1.0 => rounded((-a.exp()).ln_1p()),
        Op::Ln1mExp => rounded((-a.exp_m1()).ln()),
        Op::Tanh => rounded(a.tanh()),
        // Rounding `a` moves a tail by this much.
        Op::NormalCdf => within(2e-15 * (1.0 + (a * a).min(1500.0)), phi(a)),
        Op::LnNormalCdf if a < -TAIL => {
            within(1e-14, -a / 2.0 * a - std::f64::consts::TAU.ln() / 2.0 - inverse_mills(a).ln())
        }
        Op::LnNormalCdf if a < 0.0 => within(1e-14, phi(a).ln()),
        Op::LnNormalCdf => within(3e-12, (-phi(-a)).ln_1p()),
        Op::InverseMills => within(3e-12, inverse_mills(a)),
        Op::StirlingN => within(1e-12, stirling(a)[3]),
        Op::LnGammaLower | Op::LnGammaUpper | Op::LnBetaLower => unreachable!("not a vector form"),
        Op::Select => exactly(if a == 0.0 { c } else { b }),
        Op::Guard => exactly(f64::from(b <= a && a <= c).ln()),
        Op::Abs => exactly(a.abs()),
        Op::Square => exactly(a * a),
        Op::Sqrt => exactly(a.sqrt()),
        Op::Exp => rounded(a.exp()),
        Op::ExpM1 => rounded(a.exp_m1()),
        Op::Ln => rounded(a.ln()),
        Op::Ln1p | Op::Ln1pUnit => rounded(a.ln_1p()),
        Op::Sin => rounded(a.sin()),
        Op::Cos => rounded(a.cos()),
        Op::LnGamma => within(1e-14, if a < 0.0 { f64::NAN } else { libm::lgamma(a) }),
        // The recurrence of the reference cancels two or three digits.
        Op::Stirling => within(1e-12, stirling(a)[0]),
        Op::Stirling1 => within(1e-12, stirling(a)[1]),
        Op::Stirling2 => within(1e-12, stirling(a)[2]),
        Op::ExpNegAbs => rounded((-a.abs()).exp()),
        Op::InvLogit if a < -40.0 => rounded(a.exp()),
        Op::InvLogit => rounded(1.0 / (1.0 + (-a).exp())),
        Op::LnAddExp if a == b => rounded(a + std::f64::consts::LN_2),
        Op::LnAddExp => {
            let (top, excess) = (a.max(b), (-(a - b).abs()).exp().ln_1p());
            (top + excess, rounded(top.abs() + excess).1)
        }
    }
}

/// Past this many sds, Laplace's continued fraction converges in a few terms.
const TAIL: f64 = 20.0;

fn inverse_mills(x: f64) -> f64 {
    if x < -TAIL {
        return (1..30).rev().fold(-x, |rest, k| -x + f64::from(k) / rest);
    }
    (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt() / phi(x)
}

/// All but the incomplete gamma and beta functions, which are tested as the CDFs of families.
fn operations() -> impl Iterator<Item = Op> {
    let is_cdf = |op: &Op| matches!(op, Op::LnGammaLower | Op::LnGammaUpper | Op::LnBetaLower);
    Op::ALL.iter().copied().filter(move |op| !is_cdf(op))
}

const EDGES: [f64; 11] =
    [0.0, 5e-324, 1e-310, f64::MIN_POSITIVE, 0.5, 1.0, 2.0, 3.0, f64::MAX, f64::INFINITY, f64::NAN];

fn number(rng: &mut Rng) -> f64 {
    let size = match rng.random_range(0..7) {
        0 => *EDGES.choose(rng).unwrap(),
        1 => f64::from_bits(rng.random()),
        2 => rng.random_range(0.0..800.0),
        3 => f64::from(rng.random_range(0..20)),
        4 => 10f64.powf(rng.random_range(0.0..10.0)).floor() * FRAC_PI_2,
        _ => rng.random_range(0.0..4.0),
    };
    if rng.random_bool(0.3) { -size } else { size }
}

/// Every triple of edges, and more triples at random: an odd number, so that a vector is left short.
fn arguments() -> [Vec<f64>; 3] {
    let edges: Vec<f64> = EDGES.iter().flat_map(|&x| [x, -x]).collect();
    let (n, mut rng) = (edges.len(), stream(1, "operations", 0));
    [1, n, n * n].map(|period| {
        let mut column: Vec<f64> = (0..n * n * n).map(|at| edges[at / period % n]).collect();
        column.extend((0..20_001).map(|_| number(&mut rng)));
        column
    })
}

/// Checks `op` with the operands in the bits of `shared` as parameters and the others as columns.
fn check(op: Op, shared: u32, params: [f64; 3], columns: [&[f64]; 3]) {
    let graph = Graph::new();
    let is_shared = |k: usize| shared >> k & 1 == 1;
    let args = [0, 1, 2].map(|k| {
        if is_shared(k) { graph.param(k, Interval::ALL) } else { graph.column(k, Interval::ALL) }
    });
    let node = match op {
        Op::StirlingN => args[0].binary(op, graph.constant(3.0)),
        Op::InvLogit => args[0].inv_logit(),
        Op::LnAddExp => args[0].ln_add_exp(args[1]),
        _ => graph.raw(op, &args[..op.arity()]),
    };
    for (row, &got) in run(&[node], &params, &columns)[0].iter().enumerate() {
        let args = [0, 1, 2].map(|k| if is_shared(k) { params[k] } else { columns[k][row] });
        if op != Op::Ln1pUnit || (0.0..=1.0).contains(&args[0]) {
            let (want, tolerance) = statement(op, args);
            assert!(agrees(got, want, tolerance), "{op:?} of {args:?}: {got:e} is not {want:e}");
        }
    }
}

#[test]
fn every_operation_holds_on_columns() {
    let columns = arguments();
    on_each_instruction_set(|| {
        operations().for_each(|op| check(op, 0, [0.0; 3], columns.each_ref().map(Vec::as_slice)));
    });
}

#[test]
fn every_operation_holds_with_any_operands_shared_by_the_rows() {
    let mut rng = stream(2, "operations", 0);
    on_each_instruction_set(|| {
        for op in operations() {
            for shared in (1..1 << op.arity()).flat_map(|shared| [shared; 20]) {
                let params = [(); 3].map(|()| number(&mut rng));
                let columns = [(); 3].map(|()| [(); 19].map(|()| number(&mut rng)));
                check(op, shared, params, columns.each_ref().map(|column| &column[..]));
            }
        }
    });
}

#[test]
fn zero_times_infinity_is_zero_wherever_it_lies_in_a_block() {
    const ROWS: usize = 77;
    let graph = Graph::new();
    let [x, y] = [0, 1].map(|at| graph.column(at, Interval::ALL));
    on_each_instruction_set(|| {
        for row in 0..ROWS {
            let mut first: Vec<f64> = (0..ROWS).map(|k| k as f64 - 9.5).collect();
            let mut second = vec![3.0; ROWS];
            let mut expected: Vec<f64> = first.iter().map(|x| 3.0 * x).collect();
            first[row] = 0.0;
            second[row] = f64::INFINITY;
            expected[row] = 0.0;
            assert_eq!(x.mul_no_nan(y).evaluate(&[&first, &second], ROWS), expected);
        }
    });
}
