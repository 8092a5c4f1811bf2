//! A distribution's density or tail as a function. The distributions themselves come later.

use std::fmt;
use std::panic::RefUnwindSafe;

use crate::error::Result;
use crate::graph::Sym;

/// What is asked of a distribution, as a logarithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Measure {
    Density,
    Cdf,
    Survival,
}

pub(crate) trait Density: Sync + RefUnwindSafe {
    /// The name of its functions, before their suffix.
    fn stem(&self) -> &'static str;
    /// The text of a call, given that of the value and of each argument.
    fn call_text(&self, measure: Measure, x: &str, args: &[String]) -> String;
    fn lower<'g>(&self, measure: Measure, x: Sym<'g>, args: &[Sym<'g>]) -> Result<Sym<'g>>;
}

/// A function of a value and then the family's arguments.
#[derive(Clone, Copy)]
pub(crate) struct DensityCall {
    pub(crate) family: &'static dyn Density,
    pub(crate) measure: Measure,
    pub(crate) arity: usize,
}

impl PartialEq for DensityCall {
    fn eq(&self, other: &Self) -> bool {
        self.family.stem() == other.family.stem()
            && self.measure == other.measure
            && self.arity == other.arity
    }
}

impl Eq for DensityCall {}

impl fmt::Debug for DensityCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(self.family.stem()).field(&self.measure).finish()
    }
}
