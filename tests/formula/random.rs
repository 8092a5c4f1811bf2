//! Seeded random models and random text.

use std::collections::BTreeSet;
use std::ops::Range;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use rethinking::expr::Vector;
use rethinking::prelude::*;

#[rustfmt::skip]
const NAMES: [&str; 44] = [
    "a", "A", "b", "x", "y", "g", "pi", "c", "bs", "log", "levels", "alist", "map", "Inf", "T", "dnorm",
    "age", "Age", "AGE", "age.1", "x.1", "b[1]", "b[2]", "b[1][1]", "b[oak]", "a b", "1", "007", "-1", "1e3",
    ".x", "_", "`", "\\", "\"", "“", "#", "a\nb", "\r\t", " ", "σ", "ˆ", "名", "a−b",
];

const NUMBERS: [f64; 11] = [0.0, -0.0, 1.0, 2.0, -3.0, 0.1, 1e-7, -1e300, 5e-324, 1e15, 1.0 / 3.0];

/// A typed model under way, and the columns that it has asked for.
struct Writer {
    rng: SmallRng,
    columns: BTreeSet<String>,
    scalars: Vec<Expr>,
    vectors: Vec<Vector>,
    /// A use of each parameter, to make sure that an outcome depends on it.
    uses: Vec<Expr>,
}

impl Writer {
    fn pick<T: Clone>(rng: &mut SmallRng, from: &[T]) -> T {
        from[rng.random_range(0..from.len())].clone()
    }

    fn name(&mut self) -> &'static str {
        Self::pick(&mut self.rng, &NAMES)
    }

    fn column(&mut self) -> &'static str {
        let name = self.name();
        self.columns.insert(name.to_owned());
        name
    }

    fn group_use(&mut self, a: Vector) -> Expr {
        if self.rng.random() { a.by(self.column()) } else { a.entry(self.name()).into() }
    }

    fn vector_use(&mut self, b: Vector) -> Expr {
        match self.rng.random_range(0..4) {
            0 => b.entry(self.rng.random_range(1..3)).into(),
            1 => bspline(self.column(), 5, 2).dot(b),
            2 => bspline_at(self.column(), [-1.5, 0.0, 1e20], 3).dot(b),
            _ => {
                let name = self.name();
                self.columns.insert(format!("{name}.1"));
                matrix(name).dot(b)
            }
        }
    }

    fn leaf(&mut self) -> Expr {
        match self.rng.random_range(0..8) {
            0 => col(self.column()).into(),
            1..4 if !self.scalars.is_empty() => Self::pick(&mut self.rng, &self.scalars),
            4 if !self.uses.is_empty() => Self::pick(&mut self.rng, &self.uses),
            _ => Self::pick(&mut self.rng, &NUMBERS).into(),
        }
    }

    /// Usually small, and now and then about as deep as the limit.
    fn expr(&mut self) -> Expr {
        let steps =
            self.rng.random_range(0..4) + if self.rng.random_ratio(1, 30) { 150 } else { 0 };
        let mut x = self.leaf();
        for _ in 0..steps {
            let operation = self.rng.random_range(0..10);
            let y = if steps < 4 && operation < 5 {
                self.leaf()
            } else {
                Self::pick(&mut self.rng, &NUMBERS).into()
            };
            let (left, right) = if self.rng.random() { (&x, &y) } else { (&y, &x) };
            x = match operation {
                0 => left + right,
                1 => left - right,
                2 => left * right,
                3 => left / right,
                4 => left.pow(right),
                5 | 6 => -&x,
                7 => x.exp(),
                8 => x.inv_logit(),
                _ => x.standardize(),
            };
        }
        x
    }

    fn param(&mut self, m: &mut rethinking::ModelBuilder, prior: impl Continuous) {
        let name = self.name();
        let used = match self.rng.random_range(0..4) {
            0 => {
                let a = m.param_by(name, self.column(), prior);
                self.group_use(a)
            }
            1 => {
                let b = m.param_vector(name, prior);
                self.vectors.push(b);
                self.vector_use(b)
            }
            _ => m.param(name, prior).into(),
        };
        self.uses.push(used);
    }
}

/// A random typed model with a table of its columns, if the builder accepts it.
fn typed(seed: u64) -> Option<(Model, Data)> {
    let (rng, columns) = (SmallRng::seed_from_u64(seed), BTreeSet::new());
    let mut w = Writer { rng, columns, scalars: vec![], vectors: vec![], uses: vec![] };
    let mut m = Model::builder();
    for _ in 0..w.rng.random_range(1..5) {
        if w.rng.random_ratio(1, 6) {
            w.param(&mut m, Flat::new());
        }
        let x = w.expr();
        match w.rng.random_range(0..5) {
            0 => w.scalars.push(m.define(Writer::pick(&mut w.rng, &NAMES), x).into()),
            1 => w.param(&mut m, Custom::new(|own| own * x).between(f64::NEG_INFINITY, 2)),
            2 => w.param(&mut m, Exponential::new(x)),
            _ => w.param(&mut m, StudentT::new(3, x, 1)),
        }
    }
    for _ in 0..w.rng.random_range(1..3) {
        let (name, x) = (w.column(), w.uses.iter().sum::<Expr>() + w.expr());
        match (w.rng.random_range(0..10), w.vectors.first().copied()) {
            (5, _) => m.observe(name, Weibull::new(2, x).interval_censored(w.leaf(), w.leaf())),
            (6, _) => m.observe(name, Poisson::new(x).truncated(w.expr(), 9).hurdle(w.leaf())),
            (7, _) => {
                let own = Custom::new(|own| Normal::new(x, 1).lccdf(own.or(w.leaf())));
                m.observe(name, Mixture::new([(w.leaf(), own)]).and(0.5, Laplace::new(0, 1)));
            }
            (8, _) => {
                let test = col(w.column()).is(w.name());
                m.observe(name, Categorical::softmax([x, w.leaf()]).when(&test));
                m.observe(name, Poisson::new(1).when(!test).weighted(w.expr()));
            }
            (0, Some(cutpoints)) => m.observe(name, OrderedLogit::new(x, cutpoints)),
            (1, _) => m.observe(name, OrderedLogit::with_cutpoints(x, [w.leaf()])),
            (2, _) => m.observe(name, Custom::new(|own| -(own - x).abs())),
            _ => m.observe(name, Normal::new(x, 1)),
        }
        if w.rng.random_ratio(1, 5) {
            m.levels(name, [w.name(), w.name()]);
        }
        w.scalars.push(col(name).into());
    }
    let model = m.build().ok()?;
    // An outcome may have a name that no column can.
    let columns = w.columns.iter().filter(|name| !name.trim().is_empty());
    Some((model, Data::from_columns(columns.map(|name| (name, [1.0]))).unwrap()))
}

/// How many of the models the builder accepted.
fn round_trips(seeds: Range<u64>) -> usize {
    let check = |(model, data): (Model, Data)| {
        assert_eq!(Model::parse(&model.to_string(), &data).as_ref(), Ok(&model), "{data:?}");
    };
    seeds.filter_map(typed).map(check).fold(0, |count, ()| count + 1)
}

#[rustfmt::skip]
const PIECES: [&str; 56] = [
    "mixture(", "hurdle(", " T[", "softmax(", "censored(", "weights(", "poisson_lpmf(", "!Y",
    "(", ")", "[", "]", ",", ";", "\n", "\r", " ", "~", "<-", "=", "+", "-", "*", "/", "^", "**", "%*%", "$", "|",
    "`", "\"", "'", "“", "”", "\\", "#", ".", "1e", "2L", "1e999", "Inf", "c(", "bs(", "alist(", "quap(",
    "levels(", "logit(", "custom(", "dordlogit(", "beta_binomial(", "knots = ", "vector[2]:", "gq>", "\0", "−", "\u{301}",
];

/// Parses mutated models and arbitrary text. Returns how many texts were tried and accepted.
fn mutations(seeds: Range<u64>) -> (usize, usize) {
    let (mut tried, mut accepted) = (0, 0);
    for (seed, (model, data)) in seeds.filter_map(|seed| Some((seed, typed(seed)?))) {
        let (rng, original) = (&mut SmallRng::seed_from_u64(!seed), model.to_string());
        for round in 0..20 {
            let mut text: Vec<char> = if round < 3 { vec![] } else { original.chars().collect() };
            for _ in 0..rng.random_range(1..if round < 3 { 30 } else { 4 }) {
                let from = rng.random_range(0..=text.len());
                let to = text.len().min(from + Writer::pick(rng, &[0, 0, 1, 1, 2, 9]));
                let piece: String = match rng.random_range(0..8) {
                    0 => String::new(),
                    1 => rng.random::<char>().into(),
                    2 => text.iter().skip(rng.random_range(0..=from)).take(12).collect(),
                    3 => Writer::pick(rng, &NAMES).into(),
                    _ => Writer::pick(rng, &PIECES).into(),
                };
                text.splice(from..to, piece.chars());
            }
            let text: String = text.into_iter().collect();
            tried += 1;
            if let Ok(model) = Model::parse(&text, &data) {
                assert_eq!(Model::parse(&model.to_string(), &data), Ok(model), "{text}");
                accepted += 1;
            }
        }
    }
    (tried, accepted)
}

#[test]
fn a_printed_model_reads_back() {
    assert!(round_trips(0..20_000) > 5_000);
}

#[test]
fn no_text_panics_and_what_is_read_prints_back() {
    let (tried, accepted) = mutations(0..5_000);
    assert!(accepted > 200 && accepted < tried / 2, "{accepted} of {tried}");
}

#[test]
#[ignore = "takes minutes"]
fn long_fuzzing_run() {
    let models = round_trips(1_000_000..2_500_000);
    let (tried, accepted) = mutations(3_000_000..3_800_000);
    println!("{models} typed models read back; {tried} texts were parsed and {accepted} accepted");
}
