//! Values that are known only by a limit, for any family.

use super::family::{Family, Tie};
use crate::error::Result;
use crate::graph::Sym;

/// How each row of an outcome was recorded. Limits are inclusive, which matters for counts.
#[derive(Clone, Copy)]
pub(crate) struct Censoring<'g> {
    pub(crate) code: Sym<'g>,
    /// The upper end, in rows that are intervals.
    pub(crate) upper: Option<Sym<'g>>,
}

impl<'g> Censoring<'g> {
    pub(crate) const AT_MOST: f64 = -1.0;
    pub(crate) const EXACT: f64 = 0.0;
    pub(crate) const AT_LEAST: f64 = 1.0;
    pub(crate) const BETWEEN: f64 = 2.0;

    /// 1 in the rows that have this code, and a constant 0 if none can.
    pub(crate) fn rows(self, code: f64) -> Sym<'g> {
        if self.code.range().contains(code) {
            self.code.equals(self.code.constant(code))
        } else {
            self.code.constant(0.0)
        }
    }

    /// For each kind of limit, its rows and their log probability, where `x` was recorded.
    pub(crate) fn limits(
        self,
        family: &dyn Family,
        x: Sym<'g>,
        args: &[Sym<'g>],
    ) -> Result<Vec<(Sym<'g>, Sym<'g>)>> {
        let mut limits = vec![
            (Self::AT_MOST, family.ln_tails(x, Tie::Lower, args)?[0]),
            (Self::AT_LEAST, family.ln_tails(x, Tie::Upper, args)?[1]),
        ];
        if let Some(upper) = self.upper {
            limits.push((Self::BETWEEN, family.ln_mass([x, upper], args)?));
        }
        let guard = family.guard_args(x, args);
        Ok(limits.into_iter().map(|(code, mass)| (self.rows(code), mass + guard)).collect())
    }
}
