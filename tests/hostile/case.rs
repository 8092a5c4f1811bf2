//! Simulated models and data, in which any number may be hostile.

use rand::rngs::Xoshiro256PlusPlus as Rng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rethinking::prelude::*;

const FINITE: [f64; 16] = [
    0.0,
    -0.0,
    -1.0,
    0.5,
    1e-8,
    1e8,
    1e18,
    1e-150,
    1e150,
    1e-300,
    1e300,
    -1e300,
    5e-324,
    1.0 - f64::EPSILON / 2.0,
    f64::MAX,
    f64::MIN,
];

/// `@` stands for a prior on the line, `#` for one on positive numbers, and `$` for a constant.
const MODELS: [&str; 29] = [
    "y ~ dnorm(mu, $), mu <- a + u[g] + v[g] * x, c(u, v)[g] ~ multi_normal(0, R, s), a ~ @, R ~ lkj_corr($), s ~ #",
    "y ~ dnorm(mu, $), mu <- a * sum(p[1:rank]), a ~ @, simplex[4]: p ~ dirichlet($)",
    "y ~ dnorm(mu, $), mu <- a + k[g], k[g] ~ multi_normal(0, cov_GPL2(dist(g), s, $, $)), a ~ @, s ~ #",
    "y ~ dnorm(mu, $), mu <- t, t[i] ~ dnorm(a, $), a ~ @",
    "y ~ dnorm(mu, $), mu <- a + x, z ~ dbern(0.3), share ~ dnorm(a * z, $), a ~ @",
    "y ~ dnorm(mu, $), mu <- a, a ~ @",
    "y ~ dnorm(mu, s), mu <- a, a ~ @, s ~ #",
    "y ~ dnorm(mu, s), mu <- a + b * x, a ~ @, b ~ @, s ~ #",
    "y ~ dnorm(mu, s), mu <- a + b * standardize(x), c(a, b) ~ @, s ~ #",
    "y ~ dnorm(mu, $), mu <- X %*% a, a ~ @",
    "y ~ dnorm(mu, s), mu <- bs(x, knots = 3) %*% a, a ~ @, s ~ #",
    "y ~ dnorm(mu, s[g]), mu <- a[g], a[g] ~ @, s[g] ~ #",
    "y ~ dnorm(mu, $), mu <- a[g], a[g] ~ dnorm(m, s), m ~ @, s ~ #",
    "y ~ dnorm(mu, $), mu <- a * x^b, a ~ @, b ~ @",
    "y ~ dnorm(mu, $), mu <- a * x, x ~ dnorm(m, s), c(a, m) ~ @, s ~ #",
    "y ~ dstudent($, mu, s), mu <- a * center(x), a ~ @, s ~ #",
    "y ~ dcauchy(mu, $), mu <- a / x, a ~ @",
    "y ~ dunif(0, mu), mu <- a, a ~ #",
    "y ~ dlnorm(mu, s), mu <- a + log(x), a ~ @, s ~ #",
    "y ~ dgamma2(mu, s), log(mu) <- a * x, a ~ @, s ~ #",
    "y ~ dexp(mu), mu <- a * x, a ~ #",
    "share ~ dbeta2(mu, s), logit(mu) <- a, a ~ @, s ~ #",
    "hit ~ dbern(mu), logit(mu) <- a + b * x, a ~ @, b ~ @",
    "count ~ dbinom(size, mu), mu <- a, a ~ dbeta($, $)",
    "count ~ dbetabinom(size, mu, s), logit(mu) <- a, a ~ @, s ~ #",
    "count ~ dpois(mu), log(mu) <- a + b * x, a ~ @, b ~ @",
    "count ~ dgampois(mu, s), log(mu) <- a[g], a[g] ~ @, s ~ #",
    "count ~ dzipois(p, mu), mu <- a, a ~ #, p ~ dbeta($, $)",
    "rank ~ dordlogit(mu, cuts), mu <- a * x, a ~ @, cuts ~ @",
];

const REAL_PRIORS: [&str; 7] = [
    "dnorm(0, $)",
    "dnorm($, $)",
    "dnorm(0, 10)",
    "dcauchy(0, $)",
    "dstudent($, 0, $)",
    "dunif(-$, $)",
    "dflat()",
];

const POSITIVE_PRIORS: [&str; 6] =
    ["dexp($)", "dexp(1)", "dunif(0, 25 * $)", "dlnorm(0, $)", "dgamma($, $)", "dhalfcauchy($)"];

pub struct Dice {
    rng: Rng,
    /// Whether every number is an ordinary one, so that there must be an answer.
    is_tame: bool,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self { rng: Rng::seed_from_u64(seed), is_tame: false }
    }

    pub fn tame(seed: u64) -> Self {
        Self { is_tame: true, ..Self::new(seed) }
    }

    /// Whether to do something hostile, which tame dice never do.
    pub fn mischief(&mut self, probability: f64) -> bool {
        !self.is_tame && self.chance(probability)
    }

    /// The value of a call, which may fail only if the dice are hostile.
    #[track_caller]
    pub fn allow<T>(&self, result: rethinking::Result<T>) -> Option<T> {
        result.inspect_err(|error| assert!(!self.is_tame, "an ordinary case failed: {error}")).ok()
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    pub fn chance(&mut self, probability: f64) -> bool {
        self.rng.random_bool(probability)
    }

    pub fn between(&mut self, lower: f64, upper: f64) -> f64 {
        self.rng.random_range(lower..upper)
    }

    pub fn hostile(&mut self) -> f64 {
        if self.chance(0.15) {
            self.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY])
        } else {
            self.pick(&FINITE)
        }
    }

    /// Mostly `usual`, so that most cases get past the first check.
    pub fn number(&mut self, usual: f64) -> f64 {
        if self.mischief(0.15) { self.hostile() } else { usual }
    }

    pub fn count(&mut self, usual: usize) -> usize {
        if self.mischief(0.15) { self.pick(&[0, 1, 2, 4, 5, usize::MAX]) } else { usual }
    }

    pub fn formula(&mut self) -> String {
        let mut text = self.pick(&MODELS).to_owned();
        while let Some(at) = text.find(['@', '#', '$']) {
            let piece = match &text[at..=at] {
                "@" => self.pick(&REAL_PRIORS).to_owned(),
                "#" => self.pick(&POSITIVE_PRIORS).to_owned(),
                _ => format!("{:?}", self.number(2.0)).replace("inf", "Inf"),
            };
            text.replace_range(at..=at, &piece);
        }
        text
    }

    /// Values that may be made constant, moved, scaled, or given one hostile cell.
    pub fn spoil(&mut self, mut values: Vec<f64>) -> Vec<f64> {
        if self.is_tame {
            return values;
        }
        let (hostile, first) = (self.hostile(), values.first().copied().unwrap_or(0.0));
        match self.rng.random_range(0..12) {
            0 => values.fill(first),
            1 => values.fill(hostile),
            2 => values.iter_mut().for_each(|value| *value *= hostile),
            3 => values.iter_mut().for_each(|value| *value += hostile),
            4 => values.iter_mut().take(1).for_each(|value| *value = hostile),
            _ => {}
        }
        values
    }

    /// With no noise, `y` is a perfect fit and `hit` is separated.
    pub fn table(&mut self) -> Data {
        let rows =
            if self.is_tame { 60 } else { self.pick(&[0, 1, 1, 2, 3, 8, 8, 8, 20, 20, 300]) };
        let noise = if self.is_tame { 1.0 } else { self.pick(&[0.0, 1.0, 1.0]) };
        let x: Vec<f64> = (0..rows).map(|_| self.between(1.0, 3.0)).collect();
        let from_x: [(_, fn(_) -> _); 7] = [
            ("y", |x: f64| 1.0 + 2.0 * x),
            ("share", |x| x / 5.0),
            ("hit", |x| f64::from(x > 2.0)),
            ("count", f64::floor),
            ("size", |_| 5.0),
            ("rank", f64::ceil),
            ("X.1", |x| x),
        ];
        let mut columns = Vec::new();
        for (name, value) in from_x {
            let values = x.iter().map(|x| value(x + noise * self.between(-1.0, 1.0))).collect();
            columns.push((name, self.spoil(values)));
        }
        columns.push(("g", (0..rows).map(|row| f64::from(row % 3)).collect()));
        let second = if self.is_tame { vec![1.0; x.len()] } else { self.spoil(x.clone()) };
        columns.extend([("X.2", second), ("x", self.spoil(x))]);
        Data::from_columns(columns).unwrap()
    }
}
