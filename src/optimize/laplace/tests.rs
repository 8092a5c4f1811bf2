use rand::RngExt;

use super::{Marginal, Plan};
use crate::data::Data;
use crate::engine::{Posterior, Schema};
use crate::graph::Graph;
use crate::model::Model;
use crate::optimize::{Objective, Programs, Starts};
use crate::random;

/// `g` is crossed with `h` and nested in `k`.
fn simulated(rows: usize, seed: u64) -> Data {
    let mut rng = random::stream(seed, "laplace", 0);
    let mut codes = |levels: u32| -> Vec<f64> {
        (0..rows).map(|_| f64::from(rng.random_range(0..levels))).collect()
    };
    let g = codes(30);
    let k = g.iter().map(|g| g % 4.0).collect();
    let x = codes(100).iter().map(|x| x / 50.0 - 1.0).collect();
    let grade = codes(4).iter().map(|grade| grade + 1.0).collect();
    let (h, count, yes) = (codes(7), codes(6), codes(2));
    let columns =
        [("g", g), ("k", k), ("h", h), ("x", x), ("count", count), ("yes", yes), ("grade", grade)];
    Data::from_columns(columns).unwrap()
}

#[test]
fn the_gradient_matches_the_value_by_the_trace_and_by_differences() {
    let models = [
        "yes ~ dbern(inv_logit(a + b * x + u[g] + v[h])), u[g] ~ dnorm(0, s), v[h] ~ dnorm(0, t)",
        "count ~ dpois(exp(a + s * u[g] + (b + t * v[g]) * x)), u[g] ~ dnorm(0, 1), v[g] ~ dnorm(0, 1)",
        "count ~ dgampois(exp(b * x + u[g]), 3 * t), u[g] ~ dnorm(v[k], s), v[k] ~ dnorm(a, t)",
        "count ~ dnorm(a + u[g] * exp(b * x + v[h] / 9), exp(1 + v[h] / 9)), u[g] ~ dstudent(9, 0, s), v[h] ~ dnorm(0, t)",
        "count ~ dnorm(a + b * x + u[g] - 2 * v[h], t), u[g] ~ dnorm(0, s), v[h] ~ dnorm(0, s)",
        "count ~ dpois(exp(a + u[g] + c * x + d * x^2)), u[g] ~ dnorm(0, s), c(c, d) ~ dnorm(b, t)",
        "grade ~ dordlogit(b * x + u[g], cuts), u[g] ~ dnorm(a, s * t), cuts ~ dnorm(0, 2)",
    ];
    for (seed, text) in models.into_iter().enumerate() {
        let text = format!("{text}, c(a, b) ~ dnorm(0, 2), c(s, t) ~ dexp(1)");
        let data = simulated(300, seed as u64);
        let schema = Schema::fit(&Model::parse(&text, &data).unwrap(), &data).unwrap();
        let graph = Graph::new();
        let mut posterior = Posterior::new(&graph, &schema, &data).unwrap();
        let starts = Starts::new(&posterior, &[]).unwrap();
        let programs = Programs::new(&mut posterior);
        let mut plan = Plan::new(&mut posterior, programs, &starts).unwrap();
        assert!(plan.trace.is_some(), "{text}");
        let position: Vec<f64> = plan
            .starts
            .centre()
            .iter()
            .zip(1..)
            .map(|(x, k)| x + 0.2 * f64::from(k).sin())
            .collect();
        for _ in ["by the trace", "by differences"] {
            let mut marginal = Marginal::new(&plan, seed % 2 == 0, &|| true);
            let gradient = marginal.point(position.clone()).unwrap().gradient;
            for (at, slope) in gradient.into_iter().enumerate() {
                let [above, below] = [1e-3, -1e-3].map(|by| {
                    let mut moved = position.clone();
                    moved[at] += by;
                    marginal.value(&moved)
                });
                let expected = (above - below) / 2e-3;
                assert!(
                    (slope - expected).abs() < 1e-3 + 1e-5 * expected.abs(),
                    "{text}: {at}: {slope} for {expected}"
                );
            }
            drop(marginal);
            plan.trace = None;
        }
    }
}
