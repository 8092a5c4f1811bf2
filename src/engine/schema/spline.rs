//! B-spline bases, by the Cox-de Boor recursion.

use crate::data::Data;
use crate::error::{Result, err};
use crate::expr::{Knots, number};
use crate::graph::Sym;
use crate::limits;

/// The knots for the fitted data.
pub(in crate::engine) fn place(knots: &Knots, column: &str, data: &Data) -> Result<Vec<f64>> {
    let count = match knots {
        Knots::At(knots) => return Ok(knots.clone()),
        Knots::Count(count) => *count,
    };
    let mut sorted = data.numeric(column)?.values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let quantile = |k: usize| {
        let at = (k * (sorted.len() - 1)) as f64 / (count - 1) as f64;
        let below = sorted[at.floor() as usize];
        let above = sorted[at.ceil() as usize];
        below + at.fract() * (above - below)
    };
    let knots: Vec<f64> = (0..count).map(quantile).collect();
    let Some(tied) = knots.windows(2).find(|pair| pair[0] >= pair[1]) else { return Ok(knots) };
    let ties = sorted.iter().filter(|&&x| x == tied[0]).count();
    let error = err!(
        InvalidValue,
        "column `{column}` is {} in {ties} of its {} rows, so two of the {count} knots at its \
         quantiles fall there; use fewer, or place them yourself with `knots = c(...)`",
        number(tied[0]),
        sorted.len()
    );
    Err(error.naming([column]))
}

pub(in crate::engine) fn width(knots: &[f64], degree: usize) -> usize {
    knots.len() + degree - 1
}

/// Refuses a value of `column` outside the knots.
pub(in crate::engine) fn check_within(knots: &[f64], column: &str, x: &[f64]) -> Result<()> {
    let lo = knots[0];
    let hi = knots[knots.len() - 1];
    let Some(row) = x.iter().position(|x| !(lo..=hi).contains(x)) else { return Ok(()) };
    let error = err!(
        InvalidValue,
        "column `{column}`, row {}: {} is outside the spline's knots, which run from {} to {}",
        row + 1,
        number(x[row]),
        number(lo),
        number(hi)
    );
    Err(error.naming([column]).at_index(row))
}

/// Every column of the basis at `x`. Outside the knots, the outer pieces carry on.
pub(in crate::engine) fn basis(knots: &[f64], degree: usize, x: &[f64]) -> Result<Vec<Vec<f64>>> {
    let width = width(knots, degree);
    let last = knots.len() - 1;
    limits::check(
        "rows times spline columns",
        &[x.len(), width],
        limits::STORED_VALUES,
        "use fewer knots",
    )?;
    let mut columns = vec![vec![0.0; x.len()]; width];
    let mut values = vec![0.0; degree + 1];
    for (row, &x) in x.iter().enumerate() {
        let span = knots.partition_point(|&knot| knot <= x).clamp(1, last) - 1;
        values[0] = 1.0;
        for order in 1..=degree {
            let mut carried = 0.0;
            for (k, value) in values.iter_mut().enumerate().take(order) {
                // The end knots count as repeated.
                let left = knots[(span + k + 1).saturating_sub(order)];
                let right = knots[last.min(span + k + 1)];
                let share = *value / (right - left);
                *value = carried + (right - x) * share;
                carried = (x - left) * share;
            }
            values[order] = carried;
        }
        columns[span..].iter_mut().zip(&values).for_each(|(column, &value)| column[row] = value);
    }
    Ok(columns)
}

/// The same basis on the graph, for an `x` that is not data.
pub(in crate::engine) fn basis_of<'g>(knots: &[f64], degree: usize, x: Sym<'g>) -> Vec<Sym<'g>> {
    let last = knots.len() - 1;
    let knot = |k: usize| knots[k.saturating_sub(degree).min(last)];
    let below = |k: usize| x.less(x.constant(knot(k)));
    // The last interval holds its upper end too.
    let inside = |k: usize| {
        let before_end = if k + 1 == degree + last { x.constant(1.0) } else { below(k + 1) };
        if knot(k) < knot(k + 1) { before_end - below(k) } else { x.constant(0.0) }
    };
    let mut basis: Vec<Sym<'g>> = (0..last + 2 * degree).map(inside).collect();
    for order in 1..=degree {
        let rise = |k: usize| {
            let run = knot(k + order) - knot(k);
            if run > 0.0 { (x - knot(k)) / run } else { x.constant(0.0) }
        };
        basis = (0..basis.len() - 1)
            .map(|k| rise(k) * basis[k] + (1.0 - rise(k + 1)) * basis[k + 1])
            .collect();
    }
    basis
}
