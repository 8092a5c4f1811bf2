//! Distances, and the covariances of Gaussian processes.

use super::algebra::{check_symmetric, on_diagonal, reach_of, side};
use super::array::Array;
use super::axis::{Axis, all_match};
use super::dense::check_size;
use super::output::Output;
use super::subscript::subscript;
use super::value::{Value, along};
use crate::error::{Result, err};
use crate::expr::{ArrayFunc, Expr, Index, Kernel, Token};

/// The Euclidean distances between points that have these `coordinates`. Columns place the rows,
/// unless they are about groups, or the line's `own_axis` is of groups.
pub(super) fn distances(
    out: &mut Output,
    coordinates: Vec<Value>,
    own_axis: Option<&Axis>,
) -> Result<Array> {
    let mut vectors = Vec::new();
    for value in coordinates {
        match (value, own_axis.filter(|axis| axis.groups().is_some())) {
            (Value::Scalar(value), Some(groups)) if out.varies(&value) => {
                vectors.push(along(groups.clone(), value, out));
            }
            (Value::Array(matrix), _) if matrix.axes.len() == 2 => {
                out.spend(matrix.axes[1].len())?;
                for k in 1..=matrix.axes[1].len() {
                    let column = Value::Scalar(Expr::leaf(Token::Number(k as f64)));
                    let column =
                        subscript(out, Value::Array(matrix.clone()), vec![Value::All, column], &[]);
                    vectors.push(column?.whole(out)?);
                }
            }
            (value, _) => vectors.push(value.whole(out)?),
        }
    }
    let first = vectors.first().ok_or_else(|| err!(Shape, "`dist()` needs a column"))?;
    if first.axes.len() != 1 {
        return Err(first.misfit("`dist` takes columns or vectors"));
    }
    if let Some(other) = vectors.iter().find(|other| !all_match(&first.axes, &other.axes)) {
        return Err(first.clash(other, "dist"));
    }
    let axes = vec![first.axes[0].clone(); 2];
    check_size(&axes)?;
    let own = vectors.clone();
    let rule = move |out: &mut Output, index: &[Index]| {
        let mut gaps = Vec::new();
        for vector in &own {
            gaps.push(vector.at(out, &index[..1])? - vector.at(out, &index[1..])?);
        }
        Ok(match &gaps[..] {
            [gap] => gap.abs(),
            _ => gaps.iter().map(|gap| gap.pow(2)).sum::<Expr>().sqrt(),
        })
    };
    let mut matrix = Array::new(axes, rule).above(&vectors)?;
    matrix.reach = reach_of(out, &vectors)?;
    Ok(matrix)
}

/// The covariance at these `distances`. The `settings` are the variance, the rate at which the
/// correlation falls, and what is added on the diagonal.
pub(super) fn covariance(
    out: &mut Output,
    kernel: Kernel,
    distances: &Array,
    settings: &[Array],
) -> Result<Array> {
    let name = ArrayFunc::Covariance(kernel).name();
    side(distances, name)?;
    check_size(&distances.axes)?;
    check_symmetric(out, distances, name)?;
    for (k, setting) in settings.iter().enumerate() {
        let is_diagonal = k == 2 && all_match(&setting.axes, &distances.axes[..1]);
        if setting.axes.is_empty() {
            let value = setting.at(out, &[])?;
            out.keep_positive(&value);
        } else if !is_diagonal {
            return Err(setting.misfit(&format!("`{name}` takes single numbers after its matrix")));
        }
    }
    let operands = [std::slice::from_ref(distances), settings].concat();
    let own = operands.clone();
    let rule = move |out: &mut Output, index: &[Index]| {
        let mut entry = |k: usize| own[k].at(out, &index[..own[k].axes.len()]);
        let distance = on_diagonal(index).if_else(0, entry(0)?);
        Ok(entry(1)? * correlation(kernel, entry(2)?, distance) + entry(3)? * on_diagonal(index))
    };
    let mut matrix = Array::new(distances.axes.clone(), rule).above(&operands)?;
    matrix.reach = reach_of(out, &operands)?;
    Ok(matrix)
}

fn correlation(kernel: Kernel, rate: Expr, distance: Expr) -> Expr {
    match kernel {
        Kernel::SquaredExponential => (-rate * distance.pow(2)).exp(),
        Kernel::Exponential => (-rate * distance).exp(),
        Kernel::Matern32 => {
            let far = rate * 3f64.sqrt() * distance;
            (1 + &far) * (-far).exp()
        }
        Kernel::Matern52 => {
            let far = rate * 5f64.sqrt() * distance;
            (1 + &far + far.pow(2) / 3) * (-far).exp()
        }
    }
}
