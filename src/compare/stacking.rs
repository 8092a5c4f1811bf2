//! Stacking weights (Yao, Vehtari, Simpson and Gelman, 2018).
//!
//! With `p[i][k]` the density that model `k` gives row `i`, the weights maximise
//! `mean_i ln(p[i] . w)` on the simplex. That is also the maximum over all `w > 0` of
//! `mean_i ln(p[i] . w) - sum(w)`, which is concave. A barrier `mu * sum(ln w)` keeps Newton's
//! steps inside, and shrinks to nothing. Models that score alike get equal shares.

use ndarray::{Array1, Array2, Axis};

use crate::numeric::linalg;

/// The barrier falls from 1 by this factor each round.
const BARRIER_FALL: f64 = 0.1;

/// The last barrier, 1e-12, moves no weight by more than its root.
const ROUNDS: i32 = 12;

/// A round takes about five steps. This only bounds the work.
const MOST_STEPS: usize = 100;

/// A round ends when a step would gain less than this share of the barrier.
const GAIN_TOLERANCE: f64 = 1e-6;

/// A step may take away at most this share of any weight.
const LARGEST_CUT: f64 = 0.9;

/// The weights for each model's elpd at each row.
pub(super) fn weights(pointwise: &[Array1<f64>]) -> Array1<f64> {
    let models = pointwise.len();
    let mut densities =
        Array2::from_shape_fn((pointwise[0].len(), models), |(i, k)| pointwise[k][i]);
    for mut row in densities.rows_mut() {
        let greatest = row.fold(f64::NEG_INFINITY, |a, &b| a.max(b));
        row.mapv_inplace(|elpd| (elpd - greatest).exp());
    }
    let mut weights = Array1::from_elem(models, 1.0 / models as f64);
    for barrier in (0..=ROUNDS).map(|round| BARRIER_FALL.powi(round)) {
        for _ in 0..MOST_STEPS {
            let Some(step) = newton_step(&densities, &weights, barrier) else { break };
            let cut = step.fold(0.0, |cut: f64, &change| cut.max(-change));
            weights *= &(1.0 + step * (LARGEST_CUT / cut).min(1.0));
        }
    }
    &weights / weights.sum()
}

/// Newton's step as a share of each weight, unless it would gain nothing.
fn newton_step(
    densities: &Array2<f64>,
    weights: &Array1<f64>,
    barrier: f64,
) -> Option<Array1<f64>> {
    let (rows, models) = densities.dim();
    // Each model's share of each row's density.
    let shares = densities * weights / densities.dot(weights).insert_axis(Axis(1));
    let gradient = shares.sum_axis(Axis(0)) / rows as f64 - weights + barrier;
    let curvature = shares.t().dot(&shares) / rows as f64 + barrier * Array2::<f64>::eye(models);
    let mut root: Vec<f64> = curvature.into_iter().collect();
    if !linalg::cholesky(&mut root, models) {
        return None;
    }
    let inverse = Array2::from_shape_vec((models, models), linalg::cholesky_inverse(&root, models));
    let step = inverse.expect("the inverse is square").dot(&gradient);
    (step.dot(&gradient) > GAIN_TOLERANCE * barrier).then_some(step)
}
