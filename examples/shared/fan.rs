//! Simulated rows that fan out as `x` grows, and the model that made them.

use rethinking::Result;
use rethinking::prelude::*;

pub const BETA: f64 = 0.9;
pub const CV: f64 = 0.3;

/// `y` is `BETA * x`, give or take `CV` times the size of `x`.
pub fn simulate(rows: usize, seed: u64) -> Result<Data> {
    let x = Normal::new(3, 1).sample(rows, 2 * seed)?;
    let y = (BETA + Normal::new(0, CV).sample(rows, 2 * seed + 1)?) * &x;
    Data::from_columns([("x", x), ("y", y)])
}

/// Any argument of a distribution may be an expression, so the sd can follow `x`.
pub fn model() -> Result<Model> {
    let mut m = Model::builder();
    let beta = m.param("beta", Normal::new(0, 1));
    let cv = m.param("cv", HalfCauchy::new(1));
    let mu = m.define("mu", beta * col("x"));
    m.observe("y", Normal::new(mu, cv * col("x").abs()));
    m.build()
}
