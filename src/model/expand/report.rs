//! The quantities that a fit reports, which need not be its free parameters.

use std::sync::Arc;

use super::axis::{Axis, longest, positions};
use super::output::Output;
use super::value::Value;
use crate::error::Result;
use crate::expr::{Dense, Expr, Grid, Handle, Index};
use crate::limits;

#[derive(Clone, Debug)]
pub(crate) enum Quantity {
    /// A line of parameters, as it is.
    Params(Handle),
    Array(Reported),
}

#[derive(Clone, Debug)]
pub(crate) struct Reported {
    pub(crate) name: String,
    pub(crate) axes: Vec<Axis>,
    /// The axis along which each part runs. With none, a part is one entry.
    pub(crate) long: Option<usize>,
    /// One for each position on the other axes, with the last changing fastest.
    pub(crate) parts: Vec<Arc<Dense>>,
    /// The only positions of each part that are reported, if not all are.
    pub(crate) only: Option<Vec<usize>>,
}

/// The most entries that are reported one by one.
const FEW: usize = 32;

pub(super) fn quantity(out: &mut Output, name: &str, value: Value) -> Result<Quantity> {
    let array = match value {
        Value::Unsized(handle) => return Ok(Quantity::Params(handle)),
        value => value.whole(out)?,
    };
    let mut axes = array.axes.clone();
    limits::check("reported entries", &[array.len()], limits::PARAMETERS, "report fewer")?;
    let mut entries = |long: Option<(usize, Index)>| -> Result<Vec<Expr>> {
        positions(&axes, long).iter().map(|index| array.at(out, index)).collect()
    };
    let mut long = longest(&axes).filter(|_| array.len() > FEW);
    let entries = entries(long.map(|k| (k, Index::own(axes[k].len()))))?;
    let grid = Grid::Line(long.map_or(1, |k| axes[k].len()));
    let mut parts = Vec::new();
    if entries.iter().any(|entry| out.varies(entry)) {
        // It has all its entries in each row.
        for index in positions(&axes, None) {
            let value = array.at(out, &index)?;
            out.keep_columns(&value, None)?;
            parts.push(Arc::new(Dense::Rows { value, groups: None }));
        }
        axes.insert(0, Axis::Count(out.rows()));
        limits::check(
            "reported entries",
            &[out.rows(), parts.len()],
            limits::PARAMETERS,
            "report fewer",
        )?;
        long = Some(0);
    } else {
        parts.extend(entries.into_iter().map(|entry| Arc::new(Dense::Map(entry, grid))));
    }
    Ok(Quantity::Array(Reported { name: name.to_owned(), axes, long, parts, only: None }))
}
