//! What is left of the latent parameters' dependence on the hyperparameters, to first order.
//!
//! Where the non-centring is only rough, the mean of its coordinates still drifts as the
//! hyperparameters move. If those coordinates have unit precision, the drift is the change in their
//! gradient. Taking it out is a shear, which has no Jacobian.

use crate::numeric::dot;
use crate::random::{self, noise};

/// Each costs two gradients for each hyperparameter, so more than this are not followed.
const MOST_DIRECT: usize = 32;

/// The pairs of opposite points over which the drift is averaged. Within a pair a change in spread
/// cancels.
const PAIRS: usize = 4;

/// The share of a hyperparameter's precision that a drift must explain to be worth its work.
const LEAST_SHARE: f64 = 0.1;

#[derive(Default)]
pub(super) struct Drift {
    /// Some of the direct coordinates, each with the change in all the others for a unit of it.
    columns: Vec<(usize, Vec<f64>)>,
}

impl Drift {
    /// For a density of `len` coordinates, of which the first are `direct`. `gradient` says whether
    /// it wrote one.
    pub(super) fn measure(
        direct: usize,
        len: usize,
        mut gradient: impl FnMut(&[f64], &mut [f64]) -> bool,
    ) -> Self {
        let mut rng = random::stream(0, "drift", 0);
        let mut x = vec![0.0; len];
        let mut slopes = x.clone();
        let mut column = |at: usize| {
            let mut column = vec![0.0; len - direct];
            x[..direct].fill(0.0);
            for _ in 0..PAIRS {
                noise(&mut rng, &mut x[direct..]);
                for _ in 0..2 {
                    for side in [-1.0, 1.0] {
                        x[at] = side;
                        if !gradient(&x, &mut slopes) {
                            return None;
                        }
                        let share = side / (4 * PAIRS) as f64;
                        column
                            .iter_mut()
                            .zip(&slopes[direct..])
                            .for_each(|(sum, slope)| *sum += share * slope);
                    }
                    x[direct..].iter_mut().for_each(|x| *x = -*x);
                }
            }
            (dot(&column, &column) > LEAST_SHARE).then_some((at, column))
        };
        Self {
            columns: (0..direct)
                .filter(|_| direct <= MOST_DIRECT)
                .filter_map(&mut column)
                .collect(),
        }
    }

    #[inline]
    pub(super) fn forward(&self, direct: &[f64], latent: &mut [f64]) {
        for (at, column) in &self.columns {
            let along = direct[*at];
            latent.iter_mut().zip(column).for_each(|(x, drift)| *x += along * drift);
        }
    }

    /// Adds to the gradient in the `direct` coordinates.
    #[inline]
    pub(super) fn reverse(&self, direct: &mut [f64], latent: &[f64]) {
        self.columns.iter().for_each(|(at, column)| direct[*at] += dot(column, latent));
    }
}
