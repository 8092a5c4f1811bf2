//! Random expressions, built through the rewrites, against the same expressions as written.

use rand::RngExt;
use rand::seq::IndexedRandom;

use super::plain::Jet;
use super::{agrees, derivative, run};
use crate::graph::{Graph, Interval, Op, Sym, View};
use crate::random::{Rng, stream};

const CASES: u64 = 10_000;
const DEPTH: u32 = 4;
const ROWS: usize = 9;
/// The ranges of the three parameters, and of the three columns.
const RANGES: [Interval; 3] = [Interval::ALL, Interval::POSITIVE, Interval { lo: 0.25, hi: 1.0 }];

#[derive(Clone, Copy, Debug)]
#[rustfmt::skip]
enum Call {
    Add, Sub, Mul, Div, Pow, Xlogy, LnAddExp, LnRising, Neg, OnePlus, OneMinus,
    Abs, Square, Sqrt, Exp, ExpM1, Ln, Ln1p, InvLogit, Softplus, Sin, Cos, LnGamma, Phi, Tanh, Max,
}

use Call::*;

/// Those that the rewrites look for come up more often.
const BINARY: [Call; 13] = [Add, Add, Sub, Sub, Mul, Mul, Mul, Div, Div, Pow, Xlogy, LnAddExp, Max];
#[rustfmt::skip]
const UNARY: [Call; 22] = [
    Neg, Neg, OnePlus, OneMinus, OneMinus, Abs, Square, Sqrt, Exp, Exp, Exp, ExpM1, Ln, Ln, Ln1p,
    InvLogit, Softplus, Sin, Cos, LnGamma, Phi, Tanh,
];

#[derive(Debug)]
enum Tree {
    Number(f64),
    Param(usize),
    Column(usize),
    Node(Call, Vec<Tree>),
}

impl Tree {
    fn random(rng: &mut Rng, depth: u32) -> Self {
        let (call, count) = match rng.random_range(0..if depth == 0 { 5 } else { 36 }) {
            0 => {
                let numbers = [0.0, 1.0, 1.0, -1.0, 2.0, -2.0, 3.0, 0.5, 1.7];
                return Self::Number(*numbers.choose(rng).unwrap());
            }
            1 | 2 => return Self::Param(rng.random_range(0..3)),
            3 | 4 => return Self::Column(rng.random_range(0..3)),
            // At the root only: its zeros are not exact, so a root or log of one may be NaN.
            5 if depth == DEPTH => (LnRising, 2),
            5..21 => (*BINARY.choose(rng).unwrap(), 2),
            _ => (*UNARY.choose(rng).unwrap(), 1),
        };
        Self::Node(call, (0..count).map(|_| Self::random(rng, depth - 1)).collect())
    }

    fn build<'g>(&self, graph: &'g Graph) -> Sym<'g> {
        let (call, args) = match *self {
            Self::Number(x) => return graph.constant(x),
            Self::Param(k) => return graph.param(k, RANGES[k]),
            Self::Column(k) => return graph.column(k, RANGES[k]),
            Self::Node(call, ref args) => (call, args),
        };
        let args: Vec<_> = args.iter().map(|arg| arg.build(graph)).collect();
        let (a, b) = (args[0], args[args.len() - 1]);
        match call {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            Div => a / b,
            Pow => a.pow(b),
            Xlogy => a.xlogy(b),
            LnAddExp => a.ln_add_exp(b),
            LnRising => a.ln_rising(b),
            Neg => -a,
            OnePlus => 1.0 + a,
            OneMinus => 1.0 - a,
            Abs => a.abs(),
            Square => a.square(),
            Sqrt => a.sqrt(),
            Exp => a.exp(),
            ExpM1 => a.exp_m1(),
            Ln => a.ln(),
            Ln1p => a.ln_1p(),
            InvLogit => a.inv_logit(),
            Softplus => a.softplus(),
            Sin => a.unary(Op::Sin),
            Cos => a.unary(Op::Cos),
            LnGamma => a.ln_gamma(),
            Phi => a.normal_cdf(),
            Tanh => a.unary(Op::Tanh),
            Max => a.max(b),
        }
    }

    /// The expression as written. `step` sees, and may change, the result of each operation.
    fn plain(&self, params: [Jet; 3], row: [f64; 3], step: &mut dyn FnMut(Jet) -> Jet) -> Jet {
        let (call, args) = match *self {
            Self::Number(x) => return Jet::constant(x),
            Self::Param(k) => return params[k],
            Self::Column(k) => return Jet::constant(row[k]),
            Self::Node(call, ref args) => (call, args),
        };
        let computed = matches!(args.last(), Some(Self::Node(..)));
        let args: Vec<_> = args.iter().map(|arg| arg.plain(params, row, step)).collect();
        let (a, b) = (args[0], args[args.len() - 1]);
        let (x, y, one, minus) = (a.value(), b.value(), Jet::constant(1.0), Jet::constant(-1.0));
        step(match call {
            Add => a + b,
            Sub => a + minus * b,
            Mul => a * b,
            Div => (a * b.powf(-1.0)).valued(x / y),
            // A negative base needs a whole exponent, which a computed one is only by luck.
            Pow if x < 0.0 && computed => Jet::constant(f64::NAN),
            Pow if b.0[1..] == [0.0; 7] => a.powf(y),
            Pow => (b * a.ln()).exp().valued(x.powf(y)),
            Xlogy if x == 0.0 && y >= 0.0 => (a * b.ln()).valued(0.0),
            Xlogy => a * b.ln(),
            LnAddExp => (a.exp() + b.exp()).ln(),
            LnRising => (a + b).ln_gamma() + minus * a.ln_gamma(),
            Neg => minus * a,
            OnePlus => one + a,
            OneMinus => one + minus * a,
            Abs => a.through([x.abs(), x / x.abs(), 0.0, 0.0]),
            Square => a * a,
            Sqrt => a.powf(0.5).valued(x.sqrt()),
            Exp => a.exp(),
            ExpM1 => a.exp().valued(x.exp_m1()),
            Ln => a.ln(),
            Ln1p => (one + a).ln().valued(x.ln_1p()),
            InvLogit => (one + (minus * a).exp()).powf(-1.0),
            Softplus => (one + a.exp()).ln().valued(x.exp().ln_1p()),
            Sin => a.through([x.sin(), x.cos(), -x.sin(), -x.cos()]),
            Cos => a.through([x.cos(), -x.sin(), -x.cos(), x.sin()]),
            LnGamma => a.ln_gamma(),
            Phi => a.phi(),
            Tanh => a.tanh(),
            Max if x.is_nan() || y.is_nan() => Jet::constant(f64::NAN),
            // There is no derivative at a tie.
            Max if x == y => Jet([f64::NAN; 8]).valued(x),
            // An infinite slope that every row shares spoils the rows that do not use it too.
            Max if x < y => (b + Jet::constant(0.0) * a).valued(y),
            Max => (a + Jet::constant(0.0) * b).valued(x),
        })
    }
}

/// An expression, a point, and three parameters to differentiate by.
#[derive(Debug)]
struct Case {
    tree: Tree,
    params: [f64; 3],
    rows: [[f64; 3]; ROWS],
    by: [usize; 3],
}

/// A point in the ranges. Now and then a coordinate is a whole number, 0 included.
fn point(rng: &mut Rng) -> [f64; 3] {
    RANGES.map(|Interval { lo, hi }| {
        let x: f64 = rng.random_range(lo.max(-3.0)..hi.min(3.0));
        if rng.random_bool(0.2) { x.round().max(lo) + 0.0 } else { x }
    })
}

impl Case {
    fn all(purpose: &str) -> impl Iterator<Item = (Self, Rng)> {
        (0..CASES).map(move |case| {
            let mut rng = stream(1, purpose, case);
            let tree = Tree::random(&mut rng, DEPTH - case as u32 % 3);
            let (params, rows) = (point(&mut rng), [(); ROWS].map(|()| point(&mut rng)));
            (Self { tree, params, rows, by: [(); 3].map(|()| rng.random_range(0..3)) }, rng)
        })
    }

    fn run(&self, roots: &[Sym<'_>]) -> Vec<Vec<f64>> {
        let columns = [0, 1, 2].map(|k| self.rows.map(|row| row[k]));
        run(roots, &self.params, &columns.each_ref().map(|column| &column[..]))
    }

    fn plain(&self, row: usize, mut step: impl FnMut(Jet) -> Jet) -> [f64; 8] {
        let mut params = self.params.map(Jet::constant);
        for (direction, &by) in self.by.iter().enumerate() {
            params[by].0[1 << direction] = 1.0;
        }
        self.tree.plain(params, self.rows[row], &mut step).0
    }

    /// Whether every operation in `row` gives a value of at most `most` in size.
    fn stays_within(&self, row: usize, most: f64) -> bool {
        let mut within = true;
        self.plain(row, |x| {
            within &= x.value().abs() <= most;
            x
        });
        within
    }

    /// The plain value and derivatives, each with a tolerance, where they are well determined:
    /// an error of 1e-9 in every operation moves them by less than 1e-4. Rounding is far smaller.
    fn reference(&self, row: usize, rng: &mut Rng) -> [Option<(f64, f64)>; 8] {
        let (want, tame) = (self.plain(row, |x| x), self.stays_within(row, 150.0));
        let shaken = [(); 6].map(|()| {
            self.plain(row, |x| {
                Jet(x.0.map(|x| x + (1.0 + x.abs()) * rng.random_range(-1e-9..1e-9)))
            })
        });
        std::array::from_fn(|k| {
            let (size, moved) = (1.0 + want[k].abs(), |k: usize| {
                shaken.iter().map(|other| (other[k] - want[k]).abs()).sum::<f64>()
            });
            let sound = tame && size.is_finite() && moved(0).is_finite() && moved(k) < 1e-4 * size;
            sound.then(|| (want[k], 1e-12 * size + 1e-2 * moved(k)))
        })
    }
}

#[test]
fn rewrites_keep_the_value_and_its_domain() {
    let mut compared = 0;
    for (case, mut rng) in Case::all("values") {
        let graph = Graph::new();
        for (row, &got) in case.run(&[case.tree.build(&graph)])[0].iter().enumerate() {
            if case.stays_within(row, f64::MAX) {
                assert!(!got.is_nan(), "row {row} is NaN in {case:?}");
            }
            if let Some((want, tolerance)) = case.reference(row, &mut rng)[0] {
                assert!(agrees(got, want, tolerance), "row {row}: {got} is not {want} in {case:?}");
                compared += 1;
            }
        }
    }
    assert!(compared > CASES * ROWS as u64 / 2, "only {compared} were compared");
}

#[test]
fn the_range_of_every_node_holds_its_value() {
    for (case, _) in Case::all("ranges") {
        let graph = Graph::new();
        let nodes = case.tree.build(&graph).nodes();
        let mut bounded = [true; ROWS];
        for (node, values) in nodes.iter().zip(case.run(&nodes)) {
            if let View::Op(Op::Div | Op::Pow, _) = node.view() {
                for arg in case.run(&Vec::from_iter(node.args())) {
                    (0..ROWS)
                        .for_each(|row| bounded[row] &= arg[row].to_bits() != (-0f64).to_bits());
                }
            }
            let Interval { lo, hi } = node.range();
            // The ends are rounded to nearest, not outward.
            let slack = |end: f64| 1e-10 * end.abs().clamp(1e-3, 1e300);
            let (lo, hi) = (lo - slack(lo), hi + slack(hi));
            let outside =
                values.iter().zip(bounded).find(|&(&x, bounded)| bounded && (x < lo || x > hi));
            assert_eq!(outside, None, "outside {lo} to {hi} in {case:?}");
        }
    }
}

#[test]
fn derivatives_agree_with_hyper_dual_numbers() {
    let mut compared = 0;
    for (case, mut rng) in Case::all("derivatives") {
        let graph = Graph::new();
        let value = case.tree.build(&graph);
        let mut derivatives = vec![value];
        for by in case.by {
            derivatives.extend(derivatives.clone().into_iter().map(|of| derivative(of, by)));
        }
        let results = case.run(&derivatives);
        let references: Vec<_> = (0..ROWS).map(|row| case.reference(row, &mut rng)).collect();
        for (row, references) in references.into_iter().enumerate() {
            for (k, reference) in references.into_iter().enumerate().skip(1) {
                let (Some((want, tolerance)), got) = (reference, results[k][row]) else { continue };
                assert!(
                    agrees(got, want, tolerance),
                    "{k}, row {row}: {got} is not {want} in {case:?}"
                );
                compared += u64::from(k == 7 && want != 0.0);
            }
        }
    }
    assert!(compared > CASES / 4, "only {compared} third derivatives were compared");
}

#[test]
fn what_is_proved_concave_lies_above_its_chords() {
    let mut curved = 0;
    for (mut case, mut rng) in Case::all("concavity") {
        let graph = Graph::new();
        let (value, free) = (case.tree.build(&graph), [(); 3].map(|()| rng.random_bool(0.8)));
        for value in [value, -value].into_iter().filter(|value| value.is_concave(&free)) {
            let (from, to) = (point(&mut rng), point(&mut rng));
            let [start, middle, end] = [0.0, 0.5, 1.0].map(|t| {
                case.params =
                    [0, 1, 2].map(|k| from[k] + f64::from(free[k]) * t * (to[k] - from[k]));
                case.run(&[value]).remove(0)
            });
            for row in (0..ROWS).filter(|&row| (start[row] + end[row]).is_finite()) {
                let above = middle[row] - (start[row] + end[row]) / 2.0;
                let slack = 1e-10 * (1.0 + start[row].abs() + end[row].abs());
                assert!(above >= -slack, "row {row}, {from:?} to {to:?} in {free:?} of {case:?}");
                curved += u64::from(above > slack);
            }
        }
    }
    assert!(curved > CASES / 4, "only {curved} were curved");
}

#[test]
fn substituting_a_column_is_the_same_as_supplying_its_value() {
    for (mut case, mut rng) in Case::all("substitution") {
        let graph = Graph::new();
        let (column, value) = (graph.column(0, RANGES[0]), graph.constant(case.rows[0][0]));
        let root = case.tree.build(&graph).substitute(|node| (node == column).then_some(value));
        let reference = case.reference(0, &mut rng)[0];
        case.rows[0][0] = f64::NAN;
        if let Some((want, tolerance)) = reference {
            assert!(agrees(case.run(&[root])[0][0], want, tolerance), "{want} in {case:?}");
        }
    }
}
