//! The values that stand for a model's names and a table's columns.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

/// A line of a model, and a serial number that no line of another model has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Handle {
    pub(crate) line: usize,
    serial: u64,
}

impl Handle {
    pub(crate) fn new(line: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self { line, serial: NEXT.fetch_add(1, Ordering::Relaxed) }
    }
}

/// A scalar parameter, from [`ModelBuilder::param`](crate::ModelBuilder::param).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Param(pub(crate) Handle);

/// A named expression, from [`ModelBuilder::define`](crate::ModelBuilder::define).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Defined(pub(crate) Handle);

/// A vector parameter. It takes part in arithmetic only through an index:
///
/// ```compile_fail
/// use rethinking::prelude::*;
///
/// let mut m = Model::builder();
/// let a = m.param_by("a", "species", Normal::new(0, 1));
/// m.define("mu", a + col("x"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vector(pub(crate) Handle);

impl Vector {
    /// The one entry with this label: `a.entry("oak")`, or `b.entry(2)` counting from 1.
    pub fn entry(self, label: impl ToString) -> Entry {
        Entry(self.0, label.to_string().into())
    }
}

/// One entry of a vector parameter, from [`Vector::entry`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry(pub(crate) Handle, pub(crate) Arc<str>);
