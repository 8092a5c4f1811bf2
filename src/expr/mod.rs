//! Expressions as users write them: arithmetic on parameters, columns and numbers.
//!
//! Handles and [`col`] are `Copy`. A compound [`Expr`] is reused by reference.
//!
//! ```
//! use rethinking::prelude::*;
//!
//! let mut m = Model::builder();
//! let rate = m.param("rate", Exponential::new(1));
//! let decay = (-rate * col("time")).exp();
//! m.observe("mass", Normal::new(100 * &decay, 5 * &decay));
//! assert!(m.build()?.to_string().starts_with("mass ~ dnorm(100 * exp(-rate * time),"));
//! # Ok::<(), rethinking::Error>(())
//! ```

mod array;
mod basis;
mod column;
mod density;
mod functions;
mod handle;
mod lower;
mod matrix;
mod ops;
mod print;
mod series;
mod table;
mod token;
mod unindexed;
mod whole;

pub(crate) use array::{ArrayFunc, Grid, Index, Kernel};
pub(crate) use basis::{Basis, Knots};
pub use column::{Col, col};
pub(crate) use density::{Density, DensityCall, Measure};
pub(crate) use functions::{Func, Precedence, Statistic};
pub(crate) use handle::Handle;
pub use handle::{Defined, Entry, Param, Vector};
pub(crate) use lower::Leaves;
pub use matrix::{Matrix, bspline, bspline_at, matrix};
pub(crate) use print::{
    Names, column_symbol, continues_name, line_symbol, number, quoted, starts_name, symbol,
};
pub(crate) use series::SeriesCall;
pub use series::{Series, lag, lag_from, named, ode};
pub use token::Expr;
use token::pop;
pub(crate) use token::{Dense, Element, Process, Token};
pub(crate) use whole::call as array_call;
pub use whole::{ArrayExpr, NamedArray, Subscript, distances};
