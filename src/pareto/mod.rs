//! Pareto-smoothed importance sampling, for scores and for the check of an approximation.

mod kernels;
mod smooth;

pub(crate) use kernels::{exp, exp_sums, log_sum_exp};
pub(crate) use smooth::{Smoothed, Smoother, smooth, threshold};
