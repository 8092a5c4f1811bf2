//! Simulated cats that wait to be adopted, and a model of their waits.

use rethinking::Result;
use rethinking::prelude::*;

pub const COLOURS: [&str; 2] = ["black", "other"];
pub const SCALES: [f64; 2] = [90.0, 60.0];
pub const SHAPE: f64 = 1.3;

/// Each cat comes at a random time in a study of 180 days.
pub fn simulate(cats: usize, seed: u64) -> Result<Data> {
    let waits = Weibull::new(SHAPE, 1).sample(cats, seed)?;
    let data = Data::from_columns([
        ("wait", (0..cats).map(|cat| SCALES[cat % 2] * waits[cat]).collect()),
        ("watched", Uniform::new(1, 180).sample(cats, seed)?.to_vec()),
    ])?;
    data.with_column("colour", (0..cats).map(|cat| COLOURS[cat % 2]).collect::<Vec<_>>())?
        .derive("adopted", col("wait").at_most(col("watched")))?
        .derive("days", col("wait").pmin(col("watched")))
}

pub fn model() -> Result<Model> {
    let mut m = Model::builder();
    let shape = m.param("shape", LogNormal::new(0, 0.5));
    let scale = m.param_by("scale", "colour", LogNormal::new(4, 1));
    let wait = Weibull::new(shape, scale.by("colour"));
    m.define("waiting", wait.lccdf(col("days")).exp());
    m.observe("days", wait.right_censored(col("adopted").equals(0)));
    m.build()
}
