//! How draws describe themselves.

use std::fmt;

use rayon::prelude::*;

use super::{Draws, Origin};
use crate::error::Result;
use crate::summary::table::percent;
use crate::summary::{Convergence, Precis, Row, Scratch, Summarize, sealed};

/// The share redrawn from which it is worth a warning.
const NOTABLE: f64 = 0.01;

impl Draws {
    /// The share of a fit's Gaussian that [`sample_mvn`](crate::sample_mvn) found outside the
    /// support and drew again. It is 0 for other methods.
    pub fn redrawn(&self) -> f64 {
        match self.sample.origin {
            Origin::Gaussian { redrawn, .. } | Origin::Noted { redrawn, .. } => redrawn,
            Origin::Chains(_) => 0.0,
        }
    }

    /// Every reason to doubt these draws, in plain words: chains that did not converge, a poor
    /// quadratic approximation, other modes. The checks behind them run when first needed.
    pub fn warnings(&self) -> Vec<String> {
        match &self.sample.origin {
            Origin::Noted { warnings, .. } => warnings.clone(),
            Origin::Chains(run) => self.chain_warnings(run),
            Origin::Gaussian { fit, redrawn } => {
                let share = percent((redrawn * 1000.0).round() / 1000.0);
                let outside = (*redrawn >= NOTABLE).then(|| format!("{share} of the Gaussian's draws were outside the support, and were drawn again."));
                fit.warnings().into_iter().chain(outside).collect()
            }
        }
    }

    fn table(&self, prob: f64) -> Precis {
        let (quantities, diagnostics): (Vec<_>, _) =
            (self.quantities().collect(), self.diagnostics());
        let row = |scratch: &mut Scratch, (at, &(name, values)): (usize, &(&str, &[f64]))| {
            let convergence = self.chains().map(|chains| {
                diagnostics.get(at).copied().unwrap_or_else(|| Convergence::of(values, chains))
            });
            convergence
                .into_iter()
                .fold(Row::of_sample(name, values, prob, scratch), Row::with_convergence)
        };
        let each =
            quantities.par_iter().enumerate().with_min_len(200_000usize.div_ceil(self.count()));
        self.warnings().into_iter().fold(
            Precis::new(each.map_init(Scratch::default, row).collect(), prob),
            Precis::with_note,
        )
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
        let chains = self
            .chains()
            .map(|chains| format!(" from {chains} chain{}", if chains == 1 { "" } else { "s" }))
            .unwrap_or_default();
        write!(f, "{} draws{chains}\n{}", self.count(), self.table(0.89))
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
