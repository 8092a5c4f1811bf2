//! Elementwise functions of one register.
//!
//! Infinities, NaN, signed zeros and subnormal numbers behave as in `std`. With [`pulp::Scalar`]
//! the register is a plain `f64`, as in `math::stirling(pulp::Scalar, 2.5)`.

/// Leaves a one-lane register to a scalar function, whose branches and tables beat a polynomial.
macro_rules! return_if_scalar {
    ($simd:ty, $x:expr, $function:expr) => {
        if <$simd>::F64_LANES == 1 {
            return bytemuck::cast::<f64, _>($function(bytemuck::cast::<_, f64>($x)));
        }
    };
}

mod elementary;
mod fits;
mod gamma;
mod incomplete;
mod normal;
mod ordinary;
#[cfg(test)]
mod tests;

pub(crate) use elementary::{ROUNDER, exp, exp_m1, ln, ln_1m_exp, ln_1p, ln_1p_unit, sqrt, tanh};
pub(crate) use gamma::{ln_gamma, stirling, stirling_1, stirling_2, stirling_n};
pub(crate) use incomplete::{ln_beta_lower, ln_gamma_lower, ln_gamma_upper};
pub(crate) use normal::{LN_SQRT_2PI, inverse_mills, ln_normal_cdf, normal_cdf};
pub(crate) use ordinary::{cos, each_lane, pow, sin};
