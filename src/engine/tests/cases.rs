//! Random models on simulated data, each written twice: as a formula, and as plain arithmetic.

use std::collections::BTreeMap;

use rand::RngExt;
use rand::seq::IndexedRandom;
use statrs::distribution::{
    Beta, Binomial, Cauchy, Continuous, Discrete, Gamma, LogNormal, NegativeBinomial, Normal,
    Poisson, StudentsT,
};

use crate::data::Data;
use crate::engine::Schema;
use crate::model::Model;
use crate::random::{self, Rng};

/// `g` and `g2` have the same levels, `h` crosses them, and `g / 2` nests them.
#[derive(Clone, Copy)]
struct Row {
    x: f64,
    w: f64,
    g: usize,
    g2: usize,
    h: usize,
    y: f64,
}

/// Parameters by name. Labels are numbers, which sort as they count.
#[derive(Clone)]
struct Params(BTreeMap<String, Vec<f64>>);

impl Params {
    fn all(&self, name: &str) -> &[f64] {
        self.0.get(name).map_or(&[], Vec::as_slice)
    }

    fn get(&self, name: &str) -> f64 {
        self.all(name)[0]
    }
}

type Piece = (&'static str, fn(&Params, &Row) -> f64);

/// The summands of a predictor. The first `LINEAR` are linear in the data, given the groups.
const SUMMANDS: &[Piece] = &[
    ("a[g]", |p, r| p.all("a")[r.g]),
    ("b * x", |p, r| p.get("b") * r.x),
    ("-2 * b", |p, _| -2.0 * p.get("b")),
    ("-a[g2]", |p, r| -p.all("a")[r.g2]),
    ("c[h]", |p, r| p.all("c")[r.h]),
    ("e[g] * (x - 0.3)", |p, r| p.all("e")[r.g] * (r.x - 0.3)),
    ("X %*% v", |p, r| p.all("v")[0] * r.w + p.all("v")[1] * r.x * r.w),
    ("q * b * w", |p, r| p.get("q") * p.get("b") * r.w),
    ("n * c[h] / 2", |p, r| p.get("n") * p.all("c")[r.h] / 2.0),
    ("a[g] * c[h] * x", |p, r| p.all("a")[r.g] * p.all("c")[r.h] * r.x),
    ("log(w) + f", |p, r| r.w.ln() + p.get("f")),
    ("a[g] * c[\"1\"]", |p, r| p.all("a")[r.g] * p.all("c")[1]),
    ("sin(f * x + a[g])", |p, r| (p.get("f") * r.x + p.all("a")[r.g]).sin()),
    ("w^q", |p, r| r.w.powf(p.get("q"))),
    ("exp(n * w) * e[g]", |p, r| (p.get("n") * r.w).exp() * p.all("e")[r.g]),
    ("b / (q + w)", |p, r| p.get("b") / (p.get("q") + r.w)),
    ("inv_logit(a[g] - a[g2])", |p, r| inv_logit(p.all("a")[r.g] - p.all("a")[r.g2])),
    ("(b + f * x)^2 / 4", |p, r| (p.get("b") + p.get("f") * r.x).powi(2) / 4.0),
];
const LINEAR: usize = 12;

const SPREADS: &[Piece] = &[
    ("s", |p, _| p.get("s")),
    ("s * w", |p, r| p.get("s") * r.w),
    ("w", |_, r| r.w),
    ("t[h]", |p, r| p.all("t")[r.h]),
    ("exp(f * x / 3)", |p, r| (p.get("f") * r.x / 3.0).exp()),
];

/// A likelihood: its formula, how to make an outcome of a uniform number, and its log density.
type Likelihood = (&'static str, fn(f64) -> f64, fn(f64, f64, f64, &Params) -> f64);

const LIKELIHOODS: &[Likelihood] = &[
    ("dnorm(eta, SPREAD)", |u| 4.0 * u - 2.0, |y, eta, s, _| normal(y, eta, s)),
    ("dnorm(eta, SPREAD)", |u| 4.0 * u - 2.0, |y, eta, s, _| normal(y, eta, s)),
    ("dlnorm(eta, SPREAD)", |u| u + 0.5, |y, eta, s, _| LogNormal::new(eta, s).unwrap().ln_pdf(y)),
    ("dstudent(3, eta, SPREAD)", |u| u, |y, eta, s, _| student(y, eta, s)),
    (
        "dbinom(3, inv_logit(eta))",
        |u| (4.0 * u).floor(),
        |y, eta, _, _| Binomial::new(inv_logit(eta), 3).unwrap().ln_pmf(y as u64),
    ),
    (
        "dpois(exp(eta))",
        |u| (4.0 * u).floor(),
        |y, eta, _, _| Poisson::new(eta.exp()).unwrap().ln_pmf(y as u64),
    ),
    (
        "dgampois(exp(eta), SPREAD)",
        |u| (4.0 * u).floor(),
        |y, eta, s, _| NegativeBinomial::new(s, s / (s + eta.exp())).unwrap().ln_pmf(y as u64),
    ),
    (
        "dgamma(SPREAD, exp(eta))",
        |u| u + 0.5,
        |y, eta, s, _| Gamma::new(s, eta.exp()).unwrap().ln_pdf(y),
    ),
    (
        "dnorm(eta, SPREAD)\nweights(y) <- abs(y)",
        |u| 4.0 * u - 2.0,
        |y, eta, s, _| y.abs() * normal(y, eta, s),
    ),
    (
        "dlogis(eta, SPREAD)\ncensored(y, y + 1) <- 2 * (y > 1) - (y < 0) + (y < -1) * 2",
        |u| 4.0 * u - 2.0,
        |y, eta, s, _| {
            let (below, above) = (inv_logit((y - eta) / s), inv_logit((eta - y) / s));
            match y {
                ..-1.0 => above.ln(),
                ..0.0 => below.ln(),
                ..=1.0 => (below * above / s).ln(),
                _ => (inv_logit((y + 1.0 - eta) / s) * above * -(-1.0 / s).exp_m1()).ln(),
            }
        },
    ),
    (
        "dnorm(eta, SPREAD)\ny | y > 0 ~ mixture(q, dnorm(eta, 1), dstudent(3, 0, 1))",
        |u| 4.0 * u - 2.0,
        |y, eta, s, p| {
            let q = p.get("q");
            let mixed = q * normal(y, eta, 1.0).exp() + (1.0 - q) * student(y, 0.0, 1.0).exp();
            normal(y, eta, s) + if y > 0.0 { mixed.ln() } else { 0.0 }
        },
    ),
    (
        "hurdle(q, dpois(exp(eta)))",
        |u| (4.0 * u).floor(),
        |y, eta, _, p| {
            let count = Poisson::new(eta.exp()).unwrap().ln_pmf(y as u64);
            let past = count - (-(-eta.exp()).exp_m1()).ln();
            if y == 0.0 { p.get("q").ln() } else { (1.0 - p.get("q")).ln() + past }
        },
    ),
    (
        "dordlogit(eta, cuts)",
        |u| (4.0 * u).floor() + 1.0,
        |y, eta, _, p| {
            let cuts = [&[f64::NEG_INFINITY], p.all("cuts"), &[f64::INFINITY]].concat();
            (inv_logit(cuts[y as usize] - eta) - inv_logit(cuts[y as usize - 1] - eta)).ln()
        },
    ),
];

/// A name, its line, and its log density.
type Prior = (&'static str, &'static str, fn(f64) -> f64);

/// Each kind of support is here: none, above, below, between, and ordered.
const PRIORS: &[Prior] = &[
    ("b", "b ~ dnorm(0.5, 2)", |x| normal(x, 0.5, 2.0)),
    ("c", "c[h] ~ dcauchy(0, 1)", |x| Cauchy::new(0.0, 1.0).unwrap().ln_pdf(x)),
    ("e", "e[g] ~ dstudent(3, 0, 2)", |x| student(x, 0.0, 2.0)),
    ("v", "v ~ dnorm(0, 1)", |x| normal(x, 0.0, 1.0)),
    ("q", "q ~ dbeta(2, 3)", |x| Beta::new(2.0, 3.0).unwrap().ln_pdf(x)),
    ("n", "n ~ custom(n, -Inf, 0)", |x| x),
    ("f", "f ~ dunif(-1, 2)", |_| -3f64.ln()),
    ("s", "s ~ dexp(2)", |x| 2f64.ln() - 2.0 * x),
    ("t", "t[h] ~ dlnorm(0, 1)", |x| normal(x.ln(), 0.0, 1.0) - x.ln()),
    ("cuts", "cuts ~ dnorm(0, 1.5)", |x| normal(x, 0.0, 1.5)),
    ("m", "m ~ dnorm(0, 1)", |x| normal(x, 0.0, 1.0)),
    ("d", "d[k] ~ dnorm(0, 1)", |x| normal(x, 0.0, 1.0)),
    ("tau", "tau ~ dexp(1)", |x| -x),
];

/// The prior of `a[g]`, with its mean and sd in a group.
type Effects = (&'static str, fn(&Params, usize) -> (f64, f64));

const EFFECTS: &[Effects] = &[
    ("dnorm(0.2, 1.5)", |_, _| (0.2, 1.5)),
    ("dnorm(m, tau)", |p, _| (p.get("m"), p.get("tau"))),
    ("dnorm(d[k], tau)", |p, g| (p.all("d")[g / 2], p.get("tau"))),
    ("dnorm(m * u, tau * sqrt(u))", |p, g| (p.get("m") * size(g), p.get("tau") * size(g).sqrt())),
];

/// A predictor that is constant in each group.
fn size(g: usize) -> f64 {
    0.5 + (g % 5) as f64 / 4.0
}

pub(super) fn inv_logit(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn normal(x: f64, mean: f64, sd: f64) -> f64 {
    Normal::new(mean, sd).unwrap().ln_pdf(x)
}

fn student(x: f64, mean: f64, scale: f64) -> f64 {
    StudentsT::new(mean, scale, 3.0).unwrap().ln_pdf(x)
}

fn mentions(text: &str, name: &str) -> bool {
    text.split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
}

pub(super) struct Case {
    pub(super) text: String,
    pub(super) data: Data,
    pub(super) schema: Schema,
    pub(super) rng: Rng,
    rows: Vec<Row>,
    summands: Vec<Piece>,
    spread: Piece,
    likelihood: Likelihood,
    effects: Effects,
}

impl Case {
    pub(super) fn new(seed: u64) -> Self {
        // Sizes to unroll, of one short block, and of several blocks with a ragged end.
        Self::with_rows(seed, [4, 7, 61, 61, 700, 1101][seed as usize % 6])
    }

    pub(super) fn with_rows(seed: u64, count: usize) -> Self {
        let mut rng = random::stream(seed, "case", 0);
        let pool = if rng.random() { &SUMMANDS[..LINEAR] } else { SUMMANDS };
        let summands: Vec<Piece> =
            (0..rng.random_range(1..=4)).map(|_| *pool.choose(&mut rng).unwrap()).collect();
        let spread = *SPREADS.choose(&mut rng).unwrap();
        let likelihood = *LIKELIHOODS.choose(&mut rng).unwrap();
        let effects = *EFFECTS.choose(&mut rng).unwrap();

        let eta: Vec<&str> = summands.iter().map(|summand| summand.0).collect();
        let mut text =
            format!("y ~ {}\neta <- {}", likelihood.0.replace("SPREAD", spread.0), eta.join(" + "));
        if mentions(&text, "a") {
            text += &format!("\na[g] ~ {}", effects.0);
        }
        for (name, line, _) in PRIORS {
            if mentions(&text, name) {
                text += &format!("\n{line}");
            }
        }

        let groups = if count > 60 && rng.random() { 30 } else { 3 };
        let mut rows: Vec<Row> = Vec::new();
        let distinct = if rng.random() { count } else { 40 };
        for at in 0..count {
            let (x, w) = (rng.random_range(-1.0..1.0), rng.random_range(0.5..1.5));
            // The first rows hold every group and category.
            let g = if at < groups { at } else { rng.random_range(0..groups) };
            let u = if at < 4 { (at as f64 + 0.5) / 4.0 } else { rng.random() };
            let row =
                Row { x, w, g, g2: rng.random_range(0..groups), h: at % 2, y: likelihood.1(u) };
            rows.push(if at < distinct { row } else { rows[rng.random_range(0..distinct)] });
        }
        let column = |read: fn(&Row) -> f64| rows.iter().map(read).collect::<Vec<_>>();
        let data = Data::from_columns([
            ("x", column(|r| r.x)),
            ("w", column(|r| r.w)),
            ("X.1", column(|r| r.w)),
            ("X.2", column(|r| r.x * r.w)),
            ("g", column(|r| r.g as f64)),
            ("g2", column(|r| r.g2 as f64)),
            ("h", column(|r| r.h as f64)),
            ("k", column(|r| (r.g / 2) as f64)),
            ("u", column(|r| size(r.g))),
            ("y", column(|r| r.y)),
        ])
        .unwrap();
        let schema = Model::parse(&text, &data).and_then(|model| Schema::fit(&model, &data));
        let schema = schema.unwrap_or_else(|error| panic!("{error}\n{text}"));
        Self { text, data, schema, rng, rows, summands, spread, likelihood, effects }
    }

    /// A point in the unconstrained coordinates, or a direction.
    pub(super) fn noise(&mut self) -> Vec<f64> {
        (0..self.schema.len()).map(|_| self.rng.random_range(-0.8..0.8)).collect()
    }

    /// The log posterior at `point`.
    pub(super) fn log_density(&self, point: &[f64]) -> f64 {
        let mut p = Params(BTreeMap::new());
        for (name, &value) in self.schema.names.all.iter().zip(point) {
            p.0.entry(name.split('[').next().unwrap().to_owned()).or_default().push(value);
        }
        let mut total: f64 =
            PRIORS.iter().flat_map(|(name, _, prior)| p.all(name).iter().map(|&x| prior(x))).sum();
        for g in 0..p.all("a").len() {
            let (mean, sd) = self.effects.1(&p, g);
            total += normal(p.all("a")[g], mean, sd);
        }
        for row in &self.rows {
            let eta = self.summands.iter().map(|summand| summand.1(&p, row)).sum();
            let spread =
                if self.likelihood.0.contains("SPREAD") { self.spread.1(&p, row) } else { 1.0 };
            total += self.likelihood.2(row.y, eta, spread, &p);
        }
        total
    }
}
