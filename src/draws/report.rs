//! How draws describe themselves.

use std::fmt;

use rayon::prelude::*;

use super::origin::Origin;
use super::sample::Draws;
use crate::engine::{Imputed, Report};
use crate::error::Result;
use crate::summary::{Convergence, Precis, Row, Scratch, Summarize, sealed};
use crate::warning::{Warning, messages};

/// Values whose summary is worth a thread.
const TASK_VALUES: usize = 200_000;

impl Draws {
    /// The share of a fit's Gaussian that [`sample_mvn`](crate::sample_mvn) found outside the
    /// support and drew again. It is 0 for other methods.
    pub fn redrawn(&self) -> f64 {
        match self.sample.origin {
            Origin::Independent { redrawn, .. } => redrawn,
            Origin::Chains(_) => 0.0,
        }
    }

    /// Every reason to doubt these draws, in plain words: chains that did not converge, a poor
    /// quadratic approximation, other modes. The checks behind them run when first needed.
    pub fn warnings(&self) -> Vec<String> {
        messages(&self.typed_warnings())
    }

    /// The [`warnings`](Self::warnings) with their kinds, for a program to match on.
    pub fn typed_warnings(&self) -> Vec<Warning> {
        let mut warnings = match &self.sample.origin {
            Origin::Independent { warnings, .. } => warnings(),
            Origin::Chains(run) => self.chain_warnings(run),
        };
        let of_data = self.sample.schema.as_ref().and_then(|schema| schema.design.warning());
        if let Some(warning) = of_data.filter(|warning| !warnings.contains(warning)) {
            warnings.insert(0, warning);
        }
        let of_labels = self.sample.schema.as_ref().and_then(|schema| schema.label_warning());
        warnings.extend(of_labels.filter(|warning| !warnings.contains(warning)));
        warnings
    }

    /// The columns whose gaps were imputed or summed out, with their rows.
    pub fn imputed(&self) -> Vec<Imputed> {
        self.sample.schema.as_ref().map_or(Vec::new(), |schema| schema.imputed())
    }

    fn table(&self, prob: f64) -> Precis {
        let quantities: Vec<_> = self.quantities().collect();
        let diagnostics = self.diagnostics();
        let ranks = self.report().map_or(Vec::new(), Report::ranks);
        let row = |scratch: &mut Scratch, (at, &(name, values)): (usize, &(&str, &[f64]))| {
            let row = Row::of_sample(name, values, prob, scratch).of_rank(ranks.get(at).copied());
            let Some(chains) = self.chains() else { return row };
            let known = diagnostics.get(at).copied();
            row.with_convergence(known.unwrap_or_else(|| Convergence::of(values, chains)))
        };
        let rows = quantities
            .par_iter()
            .enumerate()
            .with_min_len(TASK_VALUES.div_ceil(self.count()))
            .map_init(Scratch::default, row)
            .collect();
        let notes = self.imputed().into_iter().map(|gaps| gaps.to_string()).chain(self.warnings());
        notes.fold(Precis::new(rows, prob), Precis::with_note)
    }
}

impl Summarize for Draws {}

impl sealed::Sealed for Draws {
    fn precis(&self, prob: f64) -> Result<Precis> {
        Ok(self.table(prob))
    }
}

/// The number of draws, and the book's 89% `precis`.
impl fmt::Display for Draws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chains = match self.chains() {
            None => String::new(),
            Some(1) => " from 1 chain".to_owned(),
            Some(chains) => format!(" from {chains} chains"),
        };
        write!(f, "{} draws{chains}", self.count())?;
        if self.attempts() > 1 {
            write!(f, ", on attempt {}", self.attempts())?;
        }
        if self.thinning() > 1 {
            write!(f, ", keeping 1 iteration in {}", self.thinning())?;
        }
        writeln!(f)?;
        fmt::Display::fmt(&self.table(0.89), f)
    }
}

impl fmt::Debug for Draws {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Draws");
        fields
            .field("count", &self.count())
            .field("names", &self.names())
            .field("warnings", &self.warnings())
            .finish_non_exhaustive()
    }
}
