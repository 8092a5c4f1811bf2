//! A model as it is being written, with its data and its log density at a point.

use std::collections::BTreeMap;
use std::f64::consts::TAU;
use std::ops::Range;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

pub const ROWS: usize = 18;

/// The groups of the column `g`, whose rows are interleaved.
pub const GROUPS: usize = 3;

pub struct Case {
    pub lines: Vec<String>,
    pub columns: Vec<(String, Vec<f64>)>,
    pub point: BTreeMap<String, f64>,
    pub direction: BTreeMap<String, f64>,
    pub log_density: f64,
    /// Whether each group is a series of its own.
    is_by_group: bool,
    distance: f64,
    names: usize,
    rng: Xoshiro256PlusPlus,
}

impl Case {
    /// One seed gives the same model at every `distance` along the direction.
    pub fn new(seed: u64, distance: f64) -> Self {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self {
            lines: Vec::new(),
            columns: vec![("g".to_owned(), each_row(|row| (row % GROUPS + 1) as f64))],
            point: BTreeMap::new(),
            direction: BTreeMap::new(),
            log_density: 0.0,
            is_by_group: rng.random(),
            distance,
            names: 0,
            rng,
        }
    }

    pub fn pick(&mut self, choices: usize) -> usize {
        self.rng.random_range(0..choices)
    }

    pub fn one_in(&mut self, cases: usize) -> bool {
        self.pick(cases) == 0
    }

    pub fn uniform(&mut self, range: Range<f64>) -> f64 {
        self.rng.random_range(range)
    }

    /// A name that no other line has.
    pub fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    /// Adds a line, and what it adds to the log density.
    pub fn line(&mut self, text: String, log_density: f64) {
        self.lines.push(text);
        self.log_density += log_density;
    }

    pub fn column(&mut self, name: &str, values: &[f64]) {
        self.columns.push((name.to_owned(), values.to_vec()));
    }

    /// Gives a free parameter its value.
    pub fn free(&mut self, name: String, range: Range<f64>) -> f64 {
        let step = self.uniform(-1.0..1.0);
        let value = self.uniform(range) + self.distance * step;
        self.direction.insert(name.clone(), step);
        self.point.insert(name, value);
        value
    }

    pub fn vector(&mut self, name: &str, len: usize, range: Range<f64>) -> Vec<f64> {
        (1..=len).map(|k| self.free(format!("{name}[{k}]"), range.clone())).collect()
    }

    /// A parameter with a standard Normal prior.
    pub fn real(&mut self) -> (String, f64) {
        let name = self.name("b");
        let value = self.free(name.clone(), -0.4..0.4);
        self.line(format!("{name} ~ dnorm(0, 1)"), ln_normal(value, 0.0, 1.0));
        (name, value)
    }

    /// A positive parameter with an exponential prior.
    pub fn scale(&mut self) -> (String, f64) {
        let name = self.name("s");
        let value = self.free(name.clone(), 0.7..1.4);
        self.line(format!("{name} ~ dexp(1)"), -value);
        (name, value)
    }

    /// The last argument of `lag` and `markov`.
    pub fn by(&self) -> &'static str {
        if self.is_by_group { ", by = g" } else { "" }
    }

    /// The row before `row` in its series.
    pub fn before(&self, row: usize) -> Option<usize> {
        row.checked_sub(if self.is_by_group { GROUPS } else { 1 })
    }

    pub fn lagged(&self, values: &[f64], first: f64) -> Vec<f64> {
        each_row(|row| self.before(row).map_or(first, |row| values[row]))
    }
}

pub fn each_row(value: impl FnMut(usize) -> f64) -> Vec<f64> {
    (0..ROWS).map(value).collect()
}

pub fn ln_normal(x: f64, mean: f64, sd: f64) -> f64 {
    -((x - mean) / sd).powi(2) / 2.0 - (sd * TAU.sqrt()).ln()
}

pub fn ln_normals(values: &[f64], mean: f64, sd: f64) -> f64 {
    values.iter().map(|&x| ln_normal(x, mean, sd)).sum()
}
