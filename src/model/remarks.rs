//! Censoring and weights, which a model holds as definitions with names of their own.

use super::{Line, Role, Spec};
use crate::dist::Remark;
use crate::error::{Result, err};

impl Line {
    /// What this line says of which outcome, if it is a remark.
    pub(crate) fn remark(&self) -> Option<(Remark, &str)> {
        Remark::of_line(&self.name).filter(|_| matches!(self.role, Role::Define(_)))
    }
}

impl Spec {
    /// The line that holds this `remark` on `outcome`.
    pub(crate) fn remark(&self, remark: Remark, outcome: &str) -> Option<&Line> {
        self.lines.iter().find(|line| line.remark() == Some((remark, outcome)))
    }

    /// Refuses a remark on what is no outcome.
    pub(super) fn check_remark(&self, line: &Line) -> Result<()> {
        let Some((remark, name)) = line.remark() else { return Ok(()) };
        if self.outcome(name).is_none() {
            let error = err!(Model, "`{}` needs an outcome, but `{name}` is not one", line.name);
            return Err(error.naming([name]));
        }
        if remark == Remark::Upper && self.remark(Remark::Censored, name).is_none() {
            return Err(
                err!(Model, "`{name}` has an upper end, but is not censored").naming([name])
            );
        }
        Ok(())
    }
}
