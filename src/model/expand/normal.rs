//! A multivariate Normal as a chain of ordinary ones.
//!
//! With `L` the lower factor of the covariance, `x = mean + L z` for independent standard Normals
//! `z`. So given the entries before it, `x[k]` is Normal with the sd `L[k,k]` and the mean
//! `mean[k] + L[k,1] z[1] + ... + L[k,k-1] z[k-1]`, where each `z[j]` is `x[j]` standardised in turn.

use super::algebra::{check_side, cholesky, scale, side};
use super::array::{Array, Structure};
use super::axis::Axis;
use super::output::Output;
use crate::dist::{Dist, Joint};
use crate::error::Result;
use crate::expr::Expr;

/// The lower factor of the covariance of `order.len()` entries, taken in that `order`. `args` are
/// those that follow the mean.
pub(super) fn factor(
    out: &mut Output,
    joint: Joint,
    args: &[Array],
    order: &[usize],
) -> Result<Array> {
    let name = joint.name();
    let size = order.len();
    check_side(size)?;
    let matrix = &args[0];
    check_matrix(out, joint, matrix, size)?;
    let is_factor = joint == Joint::NormalCholesky;
    let mut factor = if is_factor { matrix.clone() } else { cholesky(out, matrix, name)? };
    if let Some(sds) = args.get(1) {
        factor.structure = Structure::CorrelationFactor;
        factor.name.clone_from(&matrix.name);
        factor = scale(out, &factor, sds, 0, name)?;
    }
    if order.is_sorted() {
        return Ok(factor);
    }
    let mut covariance = Vec::new();
    for &row in order {
        for &column in order {
            let term = |k| Ok(factor.cell(out, row, k)? * factor.cell(out, column, k)?);
            covariance.push((0..=row.min(column)).map(term).sum::<Result<Expr>>()?);
        }
    }
    cholesky(out, &Array::of_entries(vec![Axis::Count(size); 2], covariance), name)
}

/// Refuses a `matrix` that cannot be the second argument of `joint` for `size` entries.
pub(super) fn check_matrix(out: &Output, joint: Joint, matrix: &Array, size: usize) -> Result<()> {
    let name = joint.name();
    let needs = match (&matrix.structure, joint) {
        _ if side(matrix, name).ok() != Some(size) => {
            format!("`{}` has {size} entries, so needs a {size} x {size} matrix", out.owner)
        }
        (Structure::Correlation(_), Joint::NormalCholesky) => {
            format!("`{name}` needs a lower factor, not a correlation")
        }
        (Structure::CorrelationFactor, Joint::Normal) => {
            format!("a lower factor goes with `multi_normal_cholesky`, not `{name}`")
        }
        _ => return Ok(()),
    };
    Err(matrix.misfit(&needs))
}

/// Calls `declare` with the position and the distribution of each entry in turn. It returns the
/// entry's value.
pub(super) fn conditionals(
    out: &mut Output,
    means: &[Expr],
    factor: &Array,
    mut declare: impl FnMut(&mut Output, usize, Dist) -> Result<Expr>,
) -> Result<()> {
    let mut standardised: Vec<Expr> = Vec::new();
    for (k, mean) in means.iter().enumerate() {
        let mut mean = mean.clone();
        for (j, z) in standardised.iter().enumerate() {
            mean += factor.cell(out, k, j)? * z;
        }
        let mean = out.share(mean)?;
        let sd = factor.cell(out, k, k)?;
        let value = declare(out, k, Dist::normal(&mean, &sd))?;
        if k + 1 < means.len() {
            standardised.push(out.share((value - mean) / sd)?);
        }
    }
    Ok(())
}
