//! What a result says of the gaps in its data.

use std::fmt;

use crate::model::{Inputs, Origin, Spec};

/// The gaps of one column that a model provided for. It prints as a sentence.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Imputed {
    column: String,
    name: String,
    rows: Vec<usize>,
    is_summed: bool,
}

impl Imputed {
    pub(crate) fn all(spec: &Spec, inputs: &Inputs) -> Vec<Self> {
        let mut all = Vec::new();
        for line in &spec.lines {
            let (column, name) = match &line.declared.origin {
                Origin::Imputed(column) => (column.clone(), line.name.clone()),
                Origin::Summed(_) if line.chain_states().is_none() => {
                    (line.name.clone(), format!("{}_prob", line.name))
                }
                _ => continue,
            };
            let rows = inputs.gaps[&column].iter().map(|row| row + 1).collect();
            all.push(Self { column, name, rows, is_summed: line.is_outcome() });
        }
        all
    }

    /// The column that has the gaps.
    pub fn column(&self) -> &str {
        &self.column
    }

    /// The quantity that reports them: `x_impute`, whose entries are in the order of the
    /// [`rows`](Self::rows), or for a discrete column `x_prob`, whose labels are the rows.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The rows with a gap, counted from 1.
    pub fn rows(&self) -> &[usize] {
        &self.rows
    }
}

impl fmt::Display for Imputed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// Rows that fit in a line or two.
        const SHOWN: usize = 20;
        let Self { column, name, rows, is_summed } = self;
        let shown: Vec<String> = rows.iter().take(SHOWN).map(usize::to_string).collect();
        let more = if rows.len() > SHOWN { " and more" } else { "" };
        let how = if *is_summed { "Summed out, with the chances in" } else { "Imputed as" };
        let plural = if rows.len() == 1 { "" } else { "s" };
        let count = rows.len();
        let shown = shown.join(", ");
        write!(
            f,
            "{how} `{name}`: {count} value{plural} of `{column}`, in row{plural} {shown}{more}."
        )
    }
}
