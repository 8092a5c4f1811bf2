//! Linear algebra on arrays, entry by entry.

use std::rc::Rc;

use super::array::{Array, Reach, Structure, plain};
use super::axis::{Axis, all_match, longest};
use super::dense;
use super::output::Output;
use crate::error::{Result, err};
use crate::expr::{Element, Expr, Func, Index, Token};
use crate::limits;

/// The side of the largest matrix that is factorised entry by entry. Past it faer is faster.
pub(super) const SMALL_SIDE: usize = 12;

/// The most terms of a sum that is written out.
pub(super) const SHORT_SUM: usize = 32;

/// `token` of the `operands`, entry by entry. One number goes with every entry.
pub(super) fn entrywise(
    out: &mut Output,
    token: &Token,
    name: &str,
    operands: Vec<Array>,
) -> Result<Array> {
    let mut shaped = operands.iter().filter(|operand| !operand.axes.is_empty());
    let first = shaped.next().unwrap_or(&operands[0]);
    let mut axes = first.axes.clone();
    for other in shaped {
        if !all_match(&first.axes, &other.axes) {
            return Err(first.clash(other, name));
        }
        for (axis, other) in axes.iter_mut().zip(&other.axes) {
            if other.groups().is_some() {
                *axis = other.clone();
            }
        }
    }
    let reach = reach_of(out, &operands)?;
    let structure = match (token, &operands[..]) {
        (Token::Call(Func::Mul), [a, b]) if a.axes.is_empty() => scaled(a.at(out, &[])?, b),
        (Token::Call(Func::Mul), [a, b]) if b.axes.is_empty() => scaled(b.at(out, &[])?, a),
        _ => Structure::General,
    };
    let token = token.clone();
    let own = operands.clone();
    let rule = move |out: &mut Output, index: &[Index]| {
        let entries = own.iter().map(|operand| operand.at(out, &index[..operand.axes.len()]));
        Ok(Expr::apply(token.clone(), entries.collect::<Result<Vec<_>>>()?))
    };
    let mut result = Array::new(axes, rule).above(&operands)?;
    result.reach = reach;
    result.structure = structure;
    Ok(result)
}

/// The reach of an array that is worked out from the `operands` entry by entry.
pub(super) fn reach_of(out: &mut Output, operands: &[Array]) -> Result<Reach> {
    let mut all = Reach { is_fixed: true, arrays: Vec::new(), coordinates: Some(Vec::new()) };
    for operand in operands {
        if operand.axes.is_empty() {
            let value = operand.at(out, &[])?;
            all.is_fixed &= out.constant(&value).is_some();
            continue;
        }
        let own = &operand.reach;
        all.is_fixed &= own.is_fixed;
        all.arrays.extend(own.arrays.iter().cloned());
        all.coordinates =
            all.coordinates.zip(own.coordinates.clone()).map(|(all, own)| [all, own].concat());
    }
    if let Some(names) = &mut all.coordinates {
        names.sort_unstable();
        names.dedup();
    }
    all.arrays.sort_unstable();
    all.arrays.dedup();
    Ok(all)
}

/// What is known of `factor` times `matrix`.
fn scaled(factor: Expr, matrix: &Array) -> Structure {
    match &matrix.structure {
        _ if matrix.reach.is_fixed => Structure::Scaled(factor, Rc::new(matrix.clone())),
        Structure::Scaled(own, fixed) => Structure::Scaled(factor * own, fixed.clone()),
        _ => Structure::General,
    }
}

/// The matrix product. A vector is a row on the left, and a column on the right.
pub(super) fn product(out: &mut Output, left: &Array, right: &Array, name: &str) -> Result<Array> {
    let (inner, other) = match (&left.axes[..], &right.axes[..]) {
        ([inner] | [_, inner], [other] | [other, _]) => (inner, other),
        _ => return Err(left.clash(right, name)),
    };
    if !inner.matches(other) {
        return Err(left.clash(right, name));
    }
    let len = inner.len();
    let split = left.axes.len() - 1;
    let axes = [&left.axes[..split], &right.axes[1..]].concat();
    let is_whole = len > SHORT_SUM || left.dense.is_some() || right.dense.is_some();
    if is_whole && !matches!(left.structure, Structure::Columns) {
        return dense::product(out, left, right, axes);
    }
    let factors = [left.clone(), right.clone()];
    let rule = move |out: &mut Output, index: &[Index]| {
        let (row, column) = index.split_at(split);
        let mut terms = Vec::new();
        for k in 0..len {
            let a = factors[0].at(out, &[row, &[Index::At(k)]].concat())?;
            let b = factors[1].at(out, &[&[Index::At(k)], column].concat())?;
            if out.constant(&a) != Some(0.0) && out.constant(&b) != Some(0.0) {
                terms.push(a * b);
            }
        }
        Ok(terms.into_iter().sum())
    };
    // A row of data chooses among a few whole sums, so that each is plainly a sum of multiples.
    let long = longest(&axes);
    let has_short = axes.len() == 2 && long.is_some_and(|long| axes[1 - long].len() <= SMALL_SIDE);
    let result =
        if has_short { Array::written_out(axes, long, rule) } else { Array::new(axes, rule) };
    result.above([left, right])
}

/// A vector is its own transpose.
pub(super) fn transpose(matrix: &Array) -> Result<Array> {
    let own = matrix.clone();
    let axes = matrix.axes.iter().rev().cloned().collect();
    let rule = move |out: &mut Output, index: &[Index]| {
        own.at(out, &index.iter().rev().cloned().collect::<Vec<_>>())
    };
    Array::new(axes, rule).above([matrix])
}

/// `matrix` with each row (`axis` 0) or column (`axis` 1) times its entry of `scales`.
pub(super) fn scale(
    out: &mut Output,
    matrix: &Array,
    scales: &Array,
    axis: usize,
    name: &str,
) -> Result<Array> {
    let fits = matrix.axes.len() == 2
        && (scales.axes.is_empty() || all_match(&scales.axes, &matrix.axes[axis..=axis]));
    if !fits {
        return Err(scales.clash(matrix, name));
    }
    // What scales a correlation is a standard deviation.
    if matches!(matrix.structure, Structure::Correlation(_) | Structure::CorrelationFactor) {
        for sd in scales.entries(out)? {
            out.keep_positive(&sd);
        }
    }
    let [own, by] = [matrix.clone(), scales.clone()];
    let rule = move |out: &mut Output, index: &[Index]| {
        let entry = own.at(out, index)?;
        if out.constant(&entry) == Some(0.0) {
            return Ok(entry);
        }
        Ok(by.at(out, &index[axis..][..by.axes.len()])? * entry)
    };
    Array::new(matrix.axes.clone(), rule).above([matrix, scales])
}

/// The size of a square matrix.
pub(super) fn side(matrix: &Array, name: &str) -> Result<usize> {
    match &matrix.axes[..] {
        [rows, columns] if rows.len() == columns.len() => Ok(rows.len()),
        _ => Err(matrix.misfit(&format!("`{name}` needs a square matrix"))),
    }
}

/// `factor` times its transpose.
pub(super) fn tcrossprod(out: &mut Output, factor: &Array, name: &str) -> Result<Array> {
    side(factor, name)?;
    let whole = product(out, factor, &transpose(factor)?, name)?;
    if !matches!(factor.structure, Structure::CorrelationFactor) {
        return Ok(whole);
    }
    let own = whole.clone();
    // Exactly 1 on the diagonal, and exactly symmetric.
    let rule = move |out: &mut Output, index: &[Index]| {
        let (row, column) = (plain(&index[0]), plain(&index[1]));
        if row == column { Ok(1.into()) } else { own.cell(out, row.min(column), row.max(column)) }
    };
    let mut correlation = Array::written_out(whole.axes.clone(), None, rule).above([&whole])?;
    correlation.structure = Structure::Correlation(Rc::new(factor.clone()));
    Ok(correlation)
}

/// The lower factor of a positive definite matrix, by the Cholesky-Banachiewicz recurrence.
pub(super) fn cholesky(out: &mut Output, matrix: &Array, name: &str) -> Result<Array> {
    if let Structure::Correlation(factor) = &matrix.structure {
        return Ok(Array::clone(factor));
    }
    let size = side(matrix, name)?;
    check_symmetric(out, matrix, name)?;
    if size > SMALL_SIDE {
        return dense::cholesky(out, matrix);
    }
    let mut factor = vec![Expr::from(0); size * size];
    for row in 0..size {
        for column in 0..=row {
            let taken = (0..column).map(|k| &factor[row * size + k] * &factor[column * size + k]);
            let rest = matrix.cell(out, row, column)? - taken.sum::<Expr>();
            let entry =
                if row == column { rest.sqrt() } else { rest / &factor[column * size + column] };
            factor[row * size + column] = out.share(entry)?;
        }
    }
    Ok(Array::of_entries(matrix.axes.clone(), factor))
}

/// Refuses a `matrix` that is made entry by entry from one in the data which is not symmetric.
pub(super) fn check_symmetric(out: &mut Output, matrix: &Array, function: &str) -> Result<()> {
    /// The share of the largest entry by which two that were rounded apart may differ.
    const ROUNDING: f64 = 1e-8;
    for name in &matrix.reach.arrays {
        let array = out.data.array(name)?;
        let &[side, _] = &array.shape[..] else { continue };
        let slack = ROUNDING * array.values.iter().fold(0.0, |most, x| x.abs().max(most));
        for (row, column) in (0..side).flat_map(|row| (0..row).map(move |column| (row, column))) {
            let below = array.values[row * side + column];
            let above = array.values[column * side + row];
            if (below - above).abs() > slack {
                let (row, column) = (row + 1, column + 1);
                let error = err!(
                    Shape,
                    "`{function}` needs a symmetric matrix, but `{name}[{row},{column}]` is \
                     {below} and `{name}[{column},{row}]` is {above}"
                );
                return Err(error.naming([name]));
            }
        }
    }
    Ok(())
}

/// Refuses more correlated quantities than can be written out.
pub(super) fn check_side(size: usize) -> Result<()> {
    limits::check("quantities that are correlated", &[size], limits::CORRELATED, "use fewer")
}

/// The square matrix with `vector` on its diagonal.
pub(super) fn diagonal(vector: &Array) -> Result<Array> {
    let [axis] = &vector.axes[..] else {
        return Err(vector.misfit("`diag_matrix` needs a vector"));
    };
    let own = vector.clone();
    let rule = move |out: &mut Output, index: &[Index]| match index {
        [row, column] if row == column => own.at(out, &index[..1]),
        [Index::At(_), Index::At(_)] => Ok(0.into()),
        _ => Ok(on_diagonal(index) * own.at(out, &index[..1])?),
    };
    let mut matrix = Array::new(vec![axis.clone(); 2], rule).above([vector])?;
    matrix.reach = vector.reach.clone();
    Ok(matrix)
}

/// 1 where the two positions of `index` are the same, else 0.
pub(super) fn on_diagonal(index: &[Index]) -> Expr {
    let position = |axis: usize| Expr::from(Element::Position(index[axis].clone()));
    position(0).equals(position(1))
}

/// `first` and then `second`, along `axis`. Their other axes must match.
pub(super) fn append(first: &Array, second: &Array, axis: usize, name: &str) -> Result<Array> {
    let others = |array: &Array| [&array.axes[..axis], &array.axes[axis + 1..]].concat();
    if !all_match(&others(first), &others(second)) {
        return Err(first.clash(second, name));
    }
    let split = first.axes[axis].len();
    let mut axes = first.axes.clone();
    axes[axis] = Axis::Count(split.saturating_add(second.axes[axis].len()));
    let long = (axes.len() == 2).then(|| 1 - axis);
    let parts = [first.clone(), second.clone()];
    let rule = move |out: &mut Output, index: &[Index]| {
        let Some(past) = plain(&index[axis]).checked_sub(split) else {
            return parts[0].at(out, index);
        };
        let mut index = index.to_vec();
        index[axis] = Index::At(past);
        parts[1].at(out, &index)
    };
    Array::written_out(axes, long, rule).above([first, second])
}

/// `array` with a new `axis` at this `place`, along which it is the same.
pub(super) fn repeat(array: &Array, place: usize, axis: Axis) -> Result<Array> {
    let mut axes = array.axes.clone();
    axes.insert(place, axis);
    let own = array.clone();
    let rule = move |out: &mut Output, index: &[Index]| {
        own.at(out, &[&index[..place], &index[place + 1..]].concat())
    };
    let mut repeated = Array::new(axes, rule).above([array])?;
    repeated.name.clone_from(&array.name);
    if array.axes.is_empty() {
        repeated.reach.coordinates = Some(Vec::new());
    }
    Ok(repeated)
}
