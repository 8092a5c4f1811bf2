//! The Normal quantile, for the intervals of a fit and for normalised ranks.

/// The standard normal quantile of a `prob` strictly between 0 and 1.
pub(super) fn normal_quantile(prob: f64) -> f64 {
    -std::f64::consts::SQRT_2 * statrs::function::erf::erfc_inv(2.0 * prob)
}
