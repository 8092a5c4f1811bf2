//! Linear algebra on whole arrays, for those that are too large to write out.

use std::sync::Arc;

use super::array::Array;
use super::axis::Axis;
use super::output::Output;
use crate::error::{Result, err};
use crate::expr::{Dense, Element, Expr, Grid, Index};
use crate::graph::Algebra;
use crate::limits;

/// The array on `axes` whose entries are those of `dense`.
pub(super) fn array(dense: Arc<Dense>, axes: Vec<Axis>) -> Array {
    let lens: Vec<usize> = axes.iter().map(Axis::len).collect();
    let own = dense.clone();
    let rule = move |_: &mut Output, index: &[Index]| {
        Ok(Element::Dense(own.clone(), index.iter().cloned().zip(lens.clone()).collect()).into())
    };
    let mut array = Array::new(axes, rule);
    array.dense = Some(dense);
    array
}

/// All the entries of a vector or matrix, row after row.
pub(super) fn whole(out: &mut Output, array: &Array) -> Result<Arc<Dense>> {
    if let Some(dense) = &array.dense {
        return Ok(dense.clone());
    }
    check_size(&array.axes)?;
    match &array.axes[..] {
        [rows, columns] => over(out, array, Grid::Rectangle(rows.len(), columns.len())),
        _ => over(out, array, Grid::Line(array.len())),
    }
}

/// One triangle of a symmetric matrix.
pub(super) fn triangle(out: &mut Output, matrix: &Array) -> Result<Arc<Dense>> {
    check_size(&matrix.axes)?;
    over(out, matrix, Grid::Triangle(matrix.axes[0].len()))
}

fn over(out: &mut Output, array: &Array, grid: Grid) -> Result<Arc<Dense>> {
    let index: Vec<Index> = (0..array.axes.len()).map(|axis| Index::Grid(grid, axis)).collect();
    let entry = array.at(out, &index)?;
    if out.varies(&entry) {
        let name = array.name.as_ref().map_or("an array".to_owned(), |name| format!("`{name}`"));
        let error = err!(
            Shape,
            "{name} is used whole, so cannot also differ from row to row; take the columns out of it"
        );
        return Err(error.naming(&array.name));
    }
    Ok(Arc::new(Dense::Map(entry, grid)))
}

pub(super) fn check_size(axes: &[Axis]) -> Result<()> {
    let lens: Vec<usize> = axes.iter().map(Axis::len).collect();
    if lens.contains(&0) {
        return Err(err!(Shape, "the data have no rows to make a vector or matrix of"));
    }
    let advice = "use fewer points, or a spline";
    limits::check("entries of one matrix", &lens, limits::MATRIX_ENTRIES, advice)
}

pub(super) fn apply<const N: usize>(algebra: Algebra, operands: [Arc<Dense>; N]) -> Arc<Dense> {
    Arc::new(Dense::Apply(algebra, operands.into()))
}

/// The product of `left` and `right`, which lies on `axes`.
pub(super) fn product(
    out: &mut Output,
    left: &Array,
    right: &Array,
    axes: Vec<Axis>,
) -> Result<Array> {
    check_size(&axes)?;
    check_size(&right.axes)?;
    let inner = right.axes[0].len();
    let sizes = Algebra::Product { rows: left.len() / inner, inner, columns: right.len() / inner };
    array(apply(sizes, [whole(out, left)?, whole(out, right)?]), axes).above([left, right])
}

pub(super) fn sum(out: &mut Output, terms: &Array) -> Result<Expr> {
    let inner = terms.len();
    let ones = Arc::new(Dense::Map(1.into(), Grid::Line(inner)));
    let total = apply(Algebra::Product { rows: 1, inner, columns: 1 }, [whole(out, terms)?, ones]);
    Ok(Element::Dense(total, Vec::new()).into())
}

/// The lower factor of a symmetric `matrix`.
pub(super) fn cholesky(out: &mut Output, matrix: &Array) -> Result<Array> {
    let factor = apply(Algebra::Cholesky(matrix.axes[0].len()), [triangle(out, matrix)?]);
    array(factor, matrix.axes.clone()).above([matrix])
}
