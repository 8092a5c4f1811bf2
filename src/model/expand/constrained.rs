//! Simplexes and correlation matrices, as free fractions with Beta priors.
//!
//! A Dirichlet simplex breaks a stick: entry `k` takes a fraction of what is left, and the fractions
//! are independent, `Beta(alpha[k], alpha[k + 1] + ... + alpha[K])`. An LKJ matrix has independent
//! partial correlations, and those given `j` variables are `Beta(b, b)` on (-1, 1) with
//! `b = eta + (K - 2 - j) / 2` (Lewandowski, Kurowicka and Joe, 2009). These priors hold the
//! Jacobian, whose powers they also carry, so that a mode can be taken on the natural scale.

use super::algebra::{check_side, tcrossprod};
use super::array::{Array, Structure, plain};
use super::axis::Axis;
use super::output::Output;
use super::part::{Part, named_part};
use crate::dist::{Dist, fraction};
use crate::error::Result;
use crate::expr::{Expr, Index};
use crate::model::Line;

/// The simplex on `axis`, or one for `each` position of another axis.
pub(super) fn simplex(
    out: &mut Output,
    line: &Line,
    each: Option<&Axis>,
    axis: &Axis,
    alpha: &[Expr],
) -> Result<Array> {
    let last = axis.len() - 1;
    // Each entry is a product of all the fractions before it.
    out.spend(last.saturating_mul(last))?;
    let mut fractions = Vec::new();
    for k in 0..last {
        let label = axis.label(k) + if k == 0 { "" } else { "|rest" };
        let labels: Vec<_> = each.map(|_| None).into_iter().chain([Some(label)]).collect();
        let shapes = [alpha[k].clone(), alpha[k + 1..].iter().sum()];
        let prior = fraction::between(shapes, [0.into(), 1.into()], [0.0, (last - 1 - k) as f64]);
        fractions.push(Part::push(out, named_part(line, &labels), each, prior)?);
    }
    let axes: Vec<Axis> = each.into_iter().chain([axis]).cloned().collect();
    let long = each.map(|_| 0);
    Ok(Array::written_out(axes, long, move |_, index| {
        let group = long.map(|long| &index[long]);
        let k = plain(&index[index.len() - 1]);
        let left = fractions[..k].iter().map(|taken| 1 - taken.at(group));
        let own = fractions.get(k).map(|own| own.at(group));
        Ok(left.chain(own).reduce(|product, next| product * next).unwrap_or(1.into()))
    }))
}

/// The distribution of each of `shares` that follow a Dirichlet, given those before it.
pub(super) fn dirichlet_conditionals(shares: &[Expr], alpha: &[Expr]) -> Vec<Dist> {
    let conditional = |k: usize| {
        let left = shares[..k].iter().fold(Expr::from(1), |left, taken| left - taken);
        if k + 1 == shares.len() {
            return fraction::remainder(left);
        }
        let shapes = [alpha[k].clone(), alpha[k + 1..].iter().sum()];
        fraction::between(shapes, [0.into(), left], [0.0; 2])
    };
    (0..shares.len()).map(conditional).collect()
}

/// The lower factor of a correlation matrix on `axis` that follows `LKJ(eta)`. Its partial
/// correlations are named as entries of the matrix, or of the factor if `as_factor`.
pub(super) fn correlation(
    out: &mut Output,
    line: &Line,
    axis: &Axis,
    eta: &Expr,
    as_factor: bool,
) -> Result<Array> {
    let size = axis.len();
    check_side(size)?;
    let mut entries = vec![Expr::from(0); size * size];
    for row in 0..size {
        // The share of this variable's variance that the earlier columns leave.
        let mut unexplained = Expr::from(1);
        for column in 0..row {
            let pair = if as_factor { [row, column] } else { [column, row] };
            let given = match column {
                0 => String::new(),
                1 => "|1".to_owned(),
                _ => format!("|1:{column}"),
            };
            let labels = [Some(axis.label(pair[0])), Some(axis.label(pair[1]) + &given)];
            let power = (size - 2 - column) as f64 / 2.0;
            let shapes = [eta + power, eta + power];
            let prior = fraction::between(shapes, [(-1).into(), 1.into()], [power; 2]);
            let partial = Part::push(out, named_part(line, &labels), None, prior)?.at(None);
            entries[row * size + column] = out.share(&partial * unexplained.sqrt())?;
            unexplained = out.share(unexplained * ((1 - &partial) * (1 + &partial)))?;
        }
        entries[row * size + row] = out.share(unexplained.sqrt())?;
    }
    let mut factor = Array::of_entries(vec![axis.clone(); 2], entries);
    factor.structure = Structure::CorrelationFactor;
    if as_factor { Ok(factor) } else { tcrossprod(out, &factor, &line.name) }
}

/// `vector`, which is the argument that `needs` names, as `len` entries. One number serves for all.
pub(super) fn spread(
    out: &mut Output,
    vector: &Array,
    len: usize,
    needs: &str,
) -> Result<Vec<Expr>> {
    match &vector.axes[..] {
        [] => Ok(vec![vector.at(out, &[])?; len]),
        [axis] if axis.len() == len => (0..len).map(|k| vector.at(out, &[Index::At(k)])).collect(),
        _ => {
            Err(vector.misfit(&format!("`{}` has {len} entries, and so needs {needs}", out.owner)))
        }
    }
}
