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
            let error = err!(
                Model,
                "`{}` needs an outcome that is one column, but `{name}` is not one",
                line.name
            );
            return Err(error.naming([name]));
        }
        if remark == Remark::Upper && self.remark(Remark::Censored, name).is_none() {
            return Err(
                err!(Model, "`{name}` has an upper end, but is not censored").naming([name])
            );
        }
        Ok(())
    }

    /// Refuses remarks that would break up one draw of the outcomes `names`, each of which is scored
    /// given those before it. A limit cannot stand in for a value that the others are given.
    pub(super) fn check_one_draw(&self, names: &[&str]) -> Result<()> {
        let [given @ .., last] = names else { return Ok(()) };
        if let Some(name) = given.iter().find(|name| self.remark(Remark::Censored, name).is_some())
        {
            let error = err!(
                Model,
                "`{name}` is drawn with other columns, and only the last of them, `{last}`, can be \
                 censored"
            );
            return Err(error.naming([name]));
        }
        let weights = |name: &str| {
            let line = self.remark(Remark::Weights, name)?;
            Some(line.exprs()[0].text(&self.scope(line)))
        };
        if let Some(name) = given.iter().find(|name| weights(name) != weights(last)) {
            let error =
                err!(Model, "`{name}` and `{last}` are one draw, so give them the same weights");
            return Err(error.naming([name, last]));
        }
        Ok(())
    }
}
