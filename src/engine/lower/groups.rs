//! The effect of each row's group, be that group fitted, new, the average one, or simulated.

use std::sync::Arc;

use super::lowering::Lowering;
use super::stage::{GroupChoice, Need};
use crate::dist::log_normal;
use crate::engine::schema::Unseen;
use crate::error::{Result, err};
use crate::graph::{Sym, View};
use crate::model::Line;
use crate::random;

impl<'g, 'a> Lowering<'g, 'a> {
    /// The entry of `vector` that each row's label in `column` names.
    pub(super) fn indexed(&mut self, vector: &'a Line, column: &Arc<str>) -> Result<Sym<'g>> {
        let groups = vector.group().expect("the model's check allows only groups an index");
        if let Some(outcome) = self.simulated(column) {
            return self.indexed_by_outcome(vector, groups, outcome);
        }
        if self.is_continued(vector) && groups == &**column {
            let code = self.level(column.clone(), groups, Unseen::Allowed)?;
            return self.continued(vector, code);
        }
        let span = self.schema.span(vector);
        if self.summed(column).is_some() {
            let code = self.code(column, groups)?;
            return Ok(self.lookup(span, code));
        }
        if !self.generate.effects.contains(&vector.handle.line) {
            let unseen = if self.has_data() { Unseen::Refused } else { Unseen::NotAllowed };
            let code = self.level(column.clone(), groups, unseen)?;
            return Ok(self.lookup(span, code));
        }
        if self.generate.groups != GroupChoice::New {
            // Each column of labels stands for a group of its own.
            let key = self.graph.constant(random::key(0, column) as f64);
            return self.once(vector, Some(key), |this| this.unfitted(vector, column, None));
        }
        let code = self.level(column.clone(), groups, Unseen::Allowed)?;
        let View::Column(index) = code.view() else { unreachable!("codes are a column") };
        self.once(vector, Some(code), |this| {
            let drawn = this.unfitted(vector, column, Some(index))?;
            let zero = code.constant(0.0);
            let unseen = code.less(zero);
            Ok(unseen.select(drawn, this.lookup(span, unseen.select(zero, code))))
        })
    }

    /// The effect of a group that was not fitted, where `column` is the index of `vector`.
    fn unfitted(&mut self, vector: &'a Line, column: &str, code: Option<usize>) -> Result<Sym<'g>> {
        let name = &vector.name;
        let args = self.args(vector)?;
        if let Some(groups) = vector.group().filter(|&groups| groups != column)
            && args.iter().any(|arg| arg.varies())
        {
            let error = err!(
                Model,
                "the prior of `{name}` differs by group, so new groups can be drawn only through \
                 `{groups}`"
            );
            return Err(error.naming([name]));
        }
        if self.generate.groups != GroupChoice::Average {
            return self.stage(vector, code);
        }
        let family = &vector.dist().expect("an effect has a prior").family;
        // As for the same model written with `exp` of a Normal effect.
        if family.is(&log_normal::FAMILY) {
            return Ok(args[0].exp());
        }
        family.centre(&args).ok_or_else(|| {
            err!(Model, "the prior of `{name}` has no centre, so no average group").naming([name])
        })
    }

    /// The entry of `vector` that each simulated value of `outcome` names.
    fn indexed_by_outcome(
        &mut self,
        vector: &'a Line,
        groups: &str,
        outcome: &'a Line,
    ) -> Result<Sym<'g>> {
        let labels = &self.schema.labels[groups].all;
        let entries: Vec<(f64, usize)> = labels
            .iter()
            .zip(self.schema.span(vector))
            .filter_map(|(label, at)| Some((self.schema.spec().code_of(&outcome.name, label)?, at)))
            .collect();
        let values = entries.iter().map(|&(value, _)| value).collect();
        let drawn = self.simulate(outcome, Need::Level { vector: vector.name.clone(), values })?;
        let choose =
            |others, &(value, at): &(f64, usize)| (drawn - value).select(others, self.param(at));
        Ok(entries.iter().fold(drawn.constant(f64::NAN), choose))
    }
}
