//! Linear algebra on derived arrays.
//!
//! Matrices lie row after row. A symmetric one is given by its diagonal and what lies above it, row
//! after row, which is also its lower triangle column after column. The reverse rules are those of
//! Giles (2008) and, for the Cholesky factor, Murray (2016).

mod conditional;
mod matrices;
mod operations;
mod small;

pub(crate) use conditional::{conditional_sds, continue_normal, decorrelate};
pub(crate) use operations::Algebra;
pub(crate) use small::place;
