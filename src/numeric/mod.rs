//! Vector kernels and factorisations.
//!
//! A kernel that takes a `simd` token is compiled for that instruction set only when it is inlined
//! all the way into [`dispatch`]. So such kernels are `#[inline(always)]` and use no closures.

mod dispatch;
mod lanes;
pub(crate) mod math;

pub(crate) use dispatch::dispatch;
#[cfg(test)]
pub(crate) use dispatch::on_each_instruction_set;
