//! Vector kernels and factorisations.
//!
//! A kernel that takes a `simd` token is compiled for that instruction set only when it is inlined
//! all the way into [`dispatch()`]. So such kernels are `#[inline(always)]` and use no closures.

pub(crate) mod block;
mod circuit;
mod dispatch;
mod lanes;
pub(crate) mod linalg;
pub(crate) mod math;
pub(crate) mod ode;
mod precision;
mod scratch;
pub(crate) mod slices;
#[cfg(test)]
mod testing;
mod triangle;

pub(crate) use circuit::{Circuit, CircuitBuilder, Sum, Wire};
pub(crate) use dispatch::dispatch;
#[cfg(test)]
pub(crate) use dispatch::on_each_instruction_set;
pub(crate) use linalg::dot;
pub(crate) use precision::{Elimination, Factor, Partition, Pattern, Precision};
pub(crate) use scratch::{LINE, aligned};
pub(crate) use triangle::Triangle;
