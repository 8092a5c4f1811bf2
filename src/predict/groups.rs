//! Which groups a prediction is for.

use crate::engine::{Generate, GroupChoice, Schema};
use crate::error::{Error, Result, err};
use crate::model::Line;

/// The settings about groups that every kind of prediction shares.
#[derive(Clone, Debug, Default)]
pub(super) struct Groups {
    pub(super) choice: Option<GroupChoice>,
    /// The columns that the choice is about. If there are none, it is about every pooled effect.
    pub(super) groupings: Vec<String>,
}

impl Groups {
    /// What to draw at random, with these `outcomes`.
    pub(super) fn generate(&self, schema: &Schema, outcomes: Vec<usize>) -> Result<Generate> {
        let Some(groups) = self.choice else {
            if let Some(column) = self.groupings.first() {
                let error = err!(
                    Setting,
                    "the grouping `{column}` is named, but not what to do with it; add \
                     `new_groups`, `average_group` or `average_over_groups`"
                );
                return Err(error.naming([column]));
            }
            return Ok(Generate { outcomes, ..Generate::default() });
        };
        let effects = self.effects(schema)?;
        if effects.is_empty() && groups != GroupChoice::New {
            return Err(err!(
                Model,
                "the model has no pooled effects to average; name a `grouping` to use its prior"
            ));
        }
        Ok(Generate { outcomes, effects, groups, ..Generate::default() })
    }

    fn effects(&self, schema: &Schema) -> Result<Vec<usize>> {
        if self.groupings.is_empty() {
            return schema.pooled_lines();
        }
        let lines = &schema.spec().lines;
        let mut known: Vec<&str> = lines.iter().filter_map(Line::group).collect();
        known.sort_unstable();
        known.dedup();
        if let Some(column) = self.groupings.iter().find(|column| !known.contains(&&column[..])) {
            return Err(Error::unknown("grouping", column, &known));
        }
        let is_named = |line: &&Line| self.groupings.iter().any(|own| line.group() == Some(own));
        Ok(lines.iter().filter(is_named).map(|line| line.handle.line).collect())
    }
}

/// Writes the setters about groups, for a type with the fields `groups` and `seed`.
macro_rules! group_setters {
    () => {
        /// Allows groups that were not fitted, wherever the effects are pooled. For each draw, each
        /// new label gets one value from the groups' prior, which all its rows share.
        pub fn new_groups(mut self, seed: u64) -> Self {
            self.groups.choice = Some($crate::engine::GroupChoice::New);
            self.seed = seed;
            self
        }

        /// Predicts for the average group, whose pooled effects are at the centre of their prior.
        /// The table needs no column of groups.
        pub fn average_group(mut self) -> Self {
            self.groups.choice = Some($crate::engine::GroupChoice::Average);
            self
        }

        /// Averages over the population of groups, fitted or not. Behind a link such as the logit,
        /// that differs from the [average group](Self::average_group). The table needs no column of
        /// groups.
        pub fn average_over_groups(mut self) -> Self {
            self.groups.choice = Some($crate::engine::GroupChoice::Population);
            self
        }

        /// Names a column of groups that those settings are about, whether or not its effects are
        /// pooled. Once any is named, the others are as fitted.
        pub fn grouping(mut self, column: &str) -> Self {
            self.groups.groupings.push(column.to_owned());
            self
        }
    };
}
pub(super) use group_setters;
