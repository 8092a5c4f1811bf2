//! The meaning of each function on vectors and matrices.

use super::algebra::{
    SHORT_SUM, append, cholesky, diagonal, entrywise, product, repeat, scale, tcrossprod, transpose,
};
use super::array::Array;
use super::axis::{Axis, positions};
use super::dense;
use super::kernel::{covariance, distances};
use super::output::Output;
use super::value::Value;
use crate::error::{Result, err};
use crate::expr::{ArrayFunc, Expr, Func, Token, number};
use crate::limits;

/// A function of numbers, on `operands` of which some are arrays.
pub(super) fn of_numbers(out: &mut Output, token: &Token, operands: Vec<Value>) -> Result<Value> {
    let func = if let Token::Call(func) = token { Some(*func) } else { None };
    let name = func.map_or("a function", Func::name);
    let rows = out.rows();
    let by_row = |value: &Value| matches!(value, Value::Scalar(value) if out.varies(value));
    let meets_rows = operands.iter().any(by_row);
    let mut arrays =
        operands.into_iter().map(|value| value.array(out)).collect::<Result<Vec<_>>>()?;
    match (func, &arrays[..]) {
        (Some(Func::Mul), [a, b]) if a.axes.len() * b.axes.len() > 1 => {
            let product = product(out, a, b, name)?;
            return simplest(out, product);
        }
        (Some(Func::Mean), [a]) => {
            return Ok(Value::Scalar(sum(out, a)? / a.len() as f64));
        }
        (Some(Func::Greatest), [a]) => return reduced(out, a, Func::Max),
        (Some(Func::Least), [a]) => return reduced(out, a, Func::Min),
        (Some(Func::Sd | Func::Center | Func::Standardize), [a]) => {
            return Err(a.misfit(&format!("`{name}` takes a column")));
        }
        _ => {}
    }
    // Beside a column, a vector with an entry for each row is read row by row.
    for array in &mut arrays {
        if meets_rows && matches!(&array.axes[..], [axis] if axis.is_rows(rows)) {
            *array = Array::scalar(Value::Array(array.clone()).scalar(out, name)?);
        }
    }
    let result = entrywise(out, token, name, arrays)?;
    simplest(out, result)
}

/// `own_axis` is the first of the line's type, unless that is the rows'.
pub(super) fn of_arrays(
    out: &mut Output,
    func: ArrayFunc,
    operands: Vec<Value>,
    own_axis: Option<&Axis>,
) -> Result<Value> {
    let name = func.name();
    if let (ArrayFunc::Sum, [Value::Head { vector, first, last }]) = (func, &operands[..]) {
        let mut entries = vector.entries(out)?;
        entries[..*first].fill(0.into());
        let sums = running_sums(out, entries)?;
        return Ok(Value::Scalar(out.choose(last, sums)?));
    }
    if func == ArrayFunc::Distances {
        return distances(out, operands, own_axis).map(Value::Array);
    }
    // A list may hold values that differ by row. Elsewhere those are vectors along the rows.
    let is_list = matches!(func, ArrayFunc::List | ArrayFunc::Softmax | ArrayFunc::Repeat);
    let array = |value: Value| if is_list { value.array(out) } else { value.whole(out) };
    let arrays = operands.into_iter().map(array).collect::<Result<Vec<_>>>()?;
    let result = match (func, &arrays[..]) {
        (ArrayFunc::List, _) => vector_of(listed(out, &arrays, name)?),
        (ArrayFunc::Softmax, _) => softmax(out, &arrays)?,
        (ArrayFunc::Product | ArrayFunc::DotProduct, [a, b]) => product(out, a, b, name)?,
        (ArrayFunc::AppendRow, [a, b]) => {
            let rank = a.axes.len().max(b.axes.len()).max(1);
            append(&with_axis(a, 0, rank)?, &with_axis(b, 0, rank)?, 0, name)?
        }
        (ArrayFunc::AppendCol, [a, b]) => {
            append(&with_axis(a, 1, 2)?, &with_axis(b, 1, 2)?, 1, name)?
        }
        (ArrayFunc::Repeat, [value, count]) if value.axes.is_empty() => {
            let count = Value::Array(count.clone()).scalar(out, name)?;
            repeat(value, 0, Axis::Count(length(out.number(&count), name)?))?
        }
        (ArrayFunc::Repeat, [value, _]) => return Err(value.misfit("`rep_vector` takes a number")),
        (ArrayFunc::Sum, [a]) => return sum(out, a).map(Value::Scalar),
        (ArrayFunc::CumulativeSum, [_]) => {
            let entries = listed(out, &arrays, name)?;
            vector_of(running_sums(out, entries)?)
        }
        (ArrayFunc::Transpose, [a]) => transpose(a)?,
        (ArrayFunc::DiagMatrix, [a]) => diagonal(a)?,
        (ArrayFunc::DiagPreMultiply, [scales, matrix]) => scale(out, matrix, scales, 0, name)?,
        (ArrayFunc::DiagPostMultiply, [matrix, scales]) => scale(out, matrix, scales, 1, name)?,
        (ArrayFunc::QuadFormDiag, [matrix, scales]) => {
            let half = scale(out, matrix, scales, 0, name)?;
            scale(out, &half, scales, 1, name)?
        }
        (ArrayFunc::ComposeNoncentered, [scales, factor, z]) => {
            let mut scaled = scale(out, factor, scales, 0, name)?;
            scaled.name.clone_from(&factor.name);
            transpose(&product(out, &scaled, z, name)?)?
        }
        (ArrayFunc::CholToCorr, [factor]) => tcrossprod(out, factor, name)?,
        (ArrayFunc::Cholesky, [matrix]) => cholesky(out, matrix, name)?,
        (ArrayFunc::Covariance(kernel), [distances, settings @ ..]) if settings.len() == 3 => {
            covariance(out, kernel, distances, settings)?
        }
        _ => return Err(err!(Model, "`{name}` cannot take {} arguments", arrays.len())),
    };
    simplest(out, result)
}

/// The length of an axis from the number `value`, which `name` gave.
pub(super) fn length(value: Option<f64>, name: &str) -> Result<usize> {
    match value {
        Some(len) if len >= 1.0 && len.fract() == 0.0 => {
            limits::check("entries along one axis", &[len as usize], limits::ROWS, "use fewer")?;
            Ok(len as usize)
        }
        _ => {
            let given = value.map_or("no plain number".to_owned(), number);
            Err(err!(Shape, "a size is a whole number from 1, but `{name}` has {given}"))
        }
    }
}

fn simplest(out: &mut Output, array: Array) -> Result<Value> {
    if array.axes.is_empty() {
        array.at(out, &[]).map(Value::Scalar)
    } else {
        Ok(Value::Array(array))
    }
}

fn vector_of(entries: Vec<Expr>) -> Array {
    Array::of_entries(vec![Axis::Count(entries.len())], entries)
}

/// The entries of numbers and vectors, end to end.
fn listed(out: &mut Output, arrays: &[Array], name: &str) -> Result<Vec<Expr>> {
    let mut entries = Vec::new();
    for array in arrays {
        if array.axes.len() > 1 {
            return Err(array.misfit(&format!("`{name}` takes numbers and vectors")));
        }
        entries.extend(array.entries(out)?);
    }
    if entries.is_empty() {
        return Err(err!(Shape, "`{name}()` has no entries; list them in it"));
    }
    Ok(entries)
}

fn all_entries(out: &mut Output, array: &Array) -> Result<Vec<Expr>> {
    out.spend(array.len())?;
    positions(&array.axes, None).iter().map(|index| array.at(out, index)).collect()
}

fn sum(out: &mut Output, array: &Array) -> Result<Expr> {
    if array.len() > SHORT_SUM && array.axes.len() <= 2 {
        return dense::sum(out, array);
    }
    Ok(all_entries(out, array)?.into_iter().sum())
}

/// All the entries of `array`, joined by `func`.
fn reduced(out: &mut Output, array: &Array, func: Func) -> Result<Value> {
    let joined = all_entries(out, array)?.into_iter().reduce(|all, next| all.binary(func, next));
    Ok(Value::Scalar(joined.unwrap_or(0.into())))
}

fn running_sums(out: &mut Output, mut entries: Vec<Expr>) -> Result<Vec<Expr>> {
    out.spend(entries.len().saturating_mul(entries.len()) / 2)?;
    // Each sum starts afresh, so that no chain of definitions is as long as the vector.
    for k in (1..entries.len()).rev() {
        entries[k] = out.share(entries[..=k].iter().sum())?;
    }
    Ok(entries)
}

fn softmax(out: &mut Output, arrays: &[Array]) -> Result<Array> {
    let scores = listed(out, arrays, "softmax")?;
    let total = scores[1..].iter().fold(scores[0].clone(), |total, next| total.log_sum_exp(next));
    let total = out.share(total)?;
    Ok(vector_of(scores.into_iter().map(|score| (score - &total).exp()).collect()))
}

/// `array` with `rank` axes, by adding one of length 1 at this `place` if it lacks one.
fn with_axis(array: &Array, place: usize, rank: usize) -> Result<Array> {
    match rank.checked_sub(array.axes.len()) {
        Some(0) if rank <= 2 => Ok(array.clone()),
        Some(1) if rank <= 2 => repeat(array, place, Axis::Count(1)),
        _ => Err(array.misfit("only vectors and matrices can be joined to a matrix")),
    }
}
