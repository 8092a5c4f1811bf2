//! Sizes past which a job is refused, at once and before any memory is taken for it.
//!
//! Each is set well above ordinary use. Passing one is an error of kind
//! [`Limit`](crate::ErrorKind::Limit).

use crate::error::{Result, err};

/// Rows in a table.
pub const ROWS: usize = 1_000_000_000;

/// Bytes in a CSV file: 4 GiB.
pub const CSV_BYTES: u64 = 4 << 30;

/// Bytes in one row of a CSV file: 32 MiB.
pub const CSV_ROW_BYTES: usize = 32 << 20;

/// Columns in a CSV file.
pub const CSV_COLUMNS: usize = 200_000;

/// Bytes in a JSON file of data: 1 GiB.
pub const JSON_BYTES: u64 = 1 << 30;

/// Parameters in a model, with each entry of a vector counted.
pub const PARAMETERS: usize = 5_000_000;

/// Parameters in a model that are not indexed by a group.
pub const UNGROUPED_PARAMETERS: usize = 2_000;

/// Parameters in [`map`](crate::map), whose covariance has their square. Effects that are
/// integrated out do not count.
pub const MAP_PARAMETERS: usize = 5_000;

/// Numbers that one result may hold: draws times parameters, or draws times rows. That is 4 GB.
pub const STORED_VALUES: usize = 500_000_000;

/// Draws in one sample.
pub const DRAWS: usize = 100_000_000;

/// Draws times rows that one prediction or score may work through, a row at a time.
pub const DRAWS_TIMES_ROWS: u64 = 100_000_000_000;

/// Points in a grid.
pub const GRID_POINTS: usize = 50_000_000;

/// Bytes in the text of a formula.
pub const FORMULA_BYTES: usize = 1_000_000;

/// Numbers, names and operations in a model.
pub const FORMULA_TERMS: usize = 100_000;

/// The same, once its vectors and matrices are written out entry by entry.
pub const EXPANDED_TERMS: usize = 1_000_000;

/// Quantities that one correlation matrix relates, such as the varying effects of a group.
pub const CORRELATED: usize = 30;

/// Entries of one matrix: the covariance of a Gaussian process of 5,000 points.
pub const MATRIX_ENTRIES: usize = 25_000_000;

/// Combinations of the states of the discrete values that are summed out in one row.
pub const SUMMED_STATES: usize = 1_000;

/// Depth of brackets, calls, signs and powers in an expression, and of lines that depend on lines.
pub const NESTING: usize = 100;

/// Refuses a product of `sizes` above `limit`. `what` names the product.
pub(crate) fn check(
    what: &str,
    sizes: &[usize],
    limit: impl TryInto<u64>,
    advice: &str,
) -> Result<()> {
    let size: f64 = sizes.iter().map(|&n| n as f64).product();
    let limit = limit.try_into().unwrap_or(u64::MAX);
    if size <= limit as f64 {
        return Ok(());
    }
    Err(err!(Limit, "{what}: {size} is past the limit of {limit}; {advice}"))
}

/// Refuses a table that is too long to work through, as one with no columns can be.
pub(crate) fn check_rows(rows: usize) -> Result<()> {
    check("rows in the table", &[rows], ROWS, "use fewer")
}

/// Refuses a number of draws that is 0, or too many for `quantities` of them to be stored.
pub(crate) fn check_draws(draws: usize, quantities: usize) -> Result<()> {
    if draws == 0 {
        return Err(err!(Setting, "the number of draws is 0; ask for at least 1"));
    }
    check("draws", &[draws], DRAWS, "ask for fewer")?;
    check("draws times parameters", &[draws, quantities], STORED_VALUES, "ask for fewer draws")
}
